"""Claims with no digits, such as "stable" or "a < b": margins that must lie in a target."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import filterfalse, product
from typing import Any

import numpy as np

from nnlv_ref.audit.dynamics.lotka_volterra import Discs
from nnlv_ref.audit.evidence.box import extent, response
from nnlv_ref.audit.evidence.causes import altered_problems
from nnlv_ref.audit.evidence.enclosures import exclude, finite_runs, prove, restarts, spread
from nnlv_ref.audit.evidence.kinds import Evidence, Sample, Undecided, Witness
from nnlv_ref.audit.evidence.question import Proof, Target
from nnlv_ref.audit.evidence.suggestions import require_bearing
from nnlv_ref.audit.problem import Problem, Quantity
from nnlv_ref.audit.quantities.equilibria import RestPoint
from nnlv_ref.audit.reasons import matching_reading, sentences
from nnlv_ref.audit.study import Study
from nnlv_ref.stability import NEGLIGIBLE
from nnlv_ref.support.arrays import Array
from nnlv_ref.support.messages import counted

_TRAITS = {
    "stable": ["stable", "sink", "attractor", "attracting"],
    "unstable": ["unstable", "repelling"],
    "source": ["source", "repeller", "repellor"],
    "saddle": ["saddle"],
    "node": ["node", "nodal"],
    "focus": ["focus", "spiral"],
    "centre": ["centre", "center", "neutral", "neutrally", "marginally"],
    "global": ["globally", "global"],
    "cycle": ["limit", "cycle"],
}
_MEANINGS = {word: trait for trait, words in _TRAITS.items() for word in words}
_IDLE_WORDS = re.compile(r"an?|asymptotic(ally)?|local(ly)?|linearly|fixed|point|equilibrium")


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
    margins = conditions.margins
    dependencies = margins.dependencies
    require_bearing(explanations, set(altered_problems(dependencies, problems[0])))
    if dependencies.is_unrepeatable or dependencies.optimiser:
        evidence = _over_runs(conditions, problems)
    elif holding := [problem for problem in problems if conditions.hold(problem)]:
        return _for_every_rounding(conditions, holding[0])
    else:
        finite_runs(margins.then(lambda values: np.where(np.isnan(values), np.nan, 0)), problems)
        doubt = "It fails as printed, but we cannot rule out that rounding or a solver decides it."
        evidence = exclude(margins, conditions.proof, problems, conditions.target) or Undecided(doubt)
    if not explanations or (isinstance(evidence, Sample) and evidence.inside):
        return evidence

    # With no digits of its own, a claim can be explained only by a cause that another claim's establish.
    for cause, problem in product(explanations, problems):
        text, altered = altered_problems(dependencies, problem)[cause]
        if conditions.hold(altered) and study.establishes(cause, dependencies.models):
            reason = f"{evidence.reason} {text}, which gives another claim's digits, it holds."
            explanation = {"name": cause, "text": text, "value": margins.at(altered)}
            details = {**evidence.details, "explanation": explanation}
            return Witness(reason, cause, details=details, rigorous=evidence.rigorous)
    unmet = "No claim's digits establish an explanation under which it holds."
    return replace(evidence, reason=f"{evidence.reason} {unmet}")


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


def traits_of(kind: str) -> set[str]:
    """What a paper's words for an equilibrium assert."""
    words = set(filterfalse(_IDLE_WORDS.fullmatch, re.split(r"[\s\-\N{EN DASH}]+", kind.lower().strip())))
    if not words or words - set(_MEANINGS):
        raise ValueError(f"{kind!r} is not a kind of equilibrium; its words may be: {', '.join(_MEANINGS)}")
    traits = {_MEANINGS[word] for word in words}
    if {"saddle", "node"} <= traits:
        raise ValueError("a saddle-node is a bifurcation, which rounded numbers cannot show")
    if "cycle" in traits and not ({"limit", "cycle"} <= words and traits <= {"cycle", "stable"}):
        raise ValueError(
            'of cycles, we can test "limit cycle" or "stable limit cycle"; closed orbits are a "centre"'
        )
    if "global" in traits and not ("stable" in traits and traits <= {"global", "stable", "node", "focus"}):
        raise ValueError('"globally" goes with "stable"')
    return traits - {"stable"} if "centre" in traits else traits


