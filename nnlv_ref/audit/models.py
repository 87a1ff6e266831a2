"""A spec's model, as dynamics that are a function of its printed numbers."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import Any

import numpy as np

from nnlv_ref.audit.dynamics.equations import Dynamics
from nnlv_ref.audit.dynamics.lotka_volterra import LotkaVolterra
from nnlv_ref.audit.dynamics.solvers import ACCURATE, Solver
from nnlv_ref.audit.intervals import stack
from nnlv_ref.audit.reasons import NotCheckableError
from nnlv_ref.audit.spec.expressions import CONSTANTS, Formula, formula
from nnlv_ref.audit.spec.printed import Entry, Printed, remedy
from nnlv_ref.audit.spec.sections import ModelTable, Tables
from nnlv_ref.stability import NEGLIGIBLE
from nnlv_ref.support.arrays import Array
from nnlv_ref.support.messages import InputError, pick

Parameters = Mapping[str, Any]
IRRATIONAL = 1 / np.pi  # a move by this part of a rounding cancels no printed digits


@dataclass(frozen=True)
class State:
    """A printed state (m or 1, n), as a formula, and the rounded numbers in it."""

    at: Formula
    numbers: Mapping[str, Printed]
    row_of_data: bool = False
    rebuilt: bool = False  # whether those data are not the authors' own


@dataclass(frozen=True, eq=False)
class Domain:
    """Each species lies between its entries of `low` and `high` (n).

    Shares also sum to at most 1, or to exactly 1 if they are the `whole` market.
    """

    low: Array
    high: Array
    shares: bool = False
    whole: bool = False

    @staticmethod
    def of_shares(dynamics: Dynamics, n: int, v: Array) -> "Domain":
        """Several shares are the whole if the dynamics keep their total at 1, as a replicator's do."""
        u = np.random.default_rng(0).dirichlet(np.ones(n), n + 1)
        changes = dynamics.field(1.0, u, v) - dynamics.discrete * u
        keeps_total = (np.abs(changes.sum(axis=1)) <= NEGLIGIBLE * np.abs(changes).max()).all()
        return Domain(np.zeros(n), np.ones(n), shares=True, whole=n > 1 and bool(keeps_total))

    def holds(self, u: Array) -> Array:
        """Which (...) of the states (..., n) are allowed. Round-off may take a root just over the edge."""
        slack = NEGLIGIBLE * np.abs(u)
        inside = ((u + slack >= self.low) & (u - slack <= self.high)).all(axis=-1)
        if self.shares:
            excess = u.sum(axis=-1) - 1
            inside &= (np.abs(excess) if self.whole else excess) <= NEGLIGIBLE
        return np.asarray(inside)

    def starts(self, rng: np.random.Generator, unbounded: Array) -> Array:
        """States drawn evenly over it. A species whose range is endless keeps its `unbounded` (m, n)."""
        m, n = unbounded.shape
        if self.shares:
            return rng.dirichlet(np.ones(n if self.whole else n + 1), m)[:, :n]
        widths = self.high - self.low
        starts = np.where(np.isfinite(widths), self.low + widths * rng.random((m, n)), unbounded)
        return starts.clip(self.low, self.high)

    def within(self, jacobians: Array) -> Array:
        """The Jacobians for the moves that it allows: in a whole market, the last share takes up the rest."""
        if not self.whole or jacobians.shape[-1] < 2:
            return jacobians
        return jacobians[:, :-1, :-1] - jacobians[:, :-1, -1:]


@dataclass(frozen=True, eq=False)
class Model:
    """`numbers` are the rounded ones that its dynamics use, in order of first use."""

    name: str
    table: ModelTable
    dynamics: Callable[[Parameters], Dynamics]
    numbers: Mapping[str, Printed]
    inputs: tuple[str, ...]
    printed_start: State | None
    discrete: bool
    is_lotka_volterra: bool
    closed_form: bool = False  # curves, which need neither a start nor a solver
    uses_time: bool = False  # whether the origin of t matters
    domain: Domain | None = None
    iteration_time: float = 1.0  # of a map

    @property
    def plainest_solver(self) -> Solver:
        """The paper's own, so far as it says."""
        if self.table.solver == "rk4" or self.table.solver == "euler":
            return Solver(self.table.solver, self.table.step)
        return Solver("rk4", self.table.step) if self.table.step else ACCURATE

    @cached_property
    def as_printed(self) -> Dynamics:
        return self.dynamics(printed_values(self.numbers))

    @property
    def no_inputs(self) -> Array:
        return np.zeros(len(self.inputs))

    def short(self, name: str) -> str:
        """The name of one of its numbers, as a spec gives it."""
        return name.removeprefix(f"{self.name}.")

    def start(self) -> State:
        if self.closed_form:
            return State(lambda _: np.zeros((1, 1)), {})  # a curve ignores it
        if self.printed_start is None:
            raise NotCheckableError("The starting state is not printed.")
        return self.printed_start

    def coefficients(self, moved: Parameters) -> Any:
        """[r A B], of shape (m or 1, n, 1 + n + k). The numbers that are not `moved` are as printed."""
        dynamics = self.dynamics({**printed_values(self.numbers), **moved})
        if not isinstance(dynamics, LotkaVolterra):
            raise InputError(f"this needs a model with r and A, and {self.name} is not of that form")
        return dynamics.coefficients

    def estimated(self) -> Array:
        """Which of [r A B] the paper estimates: all but its exact zeros."""
        off_any_zero = {name: np.array([p.value + IRRATIONAL * p.half]) for name, p in self.numbers.items()}
        return self.coefficients(off_any_zero)[0] != 0


