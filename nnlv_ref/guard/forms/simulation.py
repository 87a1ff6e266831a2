"""The form of `simulate`: the solution itself, and coarser ways to it."""

from collections.abc import Callable
from functools import partial
from itertools import accumulate, pairwise
from math import ceil
from typing import Any

import numpy as np

from nnlv_ref.guard.forms.model import rhs
from nnlv_ref.guard.forms.solvers import EULER, HEUN, MIDPOINT, Field, in_parts, runge_kutta, stepped
from nnlv_ref.guard.forms.variant import Changes, Choice, Variant
from nnlv_ref.support.arrays import Array

RUNAWAY = 1e12  # a state that no case comes near
_FINEST = {"rtol": 1e-13, "atol": 1e-30, "mxstep": 20_000}  # for expected values
_TRIAL = {"rtol": 1e-8, "atol": 1e-12, "mxstep": 300}  # for trying a mistake


def solved(v: Variant, f: Field, u0: Array, t: Array) -> Array:
    """The solution itself. Expected values are fine enough for a bar far tighter than the default."""
    from scipy.integrate import odeint

    def bounded(u: Array, now: float) -> Array:
        if not u @ u < RUNAWAY**2:
            raise OverflowError
        return f(now, u)

    settings = _TRIAL if v.changes else _FINEST
    states, report = odeint(bounded, u0, t, full_output=True, **settings)
    if "successful" not in report["message"]:
        raise OverflowError
    return states


def _in_whole_steps(v: Variant, f: Field, u0: Array, t: Array, h: float, count: Callable[..., int]) -> Array:
    """Steps of a fixed length, which do not add up to the intervals."""
    lengths = [h * count((end - start) / h) for start, end in pairwise(t)]
    return solved(v, f, u0, np.cumsum([t[0], *lengths]))


def _each_from_start(v: Variant, f: Field, u0: Array, t: Array) -> Array:
    return np.array([u0, *(solved(v, f, u0, ends)[-1] for ends in np.column_stack([t[:-1], t[1:]]))])


def _coarsely(v: Variant, f: Field, u0: Array, t: Array, method: Changes, parts: int) -> Array:
    step = in_parts(runge_kutta(Variant(method)), parts)
    return np.array(list(accumulate(np.diff(t), lambda u, h: step(f, 0, u, h), initial=u0)))


def _steps(count: int) -> str:
    return "1 step" if count == 1 else f"{count} steps"


_COARSE = {
    f"taken by {name}, {_steps(parts)} a row,": partial(_coarsely, method=method, parts=parts)
    for name, method, counts in [
        ("Euler's method", EULER, (1, 2, 4, 5, 10, 20)),
        ("Heun's method", HEUN, (1,)),
        ("the midpoint method", MIDPOINT, (1,)),
    ]
    for parts in counts
}
_ROUNDINGS: dict[str, Callable[..., int]] = {"down": int, "to the nearest": round, "up": ceil}
_FIXED = {
    f"run in steps of {h}, their count rounded {way},": partial(_in_whole_steps, h=h, count=count)
    for h in (0.1, 0.05, 0.01, 0.001)
    for way, count in _ROUNDINGS.items()
}
SOLUTION = Choice[Callable[[Variant, Field, Array, Array], Any]](
    "the solution",
    {
        "followed accurately from u0 at t[0]": solved,
        "taken in one step a row": stepped,
        "started at time 0": lambda v, f, u0, t: solved(v, f, u0, np.append(0, t))[1:],
        "started from u0 again in each interval": _each_from_start,
        "advanced by t[k] for row k, not by the interval,": lambda v, f, u0, t: solved(
            v, f, u0, np.append(0, t[1:]).cumsum()
        ),
        "advanced by t[k] - t[0] for row k, not by the interval,": lambda v, f, u0, t: solved(
            v, f, u0, (t - t[0]).cumsum()
        ),
        "started one interval before t[0]": lambda v, f, u0, t: solved(
            v, f, u0, np.append(2 * t[0] - t[1], t)
        )[1:],
        **_COARSE,
        **_FIXED,
    },
)


def simulate(v: Variant, r: Array, A: Array, u0: Array, t: Array) -> Array:
    return v.pick(SOLUTION)(v, lambda _, u: rhs(v, r, A, u), u0, t)
