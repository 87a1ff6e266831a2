"""One operation's answers -> its entry in check.json."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple

from nnlv_ref.guard import measurements, methods
from nnlv_ref.guard.answers import Answer, Answers
from nnlv_ref.guard.cases.case import EXTINCT, LARGE, TINY, Case
from nnlv_ref.guard.cases.methods import PAPER, UNTRAINED
from nnlv_ref.guard.compare import Seen, finite, mismatch, usable_answers, verdict
from nnlv_ref.guard.diagnosis import NO_MATCH, Diagnosis, diagnose
from nnlv_ref.guard.expected import Bar, Interpretation, expected, quietly
from nnlv_ref.guard.faults.numbers import OVERWRITTEN
from nnlv_ref.guard.mutations.catalogue import Mutation
from nnlv_ref.guard.protocol import METHODS, MINIMISATIONS, Malformed, Parts, parts, restore

FAILING = ("failed", "errored")
_NEARLY_ALL = 0.9  # a slip in training spoils every trained answer, and an optimiser only some
STATUSES = (*FAILING, "passed", "unsupported")  # an operation has the first that any of its cases has

Operations = Mapping[str, dict[str, Any]]  # each one's entry in check.json


def every_case(operations: Operations) -> list[dict[str, Any]]:
    """Each case's entry in check.json."""
    return [shown for outcome in operations.values() for shown in outcome["cases"]]


class Ruling(NamedTuple):
    """A case's status, and what went wrong."""

    status: str
    message: str | None = None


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
        rulings = {
            case: given if isinstance(given, Ruling) else _compared(case, answers[case.id], seen, bar)
            for case, given in read_in.items()
        }
        by_status = {
            status: [case for case in cases if rulings[case].status == status] for status in STATUSES
        }
        failing = by_status["failed"] + by_status["errored"]

        explains = {case: _faults_in(case, answers[case.id], seen, bar, found) for case in failing}
        faults = dict(found.faults)
        if any(OVERWRITTEN.id in ids for ids in explains.values()):
            faults[OVERWRITTEN.id] = OVERWRITTEN.summary
        remarks = found.remarks or ([NO_MATCH] if by_status["failed"] and not faults else [])
        if OVERWRITTEN.id not in faults and any(answers[case.id].changed for case in failing):
            remarks = [*remarks, "The calls also overwrite their arguments."]
        error = measurements.largest_error(cases, seen)
        accuracy = measurements.rounded_up(error) if error else ""
        return {
            "status": next(status for status in STATUSES if by_status[status]),
            "diagnosis": next(iter(faults), None),
            "faults": {name: text.replace("{accuracy}", accuracy) for name, text in faults.items()},
            "conventions": list(found.conventions),
            "observations": [
                *remarks,
                *measurements.observations(failing, by_status["passed"], seen, bar, faults),
            ],
            "notes": [] if failing else list(measurements.of_optimiser(by_status["passed"], seen, bar)),
            "observed_order": measurements.order(cases, seen),
            "largest_error": error,
            **_of_method(seen, bar, found, by_status["failed"]),
            "counts": {status: len(group) for status, group in by_status.items()},
            "cases": [_shown(case, rulings[case], answers[case.id], explains.get(case)) for case in cases],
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


def _faults_in(case: Case, answer: Answer, seen: Seen, bar: Bar, found: Diagnosis) -> list[str]:
    """The faults that together explain why a case fails, if they do."""
    if case not in seen or (not found.faults and verdict(case, seen, bar)):
        return []
    of_numbers = list(found.faults) if verdict(case, seen, bar) else []
    return list(dict.fromkeys(of_numbers + ([OVERWRITTEN.id] if answer.changed else [])))


def _shown(case: Case, ruling: Ruling, answer: Answer, faults: list[str] | None) -> dict[str, Any]:
    """A case's entry in check.json."""
    shown: dict[str, Any] = {"id": case.id, "status": ruling.status}
    if ruling.message:
        shown |= {"message": ruling.message, "faults": faults}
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


def _compared(case: Case, answer: Answer, seen: Seen, bar: Bar) -> Ruling:
    if message := verdict(case, seen, bar):
        return Ruling("failed", message)
    if answer.changed:
        return Ruling("failed", f"the call overwrote {' and '.join(answer.changed)}")
    return Ruling("passed")
