"""Whether a series repeats with the calendar, and if so its seasonal factors, by statsmodels' STL."""

from dataclasses import dataclass

import numpy as np
from scipy.special import fdtrc

from nnlv_ref.forecast.prediction.history import NEGLIGIBLE, History
from nnlv_ref.support.arrays import Array

DAYS_IN = {
    "year": 365.25,
    "quarter": 365.25 / 4,
    "month": 365.25 / 12,
    "week": 7,
    "day": 1,
    "hour": 1 / 24,
    "minute": 1 / 1440,
    "second": 1 / 86_400,
}
REPEATING = ("day", "week", "year")
USUAL_LENGTHS = (4, 7, 12, 24, 52)  # tried where times are plain numbers
MISMATCH = 0.02  # how far a season may be from a whole number of steps, as a share of its length
FEWEST = 2  # seasons that the data must span
MOST = 10  # the latest seasons, which are all that is looked at
PARTS = (12, 13, 14)  # a longer season is tested in this many parts, equal ones if it can be
SIGNIFICANCE = 0.01  # of the test for a season, over all series and lengths together
SMOOTHER = 7  # STL's seasonal window, in seasons
ESTIMATE_AGES = (0, 6, 12, 24, 48, 96)  # how many steps before the present STL is run


@dataclass(frozen=True)
class Seasons:
    """Factors `estimates` (k, T, n), of which each origin uses the one in `known`, made from no later row."""

    length: int
    estimates: Array
    known: Array

    def factors(self, origins: slice, rows: Array) -> Array:
        """The factors (origins, m, n) at rows (origins, m). Past the data, the last season repeats."""
        within = _repeating(rows, self.estimates.shape[1], self.length)
        return self.estimates[self.known[origins, None], within]


def _repeating(rows: Array, count: int, length: int) -> Array:
    """For any rows, those of the same time of the season that lie nearest within the first `count`."""
    return np.where(rows < 0, rows % length, np.minimum(rows, count - length + (rows - count) % length))


def season_length(past: History, unit: str | None) -> int | None:
    """The steps in the day, week or year with which the series most surely repeats, if there is one."""
    lengths = [length for length in _lengths(past.step, unit) if len(past.t) >= FEWEST * length]
    chances = {length: _chance(past.logs[-MOST * length :], length) for length in lengths}
    if not chances or min(chances.values()) * len(chances) > SIGNIFICANCE:
        return None
    return min(chances, key=chances.__getitem__)


def _lengths(step: float, unit: str | None) -> list[int]:
    if unit not in DAYS_IN:
        return list(USUAL_LENGTHS)
    exact = [DAYS_IN[span] / (step * DAYS_IN[unit]) for span in REPEATING]
    whole = [round(steps) for steps in exact if abs(steps - round(steps)) < MISMATCH * steps]
    return [length for length in whole if length > 1]


def _chance(logs: Array, length: int) -> float:
    """The p-value of an F-test that changes depend on the time of the season, for the clearest series.

    It is multiplied by the number of series, since any of them could be the clearest.
    """
    parts = min(length, next((k for k in PARTS if length % k == 0), PARTS[0]))
    changes = np.diff(_means_of_parts(logs, length, parts), axis=0)
    member = np.arange(len(changes))[:, None] % parts == np.arange(parts)
    expected = member @ (member.T @ changes / member.sum(axis=0)[:, None])
    freedom = len(changes) - parts
    between = expected.var(axis=0) / (parts - 1)
    within = (changes - expected).var(axis=0) / freedom
    return float(fdtrc(parts - 1, freedom, between / (within + NEGLIGIBLE**2)).min() * logs.shape[1])


def _means_of_parts(logs: Array, length: int, parts: int) -> Array:
    """The mean of each part of each of the latest whole seasons."""
    seasons = len(logs) // length
    first = len(logs) - seasons * length
    edges = first + np.arange(seasons * parts + 1) * length // parts
    return np.add.reduceat(logs, edges[:-1]) / np.diff(edges)[:, None]


def estimate_seasons(past: History, length: int) -> Seasons:
    """Factors as they were known at a few rows, closer together towards the present; 1 before the first."""
    rows = len(past.t)
    ends = sorted({max(rows - age, FEWEST * length) for age in ESTIMATE_AGES})
    estimates = [np.ones_like(past.u)]
    for end in ends:
        first = max(0, end - MOST * length)
        seasonal = _decompose(past.logs[first:end], length)
        estimates.append(np.exp(seasonal)[_repeating(np.arange(rows) - first, end - first, length)])
    return Seasons(length, np.array(estimates), np.searchsorted(ends, past.origins + 1, "right"))


def _decompose(logs: Array, length: int) -> Array:
    """The seasonal part of each column (Cleveland et al. 1990), with outliers given less weight."""
    from statsmodels.tsa.seasonal import STL  # a second to import, which only seasonal data should cost

    jump = max(1, length // 4)  # the slow smoothers are evaluated this often, and interpolated
    models = (
        STL(column, length, SMOOTHER, seasonal_deg=0, robust=True, trend_jump=jump, low_pass_jump=jump)
        for column in logs.T
    )
    return np.column_stack([model.fit(inner_iter=2, outer_iter=2).seasonal for model in models])
