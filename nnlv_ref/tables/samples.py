"""A table of counts with a sample sheet, which gives each sample's time, subject and inputs."""

import re
from dataclasses import replace
from pathlib import Path
from statistics import mode

import numpy as np
import pandas as pd

from nnlv_ref.support.errors import InputError, blame
from nnlv_ref.tables.across import MOST_SAMPLE_ROWS, turn
from nnlv_ref.tables.cells import Cells, each, titled, under_headings
from nnlv_ref.tables.files import MARGIN, Row, read_sheet, with_corner
from nnlv_ref.tables.options import ReadOptions
from nnlv_ref.tables.text import is_number, listed, loose, quoted, tidy, written

MOST_LABELS = 4  # columns, among which the samples' names are looked for
_SAMPLE = re.compile(r"sample[ _.-]?(id|name)?", re.I)


def join_samples(rows: list[Row], options: ReadOptions) -> Cells:
    """The counts with a row for each sample, after the columns of the sample sheet."""
    path = Path(options.metadata or "")
    with blame(path):
        sheet = _under_first_full_row(read_sheet(path, replace(options, sheet=None)).rows)
    key = next(filter(_SAMPLE.fullmatch, sheet.titles), sheet.titles[0])
    described = sheet.frame.set_axis(each(loose, sheet[key])).drop(columns=key).drop("", errors="ignore")
    if len(twice := described.index[described.index.duplicated()]):
        raise InputError(f"{path.name} lists sample {twice[0]!r} twice")

    counts, names = _by_sample(rows, set(described.index), options)
    samples = each(tidy, counts[names])
    keys = pd.Index(each(loose, samples))
    known = keys.isin(described.index)
    counts = counts.without([names]).rows(known)
    headings = titled([*described.columns, *(counts.headings[title] or title for title in counts.titles)])
    block = np.hstack([described.loc[keys[known]], counts.frame])
    frame = pd.DataFrame(block, list(map(repr, samples[known])), list(headings), object)
    from_sheet = tuple(headings)[: described.shape[1]]
    cells = replace(counts, frame=frame, headings=headings, described=from_sheet, row_word="sample")
    cells = cells.noting(f"{known.sum():,} samples are matched to column {key!r} of {path.name}.")
    if not known.all():
        cells = cells.noting(f"Left out, as the sample sheet does not list them: {quoted(samples[~known])}.")
    absent = quoted(described.index.difference(keys, sort=False))
    return cells.noting(absent and f"In the sample sheet, but without counts: {absent}.")


def _under_first_full_row(rows: list[Row]) -> Cells:
    """The rows below any titles and the header, without comments such as QIIME's #q2:types."""
    if len(rows) < 2:
        raise InputError("there must be a header, and a row for each sample")
    widths = [sum(cell != "" for cell in row.cells) for row in rows[:MARGIN]]
    at = next(k for k, width in enumerate(widths) if width + (rows[k][0] == "") >= mode(widths))
    first, *names = rows[at].cells
    body = [row for row in rows[at + 1 :] if not row.opening.startswith("#")]
    return under_headings([written(first).lstrip("# "), *names], body)


def _by_sample(rows: list[Row], samples: set[str], options: ReadOptions) -> tuple[Cells, str]:
    """The counts with a row for each sample, whichever way they run, and the column of samples' names."""
    along = [len(samples.intersection(map(loose, row.cells[1:]))) for row in rows[:MOST_SAMPLE_ROWS]]
    down = [len(samples.intersection(loose(row[k]) for row in rows)) for k in range(MOST_LABELS)]
    if max(*down, *along) < 2:
        raise InputError(f"no rows or columns are named as the samples are: {listed(sorted(samples))}")
    if options.times == "down" or (options.times is None and max(down) > max(along)):
        counts = _under_first_full_row(with_corner(rows, 0))
        return counts, counts.titles[down.index(max(down))]
    at = along.index(max(along))
    if loose(rows[at][0]) in samples:
        rows = with_corner(rows, at)
    if loose(rows[at][0]) in samples:
        raise InputError(f"the first column is sample {rows[at].opening!r}; put the series' names before it")
    named = [k for k, cell in enumerate(rows[at].cells) if k and cell != ""]
    columns = [k for k in named if any(is_number(row[k]) for row in rows[at + 1 : at + MARGIN])]
    counts = turn(rows, at, options, columns or named)
    return counts, counts.titles[0]
