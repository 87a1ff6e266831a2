"""du_i/dt = u_i (r_i + sum_j A_ij u_j + sum_k B_ik v_k), and equations that say so in another notation."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from nnlv_ref import model
from nnlv_ref.audit.dynamics.base import Dynamics, Face
from nnlv_ref.audit.dynamics.equations import Equations, Instant
from nnlv_ref.audit.intervals import Interval, stack
from nnlv_ref.runge_kutta import Field
from nnlv_ref.stability import face_root
from nnlv_ref.support.arrays import Array

UNLIMITED = 1e20  # the scale of populations that nothing holds back


@dataclass(frozen=True, eq=False)
class LotkaVolterra(Dynamics):
    """`coefficients` (m, n, 1 + n + k) are [r A B], as an array or as intervals."""

    coefficients: Any
    n: int

    @property
    def A(self) -> Any:
        return self.coefficients[..., 1 : 1 + self.n]

    def rates(self, v: Array) -> Any:
        """r + Bv: the growth rates under constant inputs."""
        r = self.coefficients[..., 0]
        return r + (self.coefficients[..., 1 + self.n :] * v).sum(axis=-1) if v.any() else r

    @property
    def count(self) -> int:
        return len(self.coefficients)

    @property
    def scale(self) -> float:
        effects = np.abs(self.A[0][self.A[0] != 0])
        fastest = np.abs(self.coefficients[0, :, 0]).max()
        return fastest / effects.min() if effects.size else UNLIMITED

    def member(self, k: int) -> "LotkaVolterra":
        return replace(self, coefficients=self.coefficients[[k % self.count]])

    def transposed(self) -> "LotkaVolterra":
        """The systems with the effect of j on i taken for that of i on j."""
        coefficients = self.coefficients.copy()
        coefficients[..., 1 : 1 + self.n] = self.A.mT
        return replace(self, coefficients=coefficients)

    def field(self, t: float, u: Any, v: Array) -> Any:
        if isinstance(u, Interval):
            return u * (self.rates(v) + (self.A * u[:, None]).sum(axis=-1))
        return model.rhs(self.rates(v), self.A, u)

    def under(self, v: Array, count: int) -> Field:
        r = np.ascontiguousarray(self.rates(v))
        A = np.ascontiguousarray(self.A)
        return lambda _, u: model.rhs(r, A, u)

    def jacobian(self, u: Array, v: Array) -> Array:
        return model.jacobian(self.rates(v), self.A, u)

    def equilibrium(self, face: Face, guess: Array, v: Array) -> Array:
        return face_root(self.rates(v), self.A, face)

    def equilibria(self, face: Face, v: Array, near: Array | None = None) -> Array:
        root = face_root(self.rates(v)[:1], self.A[:1], face)
        return root[np.isfinite(root).all(axis=1)]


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
