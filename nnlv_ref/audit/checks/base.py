"""What every check is: the keys that it takes from a claim, and the evidence that it finds."""

from abc import abstractmethod
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from typing import ClassVar, Literal

import numpy as np

from nnlv_ref.audit.evidence.box import Box
from nnlv_ref.audit.evidence.causes import CauseId
from nnlv_ref.audit.evidence.comparison import compare
from nnlv_ref.audit.evidence.kinds import Assessment, Sample
from nnlv_ref.audit.evidence.question import Question
from nnlv_ref.audit.intervals import NoBoundError
from nnlv_ref.audit.problem import Dependencies, choosing
from nnlv_ref.audit.quantities import equilibria
from nnlv_ref.audit.quantities.equilibria import RestPoint
from nnlv_ref.audit.quantities.regressions import Central
from nnlv_ref.audit.quantities.scenarios import scenario
from nnlv_ref.audit.quantities.series import Form, Prediction, Start
from nnlv_ref.audit.reasons import NotCheckableError, show
from nnlv_ref.audit.spec.printed import Entry, Names, Printed, Section, values_of
from nnlv_ref.audit.spec.sections import Label
from nnlv_ref.audit.study import Study
from nnlv_ref.support.arrays import Array
from nnlv_ref.support.messages import InputError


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
    gaps: Literal["equation", "interval", "row"] | None = None  # what is dropped with a missing value
    variance: Literal["by-series", "likelihood"] | None = None


class OfSeries(OfRegressions):
    """The conventions of a check that may set a series against the data."""

    prediction: Prediction | None = None
    start: Start | None = None
    start_row: Literal["scored", "left-out"] | None = None
    start_fit: Literal["plain", "log"] | None = None
    scored: Literal["restored", "accumulated"] | None = None
    form: Form | None = None


class AtEquilibrium(Check):
    """The equilibrium is the one with the species `present`, `near` a point, or where a `scenario` ends.

    By default all species are present.
    """

    present: Names | None = None
    near: list[float | str] | None = None
    scenario: str | None = None

    def picked(self, study: Study) -> RestPoint | None:
        """The equilibrium, if the claim says which."""
        says_which = self.present is not None or self.near or self.scenario is not None
        return self.equilibrium(study) if says_which else None

    def equilibrium(self, study: Study, printed: list[Printed] | None = None) -> RestPoint:
        """`printed` is the paper's own point, where the claim gives it."""
        if self.scenario is not None:
            if self.present is not None or self.near:
                raise InputError("`scenario` picks the equilibrium, so `present` and `near` cannot")
            return scenario(study, self.scenario).end()
        faces = [tuple(sorted(set(study.indices(self.present))))]
        if self.near:
            near = self.rough_point(study)
            faces = equilibria.faces_near(near) if self.present is None else faces
            return _near(equilibria.on_faces(study.model(), faces, near), near)
        if printed and self.present is None:
            faces.append(tuple(np.flatnonzero(values_of(printed)).tolist()))
        return equilibria.on_faces(study.model(), faces, values_of(printed) if printed else None)

    def rough_point(self, study: Study) -> Array:
        entries = [Entry(value=str(entry)) for entry in self.near or []]
        return values_of(study.printed(entries, len(study.species)))

    def none_near(self, study: Study) -> Assessment | None:
        """The case against any claim about an equilibrium `near` a point, if the model has none there."""
        if not self.near or self.scenario is not None:
            return None
        near = self.rough_point(study)
        if not never_rests(study, *equilibria.neighbourhood(near)):
            return None
        reason = (
            f"No equilibrium is near ({show(near)}): whatever the rounding,"
            f" the model is nowhere at rest within a factor of {equilibria.ROUGHLY} of that point."
        )
        return Assessment(Sample(reason, False), Dependencies.of(study.model()), shown="no equilibrium there")


def _near(point: RestPoint, near: Array) -> RestPoint:
    """The nearest equilibrium, if it is the one that this rough point means."""
    low, high = equilibria.neighbourhood(near)
    if not point.isolated:
        raise NotCheckableError(f"A whole line of equilibria passes ({show(near)}), so none is singled out.")
    if ((point.printed < low) | (point.printed > high) | ((point.printed == 0) & (near != 0))).any():
        raise NotCheckableError(
            f"The nearest equilibrium to ({show(near)}) that we find is ({show(point.printed)})."
            " If the claim is about that one, bring `near` closer, with 0 for an absent species."
        )
    return point


def never_rests(study: Study, low: Array, high: Array) -> bool:
    """Whether intervals rule out every equilibrium between these states, even one that we have not found."""
    model = study.model()
    box = Box(study.problems(Dependencies.of(model))[0], study.loosest_digits)
    with suppress(NoBoundError):
        return box.on_intervals().dynamics(model.name).never_rests(low, high, model.no_inputs)
    return False


def where(point: RestPoint) -> str:
    """A note that says which equilibrium was taken."""
    negative = ", which has a negative entry" if (point.printed < 0).any() else ""
    return f"The equilibrium is ({show(point.printed)}){negative}."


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
