"""Forecasts by running a fitted model, which the caller supplies."""

from collections.abc import Callable, Mapping

import numpy as np

from nnlv_ref.forecast.prediction.blend import Candidate
from nnlv_ref.forecast.prediction.history import ROUNDING, History
from nnlv_ref.support.arrays import Array

Run = Callable[[Array, Array], Array]  # starts (k, n), times (k, h + 1) -> the later states (k, h, n)
Refit = Callable[[int], Run]  # the model fitted to this many first rows, and to no later one

STARTS = (1, 4)  # runs from this many latest rows are averaged, which evens out the noise in one start
PRIOR = 0.25  # against 1 for the blend of levels and trends


def run_from(past: History, run: Run, rows: Array, steps: int) -> Array:
    """States (rows, steps, n) on the history's scale, with inf from where the model diverges."""
    times = past.t[rows, None] + past.step * np.arange(steps + 1)
    states = run(past.u[rows] * past.scale, times) / past.scale
    return np.where(np.isfinite(states), states, np.inf)


def model_candidates(past: History, fits: Mapping[float, Run]) -> list[Candidate]:
    """At each origin, runs of the latest fit made by then. The keys of `fits` are rising times."""
    known = np.searchsorted(list(fits), past.t[past.origins] + ROUNDING * past.step) - 1

    def candidate(starts: int) -> Candidate:
        def paths(origins: slice, steps: int) -> Array:
            rows = past.origins[origins]
            states = np.full((len(rows), steps, past.u.shape[1]), np.nan)
            for k, run in enumerate(fits.values()):
                chosen = (known[origins] == k) & (rows >= starts - 1)
                if chosen.any():
                    states[chosen] = _mean_run(past, run, rows[chosen], steps, starts)
            return states

        return Candidate("interactions", PRIOR, paths)

    return [candidate(starts) for starts in STARTS]


def _mean_run(past: History, run: Run, rows: Array, steps: int, starts: int) -> Array:
    """The mean of runs from each of some consecutive rows and from the `starts - 1` rows before it."""
    runs = run_from(past, run, np.arange(rows[0] - starts + 1, rows[-1] + 1), steps + starts - 1)
    aligned = [runs[starts - 1 - back :][: len(rows), back : back + steps] for back in range(starts)]
    return past.bounded(np.array(aligned)).mean(axis=0)
