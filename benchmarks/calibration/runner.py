"""Put generated papers before the audit. No other module here imports nnlv_ref."""

import time
import traceback
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks.calibration.basics import Keys
from benchmarks.calibration.papers import Claim, Paper, author_of, generate
from benchmarks.calibration.rates import FAILED, Judgement
from nnlv_ref.audit.run import Options, audit

Filters = Mapping[str, Sequence[str]]  # the wanted values of "author", "kind", "check" or "flaw"


def admits(filters: Filters, **features: str | None) -> bool:
    return all(not filters.get(name) or value in filters[name] for name, value in features.items())


def audited(paper: Paper, audit_seed: int) -> list[Keys]:
    """The audit's entry for each claim. After an exception each is audited alone, to find which raise it."""
    with TemporaryDirectory() as folder:
        try:
            result = audit([str(paper.write(Path(folder)))], Options(seed=audit_seed))
            entries = {entry["id"]: entry for entry in result["claims"]}
            return [entries[claim.id] for claim in paper.claims]
        except Exception as error:
            if len(paper.claims) == 1:
                return [
                    {"verdict": FAILED, "reason": "".join(traceback.format_exception_only(error)).strip()}
                ]
            alone = [audited(replace(paper, claims=[claim]), audit_seed)[0] for claim in paper.claims]
            if any(entry["verdict"] == FAILED for entry in alone):
                return alone
            return [{"verdict": FAILED, "reason": f"Only beside the other claims: {error!r}"}] * len(alone)


def keep(paper: Paper, claim: Claim, judgement: Judgement, folder: Path) -> None:
    """Write a spec of this claim alone, headed by the truth and by what the audit said."""
    path = replace(paper, claims=[claim]).write(folder / str(judgement.shortfall) / claim.id)
    notes = [
        f"Author: {judgement.author}; flaw: {judgement.flaw}; system: {judgement.kind}.",
        f"Verdict: {judgement.verdict}; first cause: {judgement.first_cause}.",
        *judgement.reason.splitlines(),
        f"True parameters: {paper.study.system.parameters.tolist()}",
        f"True start: {paper.study.system.start.tolist()}; {paper.study.solver}",
    ]
    path.write_text("".join(f"# {note}\n" for note in notes) + path.read_text("utf-8"), "utf-8")


def examine(seed: int, filters: Filters, folder: Path | None = None, audit_seed: int = 0) -> list[Judgement]:
    """Judge the wanted claims of one seed's paper. Keep in `folder` those where the audit falls short."""
    if not admits(filters, author=author_of(seed)):
        return []
    paper = generate(seed)
    study = paper.study
    claims = [one for one in paper.claims if admits(filters, kind=study.kind, check=one.check, flaw=one.flaw)]
    if not claims:
        return []
    started = time.process_time()
    entries = audited(replace(paper, claims=claims), audit_seed)
    seconds = (time.process_time() - started) / len(claims)
    judgements = []
    for claim, entry in zip(claims, entries):
        judgement = Judgement(
            id=claim.id,
            author=author_of(seed),
            flaw=claim.flaw,
            check=claim.check,
            kind=study.kind,
            species=study.system.size,
            digits=study.digits,
            verdict=entry["verdict"],
            reason=entry["reason"],
            first_cause=entry["causes"][0]["id"] if entry.get("causes") else None,
            seconds=seconds,
        )
        if folder and judgement.shortfall:
            keep(paper, claim, judgement, folder)
        judgements.append(judgement)
    return judgements
