"""The crypto paper's Algorithm 2: Algorithm 1 for every architecture, rate and number of epochs."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from itertools import product
from typing import TYPE_CHECKING, Any, Literal

import numpy as np
from numpy.typing import ArrayLike

from nnlv_ref.algorithm1 import REPLICATES, training_rows, training_set
from nnlv_ref.fast.search import Grid, fit_grid, score
from nnlv_ref.model import split
from nnlv_ref.reading import Reading
from nnlv_ref.support.arrays import Array, floats, require_rows
from nnlv_ref.support.errors import require_one_of
from nnlv_ref.training import Activation, Optimiser, Trainer, Training

if TYPE_CHECKING:
    from pandas import DataFrame

# Step 1
ARCHITECTURES = tuple(product(range(5, 11), repeat=3))
RATES = 5e-5, 1e-4
EPOCHS = 100, 200
TOP = 10  # step 11

Part = Literal["train", "test"]
Watch = Callable[[Iterable[Any]], Iterable[Any]]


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
    cut = training_rows(len(t), cut)
    require_rows(len(t), cut + 1)
    training = Training(activation, optimiser, trainer)
    shapes = [tuple(hidden) for hidden in architectures]
    grid = Grid(shapes, rates, sorted(set(epochs)), replicates, training, seed)
    settings = list(product(grid.architectures, grid.rates, grid.epochs))

    trained_alike = defaultdict(list)
    for reading in readings:
        trained_alike[reading.outputs, reading.scale, reading.normalise].append(reading)

    searches = {}
    for alike in trained_alike.values():
        # Steps 2-8: Algorithm 1 for each setting.
        fits = fit_grid(training_set(t[:cut], u[:cut], alike[0]), grid, alike, watch)
        losses = np.median(fits.losses, axis=0)
        for reading, coefficients in zip(alike, fits.coefficients.swapaxes(0, 1)):
            # Steps 8-9: each setting's errors.
            r, A = split(coefficients)
            train, test = score(r, A, t, u, reading.start, cut)
            diverged = np.isinf(train + test).any(axis=1).tolist()
            results = zip(r, A, train, test, diverged, fits.costs)
            candidates = [Candidate(*setting, *result) for setting, result in zip(settings, results)]
            # Step 11: rank them.
            mean_rmse = (train if rank_on == "train" else test).mean(axis=1)
            ranked = [candidates[k] for k in np.argsort(mean_rmse, kind="stable")]
            searches[reading] = Search(ranked, rank_on, cut, losses)
    return [searches[reading] for reading in readings]
