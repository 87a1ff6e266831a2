"""The rows that are fitted, in the units of the fit: time in steps, and series and inputs of size 1."""

import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from nnlv_ref.forecast.observations import SAME_TIME, Observations
from nnlv_ref.support.arrays import Array

LONGEST_INTERVAL = 1.5  # steps: a longer one gets unobserved rows, so that the solver's steps stay short
LONGEST_GAP = 20  # steps: what follows a longer one starts afresh
WORK = 400_000  # rows x series x coefficients: the size of the Jacobian
FEWEST_ROWS = 500  # that are taken however many series there are
MOST_ROWS = 3000
ROWS_A_SWING = 4  # that thinning leaves in the time that a series takes to move by its deviation
ROWS_A_SUBJECT = 6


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


def affordable_rows(n: int) -> int:
    """How many rows of n series the default estimator takes."""
    return int(np.clip(WORK / (n * n * (n + 1)), FEWEST_ROWS, MOST_ROWS))


def usable_rows(data: Observations, most: int) -> Array:
    """All rows, up to `most`. Otherwise every k-th, as far as the dynamics allow, and then the latest.

    A row at which an input changes is kept. Of very many subjects, evenly spaced ones are taken.
    """
    if len(data.t) <= most:
        return np.arange(len(data.t))
    subjects = data.subject_rows[:: math.ceil(len(data.subject_rows) * ROWS_A_SUBJECT / most)]
    each = most // len(subjects)
    input_changes = data.input_changes
    kept = []
    for rows in subjects:
        needed_stride = math.ceil(len(rows) / each)
        allowed_stride = max(1, _swing(data.filled[rows] / data.sizes) // ROWS_A_SWING)
        on_stride = (rows[-1] - rows) % min(needed_stride, allowed_stride) == 0
        kept.append(rows[on_stride | input_changes[rows]][-each:])
    return np.concatenate(kept)


def _has_moved(u: Array, lag: int) -> bool:
    mean_squared_change = np.mean((u[lag:] - u[:-lag]) ** 2, axis=0)
    return bool(np.median(mean_squared_change - u.var(axis=0)) >= 0)


def _swing(u: Array) -> int:
    """The rows over which a typical series moves by about its standard deviation."""
    lag = 1
    while lag < len(u) / 4 and not _has_moved(u, lag):
        lag = lag * 3 // 2 + 1
    return lag
