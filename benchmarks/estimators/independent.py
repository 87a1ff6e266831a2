"""Series that do not act on each other. Each function gives log abundances (rows, n) at times 0, 1, 2, ..."""

import numpy as np
from scipy.signal import lfilter

ZERO = np.exp(-700)  # stands for a count of zero, which has no logarithm
BURN_IN = 50  # rows that are drawn first, and dropped


def _filtered(rows, n, rng, deviation, averaging=(1,), feedback=(1,)):
    shocks = rng.normal(0, deviation, (BURN_IN + rows, n))
    return lfilter(averaging, feedback, shocks, axis=0)[BURN_IN:]


def _measured(logs, rng, least=0.03, most=0.1):
    return logs + rng.normal(0, rng.uniform(least, most), logs.shape)


def _times(rows):
    return np.arange(rows)[:, None]


def random_walks(rows, n, rng):
    steps = rng.normal(rng.normal(0, 0.01, n), rng.uniform(0.02, 0.08, n), (rows, n))
    return _measured(steps.cumsum(axis=0), rng, 0, 0.04)


def shared_season(rows, n, rng):
    wave = rng.uniform(0.2, 0.6, n) * np.sin(2 * np.pi * _times(rows) / 12 + rng.uniform(0, 2 * np.pi, n))
    return _measured(wave + rng.normal(0, rng.uniform(0, 0.03), (rows, n)).cumsum(axis=0), rng)


def persistent_growth(rows, n, rng):
    return _filtered(rows, n, rng, 0.02, feedback=(1, -rng.uniform(0.6, 0.95))).cumsum(axis=0)


def moving_averages(rows, n, rng):
    window = rng.integers(3, 13)
    return _filtered(rows, n, rng, 0.06, averaging=np.ones(window) / window).cumsum(axis=0)


def smooth_trends(rows, n, rng):
    return _measured(rng.normal(0, 0.005, (rows, n)).cumsum(axis=0).cumsum(axis=0), rng, 0, 0.05)


def fluctuations(rows, n, rng):
    return _measured(_filtered(rows, n, rng, 0.15, feedback=(1, -rng.uniform(0.2, 0.9))), rng, 0, 0.1)


def logistic_growth(rows, n, rng):
    rates = rng.uniform(5, 20, n) / rows
    return _measured(-np.log1p(10 ** rng.uniform(0, 2, n) * np.exp(-rates * _times(rows))), rng)


def gompertz_growth(rows, n, rng):
    return _measured(-rng.uniform(1, 5, n) * np.exp(-rng.uniform(3, 10, n) * _times(rows) / rows), rng)


def own_cycles(rows, n, rng):
    turns = 2 * 0.93 * np.cos(2 * np.pi / rng.uniform(6, 20, n))
    cycles = [_filtered(rows, 1, rng, 0.1, feedback=(1, -turn, 0.93**2)) for turn in turns]
    return _measured(np.hstack(cycles), rng, 0, 0.05)


def neutral_drift(rows, n, rng):
    """Wright and Fisher's model: each generation is a sample of the one before."""
    size = rng.choice([500, 2000])
    counts = [np.full(n, size / n)]
    for _ in range(rows - 1):
        counts.append(rng.multinomial(size, counts[-1] / size))
    return np.log(np.maximum(counts, ZERO))


def level_shifts(rows, n, rng):
    jumps = rng.normal(0, 0.5, (rows, n)) * (rng.random((rows, n)) < 3 / rows)
    return _measured(jumps.cumsum(axis=0), rng)


def broken_trends(rows, n, rng):
    turns = rng.normal(0, 0.04, (rows, n)) * (rng.random((rows, n)) < 3 / rows)
    return _measured((rng.normal(0, 0.02, n) + turns.cumsum(axis=0)).cumsum(axis=0), rng)


def heavy_tails(rows, n, rng):
    volatility = 0.04 * np.exp(_filtered(rows, n, rng, 0.3, feedback=(1, -0.9)))
    return (volatility * rng.standard_t(3, (rows, n))).cumsum(axis=0)


def small_counts(rows, n, rng):
    means = rng.uniform(3, 20, n) * np.exp(_filtered(rows, n, rng, 0.2, feedback=(1, -0.85)))
    return np.log(np.maximum(rng.poisson(means), ZERO))


def ricker_maps(rows, n, rng):
    rates = rng.uniform(0.3, 2.9, n)
    logs = [rng.normal(-1, 0.5, n)]
    for shock in rng.normal(0, 0.08, (rows - 1, n)):
        logs.append(logs[-1] + rates * (1 - np.exp(logs[-1])) + shock)
    return _measured(np.array(logs), rng)


def jolted_logistic_growth(rows, n, rng):
    rates = rng.uniform(5, 20, n) / rows
    logs = [-rng.uniform(1, 4, n)]
    for shock in rng.normal(0, 0.04, (rows - 1, n)):
        logs.append(logs[-1] + rates * (1 - np.exp(logs[-1])) + shock)
    return _measured(np.array(logs), rng)


def unrelated_waves(rows, n, rng):
    angles = 2 * np.pi * (_times(rows) / rng.uniform(6, 30, n) + rng.random(n))
    return _measured(rng.uniform(0.2, 0.8, n) * np.sin(angles), rng)


def jagged_season(rows, n, rng):
    pattern = rng.normal(0, 0.2, (12, 1)) + rng.normal(0, 0.1, (12, n))
    return np.resize(pattern, (rows, n)) + _measured(persistent_growth(rows, n, rng) / 2, rng)


def common_shocks(rows, n, rng):
    steps = rng.normal(0, 0.05, (rows, 1)) + rng.normal(0, 0.03, (rows, n))
    return _measured(steps.cumsum(axis=0), rng, 0, 0.04)


def rises_and_falls(rows, n, rng):
    distance = (_times(rows) / rows - rng.random(n)) / rng.uniform(0.15, 0.5, n)
    return _measured(np.log(0.1 + np.exp(-(distance**2))), rng)


# The test was built on the first kinds, and nothing in it was changed for the others.
DEVELOPMENT = (
    random_walks,
    shared_season,
    persistent_growth,
    moving_averages,
    smooth_trends,
    fluctuations,
    logistic_growth,
    gompertz_growth,
    own_cycles,
    neutral_drift,
    rises_and_falls,
    jolted_logistic_growth,
)
HELD_OUT = (
    level_shifts,
    broken_trends,
    heavy_tails,
    small_counts,
    ricker_maps,
    unrelated_waves,
    jagged_season,
    common_shocks,
)
