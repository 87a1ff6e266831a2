"""The order in which claims are judged: those that train networks run behind the rest, on other threads."""

import sys
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

import numpy as np

from nnlv_ref.audit.checks.base import Check
from nnlv_ref.audit.claims import Judgement, judge
from nnlv_ref.audit.loading import Spec
from nnlv_ref.audit.spec.sections import Claim
from nnlv_ref.audit.study import Study

Watch = Callable[[Iterable[Any], str, int], Iterable[Any]]  # items, description, total

AT_ONCE = 2  # claims that train: while one is busy in Python, the other's compiled training fills the cores
SWITCH_INTERVAL = 2e-4  # seconds. At the usual 5 ms, a training would wait longer for Python than it runs


@dataclass(frozen=True, eq=False)
class Task:
    """A claim to judge, with its check under each reading."""

    claim: Claim
    checks: dict[str, Check]
    spec: Spec
    study: Study

    @property
    def trains(self) -> bool:
        return any(check.trains for check in self.checks.values())


def judge_all(tasks: Sequence[Task], specs: Sequence[Spec], watch: Watch) -> dict[str, Judgement]:
    """Each claim's judgement. A spec's mistakes are raised together, without waiting for any training."""
    judged = {}
    slow = [task for task in tasks if task.trains and not any(spec.mistakes.lines for spec in specs)]
    with _background(slow) as pool:
        futures = {task: pool.submit(_judge, task) for task in slow}
        for task in (task for task in tasks if not task.trains):
            with task.spec.mistakes.noted():
                judged[task.claim.id] = _judge(task)
        _refuse_mistakes(specs)
        for task in watch(slow, "Training networks", len(slow)) if slow else []:
            with task.spec.mistakes.noted():
                judged[task.claim.id] = futures[task].result()
    _refuse_mistakes(specs)
    return judged


@np.errstate(all="ignore")  # each thread has its own
def _judge(task: Task) -> Judgement:
    return judge(task.claim, task.checks, task.spec, task.study)


def _refuse_mistakes(specs: Sequence[Spec]) -> None:
    for spec in specs:
        spec.mistakes.refuse(spec.path)


@contextmanager
def _background(tasks: Sequence[Task]) -> Iterator[ThreadPoolExecutor]:
    """Threads for these tasks, whose work ends once we leave, as after a mistake or an interrupt."""
    usual_interval = sys.getswitchinterval()
    sys.setswitchinterval(SWITCH_INTERVAL)
    pool = ThreadPoolExecutor(AT_ONCE)
    try:
        yield pool
    finally:
        for task in tasks:
            task.study.stopped.set()
        pool.shutdown(cancel_futures=True)
        sys.setswitchinterval(usual_interval)
