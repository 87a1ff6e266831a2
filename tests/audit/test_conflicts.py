"""No key of a spec is ignored: one that cannot take effect is refused, with the reason."""

import pytest

from .spelling import paper

MODEL = {"r": ["1.0"], "A": [["-1.0"]]}
CURVE = {"curves": {"x": "1 + t"}}
DATA = {"file": "pond.csv"}


@pytest.mark.parametrize(
    ("tables", "cause"),
    [
        ({"paper": paper("x", vouched="0.5")}, "name that file"),
        ({"data": {"d": DATA | {"row_of_month": [0]}}}, "counts from 1"),
        ({"data": {"d": DATA | {"error": 0.1}}}, 'status = "rebuilt"'),
        ({"models": {"m": MODEL | CURVE}}, "not both"),
        ({"models": {"m": CURVE | {"sign": "r - Au"}}}, "carry their own signs"),
        ({"models": {"m": MODEL | {"domain": {"y": [0, 1]}}}}, "unknown species 'y'"),
        ({"models": {"m": MODEL | {"domain": {"x": [1, 0]}}}}, "[lowest, highest]"),
        ({"models": {"m": {"map": {"x": "x"}, "solver": "rk4"}}}, "takes no `solver`"),
        ({"models": {"m": MODEL | {"solver": "adaptive", "step": 0.1}}}, "takes no `step`"),
        ({"models": {"m": MODEL | {"start_time": 1}}}, "which is missing"),
        ({"models": {"m": MODEL | {"exact": True, "decimals": 2}}}, "have no `decimals`"),
        ({"models": {"m": MODEL | {"time_origin": 1}}}, "formulas that use t"),
        ({"models": {"m": {"r": ["1.0"], "A": [["-1/(1 - 1)"]]}}}, "division by zero"),
        ({"scenarios": {"s": {"start": "1.0", "row": 3}}}, "not both"),
        ({"scenarios": {"s": {"start_time": 1}}}, "which is missing"),
        ({"scenarios": {"s": {"data": "d"}}}, "unknown data set 'd'"),
    ],
)
def test_a_key_that_cannot_take_effect_is_refused(nnlv, written, tables, cause):
    usual = {"paper": paper("x"), "models": {"m": MODEL}}
    status, printed = nnlv("audit", written(usual | tables, check="value", expression="1 + 1", printed=2))
    assert status == 2
    assert cause in printed
