"""Printed numbers against a computed quantity: the rules that most checks share."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from nnlv_ref.arrays import Array
from nnlv_ref.audit.printed import Printed
from nnlv_ref.audit.proofs import attempt
from nnlv_ref.audit.rounding import Box, Quantity, Target, boxes
from nnlv_ref.audit.scope import Scope
from nnlv_ref.audit.verdicts import PROVED, SEARCHED, Outcome, Verdict, show, show_ranges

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


def limits(printed: Sequence[Printed], tolerance: float = 0.0) -> tuple[Array, Array]:
    """The printed values, and how far from each a computed one may lie."""
    values, half = np.array([[p.value, p.half] for p in printed]).T
    floor = np.where(half > 0, half * ROUND_OFF, ROUND_OFF * (np.abs(values).max() or 1))
    return values, half + tolerance * np.abs(values) + floor


def within(printed: Sequence[Printed], ranges: Array, tolerance: float = 0.0) -> Array:
    """For each printed number, whether something in its range (k, 2) would print as it does."""
    values, half = limits(printed, tolerance)
    return (ranges[:, 0] <= values + half) & (values - half <= ranges[:, 1])


def outside_bounds(printed: Sequence[Printed], bounds: Array) -> str | None:
    """Proved bounds in words, if they rule out a printed number."""
    return (
        None
        if within(printed, bounds).all()
        else f"whatever the rounding, it lies within {show_ranges(bounds)}"
    )


def _digits(printed: Sequence[Printed], tolerance: float) -> Target:
    values, half = limits(printed, tolerance)
    return Target(
        lambda found: (np.abs(found - values) <= half).all(axis=-1),
        lambda found: (found - values) / half - ((found - values) / half).clip(-0.8, 0.8),
    )


def _hull(ranges: Sequence[Array]) -> Array:
    return np.column_stack([np.min(ranges, axis=0)[:, 0], np.max(ranges, axis=0)[:, 1]])


def first_witness(all_boxes: Sequence[Box], target: Target) -> tuple[Box, Array] | None:
    """The first reading and inputs that meet the target. A reading that needs no moved input comes first."""
    for box in sorted(all_boxes, key=lambda box: not target.met(box.centre)):
        if (x := box.witness(target)) is not None:
            return box, x
    return None


def matched(box: Box, x: Array, all_boxes: Sequence[Box]) -> tuple[str, dict[str, Any]]:
    """A sentence that names the reading of the data, where there was a choice, and the evidence of a match."""
    evidence: dict[str, Any] = {"inputs": box.settings(x)} if x.any() else {}
    if box.series and len(all_boxes) > 1:
        return f" The reading that matches: {box.series.name}.", evidence | {"data_reading": box.series.name}
    return "", evidence


def on_rebuilt_data(all_boxes: Sequence[Box]) -> bool:
    """Whether the quantity rests on data that are not the authors' own."""
    return all_boxes[0].series is not None and all_boxes[0].scope.dataset().status == "rebuilt"


def _outcome(question: Question, verdict: Verdict, reason: str, value: Array, **evidence: Any) -> Outcome:
    published, shown = list(question.published or [p.text for p in question.printed]), question.display(value)
    computed = np.column_stack([shown.real, shown.imag]) if np.iscomplexobj(shown) else shown.squeeze()
    return Outcome(
        verdict,
        reason,
        published if len(published) > 1 else published[0],
        computed,
        show(shown),
        (),
        evidence,
    )


def compare(question: Question, scope: Scope) -> Outcome:
    """The verdict on printed numbers, with inputs that give them or a bound that rules them out."""
    all_boxes = boxes(question.quantity, scope)
    if on_rebuilt_data(all_boxes):
        return _compare_with_range(question, all_boxes)
    extent, centre = _hull([box.extent for box in all_boxes]), all_boxes[0].centre
    if found := first_witness(all_boxes, _digits(question.printed, question.tolerance)):
        box, x = found
        reading, evidence = matched(box, x, all_boxes)
        reason = f"The printed inputs give {show(question.display(box.centre))}"
        if x.any():
            reason += f"; moved within their rounding, they give {show(question.display(box(x[None])[0]))}"
        elif question.tolerance:
            reason += f", within the {question.tolerance:.0%} declared for the optimiser"
        evidence |= {"range": box.extent, "thanks_to_rounding": bool(x.any())}
        return _outcome(question, "reproduced", f"{reason}.{reading}", box.centre, **evidence)

    proof = attempt(question.refute) if all_boxes[0].inputs else "no input is rounded"
    bound = (
        f"proved: {proof}" if proof else "numerical search finds no rounding that gives the printed digits"
    )
    reason = f"As stated, the computation gives {show(question.display(centre))}."
    evidence = {"range": extent, "basis": PROVED if proof else SEARCHED, "bound": bound}
    for explanation in question.explanations:
        others = boxes(explanation.quantity, scope)
        if found := first_witness(
            others, _digits([*question.printed, *explanation.also], question.tolerance)
        ):
            box, x = found
            reading, inputs = matched(box, x, others)
            value = box(x[None])[0]
            shown = show(question.display(value[: len(centre)]), 6)
            reason += (
                f" {explanation.description} gives {shown}{', with inputs within rounding' * bool(x.any())}."
            )
            evidence |= inputs | {"explanation": {"name": explanation.name, "value": value}}
            return _outcome(question, "explained", reason + reading, centre, **evidence)
    tried = "".join(f" {e.description} does not give it either." for e in question.explanations)
    reason += f" Rounding does not reach the printed value ({evidence['basis']}).{tried}"
    return _outcome(question, "contradicted", reason, centre, **evidence)


def _compare_with_range(question: Question, all_boxes: Sequence[Box]) -> Outcome:
    """On rebuilt data: is the printed value within what the readings of the data give?"""
    values = np.array([box.centre for box in all_boxes])
    ranges, over = np.column_stack([values.min(axis=0), values.max(axis=0)]), ""
    if not within(question.printed, ranges).all():
        ranges = _hull([box.extent for box in all_boxes])
        over = ", with the inputs' rounding" * bool(all_boxes[0].inputs)
        over += f", give or take the {question.tolerance:.0%} declared for the optimiser" * bool(
            question.tolerance
        )
    agrees = within(question.printed, ranges, question.tolerance).all()
    readings = f"{len(all_boxes)} readings" if len(all_boxes) > 1 else "one reading"
    reason = f"On {readings} of data that are not the authors' own{over}: {show_ranges(ranges, 3)}."
    reason += f" The printed value lies {'inside' if agrees else 'outside'}."
    by_reading = {box.series.name: box.centre for box in all_boxes if box.series}
    verdict: Verdict = "consistent" if agrees else "not_reproduced"
    outcome = _outcome(
        question,
        verdict,
        reason,
        np.median(values, axis=0),
        range=ranges,
        runs=len(values),
        data_readings=by_reading,
    )
    return replace(outcome, shown=show_ranges(ranges, 3))
