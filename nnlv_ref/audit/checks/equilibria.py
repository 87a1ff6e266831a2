"""Checks of numbers at an equilibrium: where it is, its eigenvalues, and an invader's rate."""

import re
from contextlib import suppress
from dataclasses import replace
from functools import partial
from typing import Literal

import numpy as np

from nnlv_ref.audit.checks.base import Check, OfDigits
from nnlv_ref.audit.evidence.comparison import compare
from nnlv_ref.audit.evidence.enclosures import outside, prove
from nnlv_ref.audit.evidence.kinds import Assessment, Enclosure, Sample, Witness
from nnlv_ref.audit.evidence.question import Proof, Question, Target
from nnlv_ref.audit.evidence.spectra import SpectrumTarget, as_complex, as_parts
from nnlv_ref.audit.intervals import NoBoundError, UnboundedError
from nnlv_ref.audit.models import Model, NumberBook, row_of
from nnlv_ref.audit.problem import Problem
from nnlv_ref.audit.quantities.equilibria import (
    ROUGHLY,
    Equilibrium,
    eigenvalues,
    faces_near,
    neighbourhood,
    on_faces,
)
from nnlv_ref.audit.quantities.scenarios import scenario
from nnlv_ref.audit.quantity import Dependencies, Quantity, choosing
from nnlv_ref.audit.reasons import NotCheckableError, show
from nnlv_ref.audit.spec.printed import DIGITS, Entry, Names, Numbers, Printed, values_of
from nnlv_ref.audit.study import Study
from nnlv_ref.support.arrays import Array
from nnlv_ref.support.errors import InputError

_COMPLEX = re.compile(rf"(?:([+-]?{DIGITS}) ?(?=[+±-]))?(\+/-|[+±-]?) ?({DIGITS}) ?[ij]", re.ASCII)
NOT_AT_REST = "whatever the rounding, the equations are not at rest at the printed point"
SAME_BRANCH = 0.25  # relative: further than this, a printed point may belong to an equilibrium that we lack


class AtEquilibrium(Check):
    """The equilibrium is the one with the species `present`, `near` a point, or where a `scenario` ends.

    By default all species are present.
    """

    present: Names | None = None
    near: list[float | str] | None = None
    scenario: str | None = None

    def picked(self, study: Study) -> Equilibrium | None:
        """The equilibrium, if the claim says which."""
        says_which = self.present is not None or self.near or self.scenario is not None
        return self.equilibrium(study) if says_which else None

    def equilibrium(self, study: Study, printed: list[Printed] | None = None) -> Equilibrium:
        """`printed` is the paper's own point, where the claim gives it."""
        if self.scenario is not None:
            if self.present is not None or self.near:
                raise InputError("`scenario` picks the equilibrium, so `present` and `near` cannot")
            return scenario(study, self.scenario).end()
        faces = [tuple(sorted(set(study.indices(self.present))))]
        near = None
        if self.near:
            near = self.rough_point(study)
            return _near(
                on_faces(study.model(), faces_near(near) if self.present is None else faces, near), near
            )
        if printed:
            near = values_of(printed)
            if self.present is None:
                faces.append(tuple(np.flatnonzero(near).tolist()))
        return on_faces(study.model(), list(dict.fromkeys(faces)), near)

    def rough_point(self, study: Study) -> Array:
        entries = [Entry(value=str(entry)) for entry in self.near or []]
        return values_of(study.printed(entries, len(study.species)))

    def none_near(self, study: Study) -> Assessment | None:
        """The case against any claim about an equilibrium `near` a point, if the model has none there."""
        if not self.near or self.scenario is not None:
            return None
        near = self.rough_point(study)
        if not _never_rests(study, *neighbourhood(near)):
            return None
        reason = (
            f"No equilibrium is near ({show(near)}): whatever the rounding,"
            f" the model is nowhere at rest within a factor of {ROUGHLY} of that point."
        )
        return Assessment(Sample(reason, False), Dependencies.of(study.model()), shown="no equilibrium there")


