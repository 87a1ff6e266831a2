"""The default model: fitted with noise in its dynamics, and as one trajectory if the data allow it."""

from dataclasses import replace

import numpy as np
from scipy.special import stdtrit

from nnlv_ref.estimators import equations, ridge_penalty
from nnlv_ref.forecast.estimation.grid import FEWEST_ROWS, Grid, affordable_rows, lay_out, usable_rows
from nnlv_ref.forecast.estimation.likelihood import Solution, assess, first_guess, maximise_likelihood
from nnlv_ref.forecast.estimation.loss import Weights
from nnlv_ref.forecast.model import Model, hold_total
from nnlv_ref.forecast.observations import Observations
from nnlv_ref.forecast.prediction import LEVEL
from nnlv_ref.model import split
from nnlv_ref.regression import regress
from nnlv_ref.support.arrays import Array

MOST_SERIES = 15  # the cost grows as the fifth power of their number
ONE_TRAJECTORY = 0.9  # the share of the variance that a fit without restarts must explain, to be preferred
# The standard errors, in root mean square, by which its coefficients may differ. Shares get more: they are
# measured so finely that any drift moves their coefficients by several.
NEAR = 1.6
NEAR_FOR_SHARES = 4.0
BEYOND_DOUBT = 0.98  # of the variance of shares: one trajectory that explains this may differ by any amount
RIDGES = 10.0 ** np.arange(-3, 4)  # on A, with series of size 1 and time in steps
WIDE_FOLDS = 4
WIDE_ROWS = 2000  # the latest, which are all that is fitted
ZERO = 1e-4  # of a series' size: what stands in for less, so that every row has a logarithm


def fit_default(data: Observations, rough: bool = False) -> Model:
    """The model that the data favour. A `rough` one serves a backtest, and is the first fit alone."""
    n = data.u.shape[1]
    if n > MOST_SERIES:
        return fit_wide(data)
    rows = usable_rows(data, FEWEST_ROWS if rough else affordable_rows(n))
    grid = lay_out(data, rows)
    found = maximise_likelihood(grid, first_guess(grid))
    if rough:
        return _in_data_units(data, rows, grid, found)
    disagreement = _disagreement(grid, found) if data.several_subjects else 1.0
    found = replace(found, covariance=found.covariance * disagreement)
    model = _in_data_units(data, rows, grid, _as_one_trajectory(grid, found))
    return replace(model, disagreement=disagreement)


def _disagreement(grid: Grid, found: Solution) -> float:
    """How much harder the subjects pull the coefficients apart than their noise explains; at least 1.

    It is the design effect of Rao and Scott (JASA 76, 1981), with subjects as the clusters.
    """
    _, smoother = assess(grid, found)
    inverse = found.covariance / found.variance
    pulls = 0.0
    expected = 0.0
    for group in smoother.by_subjects():
        leverage = inverse @ group.normal
        pulls += float(group.gradient @ inverse @ group.gradient)
        expected += found.variance * np.trace(leverage - leverage @ leverage)
    return pulls / expected if pulls > expected > 0 else 1.0


def _as_one_trajectory(grid: Grid, found: Solution) -> Solution:
    """The fit without noise in the dynamics, if it follows the data and lies near the other.

    It is the less efficient of the two, so its variance is the other's plus that of their difference
    (Hausman, Econometrica 46, 1978).
    """
    if not found.noise.process:
        return found
    smooth = maximise_likelihood(grid, found, process_noises=[0.0], rounds=2)
    difference = (smooth.flow.coefficients - found.flow.coefficients).ravel()
    distance = np.sqrt(np.mean(difference**2 / found.covariance.diagonal()))
    near = distance <= (NEAR_FOR_SHARES if grid.shares else NEAR)
    if not ((near or grid.shares) and _explains(grid, smooth, ONE_TRAJECTORY if near else BEYOND_DOUBT)):
        return found
    return replace(smooth, covariance=found.covariance + np.outer(difference, difference))


