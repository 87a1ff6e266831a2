"""Series simulated from known coefficients, and the fits that a method is measured against on them."""

from dataclasses import dataclass

import numpy as np

from nnlv_ref.model import join, simulate, split
from nnlv_ref.support.arrays import Array
from nnlv_ref.support.least_squares import minimise

SPECIES = (2, 3, 4)
ROWS = (25, 50, 75, 100)
CYCLES = 2.5  # of its fastest oscillation, in a drawn system's series
PACE = 0.3  # of the solver in a fit: accurate to about 1e-4, far below any noise
ITERATIONS = 60
TOLERANCE = 1e-6  # of the loss: a step that gains less is the last
FAR = 10.0  # the log residual of a run that diverged or died out


@dataclass(frozen=True)
class Truth:
    """Coefficients [r A], and their exact states u (T, n) at times t."""

    coefficients: Array
    t: Array
    u: Array


@dataclass(frozen=True, eq=False)
class NoisyCopy:
    """What a method is given: `observed` is the truth, with log-normal noise of deviation `noise` (n)."""

    truth: Truth
    noise: Array
    observed: Array
    seed: int


def solved(coefficients: Array, start: Array, t: Array) -> Truth:
    """The truth that follows from a start."""
    return Truth(coefficients, t, simulate(*split(coefficients), start, t).y)


def oscillating(number: int, rng: np.random.Generator) -> Truth:
    """A food chain that spirals in to an equilibrium of total 1. `number` steps through SPECIES and ROWS.

    Its interactions are antisymmetric and its self-terms negative, so every positive start stays bounded.
    """
    n = SPECIES[number % len(SPECIES)]
    rows = ROWS[number % len(ROWS)]
    rest = rng.dirichlet(np.full(n, 8.0))
    predation = np.diag(rng.uniform(0.7, 1.4, n - 1), -1) + np.tril(rng.uniform(-0.3, 0.3, (n, n)), -2)
    A = predation - predation.T - np.diag(rng.uniform(0.05, 0.2, n))
    frequency = np.linalg.eigvals(rest[:, None] * A).imag.max()
    A *= 2 * np.pi * CYCLES / (rows * frequency)
    start = rest * np.exp(rng.choice([-1, 1], n) * rng.uniform(0.4, 0.9, n))
    return solved(join(-A @ rest, A), start, np.arange(float(rows)))


def residual_noise(truth: Truth, data: Array) -> Array:
    """For each species, the root mean square of the log residuals of the data about the truth."""
    return np.sqrt(np.mean(np.log(data / truth.u) ** 2, axis=0, where=data > 0))


def trial(truth: Truth, noise: float | Array, rng: np.random.Generator) -> NoisyCopy:
    """One noisy copy of the truth."""
    deviations = np.full(truth.u.shape[1], noise)
    observed = truth.u * np.exp(deviations * rng.standard_normal(truth.u.shape))
    return NoisyCopy(truth, deviations, observed, int(rng.integers(2**31)))


def maximum_likelihood(given: NoisyCopy) -> Array:
    """Its search begins at the truth and knows the noise: it shows what the data allow, not what is usual."""
    weight = 1 / given.noise if given.noise.all() else np.ones_like(given.noise)
    return fit_to_logs(given.truth.t, given.observed, given.truth.coefficients, given.truth.u[0], weight)


def fit_to_logs(t: Array, observed: Array, guess: Array, start: Array, weight: Array | float = 1.0) -> Array:
    """[r A] by least squares on the logarithm of the trajectory, from a guess of it and of the start."""
    from nnlv_ref.fast.trajectories import sensitivities, states

    shape = guess.shape
    size = guess.size
    unknowns = np.append(guess, np.log(start))

    def residuals(p: Array) -> Array:
        u = states(p[:size].reshape(shape), np.exp(p[size:]), t, pace=PACE)
        return (weight * np.log(u / observed).clip(-FAR, FAR)).ravel()

    def jacobian(p: Array) -> Array:
        start = np.exp(p[size:])
        u, by_coefficients, by_start = sensitivities(p[:size].reshape(shape), start, t, pace=PACE)
        slopes = np.concatenate([by_coefficients, by_start * start], axis=-1) * (weight / u)[..., None]
        return np.nan_to_num(slopes, posinf=0, neginf=0).reshape(-1, len(p))

    with np.errstate(all="ignore"):
        found = minimise(residuals, unknowns, ITERATIONS, jacobian=jacobian, tolerance=TOLERANCE)
    return found.parameters[:size].reshape(shape)


def relative_error(found: Array, truth: Truth) -> Array:
    """The size of the error in [r A] (..., n, n + 1) over that of the truth, so that all zeros score 1.

    Each interaction is weighed by its species' mean, which removes the units.
    """
    weights = np.append(1, truth.u.mean(axis=0))
    error = np.linalg.norm((found - truth.coefficients) * weights, axis=(-2, -1))
    return np.where(np.isnan(error), np.inf, error) / np.linalg.norm(truth.coefficients * weights)
