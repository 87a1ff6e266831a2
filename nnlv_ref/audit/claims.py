"""One claim, under each of its readings, as an entry of the result."""

import shlex
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from nnlv_ref.audit.checks.arithmetic import values
from nnlv_ref.audit.checks.base import Check
from nnlv_ref.audit.datasets import EmptyWindowError
from nnlv_ref.audit.naming import pick
from nnlv_ref.audit.rounding import boxes
from nnlv_ref.audit.scope import Scope
from nnlv_ref.audit.sections import Claim
from nnlv_ref.audit.spec import Spec
from nnlv_ref.audit.verdicts import FAVOUR, NotCheckableError, Outcome, show_ranges


@dataclass(frozen=True)
class Options:
    """The options of `nnlv audit`. `data` replaces data sets by name."""

    quick: bool = False
    claims: Sequence[str] = ()
    data: dict[str, Path] = field(default_factory=dict)
    original: bool = False
    seed: int = 0


def judge(
    spec: Spec, claim: Claim, checks: dict[str, Check], scope: Scope, options: Options
) -> tuple[dict[str, Any], Sequence[dict[str, Any]]]:
    """The claim's entry, and the figures of the reading that is judged."""
    scopes = {name: replace(scope, model=check.model, data=check.data) for name, check in checks.items()}
    outcomes = {name: _outcome(check, scopes[name]) for name, check in checks.items()}
    kindest = min(outcomes, key=lambda name: FAVOUR.index(outcomes[name].verdict))
    judged = claim.reading if claim.judged == "first" else kindest
    outcome, replaced = outcomes[judged], bool(scope.touched & set(options.data))
    command = [
        "nnlv",
        "audit",
        spec.name,
        "--claim",
        claim.id,
        *(f"--data={k}={v}" for k, v in options.data.items() if k in spec.inputs.data),
    ]
    command += ["--original"] * (options.original and len(command) > 5) + [f"--seed={options.seed}"] * bool(
        options.seed
    )
    readings = [
        {"name": name, "verdict": o.verdict, "reason": o.reason, "judged": name == judged}
        for name, o in outcomes.items()
    ]
    entry = {
        "id": claim.id,
        "paper": spec.inputs.paper.id,
        "where": claim.where,
        "statement": claim.statement,
        "check": claim.check,
        "verdict": outcome.verdict,
        "published": outcome.published,
        "computed": outcome.computed,
        "shown": outcome.shown,
        "reason": outcome.reason,
        "evidence": outcome.evidence,
        "notes": [*outcome.notes, *_context(claim, scopes[judged])],
        "readings": readings if len(readings) > 1 else [],
        "expect": claim.expect,
        "changed": claim.expect not in (None, outcome.verdict),
        "uses_replaced_data": replaced,
        "finding": claim.finding,
        "conclusion": None,
        "command": shlex.join(command),
    }
    return entry, outcome.charts


def _outcome(check: Check, scope: Scope) -> Outcome:
    if check.model is not None:
        scope.model_name()
    if check.data is not None:
        pick(scope.inputs.data, check.data, "data set")
    try:
        return check.judge(scope)
    except NotCheckableError as missing:
        return Outcome("not_checkable", str(missing))
    except np.linalg.LinAlgError:
        return Outcome(
            "not_checkable", "Within the rounding of the inputs, the system is singular or overflows."
        )


def _context(claim: Claim, scope: Scope) -> list[str]:
    """Numbers that help a reader and decide nothing. One that these data cannot give is left out."""
    notes = []
    for label, expression in claim.context.items():
        with suppress(EmptyWindowError, NotCheckableError, np.linalg.LinAlgError):
            found = [box.centre for box in boxes(partial(values, [expression]), scope)]
            notes.append(f"{label}: {show_ranges([(np.min(found), np.max(found))], 3)}.")
    return notes
