"""Trajectories of the model and their derivatives, compiled: RK4 on the variational equations.

The state y is a table, held flat, with a row for each species. Its first column is u. Any others are the
derivatives of u with respect to each coefficient of [r A], then to each starting value, and then padding.
"""

import math

import numpy as np
from numpy.typing import ArrayLike

from nnlv_ref.fast.compiler import compiled, inlined, jitable
from nnlv_ref.runge_kutta import blow_up_limit, rk4_step, step_count
from nnlv_ref.support.arrays import Array
from nnlv_ref.support.messages import InputError

PACE = 0.1  # a step, in units of the fastest local time scale. The relative error is about PACE^4 / 100
STEPS_A_ROW = 2000  # a trial fit that needs more is given up
FINE_PACE = 0.03  # of `solution`
MOST_STEPS = 10**7  # a row, for `solution`: some seconds
EXTINCT = 1e-300  # anything smaller becomes zero, where it no longer limits the step
PADDING = 16  # rows of a multiple of this length leave vectorised loops no remainder
POWERS = 4  # turns of power iteration
GOLDEN = (math.sqrt(5) - 1) / 2
CROSSED, BLOWN_UP, TOO_STIFF = range(3)

unsigned = np.uintp  # such an index needs no test for being negative, so its loop can be vectorised
jitable(rk4_step)
jitable(step_count)


@inlined
def _growth(coefficients: Array, i: int, z: Array) -> float:
    growth = 0.0
    for j in range(unsigned(len(z))):
        growth += coefficients[unsigned(i), j] * z[j]
    return growth


@inlined
def _vary(y: Array, dy: Array, coefficients: Array, i: int, z: Array, growth: float, width: int) -> None:
    """Species i's row of dy: the Jacobian times the derivatives, plus the coefficients' direct effect."""
    n, columns = coefficients.shape
    u = z[1 + i]
    own = unsigned(i * width)
    odd = n % 2  # the species are added in pairs, which halves the stores; an odd one out goes first
    effect = u * coefficients[i, 1] * odd
    for k in range(unsigned(width)):
        dy[own + k] = growth * y[own + k] + effect * y[k]
    for j in range(odd, n, 2):
        first = unsigned(j * width)
        second = first + unsigned(width)
        first_effect = u * coefficients[i, 1 + j]
        second_effect = u * coefficients[i, 2 + j]
        for k in range(unsigned(width)):
            dy[own + k] += first_effect * y[first + k] + second_effect * y[second + k]
    for j in range(columns):
        dy[i * width + 1 + i * columns + j] += u * z[j]


@jitable
def _field(_: float, y: Array, coefficients: Array, z: Array) -> Array:
    """dy/dt. z is [1 u], whose u is filled in here."""
    n = len(coefficients)
    width = len(y) // n
    for j in range(n):
        z[1 + j] = y[j * width]
    dy = np.empty(len(y))
    for i in range(n):
        growth = _growth(coefficients, i, z)
        if width > 1:
            _vary(y, dy, coefficients, i, z, growth, width)
        dy[i * width] = z[1 + i] * growth
    return dy


@inlined
def _fastest_rate(coefficients: Array, z: Array, probe: Array) -> float:
    """The fastest growth or decay among the species present, plus their fastest feedback.

    Feedback is the spectral radius of A_ij u_j, which no unit affects, from a few turns of power iteration.
    A norm would do, but in an ill-determined fit it is tens of times larger, and so is the work.
    The iteration starts from the first row of `probe`, and fills in the others.
    """
    n = len(coefficients)
    fastest_growth = 0.0
    for i in range(n):
        if z[1 + i] != 0:
            fastest_growth = max(fastest_growth, abs(_growth(coefficients, i, z)))

    for power in range(POWERS):
        for i in range(n):
            effect = 0.0
            for j in range(n):
                effect += coefficients[i, 1 + j] * z[1 + j] * probe[power, j]
            probe[power + 1, i] = effect if z[1 + i] != 0 else 0.0

    feedback = 0.0
    for i in range(n):
        feedback = max(feedback, abs(probe[POWERS, i]))
    return fastest_growth + feedback ** (1 / POWERS)


@inlined
def _observe(y: Array, z: Array, n: int, limit: float) -> bool:
    """Copy u from y into z, and say whether it is still within the limit."""
    width = len(y) // n
    for i in range(n):
        if abs(y[i * width]) < EXTINCT:
            y[i * width] = 0.0
        z[1 + i] = y[i * width]
        if not abs(z[1 + i]) <= limit:
            return False
    return True


