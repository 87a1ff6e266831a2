"""A question: does this quantity give these printed numbers?"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np

from nnlv_ref.audit.evidence.exclusion import Proof
from nnlv_ref.audit.evidence.targets import Target
from nnlv_ref.audit.problem import Problem
from nnlv_ref.audit.quantity import Quantity
from nnlv_ref.audit.spec.printed import Digits, Printed, values_of
from nnlv_ref.audit.words import show
from nnlv_ref.support.arrays import Array

ANOTHER_SIZE = 3  # the factor beyond which a value is nearer to another power of ten
MOST_DIGITS = 12
LEAST_WRONGNESS = 0.05
CUT_OR_ROUNDED = 0.25  # the share of the near misses that cutting mends
NEARER = 0.95  # a chance above this brings the numbers no nearer
Label = tuple[int | str, ...]  # the positions of the species that a number belongs to, and any other words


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
        finest = max(
            (np.log10(abs(one.value) / one.half) for one in self.printed if one.half and one.value), default=0
        )
        digits = int(np.clip(np.ceil(finest) + 1, digits, MOST_DIGITS))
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
        _, distinct = np.unique(
            np.column_stack([widest, ratios]).astype(np.float32), axis=0, return_index=True
        )
        return float(np.nan_to_num(np.sort(ratios[distinct])[freedom:].prod(), nan=np.inf))

    def odds(self, likeliest: Sequence[Problem], others: Sequence[Problem]) -> float:
        """The chance of the match under other conventions, weighted by how wrong the paper would else be.

        A lucky match does little harm where the likeliest conventions already come near.
        """
        before = min((self.misses(self.quantity.at(problem)) for problem in likeliest), key=np.prod)
        chance = min(self.chance(before, self.quantity.at(problem)) for problem in others)
        if others[0].conventions.tries_cutting and not likeliest[0].conventions.tries_cutting:
            chance = CUT_OR_ROUNDED
        wrongness = max(
            (miss / abs(one.value) for miss, one in zip(before, self.printed) if one.value), default=1
        )
        return chance * len(others) * np.clip(wrongness, LEAST_WRONGNESS, 1) if chance < NEARER else np.inf
