"""Faults that no mutant of the oracle can imitate: those of a solver, a training or a number format.

Each is recognised by a symptom, a pattern in the wrong answers such as "every number fits in a float32".
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np

from nnlv_ref.guard.cases.case import INTEGER, Case, rounded
from nnlv_ref.guard.cases.dynamics import INSTANT, LARGER, SLOWER
from nnlv_ref.guard.cases.restricted import BRIEF
from nnlv_ref.guard.compare import Seen, gaps, mismatch, relative_error, usable, usable_answers
from nnlv_ref.guard.expected import Bar, aligned, expected, tolerance
from nnlv_ref.guard.methods import followed
from nnlv_ref.guard.protocol import EXACT, FITS, METHODS, OPERATIONS, flat
from nnlv_ref.model import join
from nnlv_ref.support.arrays import Array

Symptom = Callable[[Case, Seen], bool | None]  # whether an answer shows a fault; None if it cannot tell


@dataclass(frozen=True)
class Fault:
    """Known by the mutations that carry its id or, where no mutant gives the answers, by its `symptom`.

    It is looked for in its `ops` or, if it names none, in every operation that runs one of its mutations.
    An `intermittent` fault need not show in every case that it could.
    """

    id: str
    summary: str
    ops: Sequence[str] = ()
    symptom: Symptom | None = None
    intermittent: bool = False


# A solver that is too loose

_NEGATIVE = -1e-5  # beyond the absolute tolerance of common solvers at their defaults
_SLOPE_ERROR = 1e-4  # the relative error that any solver may have in the change over a very short run
# The relative errors that a solver alone may have: in one run, and in the median run.
_WORST_ERROR = 0.3
_MEDIAN_ERROR = 0.05
_ERROR_RANGE = 1e4  # the most by which the first may exceed the second


def _is_short(case: Case) -> bool:
    return case.name.endswith((INSTANT, BRIEF))


def _right_equations(seen: Seen) -> bool:
    """Over a very short run every solver follows the slope, so an error there is in the equations."""
    short = list(filter(_is_short, usable_answers(seen)))
    return bool(short) and all(
        gaps(case, seen[case])["result"].max() <= _SLOPE_ERROR * np.ptp(expected(case)["result"], 0).max()
        for case in short
    )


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
    median = np.median(ordinary)
    small = errors[case] < _WORST_ERROR and median < _MEDIAN_ERROR
    everywhere = errors[case] / _ERROR_RANGE < median
    return bool(small and everywhere and _right_equations(seen))


# A network that was trained on normalised data, and whose derivative was not scaled back

_NEAR_MULTIPLE = 0.2  # the relative distance by which a trained fit may miss a multiple of the truth
_POWER_ERROR = 0.3


def _factors(case: Case, seen: Seen, axis: int) -> Array | None:
    """The factors by which each row (axis 1) or column (axis 0) of [r A] is a multiple of the truth."""
    if not usable(case, seen[case]):
        return None
    truth = join(**expected(case))
    found = join(**seen[case])
    factors = (truth * found).sum(axis, keepdims=True) / (truth**2).sum(axis, keepdims=True)
    near = np.linalg.norm(found / factors - truth) < _NEAR_MULTIPLE * np.linalg.norm(truth)
    return factors if near and (factors > 0).all() else None


def _depends_on_unit(doubled: str, case: Case, seen: Seen) -> bool:
    """The answer is a multiple of the truth, and doubling the unit changes that multiple by 2 or by 4.

    `doubled` ends the name of the case that has the same data with the times, or the states, doubled.
    """
    base = "three-species" if case.name.startswith("three-species") else "predator-prey"
    pair = [other for other in seen if other.name in (base, f"{base}-{doubled}")]
    if len(pair) < 2:
        return False
    for axis in (1, 0):
        first, second = (_factors(other, seen, axis) for other in pair)
        if first is None or second is None or _factors(case, seen, axis) is None:
            continue
        powers = np.abs(np.log2(second / first)).ravel()[1 - axis :]  # the column of r has no unit of state
        if any((np.abs(powers - power) < _POWER_ERROR).all() for power in (1, 2)):
            return True
    return False


# Number formats

_EPS = np.finfo(float).eps
_TIE = 1e-13  # a number this near to half way may be rounded up or down
_VANISHES = 0.005  # when rounded to two places
_NUMERIC = (*EXACT, "simulate")


def _in_wrong_entries(shows: Callable[[Case, Array, Array], bool | None]) -> Symptom:
    """A symptom from a test that takes the case, the answer's wrong entries, and their right values."""

    def symptom(case: Case, seen: Seen) -> bool | None:
        if not usable(case, seen[case]):
            return False
        right = expected(case)
        found = flat(aligned(case, seen[case], right))
        wrong = np.abs(found - flat(right)) > flat(tolerance(case, Bar(rtol=0, atol=0)))
        return bool(wrong.any()) and shows(case, found[wrong], flat(right)[wrong])

    return symptom


