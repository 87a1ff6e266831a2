"""The papers' pipelines, against the same steps written out for one network at a time."""

from itertools import product

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.integrate import cumulative_trapezoid

import nnlv_ref as ref
from nnlv_ref import algorithm2, ffnn2hl, network
from nnlv_ref.algorithm1 import fit_settings
from nnlv_ref.estimators import match_differences
from nnlv_ref.model import join, split

T = 3 + np.cumsum(np.resize([0.4, 0.5, 0.5, 0.7, 0.5, 0.9], 24))
U = ref.simulate([0.3, -0.2], [[-0.1, -0.2], [0.15, -0.05]], [3, 0.8], T).y
SHARES = U / U.sum(axis=1, keepdims=True)


def coefficients(estimate):
    return join(estimate.r, estimate.A)


def written_out(t, u, hidden, rates, epochs, reading, seed):
    """Algorithm 1's [r A] for the last rate, with the autograd trainer."""
    rng, sizes = np.random.default_rng([seed, *hidden]), [1, *hidden, u.shape[1]]
    samples = ref.block_bootstrap(len(t), 10, 5 * len(rates), rng)
    starts = network.initial(sizes, reading.scale, rng, len(samples))
    origin, tick = (t.mean(), t.std(ddof=1)) if reading.normalise else (t[0], np.median(np.diff(t)))
    clock = (t - origin) / tick
    target = u if reading.outputs == "shares" else np.gradient(u, clock, axis=0)
    mean, deviation = (target.mean(axis=0), target.std(axis=0, ddof=1)) if reading.normalise else (0, 1)
    runs = []
    for sample, start in list(zip(samples, starts))[-5:]:
        scaled = (target[sample] - mean) / deviation
        layers = network.train(network.unflatten(start, sizes), clock[sample], scaled, rates[-1], epochs)
        value, slope = network.output_and_derivative(layers, clock)
        states, slopes = mean + deviation * value, deviation * slope
        if reading.outputs == "derivatives":
            states, slopes = u[0] + cumulative_trapezoid(states, clock, axis=0, initial=0), states
        errors = np.delete(states - u, sample, axis=0)
        runs.append((np.mean(errors**2) if errors.size else np.inf, states, slopes))
    _, states, slopes = min(runs, key=lambda run: run[0])
    return coefficients(ref.fit_gradient(states if reading.states == "network" else u, slopes / tick))


@pytest.mark.parametrize(
    ("outputs", "states", "normalise"),
    list(product(["shares", "derivatives"], ["network", "observed"], [False, True])),
)
def test_algorithm1_keeps_the_replicate_with_the_least_mean_error_out_of_bag(outputs, states, normalise):
    reading = ref.Reading(outputs, states, 0.5, normalise)
    for seed, rows in enumerate([11, 12, 20, 24, 11]):  # in the last, a replicate leaves nothing out
        found, _ = fit_settings(T[:rows], U[:rows], [4], [0.01, 0.03], [1, 2, 3], reading, seed)
        assert_allclose(
            found[1, 1], written_out(T[:rows], U[:rows], [4], [0.01, 0.03], 2, reading, seed), rtol=1e-6
        )


def test_algorithm1_fits_the_first_70_percent_with_the_papers_best_setting():
    expected, _ = fit_settings(T[:17], SHARES[:17], (10, 6, 9), [1e-4], [200], ref.Reading(), 0)
    estimate = ref.fit_algorithm1(T, np.vstack([SHARES[:17], U[17:]]))
    assert_array_equal(coefficients(estimate), expected[0, 0])
    assert len(estimate.undetermined) == 2


@pytest.mark.parametrize(
    ("fit", "rows"), [(ref.fit_algorithm1, 16), (ref.search_architectures, 16), (ref.fit_ffnn2hl, 3)]
)
def test_a_pipeline_says_how_many_rows_it_needs(fit, rows):
    with pytest.raises(ref.InputError, match=f"needs {rows} "):
        fit(T[: rows - 1], U[: rows - 1])


