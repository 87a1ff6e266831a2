"""A whole check: choose the cases, get the answers, judge them, and say whether the run passes."""

import shlex
from collections.abc import Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from itertools import groupby
from pathlib import Path
from typing import Any

from nnlv_ref.guard import record, routes
from nnlv_ref.guard.cases import find, seed_of
from nnlv_ref.guard.cases.case import Case
from nnlv_ref.guard.diagnosis import KINDS
from nnlv_ref.guard.expected import compute, quietly, right_result, tolerance
from nnlv_ref.guard.faults import FAULTS
from nnlv_ref.guard.judge import FAILING, Judge, Operations, every_case
from nnlv_ref.guard.mutations import reached_by
from nnlv_ref.guard.options import CheckOptions
from nnlv_ref.guard.process import FLOOD
from nnlv_ref.guard.protocol import METHODS, MINIMISATIONS, OPERATIONS, PIPELINE, Answers
from nnlv_ref.guard.record import Record
from nnlv_ref.guard.routes import Transcript
from nnlv_ref.support.files import envelope, plain, read_file, write_files
from nnlv_ref.support.messages import InputError, blame

_SUGGESTED_RECORD = "nnlv-record.jsonl"


def export(options: CheckOptions, path: Path) -> int:
    """Write the requests to a file, and return how many there are."""
    options, _ = _with_record(options, _files(options)[1])
    chosen = options.select()
    _write(path, "--export", "".join(case.request for case in chosen))
    return len(chosen)


def check(options: CheckOptions) -> dict[str, Any]:
    """The content of check.json. With `record`, a run that passes also writes that file."""
    if sum(map(bool, (options.module, options.command, options.answers))) != 1:
        raise InputError("name one implementation: a module, a command or a file of answers")
    files, texts = _files(options)
    options, earlier = _with_record(options, texts)
    if exported := options.answers:
        options = options if options.against else _without_newer(options, texts[exported])
        options = replace(options, seed=options.seed or seed_of(texts[exported]))
        chosen = options.select()
        transcript = routes.from_file(exported, texts[exported], chosen)
    else:
        chosen = options.select()
        transcript = _ask(options, chosen)

    by_op = {op: list(group) for op, group in groupby(chosen, lambda case: case.op)}
    judge = Judge(options.bar, in_python=bool(options.module))
    operations = {op: judge(cases, transcript.answers) for op, cases in by_op.items()}
    problems = [*transcript.problems, *_problems(options, transcript, by_op, operations)]
    notes = transcript.notes
    if count := transcript.ignored:
        notes.append(f"Ignored {count} lines that are not answers. The first: {transcript.first_ignored}")
    stale: dict[str, str] = {}
    if earlier and options.against:
        for op, cases in by_op.items():
            record.mark_unchanged(earlier, cases, transcript.answers, operations[op], options.bar)
        problems += record.not_run(options, earlier, operations)
    elif options.record:
        problems += record.accept_all(operations, transcript.answers)
    else:
        listed = texts[options.known_failures] if options.known_failures else ""
        advice, stale = _mark_listed(options, listed, operations)
        notes += advice
    for op, outcome in operations.items():
        _add_example(outcome, by_op[op], transcript.answers, options)
    if earlier and options.against:
        notes += record.advice(options, earlier, operations)
    notes += _declaration(options, operations)

    passed = not problems and not any(outcome["new_failures"] for outcome in operations.values())
    if options.record:
        renewed = record.renewed(options, earlier, transcript.answers, operations)
        notes.append(_store(options, options.record, renewed) if passed else "Nothing was recorded.")
    inputs = {str(path): content for path, content in files.items()}
    inputs["requests"] = "".join(case.request for case in chosen).encode()
    return envelope("nnlv-check/1", options.seed, inputs) | {
        "implementation": shlex.join(options.route[1:]),
        "passed": passed,
        "recorded": bool(options.record) and passed,
        **record.settings_of(options),
        "problems": list(dict.fromkeys(problems)),
        "notes": list(dict.fromkeys(notes)),
        "stale": stale,
        "left_out": [op for op in OPERATIONS if op not in operations],
        "stderr": transcript.stderr,
        "operations": operations,
    }


def _files(options: CheckOptions) -> tuple[dict[Path, bytes], dict[Path, str]]:
    """The bytes and the text of what the options name, and of any file that --record would replace."""
    replaced = options.record if options.record and options.record.exists() else None
    named = (options.answers, options.known_failures, options.against, replaced)
    files = {}
    for path in filter(None, named):
        with blame(path):
            files[path] = read_file(path, FLOOD)
        if b"\0" in files[path]:
            raise InputError(f"{path}: this is not UTF-8 text; if it is UTF-16, save it again as UTF-8")
    return files, {path: content.decode("utf-8-sig", errors="replace") for path, content in files.items()}


def _write(path: Path, option: str, text: str) -> None:
    if path.exists() and not path.is_file():
        raise InputError(f"{path}: {option} needs an ordinary file")
    write_files(path.resolve().parent, {path.resolve().name: text})


