"""The functions that a spec's expressions may call. docs/specs.md lists them."""

from collections.abc import Callable
from typing import Any

import numpy as np

from nnlv_ref.arrays import Array
from nnlv_ref.audit.expressions import evaluate
from nnlv_ref.audit.naming import pick
from nnlv_ref.audit.verdicts import NotCheckableError
from nnlv_ref.audit.world import World, stack
from nnlv_ref.errors import InputError
from nnlv_ref.estimators import EQUATIONS, regress
from nnlv_ref.metrics import rmse
from nnlv_ref.model import split
from nnlv_ref.stability import equilibrium


def root(world: World, model: str | None = None, present: list[int] | None = None) -> Array:
    """The equilibrium (..., n) at which the species in `present`, by default all, are not zero."""
    r, A = split(world.numeric().coefficients(model))
    index, u = present or list(range(r.shape[-1])), np.zeros(r.shape)
    block = A[..., index, :][..., index]
    if not world.move and np.linalg.matrix_rank(block) < len(index):
        raise NotCheckableError("The interaction matrix is singular, so there is no isolated equilibrium.")
    u[..., index] = equilibrium(r[..., index], block)
    return u


def free(world: World) -> Array:
    """The entries of [r A] that the claim's model estimates: all but its exact zeros."""
    scope = world.scope
    if scope.model is None and len(scope.inputs.models) != 1:
        return np.ones((len(scope.species), len(scope.species) + 1), bool)
    nudged = World(scope, move=lambda _, printed: printed.value + printed.half / np.pi)
    return nudged.coefficients() != 0


def equations(world: World, method: str, rows: str) -> tuple[Array, Array]:
    """The design and target of a regression on a window of the data."""
    window = world.series.rows(rows)
    return EQUATIONS[pick(EQUATIONS, method, "method")](world.series.t[window], world.path("data", window))


def calculate(expressions: list[str], world: World) -> Array:
    """The values (..., k) of expressions in a world."""
    found = stack(_calculate(world, expression) for expression in expressions)
    if not world.move and np.isnan(found).any():
        raise InputError(f"{expressions[np.isnan(found).argmax()]!r} has no value")
    return found


def _calculate(world: World, expression: str) -> Any:
    index = world.scope.index

    def column(source: str, species: str, rows: str) -> Array:
        series = world.path(source, world.series.rows(str(rows)))
        return series.sum(axis=-1) if species == "*" else series[..., index(species)]

    def error(source: Any, species: str = "*", rows: str = "all") -> Array:
        window = world.series.rows(str(rows))
        predicted = (
            world.path(source, window) if isinstance(source, str) else np.asarray(source)[..., None, None]
        )
        errors = rmse(world.path("data", window), predicted)
        return errors.mean(axis=-1) if species == "*" else errors[..., index(species)]

    def turns(source: str, species: str, rows: str = "all") -> Array:
        signs = np.sign(np.diff(column(source, species, rows)))
        latest = np.maximum.accumulate(np.where(signs != 0, np.arange(signs.shape[-1]), 0), axis=-1)
        heading = np.take_along_axis(signs, latest, -1)  # a flat stretch keeps the direction before it
        return (heading[..., 1:] * heading[..., :-1] < 0).sum(axis=-1)

    def regression(part: int, method: str, i: str, j: str | None) -> Array:
        fitted = regress(*equations(world, method, "train"), free(world))[part]
        return fitted[..., index(i), 0 if j is None else index(j) + 1]

    functions: dict[str, Callable[..., Any]] = {
        "r": lambda i, model=None: world.coefficients(model)[..., index(i), 0][()],
        "A": lambda i, j, model=None: world.coefficients(model)[..., index(i), index(j) + 1][()],
        "root": lambda i, model=None: root(world, model)[..., index(i)],
        "value": lambda source, species, row: column(source, species, row)[..., 0],
        "lowest": lambda source, species, rows="all": np.nanmin(column(source, species, rows), axis=-1),
        "highest": lambda source, species, rows="all": np.nanmax(column(source, species, rows), axis=-1),
        "count": lambda rows="all": np.float64(len(world.series.t[world.series.rows(str(rows))])),
        "estimate": lambda method, i, j=None: regression(0, method, i, j),
        "stderr": lambda method, i, j=None: regression(1, method, i, j),
        "mean": lambda x, *rest: sum(rest, x) / (1 + len(rest)),
        "rmse": error,
        "turns": turns,
    }
    return evaluate(expression, world.named, world.maths | functions, world.constant)
