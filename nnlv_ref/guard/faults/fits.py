"""Faults in the regressions, and in turning a trained network into coefficients."""

from collections.abc import Callable
from typing import Any

import numpy as np

from nnlv_ref.arrays import Array
from nnlv_ref.estimators import regress, regressors
from nnlv_ref.guard.cases import cases
from nnlv_ref.guard.cases.case import Case
from nnlv_ref.guard.cases.series import LARGER, SLOWER
from nnlv_ref.guard.compare import Seen, usable
from nnlv_ref.guard.expected import design, expected
from nnlv_ref.guard.faults.conventions import sound
from nnlv_ref.guard.faults.fault import Fault, Sign, Variant, of_args
from nnlv_ref.guard.faults.solvers import on_other_times
from nnlv_ref.guard.protocol import FITS, INTEGRALS, Parts
from nnlv_ref.model import join, split


def _named(coefficients: Array) -> Parts:
    return dict(zip(["r", "A"], split(coefficients)))


def _intervals(ends: str = "both", equations: str = "each") -> Variant:
    """A fit over intervals, with the integrand at "both" ends, the "start", the "end" or the "mean" state.

    The equations are one for "each" interval, "divided" by its length, or "summed" from the first time.
    """

    def run(case: Case) -> Parts:
        u, lengths = case.args["u"], np.diff(case.args["t"])[:, None]
        terms = design(case.op, u)
        integrand = {
            "both": (terms[1:] + terms[:-1]) / 2,
            "start": terms[:-1],
            "end": terms[1:],
            "mean": design(case.op, (u[1:] + u[:-1]) / 2),
        }[ends]
        X, y = lengths[..., None] * integrand, np.diff(np.log(u) if "log" in case.op else u, axis=0)
        if equations == "divided":
            X, y = integrand, y / lengths
        if equations == "summed":
            X, y = X.cumsum(axis=0), y.cumsum(axis=0)
        return _named(regress(X, y)[0])

    return run


def _even(length: Callable[[Array], Any]) -> Variant:
    return on_other_times(lambda t: t[0] + length(np.diff(t)) * np.arange(len(t)), sound)


def _rolled(shift: int) -> Variant:
    return lambda case: _named(np.roll(join(**sound(case)), shift, axis=1))


def _per_capita(u: Array, du: Array) -> Parts:
    if not u.all():  # codes differ in what they make of 0/0
        return _named(np.full((u.shape[1], u.shape[1] + 1), np.nan))
    return _named(regress(regressors(u), du / u)[0])


def _factors(case: Case, seen: Seen, axis: int) -> Array | None:
    """The factors by which each row (axis 1) or column (axis 0) of an answer is a multiple of the truth."""
    if case.name not in seen or not usable(case, seen[case.name]):
        return None
    truth, found = join(**expected(case)), join(**seen[case.name])
    factors = (truth * found).sum(axis, keepdims=True) / (truth**2).sum(axis, keepdims=True)
    sound_fit = (factors > 0).all() and np.linalg.norm(found / factors - truth) < 0.2 * np.linalg.norm(truth)
    return factors if sound_fit else None


def _follows_unit(twin: str) -> Sign:
    """The answers are multiples of the truth, and the multiple is a power of the unit."""

    def sign(case: Case, seen: Seen) -> bool:
        base = case.name.removesuffix(f"-{SLOWER}").removesuffix(f"-{LARGER}")
        if case.name.startswith("seed"):
            base = "predator-prey"
        pair = [other for other in cases(case.op) if other.name in (base, f"{base}-{twin}")]
        for axis in (1, 0):
            first, second = (_factors(other, seen, axis) for other in pair)
            if first is not None and second is not None:
                octaves = np.abs(np.log2(second / first)).ravel()[1 - axis :]  # r has no unit of state
                if any((np.abs(octaves - power) < 0.3).all() for power in (1, 2)):
                    return True
        return False

    return sign


FAULTS = [
    Fault(
        "uneven-times-as-even",
        [*FITS[1:], "simulate"],
        "Uneven times are treated as even: every interval gets one length, such as the first, the mean or 1.",
        [_even(length) for length in (lambda d: d[0], np.mean, np.median, lambda d: d[-1], lambda _: 1.0)],
    ),
    Fault(
        "left-point-rule",
        INTEGRALS,
        "The left-point rule stands in for the trapezoid: only each interval's start is used.",
        [_intervals("start"), _intervals("start", "divided")],
    ),
    Fault(
        "right-point-rule",
        FITS[1:],
        "The state is taken at each interval's end alone.",
        [_intervals("end"), _intervals("end", "divided")],
    ),
    Fault(
        "mean-state",
        ["fit_integral", "fit_log_difference"],
        "The regression uses the mean of the states at each interval's ends: valid, but not this operation.",
        [_intervals("mean"), _intervals("mean", "divided")],
    ),
    Fault(
        "divided-by-interval",
        INTEGRALS,
        "Each equation is divided by its interval. A valid convention, with other weights on uneven times.",
        [_intervals(equations="divided")],
    ),
    Fault(
        "multiplied-by-interval",
        ["fit_log_difference"],
        "Equations are multiplied by the interval. A valid convention, with other weights on uneven times.",
        [_intervals("start")],
    ),
    Fault(
        "integrated-from-first-time",
        INTEGRALS,
        "The equations are integrated from the first time. A valid convention, but not the protocol's.",
        [_intervals(equations="summed")],
    ),
    Fault(
        "per-capita-residual",
        ["fit_gradient"],
        "The per-capita residual, du/u - (r + Au), is minimised instead of the mismatch of du/dt.",
        [of_args(_per_capita)],
    ),
    Fault(
        "intercept-misplaced",
        [*FITS, "fit_network"],
        "The intercept is read from the wrong column, so r and the columns of A are shifted by one.",
        [_rolled(-1), _rolled(1)],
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
