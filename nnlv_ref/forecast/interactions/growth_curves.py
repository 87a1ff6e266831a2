"""The second null: each series follows a logistic or a Gompertz curve of its own.

Such curves look like competition, above all as shares, where one series' growth is the others' loss. The
model does not contain them, so the ratio of the two fits' errors is ranked among those of surrogates drawn
about the curves (Williams, Biometrics 26, 1970).
"""

from dataclasses import dataclass

import numpy as np
from scipy.linalg import block_diag, orth

from nnlv_ref.forecast.estimation.loss import Quadratic
from nnlv_ref.forecast.interactions.regressions import Regression
from nnlv_ref.support.arrays import Array
from nnlv_ref.support.least_squares import Step, descend

ITERATIONS = 30
TOLERANCE = 1e-4
FIRST_RATE = 6.0  # over the length of the record: the curves start by settling within it
FASTEST = 5.0  # of the log of that rate
FARTHEST = 30.0  # of a start's distance below its limit, in logarithms
COLLINEAR = 1e-6
ROUND_OFF = 1e-12  # the least deviation of a fit


@dataclass(frozen=True)
class GrowthCurves:
    """Curves of n series, and their weighted errors in each regression.

    The parameters are a row (n) of log rates, and then for each subject a row of log limits and a row of the
    starts' distances below them.
    """

    regressions: list[Regression]
    weights: list[Array]
    logistic: bool

    @property
    def subjects(self) -> Array:
        """The number of each that has a row."""
        return np.unique(np.concatenate([one.subject for one in self.regressions]))

    def first_guess(self) -> Array:
        """From each subject's first value to its last."""
        contrasts = np.array([one.contrast for one in self.regressions])
        rows = [np.full(contrasts.shape[1], np.log(FIRST_RATE))]
        for subject in self.subjects:
            own = [one.y[one.subject == subject] for one in self.regressions]
            ends = [y[[0, -1]] if len(y) else [0, 0] for y in own]
            first, last = np.linalg.lstsq(contrasts, ends)[0].T
            rise = last - first
            total_is_hidden = len(contrasts) < len(rise)
            rows += [last, rise - rise.min() + 1 if total_is_hidden else rise]
        return np.ravel(rows)

    def errors(self, parameters: Array) -> tuple[Array, Array]:
        """The errors (R) of all regressions, and their derivatives (R, P)."""
        errors = []
        slopes = []
        for one, weight in zip(self.regressions, self.weights):
            logs, derivatives = self._curves(parameters.reshape(-1, len(one.contrast)), one)
            errors.append(weight @ (logs @ one.contrast - one.y))
            slopes.append(weight @ (derivatives * one.contrast).reshape(len(logs), -1))
        return np.concatenate(errors), np.vstack(slopes)

    def _curves(self, table: Array, at: Regression) -> tuple[Array, Array]:
        """Log abundances (T, n), and their derivatives (T, rows, n) by each series' own parameters."""
        limit_row = 1 + 2 * np.searchsorted(self.subjects, at.subject)
        distance = table[limit_row + 1].clip(-FARTHEST, FARTHEST)
        since_start = at.steps - at.steps[np.searchsorted(at.subject, at.subject)]
        elapsed = np.outer(since_start / since_start.max(), np.exp(table[0].clip(-FASTEST, FASTEST)))
        fading = np.exp(-elapsed)
        if self.logistic:
            excess = np.expm1(distance) * fading
            gap = np.log1p(excess)
            by_distance = np.exp(distance - gap) * fading
            by_elapsed = -excess / (1 + excess)
        else:
            gap = distance * fading
            by_distance = fading
            by_elapsed = -gap
        derivatives = np.zeros((len(gap), *table.shape))
        rows = np.arange(len(gap))
        derivatives[:, 0] = -by_elapsed * elapsed
        derivatives[rows, limit_row] = 1
        derivatives[rows, limit_row + 1] = -by_distance
        return table[limit_row] - gap, derivatives

    def fit(self) -> tuple[Array, Array]:
        """`errors` at the least squares."""

        def loss(parameters: Array) -> float:
            return float(np.sum(self.errors(parameters)[0] ** 2))

        def linearise(parameters: Array) -> Step:
            errors, slopes = self.errors(parameters)
            normal = slopes.T @ slopes + np.eye(len(parameters))  # some parameters change nothing
            return Quadratic(normal, slopes.T @ errors, 0).step

        return self.errors(descend(loss, linearise, self.first_guess(), TOLERANCE, ITERATIONS).parameters)


def error_ratios(
    regressions: list[Regression], whitenings: list[Array], count: int, rng: np.random.Generator
) -> Array:
    """The curves' squared error over the model's: for the data, and then for `count` surrogates."""
    weights = []
    designs = []
    for one, whitening in zip(regressions, whitenings):
        design = whitening @ np.hstack([one.alone[0], one.others])
        deviation = max(np.std(_without(design, whitening @ one.y)), ROUND_OFF)
        weights.append(_without(whitening @ one.drivers, whitening) / deviation)
        designs.append(design)
    fits = [GrowthCurves(regressions, weights, logistic).fit() for logistic in (True, False)]
    errors, slopes = min(fits, key=lambda fit: np.sum(fit[0] ** 2))

    drivers = block_diag(*(whitening @ one.drivers for one, whitening in zip(regressions, whitenings)))
    noise = _without(drivers, rng.standard_normal((len(errors), count)))
    unexplained = np.sum(_without(slopes, noise) ** 2, axis=0)
    variance = np.sum(errors**2) / unexplained.mean()
    y = np.concatenate([weight @ one.y for one, weight in zip(regressions, weights)])
    responses = np.column_stack([y, (y + errors)[:, None] + np.sqrt(variance) * noise])

    blocks = np.split(responses, np.cumsum([len(design) for design in designs])[:-1])
    of_model = sum(np.sum(_without(design, block) ** 2, axis=0) for design, block in zip(designs, blocks))
    of_curves = np.append(np.sum(errors**2), variance * unexplained)
    return of_curves / np.maximum(of_model, ROUND_OFF)


def _without(design: Array, columns: Array) -> Array:
    """What least squares on a design leaves of the columns."""
    basis = orth(design / (np.linalg.norm(design, axis=0) + ROUND_OFF), COLLINEAR)
    return columns - basis @ (basis.T @ columns)
