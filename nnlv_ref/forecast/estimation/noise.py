"""How far rows may lie from the states, and states from the model."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from nnlv_ref.forecast.estimation.grid import Grid
from nnlv_ref.support.arrays import Array

FLOORS = (1e-6, 0.003, 0.03, 0.3, 3.0)  # from errors in proportion to the value, to errors of one size
PROCESS_NOISES = (0.0, 0.02, 0.05, 0.12, 0.25, 0.5, 1.0, 2.5, 6.0)
NO_PROCESS_NOISE = 0.1  # over the number of rows: small enough that a whole run stays on one trajectory
SHORT_RUN = 10  # rows: a shorter run is held to its trajectory as tightly as one of these
SHORT_INTERVAL = 0.01  # steps: a shorter one has as much process noise
RARE = 30  # below the floor over this, process noise is in proportion to the state again
TINY = 1e-300


@dataclass(frozen=True)
class Noise:
    """Errors of log(u + floor), with a deviation in proportion to each series' `spread` (n).

    `process` is the deviation that the dynamics add in one step, over that of a measurement.
    """

    floor: float
    process: float
    spread: Array


@dataclass(frozen=True)
class Weights:
    """Turns misfits into residuals of equal variance. `u` (T, n) are states near those to be judged."""

    grid: Grid
    noise: Noise
    u: Array

    @cached_property
    def floors(self) -> Array:
        """For each series. One with zeros cannot be measured more finely than its least positive value."""
        has_zeros = (self.grid.y == 0).any(axis=0)
        return np.maximum(self.noise.floor, np.where(has_zeros, self.grid.least, 0))

    @cached_property
    def of_rows(self) -> Array:
        """The weight (T, n) of a difference in log(u + floor): 0 where nothing was observed."""
        weight = (1 + self.noise.floor) / self.noise.spread
        return np.where(np.isnan(self.grid.y), 0.0, weight)

    @cached_property
    def of_intervals(self) -> Array:
        """The weight (T - 1, n) of a difference in log u: 0 between runs."""
        grid = self.grid
        middle = (self.u[1:] + self.u[:-1]) / 2
        precision = (1 + self.noise.floor) * (middle + self.floors / RARE) / (middle + self.floors)
        runs_a_row = min(grid.first.mean(), 1 / SHORT_RUN)
        process = self.noise.process or NO_PROCESS_NOISE * runs_a_row
        lengths = np.maximum(grid.lengths, SHORT_INTERVAL)[:, None]
        deviation = process * self.noise.spread * np.sqrt(lengths)
        return grid.linked[:, None] * precision / deviation

    def misfits(self, u: Array) -> tuple[Array, Array]:
        """The residuals (T, n) of states u against the rows, and their derivatives (T, n, n) by log u."""
        residuals = self.of_rows * np.log((u + self.floors) / (np.nan_to_num(self.grid.y) + self.floors))
        hidden = self.hidden(u)
        visible = np.eye(u.shape[1]) - hidden[:, :, None] * hidden[:, None]
        return np.einsum("tij,tj->ti", visible, residuals), visible * self._slopes(u)[:, None]

    def hidden(self, u: Array) -> Array:
        """The direction (T, n) of residuals that dividing a row by its total hides; zero for abundances."""
        if not self.grid.shares:
            return np.zeros(u.shape)
        slopes = self._slopes(u)
        return slopes / np.maximum(np.linalg.norm(slopes, axis=1, keepdims=True), TINY)

    def _slopes(self, u: Array) -> Array:
        return self.of_rows * u / (u + self.floors)

    @cached_property
    def freedom(self) -> int:
        """How many independent values there are, beyond those that fix the start of each run."""
        seen = self.grid.informative
        seen_in_run = np.logical_or.reduceat(seen, np.flatnonzero(self.grid.first))
        values = seen.sum()
        starts = seen_in_run.sum()
        if self.grid.shares:  # the total fixes one value of each row
            values -= seen.any(axis=1).sum()
            starts -= len(seen_in_run)
        return max(int(values - starts), 2)

    @cached_property
    def log_volume(self) -> float:
        """The log of the factor by which these weights stretch the data, which a likelihood must undo."""
        y = self.grid.y
        volume = np.log(self.of_rows[self.grid.informative] / (y + self.floors)[self.grid.informative]).sum()
        volume += np.log(self.of_intervals[self.grid.linked]).sum()
        if self.grid.shares:
            common = np.linalg.norm(self._slopes(np.nan_to_num(y)), axis=1)
            volume -= np.log(common[common > 0]).sum()
        return float(volume)
