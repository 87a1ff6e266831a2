"""Faults in the regressions, in turning a trained network into coefficients, and in scoring a fit."""

import numpy as np

from nnlv_ref.guard.cases import cases
from nnlv_ref.guard.cases.case import Case
from nnlv_ref.guard.cases.series import LARGER, SLOWER
from nnlv_ref.guard.compare import Seen, usable
from nnlv_ref.guard.expected import expected
from nnlv_ref.guard.faults.fault import Fault, Sign, altered, both, chosen
from nnlv_ref.guard.forms import argument, series
from nnlv_ref.guard.forms import regressions as form
from nnlv_ref.guard.forms.least_squares import COEFFICIENTS, PENALISED
from nnlv_ref.guard.forms.variant import Changes
from nnlv_ref.guard.protocol import ESTIMATES, FITS, INTEGRALS, REGRESSIONS
from nnlv_ref.model import join
from nnlv_ref.support.arrays import Array

_NEAR_MULTIPLE = 0.2  # how far a trained fit may be from a multiple of the truth
_OCTAVE_ERROR = 0.3


def _factors(case: Case, seen: Seen, axis: int) -> Array | None:
    """The factors by which each row (axis 1) or column (axis 0) of an answer is a multiple of the truth."""
    if case.name not in seen or not usable(case, seen[case.name]):
        return None
    truth = join(**expected(case))
    found = join(**seen[case.name])
    factors = (truth * found).sum(axis, keepdims=True) / (truth**2).sum(axis, keepdims=True)
    near = np.linalg.norm(found / factors - truth) < _NEAR_MULTIPLE * np.linalg.norm(truth)
    return factors if near and (factors > 0).all() else None


def _follows_unit(twin: str) -> Sign:
    """The answers are multiples of the truth, and the multiple is a power of the unit."""

    def sign(case: Case, seen: Seen) -> bool:
        base = "three-species" if case.name.startswith("three-species") else "predator-prey"
        pair = [other for other in cases(case.op) if other.name in (base, f"{base}-{twin}")]
        for axis in (1, 0):
            first, second = (_factors(other, seen, axis) for other in pair)
            if first is None or second is None or _factors(case, seen, axis) is None:
                continue
            octaves = np.abs(np.log2(second / first)).ravel()[1 - axis :]  # r has no unit of state
            if any((np.abs(octaves - power) < _OCTAVE_ERROR).all() for power in (1, 2)):
                return True
        return False

    return sign


def _rule(words: str) -> list[Changes]:
    """The state is taken elsewhere in the interval, whichever way the equations are weighted."""
    rule: Changes = {form.INTEGRAND.subject: words, form.REGRESSOR.subject: words}
    return both([rule], [{}, _DIVIDED, _MULTIPLIED])


_DIVIDED: Changes = {form.LENGTH_POWER.subject: -1}
_MULTIPLIED: Changes = {form.LENGTH_POWER.subject: 1}
_INTEGRATING = (*INTEGRALS, "evaluate")
_DIFFERENCING = ("fit_log_difference", "fit_ridge")
_EVEN = [f"is spaced evenly, by {length}" for length in ("its first interval", "its mean interval")]
_EVEN += [f"is spaced evenly, by {length}" for length in ("its median interval", "its last interval", "1")]

FAULTS = [
    Fault(
        "uneven-times-as-even",
        [*FITS[1:], "simulate", "differences", "evaluate"],
        "Uneven times are treated as even: every interval gets one length, such as the first, the mean or 1.",
        altered(argument("t"), *_EVEN),
    ),
    Fault(
        "left-point-rule",
        _INTEGRATING,
        "The left-point rule stands in for the trapezoid: only each interval's start is used.",
        _rule(form.START),
    ),
    Fault(
        "right-point-rule",
        [*_INTEGRATING, *_DIFFERENCING],
        "The state is taken at each interval's end alone.",
        _rule(form.END),
    ),
    Fault(
        "mean-state",
        ["fit_integral", "evaluate", *_DIFFERENCING],
        "The regression uses the mean of the states at each interval's ends: valid, but not this operation.",
        _rule(form.MEAN_STATE),
    ),
    Fault(
        "divided-by-interval",
        _INTEGRATING,
        "Each equation is divided by its interval. A valid convention, with other weights on uneven times.",
        [_DIVIDED],
    ),
    Fault(
        "multiplied-by-interval",
        _DIFFERENCING,
        "Equations are multiplied by the interval. A valid convention, with other weights on uneven times.",
        [_MULTIPLIED],
    ),
    Fault(
        "integrated-from-first-time",
        _INTEGRATING,
        "The equations are integrated from the first time. A valid convention, but not the protocol's.",
        chosen(form.SPAN, "summed from the first time"),
    ),
    Fault(
        "per-capita-residual",
        ["fit_gradient"],
        "The per-capita residual, du/u - (r + Au), is minimised instead of the mismatch of du/dt.",
        [{form.STATE_POWER.subject: -1}],
    ),
    Fault(
        "intercept-misplaced",
        [*REGRESSIONS, *ESTIMATES],
        "The intercept is read from the wrong column, so r and the columns of A are shifted by one.",
        altered(
            COEFFICIENTS,
            "has its first column moved to the end",
            "has its last column moved to the front",
        ),
    ),
    Fault(
        "intervals-span-subjects",
        ["fit_ridge"],
        "Some intervals span two subjects: one's last row is paired with the next one's first.",
        chosen(form.SERIES, "the whole table", "cut only where time goes back"),
    ),
    Fault(
        "intercept-not-penalised",
        ["fit_ridge"],
        "The penalty falls on A alone. A common convention, but the protocol penalises r too.",
        chosen(PENALISED, "A alone"),
    ),
    Fault(
        "test-rows-leak",
        ["evaluate"],
        "Held-out rows leak into the fit, so their error is too good. Fit the first train_rows rows only.",
        chosen(series.FITTED, series.LEAK, "one row more"),
    ),
    Fault(
        "training-rows-scored",
        ["evaluate"],
        "Training rows are scored. Where rows are held out, the error is theirs alone.",
        chosen(
            series.SCORED, "every row", "the training rows", "the held-out rows and the last training row"
        ),
    ),
    Fault(
        "run-restarted",
        ["evaluate"],
        "The run is started again from the data. The protocol's is one run from the first row.",
        chosen(
            series.RUN,
            "started again from the last training row",
            "started again from the first held-out row",
            "started again from the data at every row",
        ),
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
