"""A model's table in a spec -> the model: its coefficients or formulas, its start and its domain."""

import math
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from operator import neg
from pathlib import Path
from typing import Any

import numpy as np

from nnlv_ref.audit.datasets import locate
from nnlv_ref.audit.dynamics.equations import ClosedForm, Dynamics, Equations, Instant
from nnlv_ref.audit.dynamics.lotka_volterra import LotkaVolterra, as_lotka_volterra
from nnlv_ref.audit.intervals import stack
from nnlv_ref.audit.models import Domain, Model, NumberBook, Parameters, outside, printed_values, row_of
from nnlv_ref.audit.reasons import NotCheckableError
from nnlv_ref.audit.spec.expressions import Constant, Formula, apply, formula, names_in
from nnlv_ref.audit.spec.mistakes import Mistakes
from nnlv_ref.audit.spec.printed import MOST_DECIMALS, Entry
from nnlv_ref.audit.spec.sections import CoefficientTable, Data, ModelTable, ScenarioTable, Tables
from nnlv_ref.support.messages import InputError, blame, pick, unknown
from nnlv_ref.tables import read_cells


def build_model(name: str, tables: Tables, folder: Path) -> Model:
    """The model of that name. `folder` is the spec's."""
    table = tables.models[name]
    if table.outside:
        unused = f" Because of `outside`, the spec's {table.forms[0]} played no part." if table.forms else ""
        raise NotCheckableError(outside(name, table.outside) + unused)
    book = NumberBook(tables, name, within=True)
    place = f"models.{name}"
    if table.table:
        with blame(place):
            table = table.model_copy(update=_read_coefficients(table.table, folder))
    mistakes = Mistakes()
    for parameter in table.parameters:
        with mistakes.noted():
            book.parameter(parameter)
    with mistakes.noted():
        inputs = _input_names(table, tables)
        dynamics = (_equations if table.formulas else _lotka_volterra)(table, book, inputs, mistakes)
    with mistakes.noted():
        start = NumberBook(tables, name, within=True).state(name, table.start) if table.start else None
    if table.time_origin is not None and not _uses_time(table, book):
        mistakes.add("", "`time_origin` is for formulas that use t; the time of a start is `start_time`")
    mistakes.refuse(place)
    as_printed = dynamics(printed_values(book.rounded))
    if isinstance(as_printed, LotkaVolterra) and not np.isfinite(as_printed.coefficients).all():
        raise InputError(f"{place}: a coefficient is not a finite number: look for a division by zero")
    return Model(
        name=name,
        table=table,
        dynamics=dynamics,
        numbers=book.rounded,
        inputs=inputs,
        printed_start=start,
        discrete=bool(table.map),
        is_lotka_volterra=isinstance(as_printed, LotkaVolterra),
        closed_form=bool(table.curves),
        uses_time=_uses_time(table, book),
        domain=_domain(table, tables.paper.species, as_printed, len(inputs)),
        iteration_time=table.step or 1.0,
    )


def _symbols(table: ModelTable) -> set[str]:
    """The names in its formulas. One that cannot be read is refused where it is built."""
    symbols = set()
    for text in table.formulas.values():
        with suppress(InputError):
            symbols |= names_in(text)
    return symbols


def _uses_time(table: ModelTable, book: NumberBook) -> bool:
    return "t" in _symbols(table) - {*book.tables.paper.species, *book.names}


def _domain(table: ModelTable, species: list[str], dynamics: Dynamics, inputs: int) -> Domain | None:
    """A species with no range of its own may take any value from 0 up."""
    if table.domain is None or table.curves:
        return None
    if table.domain == "shares":
        return Domain.of_shares(dynamics, len(species), np.zeros(inputs))
    return Domain(*np.transpose([table.domain.get(name, [0, np.inf]) for name in species]).astype(float))


