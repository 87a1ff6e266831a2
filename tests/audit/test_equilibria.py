"""Which equilibrium a claim is about, and what is said of it, in either notation."""

import numpy as np
import pytest

from .spelling import digits, paper


def two(**model):
    return {"paper": paper("x", "y"), "models": {"m": model}}


def competition(**keys):
    """It rests at (0.8, 0.4), where the Jacobian is [[-0.8, -0.4], [-0.1, -0.4]]."""
    return [
        two(r=["1.000", "0.6000"], A=[["-1.000", "-0.5000"], ["-0.2500", "-1.000"]], **keys),
        two(equations={"x": "x*(1.000 - x - 0.5000*y)", "y": "0.6000*y - y*(0.2500*x + y)"}, **keys),
    ]


@pytest.mark.parametrize("tables", competition())
def test_the_jacobians_entries_trace_and_determinant(gives, tables):
    expression = ["jacobian('x', 'y')", "jacobian(2, 1)", "trace()", "determinant()"]
    gives(
        "reproduced",
        tables,
        check="value",
        expression=expression,
        printed=["-0.40", "-0.10", "-1.20", "0.28"],
    )
    gives("contradicted", tables, check="value", expression="jacobian(1, 2)", printed="-0.10")
    gives("reproduced", tables, check="relation", holds="trace() < 0 < determinant()")
    gives("reproduced", tables, check="value", present="x", expression="determinant()", printed="-0.35")
    gives("reproduced", tables, check="value", near=[0, 0.5], expression="root('y')", printed="0.60")


EXCLUSION = [
    two(r=["1.00", "0.300"], A=[["-1.00", "-0.520"], ["-0.610", "-1.00"]]),
    two(equations={"x": "x*(1.00 - x - 0.520*y)", "y": "y*(0.300 - 0.610*x - y)"}),
]
LESLIE_EXCLUSION = two(map={"x": "2.00*x/(1 + x + 0.520*y)", "y": "1.30*y/(1 + 0.610*x + y)"})


def holling(capacity):
    """It has a limit cycle once the capacity passes 5.44."""
    eaten = "0.900*x*y/(1 + 0.400*x)"
    equations = {"x": f"1.20*x*(1 - x/K) - {eaten}", "y": f"0.600*{eaten} - m*y"}
    return two(parameters={"K": capacity, "m": "0.500"}, equations=equations)


@pytest.mark.parametrize("tables", [*EXCLUSION, LESLIE_EXCLUSION])
def test_a_claim_near_a_point_is_not_judged_at_a_distant_equilibrium(gives, tables):
    claim = gives("not_reproduced", tables, check="stability", near=[0.6, 0.3], kind="stable")
    assert "No equilibrium is near" in claim["reason"]
    gives("not_reproduced", tables, check="eigenvalues", near=[0.6, 0.3], printed="-1.0")
    gives("not_checkable", tables, check="stability", near=[0.95, 0.05], kind="stable")
    gives("reproduced", tables, check="stability", near=[0.8, 0], kind="stable")
    gives("contradicted", tables, check="equilibrium", printed=["0.60", "0.30"])


@pytest.mark.parametrize("tables", EXCLUSION)
def test_coexistence_without_a_positive_root_fails_in_either_notation(gives, tables):
    gives("contradicted", tables, check="stability", kind="stable")
    gives("contradicted", tables, check="attractor")


@pytest.mark.parametrize(
    "tables",
    [
        two(exact=True, r=[1, 1], A=[["-0.02", "-0.03"], ["-0.02", "-0.03"]]),
        two(exact=True, equations={"x": "x*(1 - 0.02*x - 0.03*y)", "y": "y*(1 - 0.02*x - 0.03*y)"}),
        two(exact=True, equations={"x": "x*(1 - (0.02*x + 0.03*y)^3)", "y": "y*(1 - 0.02*x - 0.03*y)"}),
    ],
)
def test_a_point_on_a_line_of_equilibria_is_one(gives, tables):
    gives("reproduced", tables, check="equilibrium", printed=[20, 20])
    gives("reproduced", tables, check="equilibrium", printed=["10.0", "26.7"])
    gives("contradicted", tables, check="equilibrium", printed=["20.0", "23.0"])
    gives("not_checkable", tables, check="stability", near=[20, 20], kind="stable")


def test_equations_that_use_time_are_not_judged_at_time_zero(gives):
    forced = two(equations={"x": "1 + t - x", "y": "1 - y"})
    gives("not_checkable", forced, check="equilibrium", printed=["5.0", "1.0"])
    gives("not_checkable", forced, check="stability", near=[5, 1], kind="stable")


def test_the_jacobian_may_be_taken_at_the_rounded_root_but_nowhere_else(gives):
    tables = two(exact=True, r=[1, 1], A=[["-0.7", "-0.2"], ["-0.3", "-0.9"]])
    gives("reproduced", tables, check="eigenvalues", at=["1.23", "0.70"], printed=["-1.000", "-0.4905"])
    gives("contradicted", tables, check="eigenvalues", at=["1.23", "0.70"], printed=["-1.000", "-0.5600"])
    gives("contradicted", tables, check="eigenvalues", at=["1.00", "0.70"], printed=["-0.7647", "-0.3353"])


