"""The recent past on an even grid of forecast steps, on which forecasts are rehearsed."""

from dataclasses import dataclass

import numpy as np

from nnlv_ref.arrays import Array, spacing

WINDOW = 1000  # steps of the past that forecasts draw on
REHEARSALS = 150  # at most: the origins from which past forecasts are made
LEAD = 12  # steps ahead that are rehearsed, unless the horizon is longer or the series too short
RECENT = 11  # intervals whose median is the forecast's step


@dataclass(frozen=True)
class History:
    """States `u` (T, n) at times `t`, `step` apart; `seen` is false where they are only interpolated.

    Forecasts are rehearsed `lead` steps ahead from the rows `origins`, the last of which is the present.
    """

    t: Array
    u: Array
    seen: Array
    step: float
    origins: Array
    lead: int

    def outcomes(self) -> Array:
        """What followed each origin (origins, lead, n), with NaN where it was not observed."""
        unknown = np.full((self.lead, self.u.shape[1]), np.nan)
        observed = np.vstack([np.where(self.seen, self.u, np.nan), unknown])
        following = observed[self.origins[:, None] + np.arange(1, self.lead + 1)]
        return np.where(self.seen[self.origins, None], following, np.nan)

    def stretched(self, steps: float) -> float:
        """A span that suits a lead of LEAD steps, made longer for a longer lead."""
        return steps * max(1, self.lead / LEAD)

    def recency(self, half_life: float) -> Array:
        """For each origin, weights (origins, T) that sum to 1 over the rows up to it, and fade with age."""
        age = self.origins[:, None] - np.arange(len(self.t))
        weights = (age >= 0) * 0.5 ** (np.maximum(age, 0) / half_life)
        return weights / weights.sum(axis=1, keepdims=True)

    def trend_weights(self, half_life: float) -> Array:
        """Weights on changes that rise and then fade: their mean is the slope of a fading regression."""
        weights = self.recency(self.stretched(half_life)) * (
            self.origins[:, None] + 1 - np.arange(len(self.t))
        )
        weights[:, 0] = 0  # no change leads to the first row
        return weights / weights.sum(axis=1, keepdims=True)


def changes(u: Array) -> Array:
    """The change (T, n) that leads to each row."""
    return np.diff(u, axis=0, prepend=u[:1])


def history(t: Array, u: Array, missing: Array, horizon: int) -> History:
    """The grid that ends at the last row of filled states `u`, in steps of the recent median spacing."""
    step = spacing(t[-RECENT - 1 :])
    grid = t[-1] - step * np.arange(min(WINDOW, int((t[-1] - t[0]) / step + 1e-6) + 1))[::-1]
    nearest = np.interp(grid, t, np.arange(len(t))).round().astype(int)
    seen = ~missing[nearest] & (abs(t[nearest] - grid) <= step / 2)[:, None]
    states = np.column_stack([np.interp(grid, t, column) for column in u.T])
    lead = max(1, min(max(horizon, LEAD), 5 * LEAD, len(grid) // 3))
    origins = np.arange(min(max(2, len(grid) // 4), len(grid) - 2), len(grid))[-REHEARSALS:]
    return History(grid, states, seen, step, origins, lead)
