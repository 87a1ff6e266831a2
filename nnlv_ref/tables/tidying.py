"""Rows and series that no model should be fitted to. Each is left out with a note, or refused."""

import re
from collections.abc import Sequence

import numpy as np
import pandas as pd

from nnlv_ref.support.arrays import Array
from nnlv_ref.support.messages import InputError, listed
from nnlv_ref.tables.files import MARGIN
from nnlv_ref.tables.options import spell_option
from nnlv_ref.tables.table import ENOUGH_ROWS, ROUNDED_SUM, ROUNDING, Table, find_whole, input_changes
from nnlv_ref.tables.text import quoted
from nnlv_ref.tables.time_forms import names_time
from nnlv_ref.tables.values import mostly

SPARSE = 5  # a column with this many times fewer values than the fullest is no series
WIDE = 15  # in a table of more series than this, one of only 0 and 1 is more likely rare than a switch
NEAREST = 12  # series, of which every subset is tried as the parts of a subtotal
MOST_SEARCHED = 200  # series, among which subtotals are looked for
SCREENED_ROWS = 4  # enough to rule most subsets out
LEAST_PART = 0.05  # of a subtotal, that its parts other than the largest must make up
UNEXPLAINED = 0.05  # of a subtotal's variation: if its parts leave more, their match may be chance
SMALL_COUNT = 10  # in a whole row
WHOLE_PERCENT = 0.006  # how far a share may be off when it is rounded to a whole percentage
# These headings raise a question. They never decide it.
_INPUT = re.compile(r"(dose|dosage|temperature|temp|antibiotic|treatment)([\W_].*)?", re.I)
_DESCRIPTION = re.compile(r"rank|sample[ _]?(size|id)|respondents|margin of error|id|index", re.I)
_STATISTIC = re.compile(r"(.+?)[\W_]+(sd|sem?|std\w*|ci|low(er)?|high|upper|%|pct|percent|share)\W*", re.I)


def without_side_notes(table: Table, wanted: Sequence[str]) -> Table:
    """A few numbers beside the table are no series, unless they are a newcomer's, or shares of the whole."""
    sparse = ~np.isin(table.names, wanted)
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
    return table.without(sparse, "as they have too few values")


def without_totals(table: Table, wanted: Sequence[str]) -> Table:
    """The table without the series that arithmetic shows to restate others, unless they are wanted."""
    for find in (_higher_taxa, _subtotals, _totals):
        table = table.without(find(table) & ~np.isin(table.names, wanted), "as totals")
    return table.without(_percentages(table) & ~np.isin(table.names, wanted), "as percentages of the others")


def _higher_taxa(table: Table) -> Array:
    """Which lineages begin others and hold them, as k__Bacteria does k__Bacteria|p__Firmicutes."""
    sizes = np.nansum(table.u, axis=0)
    held = pd.Series(sizes).groupby(np.array([name.rpartition("|")[0] for name in table.names])).sum()
    return held.reindex(table.names).to_numpy() <= (1 + ROUNDED_SUM) * sizes


def _totals(table: Table) -> Array:
    """Which series is the sum of all the others, within their rounding."""
    u = np.nan_to_num(table.u)
    excess = 2 * u - u.sum(axis=1, keepdims=True)
    rounding = np.minimum(_last_digits(u).sum() / 2, ROUNDING * u)
    is_sum = abs(excess) <= np.maximum(rounding, 2 * ROUNDED_SUM * u)
    is_unknown = np.isnan(table.u) | (np.isnan(table.u).any(axis=1, keepdims=True) & (excess > 0))
    is_shown = 2 * (is_sum & (u > 0)).sum(axis=0) > u.any(axis=1).sum()
    return (is_sum | is_unknown).all(axis=0) & is_shown & (np.count_nonzero(u.any(axis=0)) > 2)


def _last_digits(u: Array) -> Array:
    """For each series, the largest power of ten of which all its values are multiples."""
    digits = np.zeros(u.shape[1])
    for power in 10.0 ** np.arange(-6, 7):
        multiples = u[:MARGIN] / power
        digits[np.isclose(multiples, multiples.round(), rtol=1e-12, atol=0).all(axis=0)] = power
    return digits * u.any(axis=0)


def _subtotals(table: Table) -> Array:
    """Which series are the sum of some others. The smallest go first, so that sums may be nested."""
    u = np.nan_to_num(table.u)
    found = np.zeros(u.shape[1], bool)
    if find_whole(table.u) or u.shape[1] > MOST_SEARCHED:
        return found
    gaps = np.isnan(table.u).sum(axis=1)
    u = u[gaps <= np.median(gaps)]
    sizes = u.sum(axis=0)
    digits = _last_digits(u)
    for k in np.argsort(sizes):
        smaller = np.flatnonzero(~found & (sizes > 0) & (sizes < (1 - LEAST_PART) * sizes[k]))
        if np.count_nonzero(u[:, k]) < ENOUGH_ROWS or len(smaller) < 2:
            continue
        subsets = _subsets(smaller - k)
        # Rounding errors are independent, and each is at most half of the last digit.
        rounding = np.sqrt(subsets @ digits[smaller] ** 2 + digits[k] ** 2) / 2 + 1e-6 * u[:, k].max()
        allowed = np.minimum(rounding, UNEXPLAINED * u[:, k].std())
        largest = np.argsort(u[:, k])[-SCREENED_ROWS:]
        screened = abs(subsets @ u[largest][:, smaller].T - u[largest, k]).mean(axis=1) < 2 * allowed
        errors = subsets[screened] @ u[:, smaller].T - u[:, k]
        found[k] = (np.sqrt((errors**2).mean(axis=1)) < allowed[screened]).any()
    return found


