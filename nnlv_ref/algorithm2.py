"""The crypto paper's Algorithm 2: Algorithm 1 for every architecture, rate and number of epochs."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import chain, product
from typing import TYPE_CHECKING, Any, Literal

import numpy as np
from numpy.typing import ArrayLike

from nnlv_ref import algorithm1, network
from nnlv_ref.algorithm1 import REPLICATES, TrainingSet
from nnlv_ref.model import simulate, simulate_compiled, split
from nnlv_ref.reading import Reading
from nnlv_ref.support.arrays import Array, batches, floats, require_rows
from nnlv_ref.support.cores import in_threads
from nnlv_ref.support.messages import require_one_of
from nnlv_ref.training import Activation, Optimiser, Trainer, Training

if TYPE_CHECKING:
    from pandas import DataFrame

# Step 1
ARCHITECTURES = tuple(product(range(5, 11), repeat=3))
RATES = 5e-5, 1e-4
EPOCHS = 100, 200
TOP = 10  # step 11

GROUP = 9  # architectures a task: enough to spread NumPy's overhead, and few enough to end together

Part = Literal["train", "test"]
Watch = Callable[[Iterable[Any]], Iterable[Any]]


@dataclass(frozen=True)
class Plan:
    """How each architecture is trained. The `epochs` increase."""

    rates: Sequence[float]
    epochs: Sequence[int]
    replicates: int
    training: Training
    seed: int


@dataclass(frozen=True)
class BestReplicates:
    """One architecture's best network at each setting, and the costs and loss curves of all its networks."""

    layers: network.Layers
    outputs: Array
    shares: Array
    costs: Array
    losses: Array


@dataclass(frozen=True)
class Candidate:
    """One setting, its coefficients, its errors (n) on each part, and its replicates' out-of-bag costs.

    A diverged part scores inf.
    """

    hidden: tuple[int, ...]
    rate: float
    epochs: int
    r: Array
    A: Array
    train_rmse: Array
    test_rmse: Array
    diverged: bool
    out_of_bag: Array


@dataclass(frozen=True)
class Search:
    """Every candidate, best first by mean RMSE on the part `ranked_on`, and the median loss curve."""

    candidates: list[Candidate]
    ranked_on: str
    training_rows: int
    losses: Array

    @property
    def top(self) -> list[Candidate]:
        """The ten best (step 11)."""
        return self.candidates[:TOP]

    def table(self, names: Sequence[str] | None = None) -> "DataFrame":
        """The ten best by rank, like the paper's Table 1: settings, each series' test RMSE, and means."""
        from pandas import DataFrame

        names = [f"u{i + 1}" for i in range(len(self.top[0].r))] if names is None else list(names)
        columns = ["hidden", "rate", "epochs", *names, "mean test", "mean train"]
        rows = [
            [c.hidden, c.rate, c.epochs, *c.test_rmse, c.test_rmse.mean(), c.train_rmse.mean()]
            for c in self.top
        ]
        return DataFrame(rows, range(1, len(rows) + 1), columns).rename_axis("rank")


def search_architectures(
    t: ArrayLike,
    u: ArrayLike,
    seed: int = 0,
    reading: Reading | None = None,
    rank_on: Part = "train",
    watch: Watch = iter,
    **options: Any,
) -> Search:
    """Algorithm 2 on times t (T) and states u (T, n), split 70/30: by default 864 candidates.

    Each is `fit_algorithm1` with its settings and this seed, scored by the RMSE of its RK4 trajectory. The
    paper does not say which rows rank them; ranking on the "test" rows makes the winner's test error
    optimistic. `watch` wraps the architectures as they finish, for a progress bar. The options are
    `architectures`, `rates` and `epochs` to cross, and the keyword-only ones of `fit_algorithm1`.

    >>> t = np.arange(30)
    >>> u = lv.simulate([0.3], [[-0.3]], [0.1], t).y
    >>> lv.search_architectures(t, u, architectures=[(5, 5, 5), (10, 6, 9)]).table(["share"]).shape
    (8, 6)
    """
    [search] = search_readings(t, u, [reading or Reading()], seed, rank_on, watch, **options)
    return search


