"""The parts of a verdict's reason, and the errors that say why a claim stops short of one."""

from collections.abc import Iterable, Sequence
from functools import partial

import numpy as np
from numpy.typing import ArrayLike

from nnlv_ref.support import messages
from nnlv_ref.support.messages import InputError, number

listed = partial(messages.listed, most=16)  # a reason has more room than an error message


class NotCheckableError(Exception):
    """Something that the claim needs is missing, or does not exist."""


class AwaitedFileError(NotCheckableError):
    """A file that the user has still to obtain."""


class MissingRowsError(InputError):
    """A window that these data do not have."""


def show(values: ArrayLike, digits: int = 5) -> str:
    """Real or complex numbers."""
    return listed([number(value, digits) for value in np.ravel(values)])


def show_ranges(ranges: Iterable[Sequence[float]], digits: int = 5) -> str:
    """Pairs (lowest, highest)."""
    texts = [" to ".join(dict.fromkeys(show(end, digits) for end in pair)) for pair in ranges]
    return listed(texts, separator="; ")


def span(values: ArrayLike, digits: int = 2) -> str:
    """The lowest to the highest."""
    return show_ranges([(np.min(values), np.max(values))], digits)


def sentences(*parts: str) -> str:
    """Those that are not empty, as one paragraph."""
    return " ".join(filter(None, parts))


def matching_reading(name: str) -> str:
    """The sentence that names a way to read the data, if there are several."""
    return f"The reading that matches: {name}." if name else ""
