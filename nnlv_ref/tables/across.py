"""Tables with a series in each row, and times or samples along the top."""

import re
from dataclasses import replace

import numpy as np
import pandas as pd

from nnlv_ref.support.arrays import Array
from nnlv_ref.support.errors import InputError
from nnlv_ref.tables.cells import Cells, each, filtered, openings, under_headings
from nnlv_ref.tables.grid import MARGIN, Row
from nnlv_ref.tables.numbers import is_missing, is_number, to_number
from nnlv_ref.tables.options import ReadOptions
from nnlv_ref.tables.time_forms import are_years, is_time, names_time
from nnlv_ref.tables.words import Cell, find_name, listed, loose, match_names, mostly, quoted, tidy, written

FEWEST_TIMES = 4  # a shorter run of numbers is too easily something else
MOST_SAMPLE_ROWS = 12  # rows that describe the samples, such as their subject, may stand above their times
MOST_SERIES = 20_000
LONGEST_YEAR_GAP = 10  # between neighbours in a run of years

_FEATURES = re.compile(r"#? ?(otu|asv|feature)s?[ _.]?(id)?", re.I)
SERIES_HEADING = re.compile(
    rf"{_FEATURES.pattern}|(tax(on|a|onomy)|species|genus|strain|series|country|company|brand)?[ _]?(name)?",
    re.I,
)
_CODE = re.compile(r"code|id\b", re.I)
_SUMMARY = re.compile(r"\D+|.*(total|average|mean|change|growth|share|cagr|%).*|\d{4}\W\d+", re.I)


def find_time_row(rows: list[Row], start: int, columns: list[int], options: ReadOptions) -> int | None:
    """The position of the row of times, or None if time runs down.

    `start` is the first row of numbers or times, and `columns` are the columns that hold such values.
    """
    if options.times == "down":
        return None
    has_names = any(row[k] != "" for row in rows[start : start + MARGIN] for k in range(columns[0]))
    if not has_names and options.times is None:
        _refuse_unnamed_rows(rows[: start + 2], start, columns)
        return None
    headed = any(_is_worded(row, columns) for row in rows[:start])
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
    return None if headed else _numbered_row(rows, start, columns, options)


def _refuse_unnamed_rows(rows: list[Row], start: int, columns: list[int]) -> None:
    """Times along the top, with no names before them, would pass for a first row of data."""
    if start and _is_worded(rows[start - 1], columns):
        return
    for row in rows[start:]:
        cells = [row[k] for k in columns if row[k] != ""]
        last = next(written(cell) for cell in row.cells[::-1] if cell != "")
        is_named = names_time(last) or (last and SERIES_HEADING.fullmatch(last))
        if len(set(cells)) >= FEWEST_TIMES and (is_named or (row is rows[start] and _are_dates(cells))):
            raise InputError(
                f"time seems to run along row {row.number}; put each series' name in the first column"
            )


def _is_worded(row: Row, columns: list[int]) -> bool:
    return mostly(row[k] != "" and not is_time(row[k]) for k in columns)


def _are_dates(cells: list[Cell]) -> bool:
    numbers = np.array([to_number(cell, "point") for cell in cells if is_number(cell)], float)
    if mostly(map(is_number, cells)):
        return are_years(numbers) and bool((abs(np.diff(numbers)) <= LONGEST_YEAR_GAP).all())
    return mostly(is_time(cell) and not is_number(cell) for cell in cells)


def _is_dated(row: Row, columns: list[int]) -> bool:
    """Whether a row is a run of dates or years, and not a header such as Site, Year, M1, M2, M3."""
    cells = [row[k] for k in columns if row[k] != ""]
    return len(cells) >= FEWEST_TIMES and _are_dates(cells) and not names_time(written(cells[0]))


def _numbered_row(rows: list[Row], start: int, columns: list[int], options: ReadOptions) -> int | None:
    """Rising numbers above a column of names are times, unless they may be samples or a series."""
    row = rows[start]
    numbers = np.array([to_number(row[k], "point") for k in columns if is_number(row[k])], float)
    steps = np.diff(numbers)
    if len(numbers) < FEWEST_TIMES or not ((steps >= 0).all() or (steps <= 0).all()):
        return None
    if any(mostly(is_time(other[k]) for other in rows[start:]) for k in range(columns[0])):
        return None
    corner = written(row[columns[0] - 1])
    across = ("times", "across", "if they are times")
    if _FEATURES.fullmatch(corner) and numbers[0] != 0 and (steps == 1).all():
        advice = options.advice(("metadata", "FILE", "for a sheet of each sample's time and subject"), across)
        raise InputError(f"row {row.number} seems to number samples: {listed(map(written, numbers))}{advice}")
    if SERIES_HEADING.fullmatch(corner) or (steps == steps[0]).all():
        return start
    raise InputError(
        f"row {row.number} ({corner!r}) may hold times or a series: {listed(map(written, numbers))}"
        + options.advice(across)
    )


