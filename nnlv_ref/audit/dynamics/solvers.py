"""Trajectories: by a paper's own solver, or else with error control.

A run that blows up is +inf from then on. One that our solver fails on is NaN.
"""

import warnings
from dataclasses import dataclass
from itertools import pairwise
from typing import Literal

import numpy as np

from nnlv_ref.audit.dynamics.equations import ClosedForm, Dynamics
from nnlv_ref.audit.reasons import NotCheckableError
from nnlv_ref.runge_kutta import Field, blow_up_limit, rk4_step, step_count
from nnlv_ref.support.arrays import Array

BRAKING_STARTS = 0.01  # of the size that counts as a blow-up; below it, the brake is lost in round-off
BRAKING_POWER = 8
MOST_STEPS = 200_000  # of a fixed-step solver or a map
MOST_WORK = 1_000_000  # evaluations of one small system, or fewer of many
NUMBERS_PER_EVALUATION = 400  # a batch of this many numbers takes twice as long as one small system
MOST_LOOSE_WORK = 30_000
PACE_EVALUATIONS = 10_000  # over which a solver's progress is measured
LEAST_SIZE = 1e-6  # of the smallest start: below it, a solver controls the absolute error
LARGEST_LOG = 300.0  # keeps a solver's trial steps finite
ROUND = np.array([1, 2, 2.5, 5])  # times a power of ten
WHOLE = 1e-6  # how far from a whole number of steps still counts as one
HOPELESS = 100  # times the work allowed
Explicit = Literal["RK45", "RK23", "DOP853"]


@dataclass(frozen=True)
class Solver:
    """A fixed-step method takes steps within `step`, or else `divisions` steps between two rows."""

    method: Explicit | Literal["LSODA", "rk4", "euler"] = "LSODA"
    step: float | None = None
    divisions: int = 1
    tolerance: float = 1e-10
    work: int = MOST_WORK

    @property
    def has_fixed_steps(self) -> bool:
        return self.method in ("rk4", "euler")

    def __str__(self) -> str:
        if not self.has_fixed_steps:
            return "accurately, with error control"
        name = "RK4" if self.method == "rk4" else "Euler's method"
        if self.step:
            return f"by {name} with a step of {self.step:g}"
        return f"by {name} with {'one step' if self.divisions == 1 else f'{self.divisions} steps'} a row"


ACCURATE = Solver()
ROUGH = Solver(tolerance=1e-6)


@dataclass(frozen=True, eq=False)
class Inputs:
    """Inputs (K, k) that each hold from their time (K) until the next. The first also holds before."""

    times: Array
    values: Array

    def at(self, t: float) -> Array:
        return self.values[max(int(np.searchsorted(self.times, t, "right")) - 1, 0)]

    @staticmethod
    def constant(v: Array) -> "Inputs":
        return Inputs(np.zeros(1), v[None])


class _OutOfWorkError(Exception):
    """A solver has used all the evaluations that it is allowed."""


def solve(dynamics: Dynamics, start: Array, times: Array, inputs: Inputs, solver: Solver = ACCURATE) -> Array:
    """States (m, T, n) at `times`, from `start` (m or 1, n) at the first of them."""
    if isinstance(dynamics, ClosedForm):
        states = dynamics.states(times, np.array([inputs.at(t) for t in times]))
        return np.broadcast_to(states, (max(len(start), len(states)), *states.shape[1:]))
    start = np.broadcast_to(start, (max(len(start), dynamics.count), start.shape[1]))
    limit = blow_up_limit(np.append(start[np.isfinite(start)], dynamics.scale))
    changes = inputs.times[1:][np.diff(inputs.values, axis=0).any(axis=1)]
    changes = changes[(changes > times[0]) & (changes < times[-1])]
    grid = np.union1d(times, changes)
    states = np.empty((len(start), len(grid), start.shape[1]))
    states[:, 0] = start
    ends = np.unique([0, *np.searchsorted(grid, changes), len(grid) - 1])
    for first, last in pairwise(ends):
        now = states[:, first]
        alive = np.abs(now).max(axis=1) < limit / 2
        piece = grid[first : last + 1]
        living = np.where(alive[:, None], now, 0.0)
        run = _advance(dynamics, living, piece, inputs.at(piece[0]), solver, limit)
        states[:, first + 1 : last + 1] = np.where(alive[:, None, None], run[:, 1:], now[:, None])
    blown_up = np.logical_or.accumulate((np.abs(states) >= limit / 2).any(axis=-1), axis=1)
    states[blown_up] = np.inf
    return states if len(grid) == len(times) else states[:, np.searchsorted(grid, times)]


def _advance(dynamics: Dynamics, start: Array, times: Array, v: Array, solver: Solver, limit: float) -> Array:
    """A run under constant inputs."""
    if dynamics.discrete or solver.has_fixed_steps:
        return _in_fixed_steps(dynamics, start, times, v, solver)
    together = solver.method == "LSODA"
    try:
        if together or len(start) == 1:
            run = (_lsoda if together else _ode45)(dynamics, start, times, v, solver, limit)
            if len(start) == 1 or not np.isnan(run).any():
                return run
    except _OutOfWorkError:
        return np.full((len(start), len(times), start.shape[1]), np.nan)
    alone = [_advance(dynamics.member(k), start[[k]], times, v, solver, limit) for k in range(len(start))]
    return np.concatenate(alone)


