"""Which columns are series, and their numbers."""

import re
from collections.abc import Iterator

import numpy as np
import pandas as pd

from nnlv_ref.support.arrays import Array
from nnlv_ref.support.errors import InputError
from nnlv_ref.tables.cells import Cells, as_numbers, each, sample
from nnlv_ref.tables.numbers import fitting_marks, is_number
from nnlv_ref.tables.options import Decimal, ReadOptions
from nnlv_ref.tables.time_columns import counts_time
from nnlv_ref.tables.time_forms import names_time
from nnlv_ref.tables.words import find_names, listed, match_names, quoted

PROPORTIONAL = 0.9999  # the correlation with time of a column that is time in other units


def why_no_series(cells: Cells, title: str) -> str | None:
    """The reason why a column is no series, if it is none."""
    if title in cells.described:
        return "in the sample sheet"
    if not sample(cells[title]):
        return "empty"
    if not cells.holds_numbers(title):
        return "text"
    return "counts rows or time" if counts_time(cells, title) else None


def read_series(
    cells: Cells, titles: list[str], values: str | None, t: Array, mark: Decimal, options: ReadOptions
) -> tuple[pd.DataFrame, list[str]]:
    """The series among `titles`, or the column of `values` alone, and notes on what is left out."""
    reasons = {title: why_no_series(cells, title) for title in titles}
    numeric = [title for title in titles if not reasons[title]]
    asked, unknown = ([values], []) if values else match_names(titles, options.columns)
    find_names(numeric, unknown)
    if values or (asked and not options.others):
        series = asked
    else:
        series = [title for title in titles if not reasons[title] or title in asked]
    if not series:
        raise InputError("there is no column of numbers beside the times")
    _refuse_twins(cells, asked or series)
    u, notes = _read_numbers(cells, series, asked or series, mark)

    restating = [
        title for title in series if title not in asked and _restates_time(title, u[title].to_numpy(), t)
    ]
    if len(restating) < len(series):
        u = u.drop(columns=restating)
        reasons |= dict.fromkeys(restating, "restates the time")
    unused = {title: reason for title, reason in reasons.items() if title not in u}
    return u, [*_notes_on_unused(cells, unused), *notes]


def _notes_on_unused(cells: Cells, reasons: dict[str, str | None]) -> Iterator[str]:
    """A column with neither a heading nor cells is not worth a word."""
    unused = [title for title, reason in reasons.items() if cells.headings[title] or reason != "empty"]
    if described := [title for title in unused if title in cells.described]:
        yield f"Not used from the sample sheet: {quoted(described)}."
    if others := [title for title in unused if title not in cells.described]:
        left_out = (f"{title!r} ({reasons[title] or 'not asked for'})" for title in others)
        yield f"{cells.column_word.title()}s left out: {listed(left_out)}."


def _restates_time(title: str, values: Array, t: Array) -> bool:
    """Whether a column named for time is the time in other units."""
    is_named = names_time(title) or re.search(r"[\W_](time|day|year)s?$|^age\b", title, re.I)
    if not is_named or " per " in title or len(t) < 3 or not (np.ptp(values) > 0 and np.ptp(t) > 0):
        return False
    return bool(np.corrcoef(values, t)[0, 1] > PROPORTIONAL)


def _refuse_twins(cells: Cells, series: list[str]) -> None:
    """Refuse a series whose heading another column of numbers has too."""
    for title in cells.titles:
        heading = cells.headings[title]
        if heading != title and heading in series and cells.holds_numbers(title):
            raise InputError(f"duplicate {cells.column_word} name {heading!r}; give each series its own")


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
        position, k = np.argwhere(block == doubtful)[0]
        advice = options.advice(("decimal", "point", ""), ("decimal", "comma", ""))
        raise InputError(
            f"{cells.place(position, titles[k])}: {doubtful!r} may have decimals or thousands{advice}"
        )
    return "point"


def _read_numbers(
    cells: Cells, titles: list[str], needed: list[str], mark: Decimal
) -> tuple[pd.DataFrame, list[str]]:
    """The values (rows, titles), and notes. A cell that is no number is refused if its column is needed."""
    u = np.column_stack([as_numbers(cells[title], mark) for title in titles])
    unread = []
    for position, k in np.argwhere(np.isinf(u)):
        cell = cells[titles[k]][position]
        place = cells.place(position, titles[k])
        if titles[k] in needed:
            style = f" with a decimal {mark}, as the others have" if is_number(cell) else ""
            raise InputError(f"{place}: {cell!r:.60} is not a number{style}")
        unread.append(f"{place} ({cell!r:.20})")
    positive = cells.frame[titles].to_numpy()[u > 0]
    bounded = each(lambda cell: isinstance(cell, str) and cell[0] == "<", positive, bool).sum()
    notes = []
    if mark == "comma":
        notes.append("Numbers have a decimal comma.")
    if bounded:
        notes.append(f"{bounded:,} cells such as '<1' count as half of their bound.")
    if unread:
        notes.append(f"Not numbers, and so missing: {listed(unread, 3)}.")
    u[np.isinf(u)] = np.nan
    return pd.DataFrame(u, columns=titles), notes
