"""The check of a start's coordinates along the modes of an equilibrium."""

from itertools import product
from typing import Literal

import numpy as np

from nnlv_ref.audit.checks.base import OfDigits
from nnlv_ref.audit.checks.equilibria import printed_state
from nnlv_ref.audit.evidence.kinds import Assessment, Undecided
from nnlv_ref.audit.evidence.question import Question
from nnlv_ref.audit.problem import Problem
from nnlv_ref.audit.quantities.equilibria import interior
from nnlv_ref.audit.quantity import Dependencies, Quantity, choosing
from nnlv_ref.audit.reasons import NotCheckableError, show
from nnlv_ref.audit.spec.printed import Numbers, Printed, values_of
from nnlv_ref.audit.study import Study
from nnlv_ref.support.arrays import Array

MOST_SPECIES = 10  # without a start, there are 2^n choices of sign


class Amplitudes(OfDigits):
    """The printed numbers are the start's coordinates on unit eigenvectors, lowest eigenvalue first.

    `at` is the point at which the paper linearises; by default, the root. An eigenvector's sign is free.
    """

    printed: Numbers
    at: Numbers | None = None
    eigenvectors: Literal["unit"] | None = None

    def point(self, study: Study) -> Quantity:
        model = study.model()
        if not self.at:
            root = interior(model, len(study.species))
            return Quantity(root.point, root.dependencies)
        return printed_state(study.printed(self.at, len(study.species)), study)

    def assess(self, study: Study) -> Assessment:
        printed = study.printed(self.printed, len(study.species))
        model = study.model()
        point = self.point(study)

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
        if model.printed_start is None:
            return _implied_start(point.at(as_printed), modes(as_printed)[0], printed, study)
        start = model.printed_start

        def coordinates(problem: Problem) -> Array:
            deviation = start.at(problem.parameters) - point.compute(problem)
            vectors = modes(problem)
            found = (np.linalg.pinv(np.nan_to_num(vectors)) @ deviation[..., None])[..., 0]
            return np.where(np.isnan(vectors[:, 0]), np.nan, np.copysign(found, values_of(printed)))

        dependencies = (
            point.dependencies | Dependencies(start.numbers, numerical=True) | choosing("eigenvectors")
        )
        return self.compare(Question(Quantity(coordinates, dependencies), printed), study)


def _implied_start(point: Array, vectors: Array, printed: list[Printed], study: Study) -> Assessment:
    """With no start to check against, show the one that the amplitudes imply."""
    evidence = Undecided("The starting state is not printed.")
    texts = [number.text for number in printed]
    if len(point) > MOST_SPECIES:
        return Assessment(evidence, published=texts)
    signs = np.array(list(product([1, -1], repeat=len(point))))
    starts = point + (signs * values_of(printed)) @ vectors.T
    starts = starts[(starts > 0).all(axis=1)]
    if not len(starts):
        return Assessment(
            evidence, published=texts, notes=["No choice of signs makes these amplitudes a positive state."]
        )
    start = starts[np.abs(starts.sum(axis=1) - point.sum()).argmin()]
    total = show(start.sum(), 4)
    notes = [
        f"Of the positive starts that the signs allow, ({show(start, 3)}) best keeps the total: {total}."
    ]
    if study.data_name or len(study.tables.data) == 1:
        runs = [run for selection in study.selections() for run in selection.experiments]
        rows = {label: row for run in runs for label, row in zip(run.labels, run.u)}
        gaps = np.nan_to_num(np.abs(np.array([*rows.values()]) - start).max(axis=1), nan=np.inf)
        notes.append(
            f"The nearest row of the data is {[*rows][gaps.argmin()]}, within {show(gaps.min(), 2)}."
        )
    shown = f"they imply the start ({show(start, 3)})"
    return Assessment(evidence, published=texts, computed=start, shown=shown, notes=notes)
