"""check.json -> the words that the terminal, pytest and JUnit show."""

import json
from collections import Counter
from collections.abc import Iterator, Mapping
from typing import Any

from nnlv_ref.support.messages import number

Result = Mapping[str, Any]
_ERROR_LINES = 15  # that are shown from the end of standard error


def brief(value: Any, limit: int = 400) -> str:
    """JSON on one line, cut short if it is long."""
    text = json.dumps(value)
    return text if len(text) <= limit else f"{text[:limit]}... (in full in check.json)"


def tally(*outcomes: Result) -> str:
    """Such as "40 passed, 2 failed, 9 declined (2 known)"."""
    cases = [case for outcome in outcomes for case in outcome["cases"]]
    counts = Counter(case["status"] if case.get("run", True) else "not run" for case in cases)
    counts["declined"] = counts["unsupported"]
    words = ("passed", "failed", "errored", "not run", "declined")
    text = ", ".join(f"{counts[word]} {word}" for word in words if counts[word])
    known = sum(case.get("known", False) for case in cases)
    return f"{text} ({known} known)" if known else text


def offered(result: Result) -> dict[str, Result]:
    """The operations that did not decline every case."""
    return {op: outcome for op, outcome in result["operations"].items() if outcome["status"] != "unsupported"}


def unsupported(result: Result) -> Iterator[str]:
    """One line for all the others."""
    if names := [op for op in result["operations"] if op not in offered(result)]:
        yield f"Unsupported: {', '.join(names)}."


def failure(op: str, outcome: Result) -> Iterator[str]:
    """The cause, the smallest failing case and the way to replay it."""
    example = outcome["example"]
    yield f"{op} {outcome['status']}"
    if outcome.get("stage"):
        yield f"  First stage that differs: {outcome['stage']}."
    for name, text in outcome["faults"].items():
        yield f"  {'Diagnosis' if name == outcome['diagnosis'] else 'Also'}: {text} [{name}]"
    yield from (f"  {text}" for text in outcome["observations"])
    yield f"  Smallest failing case, {example['id']}: {example['message']}"
    keys = ("input", "expected") if example["status"] == "errored" else ("input", "expected", "actual")
    for key in keys:
        yield f"    {key + ':':9} {brief(example[key])}"
    yield f"    replay:   {example['replay']}"


def beside_printed(paper: Result) -> list[list[str]]:
    """A table of the user's coefficients and errors, with the paper's under each row."""
    names = paper["species"]
    table = [["", "", "r", *(f"A[{name}]" for name in names), "RMSE"]]
    for k, name in enumerate(names):
        for whose in ("yours", "printed"):
            values = [paper[whose]["r"][k], *paper[whose]["A"][k], paper[whose]["rmse"][k]]
            table.append([name, whose, *map(number, values)])
    return table


def details(op: str, outcome: Result) -> Iterator[str]:
    """What there is to say of an operation whether or not it fails."""
    if outcome.get("interpretation"):
        yield f"{op} keeps to this interpretation of the paper: {outcome['interpretation']}."
    yield from (f"{op}: {note}" for note in outcome["notes"])


def _paper_table(op: str, paper: Result) -> Iterator[str]:
    yield f"{op} on the paper's data and settings, beside {paper['source']}:"
    for name, whose, *cells in beside_printed(paper):
        yield f"  {name:4}{whose:8}" + "".join(f"{cell:>12}" for cell in cells)
    yield f"  {paper['remark']}"


def standard_error(result: Result) -> Iterator[str]:
    """The end of the implementation's standard error, if there is any."""
    if result["stderr"].strip():
        yield "The end of its standard error:"
        yield from (f"  | {line}" for line in result["stderr"].strip().splitlines()[-_ERROR_LINES:])


def remarks(result: Result) -> Iterator[str]:
    """What concerns the run as a whole and does not fail it."""
    yield from result["notes"]
    yield from (f"Stale known failure, {entry}: {reason}." for entry, reason in result["stale"].items())
    if result["precision"] == "single":
        yield "Held to single precision."
    if result["convention"]:
        yield f"Judged under the declared conventions: {', '.join(result['convention'])}."
    if result["accepts"]:
        yield f"Only cases that suit {', '.join(result['accepts'])} were sent."
    if 0 < len(result["left_out"]) < len(result["operations"]):
        yield f"Left out: {', '.join(result['left_out'])}."


def closing(result: Result) -> Iterator[str]:
    """The end of standard error where it may explain a failure, then the remarks and the problems."""
    if not result["passed"]:
        yield from standard_error(result)
    yield from remarks(result)
    yield from result["problems"]


def summary(result: Result) -> Iterator[str]:
    """The whole run. Operations that got no answer at all would repeat each other, so one is shown."""
    shown = set()
    for op, outcome in offered(result).items():
        example = outcome["example"]
        worth_showing = outcome["new_failures"] or (result["recorded"] and example)
        if not worth_showing or not example.get("run", True):
            continue
        answered = outcome["counts"]["errored"] < len(outcome["cases"])
        if answered or example["message"] not in shown:
            yield from failure(op, outcome)
            yield ""
        shown.add(example["message"])
    for op, outcome in offered(result).items():
        yield f"{op:19} {outcome['status']:8} {tally(outcome)}  {outcome['diagnosis'] or ''}".rstrip()
    yield from unsupported(result)
    yield ""
    for op, outcome in offered(result).items():
        lines = [*details(op, outcome), *(_paper_table(op, outcome["paper"]) if outcome.get("paper") else [])]
        yield from [*lines, ""] if lines else []
    yield from closing(result)
    verdict = "RECORDED" if result["recorded"] else "PASSED" if result["passed"] else "FAILED"
    yield f"{verdict}: {tally(*result['operations'].values())}."
