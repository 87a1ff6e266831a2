"""ARIMA(2,1,2) with drift by conditional least squares, for the thirty or more fits of a backtest.

`baselines.arima` maximises the exact likelihood, which takes longer than all the rest of a report.
Tests hold this to it.
"""

import numpy as np
from scipy.linalg.lapack import dtbtrs
from scipy.optimize import least_squares

from nnlv_ref.arrays import Array
from nnlv_ref.errors import InputError

FEWEST = 9  # rows


def quick_arima(u: Array, horizon: int) -> Array:
    """The forecast (horizon, n), column by column."""
    if len(u) < FEWEST:
        raise InputError(f"too few rows: it needs {FEWEST}, and the first backtest has {len(u)}")
    return u[-1] + np.column_stack([_arma(column, horizon) for column in np.diff(u, axis=0).T]).cumsum(axis=0)


def _stable(free: Array) -> tuple[float, float]:
    """a and b such that 1 - aB - bB^2 has no root in the unit circle, from their partial autocorrelations."""
    first, second = 0.98 * np.tanh(free)
    return first * (1 - second), second


def _arma(changes: Array, horizon: int) -> Array:
    centre, scale = changes.mean(), changes.std() or 1.0
    x = (changes - centre) / scale

    def shocks(p: Array) -> Array:
        (a, b), (c, d), y = _stable(p[:2]), _stable(p[2:4]), np.append([0, 0], x - p[4])
        band = np.repeat([[1], [-c], [-d]], len(x), axis=1)
        return dtbtrs(band, y[2:] - a * y[1:-1] - b * y[:-2], "L")[0]

    p = least_squares(shocks, np.array([0.2, 0, 0.1, 0, 0]), method="lm", x_scale=1.0, ftol=1e-6).x
    (a, b), (c, d), y, e = _stable(p[:2]), _stable(p[2:4]), list(x[-2:] - p[4]), list(shocks(p)[-2:])
    for _ in range(horizon):
        y.append(a * y[-1] + b * y[-2] - c * e[-1] - d * e[-2])
        e.append(0)
    return centre + changes.std() * (np.array(y[2:]) + p[4])