def search_readings(
    t: ArrayLike,
    u: ArrayLike,
    readings: Sequence[Reading],
    seed: int = 0,
    rank_on: Part = "train",
    watch: Watch = iter,
    *,
    architectures: Sequence[Sequence[int]] = ARCHITECTURES,
    rates: Sequence[float] = RATES,
    epochs: Sequence[int] = EPOCHS,
    cut: int | None = None,
    replicates: int = REPLICATES,
    activation: Activation = "tanh",
    optimiser: Optimiser = "adam",
    trainer: Trainer = "compiled",
) -> list[Search]:
    """A search for each reading. Those that agree in outputs, scale and normalise share one training."""
    require_one_of("rank_on", rank_on, "train", "test")
    t, u = floats(t, u)
    cut = algorithm1.training_rows(len(t), cut)
    require_rows(len(t), cut + 1)

    # Step 1: the settings to cross.
    shapes = [tuple(hidden) for hidden in architectures]
    plan = Plan(rates, sorted(set(epochs)), replicates, Training(activation, optimiser, trainer), seed)
    settings = list(product(shapes, plan.rates, plan.epochs))
    outputs_each = len(rates) * replicates * len(plan.epochs) * u.size
    groups = [shapes[batch] for batch in batches(len(shapes), outputs_each, GROUP)]

    solve = simulate if trainer == "autograd" else simulate_compiled

    searches = {}
    for alike in _trained_alike(readings):
        # Steps 2-8: Algorithm 1 for each setting.
        data = algorithm1.training_set(t[:cut], u[:cut], alike[0])
        fitted = in_threads(partial(_fit_group, data, alike, plan), groups)
        fits = watch(chain.from_iterable(fitted))
        coefficients, costs, losses = map(np.concatenate, zip(*fits))

        for k, reading in enumerate(alike):
            # Steps 8-9: each setting's errors.
            r, A = split(coefficients[:, k])
            train, test = _errors(r, A, t, u, reading.start, cut, solve)
            diverged = np.isinf(train + test).any(axis=1).tolist()
            results = zip(r, A, train, test, diverged, costs)
            candidates = [Candidate(*setting, *result) for setting, result in zip(settings, results)]

            # Step 11: rank them.
            mean_rmse = (train if rank_on == "train" else test).mean(axis=1)
            ranked = [candidates[place] for place in np.argsort(mean_rmse, kind="stable")]
            searches[reading] = Search(ranked, rank_on, cut, np.median(losses, axis=0))
    return [searches[reading] for reading in readings]


def _trained_alike(readings: Sequence[Reading]) -> list[list[Reading]]:
    """The readings, in groups that differ only in what follows the training."""
    groups = defaultdict(list)
    for reading in readings:
        groups[reading.outputs, reading.scale, reading.normalise].append(reading)
    return list(groups.values())


def _best_replicates(data: TrainingSet, plan: Plan, hidden: Sequence[int]) -> BestReplicates:
    """Steps 3-7 on one architecture, for every setting of the rate and the epochs at once."""
    # Steps 3-4: train a network for each rate and replicate. A long training passes through the shorter ones.
    sizes = [1, *hidden, data.u.shape[1]]
    draws = [algorithm1.draw(data, sizes, rate, plan.replicates, plan.seed) for rate in plan.rates]
    counts, starts = map(np.concatenate, zip(*draws))
    rates = np.repeat(plan.rates, plan.replicates)
    trained = plan.training.many(starts, sizes, data.clock, data.target, rates, plan.epochs, counts)

    # Step 5: the out-of-bag costs, with a row for each setting.
    shares = algorithm1.predicted_shares(data, trained.outputs)
    costs = algorithm1.out_of_bag_cost(data, shares, counts[:, None])
    costs = costs.reshape(len(plan.rates), plan.replicates, -1).mT.reshape(-1, plan.replicates)

    # Step 6: keep each setting's best replicate.
    rate, stop = np.divmod(np.arange(len(costs)), len(plan.epochs))
    best = rate * plan.replicates + costs.argmin(axis=1), stop
    layers = network.unflatten(trained.parameters[best], sizes)
    return BestReplicates(layers, trained.outputs[best], shares[best], costs, trained.losses)


def _coefficients(data: TrainingSet, found: Sequence[BestReplicates], activation: str) -> Array:
    """Step 8: the [r A] that matches the derivatives of each of these networks."""
    shares = np.concatenate([best.shares for best in found])
    slopes = np.concatenate(
        [algorithm1.predicted_slopes(data, best.outputs, best.layers, activation) for best in found]
    )
    designs = data.u.size * (data.u.shape[1] + 1 if data.reading.states == "network" else 1)
    parts = batches(len(shares), designs)
    return np.concatenate([algorithm1.match(data, shares[part], slopes[part]) for part in parts])


def _fit_group(
    data: TrainingSet, readings: Sequence[Reading], plan: Plan, architectures: Sequence[Sequence[int]]
) -> list[tuple[Array, Array, Array]]:
    """For each architecture, its coefficients (settings, readings, n, n + 1), costs and loss curves."""
    found = [_best_replicates(data, plan, hidden) for hidden in architectures]
    activation = plan.training.activation
    by_reading = [_coefficients(replace(data, reading=reading), found, activation) for reading in readings]
    by_architecture = np.split(np.stack(by_reading, axis=1), len(found))
    return [(coefficients, best.costs, best.losses) for coefficients, best in zip(by_architecture, found)]


def _errors(r: Array, A: Array, t: Array, u: Array, *options: Any) -> tuple[Array, Array]:
    """`algorithm1.errors` of every candidate."""
    errors = [algorithm1.errors(r[batch], A[batch], t, u, *options) for batch in batches(len(r), u.size)]
    train, test = map(np.concatenate, zip(*errors))
    return train, test
