"""Where the data lie: the header, which way time runs, any sample sheet, and the rows that hold data."""

import re
from dataclasses import replace
from itertools import pairwise
from pathlib import Path
from statistics import mode

import numpy as np
import pandas as pd

from nnlv_ref.support.arrays import Array
from nnlv_ref.support.messages import InputError, blame, listed
from nnlv_ref.tables.across import MOST_SAMPLE_ROWS, find_time_row, turn
from nnlv_ref.tables.cells import Cells, filtered, under_headings, with_titles
from nnlv_ref.tables.files import MARGIN, Line, first_words, read_sheet
from nnlv_ref.tables.options import ReadOptions
from nnlv_ref.tables.table import ROUNDED_SUM
from nnlv_ref.tables.text import as_name, loose, quoted, tidy, written
from nnlv_ref.tables.time_forms import PART_OF_YEAR, YEAR, is_time, names_time, read_moment
from nnlv_ref.tables.values import Cell, is_missing, is_number, map_cells, mostly, rough_numbers

FEWEST_PARTS = 4  # headings such as H1 and H2 may as well be two products
MOST_LABELS = 4  # columns, among which the samples' names are looked for
_SAMPLE = re.compile(r"sample[ _.-]?(id|name)?", re.I)
_UNIT = re.compile(r"[(\[].*[)\]]|%|percent|units?|count|text|number|y+-m+(-d+)?", re.I)


def find_table(rows: list[Line], options: ReadOptions) -> Cells:
    """The cells with a row for each time, joined to any sample sheet and filtered by `keep`."""
    if not rows:
        raise InputError("the file is empty")
    if len(rows) > 1 and all(map(is_time, rows[0].cells)) and not is_time(rows[1][0]):
        rows = _with_corner(rows, 0)
    rows = _with_years_above_parts(rows)
    top = rows[:MARGIN]
    width = max(len(row.cells) for row in top)
    columns = [k for k in range(width) if _holds_values([row[k] for row in top if not is_missing(row[k])])]
    start = next((k for k, row in enumerate(top) if _is_data(row, columns)), None)
    if start is None:
        raise InputError("there are no rows of numbers")
    if options.metadata:
        cells = _join_samples(rows, options)
    elif (time_row := find_time_row(rows, start, columns, options)) is not None:
        cells = turn(rows, time_row, options)
    else:
        cells = _under_header(rows, start, columns)
    return filtered(cells, {key: kept for key, kept in options.keep.items() if key not in cells.filtered_by})


def _with_years_above_parts(rows: list[Line]) -> list[Line]:
    """Two rows along the top, one of years and one of their months or quarters, as one row of times."""
    for at, (above, below) in enumerate(pairwise(rows[:MARGIN])):
        parts = [k for k, cell in enumerate(below.cells) if PART_OF_YEAR.fullmatch(written(cell))]
        if len(parts) < FEWEST_PARTS or not YEAR.fullmatch(as_name(above[parts[0]])):
            continue
        years = pd.Series([as_name(above[k]) or None for k in parts]).ffill().tolist()
        months_of([written(below[k]) for k, year in zip(parts, years) if year == years[0]])
        times = list(below.cells)
        for k, year in zip(parts, years):
            times[k] = f"{year}-{below[k]}"
        return [*rows[:at], Line(below.number, times), *rows[at + 2 :]]
    return rows


def months_of(parts: list[str]) -> list[int]:
    """The month in which each part of a year begins. Nothing says which years April to March lie in."""
    months = [read_moment(f"2000-{part.lower()}", None)[0].month for part in parts]
    if (12, 1) in pairwise(months):
        raise InputError(f"{parts[0]} to {parts[-1]} is no calendar year; write months as YYYY-MM")
    return months


def _with_corner(rows: list[Line], at: int) -> list[Line]:
    """R's write.table gives the rows' names no heading, so that the header `at` is a cell too short."""
    header = rows[at]
    if any(len(row.cells) != len(header.cells) + 1 for row in rows[at + 1 : at + MARGIN]):
        return rows
    return [*rows[:at], Line(header.number, ["", *header.cells]), *rows[at + 1 :]]


