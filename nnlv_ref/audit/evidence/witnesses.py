"""The search for inputs, within their rounding, whose values meet a target: sequential linear programming."""

import numpy as np
from scipy.optimize import linprog

from nnlv_ref.audit.evidence.box import Response
from nnlv_ref.audit.evidence.targets import Target, linearised
from nnlv_ref.support.arrays import Array

MOST_STEPS = 14
MOST_SETBACKS = 3
RESTARTS = 2
COST_OF_MOVING = 1e-4  # against the target's half-width, so that of two steps the shorter is taken
LEAST_PROGRESS = 0.02
GOOD_PROGRESS = 0.5  # of the miss before: slopes that achieve this serve for the next step too
LARGE_BOX = 400  # coordinates, beyond which a search is not restarted


def find_witness(response: Response, target: Target, persist: bool = True) -> Array | None:
    """A point of the box whose values meet the target, or None, which is evidence of nothing.

    The search starts from the printed inputs and then, if it is to `persist`, from the best of the probes.
    """
    origin = np.zeros(response.box.size)
    if target.met(response.centre):
        return origin
    if not len(origin):
        return None
    found = _descend(response, target, origin)
    if found is not None or not persist:
        return found
    points, values = response.probes
    misses = (target.shortfall(target.aligned(values)) / target.half).max(axis=1)
    for k in np.argsort(misses)[: RESTARTS if len(origin) <= LARGE_BOX else 0]:
        if (found := _descend(response, target, points[k])) is not None:
            return found
    return None


def _descend(response: Response, target: Target, z: Array) -> Array | None:
    """Each step solves the linearised problem within a trust region, which halves after a setback."""
    box = response.box
    values = response(z[None])[0] if z.any() else response.centre
    if target.met(values):
        return z
    if not np.isfinite(values).all():
        return None
    coordinates, goal = target.smooth(values)
    middle = (goal.low + goal.high) / 2
    radius = float((box.upper - box.lower).max())
    least_miss = np.inf
    setbacks = 0
    slopes = None
    for _ in range(MOST_STEPS):
        misses = (middle - coordinates(values)) / goal.half
        miss = np.abs(misses).max()
        if slopes is None or miss > GOOD_PROGRESS * least_miss:
            slopes = linearised(response, coordinates, z)[1] / goal.half[:, None]
        if not (np.isfinite(miss) and np.isfinite(slopes).all()):
            return None
        if miss > least_miss * (1 - LEAST_PROGRESS):
            setbacks += 1
            radius /= 2
        least_miss = min(least_miss, miss)
        step = _step(slopes, misses, np.maximum(box.lower - z, -radius), np.minimum(box.upper - z, radius))
        promised = np.abs(misses - slopes @ step).max()
        if setbacks > MOST_SETBACKS or promised > miss * (1 - LEAST_PROGRESS):
            return None
        z = np.clip(z + step, box.lower, box.upper)
        values = response(z[None])[0]
        if target.met(values):
            return z
    return None


def _step(slopes: Array, misses: Array, lower: Array, upper: Array) -> Array:
    """The bounded step that leaves the worst miss smallest."""
    shortest = np.linalg.lstsq(slopes, misses, rcond=1e-7)[0].clip(lower, upper)
    if np.abs(misses - slopes @ shortest).max() < 0.5:
        return shortest
    # The variables are the step's positive part, its negative part, and the worst miss.
    size = len(lower)
    both = np.hstack([slopes, -slopes])
    constraints = np.hstack([np.vstack([both, -both]), np.full((2 * len(misses), 1), -1.0)])
    costs = np.append(np.full(2 * size, COST_OF_MOVING), 1)
    bounds = np.column_stack([np.zeros(2 * size + 1), np.concatenate([upper, -lower, [np.inf]])])
    solved = linprog(costs, constraints, np.append(misses, -misses), bounds=bounds)
    return solved.x[:size] - solved.x[size:-1] if solved.success else shortest
