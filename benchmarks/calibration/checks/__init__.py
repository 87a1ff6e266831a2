"""For each of the audit's checks, a function that draws a result of that sort from a study."""

from collections.abc import Callable

from numpy.random import Generator

from benchmarks.calibration.checks import arithmetic, equilibria, fits, regressions, stability, trajectories
from benchmarks.calibration.results import Result
from benchmarks.calibration.study import Study

# Each check with its weight. Those that suit few systems weigh more.
CHECKS: dict[str, tuple[Callable[[Generator, Study], Result], float]] = {
    "value": (arithmetic.value, 2),
    "relation": (arithmetic.relation, 1),
    "tableau": (arithmetic.tableau, 0.2),
    "equilibrium": (equilibria.equilibrium, 3),
    "eigenvalues": (equilibria.eigenvalues, 3),
    "invasion": (equilibria.invasion, 2),
    "amplitudes": (equilibria.amplitudes, 1),
    "stability": (stability.stability, 2),
    "attractor": (stability.attractor, 1),
    "stable-states": (stability.stable_states, 1),
    "error": (trajectories.error, 3),
    "scenario": (trajectories.scenario, 2.5),
    "period": (trajectories.period, 3),
    "lyapunov": (trajectories.lyapunov, 0.4),
    "regression": (regressions.regression, 4),
    "signs": (regressions.signs, 1),
    "refit": (fits.refit, 2),
}
