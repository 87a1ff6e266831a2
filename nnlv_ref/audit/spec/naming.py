"""Names in a spec."""

import hashlib
import json
from collections.abc import Container, Iterable
from itertools import count
from typing import Any

from nnlv_ref.support.errors import InputError
from nnlv_ref.support.text import closest

MOST_LISTED = 30
HASH_DIGITS = 4
_ANSWERS = {"printed", "standard_errors", "intervals", "p_values", "noise"}


def pick(table: Iterable[str], name: str | None, kind: str) -> str:
    """`name`, checked against the known ones. It may be left out where there is only one."""
    known = list(table)
    if name is not None and name in known:
        return name
    if name is None and len(known) == 1:
        return known[0]
    raise InputError(unknown(known, name, kind))


def unknown(table: Iterable[str], name: str | None, kind: str) -> str:
    """The complaint about a name that is not in the table, or about its lack."""
    known = list(table)
    problem = f"say which {kind}" if name is None else f"unknown {kind} {name!r}"
    listed = ", ".join(known[:MOST_LISTED]) + (", ..." if len(known) > MOST_LISTED else "")
    return f"{problem}{guess(name or '', known)}; there {f'are: {listed}' if known else 'is none'}"


def guess(name: str, known: Iterable[str]) -> str:
    """Such as " (did you mean 'printed'?)", or nothing."""
    likely = closest(name, known)
    return f" (did you mean {likely!r}?)" if likely else ""


def claim_id(paper: str, check: str, keys: dict[str, Any], taken: Container[str]) -> str:
    """An id that survives the reordering of claims, new wording and the mending of a printed number."""
    answers = {key: list(keys[key]) if isinstance(keys[key], dict) else "" for key in keys.keys() & _ANSWERS}
    question = json.dumps(keys | answers, sort_keys=True, default=str)
    stem = f"{paper}.{check}-{hashlib.sha256(question.encode()).hexdigest()[:HASH_DIGITS]}"
    candidates = (f"{stem}-{k}" if k > 1 else stem for k in count(1))
    return next(name for name in candidates if name not in taken)