def _holds_values(column: list[Cell]) -> bool:
    """Whether the cells below any heading are mostly numbers or times. A quarter alone is only a name."""
    are_values = [is_time(cell) and not PART_OF_YEAR.fullmatch(written(cell)) for cell in column]
    return mostly(are_values) or mostly(are_values[1:])


def _is_data(row: Line, columns: list[int]) -> bool:
    cells = [row[k] for k in columns if not is_missing(row[k])]
    return len(cells) >= min(2, len(columns) or 1) and all(map(is_time, cells))


def _under_header(rows: list[Line], start: int, columns: list[int]) -> Cells:
    """The header is the row above the first numbers that names the most columns, and not their units."""
    words = [
        {written(row[k]) for k in columns if not (is_missing(row[k]) or is_time(row[k]))}
        for row in rows[:start]
    ]
    ranks = [(len(names), not mostly(map(_UNIT.fullmatch, names)), k) for k, names in enumerate(words)]
    count, _, at = max(ranks, default=(0, False, 0))
    series = len(columns) - 1
    is_title = 2 * count < series and sum(rows[at][k] != "" for k in columns) < series
    if not start or is_title:
        at = start
        cells = under_headings([], rows[start:]).noting("There is no header.")
    else:
        first, *names = rows[at].cells
        width = len(rows[at].cells)
        for row in rows[at + 1 :]:
            if len(row.cells) > width and is_number(row[width]) and any(map(is_number, row.cells[:width])):
                cause = "does a number hold the separator, or does a column lack its name?"
                raise InputError(f"row {row.number} has {len(row.cells)} cells, the header {width}; {cause}")
        cells = under_headings([written(first).lstrip("# "), *names], rows[at + 1 :])
    return cells.noting(f"Left out above the table: {first_words(rows[:at])}." if at else "")


def _join_samples(rows: list[Line], options: ReadOptions) -> Cells:
    """The counts with a row for each sample, after the columns of the sample sheet."""
    path = Path(options.metadata or "")
    with blame(path):
        sheet = _under_first_full_row(read_sheet(path, replace(options, sheet=None))[0])
    key = next(filter(_SAMPLE.fullmatch, sheet.titles), sheet.titles[0])
    described = sheet.frame.set_axis(map_cells(loose, sheet[key])).drop(columns=key).drop("", errors="ignore")
    if len(twice := described.index[described.index.duplicated()]):
        raise InputError(f"{path.name} lists sample {twice[0]!r} twice")

    counts, names = _by_sample(rows, set(described.index), options)
    samples = map_cells(tidy, counts[names])
    keys = pd.Index(map_cells(loose, samples))
    known = keys.isin(described.index)
    counts = counts.without([names]).rows(known)
    counted = [counts.headings[title] or title for title in counts.titles]
    headings = with_titles([*described.columns, *counted])
    block = np.hstack([described.loc[keys[known]], counts.frame])
    frame = pd.DataFrame(block, list(map(repr, samples[known])), list(headings), object)
    from_sheet = tuple(headings)[: described.shape[1]]
    cells = replace(counts, frame=frame, headings=headings, from_sample_sheet=from_sheet, row_word="sample")
    cells = cells.noting(f"{known.sum():,} samples are matched to column {key!r} of {path.name}.")
    if not known.all():
        cells = cells.noting(f"Left out, as the sample sheet does not list them: {quoted(samples[~known])}.")
    absent = quoted(described.index.difference(keys, sort=False))
    return cells.noting(absent and f"In the sample sheet, but without counts: {absent}.")


def _under_first_full_row(rows: list[Line]) -> Cells:
    """The rows below any titles and the header, without comments such as QIIME's #q2:types."""
    if len(rows) < 2:
        raise InputError("there must be a header, and a row for each sample")
    widths = [sum(cell != "" for cell in row.cells) for row in rows[:MARGIN]]
    at = next(k for k, width in enumerate(widths) if width + (rows[k][0] == "") >= mode(widths))
    first, *names = rows[at].cells
    body = [row for row in rows[at + 1 :] if not row.opening.startswith("#")]
    return under_headings([written(first).lstrip("# "), *names], body)


