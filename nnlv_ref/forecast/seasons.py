"""The seasons that a table can have, and the waves with which a series follows them."""

import numpy as np
from scipy.special import fdtrc

from nnlv_ref.support.arrays import Array
from nnlv_ref.tables.clock import MONTHS, SECONDS

DAYS_IN = {unit: 365.25 * months / 12 for unit, months in MONTHS.items()}
DAYS_IN |= {unit: seconds / SECONDS["day"] for unit, seconds in SECONDS.items()}
REPEATING = ("day", "week", "year")
USUAL_LENGTHS = (4, 7, 12, 24, 52)  # steps that are tried where times are plain numbers
MOST_HARMONICS = 12
MISMATCH = 0.02  # how far a forecast's season may be from a whole number of steps, as a share of its length
PARTS = 12  # a longer season is tested in about this many parts
OF_TABLE = 0.01  # the significance at which a table has a season, over all its series and lengths
OF_SERIES = 0.1  # the same at which one of its series then follows that season, as in the M4 competition
ROUND_OFF = 1e-9


def periods(step: float, unit: str | None) -> list[float]:
    """The day, the week and the year in the unit of time, if they last two steps or more."""
    if unit not in DAYS_IN:
        return [length * step for length in USUAL_LENGTHS]
    lengths = [DAYS_IN[span] / DAYS_IN[unit] for span in REPEATING]
    return [length for length in lengths if length >= 2 * step - ROUND_OFF]


def find_season(y: Array, step: float, unit: str | None) -> tuple[int | None, Array]:
    """The steps in the clearest season that rows y (T, n) hold twice, if any, and which series follow it."""
    exact = [period / step for period in periods(step, unit)]
    lengths = [round(steps) for steps in exact if abs(steps - round(steps)) < MISMATCH * steps]
    p_values = {length: _season_p_values(y, length) for length in lengths if len(y) >= 2 * length}
    clearest = min(p_values, key=lambda length: p_values[length].min(), default=None)
    if clearest is None or p_values[clearest].min() * y.shape[1] * len(p_values) > OF_TABLE:
        return None, np.zeros(y.shape[1], bool)
    return clearest, p_values[clearest] < OF_SERIES


def _season_p_values(y: Array, length: int) -> Array:
    """For each series (n), an F-test that its changes depend on the time of the season."""
    part = max(length // PARTS, 1)
    means = y[len(y) % part :].reshape(-1, part, y.shape[1]).mean(axis=1)
    changes = np.diff(means, axis=0)
    waves = _waves(np.arange(len(changes)) * part / length, length // part // 2)
    design = np.column_stack([np.ones(len(changes)), waves])
    expected = design @ np.linalg.lstsq(design, changes)[0]
    freedom = len(changes) - design.shape[1]
    between = expected.var(axis=0) / waves.shape[1]
    within = (changes - expected).var(axis=0) / freedom + (ROUND_OFF * (y.max(axis=0) + ROUND_OFF)) ** 2
    return np.asarray(fdtrc(waves.shape[1], freedom, between / within))


def seasonal_terms(t: Array, y: Array, subject: Array, step: float, unit: str | None) -> Array:
    """Sines and cosines (T, p) of each season, with as many harmonics as Schwarz's criterion keeps.

    They are judged in a regression of y (T) on a trend and its two previous values. Those take up a cycle
    that keeps no fixed phase, which is no season.
    """
    later = np.flatnonzero(subject[2:] == subject[:-2]) + 2
    memory = np.column_stack([np.ones(len(later)), t[later] - t.mean(), y[later - 1], y[later - 2]])
    chosen = np.zeros((len(t), 0))

    def criterion(waves: Array) -> float:
        design = np.hstack([memory, waves[later]])
        rows, terms = design.shape
        if rows - terms < memory.shape[1]:
            return np.inf
        errors = y[later] - design @ np.linalg.lstsq(design, y[later])[0]
        return float(rows * np.log(np.sum(errors**2) / (rows - terms) + ROUND_OFF**2) + terms * np.log(rows))

    fewest_repeats = 1 if unit in DAYS_IN else 2  # a guess needs more support than the calendar
    for period in periods(step, unit):
        if fewest_repeats * period <= np.ptp(t) + step:
            most = min(int(period / step / 2 + ROUND_OFF), MOST_HARMONICS)
            choices = [np.hstack([chosen, _waves(t / period, harmonics)]) for harmonics in range(most + 1)]
            chosen = min(choices, key=criterion)
    return chosen


def _waves(turns: Array, harmonics: int) -> Array:
    """Without those that the sampling hides, such as the sixth sine of monthly rows."""
    angles = 2 * np.pi * np.outer(turns % 1, np.arange(1, harmonics + 1))
    waves = np.hstack([np.sin(angles), np.cos(angles)])
    return waves[:, waves.std(axis=0) > np.sqrt(ROUND_OFF)]
