"""A question: does this quantity give these printed numbers? Its target holds the values that would."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import combinations
from typing import Self

import numpy as np
from scipy.optimize import linear_sum_assignment

from nnlv_ref.audit.problem import Problem, Quantity
from nnlv_ref.audit.reasons import show
from nnlv_ref.audit.spec.printed import Digits, Printed, half_unit, values_of
from nnlv_ref.support.arrays import Array

ROUND_OFF = 1e-9  # relative: the leeway of a number that is exact
LAST_BITS = 1e-13  # relative: the round-off of our own arithmetic
OPEN_END = 1e-6  # of a half-width
Coordinates = Callable[[Array], Array]
ANOTHER_SIZE = 3  # the factor beyond which a value is nearer to another power of ten
MOST_DIGITS = 12
LEAST_WRONGNESS = 0.05
CUT_OR_ROUNDED = 0.25  # the share of the near misses that cutting mends
NEARER = 0.95  # a chance above this brings the numbers no nearer
LARGEST_CLUSTER = 4
CONFUSABLE = 6  # times their errors: eigenvalues that are closer than this could cross or pair up
Label = tuple[int | str, ...]  # the positions of the species that a number belongs to, and any other words
# From a problem on intervals, a bound in words that rules the target out, or None.
Proof = Callable[[Problem, "Target"], str | None]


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


def as_parts(values: Array) -> Array:
    """Complex numbers (..., k) as real ones (..., 2k): their real parts, and then their imaginary ones."""
    return np.concatenate([values.real, values.imag], axis=-1)


def as_complex(parts: Array) -> Array:
    """The inverse of `as_parts`."""
    real, imaginary = np.split(parts, 2, axis=-1)
    return real + 1j * imaginary


class SpectrumTarget(Target):
    """Each printed eigenvalue is set against a different one of those computed, all held `as_parts`."""

    @property
    def _printed(self) -> Array:
        return as_complex((self.low + self.high) / 2)

    def aligned(self, values: Array) -> Array:
        printed = self._printed
        rows = as_complex(values).reshape(-1, values.shape[-1] // 2)
        matched = np.full((len(rows), len(printed)), complex(np.nan, np.nan))
        for k in np.flatnonzero(np.isfinite(rows).all(axis=1)):
            matched[k] = rows[k, linear_sum_assignment(np.abs(printed[:, None] - rows[k]) ** 2)[1]]
        return as_parts(matched).reshape(*values.shape[:-1], -1)

    def for_reader(self, aligned: Array) -> Array:
        return as_complex(aligned)

    def sizes(self) -> Array:
        return np.append(np.abs(self._printed.real), np.abs(self._printed))

    def smooth(self, centre: Array) -> tuple[Coordinates, Target]:
        """Eigenvalues have kinks where they meet, but the sums of a cluster's powers have none."""
        printed = self._printed
        half = as_complex(self.half)
        errors = np.abs(as_complex(self.aligned(centre)) - printed) + np.abs(half)
        terms = [(group, power) for group in _clusters(printed, errors) for power in range(1, len(group) + 1)]

        def power_sums(values: Array) -> Array:
            powers = [(values[..., group] - printed[group].mean()) ** power for group, power in terms]
            return as_parts(np.stack([each.sum(axis=-1) for each in powers], axis=-1))

        def leeway(group: list[int], power: int) -> complex:
            if power == 1:
                return half[group].sum()
            distances = np.abs(printed[group] - printed[group].mean())
            return ((distances + np.abs(half[group])) ** power - distances**power).sum() * (1 + 1j)

        middle = power_sums(printed)
        radii = as_parts(np.array([leeway(*term) for term in terms]))
        goal = Target(middle - radii, middle + radii)
        return lambda values: power_sums(as_complex(self.aligned(values))), goal


def _clusters(values: Array, errors: Array) -> list[list[int]]:
    """Groups of confusable eigenvalues, joined from the closest pair on."""
    groups = {k: [k] for k in range(len(values))}
    pairs = sorted((abs(values[i] - values[j]), i, j) for i, j in combinations(groups, 2))
    for distance, i, j in pairs:
        joined = sorted({*groups[i], *groups[j]})
        if distance < CONFUSABLE * min(errors[i], errors[j]) and len(joined) <= LARGEST_CLUSTER:
            groups |= dict.fromkeys(joined, joined)
    return [group for k, group in groups.items() if k == group[0]]


