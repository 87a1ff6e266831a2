"""Faults of any operation: in the type of its numbers, in how they are written, and in what it overwrites."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np

from nnlv_ref.arrays import Array
from nnlv_ref.guard.cases.case import INTEGER, Case
from nnlv_ref.guard.cases.draws import rounded
from nnlv_ref.guard.compare import Seen, relative_error, usable
from nnlv_ref.guard.expected import Bar, aligned, expected, tolerance
from nnlv_ref.guard.faults.conventions import sound
from nnlv_ref.guard.faults.fault import Fault, Sign, Variant
from nnlv_ref.guard.faults.steppers import first_row_overwritten
from nnlv_ref.guard.protocol import LAYERED, OPERATIONS, STEPPERS

_EPS = np.finfo(float).eps
_NUMERIC = [op for op in OPERATIONS if op not in ("block_bootstrap", "fit_network")]


def _of_wrong_entries(shows: Callable[[Case, Array, Array], bool | None], within: float = np.inf) -> Sign:
    """A sign in the entries that are off, beside their right values, if the whole error is `within` that."""

    def sign(case: Case, seen: Seen) -> bool | None:
        if not usable(case, seen[case.name]) or relative_error(case, seen[case.name]) > within:
            return False
        right = expected(case)
        found, ours, allowed = (
            np.concatenate([group[name].ravel() for name in right])
            for group in (aligned(case, seen[case.name], right), right, tolerance(case, Bar(0, 0)))
        )
        off = np.abs(found - ours) > allowed
        return bool(off.any()) and shows(case, found[off], ours[off])

    return sign


def _is_single(case: Case, found: Array, right: Array) -> bool:
    """The numbers fit in 24 bits, or are the shortest decimals of such numbers."""
    singles = found.astype(np.float32)
    written = (singles, rounded(singles, 15), rounded(singles, 9), singles.astype(str).astype(float))
    fits = [(found == form).all() for form in written]
    return bool(found.any() and (fits[0] or (any(fits) and not _is_rounded(case, found, right))))


def _single_inputs(chosen: slice) -> Variant:
    def run(case: Case) -> Any:
        def cast(value: Any) -> Array:
            return np.asarray(value, np.float32).astype(float)

        names = [name for name, value in case.args.items() if isinstance(value, np.ndarray | list)][chosen]
        lowered = {
            name: list(map(cast, case.args[name])) if name in LAYERED else cast(case.args[name])
            for name in names
        }
        return sound(replace(case, args=case.args | lowered))

    return run


def _is_rounded(case: Case, found: Array, right: Array) -> bool | None:
    """Each number is the right one, cut to a count of decimal places or of significant digits."""
    if not found.any() and np.abs(right).max() < 0.005:
        return None  # tiny numbers vanish in many ways
    return any(np.allclose(found, right.round(places), 1e-14, 0) for places in range(2, 13)) or any(
        np.array_equal(found, rounded(right, digits)) for digits in range(2, 10)
    )


def _has_writer_marks(case: Case, found: Array, right: Array) -> bool:
    return not found.any() and bool((((right > 0) & (right < _EPS)) | (np.abs(right + 1) < 4 * _EPS)).all())


OVERWRITTEN = Fault(
    "input-overwritten",
    OPERATIONS,
    "The caller's array is overwritten. Work on a copy.",
    [lambda case: first_row_overwritten(case) if case.op in STEPPERS else sound(case)],
)
JSONENCODE = Fault(
    "octave-jsonencode",
    _NUMERIC,
    "Tiny positive numbers are written as 0, as Octave 7's jsonencode does. Print them with %.17g.",
    sign=_of_wrong_entries(_has_writer_marks),
    intermittent=True,
)
FAULTS = [
    Fault(
        "integer-buffer",
        _NUMERIC,
        "The result takes the integer type of a whole-number input, and loses its fractions.",
        sign=_of_wrong_entries(lambda case, found, _: INTEGER in case.traits and not (found % 1).any()),
    ),
    Fault(
        "single-precision",
        _NUMERIC,
        "The numbers are in single precision (float32). Use double precision throughout.",
        [_single_inputs(chosen) for chosen in (slice(None), *(slice(k, k + 1) for k in range(4)))],
        _of_wrong_entries(_is_single, within=1e-3),
    ),
    Fault(
        "rounded-output",
        _NUMERIC,
        "The results are right, but written with too few digits. Print them with %.17g.",
        sign=_of_wrong_entries(_is_rounded),
    ),
    JSONENCODE,
    OVERWRITTEN,
]
