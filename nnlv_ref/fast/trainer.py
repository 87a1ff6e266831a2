"""Back-propagation and the optimisers as the telecom paper writes them (Eq. 11-17), compiled, in float64.

Parameters p are flat, as `nnlv_ref.network.unflatten` reads them. Points go through in tiles, which `load`
reads as narrow or wide. Arrays are flat, in rows of the tile's width: a tile's rows are times, counts and
targets, and those of `a` and `delta` are neurons.
"""

from collections.abc import Sequence
from itertools import pairwise
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from nnlv_ref.fast import lanes
from nnlv_ref.fast.compiler import compiled, inlined
from nnlv_ref.fast.lanes import CHUNK, NARROW, VECTOR, WIDE, add_dot, item, store
from nnlv_ref.network import CURVE, Trained
from nnlv_ref.support.arrays import Array
from nnlv_ref.support.messages import InputError

BETA1 = 0.9
BETA2 = 0.999
EPSILON = 1e-8
ACTIVATIONS = "tanh", "sigmoid", "relu"
TANH, SIGMOID, RELU = range(3)
TIME, COUNT, TARGET = range(3)  # the rows of a tile
LAMBERT_RANGE = 1.1  # up to here, the fraction gives tanh to round-off
SATURATED = 20.0  # from here on, tanh rounds to 1


@inlined
def _lambert(x: Any) -> tuple[Any, Any]:
    """tanh x = p / q, by nine terms of Lambert's continued fraction."""
    s = x * x
    p = x * ((((s + 990.0) * s + 135135.0) * s + 4729725.0) * s + 34459425.0)
    q = (((45.0 * s + 13860.0) * s + 945945.0) * s + 16216200.0) * s + 34459425.0
    return p, q


@inlined
def _tanh(x: Any) -> Any:
    """Good to 1e-15. Large arguments are quartered, and tanh 2x = 2 tanh x / (1 + tanh^2 x) is used twice."""
    if not lanes.any_above(x * x, LAMBERT_RANGE**2):
        p, q = _lambert(x)
        return p / q
    p, q = _lambert(0.25 * min(max(x, -SATURATED), SATURATED))
    top = 4.0 * p * q  # tanh(x / 2) = top / (2 bottom)
    bottom = q * q + p * p
    return top * bottom / (bottom * bottom + 0.25 * (top * top))


@inlined
def _activate(z: Any, activation: int) -> Any:
    if activation == RELU:
        return max(z, 0.0)
    if activation == SIGMOID:
        return 0.5 + 0.5 * _tanh(0.5 * z)
    return _tanh(z)


@inlined
def _slope(a: Any, activation: int) -> Any:
    """The activation's derivative, from its value."""
    if activation == RELU:
        return a > 0.0
    if activation == SIGMOID:
        return a * (1.0 - a)
    return 1.0 - a * a


