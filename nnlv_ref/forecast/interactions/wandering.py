"""The first null: a series wanders by itself. The others' gain is ranked among their gains on surrogates.

Likelihoods are restricted (REML), and averaged over the kinds of noise and the forms of self-limitation.
Surrogates are drawn from that average, with the regressors held fixed (Hansen, J. Econometrics 97, 2000).
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy.special import logsumexp, ndtr, softmax

from nnlv_ref.forecast.interactions.memory import Memory
from nnlv_ref.forecast.interactions.regressions import Regression
from nnlv_ref.support.arrays import Array

COMPETITIVE = 0.95  # the prior chance that the others' total lowers a series' growth
ROUND_OFF = 1e-14  # of a sum of squares: the least that a fit leaves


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
        white = self.memory.whiten(responses)
        parts = self.basis.mT @ white
        total = np.einsum("etb,etb->eb", white, white)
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

    def fitted_alone(self, y: Array, form: int, error: int) -> Array:
        """The null's mean (T)."""
        basis = self.basis[form, error, :, : self.own_terms]
        white = basis @ (basis.T @ self.memory.whiten(y[:, None])[error, :, 0])
        return self.memory.basis @ (self.memory.deviations[error] * white)


@dataclass(frozen=True)
class Gains:
    """The log likelihood that the others add for the data, and then for each surrogate.

    `whitening` (T, T) is that of the likeliest noise when they take part.
    """

    gains: Array
    whitening: Array


def gains(
    regression: Regression, kinds: list[Memory], signed: bool, count: int, rng: np.random.Generator
) -> Gains:
    """For one series, and `count` surrogates of it."""
    y = regression.y - regression.y.mean()
    models = [WhitenedRegression(regression, memory, signed) for memory in kinds]
    fits = [model.fit(y[:, None]) for model in models]
    places = [
        (model, *place) for model, fit in zip(models, fits) for place in np.ndindex(fit.alone.shape[:2])
    ]
    alone, with_others, variance = (np.concatenate(part, axis=None) for part in zip(*fits))

    responses = [y]
    for k, times in enumerate(rng.multinomial(count, softmax(alone))):
        model, form, error = places[k]
        if times:
            mean = model.fitted_alone(y, form, error)
            responses += [mean + np.sqrt(variance[k]) * model.memory.draw(error, rng) for _ in range(times)]

    model, _, error = places[with_others.argmax()]
    whitening = model.memory.whiten(np.eye(len(y)))[error]
    return Gains(_gains(models, np.column_stack(responses)), whitening)


def _gains(models: list[WhitenedRegression], responses: Array) -> Array:
    alone, with_others, _ = (
        np.concatenate(part, axis=1) for part in zip(*(m.fit(responses) for m in models))
    )
    return np.asarray(logsumexp(with_others, axis=(0, 1)) - logsumexp(alone, axis=(0, 1)))
