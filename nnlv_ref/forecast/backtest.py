"""Backtests: forecast from earlier rows, as if the later ones were unknown, and compare."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from functools import partial
from typing import Any

import numpy as np

from nnlv_ref.arrays import Array
from nnlv_ref.baselines import arima, no_change
from nnlv_ref.errors import InputError
from nnlv_ref.fast import head_start
from nnlv_ref.forecast.fitting import prepare
from nnlv_ref.forecast.history import WINDOW
from nnlv_ref.forecast.methods import METHODS
from nnlv_ref.forecast.outcome import Task
from nnlv_ref.metrics import rmse

Forecast = Callable[[], Array]
Watch = Callable[[Iterable[Any]], Iterable[Any]]
ORIGINS = 6
ARIMA_ROWS = 150  # the latest that it sees: its likelihood costs more than all the other methods together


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
        path = arima(past.u[-ARIMA_ROWS:], steps)
    else:
        path = METHODS[name].run(prepare(t, u, name, steps, seed)).forecast
    if not np.isfinite(path).all():
        return np.full((len(later), u.shape[1]), np.inf)
    return np.column_stack(
        [np.interp(ahead, np.arange(steps + 1), y) for y in np.vstack([past.u[-1], path]).T]
    )


def _forecasts(task: Task, name: str, rows: int | None = None) -> list[Forecast]:
    """The forecast from each origin, still to be made, of a method that sees at most `rows` rows."""
    cuts, lead = plan(len(task.t), task.horizon)
    windows = [(slice(max(0, cut - (rows or cut)), cut), slice(cut, cut + lead)) for cut in cuts]
    return [
        partial(predict, name, task.t[seen], task.u[seen], task.t[later], task.seed)
        for seen, later in windows
    ]


def _score(task: Task, forecasts: list[Forecast]) -> Array:
    cuts, lead = plan(len(task.t), task.horizon)
    scale = 1 if task.whole else task.peaks
    pairs = ((task.u[cut : cut + lead] / scale, forecast() / scale) for cut, forecast in zip(cuts, forecasts))
    return np.array([rmse(later.reshape(-1, 1), forecast.reshape(-1, 1))[0] for later, forecast in pairs])


def errors(task: Task, name: str) -> Array:
    """The RMSE over all series at each origin.

    Abundances are first divided by their peaks, so that each counts. A forecast that diverges scores inf.
    """
    return _score(task, _forecasts(task, name))


@contextmanager
def backtest(task: Task, method: str, watch: Watch) -> Iterator[Callable[[], dict[str, Any]]]:
    """The method beside no change, a paper's method and ARIMA(2,1,2), on the same origins.

    ARIMA starts at once in another process. Call what this yields for the comparison.
    """
    cuts, _ = plan(len(task.t), task.horizon)
    paper = "algorithm1" if len(cuts) and cuts[0] >= METHODS["algorithm1"].fewest else "ffnn2hl"
    names = [method, "no change", paper, "ARIMA"]
    forecasts = {name: _forecasts(task, name, None if name == method else WINDOW) for name in names}
    with head_start(forecasts["ARIMA"], len(cuts) > 1) as started:
        yield partial(_compare, task, forecasts | {"ARIMA": list(started)}, watch)


def _compare(task: Task, forecasts: dict[str, list[Forecast]], watch: Watch) -> dict[str, Any]:
    cuts, lead = plan(len(task.t), task.horizon)
    scores, skipped = {}, {}
    for name in watch(list(forecasts) if len(cuts) else []):
        try:
            scores[name] = _score(task, forecasts[name])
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
