"""The two papers' methods: how an implementation interprets one, and the first stage at which it differs."""

from collections import Counter
from collections.abc import Iterator, Mapping
from dataclasses import replace
from itertools import product
from typing import Any, NamedTuple

import numpy as np

from nnlv_ref.guard import estimates
from nnlv_ref.guard.cases.case import Case
from nnlv_ref.guard.cases.draws import PAPER_RUNS, PAPERS
from nnlv_ref.guard.cases.methods import UNTRAINED
from nnlv_ref.guard.expected import Bar, Interpretation, compute, first_wrong
from nnlv_ref.guard.oracle import Implementation
from nnlv_ref.guard.oracle.operations import with_ones
from nnlv_ref.guard.protocol import Parts
from nnlv_ref.support.arrays import Array
from nnlv_ref.support.files import plain

STAGES = ("scaling", "training", "choice of replicate", "derivatives", "fit", "scoring")
SCALING, TRAINING, CHOICE, DERIVATIVES, FIT, SCORING = STAGES

# The keywords of `oracle.methods`, with words for each value. The first value is the reference's default.
_OPEN: dict[str, dict[str, dict[Any, str]]] = {
    "ffnn2hl": {
        "derivative": {
            "forward": "forward differences",
            "central": "central differences",
            "midpoint": "forward differences, matched at each interval's mean state",
        }
    },
    "algorithm1": {
        "outputs": {
            "derivatives": "the network learns derivatives",
            "shares": "the network learns the shares",
        },
        "normalise": {False: "nothing is z-scored", True: "time and the targets are z-scored"},
        "derivative": {
            "analytic": "the derivatives are analytic",
            "forward": "the derivatives are forward differences",
            "central": "the derivatives are central differences",
        },
        "states": {
            "observed": "the fit takes the observed states",
            "network": "the fit takes the network's states",
        },
        "start": {
            "first-row": "the run starts from the first row",
            "test-row": "the run starts from the first test row",
        },
    },
}
_SINGLE = 1e-3  # the relative error that float32 may leave after a short training
_NEAR = 1e-2  # of du/dt, for an optimiser or float32: smooth states make a flat loss
_SPREAD_MARGIN = 2  # the factor by which a long training may end outside the reference's range
_DIVERGED = 100  # times the largest state: an error this large has no digits that two programs share
_RANKED_ON = 12  # the smallest cases


class Difference(NamedTuple):
    """A part of the result that is wrong, and how."""

    part: str
    message: str
    size: float = np.inf


def interpretations(op: str) -> list[Interpretation]:
    """Every way to read an operation's paper that the reference has, its default first."""
    choices = _OPEN.get(op, {})
    return [tuple(zip(choices, values)) for values in product(*choices.values())]


def in_words(op: str, interpretation: Interpretation) -> str:
    """Such as "central differences"."""
    return "; ".join(_OPEN[op][key][value] for key, value in interpretation)


def differences(
    case: Case, found: Parts, bar: Bar, mutant: Implementation | None = None
) -> Iterator[Difference]:
    """How an answer of the right shapes differs from the oracle's, in the order of the method's stages.

    Errors are judged by the answer's own coefficients, so an optimiser's last digits do not count twice.
    """
    code = mutant or case.oracle
    if case.truth:  # a long training
        yield from _outside_spread(case, found["states"])
        matched = code["difference_pairs"](case.args["t"], found["states"], **dict(bar.interpretation))
        yield from _of_fit(case, found, code["fit_gradient"](*matched) | {"matched": matched}, bar, code)
        return
    right = compute(case, bar.interpretation, mutant)
    relative = _SINGLE if bar.single else bar.precision.terms
    if "states" in right:
        allowed = relative * np.abs(right["states"]).max(axis=0)
        if message := first_wrong("states", found["states"], right["states"], allowed):
            yield Difference("states", message)
    elif found["best"] != right["best"]:
        yield Difference("best", f"best is {found['best']:g} instead of {right['best']}")
    yield from _of_fit(case, found, right, bar, code)
    if "rmse" in right and _errors_differ(case, found["rmse"], right["rmse"], relative):
        t, u, train_rows = (case.args[name] for name in ("t", "u", "train_rows"))
        start = dict(bar.interpretation).get("start", "first-row")
        own, rounded = (
            code["score"](t, u, found["r"] * factor, found["A"], train_rows, start)
            for factor in (1, 1 + bar.precision.round_off)
        )
        if message := _errors_differ(case, found["rmse"], own, relative, np.abs(own - rounded)):
            yield Difference("rmse", f"for the r and A that were returned, {message}")


def _outside_spread(case: Case, states: Array) -> Iterator[Difference]:
    u = case.args["u"]
    least, most = PAPER_RUNS[case.op]["misfit"]
    misfit = np.sqrt(np.mean(((states - u) / u.std(axis=0, ddof=1)) ** 2))
    if not least / _SPREAD_MARGIN <= misfit <= most * _SPREAD_MARGIN:
        usual = f"where the reference ends between {least} and {most}"
        yield Difference("states", f"the states end {misfit:.2g} standard deviations from the data, {usual}")


