"""The two papers' methods, from a series to coefficients."""

from itertools import product

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.integrate import cumulative_trapezoid

import nnlv_ref as lv
from nnlv_ref import algorithm1, network
from nnlv_ref.algorithm2 import search_readings
from nnlv_ref.ffnn2hl import smooth
from nnlv_ref.model import join

R = np.array([1.0, -0.8])
A = np.array([[-0.1, -0.5], [0.4, -0.05]])
T = np.linspace(0, 10, 81)
U = lv.simulate(R, A, [3, 0.8], T, step=0.1).y
SHARES = (U / U.sum(axis=1, keepdims=True))[:28]
UNEVEN = 3 + np.cumsum(np.resize([0.4, 0.5, 0.5, 0.7, 0.5, 0.9], 28))
FEW = [(5, 5, 5), (5, 6, 7), (8, 6, 5), (4,), (3, 3)]
READINGS = [
    lv.Reading(outputs, states, 0.5, normalise, derivative)
    for outputs, states, normalise, derivative in product(
        ["shares", "derivatives"], ["network", "observed"], [False, True], ["analytic", "forward", "central"]
    )
]


def coefficients(estimate):
    return join(estimate.r, estimate.A)


def distance(estimate):
    return np.linalg.norm(coefficients(estimate) - join(R, A)) / np.linalg.norm(join(R, A))


@pytest.mark.parametrize("seed", range(3))
def test_ffnn2hl_recovers_a_known_system_within_five_percent(seed):
    assert distance(lv.fit_ffnn2hl(T, U, seed, differences="central")) < 0.05


def test_forward_differences_recover_it_on_denser_rows():
    t = np.linspace(0, 8, 201)
    assert distance(lv.fit_ffnn2hl(t, lv.simulate(R, A, U[0], t).y)) < 0.05


def test_bfgs_agrees_with_the_direct_solution_on_abundances_and_not_on_rounded_shares():
    def gap(u):
        fits = [lv.fit_ffnn2hl(T[:28], u, solver=solver, epochs=3000) for solver in ("direct", "bfgs")]
        return np.abs(coefficients(fits[0]) - coefficients(fits[1])).max()

    assert gap(U[:28]) < 1e-3
    assert gap((SHARES + np.eye(28, 2) * 1e-4).round(4)) > 1


@pytest.mark.parametrize("outputs", ["shares", "derivatives"])
@pytest.mark.parametrize(("states", "derivative"), [("network", "analytic"), ("observed", "central")])
def test_algorithm1_trained_to_convergence_recovers_it(outputs, states, derivative):
    reading = lv.Reading(outputs, states, scale=None, normalise=True, derivative=derivative)
    assert distance(lv.fit_algorithm1(T, U, rate=0.003, epochs=8000, reading=reading)) < 0.05


@pytest.mark.parametrize("fit", [lv.fit_ffnn2hl, lv.fit_algorithm1])
def test_doubling_all_times_halves_the_coefficients(fit):
    assert_allclose(2 * fit(2 * T[:30] + 8, U[:30]).A, fit(T[:30], U[:30]).A, rtol=1e-9)


@pytest.mark.parametrize("seed", range(3))
def test_algorithm1_matches_the_integrated_replicate_that_is_best_out_of_bag(seed):
    t = np.arange(20.0)
    u = U[:20]
    sizes = [1, 4, 2]
    runs = []
    for counts, start in zip(
        *algorithm1.draw(algorithm1.training_set(t, u, lv.Reading()), sizes, 0.02, 5, seed)
    ):
        sample = np.repeat(np.arange(20), counts)
        layers = network.train(
            network.unflatten(start, sizes), t[sample], np.gradient(u, axis=0)[sample], 0.02, 3
        )
        slopes = network.output(layers, t)
        left_out = np.delete(u[0] + cumulative_trapezoid(slopes, axis=0, initial=0) - u, sample, axis=0)
        runs.append((np.mean(left_out**2) if left_out.size else np.inf, slopes))
    _, slopes = min(runs, key=lambda run: run[0])
    found = lv.fit_algorithm1(np.arange(28), U[:28], seed, [4], 0.02, 3)
    assert_allclose(coefficients(found), coefficients(lv.fit_gradient(u, slopes)))


@pytest.mark.parametrize(
    "options", [{}, {"activation": "sigmoid"}, {"activation": "relu"}, {"optimiser": "descent"}]
)
@pytest.mark.parametrize(
    "fit",
    [
        lambda **options: lv.fit_ffnn2hl(UNEVEN, U[:28], rate=1e-3, epochs=30, **options),
        lambda **options: lv.fit_algorithm1(
            UNEVEN, U[:28], epochs=8, reading=lv.Reading("shares"), **options
        ),
        lambda **options: lv.search_architectures(
            UNEVEN, U[:28], architectures=[(4,)], epochs=[2, 5], **options
        ).top[0],
    ],
    ids=["ffnn2hl", "algorithm1", "algorithm2"],
)
def test_both_trainers_give_the_same_coefficients(fit, options):
    compiled = coefficients(fit(**options))
    assert_allclose(coefficients(fit(trainer="autograd", **options)), compiled, rtol=1e-6)
    assert not options or not np.allclose(compiled, coefficients(fit()), rtol=1e-4)


