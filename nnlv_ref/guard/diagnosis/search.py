"""The search for mutants that give an operation's answers, from the commonest and simplest onwards."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import product

from nnlv_ref.guard import methods
from nnlv_ref.guard.compare import usable_answers
from nnlv_ref.guard.diagnosis import amounts
from nnlv_ref.guard.diagnosis.evidence import Suspect, WrongAnswers
from nnlv_ref.guard.expected import Interpretation
from nnlv_ref.guard.faults import FAULTS
from nnlv_ref.guard.faults.model import CONVENTIONS
from nnlv_ref.guard.faults.numbers import INTEGER_BUFFER
from nnlv_ref.guard.mutations.catalogue import Mutation, alterations, mistakes
from nnlv_ref.guard.mutations.mutant import acts_on, functions
from nnlv_ref.guard.protocol import ESTIMATES, METHODS, flat

_MOST_TRIALS = 80_000  # an operation: some seconds of work. A count, so that every machine says the same
_MOST_MATCHES = 3
_PROMISING = 0.5  # of the distance without it: a mutation that leaves more of a probe's error is not the one
_LEADS = 3  # partial explanations to which a second mutation is added
_NEAREST = 2  # interpretations under which amounts are measured


@dataclass
class MutantSearch:
    """Each step returns the suspects of its kind that give every answer, or none."""

    evidence: WrongAnswers
    inherited: Sequence[Mutation]
    interpretations: Sequence[Interpretation]
    thorough: bool
    near_misses: list[tuple[float, Suspect]] = field(default_factory=list)

    @cached_property
    def _relevant(self) -> list[Mutation]:
        """The mutations that the operation runs, in stages that its answers leave in doubt."""
        op = self.evidence.op
        found = [one for one in (*mistakes(), *alterations()) if acts_on(one, op)]
        found = [one for one in found if not one.fault or op in FAULTS[one.fault].ops]
        if op in ESTIMATES:  # their answers are too rough to tell the mutations of each step apart
            return [
                one for one in found if one.fault or functions(one) <= {op, "coefficients", "fit_gradient"}
            ]
        if op in METHODS and (answers := usable_answers(self.evidence.seen)):
            stages = methods.first_stages(answers, self.evidence.bar)
            if stages in [(methods.SCORING,), (methods.CHOICE,), (methods.DERIVATIVES, methods.FIT)]:
                return [one for one in found if one.stage in stages or one.stage == methods.SCALING]
        return found

    @cached_property
    def _sound(self) -> list[Suspect]:
        """The right implementations, of which the user's is a mutant."""
        styles = [(), *((one,) for one in self._relevant if one.allowed and self.evidence.op not in METHODS)]
        return [Suspect(style, reading) for reading, style in product(self.interpretations, styles)]

    def _among(self, written: bool, measured: bool) -> list[Mutation]:
        """Unlisted mutations that were `written` one by one or are alterations, with an amount or without."""
        kind = set(mistakes() if written else alterations())
        unlisted = [one for one in self._relevant if not one.fault and not one.allowed and one in kind]
        return [one for one in unlisted if (one.amount is not None) == measured]

    @cached_property
    def _listed(self) -> list[Mutation]:
        return [one for one in self._relevant if one.fault]

    @cached_property
    def _inherited(self) -> list[Mutation]:
        return [one for one in self.inherited if acts_on(one, self.evidence.op)]

    def listed(self) -> list[Suspect]:
        """A listed fault."""
        return self._matches(self._sound[:_NEAREST], self._listed)

    def known(self) -> list[Suspect]:
        """Another operation's mistake, or one with nothing to measure."""
        plain = self._among(written=True, measured=False)
        return self._matches(self._sound, self._inherited) or self._matches(self._sound[:_NEAREST], plain)

    def measured(self) -> list[Suspect]:
        """A wrong constant; or a wrong sign, factor or index in some quantity."""
        kinds = [self._among(True, True), self._among(False, False), self._among(False, True)]
        if self.evidence.op in ESTIMATES:  # neighbouring mistakes match too, so the nearest of all is needed
            kinds = [[one for kind in kinds for one in kind]]
        steps = [([sound], kind) for sound in self._sound[:_NEAREST] for kind in kinds]
        far = (self._sound[_NEAREST:], [*self._listed, *self._among(True, False)])
        steps.insert(len(kinds), far)  # other interpretations, after the nearest has had its turn
        return next(filter(None, (self._matches(*step) for step in steps)), [])

    def pairs(self) -> list[Suspect]:
        """A second mistake: beside a convention for A, another operation's mistake, or what came nearest."""
        if self.evidence.op in ESTIMATES or not self.thorough:
            return []
        of_matrix = [one for one in self._listed if FAULTS[one.fault or ""] in CONVENTIONS]
        leads = [self._sound[0].plus(one) for one in (*self._inherited, *of_matrix)]
        nearest: dict[str, Suspect] = {}  # mutations that are equivalent leave the same distance
        for left, suspect in sorted(self.near_misses, key=lambda miss: float(f"{miss[0]:.6g}")):
            nearest.setdefault(f"{left:.6g}", suspect)
        leads += list(nearest.values())[:_LEADS]
        listed = [one for one in self._listed if one.fault != INTEGER_BUFFER.id]  # `_match` adds that one
        kinds = [[*self._inherited, *listed], self._among(True, False), self._among(True, True)]
        kinds.append(self._among(False, False))
        return next(filter(None, (self._matches([lead], kind) for kind in kinds for lead in leads)), [])

    def _matches(self, bases: Iterable[Suspect], mutations: Sequence[Mutation]) -> list[Suspect]:
        """The first base's mutants that give every answer."""
        evidence = self.evidence
        for base in bases:
            found: list[Suspect] = []
            before = amounts.distance(evidence, base, evidence.probes[:1])
            for mutation in mutations:
                if evidence.trials > (_MOST_TRIALS if self.thorough else _MOST_TRIALS / 3):
                    return found
                if mutation not in base.mutations and (match := self._match(base.plus(mutation), before)):
                    found.append(match)
                if len(found) == _MOST_MATCHES and evidence.op not in ESTIMATES:
                    break
            if evidence.op in ESTIMATES:
                found.sort(key=lambda one: float(f"{amounts.distance(evidence, one, evidence.wrong):.2g}"))
            if found:
                return found
        return []

    def _match(self, suspect: Suspect, before: float) -> Suspect | None:
        """The suspect with its amounts measured, if it gives every answer, perhaps with an integer buffer."""
        evidence = self.evidence
        to_measure = [
            one for one in suspect.mutations if one.amount is not None and one not in self.inherited
        ]
        if to_measure:
            suspect, left = amounts.fitted(evidence, suspect, evidence.probes[:1])
            self.near_misses.append((left, suspect))
            if not left < _PROMISING * before:
                return None
            suspect = amounts.simplified(evidence, suspect)
        elif suspect.interpretation == self.interpretations[0]:
            self.near_misses.append((amounts.distance(evidence, suspect, evidence.probes[:1]), suspect))
        missed = evidence.unexplained(suspect)
        if not missed:
            return None if missed is None else suspect
        if not all((flat(evidence.seen[case]) % 1 == 0).any() for case in missed):
            return None
        buffered = (suspect.plus(one) for one in self._listed if one.fault == INTEGER_BUFFER.id)
        return next((one for one in buffered if all(evidence.gives(case, one) for case in missed)), None)
