"""`nnlv fit` and `nnlv search` from file to report, and the examples of their manual."""

import csv
import json
import re
import shlex
import shutil
from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_allclose

from nnlv_ref import simulate

ROOT = Path(__file__).parents[2]
MANUAL = "".join(
    (ROOT / "docs" / page).read_text(encoding="utf-8") for page in ("fit.md", "fit-reference.md")
)


def save(names, u):
    with Path("data.csv").open("w", encoding="utf-8", newline="") as file:
        months = (f"{2020 + k // 12}-{k % 12 + 1:02}" for k in range(len(u)))
        csv.writer(file).writerows([["month", *names], *([month, *row] for month, row in zip(months, u))])


def written(name):
    text = Path("nnlv-out", name).read_text(encoding="utf-8-sig")
    return json.loads(text, parse_constant=pytest.fail) if name.endswith("json") else text


def percentages(rows):
    cycle = [[0, 0.3, -0.2], [-0.3, 0, 0.35], [0.2, -0.35, 0]]
    return (100 * simulate(np.zeros(3), cycle, [0.6, 0.3, 0.1], np.arange(rows), 0.5).y).round(2)


def test_fit_writes_its_three_files_and_keeps_names_as_text(nnlv):
    names = ["<script>x</script>", "=1+1", "日本 $a$\x1b[2J"]
    save(names, percentages(36))
    status, said = nnlv("fit", "data.csv", "--horizon", 3, "--compare")
    result = written("fit.json")
    page = written("fit.html")
    assert (status, result["names"], result["n_observations"]) == (0, names, 36)
    assert (result["rate_unit"], np.shape(result["A"])) == ("per month", (3, 3))
    assert_allclose(result["forecast"], percentages(39)[36:], atol=1)
    assert [row["method"] for row in result["backtest"]["results"]] == [
        "default",
        "Lotka-Volterra",
        "no change",
        "algorithm1",
        "ARIMA",
    ]
    header, *rows = csv.reader(written("forecast.csv").splitlines())
    assert (header[2], header[6:8]) == ("'=1+1", ["'=1+1 lower", "'=1+1 upper"])
    assert [row[0] for row in rows] == ["2023-01", "2023-02", "2023-03"]
    expected = [result[key][0][1] for key in ("forecast", "lower", "upper")]
    assert_allclose([float(rows[0][k]) for k in (2, 6, 7)], expected)
    assert "<script>" not in page
    assert "cycles about" in page
    assert "\x1b" not in said


def test_the_telecom_table_is_fitted_better_than_in_its_paper(nnlv):
    _, said = nnlv("fit", ROOT / "data/telecom_table1.csv")
    result = written("fit.json")
    errors = np.subtract(result["fitted"], result["observed"]["u"])
    assert (result["restarts"], result["subjects"], result["interactions_help"]) == (0, [], False)
    assert np.sqrt(np.mean(errors**2, axis=0)).mean() < 0.0105
    assert_allclose(result["equilibria"][0]["u"], [0.37, 0.39, 0.24], atol=0.005)
    plain = simulate(result["r"], result["A"], result["fitted"][0], np.arange(19) / 2, 0.05).y
    assert_allclose(plain, result["fitted"], atol=0.005)
    assert "The data do not determine where the series would settle" in said


def test_a_monthly_curve_is_drawn_between_the_months(nnlv):
    nnlv("fit", ROOT / "tests/forecast/cases/shared_season.csv")
    times = np.array(written("fit.json")["curves"][0]["x"], "datetime64[h]")
    assert len(times) > 100
    assert np.ptp(np.diff(times)) < np.timedelta64(24, "h") < np.diff(times).min()


def test_a_fitted_trajectory_of_shares_is_drawn_as_it_was_fitted(nnlv):
    nnlv("fit", ROOT / "data/telecom_table1.csv", "--method", "trajectory", "--horizon", 1)
    result = written("fit.json")
    assert np.mean(result["rmse"]) < 0.012
    assert_allclose(np.sum(result["forecast"]), 1)


def test_subjects_are_pooled_and_each_is_forecast(nnlv):
    case = ROOT / "tests/tables/cases/04_subjects_interleaved.csv"
    assert nnlv("fit", case, "--horizon", 2)[0] == 0
    result = written("fit.json")
    assert (len(result["subjects"]), result["n_observations"], len(result["fitted"])) == (2, 20, 20)
    rows = list(csv.reader(written("forecast.csv").splitlines()))
    assert [row[0] for row in rows] == ["subject", *np.repeat(result["subjects"], 2)]
    assert "One model may not suit all the subjects" in written("fit.html")
    assert "takes one subject" in nnlv("fit", case, "--method", "ffnn2hl")[1]
    assert "takes one subject" in nnlv("search", case)[1]


def test_a_series_that_ends_early_is_shown_at_its_own_last_time(nnlv):
    u = np.outer(np.arange(1, 11), [10.0, 7]).tolist()
    save("ab", [*u[:8], [90, ""], [100, ""]])
    assert "56 (at 2020-08)" in nnlv("fit", "data.csv")[1]


def test_series_measured_at_different_times_get_a_phase_portrait(nnlv):
    assert nnlv("fit", ROOT / "tests/tables/cases/11_two_time_columns.csv")[0] == 0
    assert "Phase portrait" in written("fit.html")


