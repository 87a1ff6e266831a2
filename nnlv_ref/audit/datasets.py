"""A spec's data set, as each reading of it: which rows, joined to the species by name."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import groupby
from pathlib import Path

import numpy as np

from nnlv_ref.arrays import Array
from nnlv_ref.audit.sections import Data
from nnlv_ref.errors import InputError, blame
from nnlv_ref.estimators import precision
from nnlv_ref.tables import Table, read_table

MOST_ROWS, MOST_ROUNDED_CELLS = 5000, 600
_MONTH = re.compile(r"(\d{4})-(\d\d)")


@dataclass(frozen=True, eq=False)
class Series:
    """One reading. Rows before `cut` are for training, and those from `end` on came after the paper's.

    `half` is each column's rounding, if it has any, and `clock` is the time to plot against.
    """

    name: str
    t: Array
    u: Array
    labels: tuple[str, ...]
    clock: Array
    cut: int
    end: int
    half: Array | None

    def rows(self, window: str) -> slice:
        """The rows that a window names: all, train, test, after, or FIRST..LAST."""
        named = {
            "all": slice(0, self.end),
            "train": slice(0, self.cut),
            "test": slice(self.cut, self.end),
            "after": slice(self.end, len(self.t)),
        }
        rows = named.get(window) or _between(self.labels, window, self.end)
        if rows.start >= rows.stop:
            raise MissingRowsError(f"the data have no rows in {window!r}")
        return rows


class MissingRowsError(InputError):
    """A window that these data do not have."""


@dataclass(frozen=True)
class DataFile:
    """The file of a data set, its status, and whether it replaces the one that the spec was written for."""

    path: Path
    status: str
    replaced: bool = False


@dataclass(frozen=True)
class Dataset:
    """Every reading of a file, and how it was read."""

    file: DataFile
    readings: list[Series]
    notes: tuple[str, ...]


def _between(labels: tuple[str, ...], window: str, end: int) -> slice:
    """FIRST..LAST by label, start of a date or #position. Either may be left out; one alone is its row."""

    def matches(word: str) -> list[int]:
        names = [(label, label[:7], label[:4]) if _MONTH.match(label) else (label,) for label in labels]
        found = [k for k, spellings in enumerate(names) if word in (*spellings, f"#{k + 1}")]
        if word == "last":
            return [len(labels) - 1]
        if not found:
            raise MissingRowsError(
                f"no row is called {word!r}: the rows run from {labels[0]} to {labels[-1]}"
            )
        return found

    words = [word.strip() for word in window.split("..", 1)]
    return slice(matches(words[0])[0] if words[0] else 0, matches(words[-1])[-1] + 1 if words[-1] else end)


def _columns(table: Table, data: Data, species: list[str]) -> Array:
    found = []
    for name in species:
        wanted = data.columns.get(name, name)
        alike = [k for k, column in enumerate(table.names) if column.casefold() == wanted.casefold()]
        if wanted not in table.names and len(alike) != 1:
            raise InputError(
                f"no column {wanted!r} among {', '.join(table.names)}; rename it, or set `columns`"
            )
        found.append(table.names.index(wanted) if wanted in table.names else alike[0])
    return table.u[:, found]


def _whole(u: Array) -> int:
    """What rows of shares sum to: 1, or 100."""
    total = np.median(np.nansum(u, axis=1))
    for whole in (1, 100):
        if whole / 3 < total < whole * 3:
            return whole
    raise InputError(f"the spec expects shares, but a typical row sums to {total:.4g}")


def _monthly(labels: tuple[str, ...], rows: range, choices: list[int]) -> dict[str, list[int]]:
    """For each choice, that row of every month. A file with a row a month leaves nothing to choose."""
    dated = all(_MONTH.match(label) for label in labels)
    months = [list(group) for _, group in groupby(rows, lambda k: labels[k][:7])]
    if not (choices and dated and len(months) < len(rows)):
        return {"": list(rows)}
    taken = {}
    for choice in choices:
        index = choice - 1 if choice > 0 else choice
        long_enough = months[: next((k for k, month in enumerate(months) if len(month) < abs(choice)), None)]
        taken[f"{'last row' if choice == -1 else f'row {choice}'} of each month"] = [
            m[index] for m in long_enough
        ]
    return taken


def _clock(table: Table) -> Array:
    months = [_MONTH.match(label) for label in table.labels]
    years = [int(month[1]) + (int(month[2]) - 1) / 12 for month in months if month]
    return np.array(years) if len(set(years)) > 24 and len(years) == len(months) else table.t


def load(file: DataFile, data: Data, species: list[str]) -> Dataset:
    """Read a file as the spec's table `data` describes."""
    table = read_table(file.path, time=data.time_column, sheet=data.sheet)
    with blame(file.path):
        if len(table.t) > MOST_ROWS:
            raise InputError(f"an audit takes at most {MOST_ROWS} rows")
        u, notes = _columns(table, data, species), table.notes
        half = precision(u) if data.decimals is None else np.full(len(species), 0.5 * 10.0**-data.decimals)
        if file.status == "rounded" and u.size > MOST_ROUNDED_CELLS:
            raise InputError(f"rounded data have at most {MOST_ROUNDED_CELLS} cells")
        if data.shares and _whole(u) == 100:
            u, half, notes = u / 100, half / 100, (*notes, "Percentages were divided by 100.")
        try:
            window = _between(table.labels, data.rows, len(u))
        except MissingRowsError:
            if not file.replaced:
                raise
            window, notes = (
                slice(0, len(u)),
                (*notes, f"It has no rows {data.rows}, so it is read from its first."),
            )
        readings = list(_readings(table, data, u, window, half if file.status == "rounded" else None))
        if not readings:
            needed = min(map(sum, data.splits), default=2)
            raise InputError(f"too few rows: the spec needs {needed}{' months' if data.row_of_month else ''}")
    return Dataset(file, readings, notes)


def _readings(table: Table, data: Data, u: Array, window: slice, half: Array | None) -> Iterator[Series]:
    """Each choice of rows with each split that it is long enough for."""
    clock = _clock(table)
    for choice, rows in _monthly(table.labels, range(window.start, window.stop), data.row_of_month).items():
        labels = tuple(table.labels[k] for k in rows)
        t = np.arange(len(rows), dtype=float) if data.time == "rows" else table.t[rows]
        for cut, held_out in data.splits or [[len(rows), 0]]:
            if 2 <= (end := cut + held_out) <= len(rows):
                gaps = np.diff(table.t[rows[:end]])
                if data.time == "rows" and gaps.max() > 1.6 * gaps.min():
                    raise InputError(
                        f"the spec takes one step a row, but a gap follows {labels[gaps.argmax()]}"
                    )
                name = ", ".join(filter(None, [choice, f"{cut} + {held_out} rows" if held_out else ""]))
                yield Series(name or "all rows", t, u[rows], labels, clock[rows], cut, end, half)
