"""A table's cells under their headings, before any is read as a time or a number."""

from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from nnlv_ref.support.arrays import Array
from nnlv_ref.support.errors import InputError
from nnlv_ref.tables.files import MARGIN, Row
from nnlv_ref.tables.options import Decimal
from nnlv_ref.tables.text import (
    HUGE,
    Cell,
    as_name,
    find_name,
    is_missing,
    is_number,
    listed,
    loose,
    mostly,
    quoted,
    tidy,
    to_number,
    written,
)


@dataclass(frozen=True)
class Cells:
    """A frame of cells, indexed by their row's number in the file or by their sample's name.

    Each column has a title of its own, and `headings` gives what the file calls it, which may be nothing or
    the same as another. `turned` says that the file's rows have become columns. `time` is the column of
    times where the layout has settled it, and `described` are the columns that come from a sample sheet.
    `kept` are the columns by which the rows have been filtered.
    """

    frame: pd.DataFrame
    headings: dict[str, str]
    notes: tuple[str, ...] = ()
    turned: bool = False
    time: str | None = None
    described: tuple[str, ...] = ()
    kept: tuple[str, ...] = ()
    _numeric: dict[str, bool] = field(default_factory=dict, init=False, repr=False)

    @cached_property
    def titles(self) -> list[str]:
        """The columns, in order."""
        return self.frame.columns.tolist()

    @property
    def row_word(self) -> str:
        """What the file's user calls a row of the frame."""
        if self.described:
            return "sample"
        return "column" if self.turned else "row"

    @property
    def column_word(self) -> str:
        """What the file's user calls a column of the frame."""
        return "row" if self.turned else "column"

    @property
    def before_time(self) -> list[str]:
        """The columns to the left of the times."""
        return self.titles[: self.titles.index(self.time)] if self.time else []

    def __getitem__(self, title: str) -> Array:
        return self._columns[title]

    @cached_property
    def _columns(self) -> dict[str, Array]:
        return dict(zip(self.titles, self.frame.to_numpy(object).T))

    def row(self, position: int | np.integer) -> str:
        """Where a row stands in the file."""
        return f"{self.row_word} {self.frame.index[position]}"

    def column(self, title: str) -> str:
        """A column, as a message names it."""
        return f"{'column' if title in self.described else self.column_word} {title!r}"

    def place(self, position: int | np.integer, title: str) -> str:
        """Where a cell stands in the file."""
        return f"{self.row(position)}, {self.column(title)}"

    def rows(self, keep: Array) -> "Cells":
        """The rows at which `keep` is true."""
        return self if keep.all() else replace(self, frame=self.frame[keep])

    def without(self, titles: Iterable[str]) -> "Cells":
        """The other columns."""
        return replace(self, frame=self.frame.drop(columns=list(titles)))

    def with_column(self, title: str, cells: Sequence[Cell] | Array) -> "Cells":
        """The table with this column added or replaced."""
        frame = self.frame.copy(deep=False)
        frame[title] = pd.Series(cells, frame.index, object)
        return replace(self, frame=frame, headings={title: title} | self.headings)

    def noting(self, note: str) -> "Cells":
        """The table with one more note, unless that is empty."""
        return replace(self, notes=(*self.notes, note)) if note else self

    def labels(self, title: str) -> Array:
        """A column as names. One written only beside its first row, as in merged cells, is repeated."""
        texts = _respelt(each(as_name, self[title]))
        present = texts != ""
        given = texts[present]
        never_repeated = (given[1:] != given[:-1]).all()
        if present[:1].all() and never_repeated:
            return given[np.cumsum(present) - 1]
        return texts

    def opening(self, title: str) -> list[Cell]:
        """A column's first few hundred cells that are not missing."""
        column = self[title]
        return [cell for cell in column[column != ""][:MARGIN] if not is_missing(cell)]

    def fuller(self, titles: list[str]) -> list[str]:
        """Those of the columns that have at least half as many cells as the fullest."""
        counts = [np.count_nonzero(self[title] != "") for title in titles]
        most = max(counts, default=0)
        return [title for title, count in zip(titles, counts) if 2 * count >= most]

    def varies(self, title: str) -> bool:
        """Whether a column holds different cells."""
        return len(set(self[title]) - {""}) > 1

    def holds_numbers(self, title: str) -> bool:
        """Whether most of a column's filled cells are numbers."""
        if title not in self._numeric:
            self._numeric[title] = mostly(map(is_number, sample(self[title])))
        return self._numeric[title]


