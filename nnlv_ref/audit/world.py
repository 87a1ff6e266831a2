"""The paper's inputs with each one moved within its rounding, and the series that follow from them.

A check is written once, against a World. The same code then runs on the printed values, on a batch of
moved ones (leading axes), and on intervals, according to what `move` returns.
"""

from collections.abc import Callable, Iterable
from functools import cached_property, partial
from typing import Any

import numpy as np

from nnlv_ref.arrays import Array, spacing
from nnlv_ref.audit import rivals
from nnlv_ref.audit.datasets import Series
from nnlv_ref.audit.expressions import evaluate, names_in
from nnlv_ref.audit.naming import pick
from nnlv_ref.audit.printed import Entry, Printed
from nnlv_ref.audit.scope import Scope
from nnlv_ref.audit.sections import Model
from nnlv_ref.audit.verdicts import NotCheckableError
from nnlv_ref.baselines import no_change
from nnlv_ref.errors import InputError, blame
from nnlv_ref.model import simulate, split

Move = Callable[[str, Printed], Any]
MOST_STEPS = 20_000  # in one trajectory


def stack(values: Iterable[Any]) -> Array:
    """Values that may or may not have batch axes, along a new last axis."""
    return np.stack(np.broadcast_arrays(*values), axis=-1)


def flatten(matrices: Array) -> Array:
    """Matrices (..., a, b) as vectors (..., a b)."""
    return matrices.reshape(*matrices.shape[:-2], -1)


def complete(start: Array) -> Array:
    """A starting state, if all of it is known."""
    if np.isnan(start).any():
        raise NotCheckableError("The row that the trajectory starts from has a missing value.")
    return start


