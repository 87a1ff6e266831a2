"""Checks of stability: an equilibrium's kind, how many are stable, and what attracts a model's runs."""

from dataclasses import replace
from typing import Annotated, Any, Literal

import numpy as np
from pydantic import AfterValidator

from nnlv_ref.audit.checks.base import AtEquilibrium, Check, OfDigits, where
from nnlv_ref.audit.dynamics.equations import SAME_POINT
from nnlv_ref.audit.dynamics.solvers import ACCURATE, Inputs
from nnlv_ref.audit.evidence.box import Box
from nnlv_ref.audit.evidence.causes import CauseId
from nnlv_ref.audit.evidence.conditions import Conditions, conditions_of, traits_of, weigh
from nnlv_ref.audit.evidence.enclosures import outside
from nnlv_ref.audit.evidence.kinds import (
    Assessment,
    CounterExample,
    Enclosure,
    Evidence,
    Sample,
    Undecided,
    Witness,
)
from nnlv_ref.audit.evidence.question import Question, Target
from nnlv_ref.audit.models import State
from nnlv_ref.audit.problem import Dependencies, Problem, Quantity, choosing
from nnlv_ref.audit.quantities.equilibria import RestPoint, all_equilibria, interior
from nnlv_ref.audit.quantities.long_run import DIVERGED, UNSETTLED, attractors, destinations, find_cycle
from nnlv_ref.audit.quantities.scenarios import Scenario, scenario
from nnlv_ref.audit.reasons import NotCheckableError, listed, show
from nnlv_ref.audit.spec.printed import Numbers
from nnlv_ref.audit.study import Study
from nnlv_ref.stability import kind
from nnlv_ref.support.arrays import Array

STARTS = 1000  # of the usual total, where there are basins to measure
STARTS_OF_EVERY_SCALE = 200
NEARBY = 0.2  # decades: the spread of the first of those
DECADES = 3  # on either side of the equilibrium
ROUNDINGS = 24  # under which a diverging start is run again
BESIDE = 1.1  # times an equilibrium: where a search for its cycle starts
RETURNED = 0.2  # of a push: what may be left of it on a cycle that attracts


def _known(words: str) -> str:
    traits_of(words)
    return words


class Stability(AtEquilibrium):
    """The equilibrium is of this `kind`, `among` all species or those present. A saddle is "unstable"."""

    kind: Annotated[str, AfterValidator(_known)]
    among: Literal["present", "all"] | None = None
    explanations: list[CauseId] = []

    def assess(self, study: Study) -> Assessment:
        traits = traits_of(self.kind)
        if "cycle" in traits:
            run = None if self.scenario is None else scenario(study, self.scenario)
            return replace(limit_cycle(run or self.equilibrium(study), study), published=self.kind)
        if refuted := self.none_near(study):
            return replace(refuted, published=self.kind)
        point = self.equilibrium(study)
        locally = self.locally(point, traits, study)
        if "global" in traits and isinstance(locally.evidence, Witness):
            if self.among == "present" and point.face and point.absent:
                raise NotCheckableError("We test global stability among all species only.")
            return replace(attracts_every_start(point, study), published=self.kind)
        return locally

    def locally(self, point: RestPoint, traits: set[str], study: Study) -> Assessment:
        is_on_an_edge = point.face and point.absent
        dependencies = point.dependencies | choosing("among") if is_on_an_edge else point.dependencies
        problems = study.problems(dependencies)
        among_present = problems[0].conventions.get("among") == "present"
        values = point.modes(point.jacobian(problems[0]), among_present)[0]
        if np.isnan(values).any():
            raise NotCheckableError(f"{where(point)} The equations have no derivative there.")
        found = kind(point.model.as_printed.growth(values) + 1j * values.imag)  # for a map too
        conditions = conditions_of(point, traits, among_present, problems[0])
        holds = conditions.hold(problems[0])
        doubt = ""
        if found == "non-hyperbolic" and not holds:
            doubt = "One of them neither grows nor decays, so they cannot decide."
        elif point.model.discrete and "focus" in traits and not values.imag.any() and values.real.min() < 0:
            doubt = "A negative eigenvalue makes a map oscillate, which some would call a focus."
        elif found == "centre" and traits == {"stable"} and "asymptotic" not in self.kind:
            doubt = "A centre is stable in Lyapunov's sense, though not asymptotically: say which."
        elif holds and (point.printed < 0).any() and not self.near and not self.scenario:
            doubt = "But no population can rest there. If the paper means it, give it as `near`."
        evidence = Undecided(doubt) if doubt else weigh(conditions, problems, study, self.explanations)
        opening = "Among the species present, the" if among_present else "The"
        named = "saddle focus" if found == "saddle" and values.imag.any() else found
        reason = f"{opening} eigenvalues are {show(values)}: {named}. {evidence.reason}"
        return Assessment(
            replace(evidence, reason=reason),
            dependencies,
            published=self.kind,
            computed=np.column_stack([values.real, values.imag]),
            shown=f"{found} among the species present" if among_present else found,
            notes=[where(point), *_invaders(point, problems[0], study), *_turning(point, values, found)],
        )


