"""A minimisation is judged by its loss, and a valid convention can be declared."""

import re
import shlex
from pathlib import Path

import pytest

pytestmark = pytest.mark.filterwarnings("ignore")

LSTSQ = "linalg.lstsq(terms(i), y)[0]"
START = "np.zeros(terms(i).shape[1])"
LOSS = "lambda p: (((e := terms(i) @ p - y) ** 2).sum(), 2 * terms(i).T @ e)"
BFGS = f"minimize({LOSS}, {START}, jac=True).x"
LEAST_SQUARES = f"least_squares(lambda p: terms(i) @ p - y, {START}).x"
WITH_JACOBIAN = LEAST_SQUARES.replace(").x", ", jac=lambda p: terms(i)).x")


@pytest.mark.parametrize("solver", [BFGS, LEAST_SQUARES, WITH_JACOBIAN])
def test_the_papers_optimisers_pass_and_are_told_where_they_stop_early(edited, judged, solver):
    outcome = judged(edited(LSTSQ, solver), "fit_gradient")
    assert outcome["status"] == "passed"
    assert re.search("stops early.*fit_gradient/predator-prey-tiny", outcome["notes"][-1])


@pytest.mark.parametrize(("op", "solver"), [("ffnn2hl", BFGS), ("algorithm1", LEAST_SQUARES)])
def test_an_optimiser_passes_within_a_method(edited, judged, op, solver):
    assert judged(edited(LSTSQ, solver), op)["status"] == "passed"


def test_an_optimiser_with_too_few_steps_fails_and_is_told(edited, judged):
    outcome = judged(edited(LSTSQ, BFGS.replace("True", "True, options={'maxiter': 3}")), "fit_gradient")
    assert (outcome["status"], outcome["diagnosis"]) == ("failed", None)
    assert "stops early" in " ".join(outcome["observations"])


def test_a_mistake_beside_an_optimiser_is_still_named(edited, judged):
    outcome = judged(edited(LSTSQ, BFGS, "rows[:, 1:]}", "rows[:, 1:].T}"), "fit_gradient")
    assert outcome["diagnosis"] == "matrix-transposed"


@pytest.mark.parametrize(
    "edits",
    [
        (LSTSQ, LSTSQ + " * (1 + 1e-6)"),
        (LSTSQ, LSTSQ + ".round(6)"),
        (LSTSQ, "linalg.lstsq(terms(i), y, cond=3e-5)[0]"),
        ("def fit_gradient(u, du):", "def fit_gradient(u, du):\n    u = np.maximum(u, 1e-3)"),
    ],
)
def test_a_small_mistake_does_not_pass_for_an_optimiser(edited, judged, edits):
    assert judged(edited(*edits), "fit_gradient")["status"] == "failed"


SUBTRACTED = ("r * u + (A", "r * u - (A", "-linalg.inv", "linalg.inv", '"A": rows', '"A": -rows')
TRANSPOSED = ("(A * np.outer", "(A.T * np.outer", "rows[:, 1:]}", "rows[:, 1:].T}")
KERAS = ("np.sqrt(v / (1 - 0.999**epoch)) + 1e-8", "(np.sqrt(v) + 1e-7) / np.sqrt(1 - 0.999**epoch)")


@pytest.mark.parametrize(
    ("convention", "ops", "edits"),
    [
        ("interactions-subtracted", "rhs,equilibrium,rk4,fit_integral,evaluate,fit_network", SUBTRACTED),
        ("matrix-transposed", "simulate,fit_gradient,evaluate,algorithm1", TRANSPOSED),
        ("blocks-wrapped", "block_bootstrap", ("np.arange(n)", "np.arange(n + block - 1) % n")),
        (
            "blocks-not-overlapping",
            "block_bootstrap",
            ("np.arange(n), block)", "np.arange(n), block)[::block]"),
        ),
        (
            "intercept-not-penalised",
            "fit_ridge",
            ("np.eye(X.shape[1])", "np.diag(np.arange(X.shape[1]) > 0)"),
        ),
        ("keras-epsilon", "train", KERAS),
        ("mean-squared-error", "network_gradient,train", ("(u - target).T", "2 * (u - target).T / u.size")),
    ],
)
def test_a_declared_convention_passes_and_the_protocols_own_then_fails(
    edited, judged, convention, ops, edits
):
    for op in ops.split(","):
        assert judged(edited(*edits), op, conventions=(convention,))["status"] == "passed", op
    assert judged(edited(), ops.split(",")[0], conventions=(convention,))["status"] == "failed"


def test_the_command_that_declares_a_convention_works_and_a_record_keeps_it(check, edited):
    Path("port.py").write_text(edited(*KERAS).source)
    status, printed, _ = check("--module", "port", "--only", "train", "--seed", 2)
    assert status == 1
    offered = shlex.split(re.search("judged by it: nnlv check (.*)", printed)[1])
    assert check(*offered)[0] == 0
    check(*offered, "--record", "record.jsonl")
    status, _, result = check("--module", "port", "--only", "train", "--against", "record.jsonl")
    assert (status, result["operations"]["train"]["status"]) == (0, "passed")