class World:
    """One setting of the inputs, on one reading of the data. By default, the values as printed."""

    constant: Callable[[float], Any] = np.float64
    maths: dict[str, Callable[..., Any]] = {
        "abs": lambda x: np.abs(x),
        "exp": lambda x: np.exp(x),
        "log": lambda x: np.log(x),
        "sqrt": lambda x: np.sqrt(x),
        "min": lambda x, *rest: stack([x, *rest]).min(axis=-1),
        "max": lambda x, *rest: stack([x, *rest]).max(axis=-1),
    }

    def __init__(self, scope: Scope, reading: int = 0, move: Move | None = None) -> None:
        self.scope, self.reading, self.move = scope, reading, move
        self.uses_data = False
        self.inputs: dict[str, Printed] = {}  # the rounded ones asked for so far
        self._paths: dict[tuple[str, str, int, int], Array] = {}

    def numeric(self) -> "World":
        """This world, for work that intervals cannot do."""
        return self

    def number(self, name: str, printed: Printed) -> Any:
        """The value that a printed input has here."""
        if printed.half:
            self.inputs[name] = printed
        return self.move(name, printed) if self.move and printed.half else self.constant(printed.value)

    def named(self, name: str, model: str | None = None) -> Any:
        """A parameter of the model (by default the claim's), or an entry of [numbers]."""
        scope, models = self.scope, self.scope.inputs.models
        owner = model or scope.model or (next(iter(models)) if len(models) == 1 else "")
        table = models.get(owner, Model())
        if pick([*table.parameters, *scope.inputs.numbers], name, "name") not in table.parameters:
            return self.number(name, scope.printed(scope.inputs.numbers[name], 1)[0])
        if not (printed := table.parameters[name].literal(table.decimals)):
            raise InputError(f"parameter {name} must be a number")
        return self.number(f"{owner}.{name}", printed)

    def entry(self, model: str, name: str, entry: Entry, decimals: int | None = None) -> Any:
        """A printed number of a model, or arithmetic on its parameters."""
        if printed := entry.literal(decimals):
            return self.number(f"{model}.{name}", printed)
        known = {*self.scope.inputs.models[model].parameters, *self.scope.inputs.numbers}
        if states := (names_in(entry.value) - known) & set(self.scope.species):
            raise NotCheckableError(_outside(model, f"{name} depends on {min(states)}"))
        with blame(f"models.{model}, {name}"):
            return evaluate(entry.value, lambda key: self.named(key, model), self.maths, self.constant)

    def coefficients(self, model: str | None = None) -> Array:
        """[r A] (..., n, n + 1), in the convention r + Au."""
        name, species = self.scope.model_name(model), self.scope.species
        table, cells = self.scope.inputs.models[name], []
        if table.outside:
            raise NotCheckableError(_outside(name, table.outside))
        for i, rate, row in zip(species, table.r, table.A):
            cells.append(self.entry(name, f"r[{i}]", rate, table.decimals))
            effects = [self.entry(name, f"A[{i},{j}]", cell, table.decimals) for j, cell in zip(species, row)]
            cells += effects if table.sign == "r + Au" else [-effect for effect in effects]
        flat = stack(cells)
        if flat.dtype == float and not self.move and not np.isfinite(flat).all():
            raise InputError(f"models.{name}: a coefficient is not a finite number")
        return flat.reshape(*flat.shape[:-1], len(species), -1)

    def printed_start(self, model: str | None = None) -> Array:
        """The starting state (..., n) that the paper prints."""
        name = self.scope.model_name(model)
        start = self.scope.inputs.models[name].start
        if start is None:
            raise NotCheckableError("The starting state is not printed.")
        return stack(self.entry(name, f"start[{i}]", cell) for i, cell in zip(self.scope.species, start))

    @cached_property
    def series(self) -> Series:
        """This world's reading of the data."""
        self.uses_data = True
        return self.numeric().scope.dataset().readings[self.reading]

    @cached_property
    def observed(self) -> Array:
        """The data (..., T, n). Cells of a rounded table move too, except zeros."""
        series = self.series
        if series.half is None:
            return series.u
        cells = stack(
            self.number(f"data[{label},{species}]", Printed(str(value), value, half if value > 0 else 0))
            for label, row in zip(series.labels, series.u)
            for species, value, half in zip(self.scope.species, row, series.half)
        )
        return cells.reshape(*cells.shape[:-1], *series.u.shape)

    def path(self, source: str, rows: slice, start: str = "first") -> Array:
        """The series (..., rows, n) of a source: "data", "no-change", a baseline or a model."""
        inputs = self.scope.inputs
        pick(["data", "no-change", *inputs.baselines, *inputs.models], source, "source")
        if source == "data":
            return self.observed[..., rows, :]
        if source == "no-change":
            return no_change(self.series.u[: max(rows.start, 1)], rows.stop - rows.start)
        if source in inputs.baselines:
            return rivals.path(self.scope, source, self.series, rows)
        first, stop = rows.start if start == "window" else 0, max(rows.stop, self.series.end)
        if (key := (source, start, first, stop)) not in self._paths:
            u0 = self.printed_start(source) if start == "printed" else self.observed[..., first, :]
            r, A = split(self.coefficients(source))
            run = partial(simulate, r, A, complete(u0), self.series.t[first:stop], self.step(source))
            self._paths[key] = (run() if self.move else self.scope.once((*key, self.series), run)).y
        return self._paths[key][..., rows.start - first : rows.stop - first, :]

    def step(self, model: str) -> float:
        """RK4's step: the paper's, or else one so short that halving it changes nothing that is printed."""
        t, declared = self.series.t[: self.series.end], self.scope.inputs.models[model].step
        if declared and np.ptp(t) > MOST_STEPS * declared:
            raise InputError(f"models.{model}: this step needs more than {MOST_STEPS} steps")
        return declared or self.scope.once(
            ("step", model, self.series), lambda: self._converged_step(model, t)
        )

    def _converged_step(self, model: str, t: Array) -> float:
        r, A = split(World(self.scope).coefficients(model))
        u0, step = np.nan_to_num(self.series.u[0]), spacing(t)
        coarse = simulate(r, A, u0, t, step)
        while 4 * np.ptp(t) < MOST_STEPS * step:
            step /= 2
            fine = simulate(r, A, u0, t, step)
            if fine.diverged:
                if step < spacing(t) / 16:  # it is the model that blows up, and not the solver
                    break
            elif np.allclose(coarse.y, fine.y, 1e-6, 1e-9 * fine.y.max()):
                break
            coarse = fine
        return step


def _outside(model: str, why: str) -> str:
    """The reason given for a model that this suite cannot represent."""
    return f"Model {model} is outside the generalized Lotka-Volterra family: {why}."
