"""The ways in which an author may follow a system through time."""

from collections.abc import Callable
from dataclasses import dataclass
from itertools import pairwise

import numpy as np
from scipy.integrate import odeint, solve_ivp

from benchmarks.calibration.basics import Array, require
from benchmarks.calibration.system import System

ACCURACY = 1e-10

Slope = Callable[[Array], Array]  # state -> du/dt, or a map's next state
Method = Callable[[Slope, Array, Array, float], Array]  # (slope, start, times, step) -> the states


def accurate(slope: Slope, start: Array, times: Array, step: float) -> Array:
    states, report = odeint(
        lambda u, _: slope(u),
        start,
        times,
        rtol=ACCURACY,
        atol=ACCURACY * abs(start) / 100,
        mxstep=20_000,
        full_output=True,
    )
    require(report["message"] == "Integration successful.")
    return states


def loose(slope: Slope, start: Array, times: Array, step: float) -> Array:
    """SciPy's solve_ivp at its defaults."""
    solution = solve_ivp(lambda _, u: slope(u), times[[0, -1]], start, t_eval=times)
    require(solution.success)
    return solution.y.T


def in_fixed_steps(advance: Callable[[Slope, Array, float], Array]) -> Method:
    def method(slope: Slope, start: Array, times: Array, step: float) -> Array:
        rows = [start]
        for gap in np.diff(times):
            u = rows[-1]
            for _ in range(round(gap / step)):
                u = advance(slope, u, step)
            rows.append(u)
        return np.array(rows)

    return method


@in_fixed_steps
def iterated(slope: Slope, u: Array, h: float) -> Array:
    return slope(u)


@in_fixed_steps
def euler(slope: Slope, u: Array, h: float) -> Array:
    return u + h * slope(u)


@in_fixed_steps
def rk4(slope: Slope, u: Array, h: float) -> Array:
    k1 = slope(u)
    k2 = slope(u + h / 2 * k1)
    k3 = slope(u + h / 2 * k2)
    k4 = slope(u + h * k3)
    return u + h / 6 * (k1 + 2 * k2 + 2 * k3 + k4)


@dataclass(frozen=True)
class Solver:
    method: Method = accurate
    step: float = 1.0  # of a method with fixed steps


def trajectory(
    system: System, parameters: Array, start: Array, times: Array, solver: Solver, doses: Array | None = None
) -> Array:
    """The states at `times`, shaped (times, species). Each dose holds from its own time until the next."""
    if doses is None:
        doses = np.zeros(len(times))
    if system.is_map:
        solver = Solver(iterated)
    field = system.field(parameters)

    def under(dose: float) -> Slope:
        return lambda u: field(u, dose)

    changes = np.flatnonzero(np.diff(doses[:-1])) + 1
    states = [start]
    for first, last in pairwise([0, *changes, len(times) - 1]):
        states.extend(
            solver.method(under(doses[first]), states[-1], times[first : last + 1], solver.step)[1:]
        )
    require(np.isfinite(states).all())
    return np.array(states)
