"""The ridge: a normal prior on the coefficients, whose width the data choose."""

from dataclasses import dataclass, replace
from functools import cached_property
from itertools import pairwise

import numpy as np

from nnlv_ref.forecast.estimation.smoother import Quadratic, Smoother
from nnlv_ref.support.arrays import Array

WIDEST = 2.0  # per step: the prior deviation of growth rates and input effects, and the most for A
WIDTHS = WIDEST * 0.5 ** np.arange(12)
FOLDS = 5  # the most groups of subjects that are held out in turn
# By whether the series are shares. Those never show how one series would fare alone, so they lean more on
# self-limitation. Neither pattern by itself gives an interval that excludes zero.
SELF_LIMITATION = {False: 1.5, True: 3.0}  # deviations by which A's diagonal lies below zero
OWN_COMMON = {False: 1.0, True: 3.0}  # the variance of what its entries have in common, over their own


@dataclass(frozen=True)
class Prior:
    """On coefficients of `shape` (n, 1 + n + k). Entries of A have the deviation `width`."""

    shape: tuple[int, int]
    width: float
    shares: bool

    @property
    def mean(self) -> Array:
        """Zero (p), but for each series' effect on itself."""
        return -SELF_LIMITATION[self.shares] * self.width * np.eye(*self.shape, k=1).ravel()

    @cached_property
    def precision(self) -> Array:
        """The inverse (p, p) of its covariance. Effects on others have a common part too."""
        n, columns = self.shape
        of_A = np.tile(np.isin(np.arange(columns), 1 + np.arange(n)), n)
        own = np.eye(n, columns, k=1, dtype=bool).ravel()
        others = of_A & ~own
        shape = np.diag(of_A) + OWN_COMMON[self.shares] * np.outer(own, own) + np.outer(others, others)
        return np.linalg.inv(self.width**2 * shape + WIDEST**2 * np.diag(~of_A))

    def ridge(self, at: Array, variance: float) -> Quadratic:
        """What it adds to a loss whose residuals have this variance, expanded about the coefficients `at`."""
        penalty = variance * self.precision
        offset = at - self.mean
        return Quadratic(penalty, penalty @ offset, float(offset @ penalty @ offset))


@dataclass(frozen=True)
class Posterior:
    """The best `change` (p) in the coefficients, the `loss` there, and its `normal` matrix.

    `complexity` is log det(normal / penalty): what the marginal likelihood charges for the coefficients.
    """

    change: Array
    loss: float
    normal: Array
    complexity: float


def posterior(quadratic: Quadratic, at: Array, prior: Prior, variance: float) -> Posterior:
    """Minimise a quadratic, which is expanded about the coefficients `at`, plus the prior's ridge."""
    ridge = prior.ridge(at, variance)
    total = quadratic.plus(ridge)
    change = total.step()
    complexity = np.linalg.slogdet(total.normal)[1] - np.linalg.slogdet(ridge.normal)[1]
    return Posterior(change, total(change), total.normal, complexity)


def choose_prior(smoother: Smoother, present: Prior, variance: float) -> Prior:
    """By how well other subjects predict those held out or, with one subject, by the marginal likelihood.

    The width is a mean weighted by that score. The single best is often zero, and then so is every interval.
    """
    at = smoother.tangent.flow.coefficients.ravel()
    everything = smoother.quadratic()
    folds = by_subjects(smoother)

    def deviance(width: float) -> float:
        prior = replace(present, width=width)
        if folds:
            ridged = everything.plus(prior.ridge(at, variance))
            fitted_without = [ridged.plus(fold, times=-1).step() for fold in folds]
            return sum(fold(change) for fold, change in zip(folds, fitted_without)) / variance
        found = posterior(everything, at, prior, variance)
        return found.loss / variance + found.complexity

    deviances = np.array([deviance(width) for width in WIDTHS])
    weights = np.exp((deviances.min() - deviances) / 2)
    return replace(present, width=float(np.sqrt(np.average(WIDTHS**2, weights=weights))))


def by_subjects(smoother: Smoother) -> list[Quadratic]:
    """The loss of each of a few groups of subjects. None for one subject."""
    subject = smoother.weights.grid.subject
    starts = np.flatnonzero(np.diff(subject, prepend=-1))
    if len(starts) < 2:
        return []
    groups = np.array_split(starts, min(FOLDS, len(starts)))
    edges = [*(int(group[0]) for group in groups), len(subject)]
    return [smoother.quadratic(start, stop) for start, stop in pairwise(edges)]
