"""A fitted model in the units of its data, and the forms in which its coefficients are read."""

from dataclasses import dataclass, field, replace
from statistics import NormalDist

import numpy as np

from nnlv_ref.forecast.flow import Flow
from nnlv_ref.forecast.observations import Observations
from nnlv_ref.forecast.prediction import LEVEL
from nnlv_ref.model import input_effects, join, split
from nnlv_ref.regression import regress
from nnlv_ref.stability import face_root
from nnlv_ref.support.arrays import Array

# The standard errors to each side that hold LEVEL of a normal estimate.
NORMAL_MARGIN = NormalDist().inv_cdf((1 + LEVEL) / 2)
DRIFT = 0.01  # of the whole: the most by which the plain model's total may stray, along the data
CORNER_WEIGHT = 1e-3  # beside the data's 1: it settles only what they leave open
REST_WEIGHT = 1e5  # makes the point at which all series rest a root of r + Au


@dataclass(frozen=True)
class Model:
    """`coefficients` [r A B] (n, 1 + n + k), and what is known of their error.

    standard_errors: of each coefficient. Its interval reaches `margin` of them to each side.
    factors: (p, n, 1 + n + k), whose sum, each times a standard normal number, is a draw of the error.
    undetermined: changes to the coefficients that the data cannot tell from no change.
    states: (T, n), the rows with their noise removed, and NaN for rows that were not used.
    disagreement: the factor by which differences between the subjects raised the coefficients' variance.
    ridge: how the interactions were shrunk, as fit.json gives it.
    free_total: whether it was fitted as one plain run, in which shares may stray from their total.
    """

    data: Observations
    coefficients: Array
    standard_errors: Array | None = None
    margin: float = NORMAL_MARGIN
    factors: Array | None = None
    undetermined: Array = field(default_factory=lambda: np.zeros(0))
    states: Array | None = None
    disagreement: float = 1.0
    ridge: dict[str, float | str] | None = None
    free_total: bool = False
    notes: tuple[str, ...] = ()

    @property
    def bounds(self) -> Array | None:
        """The lower and the upper ends (2, n, 1 + n + k) of the coefficients' intervals."""
        if self.standard_errors is None or not np.isfinite(self.standard_errors).all():
            return None
        return self._around(self.coefficients, self.standard_errors)

    @property
    def advantage_bounds(self) -> Array | None:
        """The same (2, n, n) for the advantages of shares."""
        if self.factors is None or not (whole := self.data.whole):
            return None
        standard_errors = np.linalg.norm(advantages(self.factors, whole), axis=0)
        return self._around(advantages(self.coefficients, whole), standard_errors)

    def _around(self, estimate: Array, standard_errors: Array) -> Array:
        return estimate + np.multiply.outer([-self.margin, self.margin], standard_errors)

    def draws(self, count: int, seed: int) -> Array | None:
        """Coefficients (count, n, 1 + n + k) that the data allow."""
        if self.factors is None:
            return None
        normal = np.random.default_rng(seed).standard_normal((count, len(self.factors)))
        return self.coefficients + np.tensordot(normal, self.factors, 1)

    def run(self, starts: Array, times: Array, v: Array) -> Array:
        """States (K, H, n) at times[:, 1:], from `starts` (K, n) at times[:, 0], under inputs v (K, H, k).

        Shares keep their total. From a blow-up onwards the states are inf.
        """
        sizes = self.data.sizes
        scaled = self.coefficients * np.concatenate([[1], sizes, np.ones(v.shape[-1])])
        flow = Flow(scaled, np.zeros(len(sizes)), self.data.whole is not None)
        return sizes * flow.run(starts / sizes, v, np.diff(times))

    def retrace(self, starts: Array, times: Array, v: Array) -> Array:
        """`run`, in the way that the model was fitted."""
        fitted = replace(self, data=replace(self.data, whole=None)) if self.free_total else self
        return fitted.run(starts, times, v)


def payoffs(coefficients: Array, whole: float) -> Array:
    """M_ij = r_i + whole A_ij (..., n, n): the growth of shares is M u / whole, less its mean."""
    r, A = split(coefficients)
    return r[..., None] + whole * A


def advantages(coefficients: Array, whole: float) -> Array:
    """M_ij - M_jj (..., n, n): how fast series i would grow, while small, in a market that j holds.

    Shares determine these, whereas a constant added to r, or to a column of M, changes no share.
    """
    M = payoffs(coefficients, whole)
    return M - np.diagonal(M, axis1=-2, axis2=-1)[..., None, :]


def competition(model: Model) -> dict[str, Array] | None:
    """The carrying capacities K_i = -r_i / A_ii (n) and the coefficients alpha_ij = A_ij / A_ii (n, n).

    They exist for abundances that grow alone and limit themselves, beyond the doubt of their intervals. The
    rows of any others are NaN.
    """
    if model.data.whole or model.bounds is None or len(model.undetermined):
        return None
    lower, upper = model.bounds
    limited = (split(lower)[0] > 0) & (split(upper)[1].diagonal() < 0)
    r, A = split(model.coefficients)
    own = np.where(limited, A.diagonal(), np.nan)
    return {"K": -r / own, "alpha": A / own[:, None]} if limited.any() else None


def hold_total(coefficients: Array, factors: Array, data: Observations) -> tuple[Array, Array]:
    """One [r A B] for shares, of the many that move them alike, and the factors of its error likewise.

    Constants can be added to each column of M and of B, and r can be traded against A. They are set so that
    the plain model keeps the total by itself: the mean growth is near zero along the data, and every r_i is
    the rate at which the total returns to the whole.
    """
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
