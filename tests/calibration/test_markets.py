"""A market paper's numbers, computed a second time from nothing but its spec's formulas and its data."""

import shutil
import warnings
from contextlib import suppress

import numpy as np
import pytest
import statsmodels.api as sm
from scipy.integrate import solve_ivp
from scipy.optimize import least_squares

from benchmarks.calibration.basics import Unsuitable
from benchmarks.calibration.conventions import ORIGINS
from benchmarks.calibration.fitters import SCIPY, Arima, R
from benchmarks.calibration.markets import draw_market
from benchmarks.calibration.series import model_series
from benchmarks.calibration.study import Author

needs_r = pytest.mark.skipif(not shutil.which("Rscript"), reason="R is not installed")
each_fitter = pytest.mark.parametrize("fitter", [SCIPY, pytest.param(R, marks=needs_r)], ids=["scipy", "r"])


def market(kind, fitter, conventions=()):
    rng = np.random.default_rng(1)
    while True:
        with suppress(Unsuitable):
            return draw_market(rng, Author(is_silent=True, conventions=conventions, fitter=fitter), kind)


def assert_is_least_squares(study, estimate, formula, columns, targets):
    names = [study.system.names[place] for place in estimate.places]

    def residuals(values):
        return eval(formula, {"exp": np.exp} | columns | dict(zip(names, values))) - targets

    printed = study.system.parameters[estimate.places]
    best = least_squares(residuals, 1.1 * printed, x_scale=abs(printed), ftol=1e-14, xtol=1e-14, gtol=None)
    variance = 2 * best.cost / (len(targets) - len(names))
    errors = np.sqrt(variance * np.diag(np.linalg.inv(best.jac.T @ best.jac)))
    assert (abs(printed - best.x) < 1e-3 * errors).all()
    assert estimate.fit.errors == pytest.approx(errors, rel=1e-3)


@each_fitter
def test_leslie_is_fitted_one_step_ahead_an_equation_at_a_time(fitter):
    study = market("leslie", fitter)
    sales = study.data.cells[: study.data.training_rows]
    species = study.system.species
    for i, estimate in enumerate(study.estimates):
        formula = study.model()["map"][species[i]]
        assert_is_least_squares(study, estimate, formula, dict(zip(species, sales[:-1].T)), sales[1:, i])


@each_fitter
@pytest.mark.parametrize("first_time", [0, 1])
def test_a_curve_is_fitted_in_its_authors_time(fitter, first_time):
    study = market("curve", fitter, [ORIGINS[first_time]])
    sales = study.data.cells[: study.data.training_rows, 0]
    assert study.data.times[0] > 1900
    t = first_time + np.arange(len(sales))
    assert_is_least_squares(study, study.estimates[0], study.model()["curves"]["x1"], {"t": t}, sales)


@each_fitter
def test_grey_is_a_midpoint_regression_on_running_totals(fitter):
    study = market("grey", fitter)
    sales = study.data.cells[: study.data.training_rows]
    midpoints = (sales.cumsum(axis=0) - sales / 2)[1:]
    r, A = study.system.coefficients(study.system.parameters)
    for i, estimate in enumerate(study.estimates):
        fit = sm.OLS(sales[1:, i], midpoints[:, [i]] * sm.add_constant(midpoints)).fit()
        assert [r[i], *A[i]] == pytest.approx(fit.params, rel=1e-6)
        assert estimate.fit.errors == pytest.approx(fit.bse, rel=1e-6)
        assert study.practice.p_values(fit.tvalues, estimate.fit.freedom) == pytest.approx(fit.pvalues)


def test_a_grey_series_is_restored_by_differences():
    study = market("grey", SCIPY)
    years = study.data.times
    r, A = study.system.coefficients(study.system.parameters)
    totals = solve_ivp(
        lambda _, u: u * (r + A @ u), years[[0, -1]], study.data.cells[0], t_eval=years, rtol=1e-10
    )
    restored = model_series(study, np.arange(len(years)))(study.truth, 0)
    assert restored.cumsum(axis=0) == pytest.approx(totals.y.T, rel=1e-6)


@needs_r
@pytest.mark.parametrize("has_drift", [False, True])
@pytest.mark.parametrize("one_step", [False, True])
def test_r_and_statsmodels_forecast_alike(has_drift, one_step):
    series = np.random.default_rng(0).normal(0.5, 1, 30).cumsum()
    problem = Arima(series, 25, (1, 1, 0), has_drift, one_step)
    with warnings.catch_warnings(action="ignore"):
        assert R.arima(problem) == pytest.approx(SCIPY.arima(problem), abs=0.01)
