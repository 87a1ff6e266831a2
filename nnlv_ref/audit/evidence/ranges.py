"""Ranges over what a paper does not give: its data, a seed, or where its optimiser stopped."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from nnlv_ref.audit.datasets import DEVIATIONS
from nnlv_ref.audit.errors import NotCheckableError
from nnlv_ref.audit.evidence.box import Response, response
from nnlv_ref.audit.evidence.kinds import Evidence, Sample, Undecided
from nnlv_ref.audit.evidence.other_solvers import other_solvers, solver_leeway
from nnlv_ref.audit.evidence.question import Question
from nnlv_ref.audit.evidence.targets import Target, extent, hull, span
from nnlv_ref.audit.problem import Problem
from nnlv_ref.audit.quantity import Quantity
from nnlv_ref.audit.study import Study
from nnlv_ref.audit.words import show_ranges
from nnlv_ref.support.arrays import Array

RESTARTS = 5  # of an optimiser, beside our own run
USUAL_TOLERANCE = 0.02  # relative: how far apart two runs stop at one optimum
OTHER_OPTIMA = 0.15  # relative: how far beyond those that we find another may lie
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


def _data_leeway(quantity: Quantity, problem: Problem, study: Study, target: Target) -> Array:
    """How far (k) the errors of rebuilt data may move each value."""
    error = study.dataset().error if quantity.dependencies.data else 0
    centre = target.aligned(quantity.at(problem))
    if not error:
        return np.zeros(len(centre))
    rng = np.random.default_rng(0)

    def settings(part: slice) -> Problem:
        count = len(range(DRAWS)[part])
        moved = [
            replace(run, observed=run.u * rng.normal(1, error, (count, *run.u.shape)))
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


def spread(
    quantity: Quantity, problems: Sequence[Problem], study: Study, target: Target, tolerance: float
) -> Spread:
    """The range over the problems, widened by rounding, the data's errors and the optimiser's runs."""
    values = np.array([target.aligned(quantity.at(problem)) for problem in problems])
    outermost = list(dict.fromkeys([*values.argmin(axis=0), *values.argmax(axis=0)]))[:MOST_WIDENED]
    coarse, fine = other_solvers(quantity.dependencies)
    likely = [span(values)]
    outer = [span(values)]
    for k in outermost:
        problem = problems[k]
        centre = values[k][:, None]
        runs = span(np.array([target.aligned(quantity.at(run)) for run in restarts(quantity, problem)]))
        rounding = extent(response(quantity, problem, study.rounded_digits[0]), target) - centre
        loosest = response(quantity, problem, study.loosest_digits)
        cutting = hull([extent(loosest, target), _probed(loosest, target)]) - centre
        errors = _data_leeway(quantity, problem, study, target)[:, None] * [-1, 1]
        stopping = np.abs(runs) * [-1, 1]
        likely.append(runs + rounding + errors + tolerance * stopping)
        unknown = OUTER_MARGIN * (cutting + errors) + solver_leeway(coarse + fine, quantity, problem, target)
        unfound = OTHER_OPTIMA if quantity.dependencies.optimiser else 0.0
        outer.append(runs + unknown + (tolerance + unfound) * stopping)
    return Spread(hull(likely), hull(likely + outer))


def over_runs(question: Question, problems: Sequence[Problem], study: Study) -> Evidence:
    """Whether the printed numbers lie in the range of our runs."""
    quantity = question.quantity
    dependencies = quantity.dependencies
    target = question.target(study.rounded_digits[-1])
    tolerance = max(question.tolerance, USUAL_TOLERANCE) if dependencies.optimiser else 0.0
    problems = finite_runs(quantity, problems)
    values = np.array([target.aligned(quantity.at(problem)) for problem in problems])
    ranges = span(values)
    details: dict[str, object] = {"runs": len(values)}
    if dependencies.rebuilt:
        readings = f"{len(values)} readings of " if len(values) > 1 else ""
        opening = f"On {readings}data that are not the authors' own"
        details |= {
            "data_readings": {problem.name or "all rows": row for problem, row in zip(problems, values)}
        }
    else:
        opening = "Over runs of the optimiser"
    outer = ranges
    if not target.overlaps(ranges).all():
        widened = spread(quantity, problems, study, target, tolerance)
        ranges = widened.likely.clip(0) if dependencies.misfit and (values > 0).all() else widened.likely
        outer = widened.outer
        opening += (
            ", allowing for rounding and their errors" if dependencies.rebuilt else ", allowing for rounding"
        )
    reason = f"{opening}, we obtain {show_ranges(ranges, 3)}."
    details |= {"range": ranges}
    if not question.target(study.loosest_digits).overlaps(outer).all():
        return Sample(f"{reason} The printed value lies outside.", False, details=details)
    if not target.overlaps(ranges).all():
        return Undecided(
            f"{reason} The printed value lies outside, but too near to rule out.", details=details
        )
    nearest = np.clip((target.low + target.high) / 2, *ranges.T)
    if question.is_too_weak(nearest, ranges):
        return Undecided(f"{reason} That is too wide a range to test the printed value.", details=details)
    only_the_optimiser_varies = dependencies.optimiser and not dependencies.is_unrepeatable
    if only_the_optimiser_varies and not _at_an_optimum(question, problems, study, tolerance):
        return Undecided(f"{reason} The printed value lies between the optima that we find.", details=details)
    return Sample(f"{reason} The printed value lies inside.", True, details=details)


def _at_an_optimum(question: Question, problems: Sequence[Problem], study: Study, tolerance: float) -> bool:
    """Whether each printed number is within the tolerance of where some run of the optimiser stops."""
    quantity = question.quantity
    target = question.target(study.rounded_digits[-1])
    runs = np.array([quantity.at(run) for problem in problems for run in restarts(quantity, problem)])
    return bool((target.shortfall(runs) <= tolerance * np.abs(runs)).any(axis=0).all())
