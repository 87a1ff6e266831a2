"""The default model: fitted without interactions, then with them, and then as one trajectory."""

from dataclasses import replace

import numpy as np
from scipy.special import stdtrit

from nnlv_ref.forecast.estimation.grid import Grid, lay_out
from nnlv_ref.forecast.estimation.likelihood import Solution, assess, first_guess, maximise_likelihood
from nnlv_ref.forecast.estimation.noise import Weights
from nnlv_ref.forecast.estimation.shrinkage import Prior, by_subjects, choose_prior
from nnlv_ref.forecast.estimation.thinning import FEWEST_ROWS, affordable_rows, usable_rows
from nnlv_ref.forecast.estimation.wide import fit_wide
from nnlv_ref.forecast.gauge import hold_total
from nnlv_ref.forecast.model import Model
from nnlv_ref.forecast.observations import Observations
from nnlv_ref.forecast.prediction import LEVEL
from nnlv_ref.model import split
from nnlv_ref.support.arrays import Array

MOST_SERIES = 15  # the cost grows as the fifth power of their number
LOST = 10.0  # a deviance this far above that of the simpler model, which it contains, is a local minimum
ONE_TRAJECTORY = 0.9  # the share of the variance that a fit without restarts must explain, to be preferred
# The standard errors, in root mean square, by which its coefficients may differ. Shares get more: they are
# measured so finely that any drift moves their coefficients by several.
NEAR = 1.6
NEAR_FOR_SHARES = 4.0
BEYOND_DOUBT = 0.98  # of the variance of shares: one trajectory that explains this may differ by any amount


def fit_default(data: Observations, rough: bool = False) -> Model:
    """The model that the data favour. A `rough` one serves a backtest, and skips the comparisons."""
    n = data.u.shape[1]
    if n > MOST_SERIES:
        return fit_wide(data)
    rows = usable_rows(data, FEWEST_ROWS if rough else affordable_rows(n))
    grid = lay_out(data, rows)
    everything = np.ones((n, 1 + n + data.v.shape[1]), bool)
    without_interactions = everything.copy()
    without_interactions[:, 1 : 1 + n] = False if grid.shares else np.eye(n)

    if rough:
        return _in_data_units(data, rows, grid, maximise_likelihood(grid, first_guess(grid, everything)))
    simple = maximise_likelihood(grid, first_guess(grid, without_interactions))
    guess = replace(first_guess(grid, everything), noise=simple.noise, variance=simple.variance)
    if data.several_subjects:
        guess = replace(guess, prior=_held_out_prior(grid, simple, everything))
    found = maximise_likelihood(grid, guess)
    if found.deviance > simple.deviance + LOST:
        nested = maximise_likelihood(grid, replace(simple, prior=found.prior))
        found = min(found, nested, key=lambda solution: solution.deviance)
    disagreement = _disagreement(grid, found) if data.several_subjects else 1.0
    found = replace(found, covariance=found.covariance * disagreement)
    model = _in_data_units(data, rows, grid, _as_one_trajectory(grid, found))
    return replace(model, disagreement=disagreement)


def _held_out_prior(grid: Grid, simple: Solution, free: Array) -> Prior:
    """Chosen once, at states fitted without interactions. Later states have learnt from every subject."""
    prior = replace(simple.prior, free=free)
    _, smoother = assess(grid, replace(simple, prior=prior))
    return replace(choose_prior(smoother, prior, simple.variance), settled=True)


def _disagreement(grid: Grid, found: Solution) -> float:
    """How much harder the subjects pull the coefficients apart than their noise explains; at least 1.

    It is the design effect of Rao and Scott (JASA 76, 1981), with subjects as the clusters.
    """
    _, smoother = assess(grid, found)
    inverse = found.covariance / found.variance
    pulls = 0.0
    expected = 0.0
    for group in by_subjects(smoother):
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
    explained = _explained(grid, smooth)
    near = distance <= NEAR
    if grid.shares:
        near = distance <= NEAR_FOR_SHARES or explained >= BEYOND_DOUBT
    if not (near and explained >= ONE_TRAJECTORY):
        return found
    return replace(smooth, covariance=found.covariance + np.outer(difference, difference))


def _explained(grid: Grid, found: Solution) -> float:
    """The share of the variance that the model explains, run from the first state of each run."""
    squares = 0.0
    for rows in np.split(np.arange(len(grid.y)), np.flatnonzero(grid.first)[1:]):
        start = found.flow.state(found.x[rows[:1]])
        path = found.flow.run(start, grid.v[None, rows[:-1]], grid.lengths[None, rows[:-1]])[0]
        squares += np.nansum((path - grid.y[rows[1:]]) ** 2)
    return 1 - squares / np.nansum((grid.y - grid.centre) ** 2)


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
