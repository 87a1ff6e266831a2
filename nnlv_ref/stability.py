"""Equilibria, their linear stability and their basins (crypto Section 5.2)."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import compress, product

import numpy as np
from numpy.typing import ArrayLike

from nnlv_ref.model import jacobian, simulate
from nnlv_ref.support.arrays import Array, floats

NEGLIGIBLE = 1e-9  # of the largest value in sight: what lies below is round-off
REACHED = 0.01  # of the largest attractor's size


@dataclass(frozen=True)
class Equilibrium:
    """The rest point at which just the species in `present` may be non-zero.

    Where their block of A is singular there is no isolated one: `kind` is "singular", and `u` and
    `eigenvalues` are None. `feasible` says that every present species is positive.
    """

    present: tuple[int, ...]
    u: Array | None
    eigenvalues: Array | None
    kind: str
    feasible: bool


def equilibrium(r: ArrayLike, A: ArrayLike) -> Array:
    """The root u (..., n) of r + Au = 0 (crypto Eq. 22), even where it has negative entries.

    >>> lv.equilibrium([1, -2], [[0, -1], [1, 0]]).tolist()
    [2.0, 1.0]
    """
    return np.linalg.solve(np.asarray(A, float), -np.asarray(r, float)[..., None])[..., 0]


def modes(r: ArrayLike, A: ArrayLike, u: ArrayLike) -> tuple[Array, Array]:
    """The solutions of J v = lambda v, for the Jacobian J at u (..., n).

    Eigenvalues (..., n) are sorted by real and then imaginary part, and their unit vectors are columns.

    >>> lv.modes([1, 3], [[-1, 0], [0, -1]], [1, 3])[0].real.tolist()
    [-3.0, -1.0]
    """
    values, vectors = np.linalg.eig(jacobian(r, A, u))
    order = np.argsort(values, axis=-1)
    return np.take_along_axis(values, order, -1), np.take_along_axis(vectors, order[..., None, :], -1)


def amplitudes(vectors: Array, deviation: ArrayLike) -> Array:
    """The c (..., n) of crypto Eq. 25: deviation = sum_k c_k v_k, for the columns of `vectors` (..., n, n).

    >>> lv.amplitudes([[1, 1], [0, 1]], [3, 2]).tolist()
    [1.0, 2.0]
    """
    return np.linalg.solve(vectors, np.asarray(deviation)[..., None])[..., 0]


def kind(eigenvalues: ArrayLike) -> str:
    """From eigenvalues (n): stable or unstable node or focus, saddle, centre, or non-hyperbolic.

    >>> lv.kind([-1 + 2j, -1 - 2j])
    'stable focus'
    """
    values = np.asarray(eigenvalues)
    zero = NEGLIGIBLE * np.abs(values).max()
    decays = values.real < -zero
    grows = values.real > zero
    turns = np.abs(values.imag) > zero
    if decays.any() and grows.any():
        return "saddle"
    if decays.all() or grows.all():
        return f"{'stable' if decays.all() else 'unstable'} {'focus' if turns.any() else 'node'}"
    return "centre" if (turns & ~decays & ~grows).all() else "non-hyperbolic"


def face_root(r: ArrayLike, A: ArrayLike, present: Sequence[int]) -> Array:
    """The state (..., n) at which the species in `present` are at rest and the others absent.

    It is NaN where their block of A is singular, in any units of the species.
    """
    r, A = floats(r, A)
    u = np.zeros(np.broadcast_shapes(r.shape, A.shape[:-1]))
    if index := list(present):
        block = A[..., index, :][..., index]
        size = np.abs(block).max(axis=-2, keepdims=True)
        singular = np.linalg.matrix_rank(block / np.where(size > 0, size, 1)) < len(index)
        solvable = np.where(singular[..., None, None], np.eye(len(index)), block)
        u[..., index] = equilibrium(r[..., index], solvable)
        u = np.where(singular[..., None], np.nan, u)
    return u


def face_equilibrium(r: ArrayLike, A: ArrayLike, present: tuple[int, ...]) -> Equilibrium:
    """The equilibrium of the species in `present`, with its stability in the whole system."""
    u = face_root(r, A, present)
    if not np.isfinite(u).all():
        return Equilibrium(present, None, None, "singular", feasible=False)
    values = np.sort(np.linalg.eigvals(jacobian(r, A, u)))
    return Equilibrium(present, u, values, kind(values), feasible=bool((u[list(present)] > 0).all()))


def faces(n: int) -> list[tuple[int, ...]]:
    """Every set of species that may be present, the whole first and the empty set last."""
    return [tuple(compress(range(n), present)) for present in product([True, False], repeat=n)]


def equilibria(r: ArrayLike, A: ArrayLike) -> list[Equilibrium]:
    """All 2^n solutions of u_i (r + Au)_i = 0, for r (n) and A (n, n): the interior first, the origin last.

    >>> [point.kind for point in lv.equilibria([1, 1], [[-1, -2], [-2, -1]])]
    ['saddle', 'stable node', 'stable node', 'unstable node']
    """
    return [face_equilibrium(r, A, present) for present in faces(np.size(r))]


def basins(
    r: ArrayLike,
    A: ArrayLike,
    starts: ArrayLike,
    attractors: ArrayLike,
    horizon: float,
    step: float | None = None,
) -> Array:
    """For each start (..., n), the row of `attractors` (m, n) that it has reached at `horizon`, or -1.

    To reach one is to be within 1% of the largest attractor's size. `step` is that of `simulate`.

    >>> lv.basins([1, 1], [[-1, -2], [-2, -1]], [[0.6, 0.4], [0.5, 0.5]], [[1, 0], [0, 1]], 60).tolist()
    [0, -1]
    """
    attractors = np.asarray(attractors, float)
    ends = simulate(r, A, starts, [0, horizon], step).y[..., -1, None, :]
    distance = np.abs(ends - attractors).max(axis=-1)
    reached = distance.min(axis=-1) <= REACHED * np.abs(attractors).max()
    return np.where(reached, distance.argmin(axis=-1), -1)
