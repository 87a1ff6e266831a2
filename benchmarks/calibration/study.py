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
UNSOLVED_KINDS = ["map", "chaotic", "leslie", "curve"]  # they have no differential equations
STATED_STARTS = ["first"] * 4 + ["printed"] * 3 + ["fitted", "window"]


@dataclass(frozen=True)
class Author:
    habit: str | None = None  # how they are imprecise, if at all
    is_silent: bool = False  # they leave their conventions unsaid
    conventions: Sequence[Convention] = ()  # a silent author's departures from the defaults
    is_thorough: bool = False  # they state every detail; if silent, all but their first convention
    fitter: Fitter = SCIPY

    @property
    def unsaid(self) -> Sequence[Convention]:
        return self.conventions[:1] if self.is_thorough else self.conventions

    def said(self, **keys: object) -> Keys:
        """Those of these keys that the author's spec has."""
        if self.is_silent and not self.is_thorough:
            return {}
        withheld = {key for convention in self.unsaid for key in convention.spec_keys}
        return {key: value for key, value in keys.items() if key not in withheld}

    def detailed(self, **keys: object) -> Keys:
        """The same, of keys that only a thorough author would think to give."""
        return self.said(**keys) if self.is_thorough else {}

    def said_of_prediction(self, one_step: bool) -> Keys:
        return self.said(prediction="one-step") if one_step else self.detailed(prediction="free-run")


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
    stated_settings: Keys  # the keys of a model that say how it is run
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

    def print_inputs(self, values: Array) -> list[str]:
        return [printed(value, self.digits, self.cuts_model) for value in values]

    def print_results(self, values: Array) -> list[str]:
        require(np.isfinite(values).all() and values.all())
        return [printed(value, self.result_digits, self.author.habit == "cut-digits") for value in values]

    def model(self) -> Keys:
        table = self.system.model(self.print_inputs(self.system.parameters)) | self.stated_settings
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
        """Those that a reader must allow, because the paper names none, or gives no tolerance."""
        if self.system.is_map or self.system.curve or "step" in self.stated_settings:
            return []
        adaptive = [] if self.kind == "stiff" else [Solver(loose)]
        if "solver" in self.stated_settings:
            return adaptive
        eulers = [Solver(euler, self.interval / steps) for steps in STEPS_PER_ROW]
        return [*eulers, Solver(rk4, self.interval), *adaptive]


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


def draw_practice(rng: Generator, author: Author, interval: float, kind: str) -> tuple[Practice, Keys]:
    """The author's practice, and what the paper says of its solver."""
    step = round(interval / pick(rng, STEPS_PER_ROW), 10)
    is_solved = kind not in UNSOLVED_KINDS
    can_step = is_solved and kind != "stiff"
    adaptive = author.detailed(solver="adaptive") if is_solved else {}
    if author.is_silent:
        practice = following(Practice(step=step), author.conventions)
        require(can_step or practice.method is accurate)
        gives_step = practice.method not in (accurate, loose) and chance(rng, 0.25)
        return practice, {"step": step} if gives_step else adaptive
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
    return practice, adaptive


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
    practice, stated_settings = draw_practice(rng, author, interval, kind)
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
        stated_settings=stated_settings,
        digits=digits,
        result_digits=draw_result_digits(rng, digits),
        stated_digits=stated_digits,
        cuts_model=cuts and (stated_digits == "cut" or chance(rng, 0.6)),
        is_exact=is_exact,
    )
