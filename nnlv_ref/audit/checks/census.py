"""The check of how many equilibria a model has, and how many of them are stable."""

from dataclasses import replace
from typing import Literal

import numpy as np

from nnlv_ref.audit.checks.base import OfDigits
from nnlv_ref.audit.evidence.comparison import compare
from nnlv_ref.audit.evidence.kinds import Assessment, Enclosure, Undecided
from nnlv_ref.audit.evidence.question import Question
from nnlv_ref.audit.problem import Problem
from nnlv_ref.audit.quantities.equilibria import all_equilibria
from nnlv_ref.audit.quantity import Dependencies, Quantity
from nnlv_ref.audit.spec.printed import Numbers
from nnlv_ref.audit.study import Study
from nnlv_ref.support.arrays import Array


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
