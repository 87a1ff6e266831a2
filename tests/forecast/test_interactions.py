"""Interactions are reported where series act on each other, and nowhere else."""

import json
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.special import softmax

from nnlv_ref import fit, simulate
from nnlv_ref.forecast.interactions import judge_interactions
from nnlv_ref.forecast.observations import Observations

CASES = Path(__file__).parent / "cases"
PREDATION = [1, -0.8], [[0, -0.5], [0.3, 0]], [6, 1]
COMPETITION = [1.2, 0.5], [[-0.012, -0.016], [-0.001, -0.008]], [2, 1]
T = np.arange(50.0)


def observed(u, whole=None):
    return Observations(T[: len(u)], u, np.zeros((len(u), 0)), np.zeros(len(u), int), whole)


def sampled(system, rng, noise=0.05):
    u = simulate(*system, T / 2, 0.05).y
    return u * rng.lognormal(0, noise, u.shape)


def supported(data, unit=None):
    return judge_interactions(data, unit, seed=0).supported


def persistent_growth(rng):
    return rng.normal(0, 0.005, (50, 3)).cumsum(axis=0).cumsum(axis=0)


def logistic_growth(rng):
    curves = -np.log1p(rng.uniform(5, 100, 3) * np.exp(-np.outer(T, rng.uniform(0.1, 0.4, 3))))
    return curves + rng.normal(0, 0.04, (50, 3))


def shared_season(rng):
    return 0.5 * np.sin(2 * np.pi * T[:, None] / 12 + rng.uniform(0, 6, 3)) + rng.normal(0, 0.05, (50, 3))


@pytest.mark.parametrize("name", ["shared_season", "smooth_independent", "rolling_mean", "neutral_drift"])
def test_independent_series_get_no_star_no_sentence_and_no_resting_point(nnlv, name):
    _, said = nnlv("fit", CASES / f"{name}.csv")
    result = json.loads(Path("nnlv-out/fit.json").read_text())
    page = Path("nnlv-out/fit.html").read_text()
    assert (result["interactions_help"], result["competition"]) == (False, None)
    assert result["p_value"] > 0.1
    assert "The data do not show interactions" in said
    assert "*" not in said
    for claim in ("settles at", "cycles about", "s the growth of", "invaded", 'verdict good">\n<b>Model'):
        assert claim not in said + page


@pytest.mark.parametrize("kind", [persistent_growth, logistic_growth, shared_season])
@pytest.mark.parametrize("shares", [False, True])
def test_false_alarms_are_rare(kind, shares):
    rng = np.random.default_rng(0)
    tables = [
        observed(softmax(kind(rng), 1), 1.0) if shares else observed(np.exp(kind(rng))) for _ in range(8)
    ]
    assert sum(map(supported, tables)) <= 1


@pytest.mark.parametrize("system", [PREDATION, COMPETITION])
def test_interactions_are_found_whatever_the_sampling(system):
    rng = np.random.default_rng(1)
    data = observed(sampled(system, rng))
    assert supported(data)
    assert supported(replace(data, u=np.where(rng.random(data.u.shape) < 0.1, np.nan, data.u)))
    assert supported(data.rows(np.sort(rng.choice(50, 38, replace=False))))
    assert supported(replace(data, subject=np.arange(50) // 25))
    assert supported(replace(data, v=(T[:, None] % 10 < 2) * 1.0))


def test_shares_that_chase_each_other_are_found():
    cycle = np.zeros(3), [[0, 2, -1.5], [-2, 0, 2], [1.5, -2, 0]], [0.6, 0.3, 0.1]
    u = sampled(cycle, np.random.default_rng(2))
    assert supported(observed(u / u.sum(axis=1, keepdims=True), 1.0))


def test_an_input_that_moves_both_series_is_no_interaction():
    rng = np.random.default_rng(3)
    dose = np.sin(T / 2.7)[:, None]
    logs = np.hstack([np.cumsum(dose, axis=0) / 3, dose]) + rng.normal(0, 0.05, (50, 2))
    assert supported(observed(np.exp(logs)))
    assert not supported(replace(observed(np.exp(logs)), v=dose))


def test_units_do_not_change_the_verdict():
    data = observed(np.exp(persistent_growth(np.random.default_rng(4))))
    scaled = replace(data, t=2000 + T / 8, u=data.u * [1e9, 1, 1e-6])
    assert judge_interactions(scaled, None, 0).gain == pytest.approx(judge_interactions(data, None, 0).gain)


@pytest.mark.parametrize(
    ("u", "whole", "obstacle"),
    [
        (np.random.default_rng(5).random((9, 3)), None, "too few rows"),
        (np.column_stack([0.2 + T / 100, 0.8 - T / 100]), 1.0, "two shares"),
        (np.column_stack([1 + T, np.ones(50), np.zeros(50)]), None, "fewer than two series vary"),
        (np.random.default_rng(5).random((50, 16)), None, "at most 15 series"),
    ],
)
def test_it_says_when_it_cannot_tell(u, whole, obstacle):
    test = judge_interactions(observed(u, whole), None, 0)
    assert (test.supported, test.p_value) == (None, None)
    assert obstacle in test.obstacle


def test_a_finding_comes_with_its_caveats_and_with_capacities(nnlv):
    u = sampled(COMPETITION, np.random.default_rng(6), noise=0.01)
    np.savetxt("data.csv", np.column_stack([T / 2, u]), delimiter=",", header="t,a,b", comments="")
    _, said = nnlv("fit", "data.csv")
    assert "a hidden driver that they share would look the same" in said
    assert "the model's resting point, not a forecast" in said
    assert "carrying capacities K: a " in said
    found = fit(T / 2, u)
    assert_allclose(found.K, [100, 62.5], rtol=0.1)
    assert_allclose(found.alpha, [[1, 4 / 3], [1 / 8, 1]], atol=0.1)


def test_a_predator_has_no_carrying_capacity():
    found = fit(
        T / 2, sampled(([1, -0.8], [[-0.05, -0.5], [0.3, 0]], [6, 1]), np.random.default_rng(7), 0.01)
    )
    assert found.K[0] == pytest.approx(20, rel=0.1)
    assert np.isnan([found.K[1], *found.alpha[1]]).all()


def test_no_limit_is_named_far_beyond_the_data(nnlv):
    u = simulate([0.3], [[-0.3 / 1000]], [1], T[:20], 0.1).y
    np.savetxt("data.csv", np.column_stack([T[:20], u]), delimiter=",", header="t,a", comments="")
    _, said = nnlv("fit", "data.csv")
    assert "lies far beyond them" in said
    assert "capacities" not in said
