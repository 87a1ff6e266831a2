"""A scenario: a model run from a start under given inputs, and the state that it ends at."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cache, cached_property, partial

import numpy as np

from nnlv_ref.audit.datasets import DEVIATIONS
from nnlv_ref.audit.dynamics.solvers import ACCURATE, Inputs, round_steps, solve
from nnlv_ref.audit.models import Model, NumberBook, State, printed_values, row_of
from nnlv_ref.audit.problem import Dependencies, Problem, Quantity, choosing
from nnlv_ref.audit.quantities.equilibria import RestPoint, block, eigenvalues
from nnlv_ref.audit.quantities.series import complete, series
from nnlv_ref.audit.reasons import NotCheckableError
from nnlv_ref.audit.spec.printed import Printed
from nnlv_ref.audit.spec.sections import ScenarioTable
from nnlv_ref.audit.study import Study
from nnlv_ref.support.arrays import Array
from nnlv_ref.support.messages import InputError, blame, pick

# Of the grid on which a solver that the paper does not name takes its steps:
FEWEST_ROWS = 10
MOST_ROWS = 2000
FINE_DIVISIONS = 25  # steps a row, beyond which none is tried
STABLE_STEP = 2  # times the fastest time scale: Euler's method is unstable beyond it
FIRST_HORIZON = 20  # times the fastest time scale at the start
LONGER = 4  # times the horizon before
EXTENSIONS = 10
LOOKS = 200  # at each run
MANY_TURNS = 25  # in the later half of those looks
UNDAMPED = 0.9  # of the swing over the horizon before
SETTLED = 1e-4
STOPPED = 1e-8
STILL_THERE = 0.05  # how near to its equilibrium a run with moved inputs must end
YEARS = (1800, 2200)  # times that are likelier to be dates than lengths of a run
EXTINCT = (1e-4, 1e-8, 1e-12)  # fractions of a species' peak, below which it may be on its way out


@dataclass(frozen=True, eq=False)
class Scenario:
    model: Model
    start: State
    inputs: Inputs
    since: float | None = None  # the time of the start, if the spec gives it
    in_data: float | None = None  # that time as the data count, if it follows from a row or the origin of t
    fitted: Callable[[], Array] | None = None  # the start that suits the data, if the spec names no row

    @property
    def dependencies(self) -> Dependencies:
        start = self.start
        of_start = Dependencies(start.numbers, row_of_data=start.row_of_data, rebuilt=start.rebuilt)
        found = Dependencies.of(self.model) | of_start | Dependencies(numerical=True)
        return found | choosing("start", "first", "fitted") if self.fitted else found

    @cached_property
    def as_printed(self) -> Problem:
        numbers = self.dependencies.numbers
        return Problem(self.dependencies.models, numbers, printed_values(numbers))

    def run(self, problem: Problem, times: Array, are_rows: bool = False) -> Array:
        """States (m, T, n) so long after the start, beginning with 0.

        A solver with no step takes its steps from row to row. Between other times, the run is accurate.
        """
        start = self.start.at(problem)
        if self.fitted and problem.conventions.get("start") == "fitted":
            start = self.fitted()
        inputs = replace(self.inputs, times=self.inputs.times - (self.since or 0.0) + self.first_t)
        solver = problem.solver_of(self.model.name)
        if solver.has_fixed_steps and not (solver.step or are_rows):
            dynamics = problem.dynamics(self.model.name)
            return solve(dynamics, start, self.first_t + times, inputs, problem.solver or ACCURATE)
        return problem.trajectory(self.model.name, start, self.first_t + times, inputs)

    @property
    def first_t(self) -> float:
        """The value of t in the model's formulas at the start."""
        time = self.in_data if self.since is None else self.since
        if time is None or self.model.table.time_origin is None:
            return self.since or 0.0
        return time - self.model.table.time_origin

    @property
    def last_change(self) -> float:
        """How long after the start the inputs take their last values."""
        return max(0.0, self.inputs.times[-1] - (self.since or 0.0)) if len(self.inputs.times) > 1 else 0.0

    def grid(self, horizon: float, rows: int) -> Array:
        """About so many even intervals from 0 to the horizon, each a whole number of a map's steps."""
        if not self.model.discrete:
            return np.linspace(0, horizon, rows + 1)
        step = self.model.iteration_time
        return np.arange(rows + 1) * step * np.ceil(horizon / step / rows)

    def states_at(self, times: list[float], earlier: float = 0.0) -> Quantity:
        """The states (m, T, n) at those times, or that much `earlier`, or at the start if that is later."""

        def counted_from(zero: float) -> Quantity:
            if min(times) < zero:
                raise InputError(f"the scenario starts at time {zero:g}")
            return self._states_after((np.array(times) - zero - earlier).clip(0))

        are_dates = YEARS[0] <= min(times) <= max(times) <= YEARS[1]
        if self.since is None and self.in_data:
            if are_dates and self.in_data >= YEARS[0]:
                return counted_from(self.in_data)
            if min(times) >= self.in_data:
                ways = {"run": counted_from(0.0), "data": counted_from(self.in_data)}
                either = ways["run"].dependencies | choosing("clock")
                return Quantity(lambda problem: ways[problem.conventions["clock"]].compute(problem), either)
        is_undated = self.since is None and self.in_data is None
        if are_dates and is_undated and (self.model.closed_form or len(times) > 1):
            key = "time_origin" if self.model.closed_form else "start_time"
            raise NotCheckableError(f"These times look like years. Say when the run starts, with `{key}`.")
        return counted_from(self.since or 0.0)

    def _states_after(self, elapsed: Array) -> Quantity:
        asked = np.union1d(0, elapsed)
        rows = int(np.clip(np.ceil(asked[-1]), FEWEST_ROWS, MOST_ROWS))
        even = np.linspace(0, asked[-1], rows + 1)
        between = even[~np.isclose(even[:, None], asked, atol=0).any(axis=1)]

        def states(problem: Problem) -> Array:
            has_a_step = self.model.discrete or problem.solver_of(self.model.name).step
            grid = asked if has_a_step else np.union1d(asked, between)
            return self.run(problem, grid, are_rows=True)[:, np.searchsorted(grid, elapsed)]

        if self.model.discrete or self.model.closed_form or not asked[-1]:
            return Quantity(states, self.dependencies)
        longest = min(STABLE_STEP * self.time_scale(), asked[-1] / 2)
        steps = round_steps(np.diff(asked), shortest=asked[-1] / rows / FINE_DIVISIONS)
        steps = frozenset(step for step in steps if step <= longest)
        return Quantity(states, self.dependencies | Dependencies(solver=True, round_steps=steps))

    def time_scale(self) -> float:
        """The fastest at the start, under the last inputs."""
        if self.model.discrete:
            return self.model.iteration_time
        start = self.start.at(self.as_printed)
        jacobian = self.model.as_printed.jacobian(start, self.inputs.values[-1])
        return 1 / (np.nan_to_num(np.abs(eigenvalues(jacobian)).max()) or 1.0)

    def end(self) -> RestPoint:
        """The equilibrium that it settles at."""
        if isinstance(self._rest, RestPoint):
            return self._rest
        raise NotCheckableError("The scenario comes to rest at a state that is not isolated from others.")

    def final_state(self) -> Quantity:
        """The state (m, n) that it ends at. Where a total is conserved, that depends on the start."""
        rest = self._rest
        if isinstance(rest, RestPoint):
            return Quantity(rest.point, rest.dependencies)
        return Quantity(lambda problem: self.run(problem, np.array([0, rest]))[:, -1], self.dependencies)

    @cached_property
    def _rest(self) -> RestPoint | float:
        """The equilibrium that it settles at, or a time by which it rests on a line of them."""
        if self.model.closed_form:
            raise NotCheckableError("We do not follow a curve to its end: give a late `time`.")
        horizon = FIRST_HORIZON * self.time_scale()
        swing = np.inf
        for _ in range(EXTENSIONS):
            times = self.grid(self.last_change + horizon, LOOKS)
            path = self.run(self.as_printed, times)[0]
            if not np.isfinite(path).all():
                raise NotCheckableError("The scenario diverges before it settles, or our solver fails on it.")
            if self._rests_neutrally(path):
                return float(times[-1])
            if found := self._settled(path, times[-1]):
                return found
            late = path[LOOKS // 2 :]
            turns = (np.diff(np.sign(np.diff(late, axis=0)), axis=0) != 0).sum(axis=0).max()
            if turns > MANY_TURNS and np.ptp(late, axis=0).max() > UNDAMPED * swing:
                raise NotCheckableError("The scenario keeps oscillating, and settles at no state.")
            swing = np.ptp(late, axis=0).max()
            horizon *= LONGER
        raise NotCheckableError("The scenario has not settled in the time that we simulate.")

    def _growth(self, state: Array, involved: Array) -> Array:
        """Of the modes at a state (n), among the species that the run involves."""
        jacobian = self.model.as_printed.jacobian(state[None], self.inputs.values[-1])
        return self.model.as_printed.growth(eigenvalues(block(jacobian, tuple(np.flatnonzero(involved)))))

    def _rests_neutrally(self, path: Array) -> bool:
        """Whether the path has stopped, where the slowest mode neither grows nor decays."""
        peaks = np.abs(path).max(axis=0)
        if (np.ptp(path[LOOKS // 2 :], axis=0) > STOPPED * peaks).any():
            return False
        growth = self._growth(path[-1], peaks > 0)
        return bool(growth.size and abs(growth.max()) <= STOPPED * np.abs(growth).max())

    def _settled(self, path: Array, time: float) -> RestPoint | None:
        """The equilibrium that the path has come to, if no species that it started with can invade."""
        v = self.inputs.values[-1]
        peaks = np.abs(path).max(axis=0)
        for fraction in EXTINCT:
            present = np.abs(path[-1]) > fraction * peaks
            face = tuple(np.flatnonzero(present).tolist())
            root = self.model.as_printed.equilibrium(face, path[-1], v)[0]
            is_there = np.allclose(path[-1, present], root[present], SETTLED, 0)
            if is_there and (self._growth(root, peaks > 0) < 0).all():
                return RestPoint(self.model, face, root, v, self._arrival(face, root, time))
        return None

    def _arrival(self, face: tuple[int, ...], printed: Array, time: float) -> Quantity:
        """Whether (m, 1) the scenario still ends at that equilibrium."""
        times = np.unique([0, 2 * time])
        size = np.abs(printed).max() or np.abs(self.start.at(self.as_printed)).max()

        def arrives(problem: Problem) -> Array:
            root = problem.dynamics(self.model.name).equilibrium(face, printed, self.inputs.values[-1])
            gap = np.abs(self.run(problem, times)[:, -1] - root).max(axis=1, keepdims=True)
            return gap <= STILL_THERE * size

        return Quantity(arrives, self.dependencies)


def scenario(study: Study, name: str | None) -> Scenario:
    """The scenario of that name."""
    name = pick(study.tables.scenarios, name, "scenario")
    table = study.tables.scenarios[name]
    if table.model and study.model_name and table.model != study.model_name:
        raise InputError(
            f"scenario {name} runs the model {table.model}, and the claim names {study.model_name}"
        )
    with blame(f"scenarios.{name}"):
        model = study.model(table.model)
        return study.once(("scenario", name, model.name), lambda: _scenario(study, name, table, model))


def _scenario(study: Study, name: str, table: ScenarioTable, model: Model) -> Scenario:
    inputs = _inputs(table, model)
    if model.closed_form and (table.start or table.data or table.subject or table.row):
        raise InputError(f"{model.name} is a curve, which gives every value itself: remove the start")
    if table.start:
        start = NumberBook(study.tables, model.name).state(name, table.start)
        return Scenario(model, start, inputs, table.start_time, model.table.time_origin)
    if table.data is None and table.subject is None and table.row is None:
        return Scenario(model, model.start(), inputs, model.table.start_time, model.table.time_origin)
    own = study.with_data(table.data, table.subject)
    run = own.series()[0]
    k = run.rows(table.row).start if table.row else 0
    values = complete(run.u[k])
    errors = DEVIATIONS * own.dataset().error * values
    book = NumberBook(study.tables, None)
    cells = []
    for i, species in enumerate(study.species):
        number = Printed(f"{values[i]:g}", values[i], run.half[k, i] + errors[i], run.coarse_half[k, i])
        cells.append(book.number(f"{name}.start[{species}]", number))
    start = State(partial(row_of, cells), book.rounded, row_of_data=True, rebuilt=own.dataset().rebuilt)

    @cache
    def fitted() -> Array:
        first_row = series(own, model.name, "#1", "fitted")
        return replace(own, inferred={}, stated={"scored": "accumulated"}).value(first_row)

    return Scenario(model, start, inputs, in_data=float(run.t[k]), fitted=None if table.row else fitted)


def _inputs(table: ScenarioTable, model: Model) -> Inputs:
    """An input is 0 until its first step."""
    steps = {}
    for name, given in table.inputs.items():
        times, levels = np.transpose(given if isinstance(given, list) else [[0, given]])
        if times[0] < 0 or (np.diff(times) <= 0).any():
            raise InputError(f"the times of the steps of {name} must increase from 0 or later")
        steps[pick(model.inputs, name, "input")] = times, np.append(0, levels)
    changes = np.unique(np.concatenate([[0.0], *(times for times, _ in steps.values())]))
    values = np.zeros((len(changes), len(model.inputs)))
    for name, (times, levels) in steps.items():
        values[:, model.inputs.index(name)] = levels[np.searchsorted(times, changes, "right")]
    return Inputs(changes, values)
