"""Which equilibrium a claim is about, and what is said of it, in either notation."""

import pytest

from .spelling import paper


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
