"""The first null: a series wanders by itself. The others' gain is ranked among their gains on surrogates.

Likelihoods are restricted (REML), and averaged over the kinds of noise and the forms of self-limitation.
Surrogates are drawn from that average, with the regressors held fixed (Hansen, J. Econometrics 97, 2000).
"""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import lru_cache
from typing import NamedTuple

import numpy as np
from scipy.special import logsumexp, ndtr, softmax

from nnlv_ref.forecast.interactions.regressions import Regression
from nnlv_ref.support.arrays import Array

ERROR_VARIANCES = 10.0 ** np.arange(-7, 2)  # of a measurement, over the process's largest eigenvalue
LENGTH_RATIO = 2.5  # between the memories that are tried, from one step to several times the whole record
PERIOD_RATIO = 1.25  # the same for the periods of cycles
SHORTEST_PERIOD = 4  # steps
CYCLES_REMEMBERED = 2
BENDS = np.array([1 / 16, 1 / 8, 1 / 4, 1 / 2])  # of the record: widths of smooth rises and falls
COMPETITIVE = 0.95  # the prior chance that the others' total lowers a series' growth
ROUND_OFF = 1e-14  # of a sum of squares: the least that a fit leaves


@dataclass(frozen=True)
class Memory:
    """A process's eigenvectors `basis` (T, T), and `deviations` (E, T) along them for each size of error."""

    basis: Array
    deviations: Array

    def whiten(self, columns: Array) -> Array:
        """Columns (..., T, c) in units in which the noise is white: (..., E, T, c)."""
        return (self.basis.T @ columns)[..., None, :, :] / self.deviations[:, :, None]


@lru_cache(1)  # most series of a table have the same rows
def _memories(steps: tuple[float, ...], subject: tuple[int, ...]) -> list[Memory]:
    """Every kind, for rows at times `steps`. Subjects may wander apart, or all follow one course."""
    lags = np.abs(np.subtract.outer(steps, steps))
    same_subject = np.equal.outer(subject, subject)
    centring = np.eye(len(steps)) - same_subject / same_subject.sum(axis=1)
    return [_decompose(centring @ covariance @ centring) for covariance in _covariances(lags, same_subject)]


def _covariances(lags: Array, same_subject: Array) -> Iterator[Array]:
    """With a long memory, the first is a random walk and the second an integrated one: a smooth trend."""
    longest = lags[same_subject].max()
    lengths = _ladder(1, longest * LENGTH_RATIO**2, LENGTH_RATIO)
    for length in lengths:
        yield same_subject * np.exp(-lags / length)
        yield same_subject * _smooth(lags / length)
    for length in longest * BENDS:
        yield same_subject * np.exp(-((lags / length) ** 2) / 2)
    for period in _ladder(SHORTEST_PERIOD, longest / CYCLES_REMEMBERED, PERIOD_RATIO):
        yield same_subject * _damped_oscillator(lags, period)
    if not same_subject.all():
        yield from (_smooth(lags / length) for length in lengths)


def _ladder(least: float, most: float, ratio: float) -> Array:
    return np.exp(np.arange(np.log(least), np.log(most), np.log(ratio)))


def _smooth(distance: Array) -> Array:
    """Matern's covariance of order 3/2, under which growth rates persist."""
    return (1 + distance) * np.exp(-distance)


def _damped_oscillator(lags: Array, period: float) -> Array:
    frequency = 2 * np.pi / period
    damping = 1 / (CYCLES_REMEMBERED * period)
    wave = np.cos(frequency * lags) + damping / frequency * np.sin(frequency * lags)
    return np.exp(-damping * lags) * wave


def _decompose(covariance: Array) -> Memory:
    variances, basis = np.linalg.eigh(covariance)
    variances = variances.clip(0) / variances.max()
    # Errors far below the process's own roughness all give the same noise, so only one of them is kept.
    errors = ERROR_VARIANCES[np.median(variances) / 10 < ERROR_VARIANCES]
    return Memory(basis, np.sqrt(variances + errors[:, None]))


class Fits(NamedTuple):
    """Log likelihoods and the null's variance (F, E, B), by form of self-limitation, error and response."""

    alone: Array
    with_others: Array
    variance: Array


