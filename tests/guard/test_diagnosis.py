"""No false alarm on other styles, no missed relative, and no guess."""

import re
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest

from nnlv_ref.guard import reference
from nnlv_ref.guard.expected import Bar
from nnlv_ref.guard.protocol import EXACT, FITS

pytestmark = pytest.mark.filterwarnings("ignore")  # wrong code overflows

RHS = "r * u + (A * np.outer(u, u)).sum(axis=1)"
STEP = "u + a / 6 + b / 3 + c / 3 + d / 6"
LSTSQ = "linalg.lstsq(terms(i), y)[0]"
SOLVE = "odeint(lambda u, _: rhs(r, A, u), u0, t)"
IVP = (
    ", odeint",
    ", solve_ivp",
    SOLVE,
    "solve_ivp(lambda _, u: rhs(r, A, u), t[[0, -1]], u0, t_eval=t).y.T",
)


def spoilt(op, change):
    """The reference, with `change` applied to each array that it returns."""

    def each(value):
        if isinstance(value, dict):
            return {key: each(item) for key, item in value.items()}
        return list(map(each, value)) if isinstance(value, list) else change(value)

    return SimpleNamespace(**{op: lambda **args: each(getattr(reference, op)(**args))})


@pytest.mark.parametrize(
    ("ops", "edits"),
    [
        (FITS, (LSTSQ, "np.linalg.solve((X := terms(i)).T @ X, X.T @ y)")),
        (FITS[:2], (LSTSQ, "np.linalg.pinv((X := terms(i)).T @ X) @ X.T @ y")),
        (["equilibrium", "eigenvalues"], ("-linalg.inv(A) @ r", "-np.linalg.solve(A.T @ A, A.T @ r)")),
        (["eigenvalues"], ("@ A)]", "@ A)][::-1]")),
        (["rhs", "rk4"], (RHS, "u * (A[:, ::-1] @ u[::-1] + r)")),
        (["simulate"], (*IVP, "t_eval=t", "t_eval=t, rtol=1e-6")),
        (["simulate"], (SOLVE, "np.exp(odeint(lambda v, _: r + A @ np.exp(v), np.log(u0), t))")),
        (["block_bootstrap"], ("RandomState(seed).randint", "default_rng(seed).integers")),
    ],
)
def test_correct_code_in_another_style_passes(edited, judged, ops, edits):
    assert {judged(edited(*edits), op, seed=2)["status"] for op in ops} == {"passed"}


@pytest.mark.parametrize("op", ["equilibrium", "rk4", "fit_log_difference", "rmse", "adam", "differences"])
def test_a_relative_error_of_1e_6_fails_and_is_measured(judged, op):
    outcome = judged(spoilt(op, lambda array: array * (1 + 1e-6)), op)
    assert outcome["status"] == "failed"
    assert re.search(r"1\.000001|0\.999999", outcome["faults"][outcome["diagnosis"]])


@pytest.mark.parametrize("op", ["rhs", "eigenvalues", "fit_gradient", "rmse", "adam", "differences"])
def test_answers_that_no_mutant_gives_fail_with_no_diagnosis(judged, op):
    outcome = judged(spoilt(op, lambda array: array * (1 + np.sin(37 * array + 1) / 10)), op)
    assert (outcome["status"], outcome["diagnosis"], outcome["faults"]) == ("failed", None, {})


def test_a_mistake_that_no_other_answer_can_confirm_is_not_a_diagnosis(edited, judged):
    outcome = judged(edited("1e-8", "1e-3"), "adam", accepts=lambda args: args["lr"] == 5e-5)
    assert (outcome["status"], outcome["diagnosis"]) == ("failed", None)


@pytest.mark.parametrize("op", EXACT)
def test_single_precision_is_named_in_every_exact_operation(judged, op):
    assert judged(spoilt(op, np.float32), op)["diagnosis"] == "single-precision"


@pytest.mark.parametrize(
    ("op", "edits", "observation"),
    [
        ("rk4", ("u + c)", "u + b)"), "order of convergence: 2.9"),
        ("fit_network", ('"maxiter": 600', '"maxiter": 3'), "Largest relative error"),
    ],
)
def test_a_failure_comes_with_what_was_observed(edited, judged, op, edits, observation):
    outcome = judged(edited(*edits), op)
    assert outcome["status"] == "failed"
    assert observation in " ".join(outcome["observations"])


@pytest.mark.parametrize("mistake", ["rhs(1.001 * r,", "rhs(r - now / 1000,"])
def test_slightly_wrong_equations_are_not_blamed_on_the_solver(edited, judged, mistake):
    outcome = judged(edited("u, _: rhs(r,", f"u, now: {mistake}"), "simulate")
    assert outcome["status"] == "failed"
    assert "inaccurate-solver" not in outcome["faults"]


