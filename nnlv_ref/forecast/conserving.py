"""The model for shares: d log u_i/dt = (M u)_i with M antisymmetric, which conserves the total.

M_ij = r_i + A_ij is the advantage of i over j. It is written g_i - g_j + W_ij, and a ridge on W shrinks
the model towards constant relative growth. Time is in steps, and the whole is 1.
"""

from collections.abc import Callable
from functools import partial
from itertools import combinations

import numpy as np
from scipy.special import softmax

from nnlv_ref.arrays import Array
from nnlv_ref.forecast.blend import Candidate
from nnlv_ref.forecast.history import History, changes
from nnlv_ref.forecast.intervals import deviations
from nnlv_ref.model import growth, split
from nnlv_ref.runge_kutta import rk4

SETTINGS = ((8, 1e-3), (32, 1e-3), (8, 1e-6), (32, 1e-6), (32, 1e-9))  # the data's half-life, and the ridge
INTERACTING = 10  # only the largest series have a W
PRIOR = 0.2

Estimator = Callable[[np.random.Generator], tuple[Array, Array]]  # -> M, and its bootstrap draws


def advantages(coefficients: Array, whole: float) -> Array:
    """M, from [r A] (..., n, n + 1) for shares of `whole`."""
    r, A = split(coefficients)
    return r[..., None] + whole * A


def run_shares(M: Array, start: Array, t: Array) -> Array:
    """Shares (..., T, n) from `start` at t[0]. Solved for their logarithms, they cannot leave [0, 1]."""
    logs = rk4(lambda _, x: growth(0, M, softmax(x, axis=-1)), np.log(np.maximum(start, 1e-300)), t, 1.0).y
    return softmax(np.where(start[..., None, :] > 0, logs, -np.inf), axis=-1)


def _basis(u: Array) -> Array:
    """The matrices (p, n, n) that each g_i, and then each W_ij, multiplies."""
    n = u.shape[1]
    pairs = list(combinations(np.argsort(-u.mean(axis=0))[:INTERACTING], 2))
    basis = np.zeros((n + len(pairs), n, n))
    basis[np.arange(n), np.arange(n)] = 1
    for k, (i, j) in enumerate(pairs):
        basis[n + k, i, j] = 1
    return basis - basis.mT


def constant_growth(past: History, half_life: float, rng: np.random.Generator) -> tuple[Array, Array]:
    """M without W at each origin (origins, n, n), and bootstrap draws of the present one."""
    weights, moves = past.trend_weights(half_life), changes(past.u)
    slope, level = weights @ moves, np.maximum(past.u[past.origins], weights @ past.u) + 1e-6
    level[past.u[past.origins] == 0] = np.inf  # what is absent neither grows nor shrinks
    n = past.u.shape[1]
    design = np.broadcast_to(np.eye(n), (len(moves) - 1, n, n))
    spread = deviations(design, moves[1:] - slope[-1], weights[-1, 1:], np.zeros(n), rng)
    rates, draws = slope / level, (slope[-1] + spread) / level[-1]
    return rates[:, :, None] - rates[:, None], draws[:, :, None] - draws[:, None]


def conserving_models(past: History) -> dict[Candidate, Estimator]:
    """The model at each setting, fitted anew at every origin, and a way to get its present coefficients."""
    basis, n = _basis(past.u), past.u.shape[1]
    middle = past.u - changes(past.u) / 2
    # Dividing the equation for du_i by the root of u_i evens out the noise of large and small shares.
    design = np.sqrt(middle)[..., None] * (basis @ middle.T).T
    target = changes(past.u) / np.sqrt(np.maximum(middle, 1e-12))
    gram, moment = design.mT @ design, np.einsum("tip,ti->tp", design, target)

    def run(solved: Array, origins: slice, steps: int) -> Array:
        M = np.tensordot(solved[origins], basis, 1)
        return run_shares(M, past.u[past.origins[origins]], np.arange(steps + 1))[:, 1:]

    def estimate(
        solved: Array, weights: Array, ridge: Array, rng: np.random.Generator
    ) -> tuple[Array, Array]:
        spread = deviations(design[1:], (target - design @ solved)[1:], weights[1:], ridge, rng)
        return np.tensordot(solved, basis, 1), np.tensordot(solved + spread, basis, 1)

    models: dict[Candidate, Estimator] = {}
    for half_life, size in SETTINGS:
        weights = past.trend_weights(half_life)
        ridge = np.where(np.arange(len(basis)) < n, min(size / 100, 1e-7), size)
        normal = np.tensordot(weights, gram, 1) + np.diag(ridge)
        solved = np.linalg.solve(normal, (weights @ moment)[..., None])[..., 0]
        candidate = Candidate("interactions", PRIOR, partial(run, solved), half_life)
        models[candidate] = partial(estimate, solved[-1], weights[-1], ridge)
    return models
