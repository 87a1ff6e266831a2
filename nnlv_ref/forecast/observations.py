"""What a model is fitted to: the rows of one or more subjects."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from nnlv_ref.support.arrays import Array
from nnlv_ref.tables.table import fill, input_changes

WIDE_RANGE = 1000  # the ratio of a series' peak to its least positive value
SAME_TIME = 1e-9  # of a step: times that differ by round-off alone


@dataclass(frozen=True)
class Observations:
    """Times `t` (T), states `u` (T, n) with NaN where missing, and inputs `v` (T, k).

    `subject` (T) numbers each row's subject, whose rows lie together in order of time.
    `whole` is what shares add up to, and None for abundances.
    """

    t: Array
    u: Array
    v: Array
    subject: Array
    whole: float | None

    def rows(self, chosen: Array) -> "Observations":
        """The rows that a mask or a list of row numbers chooses."""
        return replace(
            self, t=self.t[chosen], u=self.u[chosen], v=self.v[chosen], subject=self.subject[chosen]
        )

    @property
    def measured(self) -> Array:
        """Whether each row (T) has a value. One without marks a change of input."""
        return np.isfinite(self.u).sum(axis=1) > 0

    @cached_property
    def subject_rows(self) -> list[Array]:
        """The row numbers of each subject."""
        return np.split(np.arange(len(self.t)), np.flatnonzero(np.diff(self.subject)) + 1)

    @property
    def several_subjects(self) -> bool:
        """Whether the rows are of more than one."""
        return len(self.subject_rows) > 1

    @property
    def input_changes(self) -> Array:
        """Whether each row (T) has other inputs than its subject's row before."""
        return input_changes(self.v, self.subject)

    @cached_property
    def filled(self) -> Array:
        """`u` with its gaps filled within each subject."""
        return np.vstack([fill(self.t[rows], self.u[rows], self.whole) for rows in self.subject_rows])

    @cached_property
    def step(self) -> float:
        """The usual time between two rows of one subject."""
        return float(np.median(np.diff(self.t)[np.diff(self.subject) == 0]))

    @cached_property
    def sizes(self) -> Array:
        """The scale (n) of each series: the whole, or else its peak, or 1 if it is always zero."""
        if self.whole:
            return np.full(self.u.shape[1], self.whole)
        peaks = self.filled.max(axis=0)
        return np.where(peaks > 0, peaks, 1.0)

    @cached_property
    def least(self) -> Array:
        """The smallest positive value (n) of each series, or its size if it has none."""
        return np.where(self.u > 0, self.u, self.sizes).min(axis=0)

    @property
    def logarithmic(self) -> bool:
        """Whether these are abundances that typically range too widely to be compared on a plain scale."""
        return not self.whole and bool(np.median(self.sizes / self.least) > WIDE_RANGE)

    @cached_property
    def input_sizes(self) -> Array:
        """The scale (k) of each input."""
        peaks = np.abs(self.v).max(axis=0)
        return np.where(peaks > 0, peaks, 1.0)

    @property
    def regressor_sizes(self) -> Array:
        """The scale (1 + n + k) of [1, u, v], which the columns of [r A B] multiply."""
        return np.concatenate([[1], self.sizes, self.input_sizes])

    def inputs_at(self, t: Array) -> Array:
        """One subject's inputs (..., k) at any times. Each row's hold until the next row."""
        latest_row = np.searchsorted(self.t, t + SAME_TIME * self.step) - 1
        return self.v[np.maximum(latest_row, 0)]

    def integral(self, heights: Array) -> Array:
        """Running sums (T, c) of each interval's length times its height (T - 1, c), within subjects."""
        lengths = np.where(np.diff(self.subject) == 0, np.diff(self.t), 0)
        return np.cumulative_sum(lengths[:, None] * heights, axis=0, include_initial=True)

    def mean_inputs(self, t: Array) -> Array:
        """One subject's mean inputs (..., H, k) between times (..., H + 1), so that no short dose is lost."""
        latest_row = np.maximum(np.searchsorted(self.t, t) - 1, 0)
        totals = (
            self.integral(self.v[:-1])[latest_row] + (t - self.t[latest_row])[..., None] * self.v[latest_row]
        )
        return np.diff(totals, axis=-2) / np.diff(t)[..., None]
