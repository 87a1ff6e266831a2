"""A file or a DataFrame as a table, with a row for each subject and time. Nothing is normalised or filled."""

from collections.abc import Sequence
from dataclasses import replace
from functools import reduce
from itertools import compress
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from nnlv_ref.support.arrays import Array
from nnlv_ref.support.messages import InputError, blame, counted, listed
from nnlv_ref.tables.cells import Cells, decimal_mark, filtered, with_titles
from nnlv_ref.tables.clock import Clock
from nnlv_ref.tables.files import as_cell, check_size, read_sheet
from nnlv_ref.tables.groups import find_groups
from nnlv_ref.tables.layout import data_rows, find_table
from nnlv_ref.tables.options import ReadOptions, spell_argument
from nnlv_ref.tables.series import numbers_rows, read_inputs, read_series, why_no_series
from nnlv_ref.tables.table import Table, find_whole
from nnlv_ref.tables.text import find_names, match_names, quoted
from nnlv_ref.tables.time_columns import own_times, stacked, with_time
from nnlv_ref.tables.time_forms import TIME_NAME, is_time
from nnlv_ref.tables.times import Times, read_times
from nnlv_ref.tables.values import is_number

MOST_CELLS = 100_000_000
ABSENT = -np.inf  # marks a value that has no row, until its meaning is settled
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
        rows, separator, note = read_sheet(Path(path), settled)
        table = _tabulate(with_time(find_table(rows, settled), settled), separator, settled)
    return replace(table, notes=(note, *table.notes))


def read_frame(frame: pd.DataFrame | pd.Series, **options: Any) -> Table:
    """The series in a frame whose index is time: dates, periods, durations or numbers.

    An index of two levels is subject and time. Under pandas' default index, times are looked for in the
    columns. The keywords are those of `ReadOptions`.

    >>> months = pd.period_range("2024-01", periods=3, freq="M")
    >>> table = read_frame(pd.DataFrame({"a": [60, 55, pd.NA], "b": [40, 45, 48]}, months))
    >>> table.unit, table.u[:, 0].tolist(), str(table.clock.index(table.t + 1)[-1])
    ('month', [60.0, 55.0, nan], '2024-04')
    """
    settled = ReadOptions(spell=options.pop("spell", spell_argument), **options)
    if not isinstance(frame, pd.DataFrame | pd.Series):
        raise InputError(f"expected a DataFrame whose index is time, not {type(frame).__name__}")
    frame = pd.DataFrame(frame)
    if frame.empty:
        raise InputError("the frame is empty")
    columns = [
        (" ".join(map(str, name)) if isinstance(name, tuple) else str(name), column)
        for name, column in frame.items()
    ]
    is_default = frame.index.name is None and frame.index.dtype.kind in "iu"
    has_times = any(TIME_NAME.fullmatch(name) or _is_dated(column) for name, column in columns)
    depth = 0 if is_default and (has_times or settled.time or settled.names) else frame.index.nlevels
    for k in reversed(range(depth)):
        level = pd.Series(frame.index.get_level_values(k))
        columns.insert(0, (str(level.name or ("time" if k == depth - 1 else "subject")), level))
    headings = with_titles([name for name, _ in columns])
    by_title = dict(zip(headings, (column for _, column in columns)))

    block = np.column_stack([_cells(column) for column in by_title.values()])
    cells = Cells(pd.DataFrame(block, range(1, len(frame) + 1), list(headings), object), headings)
    if not settled.time and (levels := cells.titles[:depth]):
        ranks = {title: (_is_dated(by_title[title]), bool(TIME_NAME.search(title))) for title in levels}
        time = max(reversed(levels), key=ranks.__getitem__)
        others = [title for title in levels if title not in (time, settled.names)]
        settled = replace(settled, subject=settled.subject or ",".join(others) or None)
        cells = replace(cells, time=time)
    cells = with_time(filtered(cells, settled.keep), settled)
    if cells.time and "" in cells[cells.time]:
        raise InputError(f"{cells.row(np.argmax(cells[cells.time] == ''))}: the time is missing")
    table = _tabulate(cells, ",", settled)
    dtype = by_title[cells.time].dtype if cells.time in by_title else None
    return replace(table, clock=replace(table.clock, dtype=dtype))


def _is_dated(column: pd.Series) -> bool:
    return all(is_time(cell) and not is_number(cell) for cell in _cells(column.iloc[:3]))


