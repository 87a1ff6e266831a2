"""A spec's baselines: our own fits to the training rows, and the series that they predict."""

import warnings

import numpy as np

from nnlv_ref.audit.problem import Dependencies, Experiment
from nnlv_ref.audit.spec.sections import Baseline
from nnlv_ref.audit.study import Study
from nnlv_ref.baselines import STANDARD, arima, arima_one_step
from nnlv_ref.model import rhs
from nnlv_ref.runge_kutta import ONE_STEP_A_ROW, Field, rk4, rk4_step
from nnlv_ref.shooting import fit_evolution, fit_trajectory
from nnlv_ref.support.arrays import Array, as_series, spacing

SEEDED = "evolution", "neural-ode"
RESTARTED = "arima", "evolution"  # those whose optimiser may stop elsewhere from another start
STATSMODELS_DEFAULT = 1  # the restart that is ARIMA as most authors call it


def is_forecast(baseline: Baseline) -> bool:
    """Whether it gives only the rows after the training ones."""
    return baseline.method in ("arima", *STANDARD)


def baseline_dependencies(study: Study, name: str) -> Dependencies:
    method = study.tables.baselines[name].method
    return Dependencies(baselines=frozenset({name}), optimiser=method not in STANDARD, seed=method in SEEDED)


def predict(
    study: Study, baseline: Baseline, run: Experiment, restart: int = 0, one_step: bool = False
) -> Array:
    """The baseline's value at each row (T, n), in a free run or with each row predicted from those before.

    A forecast is NaN at the training rows.
    """
    restart = restart if baseline.method in RESTARTED else 0
    unforecast = np.full_like(run.u[: run.cut], np.nan)
    if baseline.method in STANDARD:
        return np.vstack([unforecast, _by_rule(baseline, run, one_step)])
    key = "baseline", baseline.model_dump_json(), _contents(run), restart
    if baseline.method == "arima":
        forecast = study.once((key, one_step), lambda: _by_arima(baseline, run, restart, one_step))
        return np.vstack([unforecast, forecast])
    field = study.once(key, lambda: _fitted_field(study, baseline, run, study.seed + restart))
    if one_step:
        steps = [rk4_step(field, 0, state[None], h) for state, h in zip(run.u, np.diff(run.t))]
        return np.vstack([run.u[0], *steps])
    return study.once((key, "free run"), lambda: rk4(field, run.u[:1], run.t).y[0])


def _contents(run: Experiment) -> tuple[bytes, bytes, int]:
    """All that a baseline's fit depends on."""
    return run.t.tobytes(), run.u.tobytes(), run.cut


def _by_rule(baseline: Baseline, run: Experiment, one_step: bool) -> Array:
    rule = STANDARD[baseline.method]
    later = run.t[run.cut :]
    training = _before(run, run.cut)  # which refuses too few rows
    if not one_step:
        return rule(*training, later)
    t, u = _before(run, len(run.t))
    return np.vstack([rule(t[:k], u[:k], time) for k, time in zip(t.searchsorted(later), later[:, None])])


def _by_arima(baseline: Baseline, run: Experiment, restart: int, one_step: bool) -> Array:
    p, d, q = baseline.order
    if restart == STATSMODELS_DEFAULT:
        return _statsmodels_default(baseline, run, one_step)
    if one_step:
        return arima_one_step(run.u, run.cut, (p, d, q), baseline.drift, restart or None)
    return arima(run.u[: run.cut], len(run.u) - run.cut, (p, d, q), baseline.drift, restart or None)


def _statsmodels_default(baseline: Baseline, run: Experiment, one_step: bool) -> Array:
    """On the series itself and in its own units, where ours takes standardised differences."""
    from statsmodels.tsa.arima.model import ARIMA

    training, later = np.split(run.u, [run.cut])
    seen = later if one_step else np.full_like(later, np.nan)
    trend = [0] * baseline.order[1] + [1] if baseline.drift else "n"
    with warnings.catch_warnings(action="ignore"):  # about its own starting values and convergence
        try:
            fits = [ARIMA(y, order=baseline.order, trend=trend).fit(cov_type="none") for y in training.T]
            return np.column_stack([fit.append(y).fittedvalues[run.cut :] for fit, y in zip(fits, seen.T)])
        except np.linalg.LinAlgError:
            return np.full_like(later, np.nan)


def _before(run: Experiment, row: int) -> tuple[Array, Array]:
    """The times and states of the complete rows before this one."""
    complete = np.isfinite(run.u[:row]).all(axis=1)
    return as_series(run.t[:row][complete], run.u[:row][complete], rows=3)


def _fitted_field(study: Study, baseline: Baseline, run: Experiment, seed: int) -> Field:
    """The dynamics that the baseline finds in the training rows, for one RK4 step a row."""
    if baseline.method == "neural-ode":
        runs = [other for selection in study.selections() for other in selection.experiments]
        runs = runs if _contents(run) in map(_contents, runs) else [run]
        tables = list(map(_contents, runs))
        fields = study.once(("neural ODEs", *tables), lambda: _neural_fields(runs, seed))
        return fields[tables.index(_contents(run))]
    t, u = as_series(run.t[: run.cut], run.u[: run.cut], rows=3)
    if baseline.method == "evolution":
        estimate = fit_evolution(t, u, seed)
    else:
        estimate = fit_trajectory(t, u, ONE_STEP_A_ROW)
    return lambda _, state: rhs(estimate.r, estimate.A, state)


def _neural_fields(runs: list[Experiment], seed: int) -> list[Field]:
    """Each network sees time in rows, and states as parts of the largest, so that units do not matter."""
    from nnlv_ref.neural_ode import field, fit_neural_odes

    training = [_before(run, run.cut) for run in runs]
    tick = spacing(training[0][0])
    unit = np.abs(training[0][1]).max() or 1
    networks = fit_neural_odes([(t / tick, u / unit) for t, u in training], seed)

    def in_the_datas_units(layers: list[tuple[Array, Array]]) -> Field:
        return lambda time, state: field(time, state / unit, layers) * unit / tick

    return [in_the_datas_units(layers) for layers in networks]
