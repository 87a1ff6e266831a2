"""A linear regression on the claim's data, and the way from its coefficients to a paper's own numbers."""

from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from functools import partial
from typing import Literal

import numpy as np
from scipy.special import stdtr

from nnlv_ref.audit.intervals import SMALLEST
from nnlv_ref.audit.models import Model
from nnlv_ref.audit.problem import Dependencies, Experiment, Problem, Quantity, choosing
from nnlv_ref.audit.reasons import NotCheckableError
from nnlv_ref.audit.spec.printed import values_of
from nnlv_ref.audit.study import Study
from nnlv_ref.estimators import EQUATIONS, equations, regressors, ridge_penalty
from nnlv_ref.regression import regress, regress_thresholded
from nnlv_ref.support.arrays import Array, batches
from nnlv_ref.support.least_squares import RELATIVE_STEP, central_jacobian
from nnlv_ref.support.messages import pick

Central = Literal["gradient", "gradient-inner", "second-order", "chord", "chord-inner"]
NEWTON_STEPS = 40
SOLVED = 1e-11


@dataclass(frozen=True)
class LinearFit:
    """`estimated` has, for each model that may be meant, the coefficients (n, 1 + n + k) not held at zero."""

    method: str
    window: str | None  # or else the convention `rows`
    inputs: tuple[str, ...]
    estimated: Mapping[str, Array]
    dependencies: Dependencies
    ridge: dict[str, float] = field(default_factory=dict)
    threshold: float = 0.0

    def free(self, problem: Problem) -> Array:
        n = problem.experiments[0].u.shape[1] // (2 if self.dependencies.responses else 1)
        free = np.ones((n, 1 + n + len(self.inputs)), bool)
        pattern = self.estimated.get(problem.conventions.get("model", ""))
        if pattern is not None and not self.threshold:
            free[:, : pattern.shape[1]] = pattern[:, : free.shape[1]]
        return free

    def equations(self, problem: Problem, settings: slice = slice(None)) -> tuple[Array, Array]:
        """The design (m, rows, n or 1, columns) and the target (m, rows, n)."""
        conventions = problem.conventions
        runs = [(run, _kept(problem, run, rows)) for run, rows in problem.windows(self.window)]
        t = np.concatenate([run.t[rows] for run, rows in runs])
        u = np.concatenate([run.observed[settings][:, rows] for run, rows in runs], axis=1)
        v = np.concatenate([run.input_values(self.inputs)[rows] for run, rows in runs])
        if self.dependencies.responses:
            states, responses = np.split(u, 2, axis=-1)
            return regressors(states, v), responses
        subject = np.repeat(range(len(runs)), [len(rows) for _, rows in runs])
        if len(t) <= len(runs):
            raise NotCheckableError("A regression needs two rows of one subject.")
        design, target = equations(self.method, t, u, v, subject)
        if self.method == "central-difference":
            series = [(run.t[rows], run.observed[settings][:, rows]) for run, rows in runs]
            slopes = [_central_differences(t, u, conventions["central"]) for t, u in series if len(t) > 1]
            target = np.concatenate(slopes, axis=1)
        if conventions.get("gaps") == "interval":
            target = np.where(np.isnan(target.sum(axis=-1, keepdims=True)), np.nan, target)
        return design, target

    def solve(self, problem: Problem, design: Array, target: Array) -> tuple[Array, Array]:
        free = self.free(problem)
        penalty = ridge_penalty(len(free), len(self.inputs), **self.ridge)
        if (free == free[0]).all():  # so that species which share a design share its inverse
            free = free[0]
        if self.threshold:
            kept, errors = regress_thresholded(design, target, self.threshold, free, penalty)
            is_fitted_again = problem.conventions.get("last_fit") == "unpenalised"
            return regress(design, target, kept != 0) if is_fitted_again else (kept, errors)
        return regress(design, target, free, penalty)

    def _in_parts(self, problem: Problem) -> Iterator[tuple[Array, Array]]:
        """The equations, for as many settings at a time as memory allows."""
        size = sum(run.u.size for run in problem.experiments) * self.free(problem).shape[1]
        for settings in batches(len(problem.experiments[0].observed), size):
            yield self.equations(problem, settings)

    def _fit(self, problem: Problem, part: int) -> Array:
        return np.concatenate([self.solve(problem, *some)[part] for some in self._in_parts(problem)])

    @property
    def coefficients(self) -> Quantity:
        """[r A B], of shape (m, n, 1 + n + k)."""
        return Quantity(lambda problem: self._fit(problem, 0), self.dependencies)

    def spare(self, problem: Problem) -> tuple[Array, Array]:
        """Each species' equations (n, 1), and how many they are beyond its estimated coefficients."""
        design, target = self.equations(problem, slice(1))
        usable = np.isfinite(target[0] + design[0].sum(axis=-1)).sum(axis=0)[:, None]
        return usable, usable - np.count_nonzero(self.solve(problem, design, target)[0][0], axis=1)[:, None]

    @property
    def standard_errors(self) -> Quantity:
        def compute(problem: Problem) -> Array:
            if problem.conventions["variance"] == "by-series":
                return self._fit(problem, 1)
            usable, spare = self.spare(problem)
            return self._fit(problem, 1) * np.sqrt(spare / usable)

        return Quantity(compute, self.dependencies | choosing("variance", "by-series", "likelihood"))

    @property
    def p_values(self) -> Quantity:
        """Two-sided, against zero."""
        errors = self.standard_errors

        def compute(problem: Problem) -> Array:
            scores = self._fit(problem, 0) / errors.compute(problem)
            return 2 * stdtr(degrees_of_freedom(problem, self.spare(problem)[1]), -np.abs(scores))

        return Quantity(compute, errors.dependencies | choosing("distribution"))

    def fitted(self, problem: Problem) -> tuple[Array, Array]:
        """The target and its fitted values (m, rows, n), with NaN where an equation is dropped."""
        targets = []
        predictions = []
        for design, target in self._in_parts(problem):
            predictions.append((design * self.solve(problem, design, target)[0][:, None]).sum(axis=-1))
            targets.append(np.where(np.isnan(predictions[-1]), np.nan, target))
        return np.concatenate(targets), np.concatenate(predictions)

    def require_unique(self, problem: Problem, species: dict[int, str]) -> None:
        """Without a ridge, the columns of those species' designs must be independent."""
        design, target = (part[0] for part in self.equations(problem))
        free = self.free(problem)
        unpenalised = ridge_penalty(len(free), len(self.inputs), **self.ridge) == 0
        design = np.broadcast_to(design, (*target.shape, free.shape[1]))
        for i, name in species.items():
            usable = np.isfinite(target[:, i] + design[:, i].sum(axis=1))
            if not _are_independent(design[usable, i][:, free[i] & unpenalised]):
                raise NotCheckableError(f"The regression for {name} has no unique solution on these data.")


