"""The search: fit the states and coefficients, revise the noise and the ridge, and repeat."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cache, partial

import numpy as np

from nnlv_ref.forecast.estimation.grid import Grid
from nnlv_ref.forecast.estimation.loss import Noise, Posterior, Prior, Quadratic, Smoother, Tangent, Weights
from nnlv_ref.forecast.model import Flow
from nnlv_ref.support.arrays import Array
from nnlv_ref.support.least_squares import Step, descend

FLOORS = (1e-6, 0.003, 0.03, 0.3, 3.0)  # from errors in proportion to the value, to errors of one size
PROCESS_NOISES = (0.0, 0.02, 0.05, 0.12, 0.25, 0.5, 1.0, 2.5, 6.0)
ROUNDS = 9
REACH = 2  # places along FLOORS and PROCESS_NOISES that one round may move
ITERATIONS = 4  # in a round
SETTLED = 0.2  # the change in deviance below which a step has gained nothing
WORTHWHILE = 2.0  # the same for a round
PROCESS_NOISE_COST = 2.0  # the deviance that noise in the dynamics must save: Akaike's price of one parameter
FINEST = 1e-5  # the least deviation of a measurement; below it the solver's own error shows
WILD = 1e3  # of a defect or a derivative: more comes only from an interval in which the model blows up
FIRST_WIDTH = 0.25  # of the prior
FIRST_ZERO = 0.01  # a zero's state starts at half of this, or of its series' least value
CHANGE_TO_NOISE = 10  # a first guess at the variance of a change between rows, over that of a measurement
ROUGHER = 4  # derivatives only steer the search, so their steps may be this many times the residuals'
POOLING = 10  # how many values the other series count for, in the spread of one


@dataclass(frozen=True)
class Solution:
    """A flow and log states `x` (T, n), with the noise and the prior that they were fitted under.

    `variance` is that of a weighted residual, and `deviance` is -2 log of the marginal likelihood.
    `covariance` (p, p) is that of the coefficients.
    """

    flow: Flow
    x: Array
    noise: Noise
    prior: Prior
    variance: float
    deviance: float
    covariance: Array


def first_guess(grid: Grid) -> Solution:
    """States at the data, and no dynamics."""
    n = len(grid.centre)
    shape = (n, 1 + n + grid.v.shape[1])
    flow = Flow(np.zeros(shape), grid.centre, grid.shares)
    noise = Noise(floor=FLOORS[1], process=1.0, spread=np.ones(n))
    least = np.where(grid.filled > 0, grid.filled, 1).min(axis=0)
    for_zero = np.minimum(least, FIRST_ZERO) / 2
    changes = np.diff(np.log(grid.filled + noise.floor), axis=0)
    return Solution(
        flow=flow,
        x=np.log(np.maximum(grid.filled, for_zero)),
        noise=noise,
        prior=Prior(shape, FIRST_WIDTH, grid.shares),
        variance=max(float(np.mean(changes**2)) / CHANGE_TO_NOISE, FINEST**2),
        deviance=np.inf,
        covariance=np.zeros((0, 0)),
    )


@np.errstate(all="ignore")
def maximise_likelihood(
    grid: Grid, guess: Solution, process_noises: Sequence[float] = PROCESS_NOISES, rounds: int = ROUNDS
) -> Solution:
    """The likeliest solution near a guess, with one of the given sizes of process noise."""
    best, smoother = assess(grid, _refine(grid, guess))
    best = replace(best, deviance=np.inf)  # its noise and prior are only guesses
    reach = REACH
    for _ in range(rounds):
        revised = _revise(best, smoother, process_noises, reach)
        found, its_smoother = assess(grid, _refine(grid, revised))
        gain = best.deviance - found.deviance
        same_noise = (found.noise.floor, found.noise.process) == (best.noise.floor, best.noise.process)
        if gain > 0:
            best = found
            smoother = its_smoother
        elif reach > 0 and not same_noise:
            reach -= 1  # the linearised model promised too much
            continue
        if same_noise and not gain > WORTHWHILE:
            break
    return best


def _substeps(grid: Grid, found: Solution) -> int:
    return found.flow.substeps(found.x[:-1], grid.v[:-1], grid.lengths)


def _defects(grid: Grid, flow: Flow, x: Array, substeps: int) -> Array:
    return x[1:] - flow.advance(x[:-1], grid.v[:-1], grid.lengths, substeps)


def _tangent(grid: Grid, flow: Flow, x: Array, substeps: int) -> Tangent:
    slopes = flow.sensitivities(x[:-1], grid.v[:-1], grid.lengths, math.ceil(substeps / ROUGHER))
    return Tangent(flow, x, *map(_clipped, [_defects(grid, flow, x, substeps), *slopes]))


def _clipped(values: Array) -> Array:
    return np.clip(np.nan_to_num(values, copy=False), -WILD, WILD)


def _refine(grid: Grid, found: Solution) -> Solution:
    """Fit the states and the coefficients, under the solution's own noise and prior."""
    count = found.flow.coefficients.size
    weights = Weights(grid, found.noise, found.flow.state(found.x))
    substeps = _substeps(grid, found)
    guess = np.append(found.flow.coefficients, found.x)

    def unpack(point: Array) -> tuple[Flow, Array]:
        coefficients = point[:count].reshape(found.flow.coefficients.shape)
        return replace(found.flow, coefficients=coefficients), point[count:].reshape(found.x.shape)

    def residuals(point: Array) -> tuple[Array, Array]:
        flow, x = unpack(point)
        misfits, _ = weights.misfits(flow.state(x))
        return misfits, weights.of_intervals * _defects(grid, flow, x, substeps)

    def ridge(point: Array) -> Quadratic:
        return found.prior.ridge(point[:count], found.variance)

    def loss(point: Array) -> float:
        squares = sum(np.sum(part**2) for part in residuals(point))
        return float(squares + ridge(point).constant)

    def linearise(point: Array) -> Step:
        smoother = Smoother(_tangent(grid, *unpack(point), substeps), weights)
        total = smoother.quadratic().plus(ridge(point))

        def step(damping: float) -> Array:
            change = total.step(damping)
            moved = -weights.of_intervals * (smoother.tangent.by_coefficient @ change)
            part = 1 / (1 + damping)
            shift = smoother.state_step(part * smoother.misfits, part * smoother.defects + moved)
            # A straight step leaves the curved valley of states that obey the model, so step back into it.
            back = smoother.state_step(*residuals(point + np.append(change, shift)))
            return np.append(change, shift + part * back)

        return step

    best = descend(loss, linearise, guess, SETTLED / weights.freedom, ITERATIONS)
    flow, x = unpack(best.parameters)
    return replace(found, flow=flow, x=x)


