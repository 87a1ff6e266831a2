"""Judgements and papers, as the entries of audit.json."""

import re
from collections.abc import Sequence
from contextlib import suppress
from itertools import repeat
from typing import Any

from nnlv_ref.audit.checks.base import Check
from nnlv_ref.audit.claims import Judgement
from nnlv_ref.audit.datasets import DataFile, locate
from nnlv_ref.audit.evidence.kinds import Assessment
from nnlv_ref.audit.loading import Spec
from nnlv_ref.audit.reasons import AwaitedFileError, NotCheckableError, sentences
from nnlv_ref.audit.spec.sections import File, ModelTable, Tables
from nnlv_ref.audit.study import Study
from nnlv_ref.audit.verdicts import basis, what_would_settle
from nnlv_ref.audit.verdicts import verdict as verdict_of

Entry = dict[str, Any]

_AS_WRITTEN = {"id", "where", "statement", "check", "role", "headline", "gist", "expect", "finding"}
_RERUN = "the outcome of the paper's method in our own implementation, from many random starts"
_SUBJECTS = {
    "value": "a value from {inputs}",
    "relation": "both sides of a comparison from {inputs}",
    "missing": "nothing, for lack of an input",
    "equilibrium": "the equilibrium of {model}",
    "eigenvalues": "the eigenvalues of the Jacobian of {model} at its equilibrium",
    "stability": "the stability of an equilibrium of {model}, from the Jacobian there",
    "invasion": "the growth of {invader} while it is rare, under {model}",
    "stable-states": "the number of equilibria of {model}, by their stability",
    "attractor": "where {model} leads from many different starts",
    "amplitudes": "the starting state that the printed amplitudes imply",
    "scenario": "the solution of {model}{start}",
    "period": "the period of {model}",
    "lyapunov": "the largest Lyapunov exponent of {model}",
    "error": "the {metric} of {source} against the data",
    "regression": "the {estimates} of the {method} regression on the data",
    "signs": "which signs of the coefficients the data determine",
    "refit": "the {estimates} of a least-squares fit of {model} to the data",
    "tableau": "the order of the Runge-Kutta method with the printed coefficients",
}
_FUNCTIONS = {  # what a formula draws on, by the functions that it calls
    "root": "the equilibrium",
    "jacobian|trace|determinant": "the Jacobian",
    "state|final|value|lowest|highest|turns": "the course over time",
    "rmse": "the RMSE",
    "estimate|stderr": "a regression",
}
_METRICS = {"r2": "R²", "sse": "sum of squared errors", "rse": "residual standard error"}
_UNCERTAINTIES = {"standard_errors": "standard errors", "intervals": "intervals", "p_values": "p-values"}


def _evidence(assessment: Assessment) -> Entry:
    firmness = basis(assessment.evidence, assessment.dependencies)
    details = dict(assessment.evidence.details)
    if firmness != "proved":
        details.pop("bound", None)
    return details | ({"basis": firmness} if firmness else {})


def claim_entry(judgement: Judgement, paper: str, command: str) -> Entry:
    """All of a claim's entry but its conclusion, which depends on the paper's other claims."""
    claim = judgement.claim
    assessment = judgement.assessment
    verdict = verdict_of(assessment)
    readings = [
        {"name": name, "verdict": verdict_of(one), "reason": one.evidence.reason, "judged": one is assessment}
        for name, one in judgement.readings.items()
    ]
    return claim.model_dump(include=_AS_WRITTEN) | {
        "paper": paper,
        "names": claim.names or list(assessment.names),
        "models": list(assessment.dependencies.models),
        "verdict": verdict,
        "published": assessment.published,
        "computed": assessment.computed,
        "shown": assessment.shown,
        "reason": sentences(assessment.evidence.reason, what_would_settle(assessment)),
        "conventions": [
            {"key": one.key, "value": one.value, "source": one.source}
            | {"text": one.text, "table": one.table, "open": one.is_open}
            for one in assessment.conventions
        ],
        "evidence": _evidence(assessment),
        "causes": [{"id": cause, "text": text} for cause, text in judgement.suggestions.causes],
        "causes_tried": judgement.suggestions.tried,
        "notes": [*assessment.notes, *judgement.context],
        "readings": readings if len(readings) > 1 else [],
        "changed": claim.expect not in (None, verdict)
        and not isinstance(assessment.obstacle, AwaitedFileError),
        "uses_replaced_data": judgement.uses_replaced_data,
        "command": command,
    }


def _file(name: str, source: DataFile, status: str, words: str) -> Entry:
    return {
        "name": name,
        "file": source.path.name,
        "outside": source.outside,
        "path": str(source.path.resolve()) if source.outside else source.path.name,
        "status": status,
        "source": "Given with --data." if source.replaced else words,
        "notes": [],
        "columns": {},
    }


def _data_notes(study: Study, name: str) -> tuple[str, ...]:
    try:
        return study.with_data(name, None).dataset().notes
    except NotCheckableError as absent:
        return (str(absent),)


def text_source(spec: Spec) -> DataFile | None:
    """The file of the paper's own text, if the spec names one."""
    name = spec.tables.paper.text
    return locate(File(file=name), spec.path.parent) if name else None


