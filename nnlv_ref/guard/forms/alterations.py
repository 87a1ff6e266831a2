"""What can happen to any quantity, by the words that follow its name. A gap in the words takes an amount."""

from collections.abc import Callable, Container
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from nnlv_ref.support.arrays import Array

# The numbers of axes that an alteration applies to.
ANY = (0, 1, 2)
ARRAY = (1, 2)
VECTOR = (1,)
MATRIX = (2,)


class Altered(NamedTuple):
    """An alteration, by its words, and its amount if it takes one."""

    how: str
    amount: float | None = None


@dataclass(frozen=True)
class Alteration:
    """`start` gives, from a sample of the quantity, the amount at which a measurement of it begins.

    The `common` ones are also tried beside another mistake, and where a form is slow or answers are noisy.
    """

    apply: Callable[[Array, Any], Any]
    axes: Container[int]
    start: Callable[[Array], float] | None = None
    common: bool = False


def _plain(change: Callable[[Array], Any], axes: Container[int] = ANY, common: bool = False) -> Alteration:
    return Alteration(lambda x, _: change(x), axes, common=common)


def _scaled(where: Callable[[Array], Any], axes: Container[int], common: bool = False) -> Alteration:
    def apply(x: Array, factor: float) -> Array:
        scaled = x.copy()
        scaled[where(x)] *= factor
        return scaled

    return Alteration(apply, axes, lambda _: 1.0, common)


def _at(*index: Any) -> Callable[[Array], Any]:
    return lambda _: index


def _diagonal(x: Array) -> Array:
    return np.eye(*x.shape, dtype=bool)


def _evenly(length: Callable[[Array], Any]) -> Alteration:
    return _plain(lambda x: x[0] + length(np.diff(x)) * np.arange(len(x)), VECTOR)


def _replaced(row: Callable[[Array], Array], axes: Container[int]) -> Alteration:
    return _plain(lambda x: np.broadcast_to(row(x), x.shape), axes)


def _to_length(x: Array, length: float) -> Array:
    return x * min(1, length / np.linalg.norm(x))


def _median_size(x: Array) -> float:
    return float(np.median(np.abs(x)))


def _along_first_axis(row: str, axes: Container[int]) -> dict[str, Alteration]:
    """`row` is "entry" for a vector."""
    return {
        f"is in reverse order, last {row} first": _plain(lambda x: x[::-1], axes, common=True),
        f"is rotated so that its last {row} comes first": _plain(lambda x: np.roll(x, 1, 0), axes),
        f"is rotated so that its first {row} comes last": _plain(lambda x: np.roll(x, -1, 0), axes),
        f"has its first {row} exchanged with the second": _plain(lambda x: _exchanged(x, 0), axes),
        f"lacks its first {row}": _plain(lambda x: x[1:], axes),
        f"lacks its last {row}": _plain(lambda x: x[:-1], axes),
        f"lacks its first and its last {row}": _plain(lambda x: x[1:-1], axes),
        f"keeps only its first {row}": _plain(lambda x: x[:1], axes),
        f"keeps only its last {row}": _plain(lambda x: x[-1:], axes),
        f"gains a copy of its first {row}": _plain(lambda x: np.concatenate([x[:1], x]), axes),
        f"gains a copy of its last {row}": _plain(lambda x: np.concatenate([x, x[-1:]]), axes),
        f"gains a first {row} of 0": _plain(lambda x: np.concatenate([0 * x[:1], x]), axes),
        f"gains a last {row} of 0": _plain(lambda x: np.concatenate([x, 0 * x[:1]]), axes),
        f"is one {row} late, with the first repeated": _plain(
            lambda x: np.concatenate([x[:1], x[:-1]]), axes
        ),
        f"is one {row} late, with 0 first": _plain(lambda x: np.concatenate([0 * x[:1], x[:-1]]), axes),
        f"is one {row} early, with the last repeated": _plain(
            lambda x: np.concatenate([x[1:], x[-1:]]), axes
        ),
        f"is one {row} early, with 0 last": _plain(lambda x: np.concatenate([x[1:], 0 * x[:1]]), axes),
        f"repeats its last {row} but one in place of the last": _plain(
            lambda x: np.concatenate([x[:-1], x[-2:-1]]), axes
        ),
        f"repeats its second {row} in place of the first": _plain(
            lambda x: np.concatenate([x[1:2], x[1:]]), axes
        ),
        f"has its last {row} in place of the first": _plain(lambda x: np.concatenate([x[-1:], x[1:]]), axes),
        f"repeats its first {row} throughout": _replaced(lambda x: x[0], axes),
        f"repeats its last {row} throughout": _replaced(lambda x: x[-1], axes),
        f"repeats its last {row} after the first": _plain(
            lambda x: np.concatenate([x[:1], 0 * x[1:] + x[-1]]), axes
        ),
        f"repeats its mean {row} throughout": _replaced(lambda x: x.mean(axis=0), axes),
        f"is summed from its first {row} onwards": _plain(lambda x: x.cumsum(axis=0), axes),
        f"has its first {row} subtracted": _plain(lambda x: x - x[0], axes),
        f"has its mean {row} subtracted": _plain(lambda x: x - x.mean(axis=0), axes),
        f"is divided by its first {row}": _plain(lambda x: x / x[0], axes),
        f"has its first {row} multiplied by {{}}": _scaled(_at(0), axes),
        f"has its second {row} multiplied by {{}}": _scaled(_at(slice(1, 2)), axes),
        f"has its last {row} multiplied by {{}}": _scaled(_at(-1), axes),
        f"has all but its first {row} multiplied by {{}}": _scaled(_at(slice(1, None)), axes),
    }