def test_fitted_has_every_row_of_a_long_table(nnlv):
    u = 100 / (1 + 30 * np.exp(-np.arange(2100) / 300))
    save("a", u[:, None])
    nnlv("fit", "data.csv")
    result = written("fit.json")
    assert_allclose(np.ravel(result["fitted"]), u, rtol=0.01)
    assert_allclose(np.ravel(result["observed"]["u"]), u[result["observed"]["row"]])


def test_noise_is_given_no_destination(nnlv):
    save("abcde", np.random.default_rng(0).lognormal(0, 0.05, (20, 5)).cumprod(axis=0))
    _, said = nnlv("fit", "data.csv")
    assert "The data do not determine where the series would settle" in said
    assert "The data do not show interactions" in said


def test_a_model_that_misses_the_latest_cycle_says_so_and_its_advice_works(nnlv):
    case = ROOT / "tests/forecast/cases/14_cycles.csv"
    assert "fit the later rows alone with --from" in nnlv("fit", case)[1]
    nnlv("fit", case, "--from", 18)
    result = written("fit.json")
    assert result["r"][1] < 0 < result["r"][0]
    assert 2 * np.pi / abs(result["equilibria"][0]["eigenvalues"][0][1]) == pytest.approx(8, abs=1)


def test_a_diverged_forecast_is_reported_as_such(nnlv):
    save(["a"], 1 / (12 - np.arange(10.0))[:, None])
    status, said = nnlv("fit", "data.csv", "--method", "log-integral")
    result = written("fit.json")
    assert (status, result["diverged"], result["forecast"][-1]) == (0, True, [None])
    assert "The forecast diverges at 2021-" in said
    assert written("forecast.csv").endswith("diverged,diverged,diverged\n")


def test_coefficients_that_shares_leave_open_are_not_interpreted(nnlv):
    save("abc", percentages(12))
    assert "do not determine these coefficients" in nnlv("fit", "data.csv", "--method", "integral")[1]
    assert "no sign is interpreted" in written("fit.html")


def test_beyond_ten_series_only_the_equilibria_of_all_and_of_the_survivors_are_given(nnlv):
    save("abcdefghijk", np.random.default_rng(0).lognormal(0, 0.2, (6, 11)))
    assert "too few rows for a backtest" in nnlv("fit", "data.csv")[1]
    result = written("fit.json")
    faces = {tuple(point["present"]) for point in result["equilibria"]}
    assert faces == {tuple(range(11)), tuple(result["long_run"]["survivors"] or range(11))}


@pytest.mark.parametrize(
    ("rank_on", "words"), [("train", "5 are held out"), ("test", "these are not held out")]
)
def test_search_ranks_as_asked_and_says_what_is_held_out(nnlv, rank_on, words):
    u = percentages(16)
    save("abc", u)
    status, said = nnlv("search", "data.csv", "--rank-on", rank_on)
    result = written("search.json")
    scores = np.array([one[f"{rank_on}_rmse"] for one in result["candidates"]], float).mean(axis=1)
    assert (status, len(scores)) == (0, 864)
    assert (np.diff(scores[np.isfinite(scores)]) >= -1e-9).all()
    best = result["candidates"][0]
    errors = simulate(best["r"], best["A"], u[0], np.arange(16), 1).y[11:] - u[11:]
    assert_allclose(best["test_rmse"], np.sqrt(np.mean(errors**2, axis=0)), rtol=1e-6)
    assert_allclose(result["no_change_test_rmse"], np.sqrt(np.mean((u[11:] - u[10]) ** 2, axis=0)))
    assert_allclose(np.sum(result["forecast"], axis=1), 100)
    assert written("forecast.csv").splitlines()[1].startswith("2021-05,")
    assert "holds the total" in said
    assert words in said
    assert words in written("search.html")


@pytest.mark.parametrize(
    ("rows", "arguments", "cause"),
    [
        (5, "fit data.csv", "data.csv: too few rows"),
        (9, "fit absent.csv", "absent.csv: cannot be read"),
        (9, "fit data.csv --out data.csv", "cannot write"),
        (15, "search data.csv", "data.csv: too few rows"),
        (5001, "search data.csv", "limit of 5,000 steps"),
    ],
)
def test_bad_input_exits_with_its_cause(nnlv, rows, arguments, cause):
    save("ab", np.random.default_rng(0).random((rows, 2)))
    status, said = nnlv(*arguments.split())
    assert status == 2
    assert cause in said


@pytest.mark.parametrize("example", re.findall(r"^nnlv (.*)$", MANUAL, re.M))
def test_the_manuals_commands_run(nnlv, example):
    shutil.copytree(ROOT / "data", "data")
    shutil.copytree(ROOT / "examples/fit", "examples/fit")
    status, said = nnlv(*shlex.split(example))
    assert status == 0, said


def test_the_manual_shows_what_its_examples_print(nnlv):
    said = nnlv("fit", ROOT / "examples/fit/cultures.csv", "--horizon", 7)[1]
    said += nnlv("fit", ROOT / "examples/fit/operators.csv", "--values", "Share")[1]
    shown = re.findall(r"```text\n(.*?)```", MANUAL, re.S)
    assert [block in said for block in shown] == [True] * 3


@pytest.mark.parametrize("example", re.findall(r"```python\n(.*?)```", MANUAL, re.S))
def test_the_manuals_python_holds(example, monkeypatch):
    monkeypatch.chdir(ROOT)
    exec(example, {})
