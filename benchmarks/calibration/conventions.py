"""Common conventions. An audit should recognise each from a paper's numbers, though the spec is silent."""

import numpy as np

from benchmarks.calibration.basics import Array
from benchmarks.calibration.practice import Convention
from benchmarks.calibration.solvers import euler, loose, rk4

SERIES = ["error", "error", "error", "fitted-value"]
RUNS = [*SERIES, "scenario", "forecasts", "refit"]
UNCERTAINTIES = ["uncertainty", "regression-uncertainty"]


def squared_correlation(data: Array, model: Array) -> Array:
    return np.array([np.corrcoef(x, y)[0, 1] ** 2 for x, y in zip(data.T, model.T)])


def mape_as_fraction(data: Array, model: Array) -> Array:
    return abs(1 - model / data).mean(axis=0)


ONE_STEP = Convention("one-step", [*SERIES, "baseline", "refit", "uncertainty"], {"one_step": True})
ORIGINS = [
    Convention("t-from-zero", [*SERIES, "estimates"], {"first_time": 0}),
    Convention("t-from-one", [*SERIES, "estimates"], {"first_time": 1}),
]
COMMON = [
    ONE_STEP,
    *ORIGINS,
    Convention("euler", RUNS, {"method": euler}),
    Convention("coarse-rk4", RUNS, {"method": rk4}),
    Convention("loose-solver", RUNS, {"method": loose}),
    Convention("printed-start", [*SERIES, "peak", "refit"], {"start": "printed"}),
    Convention("fitted-start", ["error", "error", "refit", "uncertainty"], {"start": "fitted"}),
    Convention("window-start", ["error", "error"], {"start": "window"}),
    Convention("start-not-scored", ["error", "error"], {"scores_start": False}),
    Convention("start-as-observation", ["uncertainty"], {"start_is_observation": True}),
    Convention("squared-correlation", ["error", "error"], {"r2": squared_correlation}),
    Convention("mape-as-fraction", ["error", "baseline"], {"mape": mape_as_fraction}),
    Convention("no-constant", ["baseline", "baseline"], {"has_drift": False}),
    Convention("last-fit-without-ridge", ["threshold"], {"last_fit_has_ridge": False}),
    Convention("peak-between-rows", ["peak", "peak"], {"peak_between_rows": True}),
    Convention("period-from-start", ["period"], {"period_from_start": True}),
    Convention("invasion-as-logarithm", ["invasion", "invasion"], {"invasion_as_logarithm": True}),
]
