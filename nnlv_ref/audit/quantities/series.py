"""The series of the data, a baseline or a model over a window of rows, and its errors against the data.

A series has shape (m or 1, rows, n), and the subjects' rows follow one another. A model runs from some start,
or predicts each row from the one before.
"""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Literal

import numpy as np

from nnlv_ref.audit.assumptions import FIRST_ROW
from nnlv_ref.audit.dynamics.solvers import Inputs
from nnlv_ref.audit.models import Model
from nnlv_ref.audit.problem import Dependencies, Experiment, Problem, Quantity, choosing, side_by_side
from nnlv_ref.audit.quantities.baselines import baseline_dependencies, is_forecast, predict
from nnlv_ref.audit.reasons import NotCheckableError
from nnlv_ref.audit.study import Study
from nnlv_ref.baselines import STANDARD
from nnlv_ref.shooting import misfit
from nnlv_ref.support.arrays import Array
from nnlv_ref.support.least_squares import central_jacobian, minimise
from nnlv_ref.support.messages import InputError, pick

Start = Literal["first", "window", "printed", "fitted"]
Prediction = Literal["free-run", "one-step"]
REFINEMENTS = 2  # Gauss-Newton steps that carry a fitted start over to moved inputs
START_STEPS = 20
START_TOLERANCE = 1e-8  # the relative fall in the loss at which its fit stops
MOST_LEAD_IN = 1000  # times
Rows = Callable[[Problem, Experiment, slice], Array]
TIMES_BETWEEN_ROWS = 2000  # in all, at which a peak is sought
Metric = Literal["rmse", "mse", "sse", "mae", "mape", "r2", "rse"]
Form = Literal["usual", "n-1", "n-p", "fraction", "symmetric", "correlation", "adjusted"]
FORMS: dict[Metric, tuple[Form, ...]] = {
    "rmse": ("usual", "n-1", "n-p"),
    "mse": ("usual", "n-1", "n-p"),
    "sse": ("usual",),
    "mae": ("usual",),
    "mape": ("usual", "fraction", "symmetric"),
    "r2": ("usual", "correlation", "adjusted"),
    "rse": ("usual",),
}


def run_dependencies(model: Model, start: Start | None = None) -> Dependencies:
    """What the model's states at the data's rows rest on. Without a `start`, conventions give it."""
    dependencies = Dependencies.of(model) | Dependencies(trajectory=True)
    if model.closed_form:
        return dependencies
    dependencies |= Dependencies(solver=not model.discrete, printed_start=start == "printed")
    if start:
        return dependencies | choosing("start_fit") if start == "fitted" else dependencies
    starts = ("first", "printed", "fitted") if model.printed_start else ("first", "fitted")
    return dependencies | choosing("prediction") | choosing("start", *starts) | choosing("start_fit")


def is_one_step(problem: Problem) -> bool:
    return problem.conventions.get("prediction") == "one-step"


def is_restored(problem: Problem) -> bool:
    return problem.conventions.get("scored") == "restored"


def as_scored(problem: Problem, run: Experiment, states: Array, first: int, one_step: bool) -> Array:
    """States (m, T, n) from row `first` on. Totals that are to be restored each lose the one before."""
    if not is_restored(problem):
        return states
    observed_before = (run.observed - run.restored(run.observed))[:, first : first + states.shape[1]]
    return states - (observed_before if one_step else side_by_side([observed_before[:, :1], states[:, :-1]]))


def complete(start: Array) -> Array:
    """A starting state, if all of it is known."""
    if np.isnan(start).any():
        raise NotCheckableError("The row that the trajectory starts from has a missing value.")
    return start


def run_through(problem: Problem, model: Model, run: Experiment, times: Array, start: Array) -> Array:
    """The states (m, T, n) at these times of the experiment, from `start` at the first of them."""
    origin = problem.conventions.get(f"models.{model.name}.time_origin", 0.0)
    inputs = Inputs(run.t - origin, run.input_values(model.inputs))
    return problem.trajectory(model.name, start, times - origin, inputs)


def from_printed_start(problem: Problem, model: Model, run: Experiment, times: Array) -> Array:
    """The same from the model's own start, which may lie before the first row."""
    since = problem.conventions.get(f"models.{model.name}.start_time", FIRST_ROW)
    since = times[0] if since == FIRST_ROW else since
    if since > times[0]:
        raise NotCheckableError(f"The start is at time {since:g}, after the first row that is needed.")
    # Earlier times are as far apart as rows are, so that "a step a row" keeps its length.
    count = min(int(np.ceil((times[0] - since) / np.median(np.diff(run.t)))), MOST_LEAD_IN)
    grid = np.append(np.linspace(since, times[0], count, endpoint=False), times)
    return run_through(problem, model, run, grid, model.start().at(problem))[:, count:]


