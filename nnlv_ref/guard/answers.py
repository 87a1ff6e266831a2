"""An implementation's lines -> an answer for each request, and what else it wrote."""

import json
import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from difflib import SequenceMatcher
from functools import cache
from typing import Any

from nnlv_ref.guard.protocol import OPERATIONS, operation_of
from nnlv_ref.support.text import closest

_ID = re.compile(r'"id"\s*:\s*"([^"]*)"')
SHOWN = 300  # characters kept of an implementation's own words


@dataclass(frozen=True)
class Answer:
    """A `result`, unless the case is `declined` or there is an `error`.

    An error is `raised` when the implementation reported it, instead of crashing or saying nothing.
    A case that the implementation never reached is not `run`.
    """

    result: Any = None
    declined: bool = False
    error: str | None = None
    raised: bool = False
    changed: tuple[str, ...] = ()
    run: bool = True


Answers = Mapping[str, Answer]  # by the id of the case


@dataclass
class Transcript:
    """All that came back. `problems` fail the run, and `notes` do not."""

    answers: dict[str, Answer] = field(default_factory=dict)
    unknown: list[str] = field(default_factory=list)
    repeated: list[str] = field(default_factory=list)
    ignored: int = 0
    first_ignored: str = ""
    problems: list[str] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    stderr: str = ""

    def read(self, lines: Iterable[str], asked: set[str]) -> None:
        """Take in lines that answer the requests with these ids."""
        for line in filter(str.strip, lines):
            case_id, answer = parse(line)
            if case_id is None:
                self.ignored += 1
                self.first_ignored = self.first_ignored or line.strip()[:SHOWN]
            elif case_id not in asked:
                self.unknown.append(case_id[:SHOWN])
            elif case_id in self.answers:
                self.repeated.append(case_id)
                self.answers[case_id] = Answer(error="answered more than once: the id is repeated")
            else:
                self.answers[case_id] = answer


def parse(line: str) -> tuple[str | None, Answer]:
    """The id that a line answers, if it is an answer, and the answer."""
    if '"id"' not in line:
        return None, Answer()
    # A banner or a prompt with no line feed of its own may come first.
    start = 0 if line.lstrip().startswith("{") else max(line.find('{"'), 0)
    try:
        reply = json.loads(line[start:])
    except (ValueError, RecursionError) as flaw:
        named = _ID.search(line)
        return named and named[1], Answer(error=f"the answer is not valid JSON ({flaw}): {line[:SHOWN]}")
    if not isinstance(reply, dict) or "id" not in reply:
        return None, Answer()
    case_id = reply["id"] if isinstance(reply["id"], str) else json.dumps(reply["id"])
    return case_id, _answer_in(reply, operation_of(case_id))


def _answer_in(reply: dict[str, Any], op: str) -> Answer:
    if reply.get("error") is not None:
        return Answer(error=str(reply["error"])[:SHOWN] or "an error with no message", raised=True)
    if reply.get("unsupported") is True:
        if misspelt := near_miss(op, reply.get("offers")):
            error = f"there is no {op}, but there is {misspelt}: rename it, or hide it behind an underscore"
            return Answer(error=error[:SHOWN])
        return Answer(declined=True)
    if "result" not in reply:
        return Answer(error='the answer has no "result", "unsupported" or "error"')
    changed = reply["changed"] if isinstance(reply.get("changed"), list) else []
    return Answer(reply["result"], changed=tuple(map(str, changed)))


# A function whose name was meant to be an operation's would pass as declining it. These are no such slips.
_NO_SLIPS = {"mse", "nrmse", "rmsle", "rk45", "rkf4", "adamw", "nadam", "radam", "algorithm2", "algorithm"}
_SHORT = 4  # letters; most changes to so short a name give another word
_LONG = 8


def _letters(name: str) -> str:
    return name.lower().replace("_", "").replace(".", "")


def _slips(name: str, op: str) -> int:
    """How many letters are wrong, missing or out of place."""
    matched = sum(block.size for block in SequenceMatcher(None, name, op).get_matching_blocks())
    return max(len(name), len(op)) - matched


@cache
def _meant(name: str) -> str | None:
    """The operation that a name is a misspelling of."""
    written = _letters(name)
    operations = {_letters(op): op for op in OPERATIONS}
    right = closest(written, operations)
    if not right or name in OPERATIONS or written in _NO_SLIPS:
        return None
    if len(right) <= _SHORT and len(written) == len(right) and sorted(written) != sorted(right):
        return None
    return operations[right] if _slips(written, right) <= (2 if len(right) >= _LONG else 1) else None


def near_miss(op: str, offered: object) -> str | None:
    """The first of an implementation's function names that nearly matches an operation which it lacks."""
    names = [name for name in offered if isinstance(name, str)] if isinstance(offered, list) else []
    return next((name for name in names if len(name) < 3 * _LONG and _meant(name) == op), None)
