"""A small neural ODE, du/dt = network(u): a rival that has dynamics, but not Lotka-Volterra's.

It stands in for the "standard NN-ODE model" that the crypto paper's abstract names and does not describe.
"""

from collections.abc import Sequence

import autograd.numpy as np
from autograd import grad
from autograd.misc.optimizers import adam

from nnlv_ref import network
from nnlv_ref.runge_kutta import rk4_step
from nnlv_ref.support.arrays import Array

WIDTH = 16  # of the one hidden layer
RATE = 0.003
EPOCHS = 500


def field(_: float, u: Array, layers: network.Layers) -> Array:
    """du/dt at states u (..., rows, n)."""
    (W1, b1), (W2, b2) = layers
    hidden = np.tanh(u @ np.swapaxes(W1, -1, -2) + b1[..., None, :])
    return hidden @ np.swapaxes(W2, -1, -2) + b2[..., None, :]


def fit_neural_odes(series: Sequence[tuple[Array, Array]], seed: int = 0) -> list[network.Layers]:
    """For each series of times (T) and states (T, n), the network whose RK4 step best gives each next row.

    They train side by side, which costs little more than one. A shorter series is padded with steps of
    length 0, which add nothing to the loss.
    """
    rows = max(len(t) for t, _ in series)
    times = np.array([np.pad(t, (0, rows - len(t)), "edge") for t, _ in series])
    states = np.array([np.pad(u, [(0, rows - len(u)), (0, 0)], "edge") for _, u in series])
    steps = np.diff(times)[..., None]

    def loss(layers: network.Layers, _: int) -> float:
        return np.sum((rk4_step(field, 0, states[:, :-1], steps, layers) - states[:, 1:]) ** 2)

    sizes = [states.shape[-1], WIDTH, states.shape[-1]]
    starts = network.initial(sizes, None, np.random.default_rng(seed), len(series))
    hidden, (W, b) = network.unflatten(starts, sizes)
    no_dynamics = [hidden, (np.zeros_like(W), b)]  # from a random field, many of the fits run away
    layers = adam(grad(loss), no_dynamics, num_iters=EPOCHS, step_size=RATE)
    return [[(W[k], b[k]) for W, b in layers] for k in range(len(series))]
