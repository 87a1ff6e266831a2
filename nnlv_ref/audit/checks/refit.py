"""The check of an iterative fit to the trajectory: its estimates, or their uncertainties."""

from collections.abc import Iterable
from dataclasses import replace
from functools import partial
from typing import Literal

import numpy as np
from pydantic import Field

from nnlv_ref.audit.checks.refit_uncertainties import OfUncertainties
from nnlv_ref.audit.errors import NotCheckableError
from nnlv_ref.audit.evidence.kinds import Assessment
from nnlv_ref.audit.evidence.misprinted_estimates import misprinted_estimates
from nnlv_ref.audit.evidence.optimality import USUAL_TOLERANCE, Contest, optimality, refit
from nnlv_ref.audit.experiments import windows
from nnlv_ref.audit.models import printed_values
from nnlv_ref.audit.problem import Problem
from nnlv_ref.audit.quantities.regressions import regression
from nnlv_ref.audit.quantities.trajectory_fits import FitStart, TrajectoryFit
from nnlv_ref.audit.quantity import Dependencies
from nnlv_ref.audit.spec.naming import pick
from nnlv_ref.audit.spec.printed import Names
from nnlv_ref.audit.spec.sections import Factor
from nnlv_ref.audit.study import Study
from nnlv_ref.audit.words import listed, show
from nnlv_ref.support.arrays import Array
from nnlv_ref.support.least_squares import minimise

MATCHING_STEPS = 30


class Refit(OfUncertainties):
    """The model's printed numbers minimise its trajectory's squared misfit, within `tolerance` of the loss.

    The trajectory starts from the "first" row, from the "printed" start, or from one that is "fitted" too.
    With `standard_errors`, `intervals` or `p_values`, those are checked instead.
    """

    start: FitStart = "first"
    loss: Literal["plain", "log"] = "plain"
    rows: str = "train"
    tolerance: float | None = Field(default=None, ge=0, le=0.5)
    fixed: Names = []
    weights: Literal["equal", "mean", "deviation"] | dict[str, Factor] = "equal"

    def assess(self, study: Study) -> Assessment:
        model = study.model()
        self.require_coherent()
        dependencies = Dependencies.of(model) | study.data_dependencies() | Dependencies(optimiser=True)
        if self.start == "printed" or (self.start == "fitted" and model.printed_start):
            dependencies |= Dependencies(model.start().numbers, printed_start=True)
        contest = _closest(self.contest(study, problem) for problem in study.problems(dependencies))
        fit = contest.fit
        found = contest.best.parameters
        names = [fit.unknowns[k] for k in fit.own]
        shown = listed([f"{model.short(name)} = {show(x)}" for name, x in zip(names, found[fit.own])])
        notes = []
        if self.start == "fitted":
            notes.append(f"The fitted start is ({show(np.delete(found, fit.own))}).")
        if fit.problem.name:
            notes.append(f"The closest reading: {fit.problem.name}.")
        if self.is_of_uncertainties:
            notes.insert(0, f"A refit gives {shown}.")
            return replace(self.uncertainties(study, contest), dependencies=dependencies, notes=notes)

        evidence = optimality(contest, study, tolerance_is_stated=self.tolerance is not None)
        inputs = dict(zip(names, contest.printed.parameters[fit.own]))
        details = {"loss": contest.best.loss, "excess": contest.excess, "inputs": inputs}
        return Assessment(
            replace(evidence, details=details),
            dependencies,
            published=[fit.numbers[name].text for name in names],
            computed=found[fit.own],
            shown=shown,
            notes=notes,
            suggest=partial(misprinted_estimates, contest, study.species),
        )

    def contest(self, study: Study, problem: Problem) -> Contest:
        model = study.model()
        by_short_name = {model.short(name): name for name in problem.numbers}
        fixed = [by_short_name[pick(by_short_name, name, "printed parameter")] for name in self.fixed]
        scales = self.scales(study, problem)
        fit = TrajectoryFit(problem, model, self.rows, self.start, self.loss == "log", scales, fixed)
        if not fit.own:
            raise NotCheckableError("The model has no printed number to refit.")
        if fit.observations <= len(fit.printed) or not fit.loss_of_constants > 0:
            raise NotCheckableError("These rows hold too few different values to fit.")
        tolerance = USUAL_TOLERANCE if self.tolerance is None else self.tolerance
        other_start = partial(_from_regression, study, fit) if model.is_lotka_volterra else None
        best = refit(fit, other_start)
        return Contest(fit, study.rounded_digits[-1], study.dataset().error, tolerance, best).improved()

    def scales(self, study: Study, problem: Problem) -> Array:
        """What each species' residuals are divided by."""
        scales = np.ones(len(study.species))
        if isinstance(self.weights, dict):
            scales[study.indices(list(self.weights))] = list(self.weights.values())
        elif self.weights != "equal":
            u = np.vstack([run.u[rows] for run, rows in windows(problem.experiments, self.rows)])
            measure = np.mean if self.weights == "mean" else np.std
            scales = measure(u, axis=0, where=np.isfinite(u))
        return np.where(scales > 0, scales, 1.0)


def _closest(contests: Iterable[Contest]) -> Contest:
    """The first that is met, which spares the later refits; or else the one that fails by least."""
    failed = []
    for contest in contests:
        if contest.is_met:
            return contest
        failed.append(contest)
    return min(failed, key=lambda contest: contest.excess)


def _from_regression(study: Study, fit: TrajectoryFit) -> Array:
    """A second start for the refit: the numbers whose coefficients come closest to a regression's."""
    model = fit.model
    fitted = regression(replace(study, model_name=model.name), "log-integral", fit.window)
    linear = fitted.coefficients.at(fit.problem)
    names = [fit.unknowns[k] for k in fit.own]

    def misses(values: Array) -> Array:
        rows = values.reshape(-1, len(names))
        found = model.coefficients(printed_values(model.numbers) | dict(zip(names, rows.T)))
        return np.nan_to_num(found - linear).reshape(*values.shape[:-1], -1)

    guess = fit.printed.copy()
    guess[fit.own] = minimise(misses, guess[fit.own], MATCHING_STEPS).parameters
    return guess
