"""Faults in fixed-step Runge-Kutta. Most are the classical method with another Butcher tableau."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from itertools import product

import numpy as np

from nnlv_ref.arrays import Array
from nnlv_ref.guard.cases.case import Case
from nnlv_ref.guard.faults.conventions import sound
from nnlv_ref.guard.faults.fault import Fault, Variant
from nnlv_ref.guard.protocol import STEPPERS
from nnlv_ref.runge_kutta import Field, rk4_step

Step = Callable[[Field, float, Array, float], Array]


@dataclass(frozen=True)
class Tableau:
    """One step. Stage k is at time t + h c[k] + late[k], and at state u + h^power (a[k] . earlier slopes)."""

    a: Sequence[Sequence[float]] = ((), (0.5,), (0, 0.5), (0, 0, 1))
    b: Sequence[float] = (1 / 6, 1 / 3, 1 / 3, 1 / 6)
    c: Sequence[float] = (0, 0.5, 0.5, 1)
    late: Sequence[float] = (0, 0, 0, 0)
    power: int = 1

    def __call__(self, f: Field, t: float, u: Array, h: float) -> Array:
        slopes: list[Array] = []
        for weights, c, late in zip(self.a, self.c, self.late):
            slopes.append(f(t + h * c + late, u + h**self.power * np.dot(weights, slopes)))
        return u + h * np.dot(self.b, slopes)


CLASSICAL, EULER = Tableau(), Tableau([()], [1], [0])


def marched(step: Step, clock: Callable[[float, float], float] = lambda t0, elapsed: t0 + elapsed) -> Variant:
    """The variant that takes these steps, each at the time that `clock` tells."""

    def run(case: Case) -> Array:
        r, g, A, h = case.args["r"], case.args.get("g", 0), case.args["A"], case.args["h"]
        rows = [case.args["u0"].astype(float)]
        for k in range(case.args["steps"]):
            now = clock(case.args.get("t0", 0.0), k * h)
            rows.append(step(lambda t, u: u * (r + g * t + A @ u), now, rows[-1], h))
        return np.array(rows)

    return run


def _in_turn(step: Step, others: str, updated: bool = True) -> Step:
    """A step for one species at a time, while the others stay "frozen", move "alike" or move "freely"."""

    def run(f: Field, t: float, u: Array, h: float) -> Array:
        new = u.copy()
        for i, own in enumerate(np.eye(len(u))):
            direction = {"frozen": own, "alike": np.ones(len(u))}.get(others)

            def field(t: float, u: Array, i: int = i, direction: Array | None = direction) -> Array:
                return f(t, u) if direction is None else f(t, u)[i] * direction

            new[i] = step(field, t, new if updated else u, h)[i]
        return new

    return run


def _stage_by_stage(f: Field, t: float, u: Array, h: float) -> Array:
    """Each stage's state is overwritten a species at a time, while later species' slopes still read it."""
    stage, slopes = u.copy(), np.zeros((4, len(u)))
    for (k, ahead), i in product(enumerate([0.5, 0.5, 1, 0]), range(len(u))):
        slopes[k, i] = f(t + h * CLASSICAL.c[k], stage)[i]
        if ahead:
            stage[i] = u[i] + h * ahead * slopes[k, i]
    return u + h * np.dot(CLASSICAL.b, slopes)


def _rows(change: Callable[[Array], Array], extra: int = 0) -> Variant:
    return lambda case: change(sound(replace(case, args=case.args | {"steps": case.args["steps"] + extra})))


def _tableau(name: str, summary: str, *tableaux: Step, ops: Sequence[str] = STEPPERS) -> Fault:
    return Fault(name, ops, summary, [marched(tableau) for tableau in tableaux])


_HALF_LAST = Tableau(a=((), (0.5,), (0, 0.5), (0, 0, 0.5)))
_TIMES = np.array(CLASSICAL.c)
_STAGES = [np.array([0, *chosen]) for chosen in product([1, 0], repeat=3) if any(chosen)]

FAULTS = [
    _tableau(
        "third-slope-repeated",
        "The third slope is taken at the second stage's state: u + h k1/2 instead of u + h k2/2.",
        Tableau(a=((), (0.5,), (0.5, 0), (0, 0, 1))),
    ),
    _tableau(
        "last-stage-half-step",
        "The last stage advances half a step: u + h k3/2 instead of u + h k3.",
        _HALF_LAST,
        replace(_HALF_LAST, c=(0, 0.5, 0.5, 0.5)),
    ),
    _tableau(
        "step-applied-twice",
        "The step size is applied twice: the slopes already hold a factor h and are multiplied by h again.",
        Tableau(power=2),
        lambda f, t, u, h: rk4_step(lambda t, u: h * f(t, u), t, u, h),
    ),
    _tableau("euler", "This is Euler's method, of order 1.", EULER),
    _tableau("heun", "This is Heun's method, of order 2.", Tableau([(), (1,)], [0.5, 0.5], [0, 1])),
    _tableau("midpoint", "This is the midpoint method, of order 2.", Tableau([(), (0.5,)], [0, 1], [0, 0.5])),
    _tableau(
        "equal-weights",
        "The four slopes have equal weights instead of 1, 2, 2, 1, which lowers the order to 2.",
        Tableau(b=[0.25] * 4),
    ),
    _tableau(
        "species-in-turn",
        "The species are updated one after another. Every stage must move all of them together.",
        *(_in_turn(rk4_step, others) for others in ("frozen", "alike", "freely")),
        *(_in_turn(rk4_step, others, updated=False) for others in ("frozen", "alike")),
        _in_turn(EULER, "frozen"),
        _stage_by_stage,
    ),
    _tableau(
        "three-eighths-rule",
        "This is the 3/8 rule: a valid fourth-order method, but not the classical one that the papers use.",
        Tableau([(), (1 / 3,), (-1 / 3, 1), (1, -1, 1)], [1 / 8, 3 / 8, 3 / 8, 1 / 8], [0, 1 / 3, 2 / 3, 1]),
    ),
    Fault(
        "first-row-missing",
        STEPPERS,
        "The first row, u0, is missing.",
        [_rows(lambda y: y[1:]), _rows(lambda y: y[1:], 1), _rows(lambda y: np.vstack([0 * y[0], y[1:]]))],
    ),
    Fault(
        "step-too-few",
        STEPPERS,
        "The last row is missing: the result needs steps + 1 rows.",
        [_rows(lambda y: y[:-1])],
        intermittent=True,
    ),
    Fault(
        "step-too-many",
        STEPPERS,
        "One step too many is taken, as when a summed clock is compared with the end time. Count the steps.",
        [_rows(lambda y: y, 1), _rows(lambda y: np.vstack([y, y[-1]]))],
        intermittent=True,
    ),
    Fault(
        "rows-aliased",
        STEPPERS,
        "The rows are all one array, updated in place, so each shows the last state. Store copies.",
        [_rows(lambda y: 0 * y + y[-1]), _rows(lambda y: np.vstack([y[0], 0 * y[1:] + y[-1]]))],
    ),
    _tableau(
        "stage-time-lacks-step",
        "A stage's time lacks the step size: t + 1/2 or t + 1 instead of t + h/2 or t + h.",
        *(Tableau(c=list(_TIMES * (1 - stages)), late=list(_TIMES * stages)) for stages in _STAGES),
        ops=["rk4_forced"],
    ),
    Fault(
        "time-not-advanced",
        ["rk4_forced"],
        "Time never advances, either from stage to stage or from step to step.",
        [marched(Tableau(c=list(_TIMES * (1 - stages)))) for stages in _STAGES]
        + [marched(step, lambda t0, _: t0) for step in (CLASSICAL, Tableau(c=[0] * 4))],
    ),
]

first_row_overwritten = _rows(lambda y: np.vstack([y[-1], y[1:]]))
