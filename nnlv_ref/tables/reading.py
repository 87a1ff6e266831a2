"""A file as a table of series, with a row for each subject and time. Nothing is normalised or filled."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from nnlv_ref.support.arrays import Array
from nnlv_ref.support.errors import InputError, blame
from nnlv_ref.support.text import counted
from nnlv_ref.tables.cells import Cells
from nnlv_ref.tables.clock import Clock
from nnlv_ref.tables.files import check_size, read_sheet
from nnlv_ref.tables.groups import Groups, find_groups
from nnlv_ref.tables.layout import data_rows, find_table
from nnlv_ref.tables.options import ReadOptions
from nnlv_ref.tables.series import decimal_mark, numbers_rows, read_inputs, read_series, why_no_series
from nnlv_ref.tables.shares import find_whole
from nnlv_ref.tables.table import Table
from nnlv_ref.tables.text import find_names, listed, match_names, quoted
from nnlv_ref.tables.time_columns import own_times, stacked, with_time
from nnlv_ref.tables.times import Times, read_times

MOST_CELLS = 100_000_000
SMALL_COUNT = 10  # a count up to this may well be followed by none
FADED = 0.1  # of its peak: a series that is below this may well be on its way to zero


def read_table(path: Path | str, **options: Any) -> Table:
    """The series in a CSV, TSV or workbook, against their times. The keywords are those of `ReadOptions`.

    >>> table = read_table("data/telecom_table1.csv", columns=["z", "x"])
    >>> table.names, table.u.shape, table.labels[0]
    (('z', 'x'), (19, 2), '1998a')
    """
    settled = ReadOptions(**options)
    with blame(path):
        sheet = read_sheet(Path(path), settled)
        cells = find_table(sheet.rows, settled)
        cells = replace(cells, notes=(sheet.note, *cells.notes))
        return tabulate(with_time(cells, settled), sheet.separator, settled)


def tabulate(cells: Cells, separator: str, options: ReadOptions) -> Table:
    """The table that cells hold, once their column of times is settled."""
    inputs, unknown_inputs = match_names(cells.titles, options.inputs)
    excluded, unknown_excluded = match_names(cells.titles, options.exclude)
    if cells.time in (*inputs, *excluded):
        advice = options.advice(("time", "COLUMN", "if another does"))
        raise InputError(f"{cells.column(cells.time)} holds the times{advice}")
    cells, blocks = _data(cells, [*inputs, *excluded])
    free = [title for title in cells.titles if title not in (cells.time, *inputs, *excluded)]
    asked = [] if options.others else match_names(free, options.columns)[0]
    likely = asked or [title for title in free if not why_no_series(cells, title)]
    mark = decimal_mark(cells, likely, separator, options)
    times = read_times(cells, mark, options) if cells.time else _row_numbers([blocks])

    telling = [title for title in free if not numbers_rows(cells, title)]
    groups = find_groups(cells, times, blocks, telling, mark, options)
    if not groups.names:  # in a long table, these may be among the names
        find_names(cells.titles, [*unknown_inputs, *unknown_excluded])
    subject = _labels(cells, groups.subject)
    names = _labels(cells, [groups.names]) if groups.names else None
    if not cells.time:
        times = _row_numbers([subject] if names is None else [subject, names])
    cells = _noting_layout(cells, times, groups, subject)

    filters = [title for column in options.keep for title in match_names(free, [column])[0]]
    free = [title for title in free if title not in (*groups.labels, *filters)]
    u, notes = read_series(cells, free, groups.values, times.t, mark, options)
    v, input_notes = read_inputs(cells, inputs, separator, options)
    cells = replace(cells, notes=(*cells.notes, *notes, *input_notes))
    table, absent = _reshape(cells, times, subject, names, u, v, options)
    if groups.names:
        table = _among_names(table, absent, unknown_inputs, unknown_excluded, options)
    elif options.absent == "zero":
        table = table.noting("The table is not long, so no row is absent; empty cells stay missing.")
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


def _row_numbers(keys: list[Array]) -> Times:
    """Times 1, 2, 3 ... for each subject and series."""
    t = pd.Series(keys[0]).groupby(keys).cumcount().to_numpy() + 1
    return Times(t.astype(float), list(map(str, t)), Clock("row"), "")


def _reshape(
    cells: Cells,
    times: Times,
    subject: Array,
    names: Array | None,
    u: pd.DataFrame,
    v: pd.DataFrame,
    options: ReadOptions,
) -> tuple[Table, Array]:
    """The table sorted by subject and time, with repeats averaged, and which of its values have no row."""
    subject, subjects = pd.factorize(subject)
    series, titles = (np.zeros(len(u), int), u.columns) if names is None else pd.factorize(names)
    moment = [subject, times.t]
    grouped = u.groupby([*moment, series])
    repeated = (grouped.transform("count") > 1).any(axis=1).to_numpy()
    if repeated.any() and not options.average:
        rows = np.flatnonzero(grouped.ngroup() == grouped.ngroup()[repeated.argmax()])
        first, second = cells.frame.index[rows[:2]]
        raise InputError(
            f"{cells.row_word}s {first} and {second}: the time {times.labels[rows[0]]} is repeated; "
            "remove one of them"
            + options.advice(("subject", "COLUMN", "for a column that names each replicate"), opening=", or")
        )
    labels = pd.Series(times.labels).groupby(moment).first()
    if len(labels) * len(titles) > MOST_CELLS:
        raise InputError(f"the table has more values than the limit of {MOST_CELLS:,}")
    table = Table(
        names=tuple(titles),
        t=labels.index.get_level_values(1).to_numpy(float, copy=True),
        u=np.array(grouped.mean() if names is None else grouped.mean().unstack(), float, order="C"),
        labels=tuple(labels),
        clock=times.clock,
        notes=cells.notes,
        inputs=tuple(v.columns),
        v=np.array(v.groupby(moment).mean(), float),
        subjects=tuple(subjects) if any(subjects) else (),
        subject=labels.index.get_level_values(0).to_numpy(int, copy=True),
    )
    if repeated.any():
        averaged = listed(dict.fromkeys(np.array(times.labels)[repeated]))
        table = table.noting(
            f"{repeated.sum():,} rows share a time with another, and are averaged: {averaged}."
        )
    is_unsorted = (pd.Series(times.t).groupby([subject, series]).diff() < 0).any()
    table = table.noting(
        "Rows are put in order of time." if is_unsorted and cells.frame.index.is_unique else ""
    )
    return table, np.zeros(
        table.u.shape, bool
    ) if names is None else grouped.size().unstack().isna().to_numpy()


def _among_names(
    table: Table, absent: Array, inputs: list[str], excluded: list[str], options: ReadOptions
) -> Table:
    """A long table's series, less those that are inputs or excluded."""
    inputs = find_names(table.names, inputs)
    dropped = [*inputs, *find_names(table.names, excluded)]
    names = [name for name in table.names if name not in dropped]
    if options.columns and not options.others:
        names = find_names(names, options.columns)
    if not names:
        raise InputError("no series is left")
    v = table.series(inputs).u
    for row, k in np.argwhere(np.isnan(v)):
        raise InputError(
            f"input {inputs[k]!r} has no value at {table.place(row)}; write 0 where it is absent"
        )
    absent = replace(table, u=absent).series(names).u
    table = replace(table.series(names), inputs=(*table.inputs, *inputs), v=np.hstack([table.v, v]))
    if not absent.any() or (options.absent or _meaning_of_absence(table, absent, options)) == "missing":
        return table
    table = replace(table, u=np.where(absent, 0, table.u))
    return table.noting(f"A series counts as 0 where it has no row ({counted(absent.sum(), 'time')}).")


