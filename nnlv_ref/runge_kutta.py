"""The classical fourth-order Runge-Kutta method (crypto Eq. 17-19, telecom Eq. 24)."""

from collections.abc import Callable
from dataclasses import dataclass
from itertools import pairwise
from math import ceil, inf
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from nnlv_ref.support.arrays import Array

Field = Callable[[float, Array], Array]
ONE_STEP_A_ROW = inf  # as the longest step, this divides no interval: the papers' way
BLOW_UP = 1e12  # growth beyond the largest starting value (or beyond 1) that counts as divergence
SLACK = 1e-9  # of a step: an interval that is longer by round-off alone takes no further one


@dataclass(frozen=True)
class Trajectory:
    """States `y` (..., T, n) and `diverged` (...). From a blow-up onwards, rows are +inf, never NaN."""

    y: Array
    diverged: Array


def rk4_step(f: Callable[..., Array], t: float, y: Array, h: float, *args: Any) -> Array:
    """The state after one step of length h, where dy/dt = f(t, y, *args)."""
    k1 = f(t, y, *args)
    k2 = f(t + h / 2, y + h / 2 * k1, *args)
    k3 = f(t + h / 2, y + h / 2 * k2, *args)
    k4 = f(t + h, y + h * k3, *args)
    return y + h / 6 * (k1 + 2 * (k2 + k3) + k4)


def step_count(interval: float, step: float) -> int:
    """The fewest equal steps, none longer than `step`, that cross an interval."""
    return max(1, ceil(abs(interval) / step - SLACK))


def blow_up_limit(starts: Array) -> float:
    """The size past which a population counts as diverged."""
    return BLOW_UP * float(np.fmax.reduce(np.abs(starts), axis=None, initial=1.0))


def rk4(f: Field, y0: ArrayLike, t: ArrayLike, step: float | None = None, limit: float = 1e100) -> Trajectory:
    """Solve dy/dt = f(t, y) from y0 (..., n) at t[0], for every leading index of y0 at once.

    Each interval of t (T) is one step, or as many equal steps as keep them within `step`.
    A trajectory has diverged once a component exceeds `limit` in size or is not a number.

    >>> lv.rk4(lambda t, y: y, [1], [0, 1], step=0.01).y[-1].round(6)
    array([2.718282])
    """
    state = np.asarray(y0, float)
    states = [state]
    with np.errstate(all="ignore"):
        for start, end in pairwise(np.asarray(t, float).tolist()):
            count = step_count(end - start, step or ONE_STEP_A_ROW)
            h = (end - start) / count
            for k in range(count):
                state = rk4_step(f, start + k * h, state, h)
            states.append(state)
    y = np.stack(states, axis=-2)
    beyond = ~(np.abs(y) <= limit).all(axis=-1)
    lost = np.logical_or.accumulate(beyond, axis=-1)
    y[lost] = np.inf
    return Trajectory(y, lost[..., -1])