def fits_single(numbers: Array) -> bool:
    """Whether numbers are float32 values, exactly or as those are commonly printed."""
    singles = numbers.astype(np.float32)
    written = (singles, rounded(singles, 15), rounded(singles, 9), singles.astype(str).astype(float))
    return any(np.array_equal(numbers, form) for form in written)


def _are_single(case: Case, found: Array, right: Array) -> bool:
    """A short decimal looks like a printed float32 too, so rounding is ruled out first."""
    exactly = np.array_equal(found, found.astype(np.float32))
    return exactly or (fits_single(found) and not _are_rounded(case, found, right))


def _computed_in_single(case: Case, seen: Seen) -> bool:
    """The numbers are float32 values, and no further off than its round-off can take them."""
    found = seen[case]
    if case.op in METHODS:
        numbers = flat(found)[np.isfinite(flat(found))]
        is_single = usable(case, found) and fits_single(numbers) and (numbers != rounded(numbers)).any()
        return is_single and bool(followed({case: found}, Bar(single=True)))
    within = not mismatch(case, found, Bar(single=True))
    return within and bool(_in_wrong_entries(_are_single)(case, seen))


def _are_rounded(case: Case, found: Array, right: Array) -> bool | None:
    """Each number is the right one, cut to a count of decimal places or of significant digits."""
    if not found.any() and np.abs(right).max() < _VANISHES:
        return None  # tiny numbers vanish in many ways
    near = np.array([right * (1 - _TIE), right * (1 + _TIE)])
    versions = [near.round(places) for places in range(2, 13)] + [rounded(near, k) for k in range(2, 10)]
    return any(np.isclose(found, version, rtol=1e-14, atol=0).any(axis=0).all() for version in versions)


def _printed_short(case: Case, seen: Seen) -> bool | None:
    """A wrong answer is the right one rounded, and no answer, right or wrong, has all its digits."""
    numbers = (flat(found) for found in seen.values())
    in_full = any(((x != rounded(x, 14)) & (np.abs(x) < 1)).any() for x in numbers)
    return not in_full and _in_wrong_entries(_are_rounded)(case, seen)


def _are_truncated(case: Case, found: Array, right: Array) -> bool:
    """Whole numbers, off by no more than the fractions of the terms that make them up."""
    terms = (case.species or 1) + 1
    return INTEGER in case.traits and not (found % 1).any() and bool(np.abs(found - right).max() < terms)


def _are_zeroed_by_octave(case: Case, found: Array, right: Array) -> bool:
    """Octave 7's jsonencode writes 0 for a tiny positive number, and for one that is nearly -1."""
    tiny_positive = (right > 0) & (right < _EPS)
    nearly_minus_one = np.abs(right + 1) < 4 * _EPS
    return not found.any() and bool((tiny_positive | nearly_minus_one).all())


OF_SOLVER = [
    Fault(
        "negative-population",
        "Right equations, but the solver's tolerance is so loose that a population turns negative.",
        ["simulate"],
        _turns_negative,
    ),
    Fault(
        "inaccurate-solver",
        "Right equations, accurate to {accuracy}. Tighten the solver, or accept that with --rtol {accuracy}.",
        ["simulate"],
        _only_inaccurate,
    ),
]
OF_SCALING = [
    Fault(
        "time-not-rescaled",
        "The derivative is not rescaled after normalising time. Doubling all times must halve r and A.",
        ["fit_network"],
        partial(_depends_on_unit, SLOWER),
    ),
    Fault(
        "data-not-rescaled",
        "The derivative is not rescaled after normalising the data. Doubling all states must halve A only.",
        ["fit_network"],
        partial(_depends_on_unit, LARGER),
    ),
]
SINGULAR = Fault(
    "singular-equations",
    "The answers are wrong only on shares that sum to 1, where X'X is singular and inverting it gives"
    " round-off. Use a least-squares solver or a pseudo-inverse, or decline such data.",
    [*FITS, "algorithm1"],
    lambda case, seen: case.undetermined,
)
INTEGER_BUFFER = Fault(
    "integer-buffer",
    "The result takes the integer type of a whole-number input, and loses its fractions.",
    _NUMERIC,
    _in_wrong_entries(_are_truncated),
    intermittent=True,
)
SINGLE_PRECISION = Fault(
    "single-precision",
    "The numbers are in single precision (float32). If that is meant, check with --precision single.",
    (*_NUMERIC, *METHODS),
    _computed_in_single,
)
ROUNDED = Fault(
    "rounded-output",
    "The results are right, but written with too few digits. Print them with %.17g.",
    _NUMERIC,
    _printed_short,
)
JSONENCODE = Fault(
    "octave-jsonencode",
    "Tiny positive numbers are written as 0, as Octave 7's jsonencode does. Print them with %.17g.",
    _NUMERIC,
    _in_wrong_entries(_are_zeroed_by_octave),
)
OVERWRITTEN = Fault("input-overwritten", "The caller's array is overwritten. Work on a copy.", OPERATIONS)
OF_NUMBERS = [INTEGER_BUFFER, SINGLE_PRECISION, ROUNDED, JSONENCODE, OVERWRITTEN]
FAULTS = [*OF_SOLVER, *OF_SCALING, SINGULAR, *OF_NUMBERS]
