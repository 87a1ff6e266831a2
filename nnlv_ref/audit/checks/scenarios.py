"""Checks of a run with no data: its state, its cycle's period, and its largest Lyapunov exponent."""

from dataclasses import replace
from functools import partial
from typing import Annotated, Literal

import numpy as np
from pydantic import Field

from nnlv_ref.audit.checks.base import AtEquilibrium, OfDigits, where
from nnlv_ref.audit.dynamics.solvers import Inputs
from nnlv_ref.audit.evidence.box import Box
from nnlv_ref.audit.evidence.kinds import Assessment, Evidence, Sample, Undecided
from nnlv_ref.audit.evidence.question import Question
from nnlv_ref.audit.problem import Dependencies, Problem, Quantity, choosing
from nnlv_ref.audit.quantities.long_run import exponent_at_rest, find_cycle, lyapunov_exponents, mean_periods
from nnlv_ref.audit.quantities.scenarios import Scenario, scenario
from nnlv_ref.audit.reasons import NotCheckableError, listed, show, show_ranges
from nnlv_ref.audit.spec.printed import Digits, Entry, Numbers, Printed, Words, as_list
from nnlv_ref.audit.study import Study
from nnlv_ref.support.arrays import Array
from nnlv_ref.support.messages import InputError, pick

READ_OFF_A_RUN = 0.03  # relative: how roughly a paper may time a cycle
STOPPED_SHORT = 0.01  # relative: how far from its end a paper's run may have stopped
ABOUT = 0.1  # relative: how roughly it may time an irregular one
MOST_TIMES = 500
RUNS = 24  # on the printed inputs
ROUNDINGS = 72  # further runs, each on other inputs
FINITE_RUN = 0.1  # relative: how far from its limit a paper's estimate of an exponent may be
LIKELY = 3  # standard deviations of our runs' exponents


class _OfTheLongRun(OfDigits):
    """A number may be read off a finite run, unless it is `measured` as the "limit" itself."""

    measured: Literal["limit"] | None = None
    start: Literal["first", "fitted"] | None = None  # of a scenario on data that names no row


class ScenarioState(_OfTheLongRun):
    """The printed numbers are the scenario's state at `time`, or by default where it ends.

    With a list of times, they are a table: a row for each time.
    """

    scenario: str | None = None
    time: float | Annotated[list[float], Field(min_length=1, max_length=MOST_TIMES)] | None = None
    series: Words | None = None
    combine: Literal["each", "total"] = "each"
    printed: Numbers | list[Numbers]
    scored: Literal["restored", "accumulated"] | None = None

    def states(self, study: Study, times: list[float]) -> Quantity:
        """A grey model forecasts the rise in its running totals over one row, unless `scored` says not."""
        run = scenario(study, self.scenario)
        if self.time is None:
            return run.final_state()
        totals = run.states_at(times)
        scenarios = study.tables.scenarios
        named = self.data or scenarios[pick(scenarios, self.scenario, "scenario")].data
        grey = [name for name, data in study.tables.data.items() if data.accumulate and named in (None, name)]
        if not grey:
            return totals
        gap = np.diff(study.with_data(grey[0], None).selections()[0].experiments[0].t)[-1]
        before = run.states_at(times, earlier=gap)

        def restored(problem: Problem) -> Array:
            now = totals.compute(problem)
            if problem.conventions["scored"] == "accumulated":
                return now
            then = before.compute(problem)
            return np.where(now == then, now, now - then)  # the first total is its own first value

        return Quantity(restored, totals.dependencies | choosing("scored"))

    def cells(self, study: Study, width: int) -> list[Entry]:
        """The printed numbers, row after row."""
        if any(isinstance(row, list) and len(study.entries(row)) != width for row in self.printed):
            raise InputError(f"wrong shape: `printed` needs a row for each time, of {width} numbers")
        return [entry for row in self.printed for entry in as_list(row)]

    def assess(self, study: Study) -> Assessment:
        columns = study.indices(self.series)
        each = self.combine == "each"
        times = self.time if isinstance(self.time, list) else [self.time or 0.0]
        series = [study.species[i] for i in columns] if each else ["total"]
        printed = study.printed(self.cells(study, len(series)), len(times) * len(series))

        def table(states: Array) -> Array:
            chosen = states[..., columns] if each else states[..., columns].sum(axis=-1)
            return chosen.reshape(len(states), -1)

        question = Question(
            self.states(study, times).then(table),
            printed,
            labels=[(i, f"{time:g}") for time in times for i in columns] if each else (),
            names=[f"{name} at {time:g}" for time in times for name in series] if len(times) > 1 else (),
            leeway=STOPPED_SHORT if self.time is None else 0.0,
        )
        return self.compare(question, study)


