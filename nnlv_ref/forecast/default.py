"""The default method: a conserving model for shares or multiple shooting for abundances, then a blend."""

from dataclasses import replace

import numpy as np
from threadpoolctl import threadpool_limits

from nnlv_ref.arrays import Array
from nnlv_ref.forecast.blend import Blend, Candidate, blend, ceiling
from nnlv_ref.forecast.conserving import conserving_models, constant_growth, run_shares
from nnlv_ref.forecast.history import History
from nnlv_ref.forecast.intervals import central
from nnlv_ref.forecast.outcome import Outcome, Task
from nnlv_ref.forecast.segments import FLOOR, Shot, advance, regress_growth, shoot
from nnlv_ref.model import join, split

SHOT_ROWS, SHOT_SERIES = 300, 15  # the most that multiple shooting takes on
REFITS = 3  # of the abundance model, on ever more rows, for its rehearsals
PRIOR = 1.0  # of the abundance model in the blend
TRUSTED = 0.5  # the weight from which interactions are interpreted, and for shares reported
SHOWN = 8  # stretches of the recent past over which a share model is drawn


def fit_default(task: Task) -> Outcome:
    """A model's coefficients, and a forecast that trusts it as far as its rehearsals allow."""
    rng = np.random.default_rng(task.seed)
    with threadpool_limits(1):  # on matrices this small, threads only wait for each other
        return _shares(task, task.whole, rng) if task.whole else _abundances(task, rng)


def _shares(task: Task, whole: float, rng: np.random.Generator) -> Outcome:
    past = replace(task.past, u=task.past.u / task.past.u.sum(axis=1, keepdims=True))
    models = conserving_models(past)
    mixed = blend(past, list(models), task.horizon, shares=True)
    stretches = _stretches(past, past.lead)[-SHOWN:]
    if mixed.by_kind()["interactions"] >= TRUSTED:
        M, draws = models[mixed.best("interactions")](rng)
        drawn = M
    else:
        local, draws = constant_growth(past, mixed.best("constant growth").half_life, rng)
        M, drawn = local[-1], local[np.maximum(stretches[:, -1] - past.origins[0], 0)]

    def coefficients(M: Array) -> Array:
        # Shares fix only r_i + A_ij. Of the many ways to split it, this makes r today's growth rates.
        r = M @ past.u[-1]
        return join(r, (M - r[..., None]) / whole) / past.step

    states = run_shares(drawn, past.u[stretches[:, 0]], np.arange(past.lead + 1))
    curves, draws = list(zip(past.t[stretches], whole * states)), coefficients(draws)
    return _outcome(coefficients(M), draws, mixed, curves, whole)


def _abundances(task: Task, rng: np.random.Generator) -> Outcome:
    peak = task.peaks
    past = replace(task.past, u=task.past.u / peak)
    t, u, filled = (task.t - task.t[-1]) / past.step, task.u / peak, task.filled / peak
    stride, length = _pace(filled)

    def fitted_until(row: int) -> Shot:
        count = max(3, int(np.searchsorted(task.t, past.t[row] + 1e-6 * past.step)))
        rows = np.arange(count)[::-stride][:SHOT_ROWS][::-1] if count > 3 * stride else np.arange(count)
        if u.shape[1] > SHOT_SERIES:
            return regress_growth(t[rows], filled[rows])
        return shoot(t[rows], u[rows], filled[rows], length)

    # Fits to fewer than half of the rows say little of this one, so until then it rehearses no change.
    first = max(past.origins[0], len(past.t) // 2)
    cuts = np.unique(np.linspace(first, past.origins[-1], REFITS + 1).round().astype(int))
    shots = [fitted_until(row) for row in cuts]
    fits = np.array([0 * shots[0].coefficients, *(shot.coefficients for shot in shots)])
    known = fits[np.searchsorted(cuts, past.origins, "right")]

    def run(origins: slice, steps: int) -> Array:
        states = _run(known[origins], past.u[past.origins[origins]], steps)[:, 1:]
        return np.minimum(states, ceiling(past, origins, steps))

    mixed = blend(past, [Candidate("interactions", PRIOR, run)], task.horizon, shares=False)
    stretches = _stretches(past, min(length * stride, len(past.t) - 1))
    states = np.minimum(_run(known[-1], past.u[stretches[:, 0]], stretches.shape[1] - 1), 2)
    curves, unit = list(zip(past.t[stretches], peak * states)), np.append(1, peak) * past.step
    return _outcome(known[-1] / unit, shots[-1].draws(rng) / unit, mixed, curves, peak)


def _outcome(
    coefficients: Array, draws: Array, mixed: Blend, curves: list[tuple[Array, Array]], scale: Array | float
) -> Outcome:
    forecast, rehearsed, bounds = (
        scale * mixed.forecast,
        scale * mixed.rehearsed,
        central(draws, coefficients),
    )
    return Outcome(coefficients, forecast, rehearsed, curves, draws[:0], bounds, draws, mixed.by_kind())


def _pace(u: Array) -> tuple[int, int]:
    """Every how many rows shooting takes one, and how many of those make a segment.

    Both follow the lag over which a typical series moves by about its standard deviation.
    """
    logs, lag = np.log(u + FLOOR), 1
    while (
        lag < len(u) / 4
        and np.median(np.mean((logs[lag:] - logs[:-lag]) ** 2, axis=0) - logs.var(axis=0)) < 0
    ):
        lag = lag * 3 // 2 + 1
    stride = max(1, min(lag // 4, -(-len(u) // SHOT_ROWS)))
    return stride, int(np.clip(2 * lag // stride, 7, 20))


def _run(coefficients: Array, starts: Array, steps: int) -> Array:
    """States (starts, steps + 1, n). What is absent stays absent."""
    logs = [np.log(np.maximum(starts[:, None], 1e-300))]
    for _ in range(steps):
        logs.append(advance(*split(coefficients), logs[-1], 1.0))
    return np.exp(np.concatenate(logs, axis=1)) * (starts[:, None] > 0)


def _stretches(past: History, steps: int) -> Array:
    """Rows (k, steps + 1) of back-to-back stretches, the last of which ends at the present."""
    starts = np.arange(len(past.t) - 1 - steps, -steps, -steps)[::-1]
    return np.maximum(starts, 0)[:, None] + np.arange(steps + 1)