def one_step_ahead(problem: Problem, model: Model, run: Experiment, observed: Array) -> Array:
    """Each of the first rows (m or 1, T, n), predicted from the one before. The very first is as observed.

    A row after an incomplete one is NaN. Intervals of one length, under the same inputs, are solved at once.
    """
    settings = max(len(observed), problem.dynamics(model.name).count)
    predicted = np.full((settings, *observed.shape[1:]), np.nan)
    predicted[:, 0] = observed[:, 0]
    origins = np.flatnonzero(np.isfinite(observed[0, :-1]).all(axis=1))
    lengths = np.diff(run.t).astype(np.float32)[origins]
    inputs = run.input_values(model.inputs)[origins]
    traits = np.column_stack([lengths, inputs, run.t[origins] * model.uses_time])
    kinds = np.unique(traits, axis=0, return_inverse=True)[1]
    for kind in np.unique(kinds):
        rows = origins[kinds == kind]
        starts = np.broadcast_to(observed, predicted.shape)[:, rows].reshape(-1, observed.shape[-1])
        values = {name: np.broadcast_to(problem.parameters[name], settings) for name in model.numbers}
        repeated = problem.moved({name: np.repeat(value, len(rows)) for name, value in values.items()})
        ends = run_through(repeated, model, run, run.t[rows[0] : rows[0] + 2], starts)[:, -1]
        predicted[:, rows + 1] = ends.reshape(settings, len(rows), -1)
    return predicted


def first_seen(u: Array) -> Array:
    """Each species' first positive value, or 0."""
    return np.nan_to_num(u[(u > 0).argmax(axis=0), range(u.shape[1])])


def fitted_start(problem: Problem, model: Model, run: Experiment) -> Array:
    """The start (m, n) with the least squared misfit over the training rows."""
    rows = run.rows("train")
    printed = problem.as_printed
    log = problem.conventions.get("start_fit") == "log"
    guess = first_seen(run.u[rows])

    def residuals(problem: Problem, logs: Array) -> Array:
        starts = guess * np.exp(logs.reshape(-1, len(guess)))
        return misfit(run.u[rows], run_through(problem, model, run, run.t[rows], starts), log)

    def fit() -> tuple[Array, Array]:
        def at(logs: Array) -> Array:
            return residuals(printed, logs).reshape(*logs.shape[:-1], -1)

        best = minimise(at, np.zeros(len(guess)), START_STEPS, tolerance=START_TOLERANCE).parameters
        return best[None], np.linalg.pinv(central_jacobian(at, best, START_TOLERANCE**0.5))

    by_cells = misfit(run.u[rows], run.observed[:, rows], log)
    logs, inverse = printed.once((model.name, problem.experiments.index(run), "fitted start"), fit)
    for _ in range(REFINEMENTS if problem is not printed else 0):
        logs = logs - (residuals(problem, logs) - by_cells) @ inverse.T
    return guess * np.exp(logs)


def pooled(window: str | None, rows_of: Rows, dependencies: Dependencies) -> Quantity:
    """Each subject's rows in the window. With none, the convention `rows` gives it."""

    def compute(problem: Problem) -> Array:
        return side_by_side([rows_of(problem, run, rows) for run, rows in problem.windows(window or None)])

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
    if study.data_table.accumulate:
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
    dependencies |= baseline_dependencies(study, source)
    return pooled(window, partial(_of_a_baseline, study, source), dependencies)


def observations(problem: Problem, run: Experiment, rows: slice) -> Array:
    return (run.restored(run.observed) if is_restored(problem) else run.observed)[:, rows]


def _no_change(problem: Problem, run: Experiment, rows: slice) -> Array:
    positions = np.arange(rows.start, rows.stop)
    last_seen = positions - 1 if is_one_step(problem) else np.full(len(positions), rows.start - 1)
    return observations(problem, run, slice(None))[:, last_seen.clip(0)]


