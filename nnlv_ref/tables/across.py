"""Tables with a series in each row, and times or samples along the top."""

import re
from dataclasses import replace

import numpy as np
import pandas as pd

from nnlv_ref.support.arrays import Array
from nnlv_ref.support.messages import InputError, listed
from nnlv_ref.tables.cells import Cells, filtered, under_headings
from nnlv_ref.tables.files import MARGIN, Line, first_words
from nnlv_ref.tables.options import ReadOptions
from nnlv_ref.tables.text import find_names, loose, match_names, quoted, tidy, written
from nnlv_ref.tables.time_forms import YEAR, are_years, is_time, names_time
from nnlv_ref.tables.values import Cell, are_even, distinct_numbers, is_missing, is_number, mostly

FEWEST_TIMES = 4  # a shorter run of numbers is too easily something else
MOST_SAMPLE_ROWS = 12  # rows that describe the samples, such as their subject, may stand above their times
MOST_SERIES = 20_000
LONGEST_YEAR_GAP = 10  # between neighbours in a run of years


def find_time_row(rows: list[Line], start: int, columns: list[int], options: ReadOptions) -> int | None:
    """The position of the row of times, or None if time runs down.

    `start` is the first row of numbers or times, and `columns` are the columns that hold such values.
    """
    if options.times == "down":
        return None
    headed = any(mostly(row[k] != "" and not is_time(row[k]) for k in columns) for row in rows[:start])
    body = rows[start : start + MARGIN]
    top = start if body[0][columns[0]] == "" else start - 1
    if top >= 0 and not headed and _heads_codes(rows[top], body, columns, options):
        if not (options.times or _is_dated(rows[top], columns[1:])):
            raise _question(rows[top], options)
        return top
    if options.times is None and not any(row[k] != "" for row in body for k in range(columns[0])):
        if not headed and _is_dated(body[0], columns):
            raise InputError(f"time runs along row {body[0].number}; put the names in the first column")
        return None
    timed = {
        at: row.opening.lstrip("# ")
        for at, row in enumerate(rows[: start + MOST_SAMPLE_ROWS])
        if len(columns) > 2 and mostly(is_time(row[k]) for k in columns)
    }
    asked = [at for at, label in timed.items() if options.time and loose(label) == loose(options.time)]
    dated = [at for at in timed if at <= start and _is_dated(rows[at], columns)]
    named = [at for at, label in timed.items() if names_time(label) and (at <= start + 3 or not headed)]
    if found := asked or dated or named:
        return found[0]
    if options.times == "across":
        return start - 1 if headed else start
    numbers = distinct_numbers([body[0][k] for k in columns])
    steps = np.diff(numbers)
    runs_one_way = len(numbers) >= FEWEST_TIMES and abs(np.sign(steps).sum()) == len(steps)
    if headed or not runs_one_way or any(mostly(is_time(row[k]) for row in body) for k in range(columns[0])):
        return None
    # Samples are numbered 1, 2, 3, and a series may rise too, though not evenly or from zero.
    are_times = not np.ptp(steps) or numbers.min() <= 0 or body[0][columns[0] - 1] == ""
    if not are_times or np.array_equal(numbers, np.arange(len(numbers)) + 1):
        raise _question(body[0], options)
    return start


def _names_time(heading: str, options: ReadOptions) -> bool:
    return names_time(heading) or loose(heading) == loose(options.time or "?")


def _heads_codes(top: Line, body: list[Line], columns: list[int], options: ReadOptions) -> bool:
    """Whether one word heads numbers both ways, and nothing shows that those below it are times."""
    corner = written(top[columns[0]])
    below = [row[columns[0]] for row in body]
    is_numbered = len(columns) > FEWEST_TIMES and all(is_time(top[k]) for k in columns[1:])
    is_time_down = _names_time(corner, options) or _are_dates(below)
    is_time_down |= are_even(distinct_numbers(below)) and not is_number(top[columns[-1]])  # as t, M1, M2
    return is_numbered and not (is_time(corner) or is_time_down)


def _question(row: Line, options: ReadOptions) -> InputError:
    advice = options.advice(
        ("times", "across", "if they are times"),
        ("metadata", "FILE", "for a sheet of each sample's time and subject"),
        ("times", "down", "if each row is a time"),
    )
    return InputError(f"row {row.number} may hold times, samples or series{advice}")


def _are_dates(cells: list[Cell]) -> bool:
    if not mostly(map(is_number, cells)):
        return mostly(map(is_time, cells))
    numbers = distinct_numbers(cells)
    return are_years(numbers) and bool((abs(np.diff(numbers)) <= LONGEST_YEAR_GAP).all())


def _is_dated(row: Line, columns: list[int]) -> bool:
    """Whether a row is a run of dates or years, and not a header such as Site, Year, M1, M2, M3."""
    cells = [row[k] for k in columns if row[k] != ""]
    return len(cells) >= FEWEST_TIMES and _are_dates(cells) and not names_time(written(cells[0]))


