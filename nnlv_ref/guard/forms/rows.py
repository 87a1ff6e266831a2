"""Which rows of a table a computation uses."""

from collections.abc import Callable
from itertools import product

import numpy as np

from nnlv_ref.guard.forms.variant import Choice
from nnlv_ref.support.arrays import Array

Rows = Callable[[int], Array]  # the number of rows -> the indices of those used


def _sliced(start: int | None, stop: int | None, step: int = 1) -> Rows:
    return lambda count: np.arange(count)[start:stop:step]


def _trimmed(head: int, tail: int) -> str:
    ends = [
        f"the {end}" if count == 1 else f"the {end} {count}"
        for end, count in [("first", head), ("last", tail)]
        if count
    ]
    return f"all but {' and '.join(ends)}"


def _trims() -> list[tuple[int, int]]:
    """How many rows may be dropped at the head and the tail: up to five at one end, or three at both."""
    pairs = sorted(product(range(6), range(6)), key=sum)[1:]
    return [pair for pair in pairs if 0 in pair or max(pair) <= 3]


def _first_share(share: float, rounding: Callable[[float], int]) -> Rows:
    return lambda count: np.arange(rounding(share * count))


_OPTIONS: dict[str, Rows] = {
    "all": np.arange,
    **{_trimmed(head, tail): _sliced(head, -tail or None) for head, tail in _trims()},
    "every second one from the first": _sliced(0, None, 2),
    "every second one from the second": _sliced(1, None, 2),
    "every third one": _sliced(0, None, 3),
    "the second half": lambda count: np.arange(count // 2, count),
    "all, with the first counted twice,": lambda count: np.append(0, np.arange(count)),
    "all, with the last counted twice,": lambda count: np.append(np.arange(count), count - 1),
    **{f"the first {share:.0%}": _first_share(share, int) for share in (0.5, 0.6, 0.7, 0.75, 0.8, 0.9)},
    **{f"the first {share:.0%}, rounded,": _first_share(share, round) for share in (0.7, 0.8, 0.9)},
    **{f"the first {count}": _sliced(0, count) for count in (1, 5, 8, 10, 12, 15, 16, 20, 30)},
    **{f"the last {count}": _sliced(-count, None) for count in (1, 5, 8, 10, 20)},
}


def selection(subject: str) -> Choice[Rows]:
    """The choice of rows, under a name."""
    return Choice(subject, _OPTIONS)
