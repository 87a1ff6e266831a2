"""Sets that hold every value that a claim could have: from intervals, from slopes, or over many runs."""

from collections.abc import Sequence
from dataclasses import replace
from typing import get_args

import numpy as np
from scipy.optimize import linprog

from nnlv_ref.audit.datasets import DEVIATIONS
from nnlv_ref.audit.dynamics.solvers import ACCURATE, Explicit, Solver
from nnlv_ref.audit.evidence.box import Box, Response, extent, hull, linearised, response, span
from nnlv_ref.audit.evidence.kinds import Enclosure, Evidence, Sample, Undecided
from nnlv_ref.audit.evidence.question import LAST_BITS, Coordinates, Proof, Question, Target
from nnlv_ref.audit.intervals import Interval, NoBoundError, UnboundedError, lift
from nnlv_ref.audit.problem import Problem, Quantity
from nnlv_ref.audit.reasons import NotCheckableError, show_ranges
from nnlv_ref.audit.spec.printed import Digits
from nnlv_ref.support.arrays import Array

REMAINDER_MARGIN = 2.0  # times the largest remainder seen
REACH_MARGIN = 0.1  # of the linear reach
RAY = np.array([0.25, 0.5, 0.75, 1])  # the fractions of the way to each extreme corner that are probed
FLIPPED = np.linspace(0.05, 0.4, 12)  # the share of its coordinates in which a nearby corner differs
AXES_TRIED = 2
SMALLEST_UNIT = 1e-150  # whose square is still a number
LARGEST_PROGRAMME = 200_000  # entries
SOLVER_ACCURACY = 1e-7  # relative
AT_DEFAULTS = [Solver(method, tolerance=1e-3) for method in get_args(Explicit)]
TOLERANCE_MARGIN = 2.0  # times the error seen, which varies erratically with the method and its tolerance
CANCELLING = 0.3  # times a rise in a misfit: a solver's error adds to one far more readily than it cancels it
FIFTH_DIGIT = 1e-4  # relative: a bound moved out by this is still one in the digits shown
UNDERFLOW = 1e-300  # all that outward rounding makes of an exact zero
RESTARTS = 5  # of an optimiser, beside our own run
USUAL_TOLERANCE = 0.02  # relative: how far apart two runs stop at one optimum
DRAWS = 48  # of the data's errors
REFITS = 16  # the same, where each takes a run of a baseline's optimiser
BIASES = 2.5  # adding errors to a misfit that is all error raises it by 0.4, where removing them leaves 0
OUTER_MARGIN = 1.3
MOST_WIDENED = 4  # problems


def excludes(response: Response, target: Target) -> bool:
    """Whether some weighted sum of the values is bounded away from all that the target allows."""
    if not np.isfinite(response.centre).all():
        return False
    coordinates, goal = target.smooth(response.centre)
    value, slopes = linearised(response, coordinates, np.zeros(response.box.size))
    if not np.isfinite(slopes).all():
        return False
    for weights in _separating(response.box, value, slopes, goal):
        least_allowed = (weights * np.where(weights > 0, goal.low, goal.high)).sum(where=weights != 0)
        if _bound(response, coordinates, weights) < least_allowed:
            return True
    return False


def _reach(box: Box, slopes: Array) -> Array:
    """The most that linear functions with these slopes (..., size) gain over the box."""
    return (slopes * box.corner(slopes)) @ box.weights


def _separating(box: Box, value: Array, slopes: Array, goal: Target) -> list[Array]:
    """Weights under which the linearised values fall short of the goal: single values, then a mixture."""
    signs = np.where(value < goal.low, 1.0, -1.0)
    reach = _reach(box, signs[:, None] * slopes)
    units = np.maximum(reach, LAST_BITS * np.abs(value)) + goal.half + SMALLEST_UNIT
    gaps = (goal.shortfall(value) - reach) / units
    found = [signs[k] * np.eye(len(value))[k] for k in np.argsort(-gaps)[:AXES_TRIED] if gaps[k] > 0]
    # Some mixture of many values is deaf to a few bundles, though not to their cells.
    if len(value) > 1 and 0 < slopes.size < LARGEST_PROGRAMME and box.weights.max() == 1:
        found += _mixture(box, value, slopes, goal, units)
    return found


