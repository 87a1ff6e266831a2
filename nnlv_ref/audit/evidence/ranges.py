"""Ranges over what a paper does not give: its data, a seed, or where its optimiser stopped."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from nnlv_ref.audit.datasets import DEVIATIONS
from nnlv_ref.audit.errors import NotCheckableError
from nnlv_ref.audit.evidence.box import Response, response
from nnlv_ref.audit.evidence.exclusion import solver_errors
from nnlv_ref.audit.evidence.kinds import Evidence, Sample, Undecided
from nnlv_ref.audit.evidence.question import Question
from nnlv_ref.audit.evidence.targets import Target, extent, hull, span
from nnlv_ref.audit.problem import Problem
from nnlv_ref.audit.quantity import Quantity
from nnlv_ref.audit.words import show_ranges
from nnlv_ref.support.arrays import Array

RESTARTS = 5  # of an optimiser, beside our own run
USUAL_TOLERANCE = 0.02  # relative: how far apart two runs stop at one optimum
DRAWS = 48  # of the rebuilt data's errors
BIASES = 2.5  # adding errors to a misfit that is all error raises it by 0.4, where removing them leaves 0
OUTER_MARGIN = 1.3
MOST_WIDENED = 4  # problems


@dataclass(frozen=True)
class Spread:
    """Ranges (k, 2): where a value is `likely` to lie, and the `outer` ones that it cannot pass."""

    likely: Array
    outer: Array


def finite_runs(quantity: Quantity, problems: Sequence[Problem]) -> list[Problem]:
    """The problems in which the quantity has a value."""
    if found := [problem for problem in problems if np.isfinite(quantity.at(problem)).all()]:
        return found
    raise NotCheckableError("The printed model diverges, or our solver fails on it, in every run.")


def restarts(quantity: Quantity, problem: Problem) -> list[Problem]:
    """The problem with each run of its optimiser that gives a value."""
    count = RESTARTS if quantity.dependencies.optimiser else 0
    others = problem.once("restarts", lambda: [replace(problem, restart=k) for k in range(1, count + 1)])
    return finite_runs(quantity, [problem, *others])


def _data_leeway(quantity: Quantity, problem: Problem, target: Target) -> Array:
    """How far (k) the errors of rebuilt data may move each value."""
    error = problem.data_error
    centre = target.aligned(quantity.at(problem))
    if not error:
        return np.zeros(len(centre))
    rng = np.random.default_rng(0)

    def settings(part: slice) -> Problem:
        count = len(range(DRAWS)[part])
        moved = [
            run.shifted(run.restored(run.u) * rng.normal(0, error, (count, *run.u.shape)))
            for run in problem.experiments
        ]
        return problem.moved({}, tuple(moved))

    shifts = target.aligned(quantity.over(problem, settings, DRAWS)) - centre
    return np.nan_to_num(
        DEVIATIONS * shifts.std(axis=0) + BIASES * np.abs(shifts.mean(axis=0)), nan=np.inf, posinf=np.inf
    )


def _probed(at_rounding: Response, target: Target) -> Array:
    """The range (k, 2) over points all through the box, since an extreme need not lie at a corner."""
    values = target.aligned(np.vstack([at_rounding.centre, at_rounding.probes[1]]))
    return span(values[np.isfinite(values).all(axis=1)])


def spread(quantity: Quantity, problems: Sequence[Problem], target: Target, tolerance: float) -> Spread:
    """The range over the problems, widened by rounding, the data's errors and the optimiser's runs."""
    values = np.array([target.aligned(quantity.at(problem)) for problem in problems])
    outermost = list(dict.fromkeys([*values.argmin(axis=0), *values.argmax(axis=0)]))[:MOST_WIDENED]
    likely = [span(values)]
    outer = [span(values)]
    for k in outermost:
        problem = problems[k]
        centre = values[k][:, None]
        runs = span(np.array([target.aligned(quantity.at(run)) for run in restarts(quantity, problem)]))
        runs += tolerance * np.abs(runs) * [-1, 1]
        rounding = extent(response(quantity, problem, problem.conventions.rounded_digits[0]), target) - centre
        loosest = response(quantity, problem, problem.conventions.loosest_digits)
        cutting = hull([extent(loosest, target), _probed(loosest, target)]) - centre
        errors = _data_leeway(quantity, problem, target)[:, None] * [-1, 1]
        solving = span(solver_errors(quantity, problem, target))
        likely.append(runs + rounding + errors)
        outer.append(runs + OUTER_MARGIN * (cutting + errors + solving))
    return Spread(hull(likely), hull(likely + outer))


def over_runs(question: Question, problems: Sequence[Problem]) -> Evidence:
    """Whether the printed numbers lie in the range of our runs."""
    quantity = question.quantity
    dependencies = quantity.dependencies
    conventions = problems[0].conventions
    target = question.target(conventions.rounded_digits[-1])
    tolerance = max(question.tolerance, USUAL_TOLERANCE) if dependencies.optimiser else 0.0
    problems = finite_runs(quantity, problems)
    values = np.array([target.aligned(quantity.at(problem)) for problem in problems])
    ranges = outer = span(values)
    details: dict[str, object] = {"runs": len(values)}
    opening = "Over runs of the optimiser"
    if dependencies.rebuilt:
        readings = f"{len(values)} readings of " if len(values) > 1 else ""
        opening = f"On {readings}data that are not the authors' own"
        details["data_readings"] = {problem.name or "all rows": row for problem, row in zip(problems, values)}
    if not target.overlaps(ranges).all():
        widened = spread(quantity, problems, target, tolerance)
        ranges = widened.likely.clip(0) if dependencies.misfit and (values > 0).all() else widened.likely
        outer = widened.outer
        opening += ", allowing for rounding" + (" and their errors" if dependencies.rebuilt else "")
    reason = f"{opening}, we obtain {show_ranges(ranges, 3)}."
    details["range"] = ranges
    if not question.target(conventions.loosest_digits).overlaps(outer).all():
        return Sample(f"{reason} The printed value lies outside.", False, details=details)
    if not target.overlaps(ranges).all():
        return Undecided(f"{reason} The printed value is outside, but too near to rule out.", details=details)
    if not dependencies.is_unrepeatable and not _at_an_optimum(quantity, problems, target, tolerance):
        return Sample(f"{reason} The printed value is that of none of the optima.", False, details=details)
    if question.is_too_weak(np.clip((target.low + target.high) / 2, *ranges.T), ranges):
        return Undecided(f"{reason} That is too wide a range to test the printed value.", details=details)
    return Sample(f"{reason} The printed value lies inside.", True, details=details)


def _at_an_optimum(quantity: Quantity, problems: Sequence[Problem], target: Target, tolerance: float) -> bool:
    """Whether each printed number is within the tolerance of where some run of the optimiser stops."""
    runs = np.array([quantity.at(run) for problem in problems for run in restarts(quantity, problem)])
    digits = problems[0].conventions.loosest_digits
    rounding = np.ptp(extent(response(quantity, problems[0], digits), target), axis=1)
    return bool((target.shortfall(runs) <= tolerance * np.abs(runs) + rounding).any(axis=0).all())
