"""The verdict: one function of the evidence, and of what the value rests on."""

from typing import Literal

from nnlv_ref.audit.evidence.kinds import Assessment, CounterExample, Enclosure, Evidence, Sample, Witness
from nnlv_ref.audit.problem import Dependencies
from nnlv_ref.audit.reasons import sentences
from nnlv_ref.audit.spec.sections import Verdict

PASSES: tuple[Verdict, ...] = ("reproduced", "explained", "consistent")
ACCUSATIONS: tuple[Verdict, ...] = ("not_reproduced", "contradicted")
# When the paper leaves a choice open, the reading most favourable to it decides.
FAVOUR = (*PASSES, "not_checkable", *ACCUSATIONS)
Basis = Literal["proved", "linearised bound", "counter-example"]


def verdict(assessment: Assessment) -> Verdict:
    """What the evidence shows. Only what rests on no assumption of ours can contradict a paper."""
    is_unrepeatable = assessment.dependencies.is_unrepeatable
    match assessment.evidence:
        case Witness(cause=str()):
            return "explained"
        case Witness():
            return "consistent" if is_unrepeatable else "reproduced"
        case Enclosure() | CounterExample():
            is_assumed = any(convention.is_open for convention in assessment.conventions)
            return "not_reproduced" if is_unrepeatable or is_assumed else "contradicted"
        case Sample(inside=inside):
            return "consistent" if inside else "not_reproduced"
    return "not_checkable"


def passes(assessment: Assessment) -> bool:
    return verdict(assessment) in PASSES


def favour(assessment: Assessment) -> int:
    """Lower is kinder to the paper."""
    return FAVOUR.index(verdict(assessment))


def what_would_settle(assessment: Assessment) -> str:
    """For a claim that is not reproduced: what we assumed, and the keys that would state it."""
    unsettled = [convention for convention in assessment.conventions if convention.is_open]
    if verdict(assessment) != "not_reproduced" or not unsettled:
        return ""
    assumed = "; ".join(convention.text for convention in unsettled if convention.source == "assumed")
    keys = ", ".join(f"`{convention.name}`" for convention in unsettled)
    return sentences(assumed and f"We assumed that {assumed}.", f"To settle it, state {keys}.")


def basis(evidence: Evidence, dependencies: Dependencies) -> Basis | None:
    """How firm the evidence is. Nothing is proved with a solver, an optimiser or a seed behind it."""
    if evidence.rigorous and dependencies.is_arithmetic:
        return "proved"
    match evidence:
        case Enclosure():
            return "linearised bound"
        case CounterExample():
            return "counter-example"
    return None
