"""Faults that depend on a solver, a training or a number format, known by a sign in the answers."""

from collections.abc import Callable
from itertools import chain

import numpy as np

from nnlv_ref.guard.cases.case import INTEGER, Case, rounded
from nnlv_ref.guard.cases.dynamics import INSTANT, LARGER, SLOWER
from nnlv_ref.guard.cases.restricted import BRIEF
from nnlv_ref.guard.compare import Seen, gaps, mismatch, relative_error, usable, usable_answers
from nnlv_ref.guard.expected import Bar, aligned, expected, tolerance
from nnlv_ref.guard.faults.mutated import Fault, Sign
from nnlv_ref.guard.methods import ranked
from nnlv_ref.guard.protocol import EXACT, FITS, METHODS, OPERATIONS, flat
from nnlv_ref.model import join
from nnlv_ref.support.arrays import Array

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


_NEAR_MULTIPLE = 0.2  # how far a trained fit may be from a multiple of the truth
_OCTAVE_ERROR = 0.3


def _factors(case: Case, seen: Seen, axis: int) -> Array | None:
    """The factors by which each row (axis 1) or column (axis 0) of an answer is a multiple of the truth."""
    if not usable(case, seen[case]):
        return None
    truth = join(**expected(case))
    found = join(**seen[case])
    factors = (truth * found).sum(axis, keepdims=True) / (truth**2).sum(axis, keepdims=True)
    near = np.linalg.norm(found / factors - truth) < _NEAR_MULTIPLE * np.linalg.norm(truth)
    return factors if near and (factors > 0).all() else None


def _follows_unit(twin: str) -> Sign:
    """The answers are multiples of the truth, and the multiple is a power of the unit."""

    def sign(case: Case, seen: Seen) -> bool:
        base = "three-species" if case.name.startswith("three-species") else "predator-prey"
        pair = [other for other in seen if other.name in (base, f"{base}-{twin}")]
        if len(pair) < 2:
            return False
        for axis in (1, 0):
            first, second = (_factors(other, seen, axis) for other in pair)
            if first is None or second is None or _factors(case, seen, axis) is None:
                continue
            octaves = np.abs(np.log2(second / first)).ravel()[1 - axis :]  # r has no unit of state
            if any((np.abs(octaves - power) < _OCTAVE_ERROR).all() for power in (1, 2)):
                return True
        return False

    return sign


_EPS = np.finfo(float).eps
_TIE = 1e-13
_VANISHES = 0.005  # when rounded to two places
_NUMERIC = (*EXACT, "simulate")


def _of_wrong_entries(shows: Callable[[Case, Array, Array], bool | None]) -> Sign:
    """A sign in the entries that are off, beside their right values."""

    def sign(case: Case, seen: Seen) -> bool | None:
        if not usable(case, seen[case]):
            return False
        right = expected(case)
        found = flat(aligned(case, seen[case], right))
        off = np.abs(found - flat(right)) > flat(tolerance(case, Bar(rtol=0, atol=0)))
        return bool(off.any()) and shows(case, found[off], flat(right)[off])

    return sign


def fits_single(numbers: Array) -> bool:
    """Whether numbers fit in 24 bits, or are how such numbers are commonly printed."""
    singles = numbers.astype(np.float32)
    written = (singles, rounded(singles, 15), rounded(singles, 9), singles.astype(str).astype(float))
    return any(np.array_equal(numbers, form) for form in written)


def _shows_single(case: Case, found: Array, right: Array) -> bool:
    exactly = np.array_equal(found, found.astype(np.float32))
    return exactly or (fits_single(found) and not _is_rounded(case, found, right))


def _is_single(case: Case, seen: Seen) -> bool:
    """The numbers are float32's, and no further off than its round-off can take them."""
    if case.op in METHODS:
        found = seen[case]
        numbers = flat(found)[np.isfinite(flat(found))]
        is_single = usable(case, found) and fits_single(numbers) and (numbers != rounded(numbers)).any()
        return is_single and len(ranked({case: found}, Bar(single=True))) == 1
    within = not mismatch(case, seen[case], Bar(single=True))
    return within and bool(_of_wrong_entries(_shows_single)(case, seen))


