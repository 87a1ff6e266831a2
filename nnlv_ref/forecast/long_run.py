"""What a fitted model says of the long run, with its inputs off: equilibria, and where it heads."""

from typing import Any

import numpy as np
from scipy.linalg import helmert

from nnlv_ref import stability
from nnlv_ref.forecast.model import Model, payoffs, resting_shares
from nnlv_ref.forecast.prediction import LEVEL
from nnlv_ref.model import jacobian, split
from nnlv_ref.support.arrays import Array

LISTED = 10  # series, up to which every equilibrium is given
TRIED_ON_DRAWS = 30  # feasible equilibria that are tried on draws of the coefficients
DRAWS = 200
LONG_RUN = 500  # steps
EXTINCT = 1e-4  # of a series' size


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
