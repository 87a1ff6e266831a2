"""Faults in the regressions, in turning a trained network into coefficients, and in scoring a fit."""

import numpy as np

from nnlv_ref.guard.cases.case import Case
from nnlv_ref.guard.cases.series import LARGER, SLOWER
from nnlv_ref.guard.compare import Seen, usable
from nnlv_ref.guard.expected import expected
from nnlv_ref.guard.faults.fault import Fault, Sign
from nnlv_ref.guard.protocol import ESTIMATES, FITS, INTEGRALS, METHODS, REGRESSIONS
from nnlv_ref.model import join
from nnlv_ref.support.arrays import Array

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


_INTEGRATING = (*INTEGRALS, "evaluate")
_DIFFERENCING = ("fit_log_difference", "fit_ridge")
_SCORED = ("evaluate", "algorithm1")

FAULTS = [
    Fault(
        "uneven-times-as-even",
        [*FITS[1:], "simulate", "differences", "evaluate", "fit_trajectory"],
        "Uneven times are treated as even: every interval gets one length, such as the first, the mean or 1.",
    ),
    Fault(
        "left-point-rule",
        _INTEGRATING,
        "The left-point rule stands in for the trapezoid: only each interval's start is used.",
    ),
    Fault(
        "right-point-rule",
        [*_INTEGRATING, *_DIFFERENCING],
        "The state is taken at each interval's end alone.",
    ),
    Fault(
        "mean-state",
        ["fit_integral", "evaluate", *_DIFFERENCING],
        "The regression uses the mean of the states at each interval's ends: valid, but not this operation.",
    ),
    Fault(
        "divided-by-interval",
        _INTEGRATING,
        "Each equation is divided by its interval. A valid convention, with other weights on uneven times.",
    ),
    Fault(
        "multiplied-by-interval",
        _DIFFERENCING,
        "Equations are multiplied by the interval. A valid convention, with other weights on uneven times.",
    ),
    Fault(
        "integrated-from-first-time",
        _INTEGRATING,
        "The equations are integrated from the first time. A valid convention, but not the protocol's.",
    ),
    Fault(
        "per-capita-residual",
        ["fit_gradient", *METHODS],
        "The per-capita residual, du/u - (r + Au), is minimised instead of the mismatch of du/dt.",
    ),
    Fault(
        "intercept-misplaced",
        [*REGRESSIONS, *ESTIMATES, *METHODS],
        "The intercept is read from the wrong column, so r and the columns of A are shifted by one.",
    ),
    Fault(
        "intervals-span-subjects",
        ["fit_ridge"],
        "Some intervals span two subjects: one's last row is paired with the next one's first.",
    ),
    Fault(
        "intercept-not-penalised",
        ["fit_ridge"],
        "The penalty falls on A alone. A common convention, but the protocol penalises r too.",
    ),
    Fault(
        "test-rows-leak",
        ["evaluate"],
        "Held-out rows leak into the fit, so their error is too good. Fit the first train_rows rows only.",
    ),
    Fault(
        "training-rows-scored",
        _SCORED,
        "Training rows are scored. Where rows are held out, the error is theirs alone.",
    ),
    Fault(
        "run-restarted",
        _SCORED,
        "The run is started again from the data. The protocol's is one run from the first row.",
    ),
    Fault(
        "singular-equations",
        [*FITS, "algorithm1"],
        "The answers are wrong only on shares that sum to 1, where X'X is singular and inverting it gives"
        " round-off. Use a least-squares solver or a pseudo-inverse, or decline such data.",
        sign=lambda case, seen: case.undetermined,
    ),
    Fault(
        "population-deviation",
        METHODS,
        "The z-scores take the standard deviation with divisor n. A valid convention, but MATLAB's is n - 1.",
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
]
