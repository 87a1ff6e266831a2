"""Faults in the block bootstrap. Generators differ, so each is known by a sign in the indices."""

from collections.abc import Callable
from math import ceil

import numpy as np

from nnlv_ref.guard.cases.case import Case
from nnlv_ref.guard.compare import Seen, finite
from nnlv_ref.guard.faults.fault import Fault
from nnlv_ref.guard.resampling import flaw, from_starts, uneven
from nnlv_ref.support.arrays import Array


def _fault(name: str, summary: str, shows: Callable[[Array, int, int], object], cut: bool = True) -> Fault:
    def sign(case: Case, seen: Seen) -> bool:
        found = seen[case.name]["result"]
        n = case.args["n"]
        rows = found.ndim == 2 and len(found) == case.args["replicates"] and finite(seen[case.name])
        block = case.args["block"]
        if not rows or (found.shape[1] == n) != cut:
            return False
        return bool((not cut or flaw(found, n, block)) and shows(found, n, block))

    return Fault(name, ["block_bootstrap"], summary, sign=sign)


def runs(indices: Array, n: int, block: int) -> bool:
    """Whether the rows are made of blocks of consecutive indices, each from 0 to n - 1."""
    return bool(np.isin(indices, np.arange(n)).all() and (indices == from_starts(indices, block)).all())


def _last_start_missing(indices: Array, n: int, block: int) -> bool:
    return runs(indices, n, block) and n > block and not uneven(indices[:, ::block].astype(int), n - block)


def _leading_missing(indices: Array, n: int, block: int) -> bool:
    return bool(indices.min() > 0 and indices.max() == n - 1)


def _wrapped(indices: Array, n: int, block: int) -> bool:
    implied = from_starts(indices, block)
    return bool(implied.max() >= n and (indices == implied % n).all())


def _fixed_blocks(indices: Array, n: int, block: int) -> bool:
    starts = np.unique(indices[:, ::block])
    return runs(indices, n, block) and np.array_equal(starts, np.arange(0, n - block + 1, block))


def _seed_ignored(case: Case, seen: Seen) -> bool:
    found = seen[case.name]["result"]
    n = case.args["n"]
    if not case.relation or found.shape != (case.args["replicates"], n):
        return False
    return not flaw(found, n, case.args["block"])


FAULTS = [
    _fault(
        "last-start-never-drawn",
        "The last legal start, n - block, is never drawn, so the last point never appears.",
        _last_start_missing,
    ),
    _fault(
        "leading-points-never-drawn",
        "The leading points are never drawn. Starts begin at 0.",
        _leading_missing,
    ),
    _fault(
        "single-points-resampled",
        "Single points are resampled, not blocks, so the order in time is lost.",
        lambda indices, n, block: block > 1 and not flaw(indices, n, 1),
    ),
    _fault(
        "one-based-indices",
        "The indices count from 1. The protocol's count from 0.",
        lambda indices, n, block: not flaw(indices - 1, n, block),
    ),
    _fault(
        "blocks-wrapped",
        "Blocks wrap round the end: the circular bootstrap, valid but not this one.",
        _wrapped,
    ),
    _fault(
        "blocks-not-overlapping",
        "Blocks start only at multiples of their length: a valid bootstrap, but not the moving-block one.",
        _fixed_blocks,
    ),
    _fault(
        "last-block-not-cut",
        "The last block is not cut to fit, so the rows are longer than n.",
        lambda indices, n, block: indices.shape[1] == ceil(n / block) * block,
        cut=False,
    ),
    _fault(
        "replicates-identical",
        "Every replicate is the same, as when the generator is seeded again for each.",
        lambda indices, n, block: runs(indices, n, block) and (indices == indices[0]).all(),
    ),
    Fault("seed-ignored", ["block_bootstrap"], "The seed does not decide the draws.", sign=_seed_ignored),
]
