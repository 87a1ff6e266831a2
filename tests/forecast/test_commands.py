"""`nnlv fit` and `nnlv search` from file to report, and the examples of docs/fit.md."""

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
MANUAL = (ROOT / "docs/fit.md").read_text(encoding="utf-8")


def save(names, u):
    with Path("data.csv").open("w", encoding="utf-8", newline="") as file:
        months = (f"{2020 + k // 12}-{k % 12 + 1:02}" for k in range(len(u)))
        csv.writer(file).writerows([["month", *names], *([month, *row] for month, row in zip(months, u))])


def written(name):
    text = Path("nnlv-out", name).read_text(encoding="utf-8-sig")
    return json.loads(text, parse_constant=pytest.fail) if name.endswith("json") else text


def percentages(rows):
    cycle = [[0, 0.3, -0.2], [-0.3, 0, 0.35], [0.2, -0.35, 0]]
    return (100 * simulate(np.zeros(3), cycle, [0.6, 0.3, 0.1], np.arange(rows)).y).round(2)


def test_fit_writes_its_three_files_and_keeps_names_as_text(nnlv):
    names = ["<script>x</script>", "=1+1", "日本 $a$\x1b[2J"]
    save(names, percentages(36))
    status, said = nnlv("fit", "data.csv", "--horizon", 3)
    result, page = written("fit.json"), written("fit.html")
    assert (status, result["names"], result["n_observations"]) == (0, names, 36)
    assert (result["rate_unit"], np.shape(result["A"])) == ("per month", (3, 3))
    assert_allclose(result["forecast"], percentages(39)[36:], atol=0.3)
    assert [row["method"] for row in result["backtest"]["results"]] == [
        "default",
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
    assert "centre (neutral cycles)" in page
    assert "\x1b" not in said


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


def test_beyond_ten_series_only_the_interior_equilibrium_is_given(nnlv):
    save("abcdefghijk", np.random.default_rng(0).lognormal(0, 0.2, (6, 11)))
    assert "too few rows for a backtest" in nnlv("fit", "data.csv")[1]
    assert [point["present"] for point in written("fit.json")["equilibria"]] == [list(range(11))]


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
    misses = simulate(best["r"], best["A"], u[0], np.arange(16)).y[11:] - u[11:]
    assert_allclose(best["test_rmse"], np.sqrt(np.mean(misses**2, axis=0)), rtol=1e-6)
    assert_allclose(result["no_change_test_rmse"], np.sqrt(np.mean((u[11:] - u[10]) ** 2, axis=0)))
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
    status, said = nnlv(*shlex.split(example))
    assert status == 0, said


def test_the_manuals_python_runs():
    names = {}
    exec(re.search(r"```python\n(.*?)```", MANUAL, re.S)[1], names)
    assert_allclose(names["result"].r, [1, -0.8], atol=0.01)
