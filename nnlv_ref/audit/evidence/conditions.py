"""Claims with no digits, such as "stable" or "a < b": margins that must lie in a target."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np

from nnlv_ref.audit.evidence.box import extent, response
from nnlv_ref.audit.evidence.causes import altered_problems
from nnlv_ref.audit.evidence.enclosures import exclude, finite_runs, prove, restarts, spread
from nnlv_ref.audit.evidence.kinds import Evidence, Sample, Undecided, Witness
from nnlv_ref.audit.evidence.question import Proof, Target
from nnlv_ref.audit.evidence.suggestions import require_bearing
from nnlv_ref.audit.problem import Problem, Quantity
from nnlv_ref.audit.reasons import matching_reading, sentences
from nnlv_ref.audit.study import Study
from nnlv_ref.support.text import counted


@dataclass(frozen=True)
class Conditions:
    """`margins` must meet `target`, all at once."""

    margins: Quantity
    target: Target
    proof: Proof | None = None

    def hold(self, problem: Problem) -> bool:
        return bool(self.target.met(self.margins.at(problem)))

    def failures(self) -> Iterator[Target]:
        """Each way to fail, as a target of its own."""
        low, high = self.target.low, self.target.high
        anything = np.full(len(low), np.inf)
        for this in np.eye(len(low), dtype=bool):
            if np.isfinite(low[this]):
                yield Target(-anything, np.where(this, low, anything))
            if np.isfinite(high[this]):
                yield Target(np.where(this, high, -anything), anything)


def weigh(
    conditions: Conditions, problems: Sequence[Problem], study: Study, explanations: Sequence[str] = ()
) -> Evidence:
    """The evidence on conditions. Its reason continues a sentence that says what was found as printed."""
    dependencies = conditions.margins.dependencies
    require_bearing(explanations, set(altered_problems(dependencies, problems[0])))
    if dependencies.is_unrepeatable or dependencies.optimiser:
        evidence = _over_runs(conditions, problems)
    elif holding := [problem for problem in problems if conditions.hold(problem)]:
        return _for_every_rounding(conditions, holding[0])
    else:
        evidence = _for_no_rounding(conditions, problems)
    if isinstance(evidence, Witness) or (isinstance(evidence, Sample) and evidence.inside):
        return evidence
    return _explained(conditions, problems, study, explanations, evidence)


def _for_every_rounding(conditions: Conditions, problem: Problem) -> Evidence:
    digits = problem.conventions.rounded_digits[0]
    details = {"thanks_to_rounding": False} | ({"data_reading": problem.name} if problem.name else {})
    proved = all(prove(conditions.proof, problem, digits, failure) for failure in conditions.failures())
    if not proved:
        at_rounding = response(conditions.margins, problem, digits)
        ranges = extent(at_rounding, conditions.target)
        if not (conditions.target.met(ranges.T).all() and conditions.target.met(at_rounding.probes[1]).all()):
            return Undecided(
                "It holds as printed, but the test is too weak: within rounding, so does the opposite."
            )
    reason = sentences("It holds, whatever the rounding.", matching_reading(problem.name))
    return Witness(reason, details=details, rigorous=proved)


def _for_no_rounding(conditions: Conditions, problems: Sequence[Problem]) -> Evidence:
    finite_runs(conditions.margins.then(lambda margins: np.where(np.isnan(margins), np.nan, 0)), problems)
    found = exclude(conditions.margins, conditions.proof, problems, conditions.target)
    doubt = "It fails as printed, but we cannot rule out that rounding or a solver decides it."
    return found or Undecided(doubt)


def _over_runs(conditions: Conditions, problems: Sequence[Problem]) -> Evidence:
    margins = conditions.margins
    rebuilt = margins.dependencies.rebuilt
    runs = problems if rebuilt else [run for problem in problems for run in restarts(margins, problem)]
    held = [conditions.hold(run) for run in runs]
    reason = f"It holds in {sum(held)} of {counted(len(runs), 'run')} of the optimiser"
    details: dict[str, object] = {"runs": len(runs)}
    if rebuilt:
        alone = "holds" if held[0] else "fails"
        outcome = f"holds in {sum(held)} of {len(runs)} readings" if len(runs) > 1 else alone
        reason = f"On data that are not the authors' own, it {outcome}"
        details["data_readings"] = {run.name or "all rows": ok for run, ok in zip(runs, held)}
    if any(held):
        return Sample(f"{reason}.", True, details=details)
    _, outer = spread(margins, finite_runs(margins, problems), conditions.target, 0.0)
    if conditions.target.overlaps(outer).all():
        return Undecided(f"{reason}, but it fails by too little to rule out.", details=details)
    return Sample(f"{reason}.", False, details=details)


def _explained(
    conditions: Conditions,
    problems: Sequence[Problem],
    study: Study,
    causes: Sequence[str],
    as_stated: Evidence,
) -> Evidence:
    """With no digits of its own, a claim can be explained only by a cause that another claim's establish."""
    dependencies = conditions.margins.dependencies
    for cause in causes:
        for problem in problems:
            text, altered = altered_problems(dependencies, problem)[cause]
            if conditions.hold(altered) and study.establishes(cause, dependencies.models):
                reason = f"{as_stated.reason} {text}, which gives another claim's digits, it holds."
                explanation = {"name": cause, "text": text, "value": conditions.margins.at(altered)}
                details = {**as_stated.details, "explanation": explanation}
                return Witness(reason, cause, details=details, rigorous=as_stated.rigorous)
    unmet = " No claim's digits establish an explanation under which it holds." if causes else ""
    return replace(as_stated, reason=as_stated.reason + unmet)
