"""The check of a printed error: of a trajectory, a baseline's forecast or a regression."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Literal

import numpy as np
from pydantic import Field

from nnlv_ref.audit.checks.base import Check, OfDigits
from nnlv_ref.audit.errors import NotCheckableError
from nnlv_ref.audit.evidence.comparison import compare
from nnlv_ref.audit.evidence.kinds import Assessment
from nnlv_ref.audit.evidence.question import Question
from nnlv_ref.audit.problem import Problem
from nnlv_ref.audit.quantities.regressions import regression
from nnlv_ref.audit.quantities.series import Start, data_after_the_start, require_start_suits, series
from nnlv_ref.audit.quantity import Dependencies, Quantity
from nnlv_ref.audit.spec.printed import Numbers, Words
from nnlv_ref.audit.study import Study
from nnlv_ref.estimators import EQUATIONS
from nnlv_ref.support.arrays import Array
from nnlv_ref.support.errors import InputError

Metric = Literal["rmse", "mse", "sse", "mae", "mape", "r2", "rse"]


@dataclass(frozen=True)
class _Fit:
    """Observed and predicted series, NaN where nothing is scored; and each species' fitted parameters."""

    pairs: Callable[[Problem], tuple[Array, Array]]
    dependencies: Dependencies
    parameters: Callable[[Problem], Array] | None = None


def _score(metric: Metric, observed: Array, predicted: Array, parameters: Array | int) -> Array:
    """The metric (m, k) down each column. A percentage error is a fraction here."""
    seen = ~np.isnan(observed)
    count = seen.sum(axis=1)
    if not count.all():
        raise NotCheckableError("A series has no value in these rows.")
    if metric == "mape" and (observed == 0).any():
        raise NotCheckableError("A percentage error is undefined where an observation is zero.")
    if metric == "rse" and (count <= parameters).any():
        raise NotCheckableError("There are no more observations than parameters.")
    misses = np.abs(observed - predicted)
    if metric in ("mae", "mape"):
        return (misses / np.abs(observed) if metric == "mape" else misses).mean(axis=1, where=seen)
    squares = (misses**2).sum(axis=1, where=seen)
    if metric == "r2":
        return 1 - squares / count / observed.var(axis=1, where=seen)
    if metric == "rse":
        return np.sqrt(squares / (count - parameters))
    if metric == "rmse":
        return np.sqrt(squares / count)
    return squares / count if metric == "mse" else squares


class Error(OfDigits):
    """The printed numbers are the errors of `source` (by default the model) on `series` over `rows`.

    `source` may also be a baseline, "no-change", or a regression method, whose own equations are scored.
    """

    printed: Numbers
    source: str | None = None
    series: Words | None = None
    combine: Literal["each", "mean", "pooled"] = "each"
    metric: Metric = "rmse"
    scale: Literal["plain", "log", "log10"] = "plain"
    rows: str = "all"
    start: Start = "first"
    start_row: Literal["scored", "left-out"] | None = None
    parameters: int | None = Field(default=None, ge=0)

    def starts_from_a_row(self, study: Study) -> bool:
        is_of_a_model = self.source is None or self.source in study.tables.models
        return is_of_a_model and self.start in ("first", "window")

    def ordinary_readings(self, study: Study) -> list[Check]:
        """The row that a trajectory starts from has no error, and authors may not count it."""
        may_be_scored = self.start == "window" or self.rows not in ("test", "after")
        if self.start_row or self.metric == "sse" or not (may_be_scored and self.starts_from_a_row(study)):
            return [self]
        return [self, self.model_copy(update={"start_row": "left-out"})]

    def fit(self, study: Study, source: str) -> _Fit:
        tables = study.tables
        require_start_suits(study, source, self.start)
        if self.start_row and not self.starts_from_a_row(study):
            raise InputError("`start_row` is for a model's trajectory from a row of the data")
        if source in EQUATIONS and source not in {*tables.models, *tables.baselines}:
            if self.scale != "plain":
                raise InputError("a regression is scored on its own equations, so it takes no `scale`")
            fitted = regression(study, source, self.rows)
            return _Fit(fitted.fitted, fitted.dependencies, lambda problem: fitted.free(problem).sum(axis=1))
        observed = series(study, "data", self.rows)
        if self.start_row == "left-out":
            observed = data_after_the_start(study, self.rows, self.start)
        predicted = series(study, source, self.rows, self.start, log=self.scale != "plain")
        if self.scale != "plain":
            log = np.log if self.scale == "log" else np.log10
            observed = observed.then(lambda u: log(np.where(u > 0, u, np.nan)))
            predicted = predicted.then(lambda u: log(u.clip(0)))
        return _Fit(
            lambda problem: (observed.compute(problem), predicted.compute(problem)), predicted.dependencies
        )

    def errors(self, fit: _Fit, columns: list[int], factor: float) -> Quantity:
        if self.metric == "rse" and self.parameters is None and fit.parameters is None:
            raise InputError("`parameters` is missing: a residual standard error needs the number fitted")

        def compute(problem: Problem) -> Array:
            observed, predicted = (part[..., columns] for part in np.broadcast_arrays(*fit.pairs(problem)))
            parameters: Array | int = self.parameters or 0
            if self.parameters is None and fit.parameters:
                each = fit.parameters(problem)[columns]
                parameters = each.sum() if self.combine == "pooled" else each
            if self.combine == "pooled":
                observed, predicted = (part.reshape(len(part), -1, 1) for part in (observed, predicted))
            found = factor * _score(self.metric, observed, predicted, parameters)
            return found.mean(axis=1, keepdims=True) if self.combine == "mean" else found

        return Quantity(compute, fit.dependencies | Dependencies(misfit=self.metric != "r2"))

    def assess(self, study: Study) -> Assessment:
        columns = study.indices(self.series)
        printed = study.printed(self.printed, len(columns) if self.combine == "each" else 1)
        source = self.source or study.model().name
        # A MAPE is in per cent. "12.5%" is read as 0.125, so it is set against the fraction.
        factor = 100 if self.metric == "mape" and not printed[0].text.endswith("%") else 1
        baseline = study.tables.baselines.get(source)
        question = Question(
            self.errors(self.fit(study, source), columns, factor),
            printed,
            labels=[(i,) for i in columns] if self.combine == "each" else (),
            may_be_rmse=self.metric == "rmse" and self.combine != "mean",
            tolerance=baseline.tolerance if baseline else 0,
        )
        idle = self.parameters is not None and self.metric != "rse"
        notes = [f"`parameters` plays no part in the {self.metric}."] if idle else []
        if self.start_row == "left-out":
            notes.append("The row that the trajectory starts from is not scored.")
        return replace(compare(question, study, self.explanations), notes=notes)
