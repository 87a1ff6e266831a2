"""Which rows of a long table to take."""

import math

import numpy as np

from nnlv_ref.forecast.observations import Observations
from nnlv_ref.support.arrays import Array

WORK = 400_000  # rows x series x coefficients: the size of the Jacobian
FEWEST_ROWS = 500  # that are taken however many series there are
MOST_ROWS = 3000
ROWS_A_SWING = 4  # that thinning leaves in the time that a series takes to move by its deviation
ROWS_A_SUBJECT = 6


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
