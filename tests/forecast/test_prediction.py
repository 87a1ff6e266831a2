"""Forecasts follow trends, seasons and cycles, stay safe on anything else, and are backtested fairly."""

from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from scipy.special import softmax

from nnlv_ref.forecast import prediction
from nnlv_ref.forecast.prediction import arima_rival
from nnlv_ref.forecast.prediction.combination import combined_forecast
from nnlv_ref.forecast.prediction.history import history
from nnlv_ref.model import simulate
from nnlv_ref.support.messages import InputError

CASES = Path(__file__).parent / "cases"
PREDATION = [1, -0.8], [[0, -0.5], [0.3, 0]]


def wandering(rng, rows, n=3):
    return softmax(rng.normal(0, 0.05, (rows, n)).cumsum(axis=0), axis=1)


def seasonal(rows, length, seed=0):
    rng = np.random.default_rng(seed)
    pattern = rng.normal(0, 0.2, (length, 3))[np.arange(rows) % length]
    drift = rng.normal(0, 0.01, (rows, 3)).cumsum(axis=0)
    return softmax(pattern + drift + rng.normal(0, 0.02, (rows, 3)), axis=1)


def forecast_of(u, horizon=12, whole=1.0, unit=None, step=1.0):
    """The forecast alone, which is seven times as quick as `predict`."""
    past = history(step * np.arange(len(u)), u, whole)
    return with_named_ends(combined_forecast(past, horizon, unit), start=past.u[-1])


def with_named_ends(found, **more):
    return SimpleNamespace(**vars(found), **dict(zip(["forecast", "lower", "upper"], found.ends)), **more)


def diverging(rows):
    return lambda starts, times: np.full((len(starts), times.shape[1] - 1, starts.shape[1]), np.nan)


def predict(t, u, horizon, whole=None, unit=None, refit=diverging, **options):
    return with_named_ends(prediction.predict(t, u, horizon, whole, unit, refit, **options))


def against_no_change(found, u):
    """The forecast's error on the last rows of u, over that of no change."""
    later = u[-len(found.forecast) :]
    return np.linalg.norm(found.forecast - later) / np.linalg.norm(found.start - later)


def relative(found):
    return {result["method"]: result["relative"] for result in found.backtest["results"]}


def exact_model(asked):
    """The true predator and prey, as `predict` takes a model. It notes the rows that it is asked to fit."""

    def refit(rows):
        asked.append(rows)
        return lambda starts, times: simulate(*PREDATION, starts, times[0], 0.25).y[:, 1:]

    return refit


def test_a_noisy_trend_is_followed():
    noise = np.random.default_rng(2).normal(0, 0.04, (72, 3))
    u = softmax(np.outer(np.arange(72) - 50, [0.04, 0, -0.02]) + noise, axis=1)
    found = forecast_of(u[:60])
    assert against_no_change(found, u) < 0.4
    assert max(found.weights, key=found.weights.get) == "constant growth"


def test_random_walks_are_forecast_nearly_as_no_change_within_honest_intervals():
    rng = np.random.default_rng(1)
    walks = [wandering(rng, rows + 12) for rows in range(15, 135, 2)]
    found = [forecast_of(u[:-12], unit="month") for u in walks]
    forecast, lower, upper = np.swapaxes([(one.forecast, one.lower, one.upper) for one in found], 0, 1)
    last = np.array([u[-13:-12] for u in walks])
    later = np.array([u[-12:] for u in walks])
    assert np.linalg.norm(forecast - later) < 1.08 * np.linalg.norm(last - later)
    assert 0.87 < np.mean((lower <= later) & (later <= upper)) < 0.93
    assert sum(bool(one.season or one.period) for one in found) <= 3


@pytest.mark.parametrize(
    ("unit", "step", "length"),
    [
        ("month", 1, 12),
        ("quarter", 1, 4),
        ("month", 3, 4),
        ("year", 1 / 12, 12),
        ("day", 1, 7),
        ("week", 1, 52),
        ("hour", 1, 24),
        (None, 1, 12),
    ],
)
def test_a_season_is_found_and_carried_on(unit, step, length):
    u = seasonal(5 * length + 15, length)
    found = forecast_of(u[:-12], unit=unit, step=step)
    assert found.season == length
    assert against_no_change(found, u) < 0.35


def test_two_years_are_enough_for_a_clear_season():
    u = seasonal(36, 12)
    assert against_no_change(forecast_of(u[:24], unit="month"), u) < 0.4


@pytest.mark.parametrize("rows", [60, 63, 66])
def test_what_is_absent_every_winter_returns_every_summer(rows):
    summer = np.maximum(-np.cos(2 * np.pi * np.arange(rows + 12) / 12), 0)[:, None]
    u = 100 * summer * np.random.default_rng(9).lognormal(0, 0.05, summer.shape)
    assert_allclose(forecast_of(u[:rows], whole=None, unit="month").forecast, u[rows:], rtol=0.15, atol=1)


