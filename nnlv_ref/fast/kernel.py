"""Back-propagation and Adam as the telecom paper writes them (Eq. 11-17), compiled, in float64.

Parameters are flat, as `nnlv_ref.network.unflatten` reads them. Points go through in tiles of WIDTH.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numba import njit
from numpy.typing import ArrayLike

from nnlv_ref.arrays import Array
from nnlv_ref.errors import InputError
from nnlv_ref.fast.lanes import WIDTH, add_total, load, spread, store

BETA1, BETA2, EPSILON = 0.9, 0.999, 1e-8
CURVE = 100  # the loss is recorded about this many times


@njit(forceinline=True)
def tanh(x: Any) -> Any:
    """Nine terms of Lambert's fraction give tanh(x / 4) = p / 4q; two doublings follow. Error below 1e-15."""
    x = min(max(x, -20.0), 20.0)
    s = x * x
    p = x * ((((s + 15840.0) * s + 34594560.0) * s + 19372953600.0) * s + 2258332876800.0)
    q = (((45.0 * s + 221760.0) * s + 242161920.0) * s + 66421555200.0) * s + 2258332876800.0
    p, q = p * q, q * q + 0.0625 * (p * p)
    return p * q / (q * q + 0.25 * (p * p))


@njit(forceinline=True, _nrt=False)
def _backpropagate(
    p: Array, sizes: Array, points: Array, tile: int, a: Array, delta: Array, g: Array
) -> None:
    """Add one tile's gradient to g, and twice its loss to g[-1]. Rows of a and delta are neurons."""
    last = len(sizes) - 1
    row = tile * (2 + sizes[last])  # of `points`: times, counts, then targets
    store(a, 0, load(points, row))
    w, below = 0, 0
    for layer in range(1, last + 1):  # Eq. 3-5
        inputs = sizes[layer - 1]
        for j in range(below + inputs, below + inputs + sizes[layer]):
            z = spread(p, w + inputs)
            for k in range(inputs):
                z = z + spread(p, w + k) * load(a, below + k)
            store(a, j, z)
            w += inputs + 1
        below += inputs
        for j in range(below, below + sizes[layer] * (layer < last)):
            store(a, j, tanh(load(a, j)))
    for j in range(sizes[last]):  # Eq. 10-11
        error = load(a, below + j) - load(points, row + 2 + j)
        store(delta, below + j, error * load(points, row + 1))
        add_total(g, len(p), error * load(delta, below + j))
    for layer in range(last, 0, -1):  # Eq. 12-13
        inputs, here = sizes[layer - 1], below
        w, below = w - sizes[layer] * (inputs + 1), below - inputs
        for j in range(sizes[layer]):
            add_total(g, w + j * (inputs + 1) + inputs, load(delta, here + j))
        for k in range(inputs):
            activation = load(a, below + k)
            back = activation * 0.0
            for j in range(sizes[layer]):
                d = load(delta, here + j)
                add_total(g, w + j * (inputs + 1) + k, d * activation)
                back = back + spread(p, w + j * (inputs + 1) + k) * d
            store(delta, below + k, back * (1.0 - activation * activation))


@njit(cache=True, nogil=True, error_model="numpy", fastmath={"contract"})
def _adam(
    p: Array, sizes: Array, points: Array, rate: float, stops: Array, kept: Array, curve: Array
) -> Array:
    """Train p in place (Eq. 15-17), copy it to `kept` at each stop, and return the last gradient."""
    a, delta = np.zeros((sizes.sum(), WIDTH)), np.zeros((sizes.sum(), WIDTH))
    g, m, v = np.zeros(len(p) + 1), np.zeros(len(p)), np.zeros(len(p))
    decay1, decay2, stop = 1.0, 1.0, 0
    for epoch in range(stops[-1]):
        g.fill(0.0)
        for tile in range(len(points) // (2 + sizes[-1])):
            _backpropagate(p, sizes, points, tile, a, delta, g)
        curve[epoch * len(curve) // stops[-1]] = g[-1] / 2
        decay1, decay2 = decay1 * BETA1, decay2 * BETA2
        step, correction = rate / (1 - decay1), 1 / (1 - decay2)
        for i in range(len(p)):
            m[i] = BETA1 * m[i] + (1 - BETA1) * g[i]
            v[i] = BETA2 * v[i] + (1 - BETA2) * g[i] * g[i]
            p[i] -= step * m[i] / (np.sqrt(v[i] * correction) + EPSILON)
        if epoch + 1 == stops[stop]:
            for i in range(len(p)):
                kept[stop, i] = p[i]
            stop += 1
    return g[:-1]


@dataclass(frozen=True)
class Trained:
    """For m networks: `parameters` (m, stops, p), the `losses` at even intervals, the last `gradient`."""

    parameters: Array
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
    """Train each row of `start` (m, p) by full-batch Adam, and keep it after each number of `epochs`.

    `counts` (m, T) says how often each point is in a network's sample; points that are not cost nothing.
    """
    stops, shape = np.array(epochs, np.int64), np.array(sizes, np.int64)
    fits = start.shape[1] == shape[1:] @ (shape[:-1] + 1) and shape[0] == 1
    if not (fits and target.shape == (len(t), shape[-1]) and (np.diff(stops, prepend=0) > 0).all()):
        raise InputError("sizes must fit the parameters and the series, and epochs must be increasing")
    m, spare = len(start), -len(t) % WIDTH
    points = np.zeros((m, len(t) + spare, 2 + shape[-1]))
    points[:, : len(t), 0], points[:, : len(t), 1], points[:, : len(t), 2:] = t, counts, target
    points = points[np.arange(m)[:, None], np.argsort(points[..., 1] == 0, kind="stable")]
    used = -(-np.count_nonzero(points[..., 1], axis=1) // WIDTH) * points.shape[2]
    tiles = np.ascontiguousarray(points.reshape(m, -1, WIDTH, points.shape[2]).mT).reshape(m, -1, WIDTH)
    kept, curves = np.empty((m, len(stops), start.shape[1])), np.empty((m, min(CURVE, stops[-1])))
    jobs = zip(np.array(start, float, order="C"), tiles, used, np.broadcast_to(rates, m), kept, curves)
    last = [_adam(p, shape, rows[:end], float(rate), stops, *out) for p, rows, end, rate, *out in jobs]
    return Trained(kept, curves, np.array(last))
