"""A column of times, in the forms that people and spreadsheets write."""

import re
import unicodedata
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime, timedelta
from typing import Literal

import numpy as np
from dateutil import parser

from nnlv_ref.arrays import Array
from nnlv_ref.errors import InputError
from nnlv_ref.tables.clock import ISO_LENGTH, MONTHS_IN, Clock, Style, count_time
from nnlv_ref.tables.grid import Row, mostly, written
from nnlv_ref.tables.numbers import Decimal, is_number, to_number

DateOrder = Literal["day-first", "month-first"]

UNITS = {
    "year": "year|yr|yyyy|fy|jahr|année|annee|año|ano|anno|jaar|år|rok|год|рік|年",
    "quarter": "quarter|qtr|quartal|trimestre",
    "month": "month|yyyymm|monat|mois|mes|mês|mese|maand|месяц|місяць|月",
    "week": "week|wk|woche|semaine|semana|неделя|тиждень",
    "day": "day|tag|jour|día|dia|день",
    "hour": "hour|hr",
    "minute": "minute|min",
    "second": "second|sec",
    "generation": "generation",
}
_DATE = "date|datetime|timestamp|datum|fecha|data|дата|日付|日期"
_WORDS = "|".join([*UNITS.values(), _DATE, "time|timepoint|t|period|periode|période|step|zeit|temps|tiempo"])
TIME_NAME = re.compile(rf"(?<![^\W_])({_WORDS})s?(?![^\W_])", re.I)
_MONTH = r"(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*\.?"
_YEAR, _CLOCK = r"(?P<y>\d{4}|\d\d)", r"([ t,]+\d\d?:\d\d.*)?"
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
_EITHER_ORDER = re.compile(rf"(?P<a>\d\d?)(?P<mark>[-/.])(?P<b>\d\d?)[-/.]{_YEAR}(?P<clock>{_CLOCK})")
_LETTER = re.compile(r"(\d{4})([a-l])")
_SEASON = re.compile(r"(?:fy ?)?(\d{4})[-/\u2013](\d\d|\d{4})")
_COUNTED = re.compile(rf"({_WORDS}|[dwmqp])[ _]?(\d+)")
_FORMS = [_ISO, *(form for _, form in _PERIOD_FORMS), _SPELT, _EITHER_ORDER, _LETTER, _SEASON, _COUNTED]


@dataclass(frozen=True)
class Times:
    """A column's times in the file's order, their labels, and a few words on how they were read."""

    t: Array
    labels: list[str]
    clock: Clock
    kind: str


def _plain(text: str) -> str:
    return unicodedata.normalize("NFKC", text).lower().replace("\u2019", "'").lstrip("'")


def is_time(text: str) -> bool:
    """Whether text has the form of a time. Every number has."""
    plain = _plain(text)
    return any(form.fullmatch(plain) for form in _FORMS) or is_number(text)


def read_times(rows: Sequence[Row], column: int, name: str, mark: Decimal, order: DateOrder | None) -> Times:
    """The times in a column. One form must fit all of its cells."""
    labels = [written(row[column]) for row in rows]
    texts = [_plain(label) for label in labels]
    if all(is_number(row[column]) for row in rows):
        values = [to_number(row[column], mark) for row in rows]
        if None in values:  # a time such as 1.5 beside values such as 1,5
            values = [to_number(row[column], "point" if mark == "comma" else "comma") for row in rows]
        if None not in values:
            return _numbers(np.array(values), labels, name)
    if found := _labelled(texts, labels):
        return found
    if mostly([is_number(row[column]) for row in rows]):
        for row in (row for row in rows if to_number(row[column], mark) is None):
            raise InputError(f"row {row.number}, column {name!r}: {row[column]!r} is unlike the other times")
    order = order or _date_order(texts, f"row {rows[0].number}, column {name!r}")
    moments = []
    for row, text, label in zip(rows, texts, labels):
        try:
            moments.append(_moment(text, order))
        except (ValueError, OverflowError) as error:
            place = f"row {row.number}, column {name!r}"
            raise InputError(f"{place}: {label!r:.60} is not a valid date; write YYYY-MM-DD") from error
    styles = [style for _, style in moments]
    if len(set(styles)) > 1:
        odd = styles.index(min(styles, key={style: styles.count(style) for style in set(styles)}.__getitem__))
        raise InputError(
            f"row {rows[odd].number}, column {name!r}: {labels[odd]!r} is unlike the other times"
        )
    kind = {"instant": "dates", "half": "half-years"}.get(styles[0], f"{styles[0]}s")
    return _dated([moment for moment, _ in moments], styles[0], labels, f"{order or ''} {kind}".strip())


def _dated(moments: list[datetime], style: Style, labels: list[str], kind: str) -> Times:
    t, clock = count_time(moments, style)
    if length := ISO_LENGTH.get(clock.style):
        labels = [moment.isoformat(" ")[:length] for moment in moments]
    return Times(t, labels, clock, kind)


def _unit(name: str) -> str:
    words = {word.lower() for word in TIME_NAME.findall(name)}
    return next((unit for unit, names in UNITS.items() if words & set(names.split("|"))), "time unit")


