"""What an author finds, before it is printed: some numbers, or a statement that has none."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field

from benchmarks.calibration.basics import Array, Keys
from benchmarks.calibration.study import Inputs


@dataclass(frozen=True)
class Numbers:
    """Numbers that follow from the inputs.

    `keys` turns their printed texts into the keys of a claim, in which `model` and `scenario` may be whole
    tables. The other fields say which mistakes can be made with these numbers.
    """

    compute: Callable[[Inputs], Array]
    keys: Callable[[list[str]], Keys]
    uses: Sequence[str] = ("parameters",)  # the fields of Inputs that `compute` reads
    signed: Sequence[int] = ()  # the numbers that could have either sign
    swapped: Sequence[int] = ()  # their order if two species are mistaken for each other
    transposed: Sequence[int] = ()  # their order if they hold a matrix, and it is transposed
    unordered: Sequence[Sequence[int]] = ()  # groups of numbers that may be printed in any order
    miscomputed: Mapping[str, Callable[[], Array]] = field(default_factory=dict)  # by the id of the cause
    from_parameters: Callable[[Array], Array] | None = None  # where `compute` holds only near the true ones
    excess_loss: Callable[[list[str]], float] | None = None  # of a fit that prints so; it is what is judged
    leeway: float = 0  # how far, relatively, another optimiser or another long run may differ
    moved_by: Sequence[str] = ()  # the fields of Practice that have acted before `compute`, as in a fit
    largest: float = float("inf")  # above this, anyone would notice


@dataclass(frozen=True)
class Statement:
    """The keys of a true claim and of a false one, where there is such a claim.

    The false one is false wherever all of the `margins` keep their signs.
    """

    true: Keys | None
    false: Keys | None
    margins: Callable[[Inputs], Array]
    uses: Sequence[str] = ("parameters",)


Result = Numbers | Statement
