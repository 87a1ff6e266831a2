"""The types and the random draws that every module uses."""

from collections.abc import Sequence
from typing import Any, TypeVar

import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray

Array = NDArray[Any]
Keys = dict[str, Any]  # one table of a spec
Item = TypeVar("Item")


class Unsuitable(Exception):
    """This draw gives nothing that a paper would print, so another is taken."""


def require(condition: object) -> None:
    if not condition:
        raise Unsuitable


def pick(rng: Generator, items: Sequence[Item]) -> Item:
    """One of the items. An item that is listed twice is twice as likely."""
    return items[int(rng.integers(len(items)))]


def chance(rng: Generator, probability: float) -> bool:
    return bool(rng.random() < probability)


def log_uniform(rng: Generator, low: float, high: float) -> float:
    return float(np.exp(rng.uniform(np.log(low), np.log(high))))


def shuffled(rng: Generator, items: Sequence[Item], weights: Sequence[float]) -> list[Item]:
    """All the items, with the heavier ones likelier to come first."""
    order = rng.choice(len(items), len(items), replace=False, p=np.divide(weights, sum(weights)))
    return [items[index] for index in order]
