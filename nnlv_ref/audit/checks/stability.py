"""Checks of stability: an equilibrium's kind, and how many equilibria are stable."""

from dataclasses import replace
from typing import Annotated, Literal

import numpy as np
from pydantic import AfterValidator

from nnlv_ref.audit.checks.attraction import attracts_every_start, limit_cycle
from nnlv_ref.audit.checks.base import OfDigits
from nnlv_ref.audit.checks.equilibria import AtEquilibrium, where
from nnlv_ref.audit.checks.equilibrium_kinds import conditions_of, rates, traits_of
from nnlv_ref.audit.errors import NotCheckableError
from nnlv_ref.audit.evidence.causes import CauseId
from nnlv_ref.audit.evidence.comparison import compare
from nnlv_ref.audit.evidence.conditions import weigh
from nnlv_ref.audit.evidence.kinds import Assessment, Enclosure, Evidence, Undecided, Witness
from nnlv_ref.audit.evidence.question import Question
from nnlv_ref.audit.problem import Problem
from nnlv_ref.audit.quantities.equilibria import Equilibrium, all_equilibria
from nnlv_ref.audit.quantities.scenarios import scenario
from nnlv_ref.audit.quantity import Dependencies, Quantity, choosing
from nnlv_ref.audit.spec.printed import Numbers
from nnlv_ref.audit.study import Study
from nnlv_ref.audit.words import listed, show
from nnlv_ref.stability import kind
from nnlv_ref.support.arrays import Array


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

    def locally(self, point: Equilibrium, traits: set[str], study: Study) -> Assessment:
        dependencies = (
            point.dependencies | choosing("among") if point.face and point.absent else point.dependencies
        )
        problems = study.problems(dependencies)
        among_present = problems[0].conventions.get("among") == "present"
        values = point.modes(point.jacobian(problems[0]), among_present)[0]
        if np.isnan(values).any():
            raise NotCheckableError(f"{where(point)} The equations have no derivative there.")
        found = kind(rates(point, values))
        conditions = conditions_of(point, traits, among_present, problems[0])
        evidence: Evidence
        if found == "non-hyperbolic" and not conditions.hold(problems[0]):
            evidence = Undecided("One of them neither grows nor decays, so they cannot decide.")
        elif point.model.discrete and "focus" in traits and not values.imag.any() and values.real.min() < 0:
            evidence = Undecided(
                "A negative eigenvalue makes a map oscillate, which some would call a focus."
            )
        elif found == "centre" and traits == {"stable"} and "asymptotic" not in self.kind:
            evidence = Undecided(
                "A centre is stable in Lyapunov's sense, though not asymptotically: say which."
            )
        elif (
            (point.printed < 0).any() and not self.near and not self.scenario and conditions.hold(problems[0])
        ):
            evidence = Undecided(
                "But no population can rest there. If the paper means it, give it as `near`."
            )
        else:
            evidence = weigh(conditions, problems, study, self.explanations)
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


def _invaders(point: Equilibrium, problem: Problem, study: Study) -> list[str]:
    growth = point.invasion_rates(problem)[0].real
    each = [f"{study.species[i]} {show(growth[i], 3)}" for i in point.absent]
    name = "factor" if point.model.discrete else "rate"
    return [f"The invasion {name} of each absent species: {listed(each)}."] if each else []


def _turning(point: Equilibrium, values: Array, found: str) -> list[str]:
    if not found.endswith("focus") or point.model.discrete:
        return []
    fastest = values[values.imag.argmax()]
    period = 2 * np.pi / fastest.imag
    factor = np.exp(fastest.real * period)
    return [
        f"One turn takes {show(period, 3)} units of time, and multiplies a deviation by {show(factor, 2)}."
    ]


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
        assessment = compare(Question(quantity, [printed]), study, self.explanations)
        more_would_mend_it = self.count == "unstable-fraction" or assessment.computed < printed.value
        if isinstance(assessment.evidence, Enclosure) and more_would_mend_it and not model.is_lotka_volterra:
            reason = f"Our search finds {assessment.shown}, and may have missed an equilibrium."
            return replace(assessment, evidence=Undecided(reason))
        return assessment
