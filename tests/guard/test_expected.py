"""Expected values, confirmed by routes that share no code with the guard."""

import mpmath
import numpy as np
import pytest
from scipy.integrate import solve_ivp

from nnlv_ref.guard import reference
from nnlv_ref.guard.cases import cases, find
from nnlv_ref.guard.compare import gaps
from nnlv_ref.guard.expected import Bar, expected, tolerance
from nnlv_ref.guard.protocol import EXACT, FITS, MODEL, OPERATIONS, STEPPERS, parts
from nnlv_ref.guard.worker import arguments


def right(case_id):
    found = expected(find(case_id))
    return found.get("result", found)


def assert_well_within_tolerance(case, result, bar=None):
    allowed = tolerance(case, bar or Bar())
    for name, gap in gaps(case, parts(case.op, result)).items():
        assert (gap <= allowed[name] / 100).all(), case.id


@pytest.mark.parametrize("op", EXACT)
def test_scipy_agrees_on_every_case(edited, op):
    # On uneven times the example's central difference is the other one that the protocol allows.
    spans = "np.gradient(u, axis=0) / np.gradient(t)[:, None]"
    function = getattr(edited("np.gradient(u, t, axis=0)", spans), op)
    for case in cases(op, 1):
        assert_well_within_tolerance(case, function(**arguments(case.args)))


def test_another_solver_agrees_on_every_trajectory():
    for case in cases("simulate", 1):
        r, A, u0, t = case.args.values()
        logs = solve_ivp(
            lambda _, v, r, A: r + A @ np.exp(v),
            t[[0, -1]],
            np.log(u0),
            "DOP853",
            t,
            args=(r, A),
            rtol=1e-13,
            atol=1e-13,
        )
        assert_well_within_tolerance(case, np.exp(logs.y.T), Bar(1e-8, 0))


@pytest.mark.parametrize("op", [*MODEL, *STEPPERS, *FITS[:2]])
def test_forty_digit_arithmetic_agrees_up_to_three_species(edited, op):
    def solve(X, y):
        return np.array(mpmath.lu_solve(mpmath.matrix(X.tolist()), y.tolist()).tolist())[:, 0]

    module = edited(
        "-linalg.inv(A) @ r",
        "solve(A, -r)",
        "linalg.lstsq(terms(i), y)[0]",
        "solve(terms(i), y)",
        "linalg.eigvals",
        "eigvals",
    )
    module.solve = solve
    module.eigvals = lambda J: mpmath.eig(mpmath.matrix(J.tolist()))[0]
    with mpmath.workdps(40):
        for case in cases(op, 0):
            if len(next(iter(case.args.values()))) > (3 if op not in FITS else 19) or case.undetermined:
                continue
            lifted = np.frompyfunc(lambda number: mpmath.mpf(float(number)), 1, 1)
            result = getattr(module, op)(
                **{k: v if k == "steps" else lifted(v) for k, v in case.args.items()}
            )
            floats = (
                {k: v.astype(float) for k, v in result.items()} if op in FITS else np.array(result, float)
            )
            assert_well_within_tolerance(case, floats)


def test_closed_forms():
    t = find("simulate/logistic").args["t"]
    close = {"rel": 1e-11, "abs": 1e-13}
    assert right("simulate/logistic")[:, 0] == pytest.approx(3 / (1 + 1.5 * np.exp(-0.9 * t)), **close)
    assert right("simulate/exponential")[:, 0] == pytest.approx(np.exp(t[:3]), **close)
    x, y = right("simulate/predator-prey-cycle").T
    assert np.ptp(0.15 * x - 0.7 * np.log(x) + 0.4 * y - 1.1 * np.log(y)) < 1e-11  # Volterra's invariant
    assert right("rk4/exponential")[1, 0] == pytest.approx(1 + 1 / 2 + 1 / 8 + 1 / 48 + 1 / 384, **close)
    assert right("equilibrium/predator-prey") == pytest.approx([0.7 / 0.15, 1.1 / 0.4], **close)
    assert np.sort(right("eigenvalues/predator-prey"), axis=0) == pytest.approx(
        np.array([[0, -1], [0, 1]]) * 0.77**0.5, **close
    )
    assert not right("rhs/competition-at-rest").any()
    assert right("adam/constant-gradient")[:, 0] == pytest.approx(
        0.5 - 0.2 / (2 + 1e-8) * np.arange(1, 4), **close
    )
    assert right("rmse/integer") == pytest.approx([12.5**0.5, 2.5**0.5], **close)
    for case_id, r, A in [
        ("fit_gradient/logistic-exact", 2, -0.5),
        ("fit_integral/exponential", 2 / 3, 0),
        ("fit_log_integral/exponential", np.log(2), 0),
        ("fit_log_difference/exponential", np.log(2), 0),
    ]:
        assert [right(case_id)["r"][0], right(case_id)["A"][0, 0]] == pytest.approx([r, A], **close)


def test_training_data_hold_their_coefficients_densely_enough_for_forward_differences(edited):
    for case in cases("fit_network", 1):
        t = case.args["t"]
        u = case.args["u"]
        fit = edited().fit_gradient(u[:-1], np.diff(u, axis=0) / np.diff(t)[:, None])
        found, truth = (np.column_stack([each["r"], each["A"]]) for each in (fit, case.truth))
        assert np.linalg.norm(found - truth) < 0.04 * np.linalg.norm(truth)


@pytest.mark.parametrize("op", OPERATIONS)
def test_the_reference_passes(judged, op):
    outcome = judged(reference, op, seed=1, long=True)
    assert outcome["counts"]["passed"] == len(cases(op, 1)), outcome["observations"]
