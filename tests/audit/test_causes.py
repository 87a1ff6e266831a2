"""A slip is suggested as the cause of a contradiction, and explains it once the spec names it."""

import numpy as np
import pytest

from .spelling import digits, paper

R = np.array([1.137, 0.862, 0.951])
A = -np.array([[0.01213, 0.00347, 0.00158], [0.00092, 0.00876, 0.00413], [0.00539, 0.00121, 0.01492]])
MODEL = {"r": digits(R), "A": digits(A)}
TABLES = {"paper": paper("x", "y", "z"), "models": {"m": MODEL}}
ROOT = np.linalg.solve(A, -R)
X, Y, Z = digits(ROOT)
SLIPS = {
    "decimal-point": digits(ROOT * [1, 10, 1]),
    "sign-flipped": digits(ROOT * [1, 1, -1]),
    "digits-swapped": [X, Y[1] + Y[0] + Y[2:], Z],
    "species-swapped": [Z, Y, X],
    "matrix-transposed": digits(np.linalg.solve(A.T, -R)),
    "rescaled-root": digits(ROOT / ROOT.sum()),
    "one-coefficient": digits(np.linalg.solve(A * [[1, -1, 1], [1, 1, 1], [1, 1, 1]], -R)),
}


@pytest.mark.parametrize("cause", SLIPS)
def test_a_slip_is_the_first_cause_and_explains_once_named(gives, cause):
    claim = gives("contradicted", TABLES, check="equilibrium", printed=SLIPS[cause])
    assert claim["causes"][0]["id"] == cause
    gives("explained", TABLES, check="equilibrium", printed=SLIPS[cause], explanations=[cause])


def test_numbers_that_are_simply_wrong_have_no_cause(gives):
    wrong = digits(ROOT * [1.21, 0.83, 1.34])
    assert (
        gives("contradicted", TABLES, check="equilibrium", printed=wrong, explanations=[*SLIPS])["causes"]
        == []
    )


def test_a_mean_square_that_was_rounded_before_its_root(gives, save):
    rows = [(0, 1.0), (1, 1.02), (2, 0.985), (3, 1.01)]  # the mean square is 0.000181, and its root 0.0135
    tables = {"paper": paper("x"), "data": save("t,x", rows)}
    claim = {"check": "error", "source": "no-change", "printed": "0.0141"}
    assert gives("not_reproduced", tables, **claim)["causes"][0]["id"] == "rounded-square"
    gives("explained", tables, **claim, explanations=["rounded-square"])


@pytest.mark.parametrize("names", [("a12", "a21"), ("alpha_1_2", "alpha_2_1"), ("b3_10", "b10_3")])
def test_competition_coefficients_that_changed_places(gives, names):
    first, second = names
    model = {
        "parameters": {"K1": "204.5", "K2": "149.4", first: "0.6503", second: "0.4011"},
        "r": [1, 1],
        "A": [["-1 / K1", f"-{first} / K1"], [f"-{second} / K2", "-1 / K2"]],
    }
    printed = digits(np.linalg.solve([[1, 0.4011], [0.6503, 1]], [204.5, 149.4]))
    tables = {"paper": paper("x", "y"), "models": {"m": model}}
    claim = gives("contradicted", tables, check="equilibrium", printed=printed)
    assert claim["causes"][0]["id"] == "matrix-transposed"
