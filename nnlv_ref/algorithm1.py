"""The crypto paper's Algorithm 1: bootstrap, train, select out of bag, differentiate, match gradients."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np
from numpy.typing import ArrayLike

from nnlv_ref import network
from nnlv_ref.arrays import Array, as_series, spacing, standardise
from nnlv_ref.bootstrap import block_bootstrap
from nnlv_ref.errors import require_one_of
from nnlv_ref.estimators import Estimate, gradient_design, regress, undetermined
from nnlv_ref.fast.trainer import train
from nnlv_ref.model import split

TRAINING_SHARE, REPLICATES, BLOCK = 0.7, 5, 10  # steps 3, 6 and 7
MINIMUM_ROWS = 16  # the fewest whose training share is longer than a block


@dataclass(frozen=True)
class Reading:
    """What the paper leaves open. Under the defaults its printed error is attainable and few runs diverge.

    outputs: the network gives "shares" (Section 4.1), or "derivatives" that are integrated (steps 9-10).
    states: whether Eq. 13 takes the "network"'s states or the "observed" ones.
    scale: the standard deviation of the initial weights; None is Glorot's.
    normalise: whether time and the network's targets are z-scored.
    """

    outputs: Literal["shares", "derivatives"] = "derivatives"
    states: Literal["network", "observed"] = "observed"
    scale: float | None = 0.1
    normalise: bool = False

    def __post_init__(self) -> None:
        require_one_of("outputs", self.outputs, "shares", "derivatives")
        require_one_of("states", self.states, "network", "observed")


def training_rows(rows: int) -> int:
    """How many of the first rows are for training (step 3)."""
    return round(TRAINING_SHARE * rows)


def fit_settings(
    t: Array,
    u: Array,
    hidden: Sequence[int],
    rates: Sequence[float],
    epochs: Sequence[int],
    reading: Reading,
    seed: int,
) -> tuple[Array, Array]:
    """Steps 4-18 on training data: [r A] for each rate and number of epochs, and all the loss curves."""
    rng, sizes, rows = np.random.default_rng([seed, *hidden]), [1, *hidden, u.shape[1]], len(t)
    tick = t.std(ddof=1) if reading.normalise else spacing(t)
    clock = (t - (t.mean() if reading.normalise else t[0])) / tick
    of_shares = reading.outputs == "shares"
    target = u if of_shares else np.gradient(u, clock, axis=0)
    mean, deviation = standardise(target) if reading.normalise else (0.0, 1.0)

    samples = block_bootstrap(rows, BLOCK, len(rates) * REPLICATES, rng)
    counts = np.array([np.bincount(sample, minlength=rows) for sample in samples])
    start = network.initial(sizes, reading.scale, rng, len(samples))
    trained = train(
        start, sizes, clock, (target - mean) / deviation, np.repeat(rates, REPLICATES), epochs, counts
    )

    grid = len(rates), REPLICATES, len(epochs)
    outputs = mean + deviation * trained.outputs.reshape(*grid, *u.shape)
    states = outputs if of_shares else u[0] + _integral(clock, outputs)
    left_out = (counts == 0).reshape(len(rates), REPLICATES, 1, rows)
    squares, points = (((states - u) ** 2).sum(axis=-1) * left_out).sum(axis=-1), left_out.sum(axis=-1)
    cost = np.divide(squares, points, out=np.full_like(squares, np.inf), where=points > 0)
    best = np.arange(len(rates))[:, None], cost.argmin(axis=1), np.arange(len(epochs))
    slopes = outputs[best]
    if of_shares:
        layers = network.unflatten(trained.parameters.reshape(*grid, -1)[best], sizes)
        slopes = deviation * network.output_and_derivative(layers, clock)[1]
    matched = states[best] if reading.states == "network" else u
    return regress(gradient_design(matched), slopes / tick)[0], trained.losses


def _integral(t: Array, slopes: Array) -> Array:
    """The trapezoid rule from t[0] to each time (step 10)."""
    areas = np.diff(t)[:, None] * (slopes[..., 1:, :] + slopes[..., :-1, :]) / 2
    return np.cumulative_sum(areas, axis=-2, include_initial=True)


def fit_algorithm1(
    t: ArrayLike,
    u: ArrayLike,
    seed: int = 0,
    hidden: Sequence[int] = (10, 6, 9),
    rate: float = 1e-4,
    epochs: int = 200,
    reading: Reading | None = None,
) -> Estimate:
    """Algorithm 1 on times (T) and states (T, n). As published, it fits the first 70% of the rows only."""
    t, u = as_series(t, u, MINIMUM_ROWS)
    cut = training_rows(len(t))
    coefficients, _ = fit_settings(t[:cut], u[:cut], hidden, [rate], [epochs], reading or Reading(), seed)
    return Estimate(*split(coefficients[0, 0]), undetermined(u[:cut]))
