"""A record of an implementation's answers, and how a later run differs from it.

The file is a header and then a line a case, in the order of their ids: the protocol's answer, with
`"wrong": true` on those that fail.
"""

import json
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np

from nnlv_ref.guard import estimates, protocol, resampling
from nnlv_ref.guard.cases.case import LARGE, TINY, Case
from nnlv_ref.guard.compare import difference, finite, mismatch, usable
from nnlv_ref.guard.diagnosis.evidence import blown_up
from nnlv_ref.guard.expected import Bar, expected, first_wrong, quietly, read, tolerance
from nnlv_ref.guard.faults.symptoms import fits_single
from nnlv_ref.guard.judge import FAILING, Operations, every_case, totals
from nnlv_ref.guard.options import CheckOptions
from nnlv_ref.guard.protocol import ESTIMATES, MINIMISATIONS, SOLVERS, Answer, Answers, Parts, flat
from nnlv_ref.support.files import plain
from nnlv_ref.support.messages import InputError, counted

FORMAT = "nnlv-record/1"
_DIGITS = 13  # enough for every tolerance, and few enough that round-off seldom shows in a diff
_INCIDENTAL = re.compile(r" \(line \d+\)| at 0x[0-9a-fA-F]+")  # in an error's text
_SEARCH_NOISE = {"fit_trajectory": 1e-2, "fit_network": 0.1}  # of du/dt, between two runs of one search
_WAVERING = ("block_bootstrap", *ESTIMATES, *MINIMISATIONS)  # wrong code gets some of these right by chance
_ERRORS_MOVED = 0.01  # the share by which an optimiser's last digits may move the error of a run


@dataclass(frozen=True)
class Record:
    """The options that it was made with, and each case's line, by id."""

    settings: dict[str, Any]
    lines: dict[str, str]

    def answer(self, case_id: str) -> Answer:
        return protocol.parse(self.lines[case_id])[1]

    @property
    def text(self) -> str:
        lines = [self.lines[case_id] for case_id in sorted(self.lines)]
        return "\n".join([json.dumps({"format": FORMAT} | self.settings), *lines]) + "\n"


def settings_of(options: CheckOptions) -> dict[str, Any]:
    """What a record's header holds: the options that decide which cases there are and what is right."""
    return {
        "seed": options.seed,
        "precision": options.precision,
        "accepts": sorted(set(options.accepts)),
        "rtol": options.bar.rtol,
        "atol": options.bar.atol,
        "convention": sorted(set(options.convention)),
    }


def with_settings(options: CheckOptions, record: Record) -> CheckOptions:
    """The options, with the record's in place of those that were not given."""
    unset = [name for name in record.settings if getattr(options, name) in (getattr(CheckOptions, name), [])]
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
    defaults = settings_of(CheckOptions())
    for name, default in defaults.items():
        if not isinstance(header.get(name), int | float if isinstance(default, float) else type(default)):
            raise InputError(f"{path}, line 1: {name} is missing or damaged; record again")
    entries = {}
    for number, line in enumerate(map(str.strip, lines), 2):
        case_id, answer = protocol.parse(line)
        if line and (case_id is None or case_id in entries or (answer.error and not answer.raised)):
            raise InputError(
                f"{path}, line {number}: this is not one case's answer; is it left from a merge?"
            )
        if case_id:
            entries[case_id] = line
    if not entries:
        raise InputError(f"{path}: the record holds no answers")
    return Record({name: header[name] for name in defaults}, entries)


def renewed(
    options: CheckOptions, earlier: Record | None, answers: Answers, operations: Operations
) -> Record:
    """The record of a run. Operations that it left out keep their lines."""
    old = earlier.lines if earlier else {}
    kept = {
        case_id: line for case_id, line in old.items() if protocol.operation_of(case_id) not in operations
    }
    if kept and earlier and earlier.settings != settings_of(options):
        raise InputError(
            f"{options.record}: it holds other operations, under other options; record all, or delete it"
        )
    new = {one["id"]: _line(one["id"], one["status"], answers[one["id"]]) for one in every_case(operations)}
    return Record(settings_of(options), kept | new)


