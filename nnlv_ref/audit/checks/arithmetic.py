"""Checks written as expressions: a value, comparisons, and the claim that cannot be checked."""

from functools import partial

import numpy as np
from pydantic import Field

from nnlv_ref.arrays import Array
from nnlv_ref.audit.checks.base import Check
from nnlv_ref.audit.expressions import comparisons
from nnlv_ref.audit.judging import (
    Explanation,
    Question,
    compare,
    first_witness,
    matched,
    on_rebuilt_data,
    outside_bounds,
)
from nnlv_ref.audit.printed import Numbers, Words
from nnlv_ref.audit.proofs import Intervals, attempt, ends
from nnlv_ref.audit.rounding import Target, boxes
from nnlv_ref.audit.scope import Scope
from nnlv_ref.audit.verdicts import PROVED, SEARCHED, Outcome, Verdict, show, show_ranges
from nnlv_ref.audit.vocabulary import calculate
from nnlv_ref.audit.world import World, stack
from nnlv_ref.errors import InputError


def values(expressions: list[str], world: World) -> Array:
    """Expressions as a quantity."""
    found = stack(calculate(world, expression) for expression in expressions)
    if not world.move and np.isnan(found).any():
        raise InputError(f"{expressions[np.isnan(found).argmax()]!r} has no value")
    return found


class Value(Check):
    """Expressions give the printed numbers. `explanations` maps a description to other expressions."""

    expression: Words
    printed: Numbers
    explanations: dict[str, Words] = Field(default_factory=dict)

    def judge(self, scope: Scope) -> Outcome:
        printed, quantity = (
            scope.printed(self.printed, len(self.expression)),
            partial(values, self.expression),
        )
        if any(len(other) != len(printed) for other in self.explanations.values()):
            raise InputError(f"wrong shape: each explanation needs {len(printed)} expressions")
        others = [
            Explanation(name, name, partial(values, other)) for name, other in self.explanations.items()
        ]
        return compare(
            Question(
                quantity,
                printed,
                (),
                others,
                lambda: outside_bounds(printed, ends(quantity(Intervals(scope)))),
            ),
            scope,
        )


class Relation(Check):
    """Every comparison in `holds` is true, for one setting of the inputs."""

    holds: Words

    def judge(self, scope: Scope) -> Outcome:
        links = [link for text in self.holds for link in comparisons(text)]
        smaller, larger, strict = (list(part) for part in zip(*links))

        def margins(world: World) -> Array:
            return values(larger, world) - values(smaller, world)

        def hold(margin: Array) -> Array:
            return np.where(strict, margin > 0, margin >= -1e-12 * size)

        all_boxes = boxes(margins, scope)
        worlds = [World(scope, box.reading) for box in all_boxes]
        sides = np.array([[values(smaller, world), values(larger, world)] for world in worlds])
        size = np.nan_to_num(np.abs(sides), posinf=0).max(axis=(0, 1)) + 1e-300
        target = Target(lambda m: hold(m).all(axis=-1), lambda m: np.minimum(m / size - 1e-9, 0) * 1e6)
        found = first_witness(all_boxes, target)
        held = hold(np.array([box.centre for box in all_boxes]))
        count = (
            f"{held.sum()} of {held.size} comparisons hold"
            if held.size > 1
            else f"It {'holds' if held.all() else 'fails'}"
        )
        notes = [
            f"{a} {'<' if is_strict else '<='} {b}: {_spread(sides[:, 0, k])} against {_spread(sides[:, 1, k])}"
            + ("" if held[:, k].all() else f" (fails{f' in {(~held[:, k]).sum()}' * (len(held) > 1)})")
            for k, (a, b, is_strict) in enumerate(links)
        ]
        verdict: Verdict
        if on_rebuilt_data(all_boxes):
            verdict, whole = "consistent" if found else "not_reproduced", held.all(axis=1)
            reason = (
                f"On data that are not the authors' own, it holds in {whole.sum()} of {len(held)} readings"
            )
            reason += " and with moved inputs in another." if found and not whole.any() else "."
            agreeing = {box.series.name: bool(ok) for box, ok in zip(all_boxes, whole) if box.series}
            evidence = {"runs": len(held), "data_readings": agreeing}
        elif found:
            reading, evidence = matched(*found, all_boxes)
            box, moved = found[0], bool(found[1].any())
            verdict, evidence = "reproduced", evidence | {"thanks_to_rounding": moved}
            if moved:
                reason = f"It fails as printed, and holds with inputs moved within their rounding.{reading}"
            else:
                fragile = not target.met(box(box.samples)).all()
                reason = f"It holds as printed{', though not for every rounding of the inputs' * fragile}.{reading}"
        else:
            bounds = attempt(lambda: ends(margins(Intervals(scope))))
            proved = not all_boxes[0].inputs or (bounds is not None and not hold(bounds[:, 1]).all())
            verdict, evidence = "contradicted", {"basis": PROVED if proved else SEARCHED}
            worst = (all_boxes[0].centre / size).argmin()
            reason = f"{smaller[worst]} is {show(sides[0, 0, worst])}, against {show(sides[0, 1, worst])} for {larger[worst]}."
            reason += f" No rounding makes it hold ({evidence['basis']})."
        margin = np.median([box.centre.min() for box in all_boxes])
        return Outcome(verdict, reason, None, margin, count.lower(), notes, evidence)


def _spread(found: Array) -> str:
    return show_ranges([(found.min(), found.max())], 4)


class Missing(Check):
    """The claim needs something that is not available."""

    missing: str
    printed: Numbers | None = None

    def judge(self, scope: Scope) -> Outcome:
        printed = [number.text for number in scope.printed(self.printed or [])]
        return Outcome("not_checkable", self.missing, printed or None)
