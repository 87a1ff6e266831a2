"""The loss: the weights of its misfits and defects, its form near one guess, and its ridge."""

from dataclasses import dataclass, replace
from functools import cached_property
from itertools import pairwise

import numpy as np
from scipy.linalg import cho_solve_banded, cholesky_banded
from scipy.linalg.lapack import dtbtrs

from nnlv_ref.forecast.estimation.grid import Grid
from nnlv_ref.forecast.model import Flow
from nnlv_ref.support.arrays import Array

NO_PROCESS_NOISE = 0.1  # over the number of rows: small enough that a whole run stays on one trajectory
SHORT_RUN = 10  # rows: a shorter run is held to its trajectory as tightly as one of these
SHORT_INTERVAL = 0.01  # steps: a shorter one has as much process noise
RARE = 30  # below the floor over this, process noise is in proportion to the state again
TINY = 1e-300

ANCHOR = 1e-4  # of one row's information: holds the start of a run where the data leave it open
ROUND_OFF = 1e-13  # added to the diagonal, in proportion, so that the matrix stays positive definite

WIDEST = 2.0  # per step: the prior deviation of growth rates and input effects, and the most for A
WIDTHS = WIDEST * 0.5 ** np.arange(12)
FOLDS = 5  # the most groups of subjects that are held out in turn
# By whether the series are shares. Those never show how one series would fare alone, so they lean more on
# self-limitation. Neither pattern by itself gives an interval that excludes zero.
SELF_LIMITATION = {False: 1.5, True: 3.0}  # deviations by which A's diagonal lies below zero
OWN_COMMON = {False: 1.0, True: 3.0}  # the variance of what its entries have in common, over their own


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


@dataclass(frozen=True)
class Tangent:
    """The model linearised at log states `x` (T, n).

    `defects` (T - 1, n) are each state less where the flow carries the one before. `by_state` (T - 1, n, n)
    and `by_coefficient` (T - 1, n, p) are the derivatives of the latter, for the p coefficients.
    """

    flow: Flow
    x: Array
    defects: Array
    by_state: Array
    by_coefficient: Array


@dataclass(frozen=True)
class Quadratic:
    """The least loss over the states, after a change d of the coefficients: constant + 2 g.d + d.N d."""

    normal: Array
    gradient: Array
    constant: float

    def __call__(self, change: Array) -> float:
        return float(self.constant + (2 * self.gradient + change @ self.normal) @ change)

    def plus(self, other: "Quadratic", times: int = 1) -> "Quadratic":
        """With another added or, if `times` is -1, taken away."""
        pairs = zip(vars(self).values(), vars(other).values())
        return Quadratic(*(own + times * others for own, others in pairs))

    def step(self, damping: float = 0.0) -> Array:
        """The change that minimises it or, with damping, Levenberg and Marquardt's shorter one."""
        return -np.linalg.solve(self.normal + damping * np.diag(self.normal.diagonal()), self.gradient)


class Smoother:
    """The normal equations of a tangent under given weights, which leave a quadratic in the coefficients.

    A state meets only its neighbours in time, so the states' equations are banded. Eliminating them takes
    time in proportion to the rows, and is the Kalman smoother in another form.
    """

    def __init__(self, tangent: Tangent, weights: Weights) -> None:
        self.tangent = tangent
        self.weights = weights
        self.misfits, self.misfit_slopes = weights.misfits(tangent.flow.state(tangent.x))
        self.defects = weights.of_intervals * tangent.defects
        self.carried = weights.of_intervals[:, :, None] * tangent.by_state
        self.factor = cholesky_banded(self._bands(), lower=True, check_finite=False)

    def _bands(self) -> Array:
        count, n = self.misfits.shape
        weight = self.weights.of_intervals[:, :, None]
        # For each row: its diagonal block, the block below that, and zeros into which the bands run on.
        blocks = np.zeros((count, 3 * n, n))
        blocks[:, :n] = self.misfit_slopes.mT @ self.misfit_slopes
        blocks[self.weights.grid.first, :n] += ANCHOR * np.eye(n)
        blocks[:-1, :n] += self.carried.mT @ self.carried
        blocks[1:, :n] += weight**2 * np.eye(n)
        blocks[:-1, n : 2 * n] = -weight * self.carried
        rows = np.arange(2 * n)[:, None] + np.arange(n)  # of each band and series, within those blocks
        bands = blocks[:, rows, np.arange(n)].transpose(1, 0, 2).reshape(2 * n, -1)
        bands[0] *= 1 + ROUND_OFF
        return bands

    def _pull(self, misfits: Array, defects: Array) -> Array:
        """The states' Jacobian, transposed, times residuals.

        `defects` are (T - 1, n, c). Of those c columns, only the last has `misfits` (T, n).
        """
        pull = np.zeros((*misfits.shape, defects.shape[-1]))
        pull[:, :, -1:] = self.misfit_slopes.mT @ misfits[:, :, None]
        pull[1:] += self.weights.of_intervals[:, :, None] * defects
        pull[:-1] -= self.carried.mT @ defects
        return pull.reshape(-1, pull.shape[-1])

    @cached_property
    def _columns(self) -> tuple[Array, Array]:
        """The intervals' [derivatives, residuals] (T - 1, n, p + 1), and the part that states take up."""
        derivatives = -self.weights.of_intervals[:, :, None] * self.tangent.by_coefficient
        intervals = np.concatenate([derivatives, self.defects[:, :, None]], axis=-1)
        taken, _ = dtbtrs(self.factor, self._pull(self.misfits, intervals), uplo="L")
        return intervals, taken

    def quadratic(self, start: int = 0, stop: int | None = None) -> Quadratic:
        """Of all rows, or of those from `start` to before `stop`, which must be whole runs."""
        intervals, taken = self._columns
        count, n = self.misfits.shape
        stop = stop or count
        own = intervals[start : stop - 1].reshape(-1, intervals.shape[-1])
        taken = taken[n * start : n * stop]
        gram = own.T @ own - taken.T @ taken
        return Quadratic(gram[:-1, :-1], gram[:-1, -1], gram[-1, -1] + np.sum(self.misfits[start:stop] ** 2))

    def by_subjects(self) -> list[Quadratic]:
        """The loss of each of a few groups of subjects. None for one subject."""
        subject = self.weights.grid.subject
        starts = np.flatnonzero(np.diff(subject, prepend=-1))
        if len(starts) < 2:
            return []
        groups = np.array_split(starts, min(FOLDS, len(starts)))
        edges = [*(int(group[0]) for group in groups), len(subject)]
        return [self.quadratic(start, stop) for start, stop in pairwise(edges)]

    def state_step(self, misfits: Array, defects: Array) -> Array:
        """The change (T, n) in the states that best removes these residuals."""
        pull = self._pull(misfits, defects[:, :, None])
        return -cho_solve_banded((self.factor, True), pull, check_finite=False).reshape(misfits.shape)

    @property
    def log_determinant(self) -> float:
        """Of the states' normal matrix."""
        return 2 * float(np.log(self.factor[0]).sum())


