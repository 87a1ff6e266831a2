"""Printed numbers against a quantity, under one set of conventions: a witness, or else an enclosure."""

from collections.abc import Sequence
from dataclasses import replace
from functools import cache, cached_property, partial
from typing import Any

import numpy as np

from nnlv_ref.audit.evidence import kinds
from nnlv_ref.audit.evidence.box import Response, extent, find_witness, hull, response, span
from nnlv_ref.audit.evidence.enclosures import exclude, over_runs, prove, solver_errors, within_tolerance
from nnlv_ref.audit.evidence.question import Question, Target
from nnlv_ref.audit.evidence.suggestions import match, named_variants, suggest
from nnlv_ref.audit.problem import Problem, choosing
from nnlv_ref.audit.reasons import matching_reading, sentences, show_ranges
from nnlv_ref.audit.spec.printed import Digits, values_of
from nnlv_ref.audit.study import Study
from nnlv_ref.support.arrays import Array

NEARLY_ZERO = 0.05  # what a printed 0.0 stands for
THANKS_TO_ROUNDING = "This holds thanks to rounding: with the inputs moved within it"
NO_EXPLANATION = "No explanation that we named gives it, where chance would not."
WIDEST_LEEWAY = 0.1  # relative: no larger miss passes, whatever may account for it
WIDEST_TOLERANCE = 0.02  # relative: a solver's error beyond this passes only where we have seen it


def compare(question: Question, study: Study, explanations: Sequence[str] = ()) -> kinds.Assessment:
    """The evidence on printed numbers. `explanations` are the causes that the spec names."""
    quantity = question.quantity
    dependencies = quantity.dependencies | choosing("measured") if question.leeway else quantity.dependencies
    problems = study.problems(dependencies)
    if problems[0].conventions.source("measured") == "stated":
        question = replace(question, leeway=0.0)
    question, unit_is_doubtful = _in_our_unit(question, problems[0])
    comparison = _Comparison(question, problems, explanations)
    by_runs = dependencies.is_unrepeatable or dependencies.optimiser
    evidence = comparison.by_runs() if by_runs else comparison.by_digits()
    if unit_is_doubtful and isinstance(evidence, kinds.Witness) and not evidence.cause:
        doubt = "That takes our value to be in per cent. If it is a fraction, a factor of 100 is missing."
        evidence = kinds.Sample(f"{evidence.reason} {doubt}", True, details=evidence.details)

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
    return kinds.Assessment(
        evidence,
        dependencies,
        published=texts if len(texts) > 1 else texts[0],
        computed=np.column_stack([value.real, value.imag]) if np.iscomplexobj(value) else value.squeeze(),
        shown=shown,
        suggest=cache(partial(suggest, question, problems)),
        names=question.names or [study.species[i] for i, *_ in question.labels if isinstance(i, int)],
        odds=partial(question.odds, problems),
    )


def _in_our_unit(question: Question, problem: Problem) -> tuple[Question, bool]:
    """A printed "45%" is 0.45 or 45, whichever is nearer to ours; and whether "0.45%" was taken as 0.45."""
    values = np.abs(question.aligned(question.quantity.at(problem)))
    halfway = 10 * np.abs(values_of(question.printed))
    in_per_cent = [number.text.endswith("%") for number in question.printed] & (values > halfway)
    if question.knows_its_unit or not in_per_cent.any():
        return question, False
    printed = [number.times(100 if scaled else 1) for number, scaled in zip(question.printed, in_per_cent)]
    return replace(question, printed=printed), bool((values[in_per_cent] < 1).all())


