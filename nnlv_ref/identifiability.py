"""Which changes to the coefficients a series cannot detect, at the precision to which it is written."""

import numpy as np
from numpy.typing import ArrayLike

from nnlv_ref.support.arrays import Array

DECIMALS = 16  # a double holds no more
ROUND_OFF = 1e-12  # of a column's largest value: the error of numbers that were computed, not rounded
SAME = 1e-14  # of a column's largest value: rounding that moves nothing further has changed nothing


def precision(u: Array) -> Array:
    """For each column, half a unit in the last decimal place that it uses, and at least its round-off."""
    largest = np.nanmax(np.abs(u), axis=0)
    moved = np.array([np.nanmax(np.abs(u - u.round(place)), axis=0) for place in range(DECIMALS)])
    half_units = 0.5 * 10.0 ** -np.arange(DECIMALS)[:, None]
    half_unit = np.where(moved <= SAME * largest, half_units, 0).max(axis=0)
    return np.maximum(half_unit, ROUND_OFF * largest)


def undetermined(u: Array, free: ArrayLike = True, v: Array | None = None) -> Array:
    """Changes (k, n, columns) to [r A B] that alter r + Au + Bv by no more than rounding the data would.

    Shares have one a species: add c to r_i and take c from row i of A. Each has largest entry 1.
    """
    n = u.shape[1]
    data = np.column_stack([np.ones(len(u)), u, *([] if v is None else [v])])
    data = data[np.isfinite(data).all(axis=1)]
    error = ROUND_OFF * np.maximum(np.abs(data).max(axis=0, initial=0), 1)  # the constant and v are exact
    if len(data):
        error[1 : n + 1] = precision(data[:, 1 : n + 1])

    shape = n, data.shape[1]
    changes = []
    for i, columns in enumerate(np.broadcast_to(np.asarray(free, bool), shape)):
        present = data[:, 1 + i] != 0
        for direction in _flat_directions(data[present][:, columns] / error[columns]) / error[columns]:
            change = np.zeros(shape)
            change[i, columns] = direction / direction[np.abs(direction).argmax()]
            changes.append(change)
    return np.reshape(changes, (-1, *shape))


def _flat_directions(rows: Array) -> Array:
    """The unit vectors along which the rows' root mean square is at most 1."""
    columns = rows.shape[1]
    padded = np.vstack([rows, np.zeros((columns, columns))])  # so that few rows still give every direction
    _, singular, directions = np.linalg.svd(padded, full_matrices=False)
    return directions[singular <= np.sqrt(len(rows))]