def each(function: Callable[[Any], Any], cells: Array, kind: type = object) -> Array:
    """`function` of every cell, called once for each distinct one."""
    codes, distinct = pd.factorize(cells)
    return np.array([function(cell) for cell in distinct], kind)[codes]


def as_numbers(column: Array, mark: Decimal) -> Array:
    """A column's values: NaN where one is missing, and infinite where a cell is no number."""
    if mark == "point":  # most columns hold plain numbers, which NumPy reads ten times as fast
        with suppress(ValueError):
            values = np.where(column == "", np.nan, column).astype(float)
            if not (abs(values) >= HUGE).any():
                return values

    def value_of(cell: Cell) -> float:
        value = to_number(cell, mark)
        return np.inf if value is None else value

    return each(value_of, column, float)


def _respelt(names: Array) -> Array:
    """Names with their rare spellings mended. Two that are both common, as Aa and AA may be, stay apart."""
    counts = Counter(names)
    usual: dict[str, str] = {}
    mended = {}
    for name, count in counts.most_common():
        common = usual.setdefault(loose(name), name)
        mended[name] = common if 2 * count < counts[common] else name
    return each(mended.__getitem__, names)


def sample(cells: Array) -> list[Cell]:
    """Up to a few hundred of the cells that are not missing, from all along a column."""
    present = cells[cells != ""]
    return [cell for cell in present[:: len(present) // MARGIN + 1] if not is_missing(cell)]


def under_headings(names: Sequence[Cell], rows: Sequence[Row], turned: bool = False) -> Cells:
    """Rows as a frame, with a column for each name and for any cells beyond them."""
    width = max([len(names), *(len(row.cells) for row in rows)])
    headings = titled([*names, *[""] * (width - len(names))], "row" if turned else "column")
    block = np.full((len(rows), width), "", object)
    for cells, row in zip(block, rows):
        cells[: len(row.cells)] = row.cells
    frame = pd.DataFrame(block, [row.number for row in rows], list(headings), object)
    return Cells(frame, headings, turned=turned)


def titled(names: Sequence[Cell], line: str = "column") -> dict[str, str]:
    """A distinct title for each heading."""
    headings: dict[str, str] = {}
    for k, name in enumerate(names, 1):
        heading = tidy(name)
        title = heading or f"{line} {k}"
        while title in headings:
            title = f"{title} ({line} {k})"
        headings[title] = heading
    return headings


def filtered(cells: Cells, keep: Mapping[str, object]) -> Cells:
    """The rows in which each column of `keep` holds its value, or one of its values."""
    matching = np.ones(len(cells.frame), bool)
    conditions = []
    for column, values in keep.items():
        title = find_name(cells.titles, column)
        labels = cells.labels(title)
        keys = each(_comparable, labels)
        wanted = [str(value) for value in (values if isinstance(values, list | tuple) else [values])]
        for value in wanted:
            if _comparable(value) not in keys:
                held = quoted(filter(None, pd.unique(labels)), 20)
                raise InputError(f"{cells.column(title)} never holds {value!r}; it holds {held}")
        matching &= np.isin(keys, [_comparable(value) for value in wanted])
        conditions.append(f"{title!r} is {' or '.join(map(repr, wanted))}")
    if not conditions:
        return cells
    where = " and ".join(conditions)
    if not matching.any():
        raise InputError(f"there is no {cells.row_word} in which {where}")
    note = f"Kept the {matching.sum():,} of {len(matching):,} {cells.row_word}s in which {where}."
    return replace(cells.rows(matching), kept=(*cells.kept, *keep)).noting(note)


def _comparable(text: str) -> str:
    """Text without its letter case, and 1.0 as 1."""
    number = to_number(text, "point") if "." in text and is_number(text) else None
    return loose(text) if number is None else written(number)


def openings(rows: Iterable[Row], line: str = "row") -> str:
    """Rows by their number and their first words."""
    return listed(f"{line} {row.number} ({row.opening[:40]!r})" for row in rows)
