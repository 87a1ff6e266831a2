"""For each topic that a paper may report on, a function that draws such a result from a study.

A topic is judged by the check of the same name, unless its keys name another.
"""

from collections.abc import Callable

from numpy.random import Generator

from benchmarks.calibration.checks import (
    arithmetic,
    equilibria,
    fits,
    regressions,
    scores,
    stability,
    trajectories,
)
from benchmarks.calibration.results import Result
from benchmarks.calibration.study import Study

# Each topic with its weight. Those that suit few systems weigh more.
TOPICS: dict[str, tuple[Callable[[Generator, Study], Result], float]] = {
    "value": (arithmetic.value, 2),
    "relation": (arithmetic.relation, 1),
    "tableau": (arithmetic.tableau, 0.2),
    "equilibrium": (equilibria.equilibrium, 3),
    "eigenvalues": (equilibria.eigenvalues, 3),
    "jacobian": (equilibria.jacobian, 0.7),
    "invasion": (equilibria.invasion, 2),
    "amplitudes": (equilibria.amplitudes, 1),
    "stability": (stability.stability, 2),
    "attractor": (stability.attractor, 1),
    "stable-states": (stability.stable_states, 1),
    "scenario": (trajectories.scenario, 2),
    "forecasts": (trajectories.forecasts, 0.7),
    "period": (trajectories.period, 3),
    "lyapunov": (trajectories.lyapunov, 0.4),
    "chaos": (trajectories.chaos, 6),
    "error": (scores.error, 3),
    "fitted-value": (scores.fitted_value, 1),
    "peak": (scores.peak, 1.5),
    "baseline": (scores.baseline, 1.2),
    "comparison": (scores.comparison, 1.5),
    "regression": (regressions.regression, 3),
    "threshold": (regressions.threshold, 1),
    "regression-uncertainty": (regressions.regression_uncertainty, 1),
    "signs": (regressions.signs, 1),
    "refit": (fits.refit, 1),
    "uncertainty": (fits.uncertainty, 0.6),
    "estimates": (fits.market_estimates, 6),
}

# The kinds of paper that keep to some topics. One that is listed twice may be reported on twice.
FIT_AND_ERRORS = ["estimates", "uncertainty", "uncertainty", "error", "error", "error", "fitted-value"]
TOPICS_OF_KIND = {
    "chaotic": ["chaos", "value", "equilibrium", "eigenvalues", "jacobian", "invasion", "stability"],
    "leslie": [*FIT_AND_ERRORS, "baseline", "forecasts", "equilibrium", "jacobian", "stability"],
    "grey": FIT_AND_ERRORS,
    "curve": [*FIT_AND_ERRORS, "baseline"],
}