def _lotka_volterra(model: ModelTable, species: list[str], inputs: Sequence[str]) -> dict[str, str]:
    """Each species' right-hand side, with its coefficients as they are printed."""

    def term(coefficient: str, factor: str, sign: str) -> str:
        if re.search(r"[^eE][-+]|[*/]", coefficient):
            return f" {sign} ({coefficient}) {factor}"
        sign = "+" if coefficient.startswith("-") == (sign == "-") else "-"
        return f" {sign} {coefficient.lstrip('+-')} {factor}" if coefficient != "0" else ""

    sides = {}
    for name, rate, effects, responses in zip(species, model.r, model.A, model.B or repeat([])):
        terms = [term(a.value, j, "-" if model.sign == "r - Au" else "+") for a, j in zip(effects, species)]
        terms += [term(b.value, k, "+") for b, k in zip(responses, inputs)]
        sides[name] = f"{name} ({rate.value}{''.join(terms)})"
    return sides


def _model(study: Study, name: str) -> Entry:
    """A model as it was transcribed. Coefficients that are read from a file are not repeated."""
    model = study.tables.models[name]
    sides = model.formulas
    if model.r:
        with suppress(NotCheckableError):
            sides = _lotka_volterra(model, study.species, study.model(name).inputs)
    left = "next {}" if model.map else "{}(t)" if model.curves else "d {} / dt"
    start = [entry.value for entry in study.entries(model.start or [])]
    parameters = {key: entry.value for key, entry in model.parameters.items()}
    return {
        "name": name,
        "label": model.label,
        "equations": [f"{left.format(species)} = {side}" for species, side in sides.items()],
        "parameters": parameters | {f"{species} at the start": x for species, x in zip(study.species, start)},
        "file": model.table and model.table.file,
        "outside": model.outside,
    }


def _start(tables: Tables, name: str | None) -> str:
    """Where a scenario starts, as the end of a phrase."""
    scenario = tables.scenarios.get(name or next(iter(tables.scenarios), ""))
    if scenario and scenario.start:
        return f", starting from {', '.join(entry.value for entry in scenario.start)}"
    return f", starting from the observation of {scenario.row}" if scenario and scenario.row else ""


def _subject(claim: Entry, checks: dict[str, Check], tables: Tables) -> str:
    """What the claim's check computes, in a paper's terms: a phrase that reads after "We computed"."""
    judged = next((reading["name"] for reading in claim["readings"] if reading["judged"]), next(iter(checks)))
    keys = dict(checks[judged])
    models = claim["models"]
    labels = [tables.models[model].label or "the printed model" for model in models]
    model = " and ".join(dict.fromkeys(labels)) or "the printed model"
    source = keys.get("source")
    if baseline := tables.baselines.get(source or ""):
        source = baseline.label or f"the {baseline.method.replace('arima', 'ARIMA')} forecast"
    elif source and source not in tables.models:
        source = f"the {source} method"
    else:
        source = model
    metric = keys.get("metric") or "rmse"
    uncertainties = [words for key, words in _UNCERTAINTIES.items() if keys.get(key)]
    formulas = str(keys.get("expression") or keys.get("holds"))
    parts = [part for calls, part in _FUNCTIONS.items() if re.search(rf"\b({calls})\(", formulas)]
    whose = model if models else "the data"
    words = {
        "model": model,
        "inputs": f"{' and '.join(parts)} of {whose}" if parts else "the numbers in the paper",
        "source": source,
        "start": _start(tables, keys.get("scenario")),
        "metric": "mean " * (keys.get("combine") == "mean") + _METRICS.get(metric, metric.upper()),
        "estimates": " and ".join(uncertainties) or "coefficients",
    }
    return _SUBJECTS.get(claim["check"], _RERUN).format_map(keys | words)


def paper_entry(spec: Spec, study: Study, claims: list[Entry]) -> Entry:
    """The paper, its files, models and findings. This also completes the entries of its claims."""
    tables = study.tables
    files = [
        _file(name, study.sources[name], data.status or "rounded", data.source)
        | {"notes": _data_notes(study, name), "columns": data.columns}
        for name, data in tables.data.items()
    ]
    files += [_file(name, source, "original", "") for name, source in study.side_files().items()]
    if text := text_source(spec):
        files.append(_file("the paper's text", text, "text", ""))
    checks = {claim.id: readings for claim, readings in spec.claims}
    for claim in claims:
        claim["subject"] = _subject(claim, checks[claim["id"]], tables)
        claim["gist"] = claim["gist"] if _stands(claim) else ""
    left_out = checks.keys() - {claim["id"] for claim in claims}
    is_whole = left_out <= spec.training  # as with --quick
    return tables.paper.model_dump() | {
        "summary": tables.paper.summary if is_whole and all(map(_stands, claims)) else "",
        "data": files,
        "models": [_model(study, name) for name in tables.models],
        "findings": _findings(spec, claims),
    }


def _stands(claim: Entry) -> bool:
    """Whether the claim is as the auditor knew it, so that their words on it still hold."""
    is_as_expected = claim["expect"] in (None, claim["verdict"])
    return is_as_expected and not (claim["uses_replaced_data"] or claim["not_found"])


def _findings(spec: Spec, claims: list[Entry]) -> list[Entry]:
    """The auditor's words, wherever the verdicts that they were written about still stand.

    This also records in each claim whether the paper's conclusion changes.
    """
    shown = {}
    for name, finding in spec.commentary.findings.items():
        members = [claim for claim in claims if claim["finding"] == name]
        if members and all(map(_stands, members)):
            shown[name] = {"id": name, **finding.model_dump(), "claims": [claim["id"] for claim in members]}
    for claim in claims:
        if claim["finding"] in shown:
            claim["conclusion"] = shown[claim["finding"]]["conclusion"]
        else:
            holds = claim["verdict"] in ("reproduced", "consistent")
            claim.update(finding=None, conclusion="supported" if holds else "not assessed")
    return list(shown.values())
