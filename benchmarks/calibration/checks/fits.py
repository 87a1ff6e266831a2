"""Least squares on the trajectory itself."""

from collections.abc import Callable
from contextlib import suppress

import numpy as np
from numpy.random import Generator
from scipy.optimize import brentq, least_squares

from benchmarks.calibration.basics import Array, Keys, Unsuitable, chance, log_uniform, pick, require
from benchmarks.calibration.printing import limits
from benchmarks.calibration.results import Numbers
from benchmarks.calibration.solvers import trajectory
from benchmarks.calibration.study import Study

MOST_PARAMETERS = 12
MOST_EVALUATIONS = 25
DIFFERENCE_STEP = 1e-6
FAILED = 1e6  # each residual of a trajectory that cannot be followed, in units of the best fit's
EARLY_EXCESS = (0.0005, 0.01)  # of the loss of an optimiser that stops early; the check allows 0.01
WRONG_EXCESS = 0.05  # the least excess of a planted error
FARTHEST = 3  # an estimate that is off by more than this factor would not be published

Residuals = Callable[[Array], Array]


def minimise(residuals: Residuals, guess: Array, low: Array, high: Array) -> tuple[Array, float]:
    """The best point within the bounds, and its loss."""
    solution = least_squares(
        residuals,
        guess,
        bounds=(low, high),
        x_scale=abs(guess),
        diff_step=DIFFERENCE_STEP,
        ftol=1e-10,
        xtol=1e-10,
        gtol=None,
        max_nfev=MOST_EVALUATIONS,
    )
    require(solution.success)
    return solution.x, 2 * solution.cost


def stopped_early(rng: Generator, residuals: Residuals, best: Array, loss: float) -> Array:
    """A point on the way from some first guess, whose loss is a little above the least."""
    way = best * rng.uniform(-0.3, 0.3, len(best))
    target = loss * (1 + log_uniform(rng, *EARLY_EXCESS))

    def excess(distance: float) -> float:
        return float((residuals(best + distance * way) ** 2).sum() - target)

    require(excess(1) > 0)
    return best + brentq(excess, 0, 1, xtol=1e-6) * way


def refit(rng: Generator, study: Study) -> Numbers:
    system = study.system
    data = study.data
    free = np.flatnonzero(system.parameters)
    require(len(free) <= MOST_PARAMETERS and study.kind != "stiff")
    fits_start = not data.is_pooled and chance(rng, 0.5)
    keys: Keys = {"data": "d", "start": "fitted" if fits_start else "first"}
    keys["loss"] = pick(rng, ["plain", "log"])
    divisors = np.ones(system.size)
    if keys["loss"] == "plain" and (study.kind == "mixed-units" or chance(rng, 0.3)):
        keys["weights"] = "mean"
        divisors = data.cells.mean(axis=0)
    scale = np.log if keys["loss"] == "log" else np.asarray

    def residuals(point: Array) -> Array:
        """The point holds the free parameters, and then the start if that is fitted."""
        parameters = np.zeros(len(system.parameters))
        parameters[free] = point[: len(free)]
        with suppress(Unsuitable):
            paths = []
            for rows in data.rows_by_subject():
                start = point[len(free) :] if fits_start else data.cells[rows[0]]
                paths.append(
                    trajectory(system, parameters, start, data.times[rows], study.solver, data.doses[rows])
                )
            misfit = (scale(np.vstack(paths)) - scale(data.cells)) / divisors
            require(np.isfinite(misfit).all())
            return misfit.ravel()
        return FAILED * (scale(data.cells) / divisors).ravel()

    guess = np.concatenate([system.parameters[free], system.start if fits_start else []])
    unbounded = np.full(len(guess), np.inf)
    best, loss = minimise(residuals, guess, -unbounded, unbounded)
    require((abs(np.log(best / guess)) < np.log(FARTHEST)).all())
    estimate = stopped_early(rng, residuals, best, loss) if study.habit == "stopped-early" else best

    def claim(texts: list[str]) -> Keys:
        entries = dict(zip(free.tolist(), texts))
        model = system.model([entries.get(k, "0") for k in range(len(system.parameters))])
        return keys | {"model": model | study.stated_solver}

    def rules_out(texts: list[str]) -> bool:
        """Whether the best fit that prints so is clearly worse than the best of all."""
        require(data.status == "original")
        low = -unbounded
        high = unbounded.copy()
        low[: len(free)], high[: len(free)] = limits(texts, study.may_be_cut)
        _, printed_loss = minimise(residuals, best.clip(low, high), low, high)
        return printed_loss > (1 + WRONG_EXCESS) * loss

    return Numbers(
        compute=lambda _: estimate[: len(free)],
        keys=claim,
        uses=(),
        signed=() if system.names else range(len(free)),
        rules_out=rules_out,
    )
