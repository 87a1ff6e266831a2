"""Where the table lies in a grid: its header, its column of times, and the rows that hold data."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import zip_longest

import numpy as np

from nnlv_ref.arrays import Array
from nnlv_ref.errors import InputError
from nnlv_ref.tables.grid import MARGIN, Cell, Row, listed, mostly, written
from nnlv_ref.tables.numbers import is_missing, is_number, to_number
from nnlv_ref.tables.times import TIME_NAME, is_time

SUMMARY = re.compile(
    r"\W*(grand |sub)?(totale?s?|sum|summe|gesamt|average|avg|mean|median|min|max|all)\b.*", re.I
)
_UNIT = re.compile(r"[(\[].*[)\]]|%|percent|units?|count|text|number|y+-m+(-d+)?", re.I)
_INDEX = re.compile(r"|#|id|index|row|no\.?|nr\.?|unnamed: 0", re.I)


@dataclass(frozen=True)
class Layout:
    """Column names ("" where there is none), the rows below them, and what was passed over."""

    names: list[str]
    rows: list[Row]
    notes: list[str]


def _is_value(cell: Cell) -> bool:
    return isinstance(cell, float) or is_time(cell)


def filled(rows: Sequence[Row], column: int) -> list[Cell]:
    """Up to a few hundred of a column's cells that are not missing, from all along it."""
    for stride in (len(rows) // MARGIN + 1, 1):
        cells = [cell for row in rows[::stride] if (cell := row[column]) != ""]
        cells = [cell for cell in cells[:: len(cells) // MARGIN + 1] if not is_missing(cell)]
        if len(cells) > 10:  # otherwise the column is sparse, and every row is looked at
            break
    return cells


def quoted(rows: Sequence[Row]) -> str:
    """Rows by their number and their first words."""
    starts = (next(written(cell) for cell in row.cells if cell != "") for row in rows)
    return listed(f"row {row.number} ({start[:40]!r})" for row, start in zip(rows, starts))


def find_layout(rows: list[Row], across: bool = True) -> Layout:
    """The header is the row above the first numbers that names the most columns."""
    top = rows[:MARGIN]
    width = max((len(row.cells) for row in top), default=0)
    columns = [k for k in range(width) if mostly([_is_value(cell) for cell in filled(top, k)])]

    def is_data(row: Row) -> bool:
        cells = [row[k] for k in columns if not is_missing(row[k])]
        return len(cells) >= min(2, len(columns)) and all(map(_is_value, cells))

    def naming(row: Row) -> tuple[int, bool, int]:
        cells = [written(row[k]) for k in columns if not is_missing(row[k])]
        words = {cell for cell in cells if not _is_value(cell)}
        return len(words), not mostly([bool(_UNIT.fullmatch(cell)) for cell in cells]), row.number

    start = next((k for k, row in enumerate(top) if columns and is_data(row)), None)
    if start is None:
        raise InputError("there are no rows of numbers" if rows else "the file is empty")
    if across and _runs_across(rows[start], columns):
        turned = zip_longest(*(row.cells for row in rows[start:]), fillvalue="")
        found = find_layout([Row(k, cells) for k, cells in enumerate(turned, 1) if any(cells)], across=False)
        note = f"Time runs along row {rows[start].number}, so rows and columns change places in what follows."
        return Layout(found.names, found.rows, [*_above(rows[:start]), note, *found.notes])
    header = max(rows[:start], key=naming, default=None)
    if header is None or 2 * naming(header)[0] < len(columns) - 1 > sum(header[k] != "" for k in columns):
        names = [f"column {k + 1}" for k in range(width)]
        return Layout(names, rows[start:], [*_above(rows[:start]), "There is no header."])
    at = rows.index(header)
    names = [" ".join(written(cell).split()) for cell in header.cells]
    return Layout([names[0].lstrip("# "), *names[1:]], rows[at + 1 :], _above(rows[:at]))


def _above(rows: list[Row]) -> list[str]:
    return [f"Left out above the table: {quoted(rows)}."] if rows else []


def _runs_across(row: Row, columns: list[int]) -> bool:
    """Whether the first row of values is itself a run of dates or of years, beside a column of names."""
    cells = [row[k] for k in columns if row[k] != ""]
    if len(cells) < 4 or columns[0] == 0:
        return False
    if not any(map(is_number, cells)):
        return True
    years = np.array([to_number(cell, "point") for cell in cells], float)
    return bool(((years >= 1500) & (years < 2200) & (abs(np.gradient(years)) <= 10)).all())


def find_column(names: Sequence[str], wanted: str) -> int:
    """The position of a name, in any letter case."""
    for key in (str, str.casefold):
        if key(wanted.strip()) in (keys := [key(name) for name in names]):
            return keys.index(key(wanted.strip()))
    raise InputError(f"there is no column {wanted!r}; the columns are {listed(filter(None, names), 30)}")


def counts_time(name: str, cells: Sequence[Cell]) -> bool:
    """Whether a column only numbers the rows, as R and pandas write one, or restates their time."""
    named = _INDEX.fullmatch(name) or (TIME_NAME.fullmatch(name) and name.lower() != "data")
    return bool(named) and all(written(cell).isdigit() for cell in cells)


def _steps(cells: Sequence[Cell]) -> tuple[Array, Array]:
    """The numbers among the cells, and the steps between them."""
    values = np.array([to_number(cell, "point") for cell in cells], float)
    values = values[~np.isnan(values)]
    return values, np.diff(values).round(9)


def _likeness(name: str, cells: Sequence[Cell], first: bool) -> tuple[int, ...] | None:
    """How much a column looks like time: dates before numbers, and a name such as Year before none."""
    if not mostly([_is_value(cell) for cell in cells]):
        return None
    dated = mostly([not is_number(cell) and _is_value(cell) for cell in cells])
    values, steps = _steps(cells)
    ordered = mostly(list(steps > 0)) or mostly(list(steps < 0))
    even = ordered and 3 * max(Counter(steps).values()) > 2 * len(steps)
    named = bool(TIME_NAME.search(name)) and (even or first or (bool(name) and counts_time(name, cells)))
    years = even and bool(1500 <= values.min() <= values.max() < 2200)
    if dated or named or years or (even and first):
        return dated, named, years, len(set(cells))
    return (False,) if TIME_NAME.fullmatch(name) and ordered and name.lower() != "data" else None


def find_time(layout: Layout) -> int | None:
    """The column of times, or None if every column is clearly a series."""
    columns = {k: cells for k in range(len(layout.names)) if (cells := filled(layout.rows, k))}
    if not columns:
        return None
    first = min(columns)
    ranks = {k: rank for k in columns if (rank := _likeness(layout.names[k], columns[k], k == first))}
    if ranks:
        return max(ranks, key=ranks.__getitem__)
    if not mostly([is_number(cell) for cell in columns[first]]):
        row = next(row for row in layout.rows if row[first] != "")
        raise InputError(
            f"row {row.number}: {row[first]!r:.60} is not a time, and no other column holds times; write "
            "dates as YYYY-MM-DD, or give --time none for evenly spaced rows"
        )
    if abs(np.sign(_steps(columns[first])[1]).sum()) == len(columns[first]) - 1:
        name = layout.names[first]
        raise InputError(f"column {name!r} may be time or a series; give --time {name!r} or --time none")
    return None


def data_rows(rows: list[Row], time: int | None, series: Sequence[int]) -> tuple[list[Row], list[Row]]:
    """The rows that hold data, and the rest: units, footnotes, comments and totals."""
    data, rest = [], []
    for row in rows:
        lead = next(written(cell) for cell in row.cells if cell != "")
        aside = (lead.startswith("#") and not is_missing(lead)) or SUMMARY.fullmatch(lead)
        if time is not None and _is_value(row[time]) and not lead.startswith("#"):
            data.append(row)
        elif aside or not any(is_number(row[k]) for k in series):
            rest.append(row)
        elif time is None:
            data.append(row)
        elif row[time] == "" and row is rows[-1]:
            rest.append(row)
        else:
            cause = f"{row[time]!r:.60} is not a time" if row[time] else "the time is missing"
            raise InputError(f"row {row.number}: {cause}")
    return data, rest
