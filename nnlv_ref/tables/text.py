"""What one cell says: a name as users type it, or a number as people write it (12,5 or 45% or <1)."""

import math
import re
import unicodedata
from collections.abc import Iterable, Sequence
from functools import lru_cache

from nnlv_ref.support.errors import InputError
from nnlv_ref.tables.options import Decimal

Cell = str | float  # a workbook's numbers stay numbers: their decimal mark is never in doubt
HUGE = 1e100  # nobody counts so far, and squares would overflow
_MISSING = re.compile(r"|n[./]?[ad]\.?|nan|null|none|missing|<na>|[-\u2013\u2014.:?]+|#[a-z/0]+[!?]?", re.I)
_ORNAMENT = re.compile(r"[%$€£¥₹]|(?<=\d)[ '\u2019](?=\d{3}(?!\d))")
_DATE_LIKE = re.compile(r"\d[-/:]")  # a quick way to rule most times out
_MARKS: dict[Decimal, tuple[str, str]] = {"point": (r"\.", ","), "comma": (",", r"\.")}
_FORMS = {
    mark: re.compile(
        rf"<?[-+]?(([1-9]\d{{0,2}}({group}\d{{2,3}})*{group}\d{{3}}|\d+)({dot}\d*)?|{dot}\d+)(e[-+]?\d+)?"
    )
    for mark, (dot, group) in _MARKS.items()
}


def written(cell: Cell) -> str:
    """A cell as its user sees it."""
    return cell if isinstance(cell, str) else f"{cell:.15g}"


def listed(items: Iterable[object], most: int = 6) -> str:
    """The first few items, and how many more there are."""
    words = [str(item) for item in items]
    return ", ".join(words[:most]) + (f" and {len(words) - most:,} more" if len(words) > most else "")


def quoted(names: Iterable[str], most: int = 6) -> str:
    """The first few names, in quotation marks."""
    return listed(map(repr, names), most)


def mostly(flags: Iterable[object]) -> bool:
    """Whether more than half are true."""
    votes = list(map(bool, flags))
    return sum(votes) > len(votes) / 2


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


@lru_cache(maxsize=2**16)
def is_missing(cell: Cell) -> bool:
    """Whether a cell is empty, says "not available", or holds a spreadsheet's error."""
    return isinstance(cell, str) and bool(_MISSING.fullmatch(cell))


@lru_cache(maxsize=2**16)
def is_number(cell: Cell) -> bool:
    """Whether a cell is a number with either decimal mark."""
    if isinstance(cell, float) or cell.replace(".", "", 1).isdecimal():
        return True
    return not _DATE_LIKE.search(cell) and bool(fitting_marks(cell))


def _bare(text: str) -> str:
    if text.isascii() and text.replace(".", "").replace(",", "").isdigit():
        return text
    plain = unicodedata.normalize("NFKC", text).replace("\u2212", "-").lstrip("'")
    return _ORNAMENT.sub("", plain).strip().lower()


def fitting_marks(text: str) -> list[Decimal]:
    """The decimal marks with which text is a number."""
    return [mark for mark, form in _FORMS.items() if form.fullmatch(_bare(text))]


def to_number(cell: Cell, mark: Decimal) -> float:
    """The value of a cell: NaN if it is missing, and infinite if it is no number. "<1" is 0.5."""
    if isinstance(cell, str):
        if not _FORMS[mark].fullmatch(text := _bare(cell)):
            return math.nan if is_missing(cell) else math.inf
        digits = text.replace(",", "") if mark == "point" else text.replace(".", "").replace(",", ".")
        cell = float(digits.lstrip("<")) / (2 if text[0] == "<" else 1)
    return cell if abs(cell) < HUGE else math.inf


def as_name(cell: Cell) -> str:
    """A cell as a name. Software writes the code 1 as 1.0 too."""
    text = tidy(cell)
    number = to_number(text, "point") if re.search(r"\.|[eE][-+0]", text) else math.nan
    return written(number) if number.is_integer() else text
