"""The recent past on an even grid of forecast steps, on which forecasts are rehearsed.

A rehearsal is a forecast from an earlier row, its origin. It shows how far to trust a way of forecasting.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from nnlv_ref.support.arrays import Array, spacing
from nnlv_ref.tables.shares import fill

WINDOW = 1000  # steps of the past that forecasts draw on
REHEARSALS = 120  # at most: the origins from which past forecasts are made
SHORTEST_LEAD = 12  # steps ahead that are rehearsed, even for a shorter horizon
LONGEST_LEAD = 36
RECENT = 11  # intervals whose median is the forecast's step
TRAIL = 72  # rows up to an origin that a forecast from there is given
MATURITY = 2  # a rehearsal's say grows as this power of the rows behind it
FLOOR = 0.01  # of a series' mean: what is added to it so that zero has a logarithm
ROUNDING = 1e-6  # of a step: times closer than this are one time
NEGLIGIBLE = 1e-12  # beside states, which are at most 1
TINY = 1e-300  # the least divisor, so that 0 / 0 is 0


@dataclass(frozen=True)
class History:
    """States `u` (T, n) at times `t`, `step` apart; `seen` is false where they are only interpolated.

    The data are `u * scale`: shares add up to 1 here, and abundances peak at 1. Forecasts are rehearsed
    `lead` steps ahead from the consecutive rows `origins`, the last of which is the present.
    """

    t: Array
    u: Array
    seen: Array
    step: float
    scale: Array
    shares: bool
    origins: Array
    lead: int

    @cached_property
    def outcomes(self) -> Array:
        """What followed each origin (origins, lead, n), with NaN where it was not observed."""
        unknown = np.full((self.lead, self.u.shape[1]), np.nan)
        observed = np.vstack([np.where(self.seen, self.u, np.nan), unknown])
        following = observed[self.origins[:, None] + np.arange(1, self.lead + 1)]
        return np.where(self.seen[self.origins, None], following, np.nan)

    @cached_property
    def unseen(self) -> Array:
        """How many steps ago each series ended."""
        return self.seen[::-1].argmax(axis=0)

    @cached_property
    def floor(self) -> Array:
        """What `logs` adds to each series."""
        return FLOOR * self.u.mean(axis=0) + NEGLIGIBLE

    @cached_property
    def logs(self) -> Array:
        """The states' logarithms, in which seasons and cycles are sought."""
        return np.log(self.u + self.floor)

    def from_logs(self, logs: Array) -> Array:
        """The states that have these `logs`."""
        return np.maximum(np.exp(logs) - self.floor, 0)

    def trails(self, length: int = TRAIL) -> Array:
        """The rows (origins, length) that lead up to each origin, latest first; negative before the first."""
        return self.origins[:, None] - np.arange(min(length, len(self.t)))

    def leading_up(self, values: Array) -> Array:
        """Values (T, n) along the trails (origins, TRAIL, n). Before the first row, it is repeated."""
        return values[self.trails().clip(0)]

    def fading(self, half_life: float, length: int = TRAIL) -> Array:
        """Weights on `trails(length)` that halve every `half_life` steps back, and sum to 1."""
        trails = self.trails(length)
        weights = (trails >= 0) * 0.5 ** (np.arange(trails.shape[1]) / half_life)
        return weights / weights.sum(axis=1, keepdims=True)

    def say(self, half_life: float) -> Array:
        """The say (origins, origins) that each origin has at each later one, from 0 to 1.

        It halves every `half_life` steps. Early origins had few rows to go on, often in a transient that is
        long over, so they have less still.
        """
        age = self.origins[-1] - self.origins
        today = 0.5 ** (age / half_life) * (self.origins + 1) ** MATURITY
        return np.tril(today / today[:, None])

    def closed(self, states: Array) -> Array:
        """States (..., n), made to add up to 1 if they are shares."""
        return _to_shares(states) if self.shares else states

    def bounded(self, paths: Array) -> Array:
        """Paths (..., steps, n) of shares that add up to 1, or abundances that gain at most a peak a step."""
        if self.shares:
            return self.closed(paths.clip(0, 1 / NEGLIGIBLE))
        ahead = np.arange(1, paths.shape[-2] + 1)[:, None]
        return paths.clip(0, 1 + ahead)


def _to_shares(states: Array) -> Array:
    return states / np.maximum(states.sum(axis=-1, keepdims=True), TINY)


def peaks(u: Array) -> Array:
    """The largest value of each series, or 1 if it has none above zero."""
    largest = np.nan_to_num(u).max(axis=0)
    return np.where(largest > 0, largest, 1)


def _step(t: Array, sampled: list[Array]) -> float:
    """The recent spacing of the rows or, if the series take turns, of the one that is sampled most often."""
    of_series = [spacing(times[-RECENT - 1 :]) for times in sampled if len(times) > 1]
    return max(spacing(t[-RECENT - 1 :]), min(of_series, default=0))


def _is_sampled(times: Array, grid: Array, step: float) -> Array:
    """Whether one of `times` lies within half a step of each point of the grid."""
    return np.searchsorted(times, grid + step / 2, "right") > np.searchsorted(times, grid - step / 2)


def history(t: Array, u: Array, whole: float | None, horizon: int) -> History:
    """The grid that ends at the last row of `u`, which has NaN where it is missing."""
    sampled = [t[~np.isnan(column)] for column in u.T]
    step = _step(t, sampled)
    rows = min(WINDOW, int((t[-1] - t[0]) / step + ROUNDING) + 1)
    grid = t[-1] - step * np.arange(rows)[::-1]
    states = np.column_stack([np.interp(grid, t, column) for column in fill(t, u, whole).T])
    scale = np.full(u.shape[1], whole) if whole else peaks(states)
    return History(
        t=grid,
        u=_to_shares(states) if whole else states / scale,
        seen=np.column_stack([_is_sampled(times, grid, step) for times in sampled]),
        step=step,
        scale=scale,
        shares=bool(whole),
        origins=np.arange(1, rows)[-REHEARSALS:],
        lead=max(1, min(max(horizon, SHORTEST_LEAD), LONGEST_LEAD, rows // 3)),
    )