def _exchanged(x: Array, axis: int) -> Array:
    order = np.arange(x.shape[axis])
    order[:2] = order[:2][::-1].copy()
    return np.take(x, order, axis)


def _rounded(places: int) -> Alteration:
    return _plain(lambda x: x.round(places))


def _thresholded(least: float) -> Alteration:
    return _plain(lambda x: np.where(np.abs(x) < least, 0, x))


ROUNDINGS = {f"is rounded to the nearest {10.0**-places:g}": _rounded(places) for places in range(1, 11)}
_THRESHOLDS: tuple[float, ...] = (1e-15, 1e-12, 1e-10, 1e-9, 1e-8, 1e-6, 1e-5, 1e-4, 1e-3, 0.002, 0.005)
_THRESHOLDS += (0.01, 0.02, 0.025, 0.03, 0.04, 0.05, 0.1, 0.2)

_OF_VALUES = {
    "has its sign flipped": _plain(np.negative, common=True),
    "is taken as 0": _plain(np.zeros_like, common=True),
    "is taken as 1": _plain(np.ones_like),
    "is replaced by its absolute value": _plain(np.abs, common=True),
    "is replaced by minus its absolute value": _plain(lambda x: -np.abs(x)),
    "has its negative values set to 0": _plain(lambda x: np.maximum(x, 0), common=True),
    "has its positive values set to 0": _plain(lambda x: np.minimum(x, 0)),
    "is clipped to between 0 and 1": _plain(lambda x: x.clip(0, 1)),
    "is replaced by its sign": _plain(np.sign),
    "is squared": _plain(np.square),
    "is replaced by its square root": _plain(np.sqrt),
    "is replaced by its reciprocal": _plain(lambda x: 1 / x),
    "is replaced by its logarithm": _plain(np.log),
    "is replaced by log(1 + itself)": _plain(np.log1p),
    "is replaced by its exponential": _plain(np.exp),
    "is replaced by exp(itself) - 1": _plain(np.expm1),
    "is passed through tanh": _plain(np.tanh),
    "is cut to whole numbers": _plain(np.trunc),
    "is rounded to whole numbers": _rounded(0),
    **ROUNDINGS,
    "is rounded to half precision": _plain(lambda x: x.astype(np.float16).astype(float)),
    "is rounded to single precision": _plain(lambda x: x.astype(np.float32).astype(float)),
    **{f"is set to 0 where its size is below {least:g}": _thresholded(least) for least in _THRESHOLDS},
    "is multiplied by {}": Alteration(np.multiply, ANY, lambda _: 1.0, common=True),
    "has {} added": Alteration(np.add, ANY, lambda _: 0.0, common=True),
    "is taken as {}": Alteration(np.full_like, (0, 1), lambda x: float(x.mean())),
    "saturates, as x / (1 + {} x)": Alteration(lambda x, c: x / (1 + c * x), VECTOR, lambda _: 0.0),
    "is raised to the power {}": Alteration(np.power, ANY, lambda _: 1.0),
    "is never allowed below {}": Alteration(np.maximum, ANY, lambda x: 1.01 * _median_size(x) or 1e-3),
    "is never allowed above {}": Alteration(np.minimum, ANY, lambda x: 0.9 * x.max()),
    "is clipped to a size of {}": Alteration(lambda x, most: x.clip(-most, most), ARRAY, _median_size),
    "is scaled down to a norm of at most {}": Alteration(_to_length, ARRAY, _median_size),
}

_OF_VECTORS = {
    "is rescaled to sum to 1": _plain(lambda x: x / x.sum(), VECTOR),
    "is rescaled to length 1": _plain(lambda x: x / np.linalg.norm(x), VECTOR),
    "is divided by its number of entries": _plain(lambda x: x / len(x), VECTOR),
    "is divided by one less than its number of entries": _plain(lambda x: x / max(len(x) - 1, 1), VECTOR),
    "is multiplied by its number of entries": _plain(lambda x: x * len(x), VECTOR),
    "is sorted": _plain(np.sort, VECTOR),
    "is sorted, largest first": _plain(lambda x: -np.sort(-x), VECTOR),
    "repeats its sum throughout": _replaced(np.sum, VECTOR),
    "repeats its sum over one more than its number of entries": _replaced(
        lambda x: x.sum() / (len(x) + 1), VECTOR
    ),
    "is replaced by its mean": _plain(np.mean, VECTOR),
    "is replaced by its sum": _plain(np.sum, VECTOR),
    "is replaced by its largest entry": _plain(np.max, VECTOR),
    "is replaced by 0, 1, 2...": _plain(lambda x: np.arange(len(x), dtype=float), VECTOR),
    "is spaced evenly, by its first interval": _evenly(lambda lengths: lengths[0]),
    "is spaced evenly, by its last interval": _evenly(lambda lengths: lengths[-1]),
    "is spaced evenly, by its mean interval": _evenly(np.mean),
    "is spaced evenly, by its median interval": _evenly(np.median),
    "is spaced evenly, by 1": _evenly(lambda _: 1.0),
    "is spaced evenly, by its span over its number of entries": _evenly(lambda d: d.sum() / (len(d) + 1)),
}