def turn(rows: list[Line], at: int, options: ReadOptions, samples: list[int] | None = None) -> Cells:
    """The cells with rows and columns changed over, filtered by those of `keep` that name a column.

    Row `at` holds the times, or else the names of samples, which are then in the columns `samples`.
    """
    top = rows[at]
    first = samples[0] if samples else next((k for k, cell in enumerate(top.cells) if k and is_time(cell)), 1)
    above = at  # the first of the rows that describe the samples
    while above and rows[above - 1][first] != "" and any(rows[above - 1].cells[first + 1 :]):
        above -= 1
    filled = (k for row in rows[above:] for k, cell in enumerate(row.cells) if k >= first and cell != "")
    columns = samples or sorted(set(filled))
    summaries = [] if samples or above < at else _summary_columns(rows[: at + 1], columns)
    columns = columns[: len(columns) - len(summaries)]
    series = [row for row in rows[at + 1 :] if any(is_number(row[k]) for k in columns)]
    if not series:
        raise InputError("there are no rows of numbers")
    others = [row for row in rows[at + 1 :] if not any(is_number(row[k]) for k in columns)]
    descriptions = [row for row in others if mostly(not is_missing(row[k]) for k in columns)]

    body = under_headings([top[k] for k in range(columns[-1] + 1)], series)
    labels = body.titles[:first]
    codes = written(top[first - 1])  # values under a time that is missing or misspelt would pass for codes
    if not samples and first > 1 and labels[-1] in body.numeric and (is_missing(codes) or YEAR.search(codes)):
        raise InputError(f"row {top.number}, column {first}: {codes!r:.60} is not a time")
    body = filtered(body, {key: kept for key, kept in options.keep.items() if match_names(labels, [key])[0]})
    corner = _label(top, first) if _names_time(_label(top, first), options) else "time"
    heads = [("sample" if samples else corner, top)]
    heads += [(_label(row, first), row) for row in rows[above:at] + descriptions]
    cells = _change_over(body, heads, labels, columns, options)
    cells = replace(cells, time=None if samples else cells.titles[0], filtered_by=body.filtered_by)
    cells = cells.noting(*body.notes, f"The {'samples' if samples else 'times'} run along row {top.number}.")
    skipped = first_words(rows[:above] + [row for row in others if row not in descriptions])
    cells = cells.noting(skipped and f"Left out, as they hold no data: {skipped}.")
    headings = listed(f"column {k + 1} ({written(top[k])!r})" for k in summaries)
    return cells.noting(headings and f"Left out, as summaries after the last time: {headings}.")


def _label(row: Line, first: int) -> str:
    return next((written(cell).lstrip("# ") for cell in row.cells[:first] if cell != ""), "")


def _summary_columns(top_rows: list[Line], columns: list[int]) -> list[int]:
    """The columns after the last time, such as a growth rate or the latest year's share."""
    *captions, top = top_rows
    numeric = is_number(top[columns[0]])
    times = {top[k]: k for k in reversed(columns) if is_time(top[k]) and is_number(top[k]) == numeric}
    rest = [k for k in columns if k > max(times.values(), default=0)]
    if not rest or len(rest) >= len(times) or len(rest) + len(times) < len(columns):
        return []
    heading = written(top[rest[0]])
    # Any other heading may be a time that is misspelt, such as 2024e, and is refused later.
    is_summary = re.fullmatch(r"\D*|.*%.*|.*\d{4}\W\d+.*", heading) or (numeric and heading[0].isalpha())
    if is_summary or any(row[rest[0]] != "" for row in captions):
        return rest
    if top[rest[0]] in times:
        raise InputError(f"{heading!r} heads an earlier column too; head a summary with a word")
    return []


def _change_over(
    body: Cells, heads: list[tuple[str, Line]], labels: list[str], columns: list[int], options: ReadOptions
) -> Cells:
    """A column for each of `heads` and for each series. A column of subjects stacks their tables."""
    subject = match_names(labels, [options.subject or "?"])[0]
    owners = body.labels(subject[0]) if subject else np.full(len(body.frame), "", object)
    names = _series_names(body, [title for title in labels if title not in subject], owners, options)
    series = list(pd.unique(names))
    if len(series) > MOST_SERIES:
        raise InputError(f"the table has {len(series):,} series, and the limit is {MOST_SERIES:,}")
    values = pd.DataFrame(body.frame.to_numpy()[:, columns], names, dtype=object)
    rows = [
        Line(k + 1, [*(row[k] for _, row in heads), *([owner] if subject else []), *cells])
        for owner in pd.unique(owners)
        for k, cells in zip(columns, values[owners == owner].reindex(series, fill_value="").to_numpy().T)
    ]
    headings = [*(heading for heading, _ in heads), *subject, *series]
    return replace(under_headings(headings, rows, "row"), row_word="column", column_word="row")


def _series_names(body: Cells, labels: list[str], owners: Array, options: ReadOptions) -> Array:
    """The first column of labels that tells all of a subject's rows apart."""
    candidates = [find_names(labels, [options.names])[0]] if options.names else labels
    filled = [title for title in candidates if (body[title] != "").any()]
    if not filled:
        raise InputError("the rows have no names; put each series' name in the first column")
    for title in sorted(filled, key=lambda title: title in body.numeric):
        names = np.array([tidy(cell) or f"row {k}" for k, cell in body.frame[title].items()], object)
        repeated = pd.MultiIndex.from_arrays([owners, names]).duplicated()
        if not repeated.any():
            return names
    varied = [title for title in labels if body.varies(title)]
    if len(varied) < 2:
        raise InputError(f"duplicate row name {names[repeated][0]!r}; give each series its own")
    title = min(varied, key=lambda title: (title == options.names, len(set(body.labels(title)))))
    held = pd.unique(body.labels(title))
    advice = options.advice(("keep", f"{title}={held[0]}", "for one"), ("subject", title, "for all"))
    raise InputError(f"no one column names the rows: {body.column(title)} holds {quoted(held)}{advice}")
