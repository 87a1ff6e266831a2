"""A column of times, in the forms that people and spreadsheets write."""

import re
from contextlib import suppress
from dataclasses import dataclass, replace
from datetime import datetime, timedelta
from itertools import pairwise
from statistics import mode

import numpy as np
import pandas as pd

from nnlv_ref.support.arrays import Array, spacing
from nnlv_ref.support.messages import InputError
from nnlv_ref.tables import time_forms as forms
from nnlv_ref.tables.cells import Cells
from nnlv_ref.tables.clock import EPOCH, ISO_LENGTH, SECONDS, Clock, Style, choose_clock
from nnlv_ref.tables.options import DateOrder, Decimal, ReadOptions
from nnlv_ref.tables.text import written
from nnlv_ref.tables.values import as_numbers, is_number, mostly

SERIAL_ORIGIN = datetime(1899, 12, 30)  # a spreadsheet's day 0
SERIAL_DAYS = (10_000, 80_000)  # from 1927 to 2119

UNIX_SECONDS = (3.2e8, 4.1e9)  # from 1980 to 2100
# Calendar codes, likeliest first: what makes them whole, what splits off the year, and how they are spelt.
_CODES = {
    "YYYYMM": (1, 100, "{}-{:02}"),
    "YYYYWW": (1, 100, "{}-w{:02}"),
    "YYYYMMDD": (1, 10_000, "{}{:04}"),
    "YYYY.MM": (100, 100, "{}-{:02}"),
    "YYYY.Q": (10, 10, "{}q{}"),
}

HALF_DAY = SECONDS["day"] / 2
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
        times = _distinct_times(distinct, cells.headings[title], mark, options)
    except _BadTimeError as error:
        k, cause = error.args
        place = cells.place(int((codes == k).argmax()), title)
        raise InputError(f"{place}: {written(distinct[k])!r:.60} {cause}") from error
    return Times(times.t[codes], [times.labels[k] for k in codes], times.clock, times.kind)


def _distinct_times(cells: Array, name: str, mark: Decimal, options: ReadOptions) -> Times:
    labels = [written(cell) for cell in cells]
    for tried in (mark, "point", "comma"):  # a time such as 1.5 may stand beside values such as 1,5
        if is_number(cells[0]) and np.isfinite(values := as_numbers(cells, tried)).all():
            return _numbers(values, labels, name)
    texts = [forms.plain(label) for label in labels]
    if found := _labelled(texts, labels) or _durations(texts, labels):
        return found
    if mostly(map(is_number, cells)):
        raise _BadTimeError(np.isfinite(as_numbers(cells, mark)).argmin(), "is unlike the other times")
    return _calendar(texts, labels, options.dates or _date_order(texts, options))


def _calendar(texts: list[str], labels: list[str], order: DateOrder | None) -> Times:
    if weeks := _every(forms.WEEK, texts):
        return _weeks([(int(year), int(week)) for year, week in weeks], labels)
    read = []
    for k, text in enumerate(texts):
        try:
            read.append(forms.read_moment(text, order))
        except (ValueError, OverflowError) as error:
            raise _BadTimeError(k, "is not a valid date; write YYYY-MM-DD") from error
    moments = [moment.replace(tzinfo=None) for moment, _ in read]
    style = mode(style for _, style in read)
    if odd := [k for k, (_, other) in enumerate(read) if other != style]:
        raise _BadTimeError(odd[0], "is unlike the other times")
    kind = {"instant": "dates", "half": "half-years"}.get(style, f"{style}s")
    if not any(re.search(r"\d{4}", text) for text in texts):
        # A spreadsheet shows both 14 January and January 2014 as 14-Jan. Days mostly stay in one month.
        if _every(forms.DAY_OR_YEAR, texts) and mostly(a.month == b.month for a, b in pairwise(moments)):
            raise _BadTimeError(0, "may be a day without its year; write YYYY-MM-DD, or YYYY-MM")
        moments = _in_one_run(moments)
        kind += f" from {min(moments).year} to {max(moments).year}"
    times = _dated(moments, style, labels, f"{order or ''} {kind}".strip())
    offsets = [moment.utcoffset() or timedelta() for moment, _ in read]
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
    fourths = [datetime(year, 1, 4) for year, _ in weeks]  # in both calendars, this day lies in week 1
    readings = []
    for name, weekday in WEEK_STARTS.items():
        firsts = [fourth - timedelta((fourth.weekday() - weekday) % 7) for fourth in fourths]
        starts = [first + timedelta(weeks=week - 1) for first, (_, week) in zip(firsts, weeks)]
        # A week belongs to the year of its fourth day.
        exist = [(start + timedelta(3)).year == year for start, (year, _) in zip(starts, weeks)]
        gaps = sum((later - earlier).days > 7 for earlier, later in pairwise(sorted(starts)))
        if all(exist):
            readings.append((gaps, _dated(starts, "instant", labels, f"{name} weeks (gaps: {gaps})")))
    if not readings:
        raise _BadTimeError(exist.index(False), "is no ISO or MMWR week; write each week's first day")
    return min(readings, key=lambda reading: reading[0])[1]


def _in_one_run(moments: list[datetime]) -> list[datetime]:
    """Years of two digits that the choice of century has torn apart, such as 38 to 41, together again."""
    years = np.unique([moment.year for moment in moments])
    gaps = np.diff(years, append=years[0] + 100)
    last = years[gaps.argmax()] if gaps.max() > gaps[-1] else years[-1]
    century = pd.DateOffset(years=100)
    return [(moment - century).to_pydatetime() if moment.year > last else moment for moment in moments]


