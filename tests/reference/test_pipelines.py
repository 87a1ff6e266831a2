import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import nnlv_ref as ref
from nnlv_ref.estimators import match_differences
from nnlv_ref.ffnn2hl import smooth
from nnlv_ref.model import join

R, A = np.array([1.0, -0.8]), np.array([[-0.1, -0.5], [0.4, -0.05]])
T = np.linspace(0, 10, 81)
U = ref.simulate(R, A, [3, 0.8], T).y
SHARES = (U / U.sum(axis=1, keepdims=True))[:28]


def distance(estimate):
    return np.linalg.norm(join(estimate.r, estimate.A) - join(R, A)) / np.linalg.norm(join(R, A))


@pytest.mark.parametrize("seed", range(3))
def test_ffnn2hl_recovers_a_known_system_within_five_percent(seed):
    assert distance(ref.fit_ffnn2hl(T, U, seed, differences="central")) < 0.05


def test_forward_differences_recover_it_on_denser_rows():
    t = np.linspace(0, 8, 201)
    assert distance(ref.fit_ffnn2hl(t, ref.simulate(R, A, U[0], t).y)) < 0.05


@pytest.mark.parametrize("outputs", ["shares", "derivatives"])
@pytest.mark.parametrize("states", ["network", "observed"])
def test_algorithm1_trained_to_convergence_recovers_it_under_each_reading(outputs, states):
    reading = ref.Reading(outputs, states, scale=None, normalise=True)
    assert distance(ref.fit_algorithm1(T, U, rate=0.003, epochs=8000, reading=reading)) < 0.05


@pytest.mark.parametrize("fit", [ref.fit_ffnn2hl, ref.fit_algorithm1])
def test_doubling_all_times_halves_the_coefficients(fit):
    assert_allclose(2 * fit(2 * T[:30] + 8, U[:30]).A, fit(T[:30], U[:30]).A, rtol=1e-9)


@pytest.fixture(scope="module")
def search():
    return ref.search_architectures(T[:28], SHARES)


def test_the_search_covers_the_grid_best_first(search):
    assert len({(c.hidden, c.rate, c.epochs) for c in search.candidates}) == len(search.candidates) == 864
    scores = [c.train_rmse.mean() for c in search.candidates]
    assert scores == sorted(scores)
    best = search.top[0]
    run = ref.simulate(best.r, best.A, SHARES[0], T[:28]).y
    assert_allclose(best.test_rmse, ref.rmse(SHARES[20:], run[20:]))
    assert len(search.top) == 10


def test_by_default_the_test_rows_do_not_touch_the_ranking(search):
    altered = np.vstack([SHARES[:20], SHARES[20:, ::-1]])
    assert_array_equal(
        [c.A for c in ref.search_architectures(T[:28], altered).top], [c.A for c in search.top]
    )


def test_ranking_on_the_test_rows_picks_their_best(search):
    chosen = ref.search_architectures(T[:28], SHARES, rank_on="test").top[0]
    assert chosen.test_rmse.mean() == min(c.test_rmse.mean() for c in search.candidates)


def test_one_thread_gives_the_same_bits_as_several(search, monkeypatch):
    several = smooth(T[:10], U[:10], range(4))[0]
    monkeypatch.setenv("LOKY_MAX_CPU_COUNT", "1")
    assert_array_equal(smooth(T[:10], U[:10], range(4))[0], several)
    alone = ref.search_architectures(T[:28], SHARES)
    assert_array_equal([c.A for c in alone.candidates], [c.A for c in search.candidates])


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: ref.Reading(outputs="x"), "outputs must be one of ('shares', 'derivatives'), not 'x'"),
        (lambda: ref.Reading(states="x"), "states must be one of ('network', 'observed'), not 'x'"),
        (lambda: match_differences(T, U, "x"), "differences must be one of ('forward', 'central'), not 'x'"),
        (
            lambda: ref.search_architectures(T, U, rank_on="x"),
            "rank_on must be one of ('train', 'test'), not 'x'",
        ),
    ],
)
def test_a_misspelt_option_is_refused(call, message):
    with pytest.raises(ref.InputError) as refusal:
        call()
    assert str(refusal.value) == message
