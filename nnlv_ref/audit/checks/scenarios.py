"""Checks of a run with no data: its state, its cycle's period, and its largest Lyapunov exponent."""

from dataclasses import replace
from typing import Literal

import numpy as np

from nnlv_ref.audit.checks.base import Check, OfDigits
from nnlv_ref.audit.checks.equilibria import AtEquilibrium, where
from nnlv_ref.audit.errors import NotCheckableError
from nnlv_ref.audit.evidence.box import Box
from nnlv_ref.audit.evidence.comparison import compare
from nnlv_ref.audit.evidence.kinds import Assessment, Evidence, Sample, Undecided
from nnlv_ref.audit.evidence.question import Question
from nnlv_ref.audit.problem import Problem
from nnlv_ref.audit.quantities.long_run import exponent_at_rest, lyapunov_exponents, mean_periods, period
from nnlv_ref.audit.quantities.scenarios import Scenario, scenario
from nnlv_ref.audit.quantity import Dependencies, Quantity
from nnlv_ref.audit.spec.naming import pick
from nnlv_ref.audit.spec.printed import Numbers, Printed, Words
from nnlv_ref.audit.study import Study
from nnlv_ref.audit.words import listed, show, show_ranges
from nnlv_ref.support.arrays import Array
from nnlv_ref.support.errors import InputError

READ_OFF_A_RUN = 0.03  # relative: how roughly a paper may time a cycle
STOPPED_SHORT = 0.01  # relative: how far from its end a paper's run may have stopped
ABOUT = 0.1  # relative: how roughly it may time an irregular one
RUNS = 24
FINITE_RUN = 0.1  # relative: how far from its limit a paper's estimate of an exponent may be
LIKELY = 3  # standard deviations of our runs' exponents
POSSIBLE = 8


class ScenarioState(OfDigits):
    """The printed numbers are the scenario's state at `time`, or by default where it ends."""

    scenario: str | None = None
    time: float | None = None
    series: Words | None = None
    combine: Literal["each", "total"] = "each"
    printed: Numbers

    def assess(self, study: Study) -> Assessment:
        columns = study.indices(self.series)
        each = self.combine == "each"
        printed = study.printed(self.printed, len(columns) if each else 1)
        run = scenario(study, self.scenario)
        state = run.final_state() if self.time is None else run.state_at(self.time)
        question = Question(
            state.then(lambda u: u[:, columns] if each else u[:, columns].sum(axis=1, keepdims=True)),
            printed,
            labels=[(i,) for i in columns] if each else (),
            leeway=STOPPED_SHORT if self.time is None else 0.0,
        )
        return compare(question, study, self.explanations)


class Period(AtEquilibrium, OfDigits):
    """The printed number is the period of the cycle that the `scenario` reaches.

    With no scenario, it is that of small oscillations about the equilibrium, or else of any scenario's.
    """

    printed: Numbers

    def ordinary_readings(self, study: Study) -> list[Check]:
        if self.scenario is not None or self.present is not None or self.near:
            return [self]
        model = pick(study.tables.models, study.model_name, "model")
        own = [name for name, run in study.tables.scenarios.items() if run.model in (None, model)]
        return [self, *(self.model_copy(update={"scenario": name}) for name in own)]

    def assess(self, study: Study) -> Assessment:
        printed = study.printed(self.printed, 1)
        if self.scenario is not None:
            if self.present is not None or self.near:
                raise InputError("a scenario's cycle takes neither `present` nor `near`")
            run = scenario(study, self.scenario)
            if timed := period(run):
                return compare(Question(timed, printed, leeway=READ_OFF_A_RUN), study, self.explanations)
            return _of_an_irregular_cycle(printed[0], run, study)
        point = self.equilibrium(study)

        def periods(problem: Problem) -> Array:
            """That of the turning mode which is nearest to the printed period."""
            values = point.eigenvalues(problem)
            speeds = np.angle(values) / (point.model.step or 1) if point.model.discrete else values.imag
            found = 2 * np.pi / np.where(speeds > 0, speeds, np.nan)
            gaps = np.nan_to_num(np.abs(found - printed[0].value), nan=np.inf)
            return np.take_along_axis(found, gaps.argmin(axis=1, keepdims=True), 1)

        quantity = Quantity(periods, point.dependencies | Dependencies(numerical=True))
        if np.isnan(quantity.at(study.problems(quantity.dependencies)[0])).any():
            reason = f"{where(point)} No mode turns there. For a cycle elsewhere, name a `scenario`."
            return Assessment(Undecided(reason))
        notes = [where(point), "The period is that of small oscillations about it."]
        return replace(compare(Question(quantity, printed), study, self.explanations), notes=notes)