@dataclass(frozen=True)
class Question:
    """`published` is the paper's text, where that is not one text a printed number."""

    quantity: Quantity
    printed: Sequence[Printed]
    published: Sequence[str] = ()
    kind: type[Target] = Target
    proof: Proof | None = None
    labels: Sequence[Label] = ()
    names: Sequence[str] = ()  # of the published numbers, where their labels do not give them
    also: "Question | None" = None  # what an explanation must give too, from the same inputs
    alternatives: Mapping[str, Quantity] = field(default_factory=dict)  # explanations spelt out
    may_be_rmse: bool = False
    knows_its_unit: bool = False  # so that "45%" cannot be set against 45
    tolerance: float = 0.0  # relative: how far from ours an optimiser may stop
    leeway: float = 0.0  # relative: how roughly a paper may have measured it

    def target(self, digits: Digits) -> Target:
        return self.kind.printed_as(self.printed, digits)

    def aligned(self, values: Array) -> Array:
        """The quantity's values, one for each printed number."""
        return self.target(Digits()).aligned(values)

    def show(self, values: Array, digits: int = 5) -> str:
        """The quantity's values for a sentence, with more digits than the paper prints."""
        figures = [np.log10(abs(one.value) / one.half) for one in self.printed if one.half and one.value]
        digits = int(np.clip(np.ceil(max(figures, default=0)) + 1, digits, MOST_DIGITS))
        return show(self.target(Digits()).for_reader(self.aligned(values)), digits)

    def is_too_weak(self, centre: Array, ranges: Array) -> bool:
        """Whether a pass would say nothing.

        That is so if some printed number needs rounding to change its sign or size, or if for half of them a
        value of another sign or size would pass as well. `centre` and `ranges` are aligned.
        """
        target = self.target(Digits(coarse=True))
        printed = values_of(self.printed)
        sizes = target.sizes()
        towards_zero = np.maximum(sizes * (1 - 1 / ANOTHER_SIZE), ANOTHER_SIZE * target.half)
        away_from_zero = np.maximum(sizes * (ANOTHER_SIZE - 1), ANOTHER_SIZE * target.half)
        low = printed - np.where(printed > 0, towards_zero, away_from_zero)
        high = printed + np.where(printed < 0, towards_zero, away_from_zero)
        same_size = Target(low, high)
        wide = ~np.all(same_size.holds(ranges.T), axis=0)
        counted = printed != 0 if printed.any() else np.ones(len(printed), bool)
        return bool(not same_size.holds(centre).all() or wide[counted].mean() >= 0.5)

    def misses(self, values: Array) -> Array:
        """How far each printed number is from its value, and at least its own rounding."""
        target = self.target(Digits())
        return np.maximum(target.shortfall(target.aligned(values)), 0) + target.half

    def chance(self, before: Array, values: Array, freedom: int = 0) -> float:
        """How often misses as large as those `before` would, at random, end as near as these values do.

        `freedom` counts the numbers that were tuned to fit.
        """
        after = self.misses(values)
        # A value that is off by a multiple of itself was not aimed at a window any wider than itself.
        widest = 2 * (np.abs(values_of(self.printed)) + after)
        ratios = after / np.clip(before, self.target(Digits()).half, widest)
        # A number that stands twice, as in a conjugate pair, agrees only once.
        pairs = np.column_stack([widest, ratios]).astype(np.float32)
        _, distinct = np.unique(pairs, axis=0, return_index=True)
        return float(np.nan_to_num(np.sort(ratios[distinct])[freedom:].prod(), nan=np.inf))

    def odds(self, likeliest: Sequence[Problem], others: Sequence[Problem]) -> float:
        """The chance of the match under other conventions, weighted by how wrong the paper would else be.

        A lucky match does little harm where the likeliest conventions already come near.
        """
        before = min((self.misses(self.quantity.at(problem)) for problem in likeliest), key=np.prod)
        chance = min(self.chance(before, self.quantity.at(problem)) for problem in others)
        if others[0].conventions.tries_cutting and not likeliest[0].conventions.tries_cutting:
            chance = CUT_OR_ROUNDED
        relative = [miss / abs(one.value) for miss, one in zip(before, self.printed) if one.value]
        wrongness = max(relative, default=1)
        return chance * len(others) * np.clip(wrongness, LEAST_WRONGNESS, 1) if chance < NEARER else np.inf
