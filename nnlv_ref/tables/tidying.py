"""Rows and series that no model should be fitted to. Each is left out with a note, or refused."""

import re
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from nnlv_ref.support.errors import InputError
from nnlv_ref.tables.options import spell_option
from nnlv_ref.tables.shares import ROUNDING, find_whole
from nnlv_ref.tables.table import Table, input_changes
from nnlv_ref.tables.words import listed, mostly, quoted

SPARSE = 5  # a column with this many times fewer values than the fullest is no series
WIDE = 15  # in a table of more series than this, one of only 0 and 1 is more likely rare than a switch
_INPUT = re.compile(r"(dose|dosage|temperature|temp|antibiotic|treatment|perturbation|input)([\W_].*)?", re.I)


def columns(table: Table, names: Sequence[str]) -> Table:
    """These series, in this order."""
    position = {name: k for k, name in enumerate(table.names)}
    return replace(table, names=tuple(names), u=table.u[:, [position[name] for name in names]])


def only(table: Table, names: Sequence[str], reason: str) -> Table:
    """These series, with a note of the others."""
    kept = set(names)
    rest = [name for name in table.names if name not in kept]
    return columns(table, names).noting(f"Series left out, {reason}: {quoted(rest)}." if rest else "")


def without_side_notes(table: Table, wanted: Sequence[str]) -> Table:
    """A few numbers beside the table are no series, unless they are a newcomer's, or shares of the whole."""
    sparse = np.ones(len(table.names), bool)
    for one in table.experiments:
        seen = ~np.isnan(one.u)
        counts = seen.sum(axis=0)
        few = counts <= counts.max() / SPARSE
        lone = (counts == 1) & (counts.max() > 3)
        newcomer = seen[-1] & (counts > 1)
        sparse &= (few | lone) & ~newcomer
    if whole := find_whole(table.u):
        adds_up = abs(np.nansum(table.u, axis=1, keepdims=True) - whole) <= ROUNDING * whole
        sparse &= (~np.isnan(table.u) & ~adds_up).any(axis=0)
    kept = [name for name, note in zip(table.names, sparse) if name in wanted or not note]
    return only(table, kept, "as they have too few values") if kept else table


def refuse_negatives(table: Table) -> None:
    """Shares and abundances cannot be negative."""
    negative = table.u < 0
    if not negative.any():
        return
    row, column = np.argwhere(negative)[0]
    name = table.names[column]
    value = table.u[row, column]
    if re.fullmatch(r"-9{2,}", f"{value:g}"):
        advice = "leave a missing value's cell empty"
    elif mostly(np.any(negative, axis=0)):
        advice = "give the amounts themselves, not their logarithms or changes"
    else:
        advice = f"if it is neither, give {spell_option('exclude', name)}"
    raise InputError(
        f"column {name!r} is negative at {table.place(row)} ({value:g}), which shares and "
        f"abundances cannot be; {advice}"
    )


def refuse_inputs(table: Table, wanted: Sequence[str]) -> None:
    """A switch or a dose among abundances would be fitted as a species."""
    for name, values in zip(table.names, table.u.T):
        is_switch = len(table.names) <= WIDE and set(values[~np.isnan(values)]) == {0, 1}
        if name not in wanted and len(table.names) > 1 and (is_switch or _INPUT.fullmatch(name)):
            raise InputError(
                f"{name!r} looks like an input, not a species; give {spell_option('inputs', name)} or "
                f"{spell_option('exclude', name)}, or name every species in --columns"
            )


def without_empty_rows(table: Table) -> Table:
    """A row with nothing in it goes, unless an input changes there. So does a subject of one row."""
    empty = ~(table.u > 0).any(axis=1) if len(table.names) > 1 else np.isnan(table.u[:, 0])
    only_an_input = input_changes(table.v, table.subject) & np.isnan(table.u).all(axis=1)
    dropped = empty & ~only_an_input
    counts = np.bincount(table.subject, weights=~empty)
    if counts.max() < 2:
        whose = " for any subject" if len(counts) > 1 else ""
        raise InputError(f"too few rows: {counts.max():.0f} with values{whose}")
    if dropped.any():
        places = listed(table.place(k) for k in np.flatnonzero(dropped))
        table = table.noting(f"Left out, as every series is zero or missing: {places}.")
    if brief := [name for name, count in zip(table.subjects, counts) if count < 2]:
        table = table.noting(f"Subjects left out, as they have fewer than two rows: {quoted(brief)}.")
    return table.rows(~dropped & (counts[table.subject] >= 2))


def without_constants(table: Table, wanted: Sequence[str], whole: float | None) -> Table:
    """A series that is constant in every subject says nothing of dynamics. A constant share stays."""
    varies = np.any([np.fmax.reduce(one.u) > np.fmin.reduce(one.u) for one in table.experiments], axis=0)
    constant = [name for name, varying in zip(table.names, varies) if not varying]
    if set(constant) >= set(wanted or table.names):
        raise InputError(f"every series is constant ({quoted(constant)}), so there is nothing to fit")
    if refused := [name for name in wanted if name in constant]:
        raise InputError(f"column {refused[0]!r} is constant in these rows; leave it out of --columns")
    stays = ~varies & (table.u > 0).any(axis=0) & bool(whole)
    kept = [name for name, keep in zip(table.names, varies | stays) if keep]
    staying = [name for name, stay in zip(table.names, stays) if stay]
    note = f"Constant, but kept as part of the whole: {quoted(staying)}." if staying else ""
    return only(table, kept, "as constant or empty").noting(note)


def refuse_duplicates(table: Table) -> None:
    """The effects of two equal series cannot be told apart."""
    seen: dict[bytes, str] = {}
    for name, column in zip(table.names, table.u.T):
        if (first := seen.setdefault(column.tobytes(), name)) != name:
            raise InputError(
                f"columns {first!r} and {name!r} are duplicates, so their effects cannot be told apart; "
                f"give {spell_option('exclude', name)}"
            )
