"""A range of cells, such as a paper's table of coefficients."""

import re
from pathlib import Path

from nnlv_ref.support.errors import InputError, blame
from nnlv_ref.tables.grid import Row, check_size, read_grid
from nnlv_ref.tables.options import ReadOptions, Spell, spell_key
from nnlv_ref.tables.words import Cell

_CORNER = r"\$?([A-Z]{1,3})\$?([1-9]\d{0,6})"
_RANGE = re.compile(rf"{_CORNER}(?::{_CORNER})?")


def read_cells(
    path: Path | str, cells: str, sheet: str | None = None, spell: Spell = spell_key
) -> list[list[Cell]]:
    """The rows of a range as a spreadsheet names it: texts, a workbook's numbers, and "" for empty cells.

    >>> read_cells("data/telecom_table1.csv", "A2:B3")
    [['1998a', '0.52'], ['1998b', '0.47']]
    """
    with blame(path):
        match = _RANGE.fullmatch(cells.strip().upper())
        if not match:
            raise InputError(f"{cells!r:.60} is not a range of cells such as 'B2:L12'")
        left, right = sorted(_column(letters) for letters in (match[1], match[3] or match[1]))
        top, bottom = sorted(int(digits) for digits in (match[2], match[4] or match[2]))
        check_size(bottom - top + 1, right - left + 1)
        rows = {row.number: row for row in read_grid(Path(path), sheet, ReadOptions(spell=spell)).rows}
        if bottom > max(rows, default=0) or right >= max(len(row.cells) for row in rows.values()):
            raise InputError(f"the range {cells} reaches beyond the last row or column")
    return [
        [rows.get(number, Row(number, []))[k] for k in range(left, right + 1)]
        for number in range(top, bottom + 1)
    ]


def _column(letters: str) -> int:
    """A is 0, Z is 25 and AA is 26."""
    return sum((ord(letter) - ord("A") + 1) * 26**power for power, letter in enumerate(letters[::-1])) - 1
