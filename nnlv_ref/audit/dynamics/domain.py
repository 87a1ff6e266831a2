"""The states that a model allows."""

from dataclasses import dataclass

import numpy as np

from nnlv_ref.support.arrays import Array

ROUND_OFF = 1e-9  # of a limit's size: a root on the edge may be computed just beyond it


@dataclass(frozen=True, eq=False)
class Domain:
    """Each species lies between its entries of `low` and `high` (n). Shares also sum to at most 1."""

    low: Array
    high: Array
    shares: bool = False

    def holds(self, u: Array) -> Array:
        """Which (...) of the states (..., n) are allowed."""
        above = u >= self.low - ROUND_OFF * np.abs(self.low)
        below = u <= self.high + ROUND_OFF * np.abs(self.high)
        inside = (above & below).all(axis=-1)
        return inside & (u.sum(axis=-1) <= 1 + ROUND_OFF) if self.shares else inside
