"""Checks by a linear regression on the data: of coefficients, their uncertainties, and their signs."""

from contextlib import suppress
from dataclasses import replace
from typing import Literal

import numpy as np
from pydantic import Field

from nnlv_ref.audit.checks.base import OfDigits, OfRegressions, choosing_rows, p_value
from nnlv_ref.audit.evidence.kinds import Assessment, Evidence, Sample, Undecided, Witness
from nnlv_ref.audit.evidence.question import Label, Question
from nnlv_ref.audit.problem import Dependencies, choosing
from nnlv_ref.audit.quantities.regressions import LinearFit, Parameterisation, regression
from nnlv_ref.audit.reasons import NotCheckableError, show
from nnlv_ref.audit.spec.printed import Number, Numbers, Printed, Section, Words
from nnlv_ref.audit.study import Study
from nnlv_ref.identifiability import undetermined
from nnlv_ref.model import rhs, split
from nnlv_ref.support.arrays import Array
from nnlv_ref.support.messages import InputError, pick

MOVABLE = 1e-3  # of an undetermined combination of unit length
CLEAR = 2  # standard errors
DECISIVE = 5  # standard errors against a printed sign: a regression is biased, and many signs are tested


class Ridge(Section):
    """These times the squared coefficients are added to the loss."""

    r: float = Field(default=0, ge=0)
    A: float = Field(default=0, ge=0)
    B: float = Field(default=0, ge=0)


class RegressionCheck(OfRegressions, OfDigits):
    """The model's printed numbers are what `method` gives on the data; or `standard_errors` are their errors.

    `series` keeps to the equations of some species. Standard errors go row by row through [r A B], without
    the coefficients fixed at zero. With a `threshold`, the regression itself must find the model's zeros.
    `responses` names a data set that holds the log-differences themselves, a row for each row of the data.
    """

    method: Literal[
        "integral", "log-integral", "log-difference", "forward-difference", "central-difference", "midpoint"
    ]
    responses: str | None = None
    rows: str = "train"
    series: Words | None = None
    ridge: Ridge = Ridge()
    threshold: float = Field(default=0, ge=0)
    scaling: Literal["none"] | None = None
    last_fit: Literal["penalised", "unpenalised"] | None = None
    standard_errors: Numbers | None = None
    p_values: dict[str, Number] = {}
    distribution: Literal["student", "normal"] | None = None

    def assess(self, study: Study) -> Assessment:
        model = study.model()
        if self.ridge.B and not model.inputs:
            raise InputError("the ridge names B, and the model has no inputs")
        if self.responses and self.method != "log-difference":
            raise InputError('`responses` are growth rates per head, and need method = "log-difference"')
        if self.central and self.method != "central-difference":
            raise InputError('`central` is for method = "central-difference"')
        estimated = model.estimated()
        fitted = regression(replace(study, model_name=model.name), self.method)
        dependencies = fitted.dependencies | choosing_rows(study, "train") | choosing("ridge", {})
        if self.responses:
            dependencies |= Dependencies(responses=frozenset({self.responses}))
        ridge = self.ridge.model_dump()
        is_penalised = any(ridge.values())
        if self.threshold or is_penalised:  # programs differ in what such a number means
            dependencies |= choosing("scaling")
        if self.threshold and is_penalised:
            dependencies |= choosing("last_fit")
        fitted = replace(fitted, dependencies=dependencies, ridge=ridge, threshold=self.threshold)
        species = {i: study.species[i] for i in study.indices(self.series)}
        in_series = np.isin(range(len(estimated)), list(species))[:, None]
        chosen = estimated & in_series
        fitted.require_unique(study.problems(fitted.dependencies)[0], species)
        if self.standard_errors or self.p_values:
            return self.compare(self.uncertainties(study, fitted, chosen), study)

        parameters = Parameterisation(model, chosen)
        zeros = ~estimated & in_series & bool(self.threshold)

        def as_printed(table: Array) -> Array:
            return np.hstack([parameters.solve(table[:, chosen]), table[:, zeros]])

        cells = _labels(chosen)
        question = Question(
            fitted.coefficients.then(as_printed),
            parameters.printed + [Printed("0", 0.0, 0.0)] * int(zeros.sum()),
            labels=[cells[k] for k in parameters.places] + _labels(zeros) if parameters.is_plain else (),
            names=[model.short(name) for name in parameters.names] + _names(study, zeros),
        )
        return self.compare(question, study)

    def uncertainties(self, study: Study, fitted: LinearFit, chosen: Array) -> Question:
        """The standard errors of all the chosen coefficients, if they are printed, and then some p-values."""
        cells = _names(study, chosen)
        errors = fitted.standard_errors.then(lambda table: table[:, chosen])
        printed = study.printed(self.standard_errors, len(cells)) if self.standard_errors else []
        names = [f"standard error of {cell}" for cell in cells[: len(printed)]]
        if not self.p_values:
            return Question(errors, printed, labels=_labels(chosen), names=names)
        places = {cell: k for k, cell in enumerate(cells)}
        with suppress(NotCheckableError):
            if (parameters := Parameterisation(study.model(), chosen)).is_plain:
                places |= dict(zip(map(study.model().short, parameters.names), parameters.places))
        tested = [places[pick(places, name, "coefficient")] for name in self.p_values]
        p_values = fitted.p_values.then(lambda table: table[:, chosen][:, tested])
        return Question(
            errors.beside(p_values) if printed else p_values,
            printed + [p_value(study, entry) for entry in self.p_values.values()],
            names=names + [f"p-value of {name}" for name in self.p_values],
        )