def _near(point: Equilibrium, near: Array) -> Equilibrium:
    """The nearest equilibrium, if it is the one that this rough point means."""
    low, high = neighbourhood(near)
    if not point.isolated:
        raise NotCheckableError(f"A whole line of equilibria passes ({show(near)}), so none is singled out.")
    if ((point.printed < low) | (point.printed > high) | ((point.printed == 0) & (near != 0))).any():
        raise NotCheckableError(
            f"The nearest equilibrium to ({show(near)}) that we find is ({show(point.printed)})."
            " If the claim is about that one, bring `near` closer, with 0 for an absent species."
        )
    return point


def _never_rests(study: Study, low: Array, high: Array) -> bool:
    model = study.model()
    proof = partial(_not_at_rest, model)
    return bool(
        prove(proof, study.problems(Dependencies.of(model))[0], study.loosest_digits, Target(low, high))
    )


def _not_at_rest(model: Model, problem: Problem, target: Target) -> str | None:
    """A proof that rules out every equilibrium in the target, including any that we have not found."""
    never = problem.dynamics(model.name).never_rests(target.low, target.high, model.no_inputs)
    return NOT_AT_REST if never else None


def where(point: Equilibrium) -> str:
    """A note that says which equilibrium was taken."""
    negative = ", which has a negative entry" if (point.printed < 0).any() else ""
    return f"The equilibrium is ({show(point.printed)}){negative}."


def point_question(point: Equilibrium, printed: list[Printed]) -> Question:
    """Is the printed point this equilibrium?"""

    def by_its_bounds(problem: Problem, target: Target) -> str | None:
        return outside(point.bounds(problem), target)

    def by_its_equations(problem: Problem, target: Target) -> str | None:
        with suppress(NoBoundError):
            if problem.dynamics(point.model.name).never_rests(target.low, target.high, point.v):
                return NOT_AT_REST
        if not (point.isolated and np.allclose(point.printed, values_of(printed), SAME_BRANCH, 0)):
            raise UnboundedError
        return None

    proof: Proof = by_its_bounds if point.model.is_lotka_volterra and point.isolated else by_its_equations
    labels = [(i,) for i in range(len(printed))]
    return Question(Quantity(point.point, point.dependencies), printed, proof=proof, labels=labels)


class EquilibriumPoint(AtEquilibrium, OfDigits):
    """The printed point is an equilibrium."""

    printed: Numbers

    def assess(self, study: Study) -> Assessment:
        printed = study.printed(self.printed, len(study.species))
        try:
            point = self.equilibrium(study, printed)
        except NotCheckableError:
            ends = np.transpose([number.ends(study.loosest_digits) for number in printed])
            if self.scenario is not None or not _never_rests(study, *ends):
                raise
            evidence = Enclosure(
                f"{NOT_AT_REST.capitalize()}.", details={"bound": NOT_AT_REST}, rigorous=True
            )
            texts = [number.text for number in printed]
            return Assessment(evidence, Dependencies.of(study.model()), published=texts, shown="not at rest")
        notes = [] if point.isolated else ["It is one of a whole line of equilibria."]
        if "rescaled-root" in self.explanations:
            notes.append(f"The entries of the root sum to {show(point.printed.sum())}.")
        if (point.printed < 0).any():
            notes.append(where(point))
        return self.compare(point_question(point, printed), study, notes=notes)


def complex_parts(study: Study, entries: list[Entry]) -> list[Printed]:
    """Printed eigenvalues' real parts, then their imaginary ones. A part left out is 0 to the same digit."""
    pairs = []
    for entry in study.entries(entries):
        texts: list[tuple[str | None, str | None]] = [(entry.value, None)]
        if match := _COMPLEX.fullmatch(entry.value):
            signs = "-+" if match[2] in ("±", "+/-") else [match[2]]
            texts = [(match[1], sign + match[3]) for sign in signs]
        for pair in texts:
            parts = [
                study.printed([entry.model_copy(update={"value": x})], 1)[0] if x is not None else None
                for x in pair
            ]
            given = next(part for part in parts if part)
            pairs.append([part or replace(given, text="0", value=0.0) for part in parts])
    return [pair[part] for part in (0, 1) for pair in pairs]


