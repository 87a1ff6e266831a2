import hashlib
import json

import numpy as np
import pytest

from nnlv_ref.guard.cases import cases, find
from nnlv_ref.guard.compare import usable
from nnlv_ref.guard.expected import expected
from nnlv_ref.guard.options import select
from nnlv_ref.guard.protocol import FITS, METHODS, OPERATIONS, PIPELINE
from nnlv_ref.guard.worker import arguments


def digest_of(chosen):
    return hashlib.sha256("".join(case.request for case in chosen).encode()).hexdigest()[:16]


def every(seed=0):
    return [case for op in OPERATIONS for case in cases(op, seed)]


@pytest.mark.parametrize(("seed", "digest"), [(0, "ac50c476a19227da"), (1, "9f9db0ff2a1e4173")])
def test_requests_are_permanent(seed, digest):
    # Users keep exported requests, answers and known failures. A new digest breaks all of them.
    assert digest_of(case for case in every(seed) if case.op not in (*PIPELINE, *METHODS)) == digest


def test_the_later_requests_are_permanent_too():
    assert digest_of(case for op in PIPELINE for case in select(op, 1)) == "4b3ab30a5aaa09f5"
    earlier = [op for op in OPERATIONS if op not in METHODS]
    restricted = (case for op in earlier for case in select(op, accepts=["competition"]))
    assert digest_of(restricted) == "f989d50cab51d077"
    assert digest_of(case for op in earlier for case in select(op, in_single=True)) == "d5faf4055fef90a8"


def test_the_methods_requests_are_permanent_too():
    assert digest_of(case for op in METHODS for case in select(op, 1)) == "ac00591ee28fe9e9"


def test_there_are_over_500_cases_with_distinct_ids_that_find_them():
    assert len(OPERATIONS) == 24
    assert len({case.id for case in every()}) == len(every()) > 500
    assert all(find(case.id) is case for case in every(3))
    assert find("rk4/nothing") is find("nothing") is None


def test_a_seed_adds_cases_to_every_operation_and_changes_none():
    for op in OPERATIONS:
        assert set(cases(op, 0)) < set(cases(op, 1))
        assert {case.id for case in cases(op, 1)} & {case.id for case in cases(op, 2)} == {
            c.id for c in cases(op, 0)
        }


def test_cases_come_smallest_first():
    for op in OPERATIONS:
        sizes = [case.size for case in cases(op, 1)]
        assert sizes == sorted(sizes)


def test_requests_hold_only_arguments_and_whole_numbers_only_where_the_id_says_so():
    for case in every(1):
        request = json.loads(case.request)
        assert request.keys() == {"id", "op", "args"}
        request["args"].pop("subject", None)  # labels
        given = arguments(request["args"]) | {"samples": None}
        arrays = [value for value in given.values() if isinstance(value, np.ndarray)]
        assert any(array.dtype != np.float64 for array in arrays) == ("integer" in case.id), case.id


def test_systems_run_from_1_to_20_species():
    assert {len(case.args["r"]) for case in cases("rk4", 0)} == set(range(1, 21))


@pytest.mark.parametrize("seed", [0, 1, 2, 2**31 - 1])
def test_cases_keep_the_protocols_promises(seed):
    for case in every(seed):
        assert usable(case, expected(case)), case.id
        t = case.args.get("t", np.zeros(1))
        within_subject = np.diff(case.args.get("subject", 0 * t)) == 0
        assert (np.diff(t)[within_subject] > 0).all()
        assert case.args.get("seed", 0) < 2**31
        if case.op == "simulate":
            assert len(case.args["t"]) >= 3
            assert case.args["u0"].min() > 0.1
        if case.op in FITS:
            u = case.args["u"]
            assert 1e-6 < (u.min() if "log" in case.op else u[u != 0].min()) <= u.max() < 1e6
