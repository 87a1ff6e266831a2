"""Trajectory fits and their uncertainties, against SciPy's least squares on the logistic's closed form."""

import numpy as np
import pytest
from scipy import stats
from scipy.optimize import curve_fit, least_squares

from nnlv_ref.audit.verdicts import ACCUSATIONS

from .spelling import digits, lotka_volterra, named, paper, solution

TIMES = np.arange(14.0)


def logistic(t, r, K, start=4.0):
    return K / (1 + (K / start - 1) * np.exp(-r * t))


COUNTS = (logistic(TIMES, 0.7, 100) + np.random.default_rng(3).normal(0, 4, 14) * (TIMES > 0)).round(2)
BEST, COVARIANCE = curve_fit(logistic, TIMES, COUNTS, [0.7, 100])
ERRORS = np.sqrt(COVARIANCE.diagonal())
SPARE = len(TIMES) - 2  # as SciPy counts, with the starting row as an observation


@pytest.fixture
def printing(save):
    """The tables of a paper that prints this r and K."""
    data = save("t,x", zip(TIMES, COUNTS))

    def tables(values=BEST, **keys):
        model = {"parameters": named("r K", values), "r": ["r"], "A": [["-r / K"]], **keys}
        return {"paper": paper("x"), "data": data, "models": {"m": model}}

    return tables


def test_standard_errors(gives, printing):
    gives("reproduced", printing(), check="refit", standard_errors=named("r K", ERRORS, 3))
    gives("not_reproduced", printing(), check="refit", standard_errors=named("r K", ERRORS * [1, 2], 3))


def test_the_starting_row_is_no_observation(gives, printing):
    errors = np.sqrt(curve_fit(logistic, TIMES[1:], COUNTS[1:], BEST)[1].diagonal())
    claim = {"check": "refit", "standard_errors": named("r K", errors)}
    assert "indicate" not in gives("reproduced", printing(), **claim)["reason"]
    gives("not_reproduced", printing(), **claim, start_row="scored", variance="pooled")


def test_standard_errors_of_a_fitted_start(gives, printing):
    best, covariance = curve_fit(logistic, TIMES, COUNTS, [0.7, 100, 4])
    errors = named("r K start[x]", np.sqrt(covariance.diagonal()), 3)
    for start in {}, {"start": digits(best[2])}:
        gives(
            "reproduced", printing(best[:2], **start), check="refit", start="fitted", standard_errors=errors
        )


def test_standard_errors_on_rebuilt_data_are_consistent_at_best(gives, printing):
    tables = printing()
    tables["data"]["d"]["status"] = "rebuilt"
    gives("consistent", tables, check="refit", standard_errors=named("r K", ERRORS, 3))


@pytest.mark.parametrize("level", [0.95, 0.8])
@pytest.mark.parametrize("law", [stats.t(SPARE), stats.norm()], ids=["student", "normal"])
def test_intervals(gives, printing, law, level):
    reach = ERRORS[1] * np.array(law.interval(level))
    claim = {"check": "refit", "level": level, "start_row": "scored"}
    gives("reproduced", printing(), **claim, intervals={"K": digits(BEST[1] + reach, 5)})
    gives("not_reproduced", printing(), **claim, intervals={"K": digits(BEST[1] + 3 * reach)})


def test_p_values(gives, save):
    counts = (5 * np.exp(0.01 * TIMES) + np.random.default_rng(1).normal(0, 0.9, 14) * (TIMES > 0)).round(2)
    [rate], [[variance]] = curve_fit(lambda t, r: 5 * np.exp(r * t), TIMES, counts, [0.01])
    p = 2 * stats.t(13).sf(abs(rate) / np.sqrt(variance))
    model = {"parameters": {"r": digits(rate)}, "r": ["r"], "A": [[0]]}
    tables = {"paper": paper("x"), "data": save("t,x", zip(TIMES, counts)), "models": {"m": model}}
    assert 0.001 < p < 0.05
    gives("reproduced", tables, check="refit", p_values={"r": digits(p, 2)})
    gives("reproduced", tables, check="refit", p_values={"r": "<0.05"})
    gives("not_reproduced", tables, check="refit", p_values={"r": "<1e-6"})
    gives("not_reproduced", tables, check="refit", p_values={"r": "0.62"})


