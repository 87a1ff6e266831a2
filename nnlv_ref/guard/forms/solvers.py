"""The forms of the fixed-step solvers: any explicit Runge-Kutta method of up to four stages."""

from collections.abc import Callable, Sequence
from functools import partial
from itertools import product

import numpy as np

from nnlv_ref.guard.forms.model import rhs
from nnlv_ref.guard.forms.variant import Changes, Choice, Constant, Variant, switch
from nnlv_ref.support.arrays import Array

Field = Callable[[float, Array], Array]
Step = Callable[[Field, float, Array, float], Array]

TABLEAU = "tableau"
STAGES = [
    [Constant(f"the weight of k{j} in the state for k{i}", a, f"{TABLEAU} a") for j, a in enumerate(row, 1)]
    for i, row in enumerate([(), (0.5,), (0, 0.5), (0, 0, 1)], 1)
]
WEIGHTS = [
    Constant(f"the weight of k{i} in the step", b / 6, f"{TABLEAU} b") for i, b in enumerate([1, 2, 2, 1], 1)
]
NODES = [
    Constant(f"the node of k{i} (its time's fraction of the step)", c, f"{TABLEAU} c")
    for i, c in enumerate([0, 0.5, 0.5, 1], 1)
]
DELAYS = [Constant(f"the time added for k{i} with no factor h", 0) for i in (1, 2, 3, 4)]
STAGE_POWER = Constant("the power of h in the stages' states", 1, "powers")
STEP_POWER = Constant("the power of h in the step", 1, "powers")
OWN_POWERS = [Constant(f"the extra power of h in the state for k{i}", 0) for i in (1, 2, 3, 4)]
SLOPE_POWERS = [Constant(f"the extra power of h in k{i} itself", 0) for i in (1, 2, 3, 4)]
BASE_WEIGHTS = [Constant(f"the weight of u in the state for k{i}", 1, "bases") for i in (1, 2, 3, 4)]
STAGE_MOVE = switch("each stage's move", "its share of h times a slope", "its share of h alone, as for time,")
STAGE_BASE = switch("the start of each stage's state", "u", "the previous stage's state")
FIRST_SLOPE = Choice(  # which of the previous step's slopes it reuses
    "k1", {"the slope at the current state": None, "the previous step's k4": -1, "the first step's k1": 0}
)


def tableau(a: Sequence[Sequence[float]] = (), b: Sequence[float] = (), c: Sequence[float] = ()) -> Changes:
    """The changes that give a Butcher tableau. `a` starts at stage 2; what is left out is classical."""
    pairs = [
        *(pair for dials, row in zip(STAGES[1:], a) for pair in zip(dials, row)),
        *zip(WEIGHTS, b),
        *zip(NODES, c),
    ]
    return {dial.subject: value for dial, value in pairs if value != dial.right}


EULER = tableau(b=[1, 0, 0, 0])
HEUN = tableau([[1]], [0.5, 0.5, 0, 0], [0, 1])
MIDPOINT = tableau(b=[0, 1, 0, 0])

_ROOT_HALF = 0.5**0.5
# On a quadratic du/dt several tableaux give the same step, so a method with a name is tried as a whole.
# Ralston's of order 3 is left out: it equals the likelier slip of taking k4 at u + h k2.
NAMED_METHOD = Choice[Changes](
    "the Runge-Kutta method",
    {
        "the classical one": {},
        "Ralston's of order 2 (on this model, the same as taking every stage along k1)": tableau(
            [[2 / 3]], [1 / 4, 3 / 4, 0, 0], [0, 2 / 3]
        ),
        "Kutta's of order 3": tableau([[1 / 2], [-1, 2]], [1 / 6, 2 / 3, 1 / 6, 0], [0, 1 / 2, 1]),
        "Heun's of order 3": tableau([[1 / 3], [0, 2 / 3]], [1 / 4, 0, 3 / 4, 0], [0, 1 / 3, 2 / 3]),
        "Shu and Osher's of order 3": tableau([[1], [1 / 4, 1 / 4]], [1 / 6, 1 / 6, 2 / 3, 0], [0, 1, 1 / 2]),
        "Gill's, which is also of order 4,": tableau(
            [[1 / 2], [_ROOT_HALF - 1 / 2, 1 - _ROOT_HALF], [0, -_ROOT_HALF, 1 + _ROOT_HALF]],
            [1 / 6, (1 - _ROOT_HALF) / 3, (1 + _ROOT_HALF) / 3, 1 / 6],
        ),
    },
)


