"""Pooled regressions, inputs, scenarios and coefficient tables, each against a computation of its own."""

import hashlib
from itertools import pairwise

import numpy as np
import pytest

from .spelling import digits, lotka_volterra, paper, solution

R = np.array([0.9, 0.6])
A = np.array([[-0.5, -0.2], [-0.1, -0.4]])
B = np.array([[-1.2], [0.3]])
TIMES = np.array([0, 0.5, 1, 2, 2.5, 3, 4, 5, 6.5, 8])
DOSES = {"A": 1.0 * ((TIMES >= 2) & (TIMES < 4)), "B": 0 * TIMES, "C": 0.5 * (TIMES < 1)}
STARTS = {"A": [0.2, 1.5], "B": [2.5, 0.1], "C": [0.3, 0.2]}
HEADER = "mouse,diet,day,x,y,drug"


def dosed(start, times, doses):
    states = [start]
    for span, dose in zip(pairwise(times), doses):
        states.append(solution(lotka_volterra(R + B[:, 0] * dose, A), states[-1], span)[-1])
    return np.array(states)


NOISE = np.random.default_rng(0).lognormal(0, 0.02, (3, len(TIMES), 2))
RUNS = {m: (dosed(STARTS[m], TIMES, DOSES[m]) * noise).round(4) for m, noise in zip(STARTS, NOISE)}
LINES = [
    (mouse, "fat" if mouse == "C" else "lean", t, *row, dose)
    for mouse, rows in RUNS.items()
    for t, row, dose in zip(TIMES, rows, DOSES[mouse])
]
TRUE_MODEL = {"r": digits(R), "A": digits(A), "B": digits(B)}


@pytest.fixture
def mice(save):
    """The tables of a paper with this model, and these further keys for its data."""

    def tables(model=TRUE_MODEL, **keys):
        data = save(HEADER, LINES, subject="mouse", time_column="day", inputs=["drug"], **keys)
        return {"paper": paper("x", "y"), "data": data, "models": {"m": model}}

    return tables


def pooled(penalties=(0, 0, 0, 0), subjects="ABC", scale=1, time_scale=1):
    """The model that a log-difference regression gives."""
    design = np.vstack([np.column_stack([np.ones(10), scale * RUNS[m], DOSES[m]])[:-1] for m in subjects])
    steps = time_scale * np.diff(TIMES)[:, None]
    target = np.vstack([np.diff(np.log(RUNS[m]), axis=0) / steps for m in subjects])
    table = np.linalg.solve(design.T @ design + np.diag(penalties), design.T @ target).T
    return {"r": digits(table[:, 0]), "A": digits(table[:, 1:3]), "B": digits(table[:, 3:])}


REGRESSION = {"check": "regression", "method": "log-difference"}


def test_a_pooled_ridge_regression_with_an_input(gives, mice):
    ridge = {"r": 0.9, "A": 0.225, "B": 0.025}
    penalised = pooled([0.9, 0.225, 0.225, 0.025])
    gives("reproduced", mice(pooled()), **REGRESSION)
    gives("reproduced", mice(penalised), **REGRESSION, ridge=ridge)
    gives("not_reproduced", mice(penalised), **REGRESSION)
    gives("not_reproduced", mice(pooled()), **REGRESSION, ridge=ridge)


def test_rows_are_chosen_by_subject_or_by_a_filter(gives, mice):
    gives("reproduced", mice(pooled(subjects="A")), **REGRESSION, subject="A")
    gives("reproduced", mice(pooled(subjects="AB"), keep={"diet": "lean"}), **REGRESSION)
    gives("reproduced", mice(pooled(subjects="AC"), keep={"mouse": ["A", "C"]}), **REGRESSION)
    gives("not_reproduced", mice(pooled(), keep={"diet": "lean"}), **REGRESSION)


def test_a_regression_on_the_authors_own_growth_rates(gives, mice, tmp_path):
    lines = ["mouse,day,x,y"]
    for mouse, rows in RUNS.items():
        rates = R + rows @ A.T + np.outer(DOSES[mouse], B)
        lines += [f"{mouse},{t},{x},{y}" for t, (x, y) in zip(TIMES, rates)]
    (tmp_path / "rates.csv").write_text("\n".join(lines))
    tables = mice()
    tables["data"]["rates"] = {"file": "rates.csv", "subject": "mouse", "status": "original"}
    gives("reproduced", tables, **REGRESSION, data="d", responses="rates")
    gives("not_reproduced", tables, **REGRESSION, data="d")


