"""The default for many series: a ridge regression of changes in log u, on the mean state between rows."""

import numpy as np

from nnlv_ref.estimators import equations, ridge_penalty
from nnlv_ref.forecast.gauge import hold_total
from nnlv_ref.forecast.model import Model
from nnlv_ref.forecast.observations import Observations
from nnlv_ref.regression import regress
from nnlv_ref.support.arrays import Array

RIDGES = 10.0 ** np.arange(-3, 4)  # on A, with series of size 1 and time in steps
FOLDS = 4
MOST_ROWS = 2000  # the latest, which are all that is fitted
ZERO = 1e-4  # of a series' size: what stands in for less, so that every row has a logarithm


def fit_wide(data: Observations) -> Model:
    """The ridge is chosen by holding out subjects or, if there is one, stretches of time.

    Noise in the states biases a regression, so its standard errors would mislead, and none are given.
    """
    used = data.rows(np.arange(len(data.t))[-MOST_ROWS:])
    n = data.u.shape[1]
    u = np.maximum(used.filled / data.sizes, ZERO)
    design, target = equations("log-integral", used.t / data.step, u, used.v / data.input_sizes, used.subject)
    several = used.several_subjects
    subject = used.subject[1:][np.diff(used.subject) == 0]
    fold = subject % FOLDS if several else np.arange(len(target)) * FOLDS // len(target)

    def solve(rows: Array | slice, ridge: float) -> Array:
        penalty = ridge_penalty(n, data.v.shape[1], A=ridge)
        coefficients, _ = regress(design[rows], target[rows], penalty=penalty)
        return coefficients

    def held_out_error(ridge: float) -> float:
        errors = [design[fold == k, 0] @ solve(fold != k, ridge).T - target[fold == k] for k in set(fold)]
        return float(np.sum(np.vstack(errors) ** 2))

    ridge = min(RIDGES, key=held_out_error)
    coefficients = solve(slice(None), ridge) / data.regressor_sizes / data.step
    if data.whole:
        coefficients, _ = hold_total(coefficients, np.zeros((0, *coefficients.shape)), used)
    note = f"With so many series, the model is a ridge regression on {len(used.t):,} rows, with no intervals."
    chosen_by = "holding subjects out" if several else "holding stretches of time out"
    return Model(data, coefficients, ridge={"chosen_by": chosen_by, "penalty": ridge}, notes=(note,))
