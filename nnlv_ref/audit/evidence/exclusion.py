"""Ruling a claim out: an enclosure that misses its target, under every ordinary reading."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from nnlv_ref.audit.evidence.box import Box, response
from nnlv_ref.audit.evidence.linear_enclosures import excludes
from nnlv_ref.audit.evidence.other_solvers import other_solvers, solved_by, solver_leeway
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


def exclude(
    quantity: Quantity, proof: Proof | None, problems: Sequence[Problem], digits: Digits, target: Target
) -> Exclusion | None:
    """An exclusion that holds in each of the problems, under any common solver if the paper names none."""
    bounds = []
    for problem in problems:
        try:
            bound = proof(Box(problem, digits).on_intervals(), target) if proof else None
        except UnboundedError:  # near a pole, no remainder can be measured
            return None
        except NoBoundError:
            bound = None
        if not (bound or _excluded_under_any_solver(quantity, problem, digits, target)):
            return None
        bounds.append(bound)
    return Exclusion(bounds[0] if all(bounds) else None)


def _excluded_under_any_solver(quantity: Quantity, problem: Problem, digits: Digits, target: Target) -> bool:
    accurate = response(quantity, problem, digits)
    if not quantity.dependencies.solver:
        return excludes(accurate, target)
    target = target.widened(SOLVER_ACCURACY * np.abs(accurate.centre).max())
    if not excludes(accurate, target):
        return False
    coarse, fine = other_solvers(quantity.dependencies)
    below, above = solver_leeway(fine, quantity, problem, target).T
    if fine and not excludes(accurate, Target(target.low - above, target.high - below)):
        return False
    others = [
        other
        for other in solved_by(coarse, quantity, problem)
        if _could_matter(quantity.at(other), accurate.centre, target)
    ]
    return all(excludes(response(quantity, other, digits), target) for other in others)


def _could_matter(coarse: Array, accurate: Array, target: Target) -> bool:
    """A coarse solver that is unstable here, and leads far away from the target, is not the paper's."""
    astray = target.shortfall(coarse) > 2 * np.abs(target.shortfall(accurate)) + np.abs(accurate)
    return not astray.any()
