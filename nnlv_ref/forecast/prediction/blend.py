"""Candidate forecasts, averaged with weights that their own past errors earn them."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from nnlv_ref.forecast.prediction.history import NEGLIGIBLE, History
from nnlv_ref.support.arrays import Array

TRUST = 12  # with one lead's worth of rehearsals, an error 1% smaller earns this many per cent more weight
MEMORY = 60  # half-life, in steps, of a past error's say
OWN = 0.3  # how far a series' weights follow its own errors, and not those of all series

EVERY_ORIGIN = slice(None)
PRESENT = slice(-1, None)

Paths = Callable[[slice, int], Array]  # some of the origins, and a number of steps -> (origins, steps, n)


@dataclass(frozen=True)
class Candidate:
    """One way to forecast from each origin, and its weight before any rehearsal."""

    kind: str
    prior: float
    paths: Paths
    seasonal: bool = False


@dataclass(frozen=True)
class Blend:
    """Candidates, and the weights (candidates, origins, n) that they had earned by each origin."""

    past: History
    candidates: Sequence[Candidate]
    weights: Array

    def paths(self, origins: slice, steps: int) -> Array:
        """The weighted mean of the candidates' forecasts (origins, steps, n)."""
        parts = (
            weights[origins, None] * candidate.paths(origins, steps)
            for candidate, weights in zip(self.candidates, self.weights)
        )
        return self.past.closed(sum(parts, np.zeros(1)))

    def as_candidate(self, horizon: int) -> Candidate:
        """The blend as one candidate of another. Its rehearsals and its forecast are worked out once."""
        rehearsed = self.paths(EVERY_ORIGIN, self.past.lead)
        forecast = self.paths(PRESENT, horizon)
        return Candidate("blend", 1.0, lambda origins, steps: forecast if origins == PRESENT else rehearsed)

    def shares_of_weight(self) -> list[tuple[Candidate, float]]:
        """Each candidate with its present weight, averaged over the series."""
        return list(zip(self.candidates, self.weights[:, -1].mean(axis=-1).tolist()))


def blend(past: History, candidates: Sequence[Candidate]) -> Blend:
    """Weigh candidates by prior * error^-TRUST, by the geometric mean of the errors known at each origin."""
    squares = np.array([_squared_misses(past, one.paths(EVERY_ORIGIN, past.lead)) for one in candidates])
    own = _log_error(squares)
    shared = _log_error(squares.sum(axis=-1, keepdims=True))
    penalty = _say(past) @ (OWN * own + (1 - OWN) * shared)
    priors = np.array([one.prior for one in candidates])[:, None, None]
    weights = priors * np.exp(-TRUST * (penalty - penalty.min(axis=0)))
    return Blend(past, candidates, weights / weights.sum(axis=0))


def _say(past: History) -> Array:
    """The say (origins, rows) that the misses at each row have at each origin: none if they come later.

    Overlapping rehearsals repeat each other, so their whole say grows only as the root of their number.
    """
    checked = _by_target(np.isfinite(past.outcomes)).max(axis=-1) / past.lead  # the share of the leads
    say = past.say(MEMORY) * checked / past.lead
    return say / np.sqrt(say.sum(axis=1, keepdims=True) + NEGLIGIBLE)


def _log_error(squares: Array) -> Array:
    """From squared misses. The best candidate's are added to all, so a lucky hit counts for little."""
    return np.log(squares + squares.min(axis=0) + NEGLIGIBLE**2) / 2


def _squared_misses(past: History, paths: Array) -> Array:
    """A miss h steps ahead is divided by h, since luck has a greater part in it."""
    misses = (paths - past.outcomes) / np.arange(1, past.lead + 1)[:, None]
    return _by_target(np.where(np.isnan(past.outcomes), 0, misses**2))


def _by_target(values: Array) -> Array:
    """Sums (origins, n) of values (origins, lead, n), each counted at the row that its forecast aimed at."""
    sums = np.zeros((len(values), values.shape[2]))
    for ahead in range(1, values.shape[1] + 1):
        sums[ahead:] += values[:-ahead, ahead - 1]
    return sums