def _subsets(places: Array) -> Array:
    """Rows of 0 and 1 that choose among series at these distances: any of the nearest, or an unbroken run."""
    nearest = np.argsort(abs(places))[:NEAREST]
    chosen = np.zeros((2 ** len(nearest), len(places)))
    chosen[:, nearest] = np.arange(len(chosen))[:, None] >> np.arange(len(nearest)) & 1
    runs = (places * places[:, None] > 0) & (abs(places) <= abs(places[:, None]))
    return np.vstack([chosen, runs])


def _percentages(table: Table) -> Array:
    """Which series give the others again as shares of their total, after them all or each beside its own."""
    position = np.arange(len(table.names))
    is_later = 2 * position >= len(position)
    for shares in (is_later, ~is_later, position % 2 == 1, position % 2 == 0):
        amounts = table.u[:, ~shares]
        if 2 * shares.sum() == len(position) and (whole := find_whole(table.u[:, shares])):
            totals = np.nansum(amounts, axis=1, keepdims=True)
            if not (abs(table.u[:, shares] / whole * totals - amounts) > WHOLE_PERCENT * totals).any():
                return shares & (find_whole(amounts) is None)
    return np.zeros(len(position), bool)


def refuse_negatives(table: Table) -> None:
    """Shares and abundances cannot be negative."""
    for row, k in np.argwhere(table.u < 0):
        cause = f"column {table.names[k]!r} is negative at {table.place(row)} ({table.u[row, k]:g})"
        advice = "write amounts, not logarithms or changes, and leave a missing value's cell empty"
        raise InputError(f"{cause}; {advice}, or give {spell_option('exclude', table.names[k])}")


def refuse_doubtful(table: Table, wanted: Sequence[str]) -> None:
    """Ask about abundances that may be no species: an input, a statistic, or the size of the market."""
    u = np.nan_to_num(table.u)
    others = u.sum(axis=1, keepdims=True) - u
    are_many = len(table.names) > 2 and len(u) >= ENOUGH_ROWS
    doubts = {}
    for k, name in enumerate(table.names):
        match = _STATISTIC.fullmatch(name)
        is_statistic = match and sum(other.startswith(match[1]) for other in table.names) > 1
        if name in wanted or len(table.names) == 1:
            continue
        if _INPUT.fullmatch(name) or (len(table.names) <= WIDE and set(u[:, k]) == {0, 1}):
            doubts[name] = "may be an input"
        elif is_statistic or _DESCRIPTION.fullmatch(name) or (len(name) > 1 and names_time(name)):
            doubts[name] = "may only describe the others"
        elif re.search(r"\btotal\b", name, re.I) and (u[:, k] >= (1 - ROUNDING) * others[:, k]).all():
            doubts[name] = "may be a total that holds the other series and more"
        elif are_many and _mostly_equal(u[:, k], others[:, k]):
            doubts[name] = "is the sum of the others in most rows"
        elif are_many and name == table.names[-1] and _mostly_equal(k * u[:, k], others[:, k]):
            doubts[name] = "is the mean of the columns before it"
        elif are_many and any(np.allclose(others[:, k], whole, rtol=ROUNDING / 3) for whole in (1, 100)):
            doubts[name] = "stands beside shares, and is not one"
    for name, doubt in doubts.items():
        alike = ",".join(other for other in doubts if doubts[other] == doubt)
        inputs = f"{spell_option('inputs', alike)} or " if "input" in doubt else ""
        ways = f"{inputs}{spell_option('exclude', alike)}, or name every species in --columns"
        raise InputError(f"{name!r} {doubt}; give {ways}")


def _mostly_equal(series: Array, other: Array) -> bool:
    return mostly(np.isclose(series, other, rtol=ROUNDED_SUM / 2) & (series > 0))


def _counted_none(table: Table) -> Array:
    """Which rows of zeros are observations: those of counts so small that the next may well be none."""
    totals = pd.Series(np.nansum(table.u, axis=1))
    counted = totals.where(totals > 0).groupby(table.subject)
    neighbour = np.fmin(counted.ffill(), counted.bfill()).to_numpy()
    are_counts = not (np.nan_to_num(table.u) % 1).any()
    return are_counts & (table.u == 0).all(axis=1) & (neighbour <= SMALL_COUNT)


def without_empty_rows(table: Table, as_shares: bool) -> Table:
    """A row with nothing in it goes, unless an input changes there. So does a subject of one row."""
    empty = ~(table.u > 0).any(axis=1) if len(table.names) > 1 else np.isnan(table.u[:, 0])
    if not as_shares:  # no count at all has no shares
        empty &= ~_counted_none(table)
    only_an_input = input_changes(table.v, table.subject) & np.isnan(table.u).all(axis=1)
    dropped = empty & ~only_an_input
    counts = np.bincount(table.subject, weights=~empty)
    if counts.max() < 2:
        raise InputError(f"too few rows: no series has values at more than {counts.max():.0f}")
    places = listed(table.place(k) for k in np.flatnonzero(dropped))
    table = table.noting(places and f"Left out, as every series is zero or missing: {places}.")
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
    is_share = (table.u > 0).any(axis=0) & bool(whole)
    return table.without(~varies & ~is_share, "as constant or empty")


def refuse_duplicates(table: Table) -> None:
    """The effects of two equal series cannot be told apart."""
    seen: dict[bytes, str] = {}
    for name, column in zip(table.names, table.u.T):
        if (first := seen.setdefault(column.tobytes(), name)) != name:
            raise InputError(f"{first!r} and {name!r} are duplicates; give {spell_option('exclude', name)}")
