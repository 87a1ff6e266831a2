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


@dataclass(frozen=True)
class Pattern:
    """What is expected of A, in units of the deviation that is each entry's own."""

    self_limitation: float  # how far below zero the diagonal lies
    own_common: float  # the variance of what entries on the diagonal have in common
    others_common: float  # the same off it: competition of all with all


# Shares never show how one series would fare alone, so they lean more on self-limitation. Neither
# pattern by itself gives an interval that excludes zero.
OF_ABUNDANCES = Pattern(self_limitation=1.5, own_common=1.0, others_common=1.0)
OF_SHARES = Pattern(self_limitation=3.0, own_common=3.0, others_common=1.0)


@dataclass(frozen=True)
class Prior:
    """On the `free` (n, 1 + n + k) coefficients. Entries of A have the deviation `width`.

    It is `settled` if the search may not choose it again.
    """

    free: Array
    width: float
    pattern: Pattern
    settled: bool = False

    @property
    def mean(self) -> Array:
        """Zero (p), but for each series' effect on itself."""
        n, columns = self.free.shape
        return -self.pattern.self_limitation * self.width * np.eye(n, columns, k=1)[self.free]

    @cached_property
    def precision(self) -> Array:
        """The inverse (p, p) of its covariance."""
        n, columns = self.free.shape
        _, column = np.nonzero(self.free)
        of_A = (column >= 1) & (column <= n)
        own = np.eye(n, columns, k=1, dtype=bool)[self.free]
        others = of_A & ~own
        shape = np.diag(of_A) + self.pattern.own_common * np.outer(own, own)
        shape += self.pattern.others_common * np.outer(others, others)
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
    total = quadratic + ridge
    change = total.step()
    complexity = np.linalg.slogdet(total.normal)[1] - np.linalg.slogdet(ridge.normal)[1]
    return Posterior(change, total(change), total.normal, complexity)


def choose_prior(smoother: Smoother, present: Prior, variance: float) -> Prior:
    """By how well other subjects predict those held out or, with one subject, by the marginal likelihood.

    The width is a mean weighted by that score. The single best is often zero, and then so is every interval.
    """
    at = smoother.tangent.flow.coefficients[present.free]
    everything = smoother.quadratic()
    folds = by_subjects(smoother)

    def deviance(width: float) -> float:
        prior = replace(present, width=width)
        if folds:
            ridged = everything + prior.ridge(at, variance)
            fitted_without = [(ridged - fold).step() for fold in folds]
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
