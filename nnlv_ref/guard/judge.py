"""One operation's answers -> its entry in check.json."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from nnlv_ref.guard import measurements
from nnlv_ref.guard.answers import Answer
from nnlv_ref.guard.cases.case import Case
from nnlv_ref.guard.compare import Seen, finite, verdict
from nnlv_ref.guard.diagnosis import NO_MATCH, Diagnosis, diagnose
from nnlv_ref.guard.expected import Bar, expected
from nnlv_ref.guard.faults import FAULTS
from nnlv_ref.guard.faults.numbers import OVERWRITTEN
from nnlv_ref.guard.protocol import Malformed, Parts, parts, restore

Outcome = tuple[str, str | None]  # a case's status, and what went wrong


def judge(cases: Sequence[Case], answers: Mapping[str, Answer], bar: Bar, in_python: bool) -> dict[str, Any]:
    """The status, the diagnosis and the evidence for both."""
    with np.errstate(all="ignore"):  # wrong answers overflow
        seen, outcomes = _outcomes(cases, answers, bar)
        by_status = {
            status: [case for case in cases if outcomes[case][0] == status]
            for status in ("failed", "errored", "passed", "unsupported")
        }
        failing = by_status["failed"] + by_status["errored"]
        found = _with_overwriting(diagnose(cases, seen, bar, in_python), by_status["failed"], answers, seen)
        observed = list(measurements.observations(failing, by_status["passed"], seen, bar)) if failing else []
        error, order = measurements.largest_error(cases, seen), measurements.order(cases, seen)
    accuracy = measurements.rounded_up(error) if error else ""

    def entry(case: Case, status: str, message: str | None) -> dict[str, Any]:
        faults = [name for name, explained in found.explains.items() if case in explained]
        return {"id": case.id, "status": status} | ({"message": message, "faults": faults} if message else {})

    return {
        "status": next(status for status, group in by_status.items() if group),
        "diagnosis": found.fault,
        "faults": {name: FAULTS[name].summary.format(accuracy=accuracy) for name in found.explains},
        "observations": found.remarks + observed,
        "observed_order": order,
        "largest_error": error,
        "counts": {status: len(group) for status, group in by_status.items()},
        "cases": [entry(case, *outcome) for case, outcome in outcomes.items()],
    }


def _with_overwriting(
    found: Diagnosis, failed: Sequence[Case], answers: Mapping[str, Answer], seen: Seen
) -> Diagnosis:
    """Add what the numbers do not show: arguments that were overwritten, and results that were not arrays."""
    if not found.fault and not found.remarks and any(case.name not in seen for case in failed):
        found = Diagnosis(remarks=[NO_MATCH])
    overwriting = {case for case in failed if answers[case.id].changed}
    if not overwriting:
        return found
    main = found.fault or (None if found.remarks else OVERWRITTEN.id)
    return Diagnosis(main, found.explains | {OVERWRITTEN.id: overwriting}, found.remarks)


def _outcomes(
    cases: Sequence[Case], answers: Mapping[str, Answer], bar: Bar
) -> tuple[Seen, dict[Case, Outcome]]:
    seen: dict[str, Parts] = {}
    settled: dict[Case, Outcome] = {}
    for case in cases:
        answer = answers[case.id]
        # Refusing data that leave coefficients open is sound, whether by an error or by R's NA.
        if answer.declined or (answer.raised and case.undetermined):
            settled[case] = "unsupported", None
        elif answer.error:
            settled[case] = "errored", answer.error
        else:
            try:
                found = restore(parts(case.op, answer.result), expected(case))
            except Malformed as error:
                settled[case] = "failed", str(error)
                continue
            if case.undetermined and not finite(found):
                settled[case] = "unsupported", None
            else:
                seen[case.name] = found

    def compared(case: Case) -> Outcome:
        changed = answers[case.id].changed
        message = verdict(case, seen, bar) or (changed and f"the call overwrote {' and '.join(changed)}")
        return ("failed", message) if message else ("passed", None)

    return seen, {case: settled.get(case) or compared(case) for case in cases}
