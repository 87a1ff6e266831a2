"""A column of times, in the forms that people and spreadsheets write."""

import re
from collections import Counter
from contextlib import suppress
from dataclasses import dataclass, replace
from datetime import datetime, timedelta
from itertools import pairwise

import numpy as np
import pandas as pd

from nnlv_ref.support.arrays import Array, spacing
from nnlv_ref.support.errors import InputError
from nnlv_ref.support.text import counted
from nnlv_ref.tables.cells import Cells
from nnlv_ref.tables.clock import EPOCH, ISO_LENGTH, SECONDS, Clock, Style, count_time
from nnlv_ref.tables.options import DateOrder, Decimal, ReadOptions
from nnlv_ref.tables.text import Cell, is_number, mostly, to_number, written
from nnlv_ref.tables.time_forms import (
    COUNTED,
    DATE_NAME,
    DURATION,
    EITHER_ORDER,
    HEADED_YEAR,
    LETTER,
    MEASURED,
    SEASON,
    TIME_NAME,
    UNITS,
    WEEK,
    are_years,
    plain,
    read_duration,
    read_moment,
)

SERIAL_ORIGIN = datetime(1899, 12, 30)  # a spreadsheet's day 0
SERIAL_1927 = 10_000  # days
SERIAL_2119 = 80_000
UNIX_1980 = 3.2e8  # seconds
UNIX_2100 = 4.1e9
WEEK_STARTS = {"ISO": 0, "US epidemiological (MMWR)": 6}  # Monday and Sunday
_SYMBOLS = {"y": "year", "d": "day", "h": "hour", "s": "second"}


class _BadTimeError(Exception):
    """The position of a time among the distinct ones, and what is wrong with it."""


@dataclass(frozen=True)
class Times:
    """A column's times in the file's order, their labels, and a few words on how they were read."""

    t: Array
    labels: list[str]
    clock: Clock
    kind: str


def read_times(cells: Cells, mark: Decimal, options: ReadOptions) -> Times:
    """The times in the cells' column of times. One form must fit all of them."""
    title = cells.time or ""
    codes, distinct = pd.factorize(cells[title])
    try:
        times = _distinct_times(list(distinct), cells.headings[title], mark, options)
    except _BadTimeError as error:
        k, cause = error.args
        place = cells.place(int((codes == k).argmax()), title)
        raise InputError(f"{place}: {written(distinct[k])!r:.60} {cause}") from error
    return Times(times.t[codes], [times.labels[k] for k in codes], times.clock, times.kind)


def _distinct_times(cells: list[Cell], name: str, mark: Decimal, options: ReadOptions) -> Times:
    labels = [written(cell) for cell in cells]
    numeric = [is_number(cell) for cell in cells]
    if all(numeric):
        # A time such as 1.5 may stand beside values such as 1,5.
        for tried in (mark, "point", "comma"):
            values = [to_number(cell, tried) for cell in cells]
            if None not in values:
                return _numbers(np.array(values), labels, name)
    texts = [plain(label) for label in labels]
    if found := _labelled(texts, labels) or _durations(texts, labels):
        return found
    if mostly(numeric):
        raise _BadTimeError(
            [to_number(cell, mark) for cell in cells].index(None), "is unlike the other times"
        )
    return _calendar(texts, labels, options.dates or _date_order(texts, options))


def _calendar(texts: list[str], labels: list[str], order: DateOrder | None) -> Times:
    if weeks := _every(WEEK, texts):
        return _weeks([(int(year), int(week)) for year, week in weeks], labels)
    moments = []
    styles = []
    for k, text in enumerate(texts):
        try:
            moment, style = read_moment(text, order)
        except (ValueError, OverflowError) as error:
            raise _BadTimeError(k, "is not a valid date; write YYYY-MM-DD") from error
        moments.append(moment)
        styles.append(style)
    counts = Counter(styles)
    if len(counts) > 1:
        raise _BadTimeError(styles.index(min(counts, key=counts.__getitem__)), "is unlike the other times")
    kind = {"instant": "dates", "half": "half-years"}.get(styles[0], f"{styles[0]}s")
    if not any(re.search(r"\d{4}", text) for text in texts):
        _refuse_days_without_year(texts, moments)
        moments = _in_one_run(moments)
        kind += f" from {min(moments).year} to {max(moments).year}"
    times = _dated(moments, styles[0], labels, f"{order or ''} {kind}".strip())
    offsets = [_offset(text) for text in texts]
    if len(set(offsets)) == 1 or SECONDS.get(times.clock.unit, np.inf) >= SECONDS["day"]:
        return times
    # Where summer time begins or ends, local hours skip or repeat.
    times = _dated([moment - offset for moment, offset in zip(moments, offsets)], "instant", labels, "UTC")
    return replace(times, clock=replace(times.clock, utc=True))


