"""A file as a table of series, exactly as it stands: nothing is normalised, merged or filled."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from nnlv_ref.support.arrays import Array
from nnlv_ref.support.errors import InputError, blame
from nnlv_ref.tables.cells import Cells
from nnlv_ref.tables.clock import Clock
from nnlv_ref.tables.data_rows import data_rows
from nnlv_ref.tables.grid import check_size, read_grid
from nnlv_ref.tables.groups import Groups, find_groups
from nnlv_ref.tables.inputs import read_inputs
from nnlv_ref.tables.layout import find_table
from nnlv_ref.tables.options import ReadOptions
from nnlv_ref.tables.own_times import own_times, stacked
from nnlv_ref.tables.reshaping import Records, reshape
from nnlv_ref.tables.series import decimal_mark, read_series, why_no_series
from nnlv_ref.tables.table import Table
from nnlv_ref.tables.time_columns import numbers_rows, with_time
from nnlv_ref.tables.times import Times, read_times
from nnlv_ref.tables.words import find_names, match_names, quoted


def read_table(path: Path | str, **options: Any) -> Table:
    """The series in a CSV, TSV or workbook, against their times. The keywords are those of `ReadOptions`.

    >>> table = read_table("data/telecom_table1.csv", columns=["z", "x"])
    >>> table.names, table.u.shape, table.labels[0]
    (('z', 'x'), (19, 2), '1998a')
    """
    settled = ReadOptions(**options)
    with blame(path):
        grid = read_grid(Path(path), settled.sheet, settled)
        cells = find_table(grid.rows, settled)
        cells = replace(cells, notes=(*grid.notes, *cells.notes))
        return tabulate(with_time(cells, settled), grid.separator, settled)


def tabulate(cells: Cells, separator: str, options: ReadOptions) -> Table:
    """The table that cells hold, once their column of times is settled."""
    inputs, unknown_inputs = match_names(cells.titles, options.inputs)
    excluded, unknown_excluded = match_names(cells.titles, options.exclude)
    if cells.time in (*inputs, *excluded):
        advice = options.advice(("time", "COLUMN", "if another does"))
        raise InputError(f"{cells.column(cells.time)} holds the times{advice}")
    cells, blocks = _data(cells, [*inputs, *excluded])
    free = [title for title in cells.titles if title not in (cells.time, *inputs, *excluded)]
    mark = decimal_mark(cells, _likely_series(cells, free, options), separator, options)
    times = read_times(cells, mark, options) if cells.time else None

    telling = [title for title in free if not numbers_rows(cells, title)]
    groups = find_groups(cells, times.t if times else None, blocks, telling, mark, options)
    if not groups.names:  # in a long table, these may be among the names
        find_names(cells.titles, [*unknown_inputs, *unknown_excluded])
    subject = _labels(cells, groups.subject)
    names = _labels(cells, [groups.names]) if groups.names else None
    times = times or _row_numbers(subject, names)
    cells = _noting_layout(cells, times, groups, subject)

    filters = [title for column in options.keep for title in match_names(free, [column])[0]]
    free = [title for title in free if title not in (*groups.labels, *filters)]
    u, notes = read_series(cells, free, groups.values, times.t, mark, options)
    v, input_notes = read_inputs(cells, inputs, separator, options)
    table = reshape(Records(cells, times, subject, names, u, v), options)
    table = replace(table, notes=(*cells.notes, *notes, *input_notes, *table.notes))
    if groups.names:
        table = _among_names(table, unknown_inputs, unknown_excluded, options)
    table = table.noting(f"Excluded: {quoted([*excluded, *unknown_excluded])}." if options.exclude else "")
    return table.noting(f"Inputs: {quoted(table.inputs)}." if table.inputs else "")


def _data(cells: Cells, no_series: list[str]) -> tuple[Cells, Array]:
    """The rows of data, and for each the column of times that it comes from."""
    if own := own_times(cells.without(no_series)):
        return stacked(cells, own)
    numeric = [title for title in cells.titles if title != cells.time and cells.holds_numbers(title)]
    if not numeric:
        raise InputError("there is no column of numbers beside the times")
    cells = data_rows(cells, numeric)
    check_size(len(cells.frame), 0)
    return cells, np.zeros(len(cells.frame), int)


def _likely_series(cells: Cells, titles: list[str], options: ReadOptions) -> list[str]:
    asked = [] if options.others else match_names(titles, options.columns)[0]
    return asked or [title for title in titles if not why_no_series(cells, title)]


def _noting_layout(cells: Cells, times: Times, groups: Groups, subject: Array) -> Cells:
    if cells.time:
        cells = cells.noting(f"Time is {cells.column(cells.time)}, read as {times.kind}.")
    else:
        cells = cells.noting("There is no column of times, so rows count as evenly spaced and oldest first.")
    if groups.names:
        cells = cells.noting(
            f"The table is long: {groups.names!r} names the series, and {groups.values!r} holds their values."
        )
    if groups.subject:
        cells = cells.noting(f"Subjects are named by {quoted(groups.subject)}: {quoted(pd.unique(subject))}.")
    return cells


def _labels(cells: Cells, titles: Sequence[str]) -> Array:
    """Each row's label in these columns, or nothing if there are none."""
    columns = [cells.labels(title) for title in titles]
    for title, column in zip(titles, columns):
        if (column == "").any():
            raise InputError(f"{cells.place(int((column == '').argmax()), title)}: the name is missing")
    if not columns:
        return np.full(len(cells.frame), "", object)
    return np.array([" ".join(parts) for parts in zip(*columns)], object)


def _row_numbers(subject: Array, names: Array | None) -> Times:
    """Times 1, 2, 3 ... for each subject and series."""
    keys = [subject] if names is None else [subject, names]
    t = pd.Series(subject).groupby(keys).cumcount().to_numpy() + 1
    return Times(t.astype(float), list(map(str, t)), Clock("row"), "")


def _among_names(table: Table, inputs: list[str], excluded: list[str], options: ReadOptions) -> Table:
    """A long table's series, less those that are inputs or excluded."""
    inputs = find_names(table.names, inputs)
    dropped = [*inputs, *find_names(table.names, excluded)]
    names = [name for name in table.names if name not in dropped]
    if options.columns and not options.others:
        names = find_names(names, options.columns)
    if not names:
        raise InputError("no series is left")
    values = pd.DataFrame(table.u, columns=table.names)
    missing = values[inputs].isna().to_numpy(bool)
    if missing.any():
        row, k = np.argwhere(missing)[0]
        raise InputError(
            f"input {inputs[k]!r} has no value at {table.place(row)}; write 0 where it is absent"
        )
    v = np.hstack([table.v, values[inputs].to_numpy(float)])
    return replace(
        table, names=tuple(names), u=values[names].to_numpy(copy=True), inputs=(*table.inputs, *inputs), v=v
    )
