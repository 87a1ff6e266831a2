"""Code as people write it: in float32, or for one kind of model."""

from types import SimpleNamespace

import numpy as np
import pytest

from nnlv_ref.guard.cases import find
from nnlv_ref.guard.expected import Bar
from nnlv_ref.guard.options import select
from nnlv_ref.guard.protocol import EXACT, OPERATIONS

pytestmark = pytest.mark.filterwarnings("ignore")  # wrong code overflows

SINGLE = Bar(single=True)
# Without these, NumPy would go over to float64 on the way.
KEEP_FLOAT32 = (
    *("np.ones(len(u))", "np.ones(len(u), u.dtype)"),
    *("np.ones((1, len(t)))", "np.ones((1, len(t)), t.dtype)"),
    *("h * np.arange(steps)", "h * np.arange(steps, dtype=u0.dtype)"),
    *("np.eye(X.shape[1])", "np.eye(X.shape[1], dtype=X.dtype)"),
    *("np.sqrt(len(observed))", "len(observed) ** 0.5"),
)


@pytest.fixture
def in_float32(edited):
    def narrowed(value):
        if isinstance(value, list):
            return list(map(narrowed, value))
        return np.float32(value) if isinstance(value, np.ndarray) else value

    def build(op, *edits):
        function = getattr(edited(*KEEP_FLOAT32, *edits), op)
        return SimpleNamespace(**{op: lambda **args: function(**{k: narrowed(v) for k, v in args.items()})})

    return build


@pytest.mark.parametrize("op", EXACT)
def test_float32_code_passes_in_single_precision_and_is_told_about_it_otherwise(in_float32, judged, op):
    outcome = judged(in_float32(op), op, seed=3, bar=SINGLE)
    assert outcome["status"] == "passed"
    assert outcome["counts"]["passed"] >= 15
    outcome = judged(in_float32(op), op)
    assert outcome["diagnosis"] == "single-precision"
    assert "--precision single" in outcome["faults"]["single-precision"]


@pytest.mark.parametrize(
    ("op", "edits", "words"),
    [
        ("rhs", ("(A * np", "(A.T * np"), "transposed"),
        ("rk4", ("u + b / 2", "u + a / 2"), "third slope"),
        ("rk4", ("u + c)", "u + b)"), "k4 is taken at u + h k2"),
        ("adam", ("1e-8", "1e-7"), "Epsilon is 1e-07"),
        ("adam", ("0.001 *", "0.01 *", "0.999**k", "0.99**k"), "beta2 is 0.99 "),
        ("fit_integral", ("terms(i), y)[0]", "terms(i)[:-1], y[:-1])[0]"), "its last equation"),
        ("train", ("**epoch", ""), "not raised"),
        ("evaluate", ("t[:train_rows], u[:train_rows]", "t, u"), "leak"),
    ],
)
def test_a_mistake_in_float32_code_is_still_named(in_float32, judged, op, edits, words):
    outcome = judged(in_float32(op, *edits), op, bar=SINGLE)
    assert words in outcome["faults"][outcome["diagnosis"]]


@pytest.mark.parametrize("accepts", [["predator-prey"], ["competition", "two-species", "even-times"]])
def test_restricted_code_gets_30_cases_of_each_operation_that_can_be_replayed(accepts):
    for op in OPERATIONS:
        chosen = select(op, accepts=accepts)
        assert len({case.request.partition('"args"')[2] for case in chosen}) >= 30
        assert all(case.species in (None, 2) and find(case.id) is case for case in chosen)
        if "even-times" in accepts:
            assert not any("uneven times" in case.traits for case in chosen)


def test_code_in_r_k_and_alpha_answers_every_case_and_its_mistake_is_named(judged):
    def model(orientation):
        def rhs(r, A, u):
            K = -r / A.diagonal()
            alpha = A / A.diagonal()[:, None]
            assert min(r.min(), K.min(), alpha.min()) > 0
            return r * u * (1 - orientation(alpha) @ u / K)

        return SimpleNamespace(rhs=rhs)

    outcome = judged(model(np.array), "rhs", seed=2, restrictions=["competition"])
    assert outcome["counts"]["passed"] == len(outcome["cases"])
    outcome = judged(model(np.negative), "rhs", restrictions=["competition"])
    assert outcome["diagnosis"] == "interactions-subtracted"
