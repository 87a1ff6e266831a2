"""Leslie's and the grey models, as the market literature fits and scores them."""

import numpy as np
import pytest
import statsmodels.api as sm
from scipy.optimize import curve_fit

from .spelling import digits, lotka_volterra, named, paper, solution

YEARS = np.arange(2001, 2017)
LESLIE = {"x": "a1*x / (1 + b1*x + c1*y)", "y": "a2*y / (1 + b2*y + c2*x)"}


def leslie(pair, a, b, c):
    own, other = pair
    return a * own / (1 + b * own + c * other)


def subscribers():
    rng = np.random.default_rng(1)
    rows = [np.array([9.0, 0.3])]
    for _ in YEARS[1:]:
        grown = leslie(rows[-1], 1.5, 0.005, 0.02), leslie(rows[-1][::-1], 2.0, 0.06, 0.004)
        rows.append(grown * rng.lognormal(0, 0.02, 2))
    return np.round(rows, 3)


U = subscribers()
TOTALS = solution(lotka_volterra([0.4, 0.3], -np.array([[8, 2], [1, 9]]) / 1e4), [30.0, 10.0], YEARS)
SALES = (np.diff(TOTALS, axis=0, prepend=0) * np.random.default_rng(2).lognormal(0, 0.03, U.shape)).round(3)


@pytest.mark.parametrize("missing", [None, 6])
def test_leslies_equations_fitted_one_at_a_time(gives, save, missing):
    later = np.array([k for k in range(1, len(U)) if k - 1 != missing])
    pairs = [
        (U[later - 1].T, U[later, 0]),
        (U[later - 1, ::-1].T[:, later != missing], U[later[later != missing], 1]),
    ]
    fits = [curve_fit(leslie, *pair, [1.5, 0.01, 0.01]) for pair in pairs]
    names = "a1 b1 c1 a2 b2 c2"
    model = {"map": LESLIE, "parameters": named(names, np.ravel([best for best, _ in fits]), 5)}
    rows = [(year, x, "" if k == missing else y) for k, (year, (x, y)) in enumerate(zip(YEARS, U))]
    tables = {"paper": paper("x", "y"), "models": {"m": model}, "data": save("year,x,y", rows)}
    errors = np.sqrt(np.ravel([covariance.diagonal() for _, covariance in fits]))
    mapes = [
        100 * np.abs(1 - leslie(before, *best) / seen).mean()
        for (before, seen), (best, _) in zip(pairs, fits)
    ]

    gives("reproduced", tables, check="refit", prediction="one-step")
    gives("not_reproduced", tables, check="refit", prediction="free-run")
    gives("reproduced", tables, check="refit", prediction="one-step", standard_errors=named(names, errors, 3))
    gives("not_reproduced", tables, check="refit", standard_errors=named(names, 1.2 * errors, 3))
    gives("reproduced", tables, check="error", prediction="one-step", metric="mape", printed=digits(mapes))


def test_a_baseline_one_step_ahead(gives, save):
    tables = {"paper": paper("x"), "data": save("year,x", zip(YEARS, U[:, 0]), splits=[[12, 4]])}
    claim = {
        "check": "error",
        "rows": "test",
        "metric": "mae",
        "printed": digits(np.abs(np.diff(U[11:, 0])).mean()),
    }
    gives("reproduced", tables, **claim, source="no-change", prediction="one-step")
    gives("not_reproduced", tables, **claim, source="no-change", prediction="free-run")
    for prediction, verdict in ("one-step", "reproduced"), ("free-run", "not_reproduced"):
        tables["baselines"] = {"naive": {"method": "no-change", "prediction": prediction}}
        gives(verdict, tables, **claim, source="naive")


@pytest.fixture
def grey(save):
    """The tables of a grey model, its regressions, and its running totals."""
    totals = SALES.cumsum(axis=0)
    z = (totals[1:] + totals[:-1]) / 2
    fits = [sm.OLS(SALES[1:, i], z[:, [i]] * sm.add_constant(z)).fit() for i in range(2)]
    table = np.array([fit.params for fit in fits])
    model = {"r": digits(table[:, 0], 6), "A": digits(table[:, 1:], 6), "solver": "adaptive"}
    data = save("year,x,y", np.column_stack([YEARS, SALES]), accumulate=True)
    run = solution(lotka_volterra(table[:, 0], table[:, 1:]), SALES[0], YEARS)
    return {"paper": paper("x", "y"), "models": {"m": model}, "data": data}, fits, run


def test_a_grey_regression_and_its_p_values(gives, grey):
    tables, fits, _ = grey
    claim = {"check": "regression", "method": "midpoint"}
    gives("reproduced", tables, **claim)
    p_values = {"A[x,y]": digits(fits[0].pvalues[2], 3), "r[y]": "<0.001"}
    errors = digits(np.ravel([fit.bse for fit in fits]))
    found = gives("reproduced", tables, **claim, p_values=p_values, standard_errors=errors)
    assert found["names"][-2:] == ["p-value of A[x,y]", "p-value of r[y]"]
    gives("not_reproduced", tables, **claim, p_values={"r[y]": ">0.05"})


def test_a_grey_error_is_of_the_restored_series_unless_it_says_otherwise(gives, grey):
    tables, _, run = grey
    restored = digits(np.abs(np.diff(run, axis=0, prepend=0) - SALES).mean(axis=0))
    accumulated = digits(np.abs(run - SALES.cumsum(axis=0)).mean(axis=0))
    claim = {"check": "error", "metric": "mae"}
    assert "indicate" not in gives("reproduced", tables, **claim, printed=restored)["reason"]
    gives("reproduced", tables, **claim, printed=accumulated, scored="accumulated")
    gives("not_reproduced", tables, **claim, printed=accumulated, scored="restored")


def test_a_large_series_does_not_hide_a_small_ones_misfit(gives, save):
    u = U * [1000, 1]
    best = [curve_fit(leslie, u[:-1, order].T, u[1:, order[0]], [1.5, 0, 0])[0] for order in ([0, 1], [1, 0])]
    data = save("year,x,y", np.column_stack([YEARS, u]))
    for factor, verdict in (1, "reproduced"), (1.2, "not_reproduced"):
        parameters = named("a1 b1 c1 a2 b2 c2", np.ravel(best) * [1, 1, 1, 1, factor, 1], 5)
        tables = {"paper": paper("x", "y"), "models": {"m": {"map": LESLIE, "parameters": parameters}}}
        gives(verdict, tables | {"data": data}, check="refit", prediction="one-step")