def test_a_domain_limits_starts_and_equilibria(gives, judged_on):
    def game(**keys):
        model = {"parameters": {"V": "2.00", "C": "5.00"}, "equations": {"x": "x*(1-x)*(V-C*x)/2"}, **keys}
        return {"paper": paper("x"), "models": {"m": model}}

    assert judged_on(game(), check="attractor")["verdict"] != "contradicted"
    gives("reproduced", game(domain="shares"), check="attractor")
    gives("contradicted", game(domain={"x": [0, 2]}), check="attractor")
    gives("reproduced", game(domain={"x": [0.1, 0.9]}), check="stable-states", count="all", printed=1)


def test_shares_of_a_whole_are_stable_if_they_are_so_at_a_total_of_one(gives):
    """Off that total, this replicator runs away."""
    mean = "(x*(-2*x - y) + y*(-x - 3*y))"
    equations = {"x": f"x*(-2*x - y - {mean})", "y": f"y*(-x - 3*y - {mean})"}
    gives("reproduced", two(equations=equations, domain="shares"), check="stability", kind="stable")
    gives("reproduced", two(equations=equations, domain="shares"), check="stable-states", printed=1)


def test_globally_stable_needs_every_start(gives):
    gives("reproduced", competition()[0], check="stability", kind="globally asymptotically stable")
    gives("reproduced", EXCLUSION[0], check="stability", present="x", kind="globally stable")
    bistable = two(r=[1, 1], A=[[-1, -2], [-2, -1]], domain={"x": [0, 2], "y": [0, 2]})
    gives("reproduced", bistable, check="stability", present="x", kind="stable")
    gives("contradicted", bistable, check="stability", present="x", kind="globally stable")


def test_a_limit_cycle_is_neither_a_centre_nor_a_damped_swing(gives):
    gives("reproduced", holling("10.0"), check="stability", kind="stable limit cycle")
    gives("not_reproduced", holling("4.00"), check="stability", kind="limit cycle")
    gives("contradicted", two(r=[1, -1], A=[[0, -1], [1, 0]]), check="stability", kind="limit cycle")
    centre = two(equations={"x": "x*(1 - y^3)", "y": "y*(x - 1)"})
    gives("not_checkable", centre, check="stability", kind="limit cycle")


@pytest.mark.parametrize("seed", [0, 7])
def test_a_chaotic_exponent_passes_only_on_the_printed_inputs_whatever_the_seed(gives, seed):
    def chaos(formula, r):
        model = {"parameters": {"r": r}, "map": {"x": formula}}
        return {"paper": paper("x"), "models": {"m": model}, "scenarios": {"s": {"start": "0.310"}}}

    gives("consistent", chaos("x*exp(r*(1-x))", "3.4"), seed, check="lyapunov", printed="0.46")
    gives("not_checkable", chaos("x*exp(r*(1-x))", "3.4"), seed, check="lyapunov", printed="0.531")
    gives("not_reproduced", chaos("r*x*(1-x)", "3.616"), seed, check="lyapunov", printed="0.406")


@pytest.mark.parametrize(
    ("verdict", "weight"), [("reproduced", "0.17118478"), ("contradicted", "0.17181478")]
)
def test_a_tableau_in_decimals_has_its_order_to_those_decimals(gives, verdict, weight):
    ralston = {
        "c": ["0", "0.4", "0.45573725", "1"],
        "a": [["0.4"], ["0.29697761", "0.15875964"], ["0.21810040", "-3.05096516", "3.83286476"]],
        "b": ["0.17476028", "-0.55148066", "1.20553560", weight],
    }
    gives(verdict, {"paper": paper("x")}, check="tableau", order=4, **ralston)


def test_a_table_of_forecasts_is_one_claim(gives, nnlv, written):
    tables = two(r=["0.500", "0.200"], A=[["-0.0500", 0], [0, 0]], start=["1.00", "1.00"], solver="adaptive")
    tables["scenarios"] = {"s": {}}
    rows = [["2.32", "1.49"], ["4.51", "2.23"], ["6.91", "3.32"]]
    gives("reproduced", tables, check="scenario", time=[2, 4, 6], printed=rows)
    gives("reproduced", tables, check="scenario", time=[6, 2], series="y", printed=["3.32", "1.49"])
    gives("reproduced", tables, check="scenario", time=[2, 4], combine="total", printed=["3.81", "6.73"])
    gives("contradicted", tables, check="scenario", time=[2, 4, 7], printed=rows)
    by_species = [list(column) for column in zip(*rows)]
    status, printed = nnlv("audit", written(tables, check="scenario", time=[2, 4, 6], printed=by_species))
    assert (status, "a row for each time" in printed) == (2, True)


def test_a_scenario_that_comes_to_rest_has_no_limit_cycle(gives):
    tables = holling("4.00") | {"scenarios": {"s": {"start": ["1.00", "1.00"]}}}
    claim = gives("contradicted", tables, check="stability", kind="limit cycle", scenario="s")
    assert "comes to rest" in claim["reason"]


@pytest.mark.parametrize("seed", range(12))
def test_eigenvalues_that_nearly_meet_are_decided(gives, seed):
    """There rounding can turn a node into a focus, and the eigenvalues have no slopes."""
    rng = np.random.default_rng(seed)
    basis = np.eye(2) + rng.normal(0, 0.3, (2, 2))
    A = basis @ [[-0.8, 0.6], [rng.normal(0, 1e-4), -0.8]] @ np.linalg.inv(basis)
    tables = two(r=digits(-A.sum(axis=1), 3), A=digits(A, 3))  # at rest at (1, 1)
    for verdict, factor in ("reproduced", 1), ("contradicted", 1.15):
        printed = [f"{z.real:.4f}{z.imag:+.4f}i" for z in factor * np.linalg.eigvals(A)]
        gives(verdict, tables, check="eigenvalues", printed=printed)
