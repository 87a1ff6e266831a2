"""Series in, trained networks out: the layout that the kernel needs, and its compilation."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass

import numpy as np
from numba import njit
from numpy.typing import ArrayLike

from nnlv_ref.arrays import Array
from nnlv_ref.errors import InputError
from nnlv_ref.fast.kernel import descend
from nnlv_ref.fast.lanes import WIDTH

CURVE = 100  # the loss is recorded at most this many times
_descend = njit(nogil=True, error_model="numpy", fastmath={"contract"})(descend)
with suppress(RuntimeError):  # with nowhere to write, each process compiles for itself
    _descend.enable_caching()


@dataclass(frozen=True)
class Trained:
    """For m networks after each stop, `parameters` (m, stops, p) and `outputs` (m, stops, T, n).

    `losses` (m, up to 100) are at even intervals, and `gradient` (m, p) is that of the last epoch.
    """

    parameters: Array
    outputs: Array
    losses: Array
    gradient: Array


def train(
    start: Array,
    sizes: Sequence[int],
    t: Array,
    target: Array,
    rates: ArrayLike,
    epochs: Sequence[int],
    counts: ArrayLike = 1,
) -> Trained:
    """Train each row of `start` (m, p) by full-batch Adam, and stop to look after each number of `epochs`.

    `counts` (m, T) says how often each point is in a network's sample; points that are not cost nothing.
    """
    stops, shape, (m, p), (rows, n) = (
        np.array(epochs, np.int64),
        np.array(sizes, np.int64),
        start.shape,
        target.shape,
    )
    if (1, n, p) != (shape[0], shape[-1], shape[1:] @ (shape[:-1] + 1)) or shape.min() < 1:
        raise InputError(f"layers of sizes {list(sizes)} do not fit the parameters and the series")
    if not all(a < b for a, b in zip([0, *epochs], epochs)) or not epochs:
        raise InputError(f"epochs must be positive and increasing, not {list(epochs)}")
    points = np.zeros((m, rows + -rows % WIDTH, 2 + n))
    points[:, :rows, 0], points[:, :rows, 1], points[:, :rows, 2:] = t, counts, target
    nets, order = np.arange(m)[:, None], np.argsort(points[..., 1] == 0, kind="stable")  # the sample first
    tiles = np.ascontiguousarray(points[nets, order].reshape(m, -1, WIDTH, 2 + n).mT)
    used = tiles[:, :, 1, 0].astype(bool).sum(axis=1)

    parameters, outputs = np.empty((m, len(stops), p)), np.empty((m, len(stops), tiles.shape[1], n, WIDTH))
    losses, gradient = np.empty((m, min(CURVE, stops[-1]))), np.empty((m, p + 1))
    start, rates = np.array(start, float, order="C"), np.full(m, rates, float)
    _descend(start, shape, tiles, used, rates, stops, parameters, outputs, losses, gradient)
    outputs = outputs.mT.reshape(m, len(stops), -1, n)[nets, :, order.argsort()[:, :rows]].swapaxes(1, 2)
    return Trained(parameters, outputs, losses, gradient[:, :p])
