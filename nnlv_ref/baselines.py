"""Forecasts that know nothing of Lotka-Volterra dynamics. Both return (horizon, n)."""

import warnings

import numpy as np
from numpy.typing import ArrayLike

from nnlv_ref.arrays import Array
from nnlv_ref.errors import InputError


def no_change(u: ArrayLike, horizon: int) -> Array:
    """The last row, repeated."""
    return np.repeat(np.asarray(u, float)[-1:], horizon, axis=0)


def arima(u: ArrayLike, horizon: int, order: tuple[int, int, int] = (2, 1, 2), drift: bool = True) -> Array:
    """ARIMA(p, d, q) by exact maximum likelihood, column by column (crypto Section 5.3).

    `drift` gives the differenced series a constant: MATLAB's default, and not statsmodels'.
    """
    return np.column_stack([_arima(column, horizon, order, drift) for column in np.asarray(u, float).T])


def _arima(y: Array, horizon: int, order: tuple[int, int, int], drift: bool) -> Array:
    p, d, q = order
    changes = np.diff(y, d)
    if len(changes) <= p + q + 1 or not np.isfinite(y).all():
        raise InputError(f"ARIMA{order} needs more than {p + d + q + 1} rows, with none missing")
    centre, scale = changes.mean() * drift, changes.std()
    if scale <= 1e-12 * np.abs(y).max():
        forecast = np.full(horizon, changes.mean())
    else:
        forecast = centre + scale * _arma((changes - centre) / scale, horizon, p, q, drift)
    for level in reversed(range(d)):
        forecast = np.diff(y, level)[-1] + forecast.cumsum()
    return forecast


def _arma(z: Array, horizon: int, p: int, q: int, constant: bool) -> Array:
    """The likelihood is flat. Standardised data and SLSQP get further, and sooner, than the default fit."""
    from scipy.optimize import minimize
    from statsmodels.tsa.statespace.sarimax import SARIMAX

    with warnings.catch_warnings(action="ignore"):  # statsmodels warns about its own starting values
        model = SARIMAX(
            z,
            order=(p, 0, q),
            trend="c" if constant else "n",
            concentrate_scale=bool(p or q or constant),
            filter_univariate=True,
        )
        best = minimize(
            lambda x: -model.loglike(x, transformed=False) / len(z),
            model.untransform_params(model.start_params),
            method="SLSQP",
            bounds=[(-30, 30)] * model.k_params,  # short of a unit root, where the filter has no start
            options={"ftol": 1e-6, "maxiter": 300},
        )
        return model.filter(best.x, transformed=False, cov_type="none").forecast(horizon)
