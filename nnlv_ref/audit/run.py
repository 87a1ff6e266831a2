"""Specs in, one result out."""

import shlex
from collections import Counter
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from pathlib import Path

import numpy as np
from threadpoolctl import threadpool_limits

from nnlv_ref.audit import figures
from nnlv_ref.audit.charts import Chart
from nnlv_ref.audit.claims import Task, Watch, judge_all
from nnlv_ref.audit.datasets import DataFile, locate
from nnlv_ref.audit.entries import Entry, claim_entry, paper_entry, text_source
from nnlv_ref.audit.loading import BUNDLED, Spec, read
from nnlv_ref.audit.quantities.scenarios import scenario
from nnlv_ref.audit.reasons import MissingRowsError, NotCheckableError
from nnlv_ref.audit.study import Study
from nnlv_ref.audit.transcription import Transcription
from nnlv_ref.support.files import envelope, plain
from nnlv_ref.support.messages import InputError, blame, pick

FORMAT = "nnlv-audit/1"


@dataclass(frozen=True)
class Options:
    """The options of `nnlv audit`. `data` replaces data sets by name."""

    quick: bool = False
    claims: Sequence[str] = ()
    data: dict[str, Path] = field(default_factory=dict)
    original: bool = False
    seed: int = 0


@threadpool_limits.wrap(1)  # on matrices this small, BLAS threads only compete
@np.errstate(all="ignore")  # a diverged run is a result, and is reported as one
def audit(names: Sequence[str] = (), options: Options | None = None, watch: Watch | None = None) -> Entry:
    """Judge the claims of the specs at these paths, or of the bundled ones."""
    options = options or Options()
    specs = [read(name) for name in names or BUNDLED]
    _check_options(specs, options)
    studies = [(spec, study_of(spec, options)) for spec in specs]
    texts = {}
    for spec, study in studies:
        _note_mistakes_in_tables(spec, study)
        with spec.mistakes.noted():
            texts[spec.path] = Transcription(spec, study)
        if spec.path not in texts:
            spec.mistakes.refuse(spec.path)
    asked = [Task(*claim, spec, study) for spec, study in studies for claim in spec.claims]
    asked = [task for task in asked if task.claim.id in options.claims or not options.claims]
    skipped = [task.claim.id for task in asked if options.quick and task.claim.id in task.spec.training]
    tasks = [task for task in asked if task.claim.id not in skipped]
    judged = judge_all(tasks, specs, watch)
    if not tasks:
        raise InputError("every claim asked for trains a network, which --quick leaves out")
    claims = []
    for task in tasks:
        entry = claim_entry(judged[task.claim.id], task.spec.tables.paper.id, _command(task, options))
        claims.append(texts[task.spec.path].checked(entry, judged[task.claim.id]))

    papers = []
    charts: list[Chart] = []
    contents: dict[str, bytes] = {}
    for spec, study in studies:
        if own := [claim for claim in claims if claim["paper"] == spec.tables.paper.id]:
            with blame(spec.path):
                papers.append(paper_entry(spec, study, own) | texts[spec.path].entry(own))
                charts += [] if options.claims else _figures(spec, study)
                contents |= _contents(spec, study)
    for claim in claims:
        owners = {"paper": claim["paper"], "claim": claim["id"]}
        for chart in judged[claim["id"]].assessment.charts:
            charts.append(chart | {"name": f"{claim['id']}-{chart['name']}"} | owners)
    result = envelope(FORMAT, options.seed, contents) | {
        "quick": options.quick,
        "skipped": skipped,
        "replaced": {name: path.name for name, path in options.data.items()},
        "original": options.original,
        "unexpected": [one["id"] for one in claims if one["changed"] and not one["uses_replaced_data"]],
        "papers": papers,
        "claims": claims,
        "figures": charts,
    }
    return plain(result)


def _check_options(specs: list[Spec], options: Options) -> None:
    ids = Counter(claim.id for spec in specs for claim, _ in spec.claims)
    for kind, counts in {"paper": Counter(spec.tables.paper.id for spec in specs), "claim": ids}.items():
        if repeated := [name for name, count in counts.items() if count > 1]:
            paths = ", ".join(str(spec.path) for spec in specs)
            raise InputError(f"{paths}: {kind} id {repeated[0]} is used twice")
    for spec in specs if options.claims else []:  # a claim with a mistake has no id to ask for
        spec.mistakes.refuse(spec.path)
    for name in options.claims:
        with blame("--claim"):
            pick(ids, name, "claim")
    for name in options.data:
        with blame("--data"):
            pick([key for spec in specs for key in spec.tables.data], name, "data set")
    if options.original and not options.data:
        raise InputError("--original needs --data NAME=FILE: it says that this file is the authors' own")


def study_of(spec: Spec, options: Options) -> Study:
    """What the spec's checks may know, with any data set replaced as the options say."""
    folder = spec.path.parent
    data = dict(spec.tables.data)
    sources = {name: locate(table, folder) for name, table in data.items()}
    for name in options.data.keys() & data.keys():
        status = "original" if options.original else "rebuilt"
        data[name] = data[name].model_copy(update={"status": status, "decimals": None})
        sources[name] = DataFile(options.data[name], replaced=True)
    return Study(spec.tables.model_copy(update={"data": data}), folder, sources, options.seed)


def _note_mistakes_in_tables(spec: Spec, study: Study) -> None:
    """A mistake in a table is one even if no claim uses it."""
    for name in study.tables.models:
        with spec.mistakes.noted(), suppress(NotCheckableError):
            study.model(name)
    for name in study.tables.data:
        with spec.mistakes.noted(), suppress(NotCheckableError):
            study.with_data(name, None).dataset()
    for name, table in study.tables.scenarios.items():
        if table.model or len(study.tables.models) == 1:
            # Replaced data may lack its row.
            with spec.mistakes.noted(), suppress(NotCheckableError, MissingRowsError):
                scenario(study, name)


def _contents(spec: Spec, study: Study) -> dict[str, bytes]:
    sources = [*study.sources.values(), *study.side_files().values(), *filter(None, [text_source(spec)])]
    files = {spec.path.name: spec.content} | {s.path.name: s.content() for s in sources if not s.is_awaited}
    return {f"{spec.tables.paper.id}/{name}": content for name, content in files.items()}


def _figures(spec: Spec, study: Study) -> list[Chart]:
    paper = spec.tables.paper.id
    charts = []
    for number, figure in enumerate(spec.commentary.figures, 1):
        with blame(f"figures[{number}]"), suppress(NotCheckableError, np.linalg.LinAlgError):
            chart = figures.draw(figure, replace(study, model_name=figure.model, data_name=figure.data))
            charts.append(chart | {"name": f"{paper}-{number}-{chart['name']}", "paper": paper})
    return charts


def _command(task: Task, options: Options) -> str:
    """The command that reruns this claim alone."""
    words = ["nnlv", "audit", task.spec.name, "--claim", task.claim.id]
    data = [f"--data={name}={path}" for name, path in options.data.items() if name in task.spec.tables.data]
    words += [*data, "--original"] if data and options.original else data
    return shlex.join([*words, f"--seed={options.seed}"] if options.seed else words)