def test_data_and_times_may_be_rescaled(gives, mice):
    rescaled = pooled(scale=np.array([1, 0.01]), time_scale=24)
    gives("reproduced", mice(rescaled, scale={"y": 0.01}, time_scale=24), **REGRESSION)
    gives("not_reproduced", mice(rescaled, scale=0.01, time_scale=24), **REGRESSION)


def test_errors_are_pooled_over_runs_that_each_take_their_own_input(gives, mice):
    misses = np.vstack([dosed(rows[0], TIMES, DOSES[m]) - rows for m, rows in RUNS.items()])
    errors = np.sqrt((misses**2).mean(axis=0))
    equations = {
        "x": "x*(0.9000 - 0.5000*x - 0.2000*y - k*drug)",
        "y": "y*(0.6000 - 0.1000*x - 0.4000*y + 0.3000*drug)",
    }
    for model in TRUE_MODEL, {"equations": equations, "parameters": {"k": "1.200"}}:
        gives("reproduced", mice(model), check="error", printed=digits(errors))
        gives("not_reproduced", mice(model), check="error", printed=digits(errors / 2))


@pytest.mark.parametrize("method", ["forward-difference", "central-difference"])
def test_a_thresholded_regression_must_find_the_zeros(gives, save, method):
    times = np.arange(0, 12, 0.05)
    u = solution(lotka_volterra([1.0, -0.8], np.array([[0, -0.5], [0.4, 0]])), [4, 1], times).round(6)
    central = method == "central-difference"
    rates = np.gradient(u, times, axis=0) if central else np.diff(u, axis=0) / 0.05
    states = u[: len(rates)]
    x, y = states.T
    a, b = np.linalg.lstsq(np.column_stack([x, x * y]), rates[:, 0])[0]
    c, d = np.linalg.lstsq(np.column_stack([y, x * y]), rates[:, 1])[0]
    model = {"r": digits([a, c], 5), "A": digits([[0, b], [d, 0]], 5)}
    tables = {"paper": paper("x", "y"), "data": save("t,x,y", np.column_stack([times.round(2), u]))}
    tables["models"] = {"m": model}
    gives("reproduced", tables, check="regression", method=method, threshold=0.1)
    gives("not_reproduced", tables, check="regression", method=method, threshold=1e-9)
    gives("not_reproduced", tables, check="regression", method=method, threshold=0.45)


@pytest.mark.parametrize("ends", ["dropped", "second order"])
def test_central_differences_may_treat_the_ends_otherwise(gives, save, ends):
    times = np.arange(0, 6, 0.5)
    u = solution(lotka_volterra([1.0], np.array([[-0.5]])), [0.6], times)[:, 0].round(6)
    rows = slice(1, -1) if ends == "dropped" else slice(None)
    rates = np.gradient(u, times, edge_order=2)
    r, effect = np.linalg.lstsq(np.column_stack([u, u**2])[rows], rates[rows])[0]
    model = {"r": digits([r], 5), "A": digits([[effect]], 5)}
    tables = {"paper": paper("x"), "data": save("t,x", zip(times, u)), "models": {"m": model}}
    gives("reproduced", tables, check="regression", method="central-difference")


def test_a_scenario_takes_a_pulse_and_a_lasting_input(gives):
    scenarios = {
        "pulse": {"start": ["0.200", "1.50"], "inputs": {"drug": [[2, 1], [4, 0]]}},
        "always": {"start": ["0.200", "1.50"], "inputs": {"drug": 1}},
    }
    tables = {"paper": paper("x", "y"), "models": {"m": TRUE_MODEL}, "scenarios": scenarios}
    state = dosed([0.2, 1.5], [0, 2, 4, 5], [0, 1, 0])[-1]
    root = np.linalg.solve(A, -R)
    gives("reproduced", tables, check="scenario", scenario="pulse", time=5, printed=digits(state, 3))
    gives("not_reproduced", tables, check="scenario", scenario="always", time=5, printed=digits(state, 3))
    gives("reproduced", tables, check="scenario", scenario="pulse", printed=digits(root, 3))
    gives("reproduced", tables, check="scenario", scenario="always", printed=["0", "2.25"])
    gives("not_reproduced", tables, check="scenario", scenario="always", printed=digits(root, 3))
    gives("reproduced", tables, check="invasion", scenario="always", invader="x", printed="-0.750")
    gives("reproduced", tables, check="stability", scenario="always", kind="stable node")


