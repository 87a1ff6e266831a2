"""Standard models of one series, from statsmodels, which is imported late because that takes a second.

Each is fitted once to y (T), and gives its forecasts (T, steps) from every row.
"""

import warnings
from functools import lru_cache
from typing import Any

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from nnlv_ref.support.arrays import Array

SEASONAL_WINDOW = 11  # STL's, in seasons: the default of R's mstl


def no_change(y: Array, steps: int) -> Array:
    """The random walk."""
    return np.repeat(y[:, None], steps, axis=1)


def smoothed_level(y: Array, steps: int) -> Array:
    """Simple exponential smoothing."""
    return no_change(_simply_smoothed(y.tobytes()).level, steps)


def theta(y: Array, steps: int) -> Array:
    """Exponential smoothing with half the slope of a straight line (Hyndman and Billah, IJF 19, 2003)."""
    fit = _simply_smoothed(y.tobytes())
    slope = np.polyfit(np.arange(len(y)), y, 1)[0]
    level_lag = np.cumsum((1 - fit.params["smoothing_level"]) ** np.arange(len(y)))
    return np.asarray(fit.level[:, None] + slope / 2 * (level_lag[:, None] + np.arange(steps)))


def damped_trend(y: Array, steps: int) -> Array:
    """Holt's trend, damped (Gardner and McKenzie, Management Science 31, 1985)."""
    fit = _smoothed(y, trend="add", damped_trend=True)
    travelled = np.cumsum(fit.params["damping_trend"] ** np.arange(1, steps + 1))
    return np.asarray(fit.level[:, None] + fit.trend[:, None] * travelled)


@lru_cache(1)  # two models in turn share this fit
def _simply_smoothed(y: bytes) -> Any:
    return _smoothed(np.frombuffer(y).copy())


def _smoothed(y: Array, **form: Any) -> Any:
    from statsmodels.tsa.holtwinters import ExponentialSmoothing

    with warnings.catch_warnings(action="ignore"):  # an optimiser that stops early still gives a forecast
        return ExponentialSmoothing(y, initialization_method="estimated", **form).fit(use_brute=False)


def autoregression(y: Array, steps: int) -> Array:
    """About the mean."""
    weights = _autoregressive_weights(y)
    padded = np.append(np.zeros(len(weights)), y - y.mean())
    latest_first = sliding_window_view(padded, len(weights))[1:, ::-1]
    paths = np.empty((len(y), steps))
    for step in range(steps):
        paths[:, step] = latest_first @ weights
        latest_first = np.column_stack([paths[:, step], latest_first])[:, :-1]
    return paths + y.mean()


def autoregression_of_changes(y: Array, steps: int) -> Array:
    """About the mean change. From the first row, which has no change behind it, it is the second row's."""
    changes = autoregression(np.diff(y), steps)
    return y[:, None] + np.vstack([changes[:1], changes]).cumsum(axis=1)


def _autoregressive_weights(y: Array) -> Array:
    """Burg's, which are always stationary. AICc picks the order, up to R's default or rows / 4."""
    from statsmodels.tsa.stattools import levinson_durbin_pacf, pacf_burg

    rows = len(y)
    orders = np.arange(1 + min(int(10 * np.log10(rows)), rows // 4))
    with np.errstate(all="ignore"):  # a series without noise leaves no variance, and then no higher order
        partials, variances = pacf_burg(y, orders[-1])
        criteria = rows * np.log(variances) + 2 * orders * rows / (rows - orders - 1)
    usable = np.logical_and.accumulate(np.abs(partials) <= 1)
    order = np.argmin(np.nan_to_num(criteria[usable], nan=-np.inf))
    return np.asarray(levinson_durbin_pacf(partials[: order + 1])[0]) if order else np.zeros(0)


def cycle_length(y: Array) -> float | None:
    """The steps in the autoregression's most lasting swing, if it has one of three steps or more."""
    roots = np.roots(np.append(1, -_autoregressive_weights(y)))
    swings = [root for root in roots if 0 < np.angle(root) <= 2 * np.pi / 3]
    return float(2 * np.pi / np.angle(max(swings, key=abs))) if swings else None


def seasonal_part(y: Array, length: int) -> Array:
    """By STL (Cleveland et al., J. Official Statistics 6, 1990), with R's settings."""
    from statsmodels.tsa.seasonal import STL

    jump = 1 + length // 10
    model = STL(y, length, SEASONAL_WINDOW, seasonal_deg=0, trend_jump=jump, low_pass_jump=jump)
    return np.asarray(model.fit(inner_iter=2).seasonal)
