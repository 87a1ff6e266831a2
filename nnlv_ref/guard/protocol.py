"""The operations, and how their results are read from JSON's types."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from nnlv_ref.guard.worker import LAYERED
from nnlv_ref.support.arrays import Array

Args = dict[str, Any]
Parts = dict[str, Array]  # a result's arrays by name: "result" alone, or "r" and "A", or "weights[0]"...

MODEL = ("rhs", "jacobian", "equilibrium", "eigenvalues")
STEPPERS = ("rk4", "rk4_forced")
SOLVERS = (*STEPPERS, "simulate")
INTEGRALS = ("fit_integral", "fit_log_integral")
FITS = ("fit_gradient", *INTEGRALS, "fit_log_difference")
NETWORKS = ("network", "network_gradient")
# Files of answers from release 0.1 hold none of these.
PIPELINE = ("train", "differences", "fit_ridge", "fit_trajectory", "evaluate")
METHODS = ("ffnn2hl", "algorithm1")  # nor do those from release 0.2 hold these
_FIRST = (*MODEL, *SOLVERS, *FITS, "rmse", *NETWORKS, "adam", "block_bootstrap", "fit_network")
OPERATIONS = (*_FIRST, *PIPELINE, *METHODS)

REGRESSIONS = (*FITS, "fit_ridge", "evaluate")
ESTIMATES = ("fit_network", "fit_trajectory")  # searches: slow, and with many right answers
EXACT = tuple(op for op in OPERATIONS if op not in ("simulate", "block_bootstrap", *ESTIMATES, *METHODS))
MINIMISATIONS = ("fit_gradient", *METHODS)  # the papers solve these by iterative optimisers

_KEYS = dict.fromkeys([*REGRESSIONS, *ESTIMATES], ("r", "A")) | {
    "network": ("u", "du"),
    "network_gradient": LAYERED,
    "train": LAYERED,
    "evaluate": ("r", "A", "rmse"),
    "ffnn2hl": ("states", "r", "A"),
    "algorithm1": ("best", "r", "A", "rmse"),
}
_NOT_NUMBERS = (None, "NA", "NaN", "Inf", "-Inf")  # as MATLAB's and R's writers spell them


class Malformed(ValueError):
    """A result that is not the arrays asked for."""


def operation_of(case_id: str) -> str:
    """The operation that a case's id starts with."""
    return case_id.partition("/")[0]


def parts(op: str, result: Any) -> Parts:
    """The arrays in a result, whatever their shapes."""
    if op not in _KEYS:
        return {"result": _numbers("result", result)}
    if not isinstance(result, Mapping) or any(key not in result for key in _KEYS[op]):
        raise Malformed(f"the result must be an object with the keys {' and '.join(_KEYS[op])}")
    named = {key: result[key] for key in _KEYS[op]}
    if _KEYS[op] == LAYERED:
        if not all(isinstance(layers, list) for layers in named.values()):
            raise Malformed("weights and biases must be lists with one entry a layer")
        named = {f"{key}[{k}]": layer for key, layers in named.items() for k, layer in enumerate(layers)}
    return {name: _numbers(name, value) for name, value in named.items()}


def _numbers(name: str, value: Any) -> Array:
    if isinstance(value, np.ndarray):
        return value.astype(float)
    try:
        cells = np.array(value, dtype=object)
        flat = [np.nan if cell in _NOT_NUMBERS else cell for cell in cells.ravel().tolist()]
        if all(isinstance(cell, int | float) and not isinstance(cell, bool) for cell in flat):
            return np.array(flat, float).reshape(cells.shape)
    except (ValueError, OverflowError):
        pass
    raise Malformed(f"{name} is not a rectangular array of real numbers")


def restore(found: Parts, like: Parts) -> Parts:
    """`found` with the axes of length 1 of `like`: MATLAB drops them, and R's %*% adds one.

    Nothing is transposed, so a row never passes for a column.
    """

    def restored(array: Array, right: Array) -> Array:
        differs_by_axes = array.ndim != right.ndim and array.squeeze().shape == right.squeeze().shape
        return array.reshape(right.shape) if differs_by_axes else array

    return {name: restored(array, like.get(name, array)) for name, array in found.items()}


def shapes(found: Parts) -> dict[str, tuple[int, ...]]:
    """The shape of each part."""
    return {name: array.shape for name, array in found.items()}


def flat(found: Parts) -> Array:
    """Every number of a result, in one vector."""
    return np.concatenate([np.empty(0), *(part.ravel() for part in found.values())])
