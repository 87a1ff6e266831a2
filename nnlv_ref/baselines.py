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
    from statsmodels.tsa.statespace.sarimax import SARIMAX

    p, d, q = order
    changes = np.diff(y, d)
    if len(changes) <= p + q + 1 or not np.isfinite(y).all():
        raise InputError(f"ARIMA{order} needs more than {p + d + q + 1} rows, with none missing")
    # The likelihood is flat. On a standardised series the optimiser gets further, whatever the units.
    centre, scale = changes.mean() * drift, changes.std()
    forecast = np.full(horizon, changes.mean())
    if scale > 1e-12 * np.abs(y).max():
        with warnings.catch_warnings(action="ignore"):  # statsmodels warns about its own starting values
            model = SARIMAX(
                (changes - centre) / scale,
                order=(p, 0, q),
                trend="c" if drift else "n",
                concentrate_scale=bool(p or q or drift),
            )
            best = model.fit(maxiter=500, disp=False, return_params=True)
            forecast = centre + scale * model.filter(best, cov_type="none").forecast(horizon)
    for level in reversed(range(d)):
        forecast = np.diff(y, level)[-1] + forecast.cumsum()
    return forecast
