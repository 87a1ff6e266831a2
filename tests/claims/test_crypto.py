"""Kastoris, Papadopoulos and Giotopoulos (2025), on cryptocurrency shares, section by section.

Each test takes the printed numbers from specs/crypto.toml, works the result with the reference alone, and
then holds the audit's verdict to it. The paper's series is not published, so errors are on ten readings of
a rebuilt one.
"""

from itertools import product

import numpy as np
import pytest

import nnlv_ref as lv
from nnlv_ref.algorithm2 import ARCHITECTURES, search_readings
from nnlv_ref.baselines import STANDARD

from . import worked
from .printed import CRYPTO, READINGS, SUNDAYS
from .worked import EQ_21, held_out_errors

r, A = EQ_21
ROOT = np.linalg.solve(A, -r)
MODEL_ERRORS = CRYPTO.numbers("rk4_btc", "rk4_eth", "rk4_alt")
ARIMA_ERRORS = CRYPTO.numbers("arima_btc", "arima_eth", "arima_alt")


def within_range(printed, ours):
    return ((ours.min(axis=0) <= printed) & (printed <= ours.max(axis=0))).all()


def roundings():
    """Eq. 21 and its root, with the coefficients at each corner of their rounding to four decimals."""
    corners = np.column_stack([r, A]) + np.reshape(list(product([-5e-5, 5e-5], repeat=12)), (-1, 3, 4))
    rates, effects = corners[..., 0], corners[..., 1:]
    return rates, effects, np.linalg.solve(effects, -rates[..., None])[..., 0]


# Section 4.2: numerical integration


def test_the_printed_runge_kutta_scheme_has_order_4(verdict):
    assert worked.observed_order(*CRYPTO.tableau("crypto.rk4-tableau"), r, A) == pytest.approx(4, abs=0.1)
    assert verdict["crypto.rk4-tableau"] == "reproduced"


# Section 4.3: the search


def test_three_layers_of_5_to_10_neurons_make_216_architectures(verdict):
    assert len(ARCHITECTURES) == CRYPTO.claims["crypto.grid-size"]["printed"]
    assert verdict["crypto.grid-size"] == "reproduced"


# Section 5.1: the coefficients of Eq. 21


def test_the_growth_rate_quoted_for_alts_is_the_effect_of_eth_on_btc(verdict):
    quoted = float(CRYPTO.claims["crypto.alt-growth"]["printed"])
    assert quoted != r[2]
    assert quoted == A[0, 1]
    assert verdict["crypto.alt-growth"] == "explained"


def test_the_signs_are_as_described(verdict):
    assert (r > 0).all()
    assert np.argwhere(A > 0).tolist() == [[0, 1]]
    assert verdict["crypto.signs"] == "reproduced"


def test_shares_cannot_tell_those_signs_from_their_opposites(verdict):
    shares, _ = READINGS[0]
    assert (r - 2 < 0).all()
    assert (A + 2 > 0).all()
    assert lv.rhs(r - 2, A + 2, shares) == pytest.approx(lv.rhs(r, A, shares))
    assert verdict["crypto.signs-meaning"] == "not_checkable"


# Section 5.2: stability


def test_the_equilibrium_0_4150_0_1953_0_3897_is_the_root_rescaled_to_sum_to_1(verdict):
    printed = CRYPTO.numbers("equilibrium")
    *_, roots = roundings()
    assert (printed > roots.max(axis=0)).all()
    assert within_range(printed, roots / roots.sum(axis=1, keepdims=True))
    assert verdict["crypto.equilibrium"] == "explained"


def test_the_eigenvalues_are_those_of_the_jacobian_at_that_rescaled_point(verdict):
    printed = CRYPTO.numbers("eigenvalues")
    rates, effects, roots = roundings()
    at_root = np.linalg.eigvals(lv.jacobian(rates, effects, roots))
    rescaled = np.linalg.eigvals(lv.jacobian(rates, effects, roots / roots.sum(axis=1, keepdims=True)))
    assert not within_range(printed, np.sort(at_root.real))
    assert within_range(printed, np.sort(rescaled.real))
    assert verdict["crypto.eigenvalues"] == "explained"


