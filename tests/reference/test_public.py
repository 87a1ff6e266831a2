"""Every public function gives a sound result or an InputError, whatever it is given."""

import ast
import doctest
import inspect
import pickle
from dataclasses import fields, is_dataclass
from importlib import import_module

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra.numpy import array_shapes, arrays
from numpy.testing import assert_allclose, assert_array_equal

import nnlv_ref as lv

R = np.array([1.0, -0.8])
A = np.array([[-0.1, -0.5], [0.4, -0.05]])
T = np.arange(18) / 2
U = lv.simulate(R, A, [3, 0.8], T, step=0.1).y
DATES = pd.date_range("2020-01-01", periods=18)

SYSTEM = {"r": R, "A": A}
SERIES = {"t": T, "u": U}
POOLED = SERIES | {"free": True, "v": np.cos(T)[:, None], "subject": ["a"] * 9 + ["b"] * 9, "penalty": 0.1}
TRAINING = SERIES | {"seed": 1, "activation": "tanh", "optimiser": "adam", "trainer": "compiled"}
CRYPTO = TRAINING | {"reading": None, "cut": 12, "replicates": 2}
CALLS = {
    "rhs": SYSTEM | {"u": U[0]},
    "jacobian": SYSTEM | {"u": U[0]},
    "simulate": SYSTEM | {"u0": U[0], "t": T[:3], "step": None},
    "rk4": {"f": lambda t, y: -y, "y0": U[0], "t": T[:3], "step": 0.5, "limit": 1e9},
    "equilibrium": SYSTEM,
    "equilibria": SYSTEM,
    "modes": SYSTEM | {"u": U[0]},
    "amplitudes": {"vectors": A, "deviation": R},
    "kind": {"eigenvalues": R},
    "basins": SYSTEM | {"starts": U[:3], "attractors": U[:2], "horizon": 2, "step": 0.5},
    "fit_gradient": {"u": U, "du": U[::-1], "free": True},
    "fit_integral": POOLED,
    "fit_log_integral": POOLED,
    "fit_log_difference": POOLED,
    "fit_trajectory": SERIES | {"step": 0.5},
    "fit_evolution": SERIES | {"seed": 1, "generations": 1},
    "fit_ffnn2hl": TRAINING
    | {"width": 2, "differences": "forward", "solver": "direct", "rate": 0.1, "epochs": 2},
    "fit_algorithm1": CRYPTO | {"hidden": [2], "rate": 0.1, "epochs": 2},
    "search_architectures": CRYPTO
    | {"rank_on": "test", "watch": iter, "architectures": [[2]], "rates": [0.1], "epochs": [2]},
    "block_bootstrap": {"n": 5, "block": 2, "replicates": 3, "seed": 0},
    "rmse": {"observed": U, "predicted": U[::-1]},
    "no_change": {"u": U, "horizon": 2},
    "arima": {"u": U, "horizon": 2, "order": (1, 1, 0), "drift": True, "seed": None},
    "fit": SERIES
    | {
        "method": "log-integral",
        "horizon": 2,
        "seed": 0,
        "subject": None,
        "inputs": (),
        "names": None,
        "values": None,
        "absent": None,
        "future": None,
        "compare": False,
    },
}
ODD_NUMBERS = [0, -1, 1, 2, 2.5, np.nan, np.inf, -np.inf]
ODD_VALUES = [
    *ODD_NUMBERS,
    None,
    "x",
    "",
    True,
    1j,
    [],
    [[]],
    [[1], [1, 2]],
    {},
    {"a": 1},
    DATES,
    [None],
    10**400,
]


def spoiled(value):
    """Values of any kind, and ones that are nearly right."""
    shapes = array_shapes(min_dims=0, max_dims=3, min_side=0, max_side=3)
    wild = st.sampled_from(ODD_VALUES) | arrays(float, shapes, elements=st.sampled_from(ODD_NUMBERS))
    if not isinstance(value, np.ndarray):
        return wild
    reshaped = [value[:1], value[:-1], value[::-1], value[..., None], value[..., :1], value[0], value.T]
    rescaled = [factor * value for factor in (0, -1, 1e-200, np.nan)]
    cells = st.tuples(arrays(bool, value.shape), st.sampled_from(ODD_NUMBERS))
    return wild | st.sampled_from(reshaped + rescaled) | cells.map(lambda pair: np.where(*pair, value))


def numbers_in(result):
    if hasattr(result, "forecast"):
        result = [result.r, result.A, result.forecast, result.lower, result.upper]
    if is_dataclass(result):  # standard errors are NaN where no equation is spare
        result = [getattr(result, field.name) for field in fields(result) if field.name != "standard_errors"]
    if isinstance(result, list | tuple):
        return [number for part in result for number in numbers_in(part)]
    return [] if result is None or isinstance(result, str) else np.ravel(result).tolist()


def test_every_argument_of_every_public_function_is_tried():
    functions = {name for name in lv.__all__ if inspect.isfunction(getattr(lv, name))}
    assert functions == set(CALLS)
    for name, arguments in CALLS.items():
        assert set(inspect.signature(getattr(lv, name)).parameters) - {"options"} <= set(arguments)
        assert np.isfinite(numbers_in(getattr(lv, name)(**arguments))).all()


