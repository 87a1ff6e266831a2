"""The ways in which authors take central differences. They differ at the ends, and on uneven times."""

from typing import Literal

import numpy as np

from nnlv_ref.support.arrays import Array

Central = Literal["gradient", "gradient-inner", "second-order", "chord", "chord-inner"]


def central_differences(t: Array, u: Array, way: Central) -> Array:
    """du/dt of series (m, T, n). The ends are one-sided, or NaN for the "inner" ways."""
    if way.startswith("chord"):
        slopes = np.gradient(u, axis=1) / np.gradient(t)[:, None]
    else:
        has_a_parabola = way == "second-order" and len(t) > 2
        slopes = np.gradient(u, t, axis=1, edge_order=2 if has_a_parabola else 1)
    if way.endswith("inner"):
        slopes[:, [0, -1]] = np.nan
    return slopes