def _by_sample(rows: list[Line], samples: set[str], options: ReadOptions) -> tuple[Cells, str]:
    """The counts with a row for each sample, whichever way they run, and the column of samples' names."""
    along = [len(samples.intersection(map(loose, row.cells[1:]))) for row in rows[:MOST_SAMPLE_ROWS]]
    down = [len(samples.intersection(loose(row[k]) for row in rows)) for k in range(MOST_LABELS)]
    if max(*down, *along) < 2:
        raise InputError(f"no rows or columns are named as the samples are: {listed(sorted(samples))}")
    if options.times == "down" or (options.times is None and max(down) > max(along)):
        counts = _under_first_full_row(_with_corner(rows, 0))
        return counts, counts.titles[down.index(max(down))]
    at = along.index(max(along))
    if loose(rows[at][0]) in samples:
        rows = _with_corner(rows, at)
    if loose(rows[at][0]) in samples:
        raise InputError(f"the first column is sample {rows[at].opening!r}; put the series' names before it")
    named = [k for k, cell in enumerate(rows[at].cells) if k and cell != ""]
    columns = [k for k in named if any(is_number(row[k]) for row in rows[at + 1 : at + MARGIN])]
    counts = turn(rows, at, options, columns or named)
    return counts, counts.titles[0]


def data_rows(cells: Cells, series: list[str]) -> Cells:
    """The rows that hold data, without units, footnotes, comments and totals."""
    block = cells.frame.to_numpy()
    series = cells.well_filled(series)  # side notes may run on below the table
    values = cells.frame[series].to_numpy()
    when = cells[cells.time] if cells.time else np.full(len(block), "", object)
    are_numbers = np.frompyfunc(is_number, 1, 1)
    has_time = map_cells(is_time, when, bool) if cells.time else are_numbers(values).any(axis=1)
    keep = has_time & ~map_cells(_is_comment, block[:, 0], bool)
    if not keep.any():
        raise InputError(f"{when[0]!r:.60} is not a time" if any(when) else "there are no rows of numbers")
    first, last = np.flatnonzero(keep)[[0, -1]]
    if not (cells.time or is_number(block[last, 0])):  # with no times, only its numbers give a total away
        keep[last] = not _sums_up(values, keep, last)
    header = [loose(cells.headings[title]) for title in series]
    asides = [Line(cells.frame.index[k], block[k]) for k in np.flatnonzero(~keep)]
    for k, row in zip(np.flatnonzero(~keep), asides):
        if first < k < last and names_time(written(when[k])) and list(map(loose, values[k])) != header:
            raise InputError(f"{cells.row(k)} heads another table; keep each in a file or a sheet of its own")
        has_numbers = any(map(is_number, values[k])) and not _is_comment(row.opening)
        is_footer = k > last and (not re.search(r"\d", when[k]) if when[k] else k == len(block) - 1)
        if has_numbers and not (is_footer or _sums_up(values, keep, k)):
            cause = f"{when[k]!r:.60} is not a time" if when[k] else "the time is missing"
            raise InputError(f"{cells.row(k)}: {cause}")
    left_out = first_words((row for row in asides if row.opening), cells.row_word)
    return cells.rows(keep).noting(left_out and f"Left out, as they hold no data: {left_out}.")


def _sums_up(values: Array, is_data: Array, at: int | np.integer) -> bool:
    """Whether a row is the sum or the mean of the rows just above it, just below it, or of them all."""
    others = np.flatnonzero(is_data & (np.arange(len(values)) != at))
    runs = np.split(others, np.flatnonzero(np.diff(others) > 1) + 1)
    above = sum(run[0] < at for run in runs if len(run))
    row = rough_numbers(values[at])
    for rows in (*runs[max(above - 1, 0) : above + 1], others):
        numbers = pd.DataFrame(rough_numbers(values[rows].ravel()).reshape(len(rows), len(row)))
        matches = np.isclose(row, [numbers.sum(), numbers.mean()], rtol=ROUNDED_SUM)
        if len(rows) > 1 and mostly((matches[0] | matches[1])[~np.isnan(row)]):
            return True
    return False


def _is_comment(cell: Cell) -> bool:
    return isinstance(cell, str) and cell.startswith("#") and not is_missing(cell)
