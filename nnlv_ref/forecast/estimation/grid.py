"""Observations in the units in which they are fitted: time in steps, and series and inputs of size 1."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from nnlv_ref.forecast.observations import SAME_TIME, Observations
from nnlv_ref.support.arrays import Array

LONGEST_INTERVAL = 1.5  # steps: a longer one gets unobserved rows, so that the solver's steps stay short
LONGEST_GAP = 20  # steps: what follows a longer one starts afresh


@dataclass(frozen=True)
class Grid:
    """Values `y` (T, n) with NaN where unobserved, the same `filled`, and inputs `v` (T, k).

    `lengths` (T - 1) are the intervals in units of `step`, and 0 where a row does not follow from the one
    before. `observed` gives the place here of each row of the observations. `centre` (n) is the mean state.
    """

    y: Array
    filled: Array
    v: Array
    lengths: Array
    subject: Array
    observed: Array
    centre: Array
    step: float
    shares: bool

    @property
    def linked(self) -> Array:
        """Whether each interval (T - 1) joins two rows of one run."""
        return self.lengths > 0

    @cached_property
    def informative(self) -> Array:
        """Which cells (T, n) say something of the noise: not the missing ones, nor zeros among zeros."""
        positive = np.pad(self.filled > 0, [(1, 1), (0, 0)])
        return ~np.isnan(self.y) & (positive[:-2] | positive[1:-1] | positive[2:])

    @property
    def least(self) -> Array:
        """The smallest positive value (n) of each series, and at most 1."""
        return np.where(self.y > 0, self.y, 1).min(axis=0)

    @property
    def first(self) -> Array:
        """Whether each row (T) starts a run."""
        return np.append(True, ~self.linked)


def lay_out(table: Observations, rows: Array) -> Grid:
    """Scale some rows of a table, and put unobserved rows into their long intervals."""
    data = table.rows(rows)
    intervals = np.diff(data.t)
    linked = (np.diff(data.subject) == 0) & (intervals <= LONGEST_GAP * data.step)
    step = max(data.step, float(intervals[linked].mean()) / LONGEST_INTERVAL)
    lengths = np.where(linked, intervals / step, 0)
    parts = np.maximum(np.ceil(lengths / LONGEST_INTERVAL - SAME_TIME), 1).astype(int)
    observed = np.append(0, parts.cumsum())
    source = np.repeat(np.arange(len(data.t)), np.append(parts, 1))

    totals = table.filled[rows].sum(axis=1, keepdims=True) if data.whole else table.sizes
    y = np.full((len(source), data.u.shape[1]), np.nan)
    y[observed] = data.u / totals
    known = table.filled[rows] / totals
    filled = np.column_stack([np.interp(np.arange(len(y)), observed, series) for series in known.T])
    return Grid(
        y=y,
        filled=filled,
        v=data.v[source] / table.input_sizes,
        lengths=np.repeat(lengths / parts, parts),
        subject=data.subject[source],
        observed=observed,
        centre=known.mean(axis=0),
        step=step,
        shares=data.whole is not None,
    )
