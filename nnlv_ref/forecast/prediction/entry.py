"""A series in; its forecast, intervals and backtest out."""

from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

from nnlv_ref.forecast.prediction.backtest import BASELINE, FEWEST_ROWS, Method, Watch, backtest, repeating
from nnlv_ref.forecast.prediction.blend import PRESENT
from nnlv_ref.forecast.prediction.dynamics import Refit, Run, run_from
from nnlv_ref.forecast.prediction.forecasts import Forecast, blended_forecast, is_promising, plain_forecast
from nnlv_ref.forecast.prediction.history import History, history
from nnlv_ref.support.arrays import Array
from nnlv_ref.support.errors import InputError

REFITS = (0.35, 0.65)  # the shares of the rows to which a promising model is refitted, for its rehearsals


@dataclass(frozen=True, kw_only=True)
class Prediction(Forecast):
    """A forecast, and the `backtest` of the method that made it, with origins as row numbers."""

    backtest: dict[str, Any]


def predict(
    t: Array,
    u: Array,
    horizon: int,
    whole: float | None = None,
    unit: str | None = None,
    refit: Refit | None = None,
    blended: bool = True,
    name: str = "default",
    rivals: Mapping[str, Refit] | None = None,
    watch: Watch = iter,
) -> Prediction:
    """Forecast states u (T, n) at times t (T), with NaN where missing, `horizon` steps past the last row.

    `whole` is what shares add up to, and `unit` the calendar's unit of t, such as "month". `refit` gives
    a model, which is one candidate of the blend or, if not `blended`, the whole forecast. The backtest
    lists that method as `name`, beside no change, the last season if there is one, and the `rivals`.

    >>> import numpy as np
    >>> t = np.arange(40.0)
    >>> sales = np.tile([10.0, 12, 11, 15], 10)[:, None]
    >>> found = predict(t, sales, horizon=4, unit="quarter")
    >>> found.season, found.forecast[:, 0].round().tolist()
    (4, [10.0, 12.0, 11.0, 15.0])
    """
    past = history(t, u, whole, horizon)
    if refit and not blended:
        found = plain_forecast(past, horizon, refit(len(t)))
        method = _running(refit)
    else:
        fits = _fits(t, past, refit) if refit else {}
        found = blended_forecast(past, horizon, unit, fits)
        method = _blending(unit, fits)
    methods = {name: method, BASELINE: repeating(1)}
    if found.season:
        methods["last season"] = repeating(found.season)
    methods |= {rival: _running(its_refit) for rival, its_refit in (rivals or {}).items() if rival != name}
    return Prediction(**vars(found), backtest=backtest(t, u, whole, horizon, methods, watch))


def _fits(t: Array, past: History, refit: Refit) -> dict[float, Run]:
    """A few fits of the model, by the last time that each saw; none if it shows no promise."""
    final = refit(len(t))
    if not is_promising(past, final):
        return {}
    fits = {}
    for rows in sorted({max(FEWEST_ROWS, round(share * len(t))) for share in REFITS} - {len(t)}):
        with suppress(InputError):  # too few rows for this model
            fits[t[rows - 1]] = refit(rows)
    return fits | {t[-1]: final}


def _blending(unit: str | None, fits: Mapping[float, Run]) -> Method:
    def method(rows: int, past: History, steps: int) -> Array:
        made = {time: run for time, run in fits.items() if time <= past.t[-1]}
        return blended_forecast(past, steps, unit, made).forecast

    return method


def _running(refit: Refit) -> Method:
    def method(rows: int, past: History, steps: int) -> Array:
        return run_from(past, refit(rows), past.origins[PRESENT], steps)[0] * past.scale

    return method
