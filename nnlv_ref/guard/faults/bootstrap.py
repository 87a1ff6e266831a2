"""Faults in the block bootstrap: the length of its blocks, and how their starts are chosen.

Generators differ, so no answer can be reproduced. Instead a scheme must hold for every answer, the right
ones too, by the tests that the right scheme has to pass.
"""

from collections.abc import Callable
from math import ceil

import numpy as np

from nnlv_ref.guard.cases.case import Case
from nnlv_ref.guard.compare import Seen
from nnlv_ref.guard.faults.symptoms import Fault
from nnlv_ref.guard.resampling import NOT_OVERLAPPING, WRAPPED, flaw, from_starts, uneven
from nnlv_ref.support.arrays import Array

KIND = "wrong-blocks"  # the id of a scheme that is no listed fault

Holds = Callable[[Array, int, int], object]  # (indices, n, block)
Shape = Callable[[int, int, int], tuple[int, int]]  # (n, block, replicates)


def _fault(name: str, summary: str, holds: Holds, shape: Shape = lambda n, _, rows: (rows, n)) -> Fault:
    """A scheme whose answers have this shape, and for which something holds."""

    def symptom(case: Case, seen: Seen) -> bool:
        indices = seen[case]["result"]
        n, block, rows = (case.args[key] for key in ("n", "block", "replicates"))
        whole = np.isin(indices, np.arange(2 * n)).all()
        return bool(whole and indices.shape == shape(n, block, rows) and holds(indices.astype(int), n, block))

    return Fault(name, summary, ["block_bootstrap"], symptom)


def _runs(indices: Array, n: int, block: int) -> bool:
    """Whether the rows are made of blocks of consecutive indices, each from 0 to n - 1."""
    return bool(indices.max() < n and (indices == from_starts(indices, block)).all())


def _of_starts(shows: Callable[[Array, int], object]) -> Holds:
    """Right blocks, whose starts (replicates, blocks) among so many legal ones show something."""
    return lambda indices, n, block: _runs(indices, n, block) and shows(indices[:, ::block], n - block + 1)


FAULTS = [
    _fault("seed-ignored", "The seed does not decide the draws.", lambda *answer: not flaw(*answer)),
    _fault(
        "last-start-never-drawn",
        "The last legal start, n - block, is never drawn, so the last point never appears.",
        _of_starts(lambda starts, legal: not uneven(starts, max(legal - 1, 1))),
    ),
    _fault(
        "leading-points-never-drawn",
        "The leading points are never drawn. Starts begin at 0.",
        _of_starts(lambda starts, legal: legal == 1 or starts.min() > 0),
    ),
    _fault(
        "single-points-resampled",
        "Single points are resampled, not blocks, so the order in time is lost.",
        lambda indices, n, block: not flaw(indices, n, 1),
    ),
    _fault(
        "one-based-indices",
        "The indices count from 1. The protocol's count from 0.",
        lambda indices, n, block: not flaw(indices - 1, n, block),
    ),
    _fault(
        WRAPPED,
        "Blocks wrap round the end: the circular bootstrap, valid but not this one.",
        lambda indices, n, block: not flaw(indices, n, block, [WRAPPED]),
    ),
    _fault(
        NOT_OVERLAPPING,
        "Blocks start only at multiples of their length: a valid bootstrap, but not the moving-block one.",
        lambda indices, n, block: not flaw(indices, n, block, [NOT_OVERLAPPING]),
    ),
    _fault(
        "last-block-not-cut",
        "The last block is not cut to fit, so the rows are longer than n.",
        _runs,
        shape=lambda n, block, rows: (rows, ceil(n / block) * block),
    ),
    _fault(
        "replicates-identical",
        "Every replicate is the same, as when the generator is seeded again for each.",
        lambda indices, n, block: _runs(indices, n, block) and (indices == indices[0]).all(),
    ),
]


def _starts_up_to(last: Callable[[int, int], int]) -> Holds:
    """Starts are uniform up to last(n, block), whatever becomes of the indices past the end."""

    def holds(indices: Array, n: int, block: int) -> bool:
        implied = from_starts(indices, block)
        in_blocks = ((indices == implied) | (implied >= n)).all()
        return bool(in_blocks and not uneven(indices[:, ::block], last(n, block) + 1))

    return holds


_OTHER_SCHEMES: dict[str, Holds] = {
    "Starts run one past the last legal one.": _starts_up_to(lambda n, block: n - block + 1),
    "Starts run up to n - 1, instead of n - block.": _starts_up_to(lambda n, block: n - 1),
    "All the blocks of a replicate have one start.": _of_starts(lambda starts, _: not np.diff(starts).any()),
    "The blocks of each replicate are sorted by their starts.": _of_starts(
        lambda starts, _: (np.diff(starts) >= 0).all()
    ),
    "Starts are drawn without replacement within a replicate.": _of_starts(
        lambda starts, legal: np.diff(np.sort(starts[:, :legal])).all()
    ),
    "Every start is a multiple of the block length, and they are not all drawn equally often.": (
        lambda indices, n, block: _runs(indices, n, block) and not (indices[:, ::block] % block).any()
    ),
    "Blocks are one point too short.": lambda indices, n, block: _runs(indices, n, max(block - 1, 1)),
    "Each replicate's indices are sorted.": lambda indices, n, block: (np.diff(indices) >= 0).all(),
    "Blocks are one point too long.": lambda indices, n, block: _runs(indices, n, block + 1),
}
_SUSPECTS = [
    *FAULTS,
    _fault(KIND, "The replicates are columns, not rows.", lambda *_: True, lambda n, block, rows: (n, rows)),
    _fault(KIND, "The last, partial block is left out.", _runs, lambda n, block, rows: (rows, n - n % block)),
    *(_fault(KIND, summary, holds) for summary, holds in _OTHER_SCHEMES.items()),
]


def scheme(seen: Seen) -> Fault | None:
    """The first scheme that every answer keeps to."""
    fitting = (one for one in _SUSPECTS if one.symptom and all(one.symptom(case, seen) for case in seen))
    return next(fitting, None)
