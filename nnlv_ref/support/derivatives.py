"""Derivatives of a function that can only be evaluated."""

from collections.abc import Callable

import numpy as np
from numpy.typing import ArrayLike

from nnlv_ref.support.arrays import Array

RELATIVE_STEP = np.finfo(float).eps ** (1 / 3)  # balances a central difference's truncation and round-off


def central_jacobian(function: Callable[[Array], Array], x: Array, step: ArrayLike | None = None) -> Array:
    """The Jacobian (m, p) at x (p), by central differences.

    `function` is called once, and maps a batch of points (2p, p) to their values (2p, m). `step` has one
    finite-difference step for each coordinate, and by default is relative to its size.
    """
    if step is None:
        step = RELATIVE_STEP * np.where(x == 0, 1.0, np.abs(x))
    steps = np.broadcast_to(np.asarray(step, float), x.shape)
    ahead, behind = np.split(function(x + np.vstack([np.diag(steps), -np.diag(steps)])), 2)
    return (ahead - behind).T / (2 * steps)
