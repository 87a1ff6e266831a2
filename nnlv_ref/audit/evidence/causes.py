"""Causes: slips that turn a right computation into a wrong printed number.

Each is a transformation of the problem, of the quantity or of the printed numbers.
"""

import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from decimal import Decimal
from functools import partial
from itertools import combinations, pairwise
from typing import Literal

import numpy as np

from nnlv_ref.audit.dynamics.equations import Dynamics
from nnlv_ref.audit.dynamics.lotka_volterra import LotkaVolterra
from nnlv_ref.audit.evidence.question import Label, Question, is_a_bound
from nnlv_ref.audit.models import Model, Parameters
from nnlv_ref.audit.problem import Dependencies, Problem
from nnlv_ref.audit.spec.printed import Printed, values_of

CauseId = Literal[
    "truncated",
    "decimal-point",
    "sign-flipped",
    "digits-swapped",
    "species-swapped",
    "matrix-transposed",
    "rescaled-root",
    "rounded-square",
    "one-coefficient",
]
CUT_DIGITS = "With digits cut instead of rounded"
# These bear on any printed number, even if its digits happen to leave nothing to try.
DEPEND_ON_THE_DIGITS = {"decimal-point", "digits-swapped", "one-coefficient"}
USUAL_POWERS = {-2, -1, 1, 2}  # of ten, by which a decimal point slips
LARGEST_POWER = 20
TWO_INDICES = re.compile(r"(\d+(?=_)|\d)(_?)((?<=_)\d+|\d)$")  # the end of "a12", or of "b10_2"
Reprint = tuple[str, str, Sequence[Printed]]  # a cause, its words, and the results that were meant


@dataclass(frozen=True)
class Variant:
    """The question and the problem as they would be under one instance of a cause.

    `text` begins a sentence, as "With A transposed" does. `freedom` counts the numbers tuned to fit, and
    `tried` the instances of its sort, this one among them, that could have been chosen.
    """

    cause: str
    text: str
    question: Question
    problem: Problem
    cut: bool = False
    freedom: int = 0
    tried: int = 1


def _transposed(model: Model) -> Model:
    def dynamics(parameters: Parameters) -> Dynamics:
        printed = model.dynamics(parameters)
        return printed.transposed() if isinstance(printed, LotkaVolterra) else printed

    return replace(model, dynamics=dynamics)


def altered_problems(dependencies: Dependencies, problem: Problem) -> dict[str, tuple[str, Problem]]:
    """The causes that transform a problem, so far as they bear on these dependencies, each with its words."""
    altered = {}
    if any(model.is_lotka_volterra for model in dependencies.models.values()):
        models = {name: _transposed(model) for name, model in problem.models.items()}
        altered["matrix-transposed"] = "With A transposed", replace(problem, models=models)
    if dependencies.root and len(problem.species) > 1:
        altered["rescaled-root"] = "With the root divided by its sum", replace(problem, rescales_root=True)
    return altered


def _mirrored_parameters(question: Question, problem: Problem) -> Iterator[Variant]:
    """Parameters such as a12 and a21, or b1_2 and b2_1, each taken for the other."""
    numbers = problem.numbers
    mirrors = {name: TWO_INDICES.sub(r"\3\2\1", name) for name in numbers}
    exchanged = {name: numbers[twin] for name, twin in mirrors.items() if twin != name and twin in numbers}
    if exchanged:
        example = next(iter(exchanged))
        text = f"With {example} and {mirrors[example]} exchanged, and any other such pair"
        yield Variant("matrix-transposed", text, question, problem.reprinted(exchanged))


def times_ten_to(power: int, number: Printed) -> Printed:
    """The number with its decimal point moved."""
    digits = number.text.partition("/")[0].rstrip(" %")
    text = f"{Decimal(digits).scaleb(power):f}{number.text.removeprefix(digits)}"
    return replace(number.times(10.0**power), text=text)


def negated(number: Printed) -> Printed:
    """The number with the other sign."""
    text = number.text[1:] if number.text.startswith("-") else "-" + number.text.lstrip("+")
    return replace(number, text=text, value=-number.value)


def _figures(mantissa: str) -> str:
    return mantissa.replace(".", "").strip("+-0")


def digit_swaps(number: Printed) -> list[Printed]:
    """The number with each pair of neighbouring digits exchanged."""
    mantissa = number.text.lower().partition("/")[0].rstrip(" %").partition("e")[0]
    places = [k for k, character in enumerate(mantissa) if character.isdigit()]
    swaps = []
    for left, right in pairwise(places):
        characters = list(mantissa)
        characters[left], characters[right] = mantissa[right], mantissa[left]
        swapped = "".join(characters)
        if _figures(swapped) != _figures(mantissa):  # or else it is the decimal point that moved
            value = number.value * float(swapped) / float(mantissa)
            swaps.append(replace(number, text=swapped + number.text[len(mantissa) :], value=value))
    return swaps


def slips(number: Printed) -> list[tuple[CauseId, Printed]]:
    """What an author may have meant by this number, each with the cause of the slip."""
    meant: list[tuple[CauseId, Printed]] = [("sign-flipped", negated(number))]
    meant += [("decimal-point", times_ten_to(power, number)) for power in sorted(USUAL_POWERS)]
    meant += [("digits-swapped", swapped) for swapped in digit_swaps(number)]
    return meant


