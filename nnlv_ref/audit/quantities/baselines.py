"""A spec's baselines: our own fits to the training rows, and the series that they predict."""

import warnings
from collections.abc import Callable

import numpy as np

from nnlv_ref.audit.experiments import Experiment
from nnlv_ref.audit.problem import Problem
from nnlv_ref.audit.quantity import Grounds
from nnlv_ref.audit.spec.sections import Baseline
from nnlv_ref.audit.study import Study
from nnlv_ref.baselines import arima
from nnlv_ref.model import simulate
from nnlv_ref.runge_kutta import ONE_STEP_A_ROW
from nnlv_ref.shooting import fit_evolution, fit_trajectory
from nnlv_ref.support.arrays import Array, as_series
from nnlv_ref.support.errors import InputError


def baseline_grounds(study: Study, name: str) -> Grounds:
    return Grounds(optimiser=True, seed=study.tables.baselines[name].method == "evolution")


def baseline_series(study: Study, name: str) -> Callable[[Problem, Experiment, slice], Array]:
    """The baseline's rows in an experiment. It is fitted to the data as they stand, whatever moves."""
    baseline = study.tables.baselines[name]

    def rows_of(problem: Problem, run: Experiment, rows: slice) -> Array:
        run = problem.unmoved(run)
        if baseline.method == "arima" and rows.start < run.cut:
            raise InputError(f"baseline {name} forecasts only the rows after the training ones")
        restart = 0 if baseline.method == "trajectory" else problem.restart
        predicted = study.once((name, run, restart), lambda: predict(baseline, run, study.seed, restart))
        return predicted[None, rows]

    return rows_of


def predict(baseline: Baseline, run: Experiment, seed: int, restart: int = 0) -> Array:
    """The baseline's value at each row (T, n). A forecast is NaN at the training rows."""
    if baseline.method == "arima":
        forecast = _arima(baseline, run.u[: run.cut], len(run.u) - run.cut, restart)
        return np.vstack([np.full_like(run.u[: run.cut], np.nan), forecast])
    t, u = as_series(run.t[: run.cut], run.u[: run.cut], rows=3)
    if baseline.method == "evolution":
        estimate = fit_evolution(t, u, seed + restart)
    else:
        estimate = fit_trajectory(t, u, ONE_STEP_A_ROW)
    return simulate(estimate.r, estimate.A, u[0], run.t, ONE_STEP_A_ROW).y


def _arima(baseline: Baseline, u: Array, horizon: int, restart: int) -> Array:
    """Our own fit; then statsmodels' default, which most authors stop at; then fits from random starts."""
    p, d, q = baseline.order
    if restart != 1:
        return arima(u, horizon, (p, d, q), baseline.drift, seed=restart or None)
    from statsmodels.tsa.arima.model import ARIMA

    trend = [0] * d + [1] if baseline.drift else "n"
    with warnings.catch_warnings(action="ignore"):  # about its own starting values and convergence
        try:
            return np.column_stack(
                [ARIMA(y, order=(p, d, q), trend=trend).fit().forecast(horizon) for y in u.T]
            )
        except np.linalg.LinAlgError:
            return np.full((horizon, u.shape[1]), np.nan)
