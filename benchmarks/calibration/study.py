"""What lies behind one paper: a system, its data, and its author's ways of computing and printing."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

import numpy as np
from numpy.random import Generator

from benchmarks.calibration.basics import Array, Keys, chance, pick, require
from benchmarks.calibration.communities import COMMUNITIES
from benchmarks.calibration.data import Data, measure
from benchmarks.calibration.fitters import SCIPY, Fit, Fitter
from benchmarks.calibration.formulas import FORMULAS
from benchmarks.calibration.practice import Convention, Practice, following
from benchmarks.calibration.printing import limits, printed, values_of
from benchmarks.calibration.solvers import Solver, accurate, euler, loose, rk4
from benchmarks.calibration.system import System

KINDS = COMMUNITIES | FORMULAS
LIKELY_KINDS = [*COMMUNITIES, "equations", "map"] * 2 + ["equations", "map"] * 2 + ["chaotic"]
SIZES = {(2, 2): 0.50, (3, 3): 0.22, (4, 4): 0.10, (5, 8): 0.12, (9, 15): 0.04, (16, 30): 0.02}
DIGITS = [2, 3, 3, 4, 4, 5]
INTERVALS = np.outer(10.0 ** np.arange(-3, 3), [1, 2, 5]).ravel().round(10)
CHANGE_PER_ROW = 0.4  # the interval between samples, times the system's rate
STEPS_PER_ROW = [1, 2, 5, 10]
STATED_STARTS = ["first"] * 4 + ["printed"] * 3 + ["fitted", "window"]


@dataclass(frozen=True)
class Author:
    habit: str | None = None  # how they are imprecise, if at all
    is_silent: bool = False  # their spec has no key for any convention
    conventions: Sequence[Convention] = ()  # a silent author's departures from the defaults
    fitter: Fitter = SCIPY


@dataclass(frozen=True)
class Inputs:
    """All that a result is computed from."""

    parameters: Array
    start: Array
    cells: Array
    practice: Practice


@dataclass(frozen=True)
class Estimate:
    """A fit of some of a system's parameters. Any further estimates are a starting state."""

    fit: Fit
    places: Array  # among the system's parameters
    misfit: Callable[[Array], Array] | None = None  # the residuals of other estimates, unless it is linear


@dataclass(frozen=True)
class Study:
    kind: str
    system: System
    data: Data
    interval: float  # between samples
    author: Author
    practice: Practice
    stated_solver: Keys
    digits: int  # of the model's numbers
    result_digits: int
    stated_digits: str | None  # what the spec says of rounding
    cuts_model: bool = False
    is_exact: bool = False  # the printed model is the one that was used, as in a paper of pure theory
    estimates: Sequence[Estimate] = ()  # in a market paper, the fits that gave the system's parameters

    @property
    def truth(self) -> Inputs:
        return Inputs(self.system.parameters, self.system.start, self.data.cells, self.practice)

    @property
    def may_be_cut(self) -> bool:
        return self.stated_digits != "rounded"

    def said(self, **conventions: object) -> Keys:
        """The keys that state these conventions, unless the author is silent."""
        return {} if self.author.is_silent else conventions

    def said_of_prediction(self, one_step: bool) -> Keys:
        return self.said(prediction="one-step") if one_step else {}

    def print_inputs(self, values: Array) -> list[str]:
        return [printed(value, self.digits, self.cuts_model) for value in values]

    def print_results(self, values: Array) -> list[str]:
        require(np.isfinite(values).all() and values.all())
        return [printed(value, self.result_digits, self.author.habit == "cut-digits") for value in values]

    def model(self) -> Keys:
        table = self.system.model(self.print_inputs(self.system.parameters)) | self.stated_solver
        if not self.estimates:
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
        if self.system.is_map or self.system.curve or "solver" in self.stated_solver:
            return []
        fixed = [Solver(euler, self.interval / steps) for steps in STEPS_PER_ROW]
        fixed.append(Solver(rk4, self.interval))
        return fixed if self.kind == "stiff" else [*fixed, Solver(loose)]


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


def draw_practice(rng: Generator, author: Author, interval: float, can_step: bool) -> tuple[Practice, Keys]:
    """The author's practice, and what the paper says of its solver."""
    step = round(interval / pick(rng, STEPS_PER_ROW), 10)
    if author.is_silent:
        practice = following(Practice(step=step), author.conventions)
        require(can_step or practice.method is accurate)
        gives_step = practice.method not in (accurate, loose) and chance(rng, 0.25)
        return practice, {"step": step} if gives_step else {}
    practice = Practice(
        step=step,
        start=pick(rng, STATED_STARTS),
        one_step=chance(rng, 0.1),
        scores_start=chance(rng, 0.7),
        has_drift=chance(rng, 0.5),
    )
    if can_step and chance(rng, 0.4):
        name, method = pick(rng, [("rk4", rk4), ("rk4", rk4), ("euler", euler)])
        return replace(practice, method=method), {"solver": name, "step": step}
    return practice, {}


def draw_result_digits(rng: Generator, digits: int) -> int:
    return int(np.clip(digits + pick(rng, [-2, -1, -1, 0, 0, 0, 1]), 2, 5))


def draw_study(rng: Generator, author: Author) -> Study:
    """A study of an ecological system, whose author knows the true parameters."""
    kind = pick(rng, LIKELY_KINDS)
    system = KINDS[kind](rng, draw_size(rng))
    digits = pick(rng, DIGITS)
    is_exact = chance(rng, 0.6 if kind == "chaotic" else 0.1)
    if is_exact:
        parameters = values_of([printed(value, digits) for value in system.parameters])
        start = values_of([printed(value, digits) for value in system.start])
        system = replace(system, parameters=parameters, start=start)
    require((system.equilibrium(system.parameters, system.everyone) > 0).all())

    interval = sampling_interval(system, kind)
    can_step = kind != "stiff" and not system.is_map
    practice, stated_solver = draw_practice(rng, author, interval, can_step)
    is_rebuilt = author.habit == "read-off-figure"
    status = "rebuilt" if is_rebuilt else pick(rng, ["original", "original", "rounded", None])
    subjects = int(rng.integers(2, 6)) if kind == "pooled" else 1
    cuts = author.habit == "cut-digits"
    stated_digits = pick(rng, [None, None, None, "cut" if cuts else "rounded"])
    return Study(
        kind=kind,
        system=system,
        data=measure(rng, system, interval, subjects, pick(rng, DIGITS[1:]), status),
        interval=interval,
        author=author,
        practice=practice,
        stated_solver=stated_solver,
        digits=digits,
        result_digits=draw_result_digits(rng, digits),
        stated_digits=stated_digits,
        cuts_model=cuts and (stated_digits == "cut" or chance(rng, 0.6)),
        is_exact=is_exact,
    )
