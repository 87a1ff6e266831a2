"""The stable equilibria of a model, and which of them each start reaches."""

from dataclasses import replace

import numpy as np

from nnlv_ref.audit.dynamics.base import Dynamics
from nnlv_ref.audit.dynamics.solvers import ROUGH, Inputs, Solver, solve
from nnlv_ref.audit.models import Model
from nnlv_ref.audit.quantities.equilibria import Equilibrium, all_equilibria, printed_dynamics
from nnlv_ref.support.arrays import Array

UNSETTLED = -1
DIVERGED = -2
DECAY_TIMES = (15, 150)  # a start that lingers by a saddle gets the longer run
ARRIVED = 0.01  # of the largest attractor's size
MOST_ITERATIONS = 20_000  # of a map


def attractors(model: Model, n: int) -> list[Equilibrium]:
    """The stable equilibria that have no negative entry, those with most species first."""
    dynamics = printed_dynamics(model)
    positive = [point for point in all_equilibria(model, n) if (point.printed >= 0).all()]
    return [point for point in positive if point.standing(dynamics)[1][0]]


def horizon(points: list[Equilibrium], decay_times: float) -> float:
    """So many times the slowest decay at these attractors."""
    model = points[0].model
    dynamics = printed_dynamics(model)
    modes = [point.modes(dynamics.jacobian(point.printed[None], point.v)) for point in points]
    slowest = np.abs(dynamics.growth(np.vstack(modes))).min()
    time = decay_times / slowest
    return min(np.ceil(time), MOST_ITERATIONS) * (model.step or 1) if model.discrete else time


def destinations(
    dynamics: Dynamics, starts: Array, points: list[Equilibrium], solver: Solver = ROUGH
) -> Array:
    """For each start, the position of the attractor that it reaches, or UNSETTLED or DIVERGED."""
    solver = replace(solver, step=points[0].model.step)  # which only a map heeds
    ends = np.array([point.printed for point in points])
    reached = np.full(len(starts), UNSETTLED)
    for decay_times in DECAY_TIMES:
        if (lost := reached == UNSETTLED).any():
            times = np.array([0, horizon(points, decay_times)])
            last = solve(dynamics, starts[lost], times, Inputs.constant(points[0].v), solver)[:, -1]
            gaps = np.abs(last[:, None] - ends).max(axis=-1)
            arrived = gaps.min(axis=1) <= ARRIVED * (np.abs(ends).max() or np.abs(starts).min())
            elsewhere = np.where(np.isinf(last).any(axis=1), DIVERGED, UNSETTLED)
            reached[lost] = np.where(arrived, gaps.argmin(axis=1), elsewhere)
    return reached
