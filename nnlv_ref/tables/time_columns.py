"""Which columns hold the times: one, or a year beside its month, or one for each series."""

import re
from dataclasses import replace
from datetime import date, timedelta

import numpy as np
import pandas as pd

from nnlv_ref.support.arrays import Array
from nnlv_ref.support.messages import InputError
from nnlv_ref.tables import time_forms as forms
from nnlv_ref.tables.cells import Cells
from nnlv_ref.tables.layout import FEWEST_PARTS, data_rows, months_of
from nnlv_ref.tables.options import ReadOptions
from nnlv_ref.tables.text import are_serial, as_name, find_names, match_names, quoted, written
from nnlv_ref.tables.time_forms import are_years, is_time, names_time
from nnlv_ref.tables.values import Cell, are_even, are_ordered, distinct_numbers, is_number, map_cells, mostly

TELLING_CELLS = 20
# The columns that may stand beside a year, in order of precedence: their headings, and their cells.
_PARTS = {
    "month": (forms.UNITS["month"], r"\d\d?|[^\W\d_]+\.?"),
    "quarter": (forms.UNITS["quarter"], r"q?[1-4]"),
    "half": (r"half([ _-]?year)?|semester", r"[hs]?[12]"),
    "week": (forms.UNITS["week"], r"w?([0-4]?\d|5[0-3])"),
    "day of year": (r"doy|yday|day[ _.]?of[ _.]?year|julian[ _.]?day", r"\d{1,3}"),
}


def with_time(cells: Cells, options: ReadOptions) -> Cells:
    """The cells with their column of times settled. It stays None if rows are to count as evenly spaced."""
    if options.time == "none":
        return replace(cells.without([cells.time] if cells.time else []), time=None)
    if options.time:
        return replace(cells, time=find_names(cells.titles, [options.time])[0])
    if cells.time:
        return _unfolded(cells) or cells
    return _unfolded(cells) or _year_and_part(cells) or _with_time_of_day(cells, _likeliest(cells, options))


def _likeness(heading: str, cells: list[Cell], first: bool) -> tuple[int, ...] | None:
    """How much a column looks like time: dates before numbers, and a name such as Year before none."""
    if not mostly(map(is_time, cells)):
        return None
    dated = mostly(not is_number(cell) and is_time(cell) for cell in cells)
    values = distinct_numbers(cells)
    even = are_even(values)
    ordered = are_ordered(values)
    recurring = 3 * len(values) <= 2 * len(cells)
    is_regular = even or first or (recurring and (ordered or names_time(heading)))
    named = bool(forms.TIME_NAME.search(heading)) and (is_regular or (ordered and names_time(heading)))
    years = are_years(values) and (even or ((recurring or first) and are_even(np.sort(values))))
    # Labels such as M1 and P2 are as often subjects or products.
    coded = dated and not forms.TIME_NAME.search(heading) and all(len(written(cell)) <= 3 for cell in cells)
    if dated or named or years or (even and first):
        return dated and not coded, years or (named and is_regular), named, years, len(set(cells))
    return None


