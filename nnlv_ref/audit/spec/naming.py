"""Names in a spec."""

import hashlib
import json
from collections.abc import Container, Iterable
from difflib import get_close_matches
from itertools import count
from typing import Any

from nnlv_ref.support.errors import InputError

HASH_DIGITS = 4
_ANSWERS = {"printed", "standard_errors", "intervals", "p_values", "noise", "explanations"}


def pick(table: Iterable[str], name: str | None, kind: str) -> str:
    """`name`, checked against the known ones. It may be left out where there is only one."""
    known = list(table)
    if name is not None and name in known:
        return name
    if name is None and len(known) == 1:
        return known[0]
    problem = f"say which {kind}" if name is None else f"unknown {kind} {name!r}"
    if len(known) > 20 and name:
        raise InputError(f"{problem}; the closest are: {', '.join(get_close_matches(name, known, 5, 0))}")
    raise InputError(f"{problem}; there {'are: ' + ', '.join(known) if known else 'is none'}")


def claim_id(paper: str, check: str, keys: dict[str, Any], taken: Container[str]) -> str:
    """An id that survives the reordering of claims, new wording and the mending of a printed number."""
    question = json.dumps({key: keys[key] for key in keys.keys() - _ANSWERS}, sort_keys=True, default=str)
    stem = f"{paper}.{check}-{hashlib.sha256(question.encode()).hexdigest()[:HASH_DIGITS]}"
    candidates = (f"{stem}-{k}" if k > 1 else stem for k in count(1))
    return next(name for name in candidates if name not in taken)
