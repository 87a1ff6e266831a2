"""Measuring the numbers in a mistake: fit them to a few answers, then say each as simply as those allow."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from fractions import Fraction
from typing import Any

import numpy as np

from nnlv_ref.guard.cases.case import Case
from nnlv_ref.guard.diagnosis.evidence import Evidence, predicted
from nnlv_ref.guard.forms.alterations import Altered
from nnlv_ref.guard.forms.variant import Changes, Constant
from nnlv_ref.guard.protocol import ESTIMATES, flat
from nnlv_ref.support.arrays import Array

LARGEST_DENOMINATOR = 24
BROKEN = 1e3  # the leftover of a variant that breaks down
_STEPS_A_TRIAL = 3
_TRIALS_A_SEARCH = 50
_NUDGE = 1e-7  # of a unit, for derivatives
_STALLED = 1e-2  # a search that gains less than this share in a step has found all that it will
_AS_GOOD = 2  # times the best leftover: a simpler number that stays within this is as good
_PERFECT = 1e-7  # a leftover that is only round-off
_EVALUATIONS = 25  # for each amount, and as many again
_SEARCH_NOISE = 0.02  # of the error: the answers of a search fix no finer amount


def simpler(number: float, exact: bool = True) -> Iterator[float]:
    """Ways to write a number, the simplest first. One that is not `exact` is no fraction."""
    yield from (float(f"{number:.{digits}g}") for digits in (1, 2))
    if exact:
        yield float(Fraction(number).limit_denominator(LARGEST_DENOMINATOR))
    yield from (float(f"{number:.{digits}g}") for digits in range(3, 13))


def _cost(case: Case, changes: Changes) -> int:
    """How many trials a variant's answer counts as: a long run or a search counts as several."""
    if case.op == "fit_trajectory" and not all(isinstance(change, Altered) for change in changes.values()):
        return _TRIALS_A_SEARCH  # alterations act on an optimum that is cached
    return max(1, case.steps // _STEPS_A_TRIAL)


def _is_fitted(change: object) -> bool:
    return isinstance(change, float) or (isinstance(change, Altered) and change.amount is not None)


def _amount(change: Any) -> float:
    return (change.amount or 0.0) if isinstance(change, Altered) else change


def _with(changes: Changes, amounts: Mapping[str, float]) -> Changes:
    def replaced(old: Any, amount: float) -> Any:
        return old._replace(amount=float(amount)) if isinstance(old, Altered) else float(amount)

    return {**changes, **{subject: replaced(changes[subject], amount) for subject, amount in amounts.items()}}


@dataclass(frozen=True)
class Fitter:
    """Fits the amounts in measured changes to some wrong answers. The `fixed` changes are there as well."""

    evidence: Evidence
    cases: Sequence[Case]
    constants: Mapping[str, Constant]
    fixed: Changes

    def residuals(self, changes: Changes) -> Array:
        self.evidence.trials += sum(_cost(case, changes) for case in self.cases)
        pieces = []
        for case in self.cases:
            left = self.evidence.leftover(case, predicted(case, {**self.fixed, **changes}))
            if left is None:
                like = self.evidence.leftover(case, self.evidence.seen[case.name])
                left = np.full_like(flat(self.evidence.seen[case.name]) if like is None else like, BROKEN)
            pieces.append(np.nan_to_num(left, nan=BROKEN, posinf=BROKEN, neginf=-BROKEN))
        return np.concatenate(pieces) / np.sqrt(len(self.cases))

    def _unit(self, subject: str, change: Any) -> float:
        return self.constants[subject].unit if subject in self.constants else abs(_amount(change)) or 1.0

    def fit(self, changes: Changes, settled: Sequence[str] = ()) -> tuple[Changes, float]:
        """The changes with the best amounts near theirs, and the share of the error that they leave."""
        from scipy.optimize import leastsq

        free = [
            subject for subject, change in changes.items() if _is_fitted(change) and subject not in settled
        ]
        at_start = self.residuals(changes)
        if not free or (at_start == at_start[0]).all():
            return changes, float(np.linalg.norm(at_start))
        start = np.array([_amount(changes[subject]) for subject in free])
        units = np.array([self._unit(subject, changes[subject]) for subject in free])

        def moved(steps: Array) -> Changes:  # the search starts from ones, where its nudges are relative
            return _with(changes, dict(zip(free, start + units * (steps - 1))))

        def residuals(steps: Array) -> Array:
            left = at_start if (steps == 1).all() else self.residuals(moved(steps))
            return np.append(left, np.zeros(len(free)))  # MINPACK wants no fewer residuals than unknowns

        stalled = _STALLED / len(free) ** 2
        steps, _, report, *_ = leastsq(
            residuals,
            np.ones(len(free)),
            ftol=stalled,
            xtol=1e-14,
            epsfcn=_NUDGE**2,
            maxfev=_EVALUATIONS * (len(free) + 1),
            full_output=True,
        )
        left = float(np.linalg.norm(report["fvec"]))
        return (moved(steps), left) if np.isfinite(steps).all() else (changes, np.inf)

    def simplified(self, changes: Changes) -> Changes:
        """Fitted changes without the constants that can stay right, and with the simplest amounts that do."""
        changes, best = self.fit(changes)
        exact = self.evidence.op not in ESTIMATES
        good = _AS_GOOD * best + (_PERFECT if exact else _SEARCH_NOISE)

        def departure(subject: str) -> tuple[float, str]:
            constant = self.constants[subject]
            return abs(_amount(changes[subject]) - constant.right) / constant.unit, subject

        for subject in sorted(changes.keys() & self.constants.keys(), key=departure):
            without, left = self.fit({name: change for name, change in changes.items() if name != subject})
            if left <= good:
                changes = without
        settled: list[str] = []
        for subject in [name for name, change in changes.items() if _is_fitted(change)]:
            settled.append(subject)
            for amount in dict.fromkeys([0.0, *simpler(_amount(changes[subject]), exact)]):
                trial, left = self.fit(_with(changes, {subject: amount}), settled)
                if left <= good:
                    changes = trial
                    break
        return changes