def test_the_residual_standard_deviation(gives, printing):
    noise = np.sqrt(((logistic(TIMES, *BEST) - COUNTS) ** 2).sum() / SPARE)
    gives("reproduced", printing(), check="refit", noise=digits(noise, 3))
    gives("not_reproduced", printing(), check="refit", noise=digits(noise / 2, 3))


def test_an_interval_for_the_noise(gives, printing):
    noise = np.sqrt(((logistic(TIMES, *BEST) - COUNTS) ** 2).sum() / SPARE)
    ends = noise * (1 + 1.96 * np.array([-1, 1]) / np.sqrt(2 * SPARE))
    claim = {"check": "refit", "estimate": "posterior-mean"}
    gives("consistent", printing(), **claim, intervals={"noise[x]": digits(ends, 2)})
    gives("not_reproduced", printing(), **claim, intervals={"noise[x]": digits(10 * ends, 2)})


def test_a_fixed_parameter_is_not_refitted(gives, printing):
    [rate], [[variance]] = curve_fit(lambda t, r: logistic(t, r, 120), TIMES, COUNTS, [0.7])
    tables = printing([rate, 120])
    gives("reproduced", tables, check="refit", fixed="K")
    gives("reproduced", tables, check="refit", fixed="K", standard_errors={"r": digits(np.sqrt(variance), 2)})
    gives("not_reproduced", tables, check="refit")
    gives("not_reproduced", printing([2 * rate, 120]), check="refit", fixed="K")


def test_posterior_means_are_never_contradicted_by_a_likelihood_fit(gives, printing):
    grid = np.meshgrid(*(np.linspace(x - 8 * s, x + 8 * s, 101) for x, s in zip(BEST, ERRORS)))
    squares = ((logistic(TIMES[:, None, None], *grid) - COUNTS[:, None, None]) ** 2).sum(axis=0)
    means = np.array([np.average(axis, weights=squares ** (-len(TIMES) / 2)) for axis in grid])
    gives("consistent", printing(means), check="refit", estimate="posterior-mean")
    gives("not_reproduced", printing(means * [1, 1.5]), check="refit", estimate="posterior-mean")


def test_a_refit_keeps_to_its_rows(gives, printing):
    early = curve_fit(logistic, TIMES[:7], COUNTS[:7], [0.7, 100])[0]
    gives("reproduced", printing(early), check="refit", rows="..6")
    gives("not_reproduced", printing(early), check="refit", tolerance=0.01)


def test_the_optimum_of_eulers_method_is_not_accused(gives, printing):
    def stepped(_, r, K):
        states = [4.0]
        for _ in TIMES[1:]:
            states.append(states[-1] * (1 + r * (1 - states[-1] / K)))
        return states

    best, covariance = curve_fit(stepped, TIMES, COUNTS, [0.7, 100])
    errors = named("r K", np.sqrt(covariance.diagonal()), 3)
    gives("reproduced", printing(best, solver="euler"), check="refit")
    gives("reproduced", printing(best, solver="euler"), check="refit", standard_errors=errors)
    gives("consistent", printing(best), check="refit")
    gives("consistent", printing(best), check="refit", standard_errors=errors)
    gives("not_reproduced", printing(best, solver="adaptive"), check="refit", tolerance=0.01)


def hunted(values, start=(400.0, 2.0)):
    a, b, c, d = values
    return solution(lotka_volterra([a, -c], np.array([[0, -b], [d, 0]])), start, TIMES)


def hunting(values, data):
    model = {"parameters": named("a b c d", values, 5), "r": ["a", "-c"], "A": [[0, "-b"], ["d", 0]]}
    return {"paper": paper("x", "y"), "data": data, "models": {"m": model}}


TRUTH = [0.8, 0.25, 0.6, 0.002]
ROWS = (hunted(TRUTH) * np.random.default_rng(5).lognormal(0, 0.15 * (TIMES > 0)[:, None], (14, 2))).round(3)
SCALES = {"mean": ROWS.mean(axis=0), "deviation": ROWS.std(axis=0), "stated": np.array([50, 0.1])}


