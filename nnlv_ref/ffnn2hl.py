"""The telecom paper's method: smooth with a network, take finite differences, match gradients."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import ArrayLike

from nnlv_ref import network
from nnlv_ref.arrays import Array, as_series, spacing, standardise
from nnlv_ref.estimators import Differences, Estimate, match_differences, undetermined
from nnlv_ref.fast import in_threads
from nnlv_ref.fast.trainer import train
from nnlv_ref.model import split

RATE, EPOCHS = 0.01, 20_000  # Section 3.3
SCALE = 0.1  # our reading of "small initial weights"


def smooth(t: Array, u: Array, seeds: Sequence[int], width: int = 7) -> tuple[Array, Array]:
    """The states (seeds, T, n) that networks trained on z-scored data give, and their loss curves.

    The input is time in rows from the first, so the result does not depend on the unit of time.
    """
    mean, deviation = standardise(u)
    sizes, steps = [1, width, width, u.shape[1]], (t - t[0]) / spacing(t)

    def run(seed: int) -> tuple[Array, Array]:
        start = network.initial(sizes, SCALE, np.random.default_rng(seed))
        trained = train(start, sizes, steps, (u - mean) / deviation, RATE, [EPOCHS])
        return trained.outputs[0, 0], trained.losses[0]

    outputs, losses = map(np.array, zip(*in_threads(run, seeds)))
    return mean + deviation * outputs, losses


def fit_ffnn2hl(
    t: ArrayLike, u: ArrayLike, seed: int = 0, width: int = 7, differences: Differences = "forward"
) -> Estimate:
    """FFNN2HL (telecom Section 3) on times (T) and states (T, n), with two hidden layers of `width`."""
    t, u = as_series(t, u, rows=3)
    states, _ = smooth(t, u, [seed], width)
    return Estimate(*split(match_differences(t, states[0], differences)), undetermined(u))
