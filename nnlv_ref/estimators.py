"""Estimators that are linear in the coefficients [r A B]: each interval or row gives a species one equation.

An equation with a missing value, or with the logarithm of zero, is dropped for that species alone.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal

import numpy as np
from numpy.typing import ArrayLike

from nnlv_ref.identifiability import undetermined
from nnlv_ref.model import input_effects, split
from nnlv_ref.regression import regress
from nnlv_ref.support.arrays import Array, floats
from nnlv_ref.support.messages import require_one_of

Differences = Literal["forward", "central"]
Equations = tuple[Array, Array]  # a design and its target, as `regress` takes them


@dataclass(frozen=True)
class Estimate:
    """Coefficients, and how well the data fix them.

    `undetermined` (k, n, columns) holds k changes to [r A B] that the data, at their own precision, cannot
    tell from no change. `standard_errors` (n, columns) come with regressions only, and `B` with inputs.
    """

    r: Array
    A: Array
    undetermined: Array
    standard_errors: Array | None = None
    B: Array | None = None


def differences(t: Array, u: Array, scheme: Differences) -> Array:
    """du/dt of series (..., T, n): T - 1 forward differences, or T central ones, one-sided at the ends."""
    require_one_of("differences", scheme, "forward", "central")
    if scheme == "forward":
        return np.diff(u, axis=-2) / np.diff(t)[:, None]
    return np.gradient(u, t, axis=-2)


def regressors(u: Array, v: Array | None = None) -> Array:
    """Rows [1 u v], with an axis for the species whose equation they enter: (..., T, 1, columns)."""
    rows = u.shape[:-1]
    inputs = [] if v is None else [np.broadcast_to(v, (*rows, v.shape[-1]))]
    return np.concatenate([np.ones((*rows, 1)), u, *inputs], axis=-1)[..., None, :]


def gradient_design(u: Array, v: Array | None = None) -> Array:
    """The derivative of du_i/dt with respect to row i of [r A B]: u_i [1 u v]."""
    return u[..., None] * regressors(u, v)


def _at_starts(series: Array) -> Array:
    return series[..., :-1, :]


def _held(v: Array | None) -> Array | None:
    """An interval takes the input at its start."""
    return None if v is None else _at_starts(v)


def _trapezoid(integrand: Callable[..., Array], t: Array, u: Array, v: Array | None) -> Array:
    at_start = integrand(_at_starts(u), _held(v))
    at_end = integrand(u[..., 1:, :], _held(v))
    return np.diff(t)[:, None, None] * (at_end + at_start) / 2


def _log(u: Array) -> Array:
    return np.log(np.where(u > 0, u, np.nan))


def _integral(t: Array, u: Array, v: Array | None = None) -> Equations:
    return _trapezoid(gradient_design, t, u, v), np.diff(u, axis=-2)


def _log_integral(t: Array, u: Array, v: Array | None = None) -> Equations:
    return _trapezoid(regressors, t, u, v), np.diff(_log(u), axis=-2)


def _log_difference(t: Array, u: Array, v: Array | None = None) -> Equations:
    return regressors(_at_starts(u), _held(v)), differences(t, _log(u), "forward")


def _forward_difference(t: Array, u: Array, v: Array | None = None) -> Equations:
    return gradient_design(_at_starts(u), _held(v)), differences(t, u, "forward")


def _central_difference(t: Array, u: Array, v: Array | None = None) -> Equations:
    return gradient_design(u, v), differences(t, u, "central")


def _midpoint(t: Array, u: Array, v: Array | None = None) -> Equations:
    """A forward difference is the slope at its interval's middle, so the model takes the mean state."""
    middle = (_at_starts(u) + u[..., 1:, :]) / 2
    return gradient_design(middle, _held(v)), differences(t, u, "forward")


EQUATIONS: dict[str, Callable[..., Equations]] = {
    "integral": _integral,
    "log-integral": _log_integral,
    "log-difference": _log_difference,
    "forward-difference": _forward_difference,
    "central-difference": _central_difference,
    "midpoint": _midpoint,
}


