"""Least squares on a model's trajectories, with its printed numbers as the unknowns."""

from collections.abc import Sequence
from functools import cached_property
from typing import Any

import numpy as np

from nnlv_ref.audit.models import Model
from nnlv_ref.audit.problem import MOST_SETTINGS, Experiment, Problem
from nnlv_ref.audit.quantities import series
from nnlv_ref.audit.reasons import NotCheckableError
from nnlv_ref.audit.spec.printed import Digits, Printed, values_of
from nnlv_ref.shooting import misfit
from nnlv_ref.support.arrays import Array, batches
from nnlv_ref.support.least_squares import RELATIVE_STEP, Minimum, central_jacobian, minimise

STEPS = 60
STOPS_AT = 1e-8  # the relative fall in the loss
MOST_SLOPES = 20_000_000  # residuals times unknowns
FLAT = 1e-12  # of the loss of constants: the effect of doubling a number


class TrajectoryFit:
    """The fit that the problem's conventions describe. `fixed` numbers are not estimated.

    `numbers` are all that the residuals depend on, the model's printed ones first, and `free` says which are
    estimated. `unknowns` names those, and `printed` has their values as printed or as first guessed. The
    paper prints those at the positions `own`, and `in_print` has them by name.
    """

    def __init__(
        self, problem: Problem, model: Model, fixed: Sequence[str] = (), noise: Array | None = None
    ) -> None:
        self.problem = problem
        self.model = model
        self.fixed = fixed
        self.noise = noise  # in place of the conventions' weights
        self.runs = problem.windows(None)
        self.start = problem.conventions.get("start")  # None for a curve, and for predictions one step ahead
        self._log = problem.conventions["loss"] == "log"

        # A printed start serves every subject. If the start is fitted, it is that start's estimate.
        uses_printed_start = self.start == "printed" or (self.start == "fitted" and model.printed_start)
        printed_start = model.start().numbers if uses_printed_start else {}
        self._own_starts = self._starts_of_runs() if self.start and not uses_printed_start else {}
        self.numbers = {**model.numbers, **printed_start, **self._own_starts}
        self._values = values_of(list(self.numbers.values()))
        estimable = self.numbers if self.start == "fitted" else model.numbers
        self.unknowns = [name for name, number in estimable.items() if number.half and name not in fixed]
        self.free = np.isin(list(self.numbers), self.unknowns)
        self.printed = self._values[self.free]
        self.in_print = {name: self.numbers[name] for name in self.unknowns if name not in self._own_starts}
        self.own = [self.unknowns.index(name) for name in self.in_print]

        self.observed = np.vstack([self._observed(run, rows) for run, rows in self.runs])
        self.scales = self._scales() if noise is None else noise
        self.species_of_residuals = np.nonzero(np.isfinite(self.observed))[1]
        self.of_species = self.species_of_residuals[:, None] == np.arange(len(self.scales))  # as a mask
        self.observations = len(self.species_of_residuals)

    def _starts_of_runs(self) -> dict[str, Printed]:
        """A number for each species in each run's start.

        That of a first row is rounded as the data are. One that is to be fitted may be anything.
        """
        starts: dict[str, Printed] = {}
        for k, (run, rows) in enumerate(self.runs):
            fitted = self.start == "fitted"
            state = series.first_seen(run.u[rows]) if fitted else series.complete(run.u[rows.start])
            halves = np.where(state > 0, np.inf, 0) if fitted else run.coarse_half[rows.start]
            for species, value, half in zip(self.problem.species, state, halves):
                name = f"start[{species}]" if len(self.runs) == 1 else f"start[{species}] of subject {k + 1}"
                starts[name] = Printed("", value, half)
        return starts

    def limits(self, digits: Digits) -> Array:
        """What rounding allows the estimated numbers: lowest and highest (2, p)."""
        return np.transpose([number.ends(digits) for number in self.numbers.values()])[:, self.free]

    def _observed(self, run: Experiment, rows: slice) -> Array:
        """The rows to be fitted. One that a run starts from is no observation, so it is NaN."""
        u = (run.restored(run.u) if series.is_restored(self.problem) else run.u)[rows].copy()
        if series.is_one_step(self.problem):
            u[1:][np.isnan(u[:-1]).any(axis=1)] = np.nan
        if series.is_one_step(self.problem) or self.start == "first":
            u[0] = np.nan
        return np.where(u > 0, u, np.nan) if self._log else u

    def _scales(self) -> Array:
        """What each species' residuals are divided by."""
        weights = self.problem.conventions.get("weights", "equal")
        if weights in ("mean", "deviation"):
            u = np.vstack([run.u[rows] for run, rows in self.runs])
            scales = (np.mean if weights == "mean" else np.std)(u, axis=0, where=np.isfinite(u))
            return np.where(scales > 0, scales, 1.0)
        return np.array([1.0 if weights == "equal" else weights.get(i, 1.0) for i in self.problem.species])

    def _misfit(self, states: Array) -> Array:
        """Weighted residuals of the cells that were observed."""
        return misfit(self.observed, states, self._log) / self.scales[self.species_of_residuals]

    def _residuals(self, values: Array) -> Array:
        """For values (m, all numbers)."""
        problem = self.problem.moved(dict(zip(self.numbers, values.T)))
        starts = np.split(values[:, len(self.numbers) - len(self._own_starts) :], len(self.runs), axis=1)
        parts = []
        for (run, rows), start in zip(self.runs, starts):
            if series.is_one_step(problem):
                states = series.one_step_ahead(problem, self.model, run, run.u[None, : rows.stop])[:, rows]
            elif start.size:
                states = series.run_through(problem, self.model, run, run.t[rows], start)
            else:
                states = series.from_printed_start(problem, self.model, run, run.t[rows])
            states = series.as_scored(problem, run, states, rows.start, series.is_one_step(problem))
            parts.append(np.broadcast_to(states, (len(values), *states.shape[1:])))
        return self._misfit(np.concatenate(parts, axis=1))

    def _whole(self, estimates: Array) -> Array:
        values = np.tile(self._values, (len(estimates), 1))
        values[:, self.free] = estimates
        return values

    def residuals(self, estimates: Array) -> Array:
        """For estimates (m, p)."""
        parts = batches(len(estimates), self.observed.size, MOST_SETTINGS)
        return np.vstack([self._residuals(self._whole(estimates[part])) for part in parts])

    def loss(self, estimate: Array) -> float:
        return float((self.residuals(estimate[None]) ** 2).sum())

    def slopes(self, estimate: Array) -> Array:
        """Of the residuals: (rows, p)."""
        if self.observations * len(estimate) > MOST_SLOPES:
            raise NotCheckableError(f"A refit takes at most {MOST_SLOPES:,} observations times unknowns.")
        sizes = np.maximum(np.abs(estimate), np.abs(self.printed) + (self.printed == 0))
        return central_jacobian(self.residuals, estimate, RELATIVE_STEP * sizes)

    @cached_property
    def rough_minimum(self) -> Array:
        """One Gauss-Newton step from the printed numbers, which is accurate if they are near it.

        It is NaN if some number has no effect on the fit, since any value would then be an optimum.
        """
        sizes = np.abs(self.printed) + (self.printed == 0)
        slopes = self.slopes(self.printed) * sizes
        step = np.linalg.lstsq(slopes, -self.residuals(self.printed[None])[0])[0]
        is_flat = ((slopes[:, self.own] ** 2).sum(axis=0) < FLAT * self.loss_of_constants).any()
        return np.where(is_flat, np.nan, self.printed + sizes * step)

    def equation_by_equation(self, best: Array) -> "TrajectoryFit | None":
        """If no two series share a number, the fit in which each counts alike. Its optimum is the same."""
        squares = self.residuals(best[None])[0] ** 2 @ self.of_species
        series_moved = (np.abs(self.slopes(best)).T @ self.of_species > 0).sum(axis=1)
        if len(squares) == 1 or not squares.all() or (series_moved > 1).any():
            return None
        return TrajectoryFit(self.problem, self.model, self.fixed, noise=self.scales * np.sqrt(squares))

    @cached_property
    def loss_of_constants(self) -> float:
        """The loss of each species' mean, which any fit should beat."""
        u = self.observed
        seen = np.isfinite(u)
        level = np.exp(np.log(u).mean(axis=0, where=seen)) if self._log else u.mean(axis=0, where=seen)
        return float((self._misfit(np.broadcast_to(level, u.shape)) ** 2).sum())

    def minimum(self, guess: Array, limits: Any = (-np.inf, np.inf)) -> Minimum:
        """The nearest local one, within the limits."""
        return minimise(lambda x: self.residuals(x[None])[0], guess, STEPS, limits, self.slopes, STOPS_AT)

    def disturbances(self, estimate: Array, digits: Digits) -> tuple[float, float]:
        """How far the authors' own data and fixed numbers may move the residuals, and the estimates absorb.

        The second, squared, is how much loss the authors' own optimum could have here.
        """
        radii = np.array([number.radius(digits) for number in self.numbers.values()])
        moves = np.diag(np.where(self.free, 0, radii))
        values = self._whole(estimate[None])
        found = self._residuals(np.vstack([values, values + moves[moves.any(axis=1)]]))
        by_numbers = found[1:] - found[0]
        error = self.problem.data_error
        halves = np.vstack([run.coarse_half[rows] for run, rows in self.runs])
        times_used = 2 if series.is_one_step(self.problem) else 1
        by_cells = times_used * self._misfit(self.observed * (1 + error) + halves)
        by_first_rows = error * np.sqrt(self.loss_of_constants) if self.start == "first" else 0.0

        absorbable = np.linalg.qr(self.slopes(estimate))[0]
        leverages = (absorbable**2).sum(axis=1)
        in_all = np.linalg.norm(by_numbers, axis=1).sum() + np.linalg.norm(by_cells)
        absorbed = np.linalg.norm(by_numbers @ absorbable, axis=1).sum()
        absorbed += np.sqrt(2 * leverages @ by_cells**2)
        return float(in_all + by_first_rows), float((2 if digits.cut else 1) * absorbed + by_first_rows)
