"""The contents of fit.json and search.json, from which every report is drawn."""

from dataclasses import asdict
from typing import TYPE_CHECKING, Any, Literal

import numpy as np

from nnlv_ref.arrays import Array, spacing
from nnlv_ref.baselines import no_change
from nnlv_ref.errors import InputError
from nnlv_ref.forecast import outlook
from nnlv_ref.forecast.backtest import Watch, backtest
from nnlv_ref.forecast.conserving import advantages
from nnlv_ref.forecast.default import TRUSTED
from nnlv_ref.forecast.fitting import fit, prepare
from nnlv_ref.forecast.intervals import LEVEL, central
from nnlv_ref.forecast.methods import METHODS
from nnlv_ref.metrics import rmse
from nnlv_ref.model import simulate
from nnlv_ref.tables import Table
from nnlv_ref.tables.shares import fill, find_whole

if TYPE_CHECKING:
    from nnlv_ref.algorithm1 import Reading

SHOWN_ROWS = 2000  # a longer table is thinned in the result, though not for fitting
SEARCH_ROWS, SEARCH_SERIES = 5000, 20


def _axis(table: Table, t: Array) -> list[float] | list[str]:
    """Times as a figure takes them: numbers, or ISO dates."""
    if table.clock.style in ("number", "year", "letter", "half"):
        return t.tolist()
    return [table.clock.moment(time).isoformat() for time in t]


def _shown(table: Table) -> Array:
    return np.arange(len(table.t))[:: -1 - (len(table.t) - 1) // SHOWN_ROWS][::-1]


def _data(table: Table) -> dict[str, Any]:
    rows = _shown(table)
    return {
        "names": table.names,
        "n_observations": len(table.t),
        "time_unit": table.unit,
        "first": table.labels[0],
        "last": table.labels[-1],
        "whole": find_whole(table.u),
        "notes": table.notes,
        "observed": {"x": _axis(table, table.t[rows]), "u": table.u[rows]},
    }


def fit_result(table: Table, method: str, horizon: int, seed: int, watch: Watch = iter) -> dict[str, Any]:
    """Fit, forecast, backtest and analyse a table. `watch` wraps the backtest's methods as they start."""
    task = prepare(table.t, table.u, method, horizon, seed)
    try:
        table.clock.label(task.t[-1] + horizon * task.past.step)
    except (ValueError, OverflowError) as error:
        raise InputError("--horizon reaches past the year 9999") from error
    with backtest(task, method, watch) as compare:
        found, tested = fit(table.t, table.u, method, horizon, seed), compare()
    details, conserved = found.details, task.whole if method == "default" else None
    result = {
        "method": method,
        "description": METHODS[method].description,
        **_data(table),
        "r": found.r,
        "A": found.A,
        "rate_unit": f"per {table.unit}",
        "level": LEVEL,
        "bounds": details.bounds,
        "undetermined": details.undetermined,
        "advantages": None,
        "step": task.past.step,
        "forecast_times": [table.clock.label(time) for time in found.times],
        "forecast_x": _axis(table, found.times),
        "start": task.filled[-1],
        "forecast": found.forecast,
        "lower": found.lower,
        "upper": found.upper,
        "diverged": found.diverged,
        "weights": details.weights,
        "interactions_help": details.weights["interactions"] >= TRUSTED if details.weights else None,
        "backtest": tested | {"origins": [table.labels[row] for row in tested["origins"]]},
        "equilibria": outlook.equilibria(details.coefficients, details.draws, conserved),
        "long_run": outlook.long_run(details.coefficients, task.past, conserved),
        "recent": {
            "x": _axis(table, table.t[-4 * max(horizon, 12) :]),
            "u": table.u[-4 * max(horizon, 12) :],
        },
        "curves": [{"x": _axis(table, t), "u": u} for t, u in details.curves],
    }
    if conserved and details.draws is not None:
        M = advantages(details.coefficients, conserved)
        result["advantages"] = {"M": M, "bounds": central(advantages(details.draws, conserved), M)}
    return result


def search_result(
    table: Table, reading: "Reading", rank_on: Literal["train", "test"], seed: int, watch: Watch = iter
) -> dict[str, Any]:
    """Algorithm 2 on a table, with coefficients and errors in the table's own units."""
    from nnlv_ref.algorithm2 import search_architectures

    t, n, whole = table.t, len(table.names), find_whole(table.u)
    steps = max(len(t), round((t[-1] - t[0]) / spacing(t)))  # simulation crosses gaps step by step
    if steps > SEARCH_ROWS or n > SEARCH_SERIES:
        raise InputError(
            f"{steps:,} time steps of {n} series are past the search's limit of {SEARCH_ROWS:,} steps and "
            f"{SEARCH_SERIES} series; take fewer with --from, --every or --top"
        )
    u, scale = fill(t, table.u, whole), whole or 1  # the paper's networks are sized for fractions
    found = search_architectures(t, u / scale, seed, reading, rank_on, watch)
    cut = found.training_rows
    candidates = [
        asdict(one)
        | {"A": one.A / scale, "train_rmse": one.train_rmse * scale, "test_rmse": one.test_rmse * scale}
        for one in found.candidates
    ]
    best = simulate(candidates[0]["r"], candidates[0]["A"], u[0], t, 1.5 * spacing(t)).y
    return {
        **_data(table),
        "reading": asdict(reading),
        "ranked_on": rank_on,
        "held_out": rank_on == "train",
        "training_rows": cut,
        "last_training": table.labels[cut - 1],
        "split_x": _axis(table, t[cut - 1 : cut])[0],
        "no_change_test_rmse": rmse(u[cut:], no_change(u[:cut], len(t) - cut)),
        "diverged_share": np.mean([one.diverged for one in found.candidates]),
        "candidates": candidates,
        "curves": [{"x": _axis(table, t[_shown(table)]), "u": best[_shown(table)]}],
    }
