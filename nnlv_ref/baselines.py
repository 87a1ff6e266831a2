"""Forecasts that know nothing of Lotka-Volterra dynamics. Both return (horizon, n)."""

import warnings

import numpy as np
from numpy.typing import ArrayLike

from nnlv_ref.arrays import Array


def no_change(u: ArrayLike, horizon: int) -> Array:
    """The last row, repeated."""
    return np.repeat(np.asarray(u, float)[-1:], horizon, axis=0)


def arima(u: ArrayLike, horizon: int, order: tuple[int, int, int] = (2, 1, 2), drift: bool = True) -> Array:
    """ARIMA(p, d, q) by maximum likelihood, column by column (crypto Section 5.3)."""
    from statsmodels.tsa.arima.model import ARIMA

    trend = [0] * order[1] + [1] if drift else "n"
    with warnings.catch_warnings(action="ignore"):
        fits = [ARIMA(column, order=order, trend=trend).fit(cov_type="none") for column in np.asarray(u).T]
    return np.column_stack([fit.forecast(horizon) for fit in fits])