def runge_kutta(v: Variant, forced: bool = False) -> Step:
    """One step of the variant's Butcher tableau. Its nodes matter only to a `forced` model."""
    if named := v.pick(NAMED_METHOD):
        v = Variant({**v.changes, **named})
    stages = [[v.number(a) for a in row] for row in STAGES]
    weights = [v.number(b) for b in WEIGHTS]
    nodes = [v.number(c) if forced else 0 for c in NODES]
    delays = [v.number(delay) if forced else 0 for delay in DELAYS]
    stage_power = v.number(STAGE_POWER)
    step_power = v.number(STEP_POWER)
    own_powers = [v.number(power) for power in OWN_POWERS]
    slope_powers = [v.number(power) for power in SLOPE_POWERS]
    base_weights = [v.number(weight) for weight in BASE_WEIGHTS]
    as_time = v.pick(STAGE_MOVE)
    chained = v.pick(STAGE_BASE)
    reused = v.pick(FIRST_SLOPE)
    last: list[Array] = []

    def step(f: Field, t: float, u: Array, h: float) -> Array:
        slopes = [last[reused]] if last and reused is not None else []
        state = u
        for k in range(len(slopes), 4):
            ahead = sum(stages[k]) if as_time else sum(a * slope for a, slope in zip(stages[k], slopes) if a)
            base = state if chained else u
            state = base_weights[k] * base + h ** (stage_power + own_powers[k]) * ahead
            slopes.append(h ** slope_powers[k] * f(t + h * nodes[k] + delays[k], state))
        last[:] = slopes
        mean_slope = sum(b * slope for b, slope in zip(weights, slopes) if b)
        return v.array("the state after each step", u + h**step_power * mean_slope)

    return step


def _in_turn(step: Step, others: str, updated: bool = True) -> Step:
    """A step for one species at a time, while the others stay "frozen", move "alike" or move "freely"."""

    def alone(f: Field, i: int, t: float, u: Array) -> Array:
        if others == "freely":
            return f(t, u)
        return f(t, u)[i] * (np.eye(len(u))[i] if others == "frozen" else np.ones(len(u)))

    def run(f: Field, t: float, u: Array, h: float) -> Array:
        new = u.copy()
        for i in range(len(u)):
            new[i] = step(partial(alone, f, i), t, new if updated else u, h)[i]
        return new

    return run


def _stage_by_stage(f: Field, t: float, u: Array, h: float) -> Array:
    """Each stage's state is overwritten a species at a time, while later species' slopes still read it."""
    stage = u.copy()
    slopes = np.zeros((4, len(u)))
    for (k, ahead), i in product(enumerate([0.5, 0.5, 1, 0]), range(len(u))):
        slopes[k, i] = f(t + h * NODES[k].right, stage)[i]
        if ahead:
            stage[i] = u[i] + h * ahead * slopes[k, i]
    return u + h * np.dot([b.right for b in WEIGHTS], slopes)


def _in_logarithms(step: Step) -> Step:
    def run(f: Field, t: float, u: Array, h: float) -> Array:
        def per_capita(t: float, x: Array) -> Array:
            return f(t, np.exp(x)) / np.exp(x)

        return np.exp(step(per_capita, t, np.log(u), h))

    return run


def in_parts(step: Step, count: int) -> Step:
    def run(f: Field, t: float, u: Array, h: float) -> Array:
        for k in range(count):
            u = step(f, t + k * h / count, u, h / count)
        return u

    return run