def _discriminant(values: Array) -> Array:
    """Positive if two of the values (m, n) are a complex pair, and smooth as they turn real."""
    if values.shape[1] < 2:
        return -(np.abs(values[:, 0]) ** 2) - 1
    gaps = np.diff(np.sort(values.real), axis=1).min(axis=1)
    turning = np.abs(values.imag).max(axis=1)
    return np.where(turning > 0, turning**2, -((gaps / 2) ** 2))


def _measures(point: RestPoint, values: Array) -> dict[str, Array]:
    """The functions (m) of eigenvalues (m, n) whose signs give the kind of an equilibrium."""
    growth = point.model.as_printed.growth(values)
    return {
        "fastest growth": growth.max(axis=1),
        "fastest decay": -growth.min(axis=1),
        "one sign": np.maximum(growth.min(axis=1), -growth.max(axis=1)),
        "not neutral": np.abs(growth).max(axis=1),
        "turning": _discriminant(values),
    }


def _bounds(discs: Discs) -> dict[str, Any]:
    """The lowest and highest of each of those, for eigenvalues in these discs."""
    growth, decay = ((bounds.low, bounds.high) for bounds in map(discs.largest_real_part, (1, -1)))
    least_speed = (np.abs(discs.centres.imag) - discs.radii).max()
    turning = {True: (least_speed**2, np.inf), False: (-np.inf, 0.0), None: (-np.inf, np.inf)}
    return {
        "fastest growth": growth,
        "fastest decay": decay,
        "one sign": -np.minimum(growth, decay)[::-1],
        "not neutral": (max(growth[0], decay[0]), np.inf),
        "turning": turning[discs.turning],
    }


# The ends of each condition, in units of what is negligible.
_POSITIVE = (1, np.inf)
_NEGATIVE = (-np.inf, -1)
_ZERO = (-1, 1)
_NOT_POSITIVE = (-np.inf, 1)
_CONDITIONS: dict[str, list[tuple[str, tuple[float, float]]]] = {
    "stable": [("fastest growth", _NEGATIVE)],
    "unstable": [("fastest growth", _POSITIVE)],
    "source": [("fastest decay", _NEGATIVE)],
    "saddle": [("fastest growth", _POSITIVE), ("fastest decay", _POSITIVE)],
    "node": [("turning", _NOT_POSITIVE), ("one sign", _POSITIVE)],
    "focus": [("turning", _POSITIVE), ("not neutral", _POSITIVE)],
    "centre": [("fastest growth", _ZERO), ("fastest decay", _ZERO), ("turning", _POSITIVE)],
}


def conditions_of(point: RestPoint, traits: set[str], among_present: bool, printed: Problem) -> Conditions:
    """The conditions under which the equilibrium has all those traits."""
    names, ends = zip(*(needed for trait in sorted(traits - {"global"}) for needed in _CONDITIONS[trait]))
    negligible = NEGLIGIBLE * np.abs(point.modes(point.jacobian(printed), among_present)).max()
    low, high = np.transpose(ends) * negligible ** np.where(np.equal(names, "turning"), 2, 1)

    def margins(problem: Problem) -> Array:
        measures = _measures(point, point.modes(point.jacobian(problem), among_present))
        return np.stack([measures[name] for name in names], axis=1)

    def by_discs(problem: Problem, target: Target) -> str | None:
        discs = point.discs(problem, among_present)
        ranges = np.array([_bounds(discs)[name] for name in names])
        return None if target.overlaps(ranges).all() else str(discs)

    return Conditions(Quantity(margins, point.dependencies), Target(low, high), by_discs)
