"""Which conventions could move a quantity, and whether each is stated, inferred or assumed.

This is the only place that decides it. A quantity can read no convention that is not derived here.
"""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from nnlv_ref.audit.conventions import ANY, COMPLETE, DIGITS, MEANINGS, Convention, Conventions, Source
from nnlv_ref.audit.dynamics.solvers import Solver, are_whole, round_steps
from nnlv_ref.audit.models import Model
from nnlv_ref.audit.problem import Dependencies, Experiment
from nnlv_ref.audit.spec.printed import Printed
from nnlv_ref.audit.spec.sections import Tables
from nnlv_ref.support.arrays import Array
from nnlv_ref.support.messages import number

FIRST_CALENDAR_YEAR = 1000
FIRST_ROW = "first row"  # as the time of a printed start
STEPS_A_ROW = (1, 2, 3, 4, 5, 10, 20)
FINEST_ROUND_STEP = 0.09  # of the shortest gap between rows
COARSE_RK4_STEPS = 2  # finer ones are within an adaptive solver's tolerance


@dataclass(frozen=True)
class Assumptions:
    """`stated` are the claim's own keys, and `inferred` the values to take, by name, in place of ours."""

    tables: Tables
    stated: Mapping[str, Any]
    inferred: Mapping[str, Any]
    experiments: Sequence[Experiment]

    def behind(self, dependencies: Dependencies) -> Conventions:
        """Every convention that could move a quantity with these dependencies."""
        own = self._of_the_claim(dependencies)
        found: list[Convention] = []
        for model in dependencies.models.values():
            if dependencies.solver or dependencies.trajectory:
                found += self._of_a_run(model, dependencies, _uses_printed_start(dependencies, own))
            if dependencies.basins:
                found.append(self._domain(model))
        for name in sorted(dependencies.baselines):
            found += self._of_a_baseline(name)
        return Conventions({**own.members, **{one.name: one for one in found}, DIGITS: self._digits()})

    def _choose(
        self, table: str, key: str, stated: Any, usual: Sequence[Any], meanings: Mapping[Any, str]
    ) -> Convention:
        """The stated value, or else the inferred one, or else the first of the usual ones."""
        name = f"{table}.{key}" if table else key
        source: Source = "stated" if stated is not None else "inferred"
        value = self.inferred.get(name) if stated is None else stated
        others: Sequence[Any] = ()
        if value is None:
            source = "assumed"
            value, *others = dict.fromkeys(usual) if len(usual) > 1 else usual
        text = meanings.get(str(value)) or meanings[ANY].format(_in_words(value))
        return Convention(key, value, source, text, table, tuple(others), complete=key in COMPLETE)

    def _of_the_claim(self, dependencies: Dependencies) -> Conventions:
        found: dict[str, Convention] = {}
        runs_freely = self.stated.get("start", "first") != "first"  # for no other prediction has a start
        stated = {"prediction": "free-run" if runs_freely else None, **self.stated}
        for key in [key for key in MEANINGS if key in dependencies.choices]:
            if usual := _given(Conventions(found), key, dependencies.choices[key]):
                found[key] = self._choose("", key, stated.get(key), usual, MEANINGS[key])
        return Conventions(found)

    def _digits(self) -> Convention:
        meanings = {"rounded": "printed numbers are rounded", "cut": "printed numbers have their digits cut"}
        digits = self._choose("paper", "digits", self.tables.paper.digits, list(meanings), meanings)
        rules_out_cutting = digits.source == "inferred" and digits.value == "rounded"
        return replace(digits, others=(), complete=not rules_out_cutting, shared=True)

    def _of_a_run(
        self, model: Model, dependencies: Dependencies, uses_printed_start: bool
    ) -> Iterator[Convention]:
        table = f"models.{model.name}"
        if not (model.discrete or model.closed_form):
            is_stated = model.table.solver == "adaptive" or (model.table.solver and model.table.step)
            stated = model.plainest_solver if is_stated else None
            usual = [model.plainest_solver, *self._fixed_step_solvers(model, dependencies)]
            solved = {ANY: "the equations are solved {}"}
            yield replace(self._choose(table, "solver", stated, usual, solved), shared=True)
        if not self.experiments:
            return
        first = min(float(run.t[0]) for run in self.experiments)
        is_calendar = first > max(FIRST_CALENDAR_YEAR, 2 * max(np.ptp(run.t) for run in self.experiments))
        gap = self._even_gap
        if model.discrete and (model.table.step or gap != 1):
            steps = [1.0, gap] if gap and are_whole(self._gaps) else [gap or 1.0]
            durations = {ANY: "one iteration of the map takes {} units of time"}
            yield self._choose(table, "step", model.table.step, steps, durations)
        if model.uses_time:
            from_rows = [first, first - float(self._gaps.min())]
            origins = [*from_rows, 0.0] if is_calendar else [0.0, *from_rows]
            counted = {ANY: "t is counted from {}"}
            yield self._choose(table, "time_origin", model.table.time_origin, origins, counted)
        starts_late = any(run.t[0] for run in self.experiments) or model.table.start_time is not None
        if uses_printed_start and model.printed_start and starts_late:
            times = [FIRST_ROW] if is_calendar or first < 0 else [FIRST_ROW, 0.0]
            meanings = {
                FIRST_ROW: "the printed starting values are those at the first observation",
                ANY: "the printed starting values are those at time {}",
            }
            yield self._choose(table, "start_time", model.table.start_time, times, meanings)

    @property
    def _gaps(self) -> Array:
        return np.concatenate([np.diff(run.t) for run in self.experiments])

    @property
    def _even_gap(self) -> float | None:
        return float(f"{self._gaps[0]:.10g}") if np.allclose(self._gaps, self._gaps[0]) else None

    def _fixed_step_solvers(self, model: Model, dependencies: Dependencies) -> list[Solver]:
        """Those that the paper may have used, so far as it does not say."""
        if model.table.step:
            return [Solver("euler", model.table.step)]
        euler = [Solver("euler", step) for step in sorted(dependencies.round_steps, reverse=True)]
        if self.experiments:
            gap = self._even_gap
            by_rows = [Solver("euler", float(f"{gap / k:.10g}")) for k in STEPS_A_ROW] if gap else []
            by_rows = by_rows or [Solver("euler", divisions=k) for k in STEPS_A_ROW]
            steps = round_steps(self._gaps, FINEST_ROUND_STEP * self._gaps.min())
            euler = by_rows + [Solver("euler", step) for step in sorted(steps, reverse=True)] + euler
        rk4 = [replace(solver, method="rk4") for solver in euler]
        return {"euler": euler, "rk4": rk4}.get(model.table.solver or "", euler + rk4[:COARSE_RK4_STEPS])

    def _domain(self, model: Model) -> Convention:
        meanings = {
            "positive": "any positive state is allowed",
            "shares": "the states are shares of a whole",
            ANY: "the states lie within {}",
        }
        return self._choose(f"models.{model.name}", "domain", model.table.domain, ["positive"], meanings)

    def _of_a_baseline(self, name: str) -> Iterator[Convention]:
        baseline = self.tables.baselines[name]
        table = f"baselines.{name}"
        stated = baseline.model_dump(exclude_unset=True)
        if baseline.prediction and "prediction" not in self.stated:
            yield self._choose(table, "prediction", baseline.prediction, [], MEANINGS["prediction"])
        if baseline.method == "arima":
            orders = {ANY: "the ARIMA model has the orders {}"}
            yield self._choose(table, "order", stated.get("order"), [baseline.order], orders)
            constants = {"True": "the ARIMA model has a constant", "False": "the ARIMA model has no constant"}
            table = table if "drift" in stated else "baselines"  # one program fits them all
            yield self._choose(table, "drift", stated.get("drift"), [True, False], constants)