IN_TURN: dict[str, Callable[[Step], Step]] = {
    "taken a species at a time, with the others frozen,": partial(_in_turn, others="frozen"),
    "taken a species at a time, with its slope added to all,": partial(_in_turn, others="alike"),
    "taken anew for each species": partial(_in_turn, others="freely"),
    "taken for each species apart, with the others frozen,": partial(
        _in_turn, others="frozen", updated=False
    ),
    "taken for each species apart, with its slope added to all,": partial(
        _in_turn, others="alike", updated=False
    ),
    "taken with stages that are overwritten a species at a time": lambda _: _stage_by_stage,
}
STEP = Choice[Callable[[Step], Step]](
    "each step",
    {
        "one step of all the states": lambda step: step,
        **IN_TURN,
        "taken in the logarithms of the states": _in_logarithms,
        **{f"split into {count} steps": partial(in_parts, count=count) for count in (2, 3, 4, 5, 10, 20)},
    },
)
STEP_COUNT = Choice("the number of steps", {"as asked": 0, "one more": 1, "one fewer": -1})
STEP_LENGTH = Choice[Callable[[float, int], float]](
    "the step's length",
    {
        "h": lambda h, steps: h,
        "h / steps": lambda h, steps: h / steps,
        "h steps / (steps + 1)": lambda h, steps: h * steps / (steps + 1),
        "h steps / (steps - 1)": lambda h, steps: h * steps / max(steps - 1, 1),
        "h (steps + 1) / steps": lambda h, steps: h * (steps + 1) / steps,
        "h (steps - 1) / steps": lambda h, steps: h * (steps - 1) / steps,
    },
)
CLOCK = Choice[Callable[[float, float, int], float]](
    "the time at which step k (from 0) starts",
    {
        "t0 + k h": lambda t0, h, k: t0 + k * h,
        "t0": lambda t0, h, k: t0,
        "k h": lambda t0, h, k: k * h,
        "t0 + (k + 1) h": lambda t0, h, k: t0 + (k + 1) * h,
        "t0 + (k - 1) h": lambda t0, h, k: t0 + (k - 1) * h,
        "t0 + k": lambda t0, h, k: t0 + k,
        "(t0 + k) h": lambda t0, h, k: (t0 + k) * h,
        "t0 + k h / 2": lambda t0, h, k: t0 + k * h / 2,
        "t0 + 2 k h": lambda t0, h, k: t0 + 2 * k * h,
        "t0 - k h": lambda t0, h, k: t0 - k * h,
        "t0 + h k (k + 1) / 2": lambda t0, h, k: t0 + h * k * (k + 1) / 2,
        "t0 + h k (k - 1) / 2": lambda t0, h, k: t0 + h * k * (k - 1) / 2,
    },
)
FORCING = Choice[Callable[[Array, Array, float, Array], Array] | None](
    "the forcing's term in du/dt",
    {
        "g t u": None,
        "g t": lambda r, g, t, u: g * t,
        "g u": lambda r, g, t, u: g * u,
        "r g t u": lambda r, g, t, u: r * g * t * u,
        "g t^2 u": lambda r, g, t, u: g * t**2 * u,
        "g |t| u": lambda r, g, t, u: g * abs(t) * u,
        "(g + r (t - 1)) u": lambda r, g, t, u: (g + r * (t - 1)) * u,
    },
)
STEP_START = switch("the start of each step", "the last row", "u0")


def _march(v: Variant, f: Field, u0: Array, h: float, steps: int, t0: float | None = None) -> Array:
    step = v.pick(STEP)(runge_kutta(v, forced=t0 is not None))
    h = v.pick(STEP_LENGTH)(h, steps)
    restarted = v.pick(STEP_START)
    rows = [u0]
    for k in range(steps + v.pick(STEP_COUNT)):
        now = 0.0 if t0 is None else v.pick(CLOCK)(t0, h, k)
        rows.append(step(f, now, u0 if restarted else rows[-1], h))
    return np.array(rows)


def rk4(v: Variant, r: Array, A: Array, u0: Array, h: float, steps: int) -> Array:
    return _march(v, lambda _, u: rhs(v, r, A, u), u0, h, steps)


def rk4_forced(v: Variant, r: Array, g: Array, A: Array, u0: Array, t0: float, h: float, steps: int) -> Array:
    forcing = v.pick(FORCING)

    def field(t: float, u: Array) -> Array:
        return rhs(v, r, A, u) + forcing(r, g, t, u) if forcing else rhs(v, r + g * t, A, u)

    return _march(v, field, u0, h, steps, t0)


def stepped(v: Variant, f: Field, u0: Array, t: Array) -> Array:
    """One step a row."""
    step = v.pick(STEP)(runge_kutta(v))
    rows = [u0]
    for now, h in zip(t, v.array("the list of step lengths", np.diff(t))):
        rows.append(step(f, now, rows[-1], h))
    return np.array(rows)
