"""Judging claims: each under all its readings, and those that train networks behind the rest."""

import sys
import warnings
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from nnlv_ref.audit.assumptions import as_keys, rounded_inputs
from nnlv_ref.audit.checks.base import Check, OfSeries
from nnlv_ref.audit.conventions import MEANINGS
from nnlv_ref.audit.evidence.kinds import Assessment, Suggestions, Undecided, Witness
from nnlv_ref.audit.evidence.suggestions import reconciled
from nnlv_ref.audit.inference import Trial, conclude
from nnlv_ref.audit.loading import Spec
from nnlv_ref.audit.quantities.vocabulary import calculation
from nnlv_ref.audit.reasons import MissingRowsError, NotCheckableError, span
from nnlv_ref.audit.spec.sections import Claim
from nnlv_ref.audit.study import Study
from nnlv_ref.audit.verdicts import ACCUSATIONS, favour, verdict
from nnlv_ref.support.messages import InputError, blame, pick

Watch = Callable[[Iterable[Any], str, int], Iterable[Any]]  # items, description, total

SWITCH_INTERVAL = 1e-3  # seconds. At the usual 5 ms, a training would wait longer for Python than it runs


@dataclass(frozen=True)
class Judgement:
    """`readings` holds the claim's assessment under each, and `assessment` is the one that counts."""

    claim: Claim
    readings: dict[str, Assessment]
    assessment: Assessment
    suggestions: Suggestions
    context: list[str]
    uses_replaced_data: bool


@np.errstate(all="ignore")  # each thread has its own
def judge(claim: Claim, checks: dict[str, Check], spec: Spec, study: Study) -> Judgement:
    """Assess the claim under each reading, and look for causes if the one that decides accuses it."""
    study = replace(study, establishes=lambda cause, models: _is_established(cause, models, spec, study))
    peers = list if claim.id in spec.training else partial(_trials, spec, study)

    def concluded(trial: Trial) -> Assessment:
        return study.once((trial, "concluded"), lambda: conclude(trial, peers))

    with blame(spec.places[claim.id]):
        readings = {name: concluded(_trial(check, study)) for name, check in checks.items()}
        kindest = min(readings, key=lambda name: favour(readings[name]))
        decisive = claim.reading if claim.judged == "first" else kindest
        assessment = readings[decisive]
        own = _narrowed(study, checks[decisive])
        suggestions = _suggestions(assessment)
        if suggestions.tried and assessment.dependencies.numbers:
            suggestions = reconciled(suggestions, (_suggestions(concluded(trial)) for trial in peers()))
        notes = _idle_keys(claim, checks[decisive], assessment) + _idle_parameters(spec, assessment)
        notes += _context(claim, own)
        replaced = any(_on_replaced_data(readings[name], _narrowed(study, checks[name])) for name in checks)
        return Judgement(claim, readings, assessment, suggestions, notes, replaced)


def _narrowed(study: Study, check: Check) -> Study:
    stated = check.model_dump(exclude_unset=True, exclude_none=True, include=set(MEANINGS))
    return replace(study, model_name=check.model, data_name=check.data, subject=check.subject, stated=stated)


def _has_replaced_data(study: Study) -> bool:
    return any(source.replaced for name, source in study.sources.items() if study.data_name in (None, name))


def _on_replaced_data(assessment: Assessment, study: Study) -> bool:
    """A claim that stopped short may have done so for the data's sake."""
    uses_data = assessment.dependencies.data or assessment.dependencies.row_of_data
    return _has_replaced_data(study) and (uses_data or assessment.obstacle is not None)


def _trial(check: Check, study: Study) -> Trial:
    study = _narrowed(study, check)
    if check.model is not None:
        pick(study.tables.models, check.model, "model")
    if check.data is not None:
        study.data_key()
    key = "trial", type(check), check.model_dump_json(exclude_unset=True)
    return study.once(key, lambda: Trial(partial(_assess, check), study))


def _trials(spec: Spec, study: Study) -> list[Trial]:
    """Those of all the paper's claims, whichever were asked for. One with a mistake reports it itself."""
    trials = []
    for claim, checks in spec.claims:
        with suppress(InputError):
            if claim.id not in spec.training and (trial := _trial(checks[claim.reading], study)).under({}):
                trials.append(trial)
    return trials


def _assess(check: Check, study: Study) -> Assessment:
    """The check's assessment as far as it goes, with the conventions and the inputs that it rests on."""
    try:
        if check.subject is not None:
            study.selections()
        found = check.assess(study)
        conventions = study.conventions(found.dependencies)
        dependencies = replace(found.dependencies, numbers=rounded_inputs(found.dependencies, conventions))
        has_no_value = found.computed is None and isinstance(found.evidence, Undecided)
        as_written = [] if has_no_value else list(as_keys(conventions, study.tables))
        return replace(found, dependencies=dependencies, conventions=as_written)
    except NotCheckableError as missing:
        return Assessment(Undecided(str(missing)), obstacle=missing)
    except MissingRowsError as missing:
        if not _has_replaced_data(study):
            raise
        return Assessment(Undecided(f"In the file given, {missing}."), obstacle=missing)
    except np.linalg.LinAlgError as failure:
        reason = "Our linear algebra failed: within the rounding, the system is singular or overflows."
        return Assessment(Undecided(reason), obstacle=failure)


