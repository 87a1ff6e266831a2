"""Judgements and papers, as the entries of audit.json."""

from typing import Any

from nnlv_ref.audit.claims import Judgement, verdict_of
from nnlv_ref.audit.errors import NotCheckableError
from nnlv_ref.audit.evidence.kinds import Assessment
from nnlv_ref.audit.loading import Spec
from nnlv_ref.audit.sources import Source
from nnlv_ref.audit.study import Study
from nnlv_ref.audit.verdicts import basis

Entry = dict[str, Any]


def _evidence(assessment: Assessment) -> Entry:
    firmness = basis(assessment.evidence, assessment.dependencies)
    details = {
        key: value
        for key, value in assessment.evidence.details.items()
        if key != "bound" or firmness == "proved"
    }
    return details | ({"basis": firmness} if firmness else {})


def claim_entry(judgement: Judgement, paper: str, command: str) -> Entry:
    """All of a claim's entry but its conclusion, which depends on the paper's other claims."""
    claim = judgement.claim
    assessment = judgement.assessment
    verdict = verdict_of(assessment)
    readings = [
        {
            "name": name,
            "verdict": verdict_of(other),
            "reason": other.evidence.reason,
            "judged": other is assessment,
        }
        for name, other in judgement.readings.items()
    ]
    return {
        "id": claim.id,
        "paper": paper,
        "where": claim.where,
        "statement": claim.statement,
        "role": claim.role,
        "headline": claim.headline,
        "check": claim.check,
        "verdict": verdict,
        "published": assessment.published,
        "computed": assessment.computed,
        "shown": assessment.shown,
        "reason": assessment.evidence.reason,
        "evidence": _evidence(assessment),
        "causes": [{"id": cause, "text": text} for cause, text in judgement.suggestions.causes],
        "causes_tried": judgement.suggestions.tried,
        "notes": [*assessment.notes, *judgement.context],
        "readings": readings if len(readings) > 1 else [],
        "expect": claim.expect,
        "changed": claim.expect not in (None, verdict) and not judgement.awaits_a_file,
        "uses_replaced_data": judgement.uses_replaced_data,
        "finding": claim.finding,
        "command": command,
    }


def _file(name: str, source: Source, status: str, words: str, notes: tuple[str, ...] = ()) -> Entry:
    return {
        "name": name,
        "file": source.path.name,
        "outside": source.outside,
        "path": str(source.path.resolve()) if source.outside else source.path.name,
        "status": status,
        "source": "Given with --data." if source.replaced else words,
        "notes": notes,
    }


def _data_notes(study: Study, name: str) -> tuple[str, ...]:
    try:
        return study.with_data(name, None).dataset().notes
    except NotCheckableError as absent:
        return (str(absent),)


def paper_entry(spec: Spec, study: Study, claims: list[Entry]) -> Entry:
    """The paper, the files that its spec reads, and its findings."""
    tables = study.tables
    files = [
        _file(name, study.sources[name], data.status or "rounded", data.source, _data_notes(study, name))
        for name, data in tables.data.items()
    ]
    files += [_file(name, source, "original", "") for name, source in study.side_files().items()]
    return tables.paper.model_dump() | {"data": files, "findings": _findings(spec, claims)}


def _findings(spec: Spec, claims: list[Entry]) -> list[Entry]:
    """The auditor's words, wherever the verdicts that they were written about still stand.

    This also records in each claim whether the paper's conclusion changes.
    """
    shown = {}
    for name, finding in spec.findings.items():
        members = [claim for claim in claims if claim["finding"] == name]
        standing = all(
            claim["expect"] in (None, claim["verdict"]) and not claim["uses_replaced_data"]
            for claim in members
        )
        if members and standing:
            shown[name] = {"id": name, **finding.model_dump(), "claims": [claim["id"] for claim in members]}
    for claim in claims:
        if claim["finding"] in shown:
            claim["conclusion"] = shown[claim["finding"]]["conclusion"]
        else:
            holds = claim["verdict"] in ("reproduced", "consistent")
            claim.update(finding=None, conclusion="supported" if holds else "not assessed")
    return list(shown.values())
