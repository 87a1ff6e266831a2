"""Tables in which each series has a column of times of its own."""

import re
from dataclasses import replace

import numpy as np
import pandas as pd

from nnlv_ref.support.arrays import Array
from nnlv_ref.tables.cells import Cells
from nnlv_ref.tables.data_rows import data_rows, fuller_columns
from nnlv_ref.tables.time_columns import distinct_numbers, evenness
from nnlv_ref.tables.time_forms import TIME_NAME, is_time
from nnlv_ref.tables.words import mostly, quoted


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
    pairs = "; ".join(
        f"{quoted(fuller_columns(cells, series), 3)} at {clock!r}" for clock, series in own.items()
    )
    notes = (*cells.notes, *dict.fromkeys(note for block in blocks for note in block.notes))
    joined = replace(cells, frame=frame, notes=notes).noting(f"Series have times of their own: {pairs}.")
    return joined, np.repeat(np.arange(len(frames)), [len(part) for part in frames])
