"""An operation's answers, and how well a suspect accounts for them."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from math import ceil

import numpy as np

from nnlv_ref.guard import estimates
from nnlv_ref.guard.cases.case import EXTINCT, INTEGER, LARGE, TINY, Case
from nnlv_ref.guard.compare import Seen, difference, finite, gaps, mismatch, relative_error, usable
from nnlv_ref.guard.expected import Bar, aligned, expected, tolerance
from nnlv_ref.guard.faults.fault import Fault, Sign
from nnlv_ref.guard.faults.numbers import INTEGER_BUFFER
from nnlv_ref.guard.forms import compute
from nnlv_ref.guard.forms.least_squares import OPEN
from nnlv_ref.guard.forms.variant import Changes, Variant
from nnlv_ref.guard.protocol import ESTIMATES, REGRESSIONS, Parts, flat, parts, restore, shapes
from nnlv_ref.support.arrays import Array

MOST = 0.75  # of the wrong answers; a second flaw, in edge cases, may spoil the rest
FEW = 5  # cases that could match by coincidence; also the misses, with no hit, that clear a suspect
PROBES = 3  # wrong answers that a mistake is measured on
# For the most part, shapes that no longer fit.
BREAKDOWNS = (ValueError, IndexError, TypeError, ArithmeticError, RuntimeError)
WILD = 100  # the relative error of a run that has blown up

# The share of an answer's error that a variant may leave unexplained, beside the case's tolerance. Wrong code
# has round-off of its own, a solver has its own error, and a search stops where it likes.
_LEFT = dict.fromkeys(REGRESSIONS, 1e-4) | {"simulate": 0.05, "fit_trajectory": 0.05, "fit_network": 0.35}
_LEFT_OTHERWISE = 1e-6
_FAINT = 1e-3  # of the median error: the mistake barely acts on such a case
_CONFIRMING = 0.02  # the share, with no tolerance beside it, below which an answer confirms a measurement


@dataclass(frozen=True)
class Suspect:
    """Listed `faults`, with the changes or the sign that they stand for, and changes that were `measured`.

    `used` holds the cases whose answers those were recovered from.
    """

    faults: tuple[Fault, ...] = ()
    listed: Changes = field(default_factory=dict)
    sign: Sign | None = None
    measured: Changes = field(default_factory=dict)
    used: frozenset[Case] = frozenset()

    @property
    def changes(self) -> Changes:
        return {**self.listed, **self.measured}

    @property
    def measured_count(self) -> int:
        """How many things the measured changes say. A term that replaces another is one."""
        changes = self.measured.values()
        return sum(ceil(len(change) / 2) if type(change) is tuple else 1 for change in changes)


@dataclass(frozen=True)
class Match:
    """A suspect that gives most of the wrong answers."""

    suspect: Suspect
    missed: list[Case]
    contradictions: int  # right answers that it would have spoilt
    confirmations: int  # wrong answers that it gives, and was not recovered from

    @property
    def complete(self) -> bool:
        return not self.missed and not self.contradictions

    @property
    def unconfirmed(self) -> bool:
        """Whether it was measured, and gives only the answers that it was measured on."""
        return bool(self.suspect.measured) and not self.confirmations


def predicted(case: Case, changes: Changes) -> Parts | None:
    """A variant's answer, unless it breaks down."""
    try:
        answer = parts(case.op, compute(case.op, case.args, Variant(changes)))
    except BREAKDOWNS:
        return None
    return restore(answer, expected(case)) if finite(answer) else None


