"""Which column holds the times."""

import re
from collections import Counter
from dataclasses import replace
from typing import NoReturn

import numpy as np

from nnlv_ref.support.arrays import Array
from nnlv_ref.support.errors import InputError
from nnlv_ref.tables.across import SERIES_HEADING
from nnlv_ref.tables.cells import Cells, as_name, sample
from nnlv_ref.tables.labels import SUBJECT_NAME
from nnlv_ref.tables.numbers import is_number, rough_number
from nnlv_ref.tables.options import ReadOptions, is_none
from nnlv_ref.tables.split_times import are_headed_by_times, unfolded, with_time_of_day, year_and_part
from nnlv_ref.tables.time_forms import TIME_NAME, are_years, is_time
from nnlv_ref.tables.words import Cell, find_name, match_names, mostly, quoted, written

_INDEX = re.compile(r"|#|id|index|row|no\.?|nr\.?|unnamed: 0|sample[ _]?(id|no)?", re.I)


def with_time(cells: Cells, options: ReadOptions) -> Cells:
    """The cells with their column of times settled. It stays None if rows are to count as evenly spaced."""
    if is_none(options.time):
        return replace(cells.without([cells.time] if cells.time else []), time=None)
    if options.time:
        return replace(cells, time=find_name(cells.titles, options.time))
    if grid := unfolded(cells):
        return grid
    if cells.time:
        return cells
    if joined := year_and_part(cells):
        return joined
    return with_time_of_day(replace(cells, time=_likeliest(cells, options)))


def counts_time(cells: Cells, title: str) -> bool:
    """Whether a column only numbers the rows, or restates their time."""
    heading = cells.headings[title]
    is_corner = title == cells.titles[0] and any(cells.headings.values())
    return bool(heading or is_corner) and _counts(heading, sample(cells[title]))


def _counts(heading: str, cells: list[Cell]) -> bool:
    named = _INDEX.fullmatch(heading) or _is_time_name(heading)
    return bool(named) and all(as_name(cell).isdigit() for cell in cells)


def numbers_rows(cells: Cells, title: str) -> bool:
    """Whether a column is an index, as R and pandas write one."""
    heading = cells.headings[title]
    return bool(_INDEX.fullmatch(heading)) and counts_time(cells, title) and cells.frame[title].is_unique


def _is_time_name(heading: str) -> bool:
    return bool(TIME_NAME.fullmatch(heading)) and heading.lower() != "data"  # a date only in some languages


def distinct_numbers(cells: list[Cell]) -> Array:
    """The distinct numbers among the cells, in order of first appearance."""
    values = np.array([rough_number(cell) for cell in dict.fromkeys(cells)], float)
    return values[~np.isnan(values)]


def evenness(values: Array) -> tuple[bool, bool]:
    """Whether values mostly run one way, and whether they do so mostly in equal steps."""
    steps = np.diff(values).round(9)
    ordered = mostly(steps > 0) or mostly(steps < 0)
    return ordered, ordered and 3 * max(Counter(steps).values()) > 2 * len(steps)


def _likeness(heading: str, cells: list[Cell], first: bool) -> tuple[int, ...] | None:
    """How much a column looks like time: dates before numbers, and a name such as Year before none."""
    if SUBJECT_NAME.fullmatch(heading) and len(set(cells)) < len(cells):
        return None
    if not mostly(map(is_time, cells)):
        return None
    dated = mostly(not is_number(cell) and is_time(cell) for cell in cells)
    values = distinct_numbers(cells)
    ordered, even = evenness(values)
    recurring = ordered and 3 * len(values) <= 2 * len(cells)
    named = bool(TIME_NAME.search(heading)) and (even or first or recurring or _counts(heading, cells))
    years = even and are_years(values)
    if dated or named or years or (even and first):
        # Labels such as M1 and P2 are as often subjects or products.
        coded = dated and not TIME_NAME.search(heading) and all(len(written(cell)) <= 3 for cell in cells)
        return dated and not coded, named, years, len(set(cells))
    return (False,) if _is_time_name(heading) and ordered else None


def _likeliest(cells: Cells, options: ReadOptions) -> str | None:
    """The column of times, or None if every column is clearly a series."""
    roles = [options.subject or "", options.names or "", options.values or "", *options.inputs]
    taken = match_names(cells.titles, [role for role in roles if role])[0]
    titles = [title for title in cells.described or cells.titles if title not in taken]
    columns = {title: found for title in titles if (found := cells.opening(title))}
    first = None if cells.described else next(iter(columns), None)
    ranks = {title: _likeness(cells.headings[title], columns[title], title == first) for title in columns}
    if likely := {title: rank for title, rank in ranks.items() if rank}:
        # The date of an export may stand in every row.
        return max(likely, key=lambda title: (cells.varies(title), likely[title]))
    if cells.described:
        advice = options.advice(("time", "COLUMN", ""))
        raise InputError(f"none of the sample sheet's columns ({quoted(titles, 20)}) is clearly time{advice}")
    if first is None:
        return None
    if not cells.holds_numbers(first):
        _refuse_words_first(cells, first, options)
    directions = np.sign(np.diff(distinct_numbers(columns[first])))
    runs_one_way = abs(directions.sum()) == len(columns[first]) - 1
    if runs_one_way:
        advice = options.advice(("time", first, ""), ("time", "none", "for evenly spaced rows"))
        raise InputError(f"{cells.column(first)} may be time or a series{advice}")
    return None


def _refuse_words_first(cells: Cells, first: str, options: ReadOptions) -> NoReturn:
    """The table has no column of times, and its first holds words."""
    if are_headed_by_times(cells):
        raise InputError(
            f"time seems to run along the top ({quoted(cells.titles[-2:])}); head each column with its "
            "time alone, as YYYY or YYYY-MM"
        )
    ways = [("metadata", "FILE", "if each column is a sample whose time is in a sample sheet")]
    names_series = cells.headings[first] and SERIES_HEADING.fullmatch(first)
    if any(cells.headings.values()) and not names_series:
        ways.insert(0, ("time", "none", "if the rows are evenly spaced times"))
    row = cells.row(int((cells[first] != "").argmax()))
    raise InputError(
        f"{row}: {cells.opening(first)[0]!r:.60} is not a time, and no "
        f"other column holds times (write dates as YYYY-MM-DD){options.advice(*ways)}"
    )
