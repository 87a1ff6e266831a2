"""The loss near one guess, as a quadratic in the coefficients alone.

A state meets only its neighbours in time, so the states' normal equations are banded. Eliminating them
takes time in proportion to the rows, and is the Kalman smoother in another form.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.linalg import cho_solve_banded, cholesky_banded
from scipy.linalg.lapack import dtbtrs

from nnlv_ref.forecast.estimation.noise import Weights
from nnlv_ref.forecast.flow import Flow
from nnlv_ref.support.arrays import Array

ANCHOR = 1e-4  # of one row's information: holds the start of a run where the data leave it open
ROUND_OFF = 1e-13  # added to the diagonal, in proportion, so that the matrix stays positive definite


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
    """The normal equations of a tangent under given weights."""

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
        """The states' Jacobian, transposed, times residuals of the rows (T, n, c) and the intervals."""
        pull = self.misfit_slopes.mT @ misfits
        pull[1:] += self.weights.of_intervals[:, :, None] * defects
        pull[:-1] -= self.carried.mT @ defects
        return pull.reshape(-1, pull.shape[-1])

    @cached_property
    def _columns(self) -> tuple[Array, Array]:
        """The intervals' [derivatives, residuals] (T - 1, n, p + 1), and the part that states take up."""
        derivatives = -self.weights.of_intervals[:, :, None] * self.tangent.by_coefficient
        intervals = np.concatenate([derivatives, self.defects[:, :, None]], axis=-1)
        rows = np.zeros((*self.misfits.shape, intervals.shape[-1]))
        rows[:, :, -1] = self.misfits
        taken, _ = dtbtrs(self.factor, self._pull(rows, intervals), uplo="L")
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

    def state_step(self, misfits: Array, defects: Array) -> Array:
        """The change (T, n) in the states that best removes these residuals."""
        pull = self._pull(misfits[:, :, None], defects[:, :, None])
        return -cho_solve_banded((self.factor, True), pull, check_finite=False).reshape(misfits.shape)

    @property
    def log_determinant(self) -> float:
        """Of the states' normal matrix."""
        return 2 * float(np.log(self.factor[0]).sum())
