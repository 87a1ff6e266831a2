"""Times that a table writes in parts: a year and its month, or a date and its hour."""

import re
from dataclasses import replace
from datetime import date, timedelta
from itertools import pairwise

import numpy as np
import pandas as pd

from nnlv_ref.support.errors import InputError
from nnlv_ref.tables.cells import Cells, each, sample
from nnlv_ref.tables.files import MARGIN, Row
from nnlv_ref.tables.text import Cell, as_name, is_number, mostly, quoted, written
from nnlv_ref.tables.time_forms import DURATION, UNITS, YEAR, is_time, read_moment

_MONTH = (
    "jan(uary)?|feb(ruary)?|mar(ch)?|apr(il)?|may|june?|july?|aug(ust)?|sep(t|tember)?|oct(ober)?"
    "|nov(ember)?|dec(ember)?"
)
PART_OF_YEAR = re.compile(rf"({_MONTH})\.?|q[1-4]|h[12]", re.I)
FEWEST_PARTS = 4  # headings such as H1 and H2 may as well be two products
TELLING_CELLS = 20

# The columns that may stand beside a year, in order of precedence: their headings, and their cells.
_PARTS = {
    "month": (UNITS["month"], r"\d\d?|[^\W\d_]+\.?"),
    "quarter": (UNITS["quarter"], r"q?[1-4]"),
    "half": (r"half([ _-]?year)?|semester", r"[hs]?[12]"),
    "week": (UNITS["week"], r"w?([0-4]?\d|5[0-3])"),
    "day of year": (r"doy|yday|day[ _.]?of[ _.]?year|julian[ _.]?day", r"\d{1,3}"),
}


def year_and_part(cells: Cells) -> Cells | None:
    """A year and its month, quarter, half, week or day in separate columns, as one."""
    year = _headed(cells, UNITS["year"])
    worded = (title for title in cells.titles if not cells.holds_numbers(title))
    if year is None or any(_holds_dates(cells, title) and cells.varies(title) for title in worded):
        return None
    for unit, (heading, form) in _PARTS.items():
        part = _headed(cells, heading)
        if part and _all_match(form, sample(cells[part])):
            columns = [year, part]
            day = _headed(cells, UNITS["day"])
            if unit == "month" and day and _all_match(r"\d\d?", sample(cells[day])):
                columns.append(day)
            return _with_dates(cells, unit, columns)
    return None


def _headed(cells: Cells, heading: str) -> str | None:
    return next((title for title in cells.titles if re.fullmatch(heading, title, re.I)), None)


def _all_match(form: str, cells: list[Cell]) -> bool:
    """Whether cells have a form, but for a few such as a row of totals."""
    misfits = sum(not re.fullmatch(form, as_name(cell), re.I) for cell in cells)
    return 4 * misfits < len(cells)


def _with_dates(cells: Cells, unit: str, parts: list[str]) -> Cells:
    times = []
    year = ""
    for first, *rest in zip(*(each(as_name, cells[title]) for title in parts)):
        year = first or year  # a merged cell, or a year written beside its first month only
        times.append(_spelt(year, unit, rest) if all(rest) else first)
    return _joined(cells, parts, times)


def _spelt(year: str, unit: str, rest: list[str]) -> str:
    """A part of a year in a form that `read_moment` reads."""
    number = rest[0].lstrip("QqHhSsWw")
    if unit == "month" or not (number.isdigit() and year.isdigit()):
        return "-".join([year, *rest])
    if unit == "day of year":
        is_valid = YEAR.fullmatch(year) and 1 <= int(number) <= 366
        return str(date(int(year), 1, 1) + timedelta(int(number) - 1)) if is_valid else f"{year} day {number}"
    return f"{year}-W{number:0>2}" if unit == "week" else f"{year}-{unit[0].upper()}{number}"


def _joined(cells: Cells, parts: list[str], times: list[str]) -> Cells:
    title = " + ".join(parts)
    others = [part for part in parts if part != title]
    return replace(cells.with_column(title, times).without(others), time=title)


