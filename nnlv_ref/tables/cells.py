"""A table's cells under their headings, before any is read as a time or a number."""

from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import compress, filterfalse, islice
from typing import Any

import numpy as np
import pandas as pd

from nnlv_ref.support.arrays import Array
from nnlv_ref.support.errors import InputError
from nnlv_ref.tables.files import MARGIN, Line
from nnlv_ref.tables.options import Decimal
from nnlv_ref.tables.text import (
    HUGE,
    Cell,
    as_name,
    find_names,
    is_missing,
    is_number,
    listed,
    loose,
    mostly,
    quoted,
    tidy,
    to_number,
)


@dataclass(frozen=True)
class Cells:
    """A frame of cells, indexed by their row's number in the file or by their sample's name.

    Each column has a title of its own, and `headings` gives what the file calls it, which may be nothing or
    the same as another. Messages call a row of the frame `row_word`, and a column `column_word`. `time` is
    the column of times, `described` are those of a sample sheet, and `kept` have filtered the rows.
    """

    frame: pd.DataFrame
    headings: dict[str, str]
    notes: tuple[str, ...] = ()
    row_word: str = "row"
    column_word: str = "column"
    time: str | None = None
    described: tuple[str, ...] = ()
    kept: tuple[str, ...] = ()

    @cached_property
    def titles(self) -> list[str]:
        return self.frame.columns.tolist()

    @cached_property
    def numeric(self) -> set[str]:
        """The columns of whose filled cells most are numbers."""
        return {title for title in self.titles if mostly(map(is_number, self.sample(title)))}

    @cached_property
    def _columns(self) -> dict[str, Array]:
        return dict(zip(self.titles, self.frame.to_numpy(object).T))

    def __getitem__(self, title: str) -> Array:
        return self._columns[title]

    def row(self, position: int | np.integer) -> str:
        """Where a row stands in the file."""
        return f"{self.row_word} {self.frame.index[position]}"

    def column(self, title: str) -> str:
        """A column, as a message names it."""
        return f"{'column' if title in self.described else self.column_word} {title!r}"

    def place(self, position: int | np.integer, title: str) -> str:
        return f"{self.row(position)}, {self.column(title)}"

    def rows(self, keep: Array) -> "Cells":
        return self if keep.all() else replace(self, frame=self.frame[keep])

    def without(self, titles: Sequence[str]) -> "Cells":
        return replace(self, frame=self.frame.drop(columns=titles)) if titles else self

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
        return given[np.cumsum(present) - 1] if present[:1].all() and never_repeated else texts

    def sample(self, title: str) -> list[Cell]:
        """A column's first few hundred cells that are not missing."""
        return list(islice(filterfalse(is_missing, self[title]), MARGIN))

    def fuller(self, titles: list[str]) -> list[str]:
        """Those of the columns that have at least half as many cells as the fullest."""
        counts = np.array([np.count_nonzero(self[title] != "") for title in titles])
        return list(compress(titles, 2 * counts >= counts.max(initial=0)))

    def varies(self, title: str) -> bool:
        return len(set(self[title]) - {""}) > 1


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
    return each(lambda cell: to_number(cell, mark), column, float)


def rough_numbers(cells: Array) -> Array:
    """Values with whichever decimal mark fits, or NaN. Good for judging a layout, not for fitting."""
    values = as_numbers(cells, "point")
    if np.isinf(values).any():
        values = np.where(np.isinf(values), as_numbers(cells, "comma"), values)
    return np.where(np.isinf(values), np.nan, values)


def distinct_numbers(cells: list[Cell]) -> Array:
    """The distinct numbers among the cells, in order of first appearance."""
    values = rough_numbers(np.array(list(dict.fromkeys(filter(is_number, cells))), object))
    return values[~np.isnan(values)]


def evenness(values: Array) -> tuple[bool, bool]:
    """Whether values mostly run one way, and whether they do so mostly in equal steps."""
    steps = np.diff(values).round(9)
    ordered = mostly(steps > 0) or mostly(steps < 0)
    return ordered, ordered and 3 * max(Counter(steps).values()) > 2 * len(steps)


def _respelt(names: Array) -> Array:
    """Names with their rare spellings mended. Two that are both common, as Aa and AA may be, stay apart."""
    counts = Counter(names)
    usual = {loose(name): name for name in sorted(counts, key=counts.__getitem__)}
    rare = {name for name in counts if 2 * counts[name] < counts[usual[loose(name)]]}
    return each(lambda name: usual[loose(name)] if name in rare else name, names)


def under_headings(names: Sequence[Cell], rows: Sequence[Line], line: str = "column") -> Cells:
    """Rows as a frame, with a column for each name and for any cells beyond them."""
    width = max([len(names), *(len(row.cells) for row in rows)])
    headings = titled([*names, *[""] * (width - len(names))], line)
    block = np.full((len(rows), width), "", object)
    for cells, row in zip(block, rows):
        cells[: len(row.cells)] = row.cells
    return Cells(pd.DataFrame(block, [row.number for row in rows], list(headings), object), headings)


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
    for column, values in keep.items():
        title = find_names(cells.titles, [column])[0]
        labels = cells.labels(title)
        keys = each(loose, labels)
        wanted = [as_name(str(value)) for value in (values if isinstance(values, list | tuple) else [values])]
        if unknown := [value for value in wanted if loose(value) not in keys]:
            held = quoted(filter(None, pd.unique(labels)), 20)
            raise InputError(f"{cells.column(title)} never holds {unknown[0]!r}; it holds {held}")
        cells = cells.with_column(title, labels)
        matching = np.isin(keys, list(map(loose, wanted)))
        count = f"{matching.sum():,} of {len(matching):,} {cells.row_word}s"
        cells = replace(cells.rows(matching), kept=(*cells.kept, column, title))
        cells = cells.noting(f"Kept the {count} in which {title!r} is {' or '.join(map(repr, wanted))}.")
    return cells


def openings(rows: Iterable[Line], line: str = "row") -> str:
    """Rows by their number and their first words."""
    return listed(f"{line} {row.number} ({row.opening[:40]!r})" for row in rows)