def test_a_scenario_may_start_from_a_row_of_data(gives, mice):
    scenarios = {"s": {"subject": "B", "row": "0.5"}}
    state = dosed(RUNS["B"][1], [0, 2], [0])[-1]
    gives("reproduced", mice() | {"scenarios": scenarios}, check="scenario", time=2, printed=digits(state))
    gives(
        "not_reproduced",
        mice() | {"scenarios": scenarios},
        check="scenario",
        time=2,
        printed=digits(state / 2),
    )


def test_a_scenario_from_rebuilt_data_allows_for_their_error(gives, mice):
    tables = mice(status="rebuilt", error=0.1) | {"scenarios": {"s": {"subject": "C"}}}
    authors_own = dosed(RUNS["C"][0] * [1.1, 0.9], [0, 0.2], [0])[-1]
    gives("consistent", tables, check="scenario", time=0.2, printed=digits(authors_own, 3))
    gives("not_reproduced", tables, check="scenario", time=0.2, printed=digits(3 * authors_own, 3))


def test_two_stable_states_and_which_start_reaches_each(gives):
    model = {"r": ["1.00", "1.00"], "A": [["-1.00", "-1.50"], ["-2.00", "-0.500"]]}
    scenarios = {"s": {"start": ["0.90", "0.10"]}}
    tables = {"paper": paper("x", "y"), "models": {"m": model}, "scenarios": scenarios}
    gives("reproduced", tables, check="stable-states", printed=2)
    gives("contradicted", tables, check="stable-states", printed=1)
    gives("reproduced", tables, check="stable-states", count="unstable-fraction", printed="50%")
    gives("reproduced", tables, check="scenario", printed=["1.00", "0"])
    gives("not_reproduced", tables, check="scenario", printed=["0", "2.00"])
    gives("reproduced", tables, check="invasion", invader="x", printed="-2.00")


SHEET = "taxon,x,y,growth,drug\nx,-0.50,-0.20,0.90,-1.2\ny,-0.10,-0.40,0.60,0.3\n"
CELLS = {"file": "sheet.csv", "A": "B2:C3", "r": "D2:D3", "B": "E2:E3"}


def from_sheet(**keys):
    return {"paper": paper("x", "y"), "models": {"m": {"table": CELLS | keys, "inputs": "drug"}}}


@pytest.mark.parametrize(
    ("precision", "verdict"),
    [({}, "reproduced"), ({"decimals": 4}, "contradicted"), ({"digits": 4}, "contradicted")],
)
def test_a_coefficient_table_has_the_precision_shown_or_stated(gives, tmp_path, precision, verdict):
    (tmp_path / "sheet.csv").write_text(SHEET)
    tables = from_sheet(**precision)
    gives("reproduced", tables, check="value", expression="B('x', 'drug') * A('x', 'y')", printed="0.2400")
    gives(verdict, tables, check="value", expression="A('x', 'y')", printed="-0.203")


def test_a_file_that_is_not_shipped_is_awaited_and_then_verified(gives, nnlv, written, tmp_path):
    tables = from_sheet(obtain="Ask the authors.", sha256=hashlib.sha256(SHEET.encode()).hexdigest())
    keys = {"check": "equilibrium", "printed": ["1.3", "1.2"], "expect": "reproduced"}
    assert "Ask the authors." in gives("not_checkable", tables, **keys)["reason"]
    assert nnlv("audit", written(tables, **keys))[0] == 0
    (tmp_path / "sheet.csv").write_bytes(SHEET.encode())
    gives("reproduced", tables, **keys)
    (tmp_path / "sheet.csv").write_text(SHEET.replace("0.90", "0.91"))
    status, printed = nnlv("audit", written(tables, **keys))
    assert status == 2
    assert "models.m" in printed
    assert "sha256" in printed


@pytest.mark.parametrize(
    ("model", "subject", "cause"),
    [
        (TRUE_MODEL, "D", "unknown subject 'D'"),
        ({"equations": {"x": "x*(1 - z)", "y": "-y"}}, "A", "unknown symbol 'z'"),
        ({"equations": {"x": "x(1 - x)", "y": "-y"}}, "A", "needs its *"),
        ({"equations": {"x": "x"}}, "A", "no equation for y"),
    ],
)
def test_a_mistake_names_its_place_and_the_cause(nnlv, written, mice, model, subject, cause):
    status, printed = nnlv("audit", written(mice(model), check="error", subject=subject, printed=["1", "1"]))
    assert status == 2
    assert ("claim it" if model is TRUE_MODEL else "models.m") in printed
    assert cause in printed
