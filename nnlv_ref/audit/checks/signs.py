"""The check that the data determine the signs of a model's coefficients."""

from dataclasses import replace

import numpy as np

from nnlv_ref.audit.checks.base import OfRegressions
from nnlv_ref.audit.evidence.kinds import Assessment, Evidence, Sample, Undecided, Witness
from nnlv_ref.audit.models import printed_values
from nnlv_ref.audit.quantities.regressions import regression
from nnlv_ref.audit.study import Study
from nnlv_ref.audit.words import show
from nnlv_ref.identifiability import undetermined
from nnlv_ref.model import rhs, split
from nnlv_ref.support.arrays import Array

MOVABLE = 1e-3  # of an undetermined combination of unit length
CLEAR = 2  # standard errors
DECISIVE = 5  # standard errors against a printed sign: a regression is biased, and many signs are tested


class Signs(OfRegressions):
    """The data determine the signs of the model's coefficients, so that they can be interpreted."""

    def assess(self, study: Study) -> Assessment:
        model = study.model()
        printed = model.coefficients(printed_values(model.numbers))[0]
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
            evidence = Sample(
                f"{reason} One is {-kindest.min():.0f} standard errors on the other side.", False
            )
        shown = f"{supported} of {len(kindest)} signs supported"
        return Assessment(evidence, fitted.dependencies, computed=supported, shown=shown)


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
