"""The box of all inputs that round to the printed ones, and a quantity's response over it."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from nnlv_ref.audit.experiments import Experiment
from nnlv_ref.audit.intervals import Interval
from nnlv_ref.audit.problem import Problem
from nnlv_ref.audit.quantity import Quantity
from nnlv_ref.audit.spec.printed import Digits
from nnlv_ref.support.arrays import Array

MOST_CELLS = 600  # that each get a coordinate; more are moved in this many bundles
LARGE_TABLE = 20_000  # cells, beyond which there are a tenth as many bundles
BUNDLE_MARGIN = 1.5  # the slope along a bundle of random signs is on average 0.8 of its cells' joint slope
OPEN = 1 - 1e-6  # a tie rounds one way only, so 0.50 and 0.51 cannot both stand for 0.505
SLOPE_STEP = 0.02
PROBES = 48  # corners, and as many points inside


@dataclass(frozen=True)
class _Cells:
    """How the cells of all experiments, end to end, move: each by `shifts` times its `owners` coordinate."""

    owners: Array
    shifts: Array
    sizes: Array  # the number of cells that each coordinate moves


def _cells(experiments: tuple[Experiment, ...], digits: Digits) -> _Cells:
    """A coordinate for each cell, or in a large table for each first-row cell and each bundle of the rest."""
    halves = [run.coarse_half if digits.coarse else run.half for run in experiments]
    shifts = np.concatenate([np.zeros(0), *(half.ravel() for half in halves)])
    moving = np.flatnonzero(shifts)
    owners = np.zeros(len(shifts), int)
    owners[moving] = np.arange(len(moving))
    if len(moving) > MOST_CELLS:
        rng = np.random.default_rng(0)
        in_first_row = np.concatenate([np.arange(half.size) < half.shape[1] for half in halves])[moving]
        alone = moving[in_first_row]
        bundled = rng.permutation(moving[~in_first_row])
        bundles = MOST_CELLS if len(moving) < LARGE_TABLE else MOST_CELLS // 10
        owners[alone] = np.arange(len(alone))
        owners[bundled] = len(alone) + np.arange(len(bundled)) % bundles
        shifts[bundled] *= rng.choice([-1, 1], len(bundled))
    return _Cells(owners, shifts, np.bincount(owners[moving]))


class Box:
    """A point z moves each input by z of its radius: the printed numbers first, and then the data's cells.

    `weights` says how many times further than their coordinate a bundle's cells could move a value.
    """

    def __init__(self, problem: Problem, digits: Digits) -> None:
        self.problem = problem
        self.digits = digits
        self.numbers = {name: number for name, number in problem.numbers.items() if number.radius(digits)}
        self.cells = _cells(problem.experiments, digits)
        furthest = 2 if digits.cut else 1
        reaches = [number.reach(digits) for number in self.numbers.values()]
        reaches += [(-1 if size == 1 else -furthest, furthest) for size in self.cells.sizes]
        self.lower, self.upper = OPEN * np.reshape(reaches, (-1, 2)).T
        of_cells = np.where(self.cells.sizes > 1, BUNDLE_MARGIN * np.sqrt(self.cells.sizes), 1)
        self.weights = np.append(np.ones(len(self.numbers)), of_cells)

    @property
    def size(self) -> int:
        return len(self.lower)

    @property
    def has_bundles(self) -> bool:
        return bool((self.weights > 1).any())

    def corner(self, slopes: Array) -> Array:
        """The corners (..., size) at which linear functions with these slopes are largest."""
        return np.where(slopes > 0, self.upper, np.where(slopes < 0, self.lower, 0.0))

    def _parameters(self, z: Array) -> dict[str, Array]:
        return {
            name: number.value + number.radius(self.digits) * z[:, k]
            for k, (name, number) in enumerate(self.numbers.items())
        }

    def at(self, z: Array) -> Problem:
        """The problem at the points z (m, size)."""
        parameters = self._parameters(z)
        if not len(self.cells.sizes):
            return self.problem.moved(parameters)
        shifts = z[:, len(self.numbers) + self.cells.owners] * self.cells.shifts
        experiments = self.problem.experiments
        parts = np.split(shifts, np.cumsum([run.u.size for run in experiments])[:-1], axis=1)
        moved = [run.shifted(part.reshape(-1, *run.u.shape)) for run, part in zip(experiments, parts)]
        return self.problem.moved(parameters, tuple(moved))

    def on_intervals(self) -> Problem:
        """The problem with each printed number as an interval."""
        lowest, highest = (self._parameters(end[None]) for end in (self.lower, self.upper))
        return self.problem.moved(
            {name: Interval(lowest[name], highest[name]) + 0.0 for name in self.numbers}
        )

    def settings(self, z: Array) -> dict[str, float]:
        """The printed numbers' values at a point, by name."""
        return {name: float(values[0]) for name, values in self._parameters(z[None]).items()}


class Response:
    """A quantity as a function on a box."""

    def __init__(self, quantity: Quantity, box: Box) -> None:
        self.quantity = quantity
        self.box = box
        self.centre = quantity.at(box.problem)

    def __call__(self, z: Array) -> Array:
        """The values (m, k) at the points z (m, size)."""
        if not (self.box.size and len(z)):
            return np.tile(self.centre, (len(z), 1))
        return self.quantity.over(self.box.problem, lambda part: self.box.at(z[part]), len(z))

    def around(self, z: Array) -> tuple[Array, Array]:
        """A small inward step along each coordinate, and the values (1 + size, k) at z and after each."""
        return self._around(z) if z.any() else self._around_centre

    @cached_property
    def _around_centre(self) -> tuple[Array, Array]:
        return self._around(np.zeros(self.box.size))

    def _around(self, z: Array) -> tuple[Array, Array]:
        steps = np.where(z > 0, -SLOPE_STEP, SLOPE_STEP)
        if self.quantity.dependencies.stepwise:
            return steps, np.tile(self(z[None]), (1 + len(z), 1))
        return steps, self(np.vstack([z, z + np.diag(steps)]))

    @cached_property
    def probes(self) -> tuple[Array, Array]:
        """Points all over the box, the same whatever the seed, and the values there."""
        rng = np.random.default_rng(1)
        shape = PROBES, self.box.size
        z = np.vstack(
            [self.box.corner(rng.normal(size=shape)), rng.uniform(self.box.lower, self.box.upper, shape)]
        )
        return z, self(z)


def response(quantity: Quantity, problem: Problem, digits: Digits) -> Response:
    """The response of a problem's quantity, which is kept with the problem so that its slopes are shared."""
    return problem.once((quantity.compute, digits), lambda: Response(quantity, Box(problem, digits)))
