"""A table's cells under their headings, before any is read as a time or a number."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import compress, filterfalse, islice

import numpy as np
import pandas as pd

from nnlv_ref.support.arrays import Array
from nnlv_ref.support.messages import InputError
from nnlv_ref.tables.files import MARGIN, Line
from nnlv_ref.tables.options import Decimal, ReadOptions
from nnlv_ref.tables.text import as_name, find_names, loose, quoted, tidy
from nnlv_ref.tables.values import Cell, fitting_marks, is_missing, is_number, map_cells, mostly


@dataclass(frozen=True)
class Cells:
    """Cells with a row for each time. `cells[title]` is a column.

    frame: the cells. Its index is each row's number in the file, or its sample's name.
    headings: what the file calls each column, by the column's title. A heading may be blank or repeated,
        and a title never is.
    notes: what the user is told of how the file was read.
    row_word, column_word: what messages call a row and a column of the frame. Where times run along the
        top of the file, a row of the frame is a "column".
    time: the title of the column of times, once that is known.
    from_sample_sheet: the titles of the columns that came from a sample sheet.
    filtered_by: the columns by which `keep` has already chosen rows.
    """

    frame: pd.DataFrame
    headings: dict[str, str]
    notes: tuple[str, ...] = ()
    row_word: str = "row"
    column_word: str = "column"
    time: str | None = None
    from_sample_sheet: tuple[str, ...] = ()
    filtered_by: tuple[str, ...] = ()

    @cached_property
    def titles(self) -> list[str]:
        """Of the columns, in order."""
        return self.frame.columns.tolist()

    @cached_property
    def numeric(self) -> set[str]:
        """The titles of the columns that mostly hold numbers."""
        return {title for title in self.titles if mostly(map(is_number, self.head(title)))}

    @cached_property
    def _columns(self) -> dict[str, Array]:
        return dict(zip(self.titles, self.frame.to_numpy(object).T))

    def __getitem__(self, title: str) -> Array:
        return self._columns[title]

    def head(self, title: str) -> list[Cell]:
        """A column's first few hundred cells that are not missing."""
        return list(islice(filterfalse(is_missing, self[title]), MARGIN))

    def labels(self, title: str) -> Array:
        """A column as names. If each is written only once, as in merged cells, it fills the blanks below."""
        names = _with_usual_spellings(map_cells(as_name, self[title]))
        is_filled = names != ""
        filled = names[is_filled]
        is_merged = is_filled[:1].all() and (filled[1:] != filled[:-1]).all()
        return filled[np.cumsum(is_filled) - 1] if is_merged else names

    def well_filled(self, titles: list[str]) -> list[str]:
        """Those of these columns that have at least half as many cells as the fullest of them."""
        counts = np.array([np.count_nonzero(self[title] != "") for title in titles])
        return list(compress(titles, 2 * counts >= counts.max(initial=0)))

    def varies(self, title: str) -> bool:
        """Whether a column holds more than one value."""
        return len(set(self[title]) - {""}) > 1

    def row(self, position: int | np.integer) -> str:
        """A row as a message names it, such as "row 7"."""
        return f"{self.row_word} {self.frame.index[position]}"

    def column(self, title: str) -> str:
        """A column as a message names it, such as "column 'Year'"."""
        return f"{'column' if title in self.from_sample_sheet else self.column_word} {title!r}"

    def place(self, position: int | np.integer, title: str) -> str:
        """A cell as a message names it."""
        return f"{self.row(position)}, {self.column(title)}"

    def rows(self, keep: Array) -> "Cells":
        """The rows at which `keep` is true."""
        return self if keep.all() else replace(self, frame=self.frame[keep])

    def without(self, titles: Sequence[str]) -> "Cells":
        """The other columns."""
        return replace(self, frame=self.frame.drop(columns=titles)) if titles else self

    def with_column(self, title: str, cells: Sequence[Cell] | Array) -> "Cells":
        """The table with this column added or replaced."""
        frame = self.frame.copy(deep=False)
        frame[title] = pd.Series(cells, frame.index, object)
        return replace(self, frame=frame, headings={title: title} | self.headings)

    def noting(self, *notes: str) -> "Cells":
        """The table with these notes added, other than empty ones."""
        return replace(self, notes=(*self.notes, *filter(None, notes))) if any(notes) else self


