"""The default method recovers known systems, and stays safe on everything else."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from scipy.special import softmax

import nnlv_ref
from nnlv_ref import fit, simulate
from nnlv_ref.forecast import outlook
from nnlv_ref.forecast.fitting import prepare
from nnlv_ref.forecast.methods import METHODS

R, A = np.array([1, -0.8]), np.array([[0, -0.5], [0.3, 0]])  # prey and predator
CYCLE = np.array([[0, 0.2, -0.15], [-0.2, 0, 0.25], [0.15, -0.25, 0]])  # each beats one of the others


def wandering(rng, rows, n, size=0.05):
    return softmax(rng.normal(0, size, (rows, n)).cumsum(axis=0), axis=1)


def test_abundances_are_recovered_from_uneven_noisy_rows_with_gaps():
    rng = np.random.default_rng(0)
    t = np.cumsum(rng.choice([0.3, 0.4, 0.7], 60))
    u = simulate(R, A, [4, 1], t, 0.02).y * rng.lognormal(0, 0.03, (60, 2))
    u[[5, 20, 21], [0, 1, 1]] = np.nan
    found = fit(t, u)
    assert found.whole is None
    assert_allclose(found.r, R, atol=0.05)
    assert_allclose(found.A, A, atol=0.02)
    truth = simulate(R, A, [4, 1], np.append(t, found.times), 0.02).y[60:]
    assert_allclose(found.forecast, truth, rtol=0.15)


def test_a_series_can_enter_from_zero():
    t, r, B = np.arange(60.0), [0.3, 0.35], [[-0.003, -0.002], [-0.001, -0.004]]
    u = simulate(r, B, [20, 0.001], t, 0.1).y.round(1)
    assert (u[:10, 1] == 0).all()
    assert_allclose(fit(t, u).A, B, atol=4e-4)


def test_shares_give_their_advantages_and_the_centre_they_circle():
    t = np.arange(92.0)
    u = 100 * simulate(np.zeros(3), CYCLE, [0.6, 0.3, 0.1], t, 0.1).y
    found = fit(t[:80], u[:80].round(2))
    assert_allclose(found.r[:, None] + 100 * found.A, CYCLE, atol=0.005)
    assert_allclose(found.forecast, u[80:], atol=0.2)
    first, *rest = outlook.equilibria(found.details.coefficients, found.details.draws, 100)
    assert (first["kind"], first["support"]) == ("centre", 1)
    assert_allclose(first["u"], np.array([25, 15, 20]) / 0.6, atol=0.5)
    assert [point["kind"] for point in rest] == ["saddle"] * 3 + ["none"] * 3


def test_without_interactions_the_fastest_grower_takes_all_and_the_interior_is_singular():
    rates = np.array([0.1, 0, -0.1])
    found = outlook.equilibria(np.column_stack([rates, -np.tile(rates, (3, 1))]), None, 1)
    kinds = {point["present"]: point["kind"] for point in found}
    assert [kinds[face] for face in [(0,), (1,), (2,), (0, 1, 2)]] == [
        "stable node",
        "saddle",
        "unstable node",
        "singular",
    ]


def test_random_walks_are_forecast_nearly_as_no_change_within_honest_intervals():
    rng, errors, inside = np.random.default_rng(1), [], []
    for _ in range(25):
        u = wandering(rng, 92, 3)
        found = fit(np.arange(80), u[:80])
        errors.append([np.linalg.norm(guess - u[80:]) for guess in (found.forecast, u[79])])
        inside.append((found.lower <= u[80:]) & (u[80:] <= found.upper))
    ours, no_change = np.mean(errors, axis=0)
    assert ours < 1.1 * no_change
    assert 0.82 < np.mean(inside) < 0.97


def test_a_noisy_trend_is_followed():
    t = np.arange(72)
    u = softmax(
        np.outer(t - 50, [0.04, 0, -0.02]) + np.random.default_rng(2).normal(0, 0.04, (72, 3)), axis=1
    )
    assert np.linalg.norm(fit(t[:60], u[:60]).forecast - u[60:]) < 0.4 * np.linalg.norm(u[59] - u[60:])


@given(st.integers(0, 2**31), st.integers(6, 30), st.integers(2, 4), st.booleans())
def test_wild_series_give_bounded_forecasts(seed, rows, n, shares):
    rng = np.random.default_rng(seed)
    u = np.exp(rng.normal(0, 2, (rows, n)).cumsum(axis=0))
    u[:, 1:] *= rng.random((rows, n - 1)) > 0.3
    found = fit(
        rng.lognormal(0, 1, rows).cumsum(), u / u.sum(axis=1, keepdims=True) if shares else u, horizon=40
    )
    assert np.isfinite([found.lower, found.upper]).all()
    assert np.isfinite(found.details.bounds).all()
    assert (np.diff([0 * found.lower, found.lower, found.forecast, found.upper], axis=0) >= 0).all()
    if shares:
        assert_allclose(found.forecast.sum(axis=1), 1)
        assert found.upper.max() <= 1
    else:
        assert (found.forecast <= 100 * u.max(axis=0)).all()


def test_units_change_only_the_units():
    u = wandering(np.random.default_rng(3), 30, 2) * np.linspace(1, 2, 30)[:, None]
    plain, scaled = fit(np.arange(30), u), fit(2000 + np.arange(30) / 4, u * [1e6, 1e-3])
    assert_allclose(scaled.forecast, plain.forecast * [1e6, 1e-3], rtol=1e-4)
    assert_allclose(scaled.A * [1e6, 1e-3], 4 * plain.A, rtol=1e-3, atol=1e-6)


def test_steps_follow_the_recent_spacing():
    t = np.append(12 * np.arange(20), 228 + np.arange(1, 11))
    assert fit(t, wandering(np.random.default_rng(4), 30, 2), horizon=2).times.tolist() == [239, 240]


def test_rehearsals_do_not_see_later_rows():
    u = wandering(np.random.default_rng(5), 48, 3)
    tasks = [prepare(np.arange(48), x, "default", 12, 0) for x in (u, np.vstack([u[:40], u[40:, ::-1]]))]
    one, other = (METHODS["default"].run(task).rehearsed for task in tasks)
    assert_allclose(one[:-8], other[:-8], atol=1e-8)
    assert not np.allclose(one[-8], other[-8])


@pytest.mark.parametrize(
    ("u", "options", "cause"),
    [
        (np.ones((5, 2)), {}, "too few rows"),
        (-np.ones((9, 2)), {}, "negative"),
        (np.ones((9, 101)), {}, "limit of 100"),
        (np.ones((9, 2)), {"horizon": 0}, "horizon"),
        (np.ones((9, 2)), {"method": "magic"}, "the methods are default, gradient"),
        (np.ones((9, 40)), {"method": "trajectory"}, "limit"),
    ],
)
def test_refusals(u, options, cause):
    with pytest.raises(nnlv_ref.InputError, match=cause):
        fit(np.arange(len(u)), u, **options)
