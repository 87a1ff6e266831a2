"""Put generated papers before the audit. No other module here imports nnlv_ref."""

import time
import traceback
from collections.abc import Mapping, Sequence
from dataclasses import replace
from itertools import compress
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks.calibration.authors import ECOLOGY, family_and_author, generate
from benchmarks.calibration.basics import Keys
from benchmarks.calibration.fitters import FITTERS, SCIPY
from benchmarks.calibration.papers import Paper
from benchmarks.calibration.rates import FAILED, Judgement
from nnlv_ref.audit.run import Options, audit

Filters = Mapping[str, Sequence[str]]  # the wanted values of each feature, such as "author"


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


def keep(paper: Paper, judgements: Sequence[Judgement], folder: Path) -> None:
    """Write the whole paper under each way in which the audit fell short, headed by the truth."""
    notes = [f"{claim.id} is {claim.truth}; flaw: {claim.flaw}." for claim in paper.claims]
    for one in judgements:
        notes += [
            f"{one.shortfall}: {one.id} got {one.verdict}, cause {one.first_cause}.",
            *one.reason.splitlines(),
        ]
    notes.append(f"True parameters: {paper.study.system.parameters.tolist()}")
    notes.append(f"Conventions left unsaid: {[one.name for one in paper.study.author.conventions]}")
    notes.append(f"The step, if the solver has one: {paper.study.practice.step}")
    for shortfall in {str(one.shortfall) for one in judgements}:
        path = paper.write(folder / shortfall / paper.id)
        path.write_text("".join(f"# {note}\n" for note in notes) + path.read_text("utf-8"), "utf-8")


def judge(paper: Paper, filters: Filters, audit_seed: int) -> list[Judgement]:
    """The wanted claims' verdicts. The whole paper is audited, since one claim is evidence on another."""
    study = paper.study
    wanted = [admits(filters, kind=study.kind, topic=one.topic, flaw=one.flaw) for one in paper.claims]
    if not any(wanted):
        return []
    started = time.process_time()
    entries = audited(paper, audit_seed)
    seconds = (time.process_time() - started) / len(entries)
    return [
        Judgement(
            id=claim.id,
            truth=claim.truth,
            flaw=claim.flaw,
            topic=claim.topic,
            kind=study.kind,
            fitter=study.author.fitter.name,
            species=study.system.size,
            digits=study.digits,
            verdict=entry["verdict"],
            reason=entry["reason"],
            first_cause=entry["causes"][0]["id"] if entry.get("causes") else None,
            seconds=seconds,
        )
        for claim, entry in compress(zip(paper.claims, entries), wanted)
    ]


def examine(seed: int, filters: Filters, folder: Path | None = None, audit_seed: int = 0) -> list[Judgement]:
    """Judge one seed's paper, or its market paper by each fitter. Keep in `folder` those misjudged."""
    family, author = family_and_author(seed)
    if not admits(filters, family=family, author=author):
        return []
    fitters = filters.get("fitter") or [SCIPY.name]
    judgements = []
    for fitter in [SCIPY.name] if family == ECOLOGY else fitters:
        paper = generate(seed, FITTERS[fitter])
        own = judge(paper, filters, audit_seed)
        if folder:
            keep(paper, [judgement for judgement in own if judgement.shortfall], folder)
        judgements += own
    return judgements