def _suggestions(assessment: Assessment) -> Suggestions:
    """Causes are sought far from the printed inputs, where a failure of ours says nothing."""
    if verdict(assessment) in ACCUSATIONS:
        with suppress(NotCheckableError, np.linalg.LinAlgError):
            return assessment.suggest()
    return Suggestions()


def _is_established(cause: str, models: Iterable[str], spec: Spec, study: Study) -> bool:
    """Whether that cause explains the digits of some claim about one of those models."""
    every_check = (check for _, checks in spec.claims for check in checks.values())
    for found in (_trial(check, study).alone for check in every_check if cause in check.named_causes()):
        is_explained = isinstance(found.evidence, Witness) and found.evidence.cause == cause
        if is_explained and set(models) & set(found.dependencies.models):
            return True
    return False


def _idle_keys(claim: Claim, check: Check, assessment: Assessment) -> list[str]:
    """A note on each key that the claim states and its value does not rest on."""
    dependencies = assessment.dependencies
    if assessment.obstacle or check.trains or assessment.computed is None:
        return []
    used = {convention.key for convention in assessment.conventions}
    if dependencies.models or dependencies.numbers or dependencies.data or claim.context:
        used.add("model")
    if dependencies.data or claim.context:
        used |= {"data", "subject"}
    if dependencies.root or not isinstance(check, OfSeries):
        used |= {"present", "near"}
    idle = check.model_fields_set & {*MEANINGS, "data", "subject", "present", "near"} - used
    return [f"`{key}` plays no part in this claim." for key in sorted(idle)]


def _idle_parameters(spec: Spec, assessment: Assessment) -> list[str]:
    """A parameter that the spec writes only once may be the sign of a term left out."""
    models = [spec.tables.models[name] for name in assessment.dependencies.models]
    idle = [name for model in models for name in model.parameters if spec.words[name] == 1]
    return [f"No formula uses the parameter {name}: is a term missing?" for name in idle]


def _context(claim: Claim, study: Study) -> list[str]:
    """Numbers that help a reader and decide nothing."""
    notes = []
    for label, expression in claim.context.items():
        try:
            quantity, _ = calculation(study, [expression])
            found = [quantity.at(problem) for problem in study.problems(quantity.dependencies)]
            notes.append(f"{label}: {span(found, 3)}.")
        except (MissingRowsError, NotCheckableError, np.linalg.LinAlgError):
            notes.append(f"{label}: we cannot compute it here.")
    return notes


class Task(NamedTuple):
    """A claim to judge, with its check under each reading."""

    claim: Claim
    checks: dict[str, Check]
    spec: Spec
    study: Study

    @property
    def is_a_rerun(self) -> bool:
        """Whether it trains in compiled code, which leaves Python free for the other claims."""
        return any(check.trains for check in self.checks.values())


def judge_all(tasks: Sequence[Task], specs: Sequence[Spec], watch: Watch | None) -> dict[str, Judgement]:
    """Each claim's judgement. A spec's mistakes are raised together, without waiting for any training."""
    judged = {}
    slow = [task for task in tasks if task.is_a_rerun and not any(spec.mistakes.lines for spec in specs)]
    with _background(slow) as pool:
        futures = {task.claim.id: pool.submit(judge, *task) for task in slow}
        for task in (task for task in tasks if not task.is_a_rerun):
            with task.spec.mistakes.noted():
                judged[task.claim.id] = judge(*task)
        for spec in specs:
            spec.mistakes.refuse(spec.path)
        # This thread takes those not yet begun, from the far end: neighbours wait for the same trainings.
        slow.reverse()
        for task in watch(slow, "Training networks", len(slow)) if slow and watch else slow:
            future = futures[task.claim.id]
            with task.spec.mistakes.noted():
                judged[task.claim.id] = judge(*task) if future.cancel() else future.result()
    for spec in specs:
        spec.mistakes.refuse(spec.path)
    return judged


@contextmanager
def _background(tasks: Sequence[Task]) -> Iterator[ThreadPoolExecutor]:
    """A thread for these tasks, whose work ends once we leave, as after a mistake or an interrupt."""
    usual_interval = sys.getswitchinterval()
    sys.setswitchinterval(SWITCH_INTERVAL)
    pool = ThreadPoolExecutor(1)
    with warnings.catch_warnings(record=True, action="ignore"):  # threads undo each other's filters
        try:
            yield pool
        finally:
            for task in tasks:
                task.study.stopped.set()
            pool.shutdown(cancel_futures=True)
            sys.setswitchinterval(usual_interval)