_OF_COLUMNS = {
    "is divided by its largest value": _plain(lambda x: x / x.max(), ARRAY),
    "is divided by its largest size": _plain(lambda x: x / np.abs(x).max(), ARRAY),
    "is divided by each column's largest value": _plain(lambda x: x / x.max(axis=0), MATRIX),
    "is divided by its mean": _plain(lambda x: x / x.mean(axis=0), ARRAY),
    "is divided by its standard deviation": _plain(lambda x: x / x.std(axis=0), ARRAY),
    "is z-scored": _plain(lambda x: (x - x.mean(axis=0)) / x.std(axis=0), ARRAY),
    "is z-scored, with divisor n - 1": _plain(lambda x: (x - x.mean(axis=0)) / x.std(axis=0, ddof=1), ARRAY),
    "is rescaled to run from 0 to 1": _plain(lambda x: (x - x.min(axis=0)) / np.ptp(x, axis=0), ARRAY),
}

_OF_MATRICES = {
    "is transposed": _plain(np.transpose, MATRIX, common=True),
    "is transposed where it is square": _plain(lambda x: x.T if len(x) == len(x.T) else x, MATRIX),
    "is read by rows and refilled by columns": _plain(lambda x: x.reshape(x.shape[::-1]).T, MATRIX),
    "is read by columns and refilled by rows": _plain(lambda x: x.T.reshape(x.shape), MATRIX),
    "is flattened": _plain(np.ravel, MATRIX),
    "has its columns in reverse order": _plain(lambda x: x[:, ::-1], MATRIX, common=True),
    "has both its rows and its columns in reverse order": _plain(np.flip, MATRIX),
    "has its first two columns exchanged": _plain(lambda x: _exchanged(x, 1), MATRIX),
    "has its last column moved to the front": _plain(lambda x: np.roll(x, 1, 1), MATRIX, common=True),
    "has its first column moved to the end": _plain(lambda x: np.roll(x, -1, 1), MATRIX, common=True),
    "repeats its first column throughout": _replaced(lambda x: x[:, :1], MATRIX),
    "repeats its last column throughout": _replaced(lambda x: x[:, -1:], MATRIX),
    "is replaced by its symmetric part": _plain(lambda x: (x + x.T) / 2, MATRIX),
    "has its transpose added": _plain(lambda x: x + x.T, MATRIX),
    "is replaced by its inverse": _plain(np.linalg.inv, MATRIX),
    "keeps only its diagonal": _plain(lambda x: x * _diagonal(x), MATRIX),
    "has its diagonal set to 0": _plain(lambda x: x * ~_diagonal(x), MATRIX),
    "has its diagonal made negative": _plain(lambda x: np.where(_diagonal(x), -np.abs(x), x), MATRIX),
    "keeps only its upper triangle": _plain(np.triu, MATRIX),
    "keeps only its lower triangle": _plain(np.tril, MATRIX),
    "has each row rescaled to sum to 1": _plain(lambda x: x / x.sum(axis=1, keepdims=True), MATRIX, True),
    "has each column rescaled to sum to 1": _plain(lambda x: x / x.sum(axis=0), MATRIX),
    "has each column sorted": _plain(lambda x: np.sort(x, axis=0), MATRIX),
    "is divided by its number of rows": _plain(lambda x: x / len(x), MATRIX),
    "is multiplied by its number of rows": _plain(lambda x: x * len(x), MATRIX),
    "is divided by its number of columns": _plain(lambda x: x / len(x.T), MATRIX),
    "has its diagonal multiplied by {}": _scaled(_diagonal, MATRIX),
    "is multiplied by {} off its diagonal": _scaled(lambda x: ~_diagonal(x), MATRIX),
    "has its first column multiplied by {}": _scaled(_at(slice(None), 0), MATRIX),
    "has its second column multiplied by {}": _scaled(_at(slice(None), slice(1, 2)), MATRIX),
    "has its last column multiplied by {}": _scaled(_at(slice(None), -1), MATRIX),
    "has {} added to its diagonal": Alteration(lambda x, c: x + c * _diagonal(x), MATRIX, lambda _: 0.0),
    "has its diagonal set to {}": Alteration(
        lambda x, c: np.where(_diagonal(x), c, x), MATRIX, lambda _: 0.0
    ),
}

ALTERATIONS = (
    _OF_VALUES
    | _OF_VECTORS
    | _OF_COLUMNS
    | _OF_MATRICES
    | _along_first_axis("entry", VECTOR)
    | _along_first_axis("row", MATRIX)
)
