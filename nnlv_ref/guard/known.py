"""Known failures: a file with a case's id, a fault's id or an operation's name on each line."""

from collections.abc import Collection, Iterator

from nnlv_ref.guard.cases import find
from nnlv_ref.guard.diagnosis import KINDS
from nnlv_ref.guard.faults import FAULTS
from nnlv_ref.guard.judge import FAILING, Operations, every_case
from nnlv_ref.guard.mutations import reached_by
from nnlv_ref.guard.options import CheckOptions
from nnlv_ref.guard.protocol import OPERATIONS

_SUGGESTED_RECORD = "nnlv-record.jsonl"


def entries(text: str) -> list[str]:
    """The entries of a file. `#` starts a comment."""
    lines = (line.partition("#")[0].strip() for line in text.splitlines())
    return list(dict.fromkeys(filter(None, lines)))


def mark(operations: Operations, listed: Collection[str]) -> set[str]:
    """Set `known` on each failing case, and return the entries that cover one.

    Faults cover a case only if all those that it takes to explain its answer are listed.
    """
    used = set()
    for op, outcome in operations.items():
        for case in (case for case in outcome["cases"] if case["status"] in FAILING):
            covering = {op, case["id"]}.intersection(listed)
            if all(fault in listed and fault in FAULTS for fault in case["faults"]):
                covering.update(case["faults"])
            case["known"] = bool(covering)
            used |= covering
    return used


def notes(options: CheckOptions, used: Collection[str]) -> Iterator[str]:
    """A case, an operation or a fault known by a symptom goes on covering a wrong answer that changed."""
    if any(entry not in FAULTS or FAULTS[entry].symptom for entry in used):
        command = options.command_line(["--record", _SUGGESTED_RECORD], ["only", "skip", "seed", "accepts"])
        yield (
            f"{options.known_failures} cannot notice when a listed wrong answer changes."
            f" To replace it, run `{command}`, and check with --against {_SUGGESTED_RECORD}."
        )


def stale(operations: Operations, unused: Collection[str], whole: bool) -> dict[str, str]:
    """Of the entries that cover nothing, those that are stale, with the reason.

    An entry for cases that the run left out is not. `whole` says that its operations ran every case.
    """
    ran = {case["id"] for case in every_case(operations)}
    found = {fault for outcome in operations.values() for fault in outcome["faults"]}

    def reason(entry: str) -> str | None:
        if entry in KINDS:
            return "this is a whole kind of mistakes, and covers none; use --record to keep one"
        if entry in FAULTS or entry in OPERATIONS:
            ops = (FAULTS[entry].ops or reached_by(entry)) if entry in FAULTS else [entry]
            tried = whole and set(ops) <= operations.keys()
            return "nothing fails in this way" if tried and entry not in found else None
        if entry in ran:
            return "the case does not fail"
        return None if find(entry) else "no case, fault or operation has this name"

    return {entry: why for entry in unused if (why := reason(entry))}
