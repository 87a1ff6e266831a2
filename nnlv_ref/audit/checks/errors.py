"""The check of a printed error: of a trajectory, a baseline's forecast or a regression."""

from functools import partial
from typing import Literal

import numpy as np
from pydantic import Field

from nnlv_ref.arrays import Array
from nnlv_ref.audit.checks.base import Check
from nnlv_ref.audit.judging import Explanation, Question, compare
from nnlv_ref.audit.printed import Numbers, Words
from nnlv_ref.audit.scope import Scope
from nnlv_ref.audit.verdicts import NotCheckableError, Outcome
from nnlv_ref.audit.vocabulary import equations, free
from nnlv_ref.audit.world import World, flatten
from nnlv_ref.errors import InputError
from nnlv_ref.estimators import EQUATIONS, regress
from nnlv_ref.metrics import rmse


class Error(Check):
    """The printed numbers are the errors of `source` (by default the model) on `series` over `rows`.

    `source` may also be a baseline, "no-change", or a regression method, whose own equations are scored.
    """

    printed: Numbers
    source: str | None = None
    series: Words | None = None
    combine: Literal["each", "mean", "pooled"] = "each"
    metric: Literal["rmse", "mse", "mae", "mape", "r2", "rse"] = "rmse"
    scale: Literal["plain", "log"] = "plain"
    rows: str = "all"
    start: Literal["first", "window", "printed"] = "first"
    parameters: int | None = Field(default=None, ge=0)
    explanations: list[Literal["rounded-square"]] = []

    def is_regression(self, scope: Scope) -> bool:
        return self.source in EQUATIONS and self.source not in {*scope.inputs.models, *scope.inputs.baselines}

    def pairs(self, world: World) -> tuple[Array, Array]:
        """Observed and predicted series, with NaN where nothing is to be scored."""
        if self.source and self.is_regression(world.scope):
            design, target = equations(world, self.source, self.rows)
            predicted = (design * regress(design, target, free(world))[0][..., None, :, :]).sum(axis=-1)
            return np.where(np.isnan(predicted), np.nan, target), predicted
        rows = world.series.rows(self.rows)
        observed = world.path("data", rows)
        predicted = world.path(self.source or world.scope.model_name(), rows, self.start)
        if self.scale == "log":
            return np.log(np.where(observed > 0, observed, np.nan)), np.log(predicted.clip(0))
        return observed, predicted

    def errors(self, world: World) -> Array:
        scope = world.scope
        columns = [scope.index(name) for name in self.series or scope.species]
        observed, predicted = (part[..., columns] for part in np.broadcast_arrays(*self.pairs(world)))
        if self.combine == "pooled":
            observed, predicted = flatten(observed)[..., None], flatten(predicted)[..., None]
        seen, square = ~np.isnan(observed), rmse(observed, predicted) ** 2
        if not seen.any(axis=-2).all():
            raise NotCheckableError("A series has no value in these rows.")
        if self.metric == "mape" and (observed == 0).any():
            raise NotCheckableError("A percentage error is undefined where an observation is zero.")
        count, miss = seen.sum(axis=-2), np.abs(observed - predicted)
        found = {
            "rmse": lambda: np.sqrt(square),
            "mse": lambda: square,
            "mae": lambda: miss.mean(axis=-2, where=seen),
            "mape": lambda: (miss / np.abs(observed)).mean(axis=-2, where=seen) * self.percent(scope),
            "r2": lambda: 1 - square / observed.var(axis=-2, where=seen),
            "rse": lambda: np.sqrt(square * count / self.spare(world, columns, count)),
        }[self.metric]()
        return found.mean(axis=-1, keepdims=True) if self.combine == "mean" else found

    def percent(self, scope: Scope) -> int:
        """A MAPE is in per cent. "12.5%" is read as 0.125, so it is set against the fraction."""
        return 1 if scope.printed(self.printed)[0].text.endswith("%") else 100

    def spare(self, world: World, columns: list[int], count: Array) -> Array:
        """The residual degrees of freedom."""
        if self.parameters is None and not self.is_regression(world.scope):
            raise InputError("`parameters` is missing: a residual standard error needs the number fitted")
        fitted = (
            free(world)[columns].sum(axis=None if self.combine == "pooled" else 1)
            if self.parameters is None
            else self.parameters
        )
        if (count <= fitted).any():
            raise NotCheckableError("There are no more observations than parameters.")
        return count - fitted

    def judge(self, scope: Scope) -> Outcome:
        printed = scope.printed(
            self.printed, len(self.series or scope.species) if self.combine == "each" else 1
        )
        if self.explanations and (self.metric != "rmse" or self.combine == "mean"):
            raise InputError('"rounded-square" explains a single RMSE only')

        def rounded_first(decimals: int, world: World) -> Array:
            return np.sqrt((self.errors(world) ** 2).round(decimals))

        # The square is taken to have been rounded as the root is printed, which leaves nothing to tune.
        places = round(-np.log10(2 * printed[0].half)) if printed[0].half else 15
        description = f"The root of the mean square rounded to {places} decimals"
        others = [
            Explanation(name, description, partial(rounded_first, places)) for name in self.explanations
        ]
        baseline = scope.inputs.baselines.get(self.source or "")
        return compare(
            Question(self.errors, printed, (), others, tolerance=baseline.tolerance if baseline else 0), scope
        )
