"""Curves, running totals, forecasts by the year and percentages, as market papers have them."""

import numpy as np
import pytest
from scipy.optimize import curve_fit

from .spelling import digits, lotka_volterra, named, paper, solution

YEARS = np.arange(2005, 2019)
BASS = "m*(1 - exp(-(p + q)*t)) / (1 + q/p*exp(-(p + q)*t))"
LOGISTIC = {"r": ["0.500"], "A": [["-0.00500"]], "solver": "adaptive"}


def bass(t, m, p, q):
    return m * (1 - np.exp(-(p + q) * t)) / (1 + q / p * np.exp(-(p + q) * t))


def logistic(start, times):
    return solution(lotka_volterra(np.array([0.5]), np.array([[-0.005]])), [start], np.array(times, float))[
        :, 0
    ]


@pytest.fixture
def adoption(save):
    """The tables of a Bass curve that SciPy fitted with t = 1 in the first year, its values and errors."""
    t = YEARS - 2004
    y = (bass(t, 100, 0.02, 0.4) * np.random.default_rng(0).lognormal(0, 0.03, len(t))).round(2)
    best, covariance = curve_fit(bass, t, y, [90, 0.01, 0.3])
    data = save("year,x", zip(YEARS, y))

    def tables(values=best, **keys):
        model = {"curves": {"x": BASS}, "parameters": named("m p q", values, 5), **keys}
        return {"paper": paper("x"), "data": data, "models": {"m": model}, "scenarios": {"s": {}}}

    return tables, best, np.sqrt(np.diag(covariance)), np.sqrt(np.mean((y - bass(t, *best)) ** 2))


@pytest.mark.parametrize("origin", [{"time_origin": 2004}, {}], ids=["stated", "unsaid"])
def test_a_curves_fit_and_errors(gives, judged_on, adoption, origin):
    tables, best, standard_errors, rmse = adoption
    gives("reproduced", tables(**origin), check="error", printed=digits(rmse))
    gives("not_reproduced", tables(**origin), check="error", printed=digits(rmse / 2))
    gives("reproduced", tables(**origin), check="refit")
    gives("not_reproduced", tables(best * [1, 1, 1.4], **origin), check="refit")
    claim = judged_on(tables(**origin), check="refit", standard_errors=named("m p q", standard_errors, 3))
    assert claim["verdict"] in ("reproduced", "consistent")


def test_a_curves_forecasts_by_the_year_or_by_t(gives, adoption):
    tables, best, *_ = adoption
    printed = digits(bass(np.array([6, 16]), *best))
    gives("reproduced", tables(time_origin=2004), check="scenario", time=[2010, 2020], printed=printed)
    gives("reproduced", tables(time_origin=2004), check="scenario", time=[6, 16], printed=printed)
    gives("contradicted", tables(time_origin=2004), check="scenario", time=[2011, 2020], printed=printed)
    claim = gives("not_checkable", tables(), check="scenario", time=[2010, 2020], printed=printed)
    assert "`time_origin`" in claim["reason"]


@pytest.mark.parametrize("first", [2010, 7])
def test_a_forecast_counts_time_from_its_start_or_as_the_data_do(gives, save, first):
    data = save("t,x", [(first, 4.0), (first + 1, 5.0)])
    tables = {
        "paper": paper("x"),
        "data": data,
        "models": {"m": LOGISTIC},
        "scenarios": {"s": {"row": "last"}},
    }
    printed = digits(logistic(5, [0, 9, 10])[1:])
    gives("reproduced", tables, check="scenario", time=[9, 10], printed=printed)
    gives("reproduced", tables, check="scenario", time=[first + 10, first + 11], printed=printed)
    gives("contradicted", tables, check="scenario", time=[first + 4, first + 5], printed=printed)
    tables["scenarios"] = {"s": {"start": "5.0", "start_time": first + 1}}
    gives("reproduced", tables, check="scenario", time=[first + 10, first + 11], printed=printed)


def test_a_grey_forecast_is_the_rise_in_the_running_totals(gives, save):
    data = save("year,x", [(2010, 5.0), (2011, 3.0), (2012, 4.5)], accumulate=True)
    tables = {"paper": paper("x"), "data": data, "models": {"m": LOGISTIC}, "scenarios": {"s": {"row": 2010}}}
    totals = logistic(5, range(5))
    years = list(range(2010, 2015))
    gives("reproduced", tables, check="scenario", time=years, printed=digits(np.diff(totals, prepend=0)))
    gives("reproduced", tables, check="scenario", time=years, scored="accumulated", printed=digits(totals))
    gives("contradicted", tables, check="scenario", time=years, scored="restored", printed=digits(totals))


def test_running_totals_stop_at_a_gap(nnlv, written, save):
    data = save("t,x,y", [(0, 1, 1), (1, "", 2), (2, 3, 3)], accumulate=True)
    status, printed = nnlv(
        "audit", written({"paper": paper("x", "y"), "data": data}, check="missing", missing=".")
    )
    assert (status, "row 1 lacks one" in printed) == (2, True)


def test_a_per_cent_sign_does_not_say_in_which_unit_we_compute(gives, save):
    data = save("t,x,y", [(0, "40%", "60%"), (1, "45%", "55%")])
    tables = {"paper": paper("x", "y"), "data": data, "numbers": {"a": "12.0", "b": "48.0"}}
    for expression, right, wrong in [
        ("value('data', 'x', 'last')", "45%", "54%"),
        ("100*a/b", "25.0%", "2.50%"),
        ("a/b", "25.0%", "2.50%"),
    ]:
        gives("reproduced", tables, check="value", expression=expression, printed=right)
        gives("contradicted", tables, check="value", expression=expression, printed=wrong)