def _invaders(point: RestPoint, problem: Problem, study: Study) -> list[str]:
    growth = point.invasion_rates(problem)[0].real
    each = [f"{study.species[i]} {show(growth[i], 3)}" for i in point.absent]
    name = "factor" if point.model.discrete else "rate"
    return [f"The invasion {name} of each absent species: {listed(each)}."] if each else []


def _turning(point: RestPoint, values: Array, found: str) -> list[str]:
    if not found.endswith("focus") or point.model.discrete:
        return []
    fastest = values[values.imag.argmax()]
    period = 2 * np.pi / fastest.imag
    factor = show(np.exp(fastest.real * period), 2)
    return [f"One turn takes {show(period, 3)} units of time, and multiplies a deviation by {factor}."]


class StableStates(OfDigits):
    """The printed number `count`s the equilibria with no negative entry: the stable ones, or all.

    Or it is the fraction of them that is unstable. Stability is `among` all species, or those present.
    """

    printed: Numbers
    count: Literal["stable", "all", "unstable-fraction"] = "stable"
    among: Literal["present", "all"] = "all"

    def assess(self, study: Study) -> Assessment:
        model = study.model()
        points = all_equilibria(model, len(study.species))

        def census(problem: Problem) -> Array:
            dynamics = problem.dynamics(model.name)
            counts = np.zeros((2, dynamics.count))
            for point in points:
                allowed = model.domain.holds(point.point(problem)) if model.domain else True
                counts += np.array(point.standing(dynamics, self.among == "present")) & allowed
            feasible, stable = counts[..., None]
            return {"all": feasible, "stable": stable, "unstable-fraction": 1 - stable / feasible}[self.count]

        [printed] = study.printed(self.printed, 1)
        quantity = Quantity(census, Dependencies.of(model) | Dependencies(numerical=True, stepwise=True))
        assessment = self.compare(Question(quantity, [printed]), study)
        more_would_mend_it = self.count == "unstable-fraction" or assessment.computed < printed.value
        if isinstance(assessment.evidence, Enclosure) and more_would_mend_it and not model.is_lotka_volterra:
            reason = f"Our search finds {assessment.shown}, and may have missed an equilibrium."
            return replace(assessment, evidence=Undecided(reason))
        return assessment


def usual_total(study: Study, root: Array) -> float:
    """What the starting states sum to: 1 for shares, or else what the root does."""
    return 1.0 if any(data.shares for data in study.tables.data.values()) else float(np.abs(root).sum())


def _attracts(point: RestPoint, problem: Problem, study: Study) -> list[Evidence]:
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


class Attractor(Check):
    """Every positive start in the model's domain settles at the interior equilibrium."""

    def assess(self, study: Study) -> Assessment:
        model = study.model()
        n = len(study.species)
        inside = [point for point in attractors(model, n) if len(point.face) == n]
        inside.sort(key=lambda point: not point.is_allowed)
        return attracts_every_start(inside[0] if inside else interior(model, n), study)


def attracts_every_start(point: RestPoint, study: Study) -> Assessment:
    """It must be stable, and no start may settle elsewhere, diverge or go round for ever."""
    problem = study.problems(point.dependencies)[0]
    locally = _attracts(point, problem, study)
    if refuted := next((evidence for evidence in locally if isinstance(evidence, Enclosure)), None):
        reason = f"The root ({show(point.printed)}) is not a positive, stable equilibrium."
        evidence = replace(refuted, reason=reason)
        return Assessment(evidence, point.dependencies, computed=0.0, shown="it attracts nothing")
    if not all(isinstance(evidence, Witness) for evidence in locally):
        return Assessment(Undecided("Whether the root is positive and stable depends on the rounding."))

    stable = attractors(point.model, len(study.species))
    others = [other for other in stable if not np.allclose(other.printed, point.printed, SAME_POINT, 0)]
    starts, nearby, drawn = _starts(point, bool(others), study)
    reached = destinations(problem.dynamics(point.model.name), starts, [point, *others])
    rivals = {other: np.mean(reached == k) for k, other in enumerate(others, 1)}
    rivals = {other: share for other, share in rivals.items() if share or other.is_allowed}
    share = np.mean(reached == 0)
    alone = "We find no rival stable equilibrium"
    found: Evidence = Witness(f"{alone}, and {share:.0%} of our starts reach it.")
    if rivals:
        found = _rival(rivals, problem, study)
    elif (reached == DIVERGED).any():
        found = _diverging(starts[reached == DIVERGED], point, problem, study)
    elif (reached == UNSETTLED)[nearby].any():
        found = Undecided(f"{alone}, but only {share:.0%} of our starts reach it in time.")
    notes = [f"We draw {len(starts)} starts, {drawn}."]
    if unsettled := np.mean(reached == UNSETTLED):
        notes.append(f"{unsettled:.1%} of them had not settled in the time simulated.")
    dependencies = point.dependencies | Dependencies(numerical=not rivals, basins=True)
    shown = f"{share:.0%} of starts reach it"
    return Assessment(found, dependencies, computed=share, shown=shown, notes=notes)


