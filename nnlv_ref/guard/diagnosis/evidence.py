"""Whether a mutant of the oracle gives an operation's answers, and with which amounts.

Amounts are fitted to a few answers, and then written as simply as those allow.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from nnlv_ref.guard import estimates, methods
from nnlv_ref.guard.cases.case import EXTINCT, INTEGER, LARGE, TINY, Case
from nnlv_ref.guard.compare import Seen, difference, finite, gaps, mismatch, relative_error, usable
from nnlv_ref.guard.expected import Bar, Interpretation, aligned, compute, expected, read, tolerance
from nnlv_ref.guard.faults import FAULTS
from nnlv_ref.guard.faults.symptoms import INTEGER_BUFFER
from nnlv_ref.guard.mutations import Mutation, mutant
from nnlv_ref.guard.oracle import Implementation
from nnlv_ref.guard.protocol import ESTIMATES, METHODS, REGRESSIONS, Parts, flat, shapes
from nnlv_ref.support.arrays import Array

# For the most part, shapes that no longer fit; also edits that another mutation has taken the text of.
BREAKDOWNS = (ValueError, LookupError, TypeError, ArithmeticError, AttributeError, NameError, RuntimeError)
WILD = 100  # the relative error of a run that has blown up

# The share of a mistake's effect that may stay unexplained, beside the case's tolerance. Wrong code has
# round-off of its own, a solver has its own error, and a search stops where it likes.
_LEFT = dict.fromkeys(REGRESSIONS, 1e-4) | {"simulate": 0.05, "fit_trajectory": 0.05, "fit_network": 0.35}
_LEFT_OTHERWISE = 1e-6
_FEW = 6  # numbers in an answer: almost any amount can be fitted to fewer
_BROKEN = 1e6  # the leftover of a mutant that breaks down
_LIMITS = {"ftol": 1e-2, "xtol": 1e-13, "epsfcn": 1e-10, "factor": 1e6}  # stop once a step gains under 1%
_EVALUATIONS = 25  # for each amount
_AS_GOOD = 2  # times the least leftover: a simpler number that stays within this is as good
_ROUND_OFF = 1e-13
_NOISE = dict.fromkeys(ESTIMATES, 1e-3) | {"simulate": 1e-5}  # these answers fix no finer amount


@dataclass(frozen=True)
class Suspect:
    """An implementation that might have given the answers: the oracle, so mutated and so interpreted."""

    mutations: tuple[Mutation, ...] = ()
    interpretation: Interpretation = ()

    @property
    def mistakes(self) -> list[Mutation]:
        return [mutation for mutation in self.mutations if not mutation.allowed]

    @property
    def amounts(self) -> dict[int, float]:
        return {k: one.amount for k, one in enumerate(self.mutations) if one.amount is not None}

    def with_amounts(self, amounts: dict[int, float]) -> "Suspect":
        mutations = [replace(one, amount=amounts.get(k, one.amount)) for k, one in enumerate(self.mutations)]
        return replace(self, mutations=tuple(mutations))

    def plus(self, mutation: Mutation) -> "Suspect":
        return replace(self, mutations=(*self.mutations, mutation))

    def code(self, case: Case) -> Implementation | None:
        """Its mutant, if any mutation acts in this case. An integer buffer needs an argument of integers."""
        acting = [one for one in self.mutations if one.fault != INTEGER_BUFFER.id or INTEGER in case.traits]
        return mutant(case, acting) if acting else None


def blown_up(case: Case, found: Parts) -> bool:
    """Whether an answer has left the range in which two programs agree."""
    if not finite(found):
        return True
    is_run = "u0" in case.args or case.op == "evaluate"
    return is_run and usable(case, found) and relative_error(case, found) > WILD


@dataclass
class WrongAnswers:
    """The answers, of which those to the `wrong` cases are wrong."""

    seen: Seen
    wrong: Sequence[Case]
    bar: Bar

    @property
    def op(self) -> str:
        return self.wrong[0].op

    @cached_property
    def telling(self) -> list[Case]:
        """The cases that a suspect must reproduce, those likeliest to rule it out first.

        No two programs agree on singular data, or after a long training.
        """

        def dullness(case: Case) -> tuple[bool, ...]:
            found = self.seen[case]
            unusual = bool(case.traits & {TINY, LARGE, EXTINCT} or case.relation)
            broken = case.op not in METHODS and blown_up(case, found)
            short = flat(found).size < _FEW
            return case not in self.wrong, INTEGER in case.traits, broken, unusual, case.species == 1, short

        chaotic = [case for case in self.seen if case.op in METHODS and case.truth]
        steady = [case for case in self.seen if not case.undetermined and case not in chaotic]
        return sorted(steady, key=dullness)

    @cached_property
    def probes(self) -> list[Case]:
        """The wrong answers that amounts are measured on. Half are kept back, to confirm them."""
        wrong = [case for case in self.telling if case in self.wrong]
        return wrong[: min(3, len(wrong) // 2)]

    def answer(self, case: Case, suspect: Suspect) -> Parts | None:
        """A suspect's answer, unless it breaks down."""
        try:
            return read(case, compute(case, suspect.interpretation, suspect.code(case)))
        except BREAKDOWNS:
            return None

    def _leftover(self, suspect: Suspect, cases: Sequence[Case]) -> Array | None:
        """What a suspect leaves unexplained of wrong answers, entry by entry, relative to each answer."""
        left = np.empty(0)
        for case in cases:
            found = self.seen[case]
            theirs = self.answer(case, suspect)
            if theirs is None or shapes(theirs) != shapes(found):
                return None
            if case.op in ESTIMATES and usable(case, found):
                left = np.append(left, estimates.slopes(case, found) - estimates.slopes(case, theirs))
                continue
            if usable(case, found) and finite(theirs):
                found = aligned(case, found, theirs)
            for name, part in found.items():
                if part.size and np.isfinite(part).all():
                    left = np.append(left, (part - theirs[name]) / (np.abs(part).max() or 1))
        return left if cases and np.isfinite(left).all() else None

    def gives(self, case: Case, suspect: Suspect) -> bool | None:
        """Whether a suspect gives this answer. None where both break down, which no two programs do alike."""
        found = self.seen[case]
        if case.op in METHODS and usable(case, found):
            bar = replace(self.bar, interpretation=suspect.interpretation)
            try:
                return not any(methods.differences(case, found, bar, suspect.code(case)))
            except BREAKDOWNS:
                return False
        theirs = self.answer(case, suspect)
        if theirs is not None and finite(theirs):
            if self._agree(case, found, theirs, suspect):
                return True
            if not blown_up(case, theirs):
                return False
        # After a blow-up a solver may return anything, and programs differ in what they make of 0/0.
        arbitrary = EXTINCT in case.traits or (case.op == "simulate" and case in self.wrong)
        return None if arbitrary or blown_up(case, found) else False

    def _agree(self, case: Case, found: Parts, theirs: Parts, suspect: Suspect) -> bool:
        if shapes(theirs) != shapes(found) or not finite(found):
            return False
        share = max(_LEFT.get(case.op, _LEFT_OTHERWISE), self.bar.precision.of_wrong)
        allowed = tolerance(case, self.bar)
        if not usable(case, theirs):
            slack = {name: allowed[name].max() + share * np.abs(part) for name, part in theirs.items()}
            return not difference(case, found, theirs, slack)
        if case.op in ESTIMATES:
            ours, yours, right = (estimates.slopes(case, fit) for fit in (theirs, found, expected(case)))
            left = np.linalg.norm(yours - ours)
            if case not in self.wrong:  # a bias near the limit passes in some cases by chance
                return bool(left <= estimates.SCATTER or not mismatch(case, theirs, self.bar))
            near = estimates.distance(found, theirs) <= 2 * estimates.COEFFICIENT_ERROR
            return bool(near and left <= share * np.linalg.norm(yours - right))
        if self.bar.iterative:
            code = suspect.code(case) or case.oracle
            near = estimates.gap(code, found, theirs, case.args["u"], case.args["du"]) <= estimates.NEAR
            return near or bool(case.traits & {TINY, LARGE})
        off = gaps(case, theirs)
        slack = {name: part + share * off[name].max() for name, part in allowed.items()}
        return not difference(case, found, theirs, slack)

    def unexplained(self, suspect: Suspect) -> list[Case] | None:
        """None if the answers rule a suspect out. Otherwise the cases of whole numbers that it misses.

        Those are set apart because they meet a flaw of their own in much code.
        """
        intermittent = any(one.fault and FAULTS[one.fault].intermittent for one in suspect.mistakes)
        missed = []
        hits = 0
        for case in self.telling:
            if intermittent and case not in self.wrong:
                continue
            given = self.gives(case, suspect)
            if given is False and INTEGER not in case.traits:
                return None
            if given is False:
                missed.append(case)
            hits += bool(given) and case in self.wrong
        # One answer alone might be matched by chance, among so many mutations.
        needed = 1 if all(one.fault for one in suspect.mistakes) else 2
        return missed if hits >= needed else None

    def distance(self, suspect: Suspect, cases: Sequence[Case]) -> float:
        """How far a suspect's answers are from the implementation's."""
        left = self._leftover(suspect, cases)
        return np.inf if left is None else float(np.linalg.norm(left))

    def fitted(self, suspect: Suspect, cases: Sequence[Case]) -> tuple[Suspect, float]:
        """The suspect with the best amounts near its own, and the distance that it leaves."""
        from scipy.optimize import leastsq

        start = suspect.amounts
        at_start = self._leftover(suspect, cases)
        if at_start is None or not start or len(at_start) < len(start):
            return suspect, np.inf if at_start is None else float(np.linalg.norm(at_start))

        def scaled(factors: Array) -> Suspect:
            return suspect.with_amounts({k: float(start[k] * factor) for k, factor in zip(start, factors)})

        def residuals(factors: Array) -> Array:
            left = at_start if (factors == 1).all() else self._leftover(scaled(factors), cases)
            return np.full_like(at_start, _BROKEN) if left is None else left

        limits = _LIMITS | {"maxfev": _EVALUATIONS * len(start)}
        factors, _, report, *_ = leastsq(residuals, np.ones(len(start)), full_output=True, **limits)
        return scaled(factors), float(np.linalg.norm(report["fvec"]))

    def simplified(self, suspect: Suspect) -> Suspect:
        """The suspect with its amounts measured on all the probes, and cut to the fewest digits that fit."""
        suspect, least = self.fitted(suspect, self.probes)
        good = _AS_GOOD * least + _NOISE.get(self.op, _ROUND_OFF)
        for k, amount in suspect.amounts.items():
            simpler = [0.0, *(float(f"{amount:.{digits}g}") for digits in range(1, 13))]
            trials = (suspect.with_amounts({k: simple}) for simple in dict.fromkeys(simpler))
            suspect = next((one for one in trials if self.distance(one, self.probes) <= good), suspect)
        return suspect
