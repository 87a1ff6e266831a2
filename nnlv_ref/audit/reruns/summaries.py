"""What many runs amount to: estimates with 95% intervals, and the evidence that they give."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from nnlv_ref.audit.evidence.kinds import Assessment, Evidence, Sample, Undecided
from nnlv_ref.audit.models import printed_values
from nnlv_ref.audit.reasons import NotCheckableError, show
from nnlv_ref.audit.reruns.harness import seeded
from nnlv_ref.audit.study import Study
from nnlv_ref.model import split
from nnlv_ref.support.arrays import Array

TAIL = 0.025  # left out at each end
DEVIATIONS = 1.96  # of a normal distribution, beyond which that tail lies
RESAMPLES = 2000
WORST_RATIO = 10
WIDEST_SCATTER = 1 / 3  # of their size: runs that differ by more would fit almost any coefficients
MOST_DIVERGED = 0.2  # of a width's runs


@dataclass(frozen=True)
class Estimated:
    """An estimate from so many runs, between `low` and `high`."""

    value: float
    low: float
    high: float
    runs: int

    def __format__(self, style: str) -> str:
        numbers = self.value, self.low, self.high
        value, low, high = (format(x, style) if np.isfinite(x) else show(x) for x in numbers)
        return f"{value} ({low} to {high})"


def proportion(held: ArrayLike) -> Estimated:
    """The share of runs in which something held, with Wilson's score interval.

    >>> f"{proportion([True] * 9 + [False]):.0%}"
    '90% (60% to 98%)'
    """
    runs = np.size(held)
    share = np.count_nonzero(held) / runs
    prior = DEVIATIONS**2 / runs
    centre = (share + prior / 2) / (1 + prior)
    half = DEVIATIONS * np.sqrt((share * (1 - share) + prior / 4) / runs) / (1 + prior)
    return Estimated(share, max(0.0, centre - half), min(1.0, centre + half), runs)


def resampled(statistic: Callable[..., Array], runs: Array) -> Estimated:
    """A statistic of the runs, with its percentile bootstrap interval.

    `statistic` reduces the last axis. Where it is undefined, the interval is open at both ends.
    """
    draws = np.random.default_rng(0).integers(len(runs), size=(RESAMPLES, len(runs)))
    with np.errstate(all="ignore"):
        value = statistic(runs)
        repeats = statistic(runs[draws])
    low = np.quantile(np.where(np.isnan(repeats), -np.inf, repeats), TAIL, method="lower")
    high = np.quantile(np.where(np.isnan(repeats), np.inf, repeats), 1 - TAIL, method="higher")
    return Estimated(float(value), float(low), float(high), len(runs))


def median(values: ArrayLike) -> Estimated:
    """The median of the runs. One that diverged counts as the largest."""
    return resampled(lambda runs: np.median(runs, axis=-1), np.asarray(values, float))


def mean_ratio(ratios: Array) -> Estimated:
    """The geometric mean of ratios of errors. None counts for over WORST_RATIO, as divergence would."""
    ratios = np.nan_to_num(ratios, nan=1).clip(1 / WORST_RATIO, WORST_RATIO)
    return resampled(lambda logs: np.exp(logs.mean(axis=-1)), np.log(ratios))


def above(estimate: Estimated, threshold: float, reason: str, **details: Any) -> Evidence:
    """Evidence that the estimate exceeds the threshold. An interval that holds it shows nothing."""
    details |= {"runs": estimate.runs, "interval": [estimate.low, estimate.high], "threshold": threshold}
    if estimate.low <= threshold <= estimate.high:
        return Undecided(f"{reason} These runs cannot tell on which side it lies.", details=details)
    return Sample(reason, inside=estimate.low > threshold, details=details)


def below(estimate: Estimated, threshold: float, reason: str, **details: Any) -> Evidence:
    """Evidence that the estimate falls short of the threshold."""
    evidence = above(estimate, threshold, reason, **details)
    return replace(evidence, inside=not evidence.inside) if isinstance(evidence, Sample) else evidence


def excused(evidence: Evidence, excuse: str) -> Evidence:
    """The same runs, as deciding nothing."""
    return Undecided(f"{evidence.reason} {excuse}", details=evidence.details)


def far_outside(values: Array, runs: Array) -> Array:
    """Which values (k) lie beyond all the runs (m, k) by more than the runs' interquartile range.

    One more run would often fall just outside the others, so that alone accuses nobody.
    """
    lowest, lower, upper, highest = np.quantile(runs, [0, 0.25, 0.75, 1], axis=0, method="nearest")
    with np.errstate(invalid="ignore"):
        spread = upper - lower
        return (values < lowest - spread) | (values > highest + spread)


def _central_range(runs: Array) -> Array:
    """The ends (2, k) of the central 95% of the runs (m, k).

    Where some diverge, others nearly do, and would stretch the range over almost anything. So for each run
    that diverges, the highest one that does not is left out too.
    """
    finite = runs[np.isfinite(runs).all(axis=1)]
    diverged = len(runs) - len(finite)
    kept = np.sort(finite, axis=0)[: len(finite) - diverged]
    return np.quantile(kept, [TAIL, 1 - TAIL], axis=0, method="inverted_cdf")


def among_runs(values: Array, slack: Array, runs: Array, log: bool = False) -> Evidence:
    """Whether each value, give or take its `slack`, lies within the central 95% of some width's runs.

    A width at which too many diverge does not count. Values that are only just outside decide nothing; `log`
    is the scale on which that is judged.
    """
    diverged = ~np.isfinite(runs).all(axis=-1)
    bounded = diverged.mean(axis=1) < MOST_DIVERGED
    if not bounded.any():
        reason = f"{diverged.mean():.0%} of the runs diverge: too many to give a range."
        return Undecided(reason, details={"runs": diverged.size, "diverged": diverged.mean()})
    lows, highs = np.stack([_central_range(of_width) for of_width in runs[bounded]], axis=1)
    ranges = np.column_stack([lows.min(axis=0), highs.max(axis=0)])
    inside = (ranges[:, 0] <= values + slack) & (values - slack <= ranges[:, 1])
    reason = (
        f"{inside.sum()} of {len(inside)} values lie within the central 95% of the reruns."
        f" Of {diverged.size} runs, {diverged.mean():.1%} diverge."
    )
    if not bounded.all():
        reason += f" We leave out {(~bounded).sum()} of the {len(bounded)} widths, at which too many do."
    details = {"range": ranges, "runs": diverged.size, "diverged": diverged.mean()}
    if inside.all():
        return Sample(reason, inside=True, details=details)
    nearest = np.clip(ranges.mean(axis=1), values - slack, values + slack)
    scale = np.log if log else np.asarray
    if far_outside(scale(nearest), scale(runs[~diverged])).any():
        return Sample(reason, inside=False, details=details)
    return Undecided(f"{reason} The rest lie near enough for another seed to give them.", details=details)


def printed_coefficients(study: Study) -> tuple[Array, Array]:
    """The claim's model's [r A], and how far rounding can move each."""
    model = study.model()
    if model.inputs or not model.is_lotka_volterra:
        raise NotCheckableError("The network methods fit r and A, and this model is not of that form.")
    values = printed_values(model.numbers)
    [centre] = model.coefficients(values)
    slack = np.zeros_like(centre)
    for name, number in model.numbers.items():
        slack += np.abs(model.coefficients(values | {name: values[name] + number.half})[0] - centre)
    return centre, slack


def compared(coefficients: Array, sums: bool) -> Array:
    """[r A], or the sums r_i + A_ij that shares determine, row by row along the last axis."""
    r, A = split(coefficients)
    chosen = r[..., None] + A if sums else coefficients
    return chosen.reshape(*chosen.shape[:-2], -1)


def compare_coefficients(study: Study, fitted: Array, sums: bool, notes: Sequence[str]) -> Assessment:
    """The model's coefficients, or their sums, against those `fitted` (widths, runs, n, n + 1)."""
    values, slack = (compared(part, sums) for part in printed_coefficients(study))
    runs = compared(fitted, sums)
    pooled = np.concatenate(runs)
    middle = np.nanmedian(pooled, axis=0)
    scatter = np.nanmedian(np.linalg.norm(pooled - middle, axis=1)) / np.linalg.norm(middle)
    evidence = among_runs(values, slack, runs)
    if not scatter <= WIDEST_SCATTER:
        reason = (
            f"The {len(pooled)} reruns disagree among themselves, typically by {scatter:.0%} of the"
            " coefficients' size. So the method does not settle on values that could test the printed ones."
        )
        evidence = Undecided(reason, details=evidence.details)
    if sums:
        what = "We compare the sums r_i + A_ij, as shares determine no more."
        evidence = replace(evidence, reason=f"{what} {evidence.reason}")
    evidence = replace(evidence, details={**evidence.details, "scatter": scatter})
    furthest = np.nanmedian(np.abs(pooled - values).max(axis=1))
    notes = [*notes, f"In the median run, the value that differs most is {show(furthest, 2)} away."]
    texts = [show(value) for value in values]
    return Assessment(evidence, seeded(study), texts, middle, f"median {show(middle, 3)}", notes)
