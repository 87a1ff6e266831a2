"""Checks by arithmetic: of expressions, and of a Runge-Kutta tableau; and the claim that has no check."""

from dataclasses import replace
from fractions import Fraction
from typing import Annotated, Any, Literal

import numpy as np
from pydantic import Field

from nnlv_ref.audit.checks.base import AtEquilibrium, Check, OfSeries
from nnlv_ref.audit.evidence.causes import CauseId
from nnlv_ref.audit.evidence.comparison import compare
from nnlv_ref.audit.evidence.conditions import Conditions, weigh
from nnlv_ref.audit.evidence.enclosures import by_intervals
from nnlv_ref.audit.evidence.kinds import Assessment, CounterExample, Enclosure, Evidence, Undecided, Witness
from nnlv_ref.audit.evidence.question import Question, Target
from nnlv_ref.audit.intervals import Interval
from nnlv_ref.audit.quantities.vocabulary import calculation, require_values
from nnlv_ref.audit.reasons import show_ranges
from nnlv_ref.audit.spec.expressions import comparisons
from nnlv_ref.audit.spec.printed import Numbers, Words, text_of_form
from nnlv_ref.audit.study import Study
from nnlv_ref.support.arrays import Array
from nnlv_ref.support.messages import InputError

SMALLEST_SIDE = 1e-200  # so that 0 < 0 fails
ROUND_OFF = 1e-12  # relative: the margin within which two sides count as equal
WIDEST = 0.02  # a condition that rounding can move by more than this tests nothing
Ratio = Annotated[
    str, text_of_form(r"-?[0-9]{1,15}(\.[0-9]{1,15}|/[1-9][0-9]{0,14})?", "a fraction or a decimal")
]


class _OfExpressions(AtEquilibrium, OfSeries):
    extremes: Literal["at-rows", "between-rows"] | None = None


class ValueCheck(_OfExpressions):
    """Expressions give the printed numbers. `explanations` names causes, or describes other expressions."""

    expression: Words
    printed: Numbers
    explanations: dict[str, Words] | list[CauseId] = []

    def named_causes(self) -> list[CauseId]:
        return self.explanations if isinstance(self.explanations, list) else []

    def assess(self, study: Study) -> Assessment:
        printed = study.printed(self.printed, len(self.expression))
        point = self.picked(study)
        quantity, remarks = calculation(study, self.expression, point)
        spelt_out = self.explanations if isinstance(self.explanations, dict) else {}
        if any(len(other) != len(printed) for other in spelt_out.values()):
            raise InputError(f"wrong shape: each explanation needs {len(printed)} expressions")
        alternatives = {name: calculation(study, other, point)[0] for name, other in spelt_out.items()}
        for other in alternatives.values():
            quantity = quantity.resting_on(other.dependencies)
        require_values(self.expression, quantity, study.problems(quantity.dependencies)[0])
        one_a_species = len(printed) == len(study.species)
        question = Question(
            quantity,
            printed,
            proof=by_intervals(quantity),
            labels=[(i,) for i in range(len(printed))] if one_a_species else (),
            names=self.expression,
            alternatives=alternatives,
            may_be_rmse=quantity.dependencies.data,
        )
        return replace(compare(question, study, self.named_causes()), notes=remarks)


class Relation(_OfExpressions):
    """Every comparison in `holds` is true, whatever the rounding. A table gives each a label."""

    holds: Words | dict[str, str]
    explanations: list[CauseId] = []

    def assess(self, study: Study) -> Assessment:
        texts = self.holds if isinstance(self.holds, dict) else {text: text for text in self.holds}
        links = [(label, *link) for label, text in texts.items() for link in comparisons(text)]
        if not links:
            raise InputError("`holds` is empty")
        labels, lefts, signs, rights = zip(*links)
        sides, remarks = calculation(study, lefts + rights, self.picked(study))
        problems = study.problems(sides.dependencies)
        require_values(lefts + rights, sides, problems[0])
        directions = np.array([1.0 if sign.startswith(">") else -1.0 for sign in signs])

        def by_how_much(values: Any) -> Any:
            return (values[..., : len(links)] - values[..., len(links) :]) * directions

        values = np.array([sides.at(problem) for problem in problems])
        sizes = np.nan_to_num(np.abs(values), posinf=0).reshape(-1, len(links)).max(axis=0) + SMALLEST_SIDE
        least = np.array([-ROUND_OFF if sign.endswith("=") else ROUND_OFF for sign in signs]) * sizes
        target = Target(least, np.full(len(links), np.inf))
        margins = sides.then(by_how_much)
        proof = by_intervals(margins, "the side said to be greater, less the other,")
        evidence = weigh(Conditions(margins, target, proof), problems, study, self.explanations)

        held = target.holds(by_how_much(values))
        lines = [_line(values[:, k :: len(links)], signs[k], held[:, k]) for k in range(len(links))]
        labelled = [f"{label}: {line}" for label, line in zip(labels, lines)]
        if isinstance(evidence, Enclosure):
            evidence = replace(evidence, reason=f"{labelled[held[0].argmin()]}. {evidence.reason}")
        return Assessment(
            evidence,
            sides.dependencies,
            computed=np.median(by_how_much(values).min(axis=1)),
            shown=f"{held.sum()} of {held.size} comparisons hold" if held.size > 1 else lines[0],
            notes=labelled + remarks,
        )


