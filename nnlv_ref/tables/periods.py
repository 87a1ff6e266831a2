"""Choosing rows by time: a range, and means over calendar periods."""

from dataclasses import replace
from datetime import datetime

import numpy as np

from nnlv_ref.arrays import Array
from nnlv_ref.errors import InputError
from nnlv_ref.tables.clock import MONTHS, MONTHS_IN, Clock, Style
from nnlv_ref.tables.grid import listed
from nnlv_ref.tables.reading import Table
from nnlv_ref.tables.times import period


def between(table: Table, start: str | None, end: str | None) -> Table:
    """The rows from `start` to `end`, both included whole: an end of 2020 keeps December 2020."""
    keep = np.ones(len(table.t), bool)
    if start:
        keep &= _side(table, start, "--from") >= 0
    if end:
        keep &= _side(table, end, "--to") <= 0
    if not keep.any():
        span = f"{table.labels[0]} to {table.labels[-1]}"
        raise InputError(f"--from and --to leave no rows; the table runs from {span}")
    dropped = (~keep).sum()
    return table.rows(keep).noting(f"--from and --to leave out {dropped:,} rows." if dropped else "")


def _side(table: Table, bound: str, option: str) -> Array:
    """For each row, whether it lies before (-1), within (0) or after (1) the period that `bound` names."""
    if bound in table.labels and table.clock.style != "year":
        return np.sign(table.t - table.t[table.labels.index(bound)])
    try:
        if table.clock.style == "number" or (table.clock.style == "year" and "." in bound):
            return np.sign(table.t - float(bound))
        first, style = period(bound)
    except (ValueError, OverflowError) as error:
        raise InputError(f"{option} {bound!r} is not a time like {table.labels[0]}") from error
    if style in MONTHS_IN:
        return np.sign((_months(table) - 12 * first.year - first.month + 1) // MONTHS_IN[style])
    moments = [table.clock.moment(t) for t in table.t]
    if first.time() == datetime.min.time():
        return np.sign([(moment - first).days for moment in moments])
    return np.sign([(moment - first).total_seconds() for moment in moments])


def _months(table: Table) -> Array:
    return np.array([12 * moment.year + moment.month - 1 for moment in map(table.clock.moment, table.t)])


def average(table: Table, every: Style) -> Table:
    """One row a calendar year, quarter or month: the mean of the rows that fall in it."""
    if table.clock.style == "number":
        raise InputError(f"--every {every} needs dates, and the times are plain numbers")
    t, starts, counts = np.unique(_months(table) // MONTHS[every], return_index=True, return_counts=True)
    sums, seen = (
        np.add.reduceat(x, starts, dtype=float) for x in (np.nan_to_num(table.u), ~np.isnan(table.u))
    )
    clock = Clock(every, every)
    labels = tuple(clock.label(time) for time in t)
    short = [labels[k] for k in np.flatnonzero(counts < 0.8 * np.median(counts))]
    means = np.divide(sums, seen, out=np.full_like(sums, np.nan), where=seen > 0)
    note = f"Rows are averaged by {every}." + (f" Incomplete: {listed(short)}." if short else "")
    return replace(table, t=t.astype(float), u=means, labels=labels, clock=clock).noting(note)
