"""Choosing rows by time: a range, and means over calendar periods."""

from dataclasses import replace
from datetime import datetime

import numpy as np
import pandas as pd

from nnlv_ref.support.arrays import Array
from nnlv_ref.support.errors import InputError
from nnlv_ref.tables.clock import MONTHS, MONTHS_IN, SECONDS, Clock, month_number
from nnlv_ref.tables.options import Period
from nnlv_ref.tables.table import Table
from nnlv_ref.tables.text import listed
from nnlv_ref.tables.time_forms import period

FIRST_MONDAY = 4 * SECONDS["day"]  # of 1970, from which weeks are counted
COMPLETE = 0.8  # a period with fewer than this part of the usual rows is called incomplete


def between(table: Table, start: str | None, end: str | None) -> Table:
    """The rows from `start` to `end`, both included whole: an end of 2020 keeps December 2020."""
    keep = np.ones(len(table.t), bool)
    if start:
        keep &= _side(table, start, "--from") >= 0
    if end:
        keep &= _side(table, end, "--to") <= 0
    if not keep.any():
        span = f"{table.labels[table.t.argmin()]} to {table.labels[table.t.argmax()]}"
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
        return np.sign((_months(table) - month_number(first)) // MONTHS_IN[style])
    moments = [table.clock.moment(t) for t in table.t]
    if first.time() == datetime.min.time():
        return np.sign([(moment - first).days for moment in moments])
    return np.sign([(moment - first).total_seconds() for moment in moments])


def _months(table: Table) -> Array:
    return np.array([month_number(table.clock.moment(t)) for t in table.t])


def average(table: Table, every: Period) -> Table:
    """One row a calendar year, quarter, month or week: the mean of the rows that fall in it."""
    if table.clock.style == "number":
        raise InputError(f"--every {every} needs dates, and the times are plain numbers")
    if every != "week":
        clock = Clock(every, every)
        periods = _months(table) // MONTHS[every]
    elif table.unit in SECONDS:
        clock = Clock("week", "date", offset=FIRST_MONDAY)
        periods = (table.t * SECONDS[table.unit] + table.clock.offset - FIRST_MONDAY) // SECONDS["week"]
    else:
        raise InputError(f"--every week needs days or weeks, and the times are {table.unit}s")
    groups = [table.subject, periods]
    series = pd.DataFrame(table.u).groupby(groups)
    counts = series.size()
    t = counts.index.get_level_values(1).to_numpy(float)
    means = replace(
        table,
        t=t,
        u=np.array(series.mean(), order="C"),
        v=np.array(pd.DataFrame(table.v).groupby(groups).mean(), float),
        subject=counts.index.get_level_values(0).to_numpy(int),
        labels=tuple(clock.label(time) for time in t),
        clock=clock,
    )
    short = [means.place(k) for k in np.flatnonzero(counts < COMPLETE * counts.median())]
    incomplete = f" Incomplete: {listed(short)}." if short else ""
    return means.noting(f"Rows are averaged by {every}.{incomplete}")