def _cells(column: pd.Series) -> Array:
    """A column as a file's cells would hold it."""
    if column.dtype.kind in "iuf":
        values = column.to_numpy(float, na_value=np.nan)
        return np.where(np.isnan(values), "", values.astype(object))
    if isinstance(column.dtype, pd.PeriodDtype):
        column = column.dt.start_time
    return np.array(["" if gap else as_cell(value) for value, gap in zip(column, column.isna())], object)


def _tabulate(cells: Cells, separator: str, options: ReadOptions) -> Table:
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
    groups = find_groups(cells, times, blocks, telling, options)
    subject = _labels(cells, groups.subject)
    keys = [subject, _labels(cells, [groups.names])] if groups.names else [subject]
    if cells.time:
        cells = cells.noting(f"Time is {cells.column(cells.time)}, read as {times.kind}.")
    else:
        cells = cells.noting("There is no column of times, so rows count as evenly spaced and oldest first.")
        times = _row_numbers(keys)
    if groups.subject:
        cells = cells.noting(f"Subjects are named by {quoted(groups.subject)}: {quoted(pd.unique(subject))}.")
    if groups.names:
        cells = cells.noting(f"The table is long: {groups.names!r} names the series in {groups.values!r}.")
    else:  # in a long table, these may be among the names
        find_names(cells.titles, [*unknown_inputs, *unknown_excluded])

    free = [title for title in free if title not in (*groups.labels, *cells.filtered_by)]
    u, notes = read_series(cells, free, groups.values, times.t, mark, options)
    v, input_notes = read_inputs(cells, inputs, separator, options)
    table = _reshape(cells.noting(*notes, *input_notes), times, keys, u, v, options)
    if groups.names:
        table = _among_names(table, unknown_inputs, unknown_excluded, options)
    elif options.absent == "zero":
        table = table.noting("The table is not long, so no row is absent; empty cells stay missing.")
    table = table.noting(f"Excluded: {quoted([*excluded, *unknown_excluded])}." if options.exclude else "")
    return table.noting(f"Inputs: {quoted(table.inputs)}." if table.inputs else "")


def _data(cells: Cells, no_series: list[str]) -> tuple[Cells, Array]:
    """The rows of data, and for each the column of times that it comes from."""
    if own := own_times(cells.without(no_series)):
        return stacked(cells, own)
    numeric = [title for title in cells.titles if title != cells.time and title in cells.numeric]
    if not numeric:
        raise InputError("there is no column of numbers beside the times")
    cells = data_rows(cells, numeric)
    check_size(len(cells.frame), 0)
    return cells, np.zeros(len(cells.frame), int)


def _labels(cells: Cells, titles: Sequence[str]) -> Array:
    """Each row's label in these columns, or nothing if there are none."""
    columns = [cells.labels(title) for title in titles]
    for title, column in zip(titles, columns):
        if "" in column:
            raise InputError(f"{cells.place(np.argmax(column == ''), title)}: the name is missing")
    return reduce(lambda left, right: left + " " + right, columns or [np.full(len(cells.frame), "", object)])


def _row_numbers(keys: list[Array]) -> Times:
    """Times 1, 2, 3 ... for each subject and series."""
    t = pd.Series(keys[0]).groupby(keys).cumcount().to_numpy() + 1
    return Times(t.astype(float), list(map(str, t)), Clock("row"), "")