def _line(sides: Array, sign: str, held: Array) -> str:
    """One comparison in numbers, from its two sides (problems, 2)."""
    left, right = (show_ranges([(side.min(), side.max())], 4) for side in sides.T)
    if held.all():
        return f"{left} {sign} {right}"
    readings = f" in {(~held).sum()} of {len(held)} readings" if len(held) > 1 else ""
    return f"{left} {sign} {right} is false{readings}"


class Missing(Check):
    """The claim needs something that is not available."""

    missing: str
    printed: Numbers | None = None

    def assess(self, study: Study) -> Assessment:
        printed = [number.text for number in study.printed(self.printed or [])]
        return Assessment(Undecided(self.missing), published=printed or None)


def _conditions(table: Any, up_to: int) -> list[tuple[int, Any, Fraction]]:
    """Butcher's: the order, a sum, and the value that it must have. The table has fractions or intervals."""
    c, b, a = table[0], table[1], table[2:]
    conditions = [
        (1, b.sum(axis=0), Fraction(1)),
        (2, b @ c, Fraction(1, 2)),
        (2, abs(a.sum(axis=1) - c).sum(axis=0), Fraction(0)),  # each row of a sums to its node
        (3, b @ c**2, Fraction(1, 3)),
        (3, b @ a @ c, Fraction(1, 6)),
        (4, b @ c**3, Fraction(1, 4)),
        (4, (b * c) @ a @ c, Fraction(1, 8)),
        (4, b @ a @ c**2, Fraction(1, 12)),
        (4, b @ a @ a @ c, Fraction(1, 24)),
    ]
    return [(order, found, wanted) for order, found, wanted in conditions if order <= up_to]


class Tableau(Check):
    """The explicit method with nodes c, weights b and rows a (from the second stage on) has this order."""

    c: list[Ratio] = Field(min_length=1, max_length=16)
    a: list[list[Ratio]]
    b: list[Ratio]
    order: int = Field(ge=1, le=4)

    def assess(self, study: Study) -> Assessment:
        stages = len(self.c)
        if len(self.b) != stages or [len(row) for row in self.a] != list(range(1, stages)):
            raise InputError(
                f"wrong shape: {stages} stages need as many weights b, and rows a of 1 to {stages - 1}"
            )
        texts = [row + ["0"] * (stages - len(row)) for row in [self.c, self.b, [], *self.a]]
        table = np.array([[Fraction(text) for text in row] for row in texts])
        decimals = np.array([[len(text.partition(".")[2]) for text in row] for row in texts])
        exact = _conditions(table, self.order)
        failures = [order for order, found, wanted in exact if found != wanted]
        if not failures:
            reason = f"All the conditions up to order {self.order} hold exactly."
            return self.of_order(self.order, Witness(reason, rigorous=True))

        # A unit in the last place allows for cut digits. A short decimal may have lost its last zeros.
        units = np.where(decimals, 10.0**-decimals, 0)
        for radii in (np.where(decimals, 10.0 ** -decimals.max(), 0), units):
            rounded = Interval(table.astype(float) - radii, table.astype(float) + radii)
            bounds = _conditions(rounded, self.order)
            missed = [k for k, (_, sums, wanted) in enumerate(bounds) if not sums.low <= wanted <= sums.high]
            if not missed and max(found.radius for _, found, _ in bounds) < WIDEST:
                reason = f"All the conditions up to order {self.order} hold to the printed decimals."
                return self.of_order(self.order, Witness(reason))
        if not missed:
            reason = "The conditions do not hold exactly, and the decimals are too few to test them."
            return self.of_order(failures[0] - 1, Undecided(reason))
        order, found, wanted = exact[missed[0]]
        gives = f"{float(found):.{decimals.max() + 1}f}" if decimals.any() else found
        unmet = f"a condition of order {order} gives {gives}, not {wanted}"
        why = unmet if wanted else "the rows of a do not sum to c"
        opening = "Whatever the rounding" if decimals.any() else "In exact arithmetic"
        return self.of_order(order - 1, CounterExample(f"{opening}, {why}.", rigorous=True))

    def of_order(self, order: int, evidence: Evidence) -> Assessment:
        return Assessment(evidence, published=str(self.order), computed=order, shown=f"order {order}")