@dataclass(frozen=True)
class Posterior:
    """The least `loss` with the ridge, and its `normal` matrix.

    `complexity` is log det(normal / penalty): what the marginal likelihood charges for the coefficients.
    """

    loss: float
    normal: Array
    complexity: float


@dataclass(frozen=True)
class Prior:
    """The ridge: a normal prior on coefficients of `shape` (n, 1 + n + k). A has the deviation `width`."""

    shape: tuple[int, int]
    width: float
    shares: bool

    @property
    def mean(self) -> Array:
        """Zero (p), but for each series' effect on itself."""
        return -SELF_LIMITATION[self.shares] * self.width * np.eye(*self.shape, k=1).ravel()

    @cached_property
    def precision(self) -> Array:
        """The inverse (p, p) of its covariance. Effects on others have a common part too."""
        n, columns = self.shape
        of_A = np.tile(np.isin(np.arange(columns), 1 + np.arange(n)), n)
        own = np.eye(n, columns, k=1, dtype=bool).ravel()
        others = of_A & ~own
        shape = np.diag(of_A) + OWN_COMMON[self.shares] * np.outer(own, own) + np.outer(others, others)
        return np.linalg.inv(self.width**2 * shape + WIDEST**2 * np.diag(~of_A))

    def ridge(self, at: Array, variance: float) -> Quadratic:
        """What it adds to a loss whose residuals have this variance, expanded about the coefficients `at`."""
        penalty = variance * self.precision
        offset = at - self.mean
        return Quadratic(penalty, penalty @ offset, float(offset @ penalty @ offset))

    def posterior(self, quadratic: Quadratic, at: Array, variance: float) -> Posterior:
        """Minimise a quadratic, which is expanded about the coefficients `at`, plus the ridge."""
        ridge = self.ridge(at, variance)
        total = quadratic.plus(ridge)
        complexity = np.linalg.slogdet(total.normal)[1] - np.linalg.slogdet(ridge.normal)[1]
        return Posterior(total(total.step()), total.normal, complexity)

    def revised(self, smoother: Smoother, variance: float) -> "Prior":
        """Scored by how well subjects predict those held out or, with only one, by the marginal likelihood.

        The width is a mean weighted by that score. The best is often zero, and then so is every interval.
        """
        at = smoother.tangent.flow.coefficients.ravel()
        everything = smoother.quadratic()
        folds = smoother.by_subjects()

        def deviance(width: float) -> float:
            prior = replace(self, width=width)
            if folds:
                ridged = everything.plus(prior.ridge(at, variance))
                fitted_without = [ridged.plus(fold, times=-1).step() for fold in folds]
                return sum(fold(change) for fold, change in zip(folds, fitted_without)) / variance
            found = prior.posterior(everything, at, variance)
            return found.loss / variance + found.complexity

        deviances = np.array([deviance(width) for width in WIDTHS])
        weights = np.exp((deviances.min() - deviances) / 2)
        return replace(self, width=float(np.sqrt(np.average(WIDTHS**2, weights=weights))))
