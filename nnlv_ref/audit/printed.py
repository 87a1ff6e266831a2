"""Numbers as a paper prints them: the digits give the precision."""

import re
from dataclasses import dataclass
from decimal import Decimal
from typing import Annotated, Any

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field

DIGITS = r"(?:\d{1,30}(?:\.\d{0,30})?|\.\d{1,30})(?:[eE][+-]?\d{1,2})?"
_LITERAL = re.compile(rf"([+-]?{DIGITS}) ?(%?)", re.ASCII)


class Section(BaseModel):
    """A table of a spec. Unknown keys and loose types are errors."""

    model_config = ConfigDict(extra="forbid", frozen=True, strict=True, allow_inf_nan=False)


@dataclass(frozen=True)
class Printed:
    """A printed number stands for anything within `half` of `value`."""

    text: str
    value: float
    half: float


class Entry(Section):
    """A number in quotes, or where the key allows it a name or an expression; and its precision."""

    value: str = Field(max_length=500)
    decimals: int | None = Field(default=None, ge=-20, le=30)
    exact: bool = False

    def literal(self, decimals: int | None = None) -> Printed | None:
        """The number, or None for a name or an expression. `decimals` is the table's own precision."""
        match = _LITERAL.fullmatch(self.value)
        if not match:
            return None
        number, unit = Decimal(match[1]), 100 if match[2] else 1
        places = next(d for d in (self.decimals, decimals, -int(number.as_tuple().exponent)) if d is not None)
        return Printed(self.value, float(number / unit), 0.0 if self.exact else 0.5 * 10.0**-places / unit)


def _as_table(raw: Any) -> Any:
    if isinstance(raw, float):
        raise ValueError(f"write {raw} in quotes, as the paper prints it: its digits give its precision")
    if type(raw) is int:
        return {"value": str(raw), "exact": True}
    table = {"value": raw} if isinstance(raw, str) else raw
    if not isinstance(table, dict):
        raise ValueError('expected one number in quotes, such as "0.25"')
    if isinstance(table.get("value"), str):  # as pasted from a PDF
        return table | {"value": table["value"].strip().replace("\N{MINUS SIGN}", "-")}
    return table


def as_list(raw: Any) -> Any:
    """One value stands for a list of one."""
    return raw if isinstance(raw, list) else [raw]


Number = Annotated[Entry, BeforeValidator(_as_table, json_schema_input_type=str | int | Entry)]
Numbers = Annotated[
    list[Number], Field(min_length=1), BeforeValidator(as_list, json_schema_input_type=Number | list[Number])
]
Words = Annotated[
    list[str], Field(min_length=1), BeforeValidator(as_list, json_schema_input_type=str | list[str])
]
