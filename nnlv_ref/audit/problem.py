"""A problem, and the quantities that are computed from it.

A problem is a paper's experiments, its models, and one value for each of its printed numbers. A quantity is
a function of a problem, with a record of what its value rests on.
"""

import re
from collections.abc import Callable, Hashable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from typing import Any, TypeVar

import numpy as np

from nnlv_ref.audit.conventions import ANY, MEANINGS, Conventions
from nnlv_ref.audit.dynamics.equations import Dynamics
from nnlv_ref.audit.dynamics.solvers import Inputs, Solver, solve
from nnlv_ref.audit.intervals import Interval
from nnlv_ref.audit.models import Model, printed_values
from nnlv_ref.audit.reasons import MissingRowsError, NotCheckableError
from nnlv_ref.audit.spec.printed import Printed
from nnlv_ref.support.arrays import Array, batches
from nnlv_ref.support.messages import InputError

MONTH = re.compile(r"(\d{4})-(\d\d)")
T = TypeVar("T")
MOST_RUNS_KEPT = 200
LARGEST_RUN_KEPT = 8000  # numbers
MOST_SETTINGS = 256  # that are computed at once
_RUNS: dict[Hashable, Array] = {}


@dataclass(frozen=True, eq=False)
class Experiment:
    """Rows before `cut` are for training, and those from `end` on came after the paper's.

    `u` (T, n) is the table as it stands, and `observed` (m or 1, T, n) its values in a problem. Each cell is
    rounded by `half`, or by `coarse_half` if the spec does not say that it is exact. `clock` is for plots.
    If it is `accumulated`, `u` holds the running totals of the file's values, and `half` their own rounding.
    """

    name: str
    t: Array
    u: Array
    observed: Array
    inputs: dict[str, Array]
    labels: tuple[str, ...]
    clock: Array
    cut: int
    end: int
    half: Array
    coarse_half: Array
    accumulated: bool = False

    def restored(self, states: Array) -> Array:
        """States (..., T, n) from the first row on, in the file's terms: differences of running totals."""
        return np.diff(states, axis=-2, prepend=0) if self.accumulated else states

    def shifted(self, shifts: Array) -> "Experiment":
        """This experiment with the file's cells moved by `shifts` (m, T, n)."""
        return replace(self, observed=self.u + (shifts.cumsum(axis=-2) if self.accumulated else shifts))

    def rows(self, window: str) -> slice:
        """The rows that a window names: all, train, test, after, or FIRST..LAST."""
        named = {
            "all": slice(0, self.end),
            "train": slice(0, self.cut),
            "test": slice(self.cut, self.end),
            "after": slice(self.end, len(self.t)),
        }
        rows = named.get(window) or rows_between(self.labels, window, self.end)
        if rows.start >= rows.stop:
            raise MissingRowsError(f"the data have no rows in {window!r}")
        return rows

    def beside(self, other: "Experiment") -> "Experiment":
        """This experiment with the other's columns, its responses, after its own."""
        if len(other.t) != len(self.t):
            whose = f" of subject {self.name}" if self.name else ""
            raise InputError(f"there are {len(other.t)} rows of responses for {len(self.t)} rows{whose}")
        cells = "u", "observed", "half", "coarse_half"
        joined: Any = {name: np.append(getattr(self, name), getattr(other, name), axis=-1) for name in cells}
        return replace(self, **joined)

    def input_values(self, names: tuple[str, ...]) -> Array:
        """The inputs (T, k) that a model takes."""
        if lacking := [name for name in names if name not in self.inputs]:
            raise NotCheckableError(f"The model takes the input {lacking[0]}, which these data do not give.")
        return np.reshape([self.inputs[name] for name in names], (len(names), len(self.t))).T


def rows_between(labels: tuple[str, ...], window: str, end: int) -> slice:
    """FIRST..LAST by label, start of a date or #position. Either may be left out; one alone is its row."""

    def spellings(k: int) -> tuple[str, ...]:
        label = labels[k]
        return (f"#{k + 1}", label, *((label[:7], label[:4]) if MONTH.match(label) else ()))

    def matches(word: str) -> list[int]:
        if word == "last":
            return [len(labels) - 1]
        if found := [k for k in range(len(labels)) if word in spellings(k)]:
            return found
        with suppress(ValueError):  # "6" is the row "6.0"
            if found := [k for k, label in enumerate(labels) if float(word) == float(label)]:
                return found
        raise MissingRowsError(f'no row is called {word!r}: all the rows are "{labels[0]}..{labels[-1]}"')

    words = [word.strip() for word in window.split("..", 1)]
    first = matches(words[0])[0] if words[0] else 0
    stop = matches(words[-1])[-1] + 1 if words[-1] else end
    return slice(first, stop)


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
    refits: bool = False  # whether a baseline's optimiser runs again on moved data, which is costly
    rescales_root: bool = False  # whether equilibria are divided by their sum
    moved_from: "Problem | None" = None
    within_rounding: bool = True  # whether moved inputs should leave the system as it was in kind
    _known: dict[Hashable, Any] = field(default_factory=dict, init=False, repr=False)

    @property
    def as_printed(self) -> "Problem":
        """This problem with no input moved."""
        return self.moved_from or self

    def windows(self, window: str | None) -> list[tuple[Experiment, slice]]:
        """Each experiment that has rows in the window, with those rows. None means the convention `rows`."""
        window = self.conventions["rows"] if window is None else window
        found = []
        for run in self.experiments:
            with suppress(MissingRowsError):
                found.append((run, run.rows(window)))
        first = self.experiments[0]
        return found or [(first, first.rows(window))]  # which raises, and says what is missing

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
        parameters = {**self.parameters, **printed_values(numbers)}
        return replace(self, numbers={**self.numbers, **numbers}, parameters=parameters)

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


