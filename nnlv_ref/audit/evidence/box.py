"""The box of all inputs that round to the printed ones: a quantity's range over it, and a witness in it."""

from collections.abc import Sequence
from functools import cached_property

import numpy as np
from scipy.optimize import linprog

from nnlv_ref.audit.evidence.question import Coordinates, Target
from nnlv_ref.audit.intervals import Interval
from nnlv_ref.audit.problem import Experiment, Problem, Quantity
from nnlv_ref.audit.spec.printed import Digits
from nnlv_ref.support.arrays import Array

MOST_CELLS = 600  # that each get a coordinate; more are moved in this many bundles
LARGE_TABLE = 20_000  # cells, beyond which there are a tenth as many bundles
BUNDLE_MARGIN = 1.5  # the slope along a bundle of random signs is on average 0.8 of its cells' joint slope
OPEN = 1 - 1e-6  # a tie rounds one way only, so 0.50 and 0.51 cannot both stand for 0.505
SLOPE_STEP = 0.02
PROBES = 48  # corners, and as many points inside
PARTS_OF_THE_WAY = (0.1, 0.25, 0.5)  # to a corner
MOST_CORNERS = 64  # values whose range is found at the box's corners; that of more is taken as linear
MOST_STEPS = 14
MOST_SETBACKS = 3
RESTARTS = 2
COST_OF_MOVING = 1e-4  # against the target's half-width, so that of two steps the shorter is taken
LEAST_PROGRESS = 0.02
GOOD_PROGRESS = 0.5  # of the miss before: slopes that achieve this serve for the next step too
LARGE_BOX = 400  # coordinates, beyond which a search is not restarted


def _cells(experiments: tuple[Experiment, ...], digits: Digits) -> tuple[Array, Array]:
    """For all the cells, end to end: the coordinate that moves each, and by how much.

    Each has its own; but in a large table, those after the first row share them in bundles.
    """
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
    return owners, shifts


class Box:
    """A point z moves each input by z of its radius: the printed numbers first, and then the data's cells.

    `weights` says how many times further than their coordinate a bundle's cells could move a value.
    """

    def __init__(self, problem: Problem, digits: Digits) -> None:
        self.problem = problem
        self.digits = digits
        self.numbers = {name: number for name, number in problem.numbers.items() if number.radius(digits)}
        self.owners, self.shifts = _cells(problem.experiments, digits)
        sizes = np.bincount(self.owners[self.shifts != 0])
        furthest = 2 if digits.cut else 1
        reaches = [number.reach(digits) for number in self.numbers.values()]
        reaches += [(-1 if size == 1 else -furthest, furthest) for size in sizes]
        self.lower, self.upper = OPEN * np.reshape(reaches, (-1, 2)).T
        of_cells = np.where(sizes > 1, BUNDLE_MARGIN * np.sqrt(sizes), 1)
        self.weights = np.append(np.ones(len(self.numbers)), of_cells)
        self.size = len(self.weights)

    def corner(self, slopes: Array) -> Array:
        """The corners (..., size) at which linear functions with these slopes are largest."""
        return np.where(slopes > 0, self.upper, np.where(slopes < 0, self.lower, 0.0))

    def parameters(self, z: Array) -> dict[str, Array]:
        return {
            name: number.value + number.radius(self.digits) * z[:, k]
            for k, (name, number) in enumerate(self.numbers.items())
        }

    def at(self, z: Array) -> Problem:
        """The problem at the points z (m, size)."""
        parameters = self.parameters(z)
        if not self.shifts.any():
            return self.problem.moved(parameters)
        shifts = z[:, len(self.numbers) + self.owners] * self.shifts
        experiments = self.problem.experiments
        parts = np.split(shifts, np.cumsum([run.u.size for run in experiments])[:-1], axis=1)
        moved = [run.shifted(part.reshape(-1, *run.u.shape)) for run, part in zip(experiments, parts)]
        return self.problem.moved(parameters, tuple(moved))

    def on_intervals(self) -> Problem:
        """The problem with each printed number as an interval."""
        lowest, highest = (self.parameters(end[None]) for end in (self.lower, self.upper))
        return self.problem.moved({name: Interval(lowest[name], highest[name]) + 0.0 for name in lowest})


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

    @cached_property
    def probes(self) -> tuple[Array, Array]:
        """Points all over the box, the same whatever the seed, and the values there."""
        rng = np.random.default_rng(1)
        shape = PROBES, self.box.size
        corners = self.box.corner(rng.normal(size=shape))
        z = np.vstack([corners, rng.uniform(self.box.lower, self.box.upper, shape)])
        return z, self(z)


def response(quantity: Quantity, problem: Problem, digits: Digits) -> Response:
    """The response of a problem's quantity, which is kept with the problem so that its slopes are shared."""
    return problem.once((quantity.compute, digits), lambda: Response(quantity, Box(problem, digits)))


