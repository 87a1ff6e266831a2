"""Whether a mutant of the oracle gives an operation's answers, and with which amounts.

Amounts are fitted to a few answers, and then written as simply as those allow.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from fractions import Fraction
from functools import cached_property
from math import isclose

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
_LARGEST_DENOMINATOR = 24
_BROKEN = 1e6  # the leftover of a mutant that breaks down
_STALLED = 1e-2  # a search that gains less than this share in a step has found all that it will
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

    def leftover(self, case: Case, suspect: Suspect) -> Array | None:
        """What a suspect leaves unexplained of a wrong answer, entry by entry, relative to the answer."""
        found = self.seen[case]
        theirs = self.answer(case, suspect)
        if theirs is None or shapes(theirs) != shapes(found):
            return None
        if case.op in ESTIMATES and usable(case, found):
            return estimates.slopes(case, found) - estimates.slopes(case, theirs)
        if usable(case, found) and finite(theirs):
            found = aligned(case, found, theirs)
        numeric = [name for name, part in found.items() if part.size and np.isfinite(part).all()]
        sizes = {name: np.abs(found[name]).max() or 1 for name in numeric}
        return flat({name: (found[name] - theirs[name]) / size for name, size in sizes.items()})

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

    def explained_by(self, suspect: Suspect) -> bool:
        """Whether a suspect gives enough of the wrong answers, and no answer rules it out."""
        intermittent = any(one.fault and FAULTS[one.fault].intermittent for one in suspect.mistakes)
        hits = 0
        for case in self.telling:
            if intermittent and case not in self.wrong:
                continue
            given = self.gives(case, suspect)
            if given is False:
                return False
            hits += bool(given) and case in self.wrong
        # One answer alone might be matched by chance, among so many mutations.
        return hits >= (1 if all(one.fault for one in suspect.mistakes) else 2)


def written(value: float) -> str:
    """A short decimal, or a fraction where the decimal would not end."""
    fraction = Fraction(value).limit_denominator(_LARGEST_DENOMINATOR)
    endless = value != float(f"{value:.6g}")
    return str(fraction) if endless and isclose(fraction, value) else f"{value + 0:.12g}"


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
    if not np.isfinite(factors).all():
        return suspect, np.inf
    return scaled(factors), float(np.linalg.norm(report["fvec"]))


def simplified(evidence: WrongAnswers, suspect: Suspect) -> Suspect:
    """The suspect with its amounts measured on all the probes, and then cut to the fewest digits that fit."""
    if not _amounts(suspect):
        return suspect
    suspect, least = fitted(evidence, suspect, evidence.probes)
    good = _AS_GOOD * least + _NOISE.get(evidence.op, _ROUND_OFF)
    for k, amount in _amounts(suspect).items():
        simpler = [0.0, *(float(f"{amount:.{digits}g}") for digits in range(1, 13))]
        trials = (_with(suspect, {k: simple}) for simple in dict.fromkeys(simpler))
        suspect = next((one for one in trials if distance(evidence, one, evidence.probes) <= good), suspect)
    return suspect
