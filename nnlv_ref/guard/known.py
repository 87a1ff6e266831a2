"""Known failures: a file with a case's id, a fault's id or an operation's name on each line."""

from collections.abc import Mapping
from typing import Any

from nnlv_ref.guard.cases import find
from nnlv_ref.guard.faults import FAULTS
from nnlv_ref.guard.protocol import OPERATIONS

FAILING = ("failed", "errored")


def entries(text: str) -> list[str]:
    """The entries of a file. `#` starts a comment."""
    lines = (line.partition("#")[0].strip() for line in text.splitlines())
    return list(dict.fromkeys(filter(None, lines)))


def mark(operations: Mapping[str, Any], listed: list[str], whole: bool) -> dict[str, str]:
    """Set `known` on each failing case, and return the entries that are stale, with the reason.

    An entry for cases that the run left out is not stale. `whole` says that its operations ran every case.
    """
    used, ran = set(), set()
    for op, outcome in operations.items():
        for case in outcome["cases"]:
            ran.add(case["id"])
            if case["status"] in FAILING:
                covering = {op, case["id"], *case["faults"]}.intersection(listed)
                case["known"] = bool(covering)
                used |= covering

    def staleness(entry: str) -> str | None:
        if entry in FAULTS or entry in OPERATIONS:
            ops = FAULTS[entry].ops if entry in FAULTS else [entry]
            return "nothing fails in this way" if whole and set(ops) <= operations.keys() else None
        if entry in ran:
            return "the case does not fail"
        return None if find(entry) else "no case, fault or operation has this name"

    return {entry: reason for entry in listed if entry not in used and (reason := staleness(entry))}
