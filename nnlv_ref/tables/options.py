"""What a caller can say of a table's layout, and how a message advises one of those options."""

import json
import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal

from nnlv_ref.support.messages import require_one_of

Decimal = Literal["point", "comma"]
DateOrder = Literal["day-first", "month-first"]
Period = Literal["year", "quarter", "month", "week"]
Way = tuple[str, str, str]  # out of a doubt: an option, its value, and what it is for
Spell = Callable[[str, str], str | None]

_LISTS = ("inputs", "exclude", "columns")


def spell_option(option: str, value: str) -> str:
    """An option as a command takes it."""
    return f"--{option} {value}" if re.fullmatch(r"[\w=,.+-]+", value) else f'--{option} "{value}"'


def spell_key(option: str, value: str) -> str:
    """An option as a key of a TOML table."""
    if option == "keep":
        column, kept = (json.dumps(part, ensure_ascii=False) for part in value.split("=", 1))
        return f"keep = {{ {column} = {kept} }}"
    return f"{option} = {json.dumps([value] if option in _LISTS else value, ensure_ascii=False)}"


def spell_argument(option: str, value: str) -> str | None:
    """An option as a keyword argument. A DataFrame has no sample sheet, and its times run down."""
    if option == "keep":
        column, kept = value.split("=", 1)
        return f"keep={ {column: kept}!r}"
    is_offered = option not in ("metadata", "times")
    return f"{option}={[value] if option in _LISTS else value!r}" if is_offered else None


@dataclass(frozen=True)
class ReadOptions:
    """The options of docs/files.md that say how a table is laid out, and four for callers in Python.

    `columns` are the series to read, in order. With `others`, the rest are read too, and their unreadable
    cells count as missing. `average` lets rows at one time be averaged, and `periodic` says that the caller
    will average by period anyway. `spell(option, value)` writes advice, or gives None for an option that the
    caller does not offer.
    """

    time: str | None = None
    times: Literal["across", "down"] | None = None
    sheet: str | None = None
    encoding: str | None = None
    absent: Literal["zero", "missing"] | None = None
    decimal: Decimal | None = None
    dates: DateOrder | None = None
    subject: str | None = None
    names: str | None = None
    values: str | None = None
    keep: Mapping[str, object] = field(default_factory=dict)
    inputs: Sequence[str] = ()
    exclude: Sequence[str] = ()
    metadata: Path | None = None
    columns: Sequence[str] = ()
    others: bool = False
    average: bool = False
    periodic: bool = False
    spell: Spell = spell_option

    def __post_init__(self) -> None:
        require_one_of("times", self.times or "down", "across", "down")
        require_one_of("decimal", self.decimal or "point", "point", "comma")
        require_one_of("dates", self.dates or "day-first", "day-first", "month-first")
        require_one_of("absent", self.absent or "zero", "zero", "missing")
        for option in ("time", "subject"):
            if str(getattr(self, option) or "").lower() == "none":
                object.__setattr__(self, option, "none")
        for option in _LISTS:
            given = getattr(self, option)
            object.__setattr__(self, option, [given] if isinstance(given, str) else list(map(str, given)))

    def advice(self, *ways: Way, opening: str = ";") -> str:
        """The end of a message, from each way out that the caller offers."""
        spelt = [(self.spell(option, value), purpose) for option, value, purpose in ways]
        offered = [f"{option} {purpose}".strip() for option, purpose in spelt if option]
        return f"{opening} give {', or '.join(offered)}" if offered else ""
