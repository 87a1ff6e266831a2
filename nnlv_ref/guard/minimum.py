"""Coefficients that should minimise the mismatch of du/dt, judged by that loss.

The loss is quadratic, so its excess over the least is the squared distance between two fits' derivatives.
"""

import numpy as np

from nnlv_ref.guard.cases.case import LARGE, TINY, Case
from nnlv_ref.guard.mutations.mutant import Implementation
from nnlv_ref.guard.oracle.operations import with_ones
from nnlv_ref.guard.protocol import Parts
from nnlv_ref.support.arrays import Array

NEAR = 1e-3  # of du/dt: the loss is then within a millionth of its range of the least
_FLAT = 1e-4  # a gradient of the loss at which optimisers stop: ten times SciPy's default
_ROUND_OFF = 100 * float(np.finfo(float).eps)


def fitted(code: Implementation, fit: Parts, states: Array) -> Array:
    """The du/dt that coefficients give at each row."""
    return code["rhs"](fit["r"][:, None], fit["A"], states.T).T


def gap(code: Implementation, found: Parts, best: Parts, states: Array, slopes: Array) -> float:
    """How far a fit's du/dt is from the best fit's, beyond its own round-off, as a share of `slopes`."""
    distance = np.linalg.norm(fitted(code, found, states) - fitted(code, best, states))
    terms = np.abs(states) * (np.abs(best["r"]) + np.abs(states) @ np.abs(best["A"]).T)
    return float(max(distance - _ROUND_OFF * np.linalg.norm(terms), 0) / np.linalg.norm(slopes))


def stopped_early(case: Case, code: Implementation, found: Parts, states: Array, slopes: Array) -> bool:
    """Whether a sound optimiser could stop here: on its way down from 0, on a flat or badly scaled loss."""
    residuals = fitted(code, found, states) - slopes
    gradient = 2 * (residuals * states).T @ with_ones(states)
    flat = np.abs(gradient).max() <= _FLAT or bool(case.traits & {TINY, LARGE})
    return bool(flat and np.linalg.norm(residuals) <= np.linalg.norm(slopes))
