"""The forms in which people and spreadsheets write one time, and the names that they give to time."""

import re
import unicodedata
from contextlib import suppress
from datetime import datetime
from functools import lru_cache

from dateutil import parser

from nnlv_ref.support.arrays import Array
from nnlv_ref.tables.clock import MONTHS_IN, Style
from nnlv_ref.tables.options import DateOrder
from nnlv_ref.tables.values import Cell, is_number

FIRST_SHORT_YEAR = 1940  # two digits mean this year or one of the next 99

UNITS = {
    "year": "year|yr|yyyy|fy|jahr|année|annee|año|ano|anno|jaar|år|rok|год|рік|年",
    "quarter": "quarter|qtr|quartal|trimestre",
    "month": "month|yyyymm|monat|mois|mes|mês|mese|maand|месяц|місяць|月",
    "week": "week|wk|kw|woche|semaine|semana|неделя|тиждень",
    "day": "day|tag|jour|día|dia|день",
    "hour": "hour|hr",
    "minute": "minute|min",
    "second": "second|sec",
    "generation": "generation",
}
DATE_NAME = "date|datetime|timestamp|datum|fecha|data|дата|日付|日期"
_OTHER_NAMES = "time|timepoint|t|period|periode|période|step|zeit|temps|tiempo|measurementid"
_WORDS = "|".join([*UNITS.values(), DATE_NAME, _OTHER_NAMES])
TIME_NAME = re.compile(rf"(?<![^\W_])({_WORDS})s?(?![^\W_])", re.I)
_QUALIFIER = rf"[(\[/].*|(in|of|post|since|after)[ _].*|point|id|no\.?|[dhsy]|{TIME_NAME.pattern}"
_TIME_HEADING = re.compile(rf"(sampl\w+ |elapsed )?{TIME_NAME.pattern}([ _]?({_QUALIFIER}))?", re.I)
_MONTH = r"(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*\.?"
_MONTH_NAMES = "|".join(name for names in parser.parserinfo.MONTHS for name in names)
_YEAR = r"(?P<y>\d{4}|\d\d)"
_CLOCK = r"([ t,]+\d\d?:\d\d.*)?"
_PERIODS: dict[Style, list[str]] = {
    "month": [
        r"(?P<y>\d{4})([-/. ]|[- ]?m)(?P<k>\d\d?)",
        r"(?P<y>\d{4})(?P<k>\d\d)",
        r"(?P<k>\d\d?)[-/.](?P<y>\d{4})",
        rf"(?P<k>{_MONTH})[-/ ,']*{_YEAR}",
        rf"{_YEAR}[-/ ]*(?P<k>{_MONTH})",
    ],
    "quarter": [
        rf"(fy ?)?{_YEAR}[-/ :]*q(?P<k>[1-4])",
        rf"q(?P<k>[1-4])[-/ ']*(fy ?)?{_YEAR}",
        rf"(?P<k>[1-4])q[-/ ']*{_YEAR}",
    ],
    "half": [r"(?P<y>\d{4})[-/ ]*[hs](?P<k>[12])", r"[hs](?P<k>[12])[-/ ]*(?P<y>\d{4})"],
}
_PERIOD_FORMS = [(style, re.compile(pattern)) for style, forms in _PERIODS.items() for pattern in forms]
_ISO = re.compile(rf"(\d{{4}}-\d\d-\d\d|\d{{8}}|\d{{4}}-?w\d\d){_CLOCK}")
_NAMED = rf"([a-z]+,? )?(\d\d?[a-z.]*[- ]?{_MONTH}|{_MONTH} \d\d?[a-z]*)[-, ]*{_YEAR}"
_SPELT = re.compile(rf"(\d{{4}}[-/.]\d\d?[-/.]\d\d?|{_NAMED}){_CLOCK}")
EITHER_ORDER = re.compile(rf"(?P<a>\d\d?)(?P<mark>[-/.])(?P<b>\d\d?)[-/.]{_YEAR}(?P<clock>{_CLOCK})")
WEEK = re.compile(r"([12]\d{3})-?w(\d\d)")
YEAR = re.compile(r"(1[5-9]|2[01])\d\d")
PART_OF_YEAR = re.compile(rf"({_MONTH_NAMES})\.?|q[1-4]|h[12]", re.I)
DAY_OR_YEAR = re.compile(r"[0-3]\d[- ][a-z]+|[a-z]+\.? [0-3]\d")
LETTER = re.compile(r"(\d{4})([a-l])")
SEASON = re.compile(r"(?:fy ?)?(\d{4})[-/\u2013](\d\d|\d{4})")
COUNTED = re.compile(rf"({_WORDS}|[dwmqp])[ _]?(\d+)")
MEASURED = re.compile(r"(\d+(?:\.\d+)?) ?(h|hr|hour|d|day|wk|week|min|month|yr|year)s?")
HEADED_YEAR = re.compile(r"(?:x|y|yr|fy ?)(\d{4})|(\d{4}) \[yr\d{4}\]")
DURATION = re.compile(r"-?(\d+ days?,? )?\d+:[0-5]\d(:[0-5]\d(\.\d+)?)?( ?[ap]m)?", re.I)
_CALENDAR_FORMS = [_ISO, *(form for _, form in _PERIOD_FORMS), _SPELT, EITHER_ORDER]
_FORMS = [*_CALENDAR_FORMS, HEADED_YEAR, DURATION, LETTER, SEASON, COUNTED, MEASURED]


