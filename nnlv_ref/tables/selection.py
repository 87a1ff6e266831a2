"""From a whole table to the rows and series that a model is fitted to. Every step leaves a note."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Literal

import numpy as np

from nnlv_ref.support.arrays import Array, spacing
from nnlv_ref.support.errors import InputError
from nnlv_ref.tables import derived, tidying
from nnlv_ref.tables.options import spell_option
from nnlv_ref.tables.periods import average, between
from nnlv_ref.tables.shares import ROUNDING, find_whole
from nnlv_ref.tables.table import Table
from nnlv_ref.tables.tidying import WIDE, columns, only
from nnlv_ref.tables.words import find_names, listed, quoted

DEFAULT_TOP = 8  # a table of more than WIDE series is cut to this many
OVER_WHOLE = 1.01  # times --whole: what a row of rounded shares may add up to
NEARLY_A_STEP = 0.9
_OTHER = re.compile(r"(x|all )?others?|rest|remainder", re.I)
_BRACKETS = re.compile(r"[(\[](.*)[)\]]$")


@dataclass(frozen=True)
class Choice:
    """The options that choose rows and series, as docs/files.md describes them."""

    columns: Sequence[str] = ()
    top: int | None = None
    start: str | None = None
    end: str | None = None
    every: Literal["year", "quarter", "month"] | None = None
    shares: bool = False
    whole: float | None = None

    def __post_init__(self) -> None:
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
    table = between(table, choice.start, choice.end)
    table = derived.without_derived(table, wanted)
    if not find_whole(table.u[np.nansum(table.u, axis=1) > 0]):
        if wanted and not choice.shares:
            table = only(table, wanted, "as --columns does not name them")
        table = tidying.without_constants(table, wanted, None) if table.subjects else table
        tidying.refuse_inputs(table, wanted)
        derived.refuse_stranger_among_shares(table, wanted)
    tidying.refuse_negatives(table)
    table = tidying.without_empty_rows(table)
    if choice.every:
        table = average(table, choice.every)
    table, whole = _as_shares(table, choice)
    table = tidying.without_constants(table, wanted, whole)
    if not wanted and (choice.top or len(table.names) > WIDE):
        wanted = _largest(table, choice.top or DEFAULT_TOP, whole)
        if not choice.top:
            table = table.noting(
                f"With over {WIDE} series, the {DEFAULT_TOP} largest are fitted (see --top and --columns)."
            )
    if wanted:
        table = _with_remainder(table, wanted, whole) if whole else only(table, wanted, "as smaller")
    tidying.refuse_duplicates(table)
    table = table.noting(_gaps(table, whole)).noting(_early_ends(table))
    return table if len(table.subjects) > 1 else replace(table, subjects=())


def _as_shares(table: Table, choice: Choice) -> tuple[Table, float | None]:
    """The table as shares, if it is or is asked to be, and their whole."""
    whole = find_whole(table.u)
    filled = table.filled(whole)
    totals = filled.sum(axis=1)
    if whole and choice.whole in (None, whole):
        return table.noting(_note_on_shares(table, totals, whole)), whole
    if choice.whole:
        return _completed(table, totals, choice.whole), choice.whole
    if choice.shares:
        return _divided_by_totals(table, filled), 1.0
    return table.noting(_note_on_abundances(table, totals)), None


def _note_on_shares(table: Table, totals: Array, whole: float) -> str:
    astray = np.flatnonzero(abs(totals / whole - 1) > ROUNDING)
    odd = [f"{table.place(k)} ({totals[k]:.4g})" for k in astray]
    warning = f" These rows do not, so check them: {listed(odd)}." if odd else ""
    return f"The series are shares: rows add up to {whole:g}.{warning}"


def _note_on_abundances(table: Table, totals: Array) -> str:
    hints = ["--shares to fit their shares"] if len(table.names) > 1 else []
    for usual in (1, 100):
        if usual / 2 < totals.min() and totals.max() <= usual:
            hints.append(f"--whole {usual} if they are some of the shares of {usual}")
    advice = f" (give {', or '.join(hints)})" if hints else ""
    return f"The series are abundances, with no fixed total{advice}."


def _completed(table: Table, totals: Array, whole: float) -> Table:
    if totals.max() > OVER_WHOLE * whole:
        place = table.place(totals.argmax())
        raise InputError(f"the row for {place} adds up to {totals.max():g}, which is more than --whole")
    name = _remainder_name(table.names)
    rest = np.maximum(whole - totals, 0)
    table = replace(table, names=(*table.names, name), u=np.column_stack([table.u, rest]))
    return table.noting(f"{name!r} is what each row lacks of the whole, {whole:g}.")


def _divided_by_totals(table: Table, filled: Array) -> Table:
    if len(table.names) < 2:
        raise InputError("--shares needs at least two series")
    totals = filled.sum(axis=1, keepdims=True)
    shares = replace(table, u=table.u / np.where(totals > 0, totals, np.nan))
    parts = _parts_of_total(table.names, filled)
    return shares.noting(f"Each row is divided by its total, which gives shares of 1. {parts}")


def _parts_of_total(names: Sequence[str], u: Array) -> str:
    """What a total is made of, largest first, and any part that seems to be in another unit."""
    parts = u.sum(axis=0) / u.sum()
    sizes = listed((f"{names[k]!r} {parts[k]:.1%}" for k in np.argsort(-parts, kind="stable")), WIDE)
    units = [match[1] if (match := _BRACKETS.search(name)) else "" for name in names]
    usual = max(units, key=units.count)
    odd = [name for name, unit in zip(names, units) if unit != usual]
    if odd:
        advice = f"{odd[0]!r} seems to be in another unit: if so, give {spell_option('exclude', odd[0])}."
    else:
        advice = "Leave a column out of it with --exclude."
    return f"The total holds {sizes}. {advice}"


def _largest(table: Table, count: int, whole: float | None) -> list[str]:
    """By the mean over all rows or over the last tenth, whichever is larger, so that newcomers count."""
    u = np.nan_to_num(table.u)
    latest = np.argsort(table.t, kind="stable")[-(len(u) // 10 + 1) :]
    size: Array = np.maximum(u.mean(axis=0), u[latest].mean(axis=0))
    if count < len(table.names) and whole:
        size[[bool(_OTHER.fullmatch(name)) for name in table.names]] = -1
    return [table.names[k] for k in sorted(np.argsort(-size, kind="stable")[:count])]


def _remainder_name(taken: Sequence[str]) -> str:
    name = "Other"
    while name.casefold() in map(str.casefold, taken):
        name = "Remainder" if name == "Other" else f"{name}+"
    return name


def _with_remainder(table: Table, wanted: Sequence[str], whole: float) -> Table:
    rest = [name for name in table.names if name not in wanted]
    if len(rest) < 2:
        note = f"{rest[0]!r} is the remainder of the whole." if rest else ""
        return columns(table, [*wanted, *rest]).noting(note)
    name = _remainder_name(wanted)
    chosen = columns(table, wanted)
    remainder = table.filled(whole)[:, np.isin(table.names, rest)].sum(axis=1)
    merged = replace(chosen, names=(*wanted, name), u=np.column_stack([chosen.u, remainder]))
    return merged.noting(f"{name!r} is the sum of {quoted(rest)}.")


def _gaps(table: Table, whole: float | None) -> str:
    counts = np.isnan(table.u).sum(axis=0)
    places = listed(f"{count} in {name!r}" for name, count in zip(table.names, counts) if count)
    how = "take what their row lacks of the whole" if whole else "are interpolated"
    return f"Missing cells ({places}) {how} where a method needs them." if places else ""


def _early_ends(table: Table) -> str:
    """The series whose last value comes at least one of their own steps before the last row."""
    ends = []
    for one in table.experiments:
        whose = f" of {one.name!r}" if len(table.subjects) > 1 else ""
        for name, values in zip(one.names, one.u.T):
            seen = np.flatnonzero(~np.isnan(values))
            if not len(seen):
                ends.append(f"{name!r}{whose} has no values")
            elif _ends_early(one.t, seen):
                ends.append(f"{name!r}{whose} ends at {one.labels[seen[-1]]}")
    if not ends:
        return ""
    return f"Before the last row: {listed(ends)}. Give --to to stop where every series has a value."


def _ends_early(t: Array, seen: Array) -> bool:
    if seen[-1] == len(t) - 1:
        return False
    return len(seen) == 1 or bool(t[-1] - t[seen[-1]] > NEARLY_A_STEP * spacing(t[seen]))
