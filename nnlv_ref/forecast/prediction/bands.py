"""Forecast intervals, as wide as the same method's misses in its rehearsals.

Misses are measured in the logit of a share or the square root of an abundance, so that a small series gets
a narrow interval. Their root mean square h steps ahead is taken to be size * h^growth, and Student's t
allows for how few they are. A vast interval is then reined in.
"""

import numpy as np
from scipy.special import expit, logit, stdtrit

from nnlv_ref.forecast.prediction.history import NEGLIGIBLE, SHORTEST_LEAD, TINY, History
from nnlv_ref.support.arrays import Array

LEVEL = 0.9
SIZE_MEMORY = 4  # half-life, in steps, of a miss's say in how large misses are today
GROWTH_MEMORY = 60  # the same, in how they grow with the lead
USUAL_GROWTH = 0.5  # the misses of noise grow as h^0, a random walk's as h^0.5, and a missed trend's as h
USUAL_SAY = 0.04  # USUAL_GROWTH counts as this many rehearsals for each step of the lead
POOLED = 0.5  # how far a series' growth is drawn towards that of all series
STEEPEST = 0.8  # growth: a trend that was missed before is seldom missed for as long again
LATER_MISSES = 1.04  # over rehearsed ones
ROOM_OF_SHARES = 1.8  # in logits: where an interval's reach levels off, within SHORTEST_LEAD steps
ROOM_OF_ABUNDANCES = 0.8  # the same, in roots of the peak, or of a forecast above it
LEAST_ROOM = 2  # times the first step's reach, so that a wild series keeps a wide interval
LEAST_FREEDOM = 1.5  # the degrees of freedom of Student's t, before any rehearsal
UNKNOWN_SIZE = 0.2  # of misses, if there has been no rehearsal
OF_WORST = 0.8  # a share's typical miss is at most this much of its worst to the same side
OTHER_SIDE = 0.2  # a miss to one side counts as this much of a miss to the other
DILUTION = 0.05  # shares are mixed with this much of equal ones, so that leaving 0 is no vast miss
DIVERGED = 1e6  # times its peak: where a rehearsal that diverged is taken to have ended


def bands(past: History, rehearsed: Array, forecast: Array, period: float | None = None) -> Array:
    """Bounds (2, horizon, n) around a forecast, from the same method's forecasts (origins, lead, n).

    A forecast that follows a cycle of this `period` is no further out of phase after half of it. Only the
    level goes on wandering then, so a later lead counts as half as long.
    """
    misses = _to_scale(past, past.outcomes) - _to_scale(past, rehearsed)
    ahead = np.arange(1, len(forecast) + 1)[:, None] + past.unseen
    if period:
        halved = np.ceil(np.maximum(ahead, period / past.step) / 2).astype(int)
        ahead = np.minimum(ahead, halved)
    centre = _to_scale(past, forecast)
    reach = _reach(past, misses, ahead) * LATER_MISSES
    down, up = _reined_in(past, reach, centre, ahead)
    lower = _from_scale(past, centre - down)
    upper = _from_scale(past, centre + up)
    if past.shares:
        left_by_others = 1 - (lower.sum(axis=1, keepdims=True) - lower)
        upper = np.minimum(upper, left_by_others)
    bounds = [np.minimum(lower, forecast), np.maximum(upper, forecast)]
    return np.where(np.isfinite(forecast), bounds, np.inf)


def _to_scale(past: History, u: Array) -> Array:
    if past.shares:
        return logit((1 - DILUTION) * u.clip(0, 1) + DILUTION / u.shape[-1])
    return np.sqrt(u.clip(0, DIVERGED))


def _from_scale(past: History, x: Array) -> Array:
    if past.shares:
        return np.clip((expit(x) - DILUTION / x.shape[-1]) / (1 - DILUTION), 0, 1)
    return x.clip(0) ** 2


def _reach(past: History, misses: Array, ahead: Array) -> Array:
    """How far (2, h, n) the interval reaches down and up at the leads `ahead` (h, n)."""
    count = _say(past, misses, GROWTH_MEMORY).sum(axis=0)
    shortest = 1 + (count > 0).argmax(axis=0)  # lead; above 1 for a series that is sampled less often
    size = _at_lead(_typical(past, misses, SIZE_MEMORY), shortest)
    growth = _growth(_typical(past, misses, GROWTH_MEMORY), count, shortest)
    typical = np.array([size * (ahead / shortest) ** growth] * 2)

    rehearsed = np.minimum(ahead, misses.shape[1])
    if past.shares:
        worst = _at_lead(_worst(misses), rehearsed)
        typical = np.minimum(typical, OF_WORST * worst * (ahead / rehearsed) ** growth)
    # Misses that build up overlap from one origin to the next, so fewer of them are independent.
    independent = _at_lead(count, shortest) / rehearsed ** np.minimum(2 * growth, 1)
    return stdtrit(LEAST_FREEDOM + independent, (1 + LEVEL) / 2) * typical


def _reined_in(past: History, reach: Array, centre: Array, ahead: Array) -> Array:
    """The reach (2, h, n), levelling off where it is vast: large misses do not grow on as small ones do."""
    usual = ROOM_OF_SHARES if past.shares else ROOM_OF_ABUNDANCES * np.maximum(centre, 1)
    room = np.maximum(usual, LEAST_ROOM * reach[:, :1]) * np.sqrt(np.maximum(ahead / SHORTEST_LEAD, 1))
    return reach / np.hypot(1, reach / room)


def _at_lead(values: Array, leads: Array) -> Array:
    """From values (..., lead, n), those of each series at its own `leads` (..., n)."""
    return values[..., leads - 1, np.arange(values.shape[-1])]


def _say(past: History, misses: Array, half_life: float) -> Array:
    """The weight of each miss (origins, lead, n): none if it is unknown, and less the older its origin."""
    return ~np.isnan(misses) * past.say(half_life)[-1, :, None, None]


def _typical(past: History, misses: Array, half_life: float) -> Array:
    """The fading root mean square (lead, n) of the misses. It is never quite zero."""
    say = _say(past, misses, half_life)
    total = say.sum(axis=0)
    mean_square = np.nansum(say * misses**2, axis=0) / np.maximum(total, TINY)
    return np.where(total > 0, np.sqrt(mean_square) + NEGLIGIBLE, UNKNOWN_SIZE)


def _growth(typical: Array, count: Array, shortest: Array) -> Array:
    """The slope (n) of log typical miss on log lead, drawn towards the usual one and the other series'."""
    log_lead = np.log(np.arange(1, len(typical) + 1)[:, None] / shortest)
    moment = (count * log_lead * np.log(typical / _at_lead(typical, shortest))).sum(axis=0)
    spread = (count * log_lead**2).sum(axis=0)
    usual_spread = USUAL_SAY * len(typical) * (log_lead**2).sum(axis=0) + NEGLIGIBLE
    own = (moment + usual_spread * USUAL_GROWTH) / (spread + usual_spread)
    return np.clip(own + POOLED * (own.mean() - own), 0, STEEPEST)


def _worst(misses: Array) -> Array:
    """The largest miss down and up (2, lead, n) within each lead, or inf where none is known.

    A share on an S-curve is missed mostly to one side, and so its interval does not reach far to the other.
    """
    known = np.nan_to_num(misses)
    sides = np.maximum.accumulate([-known.min(axis=0), known.max(axis=0)], axis=1)
    sides = np.maximum(sides, OTHER_SIDE * sides[::-1])
    return np.where(np.isnan(misses).all(axis=0), np.inf, sides)
