"""Faults of any operation: in the type of its numbers, in how they are written, and in what it overwrites."""

from collections.abc import Callable
from itertools import chain

import numpy as np

from nnlv_ref.guard.cases.case import INTEGER, Case
from nnlv_ref.guard.cases.draws import rounded
from nnlv_ref.guard.compare import Seen, mismatch, usable
from nnlv_ref.guard.expected import Bar, aligned, expected, tolerance
from nnlv_ref.guard.faults.fault import Fault, Sign
from nnlv_ref.guard.methods import ranked
from nnlv_ref.guard.protocol import EXACT, METHODS, OPERATIONS, flat
from nnlv_ref.support.arrays import Array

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
FAULTS = [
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