def _of_fit(
    case: Case, found: Parts, right: Mapping[str, Any], bar: Bar, code: Implementation
) -> Iterator[Difference]:
    states, slopes = right["matched"]
    gap = estimates.gap(code, found, dict(right), states, slopes)
    if case.undetermined:  # a solver that keeps a singular value of round-off size has huge coefficients
        gap = min(gap, estimates.gap(code, dict(right), found, states, slopes))
    if gap <= 10 * bar.precision.terms:
        return
    round_off = bar.precision.round_off * np.linalg.cond(with_ones(states)) ** 2  # of the normal equations
    if gap <= (_NEAR if bar.iterative or bar.single else min(round_off, estimates.NEAR)):
        return
    if bar.iterative and bar.early_stops and estimates.stopped_early(case, code, found, states, slopes):
        return
    yield Difference("fit", f"r and A give a du/dt that is off the best fit's by {gap:.1e} of its size", gap)


def _errors_differ(case: Case, found: Array, right: Array, relative: float, noise: Any = 0) -> str | None:
    size = case.args["u"].max()
    if not (right < _DIVERGED * size).all() or not np.all(noise < size):
        return None if not (found < size).all() else f"rmse is {found.max():.6g}, although the run diverges"
    return first_wrong("rmse", found, right, 10 * relative * (right + size) + noise)


def followed(answers: Mapping[Case, Parts], bar: Bar) -> Interpretation | None:
    """The first interpretation that gives every answer, if any does."""
    for one in interpretations(next(iter(answers)).op):
        held = replace(bar, interpretation=one)
        if not any(any(differences(case, found, held)) for case, found in answers.items()):
            return one
    return None


def likeliest(answers: Mapping[Case, Parts], bar: Bar) -> list[Interpretation]:
    """The interpretation that gives every answer; or else one or two that give most, the nearest first."""
    if exact := followed(answers, bar):
        return [exact]

    def distance(one: Interpretation) -> tuple[int, int, int, float]:
        held = replace(bar, interpretation=one)
        small = list(answers.items())[:_RANKED_ON]
        wrong = [each for case, found in small for each in differences(case, found, held)]
        counts = Counter(each.part for each in wrong)
        gaps = sum(np.log(each.size) for each in wrong if each.part == "fit")
        return counts["fit"], counts["rmse"], counts["best"], round(float(np.nan_to_num(gaps, nan=np.inf)), 6)

    distances = {one: distance(one) for one in interpretations(next(iter(answers)).op)}
    nearest = min(distances, key=distances.__getitem__)
    # A large mistake may leave the true interpretation far off, so the first that gets as many right follows.
    plainest = min(distances, key=lambda one: distances[one][:2])
    return list(dict.fromkeys([nearest, plainest]))


def first_stages(answers: Mapping[Case, Parts], bar: Bar) -> tuple[str, ...]:
    """The stages of which one is the first to differ, if the pattern of wrong answers shows any.

    An answer that passes only because its optimiser may have stopped early shows no stage to be right.
    """
    strict = replace(bar, early_stops=False)
    wrong = {}
    for case, found in answers.items():
        sizes = {one.part: one.size for one in differences(case, found, bar)}
        if not case.undetermined and (sizes or not any(differences(case, found, strict))):
            wrong[case] = sizes
    parts = set().union(*wrong.values())
    if not parts:
        return ()
    untrained = [case for case in wrong if case.args["lr"] == UNTRAINED]
    if "states" in parts:
        right_at_first = untrained and not any("states" in wrong[case] for case in untrained)
        return (TRAINING,) if right_at_first else (SCALING, TRAINING)
    if parts == {"rmse"}:
        return (SCORING,)
    if "samples" not in next(iter(wrong)).args:
        return DERIVATIVES, FIT
    alone = [case for case in wrong if len(case.args["samples"]) == 1]
    if not any("fit" in wrong[case] for case in wrong if "best" not in wrong[case]) and alone:
        return (CHOICE,)
    if not any("fit" in wrong[case] for case in alone) and alone:
        return TRAINING, CHOICE
    if not any("fit" in wrong[case] for case in untrained if case in alone) and set(untrained) & set(alone):
        return SCALING, TRAINING
    gaps = [wrong[case].get("fit", 0) for case in untrained]
    chosen_rightly = "best" not in parts and len(alone) < len(wrong)
    return (DERIVATIVES, FIT) if chosen_rightly and max(gaps, default=0) > _NEAR else ()


def beside_printed(case: Case, found: Parts) -> dict[str, Any]:
    """Both sets of coefficients and errors. An answer with no errors gets those of its run over all rows."""
    run = PAPER_RUNS[case.op]
    printed = PAPERS[run["system"]]
    t = case.args["t"]
    errors = found.get("rmse")
    if errors is None:
        errors = case.oracle["score"](t, case.args["u"], found["r"], found["A"], len(t))
    return {
        "source": run["source"],
        "remark": run["remark"],
        "species": run["species"],
        "yours": plain({"r": found["r"], "A": found["A"], "rmse": np.asarray(errors)}),
        "printed": plain({"r": printed["r"], "A": printed["A"], "rmse": run["rmse"]}),
    }
