"""The statistical forecast: for each series, the mean of the models that are not clearly worse than the best.

The models work on square roots, with any season taken out. Each is fitted once to y (T), and gives its
forecasts (T, steps) from every row. They come from statsmodels, which is imported late because that is slow.
"""

import warnings
from dataclasses import dataclass, field
from functools import lru_cache
from itertools import groupby
from typing import Any

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from scipy.special import fdtri

from nnlv_ref.forecast.prediction.history import History, first_origin, interval, longest_lead, rolling_errors
from nnlv_ref.forecast.seasons import find_season
from nnlv_ref.support.arrays import Array

SEASONAL_WINDOW = 11  # STL's, in seasons: the default of R's mstl
FEWEST_ROWS = 6  # one more than the damped trend has parameters
MOST_ROWS = 250  # the latest, to which the models are fitted; only the season draws on more
PARAMETERS = 3  # of a typical model: a level, a slope and a memory
SIGNIFICANCE = 0.1  # of the F-test that drops a model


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


KINDS = {  # each model's key among the weights
    no_change: "no change",
    smoothed_level: "no change",
    theta: "constant growth",
    damped_trend: "constant growth",
    autoregression: "cycle",
    autoregression_of_changes: "cycle",
}
MODELS = [model for model in KINDS if model is not no_change]


@dataclass(frozen=True)
class Forecast:
    """`ends` (3, steps, ...) are the forecast and the lower and upper ends of its interval.

    weights: the share of the forecast that each kind of model has, if it is a combination.
    season, period: the steps in the season and the time of the cycle that it follows, if any.
    """

    ends: Array
    weights: dict[str, float] = field(default_factory=dict)
    season: int | None = None
    period: float | None = None


def combined_forecast(past: History, steps: int, unit: str | None) -> Forecast:
    """An abundance that ended early is forecast from its own last row. Shares are scaled to the whole."""
    roots = np.sqrt(past.u)
    season, seasonal = find_season(roots, past.step, unit)
    found = []
    for y, observed, is_seasonal in zip(roots.T, past.observed.T, seasonal):
        rows = len(y) - (0 if past.whole else int(observed[::-1].argmax()))
        ahead = len(y) - rows + steps
        found.append(_of_series(y[:rows], observed[:rows], ahead, season if is_seasonal else None))
    ends = np.stack([one.ends[:, -steps:] for one in found], axis=-1)
    if past.whole:
        ends = _as_shares(ends, past.u[-1], past.whole)

    weights = {kind: float(np.mean([one.weights[kind] for one in found])) for kind in KINDS.values()}
    cycles = [one.period for one in found if one.period]
    period = float(np.median(cycles)) * past.step if 2 * len(cycles) >= len(found) else None
    return Forecast(ends, weights, season, period)


def _of_series(y: Array, observed: Array, steps: int, season: int | None) -> Forecast:
    rows = len(y)
    is_modelled = rows >= FEWEST_ROWS and np.ptp(y) > 0 and not _has_vanished(y)
    tried = MODELS if is_modelled else [no_change]
    seasonal = np.zeros(rows)
    if season and is_modelled and rows >= 2 * season:
        seasonal = seasonal_part(y, season)
    adjusted = (y - seasonal)[-MOST_ROWS:]
    centre = adjusted.mean() if is_modelled else 0
    scale = adjusted.std() or 1
    standard = (adjusted - centre) / scale

    lead = longest_lead(rows)
    first = first_origin(observed[-MOST_ROWS:])
    paths = np.array([centre + scale * model(standard, max(steps, lead)) for model in tried])
    errors = [rolling_errors(path[first:, :lead], adjusted, observed[-MOST_ROWS:]) for path in paths]
    squares = np.square(errors)
    kept = _not_clearly_worse(squares)
    root = paths[kept, -1, :steps].mean(axis=0) + np.resize(seasonal[-(season or 1) :], steps)

    kinds = [KINDS[model] for model, is_kept in zip(tried, kept) if is_kept]
    weights = {kind: kinds.count(kind) / len(kinds) for kind in KINDS.values()}
    period = cycle_length(standard) if weights["cycle"] == 1 else None
    fitted = PARAMETERS + (season or 0) if is_modelled else 0
    optimism = (rows + fitted) / max(rows - fitted, 1)  # Akaike's final prediction error, over the fitted
    return Forecast(interval(root, optimism * squares[kept].mean(axis=0), y.max()), weights, season, period)


def _has_vanished(y: Array) -> bool:
    """Whether it has now been zero for more than twice as long as in any absence that it came back from."""
    absences = [len(list(run)) for absent, run in groupby(np.trim_zeros(y, "f") == 0) if absent]
    return y[-1] == 0 and absences[-1] > 2 * max(absences[:-1], default=1)


def _not_clearly_worse(squares: Array) -> Array:
    """Which models, by their squared errors (models, K, lead). Errors that overlap count as one."""
    _, origins, lead = squares.shape
    totals = np.nansum(squares, axis=(1, 2))
    freedom = max(origins / lead, 1)
    return np.asarray(totals <= fdtri(freedom, freedom, 1 - SIGNIFICANCE) * totals.min())


def _as_shares(ends: Array, last: Array, whole: float) -> Array:
    """A step at which every share has fallen to zero keeps the last row."""
    ends = np.where(ends[0].any(axis=1, keepdims=True), ends, last)
    return np.minimum(ends * whole / ends[0].sum(axis=1, keepdims=True), whole)
