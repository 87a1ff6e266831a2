"""What a model is fitted to: the rows of one or more subjects, and then any rows of planned inputs."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from nnlv_ref.support.arrays import Array
from nnlv_ref.support.messages import InputError
from nnlv_ref.tables import Table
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
        return Observations(self.t[chosen], self.u[chosen], self.v[chosen], self.subject[chosen], self.whole)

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

    def integral(self, heights: Array) -> Array:
        """Running sums (T, c) of each interval's length times its height (T - 1, c), within subjects."""
        lengths = np.where(np.diff(self.subject) == 0, np.diff(self.t), 0)
        return np.cumulative_sum(lengths[:, None] * heights, axis=0, include_initial=True)

    def inputs_between(self, t: Array, planned: bool) -> Array:
        """One subject's inputs (K, H, k) between times (K, H + 1). Each row's hold until the next row.

        `planned` ones are averaged, so that no short dose is lost. Others stay as they are at the start.
        """
        latest_row = np.maximum(np.searchsorted(self.t, t + SAME_TIME * self.step) - 1, 0)
        if not planned:
            return np.repeat(self.v[latest_row[:, :1]], t.shape[1] - 1, axis=1)
        since_row = (t - self.t[latest_row])[..., None]
        totals = self.integral(self.v[:-1])[latest_row] + since_row * self.v[latest_row]
        return np.diff(totals, axis=-2) / np.diff(t)[..., None]


def read_plan(read: Callable[..., Table], data: Table, subject: str | None) -> Table:
    """A table whose series are the data's inputs at later times. It may lack their column of subjects."""
    if not data.inputs:
        raise InputError("future inputs need inputs in the data, but no column was named as one")
    if subject:
        with suppress(InputError):
            return read(columns=data.inputs, subject=subject)
    return read(columns=data.inputs)


def with_plans(table: Table, subjects: list[Observations], future: Table) -> list[Observations]:
    """Each subject's rows, and then rows of planned inputs alone. A plan without subjects is everyone's."""
    if (blank := np.isnan(future.u).any(axis=1)).any():
        raise InputError(f"the future inputs have an empty cell at {future.place(blank.argmax())}")
    if strangers := [name for name in future.subjects if name not in table.subjects]:
        raise InputError(f"the future inputs name a subject that the data do not have: {strangers[0]!r}")
    if future.clock.is_dated != table.clock.is_dated:
        raise InputError(f"the future inputs' times, such as {future.labels[0]}, are not of the data's kind")
    t = table.clock.count(list(map(future.clock.moment, future.t))) if table.clock.is_dated else future.t

    planned = []
    for k, subject in enumerate(subjects):
        own = np.take(future.subjects, future.subject) == table.subjects[k] if future.subjects else True
        later = own & (t >= subject.t[subject.measured][-1] - SAME_TIME)
        planned.append(_followed_by(subject, t[later], future.u[later]) if later.any() else subject)
    if all(plan is subject for plan, subject in zip(planned, subjects)):
        raise InputError(f"the future inputs end at {future.labels[t.argmax()]}, before the data do")
    return planned


def extrapolation(table: Table, future: Table) -> str:
    """A note, if the plan takes an input outside the range in which the data show its effect."""
    outside = (future.u < table.v.min(axis=0)) | (future.u > table.v.max(axis=0))
    names = ", ".join(repr(name) for name, rows in zip(table.inputs, outside.T) if rows.any())
    return names and f"The plan takes {names} beyond the data's range, where the model only extrapolates."


def _followed_by(subject: Observations, t: Array, v: Array) -> Observations:
    """The plan replaces any inputs that the data give for its times."""
    kept = subject.rows(subject.measured | (subject.t < t[0]))
    u = np.vstack([kept.u, np.full((len(t), kept.u.shape[1]), np.nan)])
    whose = np.full(len(u), kept.subject[0])
    return Observations(np.append(kept.t, t), u, np.vstack([kept.v, v]), whose, kept.whole)
