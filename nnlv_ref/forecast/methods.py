"""The methods that `fit` offers: the default, and each estimator of the reference, left as it is."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import numpy as np
from scipy.special import ndtri

import nnlv_ref as reference  # its names load on first use, and the networks are slow to import
from nnlv_ref.arrays import Array
from nnlv_ref.errors import InputError
from nnlv_ref.estimators import Estimate, fit_gradient
from nnlv_ref.forecast.default import fit_default
from nnlv_ref.forecast.intervals import LEVEL
from nnlv_ref.forecast.outcome import Outcome, Task
from nnlv_ref.model import join, simulate

MAX_SERIES = 100


@dataclass(frozen=True)
class Method:
    """A way to fit, the fewest rows that it needs, and the most rows x coefficients that it takes."""

    description: str
    run: Callable[[Task], Outcome]
    fewest: int = 6
    most: float = np.inf

    def check(self, name: str, rows: int, n: int) -> None:
        """Refuse a series that is too short or too large."""
        if rows < self.fewest:
            raise InputError(f"too few rows: method {name} needs {self.fewest}, and there are {rows}")
        if n > MAX_SERIES:
            raise InputError(f"{n} series are more than the limit of {MAX_SERIES}")
        if rows * n * (n + 1) > self.most:
            raise InputError(
                f"{rows:,} rows are more than the limit of {self.most // (n * (n + 1)):,.0f} that method "
                f"{name} has for {n} series; take fewer rows or series, or the default method"
            )


def _plain(estimator: Callable[[Task], Estimate], task: Task) -> Outcome:
    """The estimator's own model, by one RK4 step a row as in the papers, with nothing to restrain it."""
    found, past = estimator(task), task.past
    coefficients, bounds = join(found.r, found.A), None
    if found.standard_errors is not None and np.isfinite(found.standard_errors).all():
        bounds = coefficients + np.multiply.outer([-1, 1], ndtri((1 + LEVEL) / 2) * found.standard_errors)

    def run(starts: Array, steps: int) -> Array:
        return simulate(found.r, found.A, starts, past.step * np.arange(steps + 1)).y

    forecast, rehearsed = run(past.u[-1], task.horizon)[1:], run(past.u[past.origins], past.lead)[:, 1:]
    curve = past.t, run(past.u[0], len(past.t) - 1)
    return Outcome(coefficients, forecast, rehearsed, [curve], found.undetermined, bounds)


def _of(description: str, estimator: Callable[[Task], Estimate], most: float, fewest: int = 6) -> Method:
    return Method(description, partial(_plain, estimator), fewest, most)


def _gradient(task: Task) -> Estimate:
    """What `match_differences` gives on the data themselves, with its standard errors."""
    return fit_gradient(task.u[:-1], np.diff(task.u, axis=0) / np.diff(task.t)[:, None])


def _algorithm1(task: Task) -> Estimate:
    """The paper's network is sized for fractions, so percentages are given to it as fractions."""
    whole = task.whole or 1
    found = reference.fit_algorithm1(task.t, task.filled / whole, task.seed)
    return Estimate(found.r, found.A / whole, found.undetermined / np.append(1, [whole] * len(found.r)))


METHODS = {
    "default": Method("a model shrunk towards constant growth and no change by backtests", fit_default),
    "gradient": _of("least squares on forward differences of the data", _gradient, 2e7),
    "integral": _of(
        "least squares on the integrated equations", lambda task: reference.fit_integral(task.t, task.u), 2e7
    ),
    "log-integral": _of(
        "least squares on the integrated equations for log u",
        lambda task: reference.fit_log_integral(task.t, task.u),
        2e7,
    ),
    "log-difference": _of(
        "regression of changes in log u on the state before them",
        lambda task: reference.fit_log_difference(task.t, task.u),
        2e7,
    ),
    "trajectory": _of(
        "least squares on one trajectory from the first row",
        lambda task: reference.fit_trajectory(task.t, task.filled),
        1e4,
    ),
    "evolution": _of(
        "differential evolution, a stand-in for the genetic algorithm that the telecom paper cites",
        lambda task: reference.fit_evolution(task.t, task.filled, task.seed),
        1e4,
    ),
    "ffnn2hl": _of(
        "the telecom paper's network and gradient matching, as published",
        lambda task: reference.fit_ffnn2hl(task.t, task.filled, task.seed),
        2e5,
    ),
    "algorithm1": _of(
        "the crypto paper's Algorithm 1, as published: it fits the first 70% of the rows only",
        _algorithm1,
        2e7,
        fewest=16,
    ),
}
