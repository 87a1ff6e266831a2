"""`nnlv_ref.fit`: times and states in, coefficients and a forecast out."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from nnlv_ref.arrays import Array, as_series
from nnlv_ref.errors import InputError
from nnlv_ref.forecast.history import history
from nnlv_ref.forecast.intervals import bands
from nnlv_ref.forecast.methods import METHODS
from nnlv_ref.forecast.outcome import Outcome, Task
from nnlv_ref.model import split
from nnlv_ref.tables.shares import fill, find_whole

MAX_HORIZON = 1000


@dataclass(frozen=True)
class Fit:
    """Coefficients `r` (n) and `A` (n, n) per unit of t, and `forecast` (horizon, n) at `times`.

    `lower` and `upper` bound the forecast's 90% interval. `whole` is what shares add up to, and None for
    abundances. The default method never diverges; where another does, the rows from there on are inf.
    """

    r: Array
    A: Array
    times: Array
    forecast: Array
    lower: Array
    upper: Array
    whole: float | None
    details: Outcome

    @property
    def diverged(self) -> bool:
        """Whether the forecast blew up."""
        return not np.isfinite(self.forecast).all()


def prepare(t: ArrayLike, u: ArrayLike, method: str, horizon: int, seed: int) -> Task:
    """Check the arguments of `fit`, and lay the series out for a method."""
    if method not in METHODS:
        raise InputError(f"there is no method {method!r}; the methods are {', '.join(METHODS)}")
    if not 1 <= horizon <= MAX_HORIZON:
        raise InputError(f"the horizon must be from 1 to {MAX_HORIZON} steps, not {horizon}")
    t, u = as_series(t, u, gaps=True)
    if (u < 0).any():
        raise InputError("the series has negative values; shares and abundances have none")
    whole = find_whole(u)
    present = (u > 0).any(axis=1) if whole else ~np.isnan(u).all(axis=1)
    t, u = t[present], u[present]
    METHODS[method].check(method, *u.shape)
    filled = fill(t, u, whole)
    return Task(t, u, filled, whole, history(t, filled, np.isnan(u), horizon), horizon, seed)


def fit(t: ArrayLike, u: ArrayLike, method: str = "default", horizon: int = 12, seed: int = 0) -> Fit:
    """Fit du_i/dt = u_i (r_i + sum_j A_ij u_j) to times (T) and states (T, n), with NaN where missing.

    Rows that add up to one whole are shares, and anything else is abundances. The forecast goes `horizon`
    steps on from the last row, each as long as the recent median spacing.
    """
    task = prepare(t, u, method, horizon, seed)
    found = METHODS[method].run(task)
    lower, upper = bands(task.past, found.rehearsed, found.forecast, task.whole, seed)
    times = task.t[-1] + task.past.step * np.arange(1, horizon + 1)
    return Fit(*split(found.coefficients), times, found.forecast, lower, upper, task.whole, found)
