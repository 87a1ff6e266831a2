"""Fits to the trajectory itself: simulate, compare with the data, and adjust."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from scipy.optimize import differential_evolution, least_squares

from nnlv_ref.arrays import Array, as_series, spacing
from nnlv_ref.estimators import Estimate, fit_log_integral, undetermined
from nnlv_ref.model import join, simulate, split

Residuals = Callable[[Array], Array]  # parameters (..., p) -> residuals (..., m)
FAR = 1e3  # the residual of a diverged run, relative to the largest observation


@dataclass(frozen=True)
class Minimum:
    """The parameters found, and their sum of squared residuals."""

    parameters: Array
    loss: float


def misfit(u: Array, predicted: Array, log: bool = False) -> Array:
    """Finite residuals (..., m) of series (..., T, n) on the plain or the log scale.

    Missing observations are left out, and on the log scale so are zeros.
    """
    with np.errstate(all="ignore"):
        u, predicted = (np.log(u), np.log(predicted)) if log else (u, predicted)
        seen = np.isfinite(u)
        far = FAR * np.abs(u[seen]).max()
        return np.nan_to_num((predicted - u)[..., seen], nan=far).clip(-far, far)


def minimise(
    residuals: Residuals, guess: Array, evaluations: int = 300, bounds: tuple[Any, Any] = (-np.inf, np.inf)
) -> Minimum:
    """Nonlinear least squares, with all the central differences of a Jacobian taken in one call."""
    typical = np.where(guess == 0, 1.0, np.abs(guess))

    def slopes(p: Array) -> Array:
        h = np.diag(1e-6 * np.maximum(np.abs(p), typical))
        ahead, behind = residuals(np.stack([p + h, p - h]))
        return (ahead - behind).T / (2 * h.diagonal())

    found = least_squares(residuals, guess, slopes, bounds, x_scale="jac", ftol=1e-10, max_nfev=evaluations)
    return Minimum(found.x, 2 * float(found.cost))


def _from_first_row(t: Array, u: Array, step: float | None) -> tuple[Residuals, Array]:
    """Residuals in the flattened [r A], and the size of a coefficient that acts within one row."""
    n = u.shape[1]

    def residuals(p: Array) -> Array:
        return misfit(u, simulate(*split(p.reshape(*p.shape[:-1], n, n + 1)), u[0], t, step).y)

    peak = np.abs(u).max(axis=0)
    return residuals, np.tile(1 / np.append(1, np.where(peak > 0, peak, 1)), n) / spacing(t)


def fit_trajectory(t: ArrayLike, u: ArrayLike, step: float | None = None) -> Estimate:
    """Minimise the squared distance between the data and the RK4 trajectory from their first row.

    The search is local. It keeps the better of two starts: the log-integral estimate, and no dynamics.
    """
    t, u = as_series(t, u)
    residuals, unit = _from_first_row(t, u, step)
    linear = fit_log_integral(t, u)
    guesses = join(linear.r, linear.A).ravel() / unit, np.zeros_like(unit)
    best = min((minimise(lambda p: residuals(p * unit), g) for g in guesses), key=lambda found: found.loss)
    return Estimate(*split((best.parameters * unit).reshape(u.shape[1], -1)), linear.undetermined)


def fit_evolution(t: ArrayLike, u: ArrayLike, seed: int = 0, generations: int = 300) -> Estimate:
    """Differential evolution on the loss of `fit_trajectory`, over coefficients that act within a row.

    A stand-in for the "Advanced" genetic algorithm, which the telecom paper cites and does not describe.
    """
    t, u = as_series(t, u)
    residuals, unit = _from_first_row(t, u, None)
    found = differential_evolution(
        lambda population: (residuals(population.T * unit) ** 2).sum(axis=-1),
        [(-1, 1)] * len(unit),
        x0=np.zeros_like(unit),
        maxiter=generations,
        popsize=6,
        recombination=0.95,
        polish=False,
        vectorized=True,
        updating="deferred",
        rng=seed,
    )
    return Estimate(*split((found.x * unit).reshape(u.shape[1], -1)), undetermined(u))