def _of_an_irregular_cycle(printed: Printed, run: Scenario, study: Study) -> Assessment:
    """Such a cycle has no one period, so a paper's can agree with it but never be ruled out."""
    means = mean_periods(run)
    shown = listed([f"{show(mean, 3)} in {study.species[i]}" for i, mean in means.items()])
    reason = f"The scenario's cycles are irregular, and last on average {shown}."
    nearest = min(means.values(), key=lambda mean: abs(mean - printed.value))
    evidence: Evidence = Undecided(
        f"{reason} The printed period is none of these, but may count other peaks."
    )
    if abs(printed.value - nearest) <= printed.half + ABOUT * nearest:
        evidence = Sample(f"{reason} The printed period is within {ABOUT:.0%} of one of these.", True)
    return Assessment(evidence, run.dependencies, published=printed.text, computed=nearest, shown=shown)


class Lyapunov(OfDigits):
    """The printed number is the largest Lyapunov exponent along the scenario, for a unit of time."""

    scenario: str | None = None
    printed: Numbers

    def assess(self, study: Study) -> Assessment:
        [printed] = study.printed(self.printed, 1)
        run = scenario(study, self.scenario)
        if at_rest := exponent_at_rest(run):
            return compare(Question(at_rest, [printed], leeway=FINITE_RUN), study, self.explanations)
        if self.explanations:
            raise InputError("the scenario does not settle, so its exponent has no digits to explain")
        box = Box(run.as_printed(), study.rounded_digits[-1])
        roundings = np.random.default_rng(study.seed).uniform(box.lower, box.upper, (RUNS, box.size))
        exponents, resolution = lyapunov_exponents(run, box.at(np.tile(roundings, (2, 1))), RUNS, study.seed)
        if not np.isfinite(exponents).all():
            raise NotCheckableError("Within the rounding of its inputs, the scenario can diverge.")
        mean = exponents.mean()
        evidence = _among_runs(printed, mean, max(exponents.std(ddof=1), resolution), study)
        dependencies = run.dependencies | Dependencies(seed=True)
        return Assessment(evidence, dependencies, published=printed.text, computed=mean, shown=show(mean, 3))


def _among_runs(printed: Printed, mean: float, deviation: float, study: Study) -> Evidence:
    low, high = printed.ends(study.loosest_digits)
    gap = max(low - mean, mean - high)
    ranges = mean + LIKELY * deviation * np.array([[-1, 1]])
    reason = f"{RUNS} runs, over the attractor and the inputs' rounding, give {show_ranges(ranges, 3)}."
    details = {"range": ranges, "runs": RUNS}
    if gap > POSSIBLE * deviation + FINITE_RUN * abs(mean):
        return Sample(f"{reason} The printed value lies outside.", False, details=details)
    if gap > LIKELY * deviation:
        return Undecided(f"{reason} The printed value is outside, but too near to rule out.", details=details)
    if ranges.prod() < 0 and printed.value:
        return Undecided(f"{reason} That is too wide to test the printed value.", details=details)
    return Sample(f"{reason} The printed value lies inside.", True, details=details)
