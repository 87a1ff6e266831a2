"""Known failures: a file with a case's id, a fault's id or an operation's name on each line."""

from nnlv_ref.guard.cases import find
from nnlv_ref.guard.diagnosis import KINDS
from nnlv_ref.guard.faults import FAULTS
from nnlv_ref.guard.judge import FAILING, Operations, every_case
from nnlv_ref.guard.mutations import reached_by
from nnlv_ref.guard.options import CheckOptions
from nnlv_ref.guard.protocol import OPERATIONS

_SUGGESTED_RECORD = "nnlv-record.jsonl"


def apply(options: CheckOptions, text: str, operations: Operations) -> tuple[list[str], dict[str, str]]:
    """Set `known` on each failing case. Return any advice, and the stale entries with their reasons.

    Faults cover a case only if all those that it takes to explain its answer are listed.
    """
    listed = list(filter(None, (line.partition("#")[0].strip() for line in text.splitlines())))
    used = set()
    for op, outcome in operations.items():
        for case in (case for case in outcome["cases"] if case["status"] in FAILING):
            covering = {op, case["id"]}.intersection(listed)
            if all(fault in listed and fault in FAULTS for fault in case["faults"]):
                covering.update(case["faults"])
            case["known"] = bool(covering)
            used |= covering
    reasons = {
        entry: _why_stale(entry, operations, not options.case) for entry in listed if entry not in used
    }
    stale = {entry: reason for entry, reason in reasons.items() if reason}
    if all(entry in FAULTS and not FAULTS[entry].symptom for entry in used):  # mutations pin every digit
        return [], stale
    command = options.command_line(["--record", _SUGGESTED_RECORD], ["only", "skip", "seed", "accepts"])
    advice = f"To replace it, run `{command}`, and check with --against {_SUGGESTED_RECORD}."
    return [f"{options.known_failures} cannot notice when a listed wrong answer changes. {advice}"], stale


def _why_stale(entry: str, operations: Operations, whole: bool) -> str | None:
    """An entry for cases that the run left out is not stale. `whole` says that operations ran every case."""
    if entry in KINDS:
        return "this is a whole kind of mistakes, and covers none; use --record to keep one"
    if entry in FAULTS or entry in OPERATIONS:
        ops = (FAULTS[entry].ops or reached_by(entry)) if entry in FAULTS else [entry]
        found = any(entry in outcome["faults"] for outcome in operations.values())
        return "nothing fails in this way" if whole and set(ops) <= operations.keys() and not found else None
    if any(entry == case["id"] for case in every_case(operations)):
        return "the case does not fail"
    return None if find(entry) else "no case, fault or operation has this name"
