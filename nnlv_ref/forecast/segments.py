"""The model for abundances, fitted by multiple shooting.

The series is cut into short segments, each simulated from a start of its own that is fitted too. So noise
in one row does not steer the fit, a missing cell needs no filling, and a series can enter from zero.
Segments need not join, because real populations are also jolted between rows. Time is in steps, states are
scaled to peaks of 1, and the search is over [g A], with growth g + A (u - centre).
"""

from collections.abc import Callable
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from nnlv_ref.arrays import Array, spacing
from nnlv_ref.forecast.intervals import deviations
from nnlv_ref.model import join, split
from nnlv_ref.runge_kutta import rk4_step

FLOOR = 0.02  # residuals are differences of log(u + FLOOR): relative errors, yet defined at zero
WEAKEST = 0.25  # the ridge never assumes coefficients larger than about 2 a step
ITERATIONS = 12


@dataclass(frozen=True)
class Shot:
    """[r A], and a way to get bootstrap draws of it."""

    coefficients: Array
    draws: Callable[[np.random.Generator], Array]


def _uncentred(coefficients: Array, centre: Array) -> Array:
    g, A = split(coefficients)
    return join(g - A @ centre, A)


def advance(r: Array, A: Array, logs: Array, h: Array | float) -> Array:
    """Log states (..., k, n) after a time h. They are held below e^10, so no trial fit overflows."""
    effects = np.ascontiguousarray(A.mT)

    def field(_: float, x: Array) -> Array:
        return h * (r[..., None, :] + np.exp(np.minimum(x, 10)) @ effects)

    return rk4_step(field, 0, rk4_step(field, 0, logs, 0.5), 0.5).clip(-700, 10)


def _cut(t: Array, length: int) -> Array:
    """The rows (segments, length + 1) of each segment, padded with -1. None spans a long gap."""
    runs = np.split(np.arange(len(t)), np.flatnonzero(np.diff(t) > 4 * spacing(t)) + 1)
    segments = []
    for run in runs:
        ends = np.linspace(run[0], run[-1], -(-(len(run) - 1) // length) + 1).round().astype(int)
        segments += [[*range(a, b + 1), *[-1] * (length + a - b)] for a, b in pairwise(ends)]
    return np.array(segments)


def _ridge(coefficients: Array, normal: Array, ridge: Array, variance: float) -> Array:
    """The ridge on A that the data themselves favour (MacKay's evidence update)."""
    of_A = np.arange(len(ridge)) % coefficients.shape[1] > 0
    used = (1 - ridge * np.linalg.inv(normal + np.diag(ridge)).diagonal())[of_A].sum()
    strength = np.clip(used / ((coefficients[:, 1:] ** 2).sum() + 1e-12), WEAKEST, 1e4)
    return max(variance, 1e-10) * np.where(of_A, strength, WEAKEST)


def regress_growth(t: Array, filled: Array) -> Shot:
    """A ridge regression of log changes on states: where shooting starts, and what the widest tables get."""
    centre, n = filled.mean(axis=0), filled.shape[1]
    rows = join(np.ones(len(t) - 1), (filled[1:] + filled[:-1]) / 2 - centre)
    target = np.diff(np.log(filled + FLOOR / 10), axis=0) / np.diff(t)[:, None]
    ridge = np.full(n + 1, max(np.var(np.diff(target, axis=0)) * n / 4, 1e-8))
    solved = np.linalg.solve(rows.T @ rows + np.diag(ridge), rows.T @ target)

    def draws(rng: np.random.Generator) -> Array:
        residuals, equal = (target - rows @ solved).T[..., None], np.ones(len(rows))
        spread = [deviations(rows[:, None], errors, equal, ridge, rng) for errors in residuals]
        return _uncentred(solved.T + np.stack(spread, axis=1), centre)

    return Shot(_uncentred(solved.T, centre), draws)


def shoot(t: Array, u: Array, filled: Array, length: int) -> Shot:
    """Levenberg-Marquardt on segments of `length` intervals, whose starts are eliminated one by one."""
    rows, centre, n = _cut(t, length), filled.mean(axis=0), u.shape[1]
    observed = np.where(rows[..., None] >= 0, np.log(u + FLOOR)[rows], np.nan)
    seen, p = ~np.isnan(observed), n * (n + 1)
    lengths = np.where(rows[:, 1:] >= 0, np.diff(t[rows]), 0)

    def misfit(theta: Array, starts: Array) -> Array:
        r, A = split(_uncentred(theta.reshape(*theta.shape[:-1], n, n + 1), centre))
        logs = [starts]
        for h in lengths.T:
            logs.append(advance(r, A, logs[-1], h[:, None]))
        return np.where(seen, observed - np.log(np.exp(np.stack(logs, axis=-2)) + FLOOR), 0)

    def cost(theta: Array, starts: Array) -> float:
        return float((misfit(theta, starts) ** 2).sum() + ridge @ theta**2)

    ridge, nudge, damping = np.full(p, 1e-6), 1e-6 * np.eye(p + n + 1), 1e-3
    starts = np.log(np.maximum(filled[rows[:, 0]], FLOOR / 100))
    guess = _uncentred(regress_growth(t, filled).coefficients, -centre)
    theta = min(guess.ravel(), np.zeros(p), key=lambda theta: cost(theta, starts))
    for _ in range(ITERATIONS):
        # A start affects its own segment only, so one nudge serves the starts of all segments.
        nudged = misfit(theta + nudge[:, :p], starts + nudge[:, None, p:-1]).reshape(p + n + 1, len(rows), -1)
        error, slopes = nudged[-1, ..., None], np.moveaxis(nudged[-1] - nudged[:-1], 0, -1) / 1e-6
        J, K = slopes[..., :p], slopes[..., p:]
        absorb = np.linalg.solve(K.mT @ K + (1e-3 * damping + 1e-4) * np.eye(n), K.mT)
        design, rest = (J - K @ (absorb @ J)).reshape(-1, p), (error - K @ (absorb @ error)).ravel()
        normal, spare = design.T @ design, max(seen.sum() - starts.size - p / 2, seen.sum() / 4)
        ridge = _ridge(theta.reshape(n, -1), normal, ridge, rest @ rest / spare)
        before = after = float((error**2).sum() + ridge @ theta**2)
        while damping < 1e6:
            brake = ridge + damping * normal.diagonal()
            move = np.linalg.solve(normal + np.diag(brake), design.T @ rest - ridge * theta)
            shift = (absorb @ (error - J @ move[:, None]))[..., 0].clip(-2, 2) / (1 + damping)
            if (after := cost(theta + move, starts + shift)) < before:
                theta, starts, damping = theta + move, starts + shift, damping / 10
                break
            damping = max(10 * damping, 1e-3)
        if after > 0.998 * before:
            break

    def draws(rng: np.random.Generator) -> Array:
        kept = seen.any(axis=-1).ravel()
        # Starts absorb some of the noise, and a row that ends one segment and starts the next counts twice.
        inflated = rest.reshape(-1, n)[kept] * np.sqrt(seen.sum() / spare * (1 + 2 / length))
        # The fitted ridge helps forecasts but biases the estimate, so the draws go by the weakest one.
        weak = np.full(p, ridge[0])
        unshrunk = theta + np.linalg.solve(normal + np.diag(weak), (ridge - weak) * theta)
        spread = deviations(design.reshape(-1, n, p)[kept], inflated, np.ones(kept.sum()), weak, rng)
        return _uncentred((unshrunk + spread).reshape(-1, n, n + 1), centre)

    return Shot(_uncentred(theta.reshape(n, n + 1), centre), draws)
