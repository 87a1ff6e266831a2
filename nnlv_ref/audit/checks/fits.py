"""Checks of a fit to the data: its errors, and by a refit its estimates and their uncertainties."""

from collections.abc import Iterable
from dataclasses import replace
from functools import partial
from typing import Annotated, Literal

import numpy as np
from pydantic import Field

from nnlv_ref.audit.checks.base import Check, OfDigits, OfSeries, choosing_rows, p_value
from nnlv_ref.audit.evidence import refits
from nnlv_ref.audit.evidence.kinds import Assessment
from nnlv_ref.audit.evidence.question import Question
from nnlv_ref.audit.problem import Dependencies, Problem, Quantity, choosing
from nnlv_ref.audit.quantities import series
from nnlv_ref.audit.quantities.regressions import regression
from nnlv_ref.audit.quantities.series import FORMS, Metric, Prediction
from nnlv_ref.audit.quantities.trajectory_fits import TrajectoryFit
from nnlv_ref.audit.reasons import NotCheckableError, listed, show
from nnlv_ref.audit.spec.printed import Names, Number, Numbers, Words
from nnlv_ref.audit.spec.sections import Factor
from nnlv_ref.audit.study import Study
from nnlv_ref.estimators import EQUATIONS
from nnlv_ref.support.arrays import Array
from nnlv_ref.support.least_squares import minimise
from nnlv_ref.support.messages import InputError, pick

SCALES = {"mape": ("plain",), "r2": ("plain", "log")}  # where fewer than all are usual
MATCHING_STEPS = 30
Ends = Annotated[list[Number], Field(min_length=2, max_length=2)]
POOR = 0.3  # of the loss of constants: an optimum that another start may beat


class Error(OfSeries, OfDigits):
    """The printed numbers are the errors of `source` (by default the model) on `series` over `rows`.

    `source` may also be a baseline, "no-change", or a regression method, whose own equations are scored.
    """

    printed: Numbers
    source: str | None = None
    series: Words | None = None
    combine: Literal["each", "mean", "pooled"] = "each"
    metric: Metric = "rmse"
    scale: Literal["plain", "log", "log10"] = "plain"
    rows: str = "all"
    parameters: int | None = Field(default=None, ge=0)

    def errors(self, study: Study, source: str, columns: list[int]) -> Quantity:
        tables = study.tables
        if source not in tables.models and self.start not in (None, "first"):
            raise InputError(f"`start` is for a model's trajectory, and the source is {source}")
        fitted = None
        if source in EQUATIONS and source not in {*tables.models, *tables.baselines}:
            if self.scale != "plain":
                raise InputError("a regression is scored on its own equations, so it takes no `scale`")
            fitted = regression(study, source)
            pair = Quantity(fitted.fitted, fitted.dependencies)
        else:
            scale = choosing("scale", *SCALES.get(self.metric, ()))
            pair = series.scored_pair(study, source, None).resting_on(scale)
        if self.metric == "rse" and self.parameters is None and not fitted:
            raise InputError("`parameters` is missing: a residual standard error needs the number fitted")

        def compute(problem: Problem) -> Array:
            observed, predicted = (part[..., columns] for part in pair.compute(problem))
            of_each = np.full(len(columns), series.parameters_a_series(study, source))
            parameters = fitted.free(problem).sum(axis=1)[columns] if fitted else of_each
            if self.combine == "pooled":
                observed, predicted = (part.reshape(len(part), -1, 1) for part in (observed, predicted))
                parameters = parameters.sum()
            counted = parameters if self.parameters is None else self.parameters
            found = series.score(self.metric, problem.conventions["form"], observed, predicted, counted)
            return found.mean(axis=1, keepdims=True) if self.combine == "mean" else found

        choices = choosing_rows(study, "all") | choosing("metric") | choosing("form", *FORMS[self.metric])
        return Quantity(compute, pair.dependencies | choices | Dependencies(misfit=self.metric != "r2"))

    def assess(self, study: Study) -> Assessment:
        pick(FORMS[self.metric], self.form or "usual", f"form of the {self.metric}")
        columns = study.indices(self.series)
        printed = study.printed(self.printed, len(columns) if self.combine == "each" else 1)
        if self.metric == "mape" and self.form != "fraction":
            printed = [number.times(100) if number.text.endswith("%") else number for number in printed]
        source = self.source or study.model().name
        baseline = study.tables.baselines.get(source)
        question = Question(
            self.errors(study, source, columns),
            printed,
            labels=[(i,) for i in columns] if self.combine == "each" else (),
            may_be_rmse=self.metric == "rmse" and self.combine != "mean",
            knows_its_unit=self.metric == "mape",
            tolerance=baseline.tolerance if baseline else 0,
        )
        found = self.compare(question, study)
        form = study.conventions(found.dependencies)["form"]
        is_idle = self.parameters is not None and self.metric != "rse" and form not in ("n-p", "adjusted")
        return replace(found, notes=[f"`parameters` plays no part in the {self.metric}."] if is_idle else [])


