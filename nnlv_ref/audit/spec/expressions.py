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

import numpy as np

from nnlv_ref.audit.spec.printed import in_plain_signs, remedy
from nnlv_ref.support.messages import InputError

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
_QUOTED = re.compile(r"""('[^']*'|"[^"]*")""")
_COMMENT = re.compile(rf"{_QUOTED.pattern}|(?P<comment>#.*)")
_TERMS = re.compile(r"[*^]|[\s#][-+/\N{MINUS SIGN}]")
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
    return lambda values: function(*[formula(values) for formula in formulas])


def _unary(function: Callable[[Any], Any]) -> Builder:
    return lambda x: apply(function, x)


def _of_several(function: Callable[[Any, Any], Any]) -> Builder:
    return lambda x, *rest: apply(lambda *values: reduce(function, values), x, *rest)


MATHS: dict[str, Builder] = {
    **{name: _unary(getattr(np, name)) for name in ("exp", "log", "sqrt", "sin", "cos", "tanh")},
    "abs": _unary(lambda x: np.maximum(x, -x) if np.iscomplexobj(x) else abs(x)),  # see Equations.jacobian
    "ln": _unary(np.log),
    "min": _of_several(np.minimum),
    "max": _of_several(np.maximum),
}


def _without_comment(match: re.Match[str]) -> str:
    """A comment ends with its line. One that looks like more terms may have been meant as such."""
    if match["comment"] and _TERMS.search(match["comment"]):
        raise InputError(f"{match['comment']!r} would be dropped as a comment: put it outside the quotes")
    return "" if match["comment"] else match[0]


def _parse(text: str) -> tuple[ast.expr, Callable[[ast.expr], str]]:
    """The tree, and how each node is spelt: Python itself drops a number's last zeros, and recodes names."""
    if len(text) > LONGEST:
        raise InputError(f"an expression has at most {LONGEST} characters")
    pieces = _QUOTED.split(_COMMENT.sub(_without_comment, text))
    pieces[::2] = [in_plain_signs(piece).replace("^", "**").replace("·", "*") for piece in pieces[::2]]
    source = " ".join(_LAMBDA.sub("lambda_", "".join(pieces)).split())
    try:
        with warnings.catch_warnings(action="ignore"):  # Python's advice on its own syntax
            tree = ast.parse(source, mode="eval").body
    except (SyntaxError, ValueError, RecursionError, MemoryError) as error:
        advice = "write every product with *, close each bracket, and give only the right-hand side"
        has_names = re.search("[A-Za-z]", text)
        ending = f": {advice}" if has_names else remedy(text)
        raise InputError(f"{text!r} is neither a number nor an expression{ending}") from error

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

    Numbers are exact, unless `decimal` gives the formula of those that are written with decimals.
    """
    tree, spelling = _parse(text)

    def build(node: ast.expr) -> Formula | str:
        match node:
            case ast.Constant(value=str() as word):
                return word
            case ast.BinOp(op=ast.Pow(), right=ast.Constant(value=float() as power)) if 2 * power % 1 == 0:
                return apply(pow, build(node.left), Constant(power))  # a square or a root is no estimate
            case ast.Constant(value=float() as number) if decimal and number and spelling(node)[-1] != ".":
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
        advice = "a product such as a(1 - x) needs its *; " if isinstance(node, ast.Call) else ""
        raise InputError(f"{advice}only numbers, names, + - * / ^ and these calls are allowed: {allowed}")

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
