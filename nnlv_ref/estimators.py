"""Estimators that are linear in the coefficients: one least-squares regression a species.

Each takes `free`, a boolean (n, n + 1) over [r A] whose false entries stay at zero. An equation with a
missing value, or with the logarithm of zero, is dropped for that species alone.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal

import numpy as np
from numpy.typing import ArrayLike

from nnlv_ref.arrays import Array, as_series
from nnlv_ref.errors import InputError, require_one_of
from nnlv_ref.model import join, split

Differences = Literal["forward", "central"]


@dataclass(frozen=True)
class Estimate:
    """Coefficients, and how well the data fix them.

    `undetermined` (k, n, n + 1) holds k changes to [r A] that the data, at their own precision, cannot
    tell from no change. `standard_errors` (n, n + 1) come with regressions only.
    """

    r: Array
    A: Array
    undetermined: Array
    standard_errors: Array | None = None


def regress(design: Array, target: Array, free: ArrayLike = True) -> tuple[Array, Array]:
    """[r A] and its standard errors, from design (..., T, n, n + 1) and target (..., T, n).

    Nothing is truncated above round-off. Columns are scaled first, so the answer does not depend on units.
    """
    usable = np.isfinite(target) & np.isfinite(design).all(axis=-1)
    if usable.all():  # many targets can then share one design, and one inverse
        usable = np.ones(usable.shape[-2:], bool)
    X = np.moveaxis(np.where(usable[..., None] & np.asarray(free, bool), design, 0.0), -3, -2)
    y = np.moveaxis(np.where(usable, target, 0.0), -2, -1)[..., None]
    size = np.linalg.norm(X, axis=-2, keepdims=True)
    weight = np.divide(1, size, out=np.zeros_like(size), where=size > 0)
    inverse = np.linalg.pinv(X * weight, rtol=np.finfo(float).eps * max(X.shape[-2:])) * weight.mT
    coefficients = inverse @ y
    spare = usable.sum(axis=-2) - np.count_nonzero(size, axis=(-2, -1))
    squares = ((y - X @ coefficients) ** 2).sum(axis=(-2, -1))
    variance = np.divide(squares, spare, out=np.full_like(squares, np.nan), where=spare > 0)
    return coefficients[..., 0], np.sqrt(variance[..., None] * (inverse**2).sum(axis=-1))


def regressors(u: Array) -> Array:
    """Rows [1 u], with an axis for the species whose equation they enter: (..., T, 1, n + 1)."""
    return join(np.ones(u.shape[:-1]), u)[..., None, :]


def gradient_design(u: Array) -> Array:
    """The derivative of du_i/dt with respect to row i of [r A]: u_i [1 u]."""
    return u[..., None] * regressors(u)


def match_differences(t: Array, u: Array, differences: Differences) -> Array:
    """[r A] for series (..., T, n), by telecom Eq. 19. Central differences are one-sided at the ends."""
    require_one_of("differences", differences, "forward", "central")
    if differences == "forward":
        return regress(gradient_design(u[..., :-1, :]), np.diff(u, axis=-2) / np.diff(t)[:, None])[0]
    return regress(gradient_design(u), np.gradient(u, t, axis=-2))[0]


def precision(u: Array) -> Array:
    """For each column, half a unit in the last decimal place that it uses, and at least its round-off."""
    places = np.arange(16)[:, None]
    largest = np.nanmax(np.abs(u), axis=0)
    misfit = np.array([np.nanmax(np.abs(u - u.round(place)), axis=0) for place in range(16)])
    half_unit = np.where(misfit <= 1e-14 * largest, 0.5 * 10.0**-places, 0).max(axis=0)
    return np.maximum(half_unit, 1e-12 * largest)


def undetermined(u: Array, free: ArrayLike = True) -> Array:
    """Changes (k, n, n + 1) to [r A] that alter r + Au by no more than rounding the data would.

    Shares have one a species: add c to r_i and take c from row i of A. Each has largest entry 1.
    """
    u = u[np.isfinite(u).all(axis=1)]
    n, found = u.shape[1], []
    unit = np.append(1e-12, precision(u)) if len(u) else np.ones(n + 1)  # the constant column is exact
    for i, columns in enumerate(np.broadcast_to(np.asarray(free, bool), (n, n + 1))):
        rows = regressors(u[u[:, i] != 0])[:, 0, columns] / unit[columns]
        padded = np.vstack([rows, np.zeros((columns.sum(), columns.sum()))])
        _, singular, directions = np.linalg.svd(padded, full_matrices=False)
        for direction in directions[singular <= np.sqrt(len(rows))] / unit[columns]:
            change = np.zeros((n, n + 1))
            change[i, columns] = direction / direction[np.abs(direction).argmax()]
            found.append(change)
    return np.reshape(found, (-1, n, n + 1))


def _trapezoid(t: Array, integrand: Array) -> Array:
    return np.diff(t)[:, None, None] * (integrand[..., 1:, :, :] + integrand[..., :-1, :, :]) / 2


def _log_change(u: Array) -> Array:
    return np.diff(np.log(np.where(u > 0, u, np.nan)), axis=-2)


# For times (T) and series (..., T, n): the design and target of one equation an interval.
EQUATIONS: dict[str, Callable[[Array, Array], tuple[Array, Array]]] = {
    "integral": lambda t, u: (_trapezoid(t, gradient_design(u)), np.diff(u, axis=-2)),
    "log-integral": lambda t, u: (_trapezoid(t, regressors(u)), _log_change(u)),
    "log-difference": lambda t, u: (regressors(u[..., :-1, :]), _log_change(u) / np.diff(t)[:, None]),
}


def _estimate(u: Array, design: Array, target: Array, free: ArrayLike) -> Estimate:
    coefficients, errors = regress(design, target, free)
    return Estimate(*split(coefficients), undetermined(u, free), errors)


def _from_intervals(method: str, t: ArrayLike, u: ArrayLike, free: ArrayLike) -> Estimate:
    t, u = as_series(t, u, gaps=True)
    return _estimate(u, *EQUATIONS[method](t, u), free)


def fit_gradient(u: ArrayLike, du: ArrayLike, free: ArrayLike = True) -> Estimate:
    """Minimise the squared mismatch of du/dt, given as a series like u (crypto Eq. 14, telecom Eq. 19)."""
    u, du = np.asarray(u, float), np.asarray(du, float)
    if u.ndim != 2 or u.shape != du.shape:
        raise InputError(f"u and du must share a shape (T, n), not {u.shape} and {du.shape}")
    return _estimate(u, gradient_design(u), du, free)


def fit_integral(t: ArrayLike, u: ArrayLike, free: ArrayLike = True) -> Estimate:
    """The change in u_i over each interval = the trapezoid rule on u_i (r + Au)_i (telecom Eq. 26)."""
    return _from_intervals("integral", t, u, free)


def fit_log_integral(t: ArrayLike, u: ArrayLike, free: ArrayLike = True) -> Estimate:
    """The change in log u_i over each interval = the trapezoid rule on (r + Au)_i (telecom Eq. 27)."""
    return _from_intervals("log-integral", t, u, free)


def fit_log_difference(t: ArrayLike, u: ArrayLike, free: ArrayLike = True) -> Estimate:
    """The change in log u_i over each interval, divided by its length = (r + Au)_i at its start."""
    return _from_intervals("log-difference", t, u, free)
