"""Lotka-Volterra dynamics in any notation, with rigorous bounds on an equilibrium and its eigenvalues.

du_i/dt = u_i (r_i + sum_j A_ij u_j + sum_k B_ik v_k)
"""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from scipy.sparse.csgraph import connected_components

from nnlv_ref import model
from nnlv_ref.audit.dynamics.equations import Dynamics, Equations, Face, Instant
from nnlv_ref.audit.intervals import EPSILON, Interval, NoBoundError, lift, stack
from nnlv_ref.audit.reasons import listed, show
from nnlv_ref.runge_kutta import Field
from nnlv_ref.stability import face_root
from nnlv_ref.support.arrays import Array

UNLIMITED = 1e20  # the scale of populations that nothing holds back
REFINEMENTS = 8
# Discs are widened so that they still hold the eigenvalues when shown to five digits, and radii to two.
SHOWN_CENTRE = 5e-5
SHOWN_RADIUS = 1.06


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


def _contraction(matrix: Interval) -> float:
    """A bound below 1 on the row sums of |matrix|."""
    norm = float(abs(matrix).sum(axis=-1).high.max())
    if not norm < 1:
        raise NoBoundError
    return norm


def _krawczyk(r: Interval, A: Interval) -> tuple[Array, Array, Interval]:
    """u0, C and bounds on y, such that every root is u0 + C y.

    With C near A's inverse, A C is nearly I, so (A C) y = -(r + A u0) bounds y with little excess.
    """
    try:
        inverse = np.linalg.inv(A.middle)
    except np.linalg.LinAlgError as error:
        raise NoBoundError from error
    centre = -inverse @ r.middle
    residual = -(r + A @ centre)
    defect = np.eye(len(centre)) - A @ inverse
    size = 2 * residual.magnitude.max() / (1 - _contraction(defect))
    offsets = Interval(np.full(len(centre), -size), np.full(len(centre), size))
    for _ in range(REFINEMENTS):
        offsets = residual + defect @ offsets
    return centre, inverse, offsets


def root_bounds(r: Interval, A: Interval, face: Face) -> Interval:
    """Bounds (n) on the equilibrium of that face."""
    low, high = np.zeros((2, len(r.low)))
    if present := list(face):
        centre, inverse, offsets = _krawczyk(r[present], A[np.ix_(present, present)])
        bounds = centre + inverse @ offsets
        low[present] = bounds.low
        high[present] = bounds.high
    return Interval(low, high)


@dataclass(frozen=True)
class Discs:
    """Gershgorin discs. A group of k overlapping discs holds exactly k eigenvalues.

    `groups` labels each disc's group.
    """

    centres: Array
    radii: Array
    groups: Array

    def __str__(self) -> str:
        radii = SHOWN_RADIUS * (self.radii + SHOWN_CENTRE * np.abs(self.centres))
        discs = [f"{show(radius, 2)} of {show(centre)}" for radius, centre in zip(radii, self.centres)]
        return f"whatever the rounding, the eigenvalues lie within {listed(discs, separator='; ')}"

    def largest_real_part(self, sign: int = 1) -> Interval:
        """Bounds on the largest real part, of the eigenvalues times `sign`."""
        centres = sign * self.centres.real
        lowest = max((centres - self.radii)[self.groups == group].min() for group in set(self.groups))
        return Interval(np.array(lowest), np.array((centres + self.radii).max()))

    @property
    def turning(self) -> bool | None:
        """Whether some eigenvalue is not real, if the discs say. One alone in a disc on the axis is real."""
        off_axis = np.abs(self.centres.imag) > self.radii
        if any(off_axis[self.groups == group].all() for group in set(self.groups)):
            return True
        alone = len(set(self.groups)) == len(self.groups)
        return False if alone and not self.centres.imag.any() else None


def _discs_of_present(r: Interval, A: Interval) -> tuple[Array, Array]:
    """Centres and radii for diag(u) A, in the basis of its eigenvectors at the intervals' middle."""
    centre, inverse, offsets = _krawczyk(r, A)
    n = len(centre)
    values, vectors = np.linalg.eig(centre[:, None] * A.middle)
    dual = np.linalg.pinv(vectors)
    round_off = 8 * n * EPSILON
    largest = (centre + inverse @ offsets).magnitude[:, None]
    whole_size = np.abs(dual) @ (largest * A.magnitude) @ np.abs(vectors)

    moved = A.middle @ vectors
    at_middle = np.abs((dual * centre) @ moved - np.diag(values))
    # Summing over the offsets last keeps the components of the root moving together.
    by_offset = np.abs(np.einsum("ij,jk,jl->kil", dual, inverse, moved, optimize=True))
    from_root = np.tensordot(offsets.magnitude, by_offset, 1)
    from_matrix = np.abs(dual) @ (largest * A.radius) @ np.abs(vectors)
    radii = (at_middle + from_root + from_matrix + round_off * whole_size).sum(axis=1)

    not_inverse = np.abs(dual @ vectors - np.eye(n)) + round_off * np.abs(dual) @ np.abs(vectors)
    defect = _contraction(lift(not_inverse))
    return values, (radii + defect / (1 - defect) * whole_size.sum(axis=1).max()) * (1 + round_off)


def eigenvalue_discs(r: Interval, A: Interval, face: Face, invaders: Face) -> Discs:
    """Discs for the Jacobian on that face, which is block triangular: each invader adds its r + Au."""
    centres = np.zeros(0, complex)
    radii = np.zeros(0)
    groups = np.zeros(0, int)
    if present := list(face):
        centres, radii = _discs_of_present(r[present], A[np.ix_(present, present)])
        overlap = np.abs(centres[:, None] - centres) <= radii[:, None] + radii
        groups = connected_components(overlap)[1]
    if invaders:
        u = root_bounds(r, A, face)
        rates = stack(r[i] + A[i] @ u for i in invaders)
        centres = np.append(centres, rates.middle)
        radii = np.append(radii, rates.radius)
        groups = np.append(groups, len(groups) + np.arange(len(invaders)))
    return Discs(centres.astype(complex), radii, groups)
