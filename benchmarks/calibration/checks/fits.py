"""Least squares on a model's own predictions, and the fits of market papers."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import replace

import numpy as np
from numpy.random import Generator
from scipy.optimize import OptimizeResult, brentq, least_squares

from benchmarks.calibration.basics import Array, Keys, Unsuitable, chance, log_uniform, require
from benchmarks.calibration.checks.uncertainties import uncertainties
from benchmarks.calibration.fitters import linearised
from benchmarks.calibration.printing import limits
from benchmarks.calibration.results import Numbers
from benchmarks.calibration.series import model_series
from benchmarks.calibration.study import Estimate, Inputs, Study

MOST_PARAMETERS = 12
MOST_EVALUATIONS = 25
DIFFERENCE_STEP = 1e-6
FAILED = 1e6  # each residual of a trajectory that cannot be followed, in units of the data
EARLY_EXCESS = (0.0005, 0.01)  # of the loss of an optimiser that stops early; the check allows 0.01
FARTHEST = 3  # an estimate that is off by more than this factor would not be published
OPTIMISER_LEEWAY = 0.02  # of the numbers that come from a nonlinear fit
REGRESSION_LEEWAY = 1e-5
FITTED_UNDER = ("method", "start", "starting_state", "one_step", "first_time")  # fields of Practice

Residuals = Callable[[Array], Array]


def minimise(residuals: Residuals, guess: Array, low: Array, high: Array) -> OptimizeResult:
    """The best point within the bounds."""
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
    return solution


def stopped_early(rng: Generator, residuals: Residuals, best: Array, loss: float) -> Array:
    """A point on the way from some first guess, whose loss is a little above the least."""
    way = best * rng.uniform(-0.3, 0.3, len(best))
    target = loss * (1 + log_uniform(rng, *EARLY_EXCESS))

    def excess(distance: float) -> float:
        return float((residuals(best + distance * way) ** 2).sum() - target)

    require(excess(1) > 0)
    return best + brentq(excess, 0, 1, xtol=1e-6) * way


def excess_loss(study: Study, estimates: Sequence[Estimate], texts: list[str]) -> float:
    """How much worse than the best fit is the best that prints so, in the equation where that is most."""
    require(study.data.status == "original")
    lowest = np.zeros(len(study.system.parameters))
    highest = lowest.copy()
    free = np.flatnonzero(study.system.parameters)
    lowest[free], highest[free] = limits(texts, study.may_be_cut)
    excesses = []
    for estimate in estimates:
        assert estimate.misfit
        best = estimate.fit.estimates
        unbounded = np.full(len(best) - len(estimate.places), np.inf)
        low = np.append(lowest[estimate.places], -unbounded)
        high = np.append(highest[estimate.places], unbounded)
        misfit = minimise(estimate.misfit, best.clip(low, high), low, high).fun
        excesses.append((misfit**2).sum() / (estimate.fit.residuals**2).sum() - 1)
    return max(excesses)


def draw_loss(rng: Generator, study: Study) -> Keys:
    if chance(rng, 0.5):
        return {"loss": "log", "weights": "equal"}
    is_weighted = study.kind == "mixed-units" or chance(rng, 0.3)
    return {"loss": "plain", "weights": "mean" if is_weighted else "equal"}


def fit_predictions(study: Study, loss: Keys) -> Estimate:
    """Fit all the parameters at once, and the start too if it is fitted or printed."""
    system = study.system
    data = study.data
    practice = study.practice
    free = np.flatnonzero(system.parameters)
    require(len(free) <= MOST_PARAMETERS and study.kind != "stiff")
    fits_start = not (practice.starts_from_data or practice.one_step)
    require(not (fits_start and data.is_pooled))
    subjects = [rows[: len(rows) - data.test_rows] for rows in data.rows_by_subject()]
    training = data.cells[: data.training_rows]
    divisors = training.mean(axis=0) if loss.get("weights") == "mean" else 1
    scale = np.log if loss["loss"] == "log" else np.asarray
    has_zero_residuals = practice.start_is_observation and not practice.one_step
    is_observation = np.full(len(training), True)
    is_observation[[rows[0] for rows in subjects]] = fits_start or has_zero_residuals
    running = replace(practice, start="printed" if fits_start else "first")

    def misfit(point: Array) -> Array:
        """The point holds the free parameters, and then the start if that is fitted."""
        parameters = np.zeros(len(system.parameters))
        parameters[free] = point[: len(free)]
        inputs = Inputs(parameters, point[len(free) :], data.cells, running)
        with suppress(Unsuitable):
            model = np.vstack([model_series(study, rows)(inputs, 0) for rows in subjects])
            residuals = ((scale(model) - scale(training)) / divisors)[is_observation]
            require(np.isfinite(residuals).all())
            return residuals.ravel()
        return FAILED * (scale(training) / divisors)[is_observation].ravel()

    guess = np.concatenate([system.parameters[free], system.start if fits_start else []])
    unbounded = np.full(len(guess), np.inf)
    best = minimise(misfit, guess, -unbounded, unbounded)
    require((abs(np.log(best.x / guess)) < np.log(FARTHEST)).all())
    return Estimate(linearised(best.x, best.jac, best.fun), free, misfit)


def refit_keys(study: Study, estimate: Estimate, loss: Keys, texts: list[str]) -> Keys:
    """A claim on a model of its own, whose free parameters are printed so."""
    practice = study.practice
    entries = dict(zip(estimate.places.tolist(), texts))
    model = study.system.model([entries.get(k, "0") for k in range(len(study.system.parameters))])
    start = estimate.fit.estimates[len(estimate.places) :]
    if len(start) and practice.start == "printed":
        model["start"] = study.print_results(start)
    keys = {"check": "refit", "data": "d", "model": model | study.stated_settings} | loss
    keys |= study.author.said_of_prediction(practice.one_step) | study.author.detailed(rows="train", fixed=[])
    return keys if practice.one_step else keys | study.author.said(start="fitted" if len(start) else "first")


def said_of_tolerance(study: Study) -> Keys:
    return {} if study.kind == "grey" else study.author.detailed(tolerance=EARLY_EXCESS[1])


def refit(rng: Generator, study: Study) -> Numbers:
    loss = draw_loss(rng, study)
    estimate = fit_predictions(study, loss)
    values = estimate.fit.estimates
    if study.author.habit == "stopped-early":
        assert estimate.misfit
        values = stopped_early(rng, estimate.misfit, values, (estimate.fit.residuals**2).sum())
    count = len(estimate.places)
    return Numbers(
        compute=lambda _: values[:count],
        keys=lambda texts: refit_keys(study, estimate, loss, texts) | said_of_tolerance(study),
        uses=["cells"],
        signed=() if study.system.names else range(count),
        excess_loss=lambda texts: excess_loss(study, [estimate], texts),
        leeway=OPTIMISER_LEEWAY,
        moved_by=FITTED_UNDER,
    )


def market_keys(study: Study) -> Keys:
    author = study.author
    if study.kind == "grey":
        return {"check": "regression", "data": "d", "method": "midpoint"} | author.detailed(
            rows="train", ridge={}
        )
    keys = {"check": "refit", "data": "d"} | author.detailed(
        rows="train", loss="plain", weights="equal", fixed=[]
    )
    return keys | author.said_of_prediction(one_step=True) if study.kind == "leslie" else keys


def market_estimates(rng: Generator, study: Study) -> Numbers:
    """A market paper's table of coefficients."""
    require(study.estimates)
    system = study.system
    keys = market_keys(study) | said_of_tolerance(study)
    numbers = Numbers(
        compute=lambda _: system.parameters,
        keys=lambda texts: keys | {"model": system.model(texts) | study.stated_settings},
        uses=["cells"],
        signed=() if system.curve else range(system.size, len(system.parameters)),
        leeway=REGRESSION_LEEWAY,
    )
    if study.kind == "grey":
        return numbers
    return replace(
        numbers,
        excess_loss=lambda texts: excess_loss(study, study.estimates, texts),
        leeway=OPTIMISER_LEEWAY,
        moved_by=["one_step", "first_time"],
    )