def unfolded(cells: Cells) -> Cells | None:
    """A row for each year and a column for each month or quarter, as one column of values."""
    year = cells.time or _headed(cells, UNITS["year"])
    parts = [title for title in cells.titles if PART_OF_YEAR.fullmatch(title)]
    is_grid = len(parts) >= FEWEST_PARTS and any(map(cells.holds_numbers, parts)) and not _headed(cells, "q5")
    if not (year and is_grid and _all_match(YEAR.pattern, sample(cells[year]))):
        return None
    _refuse_fiscal_year(parts)
    yearly = [title for title in cells.titles if title not in (year, *parts) and cells.holds_numbers(title)]
    among = cells.titles[cells.titles.index(parts[0]) : cells.titles.index(parts[-1])]
    has_gap = len(set(np.diff(sorted(map(_month, parts))))) > 1
    if has_gap and (strangers := [title for title in yearly if title in among]):
        raise InputError(f"{cells.column(strangers[0])} stands among months or quarters, and is not one")
    cells = cells.with_column(year, cells.labels(year))
    has_year = each(lambda cell: bool(re.search(r"\d", cell)), cells[year], bool)
    is_total = ~np.maximum.accumulate(has_year[::-1])[::-1]  # the rows below the last year
    has_values = cells.frame[parts].map(is_number).any(axis=1).to_numpy()
    cells = cells.rows(has_values & ~is_total)

    blocks = []
    for part in sorted(parts, key=_month):
        block = _joined(cells.without([*parts, *yearly]), [year], [f"{y}-{part}" for y in cells[year]])
        blocks.append(block.with_column("value", cells[part]))
    grid = replace(blocks[0], frame=pd.concat([block.frame for block in blocks]).sort_index(kind="stable"))
    grid = grid.noting(f"{parts[0]!r} to {parts[-1]!r} are parts of each year.")
    grid = grid.noting(f"Left out, as they are by the year: {quoted(yearly)}." if yearly else "")
    return grid.noting(
        f"Left out: {is_total.sum()} {cells.row_word}s below the last year." if is_total.any() else ""
    )


def _month(part: str) -> int:
    """The month in which a part of a year begins."""
    return read_moment(f"2000-{part.lower()}", None)[0].month


def _refuse_fiscal_year(parts: list[str]) -> None:
    """April to March under one year are in two calendar years, and nothing says which."""
    if any(_month(earlier) == 12 and _month(later) == 1 for earlier, later in pairwise(parts)):
        raise InputError(
            f"a year from {parts[0]} to {parts[-1]} is no calendar year; write months as YYYY-MM"
        )


def with_years_above_parts(rows: list[Row]) -> list[Row]:
    """Two rows along the top, one of years and one of their months or quarters, as one row of times."""
    for at, (above, below) in enumerate(pairwise(rows[:MARGIN])):
        parts = [k for k, cell in enumerate(below.cells) if PART_OF_YEAR.fullmatch(written(cell))]
        if len(parts) < FEWEST_PARTS or not YEAR.fullmatch(as_name(above[parts[0]])):
            continue
        years = pd.Series([as_name(above[k]) or None for k in parts]).ffill().tolist()
        _refuse_fiscal_year([written(below[k]) for k, year in zip(parts, years) if year == years[0]])
        times = list(below.cells)
        for k, year in zip(parts, years):
            times[k] = f"{year}-{below[k]}"
        return [*rows[:at], Row(below.number, times), *rows[at + 2 :]]
    return rows


def with_time_of_day(cells: Cells) -> Cells:
    """A date and a time of day in separate columns, as one."""
    if cells.time is None or cells.holds_numbers(cells.time):
        return cells
    clocks = [title for title in cells.titles if mostly(map(_is_clock, _first_texts(cells, title)))]
    dates = [title for title in cells.titles if _holds_dates(cells, title)]
    if not (clocks and dates):
        return cells
    pairs = zip(cells.labels(dates[0]), each(written, cells[clocks[0]]))
    times = [f"{day} {clock}" if clock else day for day, clock in pairs]
    return _joined(cells, [dates[0], clocks[0]], times)


def _first_texts(cells: Cells, title: str) -> list[str]:
    return [written(cell) for cell in cells[title][:TELLING_CELLS] if cell != ""]


def _is_clock(text: str) -> bool:
    return bool(DURATION.fullmatch(text))


def _holds_dates(cells: Cells, title: str) -> bool:
    """Whether a column holds days, without their hours."""
    return mostly(_is_day(text) for text in _first_texts(cells, title))


def _is_day(text: str) -> bool:
    return ":" not in text and is_time(f"{text} 0:00")
