"""From a whole table to the rows and series that a model is fitted to. Every step leaves a note."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import datetime, timedelta

import numpy as np
import pandas as pd

from nnlv_ref.support.arrays import Array
from nnlv_ref.support.messages import InputError, listed, require_one_of
from nnlv_ref.tables import tidying
from nnlv_ref.tables import time_forms as forms
from nnlv_ref.tables.clock import MONTHS_IN, SECONDS, Clock, month_numbers
from nnlv_ref.tables.options import Period
from nnlv_ref.tables.table import ROUNDING, Table, find_whole
from nnlv_ref.tables.text import find_names, quoted
from nnlv_ref.tables.tidying import WIDE

DEFAULT_TOP = 8  # a table of more than WIDE series is cut to this many
OVER_WHOLE = 1.01  # times --whole: what a row of rounded shares may add up to
FIRST_MONDAY = 4 * SECONDS["day"]  # of 1970, from which weeks are counted
COMPLETE = 0.8  # a period with fewer than this part of the usual rows is called incomplete


@dataclass(frozen=True)
class Choice:
    """The options that choose rows and series, as docs/files.md describes them."""

    columns: Sequence[str] = ()
    top: int | None = None
    start: str | None = None
    end: str | None = None
    every: Period | None = None
    shares: bool = False
    whole: float | None = None

    def __post_init__(self) -> None:
        require_one_of("every", self.every or "year", "year", "quarter", "month", "week")
        if self.columns and self.top:
            raise InputError("give --columns or --top, not both")
        if self.shares and self.whole:
            raise InputError("give --shares for counts or --whole for shares, not both")
        if self.whole is not None and not 0 < self.whole < np.inf:
            raise InputError("--whole must be a positive number")


def select(table: Table, choice: Choice) -> Table:
    """The chosen rows and series. Of shares, the series not chosen become one remainder."""
    wanted = find_names(table.names, choice.columns)
    table = tidying.without_side_notes(table, wanted)
    table = _between(table, choice.start, choice.end)
    table = tidying.without_totals(table, wanted)
    if not find_whole(table.u[np.nansum(table.u, axis=1) > 0]):
        if wanted and not choice.shares:
            table = table.without(~np.isin(table.names, wanted), "as --columns does not name them")
        table = tidying.without_constants(table, wanted, None) if table.subjects else table
        tidying.refuse_doubtful(table, wanted)
    tidying.refuse_negatives(table)
    table = tidying.without_empty_rows(table, bool(choice.shares or choice.whole))
    table = _average(table, choice.every) if choice.every else table
    table, whole = _as_shares(table, choice)
    table = tidying.without_constants(table, wanted, whole)
    if not wanted and (choice.top or len(table.names) > WIDE):
        wanted = _largest(table, choice.top or DEFAULT_TOP, whole)
        table = table.noting(f"Only the {len(wanted)} largest series are fitted (see --top and --columns).")
    if wanted and whole:
        table = _with_remainder(table, wanted, whole)
    elif wanted:
        table = table.without(~np.isin(table.names, wanted), "as smaller").series(wanted)
    tidying.refuse_duplicates(table)
    table = _noting_gaps(table, whole)
    return table if len(table.subjects) > 1 else replace(table, subjects=())


def _between(table: Table, start: str | None, end: str | None) -> Table:
    """The rows from `start` to `end`, both included whole: an end of 2020 keeps December 2020."""
    keep = np.ones(len(table.t), bool)
    if start:
        keep &= _side(table, start, "--from") >= 0
    if end:
        keep &= _side(table, end, "--to") <= 0
    if not keep.any():
        span = f"{table.labels[table.t.argmin()]} to {table.labels[table.t.argmax()]}"
        raise InputError(f"--from and --to leave no rows; the table runs from {span}")
    return table if keep.all() else table.rows(keep).noting(f"--from and --to leave out {sum(~keep):,} rows.")


def _side(table: Table, bound: str, option: str) -> Array:
    """For each row, whether it lies before (-1), within (0) or after (1) the period that `bound` names."""
    if bound in table.labels and table.clock.style != "year":
        return np.sign(table.t - table.t[table.labels.index(bound)])
    try:
        if table.clock.style == "number" or (table.clock.style == "year" and "." in bound):
            return np.sign(table.t - float(bound))
        if forms.EITHER_ORDER.fullmatch(text := forms.plain(bound.strip())):
            raise ValueError(text)
        is_year = len(text) == 4 and text.isdigit()
        first, style = (datetime(int(text), 1, 1), "year") if is_year else forms.read_moment(text, None)
    except (ValueError, OverflowError) as error:
        raise InputError(f"{option} {bound!r} is not a time like {table.labels[0]}") from error
    moments = [table.clock.moment(t) for t in table.t]
    if style in MONTHS_IN:
        return np.sign((month_numbers(moments) - month_numbers([first])) // MONTHS_IN[style])
    length = timedelta(days=1) if first.time() == datetime.min.time() else timedelta(microseconds=1)
    return np.sign([(moment - first.replace(tzinfo=None)) // length for moment in moments])


def _average(table: Table, every: Period) -> Table:
    """One row a calendar year, quarter, month or week: the mean of the rows that fall in it."""
    if table.clock.style == "number":
        raise InputError(f"--every {every} needs dates, and the times are plain numbers")
    if every == "week" and table.unit not in SECONDS:
        raise InputError(f"--every week needs days or weeks, and the times are {table.unit}s")
    clock = Clock("week", "date", offset=FIRST_MONDAY) if every == "week" else Clock(every, every)
    periods = np.floor(clock.count([table.clock.moment(t) for t in table.t]))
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


def _as_shares(table: Table, choice: Choice) -> tuple[Table, float | None]:
    """The table as shares, if it is or is asked to be, and their whole."""
    whole = find_whole(table.u)
    filled = table.filled(whole)
    totals = filled.sum(axis=1)
    if choice.shares:
        return _divided_by_totals(table, filled), 1.0
    if whole and choice.whole in (None, whole):
        odd = np.flatnonzero(abs(totals / whole - 1) > ROUNDING)
        astray = [f"{table.place(k)} ({totals[k]:.4g})" for k in odd]
        warning = f" These rows do not, so check them: {listed(astray)}." if astray else ""
        return table.noting(f"The series are shares: rows add up to {whole:g}.{warning}"), whole
    if choice.whole:
        return _completed(table, totals, choice.whole), choice.whole
    advice = " Give --shares to fit their shares, or --whole if they are some of the shares of a total."
    return table.noting("The series are abundances." + (advice if len(table.names) > 1 else "")), None


def _completed(table: Table, totals: Array, whole: float) -> Table:
    if totals.max() > OVER_WHOLE * whole:
        place = table.place(totals.argmax())
        raise InputError(f"the row for {place} adds up to {totals.max():g}, which is more than --whole")
    return _with_other(table, np.maximum(whole - totals, 0), f"what each row lacks of the whole, {whole:g}")


def _divided_by_totals(table: Table, filled: Array) -> Table:
    if len(table.names) < 2:
        raise InputError("--shares needs at least two series")
    totals = filled.sum(axis=1, keepdims=True)
    parts = filled.sum(axis=0) / filled.sum()
    sizes = listed((f"{table.names[k]!r} {parts[k]:.1%}" for k in np.argsort(-parts, kind="stable")), WIDE)
    table = replace(table, u=table.u / np.where(totals > 0, totals, np.nan))
    return table.noting(f"Rows are divided by their totals, which hold {sizes}; see --exclude.")


def _largest(table: Table, count: int, whole: float | None) -> list[str]:
    """By the mean over all rows or over the last tenth, whichever is larger, so that newcomers count."""
    u = np.nan_to_num(table.u)
    latest = np.argsort(table.t, kind="stable")[-(len(u) // 10 + 1) :]
    size: Array = np.maximum(u.mean(axis=0), u[latest].mean(axis=0))
    if count < len(table.names) and whole:  # the file's own remainder joins ours
        size[[bool(re.fullmatch("(x|all )?others?", name, re.I)) for name in table.names]] = -1
    return [table.names[k] for k in sorted(np.argsort(-size, kind="stable")[:count])]


def _with_other(table: Table, values: Array, meaning: str) -> Table:
    """The table with one more series, called Other unless that name is taken."""
    names = ["Other", *("Remainder" + "+" * k for k in range(len(table.names)))]
    name = next(name for name in names if name.casefold() not in map(str.casefold, table.names))
    table = replace(table, names=(*table.names, name), u=np.column_stack([table.u, values]))
    return table.noting(f"{name!r} is {meaning}.")


def _with_remainder(table: Table, wanted: Sequence[str], whole: float) -> Table:
    rest = [name for name in table.names if name not in wanted]
    if len(rest) < 2:
        note = f"{rest[0]!r} is the remainder of the whole." if rest else ""
        return table.series([*wanted, *rest]).noting(note)
    remainder = table.filled(whole)[:, np.isin(table.names, rest)].sum(axis=1)
    return _with_other(table.series(wanted), remainder, f"the sum of {quoted(rest)}")


def _noting_gaps(table: Table, whole: float | None) -> Table:
    """The table with notes on its missing cells, and on the series that stop before its last two rows."""
    missing = np.isnan(table.u)
    places = listed(f"{count} in {name!r}" for name, count in zip(table.names, missing.sum(axis=0)) if count)
    how = "take what their row lacks of the whole" if whole else "are interpolated"
    table = table.noting(places and f"Missing cells ({places}) {how} where a method needs them.")
    ends = listed(
        f"{name!r} ends at {one.place(np.flatnonzero(~gaps)[-1])}" if not gaps.all() else f"{name!r} is empty"
        for one in table.experiments
        for name, gaps in zip(one.names, np.isnan(one.u.T))
        if gaps[-2:].all()
    )
    return table.noting(ends and f"Before the last row: {ends}. Give --to to stop where all have a value.")
