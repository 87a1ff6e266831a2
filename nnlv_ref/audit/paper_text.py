"""A paper's file -> its pages -> the numbers on them, however those are typeset."""

import html
import re
import unicodedata
from collections.abc import Iterator
from contextlib import closing
from dataclasses import dataclass
from decimal import Decimal
from pathlib import Path

from nnlv_ref.support.files import read_file
from nnlv_ref.support.messages import InputError, blame

MOST_BYTES = 100_000_000
MOST_PAGES = 500
MOST_CHARACTERS = 2_000_000
LAST_YEAR = 2100
SENTENCE_REACH = 120  # characters on either side of a number

# Each of these lists holds patterns and what replaces them, in order.
_XML = [
    (r"(?s)<!--.*?(-->|$)", ""),
    (r"<(\w+:)?sup>|(?<=>10)</(\w+:)?mn>(\s*</(\w+:)?mrow>)?(?=(?:(?!msup).){1,200}</(\w+:)?msup>)", "^"),
    (r"</(p|title|tr|h\d|ref|label)>", "\n\n"),
    (r"</?(td|th|entry|br|sub|xref|(\w+:)?m(td|i|frac))\b[^<>]*>", " "),
    (r"</?[A-Za-z?!][^<>]*>", ""),
]
_LATEX_COMMENTS = [(r"(?<!\\)%.*", "")]
_TYPOGRAPHY = [
    (r"\\(times|cdot)(?![a-z])", "\N{MULTIPLICATION SIGN}"),
    (r"\\pm(?![a-z])|\+/-", "±"),
    (r"--|\\textminus|[\u2010-\u2015\u2212]|(?<=[a-z])\x02", "-"),  # PDFium ends a line with \x02
    (r"\\\\|\\[,;:! ]|[~&]|\}\{|\\(left|right|hfill|displaystyle|q?quad|hline)(?![a-z])", " "),
    (r"\\(begin|end)\{\w*\*?\}|\\(text|math)\w*|\\num|\\frac|[\\${}\r]", ""),
    (r"[^\S\n]+", " "),
    (r"(?<![\d.\N{MULTIPLICATION SIGN}x*·⋅∙ ])( ?)10\^ ?([-+]?) ?(?=\d)", r"\g<1>1e\2"),  # a power alone
]
_DASH = "[-\x01-\x08\ufffd]"  # some PDFs give their minus sign no character
_POWER = r"\s*[\N{MULTIPLICATION SIGN}x*·⋅∙]\s*10\s*(?:\^\s*\(?|(?!0))(?P<power>[-+]?\s*\d{1,2})(?!\.?\d)"
_ENDING = rf"(?:[eE](?P<e>[-+]?\d{{1,2}})(?!\d)|{_POWER})?(?P<percent>\s?(?:%|per ?cent))?"
# Whether "1,250" is one number or two cannot be told, so it is read in each of these ways.
_NOTATIONS = [
    re.compile(rf"(?<![\d_^])(?<!\d\.){digits}(?!\.?\d){_ENDING}", re.ASCII)
    for digits in (
        r"(?:(?<![A-Za-z])|(?=\d+\.\d))(?P<whole>\d{1,30}|(?<![\w.])(?=\.\d))(?:\.(?P<part>\d{1,30}))?",
        r"(?P<whole>[1-9]\d{0,2}(?:,\d{3}){1,5})(?:\.(?P<part>\d{1,30}))?",  # 12,345.6
        r"(?P<whole>[1-9]\d{0,2}(?:[ '\u2019]\d{3}){1,5})(?:[.,](?P<part>\d{1,30}))?",  # 12 345,6
        r"(?P<whole>[1-9]\d{0,2}(?:\.\d{3}){1,5}(?=,)|\d{1,30})(?:,|·| \.)(?P<part>\d{1,30})",  # 1.234,5
    )
]
_SENTENCE_BREAK = re.compile(  # a line that ends in a number is taken for a table's row
    r"(?<=[.?!])(?<!Eq\.)(?<!Fig\.)\s+(?=[A-Z])|\n\n|(?<=[\d%]) ?\n|\n(?=[A-Z].{0,80}[\d%] ?(\n|\Z))"
)
_REFERENCES = (  # as far as any table or appendix after them
    r"(?s)((?im:(^|(?<=\f))[\d. ]*(references|bibliography|literature cited) ?$)|\bbibitem)"
    r".*?(?=[\n\f] ?(Table|Figure|Fig\.|Appendix)\b|\Z)"
)


