"""A record of an implementation's answers.

The file is a header and then a line a case, in the order of their ids: the protocol's answer, with
`"wrong": true` on those that fail.
"""

import json
import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from nnlv_ref.guard.answers import Answer, Answers, parse
from nnlv_ref.guard.cases.case import Case
from nnlv_ref.guard.judge import FAILING, Operations, every_case
from nnlv_ref.guard.options import Check
from nnlv_ref.guard.protocol import operation_of
from nnlv_ref.support.errors import InputError
from nnlv_ref.support.files import plain

FORMAT = "nnlv-record/1"
# The options that decide which cases there are and what is right, with their types.
SETTINGS: dict[str, Any] = {
    "seed": int,
    "precision": str,
    "accepts": list,
    "rtol": int | float,
    "atol": int | float,
    "convention": list,
}
_DIGITS = 13  # enough for every tolerance, and few enough that round-off seldom shows in a diff
_INCIDENTAL = re.compile(r" \(line \d+\)| at 0x[0-9a-fA-F]+")  # in an error's text


@dataclass(frozen=True)
class RecordedAnswer:
    """What a case got, and the line that says so."""

    answer: Answer
    wrong: bool
    line: str


@dataclass(frozen=True)
class Record:
    """The options that it was made with, and an entry for each case's id."""

    settings: dict[str, Any]
    entries: dict[str, RecordedAnswer]

    @property
    def text(self) -> str:
        lines = [self.entries[case_id].line for case_id in sorted(self.entries)]
        return "\n".join([json.dumps({"format": FORMAT} | self.settings), *lines]) + "\n"


def settings_of(options: Check) -> dict[str, Any]:
    """What a record's header holds."""
    return {
        "seed": options.seed,
        "precision": options.precision,
        "accepts": sorted(set(options.accepts)),
        "rtol": options.bar.rtol,
        "atol": options.bar.atol,
        "convention": sorted(set(options.convention)),
    }


def with_settings(options: Check, record: Record) -> Check:
    """The options, with the record's in place of those that were not given."""
    unset = [name for name in SETTINGS if getattr(options, name) in (getattr(Check, name), [])]
    return replace(options, **{name: record.settings[name] for name in unset})


def loaded(path: Path, text: str) -> Record:
    """The record in a file's text."""
    first, *lines = text.strip().split("\n")
    try:
        header = json.loads(first)
    except (ValueError, RecursionError):
        header = None
    if not isinstance(header, dict) or header.get("format") != FORMAT:
        raise InputError(f"{path}: this is not a record; --record writes one, and overwrites nothing else")
    header.setdefault("convention", [])  # release 0.2 had none
    for name, kind in SETTINGS.items():
        if not isinstance(header.get(name), kind):
            raise InputError(f"{path}, line 1: {name} is missing or damaged; record again")
    entries = {}
    for number, line in enumerate(map(str.strip, lines), 2):
        case_id, answer = parse(line)
        if line and (case_id is None or case_id in entries or (answer.error and not answer.raised)):
            raise InputError(
                f"{path}, line {number}: this is not one case's answer; is it left from a merge?"
            )
        if case_id:
            entries[case_id] = RecordedAnswer(answer, '"wrong":true' in line.replace(" ", ""), line)
    if not entries:
        raise InputError(f"{path}: the record holds no answers")
    return Record({name: header[name] for name in SETTINGS}, entries)


def renewed(
    options: Check, earlier: Record | None, cases: Sequence[Case], answers: Answers, operations: Operations
) -> Record:
    """The record of a run. Operations that it left out keep their entries."""
    old = earlier.entries if earlier else {}
    kept = {case_id: one for case_id, one in old.items() if operation_of(case_id) not in operations}
    if kept and earlier and earlier.settings != settings_of(options):
        raise InputError(
            f"{options.record}: it holds other operations, under other options; record all, or delete it"
        )
    statuses = {shown["id"]: shown["status"] for shown in every_case(operations)}
    new = {case.id: entry(case, answers[case.id], statuses[case.id]) for case in cases}
    return Record(settings_of(options), kept | new)


def accept_all(operations: Operations, answers: Answers) -> list[str]:
    """Set `known` on each failing case that can be recorded. A crash or a hang cannot, and is a problem."""
    failing = [shown for shown in every_case(operations) if shown["status"] in FAILING]
    for shown in failing:
        answer = answers[shown["id"]]
        shown["known"] = answer.raised or not answer.error
    unanswered = sum(not shown["known"] for shown in failing)
    return [f"{unanswered} cases got no answer to record: mend them, or use --skip."] if unanswered else []


def entry(case: Case, answer: Answer, status: str) -> RecordedAnswer:
    """What to record of an answer."""
    fields: dict[str, Any] = {"id": case.id}
    if status in FAILING:
        fields["wrong"] = True
    if status == "unsupported":
        fields["unsupported"] = True
    elif answer.error:
        fields["error"] = lasting(answer.error)
    else:
        if answer.changed:
            fields["changed"] = answer.changed
        fields["result"] = _shortened(plain(shallow(answer.result)))
    line = json.dumps(fields, separators=(",", ":"))
    return RecordedAnswer(parse(line)[1], status in FAILING, line)


def lasting(error: str) -> str:
    """An error's text without what an unrelated edit, or another run, changes."""
    return _INCIDENTAL.sub("", error)


def shallow(value: Any, depth: int = 6) -> Any:
    """An answer without the nesting that no result has and that could overflow a writer's stack."""
    if isinstance(value, dict):
        return {key: shallow(item, depth - 1) for key, item in value.items()} if depth else "..."
    if isinstance(value, list):
        return [shallow(item, depth - 1) for item in value] if depth else "..."
    return value


def _shortened(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: _shortened(value[key]) for key in sorted(value)}
    if isinstance(value, list):
        return list(map(_shortened, value))
    return float(f"{value:.{_DIGITS}g}") + 0.0 if isinstance(value, float) else value