@dataclass
class Evidence:
    """The cases with a wrong answer and with a right one. `trials` counts the variants fitted to them."""

    wrong: Sequence[Case]
    right: Sequence[Case]
    seen: Seen
    bar: Bar
    trials: int = 0

    @property
    def op(self) -> str:
        return self.wrong[0].op

    @cached_property
    def deciding(self) -> list[Case]:
        """The wrong answers that a suspect must give, the most telling first.

        Undetermined data magnify every difference between two codes, and whole numbers meet flaws of their
        own in many, so these decide only where nothing else fails.
        """
        determined = [case for case in self.wrong if not case.undetermined]
        chosen = [case for case in determined if INTEGER not in case.traits] or determined

        usual_error = np.median([*self._errors.values()] or [0])

        def dullness(case: Case) -> tuple[bool, ...]:
            found = self.seen[case.name]
            faint = self._errors.get(case, usual_error) < _FAINT * usual_error
            unusual = faint or bool(case.traits & {TINY, LARGE, EXTINCT}) or bool(case.relation)
            return self._is_wild(case, found), unusual, case.species == 1, flat(found).size < 3

        return sorted(chosen, key=dullness)

    @cached_property
    def probes(self) -> list[Case]:
        """The answers to measure on. One wrong answer at least is kept back, if there are two."""
        count = max(1, min(PROBES, len(self.deciding) // 2))
        return [case for case in self.deciding[:count] if finite(self.seen[case.name])]

    @staticmethod
    def _is_wild(case: Case, found: Parts) -> bool:
        if not finite(found):
            return True
        return usable(case, found) and "u0" in case.args and relative_error(case, found) > WILD

    def leftover(self, case: Case, theirs: Parts | None) -> Array | None:
        """What a prediction leaves of a wrong answer's error, in units of that error's length."""
        found = self.seen[case.name]
        if theirs is None or shapes(theirs) != shapes(found):
            return None
        if not usable(case, found):
            return (flat(aligned(case, found, theirs)) - flat(theirs)) / (np.linalg.norm(flat(found)) or 1)
        return self._gap(case, found, theirs) / self._errors[case]

    @cached_property
    def _errors(self) -> dict[Case, float]:
        comparable = [case for case in self.wrong if usable(case, self.seen[case.name])]
        gap = {case: self._gap(case, self.seen[case.name], expected(case)) for case in comparable}
        return {case: float(np.linalg.norm(gap[case])) for case in comparable}

    def _gap(self, case: Case, found: Parts, target: Parts) -> Array:
        if case.op in ESTIMATES:
            return estimates.slopes(case, found) - estimates.slopes(case, target)
        scales = flat(tolerance(case, self.bar)) + np.finfo(float).eps * np.abs(flat(found)).max()
        return (flat(aligned(case, found, target)) - flat(target)) / scales

    def unexplained_share(self, case: Case, changes: Changes) -> float:
        """The length of `leftover`."""
        left = self.leftover(case, predicted(case, changes))
        return float(np.linalg.norm(left)) if left is not None and np.isfinite(left).all() else np.inf

    def gives(self, case: Case, changes: Changes) -> bool | None:
        """Whether a variant gives this answer. None where both break down, which no two codes do alike."""
        found = self.seen[case.name]
        theirs = predicted(case, changes)
        if theirs is not None:
            if self._agree(case, found, theirs, changes):
                return True
            if not self._is_wild(case, theirs):
                return False
        # After a blow-up a solver may return anything, and codes differ in what they make of 0/0.
        arbitrary = case.op == "simulate" or case.undetermined or EXTINCT in case.traits
        return None if self._is_wild(case, found) or (arbitrary and case in self.wrong) else False

    def _agree(self, case: Case, found: Parts, theirs: Parts, changes: Changes) -> bool:
        share = max(_LEFT.get(case.op, _LEFT_OTHERWISE), self.bar.precision.of_wrong)
        allowed = tolerance(case, self.bar)
        if shapes(theirs) != shapes(found) or not finite(found):
            return False
        if not usable(case, theirs):
            slack = {name: allowed[name].max() + share * np.abs(part) for name, part in theirs.items()}
            return not difference(case, found, theirs, slack)
        if case.op in ESTIMATES:
            error = np.linalg.norm(self._gap(case, found, expected(case)))
            near = np.linalg.norm(self._gap(case, found, theirs)) <= share * error
            return bool(near) and estimates.distance(found, theirs) <= 2 * estimates.COEFFICIENT_ERROR
        off = gaps(case, theirs)
        slack = {name: part + share * off[name].max() for name, part in allowed.items()}
        if case.undetermined:
            return bool(_beside_open(case, found, theirs, changes) <= flat(slack).max())
        return not difference(case, found, theirs, slack)

    def accounts_for(self, case: Case, suspect: Suspect) -> bool | None:
        """Whether a suspect explains a wrong answer."""
        if suspect.sign:
            return suspect.sign(case, self.seen)
        if any(fault is INTEGER_BUFFER for fault in suspect.faults) and INTEGER not in case.traits:
            return False
        return self.gives(case, suspect.changes)

    def weigh(self, suspect: Suspect) -> Match | None:
        """How well a suspect accounts for the answers, if it does."""
        hits: list[Case] = []
        missed: list[Case] = []
        for case in self.deciding:
            outcome = self.accounts_for(case, suspect)
            if outcome:
                hits.append(case)
            elif outcome is not None:
                missed.append(case)
            if len(missed) > (1 - MOST) * len(self.deciding) or (len(missed) >= FEW and not hits):
                return None
        if not hits or len(hits) < MOST * (len(hits) + len(missed)):
            return None
        intermittent = any(fault.intermittent for fault in suspect.faults)
        checked = [] if suspect.sign or intermittent else self.right
        contradictions = sum(self._spoils(case, suspect.changes) for case in checked)
        # Code may take a faulty path in some cases only, but then every wrong answer has to match.
        if contradictions and (missed or len(hits) < FEW):
            return None
        unseen = [case for case in hits if case not in suspect.used] if suspect.measured else []
        limit = max(_CONFIRMING, _LEFT[self.op]) if self.op in ESTIMATES else _CONFIRMING
        confirmations = sum(self.unexplained_share(case, suspect.changes) <= limit for case in unseen)
        return Match(suspect, missed, contradictions, confirmations)

    def _spoils(self, case: Case, changes: Changes) -> bool:
        if case.undetermined or INTEGER in case.traits:
            return False
        theirs = predicted(case, changes)
        if theirs is None:
            return EXTINCT not in case.traits
        if not mismatch(case, theirs, self.bar):
            return False
        found = self.seen[case.name]
        if case.op in ESTIMATES:  # a bias near the limit passes in some cases by chance
            return bool(np.linalg.norm(self._gap(case, found, theirs)) > estimates.SCATTER)
        return not self._agree(case, found, theirs, changes)


def _beside_open(case: Case, found: Parts, theirs: Parts, changes: Changes) -> float:
    """The largest gap between two fits to shares, apart from what those leave open."""
    shifted = [predicted(case, {**changes, OPEN: species}) or theirs for species in range(case.species or 0)]
    directions = np.array([flat(other) - flat(theirs) for other in shifted]).T
    gap = flat(found) - flat(theirs)
    return float(np.abs(gap - directions @ np.linalg.lstsq(directions, gap, rcond=1e-9)[0]).max())
