"""Which columns are series or inputs, and their numbers."""

import re

import numpy as np
import pandas as pd

from nnlv_ref.support.arrays import Array
from nnlv_ref.support.messages import InputError, listed
from nnlv_ref.tables.cells import Cells, decimal_mark
from nnlv_ref.tables.options import Decimal, ReadOptions
from nnlv_ref.tables.text import find_names, match_names, written
from nnlv_ref.tables.time_forms import names_time
from nnlv_ref.tables.values import are_even, as_numbers, distinct_numbers, is_missing, is_number, map_cells

FrameAndNotes = tuple[pd.DataFrame, list[str]]
PROPORTIONAL = 0.9999  # the correlation with time of a column that is time in other units
_INDEX = re.compile(r"#|id|index|row|no\.?|nr\.?|sample[ _]?(id|no)?", re.I)
_SWITCH = {"yes": 1.0, "true": 1.0, "on": 1.0, "no": 0.0, "false": 0.0, "off": 0.0}
_UNTREATED = ("none", "no", "control", "placebo", "untreated", "baseline", "before")


def numbers_rows(cells: Cells, title: str) -> bool:
    """Whether a column is an index: unnamed and first, as R and pandas write one, or counting evenly."""
    is_corner = title == cells.titles[0] and cells.headings[title] in ("", "Unnamed: 0")
    if not (_INDEX.fullmatch(title) or (is_corner and any(cells.headings.values()))):
        return False
    values = distinct_numbers(cells.head(title))
    is_whole = len(values) == len(cells.head(title)) and not (values % 1).any()
    return is_whole and (is_corner or (values.min(initial=2) <= 1 and are_even(values)))


def why_no_series(cells: Cells, title: str) -> str | None:
    """The reason why a column is no series, if it is none."""
    if title in cells.from_sample_sheet:
        return "in the sample sheet"
    if not cells.head(title):
        return "empty"
    if title not in cells.numeric:
        return "text"
    return "counts the rows" if numbers_rows(cells, title) else None


def read_series(
    cells: Cells, titles: list[str], values: str | None, t: Array, mark: Decimal, options: ReadOptions
) -> FrameAndNotes:
    """The series among `titles`, or the column of `values` alone, and notes on what is left out."""
    reasons = {title: why_no_series(cells, title) for title in titles}
    asked, unknown = ([values], []) if values else match_names(titles, options.columns)
    find_names([title for title in titles if not reasons[title]], unknown)
    others = not values and (options.others or not asked)
    series = [title for title in titles if not reasons[title] or title in asked] if others else asked
    if not series:
        raise InputError("there is no column of numbers beside the times")
    for title, heading in cells.headings.items():
        if heading != title and heading in (asked or series) and title in reasons and not reasons[title]:
            raise InputError(f"duplicate {cells.column_word} name {heading!r}; give each series its own")
    u, notes = _numbers(cells, series, asked or series, mark)

    restating = [title for title in series if title not in asked and _restates_time(title, u[title], t)]
    if len(restating) < len(series):
        u = u.drop(columns=restating)
        reasons |= dict.fromkeys(restating, "restates the time")
    unused = [title for title in titles if title not in u and (cells.headings[title] or cells.head(title))]
    left_out = listed((f"{title!r} ({reasons[title] or 'not asked for'})" for title in unused), 10)
    return u, [f"{cells.column_word.title()}s left out: {left_out}.", *notes] if unused else notes


def _restates_time(title: str, values: pd.Series, t: Array) -> bool:
    """Whether a column named for time is time in other units, or ticks evenly as a date's month does."""
    if names_time(title) and (values.nunique() < 2 or are_even(values[np.argsort(t)].dropna().unique())):
        return True
    is_named = names_time(title) or re.search(r"(?<! per)[\W_](time|day|year)s?$|^age\b", title, re.I)
    return bool(is_named and values.std() > 0 and np.ptp(t) and values.corr(pd.Series(t)) > PROPORTIONAL)


def _numbers(cells: Cells, titles: list[str], needed: list[str], mark: Decimal) -> FrameAndNotes:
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
    bounded = map_cells(lambda cell: isinstance(cell, str) and cell[0] == "<", positive, bool).sum()
    notes = [
        "Numbers have a decimal comma." if mark == "comma" else "",
        f"{bounded:,} cells such as '<1' count as half of their bound." if bounded else "",
        f"Not numbers, and so missing: {listed(unread, 3)}." if unread else "",
    ]
    return pd.DataFrame(np.where(np.isinf(u), np.nan, u), columns=titles), notes


def read_inputs(cells: Cells, titles: list[str], separator: str, options: ReadOptions) -> FrameAndNotes:
    """The values (rows, titles) of inputs, which are numbers, yes and no, or two words; and notes."""
    mark = decimal_mark(cells, titles, separator, options)
    v = pd.DataFrame(index=range(len(cells.frame)))
    notes = []
    for title in titles:
        words = map_cells(lambda cell: written(cell).lower(), cells[title])
        distinct = sorted(pd.unique(words), key=lambda word: word not in _UNTREATED)
        are_words = all(word == "none" or not (is_number(word) or is_missing(word)) for word in distinct)
        levels = _SWITCH
        if len(distinct) == 2 and are_words and not set(distinct) <= set(_SWITCH):
            levels = {distinct[0]: 0.0, distinct[1]: 1.0}
            notes.append(f"In {title!r}, {distinct[0]!r} counts as 0 and {distinct[1]!r} as 1.")
        v[title] = [levels.get(word, number) for word, number in zip(words, as_numbers(cells[title], mark))]
        for row in np.flatnonzero(~np.isfinite(v[title])):
            raise InputError(f"{cells.place(row, title)}: an input needs a number; write 0 for none")
    return v, notes
