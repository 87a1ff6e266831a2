"""One operation's answers -> its entry in check.json: the verdicts, the diagnosis, and what was measured."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from decimal import ROUND_UP, Context
from typing import Any, NamedTuple

import numpy as np

from nnlv_ref.guard import methods
from nnlv_ref.guard.cases.case import EXTINCT, INTEGER, LARGE, TINY, Case, rounded
from nnlv_ref.guard.cases.methods import PAPER, UNTRAINED
from nnlv_ref.guard.compare import Seen, mismatch, observed_order, relative_error, usable_answers, verdict
from nnlv_ref.guard.diagnosis import Diagnosis, diagnose
from nnlv_ref.guard.estimates import improves_on_zero
from nnlv_ref.guard.expected import Bar, Interpretation, quietly, read
from nnlv_ref.guard.faults.symptoms import OVERWRITTEN, SINGLE_PRECISION, SINGULAR, fits_single
from nnlv_ref.guard.mutations import Mutation
from nnlv_ref.guard.protocol import METHODS, MINIMISATIONS, Answer, Answers, Malformed, Parts, flat
from nnlv_ref.support.messages import counted, listed

NO_MATCH = "No mistake that the guard knows gives all these answers, so there is no diagnosis."
FAILING = ("failed", "errored")
_NEARLY_ALL = 0.9  # a slip in training spoils every trained answer, and an optimiser only some
_ANY_FLOAT32 = 6  # every number of so few digits could be a float32
_UP_TO_ONE_DIGIT = Context(prec=1, rounding=ROUND_UP)
STATUSES = (*FAILING, "passed", "unsupported")  # an operation has the first that any of its cases has

Operations = Mapping[str, dict[str, Any]]  # each one's entry in check.json


def every_case(operations: Operations) -> list[dict[str, Any]]:
    """Each case's entry in check.json."""
    return [shown for outcome in operations.values() for shown in outcome["cases"]]


def totals(shown: Sequence[dict[str, Any]]) -> dict[str, Any]:
    """An operation's status and counts, from the entries of its cases."""
    counts = {status: sum(one["status"] == status for one in shown) for status in STATUSES}
    return {"status": next(status for status in STATUSES if counts[status]), "counts": counts}


class Ruling(NamedTuple):
    """A case's status, what went wrong, and the faults that explain it."""

    status: str
    message: str | None = None
    faults: Sequence[str] = ()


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
        shown = [_shown(case, rulings[case], answers[case.id]) for case in cases]
        failing = [case for case in cases if rulings[case].status in FAILING]

        faults = dict(found.faults)
        if any(OVERWRITTEN.id in ruling.faults for ruling in rulings.values()):
            faults[OVERWRITTEN.id] = OVERWRITTEN.summary
        unexplained = any(one.status == "failed" and not one.faults for one in rulings.values())
        remarks = found.remarks or ([NO_MATCH] if unexplained else [])
        if OVERWRITTEN.id not in faults and any(answers[case.id].changed for case in failing):
            remarks = [*remarks, "The calls also overwrite their arguments."]
        error = _largest_error(seen)
        accuracy = f"{_UP_TO_ONE_DIGIT.create_decimal(error or 0):e}"
        return totals(shown) | {
            "diagnosis": next(iter(faults), None),
            "faults": {name: text.replace("{accuracy}", accuracy) for name, text in faults.items()},
            "conventions": list(found.conventions),
            "observations": [*remarks, *_observations(failing, seen, bar, faults)] if failing else [],
            "notes": list(_of_optimiser(seen, bar)) if bar.iterative and not failing else [],
            "observed_order": observed_order(seen),
            "largest_error": error,
            **_of_method(seen, bar, found, [case for case in failing if case in seen]),
            "cases": shown,
        }

    def _diagnosed(self, op: str, seen: Seen) -> tuple[Bar, Diagnosis]:
        """The bar that the answers are held to, and what is wrong with them.

        A minimisation is judged by its loss, unless a mistake gives its answers to the last digit.
        """
        bar = self.bar
        ranked: list[Interpretation] = [()]
        if op in METHODS and (usable := usable_answers(seen)):
            ranked = methods.likeliest(usable, bar)
            bar = replace(bar, interpretation=ranked[0])
        by_loss = replace(bar, iterative=True)
        iterative = op in MINIMISATIONS and _looks_iterative(seen, bar)
        near = iterative and not any(mismatch(case, found, by_loss) for case, found in seen.items())
        found = diagnose(seen, bar, self.in_python, self.inherited, ranked[:1] if near else ranked, not near)
        if iterative and not found.faults:
            bar = by_loss
            found = diagnose(seen, bar, self.in_python, self.inherited, ranked, in_pairs=False)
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
    if SINGULAR.id in found.faults:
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
    refused = case.undetermined and not np.isfinite(np.append(found["r"], found["A"])).all()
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


def _largest_error(seen: Seen) -> float | None:
    """The largest relative error among answers that have one."""
    comparable = [case for case in usable_answers(seen) if case.op not in ("block_bootstrap", *METHODS)]
    return max(filter(np.isfinite, (relative_error(case, seen[case]) for case in comparable)), default=None)


def _suggests_single(wrong: Seen, bar: Bar, explained: bool) -> bool:
    """Whether wrong answers are all float32 values or, with no other explanation, within its round-off."""
    ordinary = [case for case in wrong if not case.undetermined and INTEGER not in case.traits]
    inexact = [case for case in ordinary if flat(wrong[case]).any()]
    if bar.single or not inexact or inexact[0].op == "block_bootstrap":
        return False
    numbers = np.concatenate([flat(wrong[case]) for case in inexact])
    if fits_single(numbers) and not np.array_equal(numbers, rounded(numbers, _ANY_FLOAT32)):
        return True
    in_single = replace(bar, single=True)
    return not explained and not any(mismatch(case, wrong[case], in_single) for case in inexact)


def _of_optimiser(seen: Seen, bar: Bar) -> Iterator[str]:
    """That answers passed by their loss, and where they are short of the least."""
    yield "The fits are inexact, as an iterative optimiser's are, and were judged by their loss."
    if early := [case.id for case in seen if mismatch(case, seen[case], replace(bar, early_stops=False))]:
        yield (
            "As when an optimiser stops early, the fit is well short of the least loss on"
            f" {counted(len(early), 'case')} whose loss is flat or badly scaled: {listed(early, most=5)}."
            " Rescale such data, or solve the linear regression directly."
        )


def _observations(failed: Sequence[Case], seen: Seen, bar: Bar, faults: Collection[str]) -> Iterator[str]:
    """Sentences that state facts and offer no cause, beside the `faults` that were diagnosed."""
    wrong = usable_answers({case: seen[case] for case in failed if case in seen})
    if (order := observed_order(seen)) is not None:
        yield f"Observed order of convergence: {order:.1f}."
    if error := _largest_error(wrong):
        yield f"Largest relative error: {error:.1e}."
    if SINGLE_PRECISION.id not in faults and _suggests_single(wrong, bar, explained=bool(faults)):
        yield "The wrong answers could be float32's. If the code uses float32, add --precision single."
    if faults or failed[0].op != "fit_gradient":
        return
    if all(case in wrong and improves_on_zero(case.oracle, wrong[case], **case.args) for case in failed):
        yield (
            "Every wrong answer has a loss between the least and that of r = A = 0,"
            " as when an optimiser stops early. If there is one, give it more steps or a tighter tolerance."
        )