def test_the_backtest_of_a_season_has_the_last_season_to_beat():
    scores = relative(predict(np.arange(48.0), seasonal(48, 4), 8, 1.0, "quarter"))
    assert list(scores) == ["default", "Lotka-Volterra", "no change", "last season"]
    assert scores["default"] < scores["last season"] < 0.3


@pytest.mark.parametrize("period", [5.5, 8, 13.3, 30])
def test_a_cycle_on_a_wandering_level_gets_a_cyclic_forecast(period):
    rng = np.random.default_rng(3)
    steps = np.arange(round(6 * period) + 12)
    wave = 0.5 * np.sin(2 * np.pi * steps[:, None] / period + [0, -1.2])
    u = [200, 50] * np.exp(wave + rng.normal(0, 0.03, wave.shape).cumsum(axis=0))
    found = forecast_of(u[:-12], whole=None, unit="year", step=2)
    assert found.period == pytest.approx(2 * period, rel=0.06)
    assert found.weights["cycle"] > 0.8
    assert against_no_change(found, u) < 0.4


def settling(rng, rows):
    """Three shares that move fast for a few steps, and then rest but for noise."""
    transient = rng.normal(0, 1, 3) * np.exp(-np.arange(rows)[:, None] / 2.5)
    return softmax(transient + rng.normal(0, 0.02, (rows, 3)), axis=1)


def test_a_trend_that_ended_long_ago_is_not_carried_on():
    rng = np.random.default_rng(16)
    tables = [settling(rng, 46) for _ in range(20)]
    assert np.mean([against_no_change(forecast_of(u[:40], 6, unit="year"), u) for u in tables]) < 1.15


def test_a_wild_series_keeps_an_interval_that_covers_it():
    tables = softmax(np.random.default_rng(17).normal(0, 1.5, (30, 42, 3)), axis=2)
    found = [forecast_of(u[:30], unit="year") for u in tables]
    inside = [(one.lower <= u[30:]) & (u[30:] <= one.upper) for one, u in zip(found, tables)]
    assert np.mean(inside) > 0.87


def test_a_predator_and_its_prey_go_on_cycling():
    table = np.loadtxt(CASES / "14_cycles.csv", delimiter=",", skiprows=1)
    found = predict(table[:, 0], table[:, 1:], 12, unit="day")
    prey_peak, predator_peak = found.forecast[:8].argmax(axis=0)
    assert found.period == pytest.approx(8, abs=0.5)
    assert 0 < predator_peak - prey_peak <= 2
    assert relative(found)["default"] < 0.8


def test_a_true_model_takes_the_weight():
    t = np.arange(72) / 2
    truth = simulate(*PREDATION, [6, 1], t, 0.05).y
    u = truth * np.random.default_rng(5).lognormal(0, 0.01, truth.shape)
    found = predict(t[:60], u[:60], 12, refit=exact_model([]))
    assert found.weights["interactions"] > 0.9
    assert_allclose(found.forecast, truth[60:], rtol=0.05)


def test_a_wrong_model_is_backtested_and_changes_nothing():
    t = np.arange(60.0)
    u = wandering(np.random.default_rng(6), 60, 2) * [5, 3]
    found = predict(t, u, 12, refit=exact_model([]))
    assert_allclose(found.forecast, predict(t, u, 12).forecast)
    assert relative(found)["Lotka-Volterra"] > 1


def test_a_model_that_is_not_trusted_takes_no_part_however_well_it_did():
    t = np.arange(60) / 2
    u = simulate(*PREDATION, [6, 1], t, 0.05).y
    found = predict(t, u, 12, refit=exact_model([]), trusted=lambda rows: False)
    assert found.weights["interactions"] == 0
    assert relative(found)["Lotka-Volterra"] < relative(found)["default"]


def test_later_rows_change_no_earlier_backtest():
    t = np.arange(60) / 2
    u = simulate(*PREDATION, [6, 1], t, 0.05).y * np.random.default_rng(5).lognormal(0, 0.03, (60, 2))
    changed = np.vstack([u[:-3], u[-3:] / 3])
    first, second = (predict(t, one, 6, refit=exact_model([])).backtest["results"][0] for one in (u, changed))
    assert_allclose(first["by_origin"][:-1], second["by_origin"][:-1])


def test_a_plain_forecast_is_the_models_run_and_is_refitted_at_each_origin():
    t = np.arange(42) / 2
    u = simulate(*PREDATION, [6, 1], t, 0.25).y
    asked = []
    found = predict(t[:36], u[:36], 6, refit=exact_model(asked), combined=False, name="mine")
    assert_allclose(found.forecast, u[36:])
    assert asked == [36, *(found.backtest["origins"] + 1)]
    assert relative(found)["mine"] < 1e-6


def test_rivals_that_diverge_or_refuse_are_reported_beside_the_rest():
    def refusing(rows):
        raise InputError("too few rows")

    t = np.arange(24.0)
    u = np.column_stack([10 + t, 50 - t])
    rivals = {"wild": diverging, "choosy": refusing, "ARIMA": arima_rival(t, u)}
    found = predict(t, u, 4, rivals=rivals)
    assert relative(found)["wild"] == np.inf
    assert relative(found)["ARIMA"] < 1e-6
    assert found.backtest["skipped"] == {"choosy": "too few rows"}
    assert np.isinf(predict(t, u, 4, refit=diverging, combined=False).upper).all()


