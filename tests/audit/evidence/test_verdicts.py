"""The table of verdicts."""

import pytest

from nnlv_ref.audit.conventions import Convention
from nnlv_ref.audit.evidence.kinds import Assessment, CounterExample, Enclosure, Sample, Undecided, Witness
from nnlv_ref.audit.problem import Dependencies
from nnlv_ref.audit.verdicts import basis, verdict


@pytest.mark.parametrize(
    ("evidence", "on_the_papers_own", "on_what_it_does_not_give"),
    [
        (Witness(""), "reproduced", "consistent"),
        (Witness("", "truncated"), "explained", "explained"),
        (Enclosure(""), "contradicted", "not_reproduced"),
        (CounterExample(""), "contradicted", "not_reproduced"),
        (Sample("", inside=True), "consistent", "consistent"),
        (Sample("", inside=False), "not_reproduced", "not_reproduced"),
        (Undecided(""), "not_checkable", "not_checkable"),
    ],
)
def test_a_verdict_follows_from_the_evidence_and_its_dependencies(
    evidence, on_the_papers_own, on_what_it_does_not_give
):
    assert verdict(Assessment(evidence, Dependencies(data=True, solver=True))) == on_the_papers_own
    assert verdict(Assessment(evidence, Dependencies(rebuilt=True))) == on_what_it_does_not_give
    assert verdict(Assessment(evidence, Dependencies(seed=True))) == on_what_it_does_not_give


@pytest.mark.parametrize("evidence", [Enclosure(""), CounterExample("")])
@pytest.mark.parametrize(
    ("source", "complete", "right"),
    [
        ("stated", False, "contradicted"),
        ("assumed", True, "contradicted"),
        ("assumed", False, "not_reproduced"),
        ("inferred", False, "not_reproduced"),
    ],
)
def test_a_contradiction_rests_on_no_assumption(evidence, source, complete, right):
    convention = Convention("key", "value", source, "", complete=complete)
    assert verdict(Assessment(evidence, conventions=[convention])) == right


@pytest.mark.parametrize("behind_it", ["solver", "optimiser", "seed", "numerical"])
def test_only_arithmetic_is_proved(behind_it):
    rigorous = Enclosure("", rigorous=True)
    assert basis(rigorous, Dependencies()) == "proved"
    assert basis(rigorous, Dependencies() | Dependencies(**{behind_it: True})) == "linearised bound"
    assert basis(Enclosure(""), Dependencies()) == "linearised bound"
