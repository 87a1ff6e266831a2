"""What an implementation computes in place of an operation. Where its answers do not tell, nothing is named.

A diagnosis is the simplest mutant of the oracle that gives all the answers, the right ones too. Faults that
no mutant can imitate, such as a loose solver's, are known by a symptom in the answers instead.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from itertools import islice, product

from nnlv_ref.guard import methods
from nnlv_ref.guard.cases.case import Case
from nnlv_ref.guard.compare import Seen, mismatch, usable_answers, verdict
from nnlv_ref.guard.diagnosis.evidence import Suspect, WrongAnswers
from nnlv_ref.guard.expected import Bar, Interpretation
from nnlv_ref.guard.faults import FAULTS, OF_MATRIX, bootstrap, symptoms
from nnlv_ref.guard.faults.symptoms import INTEGER_BUFFER, Fault
from nnlv_ref.guard.mutations import Mutation, acts_on, alterations, functions, mistakes
from nnlv_ref.guard.protocol import ESTIMATES, METHODS, flat
from nnlv_ref.guard.resampling import SCHEMES

KINDS = ("wrong-terms", "wrong-tableau", "wrong-constant", "wrong-formula", "altered-values", bootstrap.KIND)
_GENERAL = [*OF_MATRIX, *(fault.id for fault in symptoms.OF_NUMBERS)]  # an operation's own fault comes first
_MOST_MATCHES = 3  # ways to say one mistake that are shown
_PROMISING = 0.5  # of the distance without it: a mutation that leaves more of a probe's error is not the one
_LEADS = 3  # partial explanations to which a second mutation is added

Round = tuple[Suspect, list[Mutation]]  # an implementation, and the mutations to try on it one at a time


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
    in_pairs: bool = True,
) -> Diagnosis:
    """The faults behind one operation's answers. Octave's writer is no suspect `in_python`.

    `inherited` holds what was found in other operations, whose code this one may call. Mistakes are tried
    singly, and then `in_pairs`.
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
        return _of_symptoms([fault]) if fault else Diagnosis()

    shown = [fault for fault in FAULTS.values() if evidence.op in fault.ops and _shows(fault, wrong, seen)]
    shown = [fault for fault in shown if not in_python or fault is not symptoms.JSONENCODE]
    if specific := [fault for fault in shown if fault not in symptoms.OF_SOLVER]:
        return _of_symptoms(specific)
    search = MutantSearch(evidence, inherited, interpretations)
    found = search.first(search.common())
    if shown and not found:  # a loose solver is likelier than the rarer mistakes
        return _of_symptoms(shown)
    found = found or search.first(search.rarer())
    if in_pairs and not found and evidence.op not in ESTIMATES:
        found = search.first(search.pairs())
    return _of_suspects(found, evidence) if found else Diagnosis()


def _shows(fault: Fault, wrong: Sequence[Case], seen: Seen) -> bool:
    """Whether a fault has a symptom, and it is in every wrong answer that can tell."""
    telling = [case for case in wrong if not case.undetermined] or wrong
    shown = (fault.symptom(case, seen) for case in telling if fault.symptom)
    told = (symptom for symptom in shown if symptom is not None)
    return bool(next(told, False)) and all(told)


def _of_symptoms(faults: list[Fault]) -> Diagnosis:
    """Two symptoms are rival explanations, except that time and data may both be left unscaled."""
    if len(faults) > 1 and faults != symptoms.OF_SCALING:
        return Diagnosis(remarks=[f"The answers fit {faults[0].id} and {faults[1].id} equally well."])
    conventions = tuple(fault.id for fault in faults if fault.id in SCHEMES)
    return Diagnosis({fault.id: fault.summary for fault in faults}, conventions=conventions)


def _kind(mutation: Mutation) -> str:
    """The id of a mistake that is no listed fault."""
    if functions(mutation) <= {"rhs", "jacobian"}:
        return "wrong-terms"
    if functions(mutation) == {"rk4_step"} and mutation.replacements:
        return "wrong-tableau"
    if mutation.general:
        return "altered-values"
    return "wrong-formula" if mutation.amount is None else "wrong-constant"


def _sentence(mutation: Mutation) -> str:
    if mutation.amount is None:
        return mutation.says
    plainer = {-1.0: "has its sign flipped", 0.0: "is taken as 0"}.get(mutation.amount)
    says = mutation.says.replace("is multiplied by {}", plainer) if plainer else mutation.says
    return says.format(f"{mutation.amount:.12g}")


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
            remarks += [f"Another way to get them: {text}" for text in list(wordings)[1:]]
    conventions = tuple(one.convention or "" for one in main.mistakes)
    return Diagnosis(faults, remarks, main, conventions if all(conventions) else ())


