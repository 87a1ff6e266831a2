"""The ways in which an author may follow a system through time."""

from dataclasses import dataclass
from itertools import pairwise

import numpy as np
from scipy.integrate import odeint, solve_ivp

from benchmarks.calibration.basics import Array, require
from benchmarks.calibration.system import Field, System

ACCURACY = 1e-10


@dataclass(frozen=True)
class Solver:
    method: str = "accurate"  # or "loose" (solve_ivp at its defaults), "rk4" or "euler"
    step: float = 1.0  # of the last two, and of a map


def advance(method: str, field: Field, u: Array, dose: float, h: float) -> Array:
    k1 = field(u, dose)
    if method == "map":
        return k1
    if method == "euler":
        return u + h * k1
    k2 = field(u + h / 2 * k1, dose)
    k3 = field(u + h / 2 * k2, dose)
    k4 = field(u + h * k3, dose)
    return u + h / 6 * (k1 + 2 * k2 + 2 * k3 + k4)


def at_one_dose(field: Field, start: Array, times: Array, dose: float, solver: Solver) -> Array:
    if solver.method == "accurate":
        states, report = odeint(
            lambda u, _: field(u, dose),
            start,
            times,
            rtol=ACCURACY,
            atol=ACCURACY * abs(start) / 100,
            mxstep=20_000,
            full_output=True,
        )
        require(report["message"] == "Integration successful.")
        return states
    if solver.method == "loose":
        solution = solve_ivp(lambda _, u: field(u, dose), times[[0, -1]], start, t_eval=times)
        require(solution.success)
        return solution.y.T
    rows = [start]
    for gap in np.diff(times):
        u = rows[-1]
        for _ in range(round(gap / solver.step)):
            u = advance(solver.method, field, u, dose, solver.step)
        rows.append(u)
    return np.array(rows)


def trajectory(
    system: System, parameters: Array, start: Array, times: Array, solver: Solver, doses: Array | None = None
) -> Array:
    """The states at `times`, shaped (times, species). Each dose holds from its own time until the next."""
    if doses is None:
        doses = np.zeros(len(times))
    if system.is_map:
        solver = Solver("map")
    field = system.field(parameters)
    changes = np.flatnonzero(np.diff(doses[:-1])) + 1
    states = [start]
    for first, last in pairwise([0, *changes, len(times) - 1]):
        states.extend(at_one_dose(field, states[-1], times[first : last + 1], doses[first], solver)[1:])
    require(np.isfinite(states).all())
    return np.array(states)
