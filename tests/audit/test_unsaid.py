"""Honest papers that leave something unsaid, and claims too vague to pass."""

import numpy as np
import pytest

from nnlv_ref.audit.quantities import series

from .spelling import digits, lotka_volterra, paper, solution

LOGISTIC = {"r": ["2.000"], "A": [["-2.000"]], "start": "0.1000"}


def growing(**keys):
    return {"paper": paper("x"), "models": {"m": LOGISTIC | keys}, "scenarios": {"s": {}}}


def by_euler(step, time):
    x = 0.1
    for _ in range(round(time / step)):
        x += step * 2 * x * (1 - x)
    return x


def test_a_stated_solver_is_the_only_one_tried(gives):
    printed = digits(by_euler(0.3, 1.2))
    gives("reproduced", growing(solver="euler", step=0.3), check="scenario", time=1.2, printed=printed)
    gives("contradicted", growing(solver="rk4", step=0.3), check="scenario", time=1.2, printed=printed)
    gives("consistent", growing(step=0.3), check="scenario", time=1.2, printed=printed)


@pytest.mark.parametrize("step", [1, 0.5, 0.1])
def test_a_scenario_with_no_solver_may_have_taken_eulers_steps(gives, step):
    gives("consistent", growing(), check="scenario", time=2, printed=digits(by_euler(step, 2)))


def test_a_scenario_keeps_the_time_of_its_models_start(gives):
    state = 1 / (1 + 9 * np.exp(-2))
    gives("reproduced", growing(start_time=5), check="scenario", time=6, printed=digits(state))


@pytest.mark.parametrize("printed", [3, "3", 5])
def test_a_count_is_neither_rounded_nor_cut(gives, save, printed):
    tables = {"paper": paper("x"), "data": save("t,x", enumerate([1, 3, 2, 4]))}
    gives("contradicted", tables, check="value", expression="count()", printed=printed)


def test_a_missing_cell_hides_no_turning_point(gives, save):
    tables = {"paper": paper("x", "y"), "data": save("t,x,y", [(0, 1, 2), (1, "", 3), (2, 3, 4), (3, 2, 5)])}
    gives("reproduced", tables, check="value", expression="turns('data', 'x')", printed=1)
    claim = gives("not_checkable", tables, check="value", expression="value('data', 'x', '1')", printed="2.0")
    assert "solver" not in claim["reason"]


def test_a_lone_zero_does_not_pass_for_any_small_rate(gives):
    gives("not_checkable", growing(r=["0.2000"]), check="eigenvalues", printed="0")


def test_a_point_on_another_face_is_contradicted(gives):
    model = {"r": ["1.00", "0.800"], "A": [["-1.00", "-0.500"], ["-0.500", "-1.00"]]}
    tables = {"paper": paper("x", "y"), "models": {"m": model}}
    gives("contradicted", tables, check="equilibrium", present="y", printed=["1.00", "0"])


def test_a_map_with_no_step_may_take_one_a_row(gives, save):
    states = np.array([5.0, 10, 20, 40])
    counts = states + np.array([0, 1, -2, 2])
    model = {"map": {"x": "a*x"}, "parameters": {"a": "2.0000"}}
    tables = {"paper": paper("x"), "models": {"m": model}, "data": save("day,x", zip([0, 2, 4, 6], counts))}
    gives("reproduced", tables, check="error", printed="1.50")


def test_an_error_may_leave_out_the_row_that_it_starts_from(gives, save):
    counts = 1 / (1 + 9 * np.exp(-2 * np.arange(4))) + [0, 0.03, -0.03, 0.03]
    tables = growing(solver="rk4", step=0.05) | {"data": save("t,x", enumerate(counts.round(6)))}
    gives("reproduced", tables, check="error", printed="0.0260")
    gives("reproduced", tables, check="error", printed="0.0300")
    gives("not_reproduced", tables, check="error", printed="0.0300", start_row="scored", form="usual")


def test_a_named_solver_with_no_step_may_take_fine_ones(gives):
    gives("consistent", growing(solver="euler"), check="scenario", time=2, printed=digits(by_euler(0.1, 2)))


def test_decimals_in_an_equation_are_printed_digits(gives):
    tables = {"paper": paper("x"), "models": {"m": {"equations": {"x": "x*(0.82 - 0.0040*x)"}}}}
    gives("reproduced", tables, check="equilibrium", printed="203")
    gives("contradicted", tables, check="equilibrium", printed="183")


def test_a_parameter_may_be_a_greek_letter(gives):
    mu = "\N{MICRO SIGN}"
    model = {"equations": {"x": f"x*({mu} - x)"}, "parameters": {mu: "2.0"}}
    gives("reproduced", {"paper": paper("x"), "models": {"m": model}}, check="equilibrium", printed="2.0")


@pytest.mark.parametrize("gaps", ["interval", "row"])
def test_a_regression_may_drop_more_than_a_missing_cell(gives, save, gaps):
    times = np.arange(12.0)
    field = lotka_volterra([0.9, 0.6], np.array([[-0.5, -0.2], [-0.1, -0.4]]))
    u = (solution(field, [0.1, 2.5], times) * np.random.default_rng(0).lognormal(0, 0.02, (12, 2))).round(4)
    kept = np.flatnonzero(times != 4)
    steps = np.diff(times[kept])
    used = steps == 1 if gaps == "interval" else steps > 0
    design = np.column_stack([np.ones(len(steps)), u[kept[:-1]]])
    rates = np.diff(np.log(u[kept]), axis=0) / steps[:, None]
    table = np.linalg.lstsq(design[used], rates[used])[0].T
    model = {"r": digits(table[:, 0]), "A": digits(table[:, 1:])}
    rows = [(t, x, "" if t == 4 else y) for t, (x, y) in zip(times, u)]
    tables = {"paper": paper("x", "y"), "models": {"m": model}, "data": save("t,x,y", rows)}
    gives("reproduced", tables, check="regression", method="log-difference")
    gives("not_reproduced", tables, check="regression", method="log-difference", gaps="equation")


def test_a_curve_may_be_scored_without_its_first_row(gives, save):
    rows = [(0, 3), (1, 2.5), (2, 2.5), (3, 4.5)]  # errors of 2, and then three of a half
    tables = {"paper": paper("x"), "data": save("t,x", rows), "models": {"m": {"curves": {"x": "1 + t"}}}}
    gives("reproduced", tables, check="error", start_row="left-out", printed="0.500")
    gives("reproduced", tables, check="error", printed="0.500")
    gives("not_reproduced", tables, check="error", start_row="scored", printed="0.500")


def test_a_start_is_not_fitted_again_for_each_loose_solver(gives, save, monkeypatch):
    """On a stiff system, that took minutes."""
    problems = []
    fitted_start = series.fitted_start
    monkeypatch.setattr(series, "fitted_start", lambda *args: problems.append(args[0]) or fitted_start(*args))
    rows = [(0, 0.12), (1, 0.43), (2, 0.88), (3, 0.96)]
    tables = {"paper": paper("x"), "data": save("t,x", rows), "models": {"m": LOGISTIC | {"exact": True}}}
    gives("not_reproduced", tables, check="error", start="fitted", printed="0.3000")
    loose = [problem for problem in problems if problem.solver]
    assert loose
    assert not any(problem.as_printed.solver for problem in loose)
