"""The check of comparisons between printed numbers, coefficients, data and errors."""

from functools import partial

import numpy as np

from nnlv_ref.arrays import Array
from nnlv_ref.audit.checks.base import Check
from nnlv_ref.audit.expressions import comparisons
from nnlv_ref.audit.judging import first_witness, matched, on_rebuilt_data
from nnlv_ref.audit.printed import Words
from nnlv_ref.audit.proofs import Intervals, attempt, ends
from nnlv_ref.audit.rounding import Box, Target, boxes
from nnlv_ref.audit.scope import Scope
from nnlv_ref.audit.verdicts import PROVED, SEARCHED, Evidence, Outcome, Verdict, show_ranges
from nnlv_ref.audit.vocabulary import calculate
from nnlv_ref.audit.world import World
from nnlv_ref.errors import InputError

Link = tuple[str, str, str]
Judgement = tuple[Verdict, str, Evidence]


def _sides(links: list[Link], world: World) -> tuple[Array, Array]:
    return calculate([link[0] for link in links], world), calculate([link[2] for link in links], world)


def _margins(links: list[Link], world: World) -> Array:
    """By how much each comparison holds."""
    left, right = _sides(links, world)
    return (left - right) * np.array([1 if sign.startswith(">") else -1 for _, sign, _ in links])


class Relation(Check):
    """Every comparison in `holds` is true, for one setting of the inputs. A table gives each a label."""

    holds: Words | dict[str, str]

    def judge(self, scope: Scope) -> Outcome:
        texts = self.holds if isinstance(self.holds, dict) else {text: text for text in self.holds}
        labelled = [(label, link) for label, text in texts.items() for link in comparisons(text)]
        if not labelled:
            raise InputError("`holds` is empty")
        links = [link for _, link in labelled]
        all_boxes = boxes(partial(_margins, links), scope)
        sides = np.array([_sides(links, World(scope, box.reading)) for box in all_boxes])
        size = np.nan_to_num(np.abs(sides), posinf=0).max(axis=(0, 1)) + 1e-200
        round_off = np.array([-1e-12 if sign.endswith("=") else 1e-12 for _, sign, _ in links]) * size
        target = Target(round_off, np.full(len(links), np.inf), 1e-6 * size)
        held = target.holds(np.array([box.centre for box in all_boxes]))

        lines = []
        for k, (label, (_, sign, _)) in enumerate(labelled):
            left, right = (show_ranges([(side.min(), side.max())], 4) for side in sides[..., k].T)
            failures = f" in {(~held[:, k]).sum()} of {len(held)} readings" * (len(held) > 1)
            lines.append(f"{label}: {left} {sign} {right}" + f" is false{failures}" * (not held[:, k].all()))
        if on_rebuilt_data(all_boxes):
            verdict, reason, evidence = _on_rebuilt(all_boxes, target, np.asarray(held.all(axis=1)))
        elif found := first_witness(all_boxes, target):
            verdict, reason, evidence = _agreement(*found, all_boxes, target)
        else:
            bounds = attempt(lambda: ends(_margins(links, Intervals(scope))))
            proved = not all_boxes[0].inputs or (bounds is not None and not target.overlaps(bounds).all())
            verdict, evidence = "contradicted", {"basis": PROVED if proved else SEARCHED}
            reason = f"{lines[held[0].argmin()]}, whatever the rounding ({evidence['basis']})."
        shown = f"{held.sum()} of {held.size} comparisons hold" if held.size > 1 else lines[0].split(": ")[-1]
        margin = np.median([box.centre.min() for box in all_boxes])
        return Outcome(verdict, reason, None, margin, shown, lines, evidence)


def _on_rebuilt(all_boxes: list[Box], target: Target, held: Array) -> Judgement:
    reason = f"On data that are not the authors' own, it holds in {held.sum()} of {len(held)} readings"
    readings = {box.series.name: bool(ok) for box, ok in zip(all_boxes, held) if box.series}
    evidence = {"runs": len(held), "data_readings": readings}
    if held.any():
        return "consistent", f"{reason}.", evidence
    if first_witness(all_boxes, target):
        return "consistent", f"{reason}, and in one with inputs moved within their rounding.", evidence
    return "not_reproduced", f"{reason}.", evidence


def _agreement(box: Box, x: Array, all_boxes: list[Box], target: Target) -> Judgement:
    reading, evidence = matched(box, x, all_boxes)
    if x.any():
        reason = "It fails as printed, and holds with inputs moved within their rounding."
    elif target.met(box(box.samples)).all():
        reason = "It holds."
    else:
        reason = "It holds as printed, though not for every rounding of the inputs."
    return "reproduced", reason + reading, evidence
