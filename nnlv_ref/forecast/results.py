"""The contents of fit.json and search.json, from which every report is drawn."""

from collections.abc import Callable, Iterable
from dataclasses import asdict
from datetime import datetime
from typing import Any, Literal

import numpy as np

from nnlv_ref.baselines import no_change
from nnlv_ref.forecast.analysis import Analysis, check_horizon, observations, runner
from nnlv_ref.forecast.behaviour import drawn_stretches, equilibria, long_run
from nnlv_ref.forecast.interactions import SIGNIFICANCE
from nnlv_ref.forecast.methods import METHODS
from nnlv_ref.forecast.model import Model, advantages
from nnlv_ref.forecast.observations import Observations
from nnlv_ref.forecast.prediction import LEVEL, Prediction, predict
from nnlv_ref.metrics import rmse
from nnlv_ref.model import input_effects, join, simulate, split
from nnlv_ref.reading import Reading
from nnlv_ref.support.arrays import Array
from nnlv_ref.support.messages import InputError
from nnlv_ref.tables import Table
from nnlv_ref.tables.clock import Clock

SHOWN_ROWS = 2000  # a longer table is thinned in the result
RECENT_ROWS = 48  # at least, before a forecast in its figure
RECENT_HORIZONS = 4  # or this many times as many rows as are forecast

MOST_STEPS = 5000  # of a search
MOST_SERIES = 20  # likewise
LONGEST_STEP = 1.5  # rows: the winner's curve crosses a gap in several RK4 steps


def _axis(clock: Clock, t: Array) -> list[float | str]:
    """Times as the result holds them for its figures: numbers, or ISO dates."""
    return [time.isoformat() if isinstance(time, datetime) else time for time in clock.axis(t)]


def _shown_rows(count: int) -> Array:
    """Evenly spaced rows of so many, the last among them."""
    stride = 1 + (count - 1) // SHOWN_ROWS
    return np.arange(count)[::-stride][::-1]


def _data(table: Table, data: Observations) -> dict[str, Any]:
    """What was read."""
    measured = np.flatnonzero(data.measured)
    shown = _shown_rows(len(measured))
    rows = measured[shown]
    input_rows = _shown_rows(len(table.t)) if table.inputs else rows[:0]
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
            "x": _axis(table.clock, table.t[rows]),
            "u": table.u[rows],
            "subject": table.subject[rows],
            "row": shown,
        },
        "input_values": {
            "x": _axis(table.clock, table.t[input_rows]),
            "v": table.v[input_rows],
            "subject": table.subject[input_rows],
        },
    }


def _forecast(own: Table, found: Prediction) -> dict[str, Any]:
    """One subject's forecast. `latest` is each series' last observed value, perhaps from an earlier row."""
    missing_at_end = np.isnan(own.u[::-1]).argmin(axis=0)
    latest = len(own.t) - 1 - missing_at_end
    recent = slice(-max(RECENT_HORIZONS * len(found.times), RECENT_ROWS), None)
    return {
        "level": LEVEL,
        "step": found.step,
        "forecast_from": own.labels[-1],
        "forecast_times": [own.clock.label(time) for time in found.times],
        "forecast_x": _axis(own.clock, found.times),
        "start": found.start,
        "latest": {"times": [own.labels[row] for row in latest], "u": own.u[latest].diagonal()},
        **dict(zip(("forecast", "lower", "upper"), found.ends)),
        "diverged": not np.isfinite(found.ends[0]).all(),
        "weights": found.weights,
        "season": found.season,
        "period": found.period,
        "backtest": found.backtest | {"origins": [own.labels[row] for row in found.backtest["origins"]]},
        "recent": {"x": _axis(own.clock, own.t[recent]), "u": own.u[recent]},
    }


