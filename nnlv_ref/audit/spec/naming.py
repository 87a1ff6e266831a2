"""Names in a spec."""

from collections.abc import Iterable
from difflib import get_close_matches

from nnlv_ref.support.errors import InputError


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
