"""Checks against a linear regression on the data: its coefficients, their errors, and what it cannot tell."""

from collections.abc import Callable
from itertools import compress
from typing import Literal

import numpy as np

from nnlv_ref.arrays import Array
from nnlv_ref.audit.checks.base import Check
from nnlv_ref.audit.judging import Question, compare, on_data
from nnlv_ref.audit.printed import Numbers, Words
from nnlv_ref.audit.rounding import Box
from nnlv_ref.audit.scope import Scope
from nnlv_ref.audit.verdicts import NotCheckableError, Outcome, show
from nnlv_ref.audit.vocabulary import equations, free
from nnlv_ref.audit.world import World
from nnlv_ref.estimators import regress, undetermined
from nnlv_ref.model import rhs, split
from nnlv_ref.shooting import minimise


def solve(function: Callable[[Array], Array], wanted: Array, guess: Array) -> Array:
    """The parameters at which a model's coefficients come closest to the wanted ones."""
    return minimise(lambda parameters: function(parameters) - wanted, guess).parameters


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

        model = Box(lambda world: world.coefficients()[..., chosen], scope)
        slopes = (model(np.eye(len(model.inputs))) - model.centre) / model.room[:, None]
        used = slopes.any(axis=1)
        if (
            np.linalg.matrix_rank(slopes[used] * model.room[used, None]) != used.sum()
            or used.sum() != chosen.sum()
        ):
            raise NotCheckableError(
                f"The model has {used.sum()} printed numbers for {chosen.sum()} coefficients, and they do not"
                " match one to one, so a plain regression cannot have given it."
            )

        def coefficients(parameters: Array) -> Array:
            inputs = np.tile(model.printed, (*parameters.shape[:-1], 1))
            inputs[..., used] = parameters
            return model.at(inputs)

        def parameters(world: World) -> Array:
            """The estimate, carried back to the parameters that the paper prints."""
            estimates = fitted(world)
            found = model.printed[used] + (estimates - model.centre) @ np.linalg.inv(slopes[used])
            missed = ~np.isclose(coefficients(found), estimates, 1e-9, 1e-12 * np.abs(estimates).max())
            for k in map(tuple, np.argwhere(missed.any(axis=-1))):  # where parameters enter non-linearly
                found[k] = solve(coefficients, estimates[k], model.printed[used])
            return found

        return compare(Question(parameters, list(compress(model.inputs.values(), used))), scope)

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
        if len(loose := undetermined(u, pattern)):
            shown = f"{len(loose)} of {pattern.sum()} combinations undetermined"
            reason = f"The data leave {shown}. {_flip(scope.species, printed, loose[0], u)}"
            return Outcome("not_checkable", reason, None, len(loose), shown)
        estimate, errors = regress(*equations(world, "log-integral", "all"), pattern)
        clear = (np.abs(estimate) > 2 * errors) & pattern
        against = int((clear & (estimate * printed < 0)).sum())
        verdict = (
            on_data(scope, agrees=not against) if against or (clear == pattern).all() else "not_checkable"
        )
        reason = (
            f"In a log-integral regression, {clear.sum()} of {pattern.sum()} signs are clear at two standard"
            f" errors, and {against} of those differ from the printed ones."
        )
        supported = int(clear.sum()) - against
        return Outcome(verdict, reason, None, supported, f"{supported} of {pattern.sum()} signs supported")


def _flip(species: list[str], printed: Array, change: Array, u: Array) -> str:
    """An example: coefficients with one sign reversed, a cross effect if possible, that fit as well."""
    i = int(np.abs(change).sum(axis=1).argmax())
    movable = np.flatnonzero(np.abs(change[i]) > 1e-3)
    j = max(movable, key=lambda k: (k not in (0, i + 1), abs(printed[i, k])))
    other = printed - 2 * printed[i, j] / change[i, j] * change
    gap = np.nanmax(np.abs(rhs(*split(other), u) - rhs(*split(printed), u)))
    name = f"{species[j - 1]}'s effect on {species[i]}" if j else f"{species[i]}'s growth rate"
    return (
        f"With ({show(other[i])}) as the row of {species[i]}, {name} changes sign, and no derivative at the"
        f" data moves by more than {show(gap, 1)}."
    )
