"""Whether series are shares of one whole, and what stands in for their missing cells."""

import numpy as np

from nnlv_ref.support.arrays import Array

ROUNDING = 0.03  # how far a row of rounded shares may miss its whole
ROUNDED_SUM = 5e-3  # relative: how far a total may miss the sum of its rounded parts
ENOUGH_ROWS = 5  # a few rows can reach one total by chance
NOT_YET = 3  # a series that is missing from this many first rows has not entered yet
EXACTLY = 1e-5  # how far a row may miss a whole that is neither 1 nor 100
MOST_ROWS = 0.9  # the part of them that must fit the whole
TRACE = 1e-12  # of the whole: added to every guess, so that guesses of zero can divide what a row lacks
NO_GUESS = 1e-9  # of the whole: guesses that add up to less are only such traces


def find_whole(u: Array) -> float | None:
    """What the rows of shares add up to: 1 or 100 within rounding, or any other total exactly.

    A row with missing cells may fall short, and one row in ten may be mistyped.
    """
    if u.shape[1] < 2 or not len(u):
        return None
    totals = np.nansum(u, axis=1)
    complete = ~np.isnan(u).any(axis=1)
    usual = float(np.median(totals[complete] if complete.any() else totals))
    for whole, rounding in ((1.0, ROUNDING), (100.0, ROUNDING), (float(f"{usual:.6g}"), EXACTLY)):
        adds_up = abs(totals - whole) <= rounding * whole
        falls_short = ~complete & (totals < whole)
        is_shown = adds_up.sum() >= min(ENOUGH_ROWS, len(u) // 2 + 1)
        is_usual = abs(usual - whole) < rounding / 2 * whole
        if is_shown and is_usual and (adds_up | falls_short).mean() >= MOST_ROWS:
            return whole
    return None


def fill(t: Array, u: Array, whole: float | None = None) -> Array:
    """`u` with its gaps interpolated. Missing shares divide what their row lacks of the whole."""
    missing = np.isnan(u)
    filled = u.copy()
    for k in np.flatnonzero(missing.any(axis=0)):
        seen = ~missing[:, k]
        before = 0 if seen.argmax() >= NOT_YET else None
        filled[:, k] = np.interp(t, t[seen], u[seen, k], left=before) if seen.any() else 0
    if whole is None:
        return filled
    guesses = np.where(missing, filled + TRACE * whole, 0)
    guessed = guesses.sum(axis=1, keepdims=True)
    lacking = np.maximum(whole - np.nansum(u, axis=1, keepdims=True), 0)
    # A series that has not entered stays at zero, rather than take up its row's rounding.
    lacking[(guessed < NO_GUESS * whole) & (lacking < ROUNDING * whole)] = 0
    return np.where(missing, lacking * guesses / np.maximum(guessed, TRACE * whole), u)