def degrees_of_freedom(problem: Problem, spare: Array) -> Array:
    """Of Student's t, which with infinitely many is the normal distribution."""
    return spare if problem.conventions.get("distribution") != "normal" else np.full(spare.shape, np.inf)


def _kept(problem: Problem, run: Experiment, rows: slice) -> Array:
    positions = np.arange(len(run.t))[rows]
    drops_rows = problem.conventions.get("gaps") == "row"
    return positions[np.isfinite(run.u[rows].sum(axis=1))] if drops_rows else positions


def _central_differences(t: Array, u: Array, way: Central) -> Array:
    """du/dt of series (m, T, n). The ends are one-sided, or NaN for the "inner" ways."""
    if way.startswith("chord"):
        slopes = np.gradient(u, axis=1) / np.gradient(t)[:, None]
    else:
        has_a_parabola = way == "second-order" and len(t) > 2
        slopes = np.gradient(u, t, axis=1, edge_order=2 if has_a_parabola else 1)
    if way.endswith("inner"):
        slopes[:, [0, -1]] = np.nan
    return slopes


def regression(study: Study, method: str, window: str | None = None) -> LinearFit:
    """The regression with the zeros and the inputs of the model that the claim names, if it names one."""
    method = pick(EQUATIONS, method, "method")
    dependencies = study.data_dependencies() | Dependencies(numerical=True)
    if method == "central-difference":
        dependencies |= choosing("central")
    if any(np.isnan(run.u).any() for rows in study.selections() for run in rows.experiments):
        dependencies |= choosing("gaps")
    if study.model_name is not None:
        model = study.model()
        return LinearFit(method, window, model.inputs, {"": model.estimated()}, dependencies)
    estimated = {}
    for name in study.tables.models:
        with suppress(NotCheckableError):
            if study.model(name).is_lotka_volterra and not study.model(name).estimated().all():
                estimated[name] = study.model(name).estimated()
    if estimated:
        dependencies |= choosing("model", *estimated, "")
    return LinearFit(method, window, tuple(study.data_table.inputs), estimated, dependencies)