@pytest.mark.parametrize("weights", SCALES)
def test_weights_divide_each_species_residuals(gives, save, weights):
    best = least_squares(lambda x: ((hunted(x) - ROWS) / SCALES[weights]).ravel(), TRUTH, x_scale=TRUTH).x
    tables = hunting(best, save("t,x,y", np.column_stack([TIMES, ROWS])))
    given = {"x": 50, "y": 0.1} if weights == "stated" else weights
    gives("reproduced", tables, check="refit", weights=given, tolerance=1e-4)
    gives("not_reproduced", tables, check="refit", weights="equal", tolerance=1e-4)


def test_subjects_share_one_fit(gives, save):
    other = (hunted(TRUTH, [200, 5]) * np.random.default_rng(6).lognormal(0, 0.15, (14, 2))).round(3)
    runs = {"A": ROWS, "B": other}

    def misses(values):
        return np.ravel([np.log(hunted(values, rows[0]) / rows) for rows in runs.values()])

    best = least_squares(misses, TRUTH, x_scale=TRUTH).x
    lines = [(name, t, *row) for name, rows in runs.items() for t, row in zip(TIMES, rows)]
    tables = hunting(best, save("tank,t,x,y", lines, subject="tank"))
    gives("reproduced", tables, check="refit", loss="log", tolerance=1e-4)
    gives("not_reproduced", tables, check="refit", loss="log", tolerance=1e-4, subject="A")


@pytest.mark.parametrize("status", ["rounded", "rebuilt"])
def test_uncertainties_allow_for_data_that_are_not_the_authors_exact_ones(judged_on, save, printing, status):
    rng = np.random.default_rng(0)
    own = logistic(TIMES, 0.7, 100, 4.3) + rng.normal(0, 0.4, 14) * (TIMES > 0)
    best, covariance = curve_fit(lambda t, r, K: logistic(t, r, K, 4.3), TIMES, own, [0.7, 100])
    errors = np.sqrt(covariance.diagonal())
    if status == "rounded":
        data = save("t,x", zip(TIMES, own.round()), status=status)
    else:
        data = save("t,x", zip(TIMES, (own * rng.normal(1, 0.02, 14)).round(2)), status=status, error=0.02)
    interval = digits(stats.t(SPARE, best[0], errors[0]).interval(0.95))
    for keys in {"standard_errors": named("r K", errors, 2)}, {"intervals": {"r": interval}}:
        claim = judged_on(printing(best) | {"data": data}, check="refit", **keys)
        assert claim["verdict"] not in ACCUSATIONS, claim["reason"]


def test_uncertainties_allow_for_a_rounded_start(judged_on, save, printing):
    counts = (logistic(TIMES, 0.7, 100, 0.54) + np.random.default_rng(1).normal(0, 0.1, 14)).round(3)
    best, covariance = curve_fit(lambda t, r, K: logistic(t, r, K, 0.54), TIMES, counts, [0.7, 100])
    tables = printing(best, start="0.5") | {"data": save("t,x", zip(TIMES, counts))}
    errors = named("r K", np.sqrt(covariance.diagonal()), 2)
    claim = judged_on(tables, check="refit", start="printed", standard_errors=errors)
    assert claim["verdict"] not in ACCUSATIONS, claim["reason"]


@pytest.mark.parametrize("step", [1, 0.5, 0.2])
def test_an_optimum_of_eulers_method_on_uneven_rows_from_a_fitted_start(gives, save, step):
    times = np.array([0, 2, 3, 5, 7, 8, 10, 12, 13, 15, 17, 18])

    def by_euler(p):
        path = [p[4:]]
        for _ in range(round(times[-1] / step)):
            x, y = path[-1]
            path.append(path[-1] + step * np.array([x * (p[0] + p[1] * y), y * (p[2] + p[3] * x)]))
        return np.array(path)[(times / step).round().astype(int)]

    truth = np.array([0.5, -0.25, -0.3, 0.1, 4.0, 1.5])
    u = (by_euler(truth) * np.random.default_rng(0).lognormal(0, 0.01, (len(times), 2))).round(5)
    r1, a12, r2, a21 = digits(least_squares(lambda p: (by_euler(p) - u).ravel(), truth).x[:4])
    tables = {
        "paper": paper("x", "y"),
        "data": save("t,x,y", np.column_stack([times, u])),
        "models": {"m": {"r": [r1, r2], "A": [[0, a12], [a21, 0]]}},
    }
    assert "Euler" in gives("consistent", tables, check="refit", start="fitted")["reason"]
