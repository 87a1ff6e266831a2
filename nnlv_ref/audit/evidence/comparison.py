"""Printed numbers against a quantity: a witness if there is one, and otherwise an enclosure."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import Any

import numpy as np

from nnlv_ref.audit.errors import NotCheckableError
from nnlv_ref.audit.evidence.box import Response, response
from nnlv_ref.audit.evidence.causes import Variant
from nnlv_ref.audit.evidence.exclusion import Exclusion, exclude, prove
from nnlv_ref.audit.evidence.explanations import named_variants
from nnlv_ref.audit.evidence.kinds import Assessment, Enclosure, Evidence, Sample, Undecided, Witness
from nnlv_ref.audit.evidence.other_solvers import other_solvers, solved_by
from nnlv_ref.audit.evidence.question import Question
from nnlv_ref.audit.evidence.ranges import over_runs
from nnlv_ref.audit.evidence.suggestions import chance, match, suggest
from nnlv_ref.audit.evidence.targets import Target, extent, hull, span
from nnlv_ref.audit.evidence.witnesses import find_witness
from nnlv_ref.audit.problem import Problem
from nnlv_ref.audit.quantity import Quantity
from nnlv_ref.audit.spec.printed import Digits, values_of
from nnlv_ref.audit.study import Study
from nnlv_ref.audit.words import matching_reading, sentences, show_ranges
from nnlv_ref.support.arrays import Array

SOLVERS_TRIED = 2  # those that come closest
SOLVER_CHANCE = 0.1
NEARLY_ZERO = 0.05  # what a printed 0.0 stands for


def compare(question: Question, study: Study, explanations: Sequence[str] = ()) -> Assessment:
    """The evidence on printed numbers. `explanations` are the causes that the spec names."""
    quantity = question.quantity
    dependencies = quantity.dependencies
    problems = study.problems(dependencies)
    variants = named_variants(question, problems, study, explanations)
    comparison = _Comparison(question, study, problems, variants, bool(explanations or question.alternatives))
    evidence = (
        comparison.by_runs()
        if dependencies.is_unrepeatable or dependencies.optimiser
        else comparison.by_digits()
    )

    if dependencies.rebuilt:
        runs = np.array([question.aligned(quantity.at(problem)) for problem in problems])
        value = np.median(runs, axis=0)
        shown = show_ranges(span(runs), 3)
    else:
        reading = evidence.details.get("data_reading")
        matching = next((problem for problem in problems if problem.name == reading), problems[0])
        value = question.aligned(quantity.at(matching))
        shown = question.show(quantity.at(matching))
    value = question.target(Digits()).for_reader(value)
    texts = list(question.published or [number.text for number in question.printed])
    return Assessment(
        evidence,
        dependencies,
        published=texts if len(texts) > 1 else texts[0],
        computed=np.column_stack([value.real, value.imag]) if np.iscomplexobj(value) else value.squeeze(),
        shown=shown,
        suggest=partial(suggest, question, problems, study),
    )


@dataclass(frozen=True)
class _Comparison:
    question: Question
    study: Study
    problems: Sequence[Problem]
    named: Sequence[Variant]  # the explanations that stand out from chance
    names_a_cause: bool

    def by_digits(self) -> Evidence:
        """Each step assumes more than the one before, so the first that finds something decides."""
        written, coarse = self.study.rounded_digits
        return (
            self.bare_zero()
            or self.unmoved()
            or self.explained(moving=False)
            or self.moved(written, persist=False)
            or (None if self.exclusion else self.moved(written) or self.moved(coarse))
            or self.explained(moving=True)
            or self.excluded()
            or self.by_another_solver()
            or self.truncated()
            or self.undecided()
        )

    def by_runs(self) -> Evidence:
        """Where nobody could get the authors' own digits for certain, a range must do."""
        if not self.question.quantity.dependencies.is_unrepeatable and (found := self.unmoved()):
            return found
        as_stated = over_runs(self.question, self.problems, self.study)
        if not (isinstance(as_stated, Sample) and not as_stated.inside):
            return as_stated
        for variant in self.named:
            under_cause = over_runs(variant.question, [variant.problem], self.study)
            if isinstance(under_cause, Sample) and under_cause.inside:
                reason = f"{as_stated.reason} {variant.text}, it lies inside."
                return Witness(reason, variant.cause, details=as_stated.details)
        return replace(as_stated, reason=sentences(as_stated.reason, self.explanations_failed))

    def at_rounding(self, problem: Problem, digits: Digits) -> Response:
        return response(self.question.quantity, problem, digits)

    @property
    def as_stated(self) -> str:
        values = self.question.quantity.at(self.problems[0])
        return f"As stated, the computation gives {self.question.show(values)}"

    @property
    def solver_is_open(self) -> bool:
        return any(other_solvers(self.question.quantity.dependencies))

    @cached_property
    def ranges(self) -> Array:
        """What the rounding of the inputs allows, over all the problems."""
        written = self.study.rounded_digits[0]
        target = self.question.target(written)
        return hull([extent(self.at_rounding(problem, written), target) for problem in self.problems])

    def bare_zero(self) -> Evidence | None:
        """A printed 0, with no other digits beside it, would pass for any value up to a half."""
        question = self.question
        values = question.quantity.at(self.problems[0])
        if question.quantity.dependencies.stepwise or values_of(question.printed).any():
            return None
        target = question.target(self.study.rounded_digits[-1])
        if target.met(values) and np.abs(target.aligned(values)).max() > NEARLY_ZERO:
            return Undecided(f"{self.as_stated}. The test is too weak: the printed 0 has too few digits.")
        return None

    def unmoved(self) -> Evidence | None:
        for digits in self.study.rounded_digits:
            target = self.question.target(digits)
            for problem in self.problems:
                if target.met(self.question.quantity.at(problem)):
                    at_rounding = self.at_rounding(problem, self.study.rounded_digits[0])
                    details = _found_at(at_rounding, np.zeros(0)) | {"range": extent(at_rounding, target)}
                    reason = "The computation gives the printed digits."
                    return Witness(sentences(reason, matching_reading(problem.name)), details=details)
        return None

    def witnesses(
        self, problems: Sequence[Problem], digits: Digits, persist: bool, target: Target | None = None
    ) -> Iterator[tuple[Response, Array]]:
        target = target or self.question.target(digits)
        for problem in problems:
            at_rounding = self.at_rounding(problem, digits)
            if (point := find_witness(at_rounding, target, persist)) is not None:
                yield at_rounding, point

    def weighed(self, at_rounding: Response, point: Array, evidence: Evidence) -> Evidence:
        """The evidence that a witness gives, unless the test was too weak to fail."""
        question = self.question
        ranges = extent(at_rounding, question.target(at_rounding.box.digits))
        ranges = span(np.vstack([ranges.T, question.aligned(at_rounding(point[None]))]))
        details = _found_at(at_rounding, point) | {"range": ranges}
        counts_differ = question.quantity.dependencies.stepwise and point.any()
        if counts_differ or question.is_too_weak(question.aligned(at_rounding.centre), ranges):
            allowed = show_ranges(ranges, 3) if np.isfinite(ranges).all() else "almost any value"
            reason = f"{self.as_stated}. The test is too weak: the rounding of the inputs allows {allowed}."
            return Undecided(reason, details=details)
        reason = sentences(evidence.reason, matching_reading(at_rounding.box.problem.name))
        return replace(evidence, reason=reason, details={**evidence.details, **details})

    def moved(self, digits: Digits, persist: bool = True) -> Evidence | None:
        for at_rounding, point in self.witnesses(self.problems, digits, persist):
            obtained = self.question.show(at_rounding(point[None])[0], 6)
            reason = f"This holds thanks to rounding: with the inputs moved within it, we obtain {obtained}."
            if digits.coarse:
                reason += " Data and last zeros that the spec does not call exact are read as rounded."
            return self.weighed(at_rounding, point, Witness(reason))
        return None

    def truncated(self) -> Evidence | None:
        digits = self.study.loosest_digits
        if digits in self.study.rounded_digits:
            return None
        cut = self.question.target(digits).surely_cut_to(values_of(self.question.printed))
        for at_rounding, point in self.witnesses(self.problems, digits, persist=True, target=cut):
            obtained = at_rounding(point[None])[0]
            reason = (
                f"{self.as_stated}. With digits cut instead of rounded, we obtain the printed ones,"
                f" from {self.question.show(obtained, 6)}."
            )
            details = {"explanation": {"name": "truncated", "value": obtained}}
            return self.weighed(at_rounding, point, Witness(reason, "truncated", details=details))
        return None

    def by_another_solver(self) -> Evidence | None:
        question = self.question
        coarse, fine = other_solvers(question.quantity.dependencies)
        odds = {
            other: chance(question, problem, Variant("", "", question, other))
            for problem in self.problems
            for other in solved_by(coarse + fine, question.quantity, problem)
        }
        closest = [other for other in sorted(odds, key=odds.__getitem__) if odds[other] < SOLVER_CHANCE]
        digits = self.study.rounded_digits[-1]
        for at_rounding, point in self.witnesses(closest[:SOLVERS_TRIED], digits, persist=False):
            solver = at_rounding.box.problem.solver
            reason = (
                f"{self.as_stated}. The spec leaves the solver open, and {solver} gives the printed digits."
            )
            details = {"solver": str(solver), "runs": len(odds)}
            return self.weighed(at_rounding, point, Sample(reason, True, details=details))
        return None

    @property
    def explanations_failed(self) -> str:
        return (
            "No explanation that the spec names gives it, where chance would not."
            if self.names_a_cause
            else ""
        )

    def explained(self, moving: bool) -> Evidence | None:
        for variant in self.named:
            if variant.cut or not (found := match(variant, self.study, moving)):
                continue
            how = ", with inputs moved within their rounding" if found.point.any() else ""
            reason = sentences(
                f"{self.as_stated}.",
                f"{variant.text}, it gives {variant.question.show(found.values, 6)}{how}.",
                "The same inputs give the printed point too." if variant.question.also else "",
                matching_reading(variant.problem.name),
            )
            details = _found_at(found.response, found.point)
            details["explanation"] = {"name": variant.cause, "value": variant.question.aligned(found.values)}
            details["range"] = self.ranges
            if bound := self.bound_as_stated():
                details["bound"] = bound
            return Witness(reason, variant.cause, details=details, rigorous=bool(bound))
        return None

    def bound_as_stated(self) -> str | None:
        """A proof that rounding alone, with no explanation, gives the printed digits in no problem."""
        written = self.study.rounded_digits[0]
        target = self.question.target(written)
        bounds = [prove(self.question.proof, problem, written, target) for problem in self.problems]
        return bounds[0] if all(bounds) else None

    @property
    def loosest_target(self) -> Target:
        leeway = self.question.leeway * np.abs(values_of(self.question.printed))
        return self.question.target(self.study.loosest_digits).widened(leeway)

    @cached_property
    def exclusion(self) -> Exclusion | None:
        question = self.question
        digits = self.study.loosest_digits
        return exclude(question.quantity, question.proof, self.problems, digits, self.loosest_target)

    def excluded(self) -> Evidence | None:
        if not self.exclusion:
            return None
        rounding_matters = np.ptp(self.ranges, axis=1).any()
        readings = len(self.problems)
        reason = sentences(
            self.as_stated + (", and no rounding reaches the printed value." if rounding_matters else "."),
            f"None of {readings} ways to read the data gives it." if readings > 1 else "",
            "No common solver gives it." if self.solver_is_open else "",
            self.explanations_failed,
        )
        bound = self.exclusion.bound
        details = {"range": self.ranges} | ({"bound": bound} if bound else {})
        return Enclosure(reason, details=details, rigorous=bool(bound))

    def undecided(self) -> Evidence:
        _require_a_value(self.question.quantity, self.problems[0])
        if self.question.leeway and self.loosest_target.met(self.question.quantity.at(self.problems[0])):
            return Undecided(
                f"{self.as_stated}. That misses the printed digits, but by less than"
                f" {self.question.leeway:.0%}: as little as a number read off a finite run may."
            )
        solvers = " under every common solver" if self.solver_is_open else ""
        return Undecided(
            f"{self.as_stated}. We found neither inputs that give the printed digits,"
            f" nor a bound that rules them out{solvers}."
        )


def _require_a_value(quantity: Quantity, problem: Problem) -> None:
    """Our own failure to compute something is no fault of the paper's."""
    values = quantity.at(problem)
    if np.isnan(values).any() and quantity.dependencies.data and not quantity.dependencies.models:
        raise NotCheckableError("The data lack a value that this needs.")
    if np.isnan(values).any():
        raise NotCheckableError("Our solver failed on the printed model, so we have no value to compare.")
    if np.isinf(values).any():
        raise NotCheckableError("The printed model diverges in our solver, so we have no value to compare.")


def _found_at(at_rounding: Response, point: Array) -> dict[str, Any]:
    box = at_rounding.box
    details: dict[str, Any] = {"thanks_to_rounding": bool(point.any())}
    if point.any() and box.numbers:
        details["inputs"] = box.settings(point)
    if box.problem.name:
        details["data_reading"] = box.problem.name
    return details
