"""Algorithm 1 for a grid of settings at once, which tests hold to `fit_algorithm1` on each.

The steps are that module's own. Here they get leading axes (architecture, rate, replicate, epochs), a long
training passes through the shorter ones, and readings that differ only after training share it.
"""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from itertools import chain
from typing import Any

import numpy as np

from nnlv_ref import algorithm1, network
from nnlv_ref.algorithm1 import TrainingSet
from nnlv_ref.reading import Reading, Start
from nnlv_ref.support.arrays import Array
from nnlv_ref.support.cores import in_threads
from nnlv_ref.training import Training

GROUP = 9  # architectures a task: enough to spread NumPy's overhead, and few enough to end together
NUMBERS = 2_000_000  # what a task's largest array should hold, where the series allows


@dataclass(frozen=True)
class Grid:
    """The settings to cross, with `epochs` increasing, and what they all share."""

    architectures: Sequence[tuple[int, ...]]
    rates: Sequence[float]
    epochs: Sequence[int]
    replicates: int
    training: Training
    seed: int


@dataclass(frozen=True)
class Fits:
    """For each setting: `coefficients` (settings, readings, n, n + 1), and `costs` (settings, replicates).

    `losses` has a curve for each network.
    """

    coefficients: Array
    costs: Array
    losses: Array


def fit_grid(
    data: TrainingSet,
    grid: Grid,
    readings: Sequence[Reading],
    watch: Callable[[Iterable[Any]], Iterable[Any]],
) -> Fits:
    """Steps 4-18 for every setting, under readings that all train as `data.reading` does."""
    outputs = len(grid.rates) * grid.replicates * len(grid.epochs) * data.u.size
    size = int(np.clip(NUMBERS // outputs, 1, GROUP))
    groups = [grid.architectures[first : first + size] for first in range(0, len(grid.architectures), size)]
    done = in_threads(lambda group: _fit_group(data, replace(grid, architectures=group), readings), groups)
    by_architecture = watch(chain.from_iterable(done))
    return Fits(*map(np.concatenate, zip(*by_architecture)))


def _fit_group(data: TrainingSet, grid: Grid, readings: Sequence[Reading]) -> list[tuple[Array, ...]]:
    """Each architecture's share of `Fits`."""
    shape = len(grid.architectures), len(grid.rates), grid.replicates, len(grid.epochs)
    settings = len(grid.rates) * len(grid.epochs)
    sizes = [[1, *hidden, data.u.shape[1]] for hidden in grid.architectures]
    counts, trained = zip(*(_train(data, grid, layers) for layers in sizes))

    outputs = np.reshape([one.outputs for one in trained], (*shape, *data.u.shape))
    shares = algorithm1.predicted_shares(data, outputs)
    costs = algorithm1.out_of_bag_cost(data, shares, np.reshape(counts, (*shape[:3], 1, -1)))

    # The best replicate's place among the trainer's results, for each architecture and setting.
    rate, stop = np.divmod(np.arange(settings), len(grid.epochs))
    best = rate * grid.replicates + costs.argmin(axis=2).reshape(-1, settings)
    outputs = np.array([one.outputs[nets, stop] for one, nets in zip(trained, best)])
    layers = [network.unflatten(one.parameters[nets, stop], s) for one, nets, s in zip(trained, best, sizes)]

    coefficients = [_match(replace(data, reading=reading), outputs, layers, grid) for reading in readings]
    costs = costs.swapaxes(2, 3).reshape(-1, settings, grid.replicates)
    return list(zip(np.stack(coefficients, axis=2), costs, [one.losses for one in trained]))


def _train(data: TrainingSet, grid: Grid, sizes: Sequence[int]) -> tuple[Array, Any]:
    """One architecture's samples and trained networks, rate by rate."""
    draws = [algorithm1.draw(data, sizes, rate, grid.replicates, grid.seed) for rate in grid.rates]
    counts, starts = map(np.concatenate, zip(*draws))
    rates = np.repeat(grid.rates, grid.replicates)
    return counts, grid.training.many(starts, sizes, data.clock, data.target, rates, grid.epochs, counts)


def _match(data: TrainingSet, outputs: Array, layers: list[network.Layers], grid: Grid) -> Array:
    activation = grid.training.activation
    slopes = np.array([algorithm1.predicted_slopes(data, *one, activation) for one in zip(outputs, layers)])
    shares = algorithm1.predicted_shares(data, outputs)
    if data.reading.states == "network" and shares.size * shares.shape[-1] > NUMBERS:  # each has a design
        return np.array(
            [[algorithm1.match(data, *one) for one in zip(*pair)] for pair in zip(shares, slopes)]
        )
    return algorithm1.match(data, shares, slopes)


def score(r: Array, A: Array, t: Array, u: Array, start: Start, cut: int) -> tuple[Array, Array]:
    """`algorithm1.errors`, on as many candidates at a time as fit in memory."""
    size = max(1, 2 * NUMBERS // u.size)
    parts = [slice(first, first + size) for first in range(0, len(r), size)]
    # With the candidates' axis fastest in memory, NumPy's inner loops run along it.
    errors = [
        algorithm1.errors(np.asfortranarray(r[k]), np.asfortranarray(A[k]), t, u, start, cut) for k in parts
    ]
    train, test = map(np.concatenate, zip(*errors))
    return train, test
