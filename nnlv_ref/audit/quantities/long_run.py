"""What runs do in the long run: their cycle, their largest Lyapunov exponent, or where they settle."""

from dataclasses import dataclass, replace

import numpy as np

from nnlv_ref.audit.dynamics.equations import Dynamics
from nnlv_ref.audit.dynamics.solvers import ROUGH, Inputs, Solver, solve
from nnlv_ref.audit.intervals import SMALLEST
from nnlv_ref.audit.models import Model, State
from nnlv_ref.audit.problem import Problem, Quantity
from nnlv_ref.audit.quantities.equilibria import RestPoint, all_equilibria, eigenvalues
from nnlv_ref.audit.quantities.scenarios import Scenario
from nnlv_ref.audit.reasons import NotCheckableError
from nnlv_ref.runge_kutta import rk4_step
from nnlv_ref.stability import REACHED
from nnlv_ref.support.arrays import Array

FIRST_HORIZON = 60  # times the fastest time scale at the start
EXTENSIONS = 7
LONGER = 2.5  # times the wait before
LOOKS = 2000
IRREGULAR_HORIZON = 10_000  # times that time scale
IRREGULAR_LOOKS = 20_000
MANY_CYCLES = 10
TOO_MANY_CYCLES = 60  # for a run that is going to become regular not to have done so
TIMING = Solver(tolerance=1e-8)
CYCLES = 3  # that are timed
STEADY = 2e-5  # the relative change in a period that has converged
ALIKE = 1e-2  # the relative difference between the cycles of one orbit
FLAT = 1e-5  # the relative swing of a run that has come to rest
PUSH = 0.05  # of a cycle's swing

STEP = 0.6  # times the fastest time scale on the attractor
STEPS_BETWEEN_RESCALINGS = 10
RESCALINGS = 1000
WARM_UP = 0.5  # of the length of a run
TRANSIENT = 0.15  # of the run
SEPARATION = 1e-7
WARM_UP_LOOKS = 200
SCATTER = 1e-3  # relative: of the runs' starts
DECAY_TIMES = 30  # within which a run that has no chaotic transient reaches its equilibrium
ARRIVED = 1e-3
UNSETTLED = -1
DIVERGED = -2
SETTLING_TIMES = (15, 150)  # slowest decays: a start that lingers by a saddle gets the longer run
MOST_ITERATIONS = 20_000  # of a map


