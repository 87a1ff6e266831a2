"""The forms of the regressions: equations from the data, then least squares for each species.

A design has shape (rows, n, n + 1), and its target (rows, n).
"""

from collections.abc import Callable
from typing import Any

import numpy as np

from nnlv_ref.guard.forms.least_squares import least_squares
from nnlv_ref.guard.forms.rows import selection
from nnlv_ref.guard.forms.variant import Choice, Constant, Variant, among
from nnlv_ref.guard.protocol import Parts
from nnlv_ref.support.arrays import Array

Equations = tuple[Array, Array]

OWN_FACTOR = Choice[Callable[[Array], Any]](
    "species i's row of the design",
    {
        "u[i] [1 u]": lambda u: u[..., None],
        "[1 u], without the factor u[i],": lambda u: 1,
        "[1, u[i] u], without the factor u[i] on r,": lambda u: _columns(np.ones_like(u), u),
        "[u[i], u], without the factor u[i] on A,": lambda u: _columns(u, np.ones_like(u)),
        "u[1] [1 u], with the first species' factor,": lambda u: u[:, :1, None],
        "u[n] [1 u], with the last species' factor,": lambda u: u[:, -1:, None],
        "u[i-1] [1 u], with the previous species' factor,": lambda u: np.roll(u, 1, 1)[..., None],
        "u[i]^2 [1 u]": lambda u: u[..., None] ** 2,
        "[u[i], u^2]": lambda u: np.concatenate([u[..., None], u[:, None] + 0 * u[..., None]], axis=-1),
    },
)


def _columns(of_r: Array, of_A: Array) -> Array:
    return np.stack([of_r, *[of_A] * of_A.shape[1]], axis=-1)


def design(v: Variant, u: Array, per_capita: bool) -> Array:
    """The terms that multiply [r A] in du/dt, or in the `per_capita` growth, at each row of u."""
    regressors = np.column_stack([np.ones(len(u)), v.array("the state among the regressors", u)])
    rows = np.repeat(regressors[:, None], u.shape[1], axis=1)
    return rows if per_capita else rows * v.pick(OWN_FACTOR)(u)


STATE_POWER = Constant("the power of u[i] by which species i's equations are multiplied", 0)
LENGTH_POWER = Constant("the power of the interval by which each equation is multiplied", 0)
NOT_FINITE = among("an equation that is not finite", "kept", "dropped")


def _weighted(v: Variant, X: Array, y: Array, u: Array, weights: Any = 1) -> Equations:
    weights = weights * u ** v.number(STATE_POWER)
    X = X * weights[..., None]
    y = y * weights
    if v.pick(NOT_FINITE) == "dropped":
        finite = np.isfinite(y) & np.isfinite(X).all(axis=-1)
        return np.where(finite[..., None], X, 0), np.where(finite, y, 0)
    return X, y


SLOPE_TARGET = Choice[Callable[[Array, Array], Array]](
    "the target",
    {
        "du": lambda u, du: du,
        "du / u": lambda u, du: du / u,
        "du u": lambda u, du: du * u,
        "du from the next row": lambda u, du: np.vstack([du[1:], np.nan * du[:1]]),
        "du from the previous row": lambda u, du: np.vstack([np.nan * du[:1], du[:-1]]),
    },
)


def fit_gradient(v: Variant, u: Array, du: Array) -> Parts:
    y = v.pick(SLOPE_TARGET)(u, du)
    paired = ~np.isnan(y).all(axis=1)
    X, y = _weighted(v, design(v, u, per_capita=False), y, u)
    return least_squares(v, X[paired], y[paired])


Terms = Callable[[Array], Array]  # states -> their design
Rule = Callable[[Terms, Array, Array], Array]  # and the states at the intervals' starts and ends


def _own_factor_at(end: int) -> Rule:
    def rule(terms: Terms, *ends: Array) -> Array:
        mean = terms((ends[0] + ends[1]) / 2)
        return mean / mean[..., :1] * terms(ends[end])[..., :1]

    return rule


