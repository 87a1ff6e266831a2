"""check.json -> the words that the terminal, pytest and JUnit show."""

import json
from collections import Counter
from collections.abc import Iterator, Mapping
from typing import Any

Result = Mapping[str, Any]


def brief(value: Any, limit: int = 400) -> str:
    """JSON on one line, cut short if it is long."""
    text = json.dumps(value)
    return text if len(text) <= limit else f"{text[:limit]}... (in full in check.json)"


def tally(*outcomes: Result) -> str:
    """Such as "40 passed, 2 failed (2 known), 9 declined"."""
    counts: Counter[str] = sum((Counter(outcome["counts"]) for outcome in outcomes), Counter())
    known = counts["failed"] + counts["errored"] - sum(outcome["new_failures"] for outcome in outcomes)
    words = {"passed": "passed", "failed": "failed", "errored": "errored", "unsupported": "declined"}
    text = ", ".join(f"{counts[status]} {word}" for status, word in words.items() if counts[status])
    return f"{text} ({known} known)" if known else text


def headline(result: Result) -> str:
    """The verdict on the whole run."""
    return f"{'PASSED' if result['passed'] else 'FAILED'}: {tally(*result['operations'].values())}."


def failure(op: str, outcome: Result) -> Iterator[str]:
    """The cause, the smallest failing case and the way to replay it."""
    example = outcome["example"]
    yield f"{op} {outcome['status']}"
    for name, text in outcome["faults"].items():
        yield f"  {'Diagnosis' if name == outcome['diagnosis'] else 'Also'}: {text} [{name}]"
    yield from (f"  {text}" for text in outcome["observations"])
    yield f"  Smallest failing case, {example['id']}: {example['message']}"
    for key in ("input", "expected", "actual")[: 2 if example["status"] == "errored" else 3]:
        yield f"    {key + ':':9} {brief(example[key])}"
    yield f"    replay:   {example['replay']}"


def standard_error(result: Result) -> Iterator[str]:
    """The end of the implementation's standard error, if there is any."""
    if result["stderr"].strip():
        yield "The end of its standard error:"
        yield from (f"  | {line}" for line in result["stderr"].strip().splitlines()[-15:])


def remarks(result: Result) -> Iterator[str]:
    """What concerns the run as a whole and does not fail it."""
    yield from result["notes"]
    yield from (f"Stale known failure, {entry}: {reason}." for entry, reason in result["stale"].items())
    if 0 < len(result["left_out"]) < len(result["operations"]):
        yield f"Left out: {', '.join(result['left_out'])}."


def closing(result: Result) -> Iterator[str]:
    """The end of standard error where it may explain a failure, then the remarks and the problems."""
    if not result["passed"]:
        yield from standard_error(result)
    yield from remarks(result)
    yield from result["problems"]


def summary(result: Result) -> Iterator[str]:
    """The whole run. Operations that never ran would only repeat each other, so one of them is shown."""
    shown = set()
    for op, outcome in result["operations"].items():
        unanswered = outcome["counts"]["errored"] == len(outcome["cases"]) and outcome["example"]["message"]
        if outcome["new_failures"] and unanswered not in shown:
            yield from failure(op, outcome)
            yield ""
            shown |= {unanswered} - {False}
    for op, outcome in result["operations"].items():
        yield f"{op:19} {outcome['status']:12} {tally(outcome)}  {outcome['diagnosis'] or ''}".rstrip()
    yield ""
    yield from closing(result)
    yield headline(result)