def _corrected(printed: Sequence[Printed], k: int, right: Printed) -> Iterator[list[Printed]]:
    """The numbers with one corrected: alone, and wherever it stands again, as in a conjugate pair."""
    wrong = printed[k]
    yield [*printed[:k], right, *printed[k + 1 :]]
    twins = [j for j, other in enumerate(printed) if abs(other.value) == abs(wrong.value)]
    if len(twins) > 1 and k == twins[0]:
        both = {j: right if printed[j].value == wrong.value else negated(right) for j in twins}
        yield [both.get(j, number) for j, number in enumerate(printed)]


def _slips_in_one_number(
    cause: str, question: Question, corrections: Callable[[int, Printed], list[Printed]]
) -> Iterator[Reprint]:
    for k, number in enumerate(question.printed):
        for right in corrections(k, number) if number.value and not is_a_bound(number) else []:
            text = f"With {right.text} for the printed {number.text}"
            for printed in _corrected(question.printed, k, right):
                yield cause, text, printed


def _decimal_points(question: Question, problem: Problem) -> Iterator[Reprint]:
    """Where each number has its own value, only the nearest power of ten could serve."""
    computed = question.aligned(question.quantity.at(problem))
    exponents = np.log10(np.abs(computed / values_of(question.printed)))
    known = np.isfinite(exponents)
    nearest = np.where(known, exponents, 0).clip(-LARGEST_POWER, LARGEST_POWER).round().astype(int).tolist()
    others = set() if question.labels else USUAL_POWERS

    def corrections(k: int, number: Printed) -> list[Printed]:
        return [times_ten_to(power, number) for power in sorted({nearest[k], *others}) if power]

    yield from _slips_in_one_number("decimal-point", question, corrections)
    if known.sum() > 1 and not any(map(is_a_bound, question.printed)):
        for power in sorted({round(np.median(exponents[known])), *others} - {0}):
            scaled = [times_ten_to(power, number) for number in question.printed]
            yield "decimal-point", f"With every printed number times {10.0**power:g}", scaled


def _signs(question: Question) -> Iterator[Reprint]:
    yield from _slips_in_one_number("sign-flipped", question, lambda _, number: [negated(number)])
    if np.count_nonzero(values_of(question.printed)) > 1:
        flipped = [negated(number) for number in question.printed]
        yield "sign-flipped", "With every printed sign reversed", flipped
    are_in_A = [len(label) == 2 and isinstance(label[1], int) for label in question.labels]  # of two species
    if any(are_in_A):
        flipped = [negated(number) if in_A else number for number, in_A in zip(question.printed, are_in_A)]
        yield "sign-flipped", "With the signs of A reversed", flipped


def _relabelled(question: Question, relabel: Callable[[Label], Label]) -> list[Printed] | None:
    """The printed numbers in other places, if those exist and something changes."""
    by_label = dict(zip(question.labels, question.printed))
    if len(by_label) < len(question.printed) or any(relabel(label) not in by_label for label in by_label):
        return None
    moved = [by_label[relabel(label)] for label in by_label]
    return moved if moved != list(question.printed) else None


def _exchanged(i: int, j: int, label: Label) -> Label:
    other: dict[int | str, int] = {i: j, j: i}
    return tuple(other.get(part, part) for part in label)


def _species_swaps(question: Question, species: Sequence[str]) -> Iterator[Reprint]:
    for i, j in combinations(range(len(species)), 2):
        if moved := _relabelled(question, partial(_exchanged, i, j)):
            yield "species-swapped", f"With the numbers of {species[i]} and {species[j]} exchanged", moved


def _mirrored(label: Label) -> Label:
    return label[::-1] if all(isinstance(part, int) for part in label) else label


def _rounded_square(question: Question, problem: Problem) -> Iterator[Variant]:
    """The square is taken to have been rounded as the root is printed, which leaves nothing to tune."""
    units = np.array([2 * number.half for number in question.printed])
    if question.may_be_rmse and units.all():
        decimals = round(-np.log10(units.min()))
        text = f"With the mean square rounded to {decimals} decimals before its root is taken"
        quantity = question.quantity.then(lambda roots: np.sqrt((roots**2 / units).round() * units))
        yield Variant("rounded-square", text, replace(question, quantity=quantity), problem)


def variants(question: Question, problem: Problem) -> Iterator[Variant]:
    """Every instance of every cause that bears on the question, but for a misprinted input."""
    yield Variant("truncated", CUT_DIGITS, question, problem, cut=True)
    for cause, (text, altered) in altered_problems(question.quantity.dependencies, problem).items():
        yield Variant(cause, text, question, altered)
    yield from _rounded_square(question, problem)
    if moved := _relabelled(question, _mirrored):
        transposed = replace(question, printed=moved)
        yield Variant("matrix-transposed", "With the printed A transposed", transposed, problem)
    yield from _mirrored_parameters(question, problem)
    reprints = [*_species_swaps(question, problem.species), *_signs(question)]
    reprints += _decimal_points(question, problem)
    reprints += _slips_in_one_number("digits-swapped", question, lambda _, number: digit_swaps(number))
    for slip, text, printed in reprints:
        yield Variant(slip, text, replace(question, printed=printed), problem)
