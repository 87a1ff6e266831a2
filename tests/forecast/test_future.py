"""Inputs after the last row, and the files that a command reads."""

import json
import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

from nnlv_ref import InputError, fit, simulate

CASES = Path(__file__).parent / "cases"
FROZEN = CASES / "frozen_input.csv"
DOSES = (np.arange(46) % 10 < 3) * 1.0


def treated(doses, start=(20.0, 5.0)):
    """Two competitors, of which a drug harms the first."""
    u = [start]
    for dose in doses[:-1]:
        u.append(
            simulate([0.6 - 0.5 * dose, 0.4], [[-0.01, -0.003], [-0.002, -0.01]], u[-1], [0, 1], 0.1).y[-1]
        )
    days = pd.date_range("2024-01-01", periods=len(doses))
    return pd.DataFrame(u, days, ["a", "b"]).assign(drug=doses)


def result():
    return json.loads(Path("nnlv-out/fit.json").read_text())


def backtest():
    return {row["method"]: row["relative"] for row in result()["backtest"]["results"]}


def test_a_backtest_holds_the_inputs_as_the_forecast_does(nnlv):
    nnlv("fit", FROZEN, "--inputs", "s,c")
    assert result()["forecast"][-1][0] == pytest.approx(75, abs=8)
    assert backtest()["default"] < 0.3 < 1 < backtest()["Lotka-Volterra"]


def test_a_plan_that_the_model_cannot_answer_keeps_the_season_and_says_so(nnlv):
    rng = np.random.default_rng(0)
    months = pd.period_range("2018-01", periods=60, freq="M").astype(str)
    promotion = rng.random(60) < 0.2
    ice = np.resize(rng.lognormal(6, 0.6, 12), 60) * rng.lognormal(0, 0.03, 60) * (1 + 0.1 * promotion)
    sales = pd.DataFrame({"ice": ice, "promotion": promotion * 1}, months)
    sales[:48].to_csv("data.csv", index_label="month")
    sales[48:].to_csv("plan.csv", index_label="month", columns=["promotion"])
    _, said = nnlv("fit", "data.csv", "--inputs", "promotion", "--future", "plan.csv")
    assert "this forecast ignores them" in said
    assert_allclose(np.ravel(result()["forecast"]), ice[48:], rtol=0.2)


def test_a_plan_is_read_by_its_headings_and_known_to_the_backtest(nnlv):
    rows = [f"2024-{k + 1:02},{np.cos(k * np.pi / 6):.3f},{np.sin(k * np.pi / 6):.3f}" for k in range(12)]
    Path("plan.csv").write_text("\n".join(["month,c,s", *rows]))
    nnlv("fit", FROZEN, "--inputs", "s,c", "--future", "plan.csv")
    assert_allclose(np.array(result()["forecast"])[[3, 9], 0], [165, 66], rtol=0.15)  # April and October
    assert backtest()["Lotka-Volterra"] < 0.4
    assert list(result()["inputs"]) == ["frozen_input.csv", "plan.csv"]


@pytest.mark.parametrize("rows", [slice(40, None), slice(None), [40, 43]])
def test_a_plan_may_list_every_step_the_past_too_or_only_the_changes(rows):
    truth = treated(DOSES)
    found = fit(truth[:40], inputs="drug", horizon=6, future=truth[["drug"]].iloc[rows])
    assert_allclose(found.forecast, truth[["a", "b"]][40:], rtol=0.02)


@pytest.mark.parametrize("dose", [0, 1])
def test_a_plan_may_be_a_single_row(nnlv, dose):
    truth = treated(np.append(DOSES[:40], [dose] * 6))
    truth[:40].to_csv("data.csv", index_label="date")
    truth[40:41].to_csv("plan.csv", index_label="date", columns=["drug"])
    nnlv("fit", "data.csv", "--inputs", "drug", "--future", "plan.csv", "--horizon", 6)
    assert_allclose(result()["forecast"], truth[["a", "b"]][40:], rtol=0.02)


def test_a_plan_beyond_the_doses_seen_is_noted():
    truth = treated(DOSES)
    assert "only extrapolates" in fit(truth[:40], inputs="drug", future=3 * truth[["drug"]][40:]).notes[-1]


def test_a_dose_between_two_steps_is_not_lost():
    hours = pd.to_datetime(["2024-02-10 06:00", "2024-02-10 18:00"])
    dosed, spared = (
        fit(treated(DOSES)[:40], inputs="drug", horizon=2, future=pd.DataFrame({"drug": [dose, 0]}, hours))
        for dose in (1, 0)
    )
    assert 0.75 < dosed.forecast["a"].iloc[-1] / spared.forecast["a"].iloc[-1] < 0.9


def test_subjects_may_have_a_plan_each_or_share_one():
    truths = {"x": treated(DOSES), "y": treated(DOSES[::-1], (5.0, 30.0))}
    both = pd.concat(truths, names=["mouse", "day"]).reset_index("mouse")
    later = both.index >= "2024-02-10"
    options = {"subject": "mouse", "inputs": "drug", "horizon": 6}
    found = fit(both[~later], future=both.loc[later, ["mouse", "drug"]], **options)
    assert_allclose(found.forecast, both.loc[later, ["a", "b"]], rtol=0.02)
    shared = fit(both[~later], future=truths["x"][["drug"]][40:], **options)
    assert_allclose(shared.forecast.loc["x"], found.forecast.loc["x"])
    assert not np.allclose(shared.forecast.loc["y"], found.forecast.loc["y"], rtol=0.05)


@pytest.mark.parametrize(
    ("inputs", "future", "cause"),
    [
        ([], treated(DOSES)[40:], "need inputs in the data"),
        (["drug"], treated(DOSES)[["a"]][40:], "drug"),
        (["drug"], treated(DOSES)[:20], "before the data do"),
        (["drug"], pd.DataFrame({"drug": [1, 0, 1]}, [41, 42, 43]), "not of the data's kind"),
        (["drug"], "plan.csv", "expected a DataFrame"),
    ],
)
def test_a_plan_that_cannot_be_followed_is_refused(inputs, future, cause):
    with pytest.raises(InputError, match=cause):
        fit(treated(DOSES)[:40], inputs=inputs, future=future)


@pytest.mark.parametrize(
    "arguments",
    [
        "fit out/forecast.csv",
        "fit link.csv",
        "fit data.csv --inputs s,c --future out/../out/forecast.csv",
        "search out/forecast.csv --from 2022-09",
    ],
)
def test_no_input_is_overwritten(nnlv, arguments):
    Path("out").mkdir()
    for name in ("data.csv", "out/forecast.csv"):
        shutil.copy(FROZEN, name)
    Path("link.csv").hardlink_to("out/forecast.csv")
    status, said = nnlv(
        *arguments.split(), *["--exclude", "s,c"] * ("--inputs" not in arguments), "--out", "out"
    )
    assert (status, Path("out/forecast.csv").read_bytes()) == (2, FROZEN.read_bytes())
    assert "would overwrite the input" in said
