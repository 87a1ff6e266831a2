"""The default forecast: candidates from no change to a full model, weighted by their past forecasts.

The constants were set on the tuning series of docs/performance.md.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np
from scipy.special import softmax

from nnlv_ref.arrays import Array
from nnlv_ref.forecast.history import History, changes

HALF_LIVES = (2, 4, 8, 16)  # of the data behind a growth rate, in steps, for a lead of 12
DAMPING = (0.99, 0.9)  # the share of its growth rate that a series keeps from one step to the next
SMOOTHING = {1e-3: 1.0, 0.75: 1.0, 2.0: 0.7, 5.5: 0.4}  # half-life of the starting level: prior weight
MEMORY = 18  # half-life of a past forecast's say, in steps, for a lead of 12
TRUST = 7  # with one lead's worth of rehearsals, an error 1% smaller earns 7% more weight
SMALL = 0.005  # of the whole, or of a series' peak: growth from less than this is not taken at face value

Run = Callable[[slice, int], Array]  # some of the origins, and a number of steps -> (origins, steps, n)


@dataclass(frozen=True)
class Candidate:
    """One way to forecast from each origin, using no later row, and its weight before any rehearsal.

    `half_life` is that of the data behind it.
    """

    kind: str
    prior: float
    run: Run
    half_life: float = np.inf


@dataclass(frozen=True)
class Blend:
    """The forecast (horizon, n), the rehearsed ones (origins, lead, n), and each candidate's weight."""

    forecast: Array
    rehearsed: Array
    weights: list[tuple[Candidate, float]]

    def by_kind(self) -> dict[str, float]:
        """The weight of each kind of candidate."""
        kinds = dict.fromkeys(candidate.kind for candidate, _ in self.weights)
        return {kind: sum(w for candidate, w in self.weights if candidate.kind == kind) for kind in kinds}

    def best(self, kind: str) -> Candidate:
        """The candidate of one kind with the most weight."""
        return max((pair for pair in self.weights if pair[0].kind == kind), key=lambda pair: pair[1])[0]


def blend(past: History, models: Sequence[Candidate], horizon: int, shares: bool) -> Blend:
    """Forecast states scaled to a whole of 1, or to peaks of 1. Even the weights use no later row."""
    candidates = [*models, *_simple(past, shares)]
    paths = np.array([candidate.run(slice(None), past.lead) for candidate in candidates])
    offsets = _offsets(past, paths[:, :, 0] - past.u[past.origins])
    priors = np.outer([candidate.prior for candidate in candidates], list(SMOOTHING.values()))
    outcomes = past.outcomes()
    squares = [
        np.nansum((path + shift[:, :, None] - outcomes) ** 2, axis=-1) for path, shift in zip(paths, offsets)
    ]
    weights = _weights(past, np.array(squares), np.isfinite(outcomes).sum(axis=-1) > 0, priors)

    def mixed(paths: Array, origins: slice) -> Array:
        shift = np.einsum("cso,cson->on", weights[..., origins], offsets[:, :, origins])
        states = np.einsum("co,cohn->ohn", weights[..., origins].sum(axis=1), paths) + shift[:, None]
        states[states < 1e-7 * (past.u[past.origins[origins], None] == 0)] = 0  # what is gone stays gone
        return states / states.sum(axis=-1, keepdims=True) if shares else states

    now = slice(-1, None)
    forecast = mixed(np.array([candidate.run(now, horizon) for candidate in candidates]), now)[0]
    final = weights[..., -1].sum(axis=1).tolist()
    return Blend(forecast, mixed(paths, slice(None)), list(zip(candidates, final)))


def ceiling(past: History, origins: slice, steps: int) -> Array:
    """No abundance is forecast to gain more than its peak so far in each step: (origins, steps, n)."""
    return np.maximum.accumulate(past.u)[past.origins[origins], None] * np.arange(2, steps + 2)[:, None]


def _simple(past: History, shares: bool) -> list[Candidate]:
    """No change, and the model without interactions: a constant growth rate for each series."""
    start, moves = past.u[past.origins], changes(past.u)

    def grow(rates: Array, damping: float, origins: slice, steps: int) -> Array:
        exponent = np.cumsum(damping ** np.arange(1, steps + 1))[:, None] * rates[origins, None]
        states = start[origins, None] * np.exp(exponent.clip(-50, 50))
        if shares:
            return states / states.sum(axis=-1, keepdims=True)
        return np.minimum(states, ceiling(past, origins, steps))

    candidates = [Candidate("no change", 2.0, partial(grow, 0 * start, 1.0))]
    for half_life in HALF_LIVES:
        weights = past.trend_weights(half_life)
        slope = weights @ moves
        doubt = np.maximum(weights @ moves**2 - slope**2, 0) * (weights**2).sum(axis=1, keepdims=True)
        # Dividing by today's level, not yesterday's, forgets the explosive rates of a newcomer's first days.
        rates = slope**3 / (slope**2 + doubt + 1e-30) / (start + np.where(slope > 0, SMALL, 1e-6))
        candidates += [
            Candidate("constant growth", 1.0, partial(grow, rates, kept), half_life) for kept in DAMPING
        ]
    return candidates


def _offsets(past: History, velocity: Array) -> Array:
    """How far each smoothed level lies from the origin's own row: (candidates, smoothings, origins, n).

    A mean of past rows lags behind, so each candidate carries it forward at its own first step's pace.
    """
    offsets = []
    for half_life in SMOOTHING:
        weights = past.recency(half_life)
        lag = past.origins - weights @ np.arange(len(past.t))
        offsets.append(weights @ past.u - past.u[past.origins] + lag[:, None] * velocity)
    return np.stack(offsets, axis=1)


def _weights(past: History, squares: Array, scored: Array, priors: Array) -> Array:
    """Weights (candidates, smoothings, origins), from the squared errors known at each origin."""
    logs, counts = np.log(squares.cumsum(axis=-1) + 1e-14) / 2, scored.cumsum(axis=-1)
    weights = []
    for k, origin in enumerate(past.origins):
        age = origin - past.origins[:k]
        known = np.arange(k), np.minimum(age, past.lead) - 1
        say = 0.5 ** (age / past.stretched(MEMORY)) * counts[known] / past.lead**2
        # Overlapping forecasts repeat each other, so the evidence grows as the root of their number.
        penalty = TRUST * (logs[..., known[0], known[1]] @ say) / np.sqrt(say.sum() + 1e-12)
        weights.append(softmax(np.log(priors) - penalty))
    return np.stack(weights, axis=-1)
