"""Least squares on a model's trajectories, with its printed numbers as the unknowns."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import compress
from typing import Literal

import numpy as np

from nnlv_ref.audit.errors import NotCheckableError
from nnlv_ref.audit.experiments import Experiment, windows
from nnlv_ref.audit.models import Model
from nnlv_ref.audit.problem import Problem
from nnlv_ref.audit.quantities.series import (
    complete,
    first_seen,
    run_through,
    solver_dependencies,
    start_time,
)
from nnlv_ref.audit.quantity import Dependencies
from nnlv_ref.audit.spec.printed import Digits, Printed, values_of
from nnlv_ref.shooting import misfit
from nnlv_ref.support.arrays import Array
from nnlv_ref.support.least_squares import Minimum, minimise

FitStart = Literal["first", "fitted", "printed"]
EVALUATIONS = 60
START_EVALUATIONS = 6
STOPS_AT = 1e-8  # the relative fall in the loss
NUDGE = 1e-6
MOST_SLOPES = 20_000_000  # residuals times unknowns
AT_ONCE = 256


@dataclass(frozen=True, eq=False)
class TrajectoryFit:
    """Each species' residuals are divided by its entry in `scales`. `fixed` numbers are not estimated."""

    problem: Problem
    model: Model
    window: str
    start: FitStart
    log: bool
    scales: Array
    fixed: Sequence[str] = ()

    @cached_property
    def runs(self) -> list[tuple[Experiment, slice]]:
        return windows(self.problem.experiments, self.window)

    @property
    def dependencies(self) -> Dependencies:
        return solver_dependencies(self.model, self.problem.experiments)

    @property
    def uses_printed_start(self) -> bool:
        return self.start == "printed" or (
            self.start == "fitted" and self.model.printed_start is not None and len(self.runs) == 1
        )

    @cached_property
    def _own_starts(self) -> dict[str, Printed]:
        """A number for each species in each run's start, unless the printed start serves.

        That of a first row is rounded as the data are. One that is to be fitted may be anything.
        """
        starts: dict[str, Printed] = {}
        for k, (run, rows) in enumerate([] if self.uses_printed_start else self.runs):
            fitted = self.start == "fitted"
            state = first_seen(run.u[rows]) if fitted else complete(run.u[rows.start])
            halves = np.where(state > 0, np.inf, 0) if fitted else run.coarse_half[rows.start]
            starts |= {
                f"start {k} {i}": Printed("", value, half)
                for i, (value, half) in enumerate(zip(state, halves))
            }
        return starts

    @cached_property
    def numbers(self) -> dict[str, Printed]:
        """All that the residuals depend on, the model's printed numbers first."""
        printed_start = self.model.start().numbers if self.uses_printed_start else {}
        return {**self.model.numbers, **printed_start, **self._own_starts}

    @cached_property
    def free(self) -> Array:
        """Which of the numbers are estimated."""

        def is_estimated(name: str, number: Printed) -> bool:
            is_unknown = name in self.model.numbers or self.start == "fitted"
            return is_unknown and bool(number.half) and name not in self.fixed

        return np.array([is_estimated(*item) for item in self.numbers.items()], bool)

    @cached_property
    def unknowns(self) -> list[str]:
        """The names of the estimated numbers."""
        return list(compress(self.numbers, self.free))

    @cached_property
    def own(self) -> list[int]:
        """The positions among those of the model's own numbers, as against those of a start."""
        return [k for k, name in enumerate(self.unknowns) if name in self.model.numbers]

    @cached_property
    def printed(self) -> Array:
        """The estimated numbers, as printed or as first guessed."""
        return values_of(list(self.numbers.values()))[self.free]

    def limits(self, digits: Digits) -> Array:
        """What rounding allows the estimated numbers: lowest and highest (2, p)."""
        return np.transpose([number.ends(digits) for number in self.numbers.values()])[:, self.free]

    def _residuals(self, values: Array) -> Array:
        """For values (m, all numbers)."""
        named = dict(zip(self.numbers, values.T))
        problem = self.problem.moved(named)
        first_start = len(self.numbers) - len(self._own_starts)
        starts = values[:, first_start:].reshape(len(values), len(self.runs), -1)
        parts = []
        for k, (run, rows) in enumerate(self.runs):
            if self.uses_printed_start:
                since = start_time(problem, self.model)
                states = run_through(problem, self.model, run, rows, self.model.start().at(named), since)
            else:
                states = run_through(problem, self.model, run, rows, starts[:, k], None)
            residuals = self.misfit(run.u[rows], states)
            parts.append(np.broadcast_to(residuals, (len(values), residuals.shape[-1])))
        return np.hstack(parts)

    def _seen(self, u: Array) -> Array:
        return u > 0 if self.log else np.isfinite(u)

    def misfit(self, u: Array, states: Array) -> Array:
        """Weighted residuals of the cells that were observed."""
        return misfit(u, states, self.log) / np.broadcast_to(self.scales, u.shape)[self._seen(u)]

    def _whole(self, estimates: Array) -> Array:
        values = np.tile(values_of(list(self.numbers.values())), (len(estimates), 1))
        values[:, self.free] = estimates
        return values

    def residuals(self, estimates: Array) -> Array:
        """For estimates (m, p)."""
        parts = np.array_split(self._whole(estimates), -(-len(estimates) // AT_ONCE))
        return np.vstack([self._residuals(part) for part in parts])

    def loss(self, estimate: Array) -> float:
        return float((self.residuals(estimate[None]) ** 2).sum())

    def with_its_best_start(self, estimate: Array) -> Array:
        """The estimate's own numbers, with the start that suits them if that is fitted."""
        if len(self.own) == len(estimate):
            return estimate

        def residuals(starts: Array) -> Array:
            rows = np.tile(estimate, (*starts.shape[:-1], 1))
            rows[..., len(self.own) :] = starts
            return self.residuals(rows.reshape(-1, len(estimate))).reshape(*starts.shape[:-1], -1)

        start = minimise(residuals, self.printed[len(self.own) :], START_EVALUATIONS).parameters
        return np.append(estimate[self.own], start)

    def improvable(self, estimate: Array) -> float:
        """The share of the loss that one Gauss-Newton step would remove: 0 at an optimum."""
        residuals = self.residuals(estimate[None])[0]
        absorbable = np.linalg.qr(self.slopes(estimate))[0]
        return float(((residuals @ absorbable) ** 2).sum() / (residuals**2).sum())

    def slopes(self, estimate: Array) -> Array:
        """Of the residuals: (rows, p)."""
        steps = NUDGE * np.maximum(np.abs(estimate), np.abs(self.printed) + (self.printed == 0))
        found = self.residuals(np.vstack([estimate, estimate + np.diag(steps)]))
        return (found[1:] - found[0]).T / steps

    @cached_property
    def species_of_residuals(self) -> Array:
        return np.concatenate([np.nonzero(self._seen(run.u[rows]))[1] for run, rows in self.runs])

    @property
    def observations(self) -> int:
        return len(self.species_of_residuals)

    @cached_property
    def loss_of_constants(self) -> float:
        """The loss of each species' mean, which any fit should beat."""
        u = np.vstack([run.u[rows] for run, rows in self.runs])
        seen = self._seen(u)
        level = np.exp(np.log(u).mean(axis=0, where=seen)) if self.log else u.mean(axis=0, where=seen)
        return float((self.misfit(u, np.broadcast_to(level, u.shape)) ** 2).sum())

    def minimum(self, guess: Array, limits: Array | None = None) -> Minimum:
        """The nearest local one, within the limits."""
        if self.observations * len(guess) > MOST_SLOPES:
            raise NotCheckableError(f"A refit takes at most {MOST_SLOPES:,} observations times unknowns.")
        bounds = (-np.inf, np.inf) if limits is None else (limits[0], limits[1])
        start = np.clip(guess, *bounds)
        return minimise(
            lambda x: self.residuals(x[None])[0], start, EVALUATIONS, bounds, self.slopes, STOPS_AT
        )

    def slack(self, estimate: Array, digits: Digits, error: float) -> float:
        """How much loss the authors' own optimum could have here, since their data and fixed numbers differ.

        It is the part of those differences that the estimates could absorb. `error` is that of rebuilt data.
        """
        absorbable = np.linalg.qr(self.slopes(estimate))[0]
        of_numbers = np.linalg.norm(self._shifts_by_held_numbers(estimate, digits) @ absorbable, axis=1).sum()
        leverages = (absorbable**2).sum(axis=1)
        of_cells = np.sqrt(2 * leverages @ self._shifts_by_cells(error) ** 2)
        radii = 2 if digits.cut else 1
        return float((radii * (of_numbers + of_cells) + self._of_first_rows(error)) ** 2)

    def disturbance(self, estimate: Array, digits: Digits, error: float) -> float:
        """How far, in all, those same differences could move the residuals."""
        of_numbers = np.linalg.norm(self._shifts_by_held_numbers(estimate, digits), axis=1).sum()
        return float(of_numbers + np.linalg.norm(self._shifts_by_cells(error)) + self._of_first_rows(error))

    def _of_first_rows(self, error: float) -> float:
        return error * np.sqrt(self.loss_of_constants) if self.start == "first" else 0.0

    def _shifts_by_held_numbers(self, estimate: Array, digits: Digits) -> Array:
        """How the residuals move (any, rows) as each number that is not estimated moves by its rounding."""
        radii = np.array([number.radius(digits) for number in self.numbers.values()])
        moves = np.diag(np.where(self.free, 0, radii))
        values = self._whole(estimate[None])
        found = self._residuals(np.vstack([values, values + moves[moves.any(axis=1)]]))
        return found[1:] - found[0]

    def _shifts_by_cells(self, error: float) -> Array:
        """How far each residual moves with its own cell's rounding and error."""
        shifts = [
            self.misfit(run.u[rows], run.u[rows] * (1 + error) + run.coarse_half[rows])
            for run, rows in self.runs
        ]
        return np.concatenate(shifts)

    def under(self, problem: Problem) -> "TrajectoryFit":
        return replace(self, problem=problem)