@lru_cache(maxsize=1)
def plain(text: str) -> str:
    """Text in lower case and ordinary characters, as the forms expect it."""
    return unicodedata.normalize("NFKC", text).lower().replace("\u2019", "'").lstrip("'")


@lru_cache(maxsize=2**16)
def is_time(cell: Cell) -> bool:
    """Whether a cell has the form of a time. Every number has."""
    return is_number(cell) or any(form.fullmatch(plain(str(cell))) for form in _FORMS)


def names_time(heading: str) -> bool:
    """Whether a heading says time and little else, as Day and Time (in h) do."""
    return bool(_TIME_HEADING.fullmatch(heading)) and not heading.lower().startswith("data")  # seldom a date


def are_years(values: Array) -> bool:
    """Whether numbers lie where calendar years do."""
    return bool(((values >= 1500) & (values < 2200)).all())


def _year(digits: str) -> int:
    return int(digits) if len(digits) == 4 else FIRST_SHORT_YEAR + (int(digits) - FIRST_SHORT_YEAR) % 100


def read_moment(text: str, order: DateOrder | None) -> tuple[datetime, Style]:
    """The start of the period that plain text names, with any offset from UTC that it gives."""
    if _ISO.fullmatch(text):
        with suppress(ValueError):
            return datetime.fromisoformat(text.upper()), "instant"
    if match := EITHER_ORDER.fullmatch(text):
        day, month = (match["a"], match["b"]) if order == "day-first" else (match["b"], match["a"])
        midnight = datetime(_year(match["y"]), int(month), int(day))
        return read_moment(f"{midnight.date()}{match['clock']}", order)
    for style, form in _PERIOD_FORMS:
        if match := form.fullmatch(text):
            part = int(match["k"]) if match["k"].isdigit() else parser.parserinfo().month(match["k"][:3])
            return datetime(_year(match["y"]), ((part or 0) - 1) * MONTHS_IN[style] + 1, 1), style
    if (match := _SPELT.fullmatch(text)) and match["y"]:
        text = f"{text[: match.start('y')]} {_year(match['y'])}{text[match.end('y') :]}".replace("- ", " ")
    elif not (match or _ISO.fullmatch(text)):
        raise ValueError(text)
    return parser.parse(text, ignoretz=not re.search(r":\d\d ?[-+]\d\d:?\d\d$", text)), "instant"