def _relevant(evidence: WrongAnswers) -> list[Mutation]:
    """The mutations that the operation runs, in stages that its answers leave in doubt."""
    op = evidence.op
    found = [one for one in (*mistakes(), *alterations()) if acts_on(one, op)]
    found = [one for one in found if not one.fault or op in (FAULTS[one.fault].ops or [op])]
    if op in ESTIMATES:  # their answers are too rough to tell the mutations of each step apart
        last_steps = {op, "coefficients", "fit_gradient"}
        return [one for one in found if one.fault in OF_MATRIX or functions(one) <= last_steps]
    if op in METHODS and (answers := usable_answers(evidence.seen)):
        stages = methods.first_stages(answers, evidence.bar)
        if stages in [(methods.SCORING,), (methods.CHOICE,), (methods.DERIVATIVES, methods.FIT)]:
            return [one for one in found if one.stage in stages or one.stage == methods.SCALING]
    return found


class MutantSearch:
    """Rounds of mutations, the commonest and simplest first, and the first round that gives every answer."""

    def __init__(
        self, evidence: WrongAnswers, inherited: Sequence[Mutation], interpretations: Sequence[Interpretation]
    ) -> None:
        self.evidence = evidence
        self.inherited = [one for one in inherited if acts_on(one, evidence.op)]
        relevant = _relevant(evidence)
        self.listed = [one for one in relevant if one.fault]
        unlisted = [one for one in relevant if not one.fault and not one.allowed]
        self.formulas = [one for one in unlisted if not one.general and one.amount is None]
        self.constants = [one for one in unlisted if not one.general and one.amount is not None]
        self.alterations = [one for one in unlisted if one.general and one.amount is None]
        self.factors = [one for one in unlisted if one.general and one.amount is not None]
        styles = [(), *((one,) for one in relevant if one.allowed and evidence.op not in METHODS)]
        # The right implementations, of which the user's is a mutant.
        self.sound = [Suspect(style, way) for way, style in product(interpretations, styles)]

    def common(self) -> Iterator[Round]:
        """A listed fault, another operation's mistake, or a wrong formula."""
        for kind in (self.listed, self.inherited, self.formulas):
            yield from product(self.sound, [kind])

    def rarer(self) -> Iterator[Round]:
        """A wrong constant; or a wrong sign, index or factor in some quantity."""
        if self.evidence.op in ESTIMATES:  # neighbouring mistakes match too, so the nearest of all is needed
            return product(self.sound, [self.constants + self.alterations + self.factors])
        return product(self.sound, [self.constants, self.alterations, self.factors])

    def pairs(self) -> Iterator[Round]:
        """Two mistakes, of which one is listed, is another operation's, or is a wrong constant.

        Among pairs of any other two, one would too often fit by chance.
        """
        widespread = self.inherited + [one for one in self.listed if one.fault in OF_MATRIX]
        leads = [*map(self.sound[0].plus, widespread), *self._nearest(self.listed + self.constants)]
        listed = [one for one in self.listed if one.fault != INTEGER_BUFFER.id]  # `_match` adds that
        yield from product(leads + self._nearest(self.formulas + self.alterations), [self.inherited + listed])
        for kind in (self.formulas, self.constants, self.alterations):
            yield from product(leads, [kind])

    def _nearest(self, mutations: Sequence[Mutation]) -> list[Suspect]:
        """The few mutants that come nearest to an answer. Those that come equally near count as one."""
        by_distance: dict[float, Suspect] = {}
        for one in mutations:
            suspect, left = self.evidence.fitted(self.sound[0].plus(one), self.evidence.probes[:1])
            by_distance.setdefault(float(f"{left:.6g}"), suspect)
        return [by_distance[left] for left in sorted(by_distance)[:_LEADS]]

    def first(self, rounds: Iterator[Round]) -> list[Suspect]:
        """The mutants that give every answer, from the first round that has any."""
        evidence = self.evidence
        for base, mutations in rounds:
            before = evidence.distance(base, evidence.probes[:1])
            suspects = (base.plus(one) for one in mutations if one not in base.mutations)
            matches = filter(None, (self._match(suspect, before) for suspect in suspects))
            if evidence.op in ESTIMATES:
                found = sorted(
                    matches, key=lambda one: float(f"{evidence.distance(one, evidence.wrong):.2g}")
                )
            else:
                found = list(islice(matches, _MOST_MATCHES))
            if found:
                return found
        return []

    def _match(self, suspect: Suspect, before: float) -> Suspect | None:
        """The suspect with its amounts measured, if it gives every answer, perhaps with an integer buffer."""
        evidence = self.evidence
        if any(one.amount is not None and one not in self.inherited for one in suspect.mutations):
            suspect, left = evidence.fitted(suspect, evidence.probes[:1])
            if not left < _PROMISING * before:
                return None
            suspect = evidence.simplified(suspect)
        missed = evidence.unexplained(suspect)
        if not missed:
            return None if missed is None else suspect
        if not all((flat(evidence.seen[case]) % 1 == 0).any() for case in missed):
            return None
        buffered = (suspect.plus(one) for one in self.listed if one.fault == INTEGER_BUFFER.id)
        return next((one for one in buffered if all(evidence.gives(case, one) for case in missed)), None)
