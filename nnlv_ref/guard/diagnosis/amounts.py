"""Measuring the numbers in a mistake: fit them to a few answers, then write each as simply as those allow."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from fractions import Fraction

import numpy as np

from nnlv_ref.guard.cases.case import Case
from nnlv_ref.guard.diagnosis.evidence import Suspect, WrongAnswers
from nnlv_ref.guard.protocol import ESTIMATES
from nnlv_ref.support.arrays import Array

_LARGEST_DENOMINATOR = 24
_BROKEN = 1e6  # the leftover of a mutant that breaks down
_STALLED = 1e-2  # a search that gains less than this share in a step has found all that it will
_EVALUATIONS = 25  # for each amount
_AS_GOOD = 2  # times the least leftover: a simpler number that stays within this is as good
_ROUND_OFF = 1e-13
_NOISE = dict.fromkeys(ESTIMATES, 1e-3) | {"simulate": 1e-5}  # these answers fix no finer amount


def written(value: float) -> str:
    """A short decimal, or a fraction where the decimal would not end."""
    fraction = Fraction(value).limit_denominator(_LARGEST_DENOMINATOR)
    endless = value != float(f"{value:.6g}")
    return str(fraction) if endless and float(fraction) == value else f"{value + 0:.12g}"


def _simpler(number: float, exact: bool) -> Iterator[float]:
    """Ways to write a number, the simplest first. One that is not `exact` is no fraction."""
    yield 0.0
    yield from (float(f"{number:.{digits}g}") for digits in (1, 2))
    if exact:
        yield float(Fraction(number).limit_denominator(_LARGEST_DENOMINATOR))
    yield from (float(f"{number:.{digits}g}") for digits in range(3, 13))


def _amounts(suspect: Suspect) -> dict[int, float]:
    return {k: one.amount for k, one in enumerate(suspect.mutations) if one.amount is not None}


def _with(suspect: Suspect, amounts: dict[int, float]) -> Suspect:
    mutations = [replace(one, amount=amounts.get(k, one.amount)) for k, one in enumerate(suspect.mutations)]
    return replace(suspect, mutations=tuple(mutations))


def _leftover(evidence: WrongAnswers, suspect: Suspect, cases: Sequence[Case]) -> Array | None:
    pieces = [evidence.leftover(case, suspect) for case in cases]
    whole = [piece for piece in pieces if piece is not None and np.isfinite(piece).all()]
    return np.concatenate(whole) if whole and len(whole) == len(pieces) else None


def distance(evidence: WrongAnswers, suspect: Suspect, cases: Sequence[Case]) -> float:
    """How far a suspect's answers are from the implementation's."""
    left = _leftover(evidence, suspect, cases)
    return np.inf if left is None else float(np.linalg.norm(left))


def fitted(evidence: WrongAnswers, suspect: Suspect, cases: Sequence[Case]) -> tuple[Suspect, float]:
    """The suspect with the best amounts near its own, and the distance that it leaves."""
    from scipy.optimize import leastsq

    start = _amounts(suspect)
    at_start = _leftover(evidence, suspect, cases)
    if at_start is None or not start or len(at_start) < len(start):
        return suspect, np.inf if at_start is None else float(np.linalg.norm(at_start))

    def scaled(factors: Array) -> Suspect:
        return _with(suspect, {k: float(start[k] * factor) for k, factor in zip(start, factors)})

    def residuals(factors: Array) -> Array:
        left = at_start if (factors == 1).all() else _leftover(evidence, scaled(factors), cases)
        return np.full_like(at_start, _BROKEN) if left is None else left

    limits = {"ftol": _STALLED, "xtol": 1e-13, "epsfcn": 1e-10, "maxfev": _EVALUATIONS * len(start)}
    factors, _, report, *_ = leastsq(residuals, np.ones(len(start)), factor=1e6, full_output=True, **limits)
    return (
        (scaled(factors), float(np.linalg.norm(report["fvec"])))
        if np.isfinite(factors).all()
        else (suspect, np.inf)
    )


def simplified(evidence: WrongAnswers, suspect: Suspect) -> Suspect:
    """The suspect with its amounts measured on all the probes, and then cut to the fewest digits that fit."""
    if not _amounts(suspect):
        return suspect
    suspect, least = fitted(evidence, suspect, evidence.probes)
    exact = evidence.op not in ESTIMATES
    good = _AS_GOOD * least + _NOISE.get(evidence.op, _ROUND_OFF)
    for k, amount in _amounts(suspect).items():
        trials = (_with(suspect, {k: simple}) for simple in dict.fromkeys(_simpler(amount, exact)))
        suspect = next((one for one in trials if distance(evidence, one, evidence.probes) <= good), suspect)
    return suspect