def _of_a_baseline(study: Study, name: str, problem: Problem, run: Experiment, rows: slice) -> Array:
    """A standard rule always follows moved data. One with an optimiser does so if the problem `refits`."""
    conventions = problem.conventions
    baseline = study.tables.baselines[name]
    if is_forecast(baseline) and rows.start < run.cut:
        raise InputError(f"baseline {name} forecasts only the rows after the training ones")
    drift = conventions.get(f"baselines.{name}.drift", conventions.get("baselines.drift", baseline.drift))
    baseline = baseline.model_copy(update={"drift": drift})
    one_step = conventions.get(f"baselines.{name}.prediction", conventions.get("prediction")) == "one-step"
    fitted_to = partial(predict, study, baseline, restart=problem.restart, one_step=one_step)
    follows = problem.refits or baseline.method in STANDARD
    tables = observations(problem, run if follows else replace(run, observed=run.u[None]), slice(None))
    if baseline.method in STANDARD:  # it takes each column alone, so all the settings go in one table
        return np.stack(np.hsplit(fitted_to(replace(run, u=np.hstack([*tables])))[rows], len(tables)))
    return np.stack([fitted_to(replace(run, u=table))[rows] for table in tables])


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


def scored_pair(study: Study, source: str, window: str | None, start: Start | None = None) -> Quantity:
    """The observed and the predicted series (2, m, rows, n). An observation that is not scored is NaN."""
    predicted = series(study, source, window, start)
    dependencies = predicted.dependencies
    is_a_model = source in study.tables.models
    is_a_run = is_a_model and not study.model(source).closed_form
    # A curve starts from no row, but is often scored without the first, as its rival one step ahead is.
    may_start_from_a_row = is_a_model and start not in ("printed", "fitted")
    if may_start_from_a_row:
        dependencies |= choosing("start_row")
    if is_a_run and start is None and (window or study.stated.get("rows", "all")) not in ("all", "train"):
        dependencies |= choosing("start", *dependencies.choices["start"], "window")

    def scored_rows(problem: Problem, run: Experiment, rows: slice) -> Array:
        conventions = problem.conventions
        unscored = np.zeros(len(run.t), bool)
        if is_one_step(problem) and "prediction" in dependencies.choices:
            unscored = np.append(True, np.isnan(run.u[:-1]).any(axis=1))
        if may_start_from_a_row:
            first = rows.start if (start or conventions.get("start")) == "window" else 0
            unscored[first] = conventions.get("start_row") == "left-out"
        return np.where(unscored[rows, None], np.nan, observations(problem, run, rows))

    observed = pooled(window, scored_rows, dependencies)

    def compute(problem: Problem) -> Array:
        seen, fitted = np.broadcast_arrays(observed.compute(problem), predicted.compute(problem))
        if log := {"log": np.log, "log10": np.log10}.get(problem.conventions.get("scale")):
            return np.array([log(np.where(seen > 0, seen, np.nan)), log(fitted.clip(0))])
        return np.array([seen, fitted])

    return Quantity(compute, dependencies | Dependencies(numerical=True))


def parameters_a_series(study: Study, source: str) -> float:
    """How many of a source's printed numbers there are for each species."""
    return len(study.model(source).numbers) / len(study.species) if source in study.tables.models else 0


def score(metric: Metric, form: Form, observed: Array, predicted: Array, parameters: Array | float) -> Array:
    """The metric (m, k) down each column of series (m, rows, k)."""
    seen = ~np.isnan(observed)
    count = seen.sum(axis=1)
    spare = count - {"n-1": 1, "n-p": parameters, "adjusted": parameters}.get(form, 0)
    spare = count - parameters if metric == "rse" else spare
    if not count.all():
        raise NotCheckableError("A series has no value in these rows.")
    if (spare <= 0).any():
        raise NotCheckableError("There are no more observations than parameters.")
    misses = np.abs(observed - predicted)
    if metric == "mae":
        return misses.mean(axis=1, where=seen)
    if metric == "mape":
        if (observed == 0).any():
            raise NotCheckableError("A percentage error is undefined where an observation is zero.")
        sizes = (np.abs(observed) + np.abs(predicted)) / 2 if form == "symmetric" else np.abs(observed)
        return (misses / sizes).mean(axis=1, where=seen) * (1 if form == "fraction" else 100)
    squares = (misses**2).sum(axis=1, where=seen)
    if metric == "sse":
        return squares
    if metric != "r2":
        return squares / spare if metric == "mse" else np.sqrt(squares / spare)
    if form == "correlation":
        pair = np.array([observed, predicted])
        x, y = np.where(seen, pair - pair.mean(axis=2, where=seen, keepdims=True), 0)
        return (x * y).sum(axis=1) ** 2 / ((x**2).sum(axis=1) * (y**2).sum(axis=1))
    return 1 - squares / spare / observed.var(axis=1, where=seen, ddof=int(form == "adjusted"))
