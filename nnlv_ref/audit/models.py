"""A spec's model, as dynamics that are a function of its printed numbers."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import partial
from operator import itemgetter, neg
from pathlib import Path
from typing import Any

import numpy as np

from nnlv_ref.audit.coefficient_tables import read_coefficients
from nnlv_ref.audit.dynamics.base import Dynamics
from nnlv_ref.audit.dynamics.domain import Domain
from nnlv_ref.audit.dynamics.equations import Curves, Equations
from nnlv_ref.audit.dynamics.lotka_volterra import LotkaVolterra
from nnlv_ref.audit.dynamics.solvers import ACCURATE, Inputs, Solver, solve
from nnlv_ref.audit.errors import NotCheckableError
from nnlv_ref.audit.intervals import stack
from nnlv_ref.audit.sources import locate
from nnlv_ref.audit.spec import sections
from nnlv_ref.audit.spec.expressions import CONSTANTS, Constant, Formula, apply, formula, names_in
from nnlv_ref.audit.spec.naming import pick
from nnlv_ref.audit.spec.printed import Entry, Printed
from nnlv_ref.support.arrays import Array
from nnlv_ref.support.errors import InputError, blame

Parameters = Mapping[str, Any]
IRRATIONAL = 1 / np.pi  # a move by this part of a rounding cancels no printed digits


@dataclass(frozen=True)
class State:
    """A printed state (m or 1, n), as a function of the parameters, and the rounded numbers in it."""

    at: Callable[[Parameters], Array]
    numbers: Mapping[str, Printed]
    row_of_data: bool = False
    rebuilt: bool = False  # whether those data are not the authors' own


@dataclass(frozen=True, eq=False)
class Model:
    """`numbers` are the rounded ones that its dynamics use, in order of first use."""

    name: str
    dynamics: Callable[[Parameters], Dynamics]
    numbers: Mapping[str, Printed]
    inputs: tuple[str, ...]
    printed_start: State | None
    start_time: float | None
    solver: sections.SolverName | None
    step: float | None
    discrete: bool
    is_lotka_volterra: bool
    closed_form: bool = False  # curves, which need neither a start nor a solver
    uses_time: bool = False  # whether the origin of t matters
    domain: Domain | None = None

    @property
    def solver_is_open(self) -> bool:
        """Whether the paper leaves its solver, or that solver's step or tolerance, unsaid."""
        return not (self.discrete or self.closed_form or (self.solver and self.step))

    @property
    def plainest_solver(self) -> Solver:
        """The paper's own, so far as it says."""
        if self.solver == "rk4" or self.solver == "euler":
            return Solver(self.solver, self.step)
        return Solver("rk4", self.step) if self.step else ACCURATE

    def short(self, name: str) -> str:
        """The name of one of its numbers, as a spec gives it."""
        return name.removeprefix(f"{self.name}.")

    def start(self) -> State:
        if self.closed_form:
            return State(self._curves_at_zero, self.numbers)
        if self.printed_start is None:
            raise NotCheckableError("The starting state is not printed.")
        return self.printed_start

    def _curves_at_zero(self, parameters: Parameters) -> Array:
        no_inputs = Inputs.constant(np.zeros(len(self.inputs)))
        return solve(self.dynamics(parameters), np.zeros((1, 0)), np.zeros(1), no_inputs)[:, 0]

    def coefficients(self, parameters: Parameters) -> Any:
        """[r A B], of shape (m or 1, n, 1 + n + k)."""
        dynamics = self.dynamics(parameters)
        if not isinstance(dynamics, LotkaVolterra):
            raise InputError(f"this needs a model with r and A, and {self.name} is written as equations")
        return dynamics.coefficients

    def estimated(self) -> Array:
        """Which of [r A B] the paper estimates: all but its exact zeros."""
        off_any_zero = {name: np.array([p.value + IRRATIONAL * p.half]) for name, p in self.numbers.items()}
        return self.coefficients(off_any_zero)[0] != 0


def printed_values(numbers: Mapping[str, Printed]) -> dict[str, Array]:
    """The parameters, with none moved."""
    return {name: np.array([number.value]) for name, number in numbers.items()}


