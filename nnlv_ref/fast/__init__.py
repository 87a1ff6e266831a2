"""The compiled trainer. Tests hold it to the autograd one in `nnlv_ref.network`."""

from collections.abc import Callable, Iterator, Sequence
from typing import TypeVar

from joblib import Parallel, cpu_count, delayed

Item = TypeVar("Item")
Result = TypeVar("Result")


def in_threads(work: Callable[[Item], Result], items: Sequence[Item]) -> Iterator[Result]:
    """`work` on each item, in order, on all cores. The kernel releases the interpreter's lock."""
    parallel = Parallel(max(1, min(len(items), cpu_count())), backend="threading", return_as="generator")
    return parallel(delayed(work)(item) for item in items)