def _meaning_of_absence(table: Table, absent: Array, options: ReadOptions) -> str:
    """Whether a series without a row is zero or missing, by the values next to its gaps."""
    u = table.u
    if (u == 0).any():  # the file writes its zeros
        return "missing"
    follows = (np.diff(table.subject) == 0)[:, None]
    leaves = absent[1:] & ~absent[:-1] & follows
    enters = absent[:-1] & ~absent[1:] & follows
    are_counts = not (np.nan_to_num(u) % 1).any()
    edges = np.concatenate([u[:-1][leaves], u[1:][enters]])
    if are_counts and (edges <= SMALL_COUNT).all():
        return "zero"
    is_small = u <= np.maximum(FADED * np.fmax.reduce(u), SMALL_COUNT if are_counts else 0)
    is_last = np.append(~follows, True)[:, None]
    doubtful = (absent & is_last & are_counts) | np.vstack(
        [np.zeros_like(absent[:1]), leaves & is_small[:-1]]
    )
    if not doubtful.any() or find_whole(u):  # a missing share is what its row lacks
        return "missing"
    row, k = np.argwhere(doubtful)[0]
    advice = options.advice(
        ("absent", "zero", "if there were none"), ("absent", "missing", "if it is unknown")
    )
    raise InputError(f"{table.names[k]!r} has no row at {table.place(row)}{advice}")