def _codes(t: Array) -> dict[str, list[str]]:
    """The calendar codes that the numbers may be, likeliest first, each spelt as `_moment` reads it."""
    codes = {}
    for kind, shift, parts, form in [
        ("YYYYMM", 1, 100, "{}-{:02}"),
        ("YYYYWW", 1, 100, "{}-w{:02}"),
        ("YYYYMMDD", 1, 10_000, "{}{:04}"),
        ("YYYY.MM", 100, 100, "{}-{:02}"),
        ("YYYY.Q", 10, 10, "{}q{}"),
    ]:
        whole = (t * shift).round()
        if (
            np.allclose(t * shift, whole, 0, 1e-6)
            and 1700 * parts <= whole.min() <= whole.max() < 2200 * parts
        ):
            codes[kind] = [form.format(*divmod(int(value), parts)) for value in whole]
    return codes


def _numbers(t: Array, labels: list[str], name: str) -> Times:
    """Plain numbers, unless they are years, codes such as YYYYMM, or a spreadsheet's serial dates."""
    unit = _unit(name)
    for kind, texts in _codes(t).items():
        with suppress(ValueError):
            moments, styles = zip(*(_moment(text, None) for text in texts))
            return _dated(list(moments), styles[0], labels, kind)
    if t.min() >= 10_000 and t.max() < 80_000 and (re.search(_DATE, name, re.I) or unit in ("month", "week")):
        moments = tuple(datetime(1899, 12, 30) + timedelta(seconds=round(86_400 * value)) for value in t)
        return _dated(list(moments), "instant", labels, "a spreadsheet's serial dates")
    if t.min() >= 1500 and t.max() < 2200 and unit in ("year", "time unit"):
        return Times(t, labels, Clock("year", "year"), "years")
    return Times(t, labels, Clock(unit), "plain numbers")


def _labelled(texts: list[str], labels: list[str]) -> Times | None:
    """Labels such as 1998a, 2019/20 and Week 3."""

    def every(form: re.Pattern[str]) -> list[tuple[str, ...]]:
        found = [match.groups() for text in texts if (match := form.fullmatch(text))]
        return found if len(found) == len(texts) else []

    if found := every(_LETTER):
        parts = max(ord(letter) for _, letter in found) - ord("a") + 1
        t = np.array([int(year) + (ord(letter) - ord("a")) / parts for year, letter in found])
        return Times(t, labels, Clock("year", "letter", parts=parts), f"years in {parts} equal parts")
    if (found := every(_SEASON)) and all(str(int(first) + 1).endswith(second) for first, second in found):
        t = np.array([float(first) for first, _ in found])
        return Times(t, labels, Clock("year", "year"), "seasons, counted by their first year")
    if (found := every(_COUNTED)) and len({word for word, _ in found}) == 1:
        return _numbers(np.array([float(number) for _, number in found]), labels, found[0][0])
    return None


def period(text: str) -> tuple[datetime, Style]:
    """The start and the kind of the period that an option names. Raises ValueError if it names none."""
    text = _plain(text.strip())
    if _EITHER_ORDER.fullmatch(text):
        raise ValueError(text)
    return (datetime(int(text), 1, 1), "year") if re.fullmatch(r"\d{4}", text) else _moment(text, None)


def _year(digits: str) -> int:
    return int(digits) + (0 if len(digits) == 4 else 2000 if int(digits) < 40 else 1900)


def _moment(text: str, order: DateOrder | None) -> tuple[datetime, Style]:
    """The start of the period that the text names, in the local time in which it is written."""
    if _ISO.fullmatch(text):
        with suppress(ValueError):
            return datetime.fromisoformat(text.upper()).replace(tzinfo=None), "instant"
    for style, form in _PERIOD_FORMS:
        if match := form.fullmatch(text):
            part = int(match["k"]) if match["k"].isdigit() else parser.parserinfo().month(match["k"][:3])
            return datetime(_year(match["y"]), ((part or 0) - 1) * MONTHS_IN[style] + 1, 1), style
    if match := _EITHER_ORDER.fullmatch(text):
        day, month = (match["a"], match["b"]) if order == "day-first" else (match["b"], match["a"])
        date = datetime(_year(match["y"]), int(month), int(day))
        return parser.parse(match["clock"], default=date, ignoretz=True) if match[
            "clock"
        ] else date, "instant"
    if _SPELT.fullmatch(text) or _ISO.fullmatch(text):
        return parser.parse(text, ignoretz=True), "instant"
    raise ValueError(text)


def _date_order(texts: list[str], place: str) -> DateOrder | None:
    """Whether 01/02/2024 has its day or its month first, where the column itself settles it."""
    matches = [match for text in texts if (match := _EITHER_ORDER.fullmatch(text))]
    if not matches:
        return None
    first, second = ({int(match[part]) for match in matches} for part in "ab")
    if max(first) > 12 or matches[0]["mark"] == ".":
        return "day-first"
    if max(second) > 12 or first == second == {1}:
        return "month-first"
    # Over several years, a part that never changes beside one that does is the day of monthly data.
    if len({match["y"] for match in matches}) > 1 and (len(first) == 1) != (len(second) == 1):
        return "day-first" if len(first) == 1 else "month-first"
    raise InputError(f"{place}: {texts[0]!r} can be read two ways; give --dates day-first or month-first")
