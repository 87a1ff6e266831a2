"""Fits to the trajectory itself: simulate, compare with the data, and adjust."""

import numpy as np
from numpy.typing import ArrayLike

from nnlv_ref.estimators import Estimate, equations
from nnlv_ref.identifiability import undetermined
from nnlv_ref.model import simulate, split
from nnlv_ref.regression import regress
from nnlv_ref.runge_kutta import ONE_STEP_A_ROW
from nnlv_ref.support.arrays import Array, floats, spacing
from nnlv_ref.support.least_squares import Minimum, minimise

FAR = 1e3  # the residual of a diverged run, relative to the largest observation
SLOPE_PACE = 0.5  # a Jacobian only points the way, so it may take longer steps than the loss
SHRINK = 1e-3  # a ridge on the first guess, of each column's square: a wild start finds a worse minimum
TOLERANCE = 1e-6  # of the loss: a step that gains less is the last
ITERATIONS = 100
TRIAL = 15  # iterations in which another start must overtake the first
HORIZONS = 1 / 8, 1 / 4, 1 / 2  # parts of the series, each fitted from the fit of the one before
EXACT = 1e-8  # of the data's variance: a fit that leaves no more cannot be improved
POOR = 0.25  # of the data's variance: a fit that leaves more may have missed the best minimum


def misfit(u: Array, predicted: Array, log: bool = False) -> Array:
    """Finite residuals (..., m) of series (..., T, n) on the plain or the log scale.

    Missing observations are left out, and on the log scale so are zeros.
    """
    with np.errstate(all="ignore"):
        if log:
            u = np.log(u)
            predicted = np.log(predicted)
        seen = np.isfinite(u)
        far = FAR * np.abs(u[seen]).max()
        residuals = (predicted - u)[..., seen]
        return np.maximum(np.fmin(residuals, far), -far)  # fmin takes NaN to far too


def fit_trajectory(t: ArrayLike, u: ArrayLike, step: float | None = None) -> Estimate:
    """Minimise the squared distance between states u (T, n) and the solution from u[0], at times t (T).

    `step` is that of `simulate`. The search is local, and starts from a log-integral estimate. If that
    leaves more than noise, it also tries no dynamics, and fits of a growing part of the series.

    >>> t = np.arange(0, 12, 2)
    >>> lv.fit_trajectory(t, lv.simulate([0.9], [[-0.9]], [0.01], t).y).A.round(4)
    array([[-0.9]])
    """
    t, u = floats(t, u)
    design, target = equations("log-integral", t, u)
    linear = regress(design, target, penalty=SHRINK * (design**2).sum(axis=(0, 1)))[0].ravel()
    best = _shoot(t, u, step, linear, ITERATIONS)
    if not _leaves_only_noise(u, _residuals(t, u, step, best.parameters)):
        guesses = np.zeros_like(linear), _grow(t, u, step, linear)
        rival = min((_shoot(t, u, step, guess, TRIAL) for guess in guesses), key=lambda found: found.loss)
        if rival.loss < best.loss:
            best = _shoot(t, u, step, rival.parameters, ITERATIONS)
    return Estimate(*split(best.parameters.reshape(u.shape[1], -1)), undetermined(u))


def _residuals(t: Array, u: Array, step: float | None, p: Array) -> Array:
    from nnlv_ref.fast.trajectories import states  # numba is slow to import

    return states(p.reshape(u.shape[1], -1), u[0], t, step=step) - u


def _shoot(t: Array, u: Array, step: float | None, guess: Array, iterations: int) -> Minimum:
    """Descend the loss of `fit_trajectory`, over the flat [r A]."""
    from nnlv_ref.fast.trajectories import sensitivities

    def residuals(p: Array) -> Array:
        return _residuals(t, u, step, p).ravel()

    def jacobian(p: Array) -> Array:
        _, by_coefficients, _ = sensitivities(p.reshape(u.shape[1], -1), u[0], t, step=step, pace=SLOPE_PACE)
        return by_coefficients.reshape(u.size, -1)

    return minimise(residuals, guess, iterations, jacobian=jacobian, tolerance=TOLERANCE)


def _grow(t: Array, u: Array, step: float | None, guess: Array) -> Array:
    """A start that keeps in phase with cycles: the loss of a short series has fewer false minima."""
    for part in HORIZONS:
        rows = round(part * len(t))
        if rows > 2 * (u.shape[1] + 1):  # twice as many as a species has coefficients
            guess = _shoot(t[:rows], u[:rows], step, guess, TRIAL).parameters
    return guess


@np.errstate(all="ignore")
def _leaves_only_noise(u: Array, residuals: Array) -> bool:
    """Whether the residuals are negligible, or small and with an autocorrelation under a half."""
    loss = (residuals**2).sum()
    variance = ((u - u.mean(axis=0)) ** 2).sum()
    durbin_watson = (np.diff(residuals, axis=0) ** 2).sum() / loss
    return bool(loss <= EXACT * variance or (loss <= POOR * variance and durbin_watson > 1))


def fit_evolution(t: ArrayLike, u: ArrayLike, seed: int = 0, generations: int = 300) -> Estimate:
    """Differential evolution on the loss of `fit_trajectory`, for times t (T) and states u (T, n).

    A stand-in for the "Advanced" genetic algorithm, which the telecom paper cites and does not describe.
    Like the paper it takes one RK4 step a row, so it searches only coefficients that act within a row.

    >>> t = np.arange(15)
    >>> lv.fit_evolution(t, lv.simulate([0.6], [[-0.3]], [0.1], t).y).r.round(2)
    array([0.6])
    """
    from scipy.optimize import differential_evolution

    t, u = floats(t, u)
    peak = np.abs(u).max(axis=0)
    largest = 1 / np.append(1, np.where(peak > 0, peak, 1)) / spacing(t)  # for each column of [r A]
    shape = u.shape[1], len(largest)

    def losses(population: Array) -> Array:
        # With the candidates' axis fastest in memory, NumPy's inner loops run along it.
        r, A = split(np.asfortranarray(population.T.reshape(-1, *shape) * largest))
        return (misfit(u, simulate(r, A, u[0], t, ONE_STEP_A_ROW).y) ** 2).sum(axis=-1)

    no_dynamics = np.zeros(shape).ravel()
    found = differential_evolution(
        losses,
        [(-1, 1)] * len(no_dynamics),
        x0=no_dynamics,
        maxiter=generations,
        popsize=6,
        recombination=0.95,
        polish=False,
        vectorized=True,
        updating="deferred",
        rng=seed,
    )
    return Estimate(*split(found.x.reshape(shape) * largest), undetermined(u))
