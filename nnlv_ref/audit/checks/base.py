"""What every check is: the keys that it takes from a claim, and the evidence that it finds."""

from abc import abstractmethod
from collections.abc import Sequence
from dataclasses import replace
from typing import ClassVar, Literal

from nnlv_ref.audit.evidence.causes import CauseId
from nnlv_ref.audit.evidence.comparison import compare
from nnlv_ref.audit.evidence.kinds import Assessment
from nnlv_ref.audit.evidence.question import Question
from nnlv_ref.audit.quantities.errors import Form
from nnlv_ref.audit.quantities.regressions import Central, Gaps
from nnlv_ref.audit.quantities.series import Prediction, Start
from nnlv_ref.audit.quantity import Dependencies, choosing
from nnlv_ref.audit.spec.printed import Entry, Printed, Section
from nnlv_ref.audit.spec.sections import Label
from nnlv_ref.audit.study import Study


class Check(Section):
    """`model` and `data` may be left out where the spec has only one. Subjects are pooled by default."""

    model: str | None = None
    data: str | None = None
    subject: Label | None = None
    trains: ClassVar[bool] = False  # whether --quick leaves it out

    @abstractmethod
    def assess(self, study: Study) -> Assessment: ...

    def named_causes(self) -> list[CauseId]:
        """The causes that this check's printed digits could establish."""
        return []


class OfDigits(Check):
    """A check of printed numbers. `explanations` names the causes that may explain them."""

    explanations: list[CauseId] = []

    def named_causes(self) -> list[CauseId]:
        return self.explanations

    def compare(self, question: Question, study: Study, notes: Sequence[str] = ()) -> Assessment:
        return replace(compare(question, study, self.explanations), notes=notes)


class OfRegressions(Check):
    """The conventions of a check that may run a linear regression."""

    central: Central | None = None
    gaps: Gaps | None = None
    variance: Literal["by-series", "likelihood"] | None = None


class OfSeries(OfRegressions):
    """The conventions of a check that may set a series against the data."""

    prediction: Prediction | None = None
    start: Start | None = None
    start_row: Literal["scored", "left-out"] | None = None
    start_fit: Literal["plain", "log"] | None = None
    scored: Literal["restored", "accumulated"] | None = None
    form: Form | None = None


def choosing_rows(study: Study, likeliest: str) -> Dependencies:
    """The convention `rows`. Its usual values differ only where the data have a split."""
    others = ("all", "train", "test") if study.data_table.splits else ()
    return choosing("rows", likeliest, *others)


def p_value(study: Study, entry: Entry) -> Printed:
    """As a number, or as a bound such as "<0.001"."""
    if not entry.value.startswith(("<", ">")):
        return study.printed([entry], 1)[0]
    bound = study.printed([Entry(value=entry.value.lstrip("<>= "))], 1)[0].value
    far_end = 0 if entry.value.startswith("<") else 1
    return Printed(entry.value, (bound + far_end) / 2, abs(bound - far_end) / 2)
