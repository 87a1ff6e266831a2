"""What the trajectory fits and ARIMA ask of their optimisers, and what they make of the answers."""

from types import SimpleNamespace

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import optimize
from statsmodels.tsa.statespace.sarimax import SARIMAX

import nnlv_ref as ref
from nnlv_ref import shooting
from nnlv_ref.model import join, split

T = 0.5 * np.arange(8)
U = ref.simulate([0.6, -0.4], [[-0.1, -0.2], [0.15, -0.05]], [3, 0.4], T).y * np.resize(
    [1, 1.02, 0.97], (8, 2)
)
UNIT = np.tile([2, *(2 / U.max(axis=0))], 2)  # the size of a coefficient that acts within one row
WALK = np.random.default_rng(1).normal(0.3, 1, 30).cumsum()


def residuals(scaled, step=None):
    run = ref.simulate(*split((scaled * UNIT).reshape(*scaled.shape[:-1], 2, 3)), U[0], T, step)
    return shooting.misfit(U, run.y)


def test_misfit_skips_what_was_not_observed_and_caps_a_diverged_run():
    u, predicted = (
        np.array([[2, np.nan], [0, -4]]),
        np.array([[[3, 9], [np.inf, -np.inf]], [[np.nan, 1], [1, 1]]]),
    )
    assert shooting.misfit(u, predicted).tolist() == [[1, 4000, -4000], [4000, 1, 5]]
    assert_allclose(shooting.misfit(np.array([[np.e, 0]]), np.array([[np.e**3, 1]]), log=True), [2])


def test_minimise_takes_central_differences_at_each_parameters_scale_and_keeps_its_bounds(monkeypatch):
    asked, bounds = {}, ([0, 0, 0], [9, 9, 9])

    def least_squares(residuals, guess, slopes, bounds, **options):
        asked.update(options, bounds=bounds, slopes=slopes(np.array([0.5, 1e-3, 8.0])))
        return SimpleNamespace(x=guess, cost=1.5)

    def cubes(p):
        asked["steps"] = (p[0] - p[1]) / 2
        return p**3

    monkeypatch.setattr(shooting, "least_squares", least_squares)
    assert shooting.minimise(cubes, np.array([0, 0.01, 4]), bounds=bounds).loss == 3
    assert_allclose(asked.pop("steps"), np.diag([1e-6, 1e-8, 8e-6]), rtol=1e-8)
    assert_allclose(asked.pop("slopes"), np.diag([0.75, 3e-6, 192]), rtol=1e-8)
    assert asked == {"bounds": bounds, "x_scale": "jac", "ftol": 1e-10, "max_nfev": 300}


@pytest.mark.parametrize("losses", [(1, 2), (2, 1)])
def test_trajectory_fit_keeps_the_better_of_its_two_starts(monkeypatch, losses):
    guesses = []

    def minimise(function, guess):
        assert_allclose(function(guess), residuals(guess, step=0.2))
        guesses.append(guess)
        return shooting.Minimum(guess, losses[len(guesses) - 1])

    monkeypatch.setattr(shooting, "minimise", minimise)
    estimate, linear = ref.fit_trajectory(T, U, step=0.2), ref.fit_log_integral(T, U)
    assert_allclose(guesses, [join(linear.r, linear.A).ravel() / UNIT, np.zeros(6)])
    assert_allclose(join(estimate.r, estimate.A).ravel(), guesses[np.argmin(losses)] * UNIT)
    assert estimate.undetermined.shape == (0, 2, 3)


def test_evolution_is_scipys_over_coefficients_that_act_within_a_row():
    expected = optimize.differential_evolution(
        lambda population: (residuals(population.T) ** 2).sum(axis=1),
        [(-1, 1)] * 6,
        x0=np.zeros(6),
        maxiter=8,
        popsize=6,
        recombination=0.95,
        polish=False,
        vectorized=True,
        updating="deferred",
        rng=0,
    )
    estimate = ref.fit_evolution(T, U, generations=8)
    assert_allclose(join(estimate.r, estimate.A).ravel(), expected.x * UNIT)
    assert estimate.undetermined.shape == (0, 2, 3)


def test_evolution_starts_from_no_dynamics_and_gives_an_absent_species_a_unit_of_1(monkeypatch):
    def search(loss, bounds, x0, maxiter, **_):
        assert (x0.tolist(), maxiter) == ([0] * 6, 300)
        return SimpleNamespace(x=np.ones(6))

    monkeypatch.setattr(shooting, "differential_evolution", search)
    assert_array_equal(ref.fit_evolution([0, 1], [[0.25, 0], [0.5, 0]]).A, [[2, 1], [2, 1]])


@pytest.mark.filterwarnings("ignore::UserWarning")
@pytest.mark.parametrize(
    "options",
    [{}, {"order": (1, 1, 0), "drift": False}, {"order": (0, 1, 1), "drift": False}, {"order": (0, 1, 0)}],
)
def test_arima_maximises_the_likelihood_of_standardised_changes(monkeypatch, options):
    (p, _, q), drift = options.get("order", (2, 1, 2)), options.get("drift", True)
    changes = np.diff(WALK)
    centre, scale = changes.mean() * drift, changes.std()
    model = SARIMAX(
        (changes - centre) / scale, order=(p, 0, q), trend="c" * drift or "n", concentrate_scale=True
    )
    point = np.linspace(0.2, 0.5, model.k_params)

    def minimize(loss, start, method, bounds, options):
        assert loss(point) == pytest.approx(-model.loglike(point, transformed=False) / len(changes))
        assert_allclose(start, model.untransform_params(model.start_params))
        assert (method, bounds, options) == (
            "SLSQP",
            [(-30, 30)] * len(point),
            {"ftol": 1e-6, "maxiter": 300},
        )
        return SimpleNamespace(x=point)

    monkeypatch.setattr(optimize, "minimize", minimize)
    steps = centre + scale * model.filter(point, transformed=False).forecast(3)
    assert_allclose(ref.arima(WALK[:, None], 3, **options)[:, 0], WALK[-1] + steps.cumsum())


def test_arima_needs_one_change_more_than_it_has_parameters_and_no_gap():
    assert ref.arima(np.arange(7.0)[:, None], 1) == 7
    with pytest.raises(ref.InputError, match="more than 6 rows"):
        ref.arima(np.append(WALK, np.nan)[:, None], 1)


@pytest.mark.parametrize(("noise", "forecast"), [(1e-8, 1), (1e-4, 0)])
def test_changes_that_differ_by_round_off_alone_continue_even_without_drift(noise, forecast):
    y = 1e6 + np.arange(20) + noise * np.resize([1, -1, 0], 20)
    assert ref.arima(y[:, None], 1, (0, 1, 0), drift=False) - y[-1] == pytest.approx(forecast, abs=1e-6)
    assert not ref.arima(np.zeros((9, 1)), 1).any()
