"""The oracle with mutations applied: an implementation that has just those mistakes."""

import inspect
import re
from collections.abc import Sequence
from dataclasses import replace
from functools import cache, lru_cache
from types import CodeType, FunctionType
from typing import Any

from nnlv_ref.guard.mutations import helpers
from nnlv_ref.guard.mutations.catalogue import AMOUNT, Mutation
from nnlv_ref.guard.oracle import methods, operations

Implementation = dict[str, Any]  # the oracle's functions and constants, by name


ORACLE: Implementation = vars(operations) | vars(methods)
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
    implementation = vars(helpers) | ORACLE
    for name, function in _FUNCTIONS.items():
        implementation[name] = FunctionType(function.__code__, implementation, name, function.__defaults__)
    exec("\n".join(edited(mutations).values()), implementation)
    return implementation


def mutant(mutations: Sequence[Mutation]) -> Implementation:
    """The oracle after these mutations."""
    if not mutations:
        return ORACLE
    implementation = _built(tuple(replace(mutation, amount=None) for mutation in mutations))
    implementation["AMOUNTS"] = [mutation.amount for mutation in mutations]
    return implementation


def _names(code: CodeType) -> set[str]:
    inner = [constant for constant in code.co_consts if isinstance(constant, CodeType)]
    return set(code.co_names).union(*map(_names, inner))


@cache
def _called_by(name: str) -> set[str]:
    """A function, and all those that it calls in turn."""
    return {name}.union(*map(_called_by, _names(_FUNCTIONS[name].__code__) & _FUNCTIONS.keys()))


def functions(mutation: Mutation) -> set[str]:
    """Those that a mutation edits."""
    olds = [old for old, _ in mutation.replacements]
    replaced = {name for old in olds for name, source in _sources().items() if old in source}
    return replaced | {name for name, _ in mutation.insertions}


def acts_on(mutation: Mutation, op: str) -> bool:
    """Whether a mutation edits anything that an operation runs."""
    return op in _FUNCTIONS and bool(functions(mutation) & _called_by(op))