class NumberBook:
    """Turns printed numbers and their names into formulas of the parameters, and lists the rounded ones."""

    def __init__(self, tables: sections.Tables, model: str | None) -> None:
        self.tables = tables
        self.model = model
        self.table = tables.models[model] if model else sections.Model()
        self.rounded: dict[str, Printed] = {}

    @property
    def names(self) -> list[str]:
        return [*self.table.parameters, *self.tables.numbers, *CONSTANTS]

    def number(self, name: str, printed: Printed) -> Formula:
        if not (printed.half or printed.coarse_half):
            return Constant(printed.value)
        self.rounded[name] = printed
        return itemgetter(name)

    def named(self, name: str) -> Formula:
        """A parameter of the model, an entry of [numbers], or a constant."""
        if pick(self.names, name, "name") in self.table.parameters:
            if not (printed := self._literal(self.table.parameters[name], self.table.decimals)):
                raise InputError(f"parameter {name} must be a number")
            return self.number(f"{self.model}.{name}", printed)
        if name not in self.tables.numbers:
            return Constant(CONSTANTS[name])
        first, *others = self.tables.numbers[name]
        if others or not (printed := first.literal()):
            raise InputError(f"{name} in [numbers] must be one number")
        return self.number(name, printed)

    def entry(self, name: str, entry: Entry, decimals: int | None = None) -> Formula:
        """A printed number, or arithmetic on named ones."""
        printed = self._literal(entry, decimals)
        return self.number(name, printed) if printed else formula(entry.value, self.named)

    def state(self, owner: str, entries: list[Entry]) -> State:
        """A list of entries, one a species."""
        species = self.tables.paper.species
        entries = [item for entry in entries for item in _spread(self.tables, entry)]
        if len(entries) != len(species):
            raise InputError(f"wrong shape: start has {len(entries)} entries for {len(species)} species")
        cells = [self.entry(f"{owner}.start[{i}]", entry) for i, entry in zip(species, entries)]
        return State(partial(row_of, cells), self.rounded)

    def _literal(self, entry: Entry, decimals: int | None) -> Printed | None:
        written_zero = entry.value.lstrip("+-") == "0" and entry.decimals is None
        if written_zero or (self.table.exact and entry.decimals is None):
            entry = Entry(value=entry.value, exact=True)
        return entry.literal(decimals)


def _spread(tables: sections.Tables, entry: Entry) -> list[Entry]:
    """The list that an entry names in [numbers], or the entry itself."""
    named = tables.numbers.get(entry.value, [])
    return named if len(named) > 1 else [entry]


def row_of(cells: list[Formula], values: Any) -> Any:
    """The formulas' values side by side: (m or 1, k)."""
    return stack([np.zeros(1), *(cell(values) for cell in cells)])[..., 1:]


def build_model(name: str, tables: sections.Tables, folder: Path) -> Model:
    """The model of that name. `folder` is the spec's."""
    table = tables.models[name]
    if table.outside:
        raise NotCheckableError(_outside(name, table.outside))
    book = NumberBook(tables, name)
    with blame(f"models.{name}"):
        if table.table:
            table = table.model_copy(update=read_coefficients(table.table, locate(table.table, folder)))
        inputs = _input_names(table, tables)
        is_lotka_volterra = not table.formulas
        dynamics = (_lotka_volterra if is_lotka_volterra else _equations)(table, book, inputs)
        start = NumberBook(tables, name).state(name, table.start) if table.start else None
        domain = _domain(table, tables.paper.species)
    return Model(
        name=name,
        dynamics=dynamics,
        numbers=book.rounded,
        inputs=inputs,
        printed_start=start,
        start_time=table.start_time,
        solver=table.solver,
        step=table.step,
        discrete=bool(table.map),
        is_lotka_volterra=is_lotka_volterra,
        closed_form=bool(table.curves),
        uses_time="t" in _symbols(table) - {*tables.paper.species, *inputs, *book.names},
        domain=domain,
    )


def _symbols(table: sections.Model) -> set[str]:
    return {name for text in table.formulas.values() for name in names_in(text)}


def _domain(table: sections.Model, species: list[str]) -> Domain | None:
    """A species with no range of its own may take any value from 0 up."""
    if table.domain is None:
        return None
    if table.domain == "shares":
        return Domain(np.zeros(len(species)), np.ones(len(species)), shares=True)
    for name, (low, high) in table.domain.items():
        pick(species, name, "species")
        if not low < high:
            raise InputError(f"domain.{name}: expected [lowest, highest], not [{low:g}, {high:g}]")
    return Domain(*np.transpose([table.domain.get(name, [0, np.inf]) for name in species]).astype(float))