def _starts(point: RestPoint, has_rivals: bool, study: Study) -> tuple[Array, Array, str]:
    """Starts, which of them are near enough that they must settle in our time, and how they were drawn."""
    rng = np.random.default_rng(0)
    n = len(point.printed)
    domain = point.model.domain
    if has_rivals and not domain and n > 1:
        total = usual_total(study, point.printed) or 1.0
        words = f"uniformly among the positive states that sum to {show(total, 3)}"
        return total * rng.dirichlet(np.ones(n), STARTS), np.ones(STARTS, bool), words
    widths = np.linspace(NEARBY, DECADES, STARTS_OF_EVERY_SCALE)
    sizes = np.where(point.printed > 0, point.printed, point.printed.max() or 1.0)
    starts = sizes * 10 ** (widths[:, None] * rng.uniform(-1, 1, (len(widths), n)))
    if domain:
        return domain.starts(rng, starts), widths <= 1, "from all over the domain"
    return starts, widths <= 1, f"each species from {10.0**-DECADES:g} to {10**DECADES} times its root"


def _rival(shares: dict[RestPoint, Any], problem: Problem, study: Study) -> Evidence:
    """Another attractor, of those that take these shares of the starts."""
    for rival, share in shares.items():
        parts = _attracts(rival, problem, study)
        if all(isinstance(part, Witness) for part in parts):
            reason = f"({show(rival.printed, 4)}) is stable too, whatever the rounding."
            return CounterExample(
                f"{reason} It attracts {share:.0%} of the starts.",
                details={"counter_example": rival.printed},
                rigorous=rival.is_allowed and all(part.rigorous for part in parts),
            )
    return Undecided("Whether another equilibrium is stable depends on the rounding.")


def _diverging(starts: Array, point: RestPoint, problem: Problem, study: Study) -> Evidence:
    if point.model.domain and point.model.domain.whole:
        return Undecided("Some of our runs drift off the total of 1, so we cannot follow them.")
    box = Box(problem, study.loosest_digits)
    corners = box.corner(np.random.default_rng(0).normal(size=(ROUNDINGS, box.size)))
    dynamics = box.at(corners).dynamics(point.model.name)
    for start in starts[[0, len(starts) // 2, -1]]:
        members = map(dynamics.member, range(dynamics.count))
        if all(destinations(member, start[None], [point], ACCURATE)[0] == DIVERGED for member in members):
            reason = (
                f"From the start ({show(start, 3)}), the model grows without bound, whatever the rounding."
            )
            return CounterExample(reason, details={"counter_example": start})
    return Undecided("Some starts diverge as printed, but not for every rounding of the inputs.")


def limit_cycle(subject: Scenario | RestPoint, study: Study) -> Assessment:
    """Whether a scenario, or a run from beside an equilibrium, reaches a cycle that attracts."""
    model = subject.model
    n = len(study.species)
    if not (model.discrete or model.uses_time) and n <= (2 if model.is_lotka_volterra else 1):
        systems = {1: "a single equation", 2: "a Lotka-Volterra system of two species (Dulac's criterion)"}
        reason = f"Whatever the coefficients, there is no limit cycle in {systems[n]}."
        return Assessment(CounterExample(reason, rigorous=True), shown="no limit cycle")
    run = subject if isinstance(subject, Scenario) else _from_beside(subject)
    problem = study.problems(run.dependencies)[0]
    if cycle := study.once((run, "cycle"), lambda: find_cycle(run)):
        departure = Quantity(cycle.departures, run.dependencies)
        returns = Conditions(departure, Target(np.zeros(1), np.array([RETURNED])))
        shown = f"a cycle of period {show(cycle.length, 4)}"
        found: Evidence = Undecided(f"The run reaches {shown}, but we cannot show that it attracts others.")
        if returns.hold(problem) and isinstance(weigh(returns, [problem], study), Witness):
            found = Witness(f"The run reaches {shown}, and returns to it when pushed, whatever the rounding.")
        return Assessment(found, run.dependencies, computed=cycle.length, shown=shown)
    if isinstance(subject, Scenario):
        end = subject.end()
        if all(isinstance(part, Witness) for part in _attracts(end, problem, study)):
            reason = f"The scenario comes to rest at ({show(end.printed, 4)}), whatever the rounding."
            return Assessment(CounterExample(reason), end.dependencies, shown="no limit cycle")
    elif isinstance(attracts_every_start(subject, study).evidence, Witness):
        state = show(subject.printed, 4)
        reason = f"The equilibrium ({state}) is stable, and all our starts come to rest there."
        return Assessment(Sample(reason, False), subject.dependencies, shown="no limit cycle")
    return Assessment(
        Undecided("We find no regular cycle, and cannot rule one out. Try naming a `scenario`.")
    )


def _from_beside(point: RestPoint) -> Scenario:
    start = State(lambda _: BESIDE * point.printed[None] + NEARBY * (point.printed == 0), {})
    return Scenario(point.model, start, Inputs.constant(point.v))