@pytest.mark.parametrize("name", CALLS)
@settings(max_examples=100)
@given(data=st.data())
def test_a_spoiled_argument_gives_an_input_error_or_numbers(name, data):
    argument = data.draw(st.sampled_from(list(CALLS[name])))
    value = data.draw(spoiled(CALLS[name][argument]))
    try:
        result = getattr(lv, name)(**CALLS[name] | {argument: value})
    except lv.InputError:
        return
    assert not np.isnan(numbers_in(result)).any()


@pytest.mark.parametrize(
    ("name", "change", "cause"),
    [
        ("fit_log_integral", {"u": -U}, "negative"),
        ("fit_log_integral", {"u": U * np.nan}, "nothing to fit"),
        ("fit_log_difference", {"u": U * np.resize([[1, 1], [1, 0]], U.shape)}, "column 1"),
        ("fit_integral", {"u": U * [1, np.nan]}, "nothing to fit"),
        ("fit_integral", {"u": U * 1e200}, "change its unit"),
        ("fit_integral", {"t": DATES}, "dates"),
        ("fit_integral", {"t": DATES - DATES[0]}, "dates"),
        ("fit_integral", {"t": DATES.to_period()}, "numbers"),
        ("fit_integral", {"t": T[::-1]}, "increasing"),
        ("fit_integral", {"free": [[True], [False]]}, r"\(2, 4\)"),
        ("fit_integral", {"penalty": -1}, "not negative"),
        ("fit_gradient", {"du": U[1:]}, r"du must have shape \(T, n\) with T = 18, n = 2, not \(17, 2\)"),
        ("fit_trajectory", {"u": np.vstack([[0, 1], U[1:]])}, "starts at zero"),
        ("rhs", {"u": [1]}, "n = 2"),
        ("rhs", {"r": R[:, None]}, "n = 2"),
        ("rhs", {"r": np.ones((3, 2)), "u": U}, "leading axes"),
        ("simulate", {"u0": [1]}, "n = 2"),
        ("simulate", {"step": -0.1}, "positive"),
        ("simulate", {"step": 0}, "positive"),
        ("simulate", {"step": 1e-12}, "steps"),
        ("rk4", {"f": lambda t, y: y[:, None]}, "shape"),
        ("equilibrium", {"A": [[0.1, 0.3], [0.7, 2.1]]}, "singular"),
        ("equilibria", {"r": np.ones(40), "A": np.eye(40)}, "limit"),
        ("rmse", {"observed": U[:, :1], "predicted": U[:, 0]}, "shape"),
        ("rmse", {"observed": pd.DataFrame(U), "predicted": pd.DataFrame(U)[[1, 0]]}, "order"),
        ("arima", {"horizon": 2.5}, "whole number"),
        ("block_bootstrap", {"block": 6}, "does not fit"),
        ("block_bootstrap", {"n": 10**7, "replicates": 10**7}, "limit"),
        ("fit", {"inputs": 3}, "names"),
        ("search_architectures", {"rank_on": "best"}, "one of"),
    ],
)
def test_what_would_give_a_wrong_number_is_refused_with_its_cause(name, change, cause):
    with pytest.raises(lv.InputError, match=cause):
        getattr(lv, name)(**CALLS[name] | change)


def test_integers_do_not_overflow():
    assert lv.rhs([0], [[1]], np.int32([100_000])).tolist() == [1e10]
    assert lv.rmse(np.uint8([[1]]), np.uint8([[3]])).tolist() == [2]


def test_tables_and_masks_are_read_as_their_numbers():
    gapped = np.where(np.eye(18, 2), np.nan, U)
    expected = lv.fit_integral(T, gapped).A
    for u in pd.DataFrame(gapped).convert_dtypes(), np.ma.masked_where(np.eye(18, 2), U):
        assert_array_equal(lv.fit_integral(pd.Series(T), u).A, expected)
    assert_allclose(lv.rmse(pd.DataFrame(U), pd.DataFrame(U + 1)), [1, 1])


def test_type_checkers_see_every_public_name_in_its_own_module():
    imports = [
        node for node in ast.walk(ast.parse(inspect.getsource(lv))) if isinstance(node, ast.ImportFrom)
    ]
    seen = {alias.asname: node.module for node in imports for alias in node.names if alias.asname}
    assert sorted(seen) == lv.__all__
    for name, module in seen.items():
        assert inspect.unwrap(getattr(lv, name)) is inspect.unwrap(getattr(import_module(module), name))


def test_public_functions_can_be_sent_to_other_processes():
    assert pickle.loads(pickle.dumps(lv.simulate)) is lv.simulate


@pytest.mark.parametrize("name", [*CALLS, "Reading"])
def test_each_docstring_has_an_example_that_runs(name):
    text = getattr(lv, name).__doc__
    example = doctest.DocTestParser().get_doctest(text, {"lv": lv, "np": np, "pd": pd}, name, None, 0)
    failed, attempted = doctest.DocTestRunner().run(example)
    assert attempted
    assert not failed
