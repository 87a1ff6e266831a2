"""The model beside the data, from as few restarts as they allow."""

import math
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from nnlv_ref.forecast.model import Model
from nnlv_ref.forecast.observations import Observations
from nnlv_ref.support.arrays import Array

ENOUGH = 0.85  # the share of the variance that a curve must explain to need no more restarts
NEARLY = 1.25  # or its squared error may be this many times that of the shortest stretches
SHORTEST = 4  # intervals in a stretch
LONGEST = 2000
WORTH_HALVING = 1.5 * SHORTEST
SMOOTH = 150  # points that a drawn curve needs over a subject's rows
FAR = 10.0  # times a series' size: where a run that blows up is taken to be
LEAST_VARIATION = 1e-30  # stands in for that of constant data


@dataclass(frozen=True)
class Curves:
    """`fitted` (T, n) at every row, and the rows and states of each stretch that it is made of.

    A stretch ends on the row at which the next begins. `fitted` has the earlier one's value there, so only a
    subject's first row is a start and not a prediction. `explained` is the share of the variance that it
    explains, with each series scaled to its size or in logarithms, and `explained_by_no_change` is the same
    for staying at each start.
    """

    fitted: Array
    stretches: list[tuple[Array, Array]]
    explained: float
    explained_by_no_change: float


def fitted_curves(model: Model, restart: bool = True) -> Curves:
    """Halve the stretches until the model follows the data, or until that would gain little more."""
    length = min(max(map(len, model.data.subject_rows)) - 1, LONGEST)
    tried = [_in_stretches(model, length)]
    while restart and tried[-1].explained < ENOUGH and length > WORTH_HALVING:
        length = max(math.ceil(length / 2), SHORTEST)
        tried.append(_in_stretches(model, length))
    best = max(curves.explained for curves in tried)
    needed = ENOUGH if best >= ENOUGH else 1 - NEARLY * (1 - best)
    return next(curves for curves in tried if curves.explained >= needed)


def _in_stretches(model: Model, length: int) -> Curves:
    """All stretches are run at once, so a short one is padded with its last row."""
    data = model.data
    spans = [span for rows in data.subject_rows for span in _cut(rows, length)]
    padded = np.array([np.minimum(first + np.arange(length + 1), last) for first, last in spans])
    smoothed = data.filled if model.states is None else model.states
    starts = np.where(np.isnan(smoothed), data.filled, smoothed)[padded[:, 0]]
    later = model.retrace(starts, data.t[padded], data.v[padded[:, :-1]])
    paths = np.concatenate([starts[:, None], later], axis=1)
    stretches = [(rows, path[: len(rows)]) for rows, path in zip(map(np.unique, padded), paths)]

    fitted = np.empty(data.u.shape)
    no_change = np.empty(data.u.shape)
    for rows, path in reversed(stretches):
        fitted[rows] = path
        no_change[rows] = path[0]
    return Curves(fitted, stretches, _explained(data, fitted), _explained(data, no_change))


def _explained(data: Observations, fitted: Array) -> float:
    observed = _comparable(data, data.u)
    mean = _comparable(data, data.filled).mean(axis=0)
    variation = float(np.nansum((mean - observed) ** 2))
    squared_error = float(np.nansum((_comparable(data, fitted) - observed) ** 2))
    return 1 - squared_error / max(variation, LEAST_VARIATION)


def drawn_stretches(model: Model, curves: Curves) -> list[tuple[int, Array, Array]]:
    """The subject, times and states of each stretch, with points between the rows if these are few."""
    data = model.data
    parts = math.ceil(min(SMOOTH / max(map(len, data.subject_rows)), LONGEST / len(data.t)))
    drawn = []
    for rows, states in curves.stretches:
        times = data.t[rows]
        if parts > 1 and len(rows) > 1 and np.isfinite(states).all():
            fine = np.linspace(times[:-1], times[1:], parts + 1, axis=1)
            between = model.retrace(states[:-1], fine, np.repeat(data.v[rows[:-1], None], parts, axis=1))
            times = np.append(times[0], fine[:, 1:])
            states = np.vstack([states[:1], *between])
        drawn.append((int(data.subject[rows[0]]), times, states))
    return drawn


def _comparable(data: Observations, u: Array) -> Array:
    """States on the scale on which errors are added up."""
    bounded = np.clip(u / data.sizes, -FAR, FAR)
    return np.log(np.maximum(bounded, data.least / data.sizes)) if data.logarithmic else bounded


def _cut(rows: Array, length: int) -> list[tuple[int, int]]:
    """The first and last row of each of the fewest equal stretches of at most `length` intervals."""
    count = max(math.ceil((len(rows) - 1) / length), 1)
    ends = rows[0] + np.arange(count + 1) * (len(rows) - 1) // count
    return list(pairwise(ends))
