"""Which column holds the times, or which columns, if each series has its own."""

import re
from collections import Counter
from dataclasses import replace

import numpy as np
import pandas as pd

from nnlv_ref.support.arrays import Array
from nnlv_ref.support.errors import InputError
from nnlv_ref.tables.cells import Cells
from nnlv_ref.tables.layout import data_rows
from nnlv_ref.tables.options import ReadOptions, is_none
from nnlv_ref.tables.split_times import PART_OF_YEAR, unfolded, with_time_of_day, year_and_part
from nnlv_ref.tables.text import (
    Cell,
    find_name,
    is_number,
    match_names,
    mostly,
    quoted,
    rough_number,
    written,
)
from nnlv_ref.tables.time_forms import TIME_NAME, YEAR, are_years, is_time, names_time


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
    if not mostly(map(is_time, cells)):
        return None
    dated = mostly(not is_number(cell) and is_time(cell) for cell in cells)
    values = distinct_numbers(cells)
    ordered, even = evenness(values)
    recurring = 3 * len(values) <= 2 * len(cells)
    is_shaped = even or first or (ordered and recurring) or (names_time(heading) and (ordered or recurring))
    named = bool(TIME_NAME.search(heading)) and is_shaped
    years = are_years(values) and (even or (recurring or first) and evenness(np.sort(values))[1])
    # Labels such as M1 and P2 are as often subjects or products.
    coded = dated and not TIME_NAME.search(heading) and all(len(written(cell)) <= 3 for cell in cells)
    if dated or named or years or (even and first):
        return dated and not coded, named, years, len(set(cells))
    return None


def _likeliest(cells: Cells, options: ReadOptions) -> str | None:
    """The column of times, or None if every column is clearly a series."""
    roles = [options.subject or "subject", options.names or "", options.values or "", *options.inputs]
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
    evenly = ("time", "none", "if the rows are evenly spaced times")
    if not cells.holds_numbers(first):
        if mostly(bool(YEAR.search(title) or PART_OF_YEAR.fullmatch(title)) for title in cells.titles):
            raise InputError(
                "time seems to run along the top; head each column with its time alone, as YYYY-MM"
            )
        advice = options.advice(evenly, ("metadata", "FILE", "if a sample sheet holds the times"))
        raise InputError(
            f"{columns[first][0]!r:.60} is not a time, and no column holds times such as YYYY-MM-DD{advice}"
        )
    directions = np.sign(np.diff(distinct_numbers(columns[first])))
    has_labels = not all(map(cells.holds_numbers, columns))
    if has_labels or abs(directions.sum()) == len(columns[first]) - 1:
        raise InputError(
            f"{cells.column(first)} may be time or a series{options.advice(('time', first, ''), evenly)}"
        )
    return None


def own_times(cells: Cells) -> dict[str, list[str]]:
    """Where each series has a column of times of its own: those columns, and the series of each."""

    def kind(title: str) -> set[str]:
        return {word.lower() for word in TIME_NAME.findall(re.sub(r"\d", " ", cells.headings[title]))}

    def stem(title: str) -> set[str]:
        return set(re.findall(r"[^\W\d_]+|\d+", cells.headings[title].lower())) - kind(title)

    def is_like_time(title: str) -> bool:
        found = cells.opening(title)
        if not cells.holds_numbers(title):
            return mostly(map(is_time, found))
        ours = distinct_numbers(found)
        theirs = distinct_numbers(cells.opening(cells.time or ""))
        overlap = len(ours) and len(theirs) and ours.min() <= theirs.max() and theirs.min() <= ours.max()
        return bool(overlap) and evenness(ours)[0]

    if cells.time is None or cells.turned or cells.described or not kind(cells.time):
        return {}
    clocks = [title for title in cells.titles if kind(title) == kind(cells.time) and is_like_time(title)]
    if len(clocks) < 2:
        return {}
    series: dict[str, list[str]] = {clock: [] for clock in clocks}
    latest = None
    for title in cells.titles:
        if title in series:
            latest = title
        elif cells.holds_numbers(title):
            namesakes = [clock for clock in clocks if stem(clock) and stem(clock) <= stem(title)]
            if owner := namesakes[0] if len(namesakes) == 1 else latest:
                series[owner].append(title)
    return series if all(series.values()) else {}


def stacked(cells: Cells, own: dict[str, list[str]]) -> tuple[Cells, Array]:
    """Series with times of their own, one below another against one column of times, and each row's block."""
    blocks = []
    for clock, series in own.items():
        foreign = [title for other in own if other != clock for title in (other, *own[other])]
        block = data_rows(replace(cells.without(foreign), time=clock, notes=()), series)
        blocks.append(block)
    frames = [block.frame.rename(columns={block.time: cells.time}) for block in blocks]
    titles = [title for title in cells.titles if title not in own or title == cells.time]
    frame = pd.concat([part.reindex(columns=titles, fill_value="").astype(object) for part in frames])
    pairs = "; ".join(f"{quoted(cells.fuller(series), 3)} at {clock!r}" for clock, series in own.items())
    notes = (*cells.notes, *dict.fromkeys(note for block in blocks for note in block.notes))
    joined = replace(cells, frame=frame, notes=notes).noting(f"Series have times of their own: {pairs}.")
    return joined, np.repeat(np.arange(len(frames)), [len(part) for part in frames])
