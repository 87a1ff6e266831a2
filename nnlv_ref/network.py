"""The tanh network that maps time to states, in autograd (crypto Eq. 5-11, telecom Eq. 3-10).

A layer is (W, b), with W of shape (out, in). Leading axes on W and b run several networks at once.
"""

from collections.abc import Sequence
from itertools import pairwise

import autograd.numpy as np
from autograd import grad, make_jvp
from autograd.misc.optimizers import adam

from nnlv_ref.arrays import Array

Layers = list[tuple[Array, Array]]


def output(layers: Layers, t: Array) -> Array:
    """The series (..., T, n) at times t: tanh hidden layers and a linear last one."""
    a = t[:, None]
    for depth, (W, b) in enumerate(layers):
        a = (np.tanh(a) if depth else a) @ np.swapaxes(W, -1, -2) + b[..., None, :]
    return a


def output_and_derivative(layers: Layers, t: Array) -> tuple[Array, Array]:
    """The output and its exact time derivative (crypto Algorithm 1, step 16)."""
    return make_jvp(output, 1)(layers, t)(np.ones(len(t)))


def loss(layers: Layers, t: Array, target: Array) -> float:
    """Half the summed squared error (telecom Eq. 10)."""
    return np.sum((output(layers, t) - target) ** 2) / 2


def gradient(layers: Layers, t: Array, target: Array) -> Layers:
    """The gradient of `loss`, shaped like the layers."""
    return grad(loss)(layers, t, target)


def train(layers: Layers, t: Array, target: Array, rate: float, epochs: int) -> Layers:
    """Full-batch Adam (telecom Eq. 15-17)."""
    return adam(lambda now, _: gradient(now, t, target), layers, step_size=rate, num_iters=epochs)


def unflatten(parameters: Array, sizes: Sequence[int]) -> Layers:
    """Layers as views of flat parameters (..., p), which hold each neuron's weights and then its bias."""
    layers, start = [], 0
    for inputs, outputs in pairwise(sizes):
        end = start + outputs * (inputs + 1)
        block = parameters[..., start:end].reshape(*parameters.shape[:-1], outputs, inputs + 1)
        layers.append((block[..., :-1], block[..., -1]))
        start = end
    return layers


def initial(sizes: Sequence[int], scale: float | None, rng: np.random.Generator, count: int = 1) -> Array:
    """Flat parameters (count, p): zero biases and normal weights.

    Both papers say only that the weights start small. `scale` is their standard deviation; None takes
    Glorot's, sqrt(2 / (in + out)).
    """
    parameters = np.zeros((count, sum(outputs * (inputs + 1) for inputs, outputs in pairwise(sizes))))
    for W, _ in unflatten(parameters, sizes):
        W[:] = rng.normal(0, scale or np.sqrt(2 / sum(W.shape[1:])), W.shape)
    return parameters
