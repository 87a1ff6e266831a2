"""The few lines of the reference that several of the claims' tests share."""

from functools import cache

import numpy as np
from scipy.integrate import solve_ivp

import nnlv_ref as lv

from .printed import CRYPTO, READINGS, SUNDAYS, TABLE_1, TELECOM

EQ_21 = CRYPTO.system("eq21")
MAY_2023 = 93  # months after August 2015
METHODS = {"ffnn2hl": "ffnn2hl", "advanced": "advanced", "integral": "integral", "log-integral": "log"}


def run(r, A, start, rows):
    """The papers' solver: RK4, with one step a row."""
    return lv.simulate(r, A, start, np.arange(rows), step=1).y


def held_out_errors(forecast):
    """The RMSE (reading, coin) on the test months of `forecast(shares, training months)`."""
    return np.array([lv.rmse(u[cut:], forecast(u, cut)) for u, cut in READINGS])


def eq21(u, cut):
    return run(*EQ_21, u[0], len(u))[cut:]


def eq21_restarted(u, cut):
    return run(*EQ_21, u[cut], len(u) - cut)


def arima(u, cut):
    return lv.arima(u[:cut], len(u) - cut, order=(2, 1, 2), drift=True)


def line(u, cut):
    slope, intercept = np.polyfit(np.arange(cut), u[:cut], 1)
    return intercept + slope * np.arange(cut, len(u))[:, None]


@cache
def since_may_2023():
    """For each Sunday, the mean RMSE of Eq. 21 and of no change from that month, and of Eq. 21 run on."""
    errors = []
    for u in SUNDAYS:
        start, later = u[MAY_2023], u[MAY_2023 + 1 :]
        restarted = run(*EQ_21, start, len(later) + 1)[1:]
        run_on = eq21(u, MAY_2023 + 1)
        errors.append(lv.rmse(later, [restarted, lv.no_change([start], len(later)), run_on]))
    return np.mean(errors, axis=-1).T


def fit_errors(r, A):
    """The RMSE of a system's run from the first row of the telecom paper's Table 1."""
    return lv.rmse(TABLE_1, run(r, A, TABLE_1[0], len(TABLE_1)))


def table_2(method):
    """A method's errors for x, y and z: as printed, and as they follow from its printed system."""
    printed = TELECOM.numbers(*(f"{METHODS[method]}_{name}" for name in "xyz"))
    return printed, fit_errors(*TELECOM.system(method))


def is_root_of_rounded_square(printed, ours):
    return np.sqrt((ours**2).round(5)).round(5) == printed


def observed_order(a, b, r, A):
    """The slope of a Runge-Kutta scheme's error against its step, on logarithmic axes."""
    start = np.array([0.3, 0.6, 0.1])  # far from rest, so that the error stays above DOP853's own
    times = np.linspace(0, 10, 81)
    exact = solve_ivp(lambda _, u: lv.rhs(r, A, u), (0, 10), start, "DOP853", times, rtol=1e-13, atol=1e-15)

    def error(parts):
        h = times[1] / parts
        states = [start]
        for _ in range(parts * (len(times) - 1)):
            stages = []
            for row in a:
                stages.append(lv.rhs(r, A, states[-1] + h * np.dot(row, stages)))
            states.append(states[-1] + h * np.dot(b, stages))
        assert np.allclose(states[::parts], lv.simulate(r, A, start, times, step=h).y, rtol=1e-12)
        return np.abs(states[::parts] - exact.y.T).max()

    parts = [1, 2, 4, 8]
    return -np.polyfit(np.log(parts), np.log([error(count) for count in parts]), 1)[0]


def spiral():
    """A predator and its prey with known coefficients, and a series without noise that determines them."""
    r = np.array([0.3, -0.2])
    A = np.array([[-0.05, -0.55], [0.5, -0.05]])
    t = np.arange(60.0)
    u = lv.simulate(r, A, [0.9, 0.25], t).y
    truth = np.column_stack([r, A])

    def relative_error(estimate):
        return np.linalg.norm(np.column_stack([estimate.r, estimate.A]) - truth) / np.linalg.norm(truth)

    return t, u, relative_error