def are_whole(counts: Array) -> bool:
    return bool(np.allclose(counts, counts.round(), rtol=0, atol=WHOLE))


def round_steps(spans: Array, shortest: float) -> frozenset[float]:
    """The round steps, above the shortest, that divide every span of time."""
    powers = np.arange(np.floor(np.log10(shortest)), np.log10(spans.min()) + 1)
    steps = [float(f"{step:g}") for step in np.outer(10**powers, ROUND).ravel()]
    return frozenset(step for step in steps if shortest < step <= spans.min() and are_whole(spans / step))


def _step_counts(times: Array, solver: Solver, discrete: bool) -> list[int]:
    if discrete:
        counts = np.diff(times) / (solver.step or 1)
        if not are_whole(counts):
            raise NotCheckableError(
                "The times are not whole numbers of the map's steps apart: set its `step`."
            )
        return [round(steps) for steps in counts]
    if solver.step:
        return [step_count(span, solver.step) for span in np.diff(times)]
    return [solver.divisions] * (len(times) - 1)


def _in_fixed_steps(dynamics: Dynamics, start: Array, times: Array, v: Array, solver: Solver) -> Array:
    counts = _step_counts(times, solver, dynamics.discrete)
    if sum(counts) > MOST_STEPS:
        raise NotCheckableError(f"This run needs more than our limit of {MOST_STEPS} steps.")
    field = dynamics.under(v, len(start))
    u = start
    states = [u]
    for (begin, end), steps in zip(pairwise(times.tolist()), counts):
        h = (end - begin) / max(steps, 1)
        for t in (begin + k * h for k in range(steps)):
            if dynamics.discrete:
                u = field(t, u)
            else:
                u = rk4_step(field, t, u, h) if solver.method == "rk4" else u + h * field(t, u)
        states.append(u)
    return np.nan_to_num(np.stack(states, axis=1), nan=np.inf, posinf=np.inf, neginf=np.inf)


def _rationed(rates: Field, evaluations: float, times: Array) -> Field:
    """Rates that stop a solver when its work is spent, or when it crawls, as it does along a jump."""
    used = 0
    last_look = times[0]

    def rationed(t: float, y: Array) -> Array:
        nonlocal used, last_look
        used += 1
        if used % PACE_EVALUATIONS == 0:
            if HOPELESS * evaluations * abs(t - last_look) < PACE_EVALUATIONS * (times[-1] - t):
                raise _OutOfWorkError
            last_look = t
        if used > evaluations:
            raise _OutOfWorkError
        return rates(t, y)

    return rationed


def _braked(rates: Array, u: Array, limit: float) -> Array:
    """Rates that fade as a state passes `limit`, so that a blow-up stops there and spares the others."""
    if np.vdot(u, u) < np.square(BRAKING_STARTS * limit):
        return rates
    return rates / (1 + (np.abs(u).max(axis=1, keepdims=True) / limit) ** BRAKING_POWER)


def _lsoda(dynamics: Dynamics, start: Array, times: Array, v: Array, solver: Solver, limit: float) -> Array:
    """All the systems as one, whose Jacobian is banded. LSODA notices stiffness, and changes its method.

    Populations are solved in logarithms, so that they stay positive and accurate however small they get.
    """
    from scipy.integrate import odeint

    m, n = start.shape
    field = dynamics.under(v, m)
    are_populations = dynamics.keeps_its_sign(start[0], v) & (start >= 0)
    in_logs = are_populations & (start > 0)
    mixed = not in_logs.all()
    lowest, highest = np.full((m, n), -LARGEST_LOG), np.full((m, n), LARGEST_LOG)

    def state(y: Array) -> Array:
        u = np.exp(np.minimum(np.maximum(y, lowest), highest))
        return np.where(in_logs, u, y * ~are_populations) if mixed else u  # an absent one stays at 0

    def rates(t: float, y: Array) -> Array:
        u = state(y.reshape(m, n))
        return _braked(field(t, u) / (np.where(in_logs, u, 1.0) if mixed else u), u, limit).ravel()

    least_size = np.where(in_logs, 1.0, LEAST_SIZE * np.abs(start[start != 0]).min(initial=1.0))
    band = {"ml": n - 1, "mu": n - 1} if m > 1 else {}
    with warnings.catch_warnings(action="ignore"):  # the report below says whether it failed
        run, report = odeint(
            _rationed(rates, solver.work / (1 + start.size / NUMBERS_PER_EVALUATION), times),
            np.log(start, where=in_logs, out=start.astype(float)).ravel(),
            times,
            tfirst=True,
            rtol=solver.tolerance,
            atol=solver.tolerance * least_size.ravel(),
            mxstep=MOST_WORK,
            full_output=True,
            **band,
        )
    if report["message"] != "Integration successful.":
        run[:] = np.nan
    return state(run.reshape(-1, m, n)).swapaxes(0, 1)


def _ode45(dynamics: Dynamics, start: Array, times: Array, v: Array, solver: Solver, limit: float) -> Array:
    """One system, as an author would hand it to `solve_ivp` or `ode45`."""
    from scipy.integrate import solve_ivp

    field = dynamics.under(v, 1)
    rates = _rationed(lambda t, u: _braked(field(t, u[None]), u[None], limit)[0], MOST_LOOSE_WORK, times)
    run = solve_ivp(rates, times[[0, -1]], start[0], solver.method, times, rtol=solver.tolerance)
    return run.y.T[None] if run.success else np.full((1, len(times), start.shape[1]), np.nan)
