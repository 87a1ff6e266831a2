"""Faults of the solvers. Most are the classical Runge-Kutta method with another Butcher tableau."""

import numpy as np

from nnlv_ref.guard.cases.case import Case
from nnlv_ref.guard.cases.dynamics import INSTANT
from nnlv_ref.guard.cases.single import BRIEF
from nnlv_ref.guard.compare import Seen, gaps, relative_error, usable_answers
from nnlv_ref.guard.expected import expected
from nnlv_ref.guard.faults.fault import Fault
from nnlv_ref.guard.protocol import STEPPERS

_NEGATIVE = -1e-5  # beyond the absolute tolerance of common solvers at their defaults
_FOLLOWS = 1e-4  # of the change in state over an instant
# The relative errors that a solver alone may have: in one run, and in the median run.
_WORST_ERROR = 0.3
_USUAL_ERROR = 0.05
_ERROR_RANGE = 1e4  # the most by which the first may exceed the second


def _is_short(case: Case) -> bool:
    return case.name.endswith((INSTANT, BRIEF))


def _right_equations(seen: Seen) -> bool:
    """Over an instant every solver follows the slope, so the change in state shows the equations alone."""

    def follows(case: Case) -> bool:
        change = np.ptp(expected(case)["result"], axis=0).max()
        return bool(gaps(case, seen[case])["result"].max() <= _FOLLOWS * change)

    probes = list(filter(_is_short, usable_answers(seen)))
    return bool(probes) and all(map(follows, probes))


def _turns_negative(case: Case, seen: Seen) -> bool:
    """One negative population condemns the solver, and so accounts for its errors elsewhere too."""
    negative = any((found["result"] < _NEGATIVE).any() for found in seen.values())
    return negative and _right_equations(seen)


def _only_inaccurate(case: Case, seen: Seen) -> bool:
    """A solver's error is small, and leaves no ordinary long run exact."""
    errors = {other: relative_error(other, seen[other]) for other in usable_answers(seen)}
    ordinary = [error for other, error in errors.items() if not other.traits and not _is_short(other)]
    if case not in errors or not ordinary or _turns_negative(case, seen):
        return False
    usual = np.median(ordinary)
    small = errors[case] < _WORST_ERROR and usual < _USUAL_ERROR
    everywhere = errors[case] / _ERROR_RANGE < usual
    return bool(small and everywhere and _right_equations(seen))


def _method(name: str, summary: str) -> Fault:
    return Fault(name, [*STEPPERS, "evaluate", "algorithm1"], summary)


FAULTS = [
    _method(
        "third-slope-repeated",
        "The third slope is taken at the second stage's state: u + h k1/2 instead of u + h k2/2.",
    ),
    _method("last-stage-half-step", "The last stage advances half a step: u + h k3/2 instead of u + h k3."),
    _method(
        "step-applied-twice",
        "The step size is applied twice: the slopes already hold a factor h and are multiplied by h again.",
    ),
    _method("euler", "This is Euler's method, of order 1."),
    _method("heun", "This is Heun's method, of order 2."),
    _method("midpoint", "This is the midpoint method, of order 2."),
    _method(
        "equal-weights",
        "The four slopes have equal weights instead of 1, 2, 2, 1, which lowers the order to 2.",
    ),
    _method(
        "species-in-turn",
        "The species are updated one after another. Every stage must move all of them together.",
    ),
    _method(
        "three-eighths-rule",
        "This is the 3/8 rule: a valid fourth-order method, but not the classical one that the papers use.",
    ),
    Fault("first-row-missing", STEPPERS, "The first row, u0, is missing."),
    Fault(
        "step-too-few",
        STEPPERS,
        "The last row is missing: the result needs steps + 1 rows.",
        intermittent=True,
    ),
    Fault(
        "step-too-many",
        STEPPERS,
        "One step too many is taken, as when a summed clock is compared with the end time. Count the steps.",
        intermittent=True,
    ),
    Fault(
        "rows-aliased",
        STEPPERS,
        "The rows are all one array, updated in place, so each shows the last state. Store copies.",
    ),
    Fault(
        "stage-time-lacks-step",
        ["rk4_forced"],
        "A stage's time lacks the step size: t + 1/2 or t + 1 instead of t + h/2 or t + h.",
    ),
    Fault(
        "time-not-advanced",
        ["rk4_forced"],
        "Time does not advance, at one or more of the stages or from step to step.",
    ),
    Fault(
        "start-time-ignored",
        ["simulate", "rk4_forced"],
        "The run starts at time 0. u0 is the state at the first time given.",
    ),
    Fault(
        "one-step-a-row",
        ["simulate"],
        "Right equations, but one RK4 step for each interval of t is too coarse. Take shorter steps.",
    ),
    Fault(
        "negative-population",
        ["simulate"],
        "Right equations, but the solver's tolerance is so loose that a population turns negative.",
        sign=_turns_negative,
        vague=True,
    ),
    Fault(
        "inaccurate-solver",
        ["simulate"],
        "Right equations, accurate to {accuracy}. Tighten the solver, or accept that with --rtol {accuracy}.",
        sign=_only_inaccurate,
        vague=True,
    ),
]