@dataclass(frozen=True)
class Number:
    """A number in a text. `size` keeps its last zeros, and leaves out its sign and any per cent sign.

    `sign` is "" or "-" for a value, "plus" or "minus" for a term of a sum, or "either", as after "±".
    """

    size: Decimal
    sign: str
    percent: bool
    text: str
    page: int
    start: int
    end: int


def _replaced(text: str, replacements: list[tuple[str, str]]) -> str:
    for pattern, replacement in replacements:
        text = re.sub(pattern, replacement, text)
    return text


def plain_text(text: str) -> str:
    """Without LaTeX's layout, with one kind of dash and of space, and with powers written as 10^-3."""
    text = re.sub("[⁺⁻⁰¹²³⁴-⁹]+", r"^\g<0>", text)
    return _replaced(unicodedata.normalize("NFKC", text), _TYPOGRAPHY)


def _pdf_pages(content: bytes) -> list[str]:
    import pypdfium2

    try:
        with closing(pypdfium2.PdfDocument(content)) as document:
            if len(document) > MOST_PAGES:
                raise InputError(f"it has {len(document)} pages, and the limit is {MOST_PAGES}")
            return [page.get_textpage().get_text_bounded() for page in document]
    except pypdfium2.PdfiumError as error:
        if error.err_code == pypdfium2.raw.FPDF_ERR_PASSWORD:
            raise InputError("this PDF is encrypted: save a copy that opens without a password") from error
        raise InputError("this is not a PDF, or it is damaged: download it again") from error


def _text_pages(content: bytes, suffix: str) -> list[str]:
    try:
        text = content.decode("utf-8-sig")
    except UnicodeDecodeError as error:
        raise InputError("it is neither a .pdf nor UTF-8 text: save it as one of those") from error
    if suffix in (".xml", ".nxml", ".html", ".htm"):
        return [html.unescape(_replaced(text, _XML))]
    return _replaced(text, _LATEX_COMMENTS if suffix == ".tex" else []).split("\f")


def read(path: Path) -> tuple[dict[int, str], list[Number]]:
    """The plain text of each page, and the numbers in it. A text file with no form feeds is all page 0."""
    with blame(path):
        content = read_file(path, MOST_BYTES)
        suffix = path.suffix.lower()
        texts = _pdf_pages(content) if suffix == ".pdf" else _text_pages(content, suffix)
        if sum(map(len, texts)) > MOST_CHARACTERS:
            raise InputError(f"its text is longer than the limit of {MOST_CHARACTERS:,} characters")
        first_page = 1 if suffix == ".pdf" or len(texts) > 1 else 0
        pages = dict(enumerate(map(plain_text, texts), first_page))
        every = (number for page, text in pages.items() for number in numbers_in(text, page))
        commas_are_points = _commas_are_points(pages)
        values = (number for number in every if not _is_a_pointer(number, pages[number.page]))
        numbers = [number for number in values if _suits(number, commas_are_points)]
        if not numbers:
            raise InputError("it has no text with numbers. If it is a scan, run OCR on it")
        return pages, numbers


def _commas_are_points(pages: dict[int, str]) -> bool:
    """Whether the paper's decimal mark is a comma, by the commas that part no thousands or citations."""
    text = re.sub(r"\[[\d, -]*\]", "", " ".join(pages.values()))
    commas = re.findall(r"\b0,\d|\d,(?!\d{3}\b)\d", text)
    return len(commas) > len(re.findall(r"\d\.\d", text))


def _suits(number: Number, commas_are_points: bool) -> bool:
    """In one paper, "6,546" is either thousands or a decimal, and never both."""
    is_ambiguous = re.fullmatch(r"-?[1-9]\d{0,2},\d{3}", number.text)
    return not is_ambiguous or (number.size < 1000) == commas_are_points


