"""The crypto paper's Algorithm 2: Algorithm 1 for every architecture, rate and number of epochs."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from itertools import product
from typing import Any, Literal

import numpy as np
from numpy.typing import ArrayLike

from nnlv_ref.algorithm1 import MINIMUM_ROWS, Reading, fit_settings, training_rows
from nnlv_ref.arrays import Array, as_series, spacing
from nnlv_ref.errors import require_one_of
from nnlv_ref.fast import in_threads
from nnlv_ref.metrics import rmse
from nnlv_ref.model import simulate, split

ARCHITECTURES = list(product(range(5, 11), repeat=3))
RATES, EPOCHS = (5e-5, 1e-4), (100, 200)  # step 1


@dataclass(frozen=True)
class Candidate:
    """One setting, its coefficients, and its errors (n) on each part. A diverged part scores inf."""

    hidden: tuple[int, ...]
    rate: float
    epochs: int
    r: Array
    A: Array
    train_rmse: Array
    test_rmse: Array
    diverged: bool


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
        return self.candidates[:10]


def search_architectures(
    t: ArrayLike,
    u: ArrayLike,
    seed: int = 0,
    reading: Reading | None = None,
    rank_on: Literal["train", "test"] = "train",
    watch: Callable[[Iterable[Any]], Iterable[Any]] = iter,
) -> Search:
    """Algorithm 2 on times (T) and states (T, n), with its 70/30 split: 864 candidates.

    Each is simulated by RK4 from the first row. Ranking on the "test" rows, as the paper appears to, makes
    the winner's test error optimistic; the default leaves them held out. `watch` wraps the architectures
    as they finish, for a progress bar.
    """
    t, u = as_series(t, u, MINIMUM_ROWS)
    require_one_of("rank_on", rank_on, "train", "test")
    cut = training_rows(len(t))

    def fit(hidden: tuple[int, ...]) -> tuple[Array, Array]:
        return fit_settings(t[:cut], u[:cut], hidden, RATES, EPOCHS, reading or Reading(), seed)

    coefficients, losses = map(np.concatenate, zip(*watch(in_threads(fit, ARCHITECTURES))))
    r, A = split(coefficients.reshape(-1, *coefficients.shape[-2:]))
    run = simulate(r, A, u[0], t, 1.5 * spacing(t))
    errors = {"train": rmse(u[:cut], run.y[:, :cut]), "test": rmse(u[cut:], run.y[:, cut:])}
    candidates = [
        Candidate(
            hidden, rate, epochs, r[k], A[k], errors["train"][k], errors["test"][k], bool(run.diverged[k])
        )
        for k, (hidden, rate, epochs) in enumerate(product(ARCHITECTURES, RATES, EPOCHS))
    ]
    ranked = [candidates[k] for k in np.argsort(errors[rank_on].mean(axis=1), kind="stable")]
    return Search(ranked, rank_on, cut, np.median(losses, axis=0))
