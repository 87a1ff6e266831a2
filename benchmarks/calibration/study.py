"""What lies behind one paper: a system, its data, and its author's ways of computing and printing."""

from dataclasses import dataclass, replace

import numpy as np
from numpy.random import Generator

from benchmarks.calibration.basics import Array, Keys, chance, pick, require
from benchmarks.calibration.communities import COMMUNITIES
from benchmarks.calibration.data import Data, measure
from benchmarks.calibration.formulas import FORMULAS
from benchmarks.calibration.printing import limits, printed, values_of
from benchmarks.calibration.solvers import Solver
from benchmarks.calibration.system import System

KINDS = COMMUNITIES | FORMULAS
SIZES = {(2, 2): 0.50, (3, 3): 0.22, (4, 4): 0.10, (5, 8): 0.12, (9, 15): 0.04, (16, 30): 0.02}
DIGITS = [2, 3, 3, 4, 4, 5]
INTERVALS = np.outer(10.0 ** np.arange(-3, 3), [1, 2, 5]).ravel().round(10)
CHANGE_PER_ROW = 0.4  # the interval between samples, times the system's rate
STEPS_PER_ROW = [1, 2, 5, 10]


@dataclass(frozen=True)
class Inputs:
    """All that a result is computed from."""

    parameters: Array
    start: Array
    cells: Array
    solver: Solver


@dataclass(frozen=True)
class Study:
    kind: str
    system: System
    data: Data
    interval: float  # between samples
    habit: str | None  # how the author is imprecise, if at all
    digits: int  # of the model's numbers
    result_digits: int
    cuts_model: bool
    stated_digits: str | None  # what the spec says of rounding
    solver: Solver
    stated_solver: Keys
    is_exact: bool  # the printed model is the one that was used, as in a paper of pure theory

    @property
    def truth(self) -> Inputs:
        return Inputs(self.system.parameters, self.system.start, self.data.cells, self.solver)

    @property
    def may_be_cut(self) -> bool:
        return self.stated_digits != "rounded"

    def print_inputs(self, values: Array) -> list[str]:
        return [printed(value, self.digits, self.cuts_model) for value in values]

    def print_results(self, values: Array) -> list[str]:
        require(np.isfinite(values).all() and values.all())
        return [printed(value, self.result_digits, self.habit == "cut-digits") for value in values]

    def model(self) -> Keys:
        table = self.system.model(self.print_inputs(self.system.parameters)) | self.stated_solver
        table["start"] = self.print_inputs(self.system.start)
        return table | ({"exact": True} if self.is_exact else {})

    def limits(self, name: str) -> tuple[Array, Array]:
        """The least and greatest values that a reader must allow one of the inputs."""
        if name == "cells":
            return self.data.limits()
        values = getattr(self.truth, name)
        return (values, values) if self.is_exact else limits(self.print_inputs(values), self.may_be_cut)

    def other_solvers(self) -> list[Solver]:
        """Those that a reader must allow, because the paper names none."""
        if self.system.is_map or "solver" in self.stated_solver:
            return []
        fixed = [Solver("euler", self.interval / steps) for steps in STEPS_PER_ROW]
        fixed.append(Solver("rk4", self.interval))
        return fixed if self.kind == "stiff" else [*fixed, Solver("loose")]


def draw_size(rng: Generator) -> int:
    smallest, largest = rng.choice(list(SIZES), p=list(SIZES.values()))
    return int(rng.integers(smallest, largest + 1))


def sampling_interval(system: System, kind: str) -> float:
    """A round interval that resolves the system's changes, but for a stiff one's fastest."""
    if system.is_map:
        return 1.0
    jacobian = system.jacobian_at_rest(system.parameters, system.everyone)
    rates = np.sort(abs(np.linalg.eigvals(jacobian)))
    rate = rates[-2] if kind == "stiff" else rates[-1]
    return float(INTERVALS[abs(np.log(INTERVALS * rate / CHANGE_PER_ROW)).argmin()])


def draw_solver(rng: Generator, habit: str | None, interval: float, can_step: bool) -> tuple[Solver, Keys]:
    """The author's solver, and what the paper says of it."""
    step = round(interval / pick(rng, STEPS_PER_ROW), 10)
    if habit in ("euler", "loose-solver"):
        require(can_step)
    if habit == "euler":
        return Solver("euler", step), pick(rng, [{}, {"step": step}])
    if habit == "loose-solver":
        return Solver("loose"), {}
    if can_step and chance(rng, 0.4):
        method = pick(rng, ["rk4", "rk4", "euler"])
        return Solver(method, step), {"solver": method, "step": step}
    return Solver(), {}


def draw_study(rng: Generator, habit: str | None) -> Study:
    kind = pick(rng, [*KINDS, *FORMULAS])
    system = KINDS[kind](rng, draw_size(rng))
    digits = pick(rng, DIGITS)
    is_exact = chance(rng, 0.1)
    if is_exact:
        parameters = values_of([printed(value, digits) for value in system.parameters])
        start = values_of([printed(value, digits) for value in system.start])
        system = replace(system, parameters=parameters, start=start)
    require((system.equilibrium(system.parameters, system.everyone) > 0).all())

    interval = sampling_interval(system, kind)
    solver, stated_solver = draw_solver(rng, habit, interval, can_step=kind not in ("stiff", "map"))
    status = "rebuilt" if habit == "read-off-figure" else pick(rng, ["original", "original", "rounded", None])
    subjects = int(rng.integers(2, 6)) if kind == "pooled" else 1
    cuts = habit == "cut-digits"
    stated_digits = pick(rng, [None, None, None, "cut" if cuts else "rounded"])
    return Study(
        kind=kind,
        system=system,
        data=measure(rng, system, interval, subjects, pick(rng, DIGITS[1:]), status),
        interval=interval,
        habit=habit,
        digits=digits,
        result_digits=int(np.clip(digits + pick(rng, [-2, -1, -1, 0, 0, 0, 1]), 2, 5)),
        cuts_model=cuts and (stated_digits == "cut" or chance(rng, 0.6)),
        stated_digits=stated_digits,
        solver=solver,
        stated_solver=stated_solver,
        is_exact=is_exact,
    )
