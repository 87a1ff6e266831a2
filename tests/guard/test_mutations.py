"""Each mutation finds its text in the oracle, and changes an answer."""

import numpy as np
import pytest

from nnlv_ref.guard.cases import cases
from nnlv_ref.guard.diagnosis.evidence import BREAKDOWNS
from nnlv_ref.guard.expected import compute, quietly
from nnlv_ref.guard.faults import FAULTS
from nnlv_ref.guard.methods import STAGES
from nnlv_ref.guard.mutations import acts_on, alterations, edited, mistakes, mutant
from nnlv_ref.guard.protocol import OPERATIONS, flat, parts

OTHER_WAY = (("outputs", "shares"), ("normalise", True), ("states", "network"))


def changes_an_answer(mutation, op, interpretation):
    for case in cases(op, 0):
        if (case.truth and op == "ffnn2hl") or case.undetermined:
            continue
        try:
            mutated = flat(parts(op, compute(case, interpretation, mutant(case, [mutation]))))
        except BREAKDOWNS:
            continue
        right = flat(parts(op, compute(case, interpretation)))
        if mutated.shape != right.shape or not np.allclose(mutated, right, 1e-11, 0, equal_nan=True):
            return True
    return False


@quietly()
def test_each_mistake_changes_an_answer():
    runs = [*((op, ()) for op in OPERATIONS), ("algorithm1", OTHER_WAY)]
    idle = [
        mutation.says
        for mutation in mistakes()
        if not any(acts_on(mutation, op) and changes_an_answer(mutation, op, way) for op, way in runs)
    ]
    # These start from the right number, and change an answer only once they are measured.
    assert [says for says in idle if "{}" not in says] == []


@pytest.mark.parametrize("catalogue", [mistakes, alterations])
def test_each_mutation_is_valid_code_with_a_stage_and_a_whole_sentence(catalogue):
    for mutation in catalogue():
        for source in edited([mutation]).values():
            compile(source, mutation.says, "exec")
        assert mutation.stage in STAGES
        assert mutation.fault is None or mutation.fault in FAULTS
        assert mutation.says.endswith(".")
        assert ("{}" in mutation.says) == (mutation.amount is not None)
