"""Interval arithmetic on arrays. Every result is rounded outwards, so it holds all possible values."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
from numpy.lib.mixins import NDArrayOperatorsMixin

from nnlv_ref.support.arrays import Array

EPSILON = float(np.finfo(float).eps)
PADDING = 16 * EPSILON  # NumPy's elementary functions err by at most 4 units in the last place
SMALLEST = float(np.finfo(float).tiny)


class NoBoundError(Exception):
    """Intervals cannot bound this quantity."""


class UnboundedError(NoBoundError):
    """The intervals hold a pole, or leave a function's domain."""


@dataclass(frozen=True, eq=False)
class Interval(NDArrayOperatorsMixin):
    """Arrays of lower and upper ends. NumPy's operators and elementary functions accept one."""

    low: Array
    high: Array

    def __array_ufunc__(self, ufunc: np.ufunc, method: str, *operands: Any) -> "Interval":
        return _OPERATIONS[ufunc](*map(lift, operands))

    def __getitem__(self, index: Any) -> "Interval":
        return Interval(self.low[index], self.high[index])

    @property
    def middle(self) -> Array:
        return (self.low + self.high) / 2

    @property
    def radius(self) -> Array:
        return np.maximum(self.high - self.middle, self.middle - self.low) * (1 + PADDING)

    @property
    def magnitude(self) -> Array:
        return np.maximum(np.abs(self.low), np.abs(self.high))

    def sum(self, axis: int) -> "Interval":
        round_off = self.low.shape[axis] * EPSILON * self.magnitude.sum(axis)
        return _outward(self.low.sum(axis) - round_off, self.high.sum(axis) + round_off)


def lift(value: Any) -> Interval:
    """An interval as it is, or numbers as intervals of no width."""
    if isinstance(value, Interval):
        return value
    return Interval(np.asarray(value, float), np.asarray(value, float))


def stack(values: Iterable[Any], axis: int = -1) -> Any:
    """Arrays or intervals, broadcast together along a new axis."""
    values = list(values)
    if not any(isinstance(value, Interval) for value in values):
        return np.stack(np.broadcast_arrays(*values), axis)
    lows = stack((lift(value).low for value in values), axis)
    highs = stack((lift(value).high for value in values), axis)
    return Interval(lows, highs)


def _outward(low: Array, high: Array) -> Interval:
    if not (np.isfinite(low).all() and np.isfinite(high).all()):
        raise UnboundedError
    return Interval(low - PADDING * np.abs(low) - SMALLEST, high + PADDING * np.abs(high) + SMALLEST)


def _at_corners(function: Callable[[Array, Array], Array], x: Interval, y: Interval) -> Interval:
    corners = stack(function(a, b) for a in (x.low, x.high) for b in (y.low, y.high))
    return _outward(corners.min(axis=-1), corners.max(axis=-1))


def _increasing(function: Callable[..., Array], *operands: Interval) -> Interval:
    return _outward(function(*(x.low for x in operands)), function(*(x.high for x in operands)))


def _holds_zero(x: Interval) -> Array:
    return (x.low <= 0) & (x.high >= 0)


def _divide(x: Interval, y: Interval) -> Interval:
    if _holds_zero(y).any():
        raise UnboundedError
    return _at_corners(np.divide, x, y)


def _absolute(x: Interval) -> Interval:
    nearest = np.minimum(np.abs(x.low), np.abs(x.high))
    return Interval(np.where(_holds_zero(x), 0.0, nearest), x.magnitude)


def _power(x: Interval, y: Interval) -> Interval:
    """A negative base needs one whole exponent. Each power is monotonic, but for the even ones at zero."""
    whole = (y.low == y.high) & (y.low % 1 == 0)
    if (((x.low < 0) & ~whole) | (_holds_zero(x) & (y.low < 0))).any():
        raise UnboundedError
    even = whole & (y.low % 2 == 0)
    size = _absolute(x)
    base = Interval(np.where(even, size.low, x.low), np.where(even, size.high, x.high))
    return _at_corners(np.power, base, y)


def _wave(function: Callable[[Array], Array], x: Interval) -> Interval:
    """A sine or cosine changes no faster than its argument."""
    centre = lift(function(x.middle))
    return centre + Interval(-x.radius - PADDING, x.radius + PADDING)


def _product(x: Interval, y: Interval) -> Interval:
    """A matrix times a vector or a matrix."""
    if y.low.ndim == 1:
        return (x * y).sum(axis=-1)
    return (x[..., None] * y).sum(axis=-2)


_INCREASING = (np.add, np.minimum, np.maximum, np.exp, np.log, np.sqrt, np.tanh)
_OPERATIONS: dict[np.ufunc, Callable[..., Interval]] = {
    **{f: partial(_increasing, f) for f in _INCREASING},
    **{f: partial(_wave, f) for f in (np.sin, np.cos)},
    np.positive: lambda x: x,
    np.negative: lambda x: Interval(-x.high, -x.low),
    np.subtract: lambda x, y: x + -y,
    np.multiply: partial(_at_corners, np.multiply),
    np.divide: _divide,
    np.power: _power,
    np.absolute: _absolute,
    np.matmul: _product,
}