class Refit(Check):
    """The model's printed numbers minimise its trajectory's squared misfit, within `tolerance` of the loss.

    With `standard_errors`, `intervals` or `p_values`, by the name of an estimated number, those are checked
    instead. So is `noise`, each species' residual scale.
    """

    rows: str = "train"
    prediction: Prediction | None = None
    start: Literal["first", "fitted", "printed"] = "first"
    scored: Literal["restored", "accumulated"] | None = None
    loss: Literal["plain", "log"] = "plain"
    weights: Literal["equal", "mean", "deviation"] | dict[str, Factor] = "equal"
    fixed: Names = []
    tolerance: float | None = Field(default=None, ge=0, le=0.5)
    estimate: Literal["optimum", "posterior-mean"] = "optimum"
    standard_errors: dict[str, Number] = {}
    intervals: dict[str, Ends] = {}
    level: float = Field(default=0.95, gt=0, lt=1)
    p_values: dict[str, Number] = {}
    noise: Numbers | None = None
    start_row: Literal["scored", "left-out"] | None = None
    variance: Literal["pooled", "by-series", "likelihood"] | None = None
    distribution: Literal["student", "normal"] | None = None

    @property
    def prints_uncertainties(self) -> bool:
        return bool(self.standard_errors or self.intervals or self.p_values or self.noise)

    def dependencies(self, study: Study) -> Dependencies:
        model = study.model()
        found = study.data_dependencies() | series.run_dependencies(model) | Dependencies(optimiser=True)
        found |= Dependencies(choices={"start_fit": ()})  # here the start is fitted with the rest
        found |= choosing_rows(study, "train") | choosing("loss") | choosing("fixed", [])
        if study.data_table.accumulate:
            found |= choosing("scored", "accumulated", "restored")
        if len(study.species) > 1:
            found |= choosing("weights")
        if not self.prints_uncertainties and self.estimate == "optimum":
            return found | choosing("tolerance", refits.USUAL_TOLERANCE)
        found |= choosing("variance")
        if not model.closed_form:
            found |= choosing("start_row", "left-out", "scored")
        if self.intervals:
            found |= choosing("level", self.level)
        return found | choosing("distribution") if self.intervals or self.p_values else found

    def fit(self, study: Study, problem: Problem) -> TrajectoryFit:
        model = study.model()
        known = {model.short(name): name for name in problem.numbers}
        fixed = [known[pick(known, name, "printed parameter")] for name in self.fixed]
        fit = problem.once("fit", lambda: TrajectoryFit(problem, model, fixed))
        if not fit.own:
            raise NotCheckableError("The model has no printed number to refit.")
        if fit.observations <= len(fit.printed) or not fit.loss_of_constants > 0:
            raise NotCheckableError("These rows hold too few different values to fit.")
        return fit

    def contest(self, study: Study, problem: Problem) -> refits.Contest:
        fit = self.fit(study, problem)
        tolerance = refits.USUAL_TOLERANCE if self.tolerance is None else self.tolerance
        best = fit.minimum(fit.printed)
        if fit.model.is_lotka_volterra and not best.loss <= POOR * fit.loss_of_constants:
            best = min(best, fit.minimum(_from_regression(study, fit)), key=lambda minimum: minimum.loss)
        contest = refits.Contest(fit, problem.conventions.rounded_digits[-1], tolerance, best).improved()
        apart = fit.equation_by_equation(contest.best.parameters)
        if apart and not self.prints_uncertainties:  # a large series must not hide a small one's misfit
            rescaled = replace(contest, fit=apart, best=apart.minimum(contest.best.parameters))
            return rescaled if rescaled.excess > max(contest.excess, tolerance) else contest
        return contest

    def assess(self, study: Study) -> Assessment:
        if "level" in self.model_fields_set and not self.intervals:
            raise InputError("`level` is that of `intervals`, and there are none")
        study.indices(list(self.weights) if isinstance(self.weights, dict) else None)
        dependencies = self.dependencies(study)
        contest = _closest(self.contest(study, problem) for problem in study.problems(dependencies))
        fit = contest.fit
        found = contest.best.parameters
        own = list(fit.in_print)
        names = [fit.model.short(name) for name in own]
        shown = listed([f"{name} = {show(x)}" for name, x in zip(names, found[fit.own])])
        notes = [f"The fitted start is ({show(np.delete(found, fit.own))})."] * (len(found) > len(own))
        if fit.problem.name:
            notes.append(f"The closest reading: {fit.problem.name}.")
        if self.prints_uncertainties or self.estimate == "posterior-mean":
            return replace(self.uncertainties(study, contest), notes=[f"A refit gives {shown}.", *notes])

        question = self.of_estimates(study, fit)
        inputs = dict(zip(own, contest.printed.parameters[fit.own]))
        details = {"loss": contest.best.loss, "excess": contest.excess, "inputs": inputs}
        evidence = refits.optimality(contest, tolerance_is_stated=self.tolerance is not None)
        return Assessment(
            replace(evidence, details=details),
            dependencies,
            published=[number.text for number in question.printed],
            computed=found[fit.own],
            shown=shown,
            notes=notes,
            suggest=partial(refits.misprinted_estimates, contest),
            names=names,
            odds=partial(question.odds, [fit.problem]),
        )

    def of_estimates(self, study: Study, fit: TrajectoryFit) -> Question:
        """Are the printed estimates near the optimum? A rough answer tells conventions apart."""

        def roughly(problem: Problem) -> Array:
            other = self.fit(study, problem)
            by_name = dict(zip(other.unknowns, other.rough_minimum))
            return np.array([[by_name.get(name, np.nan) for name in fit.in_print]])

        return Question(Quantity(roughly, self.dependencies(study)), list(fit.in_print.values()))

    def uncertainties(self, study: Study, contest: refits.Contest) -> Assessment:
        """The printed uncertainties if there are any, and otherwise the printed means."""
        fit = contest.fit
        in_print = {fit.model.short(name): number for name, number in fit.in_print.items()}
        means = {} if self.prints_uncertainties else in_print
        if self.noise:
            means = dict(zip(_noises(fit), study.printed(self.noise, len(study.species))))
        ends = [end for pair in self.intervals.values() for end in pair]
        printed = study.printed([*self.standard_errors.values(), *ends])
        printed += [*(p_value(study, entry) for entry in self.p_values.values()), *means.values()]

        def read(fit: TrajectoryFit, found: refits.Estimates) -> Array:
            known = [*map(fit.model.short, fit.unknowns), *_noises(fit)]
            columns = found.errors, found.intervals(self.level), found.p_values, found.values
            tables = self.standard_errors, self.intervals, self.p_values, means
            places = [
                [known.index(pick(known, name, "estimated parameter")) for name in names] for names in tables
            ]
            return np.concatenate([column[rows].ravel() for column, rows in zip(columns, places)])

        def roughly(problem: Problem) -> Array:
            other = self.fit(study, problem)
            best = contest.best.parameters if problem is fit.problem else other.rough_minimum
            return read(other, refits.estimates(other, best))[None]

        question = Question(Quantity(roughly, self.dependencies(study)), printed)
        names = [f"standard error of {name}" for name in self.standard_errors]
        names += [f"{end} limit of {name}" for name in self.intervals for end in ("lower", "upper")]
        names += [*(f"p-value of {name}" for name in self.p_values), *means]
        computed = question.quantity.at(fit.problem)
        optimum = self.of_estimates(study, fit)  # conventions that give the uncertainties must give it too
        both = Question(question.quantity.beside(optimum.quantity), [*printed, *optimum.printed])
        return Assessment(
            refits.uncertainty(question, partial(read, fit), contest, self.estimate == "posterior-mean"),
            question.quantity.dependencies,
            published=[number.text for number in printed],
            computed=computed,
            shown=show(computed, 4),
            names=names,
            odds=partial(both.odds, [fit.problem]),
        )


def _noises(fit: TrajectoryFit) -> list[str]:
    return [f"noise[{name}]" for name in fit.problem.species]


def _closest(contests: Iterable[refits.Contest]) -> refits.Contest:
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
    linear = regression(replace(study, model_name=model.name), "log-integral").coefficients.at(fit.problem)
    own = [k for k in fit.own if fit.unknowns[k] in model.numbers]
    names = [fit.unknowns[k] for k in own]

    def misses(values: Array) -> Array:
        rows = values.reshape(-1, len(names))
        found = model.coefficients(dict(zip(names, rows.T)))
        return np.nan_to_num(found - linear).reshape(*values.shape[:-1], -1)

    guess = fit.printed.copy()
    guess[own] = minimise(misses, guess[own], MATCHING_STEPS).parameters
    return guess
