"""The form of linear least squares: the equations and coefficients used, the penalty, and the solver."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np

from nnlv_ref.guard.forms.model import as_read
from nnlv_ref.guard.forms.rows import selection
from nnlv_ref.guard.forms.variant import Choice, Constant, Variant
from nnlv_ref.guard.protocol import Parts
from nnlv_ref.support.arrays import Array

# Here X has shape (n, rows, n + 1), y has shape (n, rows, 1), and the coefficients (n, n + 1, 1).

EQUATIONS_USED = selection("the choice of equations")
FREE = Choice[Callable[[Array, Array], Any]](
    "the set of coefficients that is fitted",
    {
        "all of [r A]": lambda i, column: column >= 0,
        "A alone, with no intercept,": lambda i, column: column > 0,
        "r alone": lambda i, column: column == 0,
        "all but the diagonal of A": lambda i, column: column != i + 1,
        "r and the diagonal of A": lambda i, column: (column == 0) | (column == i + 1),
        "all but the last column of A": lambda i, column: column < column.max(),
        "all but the first column of A": lambda i, column: column != 1,
    },
)
RIDGE = Constant("the ridge penalty added for every coefficient", 0, unit=0.1)
PENALISED = Choice[Callable[[int], Array]](
    "what the penalty falls on",
    {
        "every coefficient": np.eye,
        "A alone, not r,": lambda size: np.diag(np.arange(size) > 0),
        "r alone": lambda size: np.diag(np.arange(size) == 0),
        "all but the last column of A": lambda size: np.diag(np.arange(size) < size - 1),
        "A off its diagonal": lambda size: (
            np.eye(size) * (np.arange(size) > 0) * (1 - np.eye(size)[1:, None])
        ),
        "all but the diagonal of A": lambda size: np.eye(size) * (1 - np.eye(size)[1:, None]),
        "every entry of X'X, not only its diagonal,": lambda size: np.ones((size, size)),
    },
)
PENALTY_FACTOR = Choice[Callable[[Array], Any]](
    "the penalty's factor",
    {
        "1": lambda X: 1,
        "the number of equations, as for a mean squared error,": lambda X: X.shape[1],
        "twice the number of equations": lambda X: 2 * X.shape[1],
        "1 over the number of equations": lambda X: 1 / X.shape[1],
        "the number of species": len,
        "1 over the number of species": lambda X: 1 / len(X),
        "the number of coefficients in a row": lambda X: X.shape[2],
        "each column's sum of squares": lambda X: (X**2).sum(axis=1, keepdims=True),
        "each column's mean square": lambda X: (X**2).mean(axis=1, keepdims=True),
        "each column's variance, as for standardised columns,": lambda X: X.var(axis=1, keepdims=True),
        "the trace of X'X": lambda X: (X**2).sum(axis=(1, 2), keepdims=True),
        "the mean diagonal entry of X'X": lambda X: (X**2).sum(axis=(1, 2), keepdims=True) / X.shape[2],
    },
)
_ROUND_OFF = 1e-14  # of the largest singular value: what is left of a column that adds nothing


def _solved(X: Array, y: Array, penalty: Array) -> Array:
    """Columns are scaled to length 1 first, so the answer does not depend on units."""
    lengths = np.linalg.norm(X, axis=1, keepdims=True)
    lengths[lengths == 0] = 1
    X = X / lengths
    if penalty.any():
        return np.linalg.solve(X.mT @ X + penalty / lengths / lengths.mT, X.mT @ y) / lengths.mT
    return np.linalg.pinv(X, _ROUND_OFF) @ y / lengths.mT


def _centred(X: Array, y: Array, penalty: Array, intercept: Callable[[Array, Array], Array]) -> Array:
    means = X[..., 1:].mean(axis=1, keepdims=True)
    level = y.mean(axis=1, keepdims=True)
    slopes = _solved(X[..., 1:] - means, y - level, penalty[..., 1:, 1:])
    return np.concatenate([intercept(level, means @ slopes), slopes], axis=1)


def _left_scaled(X: Array, y: Array, penalty: Array, scale: Callable[[Array], Array]) -> Array:
    scales = scale(X)
    return _solved(X / np.where(scales > 1e-12, scales, 1), y, penalty)


def _total(X: Array, y: Array, penalty: Array) -> Array:
    weakest = np.linalg.svd(np.concatenate([X, y], axis=2))[2][:, -1, :, None]
    return -weakest[:, :-1] / weakest[:, -1:]


def _not_negative(X: Array, y: Array, penalty: Array) -> Array:
    from scipy.optimize import nnls

    return np.array([nnls(design, target[:, 0])[0] for design, target in zip(X, y)])[..., None]


def _truncated(X: Array, y: Array, penalty: Array, cut: float, squared: bool = False) -> Array:
    return np.linalg.pinv(X.mT @ X + penalty, cut if squared else cut**2) @ X.mT @ y


SOLVER = Choice[Callable[[Array, Array, Array], Array]](
    "the solution of the equations",
    {
        "least squares": _solved,
        "X'y, without the inverse of X'X,": lambda X, y, penalty: X.mT @ y,
        "a regression on each column alone": lambda X, y, penalty: (
            X.mT @ y / (X.mT @ X + penalty).diagonal(0, 1, 2)[..., None]
        ),
        "total least squares": _total,
        "non-negative least squares": _not_negative,
        "one on centred data, with the target's mean as r,": partial(_centred, intercept=lambda y, _: y),
        "one on centred data, with r left at 0,": partial(_centred, intercept=lambda y, _: 0 * y),
        "one on centred data, with the means' term added to r, not subtracted,": partial(
            _centred, intercept=np.add
        ),
        "left in the units of columns scaled to length 1": partial(
            _left_scaled, scale=lambda X: np.linalg.norm(X, axis=1, keepdims=True)
        ),
        "left in the units of columns scaled by their deviations": partial(
            _left_scaled, scale=lambda X: X.std(axis=1, keepdims=True)
        ),
        "left in the units of columns scaled by their largest values": partial(
            _left_scaled, scale=lambda X: np.abs(X).max(axis=1, keepdims=True)
        ),
        **{
            f"one that drops singular values below {cut:g} of the largest": partial(_truncated, cut=cut)
            for cut in (0.1, 0.05, 0.02, 0.01, 0.005, 1e-3, 1e-4, 1e-5, 1e-6)
        },
        **{
            f"one that drops singular values of X'X below {cut:g} of the largest": partial(
                _truncated, cut=cut, squared=True
            )
            for cut in (1e-3, 1e-5)
        },
    },
)
ROW_WEIGHTS = Choice[Callable[[Array], Array]](
    "the factor on equation k",
    {
        "1": np.ones_like,
        "k": lambda k: k,
        "the root of k": np.sqrt,
        "1 / k": np.reciprocal,
        "1/2 at the ends": lambda k: np.where((k == 1) | (k == len(k)), 0.5, 1),
    },
)
FORGETTING = Constant("the factor by which each equation counts less than the next", 1)
COEFFICIENTS = "the fitted [r A]"
OPEN = "what is added to r and taken from A"  # shares do not determine it


def least_squares(v: Variant, design: Array, target: Array, penalty: float = 0.0) -> Parts:
    """r and A, from a design (rows, n, n + 1) and a target (rows, n)."""
    target = v.array("the regression's target", target)
    n = target.shape[1]
    place = np.arange(1.0, len(target) + 1)
    weights = v.pick(ROW_WEIGHTS)(place) * v.number(FORGETTING) ** (len(target) - place)
    used = v.pick(EQUATIONS_USED)(len(target))
    free = v.pick(FREE)(*np.indices((n, n + 1)))
    X = np.moveaxis((design * free * weights[:, None, None])[used], 0, 1)
    y = (target * weights[:, None])[used].T[..., None]
    penalties = (penalty + v.number(RIDGE)) * v.pick(PENALTY_FACTOR)(X) * v.pick(PENALISED)(n + 1)

    coefficients = v.pick(SOLVER)(X, y, penalties)[..., 0]
    if (shift := v.changes.get(OPEN)) is not None:
        coefficients = coefficients + np.outer(np.arange(n) == shift, [1, *[-1] * n])
    return reported(v, coefficients)


READ_AS = Choice[Callable[[Array, Array], Array]](
    "the matrix that is reported",
    {
        "A": lambda r, A: A,
        "A[i,j] / r[i]": lambda r, A: A / r[:, None],
        "-A[i,j] / r[i]": lambda r, A: -A / r[:, None],
        "A[i,j] / A[i,i]": lambda r, A: A / A.diagonal()[:, None],
        "r[i] A[i,j]": lambda r, A: A * r[:, None],
    },
)


def reported(v: Variant, coefficients: Array) -> Parts:
    """r and A, from [r A]."""
    coefficients = v.array(COEFFICIENTS, coefficients)
    r = coefficients[:, 0]
    A = v.pick(READ_AS)(r, coefficients[:, 1:])
    return {"r": v.array("the fitted r", r), "A": v.array("the fitted A", as_read(v, A))}
