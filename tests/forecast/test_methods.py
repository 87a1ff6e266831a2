"""Every other method is the reference's own, and its forecast of shares holds their total."""

from typing import get_args

import numpy as np
import pytest
from numpy.testing import assert_allclose

import nnlv_ref
from nnlv_ref.cli.commands import Method
from nnlv_ref.estimators import equations
from nnlv_ref.forecast.methods import METHODS
from nnlv_ref.regression import regress
from nnlv_ref.report.fit_words import verdict

T = np.arange(18.0)
U = nnlv_ref.simulate([0.3, 0.2], [[-0.5, -0.1], [-0.2, -0.3]], [0.1, 0.2], T, 0.1).y


def test_the_command_offers_every_method():
    assert get_args(Method) == tuple(METHODS)


@pytest.mark.parametrize("method", [name for name in METHODS if name not in ("default", "gradient")])
def test_methods_are_the_reference_estimators(method):
    rows = slice(0, 7 if method == "evolution" else None)  # too few for a backtest, which would take long
    expected = getattr(nnlv_ref, f"fit_{method.replace('-', '_')}")(T[rows], U[rows])
    found = nnlv_ref.fit(T[rows], U[rows], method, horizon=3)
    assert_allclose(found.A, expected.A)
    run = nnlv_ref.simulate(expected.r, expected.A, U[rows][-1], range(4), 0.01)
    assert_allclose(found.forecast, run.y[1:], rtol=1e-5)


def test_gradient_matches_forward_differences():
    coefficients, _ = regress(*equations("forward-difference", T, U))
    assert_allclose(nnlv_ref.fit(T, U, "gradient").A, coefficients[:, 1:])


def test_divergence_is_flagged_and_never_nan():
    found = nnlv_ref.fit(T, 1 / (20 - T[:, None]), "log-integral")
    assert found.diverged
    assert not np.isnan([found.forecast, found.lower, found.upper]).any()


@pytest.mark.parametrize("method", ["gradient", "log-integral", "ffnn2hl"])
def test_forecasts_of_shares_keep_their_total(method):
    u = np.column_stack([U, 0.9 - U[:, 0] / 3])
    u = (100 * u / u.sum(axis=1, keepdims=True)).round(2)
    found = nnlv_ref.fit(T, u, method, horizon=40)
    assert_allclose(found.forecast.sum(axis=1), 100)
    assert found.forecast.min() >= 0


def test_a_backtest_is_a_fit_to_the_earlier_rows():
    tested = nnlv_ref.fit(T, U, "integral", 4).details.predictions[0].backtest
    errors = (nnlv_ref.fit(T[:9], U[:9], "integral", 4).forecast - U[9:13]) / U.max(axis=0)
    assert tested["origins"][0] == 8
    assert tested["results"][0]["by_origin"][0] == pytest.approx(np.sqrt(np.mean(errors**2)))


@pytest.mark.parametrize(
    ("own", "arima", "diverged", "grade", "words"),
    [
        (0.5, 0.9, 0, "good", "beats assuming no change: its error was 50% smaller."),
        (0.8, 0.4, 0, "mixed", "The forecast loses to ARIMA(2,1,2), whose error was 50% smaller."),
        (1.02, None, 0, "mixed", "about level with assuming no change"),
        (1.5, 2, 0, "bad", "loses to assuming no change"),
        (None, 1, 2, "bad", "diverged in 2"),
    ],
)
def test_the_verdict_says_plainly_when_the_model_loses(own, arima, diverged, grade, words):
    results = [{"method": "m", "relative": own, "diverged": diverged}, {"method": "ARIMA", "relative": arima}]
    found = verdict({"method": "m", "backtest": {"results": results, "origins": ["1", "2"], "lead": 3}})
    assert found[0] == grade
    assert words in found[1]
