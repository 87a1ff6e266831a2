"""What a spec's tables must satisfy together: names that are distinct, and no key that would be ignored."""

from collections import Counter
from collections.abc import Iterable, Iterator

from nnlv_ref.audit.spec.mistakes import Mistakes
from nnlv_ref.audit.spec.naming import unknown
from nnlv_ref.audit.spec.printed import Entry
from nnlv_ref.audit.spec.sections import Baseline, Data, Model, Scenario, Tables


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
        mistakes.add(f"baselines.{name}", *_baseline(baseline))


def _twice(names: Iterable[str], kind: str) -> list[str]:
    return [f"two {kind} are called {name!r}: rename one" for name, n in Counter(names).items() if n > 1]


def _data(data: Data, species: list[str]) -> Iterator[str]:
    named = [*data.columns, *(data.scale if isinstance(data.scale, dict) else ())]
    yield from (unknown(species, name, "species") for name in named if name not in species)
    if 0 in data.row_of_month:
        yield "row_of_month counts from 1, or from -1 for the last"
    if data.error is not None and data.status != "rebuilt":
        yield '`error` is that of rebuilt data: set status = "rebuilt"'


def _model(model: Model, species: list[str]) -> Iterator[str]:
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


def _scenario(scenario: Scenario, tables: Tables) -> Iterator[str]:
    if scenario.start and (scenario.data or scenario.subject or scenario.row):
        yield "it starts from `start` or from a row of data, not both"
    if scenario.start_time is not None and not scenario.start:
        yield "`start_time` is the time of `start`, which is missing"
    if scenario.model is not None and scenario.model not in tables.models:
        yield unknown(tables.models, scenario.model, "model")
    if scenario.data is not None and scenario.data not in tables.data:
        yield unknown(tables.data, scenario.data, "data set")


def _baseline(baseline: Baseline) -> Iterator[str]:
    if baseline.method != "arima":
        yield from (
            f"`{key}` is for ARIMA only" for key in sorted(baseline.model_fields_set & {"order", "drift"})
        )
