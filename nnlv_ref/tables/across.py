"""Tables with a series in each row, and times or samples along the top."""

import re
from dataclasses import replace
from typing import NoReturn

import numpy as np
import pandas as pd

from nnlv_ref.support.arrays import Array
from nnlv_ref.support.errors import InputError
from nnlv_ref.tables.cells import Cells, filtered, openings, under_headings
from nnlv_ref.tables.files import MARGIN, Row
from nnlv_ref.tables.options import ReadOptions
from nnlv_ref.tables.text import (
    Cell,
    find_name,
    is_missing,
    is_number,
    listed,
    loose,
    match_names,
    mostly,
    quoted,
    rough_number,
    tidy,
    to_number,
    written,
)
from nnlv_ref.tables.time_forms import YEAR, are_years, is_time, names_time

FEWEST_TIMES = 4  # a shorter run of numbers is too easily something else
MOST_SAMPLE_ROWS = 12  # rows that describe the samples, such as their subject, may stand above their times
MOST_SERIES = 20_000
LONGEST_YEAR_GAP = 10  # between neighbours in a run of years


def find_time_row(rows: list[Row], start: int, columns: list[int], options: ReadOptions) -> int | None:
    """The position of the row of times, or None if time runs down.

    `start` is the first row of numbers or times, and `columns` are the columns that hold such values.
    """
    if options.times == "down":
        return None
    headed = any(mostly(row[k] != "" and not is_time(row[k]) for k in columns) for row in rows[:start])
    if start and not headed and _has_numbers_for_names(rows[start - 1 : MARGIN], columns, options):
        is_clear = options.times or _is_dated(rows[start - 1], columns[1:])
        return start - 1 if is_clear else _ask(rows[start - 1], columns[1:], options)
    has_names = any(row[k] != "" for row in rows[start : start + MARGIN] for k in range(columns[0]))
    if not has_names and options.times is None:
        if not headed and _is_dated(rows[start], columns):
            raise InputError(
                f"time runs along row {rows[start].number}; put each series' name in the first column"
            )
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
    has_times_down = any(mostly(is_time(row[k]) for row in rows[start:]) for k in range(columns[0]))
    return start if not (headed or has_times_down) and _holds_times(rows[start], columns, options) else None


def _numbers(row: Row, columns: list[int]) -> Array:
    return np.array([rough_number(row[k]) for k in columns if is_number(row[k])])


def _has_numbers_for_names(rows: list[Row], columns: list[int], options: ReadOptions) -> bool:
    """Whether a word heads numbers both ways, and nothing shows that those below it are times."""
    top, *body = rows
    corner = written(top[columns[0]])
    below = [row[columns[0]] for row in body]
    is_time_down = names_time(corner) or loose(corner) == loose(options.time or "?") or _are_dates(below)
    is_numbered = len(columns) > FEWEST_TIMES and all(is_time(top[k]) for k in columns[1:])
    return is_numbered and not (is_time(corner) or is_time_down) and mostly(map(is_number, below))


def _are_dates(cells: list[Cell]) -> bool:
    numbers = np.array([to_number(cell, "point") for cell in cells if is_number(cell)], float)
    if mostly(map(is_number, cells)):
        return are_years(numbers) and bool((abs(np.diff(numbers)) <= LONGEST_YEAR_GAP).all())
    return mostly(is_time(cell) and not is_number(cell) for cell in cells)


def _is_dated(row: Row, columns: list[int]) -> bool:
    """Whether a row is a run of dates or years, and not a header such as Site, Year, M1, M2, M3."""
    cells = [row[k] for k in columns if row[k] != ""]
    return len(cells) >= FEWEST_TIMES and _are_dates(cells) and not names_time(written(cells[0]))


def _holds_times(row: Row, columns: list[int], options: ReadOptions) -> bool:
    """Whether numbers that run one way are times. They may also number samples, or be a series."""
    numbers = _numbers(row, columns)
    steps = np.diff(numbers)
    if len(numbers) < FEWEST_TIMES or not ((steps >= 0).all() or (steps <= 0).all()):
        return False
    is_even = (steps == steps[0]).all()
    is_clear = is_even or numbers.min() <= 0 or row[columns[0] - 1] == ""
    if not is_clear or (is_even and numbers[0] == steps[0] == 1):
        _ask(row, columns, options)
    return True


def _ask(row: Row, columns: list[int], options: ReadOptions) -> NoReturn:
    advice = options.advice(
        ("times", "across", "if they are times"),
        ("metadata", "FILE", "for a sheet of each sample's time and subject"),
        ("times", "down", "if each row is a time"),
    )
    numbers = listed(written(row[k]) for k in columns)
    raise InputError(f"the numbers in row {row.number} ({numbers}) may be times, samples or series{advice}")


