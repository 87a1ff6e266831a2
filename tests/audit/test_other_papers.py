"""What other papers print, each against a computation of its own."""

import numpy as np
import pytest
import statsmodels.api as sm
from scipy.integrate import solve_ivp

PAPER = '[paper]\nid = "p"\ntitle = "T"\ncitation = "C"\nspecies = ["prey", "predator"]\n'
DATA = '[data.d]\nfile = "counts.csv"\ncolumns = { prey = "Hare" }\n'
CLASSIC = """[models.m]
parameters = {{ alpha = "{}", beta = "{}", lambda = "{}", delta = "{}" }}
r = ["alpha", "-lambda"]
A = [[0, "-beta"], ["delta", 0]]
"""
TABLES = PAPER + DATA + CLASSIC.format("0.90000", "0.045000", "0.60000", "0.020000")
YEARS = np.arange(1900, 1916)


def solution(start):
    def field(_, u):
        return u * [0.9 - 0.045 * u[1], 0.02 * u[0] - 0.6]

    return solve_ivp(field, YEARS[[0, -1]], start, t_eval=YEARS, rtol=1e-11, atol=1e-11).y.T


COUNTS = (solution([50, 8]) * np.random.default_rng(2).lognormal(0, 0.1, (16, 2))).round(1)


@pytest.fixture(autouse=True)
def save(tmp_path):
    def write(counts):
        rows = "".join(f"{year},{predator},{prey}\n" for year, (prey, predator) in zip(YEARS, counts))
        (tmp_path / "counts.csv").write_text("Year,PREDATOR,Hare\n" + rows)

    write(COUNTS)
    return write


def quoted(values):
    return str([f"{value:.4g}" for value in np.ravel(values)])


MISS = (COUNTS - solution(COUNTS[0]))[2:11]
METRICS = {
    "rmse": np.sqrt((MISS**2).mean(axis=0)),
    "mse": (MISS**2).mean(axis=0),
    "sse": (MISS**2).sum(axis=0),
    "mae": np.abs(MISS).mean(axis=0),
    "mape": 100 * np.abs(MISS / COUNTS[2:11]).mean(axis=0),
    "r2": 1 - (MISS**2).mean(axis=0) / COUNTS[2:11].var(axis=0),
    "rse": np.sqrt((MISS**2).sum(axis=0) / (9 - 4)),
}


@pytest.mark.parametrize("metric", METRICS)
def test_each_error_measure_over_a_window(judged, metric):
    keys = f'check = "error"\nmetric = "{metric}"\nrows = "1902..1910"\n'
    keys += "parameters = 4\n" if metric == "rse" else ""
    claim = judged(f"{keys}printed = {quoted(METRICS[metric])}", TABLES)
    assert claim["verdict"] == "reproduced"
    assert claim["computed"] == pytest.approx(METRICS[metric], rel=1e-5)


@pytest.mark.parametrize(("scale", "log"), [("log", np.log), ("log10", np.log10)])
def test_an_error_of_logarithms(judged, scale, log):
    errors = np.sqrt((log(COUNTS / solution(COUNTS[0])) ** 2).mean(axis=0))
    claim = judged(f'check = "error"\nscale = "{scale}"\nprinted = {quoted(errors)}', TABLES)
    assert claim["verdict"] == "reproduced"


def test_errors_may_be_pooled(judged):
    printed = quoted(np.sqrt(np.mean(MISS**2)))
    keys = f'check = "error"\nrows = "#3..#11"\ncombine = "pooled"\nprinted = {printed}'
    assert judged(keys, TABLES)["verdict"] == "reproduced"


