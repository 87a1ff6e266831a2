"""What a fitted model does: beside the data, from few restarts, and in the long run with its inputs off."""

import math
from dataclasses import dataclass
from itertools import pairwise
from typing import Any

import numpy as np
from scipy.linalg import helmert

from nnlv_ref import stability
from nnlv_ref.forecast.model import Model, payoffs, resting_shares
from nnlv_ref.forecast.observations import Observations
from nnlv_ref.forecast.prediction import LEVEL
from nnlv_ref.model import jacobian, split
from nnlv_ref.support.arrays import Array

ENOUGH = 0.85  # the share of the variance that a curve must explain to need no more restarts
NEARLY = 1.25  # or its squared error may be this many times that of the shortest stretches
SHORTEST = 4  # intervals in a stretch
LONGEST = 2000
WORTH_HALVING = 1.5 * SHORTEST
SMOOTH = 150  # points that a drawn curve needs over a subject's rows
FAR = 10.0  # times a series' size: where a run that blows up is taken to be
LEAST_VARIATION = 1e-30  # stands in for that of constant data
LISTED = 10  # series, up to which every equilibrium is given
TRIED_ON_DRAWS = 30  # feasible equilibria that are tried on draws of the coefficients
DRAWS = 200
LONG_RUN = 500  # steps
EXTINCT = 1e-4  # of a series' size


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


def rest_points(coefficients: Array, present: tuple[int, ...], whole: float | None) -> tuple[Array, Array]:
    """The states (D, n) at which `present` rest, for coefficients (D, n, m), and the eigenvalues there.

    Both are NaN where there is no isolated one. Shares keep their total, so they have one eigenvalue fewer.
    """
    if whole:
        M = payoffs(coefficients, whole)
        shares = resting_shares(M, present)
        u, J = whole * shares, _replicator_jacobian(M, shares)
    else:
        u = stability.face_root(*split(coefficients), present)
        J = jacobian(*split(coefficients), u)
    values = np.sort(np.linalg.eigvals(np.nan_to_num(J)).astype(complex))
    return u, np.where(np.isfinite(u).all(axis=1, keepdims=True), values, np.nan)


def _replicator_jacobian(M: Array, x: Array) -> Array:
    """Of dx/dt = x (Mx - x.Mx), among the n - 1 directions that keep the total of shares x (D, n)."""
    mean_growth = np.einsum("di,dij,dj->d", x, M, x)[:, None]
    J = jacobian(-mean_growth, M, x) - x[:, :, None] * (x[:, None] @ (M + M.mT))
    directions = helmert(x.shape[1])
    return directions @ J @ directions.T


def equilibria(model: Model, survivors: tuple[int, ...], seed: int) -> list[dict[str, Any]]:
    """Every equilibrium, feasible and stable ones first. Beyond LISTED series: of all, and of `survivors`.

    `exists` is the share of draws of the coefficients in which it is still feasible, and `support` that in
    which it is also as stable or unstable. `bounds` hold LEVEL of its states in those draws.
    """
    found = [_describe(model, face) for face in _faces(model, survivors)]
    found.sort(key=lambda one: (not one["feasible"], not one["kind"].startswith("stable")))

    draws = model.draws(DRAWS, seed)
    for one in found[:TRIED_ON_DRAWS]:
        if draws is not None and one["feasible"]:
            one |= _in_draws(one, draws, model.data.whole)
    return found


def _faces(model: Model, survivors: tuple[int, ...]) -> list[tuple[int, ...]]:
    """The sets of series that may be present, largest first. Shares cannot all be absent."""
    n = len(model.coefficients)
    if n > LISTED:
        return [tuple(range(n)), survivors] if 0 < len(survivors) < n else [tuple(range(n))]
    faces = sorted(stability.faces(n), key=len, reverse=True)
    return faces[:-1] if model.data.whole else faces


def _describe(model: Model, present: tuple[int, ...]) -> dict[str, Any]:
    [u], [values] = rest_points(model.coefficients[None], present, model.data.whole)
    isolated = np.isfinite(u).all()
    return {
        "present": present,
        "u": u if isolated else None,
        "feasible": bool(isolated and (u[list(present)] > 0).all()),
        "kind": stability.kind(values) if isolated else "singular",
        "eigenvalues": np.column_stack([values.real, values.imag]) if isolated else None,
        "exists": None,
        "support": None,
        "bounds": None,
    }


def _in_draws(point: dict[str, Any], draws: Array, whole: float | None) -> dict[str, Any]:
    u, values = rest_points(draws, point["present"], whole)
    feasible = (u[:, list(point["present"])] > 0).all(axis=1)
    stable = values.real.max(axis=1) < 0
    stable_as_fitted = point["eigenvalues"][:, 0].max() < 0
    alike = stable == stable_as_fitted
    ends = [(1 - LEVEL) / 2, (1 + LEVEL) / 2]
    bounds = np.quantile(np.nan_to_num(u), ends, axis=0).clip(0, whole)
    return {"exists": float(feasible.mean()), "support": float(np.mean(feasible & alike)), "bounds": bounds}


def long_run(model: Model, start: Array) -> dict[str, Any]:
    """The mean state over the later half of LONG_RUN steps, and the series left then. None if it diverges."""
    data = model.data
    times = data.step * np.arange(LONG_RUN + 1.0)
    [states] = model.run(start[None], times[None], np.zeros((1, LONG_RUN, data.v.shape[1])))
    if not np.isfinite(states).all():
        return {"steps": LONG_RUN, "mean": None, "survivors": ()}
    mean = states[LONG_RUN // 2 :].mean(axis=0)
    survivors = tuple(np.flatnonzero(mean > EXTINCT * data.sizes).tolist())
    return {"steps": LONG_RUN, "mean": mean, "survivors": survivors}
