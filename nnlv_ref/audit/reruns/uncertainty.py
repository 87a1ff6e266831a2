"""Estimates over runs, each with its 95% interval, and the evidence that runs amount to."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from nnlv_ref.audit.evidence.kinds import Evidence, Sample, Undecided
from nnlv_ref.audit.words import show
from nnlv_ref.support.arrays import Array

TAIL = 0.025  # left out at each end
DEVIATIONS = 1.96  # of a normal distribution, beyond which that tail lies
RESAMPLES = 2000
WORST_RATIO = 10


@dataclass(frozen=True)
class Interval:
    """An estimate from so many runs, between `low` and `high`."""

    value: float
    low: float
    high: float
    runs: int

    def __format__(self, style: str) -> str:
        numbers = self.value, self.low, self.high
        value, low, high = (format(x, style) if np.isfinite(x) else show(x) for x in numbers)
        return f"{value} ({low} to {high})"


def proportion(held: ArrayLike) -> Interval:
    """The share of runs in which something held, with Wilson's score interval.

    >>> f"{proportion([True] * 9 + [False]):.0%}"
    '90% (60% to 98%)'
    """
    runs = np.size(held)
    share = np.count_nonzero(held) / runs
    prior = DEVIATIONS**2 / runs
    centre = (share + prior / 2) / (1 + prior)
    half = DEVIATIONS * np.sqrt((share * (1 - share) + prior / 4) / runs) / (1 + prior)
    return Interval(share, max(0.0, centre - half), min(1.0, centre + half), runs)


def resampled(statistic: Callable[..., Array], runs: Array) -> Interval:
    """A statistic of the runs, with its percentile bootstrap interval.

    `statistic` reduces the last axis. Where it is undefined, the interval is open at both ends.
    """
    draws = np.random.default_rng(0).integers(len(runs), size=(RESAMPLES, len(runs)))
    with np.errstate(all="ignore"):
        value = statistic(runs)
        repeats = statistic(runs[draws])
    low = np.quantile(np.where(np.isnan(repeats), -np.inf, repeats), TAIL, method="lower")
    high = np.quantile(np.where(np.isnan(repeats), np.inf, repeats), 1 - TAIL, method="higher")
    return Interval(float(value), float(low), float(high), len(runs))


def median(values: ArrayLike) -> Interval:
    """The median of the runs. One that diverged counts as the largest."""
    return resampled(lambda runs: np.median(runs, axis=-1), np.asarray(values, float))


def mean_ratio(ratios: Array) -> Interval:
    """The geometric mean of ratios of errors. None counts for over WORST_RATIO, as divergence would."""
    ratios = np.nan_to_num(ratios, nan=1).clip(1 / WORST_RATIO, WORST_RATIO)
    return resampled(lambda logs: np.exp(logs.mean(axis=-1)), np.log(ratios))


def above(estimate: Interval, threshold: float, reason: str, **details: Any) -> Evidence:
    """Evidence that the estimate exceeds the threshold. An interval that holds it shows nothing."""
    details |= {"runs": estimate.runs, "interval": [estimate.low, estimate.high], "threshold": threshold}
    if estimate.low <= threshold <= estimate.high:
        return Undecided(f"{reason} These runs cannot tell on which side it lies.", details=details)
    return Sample(reason, inside=estimate.low > threshold, details=details)


def below(estimate: Interval, threshold: float, reason: str, **details: Any) -> Evidence:
    """Evidence that the estimate falls short of the threshold."""
    evidence = above(estimate, threshold, reason, **details)
    return replace(evidence, inside=not evidence.inside) if isinstance(evidence, Sample) else evidence


def excused(evidence: Evidence, excuse: str) -> Evidence:
    """The same runs, as deciding nothing."""
    return Undecided(f"{evidence.reason} {excuse}", details=evidence.details)


def accuses(evidence: Evidence) -> bool:
    """Whether the runs leave the claim outside their range."""
    return isinstance(evidence, Sample) and not evidence.inside


def far_outside(values: Array, runs: Array) -> Array:
    """Which values (k) lie beyond all the runs (m, k) by more than the runs' interquartile range.

    One more run would often fall just outside the others, so that alone accuses nobody.
    """
    lowest, lower, upper, highest = np.quantile(runs, [0, 0.25, 0.75, 1], axis=0, method="nearest")
    with np.errstate(invalid="ignore"):
        spread = upper - lower
        return (values < lowest - spread) | (values > highest + spread)
