"""One claim, under each of its readings, as an entry of the result."""

import shlex
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from nnlv_ref.audit.charts import Chart
from nnlv_ref.audit.checks.base import Check
from nnlv_ref.audit.datasets import MissingRowsError, Series
from nnlv_ref.audit.naming import pick
from nnlv_ref.audit.rounding import boxes
from nnlv_ref.audit.scope import Scope
from nnlv_ref.audit.sections import Claim
from nnlv_ref.audit.spec import Spec
from nnlv_ref.audit.verdicts import FAVOUR, NotCheckableError, Outcome, show_ranges
from nnlv_ref.audit.vocabulary import calculate
from nnlv_ref.errors import blame


@dataclass(frozen=True)
class Options:
    """The options of `nnlv audit`. `data` replaces data sets by name."""

    quick: bool = False
    claims: Sequence[str] = ()
    data: dict[str, Path] = field(default_factory=dict)
    original: bool = False
    seed: int = 0


@dataclass(frozen=True)
class Task:
    """A claim to judge, with its check under each reading."""

    spec: Spec
    scope: Scope
    claim: Claim
    checks: dict[str, Check]

    @property
    def place(self) -> str:
        return f"{self.spec.path}: claim {self.claim.id}"

    @property
    def trains(self) -> bool:
        return any(check.trains for check in self.checks.values())

    def forecasts(self) -> list[tuple[Scope, str, Series]]:
        """The ARIMA forecasts that its checks mention. This only schedules work: a slip is harmless."""
        with blame(self.place):
            return [
                (self.scope, name, series)
                for check in self.checks.values()
                for name, baseline in self.spec.inputs.baselines.items()
                if baseline.method == "arima" and f"'{name}'" in repr(check).replace("\\", "")
                for series in replace(self.scope, data=check.data).dataset().readings
            ]


def judge(task: Task, options: Options) -> tuple[dict[str, Any], list[Chart]]:
    """The claim's entry, and the figures of the reading that is judged."""
    claim, paper, scope = task.claim, task.spec.inputs.paper.id, replace(task.scope, touched=set())
    scopes = {name: replace(scope, model=check.model, data=check.data) for name, check in task.checks.items()}
    with blame(task.place):
        outcomes = {name: _outcome(check, scopes[name]) for name, check in task.checks.items()}
        kindest = min(outcomes, key=lambda name: FAVOUR.index(outcomes[name].verdict))
        judged = claim.reading if claim.judged == "first" else kindest
        outcome, replaced = outcomes[judged], scope.uses_replaced_data
        context = _context(claim, scopes[judged])
    readings = [
        {"name": name, "verdict": other.verdict, "reason": other.reason, "judged": name == judged}
        for name, other in outcomes.items()
    ]
    entry = {
        "id": claim.id,
        "paper": paper,
        "where": claim.where,
        "statement": claim.statement,
        "check": claim.check,
        "verdict": outcome.verdict,
        "published": outcome.published,
        "computed": outcome.computed,
        "shown": outcome.shown,
        "reason": outcome.reason,
        "evidence": outcome.evidence,
        "notes": [*outcome.notes, *context],
        "readings": readings if len(readings) > 1 else [],
        "expect": claim.expect,
        "changed": claim.expect not in (None, outcome.verdict),
        "uses_replaced_data": replaced,
        "finding": claim.finding,
        "command": _command(task, options),
    }
    return entry, [
        chart | {"name": f"{claim.id}-{chart['name']}", "paper": paper} for chart in outcome.charts
    ]


def _outcome(check: Check, scope: Scope) -> Outcome:
    if check.model is not None:
        scope.model_name()
    if check.data is not None:
        pick(scope.inputs.data, check.data, "data set")
    try:
        return check.judge(scope)
    except NotCheckableError as missing:
        return Outcome("not_checkable", str(missing))
    except MissingRowsError as missing:
        if not scope.uses_replaced_data:
            raise
        return Outcome("not_checkable", f"In the file given, {missing}.")
    except np.linalg.LinAlgError:
        return Outcome("not_checkable", "Within the inputs' rounding, the system is singular or overflows.")


def _context(claim: Claim, scope: Scope) -> list[str]:
    """Numbers that help a reader and decide nothing. One that these data cannot give is left out."""
    notes = []
    for label, expression in claim.context.items():
        with suppress(MissingRowsError, NotCheckableError, np.linalg.LinAlgError):
            found = [box.centre for box in boxes(partial(calculate, [expression]), scope)]
            notes.append(f"{label}: {show_ranges([(np.min(found), np.max(found))], 3)}.")
    return notes


def _command(task: Task, options: Options) -> str:
    """The command that reruns this claim alone."""
    words = ["nnlv", "audit", task.spec.name, "--claim", task.claim.id]
    data = [f"--data={name}={path}" for name, path in options.data.items() if name in task.spec.inputs.data]
    words += [*data, "--original"] if data and options.original else data
    return shlex.join([*words, f"--seed={options.seed}"] if options.seed else words)
