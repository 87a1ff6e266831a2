"""The recent past on an even grid of forecast steps, and intervals from the errors made on it."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from scipy.special import stdtrit

from nnlv_ref.support.arrays import Array, spacing
from nnlv_ref.tables.table import fill

Run = Callable[[Array, Array], Array]  # starts (K, n), times (K, H + 1) -> the later states (K, H, n)

LEVEL = 0.9  # of every interval
WINDOW = 1000  # steps of the past that forecasts draw on
RECENT = 11  # intervals whose median is the forecast's step
LEAD = 12  # steps ahead over which errors are measured, whatever the horizon
ROUNDING = 1e-6  # of a step: times closer than this are one time


@dataclass(frozen=True)
class History:
    """States `u` (T, n) at times `t`, `step` apart; `seen` is false where they are only interpolated."""

    t: Array
    u: Array
    seen: Array
    step: float
    whole: float | None

    def run_from(self, run: Run, rows: Array | list[int], steps: int) -> Array:
        """A model's states (rows, steps, n), with inf from where it diverges."""
        states = run(self.u[rows], self.t[rows, None] + self.step * np.arange(steps + 1))
        return np.where(np.isfinite(states), states, np.inf)


def history(t: Array, u: Array, whole: float | None) -> History:
    """The grid that ends at the last row of `u`, which has NaN where it is missing."""
    sampled = [t[~np.isnan(column)] for column in u.T]
    step = _step(t, sampled)
    rows = min(WINDOW, int((t[-1] - t[0]) / step + ROUNDING) + 1)
    grid = t[-1] - step * np.arange(rows)[::-1]
    states = np.column_stack([np.interp(grid, t, column) for column in fill(t, u, whole).T])
    if whole:
        states *= whole / states.sum(axis=1, keepdims=True)
    seen = np.column_stack([_is_sampled(times, grid, step) for times in sampled])
    return History(grid, states, seen, step, whole)


def _step(t: Array, sampled: list[Array]) -> float:
    """The recent spacing of the rows or, if the series take turns, of the one that is sampled most often."""
    of_series = [spacing(times[-RECENT - 1 :]) for times in sampled if len(times) > 1]
    return max(spacing(t[-RECENT - 1 :]), min(of_series, default=0))


def _is_sampled(times: Array, grid: Array, step: float) -> Array:
    """Whether one of `times` lies within half a step of each point of the grid."""
    return np.searchsorted(times, grid + step / 2, "right") > np.searchsorted(times, grid - step / 2)


def lead_for(rows: int, horizon: int = LEAD) -> int:
    """How far ahead forecasts can be tried on so many rows."""
    return max(1, min(horizon, rows // 3))


def first_origin(seen: Array) -> int:
    """Errors count from a third of the way through the observed rows, where transients have faded."""
    observed = np.flatnonzero(seen)
    return int(observed[len(observed) // 3]) if len(observed) else 0


def rolling_errors(paths: Array, y: Array, seen: Array) -> Array:
    """The errors (K, lead) of forecasts (K, lead) from the last K rows of y, or NaN where none is known."""
    count, lead = paths.shape
    observed = np.append(np.where(seen, y, np.nan), np.full(lead, np.nan))
    windows = sliding_window_view(observed, 1 + lead)[-count:]
    return np.where(np.isnan(windows[:, :1]), np.nan, paths - windows[:, 1:])


def margins(squared_errors: Array, steps: int, size: float) -> Array:
    """How far (steps) an interval reaches to each side, from the errors (K, lead) of earlier forecasts.

    It is Student's t, with a degree of freedom for each error that overlaps no other. At leads that have no
    errors of their own, the variance grows as a random walk's does. With no errors at all, the margin is
    the series' `size`.
    """
    counts = np.sum(~np.isnan(squared_errors), axis=0)
    known = np.flatnonzero(counts)
    if not len(known):
        return np.full(steps, size)
    leads = known + 1
    variances = np.maximum.accumulate(np.nansum(squared_errors, axis=0)[known] / counts[known])
    reach = stdtrit(1 + counts[known] / leads, (1 + LEVEL) / 2) * np.sqrt(variances)
    ahead = np.arange(1, steps + 1)
    nearest = np.minimum(np.searchsorted(leads, ahead), len(leads) - 1)
    return np.asarray(reach[nearest] * np.sqrt(np.maximum(ahead / leads[nearest], 1)))


def band(root: Array, reach: Array) -> Array:
    """A forecast and the ends of its interval (3, ...), from its square root and the margin about that."""
    with np.errstate(invalid="ignore"):
        lower = np.where(np.isfinite(reach), root - reach, 0)
    return np.array([root, lower, root + reach]).clip(0) ** 2


def run_ends(past: History, run: Run, steps: int) -> Array:
    """A model's run from the last row, and its interval (3, steps, n) from its runs from earlier rows."""
    roots = np.sqrt(past.u.T)
    origins = np.arange(first_origin(past.seen.sum(axis=1) > 0), len(past.t))
    earlier = np.sqrt(past.run_from(run, origins, lead_for(len(past.t))).clip(0))
    errors = map(rolling_errors, np.moveaxis(earlier, -1, 0), roots, past.seen.T)
    reach = np.column_stack([margins(one**2, steps, y.max()) for one, y in zip(errors, roots)])
    [path] = past.run_from(run, [-1], steps)
    _, lower, upper = band(np.sqrt(path.clip(0)), reach).clip(0, past.whole)
    return np.array([path, np.minimum(lower, path), np.maximum(upper, path)])
