"""The statistical forecast: for each series, the mean of the models that are not clearly worse than the best.

The models work on square roots, with any season taken out.
"""

from dataclasses import dataclass, field
from itertools import groupby

import numpy as np
from scipy.special import fdtri

from nnlv_ref.forecast.prediction import models
from nnlv_ref.forecast.prediction.history import (
    History,
    band,
    first_origin,
    lead_for,
    margins,
    rolling_errors,
)
from nnlv_ref.forecast.seasons import find_season
from nnlv_ref.support.arrays import Array

KINDS = {  # each model's key among the weights
    models.no_change: "no change",
    models.smoothed_level: "no change",
    models.theta: "constant growth",
    models.damped_trend: "constant growth",
    models.autoregression: "cycle",
    models.autoregression_of_changes: "cycle",
}
MODELS = [model for model in KINDS if model is not models.no_change]
FEWEST_ROWS = 6  # one more than the damped trend has parameters
MOST_ROWS = 250  # the latest, to which the models are fitted; only the season draws on more
PARAMETERS = 3  # of a typical model: a level, a slope and a memory
SIGNIFICANCE = 0.1  # of the F-test that drops a model


@dataclass(frozen=True)
class Forecast:
    """`ends` (3, steps, ...) are the forecast and the lower and upper ends of its interval.

    weights: the share of the forecast that each kind of model has, if it is a combination.
    season, period: the steps in the season and the time of the cycle that it follows, if any.
    """

    ends: Array
    weights: dict[str, float] = field(default_factory=dict)
    season: int | None = None
    period: float | None = None


def combined_forecast(past: History, steps: int, unit: str | None) -> Forecast:
    """An abundance that ended early is forecast from its own last row. Shares are scaled to the whole."""
    roots = np.sqrt(past.u)
    season, seasonal = find_season(roots, past.step, unit)
    found = []
    for y, seen, is_seasonal in zip(roots.T, past.seen.T, seasonal):
        rows = len(y) - (0 if past.whole else int(seen[::-1].argmax()))
        found.append(
            _of_series(y[:rows], seen[:rows], len(y) - rows + steps, season if is_seasonal else None)
        )
    ends = np.stack([one.ends[:, -steps:] for one in found], axis=-1)
    if past.whole:
        ends = _as_shares(ends, past.u[-1], past.whole)

    weights = {kind: float(np.mean([one.weights[kind] for one in found])) for kind in KINDS.values()}
    cycles = [one.period for one in found if one.period]
    period = float(np.median(cycles)) * past.step if 2 * len(cycles) >= len(found) else None
    return Forecast(ends, weights, season, period)


def _of_series(y: Array, seen: Array, steps: int, season: int | None) -> Forecast:
    rows = len(y)
    is_modelled = rows >= FEWEST_ROWS and np.ptp(y) > 0 and not _has_vanished(y)
    tried = MODELS if is_modelled else [models.no_change]
    seasonal = np.zeros(rows)
    if season and is_modelled and rows >= 2 * season:
        seasonal = models.seasonal_part(y, season)
    adjusted = (y - seasonal)[-MOST_ROWS:]
    centre = adjusted.mean() if is_modelled else 0
    scale = adjusted.std() or 1
    standard = (adjusted - centre) / scale

    lead = lead_for(rows)
    first = first_origin(seen[-MOST_ROWS:])
    paths = np.array([centre + scale * model(standard, max(steps, lead)) for model in tried])
    squares = np.array(
        [rolling_errors(path[first:, :lead], adjusted, seen[-MOST_ROWS:]) ** 2 for path in paths]
    )
    kept = _not_clearly_worse(squares)
    root = paths[kept, -1, :steps].mean(axis=0) + np.resize(seasonal[-(season or 1) :], steps)

    kinds = [KINDS[model] for model, is_kept in zip(tried, kept) if is_kept]
    weights = {kind: kinds.count(kind) / len(kinds) for kind in KINDS.values()}
    period = models.cycle_length(standard) if weights["cycle"] == 1 else None
    fitted = PARAMETERS + (season or 0) if is_modelled else 0
    optimism = (rows + fitted) / max(rows - fitted, 1)  # Akaike's final prediction error, over the fitted
    reach = margins(optimism * squares[kept].mean(axis=0), steps, y.max())
    return Forecast(band(root, reach), weights, season, period)


def _has_vanished(y: Array) -> bool:
    """Whether it has now been zero for more than twice as long as in any absence that it came back from."""
    absences = [len(list(run)) for absent, run in groupby(np.trim_zeros(y, "f") == 0) if absent]
    return y[-1] == 0 and absences[-1] > 2 * max(absences[:-1], default=1)


def _not_clearly_worse(squares: Array) -> Array:
    """Which models, by their squared errors (models, K, lead). Errors that overlap count as one."""
    _, origins, lead = squares.shape
    totals = np.nansum(squares, axis=(1, 2))
    freedom = max(origins / lead, 1)
    return np.asarray(totals <= fdtri(freedom, freedom, 1 - SIGNIFICANCE) * totals.min())


def _as_shares(ends: Array, last: Array, whole: float) -> Array:
    """A step at which every share has fallen to zero keeps the last row."""
    ends = np.where(ends[0].any(axis=1, keepdims=True), ends, last)
    return np.minimum(ends * whole / ends[0].sum(axis=1, keepdims=True), whole)