@dataclass(frozen=True)
class Dependencies:
    """What a value rests on. Records combine with `|`."""

    numbers: Mapping[str, Printed] = field(default_factory=dict)  # the rounded inputs
    models: Mapping[str, Model] = field(default_factory=dict)
    baselines: frozenset[str] = frozenset()
    choices: Mapping[str, tuple[Any, ...]] = field(default_factory=dict)  # see `choosing`
    data: bool = False  # the claim's data set
    responses: frozenset[str] = frozenset()  # a data set whose columns follow those
    row_of_data: bool = False  # a start that is copied from some data set
    rebuilt: bool = False  # data that are not the authors' own
    printed_start: bool = False  # set against the data, so that its time matters
    root: bool = False  # an equilibrium
    basins: bool = False  # where runs from all over the states allowed end
    trajectory: bool = False  # a model's run, whether or not a solver's own error counts
    solver: bool = False
    round_steps: frozenset[float] = frozenset()  # which a solver that the paper does not name may have taken
    optimiser: bool = False
    seed: bool = False
    numerical: bool = False  # any other step that cannot be done on intervals
    misfit: bool = False  # an error measure, whose least value lies inside the rounding, not at a corner
    stepwise: bool = False  # a count, which has no slopes

    def __or__(self, other: "Dependencies") -> "Dependencies":
        return Dependencies(**{name: own | getattr(other, name) for name, own in vars(self).items()})

    @property
    def is_arithmetic(self) -> bool:
        """Whether the value follows from printed numbers with no solver, optimiser or seed behind it."""
        return not (self.solver or self.optimiser or self.seed or self.numerical)

    @property
    def is_unrepeatable(self) -> bool:
        """Whether nobody could get the authors' own digits from what the paper gives."""
        return self.rebuilt or self.seed

    @staticmethod
    def of(model: Model) -> "Dependencies":
        """What a model's dynamics rest on."""
        return Dependencies(model.numbers, {model.name: model})


def choosing(key: str, *usual: Any) -> Dependencies:
    """What a value rests on if it reads this convention of the claim, whose likeliest value comes first."""
    return Dependencies(choices={key: usual or tuple(value for value in MEANINGS[key] if value is not ANY)})


@dataclass(frozen=True)
class Quantity:
    """`compute` gives k values for each setting of the problem: (m or 1, k)."""

    compute: Callable[[Problem], Any]
    dependencies: Dependencies

    def at(self, problem: Problem) -> Array:
        """The values (k) of a problem that has one setting."""
        return problem.once(self.compute, lambda: np.asarray(self.compute(problem))[0])

    def over(self, problem: Problem, settings: Callable[[slice], Problem], count: int) -> Array:
        """The values (count, k) at so many settings of a problem, as many at a time as memory allows."""
        cells = sum(run.u.size for run in problem.experiments)
        values = np.empty((count, len(self.at(problem))))
        for part in batches(count, cells, MOST_SETTINGS):
            values[part] = self.compute(settings(part))
        return values

    def resting_on(self, more: Dependencies) -> "Quantity":
        return Quantity(self.compute, self.dependencies | more)

    def then(self, function: Callable[[Array], Array]) -> "Quantity":
        """A function of this quantity's values."""
        return Quantity(lambda problem: function(self.compute(problem)), self.dependencies)

    def beside(self, other: "Quantity") -> "Quantity":
        """This quantity's values, followed by the other's."""
        both = self.dependencies | other.dependencies
        return Quantity(lambda problem: side_by_side([self.compute(problem), other.compute(problem)]), both)


def side_by_side(parts: list[Array]) -> Array:
    """Arrays (m or 1, any, ...) joined along their second axis."""
    settings = max(map(len, parts))
    return np.concatenate([np.broadcast_to(part, (settings, *part.shape[1:])) for part in parts], axis=1)
