"""Cycles that keep no calendar, such as a predator's and its prey's: finding one, and carrying it on."""

from dataclasses import dataclass

import numpy as np

from nnlv_ref.forecast.prediction.blend import Candidate
from nnlv_ref.forecast.prediction.history import NEGLIGIBLE, History
from nnlv_ref.support.arrays import Array

SHORTEST = 4  # steps in a cycle
LONGEST = 200
FEWEST = 1.8  # cycles that the data must span
TRIED = 40  # periods, evenly spaced in their logarithm
REGULARITY = 0.4  # the least correlation from one cycle to the next
CLARITY = 0.9  # the least such correlation times the root of the cycles seen; few random walks reach it
LATEST = 3  # cycles that are looked at alone, in case the series has only lately settled into one
LATEST_REGULARITY = 0.65  # the least correlation among those
BREVITY = 0.1  # three times the period scores as well as the period, so the shorter is given a small lead

WAVES = ((0.7, 0.75), (2.0, 0.97))  # half-life of the rows behind a wave, in cycles; amplitude kept a cycle
DRIFT = np.exp(np.linspace(-0.2, 0.2, 17))  # how the period at an origin may differ from the overall one
SPAN = 5  # the latest cycles, to which a wave is fitted
POINTS = 16  # a cycle of many more steps than this is thinned
RIDGE = np.diag([0, 1e-3, 1e-3])  # on the amplitude, since a few rows do not determine it
LINGERING = 0.7  # the share of the last row's distance from the wave that remains a step later
HIGHEST_LOG = 1  # no wave is carried above e times the peak
PRIOR = 2.0  # against 1 for the blend of levels and trends


def find_period(past: History) -> int | None:
    """The steps in a cycle, if the whole series has a clear one, or else its latest rows."""
    longest = min(LONGEST, int(len(past.t) / FEWEST))
    if longest < SHORTEST:
        return None
    periods = np.unique(np.geomspace(SHORTEST, longest, TRIED).round().astype(int))
    cycles = len(past.t) / periods
    regularity = np.array([_regularity(past.logs, period) for period in periods])
    clear = (regularity >= REGULARITY) & (regularity * np.sqrt(cycles) >= CLARITY)
    if not clear.any():
        regularity = np.array([_regularity(past.logs[-LATEST * period :], period) for period in periods])
        clear = (regularity >= LATEST_REGULARITY) & (cycles >= LATEST)
    return int(periods[np.argmax(clear * regularity * cycles**BREVITY)]) if clear.any() else None


def _regularity(logs: Array, period: int) -> float:
    """How surely a swing over half a period is undone by the next, and repeated by the one after.

    This is 1 for a wave and about 0 for a trend, a random walk or noise.
    """
    half = round(period / 2)
    swings = logs[half:] - logs[:-half]
    swings = (swings - swings.mean(axis=0)) / (swings.std(axis=0) + np.sqrt(NEGLIGIBLE))
    undone = -np.mean(swings[half:] * swings[:-half], axis=0)
    repeated = np.mean(swings[period:] * swings[:-period], axis=0)
    return float(np.sqrt(np.mean(np.minimum(undone, repeated).clip(0, 1) ** 2)))


def cycle_candidates(past: History, period: int) -> tuple[list[Candidate], float]:
    """Waves fitted anew at each origin, and the present period, in steps, of the steadiest."""
    candidates = []
    for half_life, kept in WAVES:
        waves = _fit_waves(past, period, half_life)
        candidates.append(_carried_on(past, waves, kept))
    return candidates, float(waves.periods[-1])


@dataclass(frozen=True)
class _Waves:
    """At each origin, log u = level + a cos + b sin: `coefficients` (origins, 3, n), and their `periods`."""

    usual_period: int
    periods: Array
    coefficients: Array


def _basis(steps: Array, periods: Array) -> Array:
    """1, cosine and sine (periods, steps, 3)."""
    angle = 2 * np.pi * steps / periods[:, None]
    return np.stack([np.ones_like(angle), np.cos(angle), np.sin(angle)], axis=-1)


def _fit_waves(past: History, period: int, half_life: float) -> _Waves:
    """Fading least squares, at the period near `period` that suits all series best."""
    stride = max(1, period // POINTS)
    weights = past.fading(half_life * period, SPAN * period)[:, ::stride]
    recent = past.logs[past.trails(SPAN * period)[:, ::stride].clip(0)]
    basis = _basis(-stride * np.arange(weights.shape[1]), period * DRIFT)
    weighted = basis.mT[:, None] * weights[:, None]  # (periods, origins, 3, rows)
    moments = weighted @ recent
    fits = np.linalg.solve(weighted @ basis[:, None] + RIDGE / stride, moments)
    unexplained = (weights[:, None] @ recent**2)[:, 0] - (fits * moments).sum(axis=2)
    best = np.log(unexplained.clip(NEGLIGIBLE)).sum(axis=-1).argmin(axis=0)
    return _Waves(period, period * DRIFT[best], fits[best, np.arange(len(best))])


def _carried_on(past: History, waves: _Waves, kept: float) -> Candidate:
    """Each origin's wave, fading by `kept` a cycle. There is none until a whole cycle has been seen."""
    at_origin = waves.coefficients[:, 0] + waves.coefficients[:, 1]
    distance = past.logs[past.origins] - at_origin
    too_early = past.origins < waves.usual_period

    def paths(origins: slice, steps: int) -> Array:
        ahead = np.arange(1, steps + 1)
        basis = _basis(ahead, waves.periods[origins])
        basis[..., 1:] *= kept ** (ahead[:, None] / waves.usual_period)
        logs = basis @ waves.coefficients[origins] + distance[origins, None] * LINGERING ** ahead[:, None]
        states = past.closed(past.from_logs(np.minimum(logs, HIGHEST_LOG)))
        return np.where(too_early[origins, None, None], np.nan, states)

    return Candidate("cycle", PRIOR, paths)
