"""What an implementation computes in place of an operation. Where its answers do not tell, nothing is named.

A diagnosis is the simplest mutant of the oracle that gives all the answers, the right ones too. Faults that
no mutant can imitate, such as a loose solver's, are known by a sign in the answers instead.
"""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import product

from nnlv_ref.guard import methods
from nnlv_ref.guard.cases.case import Case
from nnlv_ref.guard.compare import Seen, mismatch, usable_answers, verdict
from nnlv_ref.guard.diagnosis.evidence import Suspect, WrongAnswers, distance, fitted, simplified, written
from nnlv_ref.guard.expected import Bar, Interpretation
from nnlv_ref.guard.faults import FAULTS, bootstrap, signs
from nnlv_ref.guard.faults.mutated import CONVENTIONS, Fault
from nnlv_ref.guard.faults.signs import INTEGER_BUFFER
from nnlv_ref.guard.mutations import Mutation, acts_on, alterations, functions, mistakes
from nnlv_ref.guard.protocol import ESTIMATES, METHODS, flat
from nnlv_ref.guard.resampling import SCHEMES

KINDS = ("wrong-terms", "wrong-tableau", "wrong-constant", "wrong-formula", "altered-values", bootstrap.KIND)
NO_MATCH = "No mistake that the guard knows gives all these answers, so there is no diagnosis."
_GENERAL = [fault.id for fault in (*CONVENTIONS, *signs.OF_NUMBERS)]  # an operation's own fault comes first
_ALTERNATIVES = 2  # other ways to say a mistake that are shown
_MOST_TRIALS = 80_000  # an operation: some seconds of work. A count, so that every machine says the same
_MOST_MATCHES = 3
_PROMISING = 0.5  # of the distance without it: a mutation that leaves more of a probe's error is not the one
_LEADS = 3  # partial explanations to which a second mutation is added
_NEAREST = 2  # interpretations under which amounts are measured


@dataclass(frozen=True)
class Diagnosis:
    """A sentence for each fault found, the main one first, and the `suspect` that gives the answers.

    Where every fault is a valid convention, `conventions` has the names under which they are declared.
    """

    faults: dict[str, str] = field(default_factory=dict)
    remarks: list[str] = field(default_factory=list)
    suspect: Suspect = field(default_factory=Suspect)
    conventions: tuple[str, ...] = ()


def diagnose(
    seen: Seen,
    bar: Bar,
    in_python: bool,
    inherited: Sequence[Mutation] = (),
    interpretations: Sequence[Interpretation] = ((),),
    thorough: bool = True,
) -> Diagnosis:
    """The faults behind one operation's answers. Octave's writer is no suspect `in_python`.

    `inherited` holds what was found in other operations, whose code this one may call. A search that is not
    `thorough` is shorter, and tries no pairs of mistakes.
    """
    failed = [case for case in seen if verdict(case, seen, bar)]
    if not failed:
        return Diagnosis()
    wrong = [case for case in seen if mismatch(case, seen[case], bar)]
    if not wrong or failed[0].op in ESTIMATES:  # a network's bias does not show in an answer taken alone
        wrong = failed
    evidence = WrongAnswers(seen, wrong, bar)
    if evidence.op == "block_bootstrap":
        fault = bootstrap.scheme(seen)
        return _of_signs([fault]) if fault else Diagnosis(remarks=[NO_MATCH])

    signed = [fault for fault in FAULTS.values() if evidence.op in fault.ops and fault.sign]
    shown = [fault for fault in signed if _shows(fault, wrong, seen)]
    if in_python and signs.JSONENCODE in shown:
        shown.remove(signs.JSONENCODE)
    if plain := [fault for fault in shown if not fault.vague]:
        return _of_signs(plain)
    search = MutantSearch(evidence, inherited, interpretations, thorough)
    if found := search.listed() or search.known():
        return _of_suspects(found, evidence)
    if shown:
        return _of_signs(shown)
    if found := search.measured() or search.pairs():
        return _of_suspects(found, evidence)
    return Diagnosis(remarks=[NO_MATCH])


def _shows(fault: Fault, wrong: Sequence[Case], seen: Seen) -> bool:
    """Whether a fault's sign is in every wrong answer that can tell."""
    assert fault.sign
    telling = [case for case in wrong if not case.undetermined] or wrong
    shown = (fault.sign(case, seen) for case in telling)
    told = (sign for sign in shown if sign is not None)
    return bool(next(told, False)) and all(told)


def _of_signs(faults: Sequence[Fault]) -> Diagnosis:
    if len(faults) > 1 and not all(fault.independent for fault in faults):
        return Diagnosis(remarks=[f"The answers fit {faults[0].id} and {faults[1].id} equally well."])
    conventions = tuple(fault.id for fault in faults if fault.id in SCHEMES)
    return Diagnosis({fault.id: fault.summary for fault in faults}, conventions=conventions)