class _Comparison:
    def __init__(self, question: Question, problems: Sequence[Problem], causes: Sequence[str]) -> None:
        self.question = question
        self.problems = problems
        self.conventions = problems[0].conventions
        self.digits = self.conventions.rounded_digits  # as they are written, then as coarsely as is ordinary
        self.printed = values_of(question.printed)
        self.values = question.quantity.at(problems[0])
        self.leeway = question.leeway * np.abs(self.printed)
        self.at_rounding = partial(response, question.quantity)
        self.named = named_variants(question, problems, causes)  # those that stand out from chance
        self.as_stated = f"As stated, the computation gives {question.show(self.values)}"
        self.explanations_failed = NO_EXPLANATION if causes or question.alternatives else ""

    def by_digits(self) -> kinds.Evidence:
        """A witness that needs least, or else a bound that rules every witness out."""
        if self.is_a_bare_zero:
            weak = "The test is too weak: the printed 0 has too few digits."
            return kinds.Undecided(f"{self.as_stated}. {weak}")
        unmoved = self.unmoved() or self.explained(moving=False)
        witness = unmoved or self.within_rounding() or self.explained(moving=True)
        return witness or self.excluded() or self.within_leeway() or self.undecided()

    def by_runs(self) -> kinds.Evidence:
        """Where nobody could get the authors' own digits for certain, a range must do."""
        if not self.question.quantity.dependencies.is_unrepeatable and (found := self.unmoved()):
            return found
        as_stated = over_runs(self.question, self.problems)
        if not kinds.accuses(as_stated):
            return as_stated
        for variant in self.named:
            under_cause = over_runs(variant.question, [variant.problem])
            if isinstance(under_cause, kinds.Sample) and under_cause.inside:
                reason = f"{as_stated.reason} {variant.text}, it lies inside."
                details = {**as_stated.details, "explanation": {"name": variant.cause, "text": variant.text}}
                return kinds.Witness(reason, variant.cause, details=details)
        return replace(as_stated, reason=sentences(as_stated.reason, self.explanations_failed))

    def target(self, digits: Digits) -> Target:
        target = self.question.target(digits)
        return target.surely_cut_to(self.question.printed) if self.conventions.tries_cutting else target

    @cached_property
    def ranges(self) -> Array:
        """What the rounding of the inputs allows, over all the problems."""
        target = self.question.target(self.digits[0])
        return hull([extent(self.at_rounding(problem, self.digits[0]), target) for problem in self.problems])

    @property
    def is_a_bare_zero(self) -> bool:
        """A printed 0, with no other digits beside it, would pass for any value up to a half."""
        if self.question.quantity.dependencies.stepwise or self.printed.any():
            return False
        target = self.question.target(self.digits[-1])
        return bool(target.met(self.values) and np.abs(target.aligned(self.values)).max() > NEARLY_ZERO)

    def unmoved(self) -> kinds.Evidence | None:
        for target in map(self.target, self.digits):
            for problem in self.problems:
                if target.met(self.question.quantity.at(problem)):
                    at_rounding = self.at_rounding(problem, self.digits[0])
                    details = _found_at(at_rounding, np.zeros(0)) | {"range": extent(at_rounding, target)}
                    reason = "The computation gives the printed digits."
                    return kinds.Witness(sentences(reason, matching_reading(problem.name)), details=details)
        return None

    def within_rounding(self) -> kinds.Evidence | None:
        """A thorough search is worth its cost only if no bound has ruled a witness out."""
        written, coarse = self.digits
        for digits, persist in (written, False), (written, True), (coarse, True):
            if persist and self.exclusion:
                break
            for problem in self.problems:
                at_rounding = self.at_rounding(problem, digits)
                if (point := find_witness(at_rounding, self.target(digits), persist)) is not None:
                    obtained = self.question.show(at_rounding(point[None])[0], 6)
                    reason = f"{THANKS_TO_ROUNDING}, we obtain {obtained}."
                    if digits.coarse:
                        reason += " Data and last zeros that are not called exact are read as rounded."
                    return self.weighed(at_rounding, point, kinds.Witness(reason))
        return None

    def weighed(self, at_rounding: Response, point: Array, evidence: kinds.Evidence) -> kinds.Evidence:
        """The evidence that a witness gives, unless the test was too weak to fail."""
        question = self.question
        ranges = extent(at_rounding, question.target(at_rounding.box.digits))
        ranges = span(np.vstack([ranges.T, question.aligned(at_rounding(point[None]))]))
        details = _found_at(at_rounding, point) | {"range": ranges}
        counts_differ = question.quantity.dependencies.stepwise and point.any()
        if counts_differ or question.is_too_weak(question.aligned(at_rounding.centre), ranges):
            allowed = show_ranges(ranges, 3) if np.isfinite(ranges).all() else "almost any value"
            reason = f"{self.as_stated}. The test is too weak: the rounding of the inputs allows {allowed}."
            return kinds.WeakWitness(reason, details=details)
        reason = sentences(evidence.reason, matching_reading(at_rounding.box.problem.name))
        return replace(evidence, reason=reason, details={**evidence.details, **details})

    def explained(self, moving: bool) -> kinds.Evidence | None:
        for variant in self.named:
            if not (found := match(variant, moving)):
                continue
            at_rounding, point = found
            own = len(variant.question.quantity.at(variant.problem))
            values = at_rounding(point[None])[0, :own]
            how = ", with inputs moved within their rounding" if point.any() else ""
            reason = sentences(
                f"{self.as_stated}.",
                f"{variant.text}, it gives {variant.question.show(values, 6)}{how}.",
                "The same inputs give the printed point too." if variant.question.also else "",
                matching_reading(variant.problem.name),
            )
            value = variant.question.aligned(values)
            details = _found_at(at_rounding, point) | {"range": self.ranges}
            details["explanation"] = {"name": variant.cause, "text": variant.text, "value": value}
            if bound := self.bound_as_stated():
                details["bound"] = bound
            return kinds.Witness(reason, variant.cause, details=details, rigorous=bool(bound))
        return None

    def bound_as_stated(self) -> str | None:
        """A proof that rounding alone, with no explanation, gives the printed digits in no problem."""
        target = self.question.target(self.digits[0])
        bounds = [prove(self.question.proof, problem, self.digits[0], target) for problem in self.problems]
        return bounds[0] if all(bounds) else None

    @cached_property
    def exclusion(self) -> kinds.Enclosure | None:
        target = self.question.target(self.conventions.loosest_digits).widened(self.leeway)
        return exclude(self.question.quantity, self.question.proof, self.problems, target)

    def excluded(self) -> kinds.Evidence | None:
        if not self.exclusion:
            return None
        rounding_matters = np.ptp(self.ranges, axis=1).any()
        readings = len(self.problems)
        reason = sentences(
            self.as_stated + (", and no rounding reaches the printed value." if rounding_matters else "."),
            f"None of {readings} ways to read the data gives it." if readings > 1 else "",
            self.explanations_failed,
        )
        details = {"range": self.ranges, **self.exclusion.details}
        return replace(self.exclusion, reason=reason, details=details)

    def within_leeway(self) -> kinds.Evidence | None:
        """A miss no larger than an adaptive solver's tolerance, or the reading of a finite run, may leave."""
        quantity = self.question.quantity
        problem = self.problems[0]
        printed = self.target(self.digits[-1]).widened(self.leeway)
        errors = solver_errors(quantity, problem, printed)
        as_written = self.question.target(self.digits[-1])
        widest = as_written.widened(WIDEST_LEEWAY * np.abs(self.printed))
        if not ((errors.any() or self.leeway.any()) and widest.met(self.values)):
            return None
        possible = within_tolerance(quantity, problem, printed, margin=1)
        near = printed.widened(WIDEST_TOLERANCE * np.abs(self.printed))
        why = "a number read off a finite run" if self.question.leeway else "an ordinary solver's tolerance"
        at_rounding = self.at_rounding(problem, self.digits[-1])
        for error in errors:
            low = np.maximum(possible.low, near.low - error)
            high = np.minimum(possible.high, near.high - error)
            if (point := find_witness(at_rounding, replace(printed, low=low, high=high), False)) is not None:
                reason = f"{self.as_stated}. That misses the printed digits, but by no more than {why} may."
                return self.weighed(at_rounding, point, kinds.Sample(reason, True))
        return None

    def undecided(self) -> kinds.Evidence:
        """Our own failure to compute something is no fault of the paper's."""
        dependencies = self.question.quantity.dependencies
        if np.isnan(self.values).any() and dependencies.data and not dependencies.models:
            return kinds.Undecided("The data lack a value that this needs.")
        no_value = "so we have no value to compare."
        if np.isnan(self.values).any():
            return kinds.Undecided(f"Our solver failed on the printed model, {no_value}")
        if np.isinf(self.values).any():
            return kinds.Undecided(f"The printed model diverges in our solver, {no_value}")
        neither = "We found neither inputs that give the printed digits, nor a bound that rules them out."
        return kinds.Undecided(f"{self.as_stated}. {neither}")


def _found_at(at_rounding: Response, point: Array) -> dict[str, Any]:
    box = at_rounding.box
    details: dict[str, Any] = {"thanks_to_rounding": bool(point.any())}
    if point.any() and box.numbers:
        details["inputs"] = {name: float(value) for name, [value] in box.parameters(point[None]).items()}
    if box.problem.name:
        details["data_reading"] = box.problem.name
    return details