BOTH_ENDS = "the mean over the interval's two ends"
START = "taken at the interval's start"
END = "taken at the interval's end"
MEAN_STATE = "taken at the mean of the states at the interval's ends"
_RULES: dict[str, Rule] = {
    BOTH_ENDS: lambda terms, start, end: (terms(start) + terms(end)) / 2,
    START: lambda terms, start, end: terms(start),
    END: lambda terms, start, end: terms(end),
    MEAN_STATE: lambda terms, start, end: terms((start + end) / 2),
    "taken at the geometric mean of the states": lambda terms, start, end: terms(np.sqrt(start * end)),
    "the sum over the interval's ends, not halved,": lambda terms, start, end: terms(start) + terms(end),
    "taken at the sum of the states, not halved,": lambda terms, start, end: terms(start + end),
    "half the difference of the interval's ends": lambda terms, start, end: (terms(end) - terms(start)) / 2,
    "u[i] at the start times the mean of [1 u]": _own_factor_at(0),
    "u[i] at the end times the mean of [1 u]": _own_factor_at(1),
}
INTEGRAND = Choice("the integrand", _RULES)
REGRESSOR = Choice("the row of regressors", {START: _RULES[START]} | _RULES)
END_WEIGHTS = [Constant(f"the extra weight of the interval's {end}", 0, "ends") for end in ("start", "end")]

_CHANGES: dict[str, Callable[[Array, Array], Array]] = {
    "the difference of the states": lambda start, end: end - start,
    "the difference of the logarithms": lambda start, end: np.log(end / start),
    "the difference over the starting state": lambda start, end: (end - start) / start,
    "the difference over the final state": lambda start, end: (end - start) / end,
    "the difference over the mean state": lambda start, end: 2 * (end - start) / (start + end),
    "the ratio of the states": lambda start, end: end / start,
    "the ratio of the logarithms": lambda start, end: np.log(end) / np.log(start),
    "the difference of the base-10 logarithms": lambda start, end: np.log10(end / start),
    "the difference of the base-2 logarithms": lambda start, end: np.log2(end / start),
    "the difference of log(1 + u)": lambda start, end: np.log1p(end) - np.log1p(start),
    "the final state": lambda start, end: end,
    "the logarithm of the final state": lambda start, end: np.log(end),
    "the final state less the first row": lambda start, end: end - start[0],
    "the logarithm of the final state over the first row": lambda start, end: np.log(end / start[0]),
}
CHANGE = Choice("the change over an interval", _CHANGES)
LOG_CHANGE = Choice(
    CHANGE.subject,
    {"the difference of the logarithms": _CHANGES["the difference of the logarithms"]} | _CHANGES,
)
SPAN = Choice[Callable[[Array], Array]](
    "each equation",
    {
        "one interval's": lambda rows: rows,
        "summed from the first time": lambda rows: rows.cumsum(axis=0),
        "summed over two intervals": lambda rows: rows[1:] + rows[:-1],
    },
)
DATA_ROWS = selection("the choice of data rows")
TIMED = among("what the interval's length multiplies", "r and A", "A alone", "r alone")


def equations(v: Variant, method: str, t: Array, u: Array) -> Equations:
    """One equation an interval, by "integral", "log-integral" or "log-difference"."""
    kept = v.pick(DATA_ROWS)(len(t))
    t = t[kept]
    u = u[kept]
    per_capita = method != "integral"
    lengths = v.array("the list of interval lengths", np.diff(t))[:, None]

    def terms(states: Array) -> Array:
        return design(v, states, per_capita)

    X = v.pick(REGRESSOR if method == "log-difference" else INTEGRAND)(terms, u[:-1], u[1:])
    for weight, states in zip(map(v.number, END_WEIGHTS), (u[:-1], u[1:])):
        if weight:
            X = X + weight * terms(states)
    timed = v.pick(TIMED)
    if timed == "A alone":
        X[..., :1] /= lengths[..., None]
    elif timed == "r alone":
        X[..., 1:] /= lengths[..., None]

    changing = v.array("the state whose change is taken", u)
    y = v.pick(LOG_CHANGE if per_capita else CHANGE)(changing[:-1], changing[1:])
    if method == "log-difference":
        y = y / lengths
    else:
        X = X * lengths[..., None]
    X, y = _weighted(v, X, y, u[:-1], lengths ** v.number(LENGTH_POWER))
    span = v.pick(SPAN)
    return span(X), span(y)


