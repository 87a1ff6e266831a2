"""Errors of a series against the data: which rows are scored, on what scale, and by which formula."""

from typing import Literal

import numpy as np

from nnlv_ref.audit.problem import Experiment, Problem
from nnlv_ref.audit.quantities.series import Start, is_one_step, observations, pooled, series
from nnlv_ref.audit.quantity import Dependencies, Quantity, choosing
from nnlv_ref.audit.reasons import NotCheckableError
from nnlv_ref.audit.study import Study
from nnlv_ref.support.arrays import Array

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


def scored_pair(study: Study, source: str, window: str | None, start: Start | None = None) -> Quantity:
    """The observed and the predicted series (2, m, rows, n). An observation that is not scored is NaN."""
    predicted = series(study, source, window, start)
    dependencies = predicted.dependencies
    is_a_run = source in study.tables.models and not study.model(source).closed_form
    may_start_from_a_row = is_a_run and start not in ("printed", "fitted")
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
        x, y = (
            np.where(seen, u - u.mean(axis=1, where=seen, keepdims=True), 0) for u in (observed, predicted)
        )
        return (x * y).sum(axis=1) ** 2 / ((x**2).sum(axis=1) * (y**2).sum(axis=1))
    return 1 - squares / spare / observed.var(axis=1, where=seen, ddof=int(form == "adjusted"))
