"""The recent past, evenly spaced, and the intervals that follow from the errors of forecasting it.

A row from which a forecast starts is its origin, and the number of steps ahead is its lead. An interval is as
wide as the errors at that lead were, from earlier origins. Errors are taken in square roots of the values.
"""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from scipy.special import stdtrit

from nnlv_ref.support.arrays import Array, spacing
from nnlv_ref.tables.table import fill

Run = Callable[[Array, Array], Array]  # a model: starts (K, n), times (K, H + 1) -> later states (K, H, n)

LEVEL = 0.9  # of every interval
WINDOW = 1000  # steps of the past that forecasts draw on
RECENT = 11  # intervals whose median is the forecast's step
LEAD = 12  # up to which errors are measured, whatever the horizon
ROUNDING = 1e-6  # of a step: times closer than this are one time


@dataclass(frozen=True)
class History:
    """States `u` (T, n) at times `t`, `step` apart. `observed` is false where they are interpolated."""

    t: Array
    u: Array
    observed: Array
    step: float
    whole: float | None

    def steps_to(self, time: float) -> int:
        """How many steps a forecast needs to reach a later time, up to WINDOW."""
        return int(np.clip(np.ceil((time - self.t[-1]) / self.step - ROUNDING), 1, WINDOW))

    def run_from(self, run: Run, origins: Array | list[int], steps: int) -> Array:
        """A model's states (origins, steps, n) after each of these rows, with inf from where it diverges."""
        states = run(self.u[origins], self.t[origins, None] + self.step * np.arange(steps + 1))
        return np.where(np.isfinite(states), states, np.inf)


def history(t: Array, u: Array, whole: float | None) -> History:
    """Interpolate rows `u`, with NaN where they are missing, at even times that end at the last row.

    The step is the recent spacing of the rows. If the series are sampled in turn, that is too short, so it is
    at least the spacing of the series that is sampled most often.
    """
    times_of_series = [t[~np.isnan(column)] for column in u.T]
    spacings = [spacing(times[-RECENT - 1 :]) for times in times_of_series if len(times) > 1]
    step = max(spacing(t[-RECENT - 1 :]), min(spacings, default=0))
    rows = min(WINDOW, int((t[-1] - t[0]) / step + ROUNDING) + 1)
    even_times = t[-1] - step * np.arange(rows)[::-1]
    states = np.column_stack([np.interp(even_times, t, column) for column in fill(t, u, whole).T])
    if whole:
        states *= whole / states.sum(axis=1, keepdims=True)
    observed = np.column_stack([_has_sample(even_times, times, step / 2) for times in times_of_series])
    return History(even_times, states, observed, step, whole)


def _has_sample(times: Array, samples: Array, within: float) -> Array:
    return np.searchsorted(samples, times + within, "right") > np.searchsorted(samples, times - within)


def longest_lead(rows: int, horizon: int = LEAD) -> int:
    """How far ahead forecasts are tested: to the horizon, but over no more than a third of the rows."""
    return max(1, min(horizon, rows // 3))


def first_origin(observed: Array) -> int:
    """The row a third of the way through the observed ones. Errors before it come from early transients."""
    rows = np.flatnonzero(observed)
    return int(rows[len(rows) // 3]) if len(rows) else 0


def rolling_errors(forecasts: Array, y: Array, observed: Array) -> Array:
    """The errors of `forecasts` (origins, leads), whose origins are the last rows of one series y.

    An error is NaN unless both its origin and the row that it forecasts were observed.
    """
    origins, leads = forecasts.shape
    known = np.append(np.where(observed, y, np.nan), np.full(leads, np.nan))
    origin_and_later = sliding_window_view(known, 1 + leads)[-origins:]
    return np.where(np.isnan(origin_and_later[:, :1]), np.nan, forecasts - origin_and_later[:, 1:])


def _half_widths(squared_errors: Array, steps: int, otherwise: float) -> Array:
    """Half the width of the interval at each of `steps` leads, from earlier errors (origins, leads).

    It is Student's t, with a degree of freedom for each error that overlaps no other. A lead without errors
    takes the next one's width. Past the last, the variance grows as a random walk's does. With no errors at
    all, every half-width is `otherwise`.
    """
    counts = np.sum(~np.isnan(squared_errors), axis=0)
    tested = np.flatnonzero(counts)
    if not len(tested):
        return np.full(steps, otherwise)
    tested_leads = tested + 1
    variances = np.maximum.accumulate(np.nansum(squared_errors, axis=0)[tested] / counts[tested])
    widths = stdtrit(1 + counts[tested] / tested_leads, (1 + LEVEL) / 2) * np.sqrt(variances)
    leads = np.arange(1, steps + 1)
    nearest = np.minimum(np.searchsorted(tested_leads, leads), len(tested) - 1)
    return widths[nearest] * np.sqrt(np.maximum(leads / tested_leads[nearest], 1))


def interval(root: Array, squared_errors: Array, size: float) -> Array:
    """[forecast, lower, upper] in the data's units, from the square root of a forecast of one series."""
    half_width = _half_widths(squared_errors, len(root), otherwise=size)
    lower = np.subtract(root, half_width, where=np.isfinite(half_width), out=np.zeros(len(root)))
    return np.array([root, lower, root + half_width]).clip(0) ** 2


def model_forecast(past: History, run: Run, steps: int) -> Array:
    """[forecast, lower, upper], each (steps, n): a model's run from the last row, and its interval."""
    origins = np.arange(first_origin(past.observed.sum(axis=1) > 0), len(past.t))
    earlier = np.sqrt(past.run_from(run, origins, longest_lead(len(past.t))))
    [forecast] = past.run_from(run, [-1], steps)
    intervals = []
    for k, roots in enumerate(np.sqrt(past.u.T)):
        errors = rolling_errors(earlier[:, :, k], roots, past.observed[:, k])
        intervals.append(interval(np.sqrt(forecast[:, k]), errors**2, size=roots.max()))
    _, lower, upper = np.stack(intervals, axis=-1).clip(0, past.whole)
    return np.array([forecast, np.minimum(lower, forecast), np.maximum(upper, forecast)])