def _uses_printed_start(dependencies: Dependencies, conventions: Conventions) -> bool:
    """A refit's printed start is tested as its estimate, if the start is fitted."""
    start = conventions.get("start")
    return dependencies.printed_start or start == "printed" or (start == "fitted" and dependencies.optimiser)


def rounded_inputs(dependencies: Dependencies, conventions: Conventions) -> dict[str, Printed]:
    """The printed numbers that a quantity rests on under these conventions."""
    numbers = dict(dependencies.numbers)
    for model in dependencies.models.values():
        if model.printed_start and _uses_printed_start(dependencies, conventions):
            numbers |= model.printed_start.numbers
    return numbers


def _given(chosen: Conventions, key: str, usual: Sequence[Any]) -> Sequence[Any]:
    """A key's usual values under the conventions chosen before it; none, if it then moves nothing."""
    one_step = chosen.get("prediction") == "one-step"
    if key == "start" and one_step:
        return ()
    if key == "start_fit":
        is_fitted = chosen.get("start", None if one_step else "fitted") == "fitted"
        in_order = usual if chosen.get("scale", "plain") == "plain" else usual[::-1]
        return in_order if is_fitted else ()
    if key == "start_row":
        starts_elsewhere = chosen.get("start") in ("printed", "fitted")
        lies_before = chosen.get("rows") in ("test", "after") and chosen.get("start") != "window"
        if starts_elsewhere or lies_before:
            return ()
        return ("left-out", "scored") if one_step else usual
    return ("by-series", *usual) if key == "variance" and one_step and "by-series" in usual else usual


def _in_words(value: Any) -> str:
    if isinstance(value, dict):
        return ", ".join(f"{_in_words(item)} for {key}" for key, item in value.items())
    if isinstance(value, list):
        return ", ".join(map(_in_words, value))
    return number(value, 10) if isinstance(value, float) else str(value)


def as_keys(conventions: Conventions, tables: Tables) -> Iterator[Convention]:
    """The conventions as a spec would write them: there, a solver with fixed steps takes two keys."""
    for convention in conventions.members.values():
        if not isinstance(solver := convention.value, Solver):
            yield convention
        elif not solver.has_fixed_steps:
            yield replace(convention, value="adaptive")
        else:
            model = tables.models[convention.table.removeprefix("models.")]
            method = "Euler's method" if solver.method == "euler" else "the classical Runge-Kutta method"
            source = "stated" if model.solver else convention.source
            yield replace(convention, value=solver.method, source=source, text=f"the solver is {method}")
            step = solver.step or f"1/{solver.divisions} row"
            text = f"the solver's step is {_in_words(step)}".replace("1/1 row", "one row")
            source = "stated" if model.step else convention.source
            yield replace(convention, key="step", value=step, source=source, text=text)
