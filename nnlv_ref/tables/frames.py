"""A pandas DataFrame as a table, by the rules for files."""

from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from nnlv_ref.support.arrays import Array
from nnlv_ref.support.errors import InputError
from nnlv_ref.tables.cells import Cells, filtered, titled
from nnlv_ref.tables.files import as_cell
from nnlv_ref.tables.options import ReadOptions, spell_argument
from nnlv_ref.tables.reading import tabulate
from nnlv_ref.tables.table import Table
from nnlv_ref.tables.text import is_number
from nnlv_ref.tables.time_columns import with_time
from nnlv_ref.tables.time_forms import TIME_NAME, is_time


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
    levels = _index_levels(frame, settled)
    columns = [*map(pd.Series, levels), *(frame.iloc[:, k] for k in range(frame.shape[1]))]
    headings = titled([_heading(name) for name in (*_level_names(levels), *frame.columns)])
    by_title = dict(zip(headings, columns))

    block = np.column_stack([_cells(column) for column in columns])
    cells = Cells(pd.DataFrame(block, range(1, len(frame) + 1), list(headings), object), headings)
    cells = filtered(cells, settled.keep)
    if levels and not settled.time:
        own = cells.titles[: len(levels)]
        time = next((title for title in own if _is_temporal(by_title[title])), None)
        time = time or next((title for title in own if TIME_NAME.search(title)), own[-1])
        others = [title for title in own if title not in (time, settled.names)]
        settled = replace(settled, subject=settled.subject or ",".join(others) or None)
        cells = replace(cells, time=time)
    cells = with_time(cells, settled)
    if cells.time and (missing := by_title.get(cells.time, pd.Series()).isna()).any():
        raise InputError(f"row {missing.argmax() + 1}: the time is missing")
    table = tabulate(cells, ",", settled)
    source = by_title.get(cells.time or "")
    return table if source is None else replace(table, clock=replace(table.clock, dtype=source.dtype))


def _index_levels(frame: pd.DataFrame, options: ReadOptions) -> list[pd.Index]:
    """None, if the index only numbers rows whose times are in the columns."""
    index = frame.index
    is_default = index.name is None and index.nlevels == 1 and pd.api.types.is_integer_dtype(index)
    if is_default and (options.time or options.names or _has_times(frame)):
        return []
    return [index.get_level_values(k) for k in range(index.nlevels)]


def _level_names(levels: list[pd.Index]) -> list[object]:
    defaults = ["subject"] * (len(levels) - 1) + ["time"]
    return [default if level.name is None else level.name for level, default in zip(levels, defaults)]


def _heading(name: object) -> str:
    return " ".join(map(str, name)) if isinstance(name, tuple) else str(name)


def _is_temporal(column: pd.Series) -> bool:
    return column.dtype.kind in "mM" or isinstance(column.dtype, pd.PeriodDtype)


def _has_times(frame: pd.DataFrame) -> bool:
    """Whether a column holds dates, or is named for time."""
    return any(
        _is_temporal(column) or TIME_NAME.fullmatch(str(name)) or _holds_dates(column)
        for name, column in frame.items()
    )


def _holds_dates(column: pd.Series) -> bool:
    return column.dtype.kind == "O" and all(
        is_time(cell) and not is_number(cell) for cell in _cells(column.iloc[:3])
    )


def _cells(column: pd.Series) -> Array:
    """A column as a file's cells would hold it."""
    if column.dtype.kind in "iuf":
        values = column.to_numpy(float, na_value=np.nan)
        return np.where(np.isnan(values), "", values.astype(object))
    if isinstance(column.dtype, pd.PeriodDtype):
        column = column.dt.start_time
    return np.array(
        ["" if missing else as_cell(value) for value, missing in zip(column, column.isna())], object
    )
