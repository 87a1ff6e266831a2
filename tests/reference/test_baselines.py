import numpy as np
import pytest
from numpy.testing import assert_allclose
from statsmodels.tsa.arima.model import ARIMA

import nnlv_ref as ref

WALK = np.random.default_rng(1).normal(0.3, 1, (80, 1)).cumsum(axis=0)


def test_rmse_is_by_column_skips_gaps_and_scores_divergence_as_infinite():
    observed = [[0, 0, 0], [0, np.nan, 0]]
    assert_allclose(ref.rmse(observed, [[1, 2, 0], [7, 9, np.inf]]), [5, 2, np.inf])


def test_no_change_repeats_the_last_row():
    assert ref.no_change([[1, 2], [3, 4], [5, 6]], 2).tolist() == [[5, 6], [5, 6]]


@pytest.mark.filterwarnings("ignore::UserWarning")
@pytest.mark.parametrize(
    ("order", "drift", "trend"), [((1, 1, 0), True, "t"), ((1, 1, 0), False, "n"), ((0, 2, 1), False, "n")]
)
def test_arima_agrees_with_a_plain_statsmodels_fit(order, drift, trend):
    expected = ARIMA(WALK[:, 0], order=order, trend=trend).fit().forecast(6)
    assert_allclose(ref.arima(WALK, 6, order, drift)[:, 0], expected, rtol=1e-3)


def test_arima_does_not_depend_on_units():
    assert_allclose(ref.arima(1e-6 * WALK, 5, (1, 1, 1)), 1e-6 * ref.arima(WALK, 5, (1, 1, 1)), rtol=1e-4)


def test_arima_continues_a_straight_line():
    assert_allclose(ref.arima(np.arange(12.0)[:, None], 2), [[12], [13]])


def test_arima_refuses_too_few_rows():
    with pytest.raises(ref.InputError, match="more than 6 rows"):
        ref.arima(WALK[:6], 1)
