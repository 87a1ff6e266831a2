"""A target: the values that would agree with a claim."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from nnlv_ref.audit.evidence.box import Response
from nnlv_ref.audit.spec.printed import Digits, Printed, half_unit, values_of
from nnlv_ref.support.arrays import Array

ROUND_OFF = 1e-9  # relative: the leeway of a number that is exact
LAST_BITS = 1e-13  # relative: the round-off of our own arithmetic
OPEN_END = 1e-6  # of a half-width
PARTS_OF_THE_WAY = (0.1, 0.25, 0.5)  # to a corner
MOST_CORNERS = 64  # values whose range is found at the box's corners; that of more is taken as linear
Coordinates = Callable[[Array], Array]


def is_a_bound(number: Printed) -> bool:
    """As "<0.001" is, whose digits are not those of a value."""
    return number.text.startswith(("<", ">"))


@dataclass(frozen=True, eq=False)
class Target:
    """Each of k values lies between `low` and `high`, either of which may be infinite."""

    low: Array
    high: Array

    @classmethod
    def printed_as(cls, printed: Sequence[Printed], digits: Digits) -> Self:
        """The values that would be printed as these numbers are."""
        low, high = np.transpose([number.ends(digits) for number in printed])
        size = np.abs(values_of(printed))
        round_off = np.where(high > low, ROUND_OFF * (high - low) + LAST_BITS * size, 0.0)
        # An author's 0.407 may have been 0.40699..., and cut to 0.406; but 2 is never cut to 1.
        reaches = np.abs([number.reach(digits) for number in printed])
        is_whole = np.array([number.radius(digits) >= half_unit(0) for number in printed])
        is_open = (reaches > 1) & is_whole[:, None]
        below, above = np.where(is_open, -1, 1).T * round_off
        exact = np.where(high > low, 0.0, ROUND_OFF * (size.max() or 1))
        return cls(low - below - exact, high + above + exact)

    def surely_cut_to(self, printed: Sequence[Printed]) -> Self:
        """The part of it that is cut to these numbers: no nearer to zero, and short of the next digit."""
        inside = self.widened(-OPEN_END * self.half)
        nearest = np.where(list(map(is_a_bound, printed)), 0, values_of(printed)) * (1 - LAST_BITS)
        low = np.where(nearest > 0, nearest, inside.low)
        high = np.where(nearest < 0, nearest, inside.high)
        return replace(self, low=low, high=high)

    def widened(self, leeway: Array | float) -> Self:
        return replace(self, low=self.low - leeway, high=self.high + leeway)

    @property
    def half(self) -> Array:
        """Half of each width, or 0 where there is one end only."""
        return np.nan_to_num((self.high - self.low) / 2, posinf=0)

    def aligned(self, values: Array) -> Array:
        """A quantity's values (..., any), as the k that are set against this target."""
        return values

    def smooth(self, centre: Array) -> tuple[Coordinates, "Target"]:
        """Coordinates that vary smoothly with the values near `centre`, and a target that holds this one."""
        return self.aligned, self

    def for_reader(self, aligned: Array) -> Array:
        """Aligned values as a reader expects them."""
        return aligned

    def sizes(self) -> Array:
        """The size against which each value's range counts as wide."""
        return np.abs(self.low + self.high) / 2

    def holds(self, aligned: Array) -> Array:
        return (self.low <= aligned) & (aligned <= self.high)

    def met(self, values: Array) -> Array:
        return np.all(self.holds(self.aligned(values)), axis=-1)

    def overlaps(self, ranges: Array) -> Array:
        """Which ranges (k, 2) reach it."""
        return ~((ranges[:, 0] > self.high) | (ranges[:, 1] < self.low))

    def shortfall(self, aligned: Array) -> Array:
        """How far outside each value lies: negative if it is inside."""
        return np.nan_to_num(np.maximum(self.low - aligned, aligned - self.high), nan=np.inf, posinf=np.inf)


def linearised(response: Response, coordinates: Coordinates, z: Array) -> tuple[Array, Array]:
    """The coordinates (k) of the values at z, and their slopes (k, size)."""
    steps, values = response.around(z)
    found = coordinates(values)
    return found[0], (found[1:] - found[0]).T / steps


def extent(response: Response, target: Target) -> Array:
    """The range (k, 2) of each value under rounding, from the corners that its slopes point to.

    It has no ends where rounding admits a singular or diverging system.
    """
    box = response.box
    value, slopes = linearised(response, target.aligned, np.zeros(box.size))
    corners = box.corner(np.nan_to_num(np.vstack([slopes, -slopes])))
    if response.quantity.dependencies.misfit:
        downhill = corners[len(value) :]
        corners = np.vstack([corners, *(part * downhill for part in PARTS_OF_THE_WAY)])
    if response.quantity.dependencies.stepwise:
        found = target.aligned(response.probes[1])
    elif len(value) > MOST_CORNERS:
        found = value + corners @ slopes.T
    else:
        found = target.aligned(response(corners))
    found = np.vstack([value, found])
    unknown = np.any(np.isnan(found), axis=0)[:, None]
    return np.where(unknown, [-np.inf, np.inf], span(found))


def span(values: Array) -> Array:
    """The lowest and highest (k, 2) of several rows of values."""
    return np.column_stack([np.min(values, axis=0), np.max(values, axis=0)])


def hull(ranges: Sequence[Array] | Array) -> Array:
    """The ranges (k, 2) that cover several sets of them."""
    return span(np.concatenate(np.swapaxes(ranges, 1, 2)))
