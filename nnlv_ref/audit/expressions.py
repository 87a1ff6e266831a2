"""Arithmetic in a spec, through simpleeval with everything but numbers, names and calls taken out."""

import ast
import operator
import re
import warnings
from collections.abc import Callable, Mapping
from functools import lru_cache
from itertools import pairwise
from typing import Any

from simpleeval import InvalidExpression, SimpleEval

from nnlv_ref.errors import InputError

LONGEST = 500  # characters
_OPERATORS = {
    ast.Add: operator.add,
    ast.Sub: operator.sub,
    ast.Mult: operator.mul,
    ast.Div: operator.truediv,
    ast.Pow: operator.pow,
    ast.UAdd: operator.pos,
    ast.USub: operator.neg,
}
_SIGNS = {ast.Lt: "<", ast.LtE: "<=", ast.Gt: ">", ast.GtE: ">="}
_LAMBDA = re.compile(r"\blambda\b")  # Python keeps the word for itself, and papers like it as a parameter
_NODES = (ast.BinOp, ast.Call, ast.UnaryOp)


@lru_cache(maxsize=4096)
def _parse(text: str) -> ast.expr:
    if len(text) > LONGEST:
        raise InputError(f"an expression has at most {LONGEST} characters")
    try:
        with warnings.catch_warnings(action="ignore"):  # Python's advice on its own syntax
            return ast.parse(_LAMBDA.sub("lambda_", " ".join(text.split())), mode="eval").body
    except (SyntaxError, ValueError, RecursionError, MemoryError) as error:
        raise InputError(f"{text!r} is neither a number nor an expression") from error


def _name(node: ast.Name) -> str:
    return "lambda" if node.id == "lambda_" else node.id


def names_in(text: str) -> set[str]:
    """The names that an expression uses."""
    return {_name(node) for node in ast.walk(_parse(text)) if isinstance(node, ast.Name)}


def evaluate(
    text: str,
    lookup: Callable[[str], Any],
    functions: Mapping[str, Callable[..., Any]],
    constant: Callable[[float], Any],
) -> Any:
    """The value of `text`. Its numbers pass through `constant`, so none is an unbounded integer."""
    evaluator = SimpleEval(_OPERATORS, functions)
    evaluator.nodes = {node: evaluator.nodes[node] for node in _NODES} | {
        ast.Name: lambda node: lookup(_name(node)),
        ast.Constant: lambda node: node.value if isinstance(node.value, str) else constant(float(node.value)),
    }
    try:
        return evaluator.eval(text, _parse(text)) + constant(0.0)
    except InvalidExpression as error:
        allowed = ", ".join(sorted(functions))
        raise InputError(
            f"{text!r}: only numbers, names, + - * / ** and these calls are allowed: {allowed}"
        ) from error
    except (TypeError, OverflowError, RecursionError) as error:
        raise InputError(f"{text!r}: wrong number or kind of arguments") from error


def comparisons(text: str) -> list[tuple[str, str, str]]:
    """Each link of a chain such as "a < b <= c", as (left, sign, right)."""
    node = _parse(text)
    if not (isinstance(node, ast.Compare) and all(type(sign) in _SIGNS for sign in node.ops)):
        raise InputError(f"{text!r} must compare with <, <=, > or >=")
    sides = pairwise(map(ast.unparse, [node.left, *node.comparators]))
    return [(left, _SIGNS[type(sign)], right) for sign, (left, right) in zip(node.ops, sides)]
