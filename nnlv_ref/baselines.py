"""Forecasts that know nothing of Lotka-Volterra dynamics."""

import numpy as np
from numpy.typing import ArrayLike

from nnlv_ref.support.arrays import Array
from nnlv_ref.support.errors import InputError

ROUND_OFF = 1e-12  # of the largest value: changes that vary by no more are constant


def no_change(u: ArrayLike, horizon: int) -> Array:
    """The last row of u (T, n), repeated: (horizon, n).

    >>> lv.no_change([[1, 2], [3, 4]], 2).tolist()
    [[3.0, 4.0], [3.0, 4.0]]
    """
    return np.repeat(np.asarray(u, float)[-1:], horizon, axis=0)


def arima(
    u: ArrayLike,
    horizon: int,
    order: tuple[int, int, int] = (2, 1, 2),
    drift: bool = True,
    seed: int | None = None,
) -> Array:
    """Forecasts (horizon, n) of each column of u (T, n), by ARIMA(p, d, q) (crypto Section 5.3).

    phi(B) ((1 - B)^d u - mean) = theta(B) e is fitted by exact maximum likelihood. `drift` frees the mean:
    MATLAB's default, and not statsmodels'. The likelihood often has several peaks. With a `seed`, the
    optimiser starts from random values, and so shows where another program might have stopped.

    >>> lv.arima([[1], [2], [4], [5], [7]], 2, order=(0, 1, 0)).tolist()
    [[8.5], [10.0]]
    """
    return np.column_stack([_arima(y, horizon, order, drift, seed) for y in np.asarray(u, float).T])


def _arima(y: Array, horizon: int, order: tuple[int, int, int], drift: bool, seed: int | None) -> Array:
    from nnlv_ref import arma  # SciPy's optimisers are slow to import

    p, d, q = order
    changes = np.diff(y, d)
    if len(changes) <= p + q + 1 or not np.isfinite(y).all():
        raise InputError(f"ARIMA{order} needs more than {p + d + q + 1} rows, with none missing")
    centre = changes.mean() * drift
    scale = changes.std()
    if scale <= ROUND_OFF * np.abs(y).max():
        forecast = np.full(horizon, changes.mean())
    else:
        z = (changes - centre) / scale
        forecast = centre + scale * arma.forecast(z, arma.fit(z, p, q, drift, seed), horizon)
    for level in reversed(range(d)):
        forecast = np.diff(y, level)[-1] + forecast.cumsum()
    return forecast
