"""Cells as numbers, in the forms that people write (12,5 or 45% or <1), one at a time or by the column."""

import math
import re
import unicodedata
from collections import Counter
from collections.abc import Callable, Iterable
from contextlib import suppress
from functools import lru_cache
from typing import Any

import numpy as np
import pandas as pd

from nnlv_ref.support.arrays import Array
from nnlv_ref.tables.options import Decimal

Cell = str | float  # a workbook's numbers stay numbers: their decimal mark is never in doubt
HUGE = 1e100  # nobody counts so far, and squares would overflow
_MISSING = re.compile(r"|n[./]?[ad]\.?|nan|null|none|missing|<na>|[-\u2013\u2014.:?]+|#[a-z/0]+[!?]?", re.I)
_ORNAMENT = re.compile(r"[%$€£¥₹]|(?<=\d)[ '\u2019](?=\d{3}(?!\d))")
_DATE_LIKE = re.compile(r"\d[-/:]")  # a quick way to rule most times out
_MARKS: dict[Decimal, tuple[str, str]] = {"point": (r"\.", ","), "comma": (",", r"\.")}
_FORMS = {
    mark: re.compile(
        rf"<?[-+]?(([1-9]\d{{0,2}}({group}\d{{2,3}})*{group}\d{{3}}|\d+)({dot}\d*)?|{dot}\d+)(e[-+]?\d+)?"
    )
    for mark, (dot, group) in _MARKS.items()
}


@lru_cache(maxsize=2**16)
def is_missing(cell: Cell) -> bool:
    """Whether a cell is empty, says "not available", or holds a spreadsheet's error."""
    return isinstance(cell, str) and bool(_MISSING.fullmatch(cell))


@lru_cache(maxsize=2**16)
def is_number(cell: Cell) -> bool:
    """Whether a cell is a number with either decimal mark."""
    if isinstance(cell, float) or cell.replace(".", "", 1).isdecimal():
        return True
    return not _DATE_LIKE.search(cell) and bool(fitting_marks(cell))


def _bare(text: str) -> str:
    if text.isascii() and text.replace(".", "").replace(",", "").isdigit():
        return text
    plain = unicodedata.normalize("NFKC", text).replace("\u2212", "-").lstrip("'")
    return _ORNAMENT.sub("", plain).strip().lower()


def fitting_marks(text: str) -> list[Decimal]:
    """The decimal marks with which text is a number."""
    return [mark for mark, form in _FORMS.items() if form.fullmatch(_bare(text))]


def to_number(cell: Cell, mark: Decimal) -> float:
    """The value of a cell: NaN if it is missing, and infinite if it is no number. "<1" is 0.5."""
    if isinstance(cell, str):
        if not _FORMS[mark].fullmatch(text := _bare(cell)):
            return math.nan if is_missing(cell) else math.inf
        digits = text.replace(",", "") if mark == "point" else text.replace(".", "").replace(",", ".")
        cell = float(digits.lstrip("<")) / (2 if text[0] == "<" else 1)
    return cell if abs(cell) < HUGE else math.inf


def mostly(flags: Iterable[object]) -> bool:
    """Whether more than half are true."""
    votes = list(map(bool, flags))
    return sum(votes) > len(votes) / 2


def map_cells(function: Callable[[Any], Any], cells: Array, dtype: type = object) -> Array:
    """`function` of every cell. For speed, it is called once for each distinct cell."""
    codes, distinct = pd.factorize(cells)
    return np.array([function(cell) for cell in distinct], dtype)[codes]


def as_numbers(column: Array, mark: Decimal) -> Array:
    """A column's values: NaN where one is missing, and infinite where a cell is no number."""
    if mark == "point":  # most columns hold plain numbers, which NumPy reads ten times as fast
        with suppress(ValueError):
            values = np.where(column == "", np.nan, column).astype(float)
            if not (abs(values) >= HUGE).any():
                return values
    return map_cells(lambda cell: to_number(cell, mark), column, float)


def rough_numbers(cells: Array) -> Array:
    """Values with whichever decimal mark fits, or NaN. Good for judging a layout, not for fitting."""
    values = as_numbers(cells, "point")
    if np.isinf(values).any():
        values = np.where(np.isinf(values), as_numbers(cells, "comma"), values)
    return np.where(np.isinf(values), np.nan, values)


def distinct_numbers(cells: list[Cell]) -> Array:
    """The distinct numbers among the cells, in order of first appearance."""
    values = rough_numbers(np.array(list(dict.fromkeys(filter(is_number, cells))), object))
    return values[~np.isnan(values)]


def are_ordered(values: Array) -> bool:
    """Whether values mostly rise, or mostly fall."""
    return mostly(np.diff(values) > 0) or mostly(np.diff(values) < 0)


def are_even(values: Array) -> bool:
    """Whether values are ordered, and over two thirds of their steps are of one size."""
    steps = np.diff(values).round(9)
    return are_ordered(values) and 3 * max(Counter(steps).values()) > 2 * len(steps)