def from_intervals(v: Variant, t: Array, u: Array, method: str) -> Parts:
    return least_squares(v, *equations(v, method, t, u))


def _runs(starts_anew: Array) -> list[Array]:
    return np.split(np.arange(len(starts_anew) + 1), np.flatnonzero(starts_anew) + 1)


def _by_subject(t: Array, subject: Array) -> list[Array]:
    return _runs(np.diff(subject) != 0)


SERIES = Choice[Callable[[Array, Array], list[Array]]](
    "the series that intervals are taken from",
    {
        "each subject's own": _by_subject,
        "the whole table, so that intervals span two subjects,": lambda t, subject: [np.arange(len(t))],
        "cut only where time goes back, so that some intervals span two subjects,": lambda t, subject: _runs(
            np.diff(t) <= 0
        ),
        "the first subject's alone": lambda t, subject: _by_subject(t, subject)[:1],
        "the last subject's alone": lambda t, subject: _by_subject(t, subject)[-1:],
        "that of the lowest label alone": lambda t, subject: [np.flatnonzero(subject == subject.min())],
        "that of the highest label alone": lambda t, subject: [np.flatnonzero(subject == subject.max())],
        "each subject's but the last's": lambda t, subject: (
            _by_subject(t, subject)[:-1] or [np.arange(len(t))]
        ),
        "each subject's but the first's": lambda t, subject: (
            _by_subject(t, subject)[1:] or [np.arange(len(t))]
        ),
        "each subject's with the row before it, so that intervals span two subjects,": lambda t, subject: [
            np.arange(max(rows[0] - 1, 0), rows[-1]) for rows in _by_subject(t, subject)
        ],
        "each subject's, less the first row of the later subjects,": lambda t, subject: [
            rows[1:] if rows[0] else rows for rows in _by_subject(t, subject)
        ],
        "each subject's, less the last row of the earlier subjects,": lambda t, subject: [
            rows[:-1] if rows[-1] < len(t) - 1 else rows for rows in _by_subject(t, subject)
        ],
    },
)
MEAN_OF_FITS = "the mean of each subject's own regression"
WEIGHTED_MEAN_OF_FITS = "the mean of each subject's own regression, weighted by its intervals,"
SQUARES_AVERAGED = "one regression in which each subject's squares are averaged"
PENALTY_REPEATED = "one regression with the penalty added once for each subject"
POOLING = among(
    "the fit",
    "one regression on all subjects",
    MEAN_OF_FITS,
    WEIGHTED_MEAN_OF_FITS,
    SQUARES_AVERAGED,
    PENALTY_REPEATED,
)


def fit_ridge(v: Variant, t: Array, u: Array, subject: Array, penalty: float) -> Parts:
    blocks = [equations(v, "log-difference", t[rows], u[rows]) for rows in v.pick(SERIES)(t, subject)]
    pooling = v.pick(POOLING)
    if pooling in (MEAN_OF_FITS, WEIGHTED_MEAN_OF_FITS):
        fits = [least_squares(v, X, y, penalty) for X, y in blocks]
        weights = [len(y) if pooling == WEIGHTED_MEAN_OF_FITS else 1 for _, y in blocks]
        return {name: np.average([fit[name] for fit in fits], axis=0, weights=weights) for name in ("r", "A")}
    if pooling == SQUARES_AVERAGED:
        blocks = [(X / np.sqrt(len(y)), y / np.sqrt(len(y))) for X, y in blocks]
    if pooling == PENALTY_REPEATED:
        penalty *= len(blocks)
    X, y = map(np.concatenate, zip(*blocks))
    return least_squares(v, X, y, penalty)