def _sign(before: str, after: str) -> str:
    """The sign of a number that stands between these texts."""
    mark = re.search(rf"(?P<left>[\w)\]%]?)(?P<gap>\s*)(?P<mark>{_DASH}|[+±])(?P<space>\s?)\Z", before)
    if not mark:
        return ""
    if mark["mark"] == "+":
        return "plus"
    is_a_factor = bool(re.match(r"[^\W\d]|\(| ?[*·]| [^\W\d]\b", after))
    is_between = bool(mark["left"]) and bool(mark["gap"]) == bool(mark["space"])
    is_a_range = is_between and re.fullmatch(r"[\d%]", mark["left"]) and not is_a_factor
    if is_a_range or mark["mark"] != "-":
        return "either"
    return "minus" if is_between or is_a_factor else "-"


def numbers_in(text: str, page: int = 0) -> list[Number]:
    """Every number that a plain text may be read to hold, in order."""
    numbers = []
    for match in (match for notation in _NOTATIONS for match in notation.finditer(text)):
        whole = re.sub(r"\D", "", match["whole"]) or "0"
        power = re.sub(r"\s", "", match["e"] or match["power"] or "0")
        start, end = match.span()
        sign = _sign(text[max(0, start - 6) : start], text[end : end + 3])
        written = "-" * (sign in ("-", "minus")) + " ".join(match[0].split())
        size = Decimal(f"{whole}.{match['part'] or ''}e{power}")
        numbers.append(Number(size, sign, bool(match["percent"]), written, page, start, end))
    return sorted(numbers, key=lambda number: (number.start, -number.end))


def sentence_around(number: Number, text: str) -> str:
    """The sentence or the table's row in which the number stands, as far as SENTENCE_REACH."""
    first = max(0, number.start - SENTENCE_REACH)
    last = min(len(text), number.end + SENTENCE_REACH)
    breaks = list(_SENTENCE_BREAK.finditer(text, first, last))
    opens = [each.end() for each in breaks if each.end() <= number.start]
    closes = [each.start() for each in breaks if each.start() >= number.end]
    words = " ".join(text[max(opens, default=first) : min(closes, default=last)].split())
    return "…" * (not opens and first > 0) + words + "…" * (not closes and last < len(text))


def _is_a_pointer(number: Number, text: str) -> bool:
    """Whether it numbers a section, an equation or a citation, or is part of a link."""
    before = text[max(0, number.start - 80) : number.start]
    onwards = text[number.start : number.end + 30]
    a_part = r"(?i)\b(sec(tion)?|eq(uation|n)?|fig(ure)?|table|theorem|lemma|version|cc by|v)s?\.? ?\(?"
    is_a_label = re.fullmatch(r"-?[1-9]\d?\.\d\d?", number.text) and (
        re.search(rf"{a_part}([\d.()]+(,|,? and| to|-) ?\(?)*\Z", before)
        or (re.search(r"(\A|\n|\. ) ?\Z", before) and re.match(r"[\d.]+ [A-Z]", onwards))
        or (before.endswith("(") and re.match(r"[\d.]+\) ?(\n|\Z)", onwards))
    )
    is_a_link = re.search(r"(?i)(https?:|www\.|doi:? ?|arxiv: ?|issn )\S*\Z", before)
    is_a_citation = re.search(r"\[[\d, -]*\Z", before) and re.match(r"[\d, -]*\]", onwards)
    return bool(is_a_label or is_a_link or is_a_citation)


def results_among(numbers: list[Number], pages: dict[int, str]) -> Iterator[Number]:
    """Those that look like results, outside the references, and each place in the text read in one way."""
    whole = "\f".join(pages.values())
    blanked = re.sub(_REFERENCES, lambda match: re.sub(r"\S", " ", match[0]), whole)
    body = dict(zip(pages, blanked.split("\f")))
    two_numbers = r"\d \d{3}" if _commas_are_points(pages) else r"\d \d{3}|^-?0,|,(?!\d{3}(?!\d))"
    read_to = (0, 0)
    for number in numbers:
        if (number.page, number.start) >= read_to and not re.search(two_numbers, number.text):
            read_to = number.page, number.end
            is_a_count_or_year = number.text.lstrip("-").isdigit() and number.size <= LAST_YEAR
            if body[number.page][number.start] != " " and not is_a_count_or_year:
                yield number
