"""Backtests: forecast from earlier rows, as if the later ones were unknown, and compare."""

from collections.abc import Callable, Iterable
from typing import Any

import numpy as np

from nnlv_ref.arrays import Array
from nnlv_ref.baselines import no_change
from nnlv_ref.errors import InputError
from nnlv_ref.forecast.fitting import prepare
from nnlv_ref.forecast.history import WINDOW
from nnlv_ref.forecast.methods import METHODS
from nnlv_ref.forecast.outcome import Task
from nnlv_ref.forecast.quick_arima import quick_arima
from nnlv_ref.metrics import rmse

ORIGINS = 6


def plan(rows: int, horizon: int) -> tuple[Array, int]:
    """How many rows each backtest may see, spread over the later half, and how many it forecasts."""
    lead, first = max(1, min(horizon, rows // 3)), max(rows // 2, METHODS["default"].fewest)
    if first > rows - lead:
        return np.array([], int), lead
    return np.unique(np.linspace(first, rows - lead, ORIGINS).round().astype(int)), lead


def predict(name: str, t: Array, u: Array, later: Array, seed: int) -> Array:
    """The forecast (len(later), n) at the times `later`, of a method, of "ARIMA" or of "no change"."""
    task = prepare(t, u, name if name in METHODS else "default", 1, seed)
    past = task.past
    ahead = np.maximum((later - task.t[-1]) / past.step, 0)
    steps = min(max(1, int(np.ceil(ahead[-1] - 1e-6))), WINDOW)
    if name == "no change":
        path = no_change(past.u, steps)
    elif name == "ARIMA":
        path = quick_arima(past.u, steps)
    else:
        path = METHODS[name].run(prepare(t, u, name, steps, seed)).forecast
    if not np.isfinite(path).all():
        return np.full((len(later), u.shape[1]), np.inf)
    return np.column_stack(
        [np.interp(ahead, np.arange(steps + 1), y) for y in np.vstack([past.u[-1], path]).T]
    )


def errors(task: Task, name: str, rows: int | None = None) -> Array:
    """The RMSE over all series at each origin, for a method that sees at most the latest `rows` rows.

    Abundances are first divided by their peaks, so that each counts. A forecast that diverges scores inf.
    """
    cuts, lead = plan(len(task.t), task.horizon)
    scale = 1 if task.whole else task.peaks
    found = []
    for cut in cuts:
        seen, later = slice(max(0, cut - (rows or cut)), cut), slice(cut, cut + lead)
        forecast = predict(name, task.t[seen], task.u[seen], task.t[later], task.seed)
        found.append(rmse((task.u[later] / scale).reshape(-1, 1), (forecast / scale).reshape(-1, 1))[0])
    return np.array(found)


def backtest(task: Task, method: str, watch: Callable[[list[str]], Iterable[str]] = iter) -> dict[str, Any]:
    """The method beside no change, ARIMA(2,1,2) and a paper's method, on the same origins."""
    cuts, lead = plan(len(task.t), task.horizon)
    long_enough = len(cuts) and cuts[0] >= METHODS["algorithm1"].fewest
    names = list(dict.fromkeys([method, "no change", "ARIMA", "algorithm1" if long_enough else "ffnn2hl"]))
    scores, skipped = {}, {}
    for name in watch(names if len(cuts) else []):
        try:
            scores[name] = errors(task, name, None if name == method else WINDOW)
        except InputError as error:
            skipped[name] = str(error)
    results = [
        {
            "method": name,
            "rmse": found.mean(),
            "relative": (found.mean() + 1e-15) / (scores["no change"].mean() + 1e-15),
            "by_origin": found,
            "wins": int((found < scores["no change"]).sum()),
            "diverged": int(np.isinf(found).sum()),
        }
        for name, found in scores.items()
    ]
    return {"origins": cuts - 1, "lead": lead, "results": results, "skipped": skipped}
