"""Bounds that hold for every setting of the inputs, in mpmath's outward-rounded interval arithmetic."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import reduce
from itertools import combinations
from typing import Any, TypeVar

import numpy as np
from mpmath import iv

from nnlv_ref.arrays import Array
from nnlv_ref.audit.scope import Scope
from nnlv_ref.audit.verdicts import show
from nnlv_ref.audit.world import World
from nnlv_ref.model import split

T = TypeVar("T")
MOST_SPECIES = 8  # beyond which the eigenvalue bounds take too long, and the search stands alone


class NoProofError(Exception):
    """This is not algebra, or the bounds are too wide."""


def _around(value: float, half: float = 0.0) -> Any:
    """value +- half, and enough more to hold the decimal that the float stands for."""
    exact = not half and float(value).is_integer()
    return iv.mpf(value) + iv.mpf([-1, 1]) * (0 if exact else half + 1e-15 * (half + abs(value)))


def _ends(choose: Callable[..., Any]) -> Callable[..., Any]:
    return lambda *xs: iv.mpf([choose(x.a for x in xs), choose(x.b for x in xs)])


class Intervals(World):
    """The world in which each input is the whole interval that rounds to it."""

    constant = staticmethod(_around)
    maths = {"abs": abs, "exp": iv.exp, "log": iv.log, "sqrt": iv.sqrt, "min": _ends(min), "max": _ends(max)}

    def __init__(self, scope: Scope) -> None:
        super().__init__(scope, move=lambda _, printed: _around(printed.value, printed.half))

    def numeric(self) -> World:
        raise NoProofError


def attempt(proof: Callable[[], T]) -> T | None:
    """The result of a proof, or None if there is none to be had."""
    try:
        return proof()
    except (NoProofError, ValueError, ArithmeticError):  # the last two: intervals reaching outside a domain
        return None


def ends(intervals: Any) -> Array:
    """Intervals (k) as floats (k, 2)."""
    if not all(isinstance(x, iv.mpf) for x in intervals):
        raise NoProofError
    return np.array([[float(x.a), float(x.b)] for x in intervals])


def _lift(values: Array) -> Array:
    return np.frompyfunc(lambda x: iv.mpc(x.real, x.imag) if isinstance(x, complex) else iv.mpf(x), 1, 1)(
        values
    )


def _near_identity(matrix: Array) -> Any:
    """A bound below 1 on the row sums of |I - matrix|."""
    norm = max(np.abs(row).sum().b for row in _lift(np.eye(len(matrix))) - matrix)
    if not norm < 1:
        raise NoProofError
    return norm


def _root(r: Array, A: Array) -> tuple[Array, Array, Array]:
    """Points u0, C and intervals y such that every root is u0 + C y (Krawczyk's method).

    A C is nearly I, so y solves (A C) y = -(r + A u0) with little overestimation.
    """
    middle = np.vectorize(lambda x: float(x.mid))
    inverse = np.linalg.inv(middle(A))
    C, u0 = _lift(inverse), _lift(-inverse @ middle(r))
    product, residual = A @ C, -(r + A @ u0)
    size = max(abs(x).b for x in residual) / (1 - _near_identity(product))
    y = np.array([iv.mpf([-1, 1]) * size] * len(r))
    for _ in range(3):
        y = residual + (_lift(np.eye(len(r))) - product) @ y
    return u0, C, y


def _face(scope: Scope, present: list[int]) -> tuple[Array, Array, tuple[Array, Array, Array]]:
    r, A = split(Intervals(scope).coefficients())
    return r, A, _root(r[present], A[np.ix_(present, present)])


def root_bounds(scope: Scope, present: list[int]) -> Array:
    """Bounds (n, 2) on the equilibrium of the species in `present`."""
    _, _, (u0, C, y) = _face(scope, present)
    bounds = np.zeros((len(scope.species), 2))
    bounds[present] = ends(u0 + C @ y)
    return bounds


@dataclass(frozen=True)
class Spectrum:
    """Discs that between them hold every eigenvalue. Where `separate`, each holds its own one."""

    centres: Array
    radii: Array
    separate: bool

    def __str__(self) -> str:
        radii = 1.06 * (self.radii + 5e-5 * np.abs(self.centres))  # still bounds, in the digits shown
        discs = "; ".join(f"{show(radius, 2)} of {show(c)}" for radius, c in zip(radii, self.centres))
        return f"whatever the rounding, the eigenvalues lie within {discs}"

    @property
    def stable(self) -> bool | None:
        """Whether all eigenvalues decay, or None if the discs do not say."""
        if (self.centres.real + self.radii < 0).all():
            return True
        return False if self.separate and (self.centres.real > self.radii).any() else None

    @property
    def turning(self) -> bool | None:
        """Whether some eigenvalue is not real. One alone in a disc centred on the real line is real."""
        if self.separate and (np.abs(self.centres.imag) > self.radii).any():
            return True
        return False if self.separate and not self.centres.imag.any() else None


def spectrum(scope: Scope, present: list[int]) -> Spectrum:
    """Gershgorin discs of the Jacobian at that equilibrium, in the basis of its eigenvectors as printed.

    The Jacobian is block triangular: diag(u) A for the present species, and r + Au for each absent one.
    """
    if len(present) > MOST_SPECIES:
        raise NoProofError
    r, A, (u0, C, y) = _face(scope, present)
    block = A[np.ix_(present, present)]
    values, vectors = np.linalg.eig(np.vectorize(lambda x: float(x.mid))(u0[:, None] * block))
    V, W = _lift(vectors.astype(complex)), _lift(np.linalg.inv(vectors).astype(complex))
    defect = _near_identity(W @ V)
    slack = iv.mpf([-1, 1]) * defect / (1 - defect) * max(abs(x).b for x in W.ravel())
    W = np.frompyfunc(lambda x: x + iv.mpc(slack, slack), 1, 1)(W)  # now holds V's true inverse
    AV = block @ V
    # Summing over y last keeps the components of the root moving together.
    terms = (((W * C[:, k]) @ AV) * y[k : k + 1] for k in range(len(y)))
    offset = reduce(np.add, terms, (W * u0) @ AV) - _lift(np.diag(values.astype(complex)))
    radii = [float(np.abs(row).sum().b) for row in offset]
    separate = all(
        abs(values[i] - values[j]) > radii[i] + radii[j] for i, j in combinations(range(len(y)), 2)
    )
    absent = [i for i in range(len(r)) if i not in present]
    invasion = ends([r[i] + A[i, present] @ (u0 + C @ y) for i in absent]).reshape(-1, 2)
    centres = np.append(values, invasion.mean(axis=1)).astype(complex)
    return Spectrum(centres, np.append(radii, np.ptp(invasion, axis=1) / 2) * (1 + 1e-12), separate)