def _reshape(cells: Cells, times: Times, keys: list[Array], u: Any, v: Any, options: ReadOptions) -> Table:
    """Series `u` and inputs `v` by subject and time. `keys` give each row's subject, and any series."""
    subject, subjects = pd.factorize(keys[0])
    is_long = len(keys) > 1
    series, titles = pd.factorize(keys[1]) if is_long else (np.zeros(len(u), int), u.columns)
    moment = [subject, times.t]
    grouped = u.groupby([*moment, series])
    repeated = (grouped.transform("count") > 1).any(axis=1).to_numpy()
    if repeated.any() and not options.average:
        rows = np.flatnonzero(grouped.ngroup() == grouped.ngroup()[repeated.argmax()])
        first, second = cells.frame.index[rows[:2]]
        advice = options.advice(("subject", "COLUMN", "for one that names replicates"), opening=", or")
        cause = f"the time {times.labels[rows[0]]} is repeated; remove one{advice}"
        raise InputError(f"{cells.row_word}s {first} and {second}: {cause}")
    if repeated.any():
        averaged = listed(dict.fromkeys(compress(times.labels, repeated)))
        cells = cells.noting(f"{repeated.sum():,} rows share their times, and are averaged: {averaged}.")
    if (pd.Series(times.t).groupby([subject, series]).diff() < 0).any() and cells.frame.index.is_unique:
        _refuse_a_leap_back(cells, times, [subject, series])
        cells = cells.noting("Rows are put in order of time.")
    labels = pd.Series(times.labels).groupby(moment).first()
    if len(labels) * len(titles) > MOST_CELLS:
        raise InputError(f"the table has more values than the limit of {MOST_CELLS:,}")
    means = grouped.mean().unstack(fill_value=ABSENT) if is_long else grouped.mean()
    return Table(
        names=tuple(titles),
        t=labels.index.get_level_values(1).to_numpy(float, copy=True),
        u=np.array(means, float, order="C"),
        labels=tuple(labels),
        clock=times.clock,
        notes=cells.notes,
        inputs=tuple(v.columns),
        v=np.array(v.groupby(moment).mean(), float),
        subjects=tuple(subjects) if any(subjects) else (),
        subject=labels.index.get_level_values(0).to_numpy(int, copy=True),
    )


def _refuse_a_leap_back(cells: Cells, times: Times, keys: list[Array]) -> None:
    """Sorting would misplace weeks 52, 1, 2, or a mistyped year: rows in order but for a leap over a void."""
    steps = pd.Series(times.t).groupby(keys).diff()
    is_mostly_void = np.diff(np.unique(times.t)).max() > np.ptp(times.t) / 2
    is_otherwise_in_order = (steps < 0).groupby(keys).sum().max() == 1 and (steps > 0).sum() > 2
    if is_mostly_void and is_otherwise_in_order and steps.min() < -np.ptp(times.t) / 2:
        row = int(steps.argmin())
        advice = "write each time whole, with its year, or put the rows in order"
        raise InputError(f"{cells.row(row)}: the times leap back to {times.labels[row]}; {advice}")


def _among_names(table: Table, inputs: list[str], excluded: list[str], options: ReadOptions) -> Table:
    """A long table's series, less those that are inputs or excluded."""
    inputs = find_names(table.names, inputs)
    dropped = [*inputs, *find_names(table.names, excluded)]
    names = [name for name in table.names if name not in dropped]
    if options.columns and not options.others:
        names = find_names(names, options.columns)
    if not names:
        raise InputError("no series is left")
    v = table.series(inputs).u
    for row, k in np.argwhere(~np.isfinite(v)):
        raise InputError(f"input {inputs[k]!r} has no value at {table.place(row)}; write 0 if there is none")
    table = replace(table.series(names), inputs=(*table.inputs, *inputs), v=np.hstack([table.v, v]))
    absent = table.u == ABSENT
    table = replace(table, u=np.where(absent, np.nan, table.u))
    if not absent.any() or (options.absent or _meaning_of_absence(table, absent, options)) == "missing":
        return table
    table = replace(table, u=np.where(absent, 0, table.u))
    return table.noting(f"A series counts as 0 where it has no row ({counted(absent.sum(), 'time')}).")


def _meaning_of_absence(table: Table, absent: Array, options: ReadOptions) -> str:
    """Whether a series without a row is zero or missing, by the values next to its gaps."""
    if (table.u == 0).any():  # the file writes its zeros
        return "missing"
    by_subject = pd.DataFrame(table.u).groupby(table.subject)
    before = np.where(absent, by_subject.shift(1), np.nan)
    after = np.where(absent, by_subject.shift(-1), np.nan)
    are_counts = not (table.u % 1 > 0).any()
    if are_counts and not (np.fmax(before, after) > SMALL_COUNT).any():
        return "zero"
    has_ended = absent & by_subject.bfill().isna().to_numpy()
    has_faded = before <= np.fmax(FADED * np.fmax.reduce(table.u), SMALL_COUNT if are_counts else 0)
    doubtful = has_faded | (has_ended & are_counts)
    if not doubtful.any() or find_whole(table.u):  # a missing share is what its row lacks
        return "missing"
    row, k = np.argwhere(doubtful)[0]
    advice = options.advice(("absent", "zero", "if there were none"), ("absent", "missing", "if unknown"))
    raise InputError(f"{table.names[k]!r} has no row at {table.place(row)}{advice}")
