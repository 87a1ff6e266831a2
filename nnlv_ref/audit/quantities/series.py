"""Series (m or 1, rows, n) over a window of the data, with the subjects' rows one after another."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial

import numpy as np

from nnlv_ref.audit.experiments import Experiment, windows
from nnlv_ref.audit.models import Model
from nnlv_ref.audit.problem import Problem
from nnlv_ref.audit.quantities.baselines import baseline_dependencies, is_forecast, predict
from nnlv_ref.audit.quantities.trajectories import (
    Start,
    as_scored,
    complete,
    fitted_start,
    from_printed_start,
    is_one_step,
    is_restored,
    one_step_ahead,
    run_dependencies,
    run_through,
)
from nnlv_ref.audit.quantity import Dependencies, Quantity, choosing, side_by_side
from nnlv_ref.audit.spec.naming import pick
from nnlv_ref.audit.study import Study
from nnlv_ref.support.arrays import Array
from nnlv_ref.support.errors import InputError

Rows = Callable[[Problem, Experiment, slice], Array]
TIMES_BETWEEN_ROWS = 2000  # in all, at which a peak is sought


def pooled(window: str | None, rows_of: Rows, dependencies: Dependencies) -> Quantity:
    """Each subject's rows in the window. With none, the convention `rows` gives it."""

    def compute(problem: Problem) -> Array:
        runs = windows(problem.experiments, window or problem.conventions["rows"])
        return side_by_side([rows_of(problem, run, rows) for run, rows in runs])

    return Quantity(compute, dependencies | Dependencies(numerical=True))


def series(
    study: Study, source: str, window: str | None, start: Start | None = None, of_extremes: bool = False
) -> Quantity:
    """The series of a source: "data", "no-change", a baseline or a model.

    With a `start`, it is a free run from there. Otherwise the conventions say how it is predicted.
    They may also add the times between rows to a model's series, if only its extremes are wanted.
    """
    tables = study.tables
    pick(["data", "no-change", *tables.baselines, *tables.models], source, "source")
    if source not in tables.models and start not in (None, "first"):
        raise InputError(f"`start` is for a model's trajectory, and the source is {source}")
    dependencies = study.data_dependencies()
    if tables.data[study.data_key()].accumulate:
        dependencies |= choosing("scored")
    if source == "data":
        return pooled(window, observations, dependencies)
    if source in tables.models:
        model = study.model(source)
        dependencies |= run_dependencies(model, start)
        return pooled(window, partial(_of_a_model, model, start, of_extremes), dependencies)
    own_prediction = source in tables.baselines and tables.baselines[source].prediction
    if start is None and ("prediction" in study.stated or not own_prediction):
        dependencies |= choosing("prediction")
    if source == "no-change":
        return pooled(window, _no_change, dependencies)
    return pooled(
        window, partial(_of_a_baseline, study, source), dependencies | baseline_dependencies(study, source)
    )


def observations(problem: Problem, run: Experiment, rows: slice) -> Array:
    return (run.restored(run.observed) if is_restored(problem) else run.observed)[:, rows]


def _no_change(problem: Problem, run: Experiment, rows: slice) -> Array:
    positions = np.arange(rows.start, rows.stop)
    last_seen = positions - 1 if is_one_step(problem) else np.full(len(positions), rows.start - 1)
    return observations(problem, run, slice(None))[:, last_seen.clip(0)]


def _of_a_baseline(study: Study, name: str, problem: Problem, run: Experiment, rows: slice) -> Array:
    """It is fitted to the data as they stand, whatever moves."""
    conventions = problem.conventions
    baseline = study.tables.baselines[name]
    if is_forecast(baseline) and rows.start < run.cut:
        raise InputError(f"baseline {name} forecasts only the rows after the training ones")
    drift = conventions.get(f"baselines.{name}.drift", conventions.get("baselines.drift", baseline.drift))
    baseline = baseline.model_copy(update={"drift": drift})
    one_step = conventions.get(f"baselines.{name}.prediction", conventions.get("prediction")) == "one-step"
    own = problem.unmoved(run)
    fitted_to = own
    if is_restored(problem):
        fitted_to = study.once(("restored", own), lambda: replace(own, u=own.restored(own.u)))
    return predict(study, baseline, fitted_to, problem.restart, one_step)[None, rows]


def _of_a_model(
    model: Model, start: Start | None, of_extremes: bool, problem: Problem, run: Experiment, rows: slice
) -> Array:
    one_step = start is None and is_one_step(problem) and not model.closed_form
    start = start or problem.conventions.get("start", "first")
    first = rows.start if start == "window" else 0
    times = run.t[first : rows.stop]
    parts = 1
    between_rows = of_extremes and problem.conventions.get("extremes") == "between-rows"
    if between_rows and not (model.discrete or one_step or is_restored(problem)):
        parts = max(1, TIMES_BETWEEN_ROWS // len(times))
        times = np.interp(np.arange((len(times) - 1) * parts + 1) / parts, range(len(times)), times)

    def solved() -> Array:
        if one_step:
            return one_step_ahead(problem, model, run, run.observed[:, : rows.stop])
        if start == "printed" or model.closed_form:
            return from_printed_start(problem, model, run, times)
        state = fitted_start(problem, model, run) if start == "fitted" else complete(run.observed[:, first])
        return run_through(problem, model, run, times, state)

    states = problem.once((model.name, run, start, one_step, first, rows.stop, parts), solved)
    states = as_scored(problem, run, states, first, one_step)
    return states[:, (rows.start - first) * parts :]