def test_one_rounding_of_the_coefficients_gives_every_printed_digit_of_both(claims):
    """The audit names the coefficients, and we work forward from them."""
    moved = np.reshape(list(claims["crypto.eigenvalues"]["evidence"]["inputs"].values()), (3, 4))
    root = np.linalg.solve(moved[:, 1:], -moved[:, 0])
    eigenvalues = np.sort(np.linalg.eigvals(lv.jacobian(moved[:, 0], moved[:, 1:], root / root.sum())))
    assert np.array_equal(moved.round(4), np.column_stack([r, A]))
    assert np.array_equal((root / root.sum()).round(4), CRYPTO.numbers("equilibrium"))
    assert np.array_equal(eigenvalues.round(4), CRYPTO.numbers("eigenvalues"))


def test_the_root_is_stable_but_a_focus_and_not_a_node(verdict):
    eigenvalues = np.linalg.eigvals(lv.jacobian(r, A, ROOT))
    assert (eigenvalues.real < 0).all()
    assert eigenvalues.imag.any()
    assert (verdict["crypto.locally-stable"], verdict["crypto.node"]) == ("reproduced", "explained")


def test_the_markets_own_shares_end_at_the_root(verdict):
    shares, _ = READINGS[0]
    ends = worked.run(r, A, shares[[0, -1]], 500)[:, -1]
    assert np.abs(ends - ROOT).max() < 1e-6
    assert verdict["crypto.unique-attractor"] == "consistent"


def test_about_a_third_of_all_shares_end_with_alts_alone(verdict):
    grid = [(x, 1 - x - z, z) for x, z in product(np.arange(0.01, 1, 0.025), repeat=2) if x + z < 1]
    ends = lv.simulate(r, A, grid, [0, 400], step=0.25).y[:, -1]
    alts_alone = np.isclose(ends, [0, 0, -r[2] / A[2, 2]], atol=1e-3).all(axis=1)
    assert alts_alone.mean() == pytest.approx(1 / 3, abs=0.05)
    assert verdict["crypto.second-state"] == "reproduced"


@pytest.mark.parametrize("name", ["equilibrium", "eigenvalues", "node", "locally-stable", "second-state"])
def test_the_algebra_is_proved(name, claims):
    assert claims[f"crypto.{name}"]["evidence"]["basis"] == "proved"


# Section 5.3: the errors


def test_the_models_errors_hold_if_it_runs_from_august_2015(verdict):
    assert within_range(MODEL_ERRORS, held_out_errors(worked.eq21))
    assert (held_out_errors(worked.eq21_restarted) > MODEL_ERRORS).all()
    assert {verdict[f"crypto.rmse.rk4.{coin}"] for coin in ("btc", "eth", "alt")} == {"consistent"}


def test_arimas_errors_hold_if_it_has_a_constant(verdict):
    without = held_out_errors(lambda u, cut: lv.arima(u[:cut], len(u) - cut, drift=False))
    assert within_range(ARIMA_ERRORS, held_out_errors(worked.arima))
    assert not within_range(ARIMA_ERRORS, without)
    assert {verdict[f"crypto.rmse.arima.{coin}"] for coin in ("btc", "eth", "alt")} == {"consistent"}


def test_the_model_has_about_half_of_arimas_error(verdict):
    ratios = held_out_errors(worked.eq21).mean(axis=1) / held_out_errors(worked.arima).mean(axis=1)
    assert MODEL_ERRORS.mean() / ARIMA_ERRORS.mean() < 0.5
    assert ratios.max() < 1
    assert np.median(ratios) == pytest.approx(0.5, abs=0.1)
    assert verdict["crypto.error-reduction"] == "reproduced"
    assert verdict["crypto.beats-arima.rebuilt"] == "consistent"


@pytest.fixture(scope="module")
def searches():
    """Algorithm 2 on each reading of the data, with the observed shares in Eq. 13 and with the network's."""
    readings = [lv.Reading(states="observed"), lv.Reading(states="network")]
    found = [
        search_readings(np.arange(len(u)), u, readings, seed, cut=cut)
        for seed, (u, cut) in enumerate(READINGS)
    ]
    return dict(zip(["observed", "network"], zip(*found)))


