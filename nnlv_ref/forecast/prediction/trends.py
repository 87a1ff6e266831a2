"""The simple candidates: a smoothed level, carried on by a damped trend or by none, with or without seasons.

Their constants were set on real series other than those held out in docs/forecasts.md.
"""

from functools import partial

import numpy as np

from nnlv_ref.forecast.prediction.blend import EVERY_ORIGIN, Candidate
from nnlv_ref.forecast.prediction.history import NEGLIGIBLE, TINY, History
from nnlv_ref.forecast.prediction.seasons import Seasons
from nnlv_ref.support.arrays import Array

LAST_ROW = 1e-3  # a half-life so short that no other row counts
LEVELS = {LAST_ROW: 1.5, 1.0: 0.8, 3.5: 0.4}  # half-life, in steps, of the rows behind a level: its prior
TRENDS = (0.5, 1.5, 4, 12)  # half-lives of the rows behind a slope
DAMPING = (0.97, 0.75)  # the share of its slope that a series keeps from one step to the next
NO_CHANGE_PRIOR = 4.0  # against 1 for each trend
SEASONAL_PRIOR = 5.0  # against 1 without seasons, once the test has found some
SCEPTICISM = 3.0  # a slope is halved when its square is this many times its variance
LEAST_DOUBT = 0.05  # of the variance that a slope would have if its changes were independent
MEDIAN_ROWS = 7  # one more level is their median, which an outlier does not move
LOWEST = 0.3  # of a smoothed level: how far a falling trend may pull the start below it

# The steady candidates, with their priors against 1 for the blend of all the above.
GROWTHS = ((LAST_ROW, 2, 0.95), (1.0, 5, 0.99), (5, 16, 1.0))  # half-lives of a level and its rate; damping
STEADY_PRIOR = 0.01  # low, because few real trends last
HIGHEST_EXPONENT = 50  # of growth, so that it cannot overflow
STILL_PRIOR = 2.0  # of the last row repeated: a blend that has not beaten it is drawn towards it
FEW_ROWS = 20  # at this many rows that prior is doubled, since a short record says little of a trend


def trend_candidates(past: History, seasons: Seasons | None) -> list[Candidate]:
    """Every level with every trend, of the series as it is or with its `seasons` taken out and put back."""
    recent = past.leading_up(past.u)
    if seasons:
        recent = (recent + past.floor) / seasons.factors(EVERY_ORIGIN, past.trails())

    def paths(start: Array, slope: Array, damping: float, origins: slice, steps: int) -> Array:
        ahead = np.arange(1, steps + 1)
        states = _carry(start[origins], slope[origins], np.cumsum(damping**ahead))
        if seasons:
            factors = seasons.factors(origins, past.origins[origins, None] + ahead)
            states = np.maximum(states * factors - past.floor, 0)
        return past.closed(states)

    def candidate(kind: str, prior: float, start: Array, slope: Array, damping: float = 1.0) -> Candidate:
        if seasons:
            prior *= SEASONAL_PRIOR
        return Candidate(kind, prior, partial(paths, start, slope, damping), bool(seasons))

    flat = np.zeros_like(recent[:, 0])
    slopes = [_slope(past, recent, half_life) for half_life in TRENDS]
    candidates = [candidate("no change", 1.0, np.median(recent[:, :MEDIAN_ROWS], axis=1), flat)]
    for half_life, prior in LEVELS.items():
        weights = past.fading(half_life)
        level = _mean(weights, recent)
        candidates.append(candidate("no change", prior * NO_CHANGE_PRIOR, level, flat))
        for slope in slopes:
            start = np.maximum(level + _lag(weights) * slope, LOWEST * level)
            candidates += [candidate("constant growth", prior, start, slope, damping) for damping in DAMPING]
    return candidates


def steady_candidates(past: History) -> list[Candidate]:
    """The last row, a straight line, and steady rates of growth, which take shares along S-curves."""
    return [_still(past), _line(past), *(_growth(past, *settings) for settings in GROWTHS)]


def _still(past: History) -> Candidate:
    def paths(origins: slice, steps: int) -> Array:
        return np.repeat(past.u[past.origins[origins], None], steps, axis=1)

    return Candidate("no change", STILL_PRIOR * (1 + (FEW_ROWS / len(past.t)) ** 2), paths)


def _line(past: History) -> Candidate:
    recent = past.leading_up(past.u)
    slope = _slope(past, recent, max(TRENDS))
    weights = past.fading(max(LEVELS))
    start = _mean(weights, recent) + _lag(weights) * slope

    def paths(origins: slice, steps: int) -> Array:
        return past.bounded(start[origins, None] + np.arange(1, steps + 1)[:, None] * slope[origins, None])

    return Candidate("constant growth", STEADY_PRIOR, paths)


def _growth(past: History, level_half_life: float, rate_half_life: float, damping: float) -> Candidate:
    recent = past.leading_up(past.logs)
    rate = _slope(past, recent, rate_half_life)
    weights = past.fading(level_half_life)
    start = past.from_logs(_mean(weights, recent) + _lag(weights) * rate)

    def paths(origins: slice, steps: int) -> Array:
        ahead = np.arange(1, steps + 1)[:, None]
        exponent = np.cumsum(damping**ahead, axis=0) * rate[origins, None]
        return past.bounded(start[origins, None] * np.exp(np.minimum(exponent, HIGHEST_EXPONENT)))

    return Candidate("constant growth", STEADY_PRIOR, paths)


def _mean(weights: Array, values: Array) -> Array:
    """Weighted means (origins, n) of values (origins, rows, n)."""
    return (weights[:, None] @ values)[:, 0]


def _lag(weights: Array) -> Array:
    """How many steps (origins, 1) a weighted mean of past rows lies behind its origin."""
    return weights @ np.arange(weights.shape[1])[:, None]


def _slope(past: History, recent: Array, half_life: float) -> Array:
    """The slope (origins, n) of a fading regression on time, shrunk as far as it is in doubt.

    That slope is a mean of the changes from row to row, with weights that rise and then fade.
    """
    changes = recent[:, :-1] - recent[:, 1:]
    weights = past.fading(half_life)[:, 1:] * np.arange(1, recent.shape[1])
    weights = weights / weights.sum(axis=1, keepdims=True)
    slope = _mean(weights, changes)
    scatter = changes - slope[:, None]
    independent = _mean(weights, scatter**2) * (weights**2).sum(axis=1, keepdims=True)
    # Noise in one row moves the changes on its two sides in opposite ways, and so mostly cancels.
    neighbours = (weights[:, 1:] * weights[:, :-1]).sum(axis=1, keepdims=True)
    cancelled = -2 * _mean(weights[:, 1:], scatter[:, 1:] * scatter[:, :-1]) * neighbours
    variance = np.clip(independent - cancelled, LEAST_DOUBT * independent, independent)
    credibility = slope**2 / np.maximum(slope**2 + SCEPTICISM * variance, TINY)
    return credibility * slope


def _carry(start: Array, slope: Array, elapsed: Array) -> Array:
    """States (origins, steps, n). Rises are linear and falls exponential: none explodes or crosses zero."""
    rate = np.minimum(slope, 0) / np.maximum(start, NEGLIGIBLE)
    rise = np.maximum(slope, 0)
    return start[:, None] * np.exp(elapsed[:, None] * rate[:, None]) + elapsed[:, None] * rise[:, None]
