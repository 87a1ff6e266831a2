"""The forms of finite differences, of the error measure, and of fitting, running and scoring in turn."""

from collections.abc import Callable
from typing import Any

import numpy as np

from nnlv_ref.guard.forms.model import rhs
from nnlv_ref.guard.forms.regressions import from_intervals
from nnlv_ref.guard.forms.rows import selection
from nnlv_ref.guard.forms.simulation import solved
from nnlv_ref.guard.forms.solvers import Field, stepped
from nnlv_ref.guard.forms.variant import Choice, Constant, Variant, among
from nnlv_ref.guard.protocol import Parts
from nnlv_ref.support.arrays import Array

SCHEME = Choice[Callable[[str], str]](
    "the scheme",
    {
        "the one asked for": lambda asked: asked,
        "always forward": lambda asked: "forward",
        "always central": lambda asked: "central",
        "the other one": lambda asked: "central" if asked == "forward" else "forward",
    },
)
# Each takes the slopes and the lengths of the intervals before and after the inner rows.
_WEIGHTED = "the slope of the parabola through three rows"
CENTRAL = Choice[Callable[[Array, Array, Array, Array], Array]](
    "the central difference",
    {
        "(u[k+1] - u[k-1]) / (t[k+1] - t[k-1])": lambda a, b, g, h: (a * g + b * h) / (g + h),
        _WEIGHTED: lambda a, b, g, h: (a * h + b * g) / (g + h),
        "the plain mean of the slopes on either side": lambda a, b, g, h: (a + b) / 2,
        "(u[k+1] - u[k-1]) over twice the next interval": lambda a, b, g, h: (a * g + b * h) / (2 * h),
        "(u[k+1] - u[k-1]) over twice the previous interval": lambda a, b, g, h: (a * g + b * h) / (2 * g),
        "(u[k+1] - u[k-1]) over the next interval alone": lambda a, b, g, h: (a * g + b * h) / h,
        "(u[k+1] - u[k-1]) over the previous interval alone": lambda a, b, g, h: (a * g + b * h) / g,
        "the forward difference": lambda a, b, g, h: b,
        "the backward difference": lambda a, b, g, h: a,
        "(u[k+1] - u[k]) / (t[k+1] - t[k-1])": lambda a, b, g, h: b * h / (g + h),
    },
    harmless=[_WEIGHTED],  # the two agree on even times, and both are called central
)
# Each takes t, u, the slopes of the intervals and the inner rows, and gives the first row and the last.
ENDS = Choice[Callable[[Array, Array, Array, Array], Any]](
    "the difference at each end",
    {
        "one-sided, over one interval": lambda t, u, slopes, inner: slopes[[0, -1]],
        "of second order, over two intervals,": lambda t, u, slopes, inner: np.gradient(
            u, t, axis=0, edge_order=2
        )[[0, -1]],
        "a copy of the neighbouring row": lambda t, u, slopes, inner: inner[[0, -1]],
        "taken from the other end": lambda t, u, slopes, inner: slopes[[-1, 0]],
        "the first interval's": lambda t, u, slopes, inner: slopes[[0, 0]],
        "divided by the first interval": lambda t, u, slopes, inner: (
            (u[[1, -1]] - u[[0, -2]]) / (t[1] - t[0])
        ),
        "not divided by its interval": lambda t, u, slopes, inner: u[[1, -1]] - u[[0, -2]],
        "wrapped round to the other end": lambda t, u, slopes, inner: (
            (u[[1, 0]] - u[[-1, -2]]) / (t[[1, 0]] - t[[-1, -2]])[:, None]
        ),
        "wrapped round to the other end, over twice its interval,": lambda t, u, slopes, inner: (
            (u[[1, 0]] - u[[-1, -2]]) / (2 * np.diff(t)[[0, -1], None])
        ),
    },
)
DIVISOR_OF_CHANGE = Choice[Callable[[Array, Array], Any]](
    "the divisor of each change",
    {
        "the interval": lambda t, u: np.diff(t)[:, None],
        "the time at its end": lambda t, u: t[1:, None],
        "the time since the first row": lambda t, u: (t[1:] - t[0])[:, None],
        "the interval times the state": lambda t, u: np.diff(t)[:, None] * u[:-1],
    },
)


def differences(v: Variant, t: Array, u: Array, scheme: str) -> Array:
    scheme = v.pick(SCHEME)(scheme)
    lengths = v.array("the list of interval lengths", np.diff(t))[:, None]
    divisor = v.pick(DIVISOR_OF_CHANGE)(np.append(t[0], t[0] + lengths.cumsum()), u)
    slopes = np.diff(u, axis=0) / divisor

    def lengths_in(place: str) -> Array:
        return v.array(f"the list of interval lengths in {place}", lengths[:, 0])[:, None]

    one_sided = lengths / lengths_in("one-sided differences")
    if scheme == "forward":
        lengths_here = lengths_in("the forward scheme")
        return v.array("the table of forward differences", slopes * one_sided * (lengths / lengths_here))
    lengths_here = lengths_in("the central scheme")
    slopes = slopes * (lengths / lengths_here)
    inner = v.pick(CENTRAL)(slopes[:-1], slopes[1:], lengths_here[:-1], lengths_here[1:])
    inner = v.array("the inner part of the central differences", inner)
    ends = v.pick(ENDS)(t, u, slopes * one_sided, inner)
    first, last = v.array("the pair of one-sided end rows", ends)
    return v.array("the table of central differences", np.vstack([first, inner, last]))


