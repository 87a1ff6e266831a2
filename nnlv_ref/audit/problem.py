"""A problem: a paper's models, one value for each of its printed numbers, and its experiments."""

from collections.abc import Callable, Hashable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, TypeVar

import numpy as np

from nnlv_ref.audit.conventions import Conventions
from nnlv_ref.audit.dynamics.base import Dynamics
from nnlv_ref.audit.dynamics.solvers import Inputs, Solver, solve
from nnlv_ref.audit.experiments import Experiment
from nnlv_ref.audit.intervals import Interval
from nnlv_ref.audit.models import Model
from nnlv_ref.audit.spec.printed import Printed
from nnlv_ref.support.arrays import Array

T = TypeVar("T")
MOST_RUNS_KEPT = 200
LARGEST_RUN_KEPT = 8000  # numbers
_RUNS: dict[Hashable, Array] = {}


@dataclass(frozen=True, eq=False)
class Problem:
    """One way to read a paper, at one setting of its rounded inputs or at m settings at once.

    `numbers` are those inputs as printed, and `parameters` their values here: arrays (m or 1), or intervals.
    """

    models: Mapping[str, Model]
    numbers: Mapping[str, Printed]
    parameters: Mapping[str, Any]
    experiments: tuple[Experiment, ...] = ()
    conventions: Conventions = field(default_factory=Conventions)
    species: Sequence[str] = ()
    data_error: float = 0.0  # the relative standard deviation of rebuilt values
    name: str = ""  # of this way to read the data, where the spec gives several
    solver: Solver | None = None  # a quicker or a looser one, in place of one with error control
    restart: int = 0  # which run of an optimiser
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
        """The one that the conventions give. For a map, only its step counts."""
        if step := self.conventions.get(f"models.{model}.step"):
            return Solver("euler", step)
        solver = self.conventions.get(f"models.{model}.solver", self.models[model].plainest_solver)
        return self.solver if self.solver and not solver.has_fixed_steps else solver

    def trajectory(self, model: str, start: Array, times: Array, inputs: Inputs) -> Array:
        """States (m, T, n). Many claims and conventions ask for the same runs, so small ones are kept."""
        solver = self.solver_of(model)
        values = [self.parameters[name] for name in self.models[model].numbers]
        arrays = start, times, inputs.times, inputs.values, *values
        key = self.models[model], solver, *(array.tobytes() for array in arrays)
        if (states := _RUNS.get(key)) is None:
            states = solve(self.dynamics(model), start, times, inputs, solver)
            states.setflags(write=False)
            if len(_RUNS) >= MOST_RUNS_KEPT:
                _RUNS.clear()
            if states.size <= LARGEST_RUN_KEPT:
                _RUNS[key] = states
        return states
