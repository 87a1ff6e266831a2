"""Kastoris, Giotopoulos and Papadopoulos (2024), on Greek mobile operators, section by section.

Each test takes the printed numbers from specs/telecom.toml, works the result with the reference alone, and
then holds the audit's verdict to it.
"""

import numpy as np
import pytest

import nnlv_ref as lv

from . import worked
from .printed import TABLE_1, TELECOM
from .worked import METHODS, fit_errors, is_root_of_rounded_square, table_2

PERIODS = np.arange(len(TABLE_1))


def sums(r, A):
    """r_i + A_ij, which is all that shares determine."""
    return r[:, None] + A


# Section 3.6: the Runge-Kutta method


@pytest.mark.parametrize("method", METHODS)
def test_eq_24_has_order_4_on_each_printed_system(method, verdict):
    order = worked.observed_order(*TELECOM.tableau("telecom.rk4"), *TELECOM.system(method))
    assert order == pytest.approx(4, abs=0.1)
    assert verdict["telecom.rk4"] == "reproduced"


# Section 4.1: the coefficients of Eq. 26-28


@pytest.mark.parametrize(
    ("method", "fit"), [("integral", lv.fit_integral), ("log-integral", lv.fit_log_integral)]
)
def test_a_regression_on_table_1_gives_every_printed_digit(method, fit, verdict):
    r, A = TELECOM.system(method)
    estimate = fit(PERIODS, TABLE_1)
    assert np.array_equal(estimate.r.round(4), r)
    assert np.array_equal(estimate.A.round(4), A)
    assert verdict[f"telecom.coefficients.{method}"] == "reproduced"


@pytest.fixture(scope="module")
def reruns():
    """FFNN2HL with 20 seeds, by the kind of differences."""
    kinds = "forward", "central", "midpoint"
    return {
        kind: [lv.fit_ffnn2hl(PERIODS, TABLE_1, seed, differences=kind) for seed in range(20)]
        for kind in kinds
    }


def test_reruns_give_the_sums_of_eq_28(reruns, verdict):
    typical = np.median([sums(one.r, one.A) for one in reruns["forward"]], axis=0)
    assert typical == pytest.approx(sums(*TELECOM.system("ffnn2hl")), abs=0.15)
    assert verdict["telecom.coefficients.ffnn2hl"] == "consistent"


def test_only_two_rows_of_table_1_tell_the_signs_from_their_opposites(verdict):
    r, A = TELECOM.system("log-integral")
    unmoved = np.isclose(lv.rhs(r - 5, A + 5, TABLE_1), lv.rhs(r, A, TABLE_1)).all(axis=1)
    assert (A + 5 > 0).all()
    assert TABLE_1[~unmoved].sum(axis=1) == pytest.approx([1.01, 0.99])
    assert verdict["telecom.signs-meaning"] == "not_checkable"


def test_y_gains_from_x_in_eq_27_alone(verdict):
    assert [method for method in METHODS if TELECOM.system(method)[1][1, 0] > 0] == ["log-integral"]
    assert verdict["telecom.mutualism"] == "reproduced"


# Section 4.2: Table 2


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize("name", "xyz")
def test_an_error_in_table_2(method, name, verdict):
    printed, ours = (errors["xyz".index(name)] for errors in table_2(method))
    found = verdict[f"telecom.rmse.{method}.{name}"]
    assert ours.round(5) != printed
    if is_root_of_rounded_square(printed, ours):
        assert found == "explained"
    elif method == "advanced":  # its coefficients have two decimals, whose rounding allows far more than this
        assert ours == pytest.approx(printed, rel=0.003)
        assert found == "reproduced"
    else:
        assert ours == pytest.approx(1.05 * printed, rel=0.005)
        assert found == "not_reproduced"  # and not contradicted, as the paper does not give its step


def test_recomputing_table_2_changes_no_ranking():
    printed, ours = np.swapaxes([table_2(method) for method in METHODS], 0, 1)
    assert np.array_equal(printed.argsort(axis=0), ours.argsort(axis=0))
    assert np.array_equal(printed.mean(axis=1).argsort(), ours.mean(axis=1).argsort())


def test_the_network_fits_best_on_average_and_for_x_and_z_but_not_for_y(verdict):
    names = np.array(list(METHODS))
    printed = np.array([table_2(method)[0] for method in names])
    assert names[printed.mean(axis=1).argmin()] == "ffnn2hl"
    assert names[printed.argmin(axis=0)].tolist() == ["ffnn2hl", "advanced", "ffnn2hl"]
    assert verdict["telecom.best-on-average"] == verdict["telecom.best-on-all-three"] == "reproduced"


def test_reruns_give_errors_like_the_printed_ones_only_with_forward_differences(reruns, verdict):
    printed, _ = table_2("ffnn2hl")
    typical = {
        kind: np.median([fit_errors(one.r, one.A) for one in found], axis=0) for kind, found in reruns.items()
    }
    assert typical["forward"] == pytest.approx(printed, rel=0.15)
    assert typical["central"].mean() > 3 * printed.mean()
    assert typical["midpoint"].mean() > 1.15 * printed.mean()
    assert verdict["telecom.method"] == "consistent"


# Our own questions


def test_differences_of_the_data_fit_about_as_well_with_no_network(claims):
    estimate = lv.fit_gradient(TABLE_1[:-1], np.diff(TABLE_1, axis=0))
    errors = fit_errors(estimate.r, estimate.A)
    assert errors == pytest.approx(table_2("ffnn2hl")[0], rel=0.1)
    assert claims["telecom.method"]["evidence"]["without_network"] == pytest.approx(errors)


def test_the_method_roughly_finds_known_coefficients_and_the_mean_state_removes_most_of_its_error(verdict):
    t, u, relative_error = worked.spiral()
    published, repaired = (
        relative_error(lv.fit_ffnn2hl(t, u, differences=kind)) for kind in ("forward", "midpoint")
    )
    assert relative_error(lv.fit_log_integral(t, u)) < published < 0.5
    assert repaired < published / 4
    assert verdict["telecom.control.recovery"] == verdict["telecom.control.repair"] == "consistent"


# Every claim, by its id


@pytest.mark.parametrize("claim", TELECOM.claims)
def test_claim(claim, claims):
    TELECOM.assert_as_recorded(claims[claim])
