"""What cases are built from: the papers' data, and random inputs that are the same on every platform.

Python promises that `random()` repeats for a seed, which NumPy's generators do not. Whatever is computed
from the draws is rounded to a few digits, far above any difference in round-off.
"""

import random
import tomllib
from collections.abc import Iterable, Iterator
from importlib.resources import files
from math import fsum, prod, sqrt

import numpy as np

from nnlv_ref.guard.cases.case import rounded
from nnlv_ref.guard.protocol import Args
from nnlv_ref.model import split
from nnlv_ref.support.arrays import Array


class Draws:
    """A stream of numbers that depends on its label alone."""

    def __init__(self, label: str) -> None:
        self._next = random.Random(label).random

    def uniform(self, low: float, high: float, *shape: int) -> Array:
        """Four significant digits each."""
        return rounded([low + (high - low) * self._next() for _ in range(prod(shape))], 4).reshape(shape)

    def whole(self, low: int, high: int) -> int:
        """From low to high, both included."""
        return low + int((high - low + 1) * self._next())

    def times(self, count: int, step: float, even: bool) -> Array:
        """From 0 in equal steps, or from elsewhere in steps that differ up to fourfold."""
        if even:
            return rounded(step * np.arange(count))
        return rounded(self.whole(-2, 3) + np.cumsum(self.uniform(0.4 * step, 1.6 * step, count)))

    def system(self, n: int) -> Args:
        """r, A and u0 of a community that settles at states between 1 and 3.

        A + A' is diagonally dominant and negative, so A is far from singular and no trajectory diverges.
        """
        exchange = self.uniform(-0.4 / sqrt(n), 0.4 / sqrt(n), n, n)
        A = exchange - exchange.T + self.uniform(-0.2 / n, 0.2 / n, n, n)
        np.fill_diagonal(A, self.uniform(-0.5, -0.25, n))
        A = rounded(A, 12)
        # Exact sums of short decimals often end in 5, so only a correctly rounded sum is safe to round.
        r = rounded([-fsum(row) for row in A * self.uniform(1, 3, n)], 4)
        return {"r": r, "A": A, "u0": self.uniform(0.8, 3.5, n)}

    def competition(self, n: int) -> Args:
        """du_i/dt = r_i u_i (1 - sum_j alpha_ij u_j / K_i), with alpha_ii = 1 and every number positive."""
        r = self.uniform(0.5, 1.5, n)
        capacity = self.uniform(2, 5, n, 1)
        alpha = self.uniform(0.1, 1.2 / n, n, n)
        np.fill_diagonal(alpha, 1)
        return {"r": r, "A": rounded(-r[:, None] * alpha / capacity, 4), "u0": self.uniform(0.6, 3.5, n)}

    def predator_prey(self) -> Args:
        """The classical model, prey first: no self-limitation."""
        growth, death, loss, gain = self.uniform(0.5, 1.2, 4)
        A = rounded([[0, -loss / 2], [gain / 4, 0]])
        return {"r": np.array([growth, -death]), "A": A, "u0": self.uniform(1.5, 4, 2)}


_PRINTED = tomllib.loads(files(__package__).joinpath("papers.toml").read_text(encoding="utf-8"))
SHARES = np.array(_PRINTED["shares"])
CRYPTO = np.array(_PRINTED["crypto"])
PAPER_RUNS = _PRINTED["runs"]


def system(r: object, A: object, u0: object) -> Args:
    """Arrays of integers where the numbers are written as integers."""
    return {"r": np.array(r), "A": np.array(A), "u0": np.array(u0)}


PAPERS = {name: system(*split(np.array(rows)), SHARES[0]) for name, rows in _PRINTED["systems"].items()}
WIDE_CYCLE = system([1.2, -0.9], [[0.0, -1.1], [0.8, 0.0]], [2.2, 0.7])  # its data fix the coefficients well


def generated(op: str, seed: int, sizes: Iterable[int]) -> Iterator[tuple[str, int, Draws]]:
    """A name, a size and a stream for each generated case. Seed 0 takes `sizes`; others draw six."""
    if seed:
        picks = Draws(f"{op}/{seed}")
        sizes = [1, 2, 3, picks.whole(4, 6), picks.whole(7, 12), picks.whole(13, 20)]
    seen: list[int] = []
    for n in sizes:
        name = f"{prefix(seed)}n{n:02}{'abcdefgh'[seen.count(n)]}"
        seen.append(n)
        yield name, n, Draws(f"{op}/{name}")


def prefix(seed: int) -> str:
    """What the names of a seed's further cases start with."""
    return f"seed{seed}-" if seed else ""
