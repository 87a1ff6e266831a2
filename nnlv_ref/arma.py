"""The exact Gaussian likelihood and forecasts of ARMA(p, q), by a banded Cholesky factor.

The model is phi(B) (z - mean) = theta(B) e. After the filter phi(B), a series has a banded covariance
(Ansley, Biometrika 66, 1979), so one LAPACK call whitens it, for many sets of coefficients at once.
"""

from dataclasses import dataclass

import numpy as np
from scipy.linalg import solve_discrete_lyapunov
from scipy.linalg.lapack import dpbtrf, dtbtrs
from scipy.optimize import minimize

from nnlv_ref.support.arrays import Array

EDGE = 300.0  # the largest unconstrained parameter: just short of a unit root, where there is no covariance
NUDGE = 1e-7  # of the forward differences that give the gradient
TOLERANCE = 1e-7  # of the log likelihood a row
ITERATIONS = 300
SMALL_STATE = 9  # up to this size, one solve for all models beats SciPy's for each
SURVEY = 64  # random models, scored in one call, that may show a higher peak than the one reached


@dataclass(frozen=True)
class Arma:
    """z_t - mean = sum_k phi_k (z_{t-k} - mean) + e_t + sum_k theta_k e_{t-k}."""

    phi: Array
    theta: Array
    mean: float
    log_likelihood: float


def _from_partial(partial: Array) -> Array:
    """Stationary AR coefficients (m, p) with these partial autocorrelations, by Durbin and Levinson."""
    phi = partial.copy()
    for k in range(1, phi.shape[1]):
        phi[:, :k] -= phi[:, k, None] * phi[:, k - 1 :: -1]
    return phi


def _lyapunov(T: Array, Q: Array) -> Array:
    """The P (m, k, k) that solves P = T P T' + Q, or NaN if round-off gives some T a unit root."""
    models, size, _ = T.shape
    try:
        if size > SMALL_STATE:
            return np.array([solve_discrete_lyapunov(*pair) for pair in zip(T, Q)])
        kronecker = (T[:, :, None, :, None] * T[:, None, :, None, :]).reshape(models, size**2, size**2)
        return np.linalg.solve(np.eye(size**2) - kronecker, Q.reshape(models, -1, 1)).reshape(Q.shape)
    except np.linalg.LinAlgError:
        return np.full_like(Q, np.nan)


def _covariance(phi: Array, theta: Array, rows: int) -> Array:
    """Of phi(B) z, with zeros before the first row, for unit shocks: entry (t, t + k) is at [m, t, k]."""
    models, p = phi.shape
    q = theta.shape[1]
    size = max(p, q + 1)

    # What came before the series enters through the first state of the form x' = T x + R e.
    R = np.zeros((models, size))
    R[:, 0] = 1
    R[:, 1 : q + 1] = theta
    T = np.tile(np.eye(size, k=1), (models, 1, 1))
    T[:, :p, 0] = phi
    shock = R[:, :, None] * R[:, None, :]
    P = _lyapunov(T, shock)

    band = np.zeros((models, max(rows, size), size))
    for k in range(size):
        later_shocks = shock.diagonal(k, 1, 2).cumsum(axis=1)  # row t has felt t of them
        band[:, : rows - k, k] = later_shocks[:, -1:]
        band[:, : size - k, k] = P.diagonal(k, 1, 2)
        band[:, 1 : size - k, k] += later_shocks[:, :-1]
    return band


def _factor(band: Array) -> Array:
    """One banded Cholesky factor for all the models, whose covariances lie along its diagonal."""
    factor, failed = dpbtrf(band.reshape(-1, band.shape[-1]).T, lower=True)
    return np.full_like(factor, np.nan) if failed else factor


def _whiten(z: Array, phi: Array, factor: Array, constant: bool) -> tuple[Array, Array]:
    """The standardised innovations (m, T), and the most likely mean (m)."""
    series = np.stack([z, np.ones(len(z))])[:, None]
    filtered = series.repeat(len(phi), axis=1)
    for lag in range(1, phi.shape[1] + 1):
        filtered[..., lag:] -= phi[:, lag - 1, None] * series[..., :-lag]
    solved, _ = dtbtrs(factor, filtered.reshape(2, -1).T, uplo="L")
    values, ones = solved.T.reshape(filtered.shape)
    mean = constant * np.vecdot(values, ones) / np.vecdot(ones, ones)
    return values - mean[:, None] * ones, mean


