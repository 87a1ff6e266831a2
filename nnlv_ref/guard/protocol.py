"""The protocol: its operations, the lines that answer a request, and the arrays in a result."""

import json
import re
from collections.abc import Mapping
from dataclasses import dataclass, replace
from difflib import SequenceMatcher
from functools import cache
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
_ID = re.compile(r'"id"\s*:\s*"([^"]*)"')
SHOWN = 300  # characters kept of an implementation's own words


class Malformed(ValueError):
    """A result that is not the arrays asked for."""


def operation_of(case_id: str) -> str:
    """The operation that a case's id starts with."""
    return case_id.partition("/")[0]


@dataclass(frozen=True)
class Answer:
    """A `result`, unless the case is `declined` or there is an `error`.

    An error is `raised` when the implementation reported it, instead of crashing or saying nothing.
    A case that the implementation never reached is not `run`.
    """

    result: Any = None
    declined: bool = False
    error: str | None = None
    raised: bool = False
    changed: tuple[str, ...] = ()
    run: bool = True
    wrong: bool = False  # as a record marks it


Answers = Mapping[str, Answer]  # by the id of the case


def parse(line: str) -> tuple[str | None, Answer]:
    """The id that a line answers, if it is an answer, and the answer."""
    if '"id"' not in line:
        return None, Answer()
    # A banner or a prompt with no line feed of its own may come first.
    start = 0 if line.lstrip().startswith("{") else max(line.find('{"'), 0)
    try:
        reply = json.loads(line[start:])
    except (ValueError, RecursionError) as flaw:
        named = _ID.search(line)
        return named and named[1], Answer(error=f"the answer is not valid JSON ({flaw}): {line[:SHOWN]}")
    if not isinstance(reply, dict) or "id" not in reply:
        return None, Answer()
    case_id = reply["id"] if isinstance(reply["id"], str) else json.dumps(reply["id"])
    return case_id, replace(_answer_in(reply, operation_of(case_id)), wrong=reply.get("wrong") is True)


def _answer_in(reply: dict[str, Any], op: str) -> Answer:
    if reply.get("error") is not None:
        return Answer(error=str(reply["error"])[:SHOWN] or "an error with no message", raised=True)
    if reply.get("unsupported") is True:
        if misspelt := near_miss(op, reply.get("offers")):
            error = f"there is no {op}, but there is {misspelt}: rename it, or hide it behind an underscore"
            return Answer(error=error[:SHOWN])
        return Answer(declined=True)
    if "result" not in reply:
        return Answer(error='the answer has no "result", "unsupported" or "error"')
    changed = reply["changed"] if isinstance(reply.get("changed"), list) else []
    return Answer(reply["result"], changed=tuple(map(str, changed)))


# A function whose name was meant to be an operation's would pass as declining it. These are no such slips.
_NO_SLIPS = {"mse", "nrmse", "rmsle", "rk45", "rkf4", "adamw", "nadam", "radam", "algorithm2", "algorithm"}
_SHORT = 4  # letters; most changes to so short a name give another word
_LONG = 8


def _letters(name: str) -> str:
    return name.lower().replace("_", "").replace(".", "")


@cache
def _misspells(name: str, op: str) -> bool:
    """Whether one letter is wrong, missing or out of place, or two in a long name."""
    if name in _NO_SLIPS or (len(name) == len(op) <= _SHORT and sorted(name) != sorted(op)):
        return False
    matched = sum(block.size for block in SequenceMatcher(None, name, op).get_matching_blocks())
    return max(len(name), len(op)) - matched <= (2 if len(op) >= _LONG else 1)


def near_miss(op: str, offered: object) -> str | None:
    """The first of an implementation's function names that nearly matches an operation which it lacks."""
    names = offered if isinstance(offered, list) else []
    helpers = (name for name in names if isinstance(name, str) and name not in OPERATIONS)
    return next((name for name in helpers if _misspells(_letters(name[:SHOWN]), _letters(op))), None)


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
        if all(issubclass(kind, int | float) and kind is not bool for kind in set(map(type, flat))):
            return np.array(flat, float).reshape(cells.shape)
    except (ValueError, OverflowError):
        pass
    raise Malformed(f"{name} is not a rectangular array of real numbers")


def shapes(found: Parts) -> dict[str, tuple[int, ...]]:
    """The shape of each part."""
    return {name: array.shape for name, array in found.items()}


def flat(found: Parts) -> Array:
    """Every number of a result, in one vector."""
    return np.concatenate([np.empty(0), *(part.ravel() for part in found.values())])
