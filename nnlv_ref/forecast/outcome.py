"""What every method is given, and what it returns."""

from dataclasses import dataclass, field

import numpy as np

from nnlv_ref.arrays import Array
from nnlv_ref.forecast.history import History


@dataclass(frozen=True)
class Task:
    """States `u` with NaN where missing, the same `filled`, and their `whole` if they are shares."""

    t: Array
    u: Array
    filled: Array
    whole: float | None
    past: History
    horizon: int
    seed: int

    @property
    def peaks(self) -> Array:
        """The largest value of each series, or 1 if it is always zero."""
        return np.where(self.filled.any(axis=0), self.filled.max(axis=0), 1)


@dataclass(frozen=True)
class Outcome:
    """A method's work, in the units of the data.

    coefficients: [r A], with `bounds` (2, n, n + 1) and bootstrap `draws` where the method has them.
    rehearsed: its forecasts (origins, lead, n) from the origins of the task's history.
    curves: pairs of times and states, along which the model runs beside the data.
    undetermined: changes (k, n, n + 1) to [r A] that the data cannot tell from no change.
    weights: the share of the forecast that each kind of model has, if it is a blend.
    """

    coefficients: Array
    forecast: Array
    rehearsed: Array
    curves: list[tuple[Array, Array]]
    undetermined: Array
    bounds: Array | None = None
    draws: Array | None = None
    weights: dict[str, float] = field(default_factory=dict)