def _likeliest(cells: Cells, options: ReadOptions) -> str | None:
    """The column of times, or None if every column is clearly a series."""
    roles = [options.subject or "subject", options.names or "", options.values or "", *options.inputs]
    taken = match_names(cells.titles, [role for role in roles if role])[0]
    titles = [title for title in cells.from_sample_sheet or cells.titles if title not in taken]
    columns = {title: found for title in titles if (found := cells.head(title))}
    first = None if cells.from_sample_sheet else next(iter(columns), None)
    ranks = {title: _likeness(cells.headings[title], columns[title], title == first) for title in columns}
    if likely := {title: rank for title, rank in ranks.items() if rank}:
        # The date of an export may stand in every row.
        return max(likely, key=lambda title: (cells.varies(title), likely[title]))
    if cells.from_sample_sheet:
        advice = options.advice(("time", "COLUMN", ""))
        raise InputError(f"none of the sample sheet's columns ({quoted(titles, 20)}) is clearly time{advice}")
    if first is None:
        return None
    directions = np.sign(np.diff(distinct_numbers(columns[first])))
    runs_one_way = abs(directions.sum()) == len(columns[first]) - 1
    names_rows = len(titles) > 3 and are_serial(titles[1:]) and not are_serial(titles)  # as OTU, S1, S2, S3
    if cells.numeric.issuperset(columns) and not (runs_one_way or names_rows):
        return None
    if mostly(forms.YEAR.search(title) or forms.PART_OF_YEAR.fullmatch(title) for title in titles):
        raise InputError("time seems to run along the top; write each time alone, as YYYY-MM")
    ways = [("time", "none", "for evenly spaced rows"), ("metadata", "FILE", "for a sheet of samples' times")]
    if first in cells.numeric:
        advice = options.advice(("time", first, ""), *ways)
        raise InputError(f"{cells.column(first)} may be time or a series, or name the rows{advice}")
    raise InputError(f"{columns[first][0]!r:.60} is not a time such as YYYY-MM-DD{options.advice(*ways)}")


def _headed(cells: Cells, heading: str, form: str = ".*") -> str | None:
    """The column with this heading whose cells mostly have this form."""
    titles = (
        title for title in cells.titles if re.fullmatch(f"(iso|mmwr|epi)?[ _.]?({heading})", title, re.I)
    )
    return next((title for title in titles if _holds(cells, title, form)), None)


def _holds(cells: Cells, title: str, form: str) -> bool:
    return mostly(re.fullmatch(form, as_name(cell), re.I) for cell in cells.head(title)[:TELLING_CELLS])


def _days(cells: Cells) -> list[str]:
    """The columns that hold days, without their hours."""
    texts = [title for title in cells.titles if title not in cells.numeric and _holds(cells, title, "[^:]*")]
    return [title for title in texts if mostly(is_time(f"{day} 0:00") for day in cells.head(title))]


def _joined(cells: Cells, parts: list[str], times: list[str]) -> Cells:
    title = " + ".join(parts)
    return replace(cells.without(parts).with_column(title, times), time=title)


def _with_time_of_day(cells: Cells, time: str | None) -> Cells:
    """A date and a time of day in separate columns, as one."""
    days = _days(cells) if time and time not in cells.numeric else []
    clocks = [title for title in cells.titles if days and _holds(cells, title, forms.DURATION.pattern)]
    if not clocks:
        return replace(cells, time=time)
    times = [f"{day} {clock}".strip() for day, clock in zip(cells.labels(days[0]), cells[clocks[0]])]
    return _joined(cells, [days[0], clocks[0]], times)


def _year_and_part(cells: Cells) -> Cells | None:
    """A year and its month, quarter, half, week or day in separate columns, as one."""
    year = _headed(cells, forms.UNITS["year"])
    parts = {unit: title for unit, forms in _PARTS.items() if (title := _headed(cells, *forms))}
    if not (year and parts) or any(map(cells.varies, _days(cells))):
        return None
    unit, part = next(iter(parts.items()))
    day = _headed(cells, forms.UNITS["day"], r"\d\d?") if unit == "month" else None
    columns = [year, part, day] if day else [year, part]
    times = []
    for first, *rest in zip(*(map_cells(as_name, cells[title]) for title in columns)):
        year = first or year  # a merged cell, or a year written beside its first month only
        times.append(_spelt(year, unit, rest) if all(rest) else first)
    return _joined(cells, columns, times)


def _spelt(year: str, unit: str, rest: list[str]) -> str:
    """A part of a year in a form that `read_moment` reads."""
    number = rest[0].lstrip("QqHhSsWw")
    if unit == "month" or not (number.isdigit() and year.isdigit()):
        return "-".join([year, *rest])
    if unit == "day of year":
        is_valid = forms.YEAR.fullmatch(year) and 1 <= int(number) <= 366
        return str(date(int(year), 1, 1) + timedelta(int(number) - 1)) if is_valid else f"{year} day {number}"
    return f"{year}-W{number:0>2}" if unit == "week" else f"{year}-{unit[0].upper()}{number}"


