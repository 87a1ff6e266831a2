"""The error measure of both papers."""

import numpy as np
from numpy.typing import ArrayLike

from nnlv_ref.support.arrays import Array


def rmse(observed: ArrayLike, predicted: ArrayLike) -> Array:
    """sqrt(mean((observed - predicted)^2)) down each column of series (..., T, n) (crypto Eq. 20).

    Missing observations are left out. A diverged prediction scores inf.

    >>> lv.rmse([[0, 0], [0, np.nan]], [[1, 2], [7, 9]]).tolist()
    [5.0, 2.0]
    """
    observed = np.asarray(observed, float)
    return np.sqrt(np.mean((observed - predicted) ** 2, axis=-2, where=~np.isnan(observed)))