def _mixture(box: Box, value: Array, slopes: Array, goal: Target, units: Array) -> list[Array]:
    """The dual of the programme that minimises the worst shortfall, if that stays above zero."""
    scaled = slopes * box.weights / units[:, None]
    rows = np.hstack([np.vstack([-scaled, scaled]), np.full((2 * len(value), 1), -1.0)])
    limits = np.append(value - goal.low, goal.high - value) / np.tile(units, 2)
    bounded = np.isfinite(limits)
    bounds = np.column_stack([np.append(box.lower, 0), np.append(box.upper, np.inf)])
    solved = linprog(np.eye(box.size + 1)[-1], rows[bounded], limits[bounded], bounds=bounds)
    if not (solved.success and solved.fun > 0):
        return []
    prices = np.zeros(len(limits))
    prices[bounded] = -solved.ineqlin.marginals
    too_low, too_high = np.split(prices, 2)
    return [(too_low - too_high) / units]


def _bound(response: Response, coordinates: Coordinates, weights: Array) -> float:
    """An upper bound on the weighted sum, from its tangent; or infinity if it is not finite all over."""
    box = response.box
    value, slopes = linearised(response, coordinates, np.zeros(box.size))
    gradient = weights @ slopes
    best = box.corner(gradient)
    worst = box.corner(-gradient)
    flipped = np.random.default_rng(2).random((len(FLIPPED), box.size)) < FLIPPED[:, None]
    along_rays = [RAY[:, None] * corner for corner in (best, worst)]
    aimed = np.vstack([*along_rays, np.where(flipped, worst, best)])
    probes, at_probes = response.probes
    points = np.vstack([probes, aimed])
    found = coordinates(np.vstack([at_probes, response(aimed)]))
    if not (np.isfinite(found).all() and np.isfinite(gradient).all()):
        return np.inf
    remainder = ((found - value) @ weights - points @ gradient).max(initial=0)
    reach = _reach(box, gradient)
    return float(weights @ value + (1 + REACH_MARGIN) * reach + REMAINDER_MARGIN * remainder)


def outside(bounds: Interval, target: Target, what: str = "it") -> str | None:
    """The bounds (k) in words, if they rule the target out."""
    ranges = np.column_stack([bounds.low, bounds.high])
    if target.overlaps(ranges).all():
        return None
    outward = ranges + FIFTH_DIGIT * np.abs(ranges) * [-1, 1]
    is_exact = np.ptp(ranges, axis=1) <= LAST_BITS * np.abs(ranges).max(axis=1)
    outward[is_exact] = ranges[is_exact]
    outward[np.abs(outward) < UNDERFLOW] = 0
    verb = "is" if is_exact.all() else "lies within"
    return f"whatever the rounding, {what} {verb} {show_ranges(outward)}"


def by_intervals(quantity: Quantity, what: str = "it") -> Proof | None:
    """The proof that computes the quantity itself on intervals, if it is plain arithmetic."""
    if not quantity.dependencies.is_arithmetic:
        return None
    return lambda problem, target: outside(lift(quantity.compute(problem))[0], target, what)


def prove(proof: Proof | None, problem: Problem, digits: Digits, target: Target) -> str | None:
    """A bound that rules the target out for every rounding, or None."""
    try:
        return proof(Box(problem, digits).on_intervals(), target) if proof else None
    except NoBoundError:
        return None


def solver_errors(quantity: Quantity, problem: Problem, target: Target) -> Array:
    """How far (solvers, k) the usual adaptive solvers move each value at their default tolerances."""

    def shifts() -> Array:
        centre = target.aligned(quantity.at(problem))
        is_adaptive = any(problem.solver_of(model) == ACCURATE for model in problem.models)
        solvers = AT_DEFAULTS if quantity.dependencies.solver and is_adaptive else []
        moved = problem.moved({})  # so that a fitted start is carried over, and not sought again
        values = [target.aligned(quantity.at(replace(moved, solver=solver))) for solver in solvers]
        found = np.array([centre, *values]) - centre
        return found[np.isfinite(found).all(axis=1)]

    return problem.once((quantity.compute, "solver errors"), shifts)


