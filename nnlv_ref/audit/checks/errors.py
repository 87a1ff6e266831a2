"""The check of a printed error: of a trajectory, a baseline's forecast or a regression."""

from dataclasses import replace
from typing import Literal

import numpy as np
from pydantic import Field

from nnlv_ref.audit.checks.base import OfDigits, OfSeries, choosing_rows
from nnlv_ref.audit.evidence.comparison import compare
from nnlv_ref.audit.evidence.kinds import Assessment
from nnlv_ref.audit.evidence.question import Question
from nnlv_ref.audit.problem import Problem
from nnlv_ref.audit.quantities.errors import FORMS, Metric, parameters_a_series, score, scored_pair
from nnlv_ref.audit.quantities.regressions import regression
from nnlv_ref.audit.quantity import Dependencies, Quantity, choosing
from nnlv_ref.audit.spec.naming import pick
from nnlv_ref.audit.spec.printed import Numbers, Words
from nnlv_ref.audit.study import Study
from nnlv_ref.estimators import EQUATIONS
from nnlv_ref.support.arrays import Array
from nnlv_ref.support.errors import InputError

SCALES = {"mape": ("plain",), "r2": ("plain", "log")}  # where fewer than all are usual


class Error(OfSeries, OfDigits):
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
    parameters: int | None = Field(default=None, ge=0)

    def errors(self, study: Study, source: str, columns: list[int]) -> Quantity:
        tables = study.tables
        if source not in tables.models and self.start not in (None, "first"):
            raise InputError(f"`start` is for a model's trajectory, and the source is {source}")
        fitted = None
        if source in EQUATIONS and source not in {*tables.models, *tables.baselines}:
            if self.scale != "plain":
                raise InputError("a regression is scored on its own equations, so it takes no `scale`")
            fitted = regression(study, source)
            pair = Quantity(fitted.fitted, fitted.dependencies)
        else:
            pair = scored_pair(study, source, None)
            pair = replace(
                pair, dependencies=pair.dependencies | choosing("scale", *SCALES.get(self.metric, ()))
            )
        if self.metric == "rse" and self.parameters is None and not fitted:
            raise InputError("`parameters` is missing: a residual standard error needs the number fitted")

        def compute(problem: Problem) -> Array:
            observed, predicted = (part[..., columns] for part in pair.compute(problem))
            of_each = np.full(len(columns), parameters_a_series(study, source))
            parameters = fitted.free(problem).sum(axis=1)[columns] if fitted else of_each
            if self.combine == "pooled":
                observed, predicted = (part.reshape(len(part), -1, 1) for part in (observed, predicted))
                parameters = parameters.sum()
            counted = parameters if self.parameters is None else self.parameters
            found = score(self.metric, problem.conventions["form"], observed, predicted, counted)
            return found.mean(axis=1, keepdims=True) if self.combine == "mean" else found

        choices = choosing_rows(study, "all") | choosing("metric") | choosing("form", *FORMS[self.metric])
        return Quantity(compute, pair.dependencies | choices | Dependencies(misfit=self.metric != "r2"))

    def assess(self, study: Study) -> Assessment:
        pick(FORMS[self.metric], self.form or "usual", f"form of the {self.metric}")
        columns = study.indices(self.series)
        printed = study.printed(self.printed, len(columns) if self.combine == "each" else 1)
        if self.metric == "mape" and self.form != "fraction":
            printed = [number.in_per_cent() if number.text.endswith("%") else number for number in printed]
        source = self.source or study.model().name
        baseline = study.tables.baselines.get(source)
        question = Question(
            self.errors(study, source, columns),
            printed,
            labels=[(i,) for i in columns] if self.combine == "each" else (),
            may_be_rmse=self.metric == "rmse" and self.combine != "mean",
            knows_its_unit=self.metric == "mape",
            tolerance=baseline.tolerance if baseline else 0,
        )
        found = compare(question, study, self.explanations)
        form = study.conventions(found.dependencies)["form"]
        is_idle = self.parameters is not None and self.metric != "rse" and form not in ("n-p", "adjusted")
        return replace(found, notes=[f"`parameters` plays no part in the {self.metric}."] if is_idle else [])
