"""The array type, and what a series must be before it is fitted."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from nnlv_ref.support.messages import InputError

Array = NDArray[Any]
MOST_NUMBERS = 3_000_000  # in one array of a batch, where its items allow


def floats(*values: ArrayLike) -> list[Array]:
    """Each value as an array of doubles."""
    return [np.asarray(value, float) for value in values]


def as_numbers(name: str, value: Any, dtype: type = float) -> Array:
    """A user's value as doubles, with NaN where it is missing or masked. It may be complex if `dtype` is."""
    try:
        array = np.asarray(value)
        kind = array.dtype.kind
        if kind == "O" and hasattr(value, "to_numpy"):
            array = value.to_numpy(object, na_value=np.nan)
        if kind in "Mm":
            raise TypeError("dates and durations have no unit of time; count days, or months, from the first")
        if kind == "c" and dtype is not complex:
            raise TypeError("it is complex")
        numbers = array.astype(complex if kind == "c" else float, copy=False)
    except (TypeError, ValueError, OverflowError) as error:
        raise InputError(f"{name} must be a regular array of numbers: {error}") from error
    return np.where(value.mask, np.nan, numbers) if isinstance(value, np.ma.MaskedArray) else numbers


def require_rows(rows: int, needed: int) -> None:
    """Refuse a series that is too short for a method."""
    if rows < needed:
        raise InputError(f"too few rows: this method needs {needed} and the series has {rows}")


def require_increasing(t: Array) -> None:
    """Refuse times that are out of order."""
    if not (np.isfinite(t).all() and (np.diff(t) > 0).all()):
        raise InputError("times must be finite and increasing, with none repeated")


def as_series(t: ArrayLike, u: ArrayLike, rows: int = 2, gaps: bool = False) -> tuple[Array, Array]:
    """Times (T) and states (T, n) as floats, with at least `rows` rows. `gaps` admits NaN as missing."""
    t = as_numbers("t", t)
    u = as_numbers("u", u)
    if t.ndim != 1 or u.ndim != 2 or len(t) != len(u) or not u.shape[1]:
        raise InputError(f"t must have shape (T,) and u shape (T, n), not {t.shape} and {u.shape}")
    require_rows(len(t), rows)
    require_increasing(t)
    if np.isinf(u).any() or (np.isnan(u).any() and not gaps):
        raise InputError("the series has missing or infinite values")
    return t, u


def batches(count: int, numbers_each: int, most: int | None = None) -> list[slice]:
    """Consecutive parts of so many items, each small enough for memory and no longer than `most`."""
    size = int(np.clip(MOST_NUMBERS // max(1, numbers_each), 1, most))
    return [slice(first, first + size) for first in range(0, count, size)]


def spacing(t: Array) -> float:
    """The usual interval between rows."""
    return float(np.median(np.diff(t)))


def standardise(x: Array) -> tuple[Array, Array]:
    """The mean and standard deviation that z-score each column. A constant column is only centred."""
    deviation = x.std(axis=0, ddof=1)
    return x.mean(axis=0), np.where(np.ptp(x, axis=0) > 0, deviation, 1.0)
