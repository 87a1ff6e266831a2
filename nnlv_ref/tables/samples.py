"""A table of counts with a sample sheet, which gives each sample's time, subject and inputs."""

import re
from collections import Counter
from dataclasses import replace
from pathlib import Path

import pandas as pd

from nnlv_ref.support.errors import InputError, blame
from nnlv_ref.tables.across import MOST_SAMPLE_ROWS, turn
from nnlv_ref.tables.cells import Cells, each, titled, under_headings
from nnlv_ref.tables.files import MARGIN, Row, read_sheet, with_corner
from nnlv_ref.tables.options import ReadOptions
from nnlv_ref.tables.text import Cell, is_number, listed, loose, quoted, tidy, written

MOST_LABELS = 4  # columns, among which the samples' names are looked for
_SAMPLE = re.compile(r"sample[ _.-]?(id|name)?", re.I)


def join_samples(rows: list[Row], options: ReadOptions) -> Cells:
    """The counts with a row for each sample, after the columns of the sample sheet."""
    path = Path(options.metadata or "")
    with blame(path):
        sheet = _sample_sheet(path, options)
    key = next((title for title in sheet.titles if _SAMPLE.fullmatch(title)), sheet.titles[0])
    described = sheet.frame.set_axis(each(_key, sheet[key])).drop(columns=key)
    described = described[described.index != ""]
    if described.index.has_duplicates:
        raise InputError(
            f"{path.name} lists sample {described.index[described.index.duplicated()][0]!r} twice"
        )

    counts, names = _by_sample(rows, set(described.index), options)
    samples = each(tidy, counts[names])
    keys = pd.Index(each(_key, samples))
    known = keys.isin(described.index)
    counts = counts.without([names]).rows(known)
    headings = titled([*described.columns, *(counts.headings[title] or title for title in counts.titles)])
    beside = described.loc[keys[known]].reset_index(drop=True)
    frame = pd.concat([beside, counts.frame.reset_index(drop=True)], axis=1)
    frame = frame.set_axis(list(headings), axis=1).set_axis(list(map(repr, samples[known])))

    cells = replace(counts, frame=frame, headings=headings, described=tuple(headings)[: beside.shape[1]])
    cells = cells.noting(f"{known.sum():,} samples are matched to column {key!r} of {path.name}.")
    if not known.all():
        cells = cells.noting(f"Left out, as the sample sheet does not list them: {quoted(samples[~known])}.")
    if len(absent := described.index.difference(keys, sort=False)):
        cells = cells.noting(f"In the sample sheet, but without counts: {quoted(absent)}.")
    return cells


def _key(cell: Cell) -> str:
    return loose(written(cell))


def _sample_sheet(path: Path, options: ReadOptions) -> Cells:
    rows = read_sheet(path, replace(options, sheet=None)).rows
    if len(rows) < 2:
        raise InputError("a sample sheet needs a header, and a row for each sample")
    return _under_first_full_row(rows)


def _under_first_full_row(rows: list[Row]) -> Cells:
    """The rows below any titles and the header, without comments such as QIIME's #q2:types."""
    widths = [sum(cell != "" for cell in row.cells) for row in rows[:MARGIN]]
    usual = Counter(widths).most_common(1)[0][0]
    with_corners = [width + 1 if row[0] == "" else width for row, width in zip(rows, widths)]
    at = next(k for k, width in enumerate(with_corners) if width >= usual)
    first, *names = rows[at].cells
    body = [row for row in rows[at + 1 :] if not row.opening.startswith("#")]
    return under_headings([written(first).lstrip("# "), *names], body)


def _by_sample(rows: list[Row], samples: set[str], options: ReadOptions) -> tuple[Cells, str]:
    """The counts with a row for each sample, whichever way they run, and the column of samples' names."""
    along = [len(samples.intersection(map(_key, row.cells[1:]))) for row in rows[:MOST_SAMPLE_ROWS]]
    down = [len(samples.intersection(_key(row[k]) for row in rows)) for k in range(MOST_LABELS)]
    if max(*down, *along) < 2:
        raise InputError(
            f"the sample sheet's samples ({listed(sorted(samples))}) head no rows or columns here"
        )
    if options.times == "down" or (options.times is None and max(down) > max(along)):
        counts = _under_first_full_row(with_corner(rows, 0))
        return counts, counts.titles[down.index(max(down))]
    at = along.index(max(along))
    if _key(rows[at][0]) in samples:
        rows = with_corner(rows, at)
    if _key(rows[at][0]) in samples:
        raise InputError(
            f"the first column is sample {written(rows[at][0])!r}; put the series' names before it"
        )
    below = rows[at + 1 : at + MARGIN]
    named = [k for k, cell in enumerate(rows[at].cells) if k and cell != ""]
    columns = [k for k in named if any(is_number(row[k]) for row in below)]
    if not columns:
        raise InputError("there are no rows of numbers")
    counts = turn(rows, at, options, columns)
    return counts, counts.titles[0]