def test_whether_reruns_beat_arima_depends_on_the_shares_that_eq_13_takes(searches, verdict):
    arima = held_out_errors(worked.arima).mean(axis=1)
    observed, network = ([one.top[0].test_rmse.mean() for one in found] for found in searches.values())
    with_hindsight = [min(c.test_rmse.mean() for c in one.candidates) for one in searches["network"]]
    assert min(observed) <= MODEL_ERRORS.mean() <= max(observed)
    assert (observed < arima).mean() >= 0.8
    assert (network < arima).mean() <= 0.5
    assert (with_hindsight < arima).all()
    assert verdict["crypto.method"] == verdict["crypto.selection"] == "consistent"


def test_only_a_few_interpretations_reach_the_printed_error(claims):
    [table] = claims["crypto.method"]["evidence"]["tables"]
    reaching = [row for row in table["rows"] if not row[3].startswith("0 of")]
    assert 0 < len(reaching) <= len(table["rows"]) / 4


def test_the_reading_that_wins_has_far_smaller_coefficients_than_eq_21(searches, verdict):
    def size(r, A):
        return np.linalg.norm(r[:, None] + A)

    observed, network = ([size(one.top[0].r, one.top[0].A) for one in found] for found in searches.values())
    assert np.median(observed) / size(r, A) == pytest.approx(0.1, abs=0.04)
    assert size(r, A) / 3 < np.median(network) < 3 * size(r, A)
    assert verdict["crypto.coefficients"] == "not_checkable"


# Our own questions


def test_a_straight_line_forecasts_as_well_and_the_other_simple_rivals_do_not(claims):
    def median_error(forecast):
        return np.median(held_out_errors(forecast).mean(axis=1))

    def standard(name):
        return lambda u, cut: STANDARD[name](np.arange(cut), u[:cut], np.arange(cut, len(u)))

    model, line = held_out_errors(worked.eq21), held_out_errors(worked.line)
    ratio = np.median(model.mean(axis=1) / line.mean(axis=1))
    assert ratio == pytest.approx(1, abs=0.05)
    assert (np.median(model, axis=0) < np.median(line, axis=0)).tolist() == [False, True, False]
    for name in "no-change", "mean", "drift":
        assert median_error(standard(name)) > 2 * median_error(worked.eq21)
    for u in SUNDAYS:
        line_since, model_since = (
            lv.rmse(u[94:], forecast(u, 66)[28:]) for forecast in (worked.line, worked.eq21)
        )
        assert line_since.mean() > model_since.mean()
    found = claims["crypto.control.simple"]
    assert (found["verdict"], found["computed"]) == ("not_reproduced", pytest.approx(ratio))


def test_since_may_2023_the_model_ties_with_no_change_only_if_it_is_restarted(verdict):
    model, no_change, run_on = worked.since_may_2023()
    assert (run_on > no_change).all()
    assert (model < no_change).any()
    assert (model > no_change).any()
    assert (model < 1.5 * no_change).all()
    assert verdict["crypto.since"] == "consistent"


def test_the_method_misses_known_coefficients_until_it_is_repaired(verdict):
    t, u, relative_error = worked.spiral()
    for outputs, states in product(["shares", "derivatives"], ["network", "observed"]):
        assert relative_error(lv.fit_algorithm1(t, u, reading=lv.Reading(outputs, states))) > 0.5
    repaired = lv.fit_algorithm1(t, u, rate=0.01, epochs=2000, reading=lv.Reading(normalise=True))
    assert relative_error(lv.fit_log_integral(t, u)) < relative_error(repaired) < 0.5
    assert verdict["crypto.control.recovery"] == "not_reproduced"
    assert verdict["crypto.control.repair"] == "consistent"


# Every claim, by its id


@pytest.mark.parametrize("claim", CRYPTO.claims)
def test_claim(claim, claims):
    CRYPTO.assert_as_recorded(claims[claim])
