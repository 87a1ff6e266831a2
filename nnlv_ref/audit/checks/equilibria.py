"""Checks of numbers at an equilibrium: where it is, its eigenvalues, an invader's rate and amplitudes."""

import re
from contextlib import suppress
from dataclasses import replace
from itertools import product
from typing import Literal

import numpy as np

from nnlv_ref.audit.checks.base import AtEquilibrium, OfDigits, never_rests, where
from nnlv_ref.audit.evidence.comparison import compare
from nnlv_ref.audit.evidence.enclosures import outside
from nnlv_ref.audit.evidence.kinds import Assessment, Enclosure, Undecided, Witness
from nnlv_ref.audit.evidence.question import Question, SpectrumTarget, Target, as_complex, as_parts
from nnlv_ref.audit.intervals import NoBoundError, UnboundedError
from nnlv_ref.audit.models import NumberBook, row_of
from nnlv_ref.audit.problem import Dependencies, Problem, Quantity, choosing
from nnlv_ref.audit.quantities import equilibria
from nnlv_ref.audit.quantities.equilibria import RestPoint
from nnlv_ref.audit.reasons import NotCheckableError, show
from nnlv_ref.audit.spec.printed import DIGITS, Entry, Numbers, Printed, values_of
from nnlv_ref.audit.study import Study
from nnlv_ref.support.arrays import Array
from nnlv_ref.support.messages import InputError

_COMPLEX = re.compile(rf"(?:([+-]?{DIGITS}) ?(?=[+±-]))?(\+/-|[+±-]?) ?({DIGITS}) ?[ij]", re.ASCII)
NOT_AT_REST = "whatever the rounding, the equations are not at rest at the printed point"
SAME_BRANCH = 0.25  # relative: further than this, a printed point may belong to an equilibrium that we lack
MOST_SPECIES = 10  # without a start, there are 2^n choices of sign


def point_question(point: RestPoint, printed: list[Printed]) -> Question:
    """Is the printed point this equilibrium?"""

    def proof(problem: Problem, target: Target) -> str | None:
        if point.model.is_lotka_volterra and point.isolated:
            return outside(point.bounds(problem), target)
        with suppress(NoBoundError):
            if problem.dynamics(point.model.name).never_rests(target.low, target.high, point.v):
                return NOT_AT_REST
        if not (point.isolated and np.allclose(point.printed, values_of(printed), SAME_BRANCH, 0)):
            raise UnboundedError
        return None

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
            if self.scenario is not None or not never_rests(study, *ends):
                raise
            reason = f"{NOT_AT_REST.capitalize()}."
            evidence = Enclosure(reason, details={"bound": NOT_AT_REST}, rigorous=True)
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
    return Quantity(lambda problem: row_of(cells, problem), dependencies)


def _eigenvalues_at(point: RestPoint, at: list[Printed], study: Study) -> Quantity:
    """The eigenvalues with the printed point in place of the root. An absent species stays at exactly 0."""
    state = printed_state([x if i in point.face else Printed("0", 0, 0) for i, x in enumerate(at)], study)

    def parts(problem: Problem) -> Array:
        jacobian = problem.dynamics(point.model.name).jacobian(state.compute(problem), point.v)
        return as_parts(equilibria.eigenvalues(jacobian))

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
        residents = [name for name in study.species if name != self.invader]
        point = self.picked(study) or self.model_copy(update={"present": residents}).equilibrium(study)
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


class Amplitudes(OfDigits):
    """The printed numbers are the start's coordinates on unit eigenvectors, lowest eigenvalue first.

    `at` is the point at which the paper linearises; by default, the root. An eigenvector's sign is free.
    """

    printed: Numbers
    at: Numbers | None = None
    eigenvectors: Literal["unit"] | None = None

    def assess(self, study: Study) -> Assessment:
        printed = study.printed(self.printed, len(study.species))
        model = study.model()
        if self.at:
            point = printed_state(study.printed(self.at, len(study.species)), study)
        else:
            root = equilibria.interior(model, len(study.species))
            point = Quantity(root.point, root.dependencies)

        def modes(problem: Problem) -> Array:
            """Unit eigenvectors as columns (m, n, n), or NaN where some are complex."""
            jacobian = problem.dynamics(model.name).jacobian(point.compute(problem), model.no_inputs)
            values, vectors = np.linalg.eig(np.nan_to_num(jacobian))
            ordered = np.take_along_axis(vectors.real, np.argsort(values.real)[:, None], -1)
            usable = np.all(values.imag == 0, axis=1) & np.all(np.isfinite(jacobian), axis=(1, 2))
            return np.where(usable[:, None, None], ordered, np.nan)

        as_printed = study.problems(point.dependencies)[0]
        if np.isnan(modes(as_printed)).any():
            raise NotCheckableError(
                "Some eigenvalues are complex, so amplitudes depend on a phase that is not printed."
            )
        if (start := model.printed_start) is None:
            return _implied_start(point.at(as_printed), modes(as_printed)[0], printed, study)

        def coordinates(problem: Problem) -> Array:
            deviation = start.at(problem) - point.compute(problem)
            vectors = modes(problem)
            found = (np.linalg.pinv(np.nan_to_num(vectors)) @ deviation[..., None])[..., 0]
            return np.where(np.isnan(vectors[:, 0]), np.nan, np.copysign(found, values_of(printed)))

        dependencies = point.dependencies | Dependencies(start.numbers, numerical=True)
        dependencies |= choosing("eigenvectors")
        return self.compare(Question(Quantity(coordinates, dependencies), printed), study)


def _implied_start(point: Array, vectors: Array, printed: list[Printed], study: Study) -> Assessment:
    """With no start to check against, show the one that the amplitudes imply."""
    texts = [number.text for number in printed]
    unchecked = Assessment(Undecided("The starting state is not printed."), published=texts)
    if len(point) > MOST_SPECIES:
        return unchecked
    signs = np.array(list(product([1, -1], repeat=len(point))))
    starts = point + (signs * values_of(printed)) @ vectors.T
    starts = starts[(starts > 0).all(axis=1)]
    if not len(starts):
        return replace(unchecked, notes=["No choice of signs makes these amplitudes a positive state."])
    start = starts[np.abs(starts.sum(axis=1) - point.sum()).argmin()]
    shown, total = show(start, 3), show(start.sum(), 4)
    notes = [f"Of the positive starts that the signs allow, ({shown}) best keeps the total: {total}."]
    if study.data_name or len(study.tables.data) == 1:
        runs = [run for selection in study.selections() for run in selection.experiments]
        rows = {label: row for run in runs for label, row in zip(run.labels, run.u)}
        gaps = np.nan_to_num(np.abs(np.array([*rows.values()]) - start).max(axis=1), nan=np.inf)
        nearest = list(rows)[gaps.argmin()]
        notes.append(f"The nearest row of the data is {nearest}, within {show(gaps.min(), 2)}.")
    return replace(unchecked, computed=start, shown=f"they imply the start ({shown})", notes=notes)