def uncertainty(rng: Generator, study: Study) -> Numbers:
    """Standard errors, intervals or p-values: of one equation of a market paper, or of a trajectory's fit."""
    moved_by: Sequence[str] = ["one_step", "first_time"]
    if study.estimates:
        equation = int(rng.integers(len(study.estimates)))
        estimate = study.estimates[equation]
        keys = market_keys(study) | (
            {"series": study.system.species[equation]} if study.kind == "grey" else {}
        )
    else:
        loss = draw_loss(rng, study)
        estimate = fit_predictions(study, loss)
        texts = study.print_results(estimate.fit.estimates[: len(estimate.places)])
        keys = refit_keys(study, estimate, loss, texts)
        if study.practice.starts_from_data:
            keys |= study.author.detailed(start_row="left-out")
        moved_by = [*FITTED_UNDER, "start_is_observation"]
    keys |= study.author.detailed(variance="by-series" if len(study.estimates) > 1 else "pooled")
    labels = [study.system.labels[place] for place in estimate.places]
    numbers = uncertainties(rng, study, lambda _: estimate.fit, labels, keys)
    leeway = REGRESSION_LEEWAY if study.kind == "grey" else OPTIMISER_LEEWAY
    return replace(numbers, uses=["cells"], leeway=leeway, moved_by=moved_by)
