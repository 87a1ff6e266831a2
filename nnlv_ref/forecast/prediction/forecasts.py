"""One forecast from the end of a history: the default blend, or a model's plain run."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace

import numpy as np

from nnlv_ref.forecast.prediction.bands import bands
from nnlv_ref.forecast.prediction.blend import EVERY_ORIGIN, PRESENT, Blend, Candidate, blend
from nnlv_ref.forecast.prediction.cycles import cycle_candidates, find_period
from nnlv_ref.forecast.prediction.dynamics import Run, model_candidates, run_from
from nnlv_ref.forecast.prediction.history import History, history
from nnlv_ref.forecast.prediction.seasons import estimate_seasons, season_length
from nnlv_ref.forecast.prediction.trends import steady_candidates, trend_candidates
from nnlv_ref.support.arrays import Array

KINDS = ("no change", "constant growth", "cycle", "interactions")
PROMISING = 0.8  # a model's error over the simple blend's, below which it is worth refitting
NAMED = 1 / 3  # the weight from which a season or a cycle is reported
SAME_PERIOD = 0.1  # a cycle within this share of the season's length is that season
GONE = 1e-7  # a series at zero whose forecast is below this stays at zero


@dataclass(frozen=True)
class Forecast:
    """States `forecast` (h, n) at `times`, `step` apart, between `lower` and `upper`, in the data's units.

    start: the last row, with missing cells filled.
    weights: the share of the forecast that each kind of candidate has, if it is a blend.
    season, period: the steps in the season and the time of the cycle that it follows, if any.
    """

    times: Array
    step: float
    start: Array
    forecast: Array
    lower: Array
    upper: Array
    weights: dict[str, float] = field(default_factory=dict)
    season: int | None = None
    period: float | None = None


def plain_forecast(past: History, horizon: int, run: Run) -> Forecast:
    """A model's own run from the last row. Its intervals come from its runs from earlier rows."""
    rehearsed = run_from(past, run, past.origins, past.lead)
    return _finished(past, rehearsed, run_from(past, run, past.origins[PRESENT], horizon)[0])


def blended_forecast(past: History, horizon: int, unit: str | None, fits: Mapping[float, Run]) -> Forecast:
    """Levels and trends are blended first. Their blend is then one candidate, beside cycles and the model."""
    past = _caught_up(past, unit)
    season = season_length(past, unit)
    simple = _simple_blend(past, season)
    waves, period = _waves(past, season)
    others = [*steady_candidates(past), *waves, *(model_candidates(past, fits) if fits else [])]
    fallback = simple.as_candidate(horizon)
    final = blend(past, [fallback, *(_or_else(candidate, fallback) for candidate in others)])
    forecast = final.paths(PRESENT, horizon)[0]
    forecast[(forecast < GONE) & (past.u[-1] == 0)] = 0

    shares = _shares_of_weight(final, simple)
    weights = {kind: float(sum(share for one, share in shares if one.kind == kind)) for kind in KINDS}
    seasonal = sum(share for one, share in shares if one.seasonal)
    cyclic = weights["cycle"] + weights["interactions"]
    rehearsed = final.paths(EVERY_ORIGIN, past.lead)
    found = _finished(past, rehearsed, past.closed(forecast), period if cyclic >= NAMED else None)
    return replace(found, weights=weights, season=season if seasonal >= NAMED else None)


def _caught_up(past: History, unit: str | None) -> History:
    """The history, with abundances that ended early forecast up to the present. Shares follow the others."""
    if past.shares:
        return past
    u = past.u.copy()
    for steps in set(past.unseen.tolist()) - {0, len(u) - 1}:
        ended = past.unseen == steps
        until_then = history(past.t[:-steps], u[:-steps, ended], None, steps)
        u[-steps:, ended] = blended_forecast(until_then, steps, unit, {}).forecast
    return replace(past, u=u)


def _or_else(candidate: Candidate, fallback: Candidate) -> Candidate:
    """The candidate, which follows the fallback from origins where it has no forecast yet."""

    def paths(origins: slice, steps: int) -> Array:
        states = candidate.paths(origins, steps)
        return np.where(np.isnan(states), fallback.paths(origins, steps), states)

    return replace(candidate, paths=paths)


def _shares_of_weight(final: Blend, simple: Blend) -> list[tuple[Candidate, float]]:
    """The final blend's candidates and their weights, with the simple blend replaced by its own."""
    (_, simple_share), *others = final.shares_of_weight()
    return others + [(candidate, simple_share * share) for candidate, share in simple.shares_of_weight()]


def is_promising(past: History, run: Run) -> bool:
    """Whether a model clearly beats levels and trends on the rows that it was fitted to.

    One that cannot do so with hindsight would earn no weight without, so it need not be refitted.
    """

    def error(candidate: Candidate | Blend) -> float:
        squares = (candidate.paths(EVERY_ORIGIN, past.lead) - past.outcomes) ** 2
        return float(np.sqrt(np.nansum(squares[len(squares) // 3 :])))

    with_hindsight = model_candidates(past, {-np.inf: run})
    return min(map(error, with_hindsight)) < PROMISING * error(_simple_blend(past, None))


def _simple_blend(past: History, season: int | None) -> Blend:
    candidates = trend_candidates(past, None)
    if season:
        candidates += trend_candidates(past, estimate_seasons(past, season))
    return blend(past, candidates)


def _waves(past: History, season: int | None) -> tuple[list[Candidate], float | None]:
    steps = find_period(past)
    if steps is None or (season and abs(steps - season) <= SAME_PERIOD * season):
        return [], None
    candidates, present = cycle_candidates(past, steps)
    return candidates, present * past.step


def _finished(past: History, rehearsed: Array, forecast: Array, period: float | None = None) -> Forecast:
    bounds = bands(past, rehearsed, forecast, period)
    lower, upper = np.where((forecast == 0) & (bounds < GONE), 0, bounds) * past.scale
    times = past.t[-1] + past.step * np.arange(1, len(forecast) + 1)
    start = past.u[-1] * past.scale
    return Forecast(times, past.step, start, forecast * past.scale, lower, upper, period=period)
