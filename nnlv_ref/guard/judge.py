"""One operation's answers -> its entry in check.json: the verdicts, the diagnosis, and what was measured."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from decimal import ROUND_UP, Context
from typing import Any, NamedTuple

import numpy as np

from nnlv_ref.guard import methods
from nnlv_ref.guard.answers import Answer, Answers
from nnlv_ref.guard.cases.case import EXTINCT, INTEGER, LARGE, TINY, Case, rounded
from nnlv_ref.guard.cases.methods import PAPER, UNTRAINED
from nnlv_ref.guard.compare import (
    Seen,
    carried,
    finite,
    mismatch,
    observed_order,
    relative_error,
    usable,
    usable_answers,
    verdict,
)
from nnlv_ref.guard.diagnosis import NO_MATCH, Diagnosis, diagnose
from nnlv_ref.guard.estimates import fitted
from nnlv_ref.guard.expected import Bar, Interpretation, expected, quietly
from nnlv_ref.guard.faults.signs import OVERWRITTEN, SINGLE_PRECISION, fits_single
from nnlv_ref.guard.mutations import Mutation
from nnlv_ref.guard.protocol import EXACT, METHODS, MINIMISATIONS, Malformed, Parts, flat, parts, restore
from nnlv_ref.support.text import counted

FAILING = ("failed", "errored")
_NEARLY_ALL = 0.9  # a slip in training spoils every trained answer, and an optimiser only some
_ANY_FLOAT32 = 6  # every number of so few digits could be a float32
_UP_TO_ONE_DIGIT = Context(prec=1, rounding=ROUND_UP)
_NAMED = 5  # cases in a sentence
STATUSES = (*FAILING, "passed", "unsupported")  # an operation has the first that any of its cases has

Operations = Mapping[str, dict[str, Any]]  # each one's entry in check.json


def every_case(operations: Operations) -> list[dict[str, Any]]:
    """Each case's entry in check.json."""
    return [shown for outcome in operations.values() for shown in outcome["cases"]]


class Ruling(NamedTuple):
    """A case's status, what went wrong, and the faults that explain it."""

    status: str
    message: str | None = None
    faults: Sequence[str] = ()


def read(case: Case, result: Any) -> Parts:
    """A result's arrays. Raises Malformed."""
    return restore(parts(case.op, result), expected(case))


@dataclass
class Judge:
    """Judges one implementation's operations in turn, and carries what it finds in one to the next."""

    bar: Bar = field(default_factory=Bar)
    in_python: bool = True
    inherited: list[Mutation] = field(default_factory=list)

    @quietly()
    def __call__(self, cases: Sequence[Case], answers: Answers) -> dict[str, Any]:
        """The status, the diagnosis and the evidence for both."""
        read_in = {case: _arrays_or_ruling(case, answers[case.id]) for case in cases}
        seen = {case: found for case, found in read_in.items() if not isinstance(found, Ruling)}
        bar, found = self._diagnosed(cases[0].op, seen)
        self.inherited += [one for one in found.suspect.mistakes if one not in self.inherited]
        rulings = {case: given for case, given in read_in.items() if isinstance(given, Ruling)}
        rulings |= {case: _compared(case, answers[case.id], seen, bar, found) for case in seen}
        by_status = {name: [case for case in cases if rulings[case].status == name] for name in STATUSES}
        failing = by_status["failed"] + by_status["errored"]

        faults = dict(found.faults)
        if any(OVERWRITTEN.id in ruling.faults for ruling in rulings.values()):
            faults[OVERWRITTEN.id] = OVERWRITTEN.summary
        remarks = found.remarks or ([NO_MATCH] if by_status["failed"] and not faults else [])
        if OVERWRITTEN.id not in faults and any(answers[case.id].changed for case in failing):
            remarks = [*remarks, "The calls also overwrite their arguments."]
        error = _largest_error(cases, seen)
        accuracy = f"{_UP_TO_ONE_DIGIT.create_decimal(error or 0):e}"
        return {
            "status": next(status for status in STATUSES if by_status[status]),
            "diagnosis": next(iter(faults), None),
            "faults": {name: text.replace("{accuracy}", accuracy) for name, text in faults.items()},
            "conventions": list(found.conventions),
            "observations": [*remarks, *_observations(failing, by_status["passed"], seen, bar, faults)],
            "notes": [] if failing else list(_of_optimiser(by_status["passed"], seen, bar)),
            "observed_order": _order(cases, seen),
            "largest_error": error,
            **_of_method(seen, bar, found, by_status["failed"]),
            "counts": {status: len(group) for status, group in by_status.items()},
            "cases": [_shown(case, rulings[case], answers[case.id]) for case in cases],
        }

    def _diagnosed(self, op: str, seen: Seen) -> tuple[Bar, Diagnosis]:
        """The bar that the answers are held to, and what is wrong with them.

        A minimisation is judged by its loss, unless a mistake gives its answers to the last digit.
        """
        bar = self.bar
        ranked: list[Interpretation] = [()]
        if op in METHODS and (usable := usable_answers(seen)):
            ranked = methods.ranked(usable, bar)
            bar = replace(bar, interpretation=ranked[0])
        by_loss = replace(bar, iterative=True)
        iterative = op in MINIMISATIONS and _looks_iterative(seen, bar)
        near = iterative and not any(mismatch(case, found, by_loss) for case, found in seen.items())
        found = diagnose(seen, bar, self.in_python, self.inherited, ranked[:1] if near else ranked, not near)
        if iterative and not found.faults:
            bar = by_loss
            found = diagnose(seen, bar, self.in_python, self.inherited, ranked, thorough=False)
        return replace(bar, interpretation=found.suspect.interpretation or bar.interpretation), found