def test_a_regression_with_fixed_zeros_named_parameters_and_a_late_predator(judged, save):
    counts = COUNTS.copy()
    counts[:3, 1] = 0
    save(counts)
    prey = sm.OLS(np.diff(np.log(counts[:, 0])), sm.add_constant(counts[:-1, 1])).fit()
    predator = sm.OLS(np.diff(np.log(counts[3:, 1])), sm.add_constant(counts[3:-1, 0])).fit()
    estimates = np.append(prey.params, predator.params) * [1, -1, -1, 1]
    tables = PAPER + DATA + CLASSIC.format(*(f"{value:.4g}" for value in estimates))
    regression = 'check = "regression"\nmethod = "log-difference"\n'
    error = 'check = "error"\nsource = "log-difference"\n'
    for keys in (
        regression,
        f"{regression}standard_errors = {quoted([prey.bse, predator.bse])}",
        f'{error}metric = "r2"\nprinted = {quoted([prey.rsquared, predator.rsquared])}',
        f'{error}metric = "rse"\nprinted = {quoted(np.sqrt([prey.scale, predator.scale]))}',
    ):
        assert judged(keys, tables)["verdict"] == "reproduced", keys
    assert judged(regression, TABLES)["verdict"] == "not_reproduced"


def test_a_regression_printed_as_growth_rates_and_capacities(judged):
    fit = sm.OLS(np.diff(np.log(COUNTS[:, 0])), sm.add_constant(COUNTS[:-1])).fit().params
    for capacity, verdict in (-fit[0] / fit[1], "reproduced"), (-1.01 * fit[0] / fit[1], "not_reproduced"):
        model = f"""[models.m]
        parameters = {{ g = "{fit[0]:.4g}", K = "{capacity:.4g}", c = "{fit[2] / fit[1]:.4g}" }}
        sign = "r - Au"
        r = ["g", "0.5"]
        A = [["g / K", "g * c / K"], ["0.1", "0.1"]]"""
        keys = 'check = "regression"\nmethod = "log-difference"\nseries = "prey"'
        assert judged(keys, PAPER + DATA + model)["verdict"] == verdict


@pytest.mark.parametrize(("status", "verdict"), [("original", "not_reproduced"), ("rounded", "reproduced")])
def test_a_fit_to_finer_data_than_the_printed_table(judged, save, status, verdict):
    save(COUNTS.round())
    fit = sm.OLS(np.diff(np.log(COUNTS[:, 0])), sm.add_constant(COUNTS[:-1, 1])).fit().params
    tables = f'{PAPER}{DATA}status = "{status}"\n' + CLASSIC.format(
        f"{fit[0]:.4f}", f"{-fit[1]:.5f}", "1.0", "1.0"
    )
    assert (
        judged('check = "regression"\nmethod = "log-difference"\nseries = "prey"', tables)["verdict"]
        == verdict
    )


@pytest.mark.parametrize("loss", ["plain", "log"])
@pytest.mark.parametrize("start", ["first", "fitted"])
def test_a_refit_is_judged_by_its_loss_and_not_by_its_digits(judged, start, loss):
    keys = f'check = "refit"\nstart = "{start}"\nloss = "{loss}"\ntolerance = 1e-4'
    rough = judged(keys, TABLES)
    nearly = [f"{value * 1.00005:.7g}" for value in rough["computed"]]
    assert rough["verdict"] == "not_reproduced"
    assert judged(keys, PAPER + DATA + CLASSIC.format(*nearly))["verdict"] == "reproduced"


def test_printed_numbers_that_diverge_are_no_minimum(judged):
    claim = judged(
        'check = "refit"', PAPER + DATA + CLASSIC.format("0.9", "-0.45", "0.6", "0.2") + "step = 0.25"
    )
    assert claim["verdict"] == "not_reproduced"
    assert "diverges" in claim["reason"]


def test_a_centre_and_its_imaginary_eigenvalues(judged):
    assert judged('check = "stability"\nkind = "centre"', TABLES)["verdict"] == "reproduced"
    assert judged('check = "eigenvalues"\nprinted = "±0.735i"', TABLES)["verdict"] == "reproduced"
    assert judged('check = "eigenvalues"\nprinted = "-0.010+0.735i"', TABLES)["verdict"] == "contradicted"


def test_a_coefficient_that_depends_on_the_state_is_outside_the_family(judged):
    claim = judged('check = "stability"\nkind = "centre"', TABLES.replace('"-beta"', '"-beta / (1 + prey)"'))
    assert claim["verdict"] == "not_checkable"
    assert "outside the generalized Lotka-Volterra family" in claim["reason"]
