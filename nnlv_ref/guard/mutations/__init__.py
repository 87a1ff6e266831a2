"""Mutations: small edits to the oracle's text, each of which gives it one mistake or one other convention.

They are read from this folder's text files, whose format docs/diagnosis.md describes.
"""

import ast
import inspect
import re
from collections.abc import Callable, Collection, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cache, lru_cache
from importlib.resources import files
from types import FunctionType
from typing import Any

import numpy as np

from nnlv_ref.guard.cases.case import Case
from nnlv_ref.guard.expected import oriented
from nnlv_ref.guard.oracle import ORACLE, Implementation, methods, operations
from nnlv_ref.guard.protocol import OPERATIONS
from nnlv_ref.support.arrays import Array

_TOPICS = ("model", "solvers", "fits", "scoring", "networks", "methods")
_TITLE = re.compile(r"(?P<says>.*?)(?: \[(?P<fault>[a-z0-9-]+)\])?")
_BRACES = re.compile(r"\{(.+)\}")
AMOUNT = re.compile(r"\bAMOUNT\b")


@dataclass(frozen=True)
class Mutation:
    """What a mistake `says` to the user, the `stage` of the methods that it is in, and its edits.

    Each of `replacements` is old text and new. Each of `insertions` is a function's name, and an assignment
    that changes one of its variables. `amount` is a number in them that is still to be measured, or has
    been. The protocol accepts an `allowed` mutation, and a user may declare a `convention` by that name.
    """

    says: str
    stage: str
    replacements: tuple[tuple[str, str], ...] = ()
    insertions: tuple[tuple[str, str], ...] = ()
    amount: float | None = None
    fault: str | None = None
    convention: str | None = None
    allowed: bool = False
    general: bool = False  # one of the `alterations`


def _paragraphs(name: str) -> Iterator[tuple[str, list[str]]]:
    """A file's paragraphs without their comments, each with the heading that it stands under."""
    heading = ""
    for paragraph in files(__package__).joinpath(f"{name}.txt").read_text(encoding="utf-8").split("\n\n"):
        lines = [line for line in paragraph.splitlines() if not line.startswith("# ")]
        if paragraph.startswith("## "):
            heading = lines[0].removeprefix("## ")
        elif lines:
            yield heading, lines


def _parsed(stage: str, title: str, lines: list[str]) -> Mutation:
    parts = _TITLE.fullmatch(title)
    assert parts
    old = [line[2:] for line in lines if line.startswith("-")]
    new = [line[2:] for line in lines if line.startswith("+")]
    insertions = [line[2:].partition(": ")[::2] for line in lines if line.startswith("@")]
    conventions = [line.removeprefix("convention ") for line in lines if line.startswith("convention ")]
    return Mutation(
        says=parts["says"],
        stage=stage,
        replacements=tuple(zip(old, new, strict=True)),
        insertions=tuple(insertions),
        fault=parts["fault"],
        convention=conventions[0] if conventions else None,
        allowed="allowed" in lines,
    )


def _with_amounts(stage: str, title: str, lines: list[str]) -> Iterator[Mutation]:
    """A title with {1|2} gives a mutation for each number. With {~1}, the number is measured, from 1."""
    braces = _BRACES.search(title)
    if not braces:
        yield _parsed(stage, title, lines)
        return
    for choice in braces[1].split("|"):
        if choice.startswith("~"):
            yield replace(_parsed(stage, title.replace(braces[0], "{}"), lines), amount=float(choice[1:]))
        else:
            in_words = choice.replace("np.", "").replace("**", "^").replace(" * ", " ").strip('"')
            yield _parsed(stage, title.replace(braces[0], in_words), [AMOUNT.sub(choice, x) for x in lines])


@cache
def mistakes() -> list[Mutation]:
    """Those that were written one by one."""
    paragraphs = [paragraph for topic in _TOPICS for paragraph in _paragraphs(topic)]
    return [one for stage, (title, *lines) in paragraphs for one in _with_amounts(stage, title, lines)]


@cache
def alterations() -> list[Mutation]:
    """A wrong sign, factor or index in a quantity: each such alteration of each quantity that it suits."""
    found: list[Mutation] = []
    ways = list(_paragraphs("alterations"))
    for stage, quantities in _paragraphs("quantities"):
        for place, kinds, words in (map(str.strip, line.split("|")) for line in quantities):
            function, variable = place.split(".")
            for _, (title, formula) in (way for way in ways if way[0] in ("any", *kinds.split())):
                assignment = f"@ {function}: {variable} = {formula.replace('VALUE', variable)}"
                found += _with_amounts(stage, title.replace("VALUE", words), [assignment])
    return [replace(mutation, general=True) for mutation in found]


def conventions() -> dict[str, Mutation]:
    """Those that a user may declare, by name."""
    return {mutation.convention: mutation for mutation in mistakes() if mutation.convention}


def declared(names: Collection[str]) -> list[Mutation]:
    """The conventions with these names. Those of the bootstrap are no mutations."""
    return [conventions()[name] for name in sorted(set(names)) if name in conventions()]


# What mutations may call, where a mistake takes more than an expression.