def _is_rounded(case: Case, found: Array, right: Array) -> bool | None:
    """Each number is the right one, cut to a count of decimal places or of significant digits."""
    if not found.any() and np.abs(right).max() < _VANISHES:
        return None  # tiny numbers vanish in many ways
    # A tie may go either way, so the right values are tried a little above and below.
    near = np.array([right * (1 - _TIE), right * (1 + _TIE)])
    versions = chain(
        (near.round(places) for places in range(2, 13)), (rounded(near, k) for k in range(2, 10))
    )
    return any(np.isclose(found, version, rtol=1e-14, atol=0).any(axis=0).all() for version in versions)


def _written_short(case: Case, seen: Seen) -> bool | None:
    """A wrong answer is the right one rounded, and no answer, right or wrong, has all its digits."""
    numbers = (flat(found) for found in seen.values())
    in_full = any(((x != rounded(x, 14)) & (np.abs(x) < 1)).any() for x in numbers)
    return not in_full and _of_wrong_entries(_is_rounded)(case, seen)


def _lost_fractions(case: Case, found: Array, right: Array) -> bool:
    """Whole numbers, off by no more than the fractions of the terms that make them up."""
    terms = (case.species or 1) + 1
    return INTEGER in case.traits and not (found % 1).any() and bool(np.abs(found - right).max() < terms)


def _has_writer_marks(case: Case, found: Array, right: Array) -> bool:
    tiny_positive = (right > 0) & (right < _EPS)
    nearly_minus_one = np.abs(right + 1) < 4 * _EPS
    return not found.any() and bool((tiny_positive | nearly_minus_one).all())


INTEGER_BUFFER = Fault(
    "integer-buffer",
    _NUMERIC,
    "The result takes the integer type of a whole-number input, and loses its fractions.",
    _of_wrong_entries(_lost_fractions),
    intermittent=True,
)
SINGLE_PRECISION = Fault(
    "single-precision",
    (*_NUMERIC, *METHODS),
    "The numbers are in single precision (float32). If that is meant, check with --precision single.",
    _is_single,
)
JSONENCODE = Fault(
    "octave-jsonencode",
    _NUMERIC,
    "Tiny positive numbers are written as 0, as Octave 7's jsonencode does. Print them with %.17g.",
    sign=_of_wrong_entries(_has_writer_marks),
    intermittent=True,
)
OVERWRITTEN = Fault("input-overwritten", OPERATIONS, "The caller's array is overwritten. Work on a copy.")
OF_NUMBERS = [
    INTEGER_BUFFER,
    SINGLE_PRECISION,
    Fault(
        "rounded-output",
        _NUMERIC,
        "The results are right, but written with too few digits. Print them with %.17g.",
        sign=_written_short,
    ),
    JSONENCODE,
    OVERWRITTEN,
]
FAULTS = [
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
    Fault(
        "singular-equations",
        [*FITS, "algorithm1"],
        "The answers are wrong only on shares that sum to 1, where X'X is singular and inverting it gives"
        " round-off. Use a least-squares solver or a pseudo-inverse, or decline such data.",
        sign=lambda case, seen: case.undetermined,
    ),
    Fault(
        "time-not-rescaled",
        ["fit_network"],
        "The derivative is not rescaled after normalising time. Doubling all times must halve r and A.",
        sign=_follows_unit(SLOWER),
        independent=True,
    ),
    Fault(
        "data-not-rescaled",
        ["fit_network"],
        "The derivative is not rescaled after normalising the data. Doubling all states must halve A only.",
        sign=_follows_unit(LARGER),
        independent=True,
    ),
    *OF_NUMBERS,
]
