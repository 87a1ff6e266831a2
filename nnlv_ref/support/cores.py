"""Threads for work that releases the interpreter's lock."""

from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

Item = TypeVar("Item")
Result = TypeVar("Result")


def _cores() -> int:
    """joblib heeds affinity, a container's quota and LOKY_MAX_CPU_COUNT. It is slow to import."""
    from joblib import cpu_count

    return cpu_count()


def in_threads(work: Callable[[Item], Result], items: Sequence[Item]) -> Iterator[Result]:
    """`work` on each item, in order, on all cores."""
    if len(items) <= 1:
        yield from map(work, items)
        return
    with ThreadPoolExecutor(_cores()) as pool:
        yield from pool.map(work, items)
