"""Backtests: forecast from earlier rows, as if the later ones were unknown, and compare."""

from collections.abc import Callable, Iterable
from functools import cached_property
from typing import Any

import numpy as np

from nnlv_ref.forecast.prediction.combination import FEWEST_ROWS
from nnlv_ref.forecast.prediction.history import ROUNDING, WINDOW, History, history, lead_for
from nnlv_ref.support.arrays import Array

Run = Callable[[Array, Array], Array]  # starts (K, n), times (K, H + 1) -> the later states (K, H, n)
Refit = Callable[[int], Run]  # the model fitted to this many first rows, and to no later one
Method = Callable[[int, History, int], Array]  # rows seen, their history, steps -> states (steps, n)
Watch = Callable[[Iterable[Any]], Iterable[Any]]

ORIGINS = 6
ARIMA_ROWS = 150  # the latest that it sees, since its likelihood is costly
BASELINE = "no change"
NEGLIGIBLE = 1e-12  # beside an error, in the units of shares or of abundances that peak at 1


class Backtest:
    """Origins spread over the later half of rows u (T, n). Each sees `cuts` rows, and forecasts `lead`."""

    def __init__(self, t: Array, u: Array, whole: float | None, horizon: int) -> None:
        self.t = t
        self.u = u
        self.whole = whole
        self.lead = lead_for(len(t), horizon)
        first = max(len(t) // 2, FEWEST_ROWS)
        last = len(t) - self.lead
        self.cuts = np.unique(np.linspace(first, last, ORIGINS if first <= last else 0).round().astype(int))

    @cached_property
    def _pasts(self) -> list[History]:
        return [history(self.t[:cut], self.u[:cut], self.whole) for cut in self.cuts]

    def errors(self, method: Method) -> Array:
        """A method's errors (origins, lead, n): NaN where nothing was observed, and inf where it diverged."""
        found = np.empty((len(self.cuts), self.lead, self.u.shape[1]))
        for k, (cut, past) in enumerate(zip(self.cuts.tolist(), self._pasts)):
            later = slice(cut, cut + self.lead)
            ahead = (self.t[later] - past.t[-1]) / past.step
            steps = int(np.clip(np.ceil(ahead[-1] - ROUNDING), 1, WINDOW))
            path = np.vstack([past.u[-1], method(cut, past, steps)])
            at_rows = np.column_stack([np.interp(ahead, np.arange(steps + 1), column) for column in path.T])
            found[k] = at_rows - self.u[later] if np.isfinite(path).all() else np.inf
        return found

    def squares(self, errors: Array, rows: int) -> Array:
        """The squared errors known after so many rows. Abundances are divided by their peaks until then."""
        peaks = np.nan_to_num(self.u[:rows]).max(axis=0)
        scale = 1 if self.whole else np.where(peaks > 0, peaks, 1)
        known = self.cuts[:, None] + np.arange(self.lead) < rows
        with np.errstate(over="ignore"):
            return np.where(known[:, :, None], errors / scale, np.nan) ** 2

    def summary(self, errors: dict[str, Array]) -> list[dict[str, Any]]:
        """Each method's RMSE over all series at each origin, beside that of BASELINE."""
        if not len(self.cuts):
            return []
        rmse = {
            name: np.nanmean(self.squares(one, len(self.t)), axis=(1, 2)) ** 0.5
            for name, one in errors.items()
        }
        baseline = rmse[BASELINE]
        return [
            {
                "method": name,
                "rmse": own.mean(),
                "relative": (own.mean() + NEGLIGIBLE) / (baseline.mean() + NEGLIGIBLE),
                "by_origin": own,
                "wins": int((own < baseline - NEGLIGIBLE).sum()),
                "diverged": int(np.isinf(own).sum()),
            }
            for name, own in rmse.items()
        ]


def repeating(length: int) -> Method:
    """The method that repeats the last `length` steps: no change for 1, and otherwise the last season."""
    return lambda _, past, steps: np.resize(past.u[-length:], (steps, past.u.shape[1]))


def run_from(past: History, run: Run, rows: Array | list[int], steps: int) -> Array:
    """States (rows, steps, n), with inf from where the model diverges."""
    states = run(past.u[rows], past.t[rows, None] + past.step * np.arange(steps + 1))
    return np.where(np.isfinite(states), states, np.inf)


def running(refit: Refit) -> Method:
    """The method that runs a model from the last row."""
    return lambda rows, past, steps: run_from(past, refit(rows), [-1], steps)[0]


def arima_rival(t: Array, u: Array) -> Refit:
    """ARIMA(2,1,2) with drift, as a rival for `predict`. It forecasts from the last row that it saw only."""
    from nnlv_ref.baselines import arima

    def refit(rows: int) -> Run:
        past = history(t[:rows], u[:rows], None)
        return lambda _, times: arima(past.u[-ARIMA_ROWS:], times.shape[1] - 1)[None]

    return refit
