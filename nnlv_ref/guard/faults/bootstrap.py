"""Faults in the block bootstrap. Generators differ, so each is known by a sign that all the answers show."""

from collections.abc import Callable
from math import ceil

import numpy as np

from nnlv_ref.guard.cases.case import Case
from nnlv_ref.guard.compare import Seen
from nnlv_ref.guard.faults.fault import Fault
from nnlv_ref.guard.resampling import NOT_OVERLAPPING, WRAPPED, flaw, from_starts, uneven
from nnlv_ref.support.arrays import Array

Holds = Callable[[Array, int, int], object]  # (indices, n, block)
Shape = Callable[[int, int, int], tuple[int, int]]  # (n, block, replicates)


def fault(name: str, summary: str, holds: Holds, shape: Shape = lambda n, _, rows: (rows, n)) -> Fault:
    """A scheme whose answers have this shape, and for which something holds."""

    def sign(case: Case, seen: Seen) -> bool:
        indices = seen[case]["result"]
        n, block, rows = (case.args[key] for key in ("n", "block", "replicates"))
        whole = np.isin(indices, np.arange(2 * n)).all()
        return bool(whole and indices.shape == shape(n, block, rows) and holds(indices.astype(int), n, block))

    return Fault(name, ["block_bootstrap"], summary, sign)


def runs(indices: Array, n: int, block: int) -> bool:
    """Whether the rows are made of blocks of consecutive indices, each from 0 to n - 1."""
    return bool(indices.max() < n and (indices == from_starts(indices, block)).all())


def _last_start_missing(indices: Array, n: int, block: int) -> bool:
    return runs(indices, n, block) and not uneven(indices[:, ::block], max(n - block, 1))


def _leading_missing(indices: Array, n: int, block: int) -> bool:
    return runs(indices, n, block) and (n == block or indices.min() > 0)


FAULTS = [
    fault("seed-ignored", "The seed does not decide the draws.", lambda *answer: not flaw(*answer)),
    fault(
        "last-start-never-drawn",
        "The last legal start, n - block, is never drawn, so the last point never appears.",
        _last_start_missing,
    ),
    fault(
        "leading-points-never-drawn",
        "The leading points are never drawn. Starts begin at 0.",
        _leading_missing,
    ),
    fault(
        "single-points-resampled",
        "Single points are resampled, not blocks, so the order in time is lost.",
        lambda indices, n, block: not flaw(indices, n, 1),
    ),
    fault(
        "one-based-indices",
        "The indices count from 1. The protocol's count from 0.",
        lambda indices, n, block: not flaw(indices - 1, n, block),
    ),
    fault(
        WRAPPED,
        "Blocks wrap round the end: the circular bootstrap, valid but not this one.",
        lambda indices, n, block: not flaw(indices, n, block, [WRAPPED]),
    ),
    fault(
        NOT_OVERLAPPING,
        "Blocks start only at multiples of their length: a valid bootstrap, but not the moving-block one.",
        lambda indices, n, block: not flaw(indices, n, block, [NOT_OVERLAPPING]),
    ),
    fault(
        "last-block-not-cut",
        "The last block is not cut to fit, so the rows are longer than n.",
        runs,
        shape=lambda n, block, rows: (rows, ceil(n / block) * block),
    ),
    fault(
        "replicates-identical",
        "Every replicate is the same, as when the generator is seeded again for each.",
        lambda indices, n, block: runs(indices, n, block) and (indices == indices[0]).all(),
    ),
]