def _names(study: Study, cells: Array) -> list[str]:
    """Such as "r[x]" and "A[x,y]"."""
    columns = ["r[{}]", *(f"A[{{}},{j}]" for j in study.species)]
    columns += [f"B[{{}},{k}]" for k in study.model().inputs]
    return [columns[column].replace("{}", study.species[i], 1) for i, column in np.argwhere(cells)]


def _labels(cells: Array) -> list[Label]:
    """(i) for r_i, (i, j) for A_ij, and (i, its input) for B."""
    n = len(cells)
    places: list[tuple[int | str, ...]] = [(), *((j,) for j in range(n))]
    places += [(f"input {k}",) for k in range(cells.shape[1] - n - 1)]
    return [(i, *places[column]) for i, column in np.argwhere(cells).tolist()]


class Signs(OfRegressions):
    """The data determine the signs of the model's coefficients, so that they can be interpreted."""

    def assess(self, study: Study) -> Assessment:
        model = study.model()
        printed = model.coefficients({})[0]
        estimated = model.estimated()
        fitted = regression(replace(study, model_name=model.name), "log-integral", "all")
        errors = fitted.standard_errors
        # The longest selections first, so that the order in which a spec lists them decides nothing.
        problems = study.problems(errors.dependencies)
        problems.sort(key=lambda problem: (-sum(run.end for run in problem.experiments), problem.name))
        u = np.vstack([run.u[: run.end] for run in problems[0].experiments])
        of_species = slice(0, 1 + len(printed))
        if len(loose := undetermined(u, estimated[:, of_species])):
            shown = f"{len(loose)} of {estimated.sum()} combinations undetermined"
            reason = f"The data leave {shown}. {_flip(study.species, printed[:, of_species], loose[0], u)}"
            return Assessment(Undecided(reason), fitted.dependencies, computed=len(loose), shown=shown)

        scores = np.array([fitted.coefficients.at(p) / errors.at(p) for p in problems])
        agreement = np.nan_to_num(scores * np.sign(printed))[:, estimated]
        kindest = agreement[agreement.min(axis=1).argmax()]
        supported = int((kindest > CLEAR).sum())
        reason = (
            f"In a log-integral regression, {supported} of {len(kindest)} printed signs are clear at {CLEAR}"
            f" standard errors, and for {(kindest < -CLEAR).sum()} the other sign is."
        )
        evidence: Evidence = Undecided(reason)
        if supported == len(kindest):
            evidence = Witness(reason)
        elif kindest.min() < -DECISIVE:
            reason += f" One is {-kindest.min():.0f} standard errors on the other side."
            evidence = Sample(reason, False)
        shown = f"{supported} of {len(kindest)} signs supported"
        return Assessment(evidence, errors.dependencies, computed=supported, shown=shown)


def _flip(species: list[str], printed: Array, change: Array, u: Array) -> str:
    """An example: coefficients with one sign reversed, a cross effect if possible, that fit as well."""
    i = int(np.abs(change).sum(axis=1).argmax())
    movable = np.flatnonzero(np.abs(change[i]) > MOVABLE)
    j = max(movable, key=lambda k: (k not in (0, i + 1), abs(printed[i, k])))
    other = printed - 2 * printed[i, j] / change[i, j] * change
    gap = np.nanmax(np.abs(rhs(*split(other), u) - rhs(*split(printed), u)))
    name = f"{species[j - 1]}'s effect on {species[i]}" if j else f"{species[i]}'s growth rate"
    return (
        f"With ({show(other[i])}) as the row of {species[i]}, {name} changes sign, and no derivative at the"
        f" data moves by more than {show(gap, 1)}."
    )
