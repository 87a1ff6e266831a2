"""Backtests: forecast from earlier rows, as if the later ones were unknown, and compare."""

from collections.abc import Callable, Iterable, Mapping
from typing import Any

import numpy as np

from nnlv_ref.forecast.prediction.dynamics import Refit, Run
from nnlv_ref.forecast.prediction.history import NEGLIGIBLE, ROUNDING, WINDOW, History, history, peaks
from nnlv_ref.metrics import rmse
from nnlv_ref.support.arrays import Array
from nnlv_ref.support.errors import InputError

Method = Callable[[int, History, int], Array]  # rows seen, their history, steps -> states (steps, n)
Watch = Callable[[Iterable[Any]], Iterable[Any]]

ORIGINS = 6
FEWEST_ROWS = 6  # that a backtest forecasts from
ARIMA_ROWS = 150  # the latest that it sees, since its likelihood is costly
BASELINE = "no change"


def plan(rows: int, horizon: int) -> tuple[Array, int]:
    """How many rows each backtest may see, spread over the later half, and how many it forecasts."""
    lead = max(1, min(horizon, rows // 3))
    first = max(rows // 2, FEWEST_ROWS)
    if first > rows - lead:
        return np.array([], int), lead
    return np.unique(np.linspace(first, rows - lead, ORIGINS).round().astype(int)), lead


def backtest(
    t: Array, u: Array, whole: float | None, horizon: int, methods: Mapping[str, Method], watch: Watch
) -> dict[str, Any]:
    """The RMSE over all series of each method at each origin. `methods` must include BASELINE.

    Abundances are first divided by their peaks, so that each counts. A forecast that diverges scores inf,
    and a method that refuses the data is listed in "skipped" with its reason.
    """
    cuts, lead = plan(len(t), horizon)
    pasts = {cut: history(t[:cut], u[:cut], whole, horizon) for cut in cuts.tolist()}
    scale = 1 if whole else peaks(u)

    def error(method: Method, cut: int) -> float:
        later = slice(cut, cut + lead)
        predicted = _at_times(method, cut, pasts[cut], t[later])
        return float(rmse((u[later] / scale).reshape(-1, 1), (predicted / scale).reshape(-1, 1))[0])

    errors: dict[str, Array] = {}
    skipped: dict[str, str] = {}
    for name in watch(list(methods) if pasts else []):
        try:
            errors[name] = np.array([error(methods[name], cut) for cut in pasts])
        except InputError as refusal:
            skipped[name] = str(refusal)
    results = [_summary(name, found, errors[BASELINE]) for name, found in errors.items()]
    return {"origins": cuts - 1, "lead": lead, "results": results, "skipped": skipped}


def _at_times(method: Method, rows: int, past: History, times: Array) -> Array:
    """A method's forecast, interpolated from its even steps to `times`."""
    ahead = (times - past.t[-1]) / past.step
    steps = int(np.clip(np.ceil(ahead[-1] - ROUNDING), 1, WINDOW))
    path = np.vstack([past.u[-1] * past.scale, method(rows, past, steps)])
    if not np.isfinite(path).all():
        return np.full((len(times), path.shape[1]), np.inf)
    return np.column_stack([np.interp(ahead, np.arange(steps + 1), column) for column in path.T])


def _summary(name: str, errors: Array, baseline: Array) -> dict[str, Any]:
    return {
        "method": name,
        "rmse": errors.mean(),
        "relative": (errors.mean() + NEGLIGIBLE) / (baseline.mean() + NEGLIGIBLE),  # 1 if both are perfect
        "by_origin": errors,
        "wins": int((errors < baseline - NEGLIGIBLE).sum()),
        "diverged": int(np.isinf(errors).sum()),
    }


def repeating(length: int) -> Method:
    """The method that repeats the last `length` steps: no change for 1, and otherwise the last season."""

    def method(rows: int, past: History, steps: int) -> Array:
        last = past.u[-length:] * past.scale
        return last[np.arange(steps) % len(last)]

    return method


def arima_rival(t: Array, u: Array) -> Refit:
    """ARIMA(2,1,2) with drift, as a rival for `predict`. It forecasts from the last row that it saw only."""
    from nnlv_ref.baselines import arima

    def refit(rows: int) -> Run:
        past = history(t[:rows], u[:rows], None, 1)
        return lambda starts, times: arima(past.u[-ARIMA_ROWS:] * past.scale, times.shape[1] - 1)[None]

    return refit
