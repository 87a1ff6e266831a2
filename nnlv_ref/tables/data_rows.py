"""Which rows hold data, and which only stand among them."""

import numpy as np

from nnlv_ref.support.arrays import Array
from nnlv_ref.support.errors import InputError
from nnlv_ref.tables.cells import Cells, each, openings
from nnlv_ref.tables.grid import Row
from nnlv_ref.tables.numbers import is_missing, is_number
from nnlv_ref.tables.time_forms import is_time, names_time
from nnlv_ref.tables.words import SUMMARY, Cell, loose, written


def data_rows(cells: Cells, series: list[str]) -> Cells:
    """The rows that hold data, without units, footnotes, comments and totals."""
    block = cells.frame.to_numpy()
    timed = each(is_time, cells[cells.time], bool) if cells.time else np.zeros(len(block), bool)
    keep = timed & ~each(_is_comment, block[:, 0], bool)
    # Side notes may run on below the table, so only the fuller columns count.
    fuller = cells.frame.columns.get_indexer(fuller_columns(cells, series))
    asides = []
    for k in np.flatnonzero(~keep):
        row = Row(cells.frame.index[k], block[k])
        when = cells[cells.time][k] if cells.time else None
        has_numbers = any(is_number(row[column]) for column in fuller)
        is_last_total = when == "" and k == len(block) - 1
        if _is_other_header(cells, row, fuller) and keep[:k].any() and keep[k:].any():
            raise InputError(f"{cells.row(k)} heads another table; keep each in a file or a sheet of its own")
        if _is_comment(row.opening) or SUMMARY.fullmatch(row.opening) or is_last_total or not has_numbers:
            if row.opening:
                asides.append(row)
        elif when is None:
            keep[k] = True
        elif isinstance(when, str) and SUMMARY.fullmatch(when):
            asides.append(row)
        else:
            cause = f"{when!r:.60} is not a time" if when else "the time is missing"
            raise InputError(f"{cells.row(k)}: {cause}")
    if not keep.any():
        raise InputError("there are no rows of numbers")
    note = f"Left out, as they hold no data: {openings(asides, cells.row_word)}." if asides else ""
    return cells.rows(keep).noting(note)


def _is_other_header(cells: Cells, row: Row, series: Array) -> bool:
    """Whether a row names the time again, and other series than the header does."""
    if cells.time is None or not names_time(written(row[cells.titles.index(cells.time)])):
        return False
    return any(loose(written(row[k])) != loose(cells.headings[cells.titles[k]]) for k in series)


def fuller_columns(cells: Cells, titles: list[str]) -> list[str]:
    """The columns with at least half as many cells as the fullest."""
    counts = (cells.frame[titles].to_numpy() != "").sum(axis=0)
    return [title for title, count in zip(titles, counts) if 2 * count >= counts.max()]


def _is_comment(cell: Cell) -> bool:
    return isinstance(cell, str) and cell.startswith("#") and not is_missing(cell)
