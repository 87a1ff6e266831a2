"""Formulas recorded once as a list of NumPy operations, which a solver then replays at every step.

Arithmetic on parameters alone is done while recording, and a term that two equations share is done once.
"""

from collections.abc import Callable, Hashable
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
from numpy.lib.mixins import NDArrayOperatorsMixin

from nnlv_ref.support.arrays import Array


class Tape:
    """Operations on m systems at once. Each has its own array to write into, so a replay allocates none."""

    def __init__(self, count: int) -> None:
        self.count = count
        self.steps: list[Callable[[], object]] = []
        self.results: dict[Hashable, Slot] = {}

    def record(self, operation: np.ufunc, *operands: Any, into: Array | None = None) -> "Slot":
        arrays = [x.values if isinstance(x, Slot) else np.full(self.count, x, float) for x in operands]
        names = [id(array) if isinstance(x, Slot) else array.tobytes() for x, array in zip(operands, arrays)]
        if (key := (operation, *names)) not in self.results or into is not None:
            self.results[key] = Slot(self, np.empty(self.count) if into is None else into)
            out = self.results[key].values
            by_name = operation in (np.minimum, np.maximum)  # NumPy insists, though it takes twice as long
            self.steps.append(
                partial(operation, *arrays, out=out) if by_name else partial(operation, *arrays, out)
            )
        return self.results[key]


@dataclass(frozen=True, eq=False)
class Slot(NDArrayOperatorsMixin):
    """Values (m) that change from one replay to the next. Arithmetic on them is recorded."""

    tape: Tape
    values: Array

    def __array_ufunc__(self, ufunc: np.ufunc, method: str, *operands: Any) -> "Slot":
        return self.tape.record(ufunc, *operands)