class Parameterisation:
    """The `printed` numbers behind the `chosen` cells of [r A B], which they must match one to one.

    It `is_plain` if each is a coefficient as it stands, or its negative; `places` then says which.
    """

    def __init__(self, model: Model, chosen: Array) -> None:
        self.model = model
        self.chosen = chosen
        influence = self._slopes(list(model.numbers), values_of(list(model.numbers.values())))
        self.names = [name for name, row in zip(model.numbers, influence) if row.any()]
        self.printed = [model.numbers[name] for name in self.names]
        influence = influence[influence.any(axis=1)]
        in_any_units = influence / np.abs(influence).max(axis=1, keepdims=True, initial=0)
        if not (0 < len(influence) == chosen.sum() and _are_independent(in_any_units)):
            raise NotCheckableError(
                f"The model has {len(self.names)} printed numbers for {chosen.sum()} coefficients, and they"
                " do not match one to one, so a plain regression cannot have given it."
            )
        in_one_place = (np.count_nonzero(influence, axis=1) == 1).all()
        self.is_plain = in_one_place and np.allclose(np.abs(influence.sum(axis=1)), 1)
        self.places = np.abs(influence).argmax(axis=1)
        self._signs = np.sign(influence.sum(axis=1))
        self._as_printed = self._coefficients(self.names, values_of(self.printed)[None])

    def solve(self, estimates: Array) -> Array:
        """The numbers (m, k) that give these coefficients, or NaN. Newton's method, on the first's slopes."""
        if self.is_plain:
            return values_of(self.printed) + self._signs * (estimates - self._as_printed)[:, self.places]
        values = np.tile(values_of(self.printed), (len(estimates), 1))
        for _ in range(NEWTON_STEPS):
            misses = estimates - self._coefficients(self.names, values)
            close = (np.abs(misses) <= SOLVED * (np.abs(estimates) + np.abs(values).min())).all(axis=1)
            if close.all() or not np.isfinite(values[0]).all():
                break
            step = misses @ np.linalg.pinv(self._slopes(self.names, values[0]), rtol=0)
            # A long step could cross a pole, as of r / K.
            values = values + np.clip(step, -np.abs(values) / 2, np.abs(values))
        return np.where(close[:, None], values, np.nan)

    def _coefficients(self, names: list[str], values: Array) -> Array:
        found = self.model.coefficients(dict(zip(names, values.T)))[:, self.chosen]
        return np.broadcast_to(found, (len(values), self.chosen.sum()))

    def _slopes(self, names: list[str], values: Array) -> Array:
        """Of the coefficients, at one setting: (names, k)."""
        steps = RELATIVE_STEP * (np.abs(values) + [self.model.numbers[name].half for name in names])
        return central_jacobian(partial(self._coefficients, names), values, steps).T


def _are_independent(columns: Array) -> bool:
    """Whatever their units."""
    scaled = columns / np.abs(columns).max(axis=0, initial=SMALLEST)
    return bool((np.linalg.matrix_rank(scaled) if scaled.size else 0) == columns.shape[1])
