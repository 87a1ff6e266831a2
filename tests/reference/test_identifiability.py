"""Batches, round-off, and what a series cannot determine."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import nnlv_ref as lv
from nnlv_ref.estimators import EQUATIONS, equations
from nnlv_ref.identifiability import precision, undetermined
from nnlv_ref.model import join
from nnlv_ref.regression import regress
from nnlv_ref.support.arrays import as_series, spacing, standardise

RNG = np.random.default_rng(0)
T = np.cumsum(RNG.uniform(0.5, 1.5, 9))
BATCH = RNG.uniform(1, 2, (3, 4, 9, 2))
U = BATCH[0, 0]


def test_two_rows_make_a_series_and_spacing_is_the_median_interval():
    assert as_series([0, 0.5], [[1], [2]])[1].shape == (2, 1)
    assert spacing(np.array([0, 1, 3, 13])) == 2


def test_columns_are_z_scored_apart_and_a_constant_one_is_only_centred():
    mean, deviation = standardise(np.array([[0.1, 7, 10], [0.2, 7, 30], [0.3, 7, 50]]))
    assert_allclose([mean, deviation], [[0.2, 7, 30], [0.1, 1, 20]])


@pytest.mark.parametrize("method", EQUATIONS)
def test_a_batch_with_a_gap_is_regressed_like_its_members(method):
    batch = BATCH.copy()
    batch[1, 2, 4, 0] = np.nan
    together = regress(*EQUATIONS[method](T, batch), [[1, 1, 0], [1, 1, 1]])
    for index in np.ndindex(3, 4):
        alone = regress(*EQUATIONS[method](T, batch[index]), [[1, 1, 0], [1, 1, 1]])
        assert_allclose([part[index] for part in together], alone)


@pytest.mark.parametrize("differences", ["forward", "central"])
def test_differences_of_a_batch_are_matched_as_gradients(differences):
    u = BATCH[2, 1]
    pair = (
        (u[:-1], np.diff(u.T).T / np.diff(T)[:, None])
        if differences == "forward"
        else (u, np.gradient(u, T, axis=0))
    )
    fit = lv.fit_gradient(*pair)
    coefficients, _ = regress(*equations(f"{differences}-difference", T, BATCH))
    assert_allclose(coefficients[2, 1], join(fit.r, fit.A))


def test_standard_errors_need_one_spare_equation():
    design = np.ones((2, 1, 1))
    assert np.isnan(regress(design[:1], np.array([[1.0]]))[1]).all()
    assert_allclose(regress(design, np.array([[1.0], [5.0]])), [[[3]], [[2]]])


@pytest.mark.parametrize(("gap", "kept"), [(1e-12, True), (2e-14, False)])
def test_only_what_lies_below_the_round_off_of_all_rows_is_truncated(gap, kept):
    wiggle = np.resize([1.0, -1.0], 400)
    design = np.column_stack([np.ones(400), 1 + gap * wiggle])[:, None]
    assert (np.abs(regress(design, wiggle[:, None])[0]).max() > 1e6) == kept


@pytest.mark.parametrize(
    "fit", [lv.fit_integral, lv.fit_log_integral, lv.fit_log_difference, lv.fit_gradient]
)
def test_every_fit_holds_fixed_coefficients_at_zero_and_counts_them_as_determined(fit):
    shares = U / U.sum(axis=1, keepdims=True)
    arguments = (shares, U) if fit is lv.fit_gradient else (T, shares)
    estimate = fit(*arguments, free=[[0, 1, 1], [1, 1, 1]])
    assert estimate.r[0] == 0
    assert_allclose(np.abs(estimate.undetermined), [[[0, 0, 0], [1, 1, 1]]])
    assert len(fit(*arguments).undetermined) == 2


@pytest.mark.parametrize(
    ("column", "expected"),
    [
        ([3, 20], 0.5),
        ([0.25, np.nan, 0.1 + 0.2], 0.005),
        ([1000.1 + 1e-12, 0], 0.05),
        ([1e-6, 1.23e-13], 5e-16),
        ([1e-6, 1.234e-13], 1e-18),
        ([100 / 3, 1], 1e-10 / 3),
        ([0, 0], 0.5),
    ],
)
def test_precision_is_half_the_last_decimal_place_or_else_round_off(column, expected):
    beside = np.full(len(column), 1e6 / 7)
    assert_allclose(precision(np.column_stack([column, beside])), [expected, 1e-6 / 7])


@pytest.mark.parametrize(("high", "count"), [(1, 0), (2, 0), (0, 1)])
def test_a_direction_is_undetermined_when_the_data_vary_along_it_by_less_than_their_rounding(high, count):
    # Half of the rows one unit up deviate by exactly the rounding, so these sit on either side of it.
    u = 5.0 + np.array([[0, 0, 0, 1], [0, 0, 1, 2], [0, 0, 2, 2]][high])[:, None]
    assert len(undetermined(u)) == count


def test_an_undetermined_change_has_largest_entry_1_and_leaves_growth_as_it_is():
    assert_allclose(undetermined(np.full((5, 1), 4.0)), [[[1, -0.25]]], atol=1e-9)
    assert_allclose(undetermined(np.full((5, 1), 0.25)), [[[-0.25, 1]]], atol=1e-9)


def test_rows_with_gaps_and_a_species_own_zeros_determine_nothing():
    assert_array_equal(undetermined(np.array([[1.0, np.nan], [np.nan, 2.0]])).sum(axis=0), np.ones((2, 3)))
    assert not len(undetermined(np.vstack([U, [np.nan, 1]])))
    late = np.vstack([U * [1, 0], U[:2]])  # the second species has two rows for its three coefficients
    assert np.abs(undetermined(late)).max(axis=-1).tolist() == [[0, 1]]
    assert not len(undetermined(np.array([[1.0], [9.0]])))
