"""Forecasts that know nothing of Lotka-Volterra dynamics."""

import warnings

import numpy as np
from numpy.typing import ArrayLike

from nnlv_ref.support.arrays import Array
from nnlv_ref.support.messages import InputError

Order = tuple[int, int, int]
ROUND_OFF = 1e-12  # of the largest value: changes that vary by no more are constant


def no_change(u: ArrayLike, horizon: int) -> Array:
    """The last row of u (T, n), repeated: (horizon, n).

    >>> lv.no_change([[1, 2], [3, 4]], 2).tolist()
    [[3.0, 4.0], [3.0, 4.0]]
    """
    return np.repeat(np.asarray(u, float)[-1:], horizon, axis=0)


def last(t: Array, u: Array, later: Array) -> Array:
    """The same at later times, for u at times t."""
    return no_change(u, len(later))


def mean(t: Array, u: Array, later: Array) -> Array:
    """The mean of the rows."""
    return np.tile(u.mean(axis=0), (len(later), 1))


def drift(t: Array, u: Array, later: Array) -> Array:
    """The line through the first row and the last."""
    slope = (u[-1] - u[0]) / (t[-1] - t[0])
    return u[-1] + np.outer(later - t[-1], slope)


def line(t: Array, u: Array, later: Array) -> Array:
    """The least-squares line through the rows."""
    centred = t - t.mean()
    weights = 1 / len(t) + np.outer(later - t.mean(), centred) / (centred @ centred)
    return weights @ u


# The benchmarks of Hyndman and Athanasopoulos (Forecasting: Principles and Practice) that need no season,
# and their linear trend. The set is fixed, so that no user picks a rival with hindsight.
STANDARD = {"no-change": last, "mean": mean, "drift": drift, "line": line}


def arima(
    u: ArrayLike, horizon: int, order: Order = (2, 1, 2), drift: bool = True, seed: int | None = None
) -> Array:
    """Forecasts (horizon, n) of each column of u (T, n), by ARIMA(p, d, q) (crypto Section 5.3).

    statsmodels fits phi(B) ((1 - B)^d u - mean) = theta(B) e by exact maximum likelihood. `drift` frees the
    mean: MATLAB's default, and not statsmodels'. The likelihood often has several peaks. With a `seed`, the
    optimiser starts from random values, and so shows where another program might have stopped.

    >>> lv.arima([[1], [2], [4], [5], [7]], 2, order=(0, 1, 0)).round(4).tolist()
    [[8.5], [10.0]]
    """
    u = np.asarray(u, float)
    unseen = np.full((horizon, u.shape[1]), np.nan)
    forecast = _expected_changes(np.vstack([u, unseen]), len(u), order, drift, seed)
    for level in reversed(range(order[1])):
        forecast = np.diff(u, level, axis=0)[-1] + forecast.cumsum(axis=0)
    return forecast


def arima_one_step(
    u: Array, cut: int, order: Order = (2, 1, 2), drift: bool = True, seed: int | None = None
) -> Array:
    """Each row from `cut` on, predicted from those before it by the ARIMA of the first `cut` rows."""
    d = order[1]
    surprises = np.diff(u, d, axis=0)[cut - d :] - _expected_changes(u, cut, order, drift, seed)
    return u[cut:] - surprises


def _expected_changes(u: Array, cut: int, order: Order, drift: bool, seed: int | None) -> Array:
    """The d-th difference that the Kalman filter expects at each row from `cut` on."""
    p, d, q = order
    if cut <= p + d + q + 1 or not np.isfinite(u[:cut]).all():
        raise InputError(f"ARIMA{order} needs more than {p + d + q + 1} rows, with none missing")
    columns = []
    for changes, largest in zip(np.diff(u, d, axis=0).T, np.abs(u[:cut]).max(axis=0)):
        training = changes[: cut - d]
        centre = training.mean() * drift
        scale = training.std()
        if scale <= ROUND_OFF * largest:
            columns.append(np.full(len(changes), training.mean()))
        elif p == q == 0:
            columns.append(np.full(len(changes), centre))
        else:
            z = (changes - centre) / scale  # so that units do not matter
            columns.append(centre + scale * _predicted(z, cut - d, p, q, drift, seed))
    return np.column_stack(columns)[cut - d :]


@np.errstate(all="ignore")
def _predicted(z: Array, rows: int, p: int, q: int, constant: bool, seed: int | None) -> Array:
    """Each value of z from those before it, by the ARMA model that best fits the first rows."""
    from scipy.optimize import minimize
    from statsmodels.tsa.arima.model import ARIMA  # slow to import
    from statsmodels.tsa.innovations.arma_innovations import arma_innovations

    model = ARIMA(z[:rows], order=(p, 0, q), trend="c" if constant else "n", concentrate_scale=True)
    with warnings.catch_warnings(action="ignore"):  # that it falls back on zeros
        usual = model.untransform_params(model.start_params)
    start = usual if seed is None else np.random.default_rng(seed).normal(size=len(usual))

    def loss(unconstrained: Array) -> float:
        """The exact likelihood, negated. statsmodels' own `fit` is slower, and fails at a unit root."""
        values = model.transform_params(unconstrained)
        level, ar, ma = values[0] * constant, values[constant:][:p], values[constant:][p:]
        try:
            surprises, variances = arma_innovations(z[:rows] - level, ar, ma, prefix="d")
        except ValueError:  # too near a unit root
            return np.inf
        return (np.log(surprises**2 @ (1 / variances)) + np.log(variances).sum() / rows) / 2

    best = model.transform_params(minimize(loss, start, method="SLSQP").x)
    return model.clone(z).filter(best, return_ssm=True).forecasts[0]