ERROR = Choice[Callable[[Array, Array], Array]](
    "the error",
    {
        "observed - predicted": np.subtract,
        "relative to the observed value": lambda observed, predicted: 1 - predicted / observed,
        "relative to the predicted value": lambda observed, predicted: 1 - observed / predicted,
        "that of the logarithms": lambda observed, predicted: np.log(observed / predicted),
        "that of log(1 + u)": lambda observed, predicted: np.log1p(observed) - np.log1p(predicted),
        "observed + predicted": np.add,
        "taken against the next row's prediction": lambda observed, predicted: observed[:-1] - predicted[1:],
        "taken against the previous row's prediction": lambda observed, predicted: (
            observed[1:] - predicted[:-1]
        ),
        "the root of the difference of the squares": lambda observed, predicted: np.sqrt(
            np.abs(observed**2 - predicted**2)
        ),
    },
)
ERROR_ROWS = selection("the choice of errors")
POWER = Constant("the power to which each error is raised", 2, "measure")
ROOT = Constant("the power to which their mean is raised", 0.5, "measure")
LOST_ROWS = Constant("the number taken from the divisor", 0, "measure")
# Each takes the errors and their powers.
AVERAGE = Choice[Callable[[Array, Array], Any]](
    "what the root is taken of",
    {
        "each column's mean square": lambda errors, powers: powers.mean(axis=0),
        "each column's sum of squares, with no mean,": lambda errors, powers: powers.sum(axis=0),
        "each column's mean absolute error, squared (the root comes before the mean),": lambda errors, _: (
            np.abs(errors).mean(axis=0) ** 2
        ),
        "each column's mean error, squared (the mean comes before the square),": lambda errors, powers: (
            errors.mean(axis=0) ** 2
        ),
        "each column's median square": lambda errors, powers: np.median(powers, axis=0),
        "each column's largest square": lambda errors, powers: powers.max(axis=0),
        "each column's variance of the errors": lambda errors, powers: errors.var(axis=0),
        "each row's mean square": lambda errors, powers: powers.mean(axis=1),
        "the mean square of all columns": lambda errors, powers: powers.mean(),
        "the mean square of all columns, repeated,": lambda errors, powers: powers.mean() + 0 * powers[0],
        "the sum of the mean squares so far, carried from column to column,": lambda errors, powers: (
            powers.mean(axis=0).cumsum()
        ),
    },
)
DIVISOR = Choice[Callable[[int, int], float]](
    "the divisor of the sum of squares",
    {
        "the number of rows": lambda rows, columns: rows,
        "the number of columns": lambda rows, columns: columns,
        "the number of rows times columns": lambda rows, columns: rows * columns,
        "the number of rows, applied after the root,": lambda rows, columns: rows**2,
        "the root of the number of rows": lambda rows, columns: rows**0.5,
        "the number of rows less that of columns": lambda rows, columns: max(rows - columns, 1),
        "the larger of the numbers of rows and columns": max,
        "one more than the number of rows used": lambda rows, columns: rows + 1,
    },
)
UNIT = Choice[Callable[[Array, Array], Any]](
    "the unit of the result",
    {
        "that of the data": lambda observed, predicted: 1,
        "each column's observed mean": lambda observed, predicted: observed.mean(axis=0),
        "each column's observed range": lambda observed, predicted: np.ptp(observed, axis=0),
        "each column's observed deviation": lambda observed, predicted: observed.std(axis=0),
        "each column's largest observation": lambda observed, predicted: np.abs(observed).max(axis=0),
        "each column's observed root mean square": lambda observed, predicted: (observed**2).mean(0) ** 0.5,
        "each column's predicted mean": lambda observed, predicted: predicted.mean(axis=0),
    },
)


def rmse(v: Variant, observed: Array, predicted: Array) -> Array:
    errors = v.array("the table of errors", v.pick(ERROR)(observed, predicted))
    errors = errors[v.pick(ERROR_ROWS)(len(errors))]
    average = v.pick(AVERAGE)(errors, np.abs(errors) ** v.number(POWER))
    divisor = v.pick(DIVISOR)(*errors.shape) - v.number(LOST_ROWS)
    mean_square = v.array("the mean square", average * (np.float64(len(errors)) / divisor))
    return v.array("the RMSE", mean_square ** v.number(ROOT) / v.pick(UNIT)(observed, predicted))


