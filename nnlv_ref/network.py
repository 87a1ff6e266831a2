"""The network that maps time to states, in autograd (crypto Eq. 5-11, telecom Eq. 3-10).

A layer is (W, b), with W of shape (out, in). Leading axes on W and b run several networks at once.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import pairwise
from math import sqrt

import autograd.numpy as np
from autograd import grad, make_jvp
from autograd.misc.optimizers import adam, sgd
from numpy.typing import ArrayLike

from nnlv_ref.support.arrays import Array

Layers = list[tuple[Array, Array]]

ACTIVATIONS = {
    "tanh": np.tanh,
    "sigmoid": lambda z: (1 + np.tanh(z / 2)) / 2,  # 1 / (1 + e^-z), in a form that cannot overflow
    "relu": lambda z: z * (z > 0),
}
OPTIMISERS = {
    "adam": adam,  # telecom Eq. 15-17
    "descent": partial(sgd, mass=0),  # telecom Eq. 14
}
CURVE = 100  # a training's loss is recorded at most this many times


@dataclass(frozen=True)
class Trained:
    """For m networks after each stop, `parameters` (m, stops, p) and `outputs` (m, stops, T, n).

    `losses` (m, up to 100) are at even intervals, and `gradient` (m, p) is that of the last epoch.
    """

    parameters: Array
    outputs: Array
    losses: Array
    gradient: Array


def output(layers: Layers, t: Array, activation: str = "tanh") -> Array:
    """The series (..., T, n) at times t. The last layer is linear."""
    a = t[:, None]
    for depth, (W, b) in enumerate(layers, 1):
        z = a @ np.swapaxes(W, -1, -2) + b[..., None, :]
        a = ACTIVATIONS[activation](z) if depth < len(layers) else z
    return a


def output_and_derivative(layers: Layers, t: Array, activation: str = "tanh") -> tuple[Array, Array]:
    """The output and its exact time derivative (crypto Algorithm 1, step 16)."""
    return make_jvp(lambda t: output(layers, t, activation))(t)(np.ones(len(t)))


def loss(layers: Layers, t: Array, target: Array, activation: str = "tanh") -> float:
    """Half the summed squared error (telecom Eq. 10)."""
    return np.sum((output(layers, t, activation) - target) ** 2) / 2


def gradient(layers: Layers, t: Array, target: Array, activation: str = "tanh") -> Layers:
    """The gradient of `loss`, shaped like the layers."""
    return grad(loss)(layers, t, target, activation)


def train(
    layers: Layers,
    t: Array,
    target: Array,
    rate: float,
    epochs: int,
    activation: str = "tanh",
    optimiser: str = "adam",
    callback: Callable[[Layers, int, Layers], None] | None = None,
) -> Layers:
    """One step an epoch, on all the points. Before each, `callback` gets the layers, epoch and gradient."""
    return OPTIMISERS[optimiser](
        lambda now, _: gradient(now, t, target, activation), layers, callback, epochs, step_size=rate
    )


def unflatten(parameters: Array, sizes: Sequence[int]) -> Layers:
    """Layers as views of flat parameters (..., p), which hold each neuron's weights and then its bias."""
    layers = []
    start = 0
    for inputs, outputs in pairwise(sizes):
        end = start + outputs * (inputs + 1)
        block = parameters[..., start:end].reshape(*parameters.shape[:-1], outputs, inputs + 1)
        layers.append((block[..., :-1], block[..., -1]))
        start = end
    return layers


def flatten(layers: Sequence[tuple[ArrayLike, ArrayLike]]) -> Array:
    """The flat parameters of one network."""
    return np.concatenate([np.column_stack(layer).ravel() for layer in layers])


def initial(sizes: Sequence[int], scale: float | None, rng: np.random.Generator, count: int = 1) -> Array:
    """Flat parameters (count, p): zero biases and normal weights.

    Both papers say only that the weights start small. `scale` is their standard deviation; None takes
    Glorot's, sqrt(2 / (in + out)).
    """
    parameters = np.zeros((count, sum(outputs * (inputs + 1) for inputs, outputs in pairwise(sizes))))
    for W, _ in unflatten(parameters, sizes):
        W[:] = rng.normal(0, scale or sqrt(2 / sum(W.shape[1:])), W.shape)
    return parameters
