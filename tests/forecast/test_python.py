"""`nnlv_ref.fit`, from arrays and from DataFrames."""

import matplotlib
import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

import nnlv_ref
from nnlv_ref import fit

R = [0.5, 0.3]
A = [[-0.05, -0.01], [-0.02, -0.03]]
U = nnlv_ref.simulate(R, A, [0.2, 1], np.arange(26.0), 0.1).y
NAMES = ["elm", "oak"]


def test_arrays_give_arrays():
    found = fit(np.arange(14), U[:14])
    assert isinstance(found.forecast, np.ndarray)
    assert (found.whole, found.diverged, found.times.tolist()) == (None, False, list(range(14, 26)))
    assert_allclose(found.r, R, atol=0.005)
    assert_allclose(found.forecast, U[14:], rtol=0.05)
    assert (np.diff([found.lower, found.forecast, found.upper], axis=0) >= 0).all()


@pytest.mark.parametrize(
    ("index", "unit"),
    [
        (pd.date_range("2021-01-31", periods=16, freq="ME"), "per month"),
        (pd.period_range("2020Q1", periods=16, freq="Q"), "per quarter"),
        (pd.date_range("2024-02-20", periods=16, tz="Europe/Oslo"), "per day"),
        (pd.Index(np.arange(1990, 2006), name="year"), "per year"),
    ],
)
def test_a_frames_times_come_back_in_kind_with_a_stated_unit(index, unit):
    frame = pd.DataFrame(U[:14], index[:14], NAMES).astype("Float64")
    frame.iloc[3, 1] = pd.NA
    found = fit(frame, horizon=2)
    assert (found.rate_unit, list(found.forecast.index)) == (unit, list(index[14:]))
    assert found.A.loc["elm", "oak"] == pytest.approx(-0.01, abs=0.002)
    assert list(found.fitted.index) == list(frame.index)
    assert found.fitted.iloc[3, 1] == pytest.approx(U[3, 1], rel=0.01)


def test_dates_given_apart_are_still_dates():
    frame = pd.DataFrame(U[:14], pd.date_range("2021-01-01", periods=14, freq="MS"), NAMES)
    for found in (fit(frame.index, frame), fit(frame.index.to_numpy(), U[:14])):
        assert found.times[0] == pd.Timestamp("2022-03-01")
        assert_allclose(found.r, R, atol=0.005)


def test_the_result_has_equilibria_a_backtest_a_plot_and_a_short_repr():
    found = fit(pd.DataFrame(U, pd.period_range("2020-01", periods=26, freq="M"), NAMES))
    assert found.equilibria.loc[0, "kind"] == "stable node"
    assert_allclose(found.equilibria.loc[0, NAMES].tolist(), np.linalg.solve(A, np.negative(R)), rtol=0.01)
    assert found.backtest.loc["Lotka-Volterra", "relative"] < found.backtest.loc["no change", "relative"] == 1
    assert found.interactions_help
    assert len(repr(found)) < 110
    matplotlib.use("agg")
    drawn = found.plot()
    assert [axes.get_title() for axes in drawn.axes] == NAMES
    matplotlib.pyplot.close(drawn)


def test_a_frames_result_is_labelled_by_its_series_and_inputs():
    found = fit(pd.DataFrame(U, columns=NAMES).assign(rain=np.arange(26) % 3), inputs="rain")
    lower, upper = found.bounds
    assert list(lower.columns) == ["r", *NAMES, "rain"]
    assert (lower["rain"] < found.B["rain"]).all()
    assert (found.B["rain"] < upper["rain"]).all()
    assert (list(found.K.index), found.advantages) == (NAMES, None)
    assert found.p_value <= 0.05
    assert "Inputs: 'rain'." in found.notes


def test_each_subject_is_forecast_from_its_own_last_row():
    runs = {"a": [0.2, 1], "b": [8, 0.1], "c": [0.1, 9]}
    paths = {name: nnlv_ref.simulate(R, A, start, np.arange(12.0), 0.1).y for name, start in runs.items()}
    frames = {name: pd.DataFrame(path[:10], columns=NAMES) for name, path in paths.items()}
    found = fit(pd.concat(frames, names=["plot", "day"]).reset_index("plot"), subject="plot", horizon=2)
    assert found.subjects == list(runs)
    for name, path in paths.items():
        assert_allclose(found.forecast.loc[name], path[10:], rtol=0.15)


@pytest.mark.parametrize(
    ("u", "options", "cause"),
    [
        (U[:5], {}, "too few rows"),
        (-U, {}, "negative"),
        (0 * U, {}, "nothing to fit"),
        (np.nan * U, {}, "nothing to fit"),
        (np.inf * U, {}, "infinite"),
        (1e200 * U, {"method": "log-integral"}, "change their unit"),
        (U[:, 0], {}, "shape"),
        (np.ones((9, 101)), {}, "limit of 100"),
        (U, {"horizon": 0}, "horizon"),
        (U, {"horizon": 2.5}, "horizon"),
        (U, {"seed": -1}, "seed"),
        (U, {"subject": "id"}, "need a DataFrame"),
        (U, {"method": "magic"}, "the methods are default, gradient"),
        (np.ones((9, 40)), {"method": "trajectory"}, "limit"),
    ],
)
def test_refusals(u, options, cause):
    with pytest.raises(nnlv_ref.InputError, match=cause):
        fit(np.arange(len(u)), u, **options)


@pytest.mark.parametrize(
    "arguments", [(U,), (None,), (pd.DataFrame(U), "integral"), (["a"] * 26, U), (range(26), "u"), (3, U)]
)
def test_misplaced_arguments_are_refused(arguments):
    with pytest.raises(nnlv_ref.InputError):
        fit(*arguments)
