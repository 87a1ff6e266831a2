"""Back-propagation and Adam as the telecom paper writes them (Eq. 11-17), compiled, in float64.

Parameters p are flat, as `nnlv_ref.network.unflatten` reads them. Points go through in tiles of WIDTH.
A tile's rows are times, counts and then targets; the rows of `a` and `delta` are neurons.
"""

from typing import Any

import numpy as np
from numba import njit

from nnlv_ref.arrays import Array
from nnlv_ref.fast.lanes import WIDTH, add_dot, load, spread, store

BETA1, BETA2, EPSILON = 0.9, 0.999, 1e-8
inlined = njit(forceinline=True, _nrt=False)


@inlined
def tanh(x: Any) -> Any:
    """Nine terms of Lambert's fraction give tanh(x / 4) = p / 4q; two doublings follow. Good to 1e-15."""
    x = min(max(x, -20.0), 20.0)
    s = x * x
    p = x * ((((s + 15840.0) * s + 34594560.0) * s + 19372953600.0) * s + 2258332876800.0)
    q = (((45.0 * s + 221760.0) * s + 242161920.0) * s + 66421555200.0) * s + 2258332876800.0
    p, q = p * q, q * q + 0.0625 * (p * p)
    return p * q / (q * q + 0.25 * (p * p))


@inlined
def _forward(p: Array, sizes: Array, tile: Array, a: Array) -> None:
    """Eq. 3-5."""
    store(a, 0, load(tile, 0))
    w, below = 0, 0
    for layer in range(1, len(sizes)):
        inputs, here = sizes[layer - 1], below + sizes[layer - 1]
        for j in range(here, here + sizes[layer]):
            z = spread(p, w + inputs)
            for k in range(inputs):
                z = z + spread(p, w + k) * load(a, below + k)
            store(a, j, z)
            w += inputs + 1
        if layer < len(sizes) - 1:
            for j in range(here, here + sizes[layer]):
                store(a, j, tanh(load(a, j)))
        below = here


@inlined
def _backward(p: Array, sizes: Array, tile: Array, a: Array, delta: Array, sums: Array) -> None:
    """Eq. 10-13: add the tile's gradient to `sums`, and twice its loss to their last row."""
    w, here = len(p), len(a) - sizes[-1]
    for j in range(sizes[-1]):
        error = load(a, here + j) - load(tile, 2 + j)
        store(delta, here + j, error * load(tile, 1))
        add_dot(sums, len(p), error, load(delta, here + j))
    for layer in range(len(sizes) - 1, 0, -1):
        inputs = sizes[layer - 1]
        w, below = w - sizes[layer] * (inputs + 1), here - inputs
        for j in range(sizes[layer]):
            add_dot(sums, w + j * (inputs + 1) + inputs, load(delta, here + j), 1.0)
        for k in range(inputs):
            activation = load(a, below + k)
            back = activation * 0.0
            for j in range(sizes[layer]):
                d = load(delta, here + j)
                add_dot(sums, w + j * (inputs + 1) + k, d, activation)
                back = back + spread(p, w + j * (inputs + 1) + k) * d
            store(delta, below + k, back * (1.0 - activation * activation))
        here = below


def descend(
    start: Array,
    sizes: Array,
    tiles: Array,
    used: Array,
    rates: Array,
    stops: Array,
    parameters: Array,
    outputs: Array,
    losses: Array,
    gradient: Array,
) -> None:
    """Eq. 15-17 for each network, on its first `used` tiles. The last four arrays are filled in."""
    count, n = start.shape[1], sizes[-1]
    a, delta = np.zeros((sizes.sum(), WIDTH)), np.zeros((sizes.sum(), WIDTH))
    sums = np.zeros((count + 1, 4))
    for net in range(len(start)):
        p, g, m, v = start[net].copy(), gradient[net], np.zeros(count), np.zeros(count)
        decay1, decay2, stop = 1.0, 1.0, 0
        for epoch in range(stops[-1]):
            sums.fill(0.0)
            for tile in range(used[net]):
                _forward(p, sizes, tiles[net, tile], a)
                _backward(p, sizes, tiles[net, tile], a, delta, sums)
            for i in range(count + 1):
                g[i] = (sums[i, 0] + sums[i, 2]) + (sums[i, 1] + sums[i, 3])
            losses[net, epoch * losses.shape[1] // stops[-1]] = g[count] / 2
            decay1, decay2 = decay1 * BETA1, decay2 * BETA2
            step, correction = rates[net] / (1 - decay1), 1 / (1 - decay2)
            for i in range(count):
                m[i] = BETA1 * m[i] + (1 - BETA1) * g[i]
                v[i] = BETA2 * v[i] + (1 - BETA2) * g[i] * g[i]
                p[i] -= step * m[i] / (np.sqrt(v[i] * correction) + EPSILON)
            if epoch + 1 == stops[stop]:
                for i in range(count):
                    parameters[net, stop, i] = p[i]
                for tile in range(tiles.shape[1]):
                    _forward(p, sizes, tiles[net, tile], a)
                    for j in range(n):
                        store(outputs[net, stop, tile], j, load(a, len(a) - n + j))
                stop += 1