def _looks_iterative(seen: Seen, bar: Bar) -> bool:
    """Whether answers are inexact as an optimiser's are: on ordinary data, and before any training."""
    ordinary = [case for case in seen if not case.traits & {TINY, LARGE, EXTINCT} and not case.undetermined]
    inexact = [case for case in ordinary if mismatch(case, seen[case], bar)]
    untrained = {case for case in ordinary if case.args.get("lr") == UNTRAINED}
    trained = set(ordinary) - untrained
    by_training = untrained and not untrained & set(inexact) and len(inexact) > _NEARLY_ALL * len(trained)
    never_moved = any((found["r"] == 0).any() for found in seen.values())  # from a start at 0
    return (bool(inexact) or never_moved) and not by_training


def _of_method(seen: Seen, bar: Bar, found: Diagnosis, failed: Sequence[Case]) -> dict[str, Any]:
    """A method's interpretation, the first stage that differs, and its result on the paper's own data."""
    answers = {case: answer for case, answer in usable_answers(seen).items() if case.op in METHODS}
    if not answers:
        return {}
    stages = [stage for stage in methods.STAGES if stage in {one.stage for one in found.suspect.mistakes}][:1]
    if "singular-equations" in found.faults:
        stages = [methods.FIT]
    elif not found.faults and any(mismatch(case, answers[case], bar) for case in failed if case in answers):
        stages = list(methods.first_stages(answers, bar))
    established = found.faults or not failed or stages == [methods.CHOICE]
    words = methods.in_words(next(iter(answers)).op, bar.interpretation)
    paper = [methods.beside_printed(case, answer) for case, answer in answers.items() if case.name == PAPER]
    return {
        "interpretation": words if established else None,
        "nearest": dict(bar.interpretation),
        "stage": " or ".join(stages) or None,
        "paper": paper[0] if paper else None,
    }


def _shown(case: Case, ruling: Ruling, answer: Answer) -> dict[str, Any]:
    """A case's entry in check.json."""
    shown: dict[str, Any] = {"id": case.id, "status": ruling.status}
    if ruling.message:
        shown |= {"message": ruling.message, "faults": list(ruling.faults)}
    if not answer.run:
        shown["run"] = False
    return shown


def _arrays_or_ruling(case: Case, answer: Answer) -> Parts | Ruling:
    """Refusing data that leave coefficients open is sound, whether by an error or by R's NA."""
    if answer.declined or (answer.raised and case.undetermined):
        return Ruling("unsupported")
    if answer.error:
        return Ruling("errored", answer.error)
    try:
        found = read(case, answer.result)
    except Malformed as error:
        return Ruling("failed", str(error))
    refused = case.undetermined and not finite({"r": found["r"], "A": found["A"]})
    return Ruling("unsupported") if refused else found


def _compared(case: Case, answer: Answer, seen: Seen, bar: Bar, found: Diagnosis) -> Ruling:
    """A failure gets the faults that together explain it, if they do."""
    overwritten = [OVERWRITTEN.id] if answer.changed else []
    if message := verdict(case, seen, bar):
        faults = list(dict.fromkeys([*found.faults, *overwritten]))
        return Ruling("failed", message, faults if found.faults else [])
    if overwritten:
        return Ruling("failed", f"the call overwrote {' and '.join(answer.changed)}", overwritten)
    return Ruling("passed")


def _order(cases: Sequence[Case], seen: Seen) -> float | None:
    """The order of convergence, from the first set of halved steps that was answered."""
    orders = (observed_order(case, seen) for case in cases)
    return next((round(found, 2) for found in orders if found is not None), None)


def _largest_error(cases: Sequence[Case], seen: Seen) -> float | None:
    """The largest relative error among answers that have one."""
    errors = [relative_error(case, seen[case]) for case in _comparable(cases, seen)]
    return max(filter(np.isfinite, errors), default=None)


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
    return bool(np.linalg.norm(fitted(case.oracle, seen[case], case.args["u"]) - du) <= np.linalg.norm(du))


def _of_optimiser(passed: Sequence[Case], seen: Seen, bar: Bar) -> Iterator[str]:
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


def _observations(
    failed: Sequence[Case], passed: Sequence[Case], seen: Seen, bar: Bar, faults: Collection[str]
) -> Iterator[str]:
    """Sentences that state facts and offer no cause, beside the `faults` that were diagnosed."""
    if not failed:
        return
    measured = _order([*failed, *passed], seen)
    if measured is not None:
        yield f"Observed order of convergence: {measured:.1f}."
    error = _largest_error(failed, seen)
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
