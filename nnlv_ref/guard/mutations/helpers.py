"""What mutations may call, where a mistake takes more than an expression."""

from collections.abc import Callable
from typing import Any

import numpy as np

from nnlv_ref.guard.oracle.operations import Field, rk4_step
from nnlv_ref.support.arrays import Array

__all__ = ["euler", "in_turn", "times"]


def times(x: Any, index: Any, factor: float) -> Array:
    """A copy with some entries multiplied."""
    copy = np.array(x, float)
    copy[index] *= factor
    return copy


def euler(f: Callable[[Array], Array], u0: Array, t: Array, parts: int = 1) -> Array:
    """Euler's method, in so many steps to an interval."""
    run = [u0]
    for h in np.repeat(np.diff(t) / parts, parts):
        run.append(run[-1] + h * f(run[-1]))
    return np.array(run[::parts])


def in_turn(f: Field, t: float, u: Array, h: float, updated: bool) -> Array:
    """A step for one species at a time, with the others frozen at their old or `updated` values."""
    new = u.copy()
    for i, own in enumerate(np.eye(len(u))):
        new[i] = rk4_step(lambda t, u: f(t, u) * own, t, new if updated else u, h)[i]  # noqa: B023
    return new
