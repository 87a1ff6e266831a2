"""Columns of numbers that only restate or describe the series: totals, percentages, spreads and ranks."""

import re
from collections.abc import Sequence

import numpy as np

from nnlv_ref.support.arrays import Array
from nnlv_ref.support.errors import InputError
from nnlv_ref.tables.options import spell_option
from nnlv_ref.tables.shares import ENOUGH_ROWS, ROUNDING, find_whole
from nnlv_ref.tables.table import Table
from nnlv_ref.tables.tidying import only
from nnlv_ref.tables.words import mostly

SUM_ROUNDING = 5e-3  # relative: how far a total may miss the sum of its rounded parts
LEAST_PART = 0.05  # of a subtotal, that its parts other than the largest must make up
MOST_SEARCHED = 200  # series, among which subtotals are looked for

_TOTAL = re.compile(r"(grand )?(total|sum|gesamt|summe)\b.*|.* total", re.I)
_SPREAD = r"stdev|stderr|std (dev|err|error)|standard (deviation|error)"
_DESCRIBES = re.compile(rf"{_SPREAD}|sample ?size|respondents|margin of error|rank")
_SURE = re.compile(rf"(?<!\S)({_SPREAD}|sd|sem|%|pct|percent|cumulative)(?!\S)")
_LIKELY = "se|std|ci|ci95|error|lower|upper|low|high|min|max|share|rank|growth|change|yoy"
_QUALIFIER = re.compile(rf"{_SURE.pattern}|(?<!\S)({_LIKELY})(?!\S)")
_CENTRE = re.compile(r"(?<!\S)(mean|avg|average|median|count|units|sales)(?!\S)")


def without_derived(table: Table, wanted: Sequence[str]) -> Table:
    """The table without such columns, unless they are wanted. Shares that add up to a whole have none."""
    if not find_whole(table.u):
        table = _without(table, _describe_others(table.names), wanted, "as they describe the others")
    table = _without(table, _are_higher_taxa(table.names), wanted, "as they hold other taxa")
    table = _without(table, _are_totals(table), wanted, "as totals")
    if not find_whole(table.u) and len(table.names) <= MOST_SEARCHED:
        table = _without(table, _are_subtotals(table.u), wanted, "as sums of their neighbours")
        table = _without(table, _are_totals(table), wanted, "as totals")
    return table


def _without(table: Table, marked: Sequence[bool] | Array, wanted: Sequence[str], reason: str) -> Table:
    kept = [name for name, is_marked in zip(table.names, marked) if name in wanted or not is_marked]
    return only(table, kept, reason) if kept else table


def _describe_others(names: Sequence[str]) -> list[bool]:
    """Which are headed as Rank is, or as `prey_sd` and `Borea %` are beside `prey_mean` and `Borea`."""
    headings = [" ".join(re.findall(r"[^\W_]+|%", name.lower())) for name in names]
    measured = {" ".join(_CENTRE.sub("", text).split()) for text in headings if not _QUALIFIER.search(text)}
    qualified = {
        text: " ".join(_QUALIFIER.sub("", text).split()) for text in headings if _QUALIFIER.search(text)
    }
    described = set(qualified.values())
    is_pattern = mostly(name in described for name in measured)  # unlike one model called SE

    def describes(text: str) -> bool:
        return qualified.get(text) in measured and (is_pattern or bool(_SURE.search(text)))

    return [bool(_DESCRIBES.fullmatch(text)) or describes(text) for text in headings]


def _are_higher_taxa(names: Sequence[str]) -> list[bool]:
    """Which lineages begin others, as k__Bacteria begins k__Bacteria|p__Firmicutes."""
    higher = {name.rpartition("|")[0] for name in names}
    return [name in higher for name in names]


def _are_totals(table: Table) -> Array:
    """Which series is the sum of the others, or is the largest and is called a total."""
    u = np.nan_to_num(table.u)
    is_sum = np.isclose(2 * u, u.sum(axis=1, keepdims=True), rtol=SUM_ROUNDING, atol=0).all(axis=0)
    is_largest = (u >= u.max(axis=1, keepdims=True)).all(axis=0)
    is_called_one = [bool(_TOTAL.fullmatch(name)) for name in table.names]
    return (is_sum | (is_largest & is_called_one)) & (np.count_nonzero(u.any(axis=0)) > 2)


def _are_subtotals(u: Array) -> list[bool]:
    """Which series are the sum of those just before them, or just after."""
    u = np.nan_to_num(u)
    sizes = u.sum(axis=0)

    def sums_first_of(k: int, neighbours: Array) -> bool:
        is_near = np.isclose(sizes[neighbours].cumsum(), sizes[k], rtol=SUM_ROUNDING, atol=0)
        if not is_near.any():
            return False
        parts = neighbours[: np.flatnonzero(is_near)[-1] + 1]
        is_divided = sizes[parts].max() < (1 - LEAST_PART) * sizes[k]
        return bool(is_divided and np.allclose(u[:, parts].sum(axis=1), u[:, k], rtol=SUM_ROUNDING, atol=0))

    columns = np.arange(u.shape[1])
    varies = np.ptp(u, axis=0) > LEAST_PART * u.max(axis=0)
    is_telling = varies & (np.count_nonzero(u, axis=0) >= ENOUGH_ROWS)
    return [
        is_telling[k] and (sums_first_of(k, columns[:k][::-1]) or sums_first_of(k, columns[k + 1 :]))
        for k in columns.tolist()
    ]


def refuse_stranger_among_shares(table: Table, wanted: Sequence[str]) -> None:
    """One column, such as the market's size, would turn the shares beside it into abundances."""
    if len(table.names) < 3 or len(table.t) < ENOUGH_ROWS:
        return
    u = np.nan_to_num(table.u)
    others = u.sum(axis=1, keepdims=True) - u
    for whole in (1, 100):
        for k in np.flatnonzero((abs(others / whole - 1) < ROUNDING / 3).all(axis=0)):
            name = table.names[k]
            if name not in wanted:
                raise InputError(
                    f"every series but {name!r} is a share of {whole}; give {spell_option('exclude', name)}, "
                    "or name every species in --columns"
                )
