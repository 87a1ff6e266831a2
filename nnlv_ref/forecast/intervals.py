"""Intervals by the block bootstrap: of residuals for coefficients, and of past errors for forecasts."""

import numpy as np

from nnlv_ref.arrays import Array
from nnlv_ref.bootstrap import block_bootstrap
from nnlv_ref.forecast.history import History, changes

LEVEL = 0.9
DRAWS = 200
CAUTION = 0.75  # which quantile of its bootstrap distribution the width of a band takes
SCARCE = 0.5  # how much a band widens when its past errors span only one lead
CALM = 12  # half-life, in steps, of the volatility by which errors are scaled


def deviations(
    design: Array, residuals: Array, weights: Array, ridge: Array, rng: np.random.Generator
) -> Array:
    """How the solution (DRAWS, p) of a ridge regression moves when its residuals (T, n) are resampled.

    The centre of the ridge is drawn too, so that what the data leave open stays as wide as the ridge allows.
    """
    rows = weights > 0.01 * weights.max()
    design, residuals, weights = design[rows], residuals[rows], weights[rows]
    count, p = len(weights), design.shape[-1]
    weighted = (design * weights[:, None, None]).reshape(-1, p)
    samples = block_bootstrap(count, max(1, round(count ** (1 / 3))), DRAWS, rng)
    resampled = (residuals - residuals.mean(axis=0))[samples].reshape(DRAWS, -1)
    prior = np.sqrt(ridge * np.mean(residuals**2) * (weights @ weights) / weights.sum())
    pull = resampled @ weighted + prior * rng.standard_normal((DRAWS, p))
    return np.linalg.solve(weighted.T @ design.reshape(-1, p) + np.diag(ridge), pull.T).T


def central(draws: Array, estimate: Array) -> Array:
    """The lower and upper bounds that hold LEVEL of the draws, and the estimate."""
    lower, upper = np.quantile(draws, [(1 - LEVEL) / 2, (1 + LEVEL) / 2], axis=0)
    return np.array([np.minimum(lower, estimate), np.maximum(upper, estimate)])


def bands(past: History, rehearsed: Array, forecast: Array, whole: float | None, seed: int) -> Array:
    """Bounds (2, horizon, n) around a forecast, from the errors of the same method's past forecasts.

    Errors are taken on a square-root scale, where large and small values vary more alike, and relative to
    the volatility at their origin. Few past errors give wide bands, since the bootstrap then varies more.
    """

    def root(u: Array) -> Array:
        return np.arcsin(np.sqrt((u / whole).clip(0, 1))) if whole else np.sqrt(u.clip(0, 1e6 * past.u.max()))

    weights, squares = past.recency(CALM), changes(root(past.u)) ** 2
    variance = weights @ squares / np.maximum(weights[:, 1:] @ past.seen[1:], 0.05)
    # A series that has been still, or absent, can start to move as the others do.
    floor = variance.mean(axis=1, keepdims=True) if whole else squares.mean(axis=0)
    volatility = np.sqrt(variance + 0.05 * floor + 1e-24)
    # Errors made while a series lay still would be absurd if scaled up in full to today's volatility.
    volatility = np.hypot(volatility, volatility[-1])
    errors = abs(root(rehearsed) - root(past.outcomes())) / volatility[:, None]
    rng = np.random.default_rng(seed)
    widths = np.array([_width(errors[:, k], k + 1, rng) for k in range(min(past.lead, len(forecast)))])
    steps = np.arange(1, len(forecast) + 1)[:, None]
    # Past the rehearsed lead, errors grow faster than a random walk's and slower than a trend's.
    widths = widths[np.minimum(steps[:, 0], len(widths)) - 1] * np.maximum(steps / len(widths), 1) ** 0.75
    half = np.maximum.accumulate(widths) * volatility[-1]
    ends = np.maximum(root(forecast) + np.array([-half, half]), 0)
    lower, upper = whole * np.sin(np.minimum(ends, np.pi / 2)) ** 2 if whole else ends**2
    return np.where(np.isfinite(forecast), [np.minimum(lower, forecast), np.maximum(upper, forecast)], np.inf)


def _width(errors: Array, lead: int, rng: np.random.Generator) -> Array:
    """The size (n) that LEVEL of the errors (origins, n) at one lead stay within."""
    errors = errors[~np.isnan(errors).all(axis=1)]
    if len(errors) < 3:
        return np.full(errors.shape[1], 3.0 * lead**0.75)
    errors = np.where(np.isnan(errors), np.nanmedian(errors, axis=1, keepdims=True), errors)
    samples = errors[block_bootstrap(len(errors), min(lead, len(errors) // 3), DRAWS, rng)]
    own = np.quantile(np.quantile(samples, LEVEL, axis=1), CAUTION, axis=0)
    # Overlapping errors are few independent ones, which seldom include the worst.
    return (own + np.median(own)) / 2 * (1 + SCARCE * lead / len(errors))
