"""Printed numbers against a computed quantity: the rules that most checks share."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

import numpy as np

from nnlv_ref.arrays import Array
from nnlv_ref.audit.printed import Printed
from nnlv_ref.audit.proofs import attempt
from nnlv_ref.audit.rounding import Box, Quantity, Target, boxes
from nnlv_ref.audit.scope import Scope
from nnlv_ref.audit.verdicts import PROVED, SEARCHED, Evidence, Outcome, Verdict, show, show_ranges

ROUND_OFF = 1e-9  # relative: the leeway of a number that is exact


@dataclass(frozen=True)
class Explanation:
    """Another computation, described as a noun phrase. It must also give the further numbers in `also`."""

    name: str
    description: str
    quantity: Quantity
    also: Sequence[Printed] = ()


@dataclass(frozen=True)
class Question:
    """Does `quantity` give `printed`?

    `refute` returns a proved bound, in words, that rules the printed numbers out, or None. `tolerance` is
    the relative leeway of a quantity that comes from an optimiser. `display` regroups values for a reader.
    """

    quantity: Quantity
    printed: Sequence[Printed]
    published: Sequence[str] = ()
    explanations: Sequence[Explanation] = ()
    refute: Callable[[], str | None] = lambda: None
    tolerance: float = 0.0
    display: Callable[[Array], Array] = np.asarray


def values_of(printed: Sequence[Printed]) -> Array:
    """The printed numbers as floats."""
    return np.array([number.value for number in printed])


def digits(printed: Sequence[Printed], tolerance: float = 0.0) -> Target:
    """The values that would print as these numbers do."""
    values, half = values_of(printed), np.array([number.half for number in printed])
    half = np.where(half > 0, half * (1 + ROUND_OFF), ROUND_OFF * (np.abs(values).max() or 1))
    half = half + tolerance * np.abs(values)
    return Target(values - half, values + half, half)


def outside_bounds(printed: Sequence[Printed], bounds: Array) -> str | None:
    """Proved bounds in words, if they rule out a printed number."""
    if digits(printed).overlaps(bounds).all():
        return None
    outward = bounds + 5e-5 * np.abs(bounds) * [-1, 1]  # so that five digits of it are still a bound
    return f"whatever the rounding, it lies within {show_ranges(outward)}"


def hull(ranges: Sequence[Array] | Array) -> Array:
    """The ranges (k, 2) that cover several sets of them."""
    return np.column_stack([np.min(ranges, axis=0)[:, 0], np.max(ranges, axis=0)[:, 1]])


def first_witness(all_boxes: Sequence[Box], target: Target) -> tuple[Box, Array] | None:
    """The first reading and inputs that meet the target. A reading that needs no moved input comes first."""
    for box in sorted(all_boxes, key=lambda box: not target.met(box.centre)):
        if (x := box.witness(target)) is not None:
            return box, x
    return None


def matched(box: Box, x: Array, all_boxes: Sequence[Box]) -> tuple[str, Evidence]:
    """A sentence naming the reading of the data, where there was a choice, and the evidence of a match."""
    evidence: Evidence = {"thanks_to_rounding": bool(x.any())}
    evidence |= {"inputs": box.settings(x)} if x.any() else {}
    if not box.series or len(all_boxes) == 1:
        return "", evidence
    return f" The reading that matches: {box.series.name}.", evidence | {"data_reading": box.series.name}


def on_rebuilt_data(all_boxes: Sequence[Box]) -> bool:
    """Whether the quantity rests on data that are not the authors' own."""
    return all_boxes[0].series is not None and all_boxes[0].scope.dataset().file.status == "rebuilt"


def on_data(scope: Scope, agrees: bool) -> Verdict:
    """The verdict of a test on the claim's data: only the authors' own can settle it."""
    if scope.dataset().file.status == "rebuilt":
        return "consistent" if agrees else "not_reproduced"
    return "reproduced" if agrees else "contradicted"


