"""What any generator's moving-block bootstrap must satisfy.

Each statistical test would reject a sound generator less than once in a billion runs.
"""

from collections.abc import Collection

import numpy as np

from nnlv_ref.support.arrays import Array

WRAPPED = "blocks-wrapped"
NOT_OVERLAPPING = "blocks-not-overlapping"
SCHEMES = (WRAPPED, NOT_OVERLAPPING)  # other valid bootstraps, which a user may declare
_SURPRISE = 25  # minus the logarithm of the chance that a sound generator fails one test
_GROUPS = 5  # of neighbouring starts
_ENOUGH = 40  # expected draws of a start, after which its absence is no accident


def flaw(indices: Array, n: int, block: int, conventions: Collection[str] = ()) -> str | None:
    """The first property that rows of indices lack."""
    if (indices != np.round(indices)).any():
        return "the indices are not whole numbers"
    if indices.min() < 0 or indices.max() >= n:
        return f"the indices run from {indices.min():g} to {indices.max():g}, outside 0..{n - 1}"
    broken = np.argwhere(indices != from_starts(indices, block) % n)
    if len(broken):
        row, column = broken[0]
        return f"row {row} is not made of runs of {block} consecutive indices: see column {column}"
    starts = indices[:, ::block].astype(int)
    legal = n if WRAPPED in conventions else n - block + 1
    if NOT_OVERLAPPING not in conventions:
        return uneven(starts, legal)
    if (starts % block).any():
        return f"a block starts at {starts[starts % block > 0][0]}, which is no multiple of {block}"
    return uneven(starts // block, -(-legal // block))


def from_starts(indices: Array, block: int) -> Array:
    """The rows that the first index of each block implies."""
    columns = np.arange(indices.shape[1])
    return indices[:, columns - columns % block] + columns % block


def uneven(starts: Array, legal: int) -> str | None:
    """How starts (replicates, blocks) fall short of independent and uniform draws from 0..legal - 1."""
    if starts.max() >= legal:
        return f"a block starts at {starts.max()}, past the last legal start, {legal - 1}"
    if starts.size < _ENOUGH * legal:
        return None
    counts = np.bincount(starts.ravel(), minlength=legal)
    if not counts.all():
        return f"no block of {starts.size} starts at {counts.argmin()}"
    # Neighbouring starts are pooled, so that each cell of the tables below expects enough draws.
    groups = min(legal, _GROUPS)
    grouped = starts * groups // legal
    chance = np.bincount(np.arange(legal) * groups // legal) / legal
    if _surprising(grouped, chance) or _surprising(starts, np.full(legal, 1 / legal)):
        return f"the starts are not uniform: they are drawn between {counts.min()} and {counts.max()} times"
    for k, column in enumerate(grouped.T):
        if _surprising(column, chance):
            return f"the starts of block {k + 1} in the row, taken alone, are not uniform"
    for what, draws in [("blocks in a row", grouped.T), ("replicates", grouped)]:
        pairs = groups * draws[:-1:2] + draws[1::2]
        if pairs.size and _surprising(pairs, np.outer(chance, chance).ravel()):
            return f"successive {what} are not independent"
    return None


def _surprising(draws: Array, chance: Array) -> bool:
    counts = np.bincount(draws.ravel(), minlength=len(chance))
    return _unlikely(counts, draws.size * chance, freedom=len(chance) - 1)


def _unlikely(counts: Array, expected: Array, freedom: int) -> bool:
    """The likelihood-ratio statistic, against Laurent and Massart's bound on the chi-squared tail."""
    seen = counts > 0
    statistic = 2 * counts[seen] @ np.log(counts[seen] / expected[seen])
    return bool(statistic > freedom + 2 * np.sqrt(freedom * _SURPRISE) + 2 * _SURPRISE)


def alike(first: Array, second: Array) -> bool:
    """Whether two tables of indices, of one shape, could be draws of one scheme, whatever that is.

    In each column they must agree in how often each index comes, and each step from the column before.
    """
    if (first == first[0]).all() and (second == second[0]).all():  # each is a single draw
        return True
    for columns in zip(*(np.hstack([table, np.diff(table)]).T for table in (first, second))):
        values = np.unique(columns)
        counts = (np.array(columns)[:, :, None] == values).sum(axis=1)
        if _unlikely(counts, np.tile(counts.mean(axis=0), (2, 1)), freedom=len(values) - 1):
            return False
    return True