def _limits(mutation: Mutation) -> Sequence[str]:
    """The operations to which a mutation's fault is confined, if it is."""
    return FAULTS[mutation.fault].ops if mutation.fault else ()


def _kind(mutation: Mutation) -> str:
    """The id of a mistake that is no listed fault."""
    if functions(mutation) <= {"rhs", "jacobian"}:
        return "wrong-terms"
    if functions(mutation) == {"rk4_step"} and mutation.replacements:
        return "wrong-tableau"
    if mutation.says not in {one.says for one in mistakes()}:
        return "altered-values"
    return "wrong-formula" if mutation.amount is None else "wrong-constant"


def _sentence(mutation: Mutation) -> str:
    if mutation.amount is None:
        return mutation.says
    plainer = {-1.0: "has its sign flipped", 0.0: "is taken as 0"}.get(mutation.amount)
    says = mutation.says.replace("is multiplied by {}", plainer) if plainer else mutation.says
    return says.format(written(mutation.amount))


def _of_suspects(suspects: Sequence[Suspect], evidence: WrongAnswers) -> Diagnosis:
    """The first of some suspects that give all the answers and are equally simple."""
    main = suspects[0]
    listed = [[one.fault for one in suspect.mistakes] for suspect in suspects]
    if rivals := [ids for ids in listed if all(ids) and all(listed[0]) and set(ids) != set(listed[0])]:
        return Diagnosis(remarks=[f"The answers fit {listed[0][0]} and {rivals[0][0]} equally well."])

    faults: dict[str, str] = {}
    remarks = []
    for mutation in sorted(main.mistakes, key=lambda one: not one.fault or one.fault in _GENERAL):
        if mutation.fault:
            faults[mutation.fault] = FAULTS[mutation.fault].summary
            if sum(one.fault == mutation.fault for one in mistakes()) != 1:
                remarks.append(f"In detail: {_sentence(mutation)}")
        else:
            faults[_kind(mutation)] = f"{faults.get(_kind(mutation), '')} {_sentence(mutation)}".strip()
    if not all(listed[0]):
        remarks.append("With that change, the guard's own code gives the same answers as yours.")
        if evidence.op in ESTIMATES:
            remarks.append("These answers come from a search, so any amount is approximate.")
        else:
            distinct = [one for one in suspects if one is main or "such as" not in one.mistakes[-1].says]
            wordings = dict.fromkeys(" ".join(map(_sentence, one.mistakes)) for one in distinct)
            remarks += [f"Another way to get them: {text}" for text in list(wordings)[1 : 1 + _ALTERNATIVES]]
    conventions = tuple(one.convention or "" for one in main.mistakes)
    return Diagnosis(faults, remarks, main, conventions if all(conventions) else ())


@dataclass
class MutantSearch:
    """From the commonest and simplest onwards, each step returns the suspects that give every answer."""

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
        found = [one for one in found if not _limits(one) or op in _limits(one)]
        if op in ESTIMATES:  # their answers are too rough to tell the mutations of each step apart
            last_steps = {op, "coefficients", "fit_gradient"}
            return [one for one in found if _limits(one) or functions(one) <= last_steps]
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
            before = distance(evidence, base, evidence.probes[:1])
            for mutation in mutations:
                if evidence.trials > (_MOST_TRIALS if self.thorough else _MOST_TRIALS / 3):
                    return found
                if mutation not in base.mutations and (match := self._match(base.plus(mutation), before)):
                    found.append(match)
                if len(found) == _MOST_MATCHES and evidence.op not in ESTIMATES:
                    break
            if evidence.op in ESTIMATES:
                found.sort(key=lambda one: float(f"{distance(evidence, one, evidence.wrong):.2g}"))
            if found:
                return found
        return []

    def _match(self, suspect: Suspect, before: float) -> Suspect | None:
        """The suspect with its amounts measured, if it gives every answer, perhaps with an integer buffer."""
        evidence = self.evidence
        if any(one.amount is not None and one not in self.inherited for one in suspect.mutations):
            suspect, left = fitted(evidence, suspect, evidence.probes[:1])
            self.near_misses.append((left, suspect))
            if not left < _PROMISING * before:
                return None
            suspect = simplified(evidence, suspect)
        elif suspect.interpretation == self.interpretations[0]:
            self.near_misses.append((distance(evidence, suspect, evidence.probes[:1]), suspect))
        missed = evidence.unexplained(suspect)
        if not missed:
            return None if missed is None else suspect
        if not all((flat(evidence.seen[case]) % 1 == 0).any() for case in missed):
            return None
        buffered = (suspect.plus(one) for one in self._listed if one.fault == INTEGER_BUFFER.id)
        return next((one for one in buffered if all(evidence.gives(case, one) for case in missed)), None)
