"""Ruling a claim out: an enclosure that misses its target, whatever the rounding."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

import numpy as np

from nnlv_ref.audit.dynamics.solvers import ACCURATE, Solver
from nnlv_ref.audit.evidence.box import Box, response
from nnlv_ref.audit.evidence.linear_enclosures import excludes
from nnlv_ref.audit.evidence.targets import LAST_BITS, Target
from nnlv_ref.audit.intervals import Interval, NoBoundError, UnboundedError, lift
from nnlv_ref.audit.problem import Problem
from nnlv_ref.audit.quantity import Quantity
from nnlv_ref.audit.spec.printed import Digits
from nnlv_ref.audit.words import show_ranges
from nnlv_ref.support.arrays import Array

# From a problem on intervals, a bound in words that rules the target out, or None.
Proof = Callable[[Problem, Target], str | None]
SOLVER_ACCURACY = 1e-7  # relative
AT_DEFAULTS = (
    Solver("RK45", tolerance=1e-3),
    Solver("RK23", tolerance=1e-3),
    Solver("DOP853", tolerance=1e-3),
)
TOLERANCE_MARGIN = 2.0  # times the error seen, which varies erratically with the method and its tolerance
CANCELLING = 0.3  # times a rise in a misfit: a solver's error adds to one far more readily than it cancels it
FIFTH_DIGIT = 1e-4  # relative: a bound moved out by this is still one in the digits shown
UNDERFLOW = 1e-300  # all that outward rounding makes of an exact zero


@dataclass(frozen=True)
class Exclusion:
    """`bound` is the proof, if there is one; otherwise the enclosure is linearised."""

    bound: str | None = None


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
        solvers = AT_DEFAULTS if quantity.dependencies.solver and is_adaptive else ()
        values = [target.aligned(quantity.at(replace(problem, solver=solver))) for solver in solvers]
        found = np.array([centre, *values]) - centre
        return found[np.isfinite(found).all(axis=1)]

    return problem.once((quantity.compute, "solver errors"), shifts)


def within_tolerance(
    quantity: Quantity, problem: Problem, target: Target, margin: float = TOLERANCE_MARGIN
) -> Target:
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
) -> Exclusion | None:
    """An exclusion that holds in each of the problems, however its digits may have been shortened."""
    bounds = []
    for problem in problems:
        digits = problem.conventions.loosest_digits
        try:
            bound = proof(Box(problem, digits).on_intervals(), target) if proof else None
        except UnboundedError:  # near a pole, no remainder can be measured
            return None
        except NoBoundError:
            bound = None
        at_rounding = response(quantity, problem, digits)
        if not (bound or excludes(at_rounding, within_tolerance(quantity, problem, target))):
            return None
        bounds.append(bound)
    return Exclusion(bounds[0] if all(bounds) else None)
