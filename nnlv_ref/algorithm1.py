"""The crypto paper's Algorithm 1, with its step numbers: first the whole, and then its steps."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from nnlv_ref import network
from nnlv_ref.bootstrap import block_bootstrap
from nnlv_ref.estimators import Estimate, differences, gradient_design
from nnlv_ref.identifiability import undetermined
from nnlv_ref.metrics import rmse
from nnlv_ref.model import simulate, split
from nnlv_ref.reading import Reading, Start
from nnlv_ref.regression import regress
from nnlv_ref.runge_kutta import Trajectory
from nnlv_ref.support.arrays import Array, floats, require_rows, spacing, standardise
from nnlv_ref.support.messages import InputError
from nnlv_ref.training import Activation, Optimiser, Trainer, Training, require_finite

Solve = Callable[..., Trajectory]  # `simulate`, or its compiled form

TRAINING_SHARE = 0.7  # step 3
REPLICATES = 5  # step 6
BLOCK = 10  # step 7
MINIMUM_ROWS = 16  # the fewest whose training share is longer than a block
LONGEST_STEP = 1.5  # of the usual interval: RK4 takes one step a row, and more only across a gap


def fit_algorithm1(
    t: ArrayLike,
    u: ArrayLike,
    seed: int = 0,
    hidden: Sequence[int] = (10, 6, 9),
    rate: float = 1e-4,
    epochs: int = 200,
    reading: Reading | None = None,
    *,
    cut: int | None = None,
    replicates: int = REPLICATES,
    activation: Activation = "tanh",
    optimiser: Optimiser = "adam",
    trainer: Trainer = "compiled",
) -> Estimate:
    """Steps 1-19 on times t (T) and states u (T, n), of which the first `cut` rows (70%) are fitted.

    A network learns each of several bootstrap samples, and r and A minimise the sum of
    (du_i/dt - u_i (r + Au)_i)^2 with the derivatives of the best one. `errors` is step 20.
    The last three options are those of `nnlv_ref.training.Training`.

    >>> t = np.arange(30)
    >>> u = lv.simulate([0.3], [[-0.3]], [0.1], t).y
    >>> lv.fit_algorithm1(t, u, rate=0.003, epochs=3000, reading=lv.Reading(normalise=True)).r.round(1)
    array([0.3])
    """
    # Steps 1-3: split the data.
    t, u = floats(t, u)
    cut = training_rows(len(t), cut)
    data = training_set(t[:cut], u[:cut], reading or Reading())

    # Step 4: a network from time to one output a species.
    sizes = [1, *hidden, u.shape[1]]
    training = Training(activation, optimiser, trainer)

    # Step 5: no best weights yet.
    best = None
    least_cost = np.inf

    # Steps 6-8: for each moving-block bootstrap sample...
    samples, starts = draw(data, sizes, rate, replicates, seed)
    for counts, start in zip(samples, starts):
        # Step 9: train.
        weights, outputs, _ = training.one(start, sizes, data.clock, data.target, rate, epochs, counts)
        # Steps 10-11: integrate, and score the rows out of the bag.
        cost = float(out_of_bag_cost(data, predicted_shares(data, outputs), counts))
        # Steps 12-15: keep the best.
        if best is None or cost < least_cost:
            best = weights, outputs
            least_cost = cost
    assert best is not None

    # Step 16: the best network's shares, and their derivatives.
    weights, outputs = best
    shares = predicted_shares(data, outputs)
    slopes = predicted_slopes(data, outputs, network.unflatten(weights, sizes), activation)

    # Steps 17-19: the coefficients that match those derivatives.
    coefficients = match(data, shares, slopes)
    require_finite(coefficients)
    r, A = split(coefficients)
    return Estimate(r, A, undetermined(data.u))


def training_rows(rows: int, cut: int | None = None) -> int:
    """Step 3: how many of the first rows are for training."""
    if cut is None:
        require_rows(rows, MINIMUM_ROWS)
        return round(TRAINING_SHARE * rows)
    if not BLOCK < cut <= rows:
        raise InputError(f"the training rows must number from {BLOCK + 1} to the series' {rows}, not {cut}")
    return cut


@dataclass(frozen=True)
class TrainingSet:
    """The states u (T, n), and what the network sees of them under a reading.

    Its input is `clock`, in units of `tick`. It learns `target`; mean + deviation * target is unscaled.
    """

    u: Array
    reading: Reading
    clock: Array
    tick: float
    target: Array
    mean: Array | float
    deviation: Array | float


def training_set(t: Array, u: Array, reading: Reading) -> TrainingSet:
    """Step 1 counts time in rows from 0. Step 9 teaches derivatives, and Section 4.1 the shares."""
    origin = t.mean() if reading.normalise else t[0]
    tick = t.std(ddof=1) if reading.normalise else spacing(t)
    clock = (t - origin) / tick
    target = u if reading.outputs == "shares" else differences(clock, u, "central")
    mean, deviation = standardise(target) if reading.normalise else (0.0, 1.0)
    return TrainingSet(u, reading, clock, tick, (target - mean) / deviation, mean, deviation)


def draw(
    data: TrainingSet, sizes: Sequence[int], rate: float, replicates: int, seed: int
) -> tuple[Array, Array]:
    """Step 7: for each replicate, how often its sample holds each row; and its initial weights.

    Each architecture and rate has a random stream of its own, so it gives the same alone as in a search.
    """
    rate_bits = int(np.float64(rate).view(np.uint64))
    rng = np.random.default_rng([seed, *sizes, rate_bits])
    rows = len(data.u)
    samples = block_bootstrap(rows, BLOCK, replicates, rng)
    counts = np.array([np.bincount(sample, minlength=rows) for sample in samples])
    return counts, network.initial(sizes, data.reading.scale, rng, replicates)


@np.errstate(all="ignore")  # a network whose training diverged has infinite outputs
def predicted_shares(data: TrainingSet, outputs: Array) -> Array:
    """Step 10: the outputs, integrated from the first row by the trapezoid rule if they are derivatives."""
    values = data.mean + data.deviation * outputs
    if data.reading.outputs == "shares":
        return values
    areas = np.diff(data.clock)[:, None] * (values[..., 1:, :] + values[..., :-1, :]) / 2
    return data.u[0] + np.cumulative_sum(areas, axis=-2, include_initial=True)


@np.errstate(all="ignore")
def out_of_bag_cost(data: TrainingSet, shares: Array, counts: Array) -> Array:
    """Step 11: the mean squared error on the rows left out of the sample, or inf if there are none."""
    left_out = counts == 0
    error = shares - data.u
    squares = np.einsum("...i,...i", error, error)  # summed over the species
    cost = np.vecdot(squares, left_out) / left_out.sum(axis=-1)
    return np.where(np.isnan(cost), np.inf, cost)


@np.errstate(all="ignore")
def predicted_slopes(data: TrainingSet, outputs: Array, layers: network.Layers, activation: str) -> Array:
    """Step 16: du/dt at each row. Forward differences have none for the last."""
    if data.reading.derivative != "analytic":
        slopes = differences(data.clock, predicted_shares(data, outputs), data.reading.derivative)
    elif data.reading.outputs == "shares":
        slopes = data.deviation * network.output_and_derivative(layers, data.clock, activation)[1]
    else:
        slopes = data.mean + data.deviation * outputs
    return slopes / data.tick


@np.errstate(all="ignore")
def match(data: TrainingSet, shares: Array, slopes: Array) -> Array:
    """Steps 17-18: the [r A] that minimises Eq. 14, which is linear in them. NaN for a diverged network."""
    states = shares if data.reading.states == "network" else data.u
    rows = slopes.shape[-2]
    coefficients, _ = regress(gradient_design(states[..., :rows, :]), slopes)
    return np.where(np.isfinite(slopes).all(axis=(-2, -1), keepdims=True), coefficients, np.nan)


def predict(
    r: ArrayLike,
    A: ArrayLike,
    t: Array,
    u: Array,
    start: Start = "first-row",
    cut: int | None = None,
    solve: Solve = simulate,
) -> Array:
    """Step 20: RK4 from the first row, restarted from the data at the first test row if `start` says so."""
    step = LONGEST_STEP * spacing(t)
    if start == "first-row":
        return solve(r, A, u[0], t, step).y
    cut = training_rows(len(t), cut)
    training = solve(r, A, u[0], t[:cut], step).y
    test = solve(r, A, u[cut], t[cut:], step).y
    return np.concatenate([training, test], axis=-2)


def errors(
    r: ArrayLike,
    A: ArrayLike,
    t: Array,
    u: Array,
    start: Start = "first-row",
    cut: int | None = None,
    solve: Solve = simulate,
) -> tuple[Array, Array]:
    """The RMSE (..., n) of `predict` on the training rows, and on the test rows."""
    cut = training_rows(len(t), cut)
    y = predict(r, A, t, u, start, cut, solve)
    return rmse(u[:cut], y[..., :cut, :]), rmse(u[cut:], y[..., cut:, :])
