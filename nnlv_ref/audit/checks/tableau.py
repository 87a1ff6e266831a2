"""The check of a printed Runge-Kutta method, in exact fractions."""

from fractions import Fraction
from typing import Annotated

import numpy as np
from pydantic import Field

from nnlv_ref.audit.checks.base import Check
from nnlv_ref.audit.evidence.kinds import Assessment, CounterExample, Evidence, Witness
from nnlv_ref.audit.spec.printed import text_of_form
from nnlv_ref.audit.study import Study
from nnlv_ref.support.errors import InputError

Ratio = Annotated[
    str, text_of_form(r"-?[0-9]{1,15}(\.[0-9]{1,15}|/[1-9][0-9]{0,14})?", "a fraction or a decimal")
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
        c, b, *rows = (
            np.array([Fraction(x) for x in row] + [0] * (stages - len(row)))
            for row in [self.c, self.b, [], *self.a]
        )
        a = np.array(rows)
        conditions = [  # Butcher's: the order, a sum, and the value that it must have
            (1, sum(b), Fraction(1)),
            (2, b @ c, Fraction(1, 2)),
            (3, b @ c**2, Fraction(1, 3)),
            (3, b @ a @ c, Fraction(1, 6)),
            (4, b @ c**3, Fraction(1, 4)),
            (4, (b * c) @ a @ c, Fraction(1, 8)),
            (4, b @ a @ c**2, Fraction(1, 12)),
            (4, b @ a @ a @ c, Fraction(1, 24)),
        ]
        needed = [(order, found, wanted) for order, found, wanted in conditions if order <= self.order]
        failures = [
            (order, f"a condition of order {order} gives {found}, not {wanted}")
            for order, found, wanted in needed
            if found != wanted
        ]
        if self.order > 1 and (a.sum(axis=1) != c).any():
            failures.append((2, "the rows of a do not sum to c"))
        if not failures:
            reason = f"All {len(needed)} conditions up to order {self.order} hold exactly."
            return self.of_order(self.order, Witness(reason, rigorous=True))
        first_failed, why = min(failures)
        return self.of_order(first_failed - 1, CounterExample(f"In exact arithmetic, {why}.", rigorous=True))

    def of_order(self, order: int, evidence: Evidence) -> Assessment:
        return Assessment(evidence, published=str(self.order), computed=order, shown=f"order {order}")
