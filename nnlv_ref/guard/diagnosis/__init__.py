"""What an implementation computes in place of an operation. Where its answers do not tell, nothing is named.

A diagnosis is the simplest mutant of the oracle that gives all the answers, the right ones too. Faults that
no mutant can imitate, such as a loose solver's, are known by a sign in the answers instead.
"""

from collections.abc import Sequence
from dataclasses import dataclass, field

from nnlv_ref.guard.cases.case import Case
from nnlv_ref.guard.compare import Seen, mismatch, verdict
from nnlv_ref.guard.diagnosis import blocks
from nnlv_ref.guard.diagnosis.amounts import written
from nnlv_ref.guard.diagnosis.evidence import Suspect, WrongAnswers
from nnlv_ref.guard.diagnosis.search import MutantSearch
from nnlv_ref.guard.expected import Bar, Interpretation
from nnlv_ref.guard.faults import FAULTS, numbers
from nnlv_ref.guard.faults.fault import Fault
from nnlv_ref.guard.faults.model import CONVENTIONS
from nnlv_ref.guard.mutations.catalogue import Mutation, mistakes
from nnlv_ref.guard.mutations.mutant import functions
from nnlv_ref.guard.protocol import ESTIMATES
from nnlv_ref.guard.resampling import SCHEMES

KINDS = ("wrong-terms", "wrong-tableau", "wrong-constant", "wrong-formula", "altered-values", blocks.KIND)
NO_MATCH = "No mistake that the guard knows gives all these answers, so there is no diagnosis."
_GENERAL = [fault.id for fault in (*CONVENTIONS, *numbers.FAULTS)]  # an operation's own fault comes first
_ALTERNATIVES = 2  # other ways to say a mistake that are shown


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
        fault = blocks.scheme(seen)
        return _of_signs([fault]) if fault else Diagnosis(remarks=[NO_MATCH])

    signs = [fault for fault in FAULTS.values() if evidence.op in fault.ops and fault.sign]
    shown = [fault for fault in signs if _shows(fault, wrong, seen)]
    if in_python and numbers.JSONENCODE in shown:
        shown.remove(numbers.JSONENCODE)
    if plain := [fault for fault in shown if not fault.vague]:
        return _of_signs(plain)
    search = MutantSearch(evidence, inherited, interpretations, thorough)
    if found := search.listed():
        return _of_suspects(found, evidence)
    if found := search.known():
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
    signs = (fault.sign(case, seen) for case in telling)
    told = (sign for sign in signs if sign is not None)
    return bool(next(told, False)) and all(told)


def _of_signs(faults: Sequence[Fault]) -> Diagnosis:
    if len(faults) > 1 and not all(fault.independent for fault in faults):
        return Diagnosis(remarks=[f"The answers fit {faults[0].id} and {faults[1].id} equally well."])
    conventions = tuple(fault.id for fault in faults if fault.id in SCHEMES)
    return Diagnosis({fault.id: fault.summary for fault in faults}, conventions=conventions)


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
    declarable = [one.convention for one in main.mistakes if one.convention]
    return Diagnosis(
        faults, remarks, main, tuple(declarable) if len(declarable) == len(main.mistakes) else ()
    )
