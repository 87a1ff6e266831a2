"""The forms of the two fits that no formula gives: to the trajectory, and through a trained network."""

from collections.abc import Callable
from functools import lru_cache, partial
from math import ceil
from typing import Any

import numpy as np

from nnlv_ref.guard.forms.least_squares import reported
from nnlv_ref.guard.forms.regressions import fit_gradient, from_intervals
from nnlv_ref.guard.forms.solvers import Field, Step, in_parts, runge_kutta
from nnlv_ref.guard.forms.variant import Choice, Constant, Variant, switch
from nnlv_ref.guard.protocol import Parts
from nnlv_ref.model import join, split
from nnlv_ref.support.arrays import Array

PACE = 0.3  # the most that the logarithm of the data may change in one step of RK4
_FAR = 1e3  # the residual of a run that diverges, relative to the largest observation
_NUDGE = 1e-7  # for derivatives by forward differences


def _field(coefficients: Array) -> Field:
    r, A = split(coefficients)
    return lambda _, u: u * (r + (A @ u[..., None])[..., 0])


def _followed(coefficients: Array, start: Array, t: Array, u: Array, step: Step, restart: bool) -> Array:
    """The series (..., T, n) of coefficients (..., n, n + 1). With `restart`, steps start at the data."""
    f = _field(coefficients)
    rows = [np.broadcast_to(start, coefficients.shape[:-1])]
    for k, h in enumerate(np.diff(t)):
        rows.append(step(f, 0, u[k] if restart else rows[-1], h))
    return np.stack(rows, axis=-2)


def trajectory(coefficients: Array, start: Array, t: Array, u: Array, restart: bool = False) -> Array:
    """The solution, by RK4 in steps that suit the data u."""
    parts = ceil(np.abs(np.diff(np.log(u), axis=0)).max() / PACE)
    return _followed(coefficients, start, t, u, in_parts(runge_kutta(Variant()), parts), restart)


def _euler(f: Field, t: float, u: Array, h: float) -> Array:
    return u + h * f(t, u)