def _input_names(table: ModelTable, tables: Tables) -> tuple[str, ...]:
    """The model's own list; or else the data's and the scenarios' inputs, as far as it uses any."""
    if table.inputs is not None:
        return tuple(table.inputs)
    holders: list[Data | ScenarioTable] = [*tables.data.values(), *tables.scenarios.values()]
    known = tuple(dict.fromkeys(name for holder in holders for name in holder.inputs))
    used = _symbols(table) - set(table.parameters)
    return known if table.B else tuple(name for name in known if name in used)


def _require_shapes(table: ModelTable, n: int, inputs: tuple[str, ...]) -> None:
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
    table: ModelTable, book: NumberBook, inputs: tuple[str, ...], mistakes: Mistakes
) -> Callable[[Parameters], Dynamics]:
    species = book.tables.paper.species
    if not (table.r or table.A):
        raise InputError("it has no dynamics: give `r` and `A`, `equations`, `map`, `curves` or `table`")
    n = len(species)
    _require_shapes(table, n, inputs)

    def cell(place: str, entry: Entry) -> Formula:
        with mistakes.noted(place):
            if not entry.literal() and (states := names_in(entry.value) & set(species) - set(book.names)):
                why = f"{place} depends on {min(states)}. Write it as `equations`"
                raise NotCheckableError(outside(book.model, why))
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

    return lambda values: LotkaVolterra(stack((row_of(row, Instant(values)) for row in rows), axis=-2), n)


def _equations(
    table: ModelTable, book: NumberBook, inputs: tuple[str, ...], mistakes: Mistakes
) -> Callable[[Parameters], Dynamics]:
    species = book.tables.paper.species
    texts = table.formulas
    mistakes.add("", *(unknown(species, name, "species") for name in texts if name not in species))
    mistakes.add("", *(f"there is no equation for {name}" for name in species if name not in texts))
    for name in sorted(table.parameters.keys() & {*species, *inputs}):
        mistakes.add("", f"{name} is a parameter, and also a species or an input: rename one")
    if "t" in _symbols(table) & book.tables.numbers.keys() - {*table.parameters, *species, *inputs}:
        mistakes.add("", "t is in [numbers], and also the time: rename the number")

    def named(name: str) -> Formula:
        if pick(dict.fromkeys([*species, *inputs, *book.names, "t"]), name, "symbol") in species:
            if table.curves:
                raise InputError(f"a curve is a formula in t, so it cannot use {name}: write `equations`")
            i = species.index(name)
            return lambda instant: instant.u[i]
        if name in inputs:
            k = inputs.index(name)
            return lambda instant: instant.v[k]
        return book.named(name) if name in book.names else lambda instant: instant.t

    formulas = []
    for name in filter(texts.__contains__, species):
        with mistakes.noted():
            formulas.append(formula(texts[name], named, decimal=partial(book.written, name)))
    uses_time = _uses_time(table, book)
    kind = ClosedForm if table.curves else Equations

    def dynamics(parameters: Parameters) -> Dynamics:
        own = {name: parameters[name] for name in book.rounded}
        equations = kind(formulas, own, bool(table.map), uses_time)
        return as_lotka_volterra(equations, len(inputs)) or equations

    return dynamics


def _read_coefficients(table: CoefficientTable, folder: Path) -> dict[str, Any]:
    """r, A and B, as a spec would have written them."""
    path = locate(table, folder).verified()

    def block(cells: str) -> list[list[Entry]]:
        rows = read_cells(path, cells, sheet=table.sheet)
        with blame(f"{path}, {cells}"):
            return [[_entry(cell, table) for cell in row] for row in rows]

    rates = [entry for row in block(table.r) for entry in row]
    return {"r": rates, "A": block(table.A), "B": block(table.B) if table.B else []}


def _entry(cell: str | float, table: CoefficientTable) -> Entry:
    text = cell.strip() if isinstance(cell, str) else f"{cell:.15g}"
    number = Entry(value=text[:100]).literal()
    if number is None:
        raise InputError(f"{text!r} is not a number" if text else "a cell is empty")
    if number.value and table.digits:
        first_place = math.floor(math.log10(abs(number.value)))
        return Entry(value=text, decimals=min(MOST_DECIMALS, table.digits - 1 - first_place))
    return Entry(value=text, decimals=table.decimals if number.value else None)
