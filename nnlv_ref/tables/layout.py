"""Where the table lies in a sheet: its header, which way time runs, and which rows hold data."""

import re

import numpy as np
import pandas as pd

from nnlv_ref.support.arrays import Array
from nnlv_ref.support.errors import InputError
from nnlv_ref.tables.across import find_time_row, turn
from nnlv_ref.tables.cells import Cells, each, filtered, openings, under_headings
from nnlv_ref.tables.files import MARGIN, Row, with_corner
from nnlv_ref.tables.options import ReadOptions
from nnlv_ref.tables.samples import join_samples
from nnlv_ref.tables.shares import ROUNDED_SUM
from nnlv_ref.tables.split_times import PART_OF_YEAR, with_years_above_parts
from nnlv_ref.tables.text import Cell, is_missing, is_number, loose, mostly, rough_number, written
from nnlv_ref.tables.time_forms import is_time, names_time

_UNIT = re.compile(r"[(\[].*[)\]]|%|percent|units?|count|text|number|y+-m+(-d+)?", re.I)


def find_table(rows: list[Row], options: ReadOptions) -> Cells:
    """The cells with a row for each time, joined to any sample sheet and filtered by `keep`."""
    if not rows:
        raise InputError("the file is empty")
    if len(rows) > 1 and all(map(is_time, rows[0].cells)) and not is_time(rows[1][0]):
        rows = with_corner(rows, 0)
    rows = with_years_above_parts(rows)
    columns = _value_columns(rows[:MARGIN])
    start = next((k for k, row in enumerate(rows[:MARGIN]) if _is_data(row, columns)), None)
    if start is None:
        raise InputError("there are no rows of numbers")
    if options.metadata:
        cells = join_samples(rows, options)
    elif (time_row := find_time_row(rows, start, columns, options)) is not None:
        cells = turn(rows, time_row, options)
    else:
        cells = _under_header(rows, start, columns)
    return filtered(cells, {key: kept for key, kept in options.keep.items() if key not in cells.kept})


def _value_columns(rows: list[Row]) -> list[int]:
    """The columns that hold mostly numbers or times. A quarter without its year is only a name."""

    def is_value(cell: Cell) -> bool:
        return is_time(cell) and not PART_OF_YEAR.fullmatch(written(cell))

    width = max(len(row.cells) for row in rows)
    return [k for k in range(width) if mostly(is_value(row[k]) for row in rows if not is_missing(row[k]))]


def _is_data(row: Row, columns: list[int]) -> bool:
    cells = [row[k] for k in columns if not is_missing(row[k])]
    return len(cells) >= min(2, len(columns) or 1) and all(map(is_time, cells))


def _under_header(rows: list[Row], start: int, columns: list[int]) -> Cells:
    """The header is the row above the first numbers that names the most columns."""

    def words(row: Row) -> set[str]:
        return {written(row[k]) for k in columns if not (is_missing(row[k]) or is_time(row[k]))}

    def naming(at: int) -> tuple[int, bool, int]:
        names = words(rows[at])
        return len(names), not mostly(bool(_UNIT.fullmatch(name)) for name in names), at

    def is_title(row: Row) -> bool:
        series = len(columns) - 1
        return 2 * len(words(row)) < series and sum(row[k] != "" for k in columns) < series

    at = max(range(start), key=naming, default=None)
    if at is None or is_title(rows[at]):
        cells = under_headings([], rows[start:]).noting("There is no header.")
        above = rows[:start]
    else:
        first, *names = rows[at].cells
        _check_widths(rows[at + 1 :], 1 + len(names))
        cells = under_headings([written(first).lstrip("# "), *names], rows[at + 1 :])
        above = rows[:at]
    return cells.noting(f"Left out above the table: {openings(above)}." if above else "")


def _check_widths(rows: list[Row], width: int) -> None:
    for row in rows:
        if len(row.cells) > width and is_number(row[width]) and any(map(is_number, row.cells[:width])):
            raise InputError(
                f"row {row.number} has {len(row.cells)} cells and the header has {width}; does a number hold "
                "the separator, or does a column lack its name?"
            )


def data_rows(cells: Cells, series: list[str]) -> Cells:
    """The rows that hold data, without units, footnotes, comments and totals."""
    block = cells.frame.to_numpy()
    # Side notes may run on below the table, so only the fuller columns count.
    values = cells.frame[cells.fuller(series)]
    when = cells[cells.time] if cells.time else np.full(len(block), "", object)
    comments = each(_is_comment, block[:, 0], bool)
    has_time = each(is_time, when, bool) if cells.time else values.map(is_number).any(axis=1).to_numpy()
    keep = has_time & ~comments
    if not keep.any():
        raise InputError(
            f"{when[0]!r:.60} is not a time" if when[:1].any() else "there are no rows of numbers"
        )
    first, last = np.flatnonzero(keep)[[0, -1]]
    if not cells.time and _sums_up(values.to_numpy(), keep, last):
        keep[last] = False
    asides = []
    for k in np.flatnonzero(~keep):
        row = Row(cells.frame.index[k], block[k])
        if first < k < last and names_time(written(when[k])) and not _repeats_header(cells, values.iloc[k]):
            raise InputError(f"{cells.row(k)} heads another table; keep each in a file or a sheet of its own")
        has_numbers = any(map(is_number, values.iloc[k])) and not _is_comment(row.opening)
        is_footer = (
            k > last
            and not re.search(r"\d", written(when[k]))
            and (row.opening.isalpha() or when[k] or k == len(block) - 1)
        )
        if has_numbers and not (is_footer or _sums_up(values.to_numpy(), keep, k)):
            cause = f"{when[k]!r:.60} is not a time" if when[k] else "the time is missing"
            raise InputError(f"{cells.row(k)}: {cause}")
        if row.opening:
            asides.append(row)
    note = f"Left out, as they hold no data: {openings(asides, cells.row_word)}." if asides else ""
    return cells.rows(keep).noting(note)


def _sums_up(values: Array, is_data: Array, at: int | np.integer) -> bool:
    """Whether a row is the sum or the mean of the rows just above it, just below it, or of them all."""
    others = np.flatnonzero(is_data & (np.arange(len(values)) != at))
    runs = np.split(others, np.flatnonzero(np.diff(others) > 1) + 1)
    above = sum(run[0] < at for run in runs if len(run))
    row = each(rough_number, values[at], float)
    for rows in (*runs[max(above - 1, 0) : above + 1], others):
        numbers = pd.DataFrame(values[rows]).map(rough_number)
        is_summary = np.isclose(row, [numbers.sum(), numbers.mean()], rtol=ROUNDED_SUM).any(axis=0)
        if len(rows) > 1 and mostly(is_summary[~np.isnan(row)]):
            return True
    return False


def _repeats_header(cells: Cells, row: pd.Series) -> bool:
    return all(loose(written(cell)) == loose(cells.headings[str(title)]) for title, cell in row.items())


def _is_comment(cell: Cell) -> bool:
    return isinstance(cell, str) and cell.startswith("#") and not is_missing(cell)
