"""Kinds of noise that a series can have by itself: a Gaussian process, plus errors of measurement."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from nnlv_ref.support.arrays import Array

ERROR_VARIANCES = 10.0 ** np.arange(-7, 2)  # of a measurement, over the process's largest eigenvalue
LENGTH_RATIO = 2.5  # between the memories that are tried, from one step to several times the whole record
PERIOD_RATIO = 1.25  # the same for the periods of cycles
SHORTEST_PERIOD = 4  # steps
CYCLES_REMEMBERED = 2
BENDS = np.array([1 / 16, 1 / 8, 1 / 4, 1 / 2])  # of the record: the widths of perfectly smooth rises and falls


@dataclass(frozen=True)
class Memory:
    """A process's eigenvectors `basis` (T, T), and `deviations` (E, T) along them for each size of error."""

    basis: Array
    deviations: Array

    def whiten(self, columns: Array) -> Array:
        """Columns (..., T, c) in units in which the noise is white: (..., E, T, c)."""
        return (self.basis.T @ columns)[..., None, :, :] / self.deviations[:, :, None]

    def draw(self, error: int, rng: np.random.Generator) -> Array:
        """Noise (T) with one size of error."""
        return self.basis @ rng.normal(0, self.deviations[error])


def memories(steps: Array, subject: Array) -> list[Memory]:
    """Every kind, for rows at times `steps`. Subjects may wander apart, or all follow one course."""
    lags = np.abs(steps[:, None] - steps)
    same_subject = subject[:, None] == subject
    longest = lags[same_subject].max()
    covariances = [covariance * same_subject for covariance in _covariances(lags, longest)]
    if not same_subject.all():
        covariances += [_smooth(lags / length) for length in _lengths(longest)]
    centring = np.eye(len(steps)) - same_subject / same_subject.sum(axis=1)
    return [_decompose(centring @ covariance @ centring) for covariance in covariances]


def _covariances(lags: Array, longest: float) -> Iterator[Array]:
    """With a long memory, the first is a random walk and the second an integrated one: a smooth trend."""
    for length in _lengths(longest):
        yield np.exp(-lags / length)
        yield _smooth(lags / length)
    for length in longest * BENDS:
        yield np.exp(-((lags / length) ** 2) / 2)
    for period in _ladder(SHORTEST_PERIOD, longest / CYCLES_REMEMBERED, PERIOD_RATIO):
        yield _damped_oscillator(lags, period)


def _lengths(longest: float) -> Array:
    return _ladder(1, longest * LENGTH_RATIO**2, LENGTH_RATIO)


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