LEAK = "all rows, so that the held-out ones leak into it,"
FITTED = Choice[Callable[[int], slice]](
    "what the fit uses",
    {
        "the first train_rows rows": lambda cut: slice(cut),
        LEAK: lambda cut: slice(None),
        "one row more, so that a held-out row leaks into it,": lambda cut: slice(cut + 1),
        "two rows more, so that held-out rows leak into it,": lambda cut: slice(cut + 2),
        "one row fewer": lambda cut: slice(cut - 1),
        "the last train_rows rows, so that held-out ones leak into it,": lambda cut: slice(-cut, None),
    },
)
METHOD = Choice[Callable[[str], str]](
    "the method",
    {
        "the one asked for": lambda asked: asked,
        "always integral": lambda asked: "integral",
        "always log-integral": lambda asked: "log-integral",
        "the other one": lambda asked: "integral" if "log" in asked else "log-integral",
        "log-difference for log-integral": lambda asked: asked.replace("log-integral", "log-difference"),
        "always log-difference": lambda asked: "log-difference",
    },
)
Run = Callable[[Variant, Field, Array, Array, int], Array]  # (v, f, t, u, train_rows) -> the prediction


def _from_every_row(v: Variant, f: Field, t: Array, u: Array, cut: int) -> Array:
    ends = [stepped(v, f, u[k], t[k : k + 2])[1] for k in range(len(t) - 1)]
    return np.array([u[0], *ends])


def _started_from(row: Callable[[int], int]) -> Run:
    return lambda v, f, t, u, cut: stepped(v, f, u[row(cut)], t)


def _restarted(row: Callable[[int], int], time: Callable[[int], int]) -> Run:
    """From one row's values at another's time, if any rows are held out. Before that it is the data."""

    def run(v: Variant, f: Field, t: Array, u: Array, cut: int) -> Array:
        if cut >= len(t):
            return stepped(v, f, u[0], t)
        return np.vstack([u[: time(cut)], stepped(v, f, u[row(cut)], t[time(cut) :])])

    return run


def _first(cut: int) -> int:
    return 0


def _last_training(cut: int) -> int:
    return cut - 1


def _first_held_out(cut: int) -> int:
    return cut


RUN = Choice[Run](
    "the run",
    {
        "one RK4 step a row from the first row": _started_from(_first),
        "an accurate solution": lambda v, f, t, u, cut: solved(v, f, u[0], t),
        "started again from the last training row": _restarted(_last_training, time=_last_training),
        "started again from the first held-out row": _restarted(_first_held_out, time=_first_held_out),
        "started again from the first row when the held-out rows begin": _restarted(
            _first, time=_first_held_out
        ),
        "started again from the last training row's values, at the first held-out time,": _restarted(
            _last_training, time=_first_held_out
        ),
        "started again from the data at every row": _from_every_row,
        "started from the second row's values": _started_from(lambda cut: 1),
        "started from the last training row's values, at the first time,": _started_from(_last_training),
    },
)
SCORED = Choice[Callable[[int, int], slice]](
    "what is scored",
    {
        "the held-out rows, or all if there are none": lambda cut, rows: slice(cut % rows, None),
        "every row, the training rows included,": lambda cut, rows: slice(None),
        "the training rows": lambda cut, rows: slice(cut),
        "the held-out rows and the last training row": lambda cut, rows: slice(max(cut % rows - 1, 0), None),
        "the rows from the last training row onwards": lambda cut, rows: slice(cut - 1, None),
        "the held-out rows but the first": lambda cut, rows: slice(cut + 1 if cut < rows else 0, None),
        "the held-out rows but the last": lambda cut, rows: slice(cut, -1) if cut < rows else slice(None),
        "the held-out rows, or all but the first if there are none,": lambda cut, rows: slice(
            cut % rows or 1, None
        ),
        "the last train_rows rows": lambda cut, rows: slice(-cut, None),
    },
)
PREDICTED_ROWS = among("what the held-out rows are compared with", "their own rows", "the run's first rows")


def evaluate(v: Variant, t: Array, u: Array, method: str, train_rows: int) -> Parts:
    fitted = v.pick(FITTED)(train_rows)
    fit = from_intervals(v, t[fitted], u[fitted], v.pick(METHOD)(method))
    r = v.array("r in the run", fit["r"])
    A = v.array("A in the run", fit["A"])
    run = v.pick(RUN)(v, lambda _, state: rhs(v, r, A, state), t, u, train_rows)
    predicted = v.array("the prediction", run)
    scored = v.pick(SCORED)(train_rows, len(t))
    if v.pick(PREDICTED_ROWS) != PREDICTED_ROWS.right:
        predicted = np.roll(predicted, train_rows, axis=0)
    return {
        "r": v.array("r as reported, but not as run,", fit["r"]),
        "A": v.array("A as reported, but not as run,", fit["A"]),
        "rmse": rmse(v, u[scored], predicted[scored]),
    }
