"""The named systems, and the generated ones, that the cases are built on."""

import tomllib
from collections.abc import Iterable, Iterator
from importlib.resources import files

import numpy as np

from nnlv_ref.guard.cases.draws import Draws
from nnlv_ref.guard.protocol import Args
from nnlv_ref.model import split

_PRINTED = tomllib.loads(files(__package__).joinpath("papers.toml").read_text(encoding="utf-8"))
SHARES = np.array(_PRINTED["shares"])
CRYPTO = np.array(_PRINTED["crypto"])
PAPER_RUNS = _PRINTED["runs"]


def system(r: object, A: object, u0: object) -> Args:
    """Arrays of integers where the numbers are written as integers."""
    return {"r": np.array(r), "A": np.array(A), "u0": np.array(u0)}


PAPERS = {name: system(*split(np.array(rows)), SHARES[0]) for name, rows in _PRINTED["systems"].items()}
EXPONENTIAL = system([1.0], [[0.0]], [1.0])
LOGISTIC = system([0.9], [[-0.3]], [1.2])
PREDATOR_PREY = system([1.1, -0.7], [[0.0, -0.4], [0.15, 0.0]], [7.3, 1.9])
WIDE_CYCLE = system([1.2, -0.9], [[0.0, -1.1], [0.8, 0.0]], [2.2, 0.7])  # its data fix the coefficients well
COMPETITION = system([1.3, 0.9], [[-0.5, -0.2], [-0.1, -0.4]], [1.1, 3.2])
FOOD_CHAIN = system(
    [1.2, -0.4, -0.6], [[-0.1, -0.5, 0.0], [0.3, 0.0, -0.45], [0.0, 0.35, 0.0]], [4.1, 1.2, 2.3]
)
NAMED = PAPERS | {
    "logistic": LOGISTIC,
    "predator-prey": PREDATOR_PREY,
    "competition": COMPETITION,
    "food-chain": FOOD_CHAIN,
    "logistic-integer": LOGISTIC | {"u0": np.array([2])},
    "predator-prey-integer": PREDATOR_PREY | {"u0": np.array([10, 5])},
    "competition-integer": system([3, 2], [[-2, -1], [-1, -3]], [1, 2]),
    "food-chain-integer": FOOD_CHAIN | {"u0": np.array([4, 1, 2])},
}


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


def communities(op: str, seed: int, sizes: Iterable[int]) -> Iterator[tuple[str, Args, Draws]]:
    """Generated systems of those sizes, then predator-prey ones for implementations that know no other."""
    for name, n, draws in generated(op, seed, sizes):
        yield name, draws.system(n), draws
    for letter in "a" if seed else "abc":
        name = f"{prefix(seed)}predator-prey-{letter}"
        draws = Draws(f"{op}/{name}")
        yield name, draws.predator_prey(), draws


def prefix(seed: int) -> str:
    """What the names of a seed's further cases start with."""
    return f"seed{seed}-" if seed else ""
