"""Where the table lies in a grid: its header, and whether time runs down it or across."""

import re
from dataclasses import replace

from nnlv_ref.support.errors import InputError
from nnlv_ref.tables.across import find_time_row, turn
from nnlv_ref.tables.cells import Cells, filtered, openings, under_headings
from nnlv_ref.tables.grid import MARGIN, Row, with_corner
from nnlv_ref.tables.numbers import is_missing, is_number
from nnlv_ref.tables.options import ReadOptions
from nnlv_ref.tables.samples import join_samples
from nnlv_ref.tables.split_times import PART_OF_YEAR, with_years_above_parts
from nnlv_ref.tables.time_forms import is_time
from nnlv_ref.tables.words import Cell, mostly, written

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
    skipped = [f"Left out above the table: {openings(above)}."] if above else []
    return replace(cells, notes=(*skipped, *cells.notes))


def _check_widths(rows: list[Row], width: int) -> None:
    for row in rows:
        if len(row.cells) > width and is_number(row[width]) and any(map(is_number, row.cells[:width])):
            raise InputError(
                f"row {row.number} has {len(row.cells)} cells and the header has {width}; does a number hold "
                "the separator, or does a column lack its name?"
            )