def times(x: Any, index: Any, factor: float) -> Array:
    """A copy with some entries multiplied."""
    copy = np.array(x, float)
    copy[index] *= factor
    return copy


def euler(f: Callable[[Array], Array], u0: Array, t: Array, parts: int = 1) -> Array:
    """Euler's method, in so many steps to an interval."""
    run = [u0]
    for h in np.repeat(np.diff(t) / parts, parts):
        run.append(run[-1] + h * f(run[-1]))
    return np.array(run[::parts])


def in_turn(f: operations.Field, t: float, u: Array, h: float, updated: bool) -> Array:
    """A step for one species at a time, with the others frozen at their old or `updated` values."""
    new = u.copy()
    for i, own in enumerate(np.eye(len(u))):
        start = new if updated else u
        new[i] = operations.rk4_step(lambda t, u: f(t, u) * own, t, start, h)[i]  # noqa: B023
    return new


_FUNCTIONS = {name: value for name, value in ORACLE.items() if isinstance(value, FunctionType)}


@cache
def _sources() -> dict[str, str]:
    text = inspect.getsource(operations) + inspect.getsource(methods)
    return {name: source for source, name in re.findall(r"(?m)^(def (\w+)\(.*\n(?:[ )].*\n|\n)*)", text)}


def _inserted(source: str, assignment: str) -> str:
    """The function, with an assignment as soon as its variable has a value. `result` is what it returns."""
    variable = assignment.partition(" =")[0]
    if variable == "result":
        return re.sub(r"(?m)^( +)return (.*)", rf"\1result = \2; {assignment}\n\1return result", source)
    signature, arrow, body = source.partition(" -> ")
    if re.search(rf"\b{variable}:", signature):
        return signature + arrow + body.replace(":\n", f":\n    {assignment}\n", 1)
    first_assignment = rf"(?m)^ +(\w+, )*{variable}(, \w+)* = [^#\n]*"
    return re.sub(first_assignment, lambda line: f"{line[0]}; {assignment}", source, count=1)


def edited(mutations: Sequence[Mutation]) -> dict[str, str]:
    """The new text of each function that changes. Raises LookupError if an edit finds no text."""
    sources = dict(_sources())
    for k, mutation in enumerate(mutations):
        for old, new in mutation.replacements:
            holders = [name for name, source in sources.items() if old in source]
            if not holders:
                raise LookupError(old)
            for name in holders:
                sources[name] = sources[name].replace(old, AMOUNT.sub(f"AMOUNTS[{k}]", new))
        for name, assignment in mutation.insertions:
            before = sources[name]
            sources[name] = _inserted(before, AMOUNT.sub(f"AMOUNTS[{k}]", assignment))
            if sources[name] == before:
                raise LookupError(assignment)
    return {name: source for name, source in sources.items() if source != _sources()[name]}


@lru_cache(maxsize=64)
def _built(mutations: tuple[Mutation, ...]) -> Implementation:
    """Every function is made anew, so that it calls the edited ones and not the oracle's own."""
    implementation = ORACLE | {"times": times, "euler": euler, "in_turn": in_turn}
    for name, function in _FUNCTIONS.items():
        implementation[name] = FunctionType(function.__code__, implementation, name, function.__defaults__)
    exec("\n".join(edited(mutations).values()), implementation)
    return implementation


def mutant(case: Case, mutations: Sequence[Mutation] = ()) -> Implementation:
    """The oracle after these mutations, and those of the conventions that a case is judged under."""
    applied = [*declared(case.conventions), *mutations]
    implementation = _built(tuple(replace(mutation, amount=None) for mutation in applied))
    implementation["AMOUNTS"] = [mutation.amount for mutation in applied]
    return implementation


def under(case: Case, names: Collection[str]) -> Case:
    """A case for code that declares these conventions. It gets the same model, with A written its way."""
    if not names:
        return case
    case = replace(case, conventions=tuple(sorted(set(names))))
    case = replace(case, oracle=mutant(case))
    if "A" not in case.args:
        return case
    A = case.args["A"]
    return replace(case, args=case.args | {"A": oriented(case, A).astype(A.dtype) + 0})


@cache
def _called_by(name: str) -> set[str]:
    """A function, and all those that it calls in turn."""
    used = {node.id for node in ast.walk(ast.parse(_sources()[name])) if isinstance(node, ast.Name)}
    return {name}.union(*map(_called_by, used & _FUNCTIONS.keys()))


def functions(mutation: Mutation) -> set[str]:
    """Those that a mutation edits."""
    olds = [old for old, _ in mutation.replacements]
    replaced = {name for old in olds for name, source in _sources().items() if old in source}
    return replaced | {name for name, _ in mutation.insertions}


def acts_on(mutation: Mutation, op: str) -> bool:
    """Whether a mutation edits anything that an operation runs."""
    return op in _FUNCTIONS and bool(functions(mutation) & _called_by(op))


def reached_by(fault: str) -> list[str]:
    """The operations that run one of a known fault's mutations."""
    return [op for op in OPERATIONS if any(acts_on(one, op) for one in mistakes() if one.fault == fault)]
