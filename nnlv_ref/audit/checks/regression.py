"""The check that a linear regression on the data gives the printed coefficients, or their standard errors."""

from dataclasses import replace
from itertools import product
from typing import Literal, get_args

import numpy as np
from pydantic import Field

from nnlv_ref.audit.checks.base import Check, OfDigits
from nnlv_ref.audit.evidence.comparison import compare
from nnlv_ref.audit.evidence.kinds import Assessment
from nnlv_ref.audit.evidence.question import Label, Question
from nnlv_ref.audit.quantities.central_differences import Central
from nnlv_ref.audit.quantities.parameterisations import Parameterisation
from nnlv_ref.audit.quantities.regressions import Gaps, regression
from nnlv_ref.audit.spec.printed import Numbers, Printed, Section, Words
from nnlv_ref.audit.study import Study
from nnlv_ref.support.arrays import Array
from nnlv_ref.support.errors import InputError


class Ridge(Section):
    """These times the squared coefficients are added to the loss."""

    r: float = Field(default=0, ge=0)
    A: float = Field(default=0, ge=0)
    B: float = Field(default=0, ge=0)


class Regression(OfDigits):
    """The model's printed numbers are what `method` gives on the data; or `standard_errors` are their errors.

    `series` keeps to the equations of some species. Standard errors go row by row through [r A B], without
    the coefficients fixed at zero. With a `threshold`, the regression itself must find the model's zeros.
    `responses` names a data set that holds the log-differences themselves, a row for each row of the data.
    """

    method: Literal["integral", "log-integral", "log-difference", "forward-difference", "central-difference"]
    responses: str | None = None
    rows: str = "train"
    series: Words | None = None
    ridge: Ridge = Ridge()
    threshold: float = Field(default=0, ge=0)
    central: Central | None = None
    gaps: Gaps | None = None
    standard_errors: Numbers | None = None

    def ordinary_readings(self, study: Study) -> list[Check]:
        is_central = self.method == "central-difference"
        ways = get_args(Central) if is_central and not self.central else [self.central]
        drops = get_args(Gaps) if self.gaps is None and _has_gaps(study) else [self.gaps]
        return [self.model_copy(update={"central": way, "gaps": gaps}) for way, gaps in product(ways, drops)]

    def assess(self, study: Study) -> Assessment:
        model = study.model()
        if self.ridge.B and not model.inputs:
            raise InputError("the ridge names B, and the model has no inputs")
        if self.responses and self.method != "log-difference":
            raise InputError('`responses` are growth rates per head, and need method = "log-difference"')
        if self.central and self.method != "central-difference":
            raise InputError('`central` is for method = "central-difference"')
        study = replace(study, responses=self.responses)
        estimated = model.estimated()
        fitted = replace(
            regression(replace(study, model_name=model.name), self.method, self.rows),
            ridge=self.ridge.model_dump(),
            threshold=self.threshold,
            central=self.central,
            gaps=self.gaps or "equation",
            has_responses=self.responses is not None,
            estimated=np.ones_like(estimated) if self.threshold else estimated,
        )
        species = {i: study.species[i] for i in study.indices(self.series)}
        in_series = np.isin(range(len(estimated)), list(species))[:, None]
        chosen = estimated & in_series
        fitted.require_unique(study.problems(fitted.dependencies)[0], species)
        if self.standard_errors:
            printed = study.printed(self.standard_errors, int(chosen.sum()))
            errors = fitted.standard_errors.then(lambda table: table[:, chosen])
            return self.compared(Question(errors, printed, labels=_labels(chosen)), study)

        parameters = Parameterisation(model, chosen)
        zeros = ~estimated & in_series & bool(self.threshold)

        def as_printed(table: Array) -> Array:
            return np.hstack([parameters.solve(table[:, chosen]), table[:, zeros]])

        cells = _labels(chosen)
        question = Question(
            fitted.coefficients.then(as_printed),
            parameters.printed + [Printed("0", 0.0, 0.0)] * int(zeros.sum()),
            labels=[cells[k] for k in parameters.places] + _labels(zeros) if parameters.is_plain else (),
        )
        return self.compared(question, study)

    def compared(self, question: Question, study: Study) -> Assessment:
        notes = [f'The differences are taken as central = "{self.central}".'] if self.central else []
        if self.gaps:
            notes.append(f"With a missing value, its whole {self.gaps} is dropped.")
        return replace(compare(question, study, self.explanations), notes=notes)


def _has_gaps(study: Study) -> bool:
    return any(np.isnan(run.u).any() for rows in study.selections() for run in rows.experiments)


def _labels(cells: Array) -> list[Label]:
    """(i) for r_i, (i, j) for A_ij, and (i, its input) for B."""
    n = len(cells)
    places: list[tuple[int | str, ...]] = [(), *((j,) for j in range(n))]
    places += [(f"input {k}",) for k in range(cells.shape[1] - n - 1)]
    return [(i, *places[column]) for i, column in np.argwhere(cells).tolist()]
