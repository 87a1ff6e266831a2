"""One [r A B] for shares, of the many that move them alike.

Shares fix the growth of each series only against the others'. So constants can be added to each column of
M_ij = r_i + whole A_ij and of B, and r can be traded against A. They are set so that the plain model keeps
the total by itself: the mean growth is near zero along the data, and every r_i is the rate at which the
total returns to the whole.
"""

import numpy as np

from nnlv_ref.forecast.model import payoffs
from nnlv_ref.forecast.observations import Observations
from nnlv_ref.model import input_effects, join
from nnlv_ref.regression import regress
from nnlv_ref.stability import face_root
from nnlv_ref.support.arrays import Array

DRIFT = 0.01  # of the whole: the most by which the plain model's total may stray, along the data
CORNER_WEIGHT = 1e-3  # beside the data's 1: it settles only what they leave open
REST_WEIGHT = 1e5  # makes the point at which all series rest a root of r + Au


def hold_total(coefficients: Array, factors: Array, data: Observations) -> tuple[Array, Array]:
    """The coefficients in that form, and the factors (p, n, 1 + n + k) of their error likewise."""
    assert data.whole
    both = np.concatenate([coefficients[None], factors])
    shares = data.filled / data.filled.sum(axis=1, keepdims=True)
    M = _without_mean_growth(payoffs(both, data.whole), shares)
    B = input_effects(both)
    B = B - (shares.mean(axis=0) @ B)[:, None]

    r = np.zeros(both.shape[:2])
    r[0] = _restoring_rate(M[0], B[0], shares, data)
    held = join(r, (M - r[..., None]) / data.whole, B)
    return held[0], held[1:]


def _without_mean_growth(M: Array, shares: Array) -> Array:
    """Each M (D, n, n), less the constants in its columns that best explain the mean growth u.Mu."""
    n = shares.shape[1]
    all_negative = M[0] - 2 * np.abs(M[0]).max()  # the same shares rest under it, at a positive total
    rest = face_root(np.ones(n), all_negative, range(n))
    resting = [rest / rest.sum()] if (rest > 0).all() else []
    states = np.vstack([shares, np.eye(n), *resting])
    weights = np.repeat([len(shares) ** -0.5, CORNER_WEIGHT, REST_WEIGHT], [len(shares), n, len(resting)])
    mean_growth = ((states @ M) * states).sum(axis=-1)
    design = weights[:, None] * states
    constants, _ = regress(design[:, None], (weights * mean_growth).T)
    return M - constants[:, None]


def _restoring_rate(M: Array, B: Array, shares: Array, data: Observations) -> float:
    """The least whole number a step that keeps the total within DRIFT, against the mean growth left."""
    growth = shares @ M.T + data.v @ B.T
    most_mean_growth = np.abs((shares * growth).sum(axis=1)).max()
    per_step = max(1, np.ceil(most_mean_growth * data.step / DRIFT))
    return float(per_step / data.step)
