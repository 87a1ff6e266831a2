"""A series in; its forecast, intervals and backtest out."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from nnlv_ref.forecast.prediction.backtest import (
    BASELINE,
    Backtest,
    Refit,
    Run,
    Watch,
    repeating,
    run_from,
    running,
)
from nnlv_ref.forecast.prediction.combination import Forecast, combined_forecast
from nnlv_ref.forecast.prediction.history import (
    History,
    band,
    first_origin,
    history,
    lead_for,
    margins,
    rolling_errors,
)
from nnlv_ref.support.arrays import Array
from nnlv_ref.support.errors import InputError

MODEL = "Lotka-Volterra"  # the name of its own row in the backtest of a combined forecast
FAR_WORSE = 2  # times the error of the methods that ignore the inputs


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
    name: str = "default",
    rivals: Mapping[str, Refit] | None = None,
    watch: Watch = iter,
) -> Prediction:
    """Forecast states u (T, n) at times t (T), with NaN where missing, `horizon` steps past the last row.

    `whole` is what shares add up to, and `unit` the calendar's unit of t, such as "month". `refit` gives a
    model, whose run is the forecast or, if `combined`, part of it where its backtest has earned that. The
    backtest lists the forecast as `name`, beside the model, no change, the last season and the `rivals`.
    """
    past = history(t, u, whole)
    found = _model_forecast(past, horizon, refit(len(t)))
    methods = {MODEL if combined else name: running(refit), BASELINE: repeating(1)}
    methods |= {rival: running(its_refit) for rival, its_refit in (rivals or {}).items() if rival != name}
    test = Backtest(t, u, whole, horizon)
    errors: dict[str, Array] = {}
    skipped: dict[str, str] = {}
    for title in watch(list(methods)):
        try:
            errors[title] = test.errors(methods[title])
        except InputError as refusal:
            skipped[title] = str(refusal)

    if combined:
        own = test.errors(lambda _, then, steps: combined_forecast(then, steps, unit).ends[0])
        *earlier, present = (
            _model_weights(test, own, errors[MODEL], planned) if MODEL in errors else [float(planned)]
        )
        for k in np.flatnonzero(earlier):
            own[k] += earlier[k] * (errors[MODEL][k] - own[k])
        errors = {name: own, **errors}
        found = _mixed(combined_forecast(past, horizon, unit), found, present)
    if found.season:
        errors["last season"] = test.errors(repeating(found.season))
    tested = {
        "origins": test.cuts - 1,
        "lead": test.lead,
        "results": test.summary(errors),
        "skipped": skipped,
    }
    times = past.t[-1] + past.step * np.arange(1, horizon + 1)
    return Prediction(**vars(found), times=times, step=past.step, start=past.u[-1], backtest=tested)


def _model_forecast(past: History, steps: int, run: Run) -> Forecast:
    """A model's own run from the last row. Its intervals come from its runs from earlier rows."""
    rows = len(past.t)
    roots = np.sqrt(past.u.T)
    earlier = np.sqrt(
        run_from(past, run, np.arange(first_origin(past.seen.any(axis=1)), rows), lead_for(rows)).clip(0)
    )
    errors = map(rolling_errors, np.moveaxis(earlier, -1, 0), roots, past.seen.T)
    reach = np.column_stack([margins(one**2, steps, y.max()) for one, y in zip(errors, roots)])
    [path] = run_from(past, run, [-1], steps)
    _, lower, upper = band(np.sqrt(path.clip(0)), reach).clip(0, past.whole)
    return Forecast(np.array([path, np.minimum(lower, path), np.maximum(upper, path)]))


def _model_weights(test: Backtest, statistical: Array, model: Array, planned: bool) -> list[float]:
    """The model's weight at each origin, and then now, from the errors known by then.

    It has none unless it was the more accurate. Then weights are inverse to the squared errors (Bates and
    Granger, Operational Research Quarterly 20, 1969). Only the model knows what inputs do, so where they are
    `planned` it has all the weight, unless it was far less accurate.
    """
    weights = [0.0] * (len(test.cuts) + 1)
    for k, rows in enumerate([*test.cuts, len(test.t)]):
        of_statistical, of_model = (np.nansum(test.squares(one, rows)) for one in (statistical, model))
        if np.isinf(model[k : k + 1]).any():
            continue
        if planned:
            weights[k] = float(of_model <= FAR_WORSE**2 * of_statistical)
        elif of_model < of_statistical:
            weights[k] = float(of_statistical / (of_statistical + of_model))
    return weights


def _mixed(statistical: Forecast, model: Forecast, weight: float) -> Forecast:
    """A run that diverges takes no part."""
    weight = weight if np.isfinite(model.ends).all() else 0.0
    weights = {kind: (1 - weight) * own for kind, own in statistical.weights.items()}
    ends = statistical.ends + weight * (model.ends - statistical.ends) if weight else statistical.ends
    return replace(
        model if weight == 1 else statistical, ends=ends, weights=weights | {"interactions": weight}
    )
