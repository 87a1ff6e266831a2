"""Authors fit a baseline to their own data, and print a table that is rounded or that we must rebuild."""

import numpy as np
import pytest

import nnlv_ref as lv
from nnlv_ref.audit.verdicts import ACCUSATIONS, PASSES

from .spelling import digits, paper

TIMES = np.arange(14)
CUT = 10
AHEAD = TIMES[CUT:] - TIMES[CUT - 1]
TABLE = np.array([20, 23, 27, 29, 33, 36, 38, 42, 45, 49, 55, 61, 68, 76])
TILT = np.linspace(-0.45, 0.45, CUT)  # what rounding took from the training rows
ROUNDING = np.append(TILT, np.full(len(AHEAD), -0.4))
BASELINES = {
    "no-change": {},
    "drift": {},
    "line": {},
    "arima": {"order": [1, 1, 0], "drift": False},
    "trajectory": {},
}


def forecast(method, y):
    if method == "no-change":
        return np.full(len(AHEAD), y[-1])
    if method == "drift":
        return y[-1] + AHEAD * (y[-1] - y[0]) / (CUT - 1)
    if method == "line":
        return np.polyval(np.polyfit(TIMES[:CUT], y, 1), TIMES[CUT:])
    if method == "arima":
        return lv.arima(y[:, None], len(AHEAD), (1, 1, 0), drift=False)[:, 0]
    fit = lv.fit_trajectory(TIMES[:CUT], y[:, None])
    return lv.simulate(fit.r, fit.A, y[:1], TIMES).y[CUT:, 0]


@pytest.fixture
def verdict_on(judged_on, save):
    """The verdict on the mean test error of an author whose rows were the table's plus `shifts`."""

    def judge(method, shifts, times_too_large=1, **data):
        y = TABLE + shifts
        error = np.abs(forecast(method, y[:CUT]) - y[CUT:]).mean()
        tables = {
            "paper": paper("a", digits="rounded"),
            "data": save("day,a", zip(TIMES, TABLE), splits=[[CUT, len(AHEAD)]], **data),
            "baselines": {"b": {"method": method, **BASELINES[method]}},
        }
        scoring = {"metric": "mae", "rows": "test", "prediction": "free-run", "scale": "plain"}
        printed = digits([times_too_large * error])
        return judged_on(tables, check="error", source="b", printed=printed, **scoring)["verdict"]

    return judge


@pytest.mark.parametrize("method", BASELINES)
def test_a_baseline_follows_the_rounding_of_its_training_rows(verdict_on, method):
    assert verdict_on(method, ROUNDING, status="rounded") in PASSES


@pytest.mark.parametrize("method", BASELINES)
def test_exact_data_leave_a_baseline_no_such_room(verdict_on, method):
    assert verdict_on(method, ROUNDING, status="original") in ACCUSATIONS


@pytest.mark.parametrize("method", BASELINES)
def test_an_error_beyond_the_rounding_is_still_accused(verdict_on, method):
    assert verdict_on(method, ROUNDING, 3, status="rounded") in ACCUSATIONS


@pytest.mark.parametrize(("method", "verdict"), [("drift", "consistent"), ("arima", "not_checkable")])
def test_a_baseline_follows_the_errors_of_rebuilt_training_rows(verdict_on, method, verdict):
    """ARIMA carries the last change forward, which makes its range too wide to test anything."""
    last_is_two_deviations_off = 0.02 * TABLE * (TIMES == CUT - 1)
    assert verdict_on(method, last_is_two_deviations_off, status="rebuilt", error=0.01) == verdict
