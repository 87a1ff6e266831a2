"""The one error that users can cause."""

from collections.abc import Hashable, Iterator
from contextlib import contextmanager


class InputError(ValueError):
    """Bad input or usage. The message names the file, the place and the cause; commands exit with 2."""


def require_one_of(name: str, value: object, *choices: object) -> None:
    """Refuse a misspelt option, which would otherwise pass for another."""
    if not isinstance(value, Hashable) or value not in choices:
        raise InputError(f"{name} must be one of {choices}, not {value!r}")


@contextmanager
def blame(place: object) -> Iterator[None]:
    """Put `place` in front of any complaint raised inside, which keeps its kind."""
    try:
        yield
    except InputError as error:
        raise type(error)(f"{place}: {error}") from error
