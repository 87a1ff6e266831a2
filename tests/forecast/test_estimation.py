"""The default estimator recovers known systems, knows how well, and stays finite on everything else."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from scipy.integrate import odeint
from scipy.special import softmax

from nnlv_ref.forecast.behaviour import equilibria, fitted_curves
from nnlv_ref.forecast.estimation.default import fit_default
from nnlv_ref.forecast.model import Flow, Model, advantages
from nnlv_ref.forecast.observations import Observations
from nnlv_ref.model import split

PREDATION = np.array([[1, 0, -0.5], [-0.8, 0.3, 0]])
COMPETITION = np.array([[0.6, -0.5, -0.2], [0.4, -0.3, -0.4]])
MARKET = np.array([[0, 0.5, 0.2], [0.3, 0, 0.6], [0.4, 0.1, 0]])


def solve(coefficients, start, t):
    r, A = split(coefficients)
    return np.exp(odeint(lambda x, _: r + A @ np.exp(x), np.log(start), t, rtol=1e-10))


def market(M, start, t):
    return softmax(odeint(lambda x, _: M @ softmax(x), np.log(start), t, rtol=1e-10), axis=1)


def series(t, u, whole=None):
    return Observations(np.asarray(t, float), u, np.zeros((len(t), 0)), np.zeros(len(t), int), whole)


@pytest.mark.parametrize("shares", [False, True])
def test_sensitivities_are_the_derivatives_of_a_step(shares):
    rng = np.random.default_rng(0)
    coefficients = rng.normal(0, 0.5, (3, 5))
    x = rng.normal(-1, 0.5, (2, 3))
    v = rng.random((2, 1))

    def advance(coefficients, x):
        return Flow(coefficients, np.full(3, 0.3), shares).advance(x, v, np.array([0.5, 1]), 8)

    by_state, by_coefficient = Flow(coefficients, np.full(3, 0.3), shares).sensitivities(
        x, v, np.array([0.5, 1]), 8
    )
    dx = 1e-6 * rng.normal(size=3)
    dc = 1e-6 * rng.normal(size=(3, 5))
    change = (advance(coefficients + dc, x + dx) - advance(coefficients - dc, x - dx)) / 2
    assert_allclose(by_state @ dx + by_coefficient @ dc.ravel(), change, atol=1e-11)


def test_exact_data_give_their_coefficients_and_need_no_restart():
    t = np.arange(50) * 0.4
    model = fit_default(series(t, solve(PREDATION, [4, 1], t)))
    assert_allclose(model.coefficients, PREDATION, atol=2e-3)
    curves = fitted_curves(model)
    assert len(curves.stretches) == 1
    assert_allclose(curves.fitted, model.data.u, rtol=5e-3)


def test_uneven_noisy_rows_with_gaps():
    rng = np.random.default_rng(0)
    t = np.cumsum(rng.choice([0.3, 0.4, 0.7, 1.5], 60))
    u = solve(PREDATION, [4, 1], t) * rng.lognormal(0, 0.03, (60, 2))
    u[[5, 20, 21], [0, 1, 1]] = np.nan
    assert_allclose(fit_default(series(t, u)).coefficients, PREDATION, atol=0.03)


def test_a_series_can_enter_from_zero():
    truth = np.array([[0.3, -0.003, -0.002], [0.35, -0.001, -0.004]])
    u = solve(truth, [20, 0.001], np.arange(60.0)).round(1)
    assert (u[:10, 1] == 0).all()
    assert_allclose(fit_default(series(range(60), u)).coefficients[:, 1:], truth[:, 1:], atol=4e-4)


@pytest.mark.parametrize("jolt", [0, 0.05])
def test_intervals_hold_the_truth_nine_times_in_ten(jolt):
    rng = np.random.default_rng(1)
    inside = []
    for _ in range(50):
        u = [[4.0, 1.0]]
        for _ in range(39):
            u.append(solve(PREDATION, u[-1], [0, 0.5])[1] * rng.lognormal(0, jolt, 2))
        model = fit_default(series(np.arange(40) / 2, u * rng.lognormal(0, 0.08, (40, 2))), rough=True)
        lower, upper = model.bounds
        assert_allclose((lower + upper) / 2, model.coefficients)
        inside.append((lower < PREDATION) & (upper > PREDATION))
    assert np.mean(inside) == pytest.approx(0.9, abs=0.08)  # one run's six intervals fail together


def test_a_market_gives_its_advantages_and_its_resting_point():
    t = np.arange(30.0)
    u = (100 * market(MARKET, [0.05, 0.05, 0.9], t)).round(2)
    model = fit_default(series(t, u, 100))
    assert_allclose(advantages(model.coefficients, 100), MARKET, atol=0.03)
    rest, *others = equilibria(model, (), seed=0)
    assert_allclose(rest["u"], 100 * market(MARKET, [0.3, 0.3, 0.4], [0, 300])[-1], atol=0.2)
    assert (rest["kind"].split()[0], rest["support"], len(rest["eigenvalues"])) == ("stable", 1, 2)
    assert not any(point["kind"].startswith("stable") for point in others if point["feasible"])
    # The plain model, which nothing holds to the total, follows the same path and rests at the same point.
    plain = solve(model.coefficients, u[0], np.append(t, 300))
    assert_allclose(plain[:-1], u, atol=1.5)
    assert_allclose(plain[-1], rest["u"], rtol=1e-3)


def test_without_interactions_the_fastest_grower_takes_all():
    rates = np.array([0.1, 0, -0.1])
    model = Model(series(range(3), np.eye(3), 1), np.column_stack([rates, np.zeros((3, 3))]))
    kinds = {point["present"]: point["kind"] for point in equilibria(model, (), 0)}
    faces = [(0,), (1,), (2,), (0, 1), (0, 1, 2)]
    assert [kinds[face] for face in faces] == [
        "stable node",
        "saddle",
        "unstable node",
        "singular",
        "singular",
    ]


def test_subjects_share_a_model_and_an_input_acts_from_its_row():
    rng = np.random.default_rng(3)
    effect = np.array([-0.7, 0.2])
    dose = np.tile(np.isin(np.arange(12), [5, 6]), 4) * 10.0
    u = []
    for _ in range(4):
        u.append(rng.uniform(0.02, 1.5, 2))
        for amount in dose[:11]:
            u.append(solve(COMPETITION + np.outer(effect * amount / 10, [1, 0, 0]), u[-1], [0, 1])[1])
    noisy = u * rng.lognormal(0, 0.01, (48, 2))
    model = fit_default(
        Observations(np.tile(np.arange(12.0), 4), noisy, dose[:, None], np.arange(48) // 12, None)
    )
    assert_allclose(model.coefficients[:, :3], COMPETITION, atol=0.03)
    assert_allclose(model.coefficients[:, 3], effect / 10, atol=0.002)
    assert model.ridge["chosen_by"] == "holding subjects out"
    assert len(fitted_curves(model).stretches) == 4


def test_subjects_that_differ_widen_the_intervals():
    def standard_error(spread):
        rng = np.random.default_rng(7)
        t = np.arange(40.0)
        rates = 0.05 + spread * np.array([-1.26, -0.63, 0, 0.63, 1.26])
        u = np.exp(rng.normal(rates[:, None], 0.02, (5, 40)).cumsum(axis=1)).reshape(-1, 1)
        model = fit_default(Observations(np.tile(t, 5), u, u[:, :0], np.arange(200) // 40, None))
        return model.standard_errors[0, 0]

    assert standard_error(0.02) > 2 * standard_error(0)


def test_units_change_only_the_units():
    rng = np.random.default_rng(4)
    u = solve(COMPETITION, [0.02, 0.4], np.arange(25.0)) * rng.lognormal(0, 0.03, (25, 2))
    plain = fit_default(series(range(25), u))
    scaled = fit_default(series(2000 + np.arange(25) / 4, u * [1e9, 1e-6]))
    assert_allclose(scaled.bounds * [1, 1e9, 1e-6], 4 * plain.bounds, rtol=1e-4)


def test_abundances_that_span_decades_are_scored_in_logarithms():
    t = np.arange(30.0)
    u = np.exp(0.4 * t)[:, None] * np.random.default_rng(8).lognormal(0, 0.5, (30, 1))
    curves = fitted_curves(fit_default(series(t, u)))
    assert curves.explained == pytest.approx(1 - 0.5**2 / np.var(0.4 * t), abs=0.015)


def test_a_long_table_is_thinned_and_says_so():
    t = np.linspace(0, 25, 7000)
    u = solve(PREDATION, [4, 1], t) * np.random.default_rng(5).lognormal(0, 0.02, (7000, 2))
    model = fit_default(series(t, u), rough=True)
    assert_allclose(model.coefficients, PREDATION, atol=0.01)
    assert "of the 7,000 rows" in model.notes[0]


def test_many_series_get_a_ridge_regression():
    rng = np.random.default_rng(6)
    truth = np.column_stack([np.ones(16), -np.eye(16)]) / 2
    u = np.vstack([solve(truth, rng.uniform(0.05, 2, 16), np.arange(10) / 2) for _ in range(12)])
    model = fit_default(Observations(np.tile(np.arange(10) / 2, 12), u, u[:, :0], np.arange(120) // 10, None))
    assert_allclose(model.coefficients, truth, atol=0.02)
    assert model.bounds is None


@settings(max_examples=12)
@given(st.integers(0, 2**31), st.integers(6, 20), st.integers(2, 3), st.booleans())
def test_wild_series_give_finite_estimates_inside_their_intervals(seed, rows, n, shares):
    rng = np.random.default_rng(seed)
    u = np.exp(rng.normal(0, 2, (rows, n)).cumsum(axis=0))
    u[:, 1:] *= rng.random((rows, n - 1)) > 0.3
    u = u / u.sum(axis=1, keepdims=True) if shares else u
    model = fit_default(series(rng.lognormal(0, 1, rows).cumsum(), u, 1 if shares else None))
    assert np.isfinite(model.bounds).all()
    assert (model.bounds[0] < model.coefficients)[:, 1:].all()
