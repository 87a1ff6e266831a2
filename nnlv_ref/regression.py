"""Linear least squares, one regression a species: plain, with a ridge, thresholded, and by BFGS.

A design has shape (..., rows, n, columns), or 1 in place of n where all species share it. A target has shape
(..., rows, n), and coefficients (..., n, columns). A row with a missing value is dropped for that species.
"""

import numpy as np
from numpy.typing import ArrayLike

from nnlv_ref.support.arrays import Array


def regress(
    design: Array, target: Array, free: ArrayLike = True, penalty: ArrayLike = 0.0
) -> tuple[Array, Array]:
    """The c that minimises |target - design c|^2 + sum_j penalty_j c_j^2, and its standard errors.

    `free` and `penalty` broadcast against the coefficients, and those that are not free stay at zero.
    Nothing is truncated above round-off. Columns are scaled first, so that cut does not depend on units.
    """
    X, y, usable = _by_species(design, target)
    X = X * np.atleast_2d(free).astype(bool)[..., None, :]
    inverse = _ridge_inverse(X, np.asarray(penalty, float))
    coefficients = inverse @ y

    squares = ((y - X @ coefficients) ** 2).sum(axis=(-2, -1))
    spare = usable - X.any(axis=-2).sum(axis=-1)
    variance = squares / np.where(spare > 0, spare, np.nan)
    return coefficients[..., 0], np.sqrt(variance[..., None] * (inverse**2).sum(axis=-1))


def regress_thresholded(
    design: Array, target: Array, threshold: ArrayLike, free: ArrayLike = True, penalty: ArrayLike = 0.0
) -> tuple[Array, Array]:
    """Sequentially thresholded least squares (Brunton, Proctor and Kutz, PNAS 113, 2016).

    Regress, fix at zero each coefficient smaller than `threshold`, and repeat until none is.
    """
    kept = np.asarray(free, bool)
    while True:
        coefficients, errors = regress(design, target, kept, penalty)
        small = kept & (np.abs(coefficients) < threshold)
        if not small.any():
            return coefficients, errors
        kept = kept & ~small


def regress_bfgs(design: Array, target: Array, guess: ArrayLike = 0.0, tolerance: float = 1e-5) -> Array:
    """Where BFGS stops on one problem of `regress`, all species at once (telecom Eq. 19-21).

    It stops once no entry of the gradient exceeds `tolerance`, by default SciPy's. Where the loss is nearly
    flat, as it is on shares, that can be far from the minimum.
    """
    from scipy.optimize import minimize

    X, y, _ = _by_species(design, target)
    start = np.broadcast_to(guess, (len(y), X.shape[-1]))

    def loss_and_gradient(p: Array) -> tuple[float, Array]:
        residuals = X @ p.reshape(*start.shape, 1) - y
        return (residuals**2).sum(), 2 * (X.mT @ residuals).ravel()

    found = minimize(loss_and_gradient, start.ravel(), jac=True, method="BFGS", options={"gtol": tolerance})
    return found.x.reshape(start.shape)


def _by_species(design: Array, target: Array) -> tuple[Array, Array, Array]:
    """X (..., n, rows, columns) and y (..., n, rows, 1), zero in unusable rows, and how many are usable."""
    usable = np.isfinite(target) & np.isfinite(design).all(axis=-1)
    if not usable.all():  # otherwise many targets go on sharing one design, and so one inverse
        design = np.where(usable[..., None], design, 0.0)
        target = np.where(usable, target, 0.0)
    return np.moveaxis(design, -3, -2), np.moveaxis(target, -2, -1)[..., None], usable.sum(axis=-2)


def _ridge_inverse(X: Array, penalty: Array) -> Array:
    """(X'X + diag(penalty))^-1 X', without forming X'X: a penalty is one more row, whose target is zero."""
    rows, columns = X.shape[-2:]
    if penalty.any():
        roots = np.sqrt(penalty) * X.any(axis=-2)
        prior = roots[..., None] * np.eye(columns)
        X = np.concatenate([np.broadcast_to(X, (*prior.shape[:-2], rows, columns)), prior], axis=-2)
    length = np.linalg.norm(X, axis=-2, keepdims=True)
    weight = 1 / np.where(length > 0, length, np.inf)
    inverse = np.linalg.pinv(X * weight, rtol=np.finfo(float).eps * max(X.shape[-2:]))
    return weight.mT * inverse[..., :rows]