def _periods(times: Array, path: Array) -> Array:
    """The lengths of the cycles of the species that swings most."""
    swings = np.nan_to_num(np.ptp(path, axis=0) / np.abs(path).max(axis=0))
    if not (np.isfinite(path).all() and swings.max() > FLAT):
        return np.zeros(0)
    lasting = swings * (np.abs(path[len(path) // 2 :]).max(axis=0) > np.abs(path).max(axis=0) / 2)
    return _between_crossings(times, path[:, lasting.argmax()])


def _between_crossings(times: Array, y: Array) -> Array:
    """The times between a series' upward crossings of the middle of its range."""
    y = y - (y.max() + y.min()) / 2
    k = np.flatnonzero((y[:-1] < 0) & (y[1:] >= 0))
    return np.diff(times[k] - y[k] * np.diff(times)[k] / np.diff(y)[k])


def _roughly(scenario: Scenario, times: Array) -> Array:
    """The states (T, n) of a long run, of which only the statistics matter."""
    return scenario.run(replace(scenario.as_printed, solver=ROUGH), times)[0]


def _are_alike(periods: Array) -> bool:
    return len(periods) > 1 and bool(np.ptp(periods) < ALIKE * periods.mean())


@dataclass(frozen=True, eq=False)
class Cycle:
    """The regular cycle, of about this `length`, that a scenario has reached so long `since` its start."""

    scenario: Scenario
    since: float
    length: float

    @property
    def times(self) -> Array:
        """The start, and then a few turns of the cycle."""
        return np.append(0, np.linspace(self.since, self.since + (CYCLES + 1) * self.length, LOOKS))

    def _turns(self, scenario: Scenario, problem: Problem) -> Array:
        return scenario.run(replace(problem, solver=problem.solver or TIMING), self.times)[:, 1:]

    def periods(self, problem: Problem) -> Array:
        """The period (m, 1), or NaN if the cycles are too few or unlike."""
        each = [_periods(self.times[1:], path) for path in self._turns(self.scenario, problem)]
        return np.array([[periods.mean() if _are_alike(periods) else np.nan] for periods in each])

    def departures(self, problem: Problem) -> Array:
        """How much (m, 1) is left of a push outwards from the cycle's peak. A neutral cycle keeps it all."""
        paths = self._turns(self.scenario, problem)
        swings = np.ptp(paths, axis=1)
        i = np.nan_to_num(swings[0] / np.abs(paths[0]).max(axis=0)).argmax()
        pushed = paths[range(len(paths)), paths[..., i].argmax(axis=1)]
        pushed[:, i] += PUSH * swings[:, i]
        again = self._turns(replace(self.scenario, start=State(lambda _: pushed, {})), problem)
        left = np.abs(again[..., i].max(axis=1) - paths[..., i].max(axis=1))
        return (left / (PUSH * swings[:, i]))[:, None]


def find_cycle(scenario: Scenario) -> Cycle | None:
    """The simple cycle that the scenario reaches, if it reaches one."""
    if scenario.model.discrete:
        raise NotCheckableError("We time the cycles of differential equations only.")
    problem = scenario.as_printed
    since = scenario.last_change + FIRST_HORIZON * scenario.time_scale()
    for _ in range(EXTENSIONS):
        times = np.linspace(since, 2 * since, LOOKS)
        periods = _periods(times, _roughly(scenario, np.append(0, times))[1:])
        if len(periods) > TOO_MANY_CYCLES and not _are_alike(periods):
            break
        if _are_alike(periods):
            early, late = (Cycle(scenario, wait, periods.mean()) for wait in (since, 2 * since))
            if abs(late.periods(problem)[0, 0] / early.periods(problem)[0, 0] - 1) < STEADY:
                return early
        since *= LONGER
    return None


def mean_periods(scenario: Scenario) -> dict[int, float]:
    """The mean length of an irregular cycle, for each species that keeps up many."""
    horizon = scenario.last_change + IRREGULAR_HORIZON * scenario.time_scale()
    times = np.linspace(horizon / 2, horizon, IRREGULAR_LOOKS)
    path = _roughly(scenario, np.append(0, times))[1:]
    found = {}
    for i, y in enumerate(path.T):
        earlier, later = np.ptp(np.split(y, 2), axis=1)
        keeps_swinging = later > max(earlier / 2, FLAT * np.abs(y).max())
        lengths = _between_crossings(times, y)
        if keeps_swinging and len(lengths) >= MANY_CYCLES and not _are_alike(lengths):
            found[i] = float(lengths.mean())
    if not found:
        raise NotCheckableError("The scenario reaches no cycle that we can time.")
    return found


def exponent_at_rest(scenario: Scenario) -> Quantity | None:
    """The largest Lyapunov exponent of a scenario that goes straight to an equilibrium, which is its own."""
    problem = scenario.as_printed
    model = scenario.model
    if not scenario.start.at(problem).all():
        return None
    try:
        end = scenario.end()
    except NotCheckableError:
        return None

    def exponent(problem: Problem) -> Array:
        values = end.eigenvalues(problem)
        rates = np.log(np.abs(values)) / model.iteration_time if model.discrete else values.real
        return rates.max(axis=1, keepdims=True)

    quantity = Quantity(exponent, end.dependencies)
    wait = scenario.last_change + DECAY_TIMES / abs(quantity.at(problem)[0])
    path = scenario.run(problem, scenario.grid(wait, WARM_UP_LOOKS))[0]
    arrived = np.abs(path[-1] - end.printed) <= ARRIVED * np.abs(path).max(axis=0)
    return quantity if arrived.all() else None


def _on_attractor(scenario: Scenario, horizon: float) -> tuple[Array, float, float]:
    """The later half of a run, the time of its end, and a fixed step that follows it."""
    model = scenario.model
    times = scenario.grid(scenario.last_change + horizon, WARM_UP_LOOKS)
    path = _roughly(scenario, times)[WARM_UP_LOOKS // 2 :]
    if not np.isfinite(path).all():
        raise NotCheckableError("The scenario diverges, or our solver fails on it.")
    if model.discrete:
        return path, times[-1], model.iteration_time
    jacobians = model.as_printed.jacobian(path, scenario.inputs.values[-1])
    return path, times[-1], STEP / np.abs(eigenvalues(jacobians)).max()


def lyapunov_exponents(scenario: Scenario, problem: Problem, runs: int) -> tuple[Array, float]:
    """The largest exponent in so many runs from all over the attractor, and what they can resolve.

    This is Benettin's method. `problem` has one setting, or twice `runs`: those of the runs, and the same
    again for their neighbours.
    """
    model = scenario.model
    steps = 1 if model.discrete else STEPS_BETWEEN_RESCALINGS
    *_, first_step = _on_attractor(scenario, FIRST_HORIZON * scenario.time_scale())
    path, since, step = _on_attractor(scenario, WARM_UP * RESCALINGS * steps * first_step)
    span = steps * step
    field = problem.dynamics(model.name).under(scenario.inputs.values[-1], 2 * runs)

    rng = np.random.default_rng(0)
    units = np.abs(path).max(axis=0) + SMALLEST
    u = rng.choice(path, runs) * (1 + SCATTER * rng.normal(size=(runs, len(units))))
    apart = rng.normal(size=u.shape) * (u != 0)
    stretches = []
    for k in range(RESCALINGS):
        apart *= SEPARATION / np.linalg.norm(apart, axis=1, keepdims=True)
        ends = np.vstack([u, u + apart * units])
        for t in scenario.first_t + since + span * k + step * np.arange(steps):
            ends = field(t, ends) if model.discrete else rk4_step(field, t, ends, step)
        u = ends[:runs]
        apart = (ends[runs:] - u) / units
        stretches.append(np.log(np.linalg.norm(apart, axis=1) / SEPARATION))
    rates = np.array(stretches[int(TRANSIENT * RESCALINGS) :]) / span
    earlier, later = np.array_split(rates, 2)
    return rates.mean(axis=0), max(1 / (len(rates) * span), abs(later.mean() - earlier.mean()) / 2)


def attractors(model: Model, n: int) -> list[RestPoint]:
    """The stable equilibria that have no negative entry, the interior ones first."""
    positive = [point for point in all_equilibria(model, n) if (point.printed >= 0).all()]
    return [point for point in positive if point.standing(model.as_printed)[1][0]]


def horizon(points: list[RestPoint], decay_times: float) -> float:
    """So many times the slowest decay at these attractors."""
    model = points[0].model
    dynamics = model.as_printed
    modes = [point.modes(dynamics.jacobian(point.printed[None], point.v)) for point in points]
    slowest = np.abs(dynamics.growth(np.vstack(modes))).min()
    time = decay_times / slowest
    return min(np.ceil(time), MOST_ITERATIONS) * model.iteration_time if model.discrete else time


def destinations(system: Dynamics, starts: Array, points: list[RestPoint], solver: Solver = ROUGH) -> Array:
    """For each start, the position of the attractor that it reaches, or UNSETTLED or DIVERGED."""
    solver = replace(solver, step=points[0].model.table.step)  # which only a map heeds
    ends = np.array([point.printed for point in points])
    reached = np.full(len(starts), UNSETTLED)
    for decay_times in SETTLING_TIMES:
        if (lost := reached == UNSETTLED).any():
            times = np.array([0, horizon(points, decay_times)])
            last = solve(system, starts[lost], times, Inputs.constant(points[0].v), solver)[:, -1]
            gaps = np.abs(last[:, None] - ends).max(axis=-1)
            arrived = gaps.min(axis=1) <= REACHED * (np.abs(ends).max() or np.abs(starts).min())
            elsewhere = np.where(np.isinf(last).any(axis=1), DIVERGED, UNSETTLED)
            reached[lost] = np.where(arrived, gaps.argmin(axis=1), elsewhere)
    return reached
