"""Faults in the block bootstrap: the length of its blocks, and how their starts are chosen.

Generators differ, so no answer can be reproduced. Instead a scheme must hold for every answer, the right
ones too, by the tests that the right scheme has to pass.
"""

from collections.abc import Callable, Iterator
from itertools import product
from math import ceil

import numpy as np

from nnlv_ref.guard.cases.case import Case
from nnlv_ref.guard.compare import Seen
from nnlv_ref.guard.faults.mutated import Fault
from nnlv_ref.guard.resampling import NOT_OVERLAPPING, WRAPPED, flaw, from_starts, uneven
from nnlv_ref.support.arrays import Array

KIND = "wrong-blocks"  # the id of a scheme that is no listed fault

Holds = Callable[[Array, int, int], object]  # (indices, n, block)
Shape = Callable[[int, int, int], tuple[int, int]]  # (n, block, replicates)


def _fault(name: str, summary: str, holds: Holds, shape: Shape = lambda n, _, rows: (rows, n)) -> Fault:
    """A scheme whose answers have this shape, and for which something holds."""

    def sign(case: Case, seen: Seen) -> bool:
        indices = seen[case]["result"]
        n, block, rows = (case.args[key] for key in ("n", "block", "replicates"))
        whole = np.isin(indices, np.arange(2 * n)).all()
        return bool(whole and indices.shape == shape(n, block, rows) and holds(indices.astype(int), n, block))

    return Fault(name, ["block_bootstrap"], summary, sign)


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

# Other schemes, in words and in code. The empty words stand for what is right.
_LENGTHS: dict[str, Callable[[int, int], int]] = {
    "": lambda n, block: block,
    "blocks are one point too short": lambda n, block: max(block - 1, 1),
    "blocks are one point too long": lambda n, block: block + 1,
}
_LAST_STARTS: dict[str, Callable[[int, int, int], int]] = {
    "": lambda n, block, length: n - block,
    "starts run up to the last at which such a block fits": lambda n, block, length: n - length,
    "starts run one past the last legal one": lambda n, block, length: n - block + 1,
    "the last two legal starts are never drawn": lambda n, block, length: max(n - block - 2, 0),
    "starts run up to n - 1": lambda n, block, length: n - 1,
    "starts run only up to the number of blocks": lambda n, block, length: ceil(n / block) - 1,
}
_OVERRUNS: dict[str, Callable[[Array, int], Array]] = {
    "": lambda indices, n: indices,
    "indices past the end are clipped to n - 1": lambda indices, n: np.minimum(indices, n - 1),
    "indices past the end wrap round": lambda indices, n: indices % n,
}


def _scheme(length_words: str, last_words: str, overrun_words: str) -> Holds:
    def holds(indices: Array, n: int, block: int) -> bool:
        length = _LENGTHS[length_words](n, block)
        legal = _LAST_STARTS[last_words](n, block, length) + 1
        in_blocks = np.array_equal(indices, _OVERRUNS[overrun_words](from_starts(indices, length), n))
        return in_blocks and not uneven(indices[:, ::length], legal)

    return holds


def _ends_halved(starts: Array, legal: int) -> bool:
    """Joining the two end starts, which are each half as likely as the others, makes all of them even."""
    return starts.max() < legal and (legal < 3 or not uneven(starts % (legal - 1), legal - 1))


def _each_uniform(starts: Array, legal: int) -> bool:
    return not uneven(np.random.RandomState(0).permutation(starts.ravel())[:, None], legal)


def _last_block_padded(indices: Array, n: int, block: int) -> bool:
    whole = n - n % block
    return _runs(indices[:, :whole], n, block) and not indices[:, whole:].any()


def _distinct(starts: Array, legal: int) -> bool:
    return all(len(set(row[:legal])) == len(row[:legal]) for row in starts.tolist())


_PATTERNS: dict[str, Holds] = {
    "each row is cut to length at its front, not at its end": lambda indices, n, block: (
        not flaw((n - 1 - indices)[:, ::-1], n, block)
    ),
    "each block runs backwards": lambda indices, n, block: _runs(n - 1 - indices, n, block),
    "the last, partial block is not drawn but filled with 0": _last_block_padded,
    "all the blocks of a replicate have one start": _of_starts(lambda starts, _: not np.diff(starts).any()),
    "the blocks of each replicate are sorted by their starts": _of_starts(
        lambda starts, _: (np.diff(starts) >= 0).all()
    ),
    "the first block always starts at 0": _of_starts(lambda starts, _: not starts[:, 0].any()),
    "starts are drawn without replacement within a replicate": _of_starts(_distinct),
    "the starts are uniform, but not independent of each other": _of_starts(_each_uniform),
    "the first and last starts are half as likely as the others, as when a draw is rounded": _of_starts(
        _ends_halved
    ),
    "every start is a multiple of the block length, and they are not all drawn equally often": (
        lambda indices, n, block: _runs(indices, n, block) and not (indices[:, ::block] % block).any()
    ),
    "each replicate's indices are sorted, which breaks up its blocks": lambda indices, n, block: (
        np.diff(indices) >= 0
    ).all(),
}
_SHAPES: dict[str, Shape] = {
    "the result is transposed: a replicate is a column": lambda n, block, rows: (n, rows),
    "there is one replicate too many": lambda n, block, rows: (rows + 1, n),
    "the last, partial block is left out": lambda n, block, rows: (rows, n - n % block),
    "each row is one index too short": lambda n, block, rows: (rows, n - 1),
}


def _suspects() -> Iterator[Fault]:
    """The listed faults and then other schemes, the nearest to the right one first."""
    yield from FAULTS
    for words, shape in _SHAPES.items():
        yield _fault(KIND, f"{words.capitalize()}.", lambda *_: True, shape)
    choices = sorted(product(_LENGTHS, _LAST_STARTS, _OVERRUNS), key=lambda words: sum(map(bool, words)))
    schemes = {"; ".join(filter(None, words)): _scheme(*words) for words in choices[1:]}
    for words, holds in (schemes | _PATTERNS).items():
        yield _fault(KIND, f"{words.capitalize()}.", holds)


def scheme(seen: Seen) -> Fault | None:
    """The first scheme that every answer keeps to."""
    return next((one for one in _suspects() if one.sign and all(one.sign(case, seen) for case in seen)), None)