@pytest.mark.parametrize(
    ("op", "edits", "faults"),
    [
        ("rk4", (RHS, "u * (r + u @ A)", STEP, "u + a"), ["euler", "matrix-transposed"]),
        ("rhs", (RHS, "u * (r - u @ A)"), ["interactions-subtracted", "matrix-transposed"]),
        (
            "rk4",
            (STEP, "u + b", "np.array(rows)", "np.array(rows, u0.dtype)"),
            ["midpoint", "integer-buffer"],
        ),
        (
            "rk4",
            (STEP, "u + a", "np.array(rows)", "np.array(rows) + 0 * u0.__imul__(0)"),
            ["euler", "input-overwritten"],
        ),
        (
            "fit_network",
            ("start = np", "return fit_gradient(u, np.gradient(target, clock, axis=0))\n    start = np"),
            ["time-not-rescaled", "data-not-rescaled"],
        ),
    ],
)
def test_two_faults_in_one_operation_are_both_named(edited, judged, op, edits, faults):
    outcome = judged(edited(*edits), op)
    assert (outcome["diagnosis"], list(outcome["faults"])) == (faults[0], faults)


def test_a_mistake_is_followed_into_the_operations_that_call_it(check, edited):
    flipped = "u * (np.where(np.arange(len(r)) == 1, -r, r) + A @ u)"
    Path("model.py").write_text(edited(RHS, flipped, "u + b / 2", "u + a / 2").source)
    operations = check("--module", "model", "--only", "rhs,rk4_forced")[2]["operations"]
    faults = operations["rk4_forced"]["faults"]
    assert list(faults) == ["third-slope-repeated", "wrong-terms"]
    assert faults["wrong-terms"] == operations["rhs"]["faults"]["wrong-terms"]


def test_faults_that_the_answered_cases_cannot_tell_apart_are_not_chosen_between(edited, judged):
    # For y' = y, Heun's method and the midpoint method agree.
    outcome = judged(edited(STEP, "u + b"), "rk4", accepts=lambda args: not args["A"].any())
    assert outcome["diagnosis"] is None
    assert outcome["observations"][0] == "The answers fit heun and midpoint equally well."


def test_the_accuracy_that_is_reported_is_a_bar_that_passes(edited, judged):
    outcome = judged(edited(*IVP), "simulate")
    accuracy = float(outcome["faults"]["inaccurate-solver"].split("accurate to ")[1][:4])
    assert 1e-3 < accuracy <= 1e-2
    assert judged(edited(*IVP), "simulate", bar=Bar(accuracy, accuracy))["status"] == "passed"
    assert judged(edited(), "simulate", bar=Bar(1e-10, 1e-10))["diagnosis"] == "inaccurate-solver"


@pytest.mark.parametrize("in_python", [False, True])
def test_octaves_writer_is_named_by_its_marks(judged, in_python):
    module = spoilt("rhs", lambda array: np.where((array > 0) & (array < 2.2e-16), 0, array))
    outcome = judged(module, "rhs", in_python=in_python)
    assert outcome["status"] == "failed"
    assert ("octave-jsonencode" in outcome["faults"]) != in_python


@pytest.mark.parametrize(
    "op", ["rhs", "jacobian", "eigenvalues", "rk4", "fit_integral", "network_gradient", "adam"]
)
def test_dropped_axes_are_restored(judged, op):
    assert judged(spoilt(op, np.squeeze), op)["status"] == "passed"


@pytest.mark.parametrize("op", ["rhs", "equilibrium", "rmse"])
def test_a_column_passes_for_a_vector(judged, op):
    assert judged(spoilt(op, lambda array: array[:, None]), op)["status"] == "passed"


def test_nothing_is_transposed_back(judged):
    outcome = judged(spoilt("rk4", np.transpose), "rk4")
    assert not outcome["counts"]["passed"]
    assert outcome["cases"][0]["message"] == "result has shape (1, 2) instead of (2, 1)"


def test_a_mistake_that_the_right_answers_rule_out_is_not_named(edited, judged):
    transposed_at_times = "u * (r + (A.T if len(r) == 3 else A) @ u)"
    outcome = judged(edited(RHS, transposed_at_times), "rhs")
    assert (outcome["status"], outcome["diagnosis"]) == ("failed", None)


def test_two_mutations_that_only_cancel_to_the_mistake_are_not_named(edited, judged):
    # Flipping the signs of both the data and the targets would give these answers too.
    outcome = judged(edited("* deviation + mean", "* deviation - mean"), "ffnn2hl")
    assert (outcome["status"], outcome["diagnosis"]) == ("failed", None)


def test_differences_that_are_stored_a_row_early_are_named(judged):
    def differences(t, u, scheme):
        h = t[1] - t[0]
        du = np.zeros(u.shape)
        du[[0, -1]] = (u[[1, -1]] - u[[0, -2]]) / h
        du[:-3] = (u[2:-1] - u[:-3]) / (2 * h)
        return du

    module = SimpleNamespace(differences=differences)
    outcome = judged(
        module, "differences", lambda args: args["scheme"] == "central", restrictions=["even-times"]
    )
    assert "one row early" in outcome["faults"]["wrong-formula"]


def test_a_backward_pass_through_updated_weights_is_named(edited, judged):
    module = edited(
        "for (kind, i), (m, v) in moments.items():",
        """stale = _activations(now["weights"], now["biases"], t)
        for (kind, i), (m, v) in sorted(moments.items(), key=lambda item: -item[0][1]):
            gradient = network_gradient(now["weights"], now["biases"], t, target, stale)""",
        "t, target):\n    layers, u = _activations",
        "t, target, stale=None):\n    layers, u = stale or _activations",
    )
    assert "already changed" in judged(module, "train")["faults"]["wrong-formula"]