class WhitenedRegression:
    """A regression under one kind of noise."""

    def __init__(self, regression: Regression, memory: Memory, signed: bool) -> None:
        self.memory = memory
        self.signed = signed
        self.own_terms = regression.alone.shape[-1]
        designs = np.array([np.hstack([alone, regression.others]) for alone in regression.alone])
        self.basis, triangle = np.linalg.qr(memory.whiten(designs))
        self.pivots = np.diagonal(triangle, axis1=-2, axis2=-1)
        own_volume = np.log(np.abs(self.pivots[..., : self.own_terms]) + ROUND_OFF).sum(axis=-1)
        self.log_volume = own_volume + np.log(memory.deviations).sum(axis=-1)

    def fit(self, responses: Array) -> Fits:
        """Fit responses (T, B) without and with the others.

        Competition, in which the others' total lowers growth, is the commonest interaction and the hardest to
        see. So if `signed`, the likelihood leans towards that sign, as a one-sided test does.
        """
        rotated = self.memory.basis.T @ responses  # the basis is whitened, as it has far fewer columns
        parts = (self.basis / self.memory.deviations[:, :, None]).mT @ rotated
        total = self.memory.deviations**-2 @ rotated**2
        left = np.maximum(total[:, None] - np.cumsum(parts**2, axis=-2), ROUND_OFF * total[:, None])
        freedom = len(responses) - self.own_terms
        alone, with_others = (
            -self.log_volume[..., None] - freedom / 2 * np.log(left[..., terms - 1, :])
            for terms in (self.own_terms, left.shape[-2])
        )
        if self.signed:
            first = self.own_terms
            effect = parts[..., first, :] * np.sign(self.pivots[..., first, None])
            negative = ndtr(-effect / np.sqrt(left[..., first, :] / freedom))
            with_others += np.log(2 * (COMPETITIVE * negative + (1 - COMPETITIVE) * (1 - negative)))
        return Fits(alone, with_others, left[..., self.own_terms - 1, :] / freedom)

    def surrogates(self, y: Array, form: int, error: int, noise: Array) -> Array:
        """The null's fit to y (T), plus each row of white `noise` (count, T) as this kind would colour it."""
        basis = self.basis[form, error, :, : self.own_terms]
        fitted = basis @ (basis.T @ self.memory.whiten(y[:, None])[error, :, 0])
        return (fitted + noise) * self.memory.deviations[error] @ self.memory.basis.T


def gains(regression: Regression, signed: bool, count: int, rng: np.random.Generator) -> tuple[Array, Array]:
    """The log likelihood that the others add: for one series, and then for `count` surrogates of it.

    Also the matrix (T, T) that whitens the likeliest noise, for the second null. If `signed`, that is the
    noise left when the others take part. For shares that would flatter the model, so it is the null's.
    """
    y = regression.y - regression.y.mean()
    kinds = _memories(tuple(regression.steps), tuple(regression.subject))
    models = [WhitenedRegression(regression, memory, signed) for memory in kinds]
    fits = [model.fit(y[:, None]) for model in models]
    places = [
        (model, form, error)
        for model, fit in zip(models, fits)
        for form, error in np.ndindex(fit.alone.shape[:2])
    ]
    alone, with_others, variance = (np.concatenate(part, axis=None) for part in zip(*fits))

    responses = [y]
    counts = rng.multinomial(count, softmax(alone))
    for k in np.flatnonzero(counts):
        model, form, error = places[k]
        noise = rng.normal(0, np.sqrt(variance[k]), (counts[k], len(y)))
        responses += list(model.surrogates(y, form, error, noise))

    model, _, error = places[(with_others if signed else alone).argmax()]
    whitening = model.memory.whiten(np.eye(len(y)))[error]
    return _gains(models, np.column_stack(responses)), whitening


def _gains(models: list[WhitenedRegression], responses: Array) -> Array:
    fits = [model.fit(responses) for model in models]
    alone, with_others, _ = (np.concatenate(part, axis=1) for part in zip(*fits))
    return np.asarray(logsumexp(with_others, axis=(0, 1)) - logsumexp(alone, axis=(0, 1)))