def _explains(grid: Grid, found: Solution, share: float) -> bool:
    """Whether the model explains this share of the variance, run from the first state of each run."""
    allowed = (1 - share) * np.nansum((grid.y - grid.centre) ** 2)
    states = found.flow.state(found.x)
    if np.nansum((states - grid.y)[~grid.first] ** 2) > allowed:  # a run is slow, and hardly does better
        return False
    squares = 0.0
    for rows in np.split(np.arange(len(grid.y)), np.flatnonzero(grid.first)[1:]):
        [path] = found.flow.run(states[rows[:1]], grid.v[None, rows[:-1]], grid.lengths[None, rows[:-1]])
        squares += np.nansum((path - grid.y[rows[1:]]) ** 2)
    return bool(squares <= allowed)


def _in_data_units(data: Observations, rows: Array, grid: Grid, found: Solution) -> Model:
    def unscaled(coefficients: Array) -> Array:
        uncentred = coefficients.copy()
        uncentred[..., 0] -= split(coefficients)[1] @ grid.centre
        return uncentred / data.regressor_sizes / grid.step

    variances, directions = np.linalg.eigh(found.covariance)
    root_of_covariance = directions * np.sqrt(variances.clip(0))
    coefficients = unscaled(found.flow.coefficients)
    factors = unscaled(root_of_covariance.T.reshape(-1, *coefficients.shape))
    if data.whole:
        coefficients, factors = hold_total(coefficients, factors, data)

    u = found.flow.state(found.x)
    states = np.full(data.u.shape, np.nan)
    states[rows] = data.sizes * u[grid.observed]
    spare_values = Weights(grid, found.noise, u).freedom - coefficients.size
    degrees_of_freedom = max(spare_values, len(coefficients) + 2)
    thinned = f"The model is fitted to {len(rows):,} of the {len(data.t):,} rows, to keep the fit quick."
    return Model(
        data,
        coefficients,
        standard_errors=np.sqrt((factors**2).sum(axis=0)),
        margin=float(stdtrit(degrees_of_freedom, (1 + LEVEL) / 2)),
        factors=factors,
        states=states,
        ridge={
            "chosen_by": "holding subjects out" if data.several_subjects else "marginal likelihood",
            "deviation": found.prior.width / grid.step,
        },
        notes=(thinned,) if len(rows) < len(data.t) else (),
    )


def fit_wide(data: Observations) -> Model:
    """For many series: a ridge regression of changes in log u, on the mean state between rows.

    The ridge is chosen by holding out subjects or, if there is one, stretches of time.
    Noise in the states biases a regression, so its standard errors would mislead, and none are given.
    """
    used = data.rows(np.arange(len(data.t))[-WIDE_ROWS:])
    n = data.u.shape[1]
    u = np.maximum(used.filled / data.sizes, ZERO)
    design, target = equations("log-integral", used.t / data.step, u, used.v / data.input_sizes, used.subject)
    several = used.several_subjects
    subject = used.subject[1:][np.diff(used.subject) == 0]
    fold = subject % WIDE_FOLDS if several else np.arange(len(target)) * WIDE_FOLDS // len(target)

    def solve(rows: Array | slice, ridge: float) -> Array:
        penalty = ridge_penalty(n, data.v.shape[1], A=ridge)
        coefficients, _ = regress(design[rows], target[rows], penalty=penalty)
        return coefficients

    def held_out_error(ridge: float) -> float:
        errors = [design[fold == k, 0] @ solve(fold != k, ridge).T - target[fold == k] for k in set(fold)]
        return float(np.sum(np.vstack(errors) ** 2))

    ridge = min(RIDGES, key=held_out_error)
    coefficients = solve(slice(None), ridge) / data.regressor_sizes / data.step
    if data.whole:
        coefficients, _ = hold_total(coefficients, np.zeros((0, *coefficients.shape)), used)
    note = f"With so many series, the model is a ridge regression on {len(used.t):,} rows, with no intervals."
    chosen_by = "holding subjects out" if several else "holding stretches of time out"
    return Model(data, coefficients, ridge={"chosen_by": chosen_by, "penalty": ridge}, notes=(note,))
