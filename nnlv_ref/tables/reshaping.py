"""From rows as the file has them to one row for each subject and time, and one column for each series."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from nnlv_ref.support.arrays import Array
from nnlv_ref.support.errors import InputError
from nnlv_ref.tables.cells import Cells
from nnlv_ref.tables.options import ReadOptions
from nnlv_ref.tables.table import Table
from nnlv_ref.tables.times import Times
from nnlv_ref.tables.words import listed

MOST_CELLS = 100_000_000


@dataclass(frozen=True)
class Records:
    """Each row's time, subject, values and inputs. In a long table, `names` says whose its one value is."""

    cells: Cells
    times: Times
    subject: Array
    names: Array | None
    u: pd.DataFrame
    v: pd.DataFrame


def reshape(records: Records, options: ReadOptions) -> Table:
    """The table, sorted by subject and time, with repeats averaged if the options allow it."""
    subject, subjects = pd.factorize(records.subject)
    moment = [subject, records.times.t]
    names = records.u.columns
    by_series = []  # the further key that a long table's rows have
    if records.names is not None:
        series, names = pd.factorize(records.names)
        by_series = [series]
    grouped = records.u.groupby([*moment, *by_series])
    repeated = (grouped.transform("count") > 1).any(axis=1).to_numpy()
    if repeated.any() and not options.average:
        rows = np.flatnonzero(grouped.ngroup() == grouped.ngroup()[repeated.argmax()])
        first, second = records.cells.frame.index[rows[:2]]
        time = records.times.labels[rows[0]]
        raise InputError(f"{records.cells.row_word}s {first} and {second}: the time {time} is repeated")

    labels = pd.Series(records.times.labels).groupby(moment).first()
    if len(labels) * len(names) > MOST_CELLS:
        raise InputError(
            f"{len(labels):,} times of {len(names):,} series are past the limit of {MOST_CELLS:,} values"
        )
    u = grouped.mean().iloc[:, 0].unstack() if by_series else grouped.mean()
    table = Table(
        names=tuple(names),
        t=labels.index.get_level_values(1).to_numpy(float, copy=True),
        u=np.array(u, float, order="C"),
        labels=tuple(labels),
        clock=records.times.clock,
        notes=(),
        inputs=tuple(records.v.columns),
        v=np.array(records.v.groupby(moment).mean(), float),
        subjects=tuple(subjects) if any(subjects) else (),
        subject=labels.index.get_level_values(0).to_numpy(int, copy=True),
    )
    if repeated.any():
        averaged = list(dict.fromkeys(np.array(records.times.labels)[repeated]))
        table = table.noting(
            f"{repeated.sum():,} rows share a time with another, and are averaged: {listed(averaged)}."
        )
    steps = pd.Series(records.times.t).groupby([subject, *by_series]).diff()
    is_stacked = records.cells.frame.index.has_duplicates
    return table.noting("Rows are put in order of time." if (steps < 0).any() and not is_stacked else "")
