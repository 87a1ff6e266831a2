"""Arithmetic in a spec. Its text is parsed and never run: only numbers, names and listed calls are built."""

import ast
import math
import operator
import re
import warnings
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import reduce
from inspect import signature
from itertools import pairwise
from typing import Any

import autograd.numpy as np

from nnlv_ref.support.errors import InputError

Formula = Callable[[Any], Any]  # from whatever gives the names their values, to arrays or intervals
Builder = Callable[..., Formula]  # from a call's arguments, each a formula or a quoted name

LONGEST = 500  # characters
CONSTANTS = {"pi": math.pi}
_OPERATORS: dict[type, Callable[..., Any]] = {
    ast.Add: operator.add,
    ast.Sub: operator.sub,
    ast.Mult: operator.mul,
    ast.Div: operator.truediv,
    ast.Pow: operator.pow,
    ast.UAdd: lambda x: x,
    ast.USub: operator.neg,
}
_SIGNS = {ast.Lt: "<", ast.LtE: "<=", ast.Gt: ">", ast.GtE: ">="}
_LAMBDA = re.compile(r"\blambda\b")  # Python keeps the word for itself, and papers like it as a parameter
_ESCAPED_LAMBDA = re.compile(r"\blambda_\b")


@dataclass(frozen=True)
class Constant:
    """A formula that is one exact number."""

    value: float

    def __call__(self, _: Any) -> Any:
        return np.float64(self.value)


def _numeric(operand: Formula | str) -> Formula:
    if isinstance(operand, str):
        raise InputError(f"wrong number or kind of arguments: {operand!r} stands where a number should")
    return operand


def apply(function: Callable[..., Any], *operands: Formula | str) -> Formula:
    """The formula `function(*operands)`."""
    formulas = [_numeric(operand) for operand in operands]
    match formulas:  # the usual cases are spelt out, since a solver runs them at every step
        case [only]:
            return lambda values: function(only(values))
        case [left, right]:
            return lambda values: function(left(values), right(values))
    return lambda values: function(*(formula(values) for formula in formulas))


def _unary(function: Callable[[Any], Any]) -> Builder:
    return lambda x: apply(function, x)


def _of_several(function: Callable[[Any, Any], Any]) -> Builder:
    return lambda x, *rest: apply(lambda *values: reduce(function, values), x, *rest)


MATHS: dict[str, Builder] = {
    **{name: _unary(getattr(np, name)) for name in ("abs", "exp", "log", "sqrt", "sin", "cos", "tanh")},
    "min": _of_several(np.minimum),
    "max": _of_several(np.maximum),
}


def _parse(text: str) -> tuple[ast.expr, Callable[[ast.expr], str]]:
    """The tree, and how each node is spelt: Python itself drops a number's last zeros, and recodes names."""
    if len(text) > LONGEST:
        raise InputError(f"an expression has at most {LONGEST} characters")
    source = _LAMBDA.sub("lambda_", " ".join(text.split())).replace("\N{MINUS SIGN}", "-").replace("^", "**")
    try:
        with warnings.catch_warnings(action="ignore"):  # Python's advice on its own syntax
            tree = ast.parse(source, mode="eval").body
    except (SyntaxError, ValueError, RecursionError, MemoryError) as error:
        raise InputError(f"{text!r} is neither a number nor an expression") from error

    def spelling(node: ast.expr) -> str:
        return _ESCAPED_LAMBDA.sub("lambda", ast.get_source_segment(source, node) or "")

    return tree, spelling


def names_in(text: str) -> set[str]:
    """The names that an expression uses."""
    tree, spelling = _parse(text)
    return {spelling(node) for node in ast.walk(tree) if isinstance(node, ast.Name)}


def formula(
    text: str,
    named: Callable[[str], Formula],
    calls: Mapping[str, Builder] = MATHS,
    decimal: Callable[[str], Formula] | None = None,
) -> Formula:
    """The formula that `text` spells. `named` gives each name's own formula, or refuses the name.

    Numbers are exact, unless `decimal` gives the formula of those that are neither whole nor a half.
    """
    tree, spelling = _parse(text)

    def build(node: ast.expr) -> Formula | str:
        match node:
            case ast.Constant(value=str() as word):
                return word
            case ast.Constant(value=float() as number) if decimal and number % 1 and number != 0.5:
                return decimal(spelling(node))
            case ast.Constant(value=int() | float() as number) if not isinstance(number, bool):
                return Constant(float(str(number)))  # by way of text, a huge integer becomes inf
            case ast.Name():
                return named(spelling(node))
            case ast.UnaryOp(op=sign) if type(sign) in _OPERATORS:
                return apply(_OPERATORS[type(sign)], build(node.operand))
            case ast.BinOp(op=sign) if type(sign) in _OPERATORS:
                return apply(_OPERATORS[type(sign)], build(node.left), build(node.right))
            case ast.Call(func=ast.Name(id=name), keywords=[]) if name in calls:
                return _call(name, calls[name], [build(argument) for argument in node.args])
        allowed = ", ".join(sorted(calls))
        raise InputError(f"only numbers, names, + - * / ** and these calls are allowed: {allowed}")

    try:
        return _numeric(build(tree))
    except InputError as error:
        raise type(error)(f"{text!r}: {error}") from error
    except RecursionError as error:
        raise InputError(f"{text!r} is nested too deeply") from error


def _call(name: str, builder: Builder, arguments: list[Formula | str]) -> Formula:
    try:
        signature(builder).bind(*arguments)
    except TypeError as error:
        raise InputError(f"wrong number or kind of arguments for {name}") from error
    return builder(*arguments)


def comparisons(text: str) -> list[tuple[str, str, str]]:
    """Each link of a chain such as "a < b <= c", as (left, sign, right)."""
    node, spelling = _parse(text)
    if not (isinstance(node, ast.Compare) and all(type(sign) in _SIGNS for sign in node.ops)):
        raise InputError(f"{text!r} must compare with <, <=, > or >=")
    sides = pairwise(map(spelling, [node.left, *node.comparators]))
    return [(left, _SIGNS[type(sign)], right) for sign, (left, right) in zip(node.ops, sides)]
