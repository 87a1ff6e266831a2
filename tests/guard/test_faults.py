"""Wrong variants, each a small edit of the NumPy example, are caught and named.

An entry of variants/*.txt is "FAULT in OPERATIONS", then text to replace (-) and its replacement (+).
In measured.txt, words of the diagnosis stand in place of the fault.
"""

import re
from pathlib import Path

import numpy as np
import pytest

from nnlv_ref.guard.diagnosis import KINDS
from nnlv_ref.guard.faults import FAULTS
from nnlv_ref.guard.protocol import SOLVERS

pytestmark = pytest.mark.filterwarnings("ignore")  # wrong code overflows


def read_variants(pattern):
    for path in sorted(Path(__file__).parent.glob(pattern)):
        for entry in path.read_text().strip().split("\n\n"):
            title, *changes = entry.split("\n- ")
            fault, _, ops = title.rpartition(" in ")
            edits = [text for change in changes for text in re.sub(r"\n\+ ?", "\n", change).split("\n", 1)]
            yield from ((fault, op, edits) for op in ops.split())


VARIANTS = list(read_variants("variants/*.txt"))
MEASURED = list(read_variants("measured.txt"))
NEED_OTHER_TIMES = {("start-time-ignored", "simulate"), ("uneven-times-as-even", "simulate")}


def variants(rows):
    return pytest.mark.parametrize(
        ("fault", "op", "edits"),
        [pytest.param(fault, op, edits, id=f"{op}-{fault}") for fault, op, edits in rows],
    )


def classical(args):
    """What a predator-prey-only code accepts: no self-limitation, and even times from 0."""
    A = args["A"]
    t = args.get("t", np.zeros(3))
    on_grid = t[0] == 0 and np.allclose(np.diff(t, 2), 0)
    return on_grid and len(A) == 2 and A[0, 0] == A[1, 1] == 0 and A[0, 1] < 0 < A[1, 0]


@variants(VARIANTS)
def test_fault_is_caught_and_named(edited, judged, fault, op, edits):
    outcome = judged(edited(*edits), op)
    assert (outcome["status"], outcome["diagnosis"]) == ("failed", fault), outcome["observations"]


@variants(row for row in VARIANTS if row[1] in SOLVERS and row[:2] not in NEED_OTHER_TIMES)
def test_solver_fault_is_named_in_code_that_knows_only_predator_and_prey(edited, judged, fault, op, edits):
    outcome = judged(edited(*edits), op, accepts=classical)
    assert outcome["diagnosis"] == fault, outcome["observations"]
    assert outcome["counts"]["unsupported"] > len(outcome["cases"]) / 2


@variants(MEASURED)
def test_an_unlisted_mistake_is_measured(edited, judged, fault, op, edits):
    outcome = judged(edited(*edits), op)
    assert outcome["status"] == "failed"
    assert outcome["diagnosis"] in KINDS
    assert fault.lower() in outcome["faults"][outcome["diagnosis"]].lower()


def test_every_known_fault_has_a_variant():
    # The writer's marks count only outside Python, and test_diagnosis.py has them.
    assert {fault for fault, *_ in VARIANTS} == FAULTS.keys() - {"octave-jsonencode"}
