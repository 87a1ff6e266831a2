"""The contents of search.json: the crypto paper's Algorithm 2 on a table, and its winner's forecast."""

from collections.abc import Callable, Iterable
from dataclasses import asdict
from typing import Any, Literal

import numpy as np

from nnlv_ref.algorithm2 import Candidate, search_architectures
from nnlv_ref.baselines import no_change
from nnlv_ref.forecast.analysis import check_horizon, observations, runner
from nnlv_ref.forecast.methods import METHODS
from nnlv_ref.forecast.model import Model
from nnlv_ref.forecast.observations import Observations
from nnlv_ref.forecast.prediction import predict
from nnlv_ref.forecast.results import axis, data_part, forecast_part, shown_rows
from nnlv_ref.metrics import rmse
from nnlv_ref.model import join, simulate
from nnlv_ref.reading import Reading
from nnlv_ref.support.errors import InputError
from nnlv_ref.tables import Table

MOST_STEPS = 5000
MOST_SERIES = 20
LONGEST_STEP = 1.5  # rows: the winner's curve crosses a gap in several RK4 steps


def search_result(
    table: Table,
    reading: Reading,
    rank_on: Literal["train", "test"],
    horizon: int,
    seed: int,
    watch: Callable[[Iterable[Any]], Iterable[Any]] = iter,
) -> dict[str, Any]:
    """Coefficients and errors are in the table's own units."""
    table, data = observations(table)
    _check(data)
    check_horizon(table, data, horizon)
    u = data.filled
    scale = data.whole or 1  # the paper's networks are sized for fractions
    found = search_architectures(data.t, u / scale, seed, reading, rank_on, watch)
    candidates = [_in_units(one, scale) for one in found.candidates]
    cut = found.training_rows

    best = candidates[0]
    curve = simulate(best["r"], best["A"], u[0], data.t, LONGEST_STEP * data.step).y
    run = runner(Model(data, join(best["r"], best["A"])), data)
    ahead = predict(data.t, data.u, horizon, data.whole, table.unit, lambda _: run, combined=False)
    forecast = forecast_part(table, ahead)
    del forecast["backtest"]  # the winner is not refitted, so it has seen those rows
    shown = shown_rows(len(table.t))
    return {
        **data_part(table, data),
        "reading": asdict(reading),
        "ranked_on": rank_on,
        "held_out": rank_on == "train",
        "training_rows": cut,
        "last_training": table.labels[cut - 1],
        "split_x": axis(table.clock, data.t[cut - 1 : cut])[0],
        "no_change_test_rmse": rmse(u[cut:], no_change(u[:cut], len(u) - cut)),
        "diverged_share": np.mean([one.diverged for one in found.candidates]),
        "candidates": candidates,
        "curves": [{"subject": 0, "x": axis(table.clock, data.t[shown]), "u": curve[shown]}],
        **forecast,
        "total_held": bool(data.whole),
    }


def _check(data: Observations) -> None:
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


def _in_units(one: Candidate, scale: float) -> dict[str, Any]:
    errors = {"train_rmse": one.train_rmse * scale, "test_rmse": one.test_rmse * scale}
    return vars(one) | {"A": one.A / scale} | errors