def _input_names(table: sections.Model, tables: sections.Tables) -> tuple[str, ...]:
    """The model's own list; or else the data's and the scenarios' inputs, as far as it uses any."""
    if table.inputs is not None:
        return tuple(table.inputs)
    holders: list[sections.Data | sections.Scenario] = [*tables.data.values(), *tables.scenarios.values()]
    known = tuple(dict.fromkeys(name for holder in holders for name in holder.inputs))
    used = _symbols(table) - set(table.parameters)
    return known if table.B else tuple(name for name in known if name in used)


def _require_shapes(table: sections.Model, n: int, inputs: tuple[str, ...]) -> None:
    lengths = {"r": len(table.r), "A": len(table.A), "B": len(table.B) if table.B or inputs else n}
    lengths |= {f"row {k} of A": len(row) for k, row in enumerate(table.A, 1)}
    for key, length in lengths.items():
        if length != n:
            raise InputError(f"wrong shape: {key} has {length} entries for {n} species")
    for k, row in enumerate(table.B, 1):
        if len(row) != len(inputs):
            named = ", ".join(inputs) or "none; name them in `inputs`"
            raise InputError(f"wrong shape: row {k} of B has {len(row)} entries, and the inputs are {named}")


def _lotka_volterra(
    table: sections.Model, book: NumberBook, inputs: tuple[str, ...]
) -> Callable[[Parameters], Dynamics]:
    species = book.tables.paper.species
    _require_shapes(table, len(species), inputs)

    def cell(place: str, entry: Entry) -> Formula:
        if not entry.literal() and (states := names_in(entry.value) & set(species) - set(book.names)):
            raise NotCheckableError(
                _outside(book.model, f"{place} depends on {min(states)}. Write it as `equations`")
            )
        with blame(place):
            return book.entry(f"{book.model}.{place}", entry, table.decimals)

    rows = []
    for k, i in enumerate(species):
        rate = cell(f"r[{i}]", table.r[k])
        effects = [cell(f"A[{i},{j}]", entry) for j, entry in zip(species, table.A[k])]
        if table.sign == "r - Au":
            effects = [apply(neg, effect) for effect in effects]
        responses = [cell(f"B[{i},{j}]", table.B[k][column]) for column, j in enumerate(inputs)]
        rows.append([rate, *effects, *responses])

    def dynamics(parameters: Parameters) -> LotkaVolterra:
        return LotkaVolterra(stack((row_of(row, parameters) for row in rows), axis=-2), len(species))

    if not np.isfinite(dynamics(printed_values(book.rounded)).coefficients).all():
        raise InputError("a coefficient is not a finite number")
    return dynamics


def _equations(
    table: sections.Model, book: NumberBook, inputs: tuple[str, ...]
) -> Callable[[Parameters], Dynamics]:
    species = book.tables.paper.species
    texts = table.formulas
    for name in texts:
        pick(species, name, "species")
    if lacking := [name for name in species if name not in texts]:
        raise InputError(f"there is no equation for {lacking[0]}")
    if twice := set(table.parameters) & {*species, *inputs}:
        raise InputError(f"{min(twice)} is a parameter, and also a species or an input")

    def named(name: str) -> Formula:
        if pick(dict.fromkeys([*species, *inputs, *book.names, "t"]), name, "symbol") in species:
            if table.curves:
                raise InputError(f"a curve is a formula in t, so it cannot use {name}: write `equations`")
            i = species.index(name)
            return lambda instant: instant.u[:, i]
        if name in inputs:
            k = inputs.index(name)
            return lambda instant: instant.v[k]
        if name not in book.names:
            return lambda instant: np.float64(instant.t)
        return _at_an_instant(book.named(name))

    def decimal(equation: str, text: str) -> Formula:
        entry = Entry(value=text.replace("_", ""))
        if not entry.literal():
            raise InputError(f"{text} has too many digits")
        return _at_an_instant(book.entry(f"{book.model}.{text} in {equation}", entry, table.decimals))

    formulas = [formula(texts[name], named, decimal=partial(decimal, name)) for name in species]
    uses_time = "t" in _symbols(table) - {*species, *inputs, *book.names}
    kind = Curves if table.curves else Equations

    def dynamics(parameters: Parameters) -> Equations:
        own = {name: parameters[name] for name in book.rounded}
        return kind(formulas, own, bool(table.map), uses_time)

    return dynamics


def _at_an_instant(number: Formula) -> Formula:
    return lambda instant: number(instant.parameters)


def _outside(model: str | None, why: str) -> str:
    return f"Model {model} is outside the generalized Lotka-Volterra family: {why}."