def _every(form: re.Pattern[str], texts: list[str]) -> list[tuple[str, ...]]:
    """The parts of each text, if all have this form."""
    found = [match.groups() for text in texts if (match := form.fullmatch(text))]
    return found if len(found) == len(texts) else []


def _weeks(weeks: list[tuple[int, int]], labels: list[str]) -> Times:
    """Numbered weeks, in the calendar that has them all and leaves the fewest gaps between them."""

    def start(year: int, week: int, weekday: int) -> datetime:
        fourth = datetime(year, 1, 4)  # in both calendars it lies in week 1
        return fourth + timedelta(days=-((fourth.weekday() - weekday) % 7), weeks=week - 1)

    readings = []
    for name, day in WEEK_STARTS.items():
        exist = [
            week > 0 and 1 < year < 9998 and start(year, week, day) < start(year + 1, 1, day)
            for year, week in weeks
        ]
        if all(exist):
            starts = [start(year, week, day) for year, week in weeks]
            gaps = sum((later - earlier).days > 7 for earlier, later in pairwise(sorted(starts)))
            kind = f"{name} weeks" + (f", with {counted(gaps, 'gap')}" if gaps else "")
            readings.append((gaps, _dated(starts, "instant", labels, kind)))
    if not readings:
        raise _BadTimeError(
            exist.index(False), "fits neither ISO nor MMWR weeks; write each week's first day"
        )
    return min(readings, key=lambda reading: reading[0])[1]


def _refuse_days_without_year(texts: list[str], moments: list[datetime]) -> None:
    """A spreadsheet shows both 14 January and January 2014 as 14-Jan. Days mostly stay in one month."""
    may_be_days = all(re.fullmatch(r"[0-3]\d[- ][a-z]+|[a-z]+\.? [0-3]\d", text) for text in texts)
    if may_be_days and mostly(earlier.month == later.month for earlier, later in pairwise(moments)):
        raise _BadTimeError(0, "may be a day without its year; write YYYY-MM-DD, or YYYY-MM")


def _offset(text: str) -> timedelta:
    match = re.search(r":\d\d(?:\.\d+)? ?([-+])(\d\d):?(\d\d)$", text)
    if not match:
        return timedelta()
    sign, hours, minutes = match.groups()
    offset = timedelta(hours=int(hours), minutes=int(minutes))
    return -offset if sign == "-" else offset


def _in_one_run(moments: list[datetime]) -> list[datetime]:
    """Years of two digits that the choice of century has torn apart, such as 38 to 41, together again."""
    years = np.unique([moment.year for moment in moments])
    gaps = np.diff(years, append=years[0] + 100)
    last = years[gaps.argmax()] if gaps.max() > gaps[-1] else years[-1]
    century = pd.DateOffset(years=100)
    return [(moment - century).to_pydatetime() if moment.year > last else moment for moment in moments]


def _durations(texts: list[str], labels: list[str]) -> Times | None:
    """Durations and times of day, in the longest unit that is no longer than their usual step."""
    if not all(DURATION.fullmatch(text) for text in texts):
        return None
    seconds = np.array([read_duration(text) for text in texts])
    steps = np.diff(seconds)
    day = SECONDS["day"]
    past_midnight = (steps < -day / 2) & (seconds[1:] < seconds[0])
    if seconds.max() < day and past_midnight.any() and mostly(steps > 0):
        raise _BadTimeError(
            past_midnight.argmax() + 1, "may be on the next day; write each time with its date"
        )
    usual = spacing(np.unique(seconds)) if np.ptp(seconds) else 1
    unit = next((unit for unit in ("day", "hour", "minute") if usual >= SECONDS[unit]), "second")
    return Times(seconds / SECONDS[unit], labels, Clock(unit), f"hours:minutes, and counted in {unit}s")


def _dated(moments: list[datetime], style: Style, labels: list[str], kind: str) -> Times:
    t, clock = count_time(moments, style)
    if length := ISO_LENGTH.get(clock.style):
        labels = [moment.isoformat(" ")[:length] for moment in moments]
    return Times(t, labels, clock, kind)