class Period(AtEquilibrium, _OfTheLongRun):
    """The printed number is the period of a `cycle`.

    That is one of "small" oscillations about the equilibrium, or the one that the model's "start" or a
    `scenario` reaches.
    """

    printed: Numbers
    cycle: Literal["small", "start"] | None = None

    def small_oscillations(self, study: Study, printed: Printed) -> Quantity:
        """The period of the turning mode which is nearest to the printed one."""
        point = self.equilibrium(study)

        def periods(problem: Problem) -> Array:
            values = point.eigenvalues(problem)
            speeds = np.angle(values) / point.model.iteration_time if point.model.discrete else values.imag
            found = 2 * np.pi / np.where(speeds > 0, speeds, np.nan)
            gaps = np.nan_to_num(np.abs(found - printed.value), nan=np.inf)
            return np.take_along_axis(found, gaps.argmin(axis=1, keepdims=True), 1)

        quantity = Quantity(periods, point.dependencies | Dependencies(numerical=True))
        if np.isnan(study.value(quantity)).any():
            raise NotCheckableError(
                f"{where(point)} No mode turns there. For a cycle elsewhere, name a `scenario`."
            )
        return quantity

    def cycles(self, study: Study, printed: Printed) -> list[str]:
        """Those that the claim may mean, if it does not say."""
        model = study.model()
        runs = ["start"] if model.printed_start else []
        runs += [name for name, run in study.tables.scenarios.items() if run.model in (None, model.name)]
        try:
            self.small_oscillations(study, printed)
        except NotCheckableError:
            return runs or ["small"]
        return ["small", *runs]

    def assess(self, study: Study) -> Assessment:
        [printed] = study.printed(self.printed, 1)
        picks_a_point = self.present is not None or bool(self.near)
        if picks_a_point + (self.scenario is not None) + (self.cycle == "start") > 1:
            raise InputError("a run's cycle takes one `scenario` or start, and neither `present` nor `near`")
        if self.scenario is not None and self.cycle is None:
            return self.of_a_run(study, scenario(study, self.scenario), printed)
        choice = Dependencies() if picks_a_point else choosing("cycle", *self.cycles(study, printed))
        cycle = study.conventions(choice).get("cycle", "small")
        if cycle == "small":
            small = Question(self.small_oscillations(study, printed), [printed])
            found = self.compare(small, study, notes=[where(self.equilibrium(study))])
        else:
            found = self.of_a_run(study, _run(study, cycle), printed)

        def of_the_cycle_chosen(problem: Problem) -> Array:
            chosen = problem.conventions.get("cycle", cycle)
            if chosen == cycle:
                return np.reshape(found.computed, (1, 1))
            run = _run(study, chosen)
            if regular := study.once((run, "cycle"), lambda: find_cycle(run)):
                return regular.periods(run.as_printed)
            return np.array([[_nearest(mean_periods(run), printed)]])

        dependencies = found.dependencies | choice
        question = Question(Quantity(of_the_cycle_chosen, dependencies), [printed])
        odds = partial(question.odds, study.problems(dependencies))
        return replace(found, dependencies=dependencies, odds=odds)

    def of_a_run(self, study: Study, run: Scenario, printed: Printed) -> Assessment:
        if regular := study.once((run, "cycle"), lambda: find_cycle(run)):
            timed = Quantity(regular.periods, run.dependencies | Dependencies(trajectory=True))
            return self.compare(Question(timed, [printed], leeway=READ_OFF_A_RUN), study)
        # An irregular cycle has no one period, so a paper's can agree with it but never be ruled out.
        means = mean_periods(run)
        shown = listed([f"{show(mean, 3)} in {study.species[i]}" for i, mean in means.items()])
        reason = f"The scenario's cycles are irregular, and last on average {shown}."
        nearest = _nearest(means, printed)
        near = Sample(f"{reason} The printed period is within {ABOUT:.0%} of one of these.", True)
        far = Undecided(f"{reason} The printed period is none of them, but may count other peaks.")
        evidence = near if abs(printed.value - nearest) <= printed.half + ABOUT * nearest else far
        return Assessment(evidence, run.dependencies, published=printed.text, computed=nearest, shown=shown)


