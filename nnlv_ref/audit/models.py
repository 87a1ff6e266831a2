"""A spec's model, as dynamics that are a function of its printed numbers."""

from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import dataclass, replace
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
from nnlv_ref.audit.dynamics.quadratics import as_lotka_volterra
from nnlv_ref.audit.dynamics.solvers import ACCURATE, Inputs, Solver, solve
from nnlv_ref.audit.errors import NotCheckableError
from nnlv_ref.audit.intervals import stack
from nnlv_ref.audit.sources import locate
from nnlv_ref.audit.spec import sections
from nnlv_ref.audit.spec.expressions import CONSTANTS, Constant, Formula, apply, formula, names_in
from nnlv_ref.audit.spec.mistakes import Mistakes
from nnlv_ref.audit.spec.naming import pick, unknown
from nnlv_ref.audit.spec.printed import Entry, Printed, remedy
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
    time_origin: float | None = None  # the time in the data at which t is 0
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
        if self.table.outside and name not in self.names:
            raise NotCheckableError(_outside(self.model, self.table.outside))
        if pick(self.names, name, "name") in self.table.parameters:
            if self.tables.numbers.get(name, [own := self.table.parameters[name]]) != [own]:
                raise InputError(f"{name} is a parameter of {self.model}, and also in [numbers]: rename one")
            return self.number(f"{self.model}.{name}", self.parameter(name))
        if name not in self.tables.numbers:
            return Constant(CONSTANTS[name])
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
        if printed.value % 1 == 0 or printed.value == 0.5:
            printed = replace(printed, half=0.0, coarse_half=printed.half)
        return self.number(f"{self.model}.{text} in {place}", printed)

    def entry(self, name: str, entry: Entry, decimals: int | None = None) -> Formula:
        """A printed number, or arithmetic on named ones."""
        if printed := self._literal(entry, decimals):
            return self.number(name, printed)
        if entry.exact or entry.decimals is not None:
            raise InputError(f"{entry.value!r} is no plain number: give the precision where its numbers are")
        return formula(
            entry.value, self.named, decimal=partial(self.written, name.removeprefix(f"{self.model}."))
        )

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
        unused = f" Because of `outside`, the spec's {table.forms[0]} played no part." if table.forms else ""
        raise NotCheckableError(_outside(name, table.outside) + unused)
    book = NumberBook(tables, name)
    place = f"models.{name}"
    if table.table:
        with blame(place):
            table = table.model_copy(update=read_coefficients(table.table, locate(table.table, folder)))
    mistakes = Mistakes()
    for parameter in table.parameters:
        with mistakes.noted():
            book.parameter(parameter)
    with mistakes.noted():
        inputs = _input_names(table, tables)
        dynamics = (_equations if table.formulas else _lotka_volterra)(table, book, inputs, mistakes)
    with mistakes.noted():
        start = NumberBook(tables, name).state(name, table.start) if table.start else None
    if table.time_origin is not None and not _uses_time(table, book):
        mistakes.add("", "`time_origin` is for formulas that use t; the time of a start is `start_time`")
    mistakes.refuse(place)
    as_printed = dynamics(printed_values(book.rounded))
    if isinstance(as_printed, LotkaVolterra) and not np.isfinite(as_printed.coefficients).all():
        raise InputError(f"{place}: a coefficient is not a finite number: look for a division by zero")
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
        is_lotka_volterra=isinstance(as_printed, LotkaVolterra),
        closed_form=bool(table.curves),
        uses_time=_uses_time(table, book),
        time_origin=table.time_origin,
        domain=_domain(table, tables.paper.species, as_printed, len(inputs)),
    )


def _symbols(table: sections.Model) -> set[str]:
    """The names in its formulas. One that cannot be read is refused where it is built."""
    symbols = set()
    for text in table.formulas.values():
        with suppress(InputError):
            symbols |= names_in(text)
    return symbols


def _uses_time(table: sections.Model, book: NumberBook) -> bool:
    return "t" in _symbols(table) - {*book.tables.paper.species, *book.names}


def _domain(table: sections.Model, species: list[str], dynamics: Dynamics, inputs: int) -> Domain | None:
    """A species with no range of its own may take any value from 0 up."""
    if table.domain is None or table.curves:
        return None
    if table.domain == "shares":
        return Domain.of_shares(dynamics, len(species), np.zeros(inputs))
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
    table: sections.Model, book: NumberBook, inputs: tuple[str, ...], mistakes: Mistakes
) -> Callable[[Parameters], Dynamics]:
    species = book.tables.paper.species
    if not (table.r or table.A):
        raise InputError("it has no dynamics: give `r` and `A`, `equations`, `map`, `curves` or `table`")
    _require_shapes(table, len(species), inputs)

    def cell(place: str, entry: Entry) -> Formula:
        with mistakes.noted(place):
            if not entry.literal() and (states := names_in(entry.value) & set(species) - set(book.names)):
                why = f"{place} depends on {min(states)}. Write it as `equations`"
                raise NotCheckableError(_outside(book.model, why))
            return book.entry(f"{book.model}.{place}", entry, table.decimals)
        return Constant(1.0)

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

    return dynamics


def _equations(
    table: sections.Model, book: NumberBook, inputs: tuple[str, ...], mistakes: Mistakes
) -> Callable[[Parameters], Dynamics]:
    species = book.tables.paper.species
    texts = table.formulas
    mistakes.add("", *(unknown(species, name, "species") for name in texts if name not in species))
    mistakes.add("", *(f"there is no equation for {name}" for name in species if name not in texts))
    meanings = {
        "a parameter": table.parameters,
        "a species": species,
        "an input": inputs,
        "in [numbers]": book.tables.numbers.keys() - table.parameters.keys(),
        "the time": {"t"} - {*table.parameters, *species, *inputs},
    }
    for name in sorted(_symbols(table)):
        if len(own := [meaning for meaning, names in meanings.items() if name in names]) > 1:
            mistakes.add("", f"{name} is {own[0]}, and also {own[1]}: rename one")

    def named(name: str) -> Formula:
        if pick(dict.fromkeys([*species, *inputs, *book.names, "t"]), name, "symbol") in species:
            if table.curves:
                raise InputError(f"a curve is a formula in t, so it cannot use {name}: write `equations`")
            i = species.index(name)
            return lambda instant: instant.u[i]
        if name in inputs:
            k = inputs.index(name)
            return lambda instant: instant.v[k]
        if name not in book.names:
            return lambda instant: instant.t
        return _at_an_instant(book.named(name))

    def decimal(equation: str, text: str) -> Formula:
        return _at_an_instant(book.written(equation, text))

    formulas = []
    for name in filter(texts.__contains__, species):
        with mistakes.noted():
            formulas.append(formula(texts[name], named, decimal=partial(decimal, name)))
    uses_time = _uses_time(table, book)
    kind = Curves if table.curves else Equations

    def dynamics(parameters: Parameters) -> Dynamics:
        own = {name: parameters[name] for name in book.rounded}
        equations = kind(formulas, own, bool(table.map), uses_time)
        return as_lotka_volterra(equations, len(inputs)) or equations

    return dynamics


def _at_an_instant(number: Formula) -> Formula:
    return lambda instant: number(instant.parameters)


def _outside(model: str | None, why: str) -> str:
    return f"Model {model} is outside the generalized Lotka-Volterra family: {why}."
