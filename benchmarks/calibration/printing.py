"""Numbers as a paper prints them, and what a printed number may stand for."""

from collections.abc import Sequence
from decimal import ROUND_DOWN, ROUND_HALF_EVEN, Context, Decimal

import numpy as np

from benchmarks.calibration.basics import Array

PLAIN_POWERS = range(-4, 5)  # beyond these powers of ten, a paper writes an exponent
ZERO = "0"


def written(number: Decimal) -> str:
    return format(number, "f" if number.adjusted() in PLAIN_POWERS else "e")


def printed(value: float, digits: int, cut: bool = False) -> str:
    """The value to so many significant digits.

    >>> printed(0.45865, 3), printed(0.45865, 3, cut=True), printed(1234.5, 2), printed(0.5, 3)
    ('0.459', '0.458', '1200', '0.500')
    """
    if value == 0:
        return ZERO
    context = Context(prec=digits, rounding=ROUND_DOWN if cut else ROUND_HALF_EVEN)
    number = context.create_decimal(repr(float(value)))
    last_place = Decimal(1).scaleb(number.adjusted() - digits + 1)
    return written(number.quantize(last_place))


def last_place(text: str) -> float:
    """The unit of the last digit that is surely significant: 100 for "1200"."""
    if text == ZERO:
        return 0.0
    if text.lstrip("-").isdigit():
        return 10.0 ** (len(text) - len(text.rstrip("0")))
    return 10.0 ** int(Decimal(text).as_tuple().exponent)


def values_of(texts: Sequence[str]) -> Array:
    return np.array([float(text) for text in texts])


def limits(texts: Sequence[str], may_be_cut: bool) -> tuple[Array, Array]:
    """The least and the greatest value that each text stands for, under the kindest ordinary reading."""
    values = values_of(texts)
    units = np.array([last_place(text) for text in texts])
    outwards = units if may_be_cut else units / 2
    below = np.where(values < 0, outwards, units / 2)
    above = np.where(values < 0, units / 2, outwards)
    return values - below, values + above
