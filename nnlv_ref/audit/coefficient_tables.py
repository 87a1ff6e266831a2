"""A model's coefficients from a file's cells, at the precision that each shows or the spec states."""

import math
from typing import Any

from nnlv_ref.audit.sources import Source
from nnlv_ref.audit.spec.printed import MOST_DECIMALS, Entry
from nnlv_ref.audit.spec.sections import CoefficientTable
from nnlv_ref.support.errors import InputError, blame
from nnlv_ref.tables import read_cells

Cell = str | float


def read_coefficients(table: CoefficientTable, source: Source) -> dict[str, Any]:
    """r, A and B, as a spec would have written them."""
    path = source.verified()

    def block(cells: str) -> list[list[Entry]]:
        rows = read_cells(path, cells, sheet=table.sheet)
        with blame(f"{path}, {cells}"):
            return [[_entry(cell, table) for cell in row] for row in rows]

    rates = [entry for row in block(table.r) for entry in row]
    return {"r": rates, "A": block(table.A), "B": block(table.B) if table.B else []}


def _entry(cell: Cell, table: CoefficientTable) -> Entry:
    text = cell.strip() if isinstance(cell, str) else f"{cell:.15g}"
    number = Entry(value=text[:100]).literal()
    if number is None:
        raise InputError(f"{text!r} is not a number" if text else "a cell is empty")
    if not number.value:
        return Entry(value=text)
    if table.digits:
        first_place = math.floor(math.log10(abs(number.value)))
        return Entry(value=text, decimals=min(MOST_DECIMALS, table.digits - 1 - first_place))
    return Entry(value=text, decimals=table.decimals)
