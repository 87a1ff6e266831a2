"""One claim's verdict: under each of its readings, and then under the one that decides."""

from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass, replace

import numpy as np

from nnlv_ref.audit.checks.base import Check
from nnlv_ref.audit.errors import AwaitedFileError, MissingRowsError, NotCheckableError
from nnlv_ref.audit.evidence.kinds import Assessment, Suggestions, Undecided, Witness
from nnlv_ref.audit.loading import Spec
from nnlv_ref.audit.quantities.vocabulary import calculation
from nnlv_ref.audit.spec.naming import pick
from nnlv_ref.audit.spec.sections import Claim, Verdict
from nnlv_ref.audit.study import Study
from nnlv_ref.audit.verdicts import ACCUSATIONS, FAVOUR, PASSES, verdict
from nnlv_ref.audit.words import show_ranges
from nnlv_ref.support.errors import blame


@dataclass(frozen=True)
class Judgement:
    """`readings` holds the claim's assessment under each, and `decisive` names the one that counts."""

    claim: Claim
    readings: dict[str, Assessment]
    decisive: str
    suggestions: Suggestions
    context: list[str]
    uses_replaced_data: bool

    @property
    def assessment(self) -> Assessment:
        return self.readings[self.decisive]

    @property
    def awaits_a_file(self) -> bool:
        return isinstance(self.assessment.obstacle, AwaitedFileError)


def verdict_of(assessment: Assessment) -> Verdict:
    return verdict(assessment.evidence, assessment.dependencies)


def _favour(assessment: Assessment) -> int:
    return FAVOUR.index(verdict_of(assessment))


def judge(claim: Claim, checks: dict[str, Check], spec: Spec, study: Study) -> Judgement:
    """Assess the claim under each reading, and look for causes if the one that decides accuses it."""
    study = replace(study, establishes=lambda cause, models: _is_established(cause, models, spec, study))
    with blame(spec.places[claim.id]):
        readings = {name: assess(check, study) for name, check in checks.items()}
        kindest = min(readings, key=lambda name: _favour(readings[name]))
        decisive = claim.reading if claim.judged == "first" else kindest
        assessment = readings[decisive]
        own = _narrowed(study, checks[decisive])
        return Judgement(
            claim,
            readings,
            decisive,
            _suggestions(assessment),
            _context(claim, own),
            any(_on_replaced_data(readings[name], _narrowed(study, check)) for name, check in checks.items()),
        )


def _narrowed(study: Study, check: Check) -> Study:
    return replace(study, model_name=check.model, data_name=check.data, subject=check.subject)


def _has_replaced_data(study: Study) -> bool:
    return any(source.replaced for name, source in study.sources.items() if study.data_name in (None, name))


def _on_replaced_data(assessment: Assessment, study: Study) -> bool:
    """A claim that stopped short may have done so for the data's sake."""
    uses_data = assessment.dependencies.data or assessment.dependencies.row_of_data
    return _has_replaced_data(study) and (uses_data or assessment.obstacle is not None)


def assess(check: Check, study: Study) -> Assessment:
    """The check's assessment under the kindest of its ordinary readings."""
    study = _narrowed(study, check)
    if check.model is not None:
        pick(study.tables.models, check.model, "model")
    if check.data is not None:
        study.data_key()
    key = "assessment", type(check), check.model_dump_json()
    return study.once(key, lambda: _as_far_as_it_goes(check, study))


def _kindest(check: Check, study: Study) -> Assessment:
    """The first ordinary reading under which the claim passes, or else the one that is least against it."""
    if check.subject is not None:
        study.selections()
    plainest, *others = check.ordinary_readings(study)
    found = [plainest.assess(study)]
    for reading in others:
        if verdict_of(found[-1]) in PASSES:
            break
        with suppress(NotCheckableError):  # a reading that lacks what it needs is not the paper's
            found.append(reading.assess(study))
    return min(found, key=_favour)


def _as_far_as_it_goes(check: Check, study: Study) -> Assessment:
    try:
        return _kindest(check, study)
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
    if verdict_of(assessment) in ACCUSATIONS:
        with suppress(NotCheckableError, np.linalg.LinAlgError):
            return assessment.suggest()
    return Suggestions()


def _is_established(cause: str, models: Iterable[str], spec: Spec, study: Study) -> bool:
    """Whether that cause explains the digits of some claim about one of those models."""
    naming_it = (
        check for _, checks in spec.claims for check in checks.values() if cause in check.named_causes()
    )
    return any(
        isinstance(found.evidence, Witness)
        and found.evidence.cause == cause
        and set(models) & set(found.dependencies.models)
        for found in (assess(check, study) for check in naming_it)
    )


def _context(claim: Claim, study: Study) -> list[str]:
    """Numbers that help a reader and decide nothing. One that these data cannot give is left out."""
    notes = []
    for label, expression in claim.context.items():
        with suppress(MissingRowsError, NotCheckableError, np.linalg.LinAlgError):
            quantity, _ = calculation(study, [expression])
            found = [quantity.at(problem) for problem in study.problems(quantity.dependencies)]
            notes.append(f"{label}: {show_ranges([(np.min(found), np.max(found))], 3)}.")
    return notes
