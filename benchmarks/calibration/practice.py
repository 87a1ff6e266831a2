"""One author's way with each choice that a paper's numbers do not show. It holds for the whole paper."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from scipy import stats
from scipy.interpolate import CubicSpline

from benchmarks.calibration.basics import Array, require
from benchmarks.calibration.fitters import Arima, Fit
from benchmarks.calibration.solvers import Method, Solver, accurate

Metric = Callable[[Array, Array], Array]  # (data, model), each (rows, series) -> one value a series


def between_crossings(times: Array, series: Array) -> float:
    """The period of a regular cycle, from the times at which it crosses its mean."""
    crossings = CubicSpline(times, series).solve(series.mean(), extrapolate=False)
    periods = np.diff(crossings[::2])
    require(len(periods) >= 2 and np.ptp(periods) < 1e-7 * periods[-1])
    return float(periods[-1])


@dataclass(frozen=True)
class Practice:
    """The defaults are those that the manual gives for a spec's keys."""

    # Running the model
    method: Method = accurate
    step: float = 1.0
    start: str = "first"  # or "printed", "fitted" or "window", as in a spec
    rows_before_window: int = 0  # where a run that starts at a window starts
    starting_state: Callable[[Array], Array] = lambda rows: rows[0]
    one_step: bool = False
    first_time: float | None = None  # what a formula's t is at the first row, if not the file's time

    # Scoring it
    scores_start: bool = True
    as_scored: Callable[[Array, Array], Array] = lambda model, decimals: model
    rmse: Metric = lambda data, model: np.sqrt(((data - model) ** 2).mean(axis=0))
    mse: Metric = lambda data, model: ((data - model) ** 2).mean(axis=0)
    sse: Metric = lambda data, model: ((data - model) ** 2).sum(axis=0)
    mae: Metric = lambda data, model: abs(data - model).mean(axis=0)
    mape: Metric = lambda data, model: 100 * abs(1 - model / data).mean(axis=0)
    r2: Metric = lambda data, model: 1 - ((data - model) ** 2).mean(axis=0) / data.var(axis=0)

    # Fitting
    penalties: Callable[[Array, Array], Array] = lambda design, stated: stated
    last_fit_has_ridge: bool = True
    start_is_observation: bool = False  # in the degrees of freedom of a trajectory's fit
    standard_errors: Callable[[Fit], Array] = lambda fit: fit.errors
    p_values: Callable[[Array, int], Array] = lambda scores, freedom: 2 * stats.t.sf(abs(scores), freedom)
    has_drift: bool = True
    arima: Callable[[Arima], Array] | None = None  # in place of the software's own

    # Describing the dynamics
    peak_between_rows: bool = False
    period_from_start: bool = False
    cycle_length: Callable[[Array, Array], float] = between_crossings
    invasion_as_logarithm: bool = False
    exponent_base: float = np.e

    @property
    def starts_from_data(self) -> bool:
        return self.start in ("first", "window")

    @property
    def leaves_start_out(self) -> bool:
        """Whether the row that a run starts from goes unscored."""
        return self.one_step or (self.starts_from_data and not self.scores_start)

    @property
    def solver(self) -> Solver:
        return Solver(self.method, self.step)


# The keys of a spec that speak of each field of Practice. Some fields have none.
SPEC_KEYS = {
    "method": ["solver"],
    "start": ["start", "start_row"],
    "one_step": ["prediction", "start", "start_row"],
    "first_time": ["time_origin"],
    "scores_start": ["start_row"],
    **{field: ["form"] for field in ("as_scored", "rmse", "mse", "mape", "r2")},
    "penalties": ["scaling"],
    "last_fit_has_ridge": ["last_fit"],
    "start_is_observation": ["start_row"],
    "standard_errors": ["variance"],
    "p_values": ["distribution"],
    "has_drift": ["drift"],
    "peak_between_rows": ["extremes"],
    "period_from_start": ["cycle"],
    "cycle_length": ["measured"],
    "invasion_as_logarithm": ["growth"],
    "exponent_base": ["base"],
}


@dataclass(frozen=True)
class Convention:
    """A legitimate departure from the defaults, which a paper may leave unsaid."""

    name: str
    topics: Sequence[str]  # the results that it can move
    changes: Mapping[str, Any]  # to a Practice

    @property
    def spec_keys(self) -> set[str]:
        return {key for field in self.changes for key in SPEC_KEYS.get(field, [])}

    def agrees_with(self, other: "Convention") -> bool:
        return not self.changes.keys() & other.changes.keys()


def following(practice: Practice, conventions: Sequence[Convention]) -> Practice:
    for convention in conventions:
        practice = replace(practice, **convention.changes)
    return practice
