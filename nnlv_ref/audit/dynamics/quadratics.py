"""Equations that are Lotka-Volterra's in another notation, multiplied out into r, A and B."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from nnlv_ref.audit.dynamics.equations import Equations, Instant
from nnlv_ref.audit.dynamics.lotka_volterra import LotkaVolterra
from nnlv_ref.audit.intervals import stack


@dataclass(frozen=True)
class _Quadratic:
    """A coefficient for each product of up to two variables. Any other arithmetic is a TypeError."""

    terms: dict[tuple[int, ...], Any]
    __array_ufunc__ = None  # so that arrays leave the arithmetic to this class

    def __add__(self, other: Any) -> "_Quadratic":
        terms = dict(self.terms)
        for product, coefficient in _terms(other).items():
            terms[product] = terms[product] + coefficient if product in terms else coefficient
        return _Quadratic(terms)

    def __mul__(self, other: Any) -> "_Quadratic":
        total = _Quadratic({})
        for left, a in self.terms.items():
            for right, b in _terms(other).items():
                if len(left + right) > 2:
                    raise TypeError
                total += _Quadratic({tuple(sorted(left + right)): a * b})
        return total

    def __neg__(self) -> "_Quadratic":
        return self * -1.0

    def __sub__(self, other: Any) -> "_Quadratic":
        return self + -other

    def __rsub__(self, other: Any) -> "_Quadratic":
        return -self + other

    def __truediv__(self, other: Any) -> "_Quadratic":
        return self * (1.0 / other)

    def __pow__(self, other: Any) -> "_Quadratic":
        if not (isinstance(other, float) and other == 2):
            raise TypeError
        return self * self

    __radd__ = __add__
    __rmul__ = __mul__


def _terms(value: Any) -> dict[tuple[int, ...], Any]:
    return value.terms if isinstance(value, _Quadratic) else {(): value}


def as_lotka_volterra(equations: Equations, inputs: int) -> LotkaVolterra | None:
    """The same systems, if each equation is its species times a linear function of species and inputs."""
    if equations.discrete or equations.uses_time:
        return None
    n = len(equations.formulas)
    variables = [_Quadratic({(k,): 1.0}) for k in range(n + inputs)]
    instant = Instant(equations.parameters, 0.0, variables[:n], variables[n:])
    rows = []
    for i, formula in enumerate(equations.formulas):
        try:
            terms = _terms(formula(instant))
        except TypeError:
            return None
        products = [(i,), *(tuple(sorted((i, k))) for k in range(n + inputs))]
        if terms.keys() - products:
            return None
        rows.append(stack(terms.get(product, 0.0) + np.zeros(1) for product in products))
    return LotkaVolterra(stack(rows, axis=-2), n)
