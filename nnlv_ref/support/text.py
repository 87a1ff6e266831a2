"""Numbers, names and a user's words, as a person should read them."""

import re
from cmath import isfinite, isnan
from collections.abc import Iterable
from difflib import get_close_matches

LONGEST_WHOLE = 1e12  # larger numbers take a power of ten
CONTROL = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff\ufffe\uffff]")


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


def joined(parts: list[str]) -> str:
    """Such as "a, b and c"."""
    return " and ".join(filter(None, [", ".join(parts[:-1]), *parts[-1:]]))


def closest(name: str, known: Iterable[str]) -> str | None:
    """The known name of which this one looks like a misspelling, if there is one."""
    matches = get_close_matches(name, list(known), n=1)
    return matches[0] if matches else None