@pytest.mark.parametrize("options", [{}, {"seed": 3, "reading": ref.Reading("shares"), "rank_on": "test"}])
def test_each_candidate_is_algorithm1_simulated_and_scored_on_each_part(monkeypatch, options):
    monkeypatch.setattr(algorithm2, "ARCHITECTURES", [(5, 5, 5), (5, 6, 7), (8, 6, 5)])
    search = ref.search_architectures(T, U, **options)
    reading, seed, part = (
        options.get("reading", ref.Reading()),
        options.get("seed", 0),
        options.get("rank_on", "train"),
    )
    fits = {
        h: fit_settings(T[:17], U[:17], h, [5e-5, 1e-4], [100, 200], reading, seed)
        for h in algorithm2.ARCHITECTURES
    }
    for candidate in search.candidates:
        expected = fits[candidate.hidden][0][
            [5e-5, 1e-4].index(candidate.rate), [100, 200].index(candidate.epochs)
        ]
        run = ref.simulate(*split(expected), U[0], T, 0.75)
        assert_array_equal(coefficients(candidate), expected)
        assert_allclose(candidate.train_rmse, ref.rmse(U[:17], run.y[:17]))
        assert_allclose(candidate.test_rmse, ref.rmse(U[17:], run.y[17:]))
        assert candidate.diverged is bool(run.diverged)
    scores = [getattr(candidate, f"{part}_rmse").mean() for candidate in search.candidates]
    assert (scores, search.ranked_on, search.training_rows) == (sorted(scores), part, 17)
    assert_array_equal(search.losses, np.median(np.vstack([losses for _, losses in fits.values()]), axis=0))


def test_diverged_candidates_come_last_in_the_order_of_the_grid(monkeypatch):
    grid = list(product([5, 6, 7], repeat=3))

    def explosive_if_odd(t, u, hidden, *_):
        return np.full((2, 2, 2, 3), 9.0 * (sum(hidden) % 2)), np.zeros((1, 1))

    monkeypatch.setattr(algorithm2, "ARCHITECTURES", grid)
    monkeypatch.setattr(algorithm2, "fit_settings", explosive_if_odd)
    found = [(c.diverged, c.hidden, c.rate, c.epochs) for c in ref.search_architectures(T, U).candidates]
    assert found == sorted(found)
    assert {diverged for diverged, *_ in found} == {False, True}


def test_an_unknown_ranking_is_refused():
    with pytest.raises(ref.InputError, match="not 'best'"):
        ref.search_architectures(T, U, rank_on="best")


@pytest.mark.parametrize("options", [{}, {"seed": 4, "width": 3, "differences": "central"}])
def test_ffnn2hl_trains_on_z_scores_against_rows_and_matches_differences(monkeypatch, options):
    monkeypatch.setattr(ffnn2hl, "EPOCHS", 5)
    seed, width, differences = ({"seed": 0, "width": 7, "differences": "forward"} | options).values()
    sizes, clock, mean, deviation = (
        [1, width, width, 2],
        (T - T[0]) / 0.5,
        U.mean(axis=0),
        U.std(axis=0, ddof=1),
    )
    start = network.unflatten(network.initial(sizes, 0.1, np.random.default_rng(seed))[0], sizes)
    states = mean + deviation * network.output(
        network.train(start, clock, (U - mean) / deviation, 0.01, 5), clock
    )
    assert_allclose(
        coefficients(ref.fit_ffnn2hl(T, U, **options)), match_differences(T, states, differences), rtol=1e-5
    )
    smoothed, losses = ffnn2hl.smooth(T, U, [seed], *[width] * bool(options))
    assert_allclose(smoothed[0], states)
    assert losses[0, 0] == pytest.approx(network.loss(start, clock, (U - mean) / deviation))
    assert len(ref.fit_ffnn2hl(T[:3], SHARES[:3]).undetermined) == 2


def test_each_layer_starts_at_glorots_scale_unless_one_is_given():
    starts = network.initial([1, 3, 5], None, np.random.default_rng(0), 4000)
    assert [W.std() for W, _ in network.unflatten(starts, [1, 3, 5])] == pytest.approx(
        [0.5**0.5, 0.5], rel=0.02
    )


def test_one_network_starts_unless_more_are_asked_for():
    assert network.initial([1, 3, 5], None, np.random.default_rng(0)).shape == (1, 26)
