"""Checks of numbers at an equilibrium: where it is, its eigenvalues, and an invader's rate."""

import re
from dataclasses import replace

import numpy as np

from nnlv_ref.audit.checks.base import Check, OfDigits
from nnlv_ref.audit.errors import NotCheckableError
from nnlv_ref.audit.evidence.comparison import compare
from nnlv_ref.audit.evidence.exclusion import Proof, outside
from nnlv_ref.audit.evidence.kinds import Assessment
from nnlv_ref.audit.evidence.question import Question
from nnlv_ref.audit.evidence.spectra import SpectrumTarget, as_complex, as_parts
from nnlv_ref.audit.evidence.targets import Target
from nnlv_ref.audit.intervals import Interval, NoBoundError, UnboundedError
from nnlv_ref.audit.problem import Problem
from nnlv_ref.audit.quantities.equilibria import Equilibrium, faces_near, on_faces
from nnlv_ref.audit.quantities.scenarios import scenario
from nnlv_ref.audit.quantity import Quantity
from nnlv_ref.audit.spec.printed import DIGITS, Entry, Names, Numbers, Printed, values_of
from nnlv_ref.audit.study import Study
from nnlv_ref.audit.words import show
from nnlv_ref.support.arrays import Array
from nnlv_ref.support.errors import InputError

_COMPLEX = re.compile(rf"(?:([+-]?{DIGITS}) ?(?=[+±-]))?(\+/-|[+±-]?) ?({DIGITS}) ?[ij]", re.ASCII)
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
        n = len(study.species)
        if self.scenario is not None:
            if self.present is not None or self.near:
                raise InputError("`scenario` picks the equilibrium, so `present` and `near` cannot")
            return scenario(study, self.scenario).end()
        faces = [tuple(sorted(set(study.indices(self.present))))]
        near = None
        if self.near:
            near = values_of(study.printed([Entry(value=str(entry)) for entry in self.near], n))
            faces = faces_near(near) if self.present is None else faces
        elif printed:
            near = values_of(printed)
            if self.present is None:
                faces.append(tuple(np.flatnonzero(near).tolist()))
        return on_faces(study.model(), list(dict.fromkeys(faces)), near)


def where(point: Equilibrium) -> str:
    """A note that says which equilibrium was taken."""
    negative = ", which has a negative entry" if (point.printed < 0).any() else ""
    return f"The equilibrium is ({show(point.printed)}){negative}."


def point_question(point: Equilibrium, printed: list[Printed]) -> Question:
    """Is the printed point this equilibrium?"""

    def by_its_bounds(problem: Problem, target: Target) -> str | None:
        return outside(point.bounds(problem), target)

    def by_its_equations(problem: Problem, target: Target) -> str | None:
        """This rules out every equilibrium, including any that we have not found."""
        state = Interval(target.low[None], target.high[None])
        try:
            drift = problem.dynamics(point.model.name).drift(state, point.v)
        except NoBoundError:
            return None
        if ((drift.low > 0) | (drift.high < 0)).any():
            return "whatever the rounding, the equations are not at rest at the printed point"
        if not np.allclose(point.printed, values_of(printed), SAME_BRANCH, 0):
            raise UnboundedError
        return None

    proof: Proof = by_its_bounds if point.model.is_lotka_volterra else by_its_equations
    labels = [(i,) for i in range(len(printed))]
    return Question(Quantity(point.point, point.dependencies), printed, proof=proof, labels=labels)


class EquilibriumPoint(AtEquilibrium, OfDigits):
    """The printed point is an equilibrium."""

    printed: Numbers

    def assess(self, study: Study) -> Assessment:
        printed = study.printed(self.printed, len(study.species))
        point = self.equilibrium(study, printed)
        notes = []
        if "rescaled-root" in self.explanations:
            notes.append(f"The entries of the root sum to {show(point.printed.sum())}.")
        if (point.printed < 0).any():
            notes.append(where(point))
        return replace(compare(point_question(point, printed), study, self.explanations), notes=notes)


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
                study.printed([entry.model_copy(update={"value": x})], 1)[0] if x else None for x in pair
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
        return replace(compare(question, study, self.explanations), notes=[where(point)])


class Invasion(AtEquilibrium, OfDigits):
    """The printed number is the `invader`'s growth per head there while it is rare; for a map, its factor.

    By default every other species is present.
    """

    invader: str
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
            return point.invasion_rates(problem)[:, [i]]

        def by_its_bounds(problem: Problem, target: Target) -> str | None:
            return outside(point.invasion_bounds(problem, i), target)

        question = Question(
            Quantity(rate, point.dependencies), study.printed(self.printed, 1), proof=by_its_bounds
        )
        return replace(compare(question, study, self.explanations), notes=[where(point)])
