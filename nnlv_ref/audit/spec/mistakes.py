"""A spec's mistakes, gathered so that one run reports them all."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Any

from pydantic import ValidationError

from nnlv_ref.audit.spec.naming import guess
from nnlv_ref.support.errors import InputError

MOST_SHOWN = 50
_EXPECTED = {
    "string_type": "text in quotes",
    "int_type": "a whole number",
    "float_type": "a number without quotes",
    "finite_number": "a finite number",
    "bool_type": "true or false",
    "list_type": "a list in square brackets",
    "dict_type": "a table",
    "model_type": "a table",
    "literal_error": "{expected}",
    "greater_than": "a number above {gt:g}",
    "greater_than_equal": "at least {ge:g}",
    "less_than": "a number below {lt:g}",
    "less_than_equal": "at most {le:g}",
    "too_short": "a list of at least {min_length}",
    "too_long": "a list of at most {max_length}",
    "string_too_long": "at most {max_length} characters",
}


@dataclass
class Mistakes:
    """Each line names a place and what is wrong there."""

    lines: list[str] = field(default_factory=list)

    @contextmanager
    def noted(self, place: object = "") -> Iterator[None]:
        """Note any complaint raised inside, and go on."""
        try:
            yield
        except InputError as error:
            self.add(place, *str(error).splitlines())

    def add(self, place: object, *complaints: str) -> None:
        """A table's mistake is noted once, however many claims meet it."""
        news = [text for text in complaints if not text.endswith(tuple(self.lines))]
        self.lines += [f"{place}: {text}" if place else text for text in news]

    def refuse(self, place: object = "") -> None:
        """Raise them, if there are any."""
        shown = [f"{place}: {line}" if place else line for line in self.lines[:MOST_SHOWN]]
        if len(self.lines) > MOST_SHOWN:
            shown.append(f"There are {len(self.lines) - MOST_SHOWN} more mistakes.")
        if shown:
            raise InputError("\n".join(shown))


def _place(location: tuple[str | int, ...], table: Any) -> str:
    """The keys and positions that lead to an error, without the names of the types that were tried."""
    place = ""
    for part in location:
        if isinstance(table, dict) and part in table:
            place += f".{part}"
            table = table[part]
        elif isinstance(table, list) and isinstance(part, int):
            place += f"[{part + 1}]"
            table = table[part]
    return place.lstrip(".")


def complaints(failure: ValidationError, table: dict[str, Any], keys: set[str]) -> list[str]:
    """One for each place, unknown keys first. `keys` are those that a misspelt one may mean."""
    found: dict[str, str] = {}
    errors = sorted(
        failure.errors(), key=lambda error: (error["type"] != "extra_forbidden", -len(error["loc"]))
    )
    for error in errors:
        place = _place(error["loc"], table)
        key = str(error["loc"][-1]) if error["loc"] else ""
        if error["type"] == "extra_forbidden":
            advice = guess(key, keys - {key}) or ": remove it, or move it to the table that takes it"
            found[place] = f"unknown key {place!r}{advice}"
        elif error["type"] == "missing":
            place = f"{place}.{key}".lstrip(".")
            found[place] = f"key {place!r} is missing"
        elif not any(f"{other}.".startswith((f"{place}.", f"{place}[")) for other in found):
            expected = _EXPECTED.get(error["type"], "").format(**error.get("ctx", {}))
            why = f"expected {expected}, not {error['input']!r:.60}" if expected else error["msg"]
            found[place] = f"{place}: {why.removeprefix('Value error, ')}".removeprefix(": ")
    return list(found.values())
