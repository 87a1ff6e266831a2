"""Rules for public functions' arguments. A rule returns the value to compute with, or says what is wrong."""

import sys
from collections.abc import Callable
from dataclasses import dataclass, field
from math import inf
from numbers import Real
from typing import Any

import numpy as np

from nnlv_ref.support.arrays import Array, as_numbers
from nnlv_ref.support.messages import InputError

MOST = 10**8  # of anything that is counted


@dataclass
class Axes:
    """What the arguments so far have fixed: sizes of named axes, leading axes, and the species' labels."""

    sizes: dict[str, int] = field(default_factory=dict)
    leading: tuple[int, ...] = ()
    labels: list[Any] = field(default_factory=list)

    def fit(self, name: str, shape: tuple[int, ...], pattern: list[str]) -> None:
        """Hold a shape to a pattern such as ["...", "n", "n"]. Only the leading axes, "...", broadcast."""
        named = [axis for axis in pattern if axis != "..."]
        extra = len(shape) - len(named)
        fits = extra == 0 or (extra > 0 and "..." in pattern)
        agrees = (self.sizes.setdefault(axis, size) == size for axis, size in zip(named, shape[extra:]))
        if not (fits and all(agrees)):
            known = ", ".join(f"{axis} = {size}" for axis, size in self.sizes.items() if axis in named)
            where = f" with {known}" if known else ""
            raise InputError(f"{name} must have shape ({', '.join(pattern)}){where}, not {shape}")
        if 0 in shape:
            raise InputError(f"{name} is empty")
        if extra:
            try:
                self.leading = np.broadcast_shapes(self.leading, shape[:extra])
            except ValueError:
                raise InputError(
                    f"{name}'s leading axes {shape[:extra]} do not match {self.leading}"
                ) from None

    def label(self, name: str, value: Any) -> None:
        """Species are matched by position, so tables that name them in different orders are a mistake."""
        labels = list(value.axes[-1]) if hasattr(value, "axes") else []
        if labels != self.labels and set(labels) == set(self.labels):
            raise InputError(f"{name} has its species in the order {labels}, not {self.labels}")
        self.labels = labels or self.labels


Rule = Callable[[str, Any, Axes], Any]


def array(shape: str, *, gaps: bool = False, infinite: bool = False, dtype: type = float) -> Rule:
    """Numbers of a shape such as "... n n". They are finite, unless `gaps` admits NaN or `infinite` inf."""
    pattern = shape.split()

    def rule(name: str, value: Any, axes: Axes) -> Array:
        numbers = as_numbers(name, value, dtype)
        axes.fit(name, numbers.shape, pattern)
        if pattern[-1] == "n":
            axes.label(name, value)
        if not np.isfinite(numbers).all():
            if not gaps and np.isnan(numbers).any():
                raise InputError(f"{name} has missing values")
            if not infinite and np.isinf(numbers).any():
                raise InputError(f"{name} has infinite values")
        return numbers

    return rule


def whole(least: int = 1, most: int = MOST) -> Rule:
    """A whole number in a range."""

    def rule(name: str, value: Any, _: Axes) -> int:
        number = _real(value)
        if not (least <= number <= most and number % 1 == 0):
            raise InputError(f"{name} must be a whole number from {least} to {most:,}, not {value!r}")
        return int(number)

    return rule


def positive(*, zero: bool = False, infinite: bool = False) -> Rule:
    """A number above zero."""

    def rule(name: str, value: Any, _: Axes) -> float:
        number = _real(value)
        if not (0 < number <= sys.float_info.max or (zero and number == 0) or (infinite and number == inf)):
            raise InputError(
                f"{name} must be a {'non-negative' if zero else 'positive'} number, not {value!r}"
            )
        return float(number)

    return rule


def _real(value: Any) -> Any:
    """The value if it is one real number, and otherwise NaN, which is in no range."""
    number = value[()] if isinstance(value, np.ndarray) else value
    return number if isinstance(number, Real) and not isinstance(number, bool | np.timedelta64) else np.nan


def instance(kind: Any, words: str) -> Rule:
    """Any value of a type."""

    def rule(name: str, value: Any, _: Axes) -> Any:
        if not isinstance(value, kind):
            raise InputError(f"{name} must be {words}, not {value!r}")
        return value

    return rule


def optional(inner: Rule) -> Rule:
    """None, or what another rule admits."""
    return lambda name, value, axes: None if value is None else inner(name, value, axes)


def each(inner: Rule, length: int | None = None) -> Rule:
    """One or more values, each held to another rule."""

    def rule(name: str, value: Any, axes: Axes) -> tuple[Any, ...]:
        items = list(value) if np.iterable(value) else []
        if not items or len(items) != (length or len(items)):
            raise InputError(f"{name} must be a sequence of {length or 'one or more'} values, not {value!r}")
        return tuple(inner(f"each of {name}", item, axes) for item in items)

    return rule
