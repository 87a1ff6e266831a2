"""The regressions that the test compares: what a series could do alone, and what the others add."""

from dataclasses import dataclass

import numpy as np
from scipy.linalg import helmert, orth

from nnlv_ref.forecast.estimation.grid import usable_rows
from nnlv_ref.forecast.observations import Observations
from nnlv_ref.forecast.seasons import seasonal_terms
from nnlv_ref.support.arrays import Array

MOST_ROWS = 160  # the cost grows as their cube
FEWEST_SPARE = 8  # values of a series beyond its regression's coefficients
COLLINEAR = 1e-7  # a column's part, of its length, that must be its own for it to count


@dataclass(frozen=True)
class Regression:
    """Values `y` (T), which are the series' logarithms times `contrast` (n), at times `steps` of `subject`.

    drivers: (T, p), the season and the inputs.
    alone: (F, T, q), a design without the others for each form of self-limitation.
    others: (T, k), the integrals of the other series. Of abundances, the first is that of their total.
    """

    y: Array
    contrast: Array
    steps: Array
    subject: Array
    drivers: Array
    alone: Array
    others: Array

    @property
    def is_testable(self) -> bool:
        """Whether there are other series, and enough values beyond the coefficients."""
        spare = len(self.y) - self.alone.shape[-1] - self.others.shape[-1]
        return bool(self.others.size) and spare >= FEWEST_SPARE


def regressions(data: Observations, unit: str | None) -> list[Regression]:
    """One for each abundance that varies. Shares have one fewer: each against the mean of those before it.

    A zero has no logarithm, so it counts in the integrals alone.
    """
    rows = usable_rows(data, MOST_ROWS)
    logs = np.log(np.where(data.u > 0, data.u / data.sizes, np.nan))[rows]
    found = []
    for contrast in _contrasts(data, logs):
        involved = contrast != 0
        y = logs[:, involved] @ contrast[involved]
        seen = np.isfinite(y)
        if seen.any() and np.ptp(y[seen]) > COLLINEAR:
            found.append(_regression(data, unit, contrast, rows[seen], y[seen]))
    return found


def _contrasts(data: Observations, logs: Array) -> Array:
    """Shares that are small or often absent come last, so that they spoil no other's regression."""
    n = logs.shape[1]
    if not data.whole:
        return np.eye(n)
    order = np.lexsort([-data.filled.mean(axis=0), np.isnan(logs).sum(axis=0)])
    return helmert(n)[:, np.argsort(order)]


def _regression(data: Observations, unit: str | None, contrast: Array, rows: Array, y: Array) -> Regression:
    t = data.t[rows]
    subject = data.subject[rows]
    u = data.filled / data.sizes
    integrals = data.integral((u[1:] + u[:-1]) / 2)[rows]
    member = subject[:, None] == np.unique(subject)
    steps = (t - t.min()) / (data.rows(rows).step if len(rows) > member.shape[1] else data.step)

    inputs = np.hstack([data.v, data.integral(data.v[:-1])])[rows]
    trends = np.hstack([member, member * steps[:, None]])
    drivers = _beyond(trends, np.hstack([seasonal_terms(t, y, subject, data.step, unit), inputs]))
    fixed = np.hstack([_beyond(trends[:, :0], trends), drivers])
    if data.whole:
        return Regression(y, contrast, steps, subject, drivers, fixed[None], _beyond(fixed, integrals))

    own = contrast.argmax()
    logs = np.log(np.maximum(u[:, [own]], data.least[own] / data.sizes[own]))
    logistic = integrals[:, [own]]
    gompertz = data.integral((logs[1:] + logs[:-1]) / 2)[rows]
    alone = np.array([np.hstack([fixed, limit / (limit.std() or 1)]) for limit in (logistic, gompertz)])
    rest = np.delete(integrals, own, axis=1)
    total = rest.sum(axis=1, keepdims=True)
    others = np.hstack([total, _beyond(np.hstack([fixed, total]), rest)])
    return Regression(y, contrast, steps, subject, drivers, alone, others)


def _beyond(known: Array, columns: Array) -> Array:
    """An orthonormal basis of what `columns` add to the `known` ones."""
    lengths = np.linalg.norm(columns, axis=0)
    scaled = columns[:, lengths > 0] / lengths[lengths > 0]
    basis = orth(known)
    directions, sizes, _ = np.linalg.svd(scaled - basis @ (basis.T @ scaled), full_matrices=False)
    return directions[:, sizes > COLLINEAR]