def linearised(response: Response, coordinates: Coordinates, z: Array) -> tuple[Array, Array]:
    """The coordinates (k) of the values at z, and their slopes (k, size)."""
    steps = np.where(z > 0, -SLOPE_STEP, SLOPE_STEP)  # inwards
    if response.quantity.dependencies.stepwise:
        value = coordinates(response(z[None]))[0]
        return value, np.zeros((len(value), len(z)))
    around = np.vstack([z, z + np.diag(steps)])
    found = coordinates(response.box.problem.once((response, z.tobytes()), lambda: response(around)))
    return found[0], (found[1:] - found[0]).T / steps


def extent(response: Response, target: Target) -> Array:
    """The range (k, 2) of each value under rounding, from the corners that its slopes point to.

    It has no ends where rounding admits a singular or diverging system.
    """
    box = response.box
    value, slopes = linearised(response, target.aligned, np.zeros(box.size))
    corners = box.corner(np.nan_to_num(np.vstack([slopes, -slopes])))
    if response.quantity.dependencies.misfit:
        downhill = corners[len(value) :]
        corners = np.vstack([corners, *(part * downhill for part in PARTS_OF_THE_WAY)])
    if response.quantity.dependencies.stepwise:
        found = target.aligned(response.probes[1])
    elif len(value) > MOST_CORNERS:
        found = value + corners @ slopes.T
    else:
        found = target.aligned(response(corners))
    found = np.vstack([value, found])
    unknown = np.any(np.isnan(found), axis=0)[:, None]
    return np.where(unknown, [-np.inf, np.inf], span(found))


def span(values: Array) -> Array:
    """The lowest and highest (k, 2) of several rows of values."""
    return np.column_stack([np.min(values, axis=0), np.max(values, axis=0)])


def hull(ranges: Sequence[Array] | Array) -> Array:
    """The ranges (k, 2) that cover several sets of them."""
    return span(np.concatenate(np.swapaxes(ranges, 1, 2)))


def find_witness(response: Response, target: Target, persist: bool = True) -> Array | None:
    """A point of the box whose values meet the target, or None, which is evidence of nothing.

    The search starts from the printed inputs and then, if it is to `persist`, from the best of the probes.
    """
    origin = np.zeros(response.box.size)
    found = _descend(response, target, origin)
    if found is not None or not (persist and len(origin)):
        return found
    points, values = response.probes
    misses = (target.shortfall(target.aligned(values)) / target.half).max(axis=1)
    for k in np.argsort(misses)[: RESTARTS if len(origin) <= LARGE_BOX else 0]:
        if (found := _descend(response, target, points[k])) is not None:
            return found
    return None


def _descend(response: Response, target: Target, z: Array) -> Array | None:
    """Each step solves the linearised problem within a trust region, which halves after a setback."""
    box = response.box
    values = response(z[None])[0] if z.any() else response.centre
    if target.met(values):
        return z
    if not (box.size and np.isfinite(values).all()):
        return None
    coordinates, goal = target.smooth(values)
    middle = (goal.low + goal.high) / 2
    radius = float((box.upper - box.lower).max())
    least_miss = np.inf
    setbacks = 0
    slopes = None
    for _ in range(MOST_STEPS):
        misses = (middle - coordinates(values)) / goal.half
        miss = np.abs(misses).max()
        if slopes is None or miss > GOOD_PROGRESS * least_miss:
            slopes = linearised(response, coordinates, z)[1] / goal.half[:, None]
        if not (np.isfinite(miss) and np.isfinite(slopes).all()):
            return None
        if miss > least_miss * (1 - LEAST_PROGRESS):
            setbacks += 1
            radius /= 2
        least_miss = min(least_miss, miss)
        step = _step(slopes, misses, np.maximum(box.lower - z, -radius), np.minimum(box.upper - z, radius))
        promised = np.abs(misses - slopes @ step).max()
        if setbacks > MOST_SETBACKS or promised > miss * (1 - LEAST_PROGRESS):
            return None
        z = np.clip(z + step, box.lower, box.upper)
        values = response(z[None])[0]
        if target.met(values):
            return z
    return None


def _step(slopes: Array, misses: Array, lower: Array, upper: Array) -> Array:
    """The bounded step that leaves the worst miss smallest."""
    shortest = np.linalg.lstsq(slopes, misses, rcond=1e-7)[0].clip(lower, upper)
    if np.abs(misses - slopes @ shortest).max() < 0.5:
        return shortest
    # The variables are the step's positive part, its negative part, and the worst miss.
    size = len(lower)
    both = np.hstack([slopes, -slopes])
    constraints = np.hstack([np.vstack([both, -both]), np.full((2 * len(misses), 1), -1.0)])
    costs = np.append(np.full(2 * size, COST_OF_MOVING), 1)
    bounds = np.column_stack([np.zeros(2 * size + 1), np.concatenate([upper, -lower, [np.inf]])])
    solved = linprog(costs, constraints, np.append(misses, -misses), bounds=bounds)
    return solved.x[:size] - solved.x[size:-1] if solved.success else shortest