def _with_record(options: CheckOptions, texts: Mapping[Path, str]) -> tuple[CheckOptions, Record | None]:
    """The record that is checked against or replaced. The first supplies the options that were not given."""
    replaced = None
    if options.record and texts.get(options.record, "").strip():
        replaced = record.loaded(options.record, texts[options.record])
    if not options.against:
        return options, replaced
    earlier = record.loaded(options.against, texts[options.against])
    if not options.record:
        options = _without_newer(options, texts[options.against])
    with blame(options.against):
        return record.with_settings(options, earlier), earlier


def _without_newer(options: CheckOptions, text: str) -> CheckOptions:
    """The options without the operations of releases later than a file, unless they are asked for by name."""
    held = {op for op in OPERATIONS if f'"{op}/' in text or f'"{op}\\/' in text}
    lacking = [op for added in (PIPELINE, METHODS) if held.isdisjoint(added) for op in added]
    unasked = [op for op in lacking if op not in (*options.require, *options.skip)]
    return options if options.only or options.case else replace(options, skip=[*options.skip, *unasked])


def _ask(options: CheckOptions, chosen: Sequence[Case]) -> Transcript:
    """The implementation's answers. The wait for them is spent working out the right ones."""
    meanwhile = ThreadPoolExecutor(1)
    meanwhile.map(lambda case: tolerance(case, options.bar), (one for one in chosen if one.op not in METHODS))
    try:
        if options.module:
            return routes.from_module(options.module, chosen, options.timeout, options.python)
        return routes.Session(options.command, options.timeout).run(chosen)
    finally:
        meanwhile.shutdown(cancel_futures=True)


def _store(options: CheckOptions, path: Path, renewed: Record) -> str:
    """Write the record, and say so."""
    _write(path, "--record", renewed.text)
    wrong = sum(renewed.answer(case_id).wrong for case_id in renewed.lines)
    command = options.command_line(["--against", str(path)], ["only", "skip"])
    recorded = f"Recorded {len(renewed.lines)} cases, {wrong} of them wrong."
    return f"{recorded} To check later code against them: {command}"


def _add_example(
    outcome: dict[str, Any], cases: Sequence[Case], answers: Answers, options: CheckOptions
) -> None:
    """Give each failing case its replay, count the new ones, and show the plainest."""
    failing = [(case, shown) for case, shown in zip(cases, outcome["cases"]) if shown["status"] in FAILING]
    for case, shown in failing:
        shown["replay"] = options.command_line(["--case", case.id], ["against"])
        if case.op in MINIMISATIONS:  # these are judged together
            shown["replay"] = options.command_line(["--only", case.op], ["against", "seed", "accepts"])
    outcome["new_failures"] = sum(not shown["known"] for _, shown in failing)
    outcome["example"] = None
    if not failing:
        return

    def obscurity(pair: tuple[Case, dict[str, Any]]) -> tuple[bool, ...]:
        case, shown = pair
        return shown["known"], not answers[case.id].run, shown["status"] == "errored", bool(case.relation)

    case, shown = min(failing, key=obscurity)
    right = plain(right_result(case))
    if case.op == "block_bootstrap":
        right = "rows of blocks of consecutive indices, with starts uniform on 0..n - block"
    elif case.op in METHODS and case.truth:
        right = "states as near to the data as the reference's, and the fit to their differences"
    elif case.op in METHODS:
        with quietly():
            nearest = compute(case, tuple(outcome.get("nearest", {}).items()))
        right = plain({name: value for name, value in nearest.items() if name != "matched"})
    actual = plain(record.shallow(answers[case.id].result))
    outcome["example"] = shown | {"input": plain(case.args), "expected": right, "actual": actual}


def _problems(
    options: CheckOptions, transcript: Transcript, by_op: Mapping[str, Sequence[Case]], operations: Operations
) -> Iterator[str]:
    for kind, ids in [("an unknown", transcript.unknown), ("a repeated", transcript.repeated)]:
        if ids:
            yield f"Answers with {kind} id: {len(ids)}, the first being {ids[0]}."
    for op in options.require:
        due = [shown for case, shown in zip(by_op[op], operations[op]["cases"]) if not case.undetermined]
        declined = [shown["id"] for shown in due if shown["status"] == "unsupported"]
        if declined:
            share = f"{len(declined)} of {len(due)}"
            yield f"{op} is required, but declined {share} cases, such as {declined[0]}."
    if not any(outcome["counts"]["passed"] + outcome["counts"]["failed"] for outcome in operations.values()):
        yield "Nothing was checked: no case got a result."


def _declaration(options: CheckOptions, operations: Operations) -> Iterator[str]:
    """How to pass with the valid conventions that were found."""
    found = [name for outcome in operations.values() if outcome["example"] for name in outcome["conventions"]]
    if not found:
        return
    try:
        declared = replace(options, convention=sorted({*options.convention, *found}))
    except InputError:  # the operations keep to rival conventions
        return
    command = declared.command_line([], ["only", "skip", "seed", "accepts"])
    yield f"A valid convention can be declared, and the answers are then judged by it: {command}"


def _mark_listed(
    options: CheckOptions, text: str, operations: Operations
) -> tuple[list[str], dict[str, str]]:
    """Set `known` on the failing cases that a list covers. Return any advice, and the stale entries.

    An entry is a case's id, a fault's id or an operation's name.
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
