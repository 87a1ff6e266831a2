"""Planted errors: one for each cause that the audit can name, one that has no cause, and gross ones."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from decimal import Decimal
from functools import cached_property

import numpy as np
from numpy.random import Generator

from benchmarks.calibration.basics import (
    Array,
    Keys,
    Unsuitable,
    chance,
    log_uniform,
    pick,
    require,
    shuffled,
)
from benchmarks.calibration.printing import last_place, limits, printed, values_of, written
from benchmarks.calibration.reach import Reach, rounding_reach
from benchmarks.calibration.results import Numbers, Result, Statement
from benchmarks.calibration.study import Study

NO_CAUSE = "no-cause"
FALSE_STATEMENT = "false-statement"
FAR_OFF = "far-off"
INFLATED_RMSE = "inflated-rmse"
LEAST_MISS = 0.15  # of a number that is far off, relatively
FARTHEST_FACTOR = 5
INFLATIONS = (1.5, 5)
# The least excess of loss that makes a fit wrong. An honest optimiser may stop at up to 1%.
PLANTED_EXCESS = 0.05
FAR_OFF_EXCESS = 0.01


@dataclass(frozen=True)
class Draft:
    """A result's right numbers, about to be spoiled."""

    rng: Generator
    study: Study
    numbers: Numbers
    values: Array
    is_far_off: bool = False  # then fewer doubtful errors are left out, so that the hard ones are met

    @cached_property
    def reach(self) -> Reach:
        if self.numbers.leeway:  # rounding has no slopes to follow here, so the inputs must be exact
            require(all(np.array_equal(*self.study.limits(name)) for name in self.numbers.uses))
            leeway = self.numbers.leeway * abs(self.values)
            return Reach(self.values - leeway, self.values + leeway)
        uses = [name for name in self.numbers.uses if name != "solver" or not self.is_far_off]
        return rounding_reach(self.rng, self.study, self.numbers.compute, uses, not self.is_far_off)

    @property
    def texts(self) -> list[str]:
        return self.study.print_results(self.values)

    def with_one_changed(self, change: Callable[[str], str], index: int | None = None) -> list[str]:
        texts = self.texts
        if index is None:
            index = int(self.rng.integers(len(texts)))
        texts[index] = change(texts[index])
        return texts

    def is_wrong(self, texts: list[str]) -> bool:
        """Whether some printed number is beyond the reach of every number that it could be meant as."""
        if texts == self.texts:
            return False
        if self.numbers.excess_loss:
            return self.numbers.excess_loss(texts) > (FAR_OFF_EXCESS if self.is_far_off else PLANTED_EXCESS)
        low, high = limits(texts, self.study.may_be_cut)
        overlaps = (low[:, None] <= self.reach.high) & (high[:, None] >= self.reach.low)
        may_mean = np.eye(len(texts), dtype=bool)
        for group in self.numbers.unordered:
            may_mean[np.ix_(group, group)] = True
        return not (overlaps & may_mean).any(axis=1).all()


def with_digits(text: str, change: Callable[[list[int]], None]) -> str:
    sign, digits, exponent = Decimal(text).as_tuple()
    changed = list(digits)
    change(changed)
    require(changed[0] != 0)
    return written(Decimal((sign, tuple(changed), int(exponent))))


def truncated(draft: Draft) -> list[str]:
    """An error only where the paper says that it rounds."""
    require(not draft.study.may_be_cut)
    return [printed(value, draft.study.result_digits, cut=True) for value in draft.values]


def decimal_point(draft: Draft) -> list[str]:
    power = pick(draft.rng, [-2, -1, -1, 1, 1, 2])
    if chance(draft.rng, 0.2):  # all of them, as with per cent for fractions
        return draft.study.print_results(draft.values * 10.0**power)
    return draft.with_one_changed(lambda text: printed(float(text) * 10.0**power, draft.study.result_digits))


def sign_flipped(draft: Draft) -> list[str]:
    require(draft.numbers.signed)
    return draft.with_one_changed(lambda text: written(-Decimal(text)), pick(draft.rng, draft.numbers.signed))


def digits_swapped(draft: Draft) -> list[str]:
    def swap(digits: list[int]) -> None:
        first = draft.rng.integers(draft.study.result_digits - 1)
        digits[first], digits[first + 1] = digits[first + 1], digits[first]

    return draft.with_one_changed(lambda text: with_digits(text, swap))


def species_swapped(draft: Draft) -> list[str]:
    require(draft.numbers.swapped)
    return draft.study.print_results(draft.values[list(draft.numbers.swapped)])


def computed_from(draft: Draft, parameters: Array) -> list[str]:
    require("parameters" in draft.numbers.uses and not draft.numbers.leeway)
    if draft.numbers.from_parameters:
        values = draft.numbers.from_parameters(parameters)
    else:
        values = draft.numbers.compute(replace(draft.study.truth, parameters=parameters))
    unsigned = np.delete(np.arange(len(values)), list(draft.numbers.signed))
    require((values * draft.values > 0)[unsigned].all())  # an author would notice a negative abundance
    return draft.study.print_results(values)


