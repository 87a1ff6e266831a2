"""How far rounding could move a result. A planted error must lie beyond that."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace

import numpy as np
from numpy.random import Generator

from benchmarks.calibration.basics import Array, Unsuitable
from benchmarks.calibration.study import Inputs, Study

RANDOM_CORNERS = 12
MOST_AIMED_CORNERS = 12  # numbers whose own extreme corners are visited
SPREAD_MARGIN = 1.25
REMAINDER_MARGIN = 2
ROUND_OFF = 1e-5  # relative; well above the accurate solver's error
LINEAR_ENOUGH = 0.5  # the largest remainder that is trusted, as a share of the first-order spread...
SMALL_ENOUGH = 0.02  # ...or of the value


@dataclass(frozen=True)
class Reach:
    """Limits of each number. They may be infinite where the result is far from linear."""

    low: Array
    high: Array


def rounding_reach(
    rng: Generator,
    study: Study,
    compute: Callable[[Inputs], Array],
    uses: Sequence[str],
    only_if_linear: bool = True,
) -> Reach:
    """The range of `compute` over all inputs that print alike, and all solvers if "solver" is among `uses`.

    It is the first-order range about the middle of the box, widened, plus a multiple of the worst departure
    from first order at the corners that the slopes point to and at random ones.
    """
    boxes = {name: study.limits(name) for name in uses if name != "solver"}
    low = np.concatenate([box[0].ravel() for box in boxes.values()])
    high = np.concatenate([box[1].ravel() for box in boxes.values()])
    ends = np.cumsum([box[0].size for box in boxes.values()])
    free = np.flatnonzero(high > low)

    def at(position: Array) -> Array:
        """The result where each free input is this far, from -1 to 1, across its range."""
        point = (low + high) / 2
        point[free] += position * (high - low)[free] / 2
        parts = zip(boxes.items(), np.split(point, ends[:-1]))
        changes = {name: part.reshape(box[0].shape) for (name, box), part in parts}
        return compute(replace(study.truth, **changes))  # type: ignore[arg-type]

    middle = at(np.zeros(len(free)))
    slopes = np.array([at(axis) - middle for axis in np.eye(len(free))]).reshape(len(free), len(middle))
    spread = abs(slopes).sum(axis=0)

    aimed = np.sign(slopes.T[rng.permutation(len(middle))[:MOST_AIMED_CORNERS]])
    corners = [*aimed, *-aimed, *rng.choice([-1.0, 1.0], (RANDOM_CORNERS, len(free)))] if len(free) else []
    remainder = np.zeros(len(middle))
    for corner in corners:
        remainder = np.maximum(remainder, abs(at(corner) - middle - corner @ slopes))

    trusted = remainder <= np.maximum(LINEAR_ENOUGH * spread, SMALL_ENOUGH * abs(middle))
    radius = SPREAD_MARGIN * spread + REMAINDER_MARGIN * remainder + ROUND_OFF * abs(middle)
    if only_if_linear:
        radius = np.where(trusted, radius, np.inf)
    shifts = solver_shifts(study, compute) if "solver" in uses else np.zeros((1, len(middle)))
    return Reach(middle - radius + shifts.min(axis=0), middle + radius + shifts.max(axis=0))


def solver_shifts(study: Study, compute: Callable[[Inputs], Array]) -> Array:
    """How far the author's solver and each other common one move the result. One that fails moves nothing."""
    own = compute(study.truth)
    results = [own]
    for solver in study.other_solvers():
        practice = replace(study.practice, method=solver.method, step=solver.step)
        with suppress(Unsuitable):
            results.append(compute(replace(study.truth, practice=practice)))
    return SPREAD_MARGIN * (np.array([result for result in results if np.isfinite(result).all()]) - own)
