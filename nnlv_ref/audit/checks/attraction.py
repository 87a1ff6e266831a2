"""The check that one state attracts every start."""

from dataclasses import replace

import numpy as np

from nnlv_ref.audit.checks.base import Check
from nnlv_ref.audit.checks.equilibrium_kinds import conditions_of
from nnlv_ref.audit.dynamics.solvers import ACCURATE
from nnlv_ref.audit.evidence.box import Box
from nnlv_ref.audit.evidence.conditions import Conditions, weigh
from nnlv_ref.audit.evidence.exclusion import outside
from nnlv_ref.audit.evidence.kinds import Assessment, CounterExample, Enclosure, Evidence, Undecided, Witness
from nnlv_ref.audit.evidence.targets import Target
from nnlv_ref.audit.problem import Problem
from nnlv_ref.audit.quantities.basins import DIVERGED, UNSETTLED, attractors, destinations
from nnlv_ref.audit.quantities.equilibria import Equilibrium, on_faces
from nnlv_ref.audit.quantity import Dependencies, Quantity
from nnlv_ref.audit.study import Study
from nnlv_ref.audit.words import show
from nnlv_ref.support.arrays import Array

STARTS = 1000  # of the usual total, where there are basins to measure
STARTS_OF_EVERY_SCALE = 200
NEARBY = 0.2  # decades: the spread of the first of those
DECADES = 3  # on either side of the equilibrium
ROUNDINGS = 24  # under which a diverging start is run again


def usual_total(study: Study, root: Array) -> float:
    """What the starting states sum to: 1 for shares, or else what the root does."""
    return 1.0 if any(data.shares for data in study.tables.data.values()) else float(np.abs(root).sum())


def _attracts(point: Equilibrium, problem: Problem, study: Study) -> list[Evidence]:
    """The evidence that the equilibrium is positive where its species are present, and that it is stable."""
    present = list(point.face)
    positive = Conditions(
        Quantity(lambda moved: point.point(moved)[:, present], point.dependencies),
        Target(np.zeros(len(present)), np.full(len(present), np.inf)),
        lambda on_intervals, target: outside(point.bounds(on_intervals)[present], target),
    )
    stable = conditions_of(point, {"stable"}, among_present=False, printed=problem)
    needed = [positive, stable] if present else [stable]
    return [weigh(conditions, [problem], study) for conditions in needed]


def _assessment(evidence: Evidence, dependencies: Dependencies, share: float, notes: list[str]) -> Assessment:
    return Assessment(
        evidence, dependencies, computed=share, shown=f"{share:.0%} of starts reach it", notes=notes
    )


class Attractor(Check):
    """Every positive start settles at the interior equilibrium."""

    def assess(self, study: Study) -> Assessment:
        model = study.model()
        n = len(study.species)
        points = attractors(model, n)
        inside = [point for point in points if len(point.face) == n]
        interior = inside[0] if inside else on_faces(model, [tuple(range(n))])
        problem = study.problems(interior.dependencies)[0]
        locally = _attracts(interior, problem, study)
        if refuted := next((evidence for evidence in locally if isinstance(evidence, Enclosure)), None):
            reason = f"The root ({show(interior.printed)}) is not a positive, stable equilibrium."
            evidence = replace(refuted, reason=reason)
            return Assessment(evidence, interior.dependencies, computed=0.0, shown="it attracts nothing")
        if not all(isinstance(evidence, Witness) for evidence in locally):
            return Assessment(Undecided("Whether the root is positive and stable depends on the rounding."))
        if len(points) > 1:
            return _with_rivals(points, problem, study)
        return _from_every_scale(interior, problem, study)


def _with_rivals(points: list[Equilibrium], problem: Problem, study: Study) -> Assessment:
    total = usual_total(study, points[0].printed)
    n = len(study.species)
    starts = total * np.random.default_rng(study.seed).dirichlet(np.ones(n), STARTS)
    reached = destinations(problem.dynamics(points[0].model.name), starts, points)
    notes = [f"We draw {STARTS} starts, uniformly among the positive states that sum to {show(total, 3)}."]
    if lost := np.mean(reached < 0):
        notes.append(f"{lost:.1%} of them had settled nowhere in the time simulated.")
    evidence: Evidence = Undecided("Whether another equilibrium is stable depends on the rounding.")
    for k, rival in enumerate(points[1:], 1):
        parts = _attracts(rival, problem, study)
        if all(isinstance(part, Witness) for part in parts):
            reason = f"({show(rival.printed, 4)}) is stable too, whatever the rounding."
            evidence = CounterExample(
                f"{reason} It attracts {np.mean(reached == k):.0%} of the starts.",
                details={"counter_example": rival.printed},
                rigorous=all(part.rigorous for part in parts),
            )
            break
    return _assessment(evidence, points[0].dependencies, np.mean(reached == 0), notes)


def _from_every_scale(interior: Equilibrium, problem: Problem, study: Study) -> Assessment:
    """No other equilibrium is stable, but a start may still diverge or go round for ever."""
    rng = np.random.default_rng(study.seed)
    widths = np.linspace(NEARBY, DECADES, STARTS_OF_EVERY_SCALE)
    decades = widths[:, None] * rng.uniform(-1, 1, (len(widths), len(interior.printed)))
    starts = interior.printed * 10**decades
    reached = destinations(problem.dynamics(interior.model.name), starts, [interior])
    share = np.mean(reached == 0)
    evidence: Evidence = Witness(f"No other equilibrium is stable, and {share:.0%} of our starts reach it.")
    if (reached == DIVERGED).any():
        evidence = _diverging(starts[reached == DIVERGED], interior, problem, study)
    elif (reached == UNSETTLED)[widths <= 1].any():
        evidence = Undecided(
            f"No other equilibrium is stable, but only {share:.0%} of our starts reach it in time."
        )
    notes = [
        f"We draw {len(starts)} starts, each species from {10.0**-DECADES:g} to {10**DECADES} times its root."
    ]
    if (reached == UNSETTLED).any():
        notes.append(f"{np.mean(reached == UNSETTLED):.0%} had not settled in the time simulated.")
    return _assessment(evidence, interior.dependencies | Dependencies(solver=True), share, notes)


def _diverging(starts: Array, interior: Equilibrium, problem: Problem, study: Study) -> Evidence:
    box = Box(problem, study.loosest_digits)
    corners = box.corner(np.random.default_rng(0).normal(size=(ROUNDINGS, box.size)))
    dynamics = box.at(corners).dynamics(interior.model.name)
    for start in starts[[0, len(starts) // 2, -1]]:
        members = map(dynamics.member, range(dynamics.count))
        each = [destinations(member, start[None], [interior], ACCURATE)[0] for member in members]
        if set(each) == {DIVERGED}:
            reason = (
                f"From the start ({show(start, 3)}), the model grows without bound, whatever the rounding."
            )
            return CounterExample(reason, details={"counter_example": start})
    return Undecided("Some starts diverge as printed, but not for every rounding of the inputs.")