@inlined
def _forward(load: Any, width: int, p: Array, sizes: Array, activation: int, tile: Array, a: Array) -> None:
    """Eq. 3-5."""
    store(a, 0, load(tile, TIME))
    w = 0  # a neuron's first weight
    below = 0  # the first neuron of the layer below
    for layer in range(1, len(sizes)):
        inputs = sizes[layer - 1]
        here = below + inputs
        for j in range(here, here + sizes[layer]):
            z = item(p, w + inputs) + item(p, w) * load(a, below)
            for k in range(1, inputs):
                lanes.keep_rolled()
                z = z + item(p, w + k) * load(a, below + k)
            store(a, j, z)
            w += inputs + 1
        if layer < len(sizes) - 1:
            rest = a[here * width :]  # the last chunk may reach into the next layer, not yet computed
            for chunk in range(-(-sizes[layer] * width // CHUNK)):
                store(rest, chunk, _activate(lanes.load_chunk(rest, chunk), activation))
        below = here


@inlined
def _backward(
    load: Any, p: Array, sizes: Array, activation: int, tile: Array, a: Array, delta: Array, sums: Array
) -> None:
    """Eq. 10-13: add the tile's gradient to `sums`, and twice its loss to their last row."""
    here = len(a) // WIDE - sizes[-1]
    for j in range(sizes[-1]):
        error = load(a, here + j) - load(tile, TARGET + j)
        store(delta, here + j, error * load(tile, COUNT))
        add_dot(sums, len(p), error, load(delta, here + j))
    w = len(p)
    for layer in range(len(sizes) - 1, 0, -1):
        inputs = sizes[layer - 1]
        stride = inputs + 1
        below = here - inputs
        w -= sizes[layer] * stride
        for j in range(sizes[layer]):
            add_dot(sums, w + j * stride + inputs, load(delta, here + j), 1.0)
        if layer == 1:  # time has no delta
            for j in range(sizes[1]):
                add_dot(sums, j * stride, load(delta, here + j), load(a, 0))
            break
        for k in range(inputs):
            source = load(a, below + k)
            add_dot(sums, w + k, load(delta, here), source)
            back = item(p, w + k) * load(delta, here)
            for j in range(1, sizes[layer]):
                lanes.keep_rolled()
                d = load(delta, here + j)
                add_dot(sums, w + j * stride + k, d, source)
                back = back + item(p, w + j * stride + k) * d
            store(delta, below + k, back * _slope(source, activation))
        here = below


@inlined
def _fill_tiles(t: Array, target: Array, counts: Array, tiles: Array) -> tuple[int, int]:
    """Lay out a sample's points. Returns how many tiles they take, and how many of the first are wide."""
    points = 0
    for count in counts:
        points += count != 0
    used = -(-points // WIDE)
    wide = max(0, -(-(points - used * NARROW) // (WIDE - NARROW)))
    tiles.fill(0.0)
    tile = lane = 0
    for row in range(len(t)):
        if counts[row]:
            width = WIDE if tile < wide else NARROW
            tiles[tile, TIME * width + lane] = t[row]
            tiles[tile, COUNT * width + lane] = counts[row]
            for j in range(target.shape[1]):
                tiles[tile, (TARGET + j) * width + lane] = target[row, j]
            lane += 1
            if lane == width:
                tile += 1
                lane = 0
    return used, wide


@inlined
def _predict(
    p: Array, sizes: Array, activation: int, t: Array, tile: Array, a: Array, outputs: Array
) -> None:
    """The network's outputs at every time. `tile` and `a` are scratch space."""
    first_output = len(a) // WIDE - sizes[-1]
    for first in range(0, len(t), NARROW):
        points = min(NARROW, len(t) - first)
        for lane in range(points):
            tile[TIME * NARROW + lane] = t[first + lane]
        _forward(lanes.load_narrow, NARROW, p, sizes, activation, tile, a)
        for lane in range(points):
            for j in range(sizes[-1]):
                outputs[first + lane, j] = a[(first_output + j) * NARROW + lane]


@inlined
def _adam(p: Array, g: Array, m: Array, v: Array, rate: float, decay1: float, decay2: float) -> None:
    """Eq. 15-17. The decays are the betas to the power of the epoch."""
    step = rate / (1 - decay1)
    correction = 1 / (1 - decay2)
    for i in range(len(p)):
        m[i] = BETA1 * m[i] + (1 - BETA1) * g[i]
        v[i] = BETA2 * v[i] + (1 - BETA2) * g[i] * g[i]
        p[i] -= step * m[i] / (np.sqrt(v[i] * correction) + EPSILON)


@inlined
def _descent(p: Array, g: Array, rate: float) -> None:
    """Eq. 14."""
    for i in range(len(p)):
        p[i] -= rate * g[i]


@compiled
def _train(
    start: Array,
    sizes: Array,
    activation: int,
    adam: bool,
    t: Array,
    target: Array,
    counts: Array,
    rates: Array,
    stops: Array,
    parameters: Array,
    outputs: Array,
    losses: Array,
    gradient: Array,
) -> None:
    """Train each network by Adam, or else by plain gradient descent. The last four arrays are filled in."""
    size = start.shape[1]
    neurons = 0
    for width in sizes:
        neurons += width
    a = np.zeros(neurons * WIDE)
    delta = np.zeros(neurons * WIDE)
    sums = np.zeros((size + 1, VECTOR))
    tiles = np.zeros((len(t) // NARROW + 1, (TARGET + sizes[-1]) * WIDE))
    scratch = np.zeros(NARROW)
    for net in range(len(start)):
        used, wide = _fill_tiles(t, target, counts[net], tiles)
        p = start[net].copy()
        g = gradient[net]
        m = np.zeros(size)
        v = np.zeros(size)
        decay1 = decay2 = 1.0
        stop = 0
        for epoch in range(stops[-1]):
            if rates[net] or not epoch:  # at rate 0, every epoch is like the first
                for tile in range(wide):
                    _forward(lanes.load_wide, WIDE, p, sizes, activation, tiles[tile], a)
                    _backward(lanes.load_wide, p, sizes, activation, tiles[tile], a, delta, sums)
                for tile in range(wide, used):
                    _forward(lanes.load_narrow, NARROW, p, sizes, activation, tiles[tile], a)
                    _backward(lanes.load_narrow, p, sizes, activation, tiles[tile], a, delta, sums)
                for i in range(size + 1):
                    g[i] = lanes.take_total(sums, i)
                decay1 *= BETA1
                decay2 *= BETA2
                if adam:
                    _adam(p, g, m, v, rates[net], decay1, decay2)
                else:
                    _descent(p, g, rates[net])
            losses[net, epoch * losses.shape[1] // stops[-1]] = g[size] / 2
            if epoch + 1 == stops[stop]:
                for i in range(size):
                    parameters[net, stop, i] = p[i]
                _predict(p, sizes, activation, t, scratch, a, outputs[net, stop])
                stop += 1


def train(
    start: Array,
    sizes: Sequence[int],
    t: Array,
    target: Array,
    rates: ArrayLike,
    epochs: Sequence[int],
    counts: ArrayLike = 1,
    activation: str = "tanh",
    optimiser: str = "adam",
) -> Trained:
    """Train each row of `start` (m, p) in full batches, and stop to look after each number of `epochs`.

    `counts` (m, T) says how often each point is in a network's sample; points that are not cost nothing.
    """
    networks, size = start.shape
    rows, n = target.shape
    # The kernel checks no bounds.
    needed = sum(outputs * (inputs + 1) for inputs, outputs in pairwise(sizes))
    if (sizes[0], sizes[-1], needed, len(t)) != (1, n, size, rows) or min(sizes) < 1:
        raise InputError(f"layers of sizes {list(sizes)} do not fit the parameters and the series")
    if not len(epochs) or any(earlier >= later for earlier, later in pairwise([0, *epochs])):
        raise InputError(f"epochs must be positive and increasing, not {list(epochs)}")

    parameters = np.empty((networks, len(epochs), size))
    outputs = np.empty((networks, len(epochs), rows, n))
    losses = np.empty((networks, min(CURVE, epochs[-1])))
    gradient_and_loss = np.empty((networks, size + 1))
    _train(
        np.array(start, float, order="C"),
        np.array(sizes, np.int64),
        ACTIVATIONS.index(activation),
        optimiser == "adam",
        np.array(t, float),
        np.array(target, float, order="C"),
        np.full((networks, rows), counts, float),
        np.full(networks, rates, float),
        np.array(epochs, np.int64),
        parameters,
        outputs,
        losses,
        gradient_and_loss,
    )
    return Trained(parameters, outputs, losses, gradient_and_loss[:, :size])