def assess(grid: Grid, found: Solution) -> tuple[Solution, Smoother]:
    """The solution with its own variance, deviance and covariance, and the smoother that gave them."""
    tangent = _tangent(grid, found.flow, found.x, _substeps(grid, found))
    smoother = Smoother(tangent, Weights(grid, found.noise, found.flow.state(found.x)))
    coefficients = found.flow.coefficients.ravel()
    squares = np.sum(smoother.misfits**2) + np.sum(smoother.defects**2)
    loss = squares + found.prior.ridge(coefficients, found.variance).constant
    variance = max(loss / smoother.weights.freedom, FINEST**2)
    near = found.prior.posterior(smoother.quadratic(), coefficients, variance)
    deviance = _deviance(smoother, replace(near, loss=loss), variance)
    covariance = variance * np.linalg.inv(near.normal)
    return replace(found, variance=variance, deviance=deviance, covariance=covariance), smoother


def _deviance(smoother: Smoother, at: Posterior, variance: float) -> float:
    weights = smoother.weights
    misfit = at.loss / variance + weights.freedom * np.log(variance) - 2 * weights.log_volume
    complexity = smoother.log_determinant + at.complexity + PROCESS_NOISE_COST * bool(weights.noise.process)
    return float(misfit + complexity)


def _revise(found: Solution, present: Smoother, process_noises: Sequence[float], reach: int) -> Solution:
    """The noise near the present one that the linearised model finds likeliest, and a prior to go with it."""
    coefficients = found.flow.coefficients.ravel()
    spread = _spread(present)

    def under(floor: float, process: float) -> Smoother:
        return Smoother(present.tangent, replace(present.weights, noise=Noise(floor, process, spread)))

    @cache  # of the numbers alone, since a long table's smoother holds megabytes
    def deviance_and_variance(floor: float, process: float) -> tuple[float, float]:
        smoother = under(floor, process)
        quadratic = smoother.quadratic()
        variance = found.variance
        for _ in range(2):  # the ridge and the variance depend on each other
            best = found.prior.posterior(quadratic, coefficients, variance)
            variance = max(best.loss / smoother.weights.freedom, FINEST**2)
        return _deviance(smoother, best, variance), variance

    processes = _near(process_noises, found.noise.process, reach)
    process = min(processes, key=partial(deviance_and_variance, found.noise.floor))
    floor = min(_near(FLOORS, found.noise.floor, reach), key=lambda one: deviance_and_variance(one, process))
    _, variance = deviance_and_variance(floor, process)
    prior = found.prior.revised(under(floor, process), variance)
    return replace(found, noise=Noise(floor, process, spread), prior=prior, variance=variance)


def _near(choices: Sequence[float], present: float, reach: int) -> Sequence[float]:
    place = int(np.abs(np.subtract(choices, present)).argmin())
    return choices[max(place - reach, 0) : place + reach + 1]


def _spread(smoother: Smoother) -> Array:
    """The size of each series' residuals, relative to the others'."""
    weights = smoother.weights
    spread = weights.noise.spread
    visible = 1 - weights.hidden(weights.u) ** 2
    counts = ((weights.grid.y > 0) * visible).sum(axis=0)
    weighted_squares = (smoother.misfits**2).sum(axis=0) + (smoother.defects**2).sum(axis=0)
    squares = spread**2 * weighted_squares
    log_variances = np.log(squares / np.maximum(counts, 1) + FINEST**2)
    log_ratios = (log_variances - np.average(log_variances, weights=counts + 1)) / 2
    pooled = log_ratios * counts / (counts + POOLING)
    return np.exp(pooled)