def _run(study: Study, cycle: str) -> Scenario:
    if cycle != "start":
        return scenario(study, cycle)
    model = study.model()
    run = Scenario(model, model.start(), Inputs.constant(model.no_inputs), model.table.start_time or 0.0)
    return study.once((model, "from its start"), lambda: run)


def _nearest(means: dict[int, float], printed: Printed) -> float:
    return min(means.values(), key=lambda mean: abs(mean - printed.value))


class Lyapunov(_OfTheLongRun):
    """The printed number is the largest Lyapunov exponent along the scenario, for a unit of time."""

    scenario: str | None = None
    base: Literal["e", 2, 10] | None = None
    printed: Numbers

    def assess(self, study: Study) -> Assessment:
        [printed] = study.printed(self.printed, 1)
        run = scenario(study, self.scenario)
        if at_rest := study.once((run, "exponent at rest"), lambda: exponent_at_rest(run)):
            return self.compare(Question(_in_its_base(at_rest), [printed], leeway=FINITE_RUN), study)
        if self.explanations:
            raise InputError("the scenario does not settle, so its exponent has no digits to explain")
        natural, resolution = study.once((run, "exponents"), lambda: _exponents(run))
        mean_of_runs = Quantity(lambda _: natural[None, :RUNS].mean(axis=1, keepdims=True), run.dependencies)
        question = Question(_in_its_base(mean_of_runs), [printed])
        dependencies = question.quantity.dependencies | Dependencies(seed=True)
        [problem] = study.problems(dependencies)
        exponents = natural / _logarithm_of_base(problem)
        mean = exponents[:RUNS].mean()
        evidence = _among_runs(printed, exponents, resolution / _logarithm_of_base(problem), study)
        odds = partial(question.odds, [problem])
        return Assessment(evidence, dependencies, printed.text, mean, show(mean, 3), odds=odds)


def _logarithm_of_base(problem: Problem) -> float:
    base = problem.conventions.get("base", "e")
    return 1.0 if base == "e" else np.log(base)


def _in_its_base(natural: Quantity) -> Quantity:
    dependencies = natural.dependencies | choosing("base", "e", 2, 10)
    return Quantity(lambda problem: natural.compute(problem) / _logarithm_of_base(problem), dependencies)


def _exponents(run: Scenario) -> tuple[Array, float]:
    """Those of runs on the printed inputs and then on other roundings, and what such runs can resolve."""
    box = Box(run.as_printed, Digits(coarse=True))
    roundings = np.random.default_rng(0).uniform(box.lower, box.upper, (RUNS + ROUNDINGS, box.size))
    roundings[:RUNS] = 0
    exponents, resolution = lyapunov_exponents(run, box.at(np.tile(roundings, (2, 1))), len(roundings))
    if not np.isfinite(exponents).all():
        raise NotCheckableError("Within the rounding of its inputs, the scenario can diverge.")
    return exponents, resolution


def _among_runs(printed: Printed, exponents: Array, resolution: float, study: Study) -> Evidence:
    """Only the printed inputs can pass a number: in a chaotic model, others may give almost any exponent."""
    low, high = printed.ends(study.loosest_digits)
    mean = exponents[:RUNS].mean()
    margin = max(FINITE_RUN * abs(mean), LIKELY * resolution)
    likely = mean + np.array([[-margin, margin]])
    reach = max(margin, LIKELY * exponents[:RUNS].std(ddof=1))
    possible = np.array([[exponents.min() - reach, exponents.max() + reach]])
    reason = f"{RUNS} runs on the printed inputs give {show_ranges(likely, 3)}, allowing for their length."
    details = {"range": likely, "runs": len(exponents)}
    if high < possible.min() or low > possible.max():
        reason += f" No run, on any rounding of the inputs that we try, passes {show_ranges(possible, 3)}."
        return Sample(f"{reason} The printed value lies outside.", False, details=details)
    if high < likely.min() or low > likely.max():
        reason += f" The test is too weak: single runs on other roundings allow {show_ranges(possible, 3)}."
        return Undecided(reason, details=details)
    return Sample(f"{reason} The printed value lies inside.", True, details=details)