def printed_values(numbers: Mapping[str, Printed]) -> dict[str, Array]:
    """The parameters, with none moved."""
    return {name: np.array([number.value]) for name, number in numbers.items()}


class NumberBook:
    """Turns printed numbers and their names into formulas, and lists the rounded ones.

    A formula reads the `parameters` of what it is given: a problem, or an instant of the equations.
    `within` a model, a name is its own parameter's first. In a claim, one with two meanings is refused.
    """

    def __init__(self, tables: Tables, model: str | None, within: bool = False) -> None:
        self.within = within
        self.tables = tables
        self.model = model
        self.table = tables.models[model] if model else ModelTable()
        self.rounded: dict[str, Printed] = {}

    @property
    def names(self) -> list[str]:
        return [*self.table.parameters, *self.tables.numbers, *CONSTANTS]

    def number(self, name: str, printed: Printed) -> Formula:
        if not (printed.half or printed.coarse_half):
            return lambda _: np.float64(printed.value)
        self.rounded[name] = printed
        return lambda holder: holder.parameters[name]

    def named(self, name: str) -> Formula:
        """A parameter of the model, an entry of [numbers], or a constant."""
        if self.table.outside and name not in self.names:
            raise NotCheckableError(outside(self.model, self.table.outside))
        if pick(self.names, name, "name") in self.table.parameters:
            own = [self.table.parameters[name]]
            if not self.within and self.tables.numbers.get(name, own) != own:
                raise InputError(f"{name} is a parameter of {self.model}, and also in [numbers]: rename one")
            return self.number(f"{self.model}.{name}", self.parameter(name))
        if name not in self.tables.numbers:
            return lambda _: np.float64(CONSTANTS[name])
        first, *others = self.tables.numbers[name]
        if others or not (printed := first.literal()):
            raise InputError(f"{name} in [numbers] must be one number")
        return self.number(name, printed)

    def parameter(self, name: str) -> Printed:
        entry = self.table.parameters[name]
        if printed := self._literal(entry, self.table.decimals):
            return printed
        advice = remedy(entry.value) or ": put arithmetic in the equations"
        raise InputError(f"parameter {name} must be a number, not {entry.value!r}{advice}")

    def written(self, place: str, text: str) -> Formula:
        """A decimal in a formula. 2.0 and 0.5 may be exact, so only a coarse reading moves them."""
        if not (printed := self._literal(Entry(value=text.replace("_", "")), self.table.decimals)):
            raise InputError(f"{text} has too many digits")
        if (printed.value % 1 == 0 or printed.value == 0.5) and len(text.partition(".")[2]) < 2:
            printed = replace(printed, half=0.0, coarse_half=printed.half)
        return self.number(f"{self.model}.{text} in {place}", printed)

    def entry(self, name: str, entry: Entry, decimals: int | None = None) -> Formula:
        """A printed number, or arithmetic on named ones."""
        if printed := self._literal(entry, decimals):
            return self.number(name, printed)
        if entry.exact or entry.decimals is not None:
            raise InputError(f"{entry.value!r} is no plain number: give the precision where its numbers are")
        place = name.removeprefix(f"{self.model}.")
        return formula(entry.value, self.named, decimal=partial(self.written, place))

    def state(self, owner: str, entries: list[Entry]) -> State:
        """A list of entries, one a species."""
        species = self.tables.paper.species
        lists = {name: items for name, items in self.tables.numbers.items() if len(items) > 1}
        entries = [item for entry in entries for item in lists.get(entry.value, [entry])]
        if len(entries) != len(species):
            raise InputError(f"wrong shape: start has {len(entries)} entries for {len(species)} species")
        cells = [self.entry(f"{owner}.start[{i}]", entry) for i, entry in zip(species, entries)]
        return State(partial(row_of, cells), self.rounded)

    def _literal(self, entry: Entry, decimals: int | None) -> Printed | None:
        written_zero = entry.value.lstrip("+-") == "0" and entry.decimals is None
        if written_zero or (self.table.exact and entry.decimals is None):
            entry = Entry(value=entry.value, exact=True)
        return entry.literal(decimals)


def row_of(cells: list[Formula], values: Any) -> Any:
    """The formulas' values side by side: (m or 1, k)."""
    return stack([np.zeros(1), *(cell(values) for cell in cells)])[..., 1:]


def outside(model: str | None, why: str) -> str:
    return f"Model {model} is outside the generalized Lotka-Volterra family: {why}."
