import numpy as np
import pytest
from numpy.testing import assert_allclose
from statsmodels.tsa.arima.model import ARIMA

import nnlv_ref as lv
from nnlv_ref.baselines import STANDARD, arima_one_step
from nnlv_ref.neural_ode import field, fit_neural_odes

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")  # statsmodels, about its own starting values
WALK = np.random.default_rng(1).normal(0.3, 1, (80, 1)).cumsum(axis=0)


def test_rmse_is_by_column_skips_gaps_and_scores_divergence_as_infinite():
    observed = [[0, 0, 0], [0, np.nan, 0]]
    assert_allclose(lv.rmse(observed, [[1, 2, 0], [7, 9, np.inf]]), [5, 2, np.inf])


def test_no_change_repeats_the_last_row():
    assert lv.no_change([[1, 2], [3, 4], [5, 6]], 2).tolist() == [[5, 6], [5, 6]]


@pytest.mark.parametrize(
    ("name", "expected"), [("no-change", [3, 3]), ("mean", [2, 2]), ("drift", [4, 5]), ("line", [4.5, 5.5])]
)
def test_the_standard_baselines_by_hand(name, expected):
    t = 2000 + 0.5 * np.arange(6)
    assert_allclose(STANDARD[name](t[:4], np.array([[0.0], [2], [3], [3]]), t[4:])[:, 0], expected)


@pytest.mark.parametrize(
    ("order", "drift", "trend"), [((1, 1, 0), True, "t"), ((1, 1, 0), False, "n"), ((0, 2, 1), False, "n")]
)
def test_arima_agrees_with_a_plain_statsmodels_fit(order, drift, trend):
    expected = ARIMA(WALK[:, 0], order=order, trend=trend).fit().forecast(6)
    assert_allclose(lv.arima(WALK, 6, order, drift)[:, 0], expected, rtol=1e-3)


@pytest.mark.parametrize(("order", "drift", "trend"), [((1, 1, 0), True, "t"), ((0, 2, 1), False, "n")])
def test_one_step_ahead_agrees_with_statsmodels_and_keeps_the_training_fit(order, drift, trend):
    expected = ARIMA(WALK[:60, 0], order=order, trend=trend).fit().append(WALK[60:, 0]).fittedvalues[60:]
    assert_allclose(arima_one_step(WALK, 60, order, drift)[:, 0], expected, rtol=1e-3)


def test_seeds_repeat_and_reach_other_peaks():
    forecasts = [lv.arima(WALK, 1, seed=seed).item() for seed in range(6)]
    assert lv.arima(WALK + 1, 1, seed=0).item() == pytest.approx(forecasts[0] + 1, abs=0.01)
    assert np.ptp(forecasts) > 0.05


def test_arima_does_not_depend_on_units():
    assert_allclose(lv.arima(1e-6 * WALK, 5, (1, 1, 1)), 1e-6 * lv.arima(WALK, 5, (1, 1, 1)), rtol=1e-4)


@pytest.mark.parametrize("drift", [True, False])
@pytest.mark.parametrize(
    "curve", [lambda t: 3 * t, lambda t: t**2, lambda t: (-1) ** t, np.sin, lambda t: 0 * t, lambda t: 0.9**t]
)
def test_arima_continues_a_curve_without_noise(curve, drift):
    y = curve(np.arange(42.0))[:, None]
    assert_allclose(lv.arima(y[:40], 2, drift=drift), y[40:], rtol=0.01, atol=0.01)


def test_arima_needs_one_change_more_than_it_has_parameters():
    assert np.isfinite(lv.arima(WALK[:7], 3)).all()
    with pytest.raises(lv.InputError, match="more than 6 rows"):
        lv.arima(WALK[:6], 1)


def test_a_neural_ode_learns_a_decay_whatever_trains_beside_it():
    t = np.arange(20.0)
    decay = t[:12], np.exp(-0.2 * t[:12, None])
    [alone] = fit_neural_odes([decay])
    beside, _ = fit_neural_odes([decay, (t, np.sin(t)[:, None])])
    states = np.array([[0.3], [0.6], [0.9]])
    assert_allclose(field(0, states, alone), -0.2 * states, atol=0.01)
    assert_allclose(field(0, states, beside), field(0, states, alone), atol=1e-6)
