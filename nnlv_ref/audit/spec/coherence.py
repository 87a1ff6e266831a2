"""What a spec's tables must satisfy together: names that are distinct, and no key that would be ignored."""

from collections import Counter

from nnlv_ref.audit.spec.naming import pick
from nnlv_ref.audit.spec.sections import Baseline, Data, Model, Scenario, Tables
from nnlv_ref.support.errors import InputError, blame


def require_coherent(tables: Tables) -> None:
    species = tables.paper.species
    sources = [*tables.models, *tables.baselines, "data", "no-change"]
    for kind, names in {"species": species, "sources": sources}.items():
        if repeated := [name for name, count in Counter(names).items() if count > 1]:
            raise InputError(f"two {kind} are called {repeated[0]!r}")
    for name, data in tables.data.items():
        with blame(f"data.{name}"):
            _data(data, species)
    for name, model in tables.models.items():
        with blame(f"models.{name}"):
            _model(model)
    for name, scenario in tables.scenarios.items():
        with blame(f"scenarios.{name}"):
            _scenario(scenario, tables)
    for name, baseline in tables.baselines.items():
        with blame(f"baselines.{name}"):
            _baseline(baseline)


def _data(data: Data, species: list[str]) -> None:
    for name in [*data.columns, *(data.scale if isinstance(data.scale, dict) else ())]:
        pick(species, name, "species")
    if 0 in data.row_of_month:
        raise InputError("row_of_month counts from 1, or from -1 for the last")
    if data.error is not None and data.status != "rebuilt":
        raise InputError('`error` is that of rebuilt data: set status = "rebuilt"')


def _model(model: Model) -> None:
    forms = {
        "r and A": model.r or model.A or model.B,
        "table": model.table,
        "equations": model.equations,
        "map": model.map,
        "curves": model.curves,
    }
    if len(given := [form for form, value in forms.items() if value]) > 1:
        raise InputError(f"give one of {' or '.join(given)}, not both")
    if (model.equations or model.map) and "sign" in model.model_fields_set:
        raise InputError("`sign` is for r and A; equations carry their own signs")
    if model.map and model.solver:
        raise InputError("a map takes no `solver`")
    if model.solver == "adaptive" and model.step:
        raise InputError("an adaptive solver takes no `step`")
    if model.start_time is not None and not model.start:
        raise InputError("`start_time` is the time of `start`, which is missing")
    if model.exact and model.decimals is not None:
        raise InputError("numbers that are `exact` have no `decimals`")
    if model.table and model.table.digits and model.table.decimals is not None:
        raise InputError("the table has `digits` or `decimals`, not both")


def _scenario(scenario: Scenario, tables: Tables) -> None:
    if scenario.start and (scenario.data or scenario.subject or scenario.row):
        raise InputError("it starts from `start` or from a row of data, not both")
    if scenario.model is not None:
        pick(tables.models, scenario.model, "model")
    if scenario.data is not None:
        pick(tables.data, scenario.data, "data set")


def _baseline(baseline: Baseline) -> None:
    if baseline.method != "arima" and (idle := baseline.model_fields_set & {"order", "drift"}):
        raise InputError(f"`{min(idle)}` is for ARIMA only")
