"""The verdict: one function of the evidence, and of what the value rests on."""

from typing import Literal

from nnlv_ref.audit.evidence.kinds import CounterExample, Enclosure, Evidence, Sample, Witness
from nnlv_ref.audit.quantity import Dependencies
from nnlv_ref.audit.spec.sections import Verdict

# When the paper leaves a choice open, the reading most favourable to it decides.
FAVOUR: tuple[Verdict, ...] = (
    "reproduced",
    "explained",
    "consistent",
    "not_checkable",
    "not_reproduced",
    "contradicted",
)
PASSES = ("reproduced", "explained", "consistent")
ACCUSATIONS = ("not_reproduced", "contradicted")
Basis = Literal["proved", "linearised bound", "counter-example"]


def verdict(evidence: Evidence, dependencies: Dependencies) -> Verdict:
    """What the evidence shows. Anything short of a witness, an enclosure or a sample shows nothing."""
    match evidence:
        case Witness(cause=str()):
            return "explained"
        case Witness():
            return "consistent" if dependencies.is_unrepeatable else "reproduced"
        case Enclosure() | CounterExample():
            return "not_reproduced" if dependencies.is_unrepeatable else "contradicted"
        case Sample():
            return "consistent" if evidence.inside else "not_reproduced"
    return "not_checkable"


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
