"""What users are told: the one error that they can cause, and numbers and names as a person reads them."""

import re
from cmath import isfinite, isnan
from collections.abc import Hashable, Iterable, Iterator
from contextlib import contextmanager
from difflib import get_close_matches

LONGEST_WHOLE = 1e12  # larger numbers take a power of ten
CONTROL = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff\ufffe\uffff]")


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


def visible(text: str) -> str:
    """`text` with control characters, other than tabs and line feeds, spelt out."""
    return CONTROL.sub(lambda match: ascii(match[0])[1:-1], text)


def number(value: complex | None, digits: int = 5) -> str:
    """A real or complex number to so many significant digits, or to the unit if it has more before the point.

    In a stored result, a value that diverged is None.
    """
    if value is not None and isnan(value):
        return "undefined"
    if value is None or not isfinite(value):
        return "diverged"
    if value.imag:
        real = number(value.real, digits) if value.real else ""
        return f"{real}{value.imag:+.{digits}g}i"
    if 10 ** (digits - 1) <= abs(value) < LONGEST_WHOLE:
        return f"{value.real:.0f}"
    return f"{value.real + 0.0:.{digits}g}"  # adding zero turns -0 into 0


def counted(count: int, noun: str) -> str:
    """Such as "1 claim" or "10 claims"."""
    return f"{count} {noun}{'' if count == 1 else 's'}"


def listed(items: Iterable[object], most: int = 6, separator: str = ", ") -> str:
    """The first few items, and how many more there are."""
    words = [str(item) for item in items]
    return separator.join(words[:most]) + (f" and {len(words) - most:,} more" if len(words) > most else "")


def joined(parts: list[str]) -> str:
    """Such as "a, b and c"."""
    return " and ".join(filter(None, [", ".join(parts[:-1]), *parts[-1:]]))


def closest(name: str, known: Iterable[str]) -> str | None:
    """The known name of which this one looks like a misspelling, if there is one."""
    matches = get_close_matches(name, list(known), n=1)
    return matches[0] if matches else None


def pick(table: Iterable[str], name: str | None, kind: str) -> str:
    """`name`, checked against the known ones. It may be left out where there is only one."""
    known = list(table)
    if name is not None and name in known:
        return name
    if name is None and len(known) == 1:
        return known[0]
    raise InputError(unknown(known, name, kind))


def unknown(table: Iterable[str], name: str | None, kind: str) -> str:
    """The complaint about a name that is not in the table, or about its lack."""
    known = list(table)
    problem = f"say which {kind}" if name is None else f"unknown {kind} {name!r}"
    choices = f"are: {listed(known, most=30)}" if known else "is none"
    return f"{problem}{guess(name or '', known)}; there {choices}"


def guess(name: str, known: Iterable[str]) -> str:
    """Such as " (did you mean 'printed'?)", or nothing."""
    likely = closest(name, known)
    return f" (did you mean {likely!r}?)" if likely else ""
