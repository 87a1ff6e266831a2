"""Cells as text: names as users type them, and lists of them in messages."""

import math
import re
import unicodedata
from collections.abc import Iterable, Sequence

from nnlv_ref.support.messages import InputError, listed
from nnlv_ref.tables.values import Cell, to_number


def written(cell: Cell) -> str:
    """A cell as its user sees it."""
    return cell if isinstance(cell, str) else f"{cell:.15g}"


def quoted(names: Iterable[str], most: int = 6) -> str:
    """The first few names, in quotation marks."""
    return listed(map(repr, names), most)


def tidy(cell: Cell) -> str:
    """A name on one line, with its accents composed."""
    return unicodedata.normalize("NFC", " ".join(written(cell).split()))


def loose(name: Cell) -> str:
    """A name without the differences that a hasty typist makes."""
    return re.sub(" ?, ?", ",", unicodedata.normalize("NFKC", tidy(name))).casefold().removesuffix(".")


def are_serial(names: Iterable[str]) -> bool:
    """Whether names differ only in a last number or letter, as M1 and M2 do."""
    return len({re.sub(r"(\d+|\w)$", "", name) for name in names}) == 1


def match_names(names: Sequence[str], wanted: Sequence[str]) -> tuple[list[str], list[str]]:
    """The names that are wanted, in any letter case, and the wanted words that are no name.

    A list typed as A,B has been cut at every comma, so pieces that together spell a name are joined again.

    >>> match_names(["Korea, Rep.", "Japan"], ["japan", "Korea", "Rep.", "Mu"])
    (['Japan', 'Korea, Rep.'], ['Mu'])
    """
    known = {loose(name): name for name in reversed(names)}
    found = []
    unknown = []
    pieces = list(wanted)
    while pieces:
        span = next((k for k in range(len(pieces), 0, -1) if loose(",".join(pieces[:k])) in known), 0)
        text = ",".join(pieces[: span or 1])
        if span:
            found.append(text if text in names else known[loose(text)])
        else:
            unknown.append(text)
        del pieces[: span or 1]
    return list(dict.fromkeys(found)), unknown


def find_names(names: Sequence[str], wanted: Sequence[str]) -> list[str]:
    """The names that are wanted, all of which must exist."""
    found, unknown = match_names(names, wanted)
    if unknown:
        raise InputError(f"there is no column {unknown[0]!r}; the columns are {listed(names, 30)}")
    return found


def as_name(cell: Cell) -> str:
    """A cell as a name. Software writes the code 1 as 1.0 too."""
    text = tidy(cell)
    number = to_number(text, "point") if re.search(r"\.|[eE][-+0]", text) else math.nan
    return written(number) if number.is_integer() else text
