"""A forecast with its backtest: forecasts from earlier rows, as if the later ones were unknown."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from nnlv_ref.baselines import arima
from nnlv_ref.forecast.prediction.combination import FEWEST_ROWS, Forecast, combined_forecast
from nnlv_ref.forecast.prediction.history import History, Run, history, longest_lead, model_forecast
from nnlv_ref.support.arrays import Array
from nnlv_ref.support.messages import InputError

Refit = Callable[[int], Run]  # the model fitted to this many first rows, and to no later one
Method = Callable[[int, History, int], Array]  # rows seen, their history, steps -> states (steps, n)

ORIGINS = 6
ARIMA_ROWS = 150  # the latest that it sees, since its likelihood is costly
BASELINE = "no change"
NEGLIGIBLE = 1e-12  # beside an error, in the units of shares or of abundances that peak at 1
MODEL = "Lotka-Volterra"  # the name of its own row in the backtest of a combined forecast
FAR_WORSE = 2  # times the error of the methods that ignore the inputs


class Backtest:
    """Origins spread over the later half of rows u (T, n). Each sees `cuts` rows, and forecasts `lead`."""

    def __init__(self, t: Array, u: Array, whole: float | None, horizon: int) -> None:
        self.t = t
        self.u = u
        self.whole = whole
        self.lead = longest_lead(len(t), horizon)
        first = max(len(t) // 2, FEWEST_ROWS)
        last = len(t) - self.lead
        self.cuts = np.unique(np.linspace(first, last, ORIGINS if first <= last else 0).round().astype(int))
        self.pasts = [history(t[:cut], u[:cut], whole) for cut in self.cuts]

    def errors(self, method: Method) -> Array:
        """A method's errors (origins, lead, n): NaN where nothing was observed, and inf where it diverged."""
        found = np.empty((len(self.cuts), self.lead, self.u.shape[1]))
        for k, (cut, past) in enumerate(zip(self.cuts.tolist(), self.pasts)):
            later = slice(cut, cut + self.lead)
            ahead = (self.t[later] - past.t[-1]) / past.step
            steps = past.steps_to(self.t[later][-1])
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
        rows = len(self.t)
        rmse = {name: np.nanmean(self.squares(one, rows), axis=(1, 2)) ** 0.5 for name, one in errors.items()}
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


def running(refit: Refit) -> Method:
    """The method that runs a model from the last row."""
    return lambda rows, past, steps: past.run_from(refit(rows), [-1], steps)[0]


def arima_rival(t: Array, u: Array) -> Refit:
    """ARIMA(2,1,2) with drift, as a rival for `predict`. It forecasts from the last row that it saw only."""

    def refit(rows: int) -> Run:
        past = history(t[:rows], u[:rows], None)
        return lambda _, times: arima(past.u[-ARIMA_ROWS:], times.shape[1] - 1)[None]

    return refit


@dataclass(frozen=True, kw_only=True)
class Prediction(Forecast):
    """A forecast at `times`, `step` apart, from the filled last row `start`, and its method's `backtest`."""

    times: Array
    step: float
    start: Array
    backtest: dict[str, Any]


def predict(
    t: Array,
    u: Array,
    horizon: int,
    whole: float | None,
    unit: str | None,
    refit: Refit,
    combined: bool = True,
    planned: bool = False,
    trusted: Callable[[int], bool] = lambda _: True,
    name: str = "default",
    rivals: Mapping[str, Refit] | None = None,
) -> Prediction:
    """Forecast states u (T, n) at times t (T), with NaN where missing, `horizon` steps past the last row.

    `whole` is what shares add up to, and `unit` the calendar's unit of t, such as "month". `refit` gives a
    model, whose run is the forecast or, if `combined`, part of it where its backtest has earned that. The
    backtest lists the forecast as `name`, beside the model, no change, the last season and the `rivals`.
    """
    past = history(t, u, whole)
    found = Forecast(model_forecast(past, refit(len(t)), horizon))
    methods = {MODEL if combined else name: running(refit), BASELINE: repeating(1)}
    methods |= {rival: running(its_refit) for rival, its_refit in (rivals or {}).items() if rival != name}
    test = Backtest(t, u, whole, horizon)
    errors: dict[str, Array] = {}
    skipped: dict[str, str] = {}
    for title, method in methods.items():
        try:
            errors[title] = test.errors(method)
        except InputError as refusal:
            skipped[title] = str(refusal)

    if combined:
        own = test.errors(lambda _, then, steps: combined_forecast(then, steps, unit).ends[0])
        model = errors.get(MODEL, own)  # on too few rows to refit it, nothing speaks for or against it
        *earlier, present = _model_weights(test, own, model, planned, trusted)
        for k in np.flatnonzero(earlier):
            own[k] += earlier[k] * (model[k] - own[k])
        errors = {name: own, **errors}
        found = _mixed(combined_forecast(past, horizon, unit), found, present)
    if found.season:
        errors["last season"] = test.errors(repeating(found.season))
    results = test.summary(errors)
    tested = {"origins": test.cuts - 1, "lead": test.lead, "results": results, "skipped": skipped}
    times = past.t[-1] + past.step * np.arange(1, horizon + 1)
    return Prediction(**vars(found), times=times, step=past.step, start=past.u[-1], backtest=tested)


def _model_weights(
    test: Backtest, statistical: Array, model: Array, planned: bool, trusted: Callable[[int], bool]
) -> list[float]:
    """The model's weight at each origin, and then now, from the errors known by then.

    It has none unless it was the more accurate, and is `trusted` after so many rows. Then weights are inverse
    to the squared errors (Bates and Granger, Operational Research Quarterly 20, 1969). Only the model knows
    what inputs do, so where they are `planned` it has all the weight, unless it was far less accurate.
    """
    weights = [0.0] * (len(test.cuts) + 1)
    for k, rows in enumerate([*test.cuts, len(test.t)]):
        of_statistical, of_model = (np.nansum(test.squares(one, rows)) for one in (statistical, model))
        if np.isinf(model[k : k + 1]).any():
            continue
        if planned:
            weights[k] = float(of_model <= FAR_WORSE**2 * of_statistical)
        elif of_model < of_statistical and trusted(int(rows)):
            weights[k] = float(of_statistical / (of_statistical + of_model))
    return weights


def _mixed(statistical: Forecast, model: Forecast, weight: float) -> Forecast:
    """A run that diverges takes no part."""
    weight = weight if np.isfinite(model.ends).all() else 0.0
    weights = {kind: (1 - weight) * own for kind, own in statistical.weights.items()}
    ends = statistical.ends + weight * (model.ends - statistical.ends) if weight else statistical.ends
    main = model if weight == 1 else statistical
    return replace(main, ends=ends, weights=weights | {"interactions": weight})
