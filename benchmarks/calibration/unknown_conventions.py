"""Conventions that the audit has not been told of. Do not read this file if you work on the audit.

They were listed before the audit's own list was seen, and they stand for all those that nobody has thought
of. The audit need not recognise them, but it may never call their numbers `contradicted`. Teaching it one
would spoil the measurement, so the tables and the kept specs show them by number only.
"""

import numpy as np
from scipy import stats

from benchmarks.calibration.basics import Array, Keys, require
from benchmarks.calibration.conventions import RUNS, SERIES, UNCERTAINTIES
from benchmarks.calibration.fitters import Arima, Fit
from benchmarks.calibration.practice import Convention
from benchmarks.calibration.solvers import Slope, in_fixed_steps

ERRORS = ["error", "error", "baseline"]
RIDGES = ["regression", "threshold"]


@in_fixed_steps
def heun(slope: Slope, u: Array, h: float) -> Array:
    first = slope(u)
    return u + h * (first + slope(u + h * first)) / 2


@in_fixed_steps
def euler_in_logarithms(slope: Slope, u: Array, h: float) -> Array:
    return u * np.exp(h * slope(u) / u)


@in_fixed_steps
def euler_in_place(slope: Slope, u: Array, h: float) -> Array:
    """A loop in which each species sees the new values of those before it."""
    u = u.copy()
    for i in range(len(u)):
        u[i] += h * slope(u)[i]
    return u


def mean_of_first_rows(rows: Array) -> Array:
    return rows[:2].mean(axis=0)


def rounded_as_the_data(model: Array, decimals: Array) -> Array:
    """Errors are worked out from the paper's own table of fitted values."""
    return np.round(model * 10.0**decimals) / 10.0**decimals


def rmse_over_one_row_fewer(data: Array, model: Array) -> Array:
    return np.sqrt(((data - model) ** 2).sum(axis=0) / (len(data) - 1))


def halved_mse(data: Array, model: Array) -> Array:
    return ((data - model) ** 2).mean(axis=0) / 2


def mape_of_prediction(data: Array, model: Array) -> Array:
    return 100 * abs(1 - data / model).mean(axis=0)


def weighted_mape(data: Array, model: Array) -> Array:
    return 100 * abs(data - model).sum(axis=0) / data.sum(axis=0)


def uncentred_r2(data: Array, model: Array) -> Array:
    return 1 - ((data - model) ** 2).sum(axis=0) / (data**2).sum(axis=0)


def explained_share(data: Array, model: Array) -> Array:
    return ((model - data.mean(axis=0)) ** 2).mean(axis=0) / data.var(axis=0)


def ridge_on_mean_loss(design: Array, stated: Array) -> Array:
    return len(design) * stated


def ridge_on_scaled_columns(design: Array, stated: Array) -> Array:
    return stated * (design**2).mean(axis=0)


def maximum_likelihood_errors(fit: Fit) -> Array:
    return fit.errors * np.sqrt(fit.freedom / len(fit.residuals))


def robust_errors(fit: Fit) -> Array:
    """White's sandwich."""
    scales = np.linalg.norm(fit.jacobian, axis=0)
    influence = np.linalg.pinv(fit.jacobian / scales) * fit.residuals
    return np.linalg.norm(influence, axis=1) / scales


def one_sided(scores: Array, freedom: int) -> Array:
    return stats.t.sf(abs(scores), freedom)


def conditional_least_squares(problem: Arima) -> Array:
    """An autoregression of the differences, by ordinary least squares."""
    require(problem.order == (1, 1, 0))
    changes = np.diff(problem.series[: problem.training_rows])
    design = np.column_stack([changes[:-1], np.full(len(changes) - 1, float(problem.has_drift))])
    slope, constant = np.linalg.lstsq(design, changes[1:])[0]
    forecasts = problem.series.copy()
    known = problem.series if problem.one_step else forecasts
    for row in range(problem.training_rows, len(forecasts)):
        forecasts[row] = known[row - 1] + constant + slope * (known[row - 1] - known[row - 2])
    return forecasts[problem.training_rows :]


def highest_fourier_peak(times: Array, series: Array) -> float:
    power = abs(np.fft.rfft(series - series.mean()))
    return float(1 / np.fft.rfftfreq(len(times), times[1] - times[0])[power.argmax()])


TOPICS_AND_CHANGES: list[tuple[list[str], Keys]] = [
    (RUNS, {"method": heun}),
    (RUNS, {"method": euler_in_logarithms}),
    (RUNS, {"method": euler_in_place}),
    ([*SERIES, "peak", "refit"], {"start": "first", "starting_state": mean_of_first_rows}),
    (["error", "error"], {"start": "window", "rows_before_window": 1}),
    (["error", "error"], {"as_scored": rounded_as_the_data}),
    (ERRORS, {"rmse": rmse_over_one_row_fewer}),
    (ERRORS, {"mse": halved_mse}),
    (ERRORS, {"mape": mape_of_prediction}),
    (ERRORS, {"mape": weighted_mape}),
    (["error", "error"], {"r2": uncentred_r2}),
    (["error", "error"], {"r2": explained_share}),
    (RIDGES, {"penalties": ridge_on_mean_loss}),
    (RIDGES, {"penalties": ridge_on_scaled_columns}),
    (UNCERTAINTIES, {"standard_errors": maximum_likelihood_errors}),
    (UNCERTAINTIES, {"standard_errors": robust_errors}),
    (UNCERTAINTIES, {"p_values": one_sided}),
    (["baseline", "baseline"], {"arima": conditional_least_squares}),
    (["period"], {"cycle_length": highest_fourier_peak}),
    (["lyapunov", "chaos"], {"exponent_base": 2}),
]
UNKNOWN = [Convention(f"unknown-{number}", *entry) for number, entry in enumerate(TOPICS_AND_CHANGES, 1)]
