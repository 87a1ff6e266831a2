"""Arithmetic in a spec, through simpleeval with everything but numbers, names and calls taken out."""

import ast
import operator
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
_NODES = (ast.BinOp, ast.Call, ast.UnaryOp)


@lru_cache(maxsize=4096)
def _parse(text: str) -> ast.expr:
    if len(text) > LONGEST:
        raise InputError(f"an expression has at most {LONGEST} characters")
    # Python keeps the word "lambda" for itself, and papers like it as a parameter.
    try:
        return ast.parse(text.strip().replace("lambda", "\N{GREEK SMALL LETTER LAMDA}"), mode="eval").body
    except (SyntaxError, ValueError, RecursionError, MemoryError) as error:
        raise InputError(f"{text!r} is neither a number nor an expression") from error


def _name(node: ast.Name) -> str:
    return node.id.replace("\N{GREEK SMALL LETTER LAMDA}", "lambda")


def names_in(text: str) -> set[str]:
    """The names that an expression uses."""
    return {_name(node) for node in ast.walk(_parse(text)) if isinstance(node, ast.Name)}


def evaluate(
    text: str,
    lookup: Callable[[str], Any],
    functions: Mapping[str, Callable[..., Any]],
    constant: Callable[[float], Any],
) -> Any:
    """The value of `text`. Its numbers pass through `constant`, so none is one of Python's endless integers."""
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


def comparisons(text: str) -> list[tuple[str, str, bool]]:
    """Each link of a chain such as "a < b <= c", as (smaller, larger, strict)."""
    node = _parse(text)
    if not (
        isinstance(node, ast.Compare)
        and all(type(op) in (ast.Lt, ast.LtE, ast.Gt, ast.GtE) for op in node.ops)
    ):
        raise InputError(f"{text!r} must compare with <, <=, > or >=")
    links = []
    for op, (left, right) in zip(node.ops, pairwise(map(ast.unparse, [node.left, *node.comparators]))):
        smaller, larger = (left, right) if isinstance(op, ast.Lt | ast.LtE) else (right, left)
        links.append((smaller, larger, isinstance(op, ast.Lt | ast.Gt)))
    return links