def equations(
    method: str, t: Array, u: Array, v: Array | None = None, subject: ArrayLike | None = None
) -> Equations:
    """A method's equations for times (T), series (..., T, n) and inputs (T, k).

    `subject` labels each row. The subjects' equations are stacked in order of first appearance, and none
    spans two subjects. A subject with a single row has none.
    """
    if subject is None:
        return EQUATIONS[method](t, u, v)
    labels = np.asarray(subject)
    groups = [labels == label for label in dict.fromkeys(labels.tolist())]
    parts = [
        EQUATIONS[method](t[rows], u[..., rows, :], None if v is None else v[rows])
        for rows in groups
        if rows.sum() > 1
    ]
    designs, targets = zip(*parts)
    return np.concatenate(designs, axis=-3), np.concatenate(targets, axis=-2)


def ridge_penalty(n: int, inputs: int = 0, r: float = 0.0, A: float = 0.0, B: float = 0.0) -> Array:
    """The penalty on each column of [r A B], from one for each kind of coefficient."""
    return np.repeat([float(r), A, B], [1, n, inputs])


def _fit(
    method: str,
    t: ArrayLike,
    u: ArrayLike,
    v: ArrayLike | None,
    subject: ArrayLike | None,
    free: ArrayLike,
    penalty: ArrayLike,
) -> Estimate:
    t, u = floats(t, u)
    inputs = None if v is None else np.asarray(v, float)
    coefficients, errors = regress(*equations(method, t, u, inputs, subject), free, penalty)
    B = None if v is None else input_effects(coefficients)
    return Estimate(*split(coefficients), undetermined(u, free, inputs), errors, B)


def fit_gradient(u: ArrayLike, du: ArrayLike, free: ArrayLike = True) -> Estimate:
    """Minimise the sum of (du_i - u_i (r + Au)_i)^2 (crypto Eq. 14, telecom Eq. 19).

    u and du have shape (T, n). `free` is a boolean (n, n + 1) over [r A], whose false entries stay at zero.

    >>> lv.fit_gradient([[1], [2], [3]], [[2], [2], [0]]).r.round(6)
    array([3.])
    """
    u, du = floats(u, du)
    coefficients, errors = regress(gradient_design(u), du, free)
    return Estimate(*split(coefficients), undetermined(u, free), errors)


def fit_integral(
    t: ArrayLike,
    u: ArrayLike,
    free: ArrayLike = True,
    *,
    v: ArrayLike | None = None,
    subject: ArrayLike | None = None,
    penalty: ArrayLike = 0.0,
) -> Estimate:
    """The change in u_i over each interval = the trapezoid rule on u_i (r + Au + Bv)_i (telecom Eq. 26).

    Times t (T), states u (T, n) with NaN for missing values, and inputs v (T, k). `subject` (T) labels rows
    to pool. `free` and `penalty` broadcast against [r A B]: coefficients that are not free stay at zero, and
    penalty times each one's square is added to the loss.

    >>> lv.fit_integral([0, 1, 2], [[1], [3], [9]], free=[True, False]).r.round(6)
    array([1.])
    """
    return _fit("integral", t, u, v, subject, free, penalty)


def fit_log_integral(
    t: ArrayLike,
    u: ArrayLike,
    free: ArrayLike = True,
    *,
    v: ArrayLike | None = None,
    subject: ArrayLike | None = None,
    penalty: ArrayLike = 0.0,
) -> Estimate:
    """The change in log u_i over each interval = the trapezoid rule on (r + Au + Bv)_i (telecom Eq. 27).

    The arguments are those of `fit_integral`.

    >>> lv.fit_log_integral([0, 1, 2, 3], [[1], [2], [4], [8]]).r.round(3)
    array([0.693])
    """
    return _fit("log-integral", t, u, v, subject, free, penalty)


def fit_log_difference(
    t: ArrayLike,
    u: ArrayLike,
    free: ArrayLike = True,
    *,
    v: ArrayLike | None = None,
    subject: ArrayLike | None = None,
    penalty: ArrayLike = 0.0,
) -> Estimate:
    """The change in log u_i over each interval, divided by its length = (r + Au + Bv)_i at its start.

    The arguments are those of `fit_integral`.

    >>> lv.fit_log_difference([0, 1, 2, 0, 1], [[1], [2], [4], [5], [10]], subject=list("aaabb")).r.round(3)
    array([0.693])
    """
    return _fit("log-difference", t, u, v, subject, free, penalty)