def likelihood(z: Array, phi: Array, theta: Array, constant: bool) -> tuple[Array, Array]:
    """For phi (m, p) and theta (m, q): the log likelihood at the best mean and variance, and that mean."""
    factor = _factor(_covariance(phi, theta, len(z)))
    innovations, mean = _whiten(z, phi, factor, constant)
    variance = np.vecdot(innovations, innovations) / len(z)
    log_determinant = 2 * np.log(factor[0]).reshape(len(phi), -1).sum(axis=1)
    return -(len(z) * (np.log(2 * np.pi * variance) + 1) + log_determinant) / 2, mean


def _coefficients(x: Array, p: int) -> tuple[Array, Array]:
    """Stationary phi and invertible theta, from any x (m, p + q) (Monahan, Biometrika 71, 1984)."""
    partial = x / np.sqrt(1 + x**2)
    return _from_partial(partial[:, :p]), -_from_partial(partial[:, p:])


def _unconstrained(partial: Array) -> Array:
    return (partial / np.sqrt(1 - partial**2)).clip(-EDGE, EDGE)


def _climb(z: Array, p: int, constant: bool, start: Array) -> Arma:
    """The local maximum of the likelihood that is reached from an unconstrained start."""
    nudges = NUDGE * np.eye(len(start) + 1, len(start), k=-1)

    def loss_and_gradient(x: Array) -> tuple[float, Array]:
        losses = -likelihood(z, *_coefficients(x + nudges, p), constant)[0] / len(z)
        if not np.isfinite(losses).all():  # round-off, where several roots are at the edge
            return np.inf, np.zeros_like(x)
        return losses[0], (losses[1:] - losses[0]) / NUDGE

    best = start
    if len(start):
        bounds = [(-EDGE, EDGE)] * len(start)
        options = {"ftol": TOLERANCE, "maxiter": ITERATIONS}
        best = minimize(loss_and_gradient, start, jac=True, method="SLSQP", bounds=bounds, options=options).x
    phi, theta = _coefficients(best[None], p)
    [log_likelihood], [mean] = likelihood(z, phi, theta, constant)
    return Arma(phi[0], theta[0], mean, np.nan_to_num(log_likelihood, nan=-np.inf))


@np.errstate(all="ignore")
def fit(z: Array, p: int, q: int, constant: bool, seed: int | None = None) -> Arma:
    """A peak of the likelihood: with a seed, whichever one a random start leads to.

    Otherwise the climb starts from a regression, and again if a survey finds higher ground.
    """
    rng = np.random.default_rng(seed or 0)
    survey = _unconstrained(rng.uniform(-1, 1, (SURVEY, p + q)))
    if seed is not None:
        found = _climb(z, p, constant, survey[0])
        if np.isfinite(found.log_likelihood):
            return found
    found = _climb(z, p, constant, _regression_start(z, p, q))
    heights, _ = likelihood(z, *_coefficients(survey, p), constant)
    if heights.max() > found.log_likelihood:
        return _climb(z, p, constant, survey[heights.argmax()])
    return found


def forecast(z: Array, model: Arma, horizon: int) -> Array:
    """The expected values of the next `horizon` rows, given all of z."""
    rows = len(z)
    factor = _factor(_covariance(model.phi[None], model.theta[None], rows + horizon))
    [innovations], _ = _whiten(z - model.mean, model.phi[None], factor[:, :rows], constant=False)
    values = np.append(z - model.mean, np.zeros(horizon))
    for t in range(rows, rows + horizon):
        seen = np.arange(t - len(factor) + 1, rows)
        values[t] = (
            model.phi @ values[t - len(model.phi) : t][::-1] + factor[t - seen, seen] @ innovations[seen]
        )
    return model.mean + values[rows:]


def _lags(z: Array, count: int, first: int) -> Array:
    """Columns z_{t-1} ... z_{t-count}, for t from `first` on."""
    return z[np.arange(first, len(z))[:, None] - np.arange(1, count + 1)]


def _to_partial(phi: Array) -> Array:
    """The inverse of `_from_partial`, or zeros if phi is not stationary."""
    partial = phi.copy()
    for k in reversed(range(len(phi))):
        if abs(partial[k]) >= 1:
            return np.zeros(len(phi))
        partial[:k] = (partial[:k] + partial[k] * partial[:k][::-1]) / (1 - partial[k] ** 2)
    return partial


def _regression_start(z: Array, p: int, q: int) -> Array:
    """Hannan and Rissanen's: regress z on its past, and on the past residuals of an autoregression."""
    long = 2 * q
    past = _lags(z, long, long)
    shocks = z.copy()
    shocks[long:] -= past @ np.linalg.lstsq(past, z[long:])[0]
    first = max(p, long + q)
    found = np.linalg.lstsq(np.hstack([_lags(z, p, first), _lags(shocks, q, first)]), z[first:])[0]
    return _unconstrained(np.append(_to_partial(found[:p]), _to_partial(-found[p:])))