def _durations(texts: list[str], labels: list[str]) -> Times | None:
    """Durations and times of day, in the longest unit that is no longer than their usual step."""
    if not all(forms.DURATION.fullmatch(text) for text in texts):
        return None
    clocks = [text.rstrip(" apm") + (":00" if text.count(":") == 1 else "") for text in texts]
    seconds = pd.to_timedelta(clocks).total_seconds().to_numpy(copy=True)
    for k in np.flatnonzero([text.endswith("m") for text in texts]):  # am and pm
        seconds[k] = seconds[k] % HALF_DAY + HALF_DAY * texts[k].endswith("pm")
    steps = np.diff(seconds)
    past_midnight = (steps < -HALF_DAY) & (seconds[1:] < seconds[0])
    if seconds.max() < SECONDS["day"] and past_midnight.any() and mostly(steps > 0):
        raise _BadTimeError(past_midnight.argmax() + 1, "may be on the next day; write its date too")
    usual = spacing(np.unique(seconds)) if np.ptp(seconds) else 1
    unit = next((unit for unit in ("day", "hour", "minute") if usual >= SECONDS[unit]), "second")
    return Times(seconds / SECONDS[unit], labels, Clock(unit), f"hours:minutes, and counted in {unit}s")


def _dated(moments: list[datetime], style: Style, labels: list[str], kind: str) -> Times:
    clock = choose_clock(moments, style)
    if length := ISO_LENGTH.get(clock.style):
        labels = [moment.isoformat(" ")[:length] for moment in moments]
    return Times(clock.count(moments), labels, clock, kind)


def _unit(name: str) -> str:
    words = {word.lower() for word in forms.TIME_NAME.findall(name)}
    symbol = re.search(r"(?:[(\[/_]|\bin )\s?([dhsy])[)\]]?$", name.lower())
    spelt = (unit for unit, names in forms.UNITS.items() if words & set(names.split("|")))
    return next(spelt, _SYMBOLS[symbol[1]] if symbol else "time unit")


def _numbers(t: Array, labels: list[str], name: str) -> Times:
    """Plain numbers, unless they are years, codes such as YYYYMM, serial dates or Unix times."""
    unit = _unit(name)
    named_first = sorted(_CODES, key=lambda code: not (unit == "week" and code == "YYYYWW"))
    for code in named_first:
        shift, parts, form = _CODES[code]
        whole = (t * shift).round()
        if np.allclose(t * shift, whole, rtol=0, atol=1e-6) and _within(whole // parts, (1700, 2200)):
            with suppress(_BadTimeError):
                times = _calendar([form.format(*divmod(int(value), parts)) for value in whole], labels, None)
                return replace(times, kind=f"{times.kind} in the form {code}")
    names_date = re.search(forms.DATE_NAME, name, re.I)
    if _within(t, SERIAL_DAYS) and (names_date or unit in ("month", "week")):
        moments = [SERIAL_ORIGIN + timedelta(seconds=round(SECONDS["day"] * value)) for value in t]
        return _dated(moments, "instant", labels, "a spreadsheet's serial dates")
    for seconds in (t, t / 1000):
        if names_date and _within(seconds, UNIX_SECONDS):
            return _dated([EPOCH + timedelta(seconds=s) for s in seconds], "instant", labels, "Unix times")
    if forms.are_years(t) and unit in ("year", "time unit"):
        return Times(t, labels, Clock("year", "year"), "years")
    return Times(t, labels, Clock(unit), "plain numbers")


def _within(values: Array, bounds: tuple[float, float]) -> bool:
    return bool(bounds[0] <= values.min() and values.max() < bounds[1])


def _labelled(texts: list[str], labels: list[str]) -> Times | None:
    """Labels such as X2019, 1998a, 2019/20, Week 3 and 6 h."""
    if found := _every(forms.HEADED_YEAR, texts):
        years = [prefixed or suffixed for prefixed, suffixed in found]
        return _numbers(np.array(years, float), years, "year")
    if found := _every(forms.LETTER, texts):
        parts = max(ord(letter) for _, letter in found) - ord("a") + 1
        t = np.array([int(year) + (ord(letter) - ord("a")) / parts for year, letter in found])
        return Times(t, labels, Clock("year", "letter", parts=parts), f"years in {parts} equal parts")
    found = _every(forms.SEASON, texts)
    if found and all(str(int(first) + 1).endswith(second) for first, second in found):
        t = np.array([float(first) for first, _ in found])
        return Times(t, labels, Clock("year", "year"), "seasons, counted by their first year")
    if (found := _every(forms.COUNTED, texts)) and len({word for word, _ in found}) == 1:
        return _numbers(np.array([float(number) for _, number in found]), labels, found[0][0])
    if (found := _every(forms.MEASURED, texts)) and len({word for _, word in found}) == 1:
        t = np.array([float(number) for number, _ in found])
        return Times(t, labels, Clock(_unit(f"({found[0][1]})")), "plain numbers")
    return None


def _date_order(texts: list[str], options: ReadOptions) -> DateOrder | None:
    """Whether 01/02/2024 has its day or its month first, where the column itself settles it."""
    matches = [match for text in texts if (match := forms.EITHER_ORDER.fullmatch(text))]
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
