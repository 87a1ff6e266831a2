"""The contents of fit.json, from which every report of a fit is drawn."""

from datetime import datetime
from typing import Any

import numpy as np

from nnlv_ref.forecast.analysis import Analysis
from nnlv_ref.forecast.curves import drawn_stretches
from nnlv_ref.forecast.interactions import SIGNIFICANCE
from nnlv_ref.forecast.long_run import equilibria, long_run
from nnlv_ref.forecast.methods import METHODS
from nnlv_ref.forecast.model import Model, advantages
from nnlv_ref.forecast.observations import Observations
from nnlv_ref.forecast.prediction import LEVEL, Prediction
from nnlv_ref.metrics import rmse
from nnlv_ref.model import input_effects, split
from nnlv_ref.support.arrays import Array
from nnlv_ref.tables import Table
from nnlv_ref.tables.clock import Clock

SHOWN_ROWS = 2000  # a longer table is thinned in the result
RECENT_ROWS = 48  # at least, before a forecast in its figure
RECENT_HORIZONS = 4  # or this many times as many rows as are forecast


def axis(clock: Clock, t: Array) -> list[float | str]:
    """Times as the result holds them for its figures: numbers, or ISO dates."""
    return [time.isoformat() if isinstance(time, datetime) else time for time in clock.axis(t)]


def shown_rows(count: int) -> Array:
    """Evenly spaced rows of so many, the last among them."""
    stride = 1 + (count - 1) // SHOWN_ROWS
    return np.arange(count)[::-stride][::-1]


def data_part(table: Table, data: Observations) -> dict[str, Any]:
    """What was read."""
    measured = np.flatnonzero(data.measured)
    shown = shown_rows(len(measured))
    rows = measured[shown]
    input_rows = shown_rows(len(table.t)) if table.inputs else rows[:0]
    return {
        "names": table.names,
        "subjects": table.subjects,
        "input_names": table.inputs,
        "n_observations": len(measured),
        "time_unit": table.unit,
        "rate_unit": f"per {table.unit}",
        "first": table.labels[table.t.argmin()],
        "last": table.labels[table.t.argmax()],
        "duration": np.ptp(table.t),
        "whole": data.whole,
        "logarithmic": data.logarithmic,
        "notes": table.notes,
        "observed": {
            "x": axis(table.clock, table.t[rows]),
            "u": table.u[rows],
            "subject": table.subject[rows],
            "row": shown,
        },
        "input_values": {
            "x": axis(table.clock, table.t[input_rows]),
            "v": table.v[input_rows],
            "subject": table.subject[input_rows],
        },
    }


def forecast_part(own: Table, found: Prediction) -> dict[str, Any]:
    """One subject's forecast. `latest` is each series' last observed value, perhaps from an earlier row."""
    missing_at_end = np.isnan(own.u[::-1]).argmin(axis=0)
    latest = len(own.t) - 1 - missing_at_end
    recent = slice(-max(RECENT_HORIZONS * len(found.times), RECENT_ROWS), None)
    return {
        "level": LEVEL,
        "step": found.step,
        "forecast_from": own.labels[-1],
        "forecast_times": [own.clock.label(time) for time in found.times],
        "forecast_x": axis(own.clock, found.times),
        "start": found.start,
        "latest": {"times": [own.labels[row] for row in latest], "u": own.u[latest].diagonal()},
        **dict(zip(("forecast", "lower", "upper"), found.ends)),
        "diverged": not np.isfinite(found.ends[0]).all(),
        "weights": found.weights,
        "season": found.season,
        "period": found.period,
        "backtest": found.backtest | {"origins": [own.labels[row] for row in found.backtest["origins"]]},
        "recent": {"x": axis(own.clock, own.t[recent]), "u": own.u[recent]},
    }


def fit_result(analysis: Analysis, seed: int) -> dict[str, Any]:
    """The data, the model, its long run, and the forecasts. The main subject's stands at the top level."""
    table = analysis.table
    model = analysis.model
    subjects = table.rows(model.data.measured).experiments
    forecasts = {k: forecast_part(subjects[k], found) for k, found in analysis.predictions.items()}
    main = forecasts[analysis.main_subject]
    return {
        "method": analysis.method,
        "description": METHODS[analysis.method].description,
        **data_part(table, model.data),
        "notes": [*table.notes, *model.notes],
        **_coefficients(model),
        "evidence": analysis.test.gain,
        "interactions_help": analysis.test.supported,
        "p_value": analysis.test.p_value,
        "test": {"significance": SIGNIFICANCE, **vars(analysis.test)},
        "competition": analysis.competition,
        **_fit(analysis),
        **long_run_part(analysis, seed),
        **main,
        "planned_inputs": analysis.planned,
        "total_held": bool(model.data.whole),
        "forecast_subject": table.subjects[analysis.main_subject] if table.subjects else None,
        "by_subject": [
            {"subject": table.subjects[k], **part} for k, part in forecasts.items() if table.subjects
        ],
    }


def long_run_part(analysis: Analysis, seed: int) -> dict[str, Any]:
    """The equilibria, and where the model heads from the main subject's last row."""
    heading = long_run(analysis.model, analysis.predictions[analysis.main_subject].start)
    return {"equilibria": equilibria(analysis.model, heading["survivors"], seed), "long_run": heading}


def _coefficients(model: Model) -> dict[str, Any]:
    r, A = split(model.coefficients)
    bounds = model.bounds
    whole = model.data.whole
    return {
        "r": r,
        "A": A,
        "B": input_effects(model.coefficients),
        "bounds": None if bounds is None else bounds[..., : 1 + len(r)],
        "B_bounds": None if bounds is None else input_effects(bounds),
        "undetermined": model.undetermined,
        "advantages": whole
        and {"M": advantages(model.coefficients, whole), "bounds": model.advantage_bounds},
        "ridge": model.ridge,
        "disagreement": model.disagreement,
    }


def _fit(analysis: Analysis) -> dict[str, Any]:
    table = analysis.table
    curves = analysis.curves
    shown = shown_rows(len(table.t))
    stride = shown[1] - shown[0]
    return {
        "fitted": curves.fitted[analysis.model.data.measured],
        "rmse": rmse(table.u, curves.fitted),
        "explained": curves.explained,
        "explained_by_no_change": curves.explained_by_no_change,
        "fitted_with_free_total": bool(analysis.model.free_total and analysis.model.data.whole),
        "restarts": len(curves.stretches) - len(analysis.model.data.subject_rows),
        "curves": [
            {"subject": subject, "x": axis(table.clock, times[::stride]), "u": u[::stride]}
            for subject, times, u in drawn_stretches(analysis.model, curves)
        ],
    }