def test_the_backtest_scores_what_would_have_been_forecast_then():
    u = seasonal(45, 4)
    u[[21, 22, 30], [0, 0, 1]] = np.nan
    tested = predict(np.arange(45.0), u, 6, 1.0, "quarter").backtest
    for origin, error in zip(tested["origins"], tested["results"][0]["by_origin"], strict=True):
        then = forecast_of(u[: origin + 1], 6, unit="quarter").forecast
        assert error == pytest.approx(np.sqrt(np.nanmean((then - u[origin + 1 :][:6]) ** 2)))


@settings(max_examples=25)
@given(st.integers(0, 2**31), st.integers(2, 30), st.integers(2, 4), st.booleans())
def test_wild_series_give_bounded_forecasts(seed, rows, n, shares):
    rng = np.random.default_rng(seed)
    u = np.exp(rng.normal(0, 2, (rows, n)).cumsum(axis=0))
    u[:, 1:] *= rng.random((rows, n - 1)) > 0.3
    if shares:
        u /= u.sum(axis=1, keepdims=True)
    u[:, 1:][rng.random((rows, n - 1)) < 0.1] = np.nan
    found = predict(rng.lognormal(0, 1, rows).cumsum(), u, 40, 1.0 if shares else None, "year")
    assert np.isfinite([found.lower, found.upper]).all()
    assert (np.diff([0 * found.lower, found.lower, found.forecast, found.upper], axis=0) >= 0).all()
    if shares:
        assert_allclose(found.forecast.sum(axis=1), 1)
        assert found.upper.max() <= 1
    else:
        assert (found.forecast <= 50 * np.nan_to_num(u).max(axis=0)).all()


def test_what_is_constant_or_gone_stays_so():
    u = np.column_stack([np.full(60, 7.0), np.zeros(60), np.maximum(10 - np.arange(60), 0)])
    found = forecast_of(u, whole=None)
    assert_allclose(found.forecast, np.tile([7, 0, 0], (12, 1)), atol=1e-4)


def test_units_change_only_the_units():
    u = wandering(np.random.default_rng(7), 30, 2) * np.linspace(1, 2, 30)[:, None]
    plain = forecast_of(u, whole=None)
    scaled = forecast_of(u * [1e6, 1e-3], whole=None, step=0.25)
    assert_allclose([scaled.forecast, scaled.upper], np.array([plain.forecast, plain.upper]) * [1e6, 1e-3])


def test_steps_follow_the_recent_spacing():
    t = np.append(12.0 * np.arange(20), 228 + np.arange(1, 11))
    assert predict(t, wandering(np.random.default_rng(8), 30), 2, 1.0).times.tolist() == [239, 240]


def test_a_straight_line_is_continued():
    assert_allclose(
        forecast_of(5.0 + np.arange(60)[:, None], whole=None).forecast[:, 0], np.arange(65, 77), rtol=0.03
    )


def test_a_series_that_ended_early_keeps_its_season_and_its_trend():
    u = seasonal(76, 12) * np.linspace(100, 200, 76)[:, None]
    known = u[:72].copy()
    known[-7:, 0] = np.nan
    assert_allclose(forecast_of(known, 4, whole=None, unit="month").forecast, u[72:], rtol=0.1)


def test_series_sampled_at_different_times_are_forecast_at_their_own_spacing():
    t = np.sort(np.append(np.arange(30.0), np.arange(30) + 0.3))
    u = np.random.default_rng(13).normal(100, 1, (60, 2))
    u[::2, 0] = u[1::2, 1] = np.nan
    found = predict(t, u, 12)
    assert found.step == pytest.approx(1)
    assert 90 < found.lower.min() < found.upper.max() < 110


def test_a_series_sampled_every_third_step_has_an_interval_from_its_own_errors():
    u = np.random.default_rng(14).normal(100, 1, (61, 2))
    u[np.arange(61) % 3 > 0, 1] = np.nan
    found = forecast_of(u, whole=None)
    assert 90 < found.lower.min() < found.upper.max() < 110


def test_a_series_that_ended_early_has_the_interval_of_its_true_lead():
    u = wandering(np.random.default_rng(11), 60, 2) * [5, 3]
    ended = u.copy()
    ended[40:, 1] = np.nan
    width, ended_width = (
        np.subtract(f.upper, f.lower)[0, 1] for f in [forecast_of(x, whole=None) for x in (u, ended)]
    )
    assert ended_width > 2 * width


@pytest.mark.parametrize("gap", [30, 3000])
def test_a_lone_row_after_a_long_gap_has_a_real_interval(gap):
    u = np.random.default_rng(18).lognormal(5, 0.1, (14, 1))
    found = predict(np.append(np.arange(13.0), 13 + gap), u, 4)
    assert (found.upper > 1.2 * found.lower).all()
