"""From a whole table to the rows and series that a model is fitted to. Every step leaves a note."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Literal

import numpy as np

from nnlv_ref.arrays import Array
from nnlv_ref.errors import InputError
from nnlv_ref.tables.grid import listed
from nnlv_ref.tables.layout import find_column
from nnlv_ref.tables.periods import average, between
from nnlv_ref.tables.reading import Table
from nnlv_ref.tables.shares import fill, find_whole

WIDE, DEFAULT_TOP = 15, 8  # a table of more than WIDE series is cut to the DEFAULT_TOP largest
_TOTAL = re.compile(r"(grand )?(total|sum|gesamt|summe)\b.*|.* total", re.I)
_OTHER = re.compile(r"(x|all )?others?|rest|remainder", re.I)


@dataclass(frozen=True)
class Choice:
    """The options that choose rows and series, as docs/fit.md describes them."""

    columns: Sequence[str] = ()
    top: int | None = None
    start: str | None = None
    end: str | None = None
    every: Literal["year", "quarter", "month"] | None = None
    shares: bool = False
    whole: float | None = None


def select(table: Table, choice: Choice) -> Table:
    """The chosen rows and series. Of shares, the series not chosen become one remainder."""
    if choice.columns and choice.top:
        raise InputError("give --columns or --top, not both")
    if choice.shares and choice.whole:
        raise InputError("give --shares for counts or --whole for shares, not both")
    if choice.whole is not None and not 0 < choice.whole < np.inf:
        raise InputError("--whole must be a positive number")
    wanted = list(dict.fromkeys(table.names[find_column(table.names, name)] for name in choice.columns))
    table = _without_totals(between(table, choice.start, choice.end), wanted)
    if wanted and not choice.shares and not find_whole(table.u[np.nansum(table.u, axis=1) > 0]):
        table = _only(table, wanted, "as --columns does not name them")
    _refuse_negatives(table)
    table = _without_empty_rows(table)
    if choice.every:
        table = average(table, choice.every)
    table, whole = _as_shares(table, choice)
    table = _without_constants(table, wanted, whole)
    if not wanted and (choice.top or len(table.names) > WIDE):
        wanted = _largest(table, choice.top or DEFAULT_TOP, whole)
        if not choice.top:
            table = table.noting(
                f"With over {WIDE} series, the {DEFAULT_TOP} largest are fitted (see --top and --columns)."
            )
    if wanted:
        table = _with_remainder(table, wanted, whole) if whole else _only(table, wanted, "as smaller")
    _refuse_duplicates(table)
    if (gaps := np.isnan(table.u).sum(axis=0)).any():
        places = listed(f"{count} in {name!r}" for name, count in zip(table.names, gaps) if count)
        how = "take what their row lacks of the whole" if whole else "are interpolated"
        table = table.noting(f"Missing cells ({places}) {how} where a method needs them.")
    return table


def _columns(table: Table, names: Sequence[str]) -> Table:
    return replace(table, names=tuple(names), u=table.u[:, [table.names.index(name) for name in names]])


def _only(table: Table, names: Sequence[str], reason: str) -> Table:
    rest = [repr(name) for name in table.names if name not in names]
    return _columns(table, names).noting(f"Series left out, {reason}: {listed(rest)}." if rest else "")


def _without_totals(table: Table, wanted: Sequence[str]) -> Table:
    u = np.nan_to_num(table.u)
    adds_up = np.isclose(2 * u, u.sum(axis=1, keepdims=True), rtol=5e-3, atol=0).all(axis=0)
    adds_up &= np.count_nonzero(u.any(axis=0)) > 2
    adds_up |= (u >= u.max(axis=1, keepdims=True)).all(axis=0) & [
        bool(_TOTAL.fullmatch(x)) for x in table.names
    ]
    kept = [name for name, total in zip(table.names, adds_up) if name in wanted or not total]
    return _only(table, kept, "as totals") if len(kept) > 1 else table


def _refuse_negatives(table: Table) -> None:
    for row, column in np.argwhere(table.u < 0)[:1]:
        raise InputError(
            f"column {table.names[column]!r} is negative at {table.labels[row]} ({table.u[row, column]:g}); "
            "shares and abundances cannot be"
        )


def _without_empty_rows(table: Table) -> Table:
    empty = ~(table.u > 0).any(axis=1) if len(table.names) > 1 else np.isnan(table.u[:, 0])
    if (~empty).sum() < 2:
        raise InputError(f"too few rows: {(~empty).sum()} with values")
    labels = [table.labels[k] for k in np.flatnonzero(empty)]
    note = f"Left out, as every series is zero or missing: {listed(labels)}." if labels else ""
    return table.rows(np.asarray(~empty)).noting(note)


def _as_shares(table: Table, choice: Choice) -> tuple[Table, float | None]:
    """The table as shares, if it is or is asked to be, and their whole."""
    whole = find_whole(table.u)
    totals = fill(table.t, table.u, whole).sum(axis=1)
    if whole and choice.whole in (None, whole):
        odd = [f"{table.labels[k]} ({totals[k]:.4g})" for k in np.flatnonzero(abs(totals / whole - 1) > 0.03)]
        note = f" These rows do not, so check them: {listed(odd)}." if odd else ""
        return table.noting(f"The series are shares: rows add up to {whole:g}.{note}"), whole
    if choice.whole:
        if totals.max() > 1.01 * choice.whole:
            place = table.labels[totals.argmax()]
            raise InputError(f"the row for {place} adds up to {totals.max():g}, which is more than --whole")
        name, rest = _remainder_name(table.names), np.maximum(choice.whole - totals, 0)
        table = replace(table, names=(*table.names, name), u=np.column_stack([table.u, rest]))
        return table.noting(f"{name!r} is what each row lacks of the whole, {choice.whole:g}."), choice.whole
    if choice.shares:
        if len(table.names) < 2:
            raise InputError("--shares needs at least two series")
        shares = replace(table, u=table.u / totals[:, None])
        return shares.noting("Each row is divided by its total, which gives shares of 1."), 1.0
    part_of = next((whole for whole in (1, 100) if whole / 2 < totals.max() <= whole), None)
    hint = f", or --whole {part_of} if they are some of the shares of {part_of}" if part_of else ""
    note = f"The series are abundances, with no fixed total (give --shares to fit their shares{hint})."
    return table.noting(note), None


def _without_constants(table: Table, wanted: Sequence[str], whole: float | None) -> Table:
    """A constant series says nothing of dynamics. A constant share stays, as part of the whole."""
    highest = np.fmax.reduce(table.u)
    constant = [name for name, varies in zip(table.names, highest > np.fmin.reduce(table.u)) if not varies]
    if set(constant) >= set(wanted or table.names):
        raise InputError(
            f"every series is constant ({listed(map(repr, constant))}), so there is nothing to fit"
        )
    if refused := [name for name in wanted if name in constant]:
        raise InputError(f"column {refused[0]!r} is constant in these rows; leave it out of --columns")
    stay = [name for name, top in zip(table.names, highest) if name in constant and whole and top > 0]
    kept = [name for name in table.names if name in stay or name not in constant]
    note = f"Constant, but kept as part of the whole: {listed(map(repr, stay))}." if stay else ""
    return _only(table, kept, "as constant or empty").noting(note)


def _largest(table: Table, count: int, whole: float | None) -> list[str]:
    """By the mean over all rows or over the last tenth, whichever is larger, so that newcomers count."""
    u = np.nan_to_num(table.u)
    size: Array = np.maximum(u.mean(axis=0), u[-(len(u) // 10 + 1) :].mean(axis=0))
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
        return _columns(table, [*wanted, *rest]).noting(note)
    name, chosen = _remainder_name(wanted), _columns(table, wanted)
    remainder = fill(table.t, table.u, whole)[:, np.isin(table.names, rest)].sum(axis=1)
    merged = replace(chosen, names=(*wanted, name), u=np.column_stack([chosen.u, remainder]))
    return merged.noting(f"{name!r} is the sum of {listed(map(repr, rest))}.")


def _refuse_duplicates(table: Table) -> None:
    seen: dict[bytes, str] = {}
    for name, column in zip(table.names, table.u.T):
        if (first := seen.setdefault(column.tobytes(), name)) != name:
            raise InputError(
                f"columns {first!r} and {name!r} are duplicates, so their effects cannot be told apart; "
                "choose with --columns"
            )
