"""A quantity: a function of a problem, with a record of what its value rests on."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from nnlv_ref.audit.conventions import ANY, MEANINGS
from nnlv_ref.audit.models import Model
from nnlv_ref.audit.problem import Problem
from nnlv_ref.audit.spec.printed import Printed
from nnlv_ref.support.arrays import Array

MOST_CELLS = 3_000_000  # of data, over all the settings that are computed at once
MOST_SETTINGS = 256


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
        at_once = int(np.clip(MOST_CELLS // max(1, cells), 1, MOST_SETTINGS))
        values = np.empty((count, len(self.at(problem))))
        for part in batches(count, at_once):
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


def batches(count: int, at_once: int) -> list[slice]:
    """Consecutive parts of so many settings."""
    return [slice(first, first + at_once) for first in range(0, count, at_once)]


def side_by_side(parts: list[Array]) -> Array:
    """Arrays (m or 1, any, ...) joined along their second axis."""
    settings = max(map(len, parts))
    return np.concatenate([np.broadcast_to(part, (settings, *part.shape[1:])) for part in parts], axis=1)
