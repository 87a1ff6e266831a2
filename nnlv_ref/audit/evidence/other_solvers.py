"""What a paper that names no solver may have used."""

from dataclasses import replace
from functools import partial

import numpy as np

from nnlv_ref.audit.dynamics.solvers import ACCURATE, Solver
from nnlv_ref.audit.errors import NotCheckableError
from nnlv_ref.audit.evidence.targets import Target
from nnlv_ref.audit.problem import Problem
from nnlv_ref.audit.quantity import Dependencies, Quantity
from nnlv_ref.support.arrays import Array

# A coarse solver is a different model. The errors of fine ones vary smoothly, so their range covers
# the steps and tolerances between them.
COARSE_EULER = tuple(Solver("euler", divisions=k) for k in (1, 2, 3))
FINE_EULER = tuple(Solver("euler", divisions=k) for k in (4, 5, 10, 20))
FINE_RK4 = Solver("rk4", divisions=2)
AT_DEFAULTS = (Solver("RK45", tolerance=1e-3), Solver("RK23", tolerance=1e-3))
LOOSEST = Solver("RK45", tolerance=1e-2)
END_OF_RANGE_MARGIN = 1.5  # times the error seen, by a solver that is as coarse as any of its kind
ADAPTIVE_MARGIN = 3.0  # times the error seen, which varies erratically with the tolerance
CANCELLING = 0.3  # times a rise in a misfit: a solver's error adds to one far more readily than it cancels it


def other_solvers(dependencies: Dependencies) -> tuple[tuple[Solver, ...], tuple[Solver, ...]]:
    """The coarse and the fine solvers to try, beside the plainest."""
    open_models = [model for model in dependencies.models.values() if model.solver_is_open]
    if not (dependencies.solver and open_models):
        return (), ()
    if steps := dict.fromkeys(model.step for model in open_models if model.step):
        return tuple(Solver("euler", step) for step in steps), (ACCURATE,)
    euler = (*COARSE_EULER, *(Solver("euler", step) for step in sorted(dependencies.round_steps)))
    named = {model.solver for model in open_models}
    if named == {"adaptive"}:
        return (), AT_DEFAULTS
    if named == {"rk4"}:
        return (), (FINE_RK4, ACCURATE)
    if named == {"euler"}:
        return euler, (*FINE_EULER, ACCURATE)
    return (*euler, Solver("rk4")), (*FINE_EULER, FINE_RK4, *AT_DEFAULTS, LOOSEST)


def solved_by(solvers: tuple[Solver, ...], quantity: Quantity, problem: Problem) -> list[Problem]:
    """The problem under each of those solvers that gives the quantity a value."""

    def has_value(other: Problem) -> bool:
        try:
            return bool(np.isfinite(quantity.at(other)).all())
        except NotCheckableError:
            return False

    others = [problem.once(solver, partial(replace, problem, solver=solver)) for solver in solvers]
    return [other for other in others if has_value(other)]


def solver_leeway(solvers: tuple[Solver, ...], quantity: Quantity, problem: Problem, target: Target) -> Array:
    """How far below and above (k, 2) those solvers and their like can move each value."""
    centre = target.aligned(quantity.at(problem))
    shifts = [np.zeros(len(centre))]
    for other in solved_by(solvers, quantity, problem):
        shift = target.aligned(quantity.at(other)) - centre
        if other.solver == ACCURATE or (other.solver and other.solver.method == "euler"):
            shifts.append(END_OF_RANGE_MARGIN * shift)
        else:
            margin = END_OF_RANGE_MARGIN if other.solver == LOOSEST else ADAPTIVE_MARGIN
            is_added_error = quantity.dependencies.misfit & (shift > 0)
            shifts += [margin * shift, -np.where(is_added_error, CANCELLING, margin) * shift]
    return np.column_stack([np.min(shifts, axis=0), np.max(shifts, axis=0)])
