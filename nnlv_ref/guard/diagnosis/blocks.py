"""The bootstrap that code draws: the length and direction of its blocks, and how their starts are chosen.

Generators differ, so no answer can be reproduced. A scheme is held to every answer by the tests that the
right one has to pass.
"""

from collections.abc import Callable, Iterator
from functools import partial
from itertools import product
from math import ceil

import numpy as np

from nnlv_ref.guard.cases.case import Case
from nnlv_ref.guard.compare import Seen, finite
from nnlv_ref.guard.diagnosis.evidence import Suspect
from nnlv_ref.guard.faults.bootstrap import runs
from nnlv_ref.guard.faults.fault import Fault
from nnlv_ref.guard.resampling import ENOUGH, flaw, uneven
from nnlv_ref.support.arrays import Array

KIND = "wrong-blocks"
Holds = Callable[[Array, int, int], object]  # (indices, n, block)
_STANDARD_ERRORS = 4  # by which the mean start must be off, to be called early or late
_LARGEST_INDEX = 2**31

_LENGTHS: dict[str, Callable[[int, int], int]] = {
    "": lambda n, block: block,
    "blocks are one point too short": lambda n, block: max(block - 1, 1),
    "blocks are one point too long": lambda n, block: block + 1,
    "blocks are half as long as asked": lambda n, block: max(block // 2, 1),
    "blocks are twice as long as asked": lambda n, block: 2 * block,
    "`block` is taken as the number of blocks": lambda n, block: max(n // block, 1),
}
_STRIDES = {
    "": 1,
    "each block runs backwards": -1,
    "each block repeats its first point": 0,
    "each block takes every second point": 2,
}
_LAST_STARTS: dict[str, Callable[[int, int, int], int]] = {
    "": lambda n, block, length: n - block,
    "starts run up to the last at which such a block fits": lambda n, block, length: n - length,
    "starts run one past the last legal one": lambda n, block, length: n - block + 1,
    "the last two legal starts are never drawn": lambda n, block, length: max(n - block - 2, 0),
    "starts run up to n - 1": lambda n, block, length: n - 1,
    "starts run only up to block - 1": lambda n, block, length: block - 1,
    "starts run only up to the number of blocks": lambda n, block, length: ceil(n / block) - 1,
}
_OVERRUNS: dict[str, Callable[[Array, int], Array]] = {
    "": lambda indices, n: indices,
    "indices past the end are clipped to n - 1": lambda indices, n: np.minimum(indices, n - 1),
    "indices past the end wrap round": lambda indices, n: indices % n,
}


def _scheme(length_words: str, stride_words: str, last_words: str, overrun_words: str) -> Holds:
    def holds(indices: Array, n: int, block: int) -> bool:
        length = _LENGTHS[length_words](n, block)
        stride = _STRIDES[stride_words]
        columns = np.arange(n)
        implied = indices[:, columns - columns % length] + stride * (columns % length)
        if not np.array_equal(indices, _OVERRUNS[overrun_words](implied, n)):
            return False
        starts = indices[:, ::length] - (length - 1 if stride < 0 else 0)
        legal = _LAST_STARTS[last_words](n, block, length) + 1
        return bool(starts.min() >= 0) and not uneven(starts, legal)

    return holds


def _of_starts(shows: Callable[[Array, int], object]) -> Holds:
    """Right blocks, whose starts (replicates, blocks) among so many legal ones show something."""
    return lambda indices, n, block: runs(indices, n, block) and shows(indices[:, ::block], n - block + 1)


def _ends_halved(starts: Array, legal: int) -> bool:
    """Joining the two end starts, which are each half as likely as the others, makes all of them even."""
    return legal > 2 and starts.max() < legal and not uneven(starts % (legal - 1), legal - 1)


def _each_uniform(starts: Array, legal: int) -> bool:
    return not uneven(np.random.RandomState(0).permutation(starts.ravel())[:, None], legal)


def _distinct(starts: Array, legal: int) -> bool:
    return all(len(set(row[:legal])) == len(row[:legal]) for row in starts.tolist())


def _mean_start(starts: Array, legal: int, side: int) -> bool:
    """Whether the starts lean to one side by several standard errors."""
    lean = side * (starts.mean() - (legal - 1) / 2)
    return bool(starts.size < ENOUGH * legal or lean > _STANDARD_ERRORS * starts.std() / np.sqrt(starts.size))


def _is_sorted_whole(indices: Array, n: int, block: int) -> bool:
    return bool((np.diff(indices) >= 0).all() and indices.min() >= 0 and indices.max() < n)


def _cut_in_front(indices: Array, n: int, block: int) -> bool:
    return not flaw((n - 1 - indices)[:, ::-1], n, block)


def _last_block_padded(indices: Array, n: int, block: int) -> bool:
    whole = n - n % block
    return runs(indices[:, :whole], n, block) and (indices[:, whole:] == 0).all()


_PATTERNS: dict[str, Holds] = {
    "the row is cut to length at its front, not at its end": _cut_in_front,
    "the last, partial block is not drawn but filled with 0": _last_block_padded,
    "all the blocks of a replicate have one start": _of_starts(
        lambda starts, _: (starts == starts[:, :1]).all()
    ),
    "the blocks of each replicate are sorted by their starts": _of_starts(
        lambda starts, _: (np.diff(starts) >= 0).all()
    ),
    "the first block always starts at 0": _of_starts(lambda starts, _: not starts[:, 0].any()),
    "starts are drawn without replacement within a replicate": _of_starts(_distinct),
    "the first and last starts are half as likely as the others, as when a draw is rounded": _of_starts(
        _ends_halved
    ),
    "the starts are uniform, but not independent of each other": _of_starts(_each_uniform),
    "the starts are not uniform: early ones are too likely": _of_starts(partial(_mean_start, side=-1)),
    "the starts are not uniform: late ones are too likely": _of_starts(partial(_mean_start, side=1)),
    "each replicate's indices are sorted, which breaks up its blocks": _is_sorted_whole,
}
# Each takes (indices, n, block, replicates), whatever the shape of the indices.
_SHAPES: dict[str, Callable[[Array, int, int, int], object]] = {
    "the result is transposed: a replicate is a column": lambda x, n, block, rows: (
        x.shape == (n, rows) and not flaw(x.T, n, block)
    ),
    "there is one replicate too few": lambda x, n, block, rows: (
        x.shape == (rows - 1, n) or (rows == 1 and not x.size)
    ),
    "there is one replicate too many": lambda x, n, block, rows: x.shape == (rows + 1, n),
    "the last, partial block is left out, so the rows are shorter than n": lambda x, n, block, rows: (
        x.shape == (rows, n - n % block)
    ),
    "each row is one index too short": lambda x, n, block, rows: x.shape == (rows, n - 1),
    "the result holds the blocks' starts, not their indices": lambda x, n, block, rows: (
        x.shape == (rows, ceil(n / block)) and not uneven(x, n - block + 1)
    ),
}


def _suspect(words: str, holds: Callable[[Array, int, int, int], object]) -> Suspect:
    def sign(case: Case, seen: Seen) -> bool:
        indices = seen[case.name]["result"]
        whole = finite(seen[case.name]) and not (indices % 1).any()
        if not whole or np.abs(indices).max(initial=0) > _LARGEST_INDEX:
            return False
        args = case.args
        try:
            return bool(holds(indices.astype(int), args["n"], args["block"], args["replicates"]))
        except ValueError:  # negative starts cannot be counted
            return False

    return Suspect((Fault(KIND, ["block_bootstrap"], f"{words[0].upper()}{words[1:]}."),), sign=sign)


def _of_right_shape(holds: Holds) -> Callable[[Array, int, int, int], object]:
    return lambda indices, n, block, rows: indices.shape == (rows, n) and holds(indices, n, block)


def suspects() -> Iterator[Suspect]:
    """Other schemes, the nearest to the right one first."""
    yield from (_suspect(words, holds) for words, holds in _SHAPES.items())
    schemes = sorted(
        product(_LENGTHS, _STRIDES, _LAST_STARTS, _OVERRUNS), key=lambda words: sum(map(bool, words))
    )
    for words in schemes[1:]:
        yield _suspect("; ".join(filter(None, words)), _of_right_shape(_scheme(*words)))
    yield from (_suspect(words, _of_right_shape(holds)) for words, holds in _PATTERNS.items())