def _unfolded(cells: Cells) -> Cells | None:
    """A row for each year and a column for each month or quarter, as one column of values."""
    year = cells.time or _headed(cells, forms.UNITS["year"])
    parts = [title for title in cells.titles if forms.PART_OF_YEAR.fullmatch(title)]
    is_grid = len(parts) >= FEWEST_PARTS and cells.numeric.intersection(parts) and not _headed(cells, "q5")
    if not (year and is_grid and _holds(cells, year, forms.YEAR.pattern)):
        return None
    months = months_of(parts)
    yearly = [title for title in cells.titles if title in cells.numeric and title not in (year, *parts)]
    among = cells.titles[cells.titles.index(parts[0]) : cells.titles.index(parts[-1])]
    if len(set(np.diff(sorted(months)))) > 1 and (strangers := [title for title in yearly if title in among]):
        raise InputError(f"{cells.column(strangers[0])} stands among months or quarters, and is not one")
    cells = data_rows(replace(cells.with_column(year, cells.labels(year)), time=year), parts)
    blocks = []
    for _, part in sorted(zip(months, parts)):
        block = _joined(cells.without([*parts, *yearly]), [year], [f"{y}-{part}" for y in cells[year]])
        blocks.append(block.with_column("value", cells[part]))
    frame = pd.concat([block.frame for block in blocks]).sort_index(kind="stable")
    cells = replace(blocks[0], frame=frame).noting(f"{parts[0]!r} to {parts[-1]!r} are parts of each year.")
    return cells.noting(f"Left out, as they are by the year: {quoted(yearly)}." if yearly else "")


def own_times(cells: Cells) -> dict[str, list[str]]:
    """Where each series has a column of times of its own: those columns, and the series of each."""

    def kind(title: str) -> set[str]:
        return {word.lower() for word in forms.TIME_NAME.findall(re.sub(r"\d", " ", cells.headings[title]))}

    def stem(title: str) -> set[str]:
        return set(re.findall(r"[^\W\d_]+|\d+", cells.headings[title].lower())) - kind(title)

    if cells.time is None or cells.row_word != "row" or not kind(cells.time):
        return {}
    alike = {title: cells.head(title) for title in cells.titles if kind(title) == kind(cells.time)}
    clocks = [title for title, found in alike.items() if _likeness("time", found, False)]
    series: dict[str, list[str]] = {clock: [] for clock in clocks}
    latest = None
    for title in cells.titles:
        namesakes = [clock for clock in series if stem(clock) and stem(clock) <= stem(title)]
        if title in series:
            latest = title
        elif title in cells.numeric and (owner := namesakes[0] if len(namesakes) == 1 else latest):
            series[owner].append(title)
    return series if len(series) > 1 and all(series.values()) else {}


def stacked(cells: Cells, own: dict[str, list[str]]) -> tuple[Cells, Array]:
    """Series with times of their own, one below another against one column of times, and each row's block."""
    frames = []
    for clock, series in own.items():
        foreign = [title for other in own if other != clock for title in (other, *own[other])]
        block = data_rows(replace(cells.without(foreign), time=clock), series)
        frames.append(block.frame.rename(columns={clock: cells.time}))
        note = f"Read {quoted(cells.well_filled(series), 3)} at {clock!r}."
        cells = replace(cells, notes=(*block.notes, note))
    titles = [title for title in cells.titles if title not in own or title == cells.time]
    frame = pd.concat([part.reindex(columns=titles, fill_value="").astype(object) for part in frames])
    return replace(cells, frame=frame), np.repeat(np.arange(len(frames)), list(map(len, frames)))
