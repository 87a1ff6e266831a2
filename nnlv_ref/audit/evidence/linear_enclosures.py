"""Linearised enclosures: the reach of a quantity's slopes, with a measured remainder and a margin."""

import numpy as np
from scipy.optimize import linprog

from nnlv_ref.audit.evidence.box import Box, Response
from nnlv_ref.audit.evidence.targets import LAST_BITS, Coordinates, Target, linearised
from nnlv_ref.support.arrays import Array

REMAINDER_MARGIN = 2.0  # times the largest remainder seen
REACH_MARGIN = 0.1  # of the linear reach
RAY = np.array([0.25, 0.5, 0.75, 1])  # the fractions of the way to each extreme corner that are probed
FLIPPED = np.linspace(0.05, 0.4, 12)  # the share of its coordinates in which a nearby corner differs
AXES_TRIED = 2
SMALLEST_UNIT = 1e-150  # whose square is still a number
LARGEST_PROGRAMME = 200_000  # entries


def excludes(response: Response, target: Target) -> bool:
    """Whether some weighted sum of the values is bounded away from all that the target allows."""
    if not np.isfinite(response.centre).all():
        return False
    coordinates, goal = target.smooth(response.centre)
    value, slopes = linearised(response, coordinates, np.zeros(response.box.size))
    if not np.isfinite(slopes).all():
        return False
    separating = _separating(response.box, value, slopes, goal)
    return any(_bound(response, coordinates, weights) < _least(goal, weights) for weights in separating)


def _reach(box: Box, slopes: Array) -> Array:
    """The most that linear functions with these slopes (..., size) gain over the box."""
    return (slopes * box.corner(slopes)) @ box.weights


def _least(goal: Target, weights: Array) -> float:
    """The least weighted sum that the goal allows."""
    used = weights != 0
    return float(weights[used] @ np.where(weights > 0, goal.low, goal.high)[used])


def _separating(box: Box, value: Array, slopes: Array, goal: Target) -> list[Array]:
    """Weights under which the linearised values fall short of the goal: single values, then a mixture."""
    signs = np.where(value < goal.low, 1.0, -1.0)
    reach = _reach(box, signs[:, None] * slopes)
    units = np.maximum(reach, LAST_BITS * np.abs(value)) + goal.half + SMALLEST_UNIT
    gaps = (goal.shortfall(value) - reach) / units
    found = [signs[k] * np.eye(len(value))[k] for k in np.argsort(-gaps)[:AXES_TRIED] if gaps[k] > 0]
    # Some mixture of many values is deaf to a few bundles, though not to their cells.
    if len(value) > 1 and 0 < slopes.size < LARGEST_PROGRAMME and not box.has_bundles:
        found += _mixture(box, value, slopes, goal, units)
    return found


def _mixture(box: Box, value: Array, slopes: Array, goal: Target, units: Array) -> list[Array]:
    """The dual of the programme that minimises the worst shortfall, if that stays above zero."""
    scaled = slopes * box.weights / units[:, None]
    rows = np.hstack([np.vstack([-scaled, scaled]), np.full((2 * len(value), 1), -1.0)])
    limits = np.append(value - goal.low, goal.high - value) / np.tile(units, 2)
    bounded = np.isfinite(limits)
    bounds = np.column_stack([np.append(box.lower, 0), np.append(box.upper, np.inf)])
    solved = linprog(np.eye(box.size + 1)[-1], rows[bounded], limits[bounded], bounds=bounds)
    if not (solved.success and solved.fun > 0):
        return []
    prices = np.zeros(len(limits))
    prices[bounded] = -solved.ineqlin.marginals
    too_low, too_high = np.split(prices, 2)
    return [(too_low - too_high) / units]


def _bound(response: Response, coordinates: Coordinates, weights: Array) -> float:
    """An upper bound on the weighted sum, from its tangent; or infinity if it is not finite all over."""
    box = response.box
    value, slopes = linearised(response, coordinates, np.zeros(box.size))
    gradient = weights @ slopes
    best = box.corner(gradient)
    worst = box.corner(-gradient)
    flipped = np.random.default_rng(2).random((len(FLIPPED), box.size)) < FLIPPED[:, None]
    along_rays = [RAY[:, None] * corner for corner in (best, worst)]
    aimed = np.vstack([*along_rays, np.where(flipped, worst, best)])
    probes, at_probes = response.probes
    points = np.vstack([probes, aimed])
    found = coordinates(np.vstack([at_probes, response(aimed)]))
    if not (np.isfinite(found).all() and np.isfinite(gradient).all()):
        return np.inf
    remainder = ((found - value) @ weights - points @ gradient).max(initial=0)
    reach = _reach(box, gradient)
    return float(weights @ value + (1 + REACH_MARGIN) * reach + REMAINDER_MARGIN * remainder)
