"""What can be measured of an operation's failures, whether or not a known fault explains them."""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import replace
from math import ceil, floor, log10

import numpy as np

from nnlv_ref.guard.cases.case import INTEGER, Case
from nnlv_ref.guard.cases.draws import rounded
from nnlv_ref.guard.compare import Seen, carried, mismatch, observed_order, relative_error, usable, verdict
from nnlv_ref.guard.expected import Bar, code_for
from nnlv_ref.guard.faults.numbers import SINGLE_PRECISION, fits_single
from nnlv_ref.guard.minimum import fitted
from nnlv_ref.guard.protocol import EXACT, METHODS, flat
from nnlv_ref.support.text import counted

_ANY_FLOAT32 = 6  # every number of so few digits could be a float32
_NAMED = 5  # cases in a sentence


def order(cases: Sequence[Case], seen: Seen) -> float | None:
    """The order of convergence, from the first set of halved steps that was answered."""
    orders = (observed_order(case, seen) for case in cases)
    return next((round(found, 2) for found in orders if found is not None), None)


def largest_error(cases: Sequence[Case], seen: Seen) -> float | None:
    """The largest relative error among answers that have one."""
    errors = [relative_error(case, seen[case]) for case in _comparable(cases, seen)]
    return max(filter(np.isfinite, errors), default=None)


def rounded_up(error: float) -> str:
    """To one digit, as in 2e-3."""
    power = floor(log10(error))
    digit = ceil(error / 10**power)
    return f"{digit}e{power}" if digit < 10 else f"1e{power + 1}"


def _comparable(cases: Sequence[Case], seen: Seen) -> list[Case]:
    answered = [case for case in cases if case in seen and case.op not in ("block_bootstrap", *METHODS)]
    return [case for case in answered if usable(case, seen[case])]


def _single_precision(wrong: Sequence[Case], seen: Seen, bar: Bar, explained: bool) -> Iterator[str]:
    """The advice that float32 code needs, whether or not it has another fault."""
    wrong = [case for case in wrong if case in seen and usable(case, seen[case]) and not case.undetermined]
    inexact = [case for case in wrong if INTEGER not in case.traits and flat(seen[case]).any()]
    if not inexact or inexact[0].op == "block_bootstrap":
        return
    numbers = np.concatenate([flat(seen[case]) for case in inexact])
    if fits_single(numbers) and not np.array_equal(numbers, rounded(numbers, _ANY_FLOAT32)):
        yield "Every wrong answer is in float32's numbers: check such code with --precision single."
    elif explained or inexact[0].op not in (*EXACT, *METHODS):
        return
    elif not any(mismatch(case, seen[case], replace(bar, single=True)) for case in inexact):
        yield "Every error is within float32's round-off. If the code uses float32, add --precision single."


def _on_the_way(case: Case, seen: Seen) -> bool:
    if case not in seen or not usable(case, seen[case]):
        return False
    du = case.args["du"]
    return bool(np.linalg.norm(fitted(code_for(case), seen[case], case.args["u"]) - du) <= np.linalg.norm(du))


def of_optimiser(passed: Sequence[Case], seen: Seen, bar: Bar) -> Iterator[str]:
    """That answers passed by their loss, and where they are short of the least."""
    if not bar.iterative or not passed:
        return
    yield "The fits are inexact, as an iterative optimiser's are, and were judged by their loss."
    if early := [case.id for case in passed if mismatch(case, seen[case], replace(bar, early_stops=False))]:
        yield (
            f"The optimiser stops early, well short of the least loss, on {counted(len(early), 'case')} whose"
            f" loss is flat or badly scaled: {', '.join(early[:_NAMED])}{', ...' * (len(early) > _NAMED)}."
            " Rescale such data, or solve the linear regression directly."
        )


def observations(
    failed: Sequence[Case], passed: Sequence[Case], seen: Seen, bar: Bar, faults: Collection[str]
) -> Iterator[str]:
    """Sentences that state facts and offer no cause, beside the `faults` that were diagnosed."""
    if not failed:
        return
    measured = order([*failed, *passed], seen)
    if measured is not None:
        yield f"Observed order of convergence: {measured:.1f}."
    error = largest_error(failed, seen)
    if error:
        yield f"Largest relative error: {error:.1e}."
    if failed[0].op == "fit_gradient" and not faults and all(_on_the_way(case, seen) for case in failed):
        yield (
            "Every wrong answer has a loss between the least and that of r = A = 0,"
            " as when an optimiser stops early. If there is one, give it more steps or a tighter tolerance."
        )
    if list(faults) == [SINGLE_PRECISION.id]:  # round-off accounts for the rest
        return
    if not bar.single:
        yield from _single_precision(failed, seen, bar, explained=bool(faults))
    broken = {
        case.relation.kind
        for case in _comparable(failed, seen)
        if case.relation and carried(case, seen) and verdict(case, seen, bar) and not bar.iterative
    }
    for kind in sorted(broken):
        yield f"The answers disagree with each other after {kind}."
    if faults:
        return
    for trait in sorted(set.intersection(*(case.traits for case in failed))):
        if sum(trait not in case.traits for case in passed) > len(passed) / 2:
            yield f"Only cases with {trait} fail."
