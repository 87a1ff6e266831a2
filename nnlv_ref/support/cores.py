"""How many cores may be used, and threads for work that releases the interpreter's lock."""

import os
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from threading import current_thread
from typing import TypeVar

from nnlv_ref.support.messages import InputError

Item = TypeVar("Item")
Result = TypeVar("Result")
LIMIT = "LOKY_MAX_CPU_COUNT"


def cores() -> int:
    """The cores that affinity, a container's quota and LOKY_MAX_CPU_COUNT leave us."""
    from joblib import cpu_count  # slow to import

    if not os.environ.get(LIMIT, "").strip():  # CI systems pass a setting that is not set as an empty one
        os.environ.pop(LIMIT, None)
    try:
        return cpu_count()
    except ValueError:
        raise InputError(f"{LIMIT} must be a whole number, not {os.environ[LIMIT]!r}") from None


def in_threads(work: Callable[[Item], Result], items: Sequence[Item]) -> Iterator[Result]:
    """`work` on each item, in order, on all cores. Within such work, the cores are busy already."""
    if len(items) <= 1 or current_thread().name.startswith(__name__):
        yield from map(work, items)
        return
    with ThreadPoolExecutor(cores(), thread_name_prefix=__name__) as pool:
        yield from pool.map(work, items)