def _outcome(question: Question, verdict: Verdict, reason: str, value: Array, evidence: Evidence) -> Outcome:
    texts, shown = list(question.published or [p.text for p in question.printed]), question.display(value)
    published = texts if len(texts) > 1 else texts[0]
    computed = np.column_stack([shown.real, shown.imag]) if np.iscomplexobj(shown) else shown.squeeze()
    return Outcome(verdict, reason, published, computed, show(shown), (), evidence)


def compare(question: Question, scope: Scope) -> Outcome:
    """The verdict on printed numbers, with inputs that give them or a bound that rules them out."""
    all_boxes = boxes(question.quantity, scope)
    if on_rebuilt_data(all_boxes):
        return _compare_with_range(question, all_boxes)
    if not (found := first_witness(all_boxes, digits(question.printed, question.tolerance))):
        return _explain_or_contradict(question, all_boxes)
    box, x = found
    reading, evidence = matched(box, x, all_boxes)
    if x.any():
        moved = show(question.display(box(x)), 6)
        reason = f"This holds thanks to rounding: with the inputs moved within it, we obtain {moved}."
    elif digits(question.printed).met(box.centre):
        reason = "The computation gives the printed digits."
    else:
        reason = f"The two agree within the {question.tolerance:.0%} declared for an optimiser."
    return _outcome(question, "reproduced", reason + reading, box.centre, evidence | {"range": box.extent})


def _explain_or_contradict(question: Question, all_boxes: Sequence[Box]) -> Outcome:
    scope, centre, rounded = all_boxes[0].scope, all_boxes[0].centre, bool(all_boxes[0].inputs)
    proof = attempt(question.refute) if rounded else None
    basis = PROVED if proof or not (rounded or question.tolerance) else SEARCHED
    evidence: Evidence = {"range": hull([box.extent for box in all_boxes]), "basis": basis}
    evidence |= {"bound": proof} if proof else {}
    reason = f"As stated, the computation gives {show(question.display(centre))}"
    reason += f", and no rounding reaches the printed value ({basis})." if rounded else "."
    if len(all_boxes) > 1:
        reason += f" None of the {len(all_boxes)} readings of the data matches."
    for explanation in question.explanations:
        others = boxes(explanation.quantity, scope)
        if found := first_witness(others, digits([*question.printed, *explanation.also], question.tolerance)):
            box, x = found
            reading, inputs = matched(box, x, others)
            reason += f" {explanation.description} gives {show(question.display(box(x)[: len(centre)]), 6)}"
            reason += ", with inputs moved within their rounding." if x.any() else "."
            evidence |= inputs | {"explanation": {"name": explanation.name, "value": box(x)}}
            return _outcome(question, "explained", reason + reading, centre, evidence)
    reason += "".join(f" {tried.description} does not give it either." for tried in question.explanations)
    return _outcome(question, "contradicted", reason, centre, evidence)


def _compare_with_range(question: Question, all_boxes: Sequence[Box]) -> Outcome:
    """On rebuilt data: is the printed value within what the readings of the data give?"""
    values, target = np.array([box.centre for box in all_boxes]), digits(question.printed)
    ranges = np.column_stack([values.min(axis=0), values.max(axis=0)])
    reason = f"On {len(values)} reading{'s' * (len(values) > 1)} of data that are not the authors' own"
    if all_boxes[0].inputs and not target.overlaps(ranges).all():
        outermost = {*values.argmin(axis=0), *values.argmax(axis=0)}
        ranges = hull([all_boxes[k].extent for k in outermost])
        reason += ", and with the inputs' rounding"
    agrees, shown = target.overlaps(ranges).all(), show_ranges(ranges, 3)
    reason += f", we obtain {shown}. The printed value lies {'inside' if agrees else 'outside'}."
    by_reading = {box.series.name: box.centre for box in all_boxes if box.series}
    evidence = {"range": ranges, "runs": len(values), "data_readings": by_reading}
    verdict = on_data(all_boxes[0].scope, bool(agrees))
    return replace(_outcome(question, verdict, reason, np.median(values, axis=0), evidence), shown=shown)