def accept_all(operations: Operations, answers: Answers) -> list[str]:
    """Set `known` on each failing case that can be recorded. A crash or a hang cannot, and is a problem."""
    failing = [shown for shown in every_case(operations) if shown["status"] in FAILING]
    for shown in failing:
        answer = answers[shown["id"]]
        shown["known"] = answer.raised or not answer.error
    unanswered = sum(not shown["known"] for shown in failing)
    return [f"{unanswered} cases got no answer to record: mend them, or use --skip."] if unanswered else []


def _line(case_id: str, status: str, answer: Answer) -> str:
    """What to record of an answer. An error's text loses what an unrelated edit, or another run, changes."""
    fields: dict[str, Any] = {"id": case_id}
    if status in FAILING:
        fields["wrong"] = True
    if status == "unsupported":
        fields["unsupported"] = True
    elif answer.error:
        fields["error"] = _INCIDENTAL.sub("", answer.error)
    else:
        if answer.changed:
            fields["changed"] = answer.changed
        text = json.dumps(plain(shallow(answer.result)), sort_keys=True)
        fields["result"] = json.loads(text, parse_float=lambda x: float(f"{float(x):.{_DIGITS}g}") + 0.0)
    return json.dumps(fields, separators=(",", ":"))


def shallow(value: Any, depth: int = 6) -> Any:
    """An answer without the nesting that no result has and that could overflow a writer's stack."""
    if isinstance(value, dict):
        return {key: shallow(item, depth - 1) for key, item in value.items()} if depth else "..."
    if isinstance(value, list):
        return [shallow(item, depth - 1) for item in value] if depth else "..."
    return value


@quietly()
def mark_unchanged(
    record: Record, cases: Sequence[Case], answers: Answers, outcome: dict[str, Any], bar: Bar
) -> None:
    """Set `known` on an operation's failing cases that are unchanged, and fail those that are lost."""
    recorded = {case: record.answer(case.id) for case in cases if case.id in record.lines}
    was_wrong = any(one.wrong for one in recorded.values())
    # On singular data, code that is not right gives round-off: a number, an error or, by luck, the answer.
    unsteady = was_wrong or any(one.declined for case, one in recorded.items() if case.undetermined)
    for case, shown in zip(cases, outcome["cases"]):
        before = recorded.get(case)
        if answers[case.id].declined and before and not before.declined:
            message = "lost: declined now, but not in the record"
            shown |= {"status": "errored", "message": message, "faults": [], "known": False}
        elif shown["status"] in FAILING:
            noise = case.undetermined and unsteady and shown["status"] == "failed"
            change = None if noise else _change(case, answers[case.id], before, bar, was_wrong)
            shown["known"] = change is None
            if change:
                shown["message"] += f"; {change}"
    outcome |= totals(outcome["cases"])


def _change(case: Case, now: Answer, before: Answer | None, bar: Bar, was_wrong: bool) -> str | None:
    """How a failing answer differs from the recorded one, if it does."""
    if before is None:
        return "the record lacks this case"
    by_chance = was_wrong and case.op in _WAVERING and not now.error
    if before.declined or not (before.wrong or by_chance):
        return f"in the record it is {'declined' if before.declined else 'right'}"
    as_recorded = protocol.parse(_line(case.id, "failed", now))[1]
    if now.error or before.error:
        same = now.raised and as_recorded.error == before.error
        return None if same else f"the record has {before.error or 'a wrong answer'}"
    if set(now.changed) - set(before.changed):
        return "in the record the call did not overwrite that"
    try:
        found = read(case, now.result)
        if case.relation and not before.wrong and not mismatch(case, found, bar):
            return "in the record it is right"  # an ignored seed, say, is no matter of chance
        moved = _moved(case, found, read(case, before.result), bar)
    except protocol.Malformed:
        moved = None if as_recorded == before else "it is other data"
    return moved and f"changed since the record: {moved}"


