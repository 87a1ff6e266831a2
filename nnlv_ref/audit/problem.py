"""A problem: a paper's models, one value for each of its printed numbers, and its experiments."""

from collections.abc import Callable, Hashable, Mapping
from dataclasses import dataclass, field, replace
from typing import Any, TypeVar

import numpy as np

from nnlv_ref.audit.dynamics.base import Dynamics
from nnlv_ref.audit.dynamics.solvers import BY_ROWS, Inputs, Solver, solve
from nnlv_ref.audit.experiments import Experiment
from nnlv_ref.audit.intervals import Interval
from nnlv_ref.audit.models import Model
from nnlv_ref.audit.spec.printed import Printed
from nnlv_ref.support.arrays import Array

T = TypeVar("T")


@dataclass(frozen=True, eq=False)
class Problem:
    """One way to read a paper, at one setting of its rounded inputs or at m settings at once.

    `numbers` are those inputs as printed, and `parameters` their values here: arrays (m or 1), or intervals.
    The fields after `name` settle what the paper leaves open.
    """

    models: Mapping[str, Model]
    numbers: Mapping[str, Printed]
    parameters: Mapping[str, Any]
    experiments: tuple[Experiment, ...] = ()
    name: str = ""  # of this way to read it, where there are several
    solver: Solver | None = None  # for the models that name none
    iterates_by_rows: bool = False  # for the maps that have no step
    start_time: float | None = None  # of a printed start, for the models that give none
    restart: int = 0  # which run of an optimiser
    estimated: Array | None = None  # which of [r A B] a regression estimates, if the claim names no model
    rescales_root: bool = False  # whether equilibria are divided by their sum
    moved_from: "Problem | None" = None
    within_rounding: bool = True  # whether moved inputs should leave the system as it was in kind
    _known: dict[Hashable, Any] = field(default_factory=dict, init=False, repr=False)

    @property
    def as_printed(self) -> "Problem":
        """This problem with no input moved."""
        return self.moved_from or self

    def unmoved(self, run: Experiment) -> Experiment:
        """One of its experiments, with no cell moved."""
        return self.as_printed.experiments[self.experiments.index(run)]

    def moved(self, parameters: Mapping[str, Any], experiments: tuple[Experiment, ...] = ()) -> "Problem":
        """This problem with other values for some inputs."""
        return replace(
            self,
            parameters={**self.parameters, **parameters},
            experiments=experiments or self.experiments,
            moved_from=self.as_printed,
        )

    def reprinted(self, numbers: Mapping[str, Printed]) -> "Problem":
        """This problem as if the paper had printed these numbers."""
        values = {name: np.array([number.value]) for name, number in numbers.items()}
        return replace(self, numbers={**self.numbers, **numbers}, parameters={**self.parameters, **values})

    def once(self, key: Hashable, work: Callable[[], T]) -> T:
        """`work`, which depends on nothing but this problem and the key, done once."""
        if key not in self._known:
            self._known[key] = work()
        return self._known[key]

    def dynamics(self, model: str) -> Dynamics:
        return self.once(("dynamics", model), lambda: self.models[model].dynamics(self.parameters))

    def coefficients(self, model: str) -> Any:
        """[r A B], of shape (m or 1, n, 1 + n + k)."""
        return self.once(("coefficients", model), lambda: self.models[model].coefficients(self.parameters))

    @property
    def is_on_intervals(self) -> bool:
        return any(isinstance(value, Interval) for value in self.parameters.values())

    def solver_of(self, model: str) -> Solver:
        """The paper's if it names one, or else the one that this problem tries."""
        printed = self.models[model]
        if printed.discrete and not printed.step and self.iterates_by_rows:
            return BY_ROWS
        return self.solver if self.solver and printed.solver_is_open else printed.plainest_solver

    def trajectory(self, model: str, start: Array, times: Array, inputs: Inputs) -> Array:
        """States (m, T, n)."""
        return solve(self.dynamics(model), start, times, inputs, self.solver_of(model))
