"""The compiled trainer, which tests hold to the autograd one, and two ways to use a second core."""

import gc
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Future
from contextlib import contextmanager
from functools import partial
from signal import SIG_IGN, SIGINT, signal
from typing import TypeVar

from joblib import Parallel, cpu_count, delayed
from joblib.externals.loky import ProcessPoolExecutor

Item = TypeVar("Item")
Result = TypeVar("Result")


def in_threads(work: Callable[[Item], Result], items: Sequence[Item]) -> Iterator[Result]:
    """`work` on each item, in order, on all cores. The kernel releases the interpreter's lock."""
    parallel = Parallel(max(1, min(len(items), cpu_count())), backend="threading", return_as="generator")
    return parallel(delayed(work)(item) for item in items)


def _as_worker() -> None:
    signal(SIGINT, SIG_IGN)  # Ctrl-C is the parent's to report
    gc.disable()  # it is short-lived, and most of its work is importing


@contextmanager
def head_start(
    jobs: list[Callable[[], Result]], worthwhile: bool
) -> Iterator[Sequence[Callable[[], Result]]]:
    """Stand-ins for jobs that hold the interpreter's lock, which a second process starts on, last first.

    Calling one waits for its result, or does the job here if that process has not yet begun it.
    """
    if not (worthwhile and cpu_count() > 1):
        yield jobs
        return

    def collect(job: Callable[[], Result], future: Future[Result]) -> Result:
        return job() if future.cancel() else future.result()

    worker = ProcessPoolExecutor(1, initializer=_as_worker, env={"OPENBLAS_NUM_THREADS": "1"})
    futures = [worker.submit(job) for job in reversed(jobs)][::-1]
    try:
        yield [partial(collect, job, future) for job, future in zip(jobs, futures)]
    finally:
        for future in futures:
            future.cancel()
        worker.shutdown()