class Eigenvalues(AtEquilibrium, OfDigits):
    """The printed numbers are eigenvalues there, in any order. An explanation must give `at` too."""

    printed: Numbers
    at: Numbers | None = None

    def assess(self, study: Study) -> Assessment:
        n = len(study.species)
        printed = complex_parts(study, self.printed)
        if len(printed) > 2 * n:
            raise InputError(f"wrong shape: {n} species have {n} eigenvalues, not {len(printed) // 2}")
        at = study.printed(self.at, n) if self.at else None
        if refuted := self.none_near(study):
            return refuted
        point = self.equilibrium(study, at)

        def outside_discs(problem: Problem, target: Target) -> str | None:
            discs = point.discs(problem)
            wanted = as_complex((target.low + target.high) / 2)[:, None]
            apart = np.abs(wanted - discs.centres) > discs.radii + np.abs(as_complex(target.half))[:, None]
            return str(discs) if apart.all(axis=1).any() else None

        question = Question(
            Quantity(lambda problem: as_parts(point.eigenvalues(problem)), point.dependencies),
            printed,
            published=[entry.value for entry in study.entries(self.printed)],
            kind=SpectrumTarget,
            proof=outside_discs,
            also=point_question(point, at) if at else None,
        )
        is_elsewhere = at and not np.allclose(point.printed, values_of(at), SAME_BRANCH, [x.half for x in at])
        notes = [where(point), *(["The printed point `at` is far from it."] if is_elsewhere else [])]
        at_the_root = self.compare(question, study, notes=notes)
        if not at or isinstance(at_the_root.evidence, Witness):
            return at_the_root
        if not isinstance(compare(point_question(point, at), study).evidence, Witness):
            return at_the_root
        # The printed point is the root, rounded, and the authors may have put it into the Jacobian.
        there = _eigenvalues_at(point, at, study)
        rounded = compare(replace(question, quantity=there, proof=None, also=None), study)
        if isinstance(rounded.evidence, Enclosure):
            return at_the_root
        return replace(rounded, notes=[where(point), "The Jacobian is taken at the printed, rounded point."])


def printed_state(at: list[Printed], study: Study) -> Quantity:
    """A point that the paper prints, as inputs that are rounded."""
    book = NumberBook(study.tables, None)
    cells = [book.number(f"at[{name}]", number) for name, number in zip(study.species, at)]
    dependencies = Dependencies.of(study.model()) | Dependencies(book.rounded)
    return Quantity(lambda problem: row_of(cells, problem.parameters), dependencies)


def _eigenvalues_at(point: Equilibrium, at: list[Printed], study: Study) -> Quantity:
    """The eigenvalues with the printed point in place of the root. An absent species stays at exactly 0."""
    state = printed_state([x if i in point.face else Printed("0", 0, 0) for i, x in enumerate(at)], study)

    def parts(problem: Problem) -> Array:
        return as_parts(
            eigenvalues(problem.dynamics(point.model.name).jacobian(state.compute(problem), point.v))
        )

    return Quantity(parts, state.dependencies | Dependencies(numerical=True))


class Invasion(AtEquilibrium, OfDigits):
    """The printed number is the `invader`'s growth per head there while it is rare; for a map, its factor.

    By default every other species is present.
    """

    invader: str
    growth: Literal["factor", "log", "increment"] | None = None
    printed: Numbers

    def assess(self, study: Study) -> Assessment:
        i = study.index(self.invader)
        picked = self.present is not None or self.near or self.scenario is not None
        residents = [name for name in study.species if name != self.invader]
        point = (self if picked else self.model_copy(update={"present": residents})).equilibrium(study)
        if i in point.face and self.present is not None:
            raise InputError(f"the invader {self.invader} is among the species present")
        if i in point.face:
            raise NotCheckableError(f"{where(point)} {self.invader} is present there already.")

        def rate(problem: Problem) -> Array:
            found = point.invasion_rates(problem)[:, [i]]
            growth = problem.conventions.get("growth")
            return np.log(found) if growth == "log" else found - (growth == "increment")

        def by_its_bounds(problem: Problem, target: Target) -> str | None:
            return outside(point.invasion_bounds(problem, i), target)

        dependencies = point.dependencies | choosing("growth") if point.model.discrete else point.dependencies
        question = Question(Quantity(rate, dependencies), study.printed(self.printed, 1), proof=by_its_bounds)
        return self.compare(question, study, notes=[where(point)])
