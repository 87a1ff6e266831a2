"""Nonlinear least squares by Levenberg and Marquardt's method, with Jacobians by finite differences."""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import ArrayLike

from nnlv_ref.support.arrays import Array

RELATIVE_STEP = np.finfo(float).eps ** (1 / 3)  # balances a central difference's truncation and round-off
Residuals = Callable[[Array], Array]  # parameters (..., p) -> residuals (..., m)
Step = Callable[[float], Array]  # damping -> the change in the parameters; 0 gives the Gauss-Newton step

FIRST_DAMPING = 1e-3  # once an undamped step has failed
LEAST_DAMPING = 1e-12  # less is lost in the round-off of J'J
MOST_DAMPING = 1e8  # steps this short that still fail mean a minimum, to within round-off
FACTOR = 10  # by which a failed step raises the damping, and a good one lowers it
PROBE = 0.1  # of a step: how far ahead the residuals' curvature is felt


def central_jacobian(function: Callable[[Array], Array], x: Array, step: ArrayLike) -> Array:
    """The Jacobian (m, p) at x (p), by central differences.

    `function` is called once, and maps a batch of points (2p, p) to their values (2p, m). `step` has one
    finite-difference step for each coordinate, or one for all.
    """
    steps = np.broadcast_to(np.asarray(step, float), x.shape)
    ahead, behind = np.split(function(x + np.vstack([np.diag(steps), -np.diag(steps)])), 2)
    return (ahead - behind).T / (2 * steps)


@dataclass(frozen=True)
class Minimum:
    """The parameters found, and their loss."""

    parameters: Array
    loss: float


def descend(
    loss: Callable[[Array], float],
    linearise: Callable[[Array], Step],
    guess: Array,
    tolerance: float,
    iterations: int,
    damping: float = 0.0,
) -> Minimum:
    """Lower `loss` until a step gains less than the fraction `tolerance` of it.

    `linearise(x)` prepares the steps from x. With residuals e and their Jacobian J, a step solves
    (J'J + damping diag(J'J)) step = -J'e, by whatever means suit the structure of J.
    """
    point = guess
    current = loss(point)
    for _ in range(iterations):
        step = linearise(point)
        while not (reached := loss(trial := point + step(damping))) <= current:
            damping = max(FACTOR * damping, LEAST_DAMPING) if damping else FIRST_DAMPING
            if damping > MOST_DAMPING:
                return Minimum(point, current)
        if current - reached <= tolerance * abs(current):
            return Minimum(trial, reached)
        point = trial
        current = reached
        damping /= FACTOR
    return Minimum(point, current)


def minimise(
    residuals: Residuals,
    guess: Array,
    evaluations: int = 300,
    bounds: tuple[ArrayLike, ArrayLike] = (-np.inf, np.inf),
    jacobian: Callable[[Array], Array] | None = None,
    tolerance: float = 1e-10,
) -> Minimum:
    """The least sum of squared residuals within bounds, from at most `evaluations` dense Jacobians (m, p).

    Without `jacobian`, all its central differences are taken in one call of `residuals`. Steps bend with
    the narrow valleys of ill-determined models (geodesic acceleration: Transtrum and Sethna, 2012).
    """
    low, high = bounds
    slopes = jacobian or _central_differences(residuals, guess)
    latest = np.empty(0)  # `descend` linearises where it last took the loss
    scale = np.zeros(len(guess))

    def loss(x: Array) -> float:
        nonlocal latest
        latest = residuals(x.clip(low, high))
        return float(latest @ latest)

    def linearise(x: Array) -> Step:
        J = slopes(x)
        if not np.isfinite(J).all():
            J = np.where(np.isfinite(J), J, 0.0)
        here = latest
        normal = J.T @ J
        downhill = -(here @ J)
        # As in MINPACK, scales never shrink: a parameter that has lost its effect must not run away.
        np.maximum(scale, np.sqrt(normal.diagonal()), out=scale)
        held = (scale == 0) | np.where(downhill > 0, x >= high, x <= low)
        weight = 1 / np.where(held, np.inf, scale)
        scaled = np.nan_to_num(weight[:, None] * normal * weight)

        def step(damping: float) -> Array:
            damped = scaled + max(damping, LEAST_DAMPING) * np.eye(len(x))
            velocity = np.linalg.solve(damped, weight * downhill)
            probe = PROBE * weight * velocity
            curvature = 2 * (residuals((x + probe).clip(low, high)) - here - J @ probe) / PROBE**2
            acceleration = np.linalg.solve(damped, -weight * (J.T @ curvature))
            if np.linalg.norm(acceleration) < np.linalg.norm(velocity):
                velocity += acceleration / 2
            return (x + weight * velocity).clip(low, high) - x

        return step

    with np.errstate(all="ignore"):  # a trial that overflows is only a failed step
        start = np.clip(guess, low, high)
        if not loss(start) < np.inf:  # there is no slope to follow
            return Minimum(start, np.inf)
        found = descend(loss, linearise, start, tolerance, evaluations, FIRST_DAMPING)
    return replace(found, parameters=found.parameters.clip(low, high))


def _central_differences(residuals: Residuals, guess: Array) -> Callable[[Array], Array]:
    """A parameter that passes near zero keeps the step that suits its first guess."""
    typical = np.where(guess == 0, 1.0, np.abs(guess))
    return lambda x: central_jacobian(residuals, x, RELATIVE_STEP * np.maximum(np.abs(x), typical))
