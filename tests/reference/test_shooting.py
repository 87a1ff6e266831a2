"""Compiled trajectories, nonlinear least squares, and the fits that join them."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.integrate import solve_ivp
from scipy.optimize import least_squares

import nnlv_ref as lv
from nnlv_ref.fast.trajectories import sensitivities, states
from nnlv_ref.model import join, split
from nnlv_ref.shooting import misfit
from nnlv_ref.support.least_squares import minimise

TRUTH = np.array([[1.0, -0.1, -0.5], [-0.8, 0.4, -0.05]])
START = [3, 0.8]


def exact(coefficients, start, t):
    r, A = split(np.asarray(coefficients))
    return solve_ivp(lambda _, u: u * (r + A @ u), t[[0, -1]], start, "DOP853", t, rtol=1e-12, atol=1e-30).y.T


def loss(estimate, t, u):
    return ((lv.simulate(estimate.r, estimate.A, u[0], t).y - u) ** 2).sum()


@pytest.mark.parametrize("t", [np.linspace(0, 40, 200), np.array([0, 7.0, 40]), np.array([3, 2.5, 0])])
@pytest.mark.parametrize("speed", [1, 8])
def test_simulate_is_accurate_by_default_at_any_spacing(t, speed):
    cycling = speed * np.array([[1.0, 0, -0.5], [-0.8, 0.4, 0]])
    assert_allclose(lv.simulate(*split(cycling), START, t).y, exact(cycling, START, t), rtol=1e-5)


@pytest.mark.parametrize(
    "A",
    [
        30 * np.array([[0, 1, -1], [-1, 0, 1], [1, -1, 0]]),  # its rows sum to zero
        [[-50, 49, 0], [49, -50, 0], [0, 0, -0.1]],  # its fast mode is a difference of two species
        [[-1, 300, -300], [0, -1, 0], [0, 0, -1]],  # its norm is far above its eigenvalues
    ],
    ids=["cyclic", "stiff", "lopsided"],
)
def test_simulate_finds_fast_feedback_however_it_is_hidden(A):
    coefficients = join(-np.sum(A, axis=1), A)  # at rest where every species is 1
    start = [1.01, 1, 1.001]
    t = np.array([0, 0.5, 2])
    assert_allclose(lv.simulate(*split(coefficients), start, t).y, exact(coefficients, start, t), rtol=1e-6)


def test_a_fast_species_that_has_died_out_does_not_slow_the_rest():
    y = lv.simulate([0.01, -1e6], [[-0.01, 0], [0, 0]], [0.5, 1], [0, 100]).y
    assert_allclose(y[-1], [1 / (1 + np.exp(-1)), 0])


@pytest.mark.parametrize("step", [np.inf, 0.3])
def test_with_a_step_compiled_states_are_the_references(step):
    t = np.array([0, 0.5, 1.5, 1.7])
    assert_allclose(
        states(TRUTH, START, t, step=step), lv.simulate(*split(TRUTH), START, t, step).y, rtol=1e-13
    )


def test_sensitivities_are_the_derivatives_of_the_states():
    rng = np.random.default_rng(0)
    series = {"t": [0, 1, 2, 3, 5], "step": 0.2}
    change = 1e-6 * rng.normal(size=(2, 3))
    shift = 1e-6 * rng.normal(size=2)
    _, by_coefficients, by_start = sensitivities(TRUTH, START, **series)
    ahead, behind = (states(TRUTH + sign * change, START + sign * shift, **series) for sign in (1, -1))
    assert_allclose(by_coefficients @ change.ravel() + by_start @ shift, (ahead - behind) / 2, atol=1e-13)


def test_a_blow_up_spoils_only_the_rest_of_its_own_run():
    t = [0, 0.5, 2]
    assert_allclose(
        lv.simulate([0], [[1]], [[1], [0.1]], t).y[:, 1:, 0], [[2, np.inf], [2 / 19, 0.125]], 1e-5
    )
    u, by_coefficients, _ = sensitivities([[0, 1]], [1], t)
    assert_allclose(u[:, 0], [1, 2, np.inf], rtol=1e-5)
    assert np.isfinite(by_coefficients).all()


def test_misfit_skips_what_was_not_observed_and_keeps_a_diverged_run_finite():
    residuals = misfit(np.array([[2, np.nan], [0, -4]]), np.array([[3, 9], [np.inf, np.nan]]))
    assert residuals[0] == 1
    assert ((residuals[1:] > 100) & np.isfinite(residuals[1:])).tolist() == [True, True]
    assert_allclose(misfit(np.array([[np.e, 0]]), np.array([[np.e**3, 1]]), log=True), [2])


X = np.linspace(1, 9, 12)
PROBLEMS = {
    "curved valley": (lambda a, b: np.concatenate([10 * (b - a**2), 1 - a], axis=-1), [-1.2, 1]),
    "badly scaled": (lambda a, b: a * (1 - np.exp(-b * 100 * X)) - 240 * np.tanh(X / 15), [500, 1e-4]),
    "two decays": (lambda a, b, c, d: a * np.exp(-b * X) + c * np.exp(-d * X) - 1 / X, [1, 2, 1, 0.1]),
    "one unused": (lambda a, b: a * X + 0 * b - np.sqrt(X), [0.0, 3]),
}


@pytest.mark.parametrize("room", [np.inf, 0.3], ids=["free", "bounded"])
@pytest.mark.parametrize("name", PROBLEMS)
def test_minimise_does_as_well_as_scipy(name, room):
    function, guess = PROBLEMS[name]
    guess = np.array(guess, float)
    reach = room * np.maximum(np.abs(guess), 1e-5)
    bounds = guess - reach, guess + reach

    def residuals(p):
        return function(*np.moveaxis(p[..., None], -2, 0))

    found = minimise(residuals, guess, bounds=bounds)
    peer = least_squares(residuals, guess, bounds=bounds, x_scale="jac", ftol=1e-12, gtol=1e-12)
    assert found.loss <= 2 * peer.cost * (1 + 1e-7) + 1e-20
    assert (found.parameters.clip(*bounds) == found.parameters).all()


def test_minimise_stays_at_a_start_that_has_no_finite_loss():
    found = minimise(lambda p: p + np.inf, np.ones(1))
    assert (found.parameters.tolist(), found.loss) == ([1], np.inf)


@pytest.mark.parametrize("unit", [1, 1e-9, 1e9])
def test_trajectory_fit_recovers_a_system_from_sparse_rows_in_any_unit(unit):
    t = np.arange(13.0)
    found = lv.fit_trajectory(t, unit * exact(TRUTH, START, t))
    assert_allclose(join(found.r, unit * found.A), TRUTH, atol=1e-5)


def test_one_step_a_row_fits_the_papers_solver_instead():
    t = np.arange(13.0)
    found = lv.fit_trajectory(t, lv.simulate(*split(TRUTH), START, t, np.inf).y, np.inf)
    assert_allclose(join(found.r, found.A), TRUTH, atol=1e-7)


@pytest.mark.parametrize("seed", range(4))
def test_trajectory_fit_keeps_in_phase_over_many_noisy_cycles(seed):
    t = np.linspace(0, 90, 120)
    clean = exact([[1.0, 0, -0.5], [-0.8, 0.4, 0]], START, t)
    u = np.vstack([START, clean[1:] * np.random.default_rng(seed).lognormal(0, 0.15, (119, 2))])
    assert loss(lv.fit_trajectory(t, u), t, u) <= ((u - clean) ** 2).sum()


def test_trajectory_fit_of_many_species_that_settle_does_as_well_as_the_truth():
    rng = np.random.default_rng(0)
    mixing = rng.normal(0, 0.2, (8, 8))
    A = mixing - mixing.T - 0.2 * np.eye(8)
    t = np.linspace(0, 20, 50)
    clean = exact(join(-A.sum(axis=1), A), rng.uniform(0.3, 2, 8), t)
    u = np.vstack([clean[0], clean[1:] * rng.lognormal(0, 0.03, (49, 8))])
    assert loss(lv.fit_trajectory(t, u), t, u) <= ((u - clean) ** 2).sum()


def test_evolution_finds_the_logistic_curve_and_repeats_with_its_seed():
    t = np.arange(15.0)
    u = lv.simulate([0.6], [[-0.3]], [0.1], t, np.inf).y
    first = lv.fit_evolution(t, u, seed=3)
    again = lv.fit_evolution(t, u, seed=3)
    assert_allclose(join(first.r, first.A), [[0.6, -0.3]], atol=1e-4)
    assert first.r == again.r