PREDICTION = Choice[Callable[[Array, Array, Array, Array], Array]](
    "what is compared with the data",
    {
        "the solution from the first row": trajectory,
        "Euler's method, one step a row,": partial(_followed, step=_euler, restart=False),
        "the solution from each row to the next": partial(trajectory, restart=True),
        "one Euler step from each row to the next": partial(_followed, step=_euler, restart=True),
        "the solution from the second row's values": lambda p, start, t, u: trajectory(p, u[1], t, u),
        "the solution at times 0, 1, 2...": lambda p, start, t, u: trajectory(p, start, np.arange(len(t)), u),
        "the solution at even times over the same span": lambda p, start, t, u: trajectory(
            p, start, np.linspace(t[0], t[-1], len(t)), u
        ),
        "the solution at even times, by the first interval,": lambda p, start, t, u: trajectory(
            p, start, (t[1] - t[0]) * np.arange(len(t)), u
        ),
    },
)
RESIDUAL = Choice[Callable[[Array, Array], Array]](
    "the residual",
    {
        "the plain difference": np.subtract,
        "the difference of the logarithms": lambda run, u: np.log(run / u),
        "relative to the data": lambda run, u: run / u - 1,
        "divided by the root of the data": lambda run, u: (run - u) / np.sqrt(u),
        "divided by each species' deviation": lambda run, u: (run - u) / u.std(axis=0),
        "divided by each species' mean": lambda run, u: (run - u) / u.mean(axis=0),
        "divided by each species' largest value": lambda run, u: (run - u) / u.max(axis=0),
        "taken against the next row": lambda run, u: run[..., :-1, :] - u[1:],
        "taken against the previous row": lambda run, u: run[..., 1:, :] - u[:-1],
        "left out for the last row": lambda run, u: (run - u)[..., :-1, :],
        "left out for the last two rows": lambda run, u: (run - u)[..., :-2, :],
        "left out for the second half of the rows": lambda run, u: (run - u)[..., : len(u) // 2, :],
        "left out for the last 30% of the rows": lambda run, u: (run - u)[..., : int(0.7 * len(u)), :],
        "left out for the last species": lambda run, u: (run - u)[..., : max(u.shape[1] - 1, 1)],
    },
)
FREE_START = switch("the starting state", "the first row", "fitted too")
SEARCH = Choice(
    "the estimate",
    {"the trajectory's optimum": ""}
    | {
        f"the {method} fit, not improved on,": method
        for method in ("log-integral", "integral", "log-difference")
    },
)
SHRINKAGE = Constant("the ridge penalty on the coefficients", 0, unit=100)


def _minimum(residuals: Callable[[Array], Array], guess: Array) -> Array:
    """Levenberg and Marquardt's method, on residuals that take parameters with leading axes."""
    from scipy.optimize import leastsq

    def slopes(p: Array) -> Array:
        values = residuals(np.vstack([p, p + _NUDGE * np.eye(len(p))]))
        return (values[1:] - values[0]).T / _NUDGE

    return leastsq(residuals, guess, Dfun=slopes, ftol=1e-7, maxfev=60, full_output=True)[0]


@lru_cache(maxsize=256)  # many variants differ only in how they report one optimum
def _optimum(
    times: tuple[float, ...],
    rows: tuple[tuple[float, ...], ...],
    predicted: Callable[[Array, Array, Array, Array], Array],
    residual: Callable[[Array, Array], Array],
    free_start: bool,
    ridge: float,
) -> Array:
    t = np.array(times)
    u = np.array(rows)
    guess = join(**from_intervals(Variant(), t, u, "log-integral"))
    far = _FAR * u.max()

    def residuals(p: Array) -> Array:
        coefficients = p[..., : guess.size]
        start = p[..., guess.size :] if free_start else u[0]
        run = predicted(coefficients.reshape(*p.shape[:-1], *guess.shape), start, t, u)
        misfit = np.nan_to_num(residual(run, u), nan=far).clip(-far, far).reshape(*p.shape[:-1], -1)
        return np.concatenate([misfit, abs(ridge) ** 0.5 * coefficients], axis=-1)

    with np.errstate(all="ignore"):  # trial steps diverge
        best = _minimum(residuals, np.append(guess, u[0] if free_start else []))
    return best[: guess.size].reshape(guess.shape)


def fit_trajectory(v: Variant, t: Array, u: Array) -> Parts:
    if method := v.pick(SEARCH):
        return reported(v, join(**from_intervals(Variant(), t, u, method)))
    optimum = _optimum(
        times=tuple(t),
        rows=tuple(map(tuple, u)),
        predicted=v.pick(PREDICTION),
        residual=v.pick(RESIDUAL),
        free_start=v.pick(FREE_START),
        ridge=v.number(SHRINKAGE),
    )
    return reported(v, optimum)


LAG = Constant("the number of rows by which the derivatives are stored early", 0, "slopes")
GAIN = Constant("the factor on the derivatives", 1, "slopes")
SLOPES = Choice(
    "the derivative",
    {"exact": 0.0, "a forward difference": 0.5},  # its lag
    harmless=["a forward difference"],
)
MATCHED = Choice[Callable[[Array, Array], tuple[Array, Any]]](
    "what the regression matches",
    {
        "du/dt to u (r + Au)": lambda u, du: (u, du),
        "du/dt to r + Au, without the factor u,": lambda u, du: (u, du * u),
        "du/dt over u to u (r + Au)": lambda u, du: (u, du / u),
        "z-scored states and their derivatives": lambda u, du: ((u - u.mean(0)) / u.std(0), du / u.std(0)),
        "du/dt to centred states, whose mean is not added back,": lambda u, du: (u - u.mean(axis=0), du),
        "du/dt to z-scored states": lambda u, du: ((u - u.mean(axis=0)) / u.std(axis=0), du),
        "derivatives to which the states' mean is added": lambda u, du: (u, du + u.mean(axis=0)),
        "derivatives multiplied by the states' deviation once too often": lambda u, du: (
            u,
            du * u.std(axis=0),
        ),
    },
)


def fit_network(v: Variant, t: Array, u: Array, seed: int) -> Parts:
    """A network trained to convergence passes through the data, as a spline does."""
    from scipy.interpolate import CubicSpline

    early = (v.pick(SLOPES) + v.number(LAG)) * (t[1] - t[0])
    slopes = v.number(GAIN) * CubicSpline(t, u)(t + early, 1)
    return reported(v, join(**fit_gradient(Variant(), *v.pick(MATCHED)(u, slopes))))