def _with_usual_spellings(names: Array) -> Array:
    """A rare "ALGA" becomes the usual "Alga". Spellings that are both common, such as Aa and AA, stay."""
    counts = Counter(names)
    usual = {loose(name): name for name in sorted(counts, key=counts.__getitem__)}  # the commonest is last
    rare = {name for name in counts if 2 * counts[name] < counts[usual[loose(name)]]}
    return map_cells(lambda name: usual[loose(name)] if name in rare else name, names)


def under_headings(names: Sequence[Cell], rows: Sequence[Line], column_word: str = "column") -> Cells:
    """Rows as a frame, with a column for each name and for any cells beyond them."""
    width = max([len(names), *(len(row.cells) for row in rows)])
    headings = with_titles([*names, *[""] * (width - len(names))], column_word)
    block = np.full((len(rows), width), "", object)
    for cells, row in zip(block, rows):
        cells[: len(row.cells)] = row.cells
    return Cells(pd.DataFrame(block, [row.number for row in rows], list(headings), object), headings)


def with_titles(names: Sequence[Cell], column_word: str = "column") -> dict[str, str]:
    """Each heading by a title of its own. The headings a, a and "" get "a", "a (column 2)" and "column 3"."""
    headings: dict[str, str] = {}
    for k, heading in enumerate(map(tidy, names), 1):
        title = heading or f"{column_word} {k}"
        while title in headings:
            title = f"{title} ({column_word} {k})"
        headings[title] = heading
    return headings


def filtered(cells: Cells, keep: Mapping[str, object]) -> Cells:
    """The rows in which each column of `keep` holds its value, or one of its values."""
    for column, values in keep.items():
        [title] = find_names(cells.titles, [column])
        labels = cells.labels(title)
        keys = map_cells(loose, labels)
        wanted = [as_name(str(value)) for value in (values if isinstance(values, list | tuple) else [values])]
        if unknown := [value for value in wanted if loose(value) not in keys]:
            held = quoted(filter(None, pd.unique(labels)), 20)
            raise InputError(f"{cells.column(title)} never holds {unknown[0]!r}; it holds {held}")
        matching = np.isin(keys, list(map(loose, wanted)))
        count = f"{matching.sum():,} of {len(matching):,} {cells.row_word}s"
        cells = cells.with_column(title, labels).rows(matching)
        cells = replace(cells, filtered_by=(*cells.filtered_by, column, title))
        cells = cells.noting(f"Kept the {count} in which {title!r} is {' or '.join(map(repr, wanted))}.")
    return cells


def decimal_mark(cells: Cells, titles: list[str], separator: str, options: ReadOptions) -> Decimal:
    """The mark that the first number to fit only one of them uses. 1.234 and 1,234 fit both."""
    if options.decimal:
        return options.decimal
    block = cells.frame[titles].to_numpy()
    doubtful = None
    for cell in pd.unique(block.ravel()):
        if isinstance(cell, str) and ("." in cell or "," in cell):
            marks = fitting_marks(cell)
            if len(marks) == 1:
                return marks[0]
            # Software that separates cells by commas writes decimal points.
            if marks and separator != "," and ("," in cell or separator == ";"):
                doubtful = doubtful or cell
    if doubtful:
        row, k = np.argwhere(block == doubtful)[0]
        advice = options.advice(("decimal", "point", ""), ("decimal", "comma", ""))
        raise InputError(f"{cells.place(row, titles[k])}: {doubtful!r} may be read two ways{advice}")
    return "point"