def matrix_transposed(draft: Draft) -> list[str]:
    if draft.numbers.transposed:
        return draft.study.print_results(draft.values[list(draft.numbers.transposed)])
    system = draft.study.system
    require(system.transposition is not None)
    return computed_from(draft, system.parameters[system.transposition])


def one_coefficient(draft: Draft) -> list[str]:
    """The model as printed has one wrong digit, so the results come from another value of that parameter."""

    def mistype(digits: list[int]) -> None:
        place = draft.rng.integers(2)
        digits[place] = (digits[place] + int(draft.rng.integers(1, 10))) % 10

    parameters = draft.study.system.parameters.copy()
    index = draft.rng.choice(np.flatnonzero(parameters))
    [text] = draft.study.print_inputs(parameters[[index]])
    parameters[index] += float(with_digits(text, mistype)) - float(text)
    texts = computed_from(draft, parameters)
    # Any error in a lone number could be laid to some coefficient, so this cause needs two to show in.
    require(sum(wrong != right for wrong, right in zip(texts, draft.texts)) >= 2)
    return texts


def miscomputed(cause: str) -> Callable[[Draft], list[str]]:
    def plant(draft: Draft) -> list[str]:
        require(cause in draft.numbers.miscomputed)
        return draft.study.print_results(draft.numbers.miscomputed[cause]())

    return plant


def no_cause(draft: Draft) -> list[str]:
    """One number, or each, moves by 1 to 30 times the half-width of its reach and its last digit."""
    count = len(draft.values)
    half_widths = (draft.reach.high - draft.reach.low) / 2 + [last_place(text) for text in draft.texts]
    shifts = half_widths * [pick(draft.rng, [-1, 1]) * log_uniform(draft.rng, 1, 30) for _ in range(count)]
    moved = np.arange(count) == draft.rng.integers(count) if chance(draft.rng, 0.5) else np.full(count, True)
    values = np.where(moved, draft.values + shifts, draft.values)
    require((values * draft.values > 0).all())
    return draft.study.print_results(values)


# Each error with its weight. Those that seldom apply weigh more, so that all are met in useful numbers.
ERRORS: dict[str, tuple[Callable[[Draft], list[str]], float]] = {
    "truncated": (truncated, 12),
    "decimal-point": (decimal_point, 0.6),
    "sign-flipped": (sign_flipped, 1.5),
    "digits-swapped": (digits_swapped, 1.2),
    "species-swapped": (species_swapped, 2),
    "matrix-transposed": (matrix_transposed, 2),
    "rescaled-root": (miscomputed("rescaled-root"), 5),
    "rounded-square": (miscomputed("rounded-square"), 12),
    "one-coefficient": (one_coefficient, 4),
    NO_CAUSE: (no_cause, 2),
}


def plant_in_numbers(
    rng: Generator, study: Study, numbers: Numbers, errors: Sequence[str]
) -> tuple[Keys, str]:
    draft = Draft(rng, study, numbers, numbers.compute(study.truth))
    for error in shuffled(rng, errors, [ERRORS[error][1] for error in errors]):
        with suppress(Unsuitable, np.linalg.LinAlgError):
            spoil, _ = ERRORS[error]
            texts = spoil(draft)
            if draft.is_wrong(texts):
                return numbers.keys(texts), error
    raise Unsuitable


def plant_in_statement(rng: Generator, study: Study, statement: Statement) -> tuple[Keys, str]:
    if statement.false is None:
        raise Unsuitable
    reach = rounding_reach(rng, study, statement.margins, statement.uses)
    require(((reach.low > 0) | (reach.high < 0)).all())
    return statement.false, FALSE_STATEMENT


def plant(rng: Generator, study: Study, result: Result, only: str | None = None) -> tuple[Keys, str]:
    """The keys of a claim that no rounding could make true, and the name of its error."""
    if isinstance(result, Numbers):
        return plant_in_numbers(rng, study, result, [only] if only else list(ERRORS))
    require(only is None)
    return plant_in_statement(rng, study, result)


def plant_far_off(rng: Generator, study: Study, numbers: Numbers) -> tuple[Keys, str]:
    """One number, or each, is 15% wrong or more. It is kept even if some other convention would give it."""
    values = numbers.compute(study.truth)
    count = len(values)
    is_rmse = numbers.keys(study.print_results(values)).get("metric") == "rmse"
    flaw = INFLATED_RMSE if is_rmse and chance(rng, 0.5) else FAR_OFF

    def factor(value: float) -> float:
        if flaw == INFLATED_RMSE:
            return log_uniform(rng, *INFLATIONS)
        miss = log_uniform(rng, LEAST_MISS, FARTHEST_FACTOR - 1)
        is_too_large = chance(rng, 0.5) and value * (1 + miss) < numbers.largest
        return 1 + miss if is_too_large else (1 - LEAST_MISS) * (1 + LEAST_MISS) / (1 + miss)

    moved = np.arange(count) == rng.integers(count) if chance(rng, 0.5) else np.full(count, True)
    texts = study.print_results(np.where(moved, values * [factor(value) for value in values], values))
    require((abs(values_of(texts) / values - 1) >= LEAST_MISS).any())
    require(Draft(rng, study, numbers, values, is_far_off=True).is_wrong(texts))
    return numbers.keys(texts), flaw