def _unit(name: str) -> str:
    words = {word.lower() for word in TIME_NAME.findall(name)}
    symbol = re.search(r"(?:[(\[/_]|\bin )\s?([dhsy])[)\]]?$", name.lower())
    spelt = (unit for unit, names in UNITS.items() if words & set(names.split("|")))
    return next(spelt, _SYMBOLS[symbol[1]] if symbol else "time unit")


def _codes(t: Array) -> dict[str, list[str]]:
    """The calendar codes that the numbers may be, likeliest first, each spelt as `read_moment` reads it."""
    codes = {}
    for kind, shift, parts, form in [
        ("YYYYMM", 1, 100, "{}-{:02}"),
        ("YYYYWW", 1, 100, "{}-w{:02}"),
        ("YYYYMMDD", 1, 10_000, "{}{:04}"),
        ("YYYY.MM", 100, 100, "{}-{:02}"),
        ("YYYY.Q", 10, 10, "{}q{}"),
    ]:
        whole = (t * shift).round()
        is_whole = np.allclose(t * shift, whole, rtol=0, atol=1e-6)
        years = whole // parts
        if is_whole and years.min() >= 1700 and years.max() < 2200:
            codes[kind] = [form.format(*divmod(int(value), parts)) for value in whole]
    return codes


def _numbers(t: Array, labels: list[str], name: str) -> Times:
    """Plain numbers, unless they are years, codes such as YYYYMM, serial dates or Unix times."""
    unit = _unit(name)
    for kind, texts in _codes(t).items():
        with suppress(_BadTimeError):
            times = _calendar(texts, labels, None)
            return replace(times, kind=f"{times.kind} ({kind})")
    names_date = re.search(DATE_NAME, name, re.I)
    may_be_serial = t.min() >= SERIAL_1927 and t.max() < SERIAL_2119
    if may_be_serial and (names_date or unit in ("month", "week")):
        moments = [SERIAL_ORIGIN + timedelta(seconds=round(SECONDS["day"] * value)) for value in t]
        return _dated(moments, "instant", labels, "a spreadsheet's serial dates")
    for ticks in (1, 1000):  # a second
        if names_date and ((t / ticks > UNIX_1980) & (t / ticks < UNIX_2100)).all():
            moments = [EPOCH + timedelta(seconds=value / ticks) for value in t]
            return _dated(moments, "instant", labels, "Unix times")
    if are_years(t) and unit in ("year", "time unit"):
        return Times(t, labels, Clock("year", "year"), "years")
    return Times(t, labels, Clock(unit), "plain numbers")


def _labelled(texts: list[str], labels: list[str]) -> Times | None:
    """Labels such as X2019, 1998a, 2019/20, Week 3 and 6 h."""
    if found := _every(HEADED_YEAR, texts):
        years = [prefixed or suffixed for prefixed, suffixed in found]
        return _numbers(np.array(years, float), years, "year")
    if found := _every(LETTER, texts):
        parts = max(ord(letter) for _, letter in found) - ord("a") + 1
        t = np.array([int(year) + (ord(letter) - ord("a")) / parts for year, letter in found])
        return Times(t, labels, Clock("year", "letter", parts=parts), f"years in {parts} equal parts")
    if (found := _every(SEASON, texts)) and all(
        str(int(first) + 1).endswith(second) for first, second in found
    ):
        t = np.array([float(first) for first, _ in found])
        return Times(t, labels, Clock("year", "year"), "seasons, counted by their first year")
    if (found := _every(COUNTED, texts)) and len({word for word, _ in found}) == 1:
        return _numbers(np.array([float(number) for _, number in found]), labels, found[0][0])
    if (found := _every(MEASURED, texts)) and len({word for _, word in found}) == 1:
        t = np.array([float(number) for number, _ in found])
        return Times(t, labels, Clock(_unit(f"({found[0][1]})")), "plain numbers")
    return None


def _date_order(texts: list[str], options: ReadOptions) -> DateOrder | None:
    """Whether 01/02/2024 has its day or its month first, where the column itself settles it."""
    matches = [match for text in texts if (match := EITHER_ORDER.fullmatch(text))]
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
    advice = options.advice(("dates", "day-first", ""), ("dates", "month-first", ""))
    raise _BadTimeError(texts.index(matches[0][0]), f"can be read two ways{advice}")