def turn(rows: list[Row], at: int, options: ReadOptions, samples: list[int] | None = None) -> Cells:
    """The cells with rows and columns changed over, filtered by those of `keep` that name a column.

    Row `at` holds the times, or else the names of samples, which are then in the columns `samples`.
    """
    top = rows[at]
    first = samples[0] if samples else _first_time(top)
    above = at
    while above and _describes_samples(rows[above - 1], first):
        above -= 1
    columns = samples or _filled_columns(rows[above:], first)
    summaries = [] if samples or above < at else _summary_columns(rows[: at + 1], columns)
    columns = columns[: len(columns) - len(summaries)]

    series, descriptions, empty = _by_kind(rows[at + 1 :], columns)
    sample_rows = rows[above:at] + descriptions
    skipped = rows[:above] + empty
    if not series:
        raise InputError("there are no rows of numbers")
    body = under_headings([top[k] for k in range(columns[-1] + 1)], series)
    labels = body.titles[:first]
    if not samples:
        _refuse_untimed_values(body, labels, top)
    body = filtered(body, {key: kept for key, kept in options.keep.items() if match_names(labels, [key])[0]})

    corner = "sample" if samples else _time_heading(top, first, options)
    heads = [(corner, top), *((_label(row, first), row) for row in sample_rows)]
    cells = _change_over(body, heads, labels, columns, options)
    cells = replace(cells, notes=body.notes, kept=body.kept, time=None if samples else cells.titles[0])
    cells = cells.noting(
        f"Each row is a series, and row {top.number} holds the {'samples' if samples else 'times'}."
    )
    cells = cells.noting(f"Left out, as they hold no data: {openings(skipped)}." if skipped else "")
    headings = listed(f"column {k + 1} ({written(top[k])!r})" for k in summaries)
    return cells.noting(f"Left out, as summaries after the last time: {headings}." if summaries else "")


def _by_kind(rows: list[Row], columns: list[int]) -> tuple[list[Row], list[Row], list[Row]]:
    """The rows that hold numbers in these columns, those that hold words, and the rest."""
    series = []
    descriptions = []
    empty = []
    for row in rows:
        if any(is_number(row[k]) for k in columns):
            series.append(row)
        elif mostly(not is_missing(row[k]) for k in columns):
            descriptions.append(row)
        else:
            empty.append(row)
    return series, descriptions, empty


def _refuse_untimed_values(body: Cells, labels: list[str], top: Row) -> None:
    """A column of values whose time is missing or misspelt would pass for a column of codes."""
    heading = written(top[len(labels) - 1])
    is_for_codes = _CODE.search(heading) or not (is_missing(heading) or re.search(r"\d", heading))
    is_named = not all(map(body.holds_numbers, labels[:-1]))
    if is_named and body.holds_numbers(labels[-1]) and not is_for_codes:
        cause = f"{heading!r:.60} is not a time" if heading else "the time is missing"
        raise InputError(f"row {top.number}, column {len(labels)}: {cause}")


def _filled_columns(rows: list[Row], first: int) -> list[int]:
    return sorted({k for row in rows for k, cell in enumerate(row.cells) if k >= first and cell != ""})


def _first_time(top: Row) -> int:
    """The first column of values. Names stand before it."""
    return next((k for k, cell in enumerate(top.cells) if k and cell != "" and is_time(cell)), 1)


def _label(row: Row, first: int) -> str:
    return next((written(cell).lstrip("# ") for cell in row.cells[:first] if cell != ""), "")


def _time_heading(top: Row, first: int, options: ReadOptions) -> str:
    """The corner of a table may name its times, or its series."""
    label = _label(top, first)
    return label if names_time(label) or match_names([label], [options.time or "?"])[0] else "time"


def _describes_samples(row: Row, first: int) -> bool:
    return row[first] != "" and sum(cell != "" for cell in row.cells[first:]) > 1


def _summary_columns(top_rows: list[Row], columns: list[int]) -> list[int]:
    """The columns after the last time, such as a growth rate or the latest year's share."""
    top = top_rows[-1]
    seen: set[Cell] = set()

    def is_new_time(cell: Cell) -> bool:
        return cell not in seen and is_time(cell) and is_number(cell) == is_number(top[columns[0]])

    for k in columns:
        if not is_new_time(top[k]):
            break
        seen.add(top[k])
    rest = columns[len(seen) :]
    if not rest or len(rest) >= len(seen) or any(is_new_time(top[k]) for k in rest):
        return []
    heading = written(top[rest[0]])
    captioned = any(row[rest[0]] != "" for row in top_rows[:-1])
    if captioned or not heading or _SUMMARY.fullmatch(heading):
        return rest
    if top[rest[0]] in seen:
        raise InputError(
            f"row {top.number}, column {rest[0] + 1}: {heading!r} heads an earlier column too; "
            "head a summary with a word, such as Share"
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
    return under_headings([*headings, *series], turned, turned=True)


def _series_names(body: Cells, labels: list[str], owners: Array, options: ReadOptions) -> Array:
    """The first column of labels that tells all of a subject's rows apart."""
    candidates = [find_name(labels, options.names)] if options.names else labels
    texts = {title: each(tidy, body[title]) for title in candidates}
    for title in sorted(candidates, key=body.holds_numbers):
        names = np.where(texts[title] == "", [f"row {number}" for number in body.frame.index], texts[title])
        repeated = pd.MultiIndex.from_arrays([owners, names]).duplicated()
        if not repeated.any() and (texts[title] != "").any():
            return names
    varied = [title for title in labels if len(set(body.labels(title))) > 1]
    if len(varied) < 2:
        if not candidates or not repeated.any():
            raise InputError("the rows have no names; put each series' name in the first column")
        raise InputError(f"duplicate row name {names[repeated][0]!r}; give each series its own")
    title = min(varied, key=lambda title: (title == options.names, len(set(body.labels(title)))))
    advice = options.advice(
        ("keep", f"{title}={body.labels(title)[0]}", "for one of them"),
        ("subject", title, "to fit one model to them all"),
    )
    held = quoted(pd.unique(body.labels(title)))
    raise InputError(f"no one column names the rows: {body.column(title)} holds {held}{advice}")