@jitable
def _cross(
    y: Array,
    interval: float,
    coefficients: Array,
    z: Array,
    probe: Array,
    step: float,
    pace: float,
    most: int,
    limit: float,
) -> tuple[Array, int]:
    """y after one interval, and how that ended. A step of 0 means that `pace` sets the steps."""
    n = len(coefficients)
    for left in range(step_count(interval, step) if step else most, 0, -1):
        if step:
            h = interval / left
        else:
            h = math.copysign(min(abs(interval), pace / _fastest_rate(coefficients, z, probe)), interval)
        y = rk4_step(_field, 0.0, y, h, coefficients, z)
        if not _observe(y, z, n, limit):
            return y, BLOWN_UP
        interval -= h
        if interval == 0:
            return y, CROSSED
    return y, TOO_STIFF


@compiled
def _solve(systems: Array, y: Array, t: Array, step: float, pace: float, most: int, limit: float) -> bool:
    """Fill in each system's y from its first row, and say whether `most` steps a row were enough."""
    n = systems.shape[1]
    z = np.ones(1 + n)
    probe = np.empty((POWERS + 1, n))
    for i in range(n):
        probe[0, i] = 0.5 + (i + 1) * GOLDEN % 1  # irregular, so that no symmetry of A hides a mode from it
    enough = True
    for system in range(len(systems)):
        state = y[system, 0].copy()
        _observe(state, z, n, limit)
        for row in range(1, len(t)):
            interval = t[row] - t[row - 1]
            state, ending = _cross(state, interval, systems[system], z, probe, step, pace, most, limit)
            if ending != CROSSED:
                enough &= ending != TOO_STIFF
                break
            for k in range(len(state)):
                y[system, row, k] = state[k]
    return enough


def _run(
    systems: ArrayLike, starts: Array, t: ArrayLike, step: float | None, pace: float, most: int = STEPS_A_ROW
) -> tuple[Array, bool]:
    """y (m, T, n, width) for m systems [r A], from its first values. Rows not reached have u = inf."""
    systems = np.array(systems, float, order="C", ndmin=3)
    t = np.array(t, float)
    m, n, width = starts.shape
    if systems.shape != (m, n, 1 + n):  # the kernel checks no bounds
        raise ValueError("the coefficients do not fit the starts")
    y = np.zeros((m, len(t), n, width))
    y[..., 0] = np.inf
    y[:, 0] = starts
    flat = y.reshape(m, len(t), n * width)
    limit = blow_up_limit(starts[..., 0])
    return y, _solve(systems, flat, t, float(step or 0), float(pace), most, limit)


def states(
    coefficients: Array, start: Array, t: Array, step: float | None = None, pace: float = PACE
) -> Array:
    """u (T, n) under [r A]. From a blow-up on, it is +inf.

    Steps are equal and no longer than `step`. Without it, each is `pace` times the fastest local time scale,
    which keeps u continuous in the coefficients.
    """
    [y], _ = _run(coefficients, np.reshape(start, (1, -1, 1)), t, step, pace)
    return y[..., 0]


def sensitivities(
    coefficients: Array, start: Array, t: Array, step: float | None = None, pace: float = PACE
) -> tuple[Array, Array, Array]:
    """`states`, and their derivatives by the flat coefficients (T, n, p) and by the start (T, n, n).

    The derivatives are zero after a blow-up.
    """
    n = len(start)
    by_coefficients = slice(1, 1 + np.size(coefficients))
    by_start = slice(by_coefficients.stop, by_coefficients.stop + n)
    y0 = np.zeros((1, n, PADDING * math.ceil(by_start.stop / PADDING)))
    y0[..., 0] = start
    y0[..., by_start] = np.eye(n)
    [y], _ = _run(coefficients, y0, t, step, pace)
    return y[..., 0], y[..., by_coefficients], y[..., by_start]


def solution(coefficients: Array, starts: Array, t: ArrayLike, step: float | None = None) -> Array:
    """States (..., T, n) for each [r A] (..., n, n + 1) from its start (..., n): accurate, or by `step`."""
    n = starts.shape[-1]
    systems = coefficients.reshape(-1, n, n + 1)
    y, enough = _run(systems, starts.reshape(-1, n, 1), t, step, FINE_PACE, MOST_STEPS)
    if not enough:
        raise InputError(
            f"the system is too stiff to follow: it needs over {MOST_STEPS:,} steps between two of the times"
        )
    return y.reshape(*starts.shape[:-1], -1, n)
