"""Series (m or 1, rows, n) over a window of the data, with the subjects' rows one after another."""

from collections.abc import Callable
from typing import Literal

import numpy as np

from nnlv_ref.audit.dynamics.steps import round_steps
from nnlv_ref.audit.errors import NotCheckableError
from nnlv_ref.audit.experiments import Experiment, windows
from nnlv_ref.audit.models import Model
from nnlv_ref.audit.problem import Problem
from nnlv_ref.audit.quantities.baselines import baseline_dependencies, baseline_series
from nnlv_ref.audit.quantity import Dependencies, Quantity, side_by_side
from nnlv_ref.audit.spec.naming import pick
from nnlv_ref.audit.study import Study
from nnlv_ref.shooting import misfit
from nnlv_ref.support.arrays import Array
from nnlv_ref.support.errors import InputError
from nnlv_ref.support.least_squares import minimise

Start = Literal["first", "window", "printed", "fitted"]
Rows = Callable[[Problem, Experiment, slice], Array]
REFINEMENTS = 2  # Gauss-Newton steps that carry a fitted start over to moved inputs
NUDGE = 1e-5
UNEVEN_DIVISIONS = 12  # of the shortest gap: no number of steps a row stands in for a longer fixed step
MOST_LEAD_IN = 1000  # times


def _pooled(window: str, rows_of: Rows, dependencies: Dependencies) -> Quantity:
    def compute(problem: Problem) -> Array:
        return side_by_side(
            [rows_of(problem, run, rows) for run, rows in windows(problem.experiments, window)]
        )

    return Quantity(compute, dependencies | Dependencies(numerical=True))


def require_start_suits(study: Study, source: str, start: Start) -> None:
    if source not in study.tables.models and start != "first":
        raise InputError(f"`start` is for a model's trajectory, and the source is {source}")


def series(study: Study, source: str, window: str, start: Start = "first", log: bool = False) -> Quantity:
    """The series of a source: "data", "no-change", a baseline or a model. `log` is a fitted start's scale."""
    tables = study.tables
    pick(["data", "no-change", *tables.baselines, *tables.models], source, "source")
    require_start_suits(study, source, start)
    dependencies = study.data_dependencies()
    if source == "data":
        return _pooled(window, lambda _, run, rows: run.observed[:, rows], dependencies)
    if source == "no-change":
        return _pooled(window, _no_change, dependencies)
    if source in tables.baselines:
        return _pooled(
            window, baseline_series(study, source), dependencies | baseline_dependencies(study, source)
        )
    model = study.model(source)
    dependencies |= solver_dependencies(model, study.selections()[0].experiments)
    if start == "printed":
        dependencies |= Dependencies(model.start().numbers, printed_start=True)
    return _pooled(
        window, lambda problem, run, rows: _model_rows(problem, model, run, rows, start, log), dependencies
    )


def data_after_the_start(study: Study, window: str, start: Start) -> Quantity:
    """The data, with NaN in each row that a trajectory starts from."""

    def rows_of(_: Problem, run: Experiment, rows: slice) -> Array:
        is_start = np.arange(len(run.t)) == (rows.start if start == "window" else 0)
        return np.where(is_start[rows, None], np.nan, run.observed[:, rows])

    return _pooled(window, rows_of, study.data_dependencies())


def solver_dependencies(model: Model, experiments: tuple[Experiment, ...]) -> Dependencies:
    """What the model's trajectories through these experiments rest on. Even rows need no round steps."""
    gaps = np.concatenate([np.diff(run.t) for run in experiments])
    steps = frozenset() if np.allclose(gaps, gaps[0]) else round_steps(gaps, gaps.min() / UNEVEN_DIVISIONS)
    return Dependencies.of(model) | Dependencies(solver=not model.discrete, round_steps=steps)


def _no_change(_: Problem, run: Experiment, rows: slice) -> Array:
    last_seen = max(rows.start - 1, 0)
    return np.repeat(run.observed[:, [last_seen]], rows.stop - rows.start, axis=1)


def complete(start: Array) -> Array:
    """A starting state, if all of it is known."""
    if np.isnan(start).any():
        raise NotCheckableError("The row that the trajectory starts from has a missing value.")
    return start


def start_time(problem: Problem, model: Model) -> float | None:
    """The time of the model's printed start, unless that is the first row's."""
    return problem.start_time if model.start_time is None else model.start_time


def run_through(
    problem: Problem, model: Model, run: Experiment, rows: slice, start: Array, since: float | None
) -> Array:
    """The model's states at these rows, from `start` at the time `since` or else at the first of them."""
    times = run.t[rows]
    if since is not None and since > times[0]:
        raise NotCheckableError(f"The start is at time {since:g}, after the first row that is needed.")
    grid = times if since is None or since == times[0] else np.append(_lead_in(since, run, times[0]), times)
    return problem.trajectory(model.name, start, grid, run.forcing(model.inputs))[:, -len(times) :]


def _lead_in(since: float, run: Experiment, until: float) -> Array:
    """Times before the first row, as far apart as rows are, so that "a step a row" keeps its length."""
    count = np.clip(np.ceil((until - since) / np.median(np.diff(run.t))), 1, MOST_LEAD_IN)
    return np.linspace(since, until, int(count), endpoint=False)


def _model_rows(
    problem: Problem, model: Model, run: Experiment, rows: slice, start: Start, log: bool
) -> Array:
    first = rows.start if start == "window" else 0

    def solved() -> Array:
        if start == "printed":
            state = model.start().at(problem.parameters)
            return run_through(problem, model, run, slice(0, rows.stop), state, start_time(problem, model))
        if start == "fitted":
            state = _fitted_start(problem, model, run, log)
        else:
            state = complete(run.observed[:, first])
        return run_through(problem, model, run, slice(first, rows.stop), state, None)

    return problem.once((model.name, run, start, first, rows.stop, log), solved)[:, rows.start - first :]


def first_seen(u: Array) -> Array:
    """Each species' first positive value, or 0."""
    return np.nan_to_num(u[(u > 0).argmax(axis=0), range(u.shape[1])])


def _fitted_start(problem: Problem, model: Model, run: Experiment, log: bool) -> Array:
    """The start (m, n) with the least squared misfit over the training rows."""
    rows = run.rows("train")
    printed = problem.as_printed
    original = problem.unmoved(run)
    guess = first_seen(run.u[rows])

    def residuals(problem: Problem, logs: Array) -> Array:
        starts = guess * np.exp(logs.reshape(-1, len(guess)))
        return misfit(run.u[rows], run_through(problem, model, run, rows, starts, None), log)

    def fit() -> Array:
        found = minimise(lambda x: residuals(printed, x).reshape(*x.shape[:-1], -1), np.zeros(len(guess)))
        return found.parameters

    logs = printed.once((model.name, original, log), fit)[None]
    for _ in range(REFINEMENTS if problem is not printed else 0):
        here = residuals(problem, logs)
        nudged = [residuals(problem, logs + nudge) for nudge in NUDGE * np.eye(len(guess))]
        slopes = (np.stack(nudged, axis=-1) - here[..., None]) / NUDGE
        logs = logs - (np.linalg.pinv(slopes) @ here[..., None])[..., 0]
    return guess * np.exp(logs)
