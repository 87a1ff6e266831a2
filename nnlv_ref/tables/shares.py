"""Whether series are shares of one whole, and what stands in for their missing cells."""

import numpy as np

from nnlv_ref.arrays import Array

NOT_YET = 3  # a series that is missing from this many first rows has not entered yet


def find_whole(u: Array) -> float | None:
    """What the rows of shares add up to: 1 or 100 within rounding, or any other total exactly.

    A row with missing cells may fall short, and one row in ten may be mistyped.
    """
    totals, complete = np.nansum(u, axis=1), ~np.isnan(u).any(axis=1)
    usual = float(np.median(totals[complete] if complete.any() else totals))
    for whole, rounding in ((1.0, 0.03), (100.0, 0.03), (float(f"{usual:.6g}"), 1e-5)):
        fits = np.where(complete, abs(totals - whole), totals - whole) <= rounding * whole
        if u.shape[1] > 1 and abs(usual - whole) < rounding / 2 * whole and fits.mean() >= 0.9:
            return whole
    return None


def fill(t: Array, u: Array, whole: float | None = None) -> Array:
    """`u` with its gaps interpolated. Missing shares divide what their row lacks of the whole."""
    missing, filled = np.isnan(u), u.copy()
    for k in np.flatnonzero(missing.any(axis=0)):
        seen = ~missing[:, k]
        before = 0 if seen.argmax() >= NOT_YET else None
        filled[:, k] = np.interp(t, t[seen], u[seen, k], before) if seen.any() else 0
    if whole is None:
        return filled
    guesses = np.where(missing, filled + 1e-12 * whole, 0)
    lacking = np.maximum(whole - np.nansum(u, axis=1, keepdims=True), 0)
    # A series that has not entered stays at zero, rather than take up its row's rounding.
    lacking[(guesses.sum(axis=1) < 1e-9 * whole) & (lacking[:, 0] < 0.03 * whole)] = 0
    return np.where(missing, lacking * guesses / np.maximum(guesses.sum(axis=1, keepdims=True), 1e-300), u)