def within_tolerance(quantity: Quantity, problem: Problem, target: Target, margin: float) -> Target:
    """The target that our accurate value must meet, if an ordinary adaptive solver is to meet this one."""
    if not quantity.dependencies.solver:
        return target
    errors = solver_errors(quantity, problem, target)
    is_added_error = quantity.dependencies.misfit & (errors > 0)
    above = margin * np.abs(errors).max(axis=0, initial=0)
    below = (np.where(is_added_error, CANCELLING, margin) * np.abs(errors)).max(axis=0, initial=0)
    widened = replace(target, low=target.low - above, high=target.high + below)
    return widened.widened(SOLVER_ACCURACY * np.abs(quantity.at(problem)).max())


def exclude(
    quantity: Quantity, proof: Proof | None, problems: Sequence[Problem], target: Target
) -> Enclosure | None:
    """An enclosure that misses the target in each problem, however its digits may have been shortened."""
    bounds = []
    for problem in problems:
        digits = problem.conventions.loosest_digits
        try:
            bound = proof(Box(problem, digits).on_intervals(), target) if proof else None
        except UnboundedError:  # near a pole, no remainder can be measured
            return None
        except NoBoundError:
            bound = None
        if not bound:
            possible = within_tolerance(quantity, problem, target, TOLERANCE_MARGIN)
            if not excludes(response(quantity, problem, digits), possible):
                return None
        bounds.append(bound)
    details = {"bound": bounds[0]} if all(bounds) else {}
    return Enclosure("It fails, whatever the rounding.", details=details, rigorous=all(bounds))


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
    """How far (k) each value may move with the errors of rebuilt data, or a refitted baseline's rounding."""
    refits = bool(quantity.dependencies.baselines) and quantity.dependencies.optimiser
    centre = target.aligned(quantity.at(problem))
    if not (problem.data_error or (refits and any(run.coarse_half.any() for run in problem.experiments))):
        return np.zeros(len(centre))
    count = REFITS if refits else DRAWS
    rng = np.random.default_rng(0)
    errors = {}
    for run in problem.experiments:
        errors[run] = run.restored(run.u) * rng.normal(0, problem.data_error, (count, *run.u.shape))
        if refits:
            errors[run] += run.coarse_half * rng.uniform(-1, 1, errors[run].shape)

    def settings(part: slice) -> Problem:
        moved = [run.shifted(errors[run][part]) for run in errors]
        return replace(problem.moved({}, tuple(moved)), refits=refits)

    shifts = target.aligned(quantity.over(problem, settings, count)) - centre
    leeway = DEVIATIONS * shifts.std(axis=0) + BIASES * np.abs(shifts.mean(axis=0))
    return np.nan_to_num(leeway, nan=np.inf, posinf=np.inf)


def spread(quantity: Quantity, problems: Sequence[Problem], target: Target, tolerance: float) -> Array:
    """The ranges (k, 2) where each value is likely to lie, and the outer ones that it cannot pass.

    They are those over the problems, widened by rounding, the data's errors and the optimiser's runs.
    """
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
        probed = target.aligned(np.vstack([loosest.centre, loosest.probes[1]]))  # an extreme may lie inside
        cutting = hull([extent(loosest, target), span(probed[np.isfinite(probed).all(axis=1)])]) - centre
        errors = _data_leeway(quantity, problem, target)[:, None] * [-1, 1]
        solving = span(solver_errors(quantity, problem, target))
        likely.append(runs + rounding + errors)
        outer.append(runs + OUTER_MARGIN * (cutting + errors + solving))
    return np.array([hull(likely), hull(likely + outer)])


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
        likely, outer = spread(quantity, problems, target, tolerance)
        ranges = likely.clip(0) if dependencies.misfit and (values > 0).all() else likely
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
    rounding += _data_leeway(quantity, problems[0], target)
    return bool((target.shortfall(runs) <= tolerance * np.abs(runs) + rounding).any(axis=0).all())
