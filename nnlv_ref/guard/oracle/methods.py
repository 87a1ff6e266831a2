"""The two papers' methods, from the data to the coefficients.

Keywords with defaults choose among the interpretations of a paper. Beside what the protocol asks for, each
result holds the states and derivatives that were `matched`, which define the loss of the fit.
"""

import numpy as np

from nnlv_ref.guard.oracle.operations import Layers, Result, differences, fit_gradient, network, score, train
from nnlv_ref.support.arrays import Array


def z_scale(x: Array) -> tuple[Array, Array]:
    return x.mean(axis=0), x.std(axis=0, ddof=1)


def difference_pairs(t: Array, states: Array, derivative: str) -> tuple[Array, Array]:
    """States, and the finite differences that stand for du/dt at them."""
    if derivative == "central":
        return states, differences(t, states, "central")
    points = (states[:-1] + states[1:]) / 2 if derivative == "midpoint" else states[:-1]
    return points, differences(t, states, "forward")


def ffnn2hl(
    t: Array, u: Array, weights: Layers, biases: Layers, lr: float, epochs: int, derivative: str = "forward"
) -> Result:
    """The telecom paper's Sections 3.1-3.5."""
    row_numbers = np.arange(len(t), dtype=float)
    mean, deviation = z_scale(u)
    z_scores = (u - mean) / deviation
    trained = train(weights, biases, row_numbers, z_scores, lr, epochs)
    states = mean + deviation * network(**trained, t=row_numbers)["u"]
    points, slopes = difference_pairs(t, states, derivative)
    return {"states": states, **fit_gradient(points, slopes), "matched": (points, slopes)}


def integrate(clock: Array, start: Array, derivatives: Array) -> Array:
    """The trapezoid rule, from the first row."""
    increments = np.diff(clock)[:, None] * (derivatives[:-1] + derivatives[1:]) / 2
    return np.vstack([start, start + increments.cumsum(axis=0)])


def algorithm1(
    t: Array,
    u: Array,
    train_rows: int,
    samples: Array,
    weights: list[Layers],
    biases: list[Layers],
    lr: float,
    epochs: int,
    outputs: str = "derivatives",
    normalise: bool = False,
    derivative: str = "analytic",
    states: str = "observed",
    start: str = "first-row",
) -> Result:
    """The crypto paper's steps 5-20."""
    times = t[:train_rows]
    data = u[:train_rows]
    origin, tick = z_scale(times) if normalise else (0.0, 1.0)
    clock = (times - origin) / tick
    target = data if outputs == "shares" else differences(clock, data, "central")
    centre, spread = z_scale(target) if normalise else (0.0, 1.0)
    scaled = (target - centre) / spread

    # Steps 6-15: train a network on each sample, and keep the best on the rows out of the bag.
    costs = []
    replicates = []
    for b, sample in enumerate(samples):
        trained = train(weights[b], biases[b], clock[sample], scaled[sample], lr, epochs)
        output = network(**trained, t=clock)
        values = centre + spread * output["u"]
        shares = values if outputs == "shares" else integrate(clock, data[0], values)
        exact = spread * output["du"] if outputs == "shares" else values
        out_of_bag = np.setdiff1d(np.arange(len(data)), sample)
        costs.append(np.mean((shares - data)[out_of_bag] ** 2))
        replicates.append((shares, exact))
    best = int(np.argmin(costs))

    # Steps 16-20: match the best network's derivatives, and score the model.
    shares, exact = replicates[best]
    slopes = (exact if derivative == "analytic" else differences(clock, shares, derivative)) / tick
    points = (data if states == "observed" else shares)[: len(slopes)]
    fit = fit_gradient(points, slopes)
    error = score(t, u, fit["r"], fit["A"], train_rows, start)
    return {"best": best, **fit, "rmse": error, "matched": (points, slopes)}
