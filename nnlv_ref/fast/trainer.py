"""Many networks of one shape, trained in one call of the kernel."""

from collections.abc import Sequence
from itertools import pairwise

import numpy as np
from numpy.typing import ArrayLike

from nnlv_ref.fast.kernel import ACTIVATIONS, descend
from nnlv_ref.network import CURVE, Trained
from nnlv_ref.support.arrays import Array
from nnlv_ref.support.errors import InputError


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
    descend(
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
