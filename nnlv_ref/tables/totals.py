"""Series that arithmetic shows to restate the others: totals, subtotals and percentages."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from nnlv_ref.support.arrays import Array
from nnlv_ref.tables.files import MARGIN
from nnlv_ref.tables.shares import ENOUGH_ROWS, ROUNDED_SUM, ROUNDING, find_whole
from nnlv_ref.tables.table import Table

NEAREST = 12  # series, of which every subset is tried as the parts of a subtotal
MOST_SEARCHED = 200  # series, among which subtotals are looked for
SCREENED_ROWS = 4  # enough to rule most subsets out
LEAST_PART = 0.05  # of a subtotal, that its parts other than the largest must make up
UNEXPLAINED = 0.1  # of a subtotal's variation: if its parts leave more, their match may be chance
WHOLE_PERCENT = 0.006  # how far a share may be off when it is rounded to a whole percentage


def without_totals(table: Table, wanted: Sequence[str]) -> Table:
    """The table without such series, unless they are wanted."""
    for find, reason in (
        (_higher_taxa, "as they hold other taxa"),
        (_subtotals, "as sums of other series"),
        (_totals, "as totals"),
        (_percentages, "as percentages of the others"),
    ):
        table = table.without(find(table) & ~np.isin(table.names, wanted), reason)
    return table


def _higher_taxa(table: Table) -> Array:
    """Which lineages begin others and hold them, as k__Bacteria does k__Bacteria|p__Firmicutes."""
    sizes = pd.Series(np.nansum(table.u, axis=0), table.names)
    held = sizes.groupby(lambda name: name.rpartition("|")[0]).sum().reindex(sizes.index)
    return (held <= (1 + ROUNDED_SUM) * sizes).to_numpy()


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
    if find_whole(table.u) or not 2 < u.shape[1] <= MOST_SEARCHED:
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
