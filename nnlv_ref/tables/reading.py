"""A file as a table of series, exactly as it stands: nothing is normalised, merged or filled."""

import re
from collections import Counter
from dataclasses import dataclass, replace
from itertools import compress
from pathlib import Path

import numpy as np

from nnlv_ref.arrays import Array
from nnlv_ref.errors import InputError, blame
from nnlv_ref.tables.clock import Clock
from nnlv_ref.tables.grid import Row, check_size, listed, mostly, read_grid, written
from nnlv_ref.tables.layout import (
    Layout,
    counts_time,
    data_rows,
    filled,
    find_column,
    find_layout,
    find_time,
    quoted,
)
from nnlv_ref.tables.numbers import Decimal, decimal_mark, is_number, read_columns
from nnlv_ref.tables.times import UNITS, DateOrder, Times, read_times


@dataclass(frozen=True)
class Table:
    """Series `u` (T, n) at increasing times `t` (T), with NaN for missing cells.

    `labels` gives each row's time as text, and `notes` says how the file was read and what was left out.
    """

    names: tuple[str, ...]
    t: Array
    u: Array
    labels: tuple[str, ...]
    clock: Clock
    notes: tuple[str, ...]

    @property
    def unit(self) -> str:
        """The unit of `t`."""
        return self.clock.unit

    def rows(self, keep: Array) -> "Table":
        """The rows at which `keep` (T) is true."""
        return replace(self, t=self.t[keep], u=self.u[keep], labels=tuple(compress(self.labels, keep)))

    def noting(self, note: str) -> "Table":
        """The table with one more note, unless that is empty."""
        return replace(self, notes=(*self.notes, note)) if note else self


def read_table(
    path: Path,
    *,
    time: str | None = None,
    sheet: str | None = None,
    decimal: Decimal | None = None,
    dates: DateOrder | None = None,
) -> Table:
    """Every numeric column of a CSV, TSV or workbook, against its column of times.

    `time` names that column, or is "none" for evenly spaced rows. `decimal` and `dates` settle numbers such
    as 1.234 and dates such as 01/02/2024 where the file does not.
    """
    with blame(path):
        grid = read_grid(Path(path), sheet)
        layout = find_layout(grid.rows)
        layout, at = _time_column(layout, time)
        series, left_out = _series_columns(layout, at)
        rows, asides = data_rows(layout.rows, at, list(series))
        check_size(len(rows), len(series))
        _check_widths(rows, len(layout.names))
        mark = decimal or decimal_mark(rows, series, grid.separator)
        u = read_columns(rows, series, mark)
        if at is None:
            labels = [str(k + 1) for k in range(len(rows))]
            times = Times(np.arange(1.0, len(rows) + 1), labels, Clock("row"), "")
            timing = "There is no column of times, so rows count as evenly spaced and oldest first."
        else:
            times = read_times(rows, at, layout.names[at], mark, dates)
            timing = f"Time is column {layout.names[at] or at + 1!r}, read as {times.kind}."
        order = _in_order(times, rows)

    bounded = sum(isinstance(cell, str) and cell[:1] == "<" for row in rows for cell in row.cells)
    remarks = {
        f"Left out, as they hold no data: {quoted(asides)}.": asides,
        f"Columns left out: {listed(left_out)}.": left_out,
        "Numbers have a decimal comma.": mark == "comma",
        f"{bounded:,} cells such as '<1' count as half of their bound.": bounded,
        "Rows are put in order of time.": (np.diff(order) < 0).any(),
    }
    notes = (*grid.notes, *layout.notes, timing, *(note for note, applies in remarks.items() if applies))
    ordered = tuple(times.labels[k] for k in order)
    return Table(tuple(series.values()), times.t[order], u[order], ordered, times.clock, notes)


def _time_column(layout: Layout, time: str | None) -> tuple[Layout, int | None]:
    """The position of the times. A year and a month, quarter or day in separate columns become one."""
    if time is not None:
        return layout, None if time.lower() == "none" else find_column(layout.names, time)
    named = {
        unit: k
        for k, name in enumerate(layout.names)
        for unit in ("year", "quarter", "month", "day")
        if re.fullmatch(UNITS[unit], name, re.I)
    }
    units = [unit for unit in ("year", "month" if "month" in named else "quarter", "day") if unit in named]
    parts = [named[unit] for unit in units]
    if units[:2] not in (["year", "month"], ["year", "quarter"]) or not all(
        mostly([len(text := written(cell)) <= 2 or text.isalpha() for cell in filled(layout.rows, k)])
        for k in parts[1:]
    ):
        return layout, find_time(layout)

    rows, year = [], ""
    for row in layout.rows:
        first, *rest = (written(row[k]) for k in parts)
        year = first or year  # a merged cell, or a year written beside its first month only
        if units[1] == "quarter" and rest[0]:
            rest[0] = f"Q{rest[0].lstrip('Qq')}"
        when = "-".join([year, *rest]) if all(rest) else first
        rows.append(Row(row.number, [when if k == parts[0] else cell for k, cell in enumerate(row.cells)]))
    names = list(layout.names)
    names[parts[0]] = " + ".join(names[k] for k in parts)
    return Layout(names, rows, layout.notes), parts[0]


def _series_columns(layout: Layout, time: int | None) -> tuple[dict[int, str], list[str]]:
    """The name of each column of numbers, and the reason why each other column is no series."""
    series, left_out = {}, []
    for k, name in enumerate(layout.names):
        cells, title = filled(layout.rows, k), name or f"column {k + 1}"
        if k == time or not (cells or name):
            continue
        if not cells:
            left_out.append(f"{title!r} (empty)")
        elif not mostly([is_number(cell) for cell in cells]):
            left_out.append(f"{title!r} (text)")
        elif counts_time(name, cells):
            left_out.append(f"{title!r} (counts rows or time)")
        else:
            series[k] = title
    if not series:
        raise InputError("there is no column of numbers beside the times")
    if repeated := [name for name, count in Counter(series.values()).items() if count > 1]:
        raise InputError(f"duplicate column name {repeated[0]!r}; give each series its own")
    return series, left_out


def _check_widths(rows: list[Row], width: int) -> None:
    if not rows:
        raise InputError("there are no rows of numbers")
    for row in rows:
        if any(map(is_number, row.cells[width:])):
            raise InputError(
                f"row {row.number} has {len(row.cells)} cells and the header has {width}; does a number hold "
                "the separator, or does a column lack its name?"
            )


def _in_order(times: Times, rows: list[Row]) -> Array:
    order = np.argsort(times.t, kind="stable")
    if (repeats := np.flatnonzero(np.diff(times.t[order]) == 0)).size:
        first, second = order[repeats[0] : repeats[0] + 2]
        raise InputError(
            f"rows {rows[first].number} and {rows[second].number}: the time {times.labels[first]} is "
            "repeated; the table needs one row a time and one column a series"
        )
    return order
