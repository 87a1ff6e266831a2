"""A spec's mistakes, gathered for one run to report: unknown names, wrong types and ignored keys."""

from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Any

from pydantic import ValidationError

from nnlv_ref.audit.spec.printed import Entry
from nnlv_ref.audit.spec.sections import Data, ModelTable, ScenarioTable, Tables
from nnlv_ref.support.messages import InputError, guess, unknown

MOST_SHOWN = 50
_ADVICE = {"solver": '. One with error control, such as ode45 or odeint, is "adaptive"'}
_EXPECTED = {
    "string_type": "text in quotes",
    "int_type": "a whole number",
    "float_type": "a number without quotes",
    "finite_number": "a finite number",
    "bool_type": "true or false",
    "list_type": "a list in square brackets",
    "dict_type": "a table",
    "model_type": "a table",
    "literal_error": "{expected}",
    "greater_than": "a number above {gt:g}",
    "greater_than_equal": "at least {ge:g}",
    "less_than": "a number below {lt:g}",
    "less_than_equal": "at most {le:g}",
    "too_short": "a list of at least {min_length}",
    "too_long": "a list of at most {max_length}",
    "string_too_long": "at most {max_length} characters",
}


@dataclass
class Mistakes:
    """Each line names a place and what is wrong there."""

    lines: list[str] = field(default_factory=list)

    @contextmanager
    def noted(self, place: object = "") -> Iterator[None]:
        """Note any complaint raised inside, and go on."""
        try:
            yield
        except InputError as error:
            self.add(place, *str(error).splitlines())

    def add(self, place: object, *complaints: str) -> None:
        """A table's mistake is noted once, however many claims meet it."""
        news = [text for text in complaints if not text.endswith(tuple(self.lines))]
        self.lines += [f"{place}: {text}" if place else text for text in news]

    def refuse(self, place: object = "") -> None:
        """Raise them, if there are any."""
        shown = [f"{place}: {line}" if place else line for line in self.lines[:MOST_SHOWN]]
        if len(self.lines) > MOST_SHOWN:
            shown.append(f"There are {len(self.lines) - MOST_SHOWN} more mistakes.")
        if shown:
            raise InputError("\n".join(shown))


def _place(location: tuple[str | int, ...], table: Any) -> str:
    """The keys and positions that lead to an error, without the names of the types that were tried."""
    place = ""
    for part in location:
        if isinstance(table, dict) and part in table:
            place += f".{part}"
            table = table[part]
        elif isinstance(table, list) and isinstance(part, int):
            place += f"[{part + 1}]"
            table = table[part]
    return place.lstrip(".")


def complaints(failure: ValidationError, table: dict[str, Any], keys: set[str]) -> list[str]:
    """One for each place, unknown keys first. `keys` are those that a misspelt one may mean."""
    found: dict[str, str] = {}
    deepest_first = sorted(failure.errors(), key=lambda error: -len(error["loc"]))
    for error in sorted(deepest_first, key=lambda error: error["type"] != "extra_forbidden"):
        place = _place(error["loc"], table)
        key = str(error["loc"][-1]) if error["loc"] else ""
        if error["type"] == "extra_forbidden":
            advice = guess(key, keys - {key}) or ": remove it, or move it to the table that takes it"
            found[place] = f"unknown key {place!r}{advice}"
        elif error["type"] == "missing":
            place = f"{place}.{key}".lstrip(".")
            found[place] = f"key {place!r} is missing"
        elif not any(f"{other}.".startswith((f"{place}.", f"{place}[")) for other in found):
            expected = _EXPECTED.get(error["type"], "").format(**error.get("ctx", {}))
            why = f"expected {expected}, not {error['input']!r:.60}" if expected else error["msg"]
            why += _ADVICE.get(key, "")
            found[place] = f"{place}: {why.removeprefix('Value error, ')}".removeprefix(": ")
    return list(found.values())


def note_conflicts(tables: Tables, mistakes: Mistakes) -> None:
    species = tables.paper.species
    mistakes.add("", *_twice(species, "species"))
    mistakes.add("", *_twice([*tables.models, *tables.baselines, "data", "no-change"], "sources"))
    if tables.paper.vouched and not tables.paper.text:
        mistakes.add("paper", "`vouched` is for numbers that the paper's `text` lacks: name that file")
    for name in tables.numbers:
        if Entry(value=name[:100]).literal():
            mistakes.add("numbers", f"the name {name!r} would hide that number: start it with a letter")
    for name, data in tables.data.items():
        mistakes.add(f"data.{name}", *_data(data, species))
    for name, model in tables.models.items():
        mistakes.add(f"models.{name}", *_model(model, species))
    for name, scenario in tables.scenarios.items():
        mistakes.add(f"scenarios.{name}", *_scenario(scenario, tables))
    for name, baseline in tables.baselines.items():
        idle = sorted(baseline.model_fields_set & {"order", "drift"}) if baseline.method != "arima" else []
        mistakes.add(f"baselines.{name}", *(f"`{key}` is for ARIMA only" for key in idle))


def _twice(names: Iterable[str], kind: str) -> list[str]:
    return [f"two {kind} are called {name!r}: rename one" for name, n in Counter(names).items() if n > 1]


def _data(data: Data, species: list[str]) -> Iterator[str]:
    named = [*data.columns, *(data.scale if isinstance(data.scale, dict) else ())]
    yield from (unknown(species, name, "species") for name in named if name not in species)
    if 0 in data.row_of_month:
        yield "row_of_month counts from 1, or from -1 for the last"
    if data.error is not None and data.status != "rebuilt":
        yield '`error` is that of rebuilt data: set status = "rebuilt"'


def _model(model: ModelTable, species: list[str]) -> Iterator[str]:
    if len(model.forms) > 1:
        yield f"give one of {' or '.join(model.forms)}, not both"
    yield from _twice(model.inputs or [], "inputs")
    if model.formulas and "sign" in model.model_fields_set:
        yield "`sign` is for r and A; equations carry their own signs"
    if model.curves:
        idle = sorted(model.model_fields_set & {"start", "start_time", "solver", "step", "domain"})
        yield from (f"a curve gives every value itself, so it takes no `{key}`" for key in idle)
    for name, (low, high) in model.domain.items() if isinstance(model.domain, dict) else ():
        if name not in species:
            yield unknown(species, name, "species")
        if not low < high:
            yield f"domain.{name}: expected [lowest, highest], not [{low:g}, {high:g}]"
    if model.map and model.solver:
        yield "a map takes no `solver`"
    if model.solver == "adaptive" and model.step:
        yield "an adaptive solver takes no `step`"
    if model.start_time is not None and not (model.start or model.curves):
        yield "`start_time` is the time of `start`, which is missing"
    if model.exact and model.decimals is not None:
        yield "numbers that are `exact` have no `decimals`"
    if model.table and model.table.digits and model.table.decimals is not None:
        yield "the table has `digits` or `decimals`, not both"


def _scenario(scenario: ScenarioTable, tables: Tables) -> Iterator[str]:
    if scenario.start and (scenario.data or scenario.subject or scenario.row):
        yield "it starts from `start` or from a row of data, not both"
    if scenario.start_time is not None and not scenario.start:
        yield "`start_time` is the time of `start`, which is missing"
    if scenario.model is not None and scenario.model not in tables.models:
        yield unknown(tables.models, scenario.model, "model")
    if scenario.data is not None and scenario.data not in tables.data:
        yield unknown(tables.data, scenario.data, "data set")