def _fit_moved(case: Case, now: Parts, before: Parts, bar: Bar) -> str | None:
    """An optimiser's last digits change with the processor, and so does the end of a long training."""
    if case.traits & {TINY, LARGE} or case.truth:
        return None
    exact = {name: part for name, part in before.items() if name in ("states", "best")}
    allowed = {name: 1e3 * bar.precision.terms * np.abs(part).max() for name, part in exact.items()}
    if moved := difference(case, {name: now[name] for name in exact}, exact, allowed):
        return moved
    states = before.get("states", case.args["u"][: case.args.get("train_rows")])
    gap = estimates.gap(case.oracle, now, before, states, estimates.fitted(case.oracle, before, states))
    if gap > estimates.NEAR:
        return f"its du/dt moved by {gap:.1%}"
    if "rmse" in before and (before["rmse"] < states.max()).all():
        return first_wrong("rmse", now["rmse"], before["rmse"], _ERRORS_MOVED * before["rmse"])
    return None


def _moved(case: Case, now: Parts, before: Parts, bar: Bar) -> str | None:
    same_shapes = protocol.shapes(now) == protocol.shapes(before)
    if case.op == "block_bootstrap" and same_shapes and finite(now) and finite(before):
        same = resampling.alike(np.atleast_2d(now["result"]), np.atleast_2d(before["result"]))
        return None if same else "the indices follow another scheme"
    if fits_single(flat(now)):  # float32's round-off changes with the order of a sum
        bar = replace(bar, single=True)
    if case.op in MINIMISATIONS and usable(case, now) and usable(case, before):
        return _fit_moved(case, now, before, bar)
    if blown_up(case, now) and blown_up(case, before) and case.op in (*SOLVERS, "evaluate"):
        return None
    if case.op in ESTIMATES and usable(case, now) and usable(case, before):
        old = estimates.slopes(case, before)
        change = np.linalg.norm(estimates.slopes(case, now) - old) / (np.linalg.norm(old) or 1)
        return f"its du/dt moved by {change:.1%}" if change > _SEARCH_NOISE[case.op] else None
    if same_shapes:
        if any((np.isfinite(now[name]) != np.isfinite(part)).any() for name, part in before.items()):
            return "other entries are not numbers"
        now = {name: np.nan_to_num(part, posinf=0, neginf=0) for name, part in now.items()}
        before = {name: np.nan_to_num(part, posinf=0, neginf=0) for name, part in before.items()}
    # A wrong answer has round-off of its own size, which may be far above the right answer's.
    allowed = {name: bar.precision.of_wrong * np.abs(part).max(initial=0) for name, part in before.items()}
    growth = max(1, np.abs(flat(before)).max(initial=0) / (np.abs(flat(expected(case))).max() or 1))
    for name, part in tolerance(case, bar).items():
        if name in allowed:
            of_right = part if part.shape == before[name].shape else part.max()
            allowed[name] = allowed[name] + growth * of_right
    return difference(case, now, before, allowed)


def not_run(options: CheckOptions, record: Record, operations: Operations) -> Iterator[str]:
    """Options that differ from the record's could drop its cases without a word."""
    asked = {shown["id"] for shown in every_case(operations)}
    due = [case_id for case_id in record.lines if protocol.operation_of(case_id) in operations]
    missing = [case_id for case_id in due if case_id not in asked]
    if missing and not options.case:
        yield (
            f"{len(missing)} recorded cases, such as {missing[0]}, were not run:"
            " leave --seed, --precision and --accepts to the record."
        )


def advice(options: CheckOptions, record: Record, operations: Operations) -> Iterator[str]:
    """Until it is recorded again, a mended case could go back to its old answer unnoticed."""
    passing = [shown["id"] for shown in every_case(operations) if shown["status"] == "passed"]
    before = [record.answer(case_id) for case_id in passing if case_id in record.lines]
    mended = sum(one.wrong or one.declined for one in before)
    changed = sum(outcome["new_failures"] for outcome in operations.values())
    path = str(options.against)
    if changed and not options.case:
        command = options.command_line(["--record", path], ["only", "skip", "seed", "accepts"])
        yield f"If the change is meant, this records the answers as they are now: {command}"
    elif mended and not options.record and not options.case:
        command = options.command_line(["--against", path, "--record", path], ["only", "skip"])
        yield f"Right now, but not in the record: {counted(mended, 'case')}. To keep them so: {command}"