def fit_result(analysis: Analysis, seed: int) -> dict[str, Any]:
    """The data, the model, its long run, and the forecasts. The main subject's stands at the top level."""
    table = analysis.table
    model = analysis.model
    subjects = table.rows(model.data.measured).experiments
    forecasts = {k: _forecast(subjects[k], found) for k, found in analysis.predictions.items()}
    main = forecasts[analysis.main_subject]
    return {
        "method": analysis.method,
        "description": METHODS[analysis.method].description,
        **_data(table, model.data),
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
        "by_subject": [{"subject": table.subjects[k], **forecasts[k]} for k in forecasts if table.subjects],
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
    shown = _shown_rows(len(table.t))
    stride = shown[1] - shown[0]
    return {
        "fitted": curves.fitted[analysis.model.data.measured],
        "rmse": rmse(table.u, curves.fitted),
        "explained": curves.explained,
        "explained_by_no_change": curves.explained_by_no_change,
        "fitted_with_free_total": bool(analysis.model.free_total and analysis.model.data.whole),
        "restarts": len(curves.stretches) - len(analysis.model.data.subject_rows),
        "curves": [
            {"subject": subject, "x": _axis(table.clock, times[::stride]), "u": u[::stride]}
            for subject, times, u in drawn_stretches(analysis.model, curves)
        ],
    }


def search_result(
    table: Table,
    reading: Reading,
    rank_on: Literal["train", "test"],
    horizon: int,
    seed: int,
    watch: Callable[[Iterable[Any]], Iterable[Any]] = iter,
) -> dict[str, Any]:
    """The crypto paper's Algorithm 2 and its winner's forecast, in the table's own units."""
    from nnlv_ref.algorithm2 import search_architectures  # slow to import, and `fit` does not need it

    table, data = observations(table)
    _check_search(data)
    check_horizon(table, data, horizon)
    u = data.filled
    scale = data.whole or 1  # the paper's networks are sized for fractions
    found = search_architectures(data.t, u / scale, seed, reading, rank_on, watch)
    candidates = [
        vars(one)
        | {"A": one.A / scale, "train_rmse": one.train_rmse * scale, "test_rmse": one.test_rmse * scale}
        for one in found.candidates
    ]
    cut = found.training_rows

    best = candidates[0]
    curve = simulate(best["r"], best["A"], u[0], data.t, LONGEST_STEP * data.step).y
    run = runner(Model(data, join(best["r"], best["A"])), data)
    ahead = predict(data.t, data.u, horizon, data.whole, table.unit, lambda _: run, combined=False)
    forecast = _forecast(table, ahead)
    del forecast["backtest"]  # the winner is not refitted, so it has seen those rows
    shown = _shown_rows(len(table.t))
    return {
        **_data(table, data),
        "reading": asdict(reading),
        "ranked_on": rank_on,
        "held_out": rank_on == "train",
        "training_rows": cut,
        "last_training": table.labels[cut - 1],
        "split_x": _axis(table.clock, data.t[cut - 1 : cut])[0],
        "no_change_test_rmse": rmse(u[cut:], no_change(u[:cut], len(u) - cut)),
        "diverged_share": np.mean([one.diverged for one in found.candidates]),
        "candidates": candidates,
        "curves": [{"subject": 0, "x": _axis(table.clock, data.t[shown]), "u": curve[shown]}],
        **forecast,
        "total_held": bool(data.whole),
    }


def _check_search(data: Observations) -> None:
    rows, n = data.u.shape
    if data.several_subjects:
        raise InputError("the search takes one subject; choose one with --keep COLUMN=VALUE, or use nnlv fit")
    if data.v.size:
        raise InputError("the search takes no inputs; leave them out with --exclude, or use nnlv fit")
    fewest = METHODS["algorithm1"].fewest
    if rows < fewest:
        raise InputError(f"too few rows: the search needs {fewest}, and there are {rows}")
    steps = max(rows, round(np.ptp(data.t) / data.step))  # simulation crosses gaps step by step
    if steps > MOST_STEPS or n > MOST_SERIES:
        raise InputError(
            f"{steps:,} time steps of {n} series are past the search's limit of {MOST_STEPS:,} steps and "
            f"{MOST_SERIES} series; take fewer with --from, --every or --top"
        )