def turn(rows: list[Row], at: int, options: ReadOptions, samples: list[int] | None = None) -> Cells:
    """The cells with rows and columns changed over, filtered by those of `keep` that name a column.

    Row `at` holds the times, or else the names of samples, which are then in the columns `samples`.
    """
    top = rows[at]
    first = samples[0] if samples else next((k for k, cell in enumerate(top.cells) if k and is_time(cell)), 1)
    above = at
    while above and _describes_samples(rows[above - 1], first):
        above -= 1
    columns = samples or _filled_columns(rows[above:], first)
    summaries = [] if samples or above < at else _summary_columns(rows[: at + 1], columns)
    columns = columns[: len(columns) - len(summaries)]

    series = [row for row in rows[at + 1 :] if any(is_number(row[k]) for k in columns)]
    if not series:
        raise InputError("there are no rows of numbers")
    others = [row for row in rows[at + 1 :] if not any(is_number(row[k]) for k in columns)]
    descriptions = [row for row in others if mostly(not is_missing(row[k]) for k in columns)]
    skipped = rows[:above] + [row for row in others if row not in descriptions]
    body = under_headings([top[k] for k in range(columns[-1] + 1)], series)
    labels = body.titles[:first]
    if not samples:
        _refuse_untimed_values(body, labels, top)
    body = filtered(body, {key: kept for key, kept in options.keep.items() if match_names(labels, [key])[0]})

    corner = _label(top, first)  # it may name the times, or the series
    if not (names_time(corner) or loose(corner) == loose(options.time or "?")):
        corner = "time"
    heads = [("sample" if samples else corner, top)]
    heads += [(_label(row, first), row) for row in rows[above:at] + descriptions]
    cells = _change_over(body, heads, labels, columns, options)
    cells = replace(cells, notes=body.notes, kept=body.kept, time=None if samples else cells.titles[0])
    cells = cells.noting(
        f"Each row is a series; row {top.number} holds the {'samples' if samples else 'times'}."
    )
    cells = cells.noting(f"Left out, as they hold no data: {openings(skipped)}." if skipped else "")
    headings = listed(f"column {k + 1} ({written(top[k])!r})" for k in summaries)
    return cells.noting(f"Left out, as summaries after the last time: {headings}." if summaries else "")


def _refuse_untimed_values(body: Cells, labels: list[str], top: Row) -> None:
    """A column of values whose time is missing or misspelt would pass for a column of codes."""
    heading = written(top[len(labels) - 1])
    is_named = not body.numeric.issuperset(labels[:-1])
    if is_named and labels[-1] in body.numeric and (is_missing(heading) or YEAR.search(heading)):
        cause = f"{heading!r:.60} is not a time" if heading else "the time is missing"
        raise InputError(f"row {top.number}, column {len(labels)}: {cause}")


def _filled_columns(rows: list[Row], first: int) -> list[int]:
    return sorted({k for row in rows for k, cell in enumerate(row.cells) if k >= first and cell != ""})


def _label(row: Row, first: int) -> str:
    return next((written(cell).lstrip("# ") for cell in row.cells[:first] if cell != ""), "")


def _describes_samples(row: Row, first: int) -> bool:
    return row[first] != "" and sum(cell != "" for cell in row.cells[first:]) > 1


def _summary_columns(top_rows: list[Row], columns: list[int]) -> list[int]:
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
        raise InputError(
            f"row {top.number}: {heading!r} heads an earlier column too; head a summary with a word"
        )
    return []


def _change_over(
    body: Cells, heads: list[tuple[str, Row]], labels: list[str], columns: list[int], options: ReadOptions
) -> Cells:
    """A column for each of `heads` and for each series. A column of subjects stacks their tables."""
    subject = next(iter(match_names(labels, [options.subject or "?"])[0]), None)
    owners = body.labels(subject) if subject else np.full(len(body.frame), "", object)
    names = _series_names(body, [title for title in labels if title != subject], owners, options)
    series = list(pd.unique(names))
    if len(series) > MOST_SERIES:
        raise InputError(f"the table has {len(series):,} series, and the limit is {MOST_SERIES:,}")
    values = pd.DataFrame(body.frame.to_numpy()[:, columns], names, dtype=object)
    turned = []
    for owner in pd.unique(owners):
        owner_cell = [owner] if subject else []
        block = values[owners == owner].reindex(series, fill_value="").to_numpy().T
        for k, cells in zip(columns, block):
            head_cells = [row[k] for _, row in heads]
            turned.append(Row(k + 1, [*head_cells, *owner_cell, *cells]))
    headings = [heading for heading, _ in heads]
    if subject:
        headings.append(subject)
    return replace(under_headings([*headings, *series], turned, "row"), row_word="column", column_word="row")


def _series_names(body: Cells, labels: list[str], owners: Array, options: ReadOptions) -> Array:
    """The first column of labels that tells all of a subject's rows apart."""
    candidates = [find_name(labels, options.names)] if options.names else labels
    filled = [title for title in candidates if (body[title] != "").any()]
    if not filled:
        raise InputError("the rows have no names; put each series' name in the first column")
    for title in sorted(filled, key=lambda title: title in body.numeric):
        names = np.array(
            [tidy(cell) or f"row {number}" for number, cell in body.frame[title].items()], object
        )
        repeated = pd.MultiIndex.from_arrays([owners, names]).duplicated()
        if not repeated.any():
            return names
    varied = [title for title in labels if body.varies(title)]
    if len(varied) < 2:
        raise InputError(f"duplicate row name {names[repeated][0]!r}; give each series its own")
    title = min(varied, key=lambda title: (title == options.names, len(set(body.labels(title)))))
    held = pd.unique(body.labels(title))
    advice = options.advice(
        ("keep", f"{title}={held[0]}", "for one of them"), ("subject", title, "for one model of all")
    )
    raise InputError(f"no one column names the rows: {body.column(title)} holds {quoted(held)}{advice}")
