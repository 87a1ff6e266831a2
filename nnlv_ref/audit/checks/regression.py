"""Checks against a linear regression on the data: its coefficients, their errors, and what it cannot tell."""

from typing import Literal

import numpy as np

from nnlv_ref.arrays import Array
from nnlv_ref.audit.checks.base import Check
from nnlv_ref.audit.judging import Question, compare
from nnlv_ref.audit.printed import Numbers, Words
from nnlv_ref.audit.rounding import Box
from nnlv_ref.audit.scope import Scope
from nnlv_ref.audit.verdicts import NotCheckableError, Outcome, Verdict, show
from nnlv_ref.audit.vocabulary import equations, free
from nnlv_ref.audit.world import World, flatten
from nnlv_ref.estimators import regress, undetermined
from nnlv_ref.model import rhs, split
from nnlv_ref.shooting import minimise


class Regression(Check):
    """The model's printed numbers are what `method` gives on the data; or `standard_errors` are their errors.

    `series` keeps to the equations of some species. Standard errors go row by row through [r A], without
    the coefficients fixed at zero.
    """

    method: Literal["integral", "log-integral", "log-difference"]
    rows: str = "train"
    series: Words | None = None
    standard_errors: Numbers | None = None

    def judge(self, scope: Scope) -> Outcome:
        pattern = free(World(scope))
        chosen = (
            pattern
            & np.isin(range(len(pattern)), [scope.index(s) for s in self.series or scope.species])[:, None]
        )

        def fitted(world: World, part: int = 0) -> Array:
            return regress(*equations(world, self.method, self.rows), pattern)[part][..., chosen]

        self.refuse_singular(scope, chosen)
        if self.standard_errors:
            printed = scope.printed(self.standard_errors, int(chosen.sum()))
            return compare(Question(lambda world: fitted(world, 1), printed), scope)

        # The paper prints parameters, so the estimate is carried back to them before digits are compared.
        model = Box(lambda world: world.coefficients()[..., chosen], scope)
        used = (model(np.eye(len(model.inputs))) != model.centre).any(axis=1)
        printed = [number for number, matters in zip(model.inputs.values(), used) if matters]
        if len(printed) != chosen.sum():
            raise NotCheckableError(
                f"The model has {len(printed)} printed numbers for {chosen.sum()} coefficients, so a plain regression cannot have given it."
            )
        values, half = np.array([[number.value, number.half] for number in printed]).T

        def coefficients(parameters: Array) -> Array:
            x = np.zeros((*parameters.shape[:-1], len(used)))
            x[..., used] = (parameters - values) / half
            return model(x.reshape(-1, len(used))).reshape(*parameters.shape[:-1], -1)

        slopes = (coefficients(values + np.diag(half)) - coefficients(values - np.diag(half))) / (
            2 * half[:, None]
        )

        def parameters(world: World) -> Array:
            estimates = fitted(world)
            guess = values + (estimates - model.centre) @ np.linalg.pinv(slopes)
            wrong = ~np.isclose(coefficients(guess), estimates, 1e-10, 1e-12 * np.abs(estimates).max()).all(
                axis=-1
            )
            for k in map(tuple, np.argwhere(wrong)):  # only where the parameters enter non-linearly
                guess[k] = minimise(lambda p: coefficients(p) - estimates[k], values).parameters  # noqa: B023
            return guess

        return compare(Question(parameters, printed), scope)

    def refuse_singular(self, scope: Scope, chosen: Array) -> None:
        design, target = equations(World(scope), self.method, self.rows)
        design = np.broadcast_to(design, (*target.shape, chosen.shape[1]))
        for i in np.flatnonzero(chosen.any(axis=1)):
            X = design[np.isfinite(target[:, i] + design[:, i].sum(axis=1)), i][:, chosen[i]]
            if (
                len(X) < X.shape[1]
                or np.linalg.matrix_rank(X / (np.abs(X).max(axis=0) + 1e-300)) < X.shape[1]
            ):
                raise NotCheckableError(
                    f"The regression for {scope.species[i]} has no unique solution on these data."
                )


class Signs(Check):
    """The data determine the signs of the model's coefficients, so that they can be interpreted."""

    def judge(self, scope: Scope) -> Outcome:
        world = World(scope)
        printed, pattern, u = world.coefficients(), free(world), world.series.u[: world.series.end]
        loose, rebuilt = undetermined(u, pattern), scope.dataset().status == "rebuilt"
        if len(loose):
            change = loose[0]
            i = int(np.abs(change).sum(axis=1).argmax())
            movable = np.flatnonzero(np.abs(change[i]) > 0.1)
            j = max(movable, key=lambda k: (k not in (0, i + 1), abs(printed[i, k])))  # a cross effect if any
            other = printed - 2 * printed[i, j] / change[i, j] * change
            gap = np.nanmax(np.abs(rhs(*split(other), u) - rhs(*split(printed), u)))
            name = (
                f"{scope.species[j - 1]}'s effect on {scope.species[i]}"
                if j
                else f"{scope.species[i]}'s growth rate"
            )
            reason = (
                f"The data leave {len(loose)} of {pattern.sum()} combinations of coefficients undetermined. With the row"
                f" ({show(other[i])}), {name} changes sign, and no derivative at the data moves by more than {show(gap, 1)}."
            )
            shown = f"{len(loose)} of {pattern.sum()} undetermined"
            return Outcome(
                "not_checkable", reason, None, len(loose), shown, (), {"equal_fit": flatten(other)}
            )
        estimate, errors = regress(*equations(world, "log-integral", "all"), pattern)
        clear = (np.abs(estimate) > 2 * errors) & pattern
        against = int((clear & (estimate * printed < 0)).sum())
        verdict: Verdict = "consistent" if rebuilt else "reproduced"
        if against or (clear != pattern).any():
            verdict = "not_checkable" if not against else "not_reproduced" if rebuilt else "contradicted"
        reason = f"In a log-integral regression, {clear.sum()} of {pattern.sum()} signs are clear at two standard errors, and {against} of those differ from the printed ones."
        return Outcome(
            verdict,
            reason,
            None,
            int(clear.sum()) - against,
            f"{clear.sum() - against} of {pattern.sum()} signs supported",
        )
