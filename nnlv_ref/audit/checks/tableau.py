"""The check of a printed Runge-Kutta method: in exact fractions, or else to its decimals."""

from fractions import Fraction
from typing import Annotated, Any

import numpy as np
from pydantic import Field

from nnlv_ref.audit.checks.base import Check
from nnlv_ref.audit.evidence.kinds import Assessment, CounterExample, Evidence, Undecided, Witness
from nnlv_ref.audit.intervals import Interval
from nnlv_ref.audit.spec.printed import text_of_form
from nnlv_ref.audit.study import Study
from nnlv_ref.support.errors import InputError

WIDEST = 0.02  # a condition that rounding can move by more than this tests nothing
Ratio = Annotated[
    str, text_of_form(r"-?[0-9]{1,15}(\.[0-9]{1,15}|/[1-9][0-9]{0,14})?", "a fraction or a decimal")
]


def _conditions(c: Any, b: Any, a: Any) -> list[tuple[int, Any, Fraction]]:
    """Butcher's: the order, a sum, and the value that it must have. They take fractions or intervals."""
    return [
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
        failures = [(order, found, wanted) for order, found, wanted in self.needed(table) if found != wanted]
        if not failures:
            reason = f"All the conditions up to order {self.order} hold exactly."
            return self.of_order(self.order, Witness(reason, rigorous=True))

        # A unit in the last place allows for cut digits. A short decimal may have lost its last zeros.
        units = np.where(decimals, 10.0**-decimals, 0)
        for radii in (np.where(decimals, 10.0 ** -decimals.max(), 0), units):
            bounds = self.needed(Interval(table.astype(float) - radii, table.astype(float) + radii))
            missed = [
                k for k, (_, found, wanted) in enumerate(bounds) if not found.low <= wanted <= found.high
            ]
            if not missed and max(found.radius for _, found, _ in bounds) < WIDEST:
                reason = f"All the conditions up to order {self.order} hold to the printed decimals."
                return self.of_order(self.order, Witness(reason))
        if not missed:
            reason = "The conditions do not hold exactly, and the decimals are too few to test them."
            return self.of_order(failures[0][0] - 1, Undecided(reason))
        order, found, wanted = self.needed(table)[missed[0]]
        gives = f"{float(found):.{decimals.max() + 1}f}" if decimals.any() else found
        why = (
            f"a condition of order {order} gives {gives}, not {wanted}"
            if wanted
            else "the rows of a do not sum to c"
        )
        opening = "Whatever the rounding" if decimals.any() else "In exact arithmetic"
        return self.of_order(order - 1, CounterExample(f"{opening}, {why}.", rigorous=True))

    def needed(self, table: Any) -> list[tuple[int, Any, Fraction]]:
        """The conditions up to its order, for the rows c, b and a of a table."""
        return [
            condition
            for condition in _conditions(table[0], table[1], table[2:])
            if condition[0] <= self.order
        ]

    def of_order(self, order: int, evidence: Evidence) -> Assessment:
        return Assessment(evidence, published=str(self.order), computed=order, shown=f"order {order}")