@pytest.mark.parametrize("numbers", [10**6, 100], ids=["short", "as if long"])
def test_every_candidate_of_every_reading_is_algorithm1_with_its_settings(numbers, monkeypatch):
    monkeypatch.setattr("nnlv_ref.support.arrays.MOST_NUMBERS", numbers)
    options = {"architectures": FEW, "rates": [0.01, 0.03], "epochs": [2, 6], "replicates": 3}
    for reading, search in zip(READINGS, search_readings(UNEVEN, U[:28], READINGS, 7, **options)):
        for one in search.candidates[::3]:
            alone = lv.fit_algorithm1(
                UNEVEN, U[:28], 7, one.hidden, one.rate, one.epochs, reading, replicates=3
            )
            assert_allclose(coefficients(one), coefficients(alone), rtol=1e-7)
            assert_allclose([one.train_rmse, one.test_rmse], algorithm1.errors(one.r, one.A, UNEVEN, U[:28]))


@pytest.fixture(scope="module")
def search():
    return lv.search_architectures(T[:28], SHARES.round(5), seed=2)


def test_the_search_covers_the_grid_best_first(search):
    assert len({(c.hidden, c.rate, c.epochs) for c in search.candidates}) == len(search.candidates) == 864
    scores = [c.train_rmse.mean() for c in search.candidates]
    assert scores == sorted(scores)


def test_algorithm1_with_the_winners_settings_and_seed_returns_the_winner(search):
    best = search.top[0]
    alone = lv.fit_algorithm1(T[:28], SHARES.round(5), 2, best.hidden, best.rate, best.epochs)
    assert_allclose(coefficients(alone), coefficients(best), rtol=1e-9)


def test_the_table_lists_the_top_ten(search):
    table = search.table(["x", "y"])
    assert table.index.tolist() == list(range(1, 11))
    assert table.loc[3, ["hidden", "y"]].tolist() == [search.top[2].hidden, search.top[2].test_rmse[1]]


def test_by_default_the_test_rows_do_not_touch_the_ranking():
    altered = np.vstack([SHARES[:20], SHARES[20:, ::-1]])
    before, after = (lv.search_architectures(T[:28], u, architectures=FEW) for u in (SHARES, altered))
    assert_array_equal([c.A for c in before.top], [c.A for c in after.top])


def test_ranking_on_the_test_rows_sorts_by_their_error():
    found = lv.search_architectures(T[:28], SHARES, rank_on="test", architectures=FEW)
    scores = [c.test_rmse.mean() for c in found.candidates]
    assert scores == sorted(scores)


@pytest.mark.parametrize(("start", "row"), [("first-row", 0), ("test-row", 20)])
def test_the_test_rows_are_predicted_from_where_the_reading_says(start, row):
    best = lv.search_architectures(T[:28], SHARES, reading=lv.Reading(start=start), architectures=FEW).top[0]
    run = lv.simulate(best.r, best.A, SHARES[row], T[row:28], step=np.inf).y
    assert_allclose(best.test_rmse, lv.rmse(SHARES[20:], run[-8:]))


def test_the_untrained_control_has_the_trained_searchs_networks_and_learns_nothing():
    trained, untrained, still = (
        lv.search_architectures(T[:28], SHARES, architectures=FEW, epochs=[1, 50], **options).losses
        for options in ({}, {"trainer": "none"}, {"rates": [0]})
    )
    assert trained[-1] < trained[0] == untrained[0] == untrained[-1]
    assert np.ptp(still) == 0


def test_a_diverged_training_is_never_taken_for_a_model():
    options = {"optimiser": "descent", "activation": "relu"}
    found = lv.search_architectures(T[:28], U[:28], architectures=FEW, rates=[1e-6, 1e150], **options)
    assert all(c.diverged for c in found.candidates if c.rate > 1)
    assert found.top[0].rate == 1e-6
    for fit in lv.fit_algorithm1, lv.fit_ffnn2hl:
        with pytest.raises(lv.InputError, match="diverged"):
            fit(T[:28], U[:28], rate=10, optimiser="descent")


def test_one_thread_gives_the_same_bits_as_several(monkeypatch):
    def results():
        found = lv.search_architectures(T[:28], SHARES, architectures=FEW)
        return smooth(T[:10], U[:10], range(4), epochs=500)[0].tolist(), [
            c.A.tolist() for c in found.candidates
        ]

    several = results()
    monkeypatch.setenv("LOKY_MAX_CPU_COUNT", "1")
    assert results() == several


@pytest.mark.parametrize(
    ("fit", "rows"), [(lv.fit_algorithm1, 16), (lv.search_architectures, 16), (lv.fit_ffnn2hl, 3)]
)
def test_a_pipeline_says_how_many_rows_it_needs(fit, rows):
    with pytest.raises(lv.InputError, match=f"needs {rows} "):
        fit(T[: rows - 1], U[: rows - 1])


@pytest.mark.parametrize("option", ["outputs", "states", "scale", "normalise", "derivative", "start"])
def test_a_misspelt_reading_is_refused(option):
    with pytest.raises(lv.InputError, match=f"^{option} must be .* not 'x'"):
        lv.Reading(**{option: "x"})
