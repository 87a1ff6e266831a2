"""The generalized Lotka-Volterra model (crypto Eq. 12, telecom Eq. 1).

r and u have shape (..., n) and A has shape (..., n, n); leading axes broadcast.
"""

import numpy as np
from numpy.typing import ArrayLike

from nnlv_ref.runge_kutta import Trajectory, blow_up_limit, rk4
from nnlv_ref.support.arrays import Array, floats


def growth(r: ArrayLike, A: ArrayLike, u: ArrayLike) -> Array:
    """Per-capita growth, r + Au."""
    return r + np.einsum("...ij,...j->...i", np.asarray(A), np.asarray(u))


def rhs(r: ArrayLike, A: ArrayLike, u: ArrayLike) -> Array:
    """du_i/dt = u_i (r_i + sum_j A_ij u_j), for r (..., n), A (..., n, n) and u (..., n).

    >>> lv.rhs([1, -1], [[0, -1], [1, 0]], [2, 3]).tolist()
    [-4.0, 3.0]
    """
    return np.asarray(u) * growth(r, A, u)


def jacobian(r: ArrayLike, A: ArrayLike, u: ArrayLike) -> Array:
    """d(du_i/dt)/du_j = u_i A_ij + [i = j] (r + Au)_i, at any state u (..., n): (..., n, n).

    >>> lv.jacobian([1, -1], [[0, -1], [1, 0]], [2, 3]).tolist()
    [[-2.0, -2.0], [3.0, 1.0]]
    """
    u = np.asarray(u)
    return u[..., None] * A + growth(r, A, u)[..., None] * np.eye(u.shape[-1])


def simulate(
    r: ArrayLike, A: ArrayLike, u0: ArrayLike, t: ArrayLike, step: float | None = None
) -> Trajectory:
    """The solution y (..., T, n) of du_i/dt = u_i (r + Au)_i from u0 (..., n) at t[0], by RK4.

    By default the steps follow the fastest local rate, so accuracy does not depend on the times t (T).
    Otherwise they are no longer than `step`; `math.inf` takes one step a row, as the papers do.

    >>> lv.simulate([1], [[-1]], [0.5], [0, 2]).y[-1].round(6)  # 1 / (1 + e^-2)
    array([0.880797])
    """
    if step is None:
        return simulate_compiled(r, A, u0, t)
    r, A, u0 = floats(r, A, u0)
    return rk4(lambda _, u: rhs(r, A, u), _starts(r, A, u0), t, step, blow_up_limit(u0))


def simulate_compiled(
    r: ArrayLike, A: ArrayLike, u0: ArrayLike, t: ArrayLike, step: float | None = None
) -> Trajectory:
    """The same in compiled code, which alone can follow the local rate."""
    from nnlv_ref.fast.trajectories import solution  # numba is slow to import

    r, A, u0 = floats(r, A, u0)
    starts = _starts(r, A, u0)
    coefficients = join(np.broadcast_to(r, starts.shape), np.broadcast_to(A, (*starts.shape, A.shape[-1])))
    y = solution(coefficients, starts, t, step)
    return Trajectory(y, np.isinf(y[..., -1, 0]))


def _starts(r: Array, A: Array, u0: Array) -> Array:
    """A start for each system."""
    return np.broadcast_to(u0, np.broadcast_shapes(r.shape, A.shape[:-1], u0.shape))


def join(r: ArrayLike, A: ArrayLike, B: ArrayLike | None = None) -> Array:
    """The coefficients [r A B], of shape (..., n, 1 + n + k), in the order that the papers print them."""
    inputs = [] if B is None else [np.asarray(B)]
    return np.concatenate([np.asarray(r)[..., None], np.asarray(A), *inputs], axis=-1)


def split(coefficients: Array) -> tuple[Array, Array]:
    """r and A, from [r A] or [r A B]."""
    n = coefficients.shape[-2]
    return coefficients[..., 0], coefficients[..., 1 : n + 1]


def input_effects(coefficients: Array) -> Array:
    """B (..., n, k), from [r A B]."""
    n = coefficients.shape[-2]
    return coefficients[..., n + 1 :]
