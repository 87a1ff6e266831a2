"""Specs in, one result out."""

from collections import Counter
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from typing import Any

import numpy as np

from nnlv_ref.audit import figures
from nnlv_ref.audit.checks.base import Check
from nnlv_ref.audit.claims import Options, judge
from nnlv_ref.audit.naming import blame, pick
from nnlv_ref.audit.scope import Scope, Watch
from nnlv_ref.audit.sections import Claim
from nnlv_ref.audit.spec import BUNDLED, Spec, load
from nnlv_ref.audit.verdicts import NotCheckableError
from nnlv_ref.errors import InputError
from nnlv_ref.report.files import envelope, plain

FORMAT = "nnlv-audit/1"


def audit(
    names: Sequence[str] = (), options: Options | None = None, watch: Watch = lambda items, *_: items
) -> dict[str, Any]:
    """Judge the claims of the specs at these paths, or of the bundled ones."""
    options, specs = options or Options(), [load(name) for name in names or BUNDLED]
    _check_options(specs, options)
    papers, claims, charts, skipped, contents = [], [], [], [], {}
    for spec in specs:
        wanted = [(c, checks) for c, checks in spec.claims if not options.claims or c.id in options.claims]
        left_out = [claim.id for claim, checks in wanted if options.quick and _trains(checks)]
        skipped += left_out
        if len(left_out) == len(wanted):
            continue
        with blame(spec.path), np.errstate(all="ignore"):  # a diverged run is a result, and reported as one
            paper, judged, drawn, read = _audit_paper(
                spec, [w for w in wanted if w[0].id not in left_out], options, watch
            )
        papers.append(paper)
        claims += judged
        charts += drawn
        contents |= read
    if not claims:
        raise InputError("every claim asked for trains a network, which --quick leaves out")
    return plain(
        envelope(FORMAT, options.seed, contents)
        | {
            "quick": options.quick,
            "skipped": skipped,
            "replaced": {name: path.name for name, path in options.data.items()},
            "original": options.original,
            "unexpected": [c["id"] for c in claims if c["changed"] and not c["uses_replaced_data"]],
            "papers": papers,
            "claims": claims,
            "figures": charts,
        }
    )


def _trains(checks: dict[str, Check]) -> bool:
    return any(check.trains for check in checks.values())


def _check_options(specs: list[Spec], options: Options) -> None:
    ids = Counter(claim.id for spec in specs for claim, _ in spec.claims)
    for kind, counts in {"claim": ids, "paper": Counter(spec.inputs.paper.id for spec in specs)}.items():
        if repeated := [name for name, count in counts.items() if count > 1]:
            raise InputError(
                f"{', '.join(str(spec.path) for spec in specs)}: {kind} id {repeated[0]} is used twice"
            )
    for name in options.claims:
        with blame("--claim"):
            pick(ids, name, "claim")
    for name in options.data:
        with blame("--data"):
            pick([key for spec in specs for key in spec.inputs.data], name, "data set")
    if options.original and not options.data:
        raise InputError("--original says that the file given with --data NAME=FILE is the authors' own")


def _audit_paper(
    spec: Spec, wanted: list[tuple[Claim, dict[str, Check]]], options: Options, watch: Watch
) -> tuple[dict[str, Any], list[dict[str, Any]], list[dict[str, Any]], dict[str, bytes]]:
    paper, status = spec.inputs.paper, "original" if options.original else "rebuilt"
    files = {
        name: (options.data[name], status) if name in options.data else (spec.data_file(name), data.status)
        for name, data in spec.inputs.data.items()
    }
    scope, entries, charts = Scope(spec.inputs, files, options.seed, watch), {}, []
    for claim, checks in sorted(
        wanted, key=lambda pair: _trains(pair[1])
    ):  # mistakes surface before the long work
        with blame(f"claim {claim.id}"):
            entries[claim.id], drawn = judge(spec, claim, checks, replace(scope, touched=set()), options)
        charts += [chart | {"name": f"{claim.id}-{chart['name']}"} for chart in drawn]
    claims, overview = [entries[claim.id] for claim, _ in wanted], []
    for number, figure in enumerate(() if options.claims else spec.figures, 1):
        with blame(f"figures[{number}]"), suppress(NotCheckableError):
            chart = figures.draw(figure, replace(scope, model=figure.model, data=figure.data))
            overview.append(chart | {"name": f"{paper.id}-{number}-{chart['name']}"})

    datasets = {name: replace(scope, data=name).dataset() for name in files}
    described = [
        {
            "name": name,
            "file": dataset.path.name,
            "status": dataset.status,
            "source": "Given with --data." if name in options.data else spec.inputs.data[name].source,
            "notes": dataset.notes,
        }
        for name, dataset in datasets.items()
    ]
    summary = paper.model_dump() | {"data": described, "findings": _findings(spec, claims)}
    contents = {spec.path.name: spec.content} | {d.path.name: d.path.read_bytes() for d in datasets.values()}
    contents = {f"{paper.id}/{name}": content for name, content in contents.items()}
    return summary, claims, [chart | {"paper": paper.id} for chart in overview + charts], contents


def _findings(spec: Spec, claims: list[dict[str, Any]]) -> list[dict[str, Any]]:
    """The auditor's words, wherever the verdicts that they were written about still stand.

    This also tells each claim whether the paper's conclusion changes.
    """
    shown = []
    for name, finding in spec.findings.items():
        members = [claim for claim in claims if claim["finding"] == name]
        if members and not any(claim["changed"] or claim["uses_replaced_data"] for claim in members):
            shown.append({"id": name, **finding.model_dump(), "claims": [claim["id"] for claim in members]})
    standing = {finding["id"]: finding["conclusion"] for finding in shown}
    for claim in claims:
        claim["conclusion"] = standing.get(
            claim["finding"], "supported" if claim["verdict"] == "reproduced" else "not assessed"
        )
        claim["finding"] = claim["finding"] if claim["finding"] in standing else None
    return shown
