"""Checks of expressions: their values and their order; and the claim that cannot be checked."""

from dataclasses import replace
from typing import Any, Literal

import numpy as np

from nnlv_ref.audit.checks.base import Check, OfSeries
from nnlv_ref.audit.checks.equilibria import AtEquilibrium
from nnlv_ref.audit.evidence.causes import CauseId
from nnlv_ref.audit.evidence.comparison import compare
from nnlv_ref.audit.evidence.conditions import Conditions, weigh
from nnlv_ref.audit.evidence.exclusion import by_intervals
from nnlv_ref.audit.evidence.kinds import Assessment, Enclosure, Undecided
from nnlv_ref.audit.evidence.question import Question
from nnlv_ref.audit.evidence.targets import Target
from nnlv_ref.audit.quantities.vocabulary import calculation, require_values
from nnlv_ref.audit.spec.expressions import comparisons
from nnlv_ref.audit.spec.printed import Numbers, Words
from nnlv_ref.audit.study import Study
from nnlv_ref.audit.words import show_ranges
from nnlv_ref.support.arrays import Array
from nnlv_ref.support.errors import InputError

SMALLEST_SIDE = 1e-200  # so that 0 < 0 fails
ROUND_OFF = 1e-12  # relative: the margin within which two sides count as equal


class _OfExpressions(AtEquilibrium, OfSeries):
    extremes: Literal["at-rows", "between-rows"] | None = None


class Value(_OfExpressions):
    """Expressions give the printed numbers. `explanations` names causes, or describes other expressions."""

    expression: Words
    printed: Numbers
    explanations: dict[str, Words] | list[CauseId] = []

    def named_causes(self) -> list[CauseId]:
        return self.explanations if isinstance(self.explanations, list) else []

    def assess(self, study: Study) -> Assessment:
        printed = study.printed(self.printed, len(self.expression))
        point = self.picked(study)
        quantity, remarks = calculation(study, self.expression, point)
        spelt_out = self.explanations if isinstance(self.explanations, dict) else {}
        if any(len(other) != len(printed) for other in spelt_out.values()):
            raise InputError(f"wrong shape: each explanation needs {len(printed)} expressions")
        alternatives = {name: calculation(study, other, point)[0] for name, other in spelt_out.items()}
        for other in alternatives.values():
            quantity = replace(quantity, dependencies=quantity.dependencies | other.dependencies)
        require_values(self.expression, quantity, study.problems(quantity.dependencies)[0])
        one_a_species = len(printed) == len(study.species)
        question = Question(
            quantity,
            printed,
            proof=by_intervals(quantity),
            labels=[(i,) for i in range(len(printed))] if one_a_species else (),
            names=self.expression,
            alternatives=alternatives,
            may_be_rmse=quantity.dependencies.data,
        )
        return replace(compare(question, study, self.named_causes()), notes=remarks)


class Relation(_OfExpressions):
    """Every comparison in `holds` is true, whatever the rounding. A table gives each a label."""

    holds: Words | dict[str, str]
    explanations: list[CauseId] = []

    def assess(self, study: Study) -> Assessment:
        texts = self.holds if isinstance(self.holds, dict) else {text: text for text in self.holds}
        links = [(label, *link) for label, text in texts.items() for link in comparisons(text)]
        if not links:
            raise InputError("`holds` is empty")
        labels, lefts, signs, rights = zip(*links)
        sides, remarks = calculation(study, lefts + rights, self.picked(study))
        problems = study.problems(sides.dependencies)
        require_values(lefts + rights, sides, problems[0])
        directions = np.array([1.0 if sign.startswith(">") else -1.0 for sign in signs])

        def by_how_much(values: Any) -> Any:
            return (values[..., : len(links)] - values[..., len(links) :]) * directions

        values = np.array([sides.at(problem) for problem in problems])
        sizes = np.nan_to_num(np.abs(values), posinf=0).reshape(-1, len(links)).max(axis=0) + SMALLEST_SIDE
        least = np.array([-ROUND_OFF if sign.endswith("=") else ROUND_OFF for sign in signs]) * sizes
        target = Target(least, np.full(len(links), np.inf))
        margins = sides.then(by_how_much)
        proof = by_intervals(margins, "the side said to be greater, less the other,")
        evidence = weigh(Conditions(margins, target, proof), problems, study, self.explanations)

        held = target.holds(by_how_much(values))
        lines = [_line(values[:, k :: len(links)], signs[k], held[:, k]) for k in range(len(links))]
        labelled = [f"{label}: {line}" for label, line in zip(labels, lines)]
        if isinstance(evidence, Enclosure):
            evidence = replace(evidence, reason=f"{labelled[held[0].argmin()]}. {evidence.reason}")
        return Assessment(
            evidence,
            sides.dependencies,
            computed=np.median(by_how_much(values).min(axis=1)),
            shown=f"{held.sum()} of {held.size} comparisons hold" if held.size > 1 else lines[0],
            notes=labelled + remarks,
        )


def _line(sides: Array, sign: str, held: Array) -> str:
    """One comparison in numbers, from its two sides (problems, 2)."""
    left, right = (show_ranges([(side.min(), side.max())], 4) for side in sides.T)
    if held.all():
        return f"{left} {sign} {right}"
    readings = f" in {(~held).sum()} of {len(held)} readings" if len(held) > 1 else ""
    return f"{left} {sign} {right} is false{readings}"


class Missing(Check):
    """The claim needs something that is not available."""

    missing: str
    printed: Numbers | None = None

    def assess(self, study: Study) -> Assessment:
        printed = [number.text for number in study.printed(self.printed or [])]
        return Assessment(Undecided(self.missing), published=printed or None)
