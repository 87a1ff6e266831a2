"""Numbers as a paper prints them: the digits give the precision."""

import re
import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass, replace
from decimal import Decimal
from typing import Annotated, Any

import numpy as np
from pydantic import AfterValidator, BaseModel, BeforeValidator, ConfigDict, Field, model_validator

from nnlv_ref.support.arrays import Array

DIGITS = r"(?:\d{1,30}(?:\.\d{0,30})?|\.\d{1,30})(?:[eE][+-]?\d{1,2})?"
MOST_DECIMALS = 30
Decimals = Annotated[int, Field(ge=-20, le=MOST_DECIMALS)]
_LITERAL = re.compile(rf"([+-]?{DIGITS}) ?(%?)", re.ASCII)
_FRACTION = re.compile(r"([+-]?\d{1,30}) ?/ ?([1-9]\d{0,29})", re.ASCII)
_POWER_OF_TEN = re.compile(r" ?[x*·] ?10(?: ?(?:\^|\*\*) ?|(?=-))[({]?([+-]?\d+)[)}]?")
_SUPERSCRIPT = re.compile("[⁺⁻]?[⁰¹²³⁴⁵⁶⁷⁸⁹]+")
_THOUSANDS = re.compile(r"[+-]?[1-9]\d{0,2}(( \d{3})+(\.\d*)?|(,\d{3})+\.\d*|(,\d{3}){2,})")
_TYPOGRAPHY = str.maketrans(
    dict.fromkeys("\N{MINUS SIGN}\N{EN DASH}\N{HYPHEN}\N{NON-BREAKING HYPHEN}", "-")
    | dict.fromkeys("\N{MULTIPLICATION SIGN}\N{DOT OPERATOR}\N{ASTERISK OPERATOR}", "*")
    | dict.fromkeys("\N{NO-BREAK SPACE}\N{NARROW NO-BREAK SPACE}\N{THIN SPACE}", " ")
)
_REMEDIES = {
    r"\d, ?\d": "write several numbers as a list, and one number with a decimal point and no comma",
    r"\d ?[x\N{MULTIPLICATION SIGN}] ?10\d": 'write a power of ten as in "2.5e3" or "2.5 x 10^3"',
    r"\d ?(±|\+/-|\()": "give the estimate alone, and its uncertainty in a claim of its own",
    r"^[<>≤≥]": "a bound is a claim for the `relation` check",
    r"^\W*\d": 'write its digits alone, as in "0.50", "5.0e-1", "50%" or "1/2"',
}


def in_plain_signs(text: str) -> str:
    """`text` as pasted from a paper, with the signs of a keyboard: 10⁻³ becomes 10^-3."""
    raised = _SUPERSCRIPT.sub(lambda match: "^" + unicodedata.normalize("NFKC", match[0]), text)
    return raised.translate(_TYPOGRAPHY)


def remedy(text: str) -> str:
    """How to write a number that we cannot read, as the end of a message."""
    return next((f": {advice}" for form, advice in _REMEDIES.items() if re.search(form, text)), "")


def text_of_form(pattern: str, in_words: str) -> Any:
    """An annotation for text that must match a pattern, which its message gives in words."""

    def checked(text: str) -> str:
        if not re.fullmatch(pattern, text):
            raise ValueError(f"expected {in_words}, not {text!r:.60}")
        return text

    return AfterValidator(checked)


class Section(BaseModel):
    """A table of a spec. Unknown keys and loose types are errors."""

    model_config = ConfigDict(extra="forbid", frozen=True, strict=True, allow_inf_nan=False)


@dataclass(frozen=True)
class Digits:
    """A way to read digits. `coarse`: as coarsely as is ordinary. `cut`: they may be cut, not rounded."""

    coarse: bool = False
    cut: bool = False


@dataclass(frozen=True)
class Printed:
    """A printed number stands for anything within `half` of `value`, or within `coarse_half` if that is more.

    The second allows for what the spec leaves unsaid, such as whether the zeros of "1200" are digits.
    """

    text: str
    value: float
    half: float
    coarse_half: float = 0.0

    def radius(self, digits: Digits) -> float:
        """Half a unit in the last place."""
        return max(self.half, self.coarse_half) if digits.coarse else self.half

    def reach(self, digits: Digits) -> tuple[int, int]:
        """How many radii below and above the value its true value may lie. Cutting moves towards zero."""
        below = 2 if digits.cut and self.value <= 0 else 1
        above = 2 if digits.cut and self.value >= 0 else 1
        return -below, above

    def ends(self, digits: Digits) -> tuple[float, float]:
        """The lowest and highest values that it stands for."""
        below, above = self.reach(digits)
        return self.value + below * self.radius(digits), self.value + above * self.radius(digits)

    def times(self, factor: float) -> "Printed":
        """The same text, as standing for a multiple of itself: "45%" times 100 is 45."""
        return Printed(self.text, factor * self.value, factor * self.half, factor * self.coarse_half)


