"""The software that an author fits with: SciPy and statsmodels, or R."""

import atexit
import json
import subprocess
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import numpy as np
from scipy.optimize import curve_fit

from benchmarks.calibration.basics import Array, Keys, Unsuitable, require

R_SCRIPT = Path(__file__).with_name("fitter.R")


@dataclass(frozen=True)
class Fit:
    """One least-squares problem, solved."""

    estimates: Array
    errors: Array  # standard errors, as the software reports them
    jacobian: Array  # of the fitted values, (observations, estimates)
    residuals: Array

    @property
    def freedom(self) -> int:
        return len(self.residuals) - len(self.estimates)


@dataclass(frozen=True)
class Equation:
    """Targets to be met by a formula, which is given as text for R and as a function for SciPy."""

    formula: str
    function: Callable[[Array], Array]  # the parameters -> the fitted values
    columns: Mapping[str, Array]  # the formula's other names
    targets: Array
    guess: Mapping[str, float]


@dataclass(frozen=True)
class Arima:
    series: Array
    training_rows: int
    order: tuple[int, int, int]  # with one difference
    has_drift: bool
    one_step: bool


@dataclass(frozen=True)
class Fitter:
    name: str
    nonlinear: Callable[[Equation], Fit]
    linear: Callable[[Array, Array], Fit]  # (design, targets)
    arima: Callable[[Arima], Array]  # the forecasts of the rows after the training rows


def linearised(estimates: Array, jacobian: Array, residuals: Array) -> Fit:
    """The fit with its textbook standard errors, from s^2 (J'J)^-1."""
    scales = np.linalg.norm(jacobian, axis=0)
    inverse = np.linalg.pinv(jacobian / scales)
    variance = (residuals**2).sum() / (len(residuals) - len(estimates))
    return Fit(estimates, np.sqrt(variance * (inverse**2).sum(axis=1)) / scales, jacobian, residuals)


def scipy_nonlinear(equation: Equation) -> Fit:
    try:
        estimates, covariance = curve_fit(
            lambda _, *parameters: equation.function(np.array(parameters)),
            None,
            equation.targets,
            p0=list(equation.guess.values()),
        )
    except RuntimeError as error:
        raise Unsuitable from error
    fitted = equation.function(estimates)
    steps = 1e-7 * estimates
    jacobian = np.column_stack([equation.function(estimates + step) - fitted for step in np.diag(steps)])
    return Fit(estimates, np.sqrt(np.diag(covariance)), jacobian / steps, equation.targets - fitted)


def scipy_linear(design: Array, targets: Array) -> Fit:
    scales = np.linalg.norm(design, axis=0)
    estimates = np.linalg.lstsq(design / scales, targets)[0] / scales
    return linearised(estimates, design, targets - design @ estimates)


def statsmodels_arima(problem: Arima) -> Array:
    from statsmodels.tsa.arima.model import ARIMA

    training, later = np.split(problem.series, [problem.training_rows])
    fit = ARIMA(training, order=problem.order, trend="t" if problem.has_drift else "n").fit()
    require(fit.mle_retvals["converged"])
    if problem.one_step:
        return fit.apply(problem.series).fittedvalues[problem.training_rows :]
    return fit.forecast(len(later))


@cache
def r_process() -> subprocess.Popen[str]:
    """One R serves all of a run's fits, since starting it takes longer than a hundred of them."""
    process = subprocess.Popen(
        ["Rscript", R_SCRIPT], stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True
    )
    atexit.register(process.communicate)
    return process


def ask_r(**request: object) -> Keys:
    process = r_process()
    assert process.stdin
    assert process.stdout
    print(json.dumps(request, default=np.ndarray.tolist), file=process.stdin, flush=True)
    line = process.stdout.readline()
    if not line:
        raise RuntimeError("R has stopped. It needs the package jsonlite.")
    answer = json.loads(line)
    require(answer)  # it is empty if the fit did not converge
    return {name: np.array(values, dtype=float) for name, values in answer.items()}


def r_nonlinear(equation: Equation) -> Fit:
    columns = {**equation.columns, "target": equation.targets}
    return Fit(**ask_r(task="nls", formula=equation.formula, columns=columns, guess=equation.guess))


def r_linear(design: Array, targets: Array) -> Fit:
    return Fit(**ask_r(task="lm", design=design, targets=targets))


def r_arima(problem: Arima) -> Array:
    return ask_r(task="arima", **vars(problem))["forecasts"]


SCIPY = Fitter("scipy", scipy_nonlinear, scipy_linear, statsmodels_arima)
R = Fitter("r", r_nonlinear, r_linear, r_arima)
FITTERS = {fitter.name: fitter for fitter in (SCIPY, R)}
