"""Numbers as people write them: 12.5, 12,5, 1 234, 45%, $3, <1, and the many ways to say "missing"."""

import re
import unicodedata
from collections.abc import Mapping, Sequence
from contextlib import suppress
from typing import Literal

import numpy as np

from nnlv_ref.arrays import Array
from nnlv_ref.errors import InputError
from nnlv_ref.tables.grid import Cell, Row

Decimal = Literal["point", "comma"]

HUGE = 1e100  # nobody counts so far, and squares would overflow
_MISSING = re.compile(r"|n[./]?[ad]\.?|nan|null|none|missing|<na>|[-\u2013\u2014.:?]+|#[a-z/0]+[!?]?", re.I)
_ORNAMENT = re.compile(r"[%$€£¥₹]|(?<=\d)[ '\u2019](?=\d{3}(?!\d))")
_FORMS = {
    mark: re.compile(
        rf"<?[-+]?(([1-9]\d{{0,2}}({group}\d{{2,3}})*{group}\d{{3}}|\d+)({dot}\d*)?|{dot}\d+)(e[-+]?\d+)?"
    )
    for mark, dot, group in [("point", r"\.", ","), ("comma", ",", r"\.")]
}


def is_missing(cell: Cell) -> bool:
    """Whether a cell is empty, says "not available", or holds a spreadsheet's error."""
    return isinstance(cell, str) and bool(_MISSING.fullmatch(cell))


def is_number(cell: Cell) -> bool:
    """Whether a cell is a number with either decimal mark."""
    return isinstance(cell, float) or any(form.fullmatch(_bare(cell)) for form in _FORMS.values())


def _bare(text: str) -> str:
    if text.isascii() and text.replace(".", "").replace(",", "").isdigit():
        return text
    plain = unicodedata.normalize("NFKC", text).replace("\u2212", "-").lstrip("'")
    return _ORNAMENT.sub("", plain).strip().lower()


def decimal_mark(rows: Sequence[Row], columns: Mapping[int, str], separator: str) -> Decimal:
    """The mark that the first number to fit only one of them uses. 1.234 and 1,234 fit both."""
    doubtful = None
    for row in rows:
        for column, name in columns.items():
            cell = row[column]
            if isinstance(cell, str) and ("." in cell or "," in cell):
                point, comma = (bool(form.fullmatch(_bare(cell))) for form in _FORMS.values())
                if point != comma:
                    return "point" if point else "comma"
                # Software that separates cells by commas writes decimal points.
                if point and separator != "," and ("," in cell or separator == ";"):
                    doubtful = doubtful or f"row {row.number}, column {name!r}: {cell!r}"
    if doubtful:
        raise InputError(f"{doubtful} may have decimals or thousands; give --decimal point or comma")
    return "point"


def to_number(cell: Cell, mark: Decimal) -> float | None:
    """The value of a cell: NaN if it is missing, and None if it is no finite number. "<1" is 0.5."""
    if isinstance(cell, float):
        return cell if abs(cell) < HUGE else None
    if not _FORMS[mark].fullmatch(text := _bare(cell)):
        return np.nan if is_missing(cell) else None
    digits = text.replace(",", "") if mark == "point" else text.replace(".", "").replace(",", ".")
    value = float(digits.lstrip("<")) / (2 if text[0] == "<" else 1)
    return value if abs(value) < HUGE else None


def read_columns(rows: Sequence[Row], columns: Mapping[int, str], mark: Decimal) -> Array:
    """The values (rows, columns), with NaN where one is missing."""
    u = np.full((len(rows), len(columns)), np.nan)
    for row, values in zip(rows, u):
        cells = [row[column] for column in columns]
        if mark == "point":  # most rows hold plain numbers, which NumPy reads ten times as fast
            with suppress(ValueError):
                values[:] = cells
        if (abs(values) < HUGE).all():
            continue
        for k, (cell, name) in enumerate(zip(cells, columns.values())):
            if (value := to_number(cell, mark)) is None:
                style = f" with a decimal {mark}, as the others have" if is_number(cell) else ""
                raise InputError(f"row {row.number}, column {name!r}: {cell!r:.60} is not a number{style}")
            values[k] = value
    return u