def values_of(printed: Sequence[Printed]) -> Array:
    """The printed numbers as floats."""
    return np.array([number.value for number in printed])


class Entry(Section):
    """A number in quotes, or where the key allows it a name or an expression; and its precision."""

    value: str = Field(max_length=500)
    decimals: Decimals | None = None
    exact: bool = False

    @model_validator(mode="after")
    def _has_one_precision(self) -> "Entry":
        if self.exact and self.decimals is not None:
            raise ValueError("a number that is `exact` has no `decimals`: remove one of them")
        return self

    def literal(self, decimals: int | None = None) -> Printed | None:
        """The number, or None for a name or an expression. `decimals` is the table's own precision."""
        text = _POWER_OF_TEN.sub(r"e\1", in_plain_signs(self.value))
        if _THOUSANDS.fullmatch(text):
            text = re.sub("[, ]", "", text)
        if fraction := _FRACTION.fullmatch(text):
            return Printed(text, int(fraction[1]) / int(fraction[2]), 0.0)
        match = _LITERAL.fullmatch(text)
        if not match:
            return None
        number = Decimal(match[1])
        unit = 100 if match[2] else 1
        value = float(number / unit)
        if self.exact:
            return Printed(text, value, 0.0)
        stated = decimals if self.decimals is None else self.decimals
        if stated is not None:
            return Printed(text, value, half_unit(stated) / unit)
        half = half_unit(-int(number.as_tuple().exponent))
        return Printed(text, value, half / unit, half * 10 ** _idle_zeros(match[1]) / unit)

    def as_result(self) -> Printed | None:
        """The number as something that the paper computed: even a bare integer may then be rounded."""
        number = self.literal()
        if number and isinstance(self, BareInteger):
            return replace(number, coarse_half=half_unit(-_idle_zeros(self.value)))
        return number


class BareInteger(Entry):
    """A whole number without quotes."""


def half_unit(decimals: int) -> float:
    """Half a unit in that decimal place."""
    return 0.5 * 10.0**-decimals


def _idle_zeros(text: str) -> int:
    """How many last zeros of a whole number may only hold places. Two digits always count."""
    digits = text.lstrip("+-0")
    if not digits.isdigit():
        return 0
    return len(digits) - max(len(digits.rstrip("0")), min(len(digits), 2))


def _as_table(raw: Any) -> Any:
    if isinstance(raw, float):
        raise ValueError(f"write {raw} in quotes, as the paper prints it: its digits give its precision")
    if type(raw) is int:
        return BareInteger(value=str(raw), exact=True)
    table = {"value": raw} if isinstance(raw, str) else raw
    if not isinstance(table, dict):
        raise ValueError('expected one number in quotes, such as "0.25"')
    if not isinstance(table.get("value"), str):
        return table
    text = table["value"].strip().replace("\N{MINUS SIGN}", "-")  # as pasted from a PDF
    if re.fullmatch(r"[+-]?\d+,\d+ ?%?", text):
        decimal, thousands = (text.replace(",", mark) for mark in (".", ""))
        options = f'"{decimal}" for a decimal comma, or "{thousands}" for thousands'
        raise ValueError(f"a comma can mean two things: write {options}")
    return table | {"value": text}


def as_list(raw: Any) -> Any:
    """One value stands for a list of one."""
    return raw if isinstance(raw, list) else [raw]


Number = Annotated[Entry, BeforeValidator(_as_table, json_schema_input_type=str | int | Entry)]
Numbers = Annotated[
    list[Number], Field(min_length=1), BeforeValidator(as_list, json_schema_input_type=Number | list[Number])
]
_ONE_OR_MANY = BeforeValidator(as_list, json_schema_input_type=str | list[str])
Names = Annotated[list[str], _ONE_OR_MANY]
Words = Annotated[list[str], Field(min_length=1), _ONE_OR_MANY]
