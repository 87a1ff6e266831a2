"""Time as a number with a unit, and the way back from that number to the calendar."""

from calendar import monthrange
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta
from typing import Any, Literal

import numpy as np
import pandas as pd

from nnlv_ref.support.arrays import Array, spacing

Style = Literal["number", "year", "letter", "half", "quarter", "month", "date", "instant"]
EPOCH = datetime(1970, 1, 1)
MONTHS = {"year": 12, "quarter": 3, "month": 1}
MONTHS_IN = MONTHS | {"half": 6}
ISO_LENGTH = {"month": 7, "date": 10, "instant": 19}
SECONDS = {"week": 604_800, "day": 86_400, "hour": 3_600, "minute": 60, "second": 1}
MONTH_DIGITS = 6  # more are round-off
SHORTEST_MONTH = 28  # days
WANDERING = 5  # days by which the first or the last working day of each month may differ


@dataclass(frozen=True)
class Clock:
    """How times are counted and written.

    Years, quarters and months count from the year 0, and shorter units from 1970. `day` is the day of the
    month on which monthly dates fall (31 is the last), `offset` is how many months or seconds into a
    unit they fall, and `parts` is the number of letters a year in labels such as 1998a.
    `utc` says that local times have been converted, and `dtype` is the type
    of the times in the DataFrame that they came from, if any.
    """

    unit: str
    style: Style = "number"
    day: int = 1
    offset: int = 0
    parts: int = 1
    utc: bool = False
    dtype: Any = None

    @property
    def is_dated(self) -> bool:
        """Whether times are written as dates, months or parts of years, and not as numbers."""
        return self.style not in ("number", "year", "letter")

    def count(self, moments: Sequence[datetime]) -> Array:
        """The t of each of the calendar's times. This undoes `moment`."""
        if self.unit in SECONDS:
            return (_seconds(moments) - self.offset) / SECONDS[self.unit]
        return (month_numbers(moments) - self.offset) / MONTHS[self.unit]

    def moment(self, t: float) -> datetime:
        """The calendar's time at t. Not for plain numbers."""
        if self.unit in SECONDS:
            digits = 3 if self.unit == "second" else 0
            return EPOCH + timedelta(seconds=round(float(t) * SECONDS[self.unit], digits) + self.offset)
        year, month = divmod(round(t * MONTHS[self.unit]) + self.offset, 12)
        return datetime(year, month + 1, min(self.day, monthrange(year, month + 1)[1]))

    def axis(self, t: Array) -> list[Any]:
        """Times as a figure takes them: numbers, or dates, which may lie between those of monthly rows."""
        if not self.is_dated or self.style == "half":
            return t.tolist()
        return [self.moment(time) if self.unit in SECONDS else self._between_months(time) for time in t]

    def _between_months(self, t: float) -> datetime:
        months = MONTHS[self.unit]
        month, part = divmod(round(float(t) * months, MONTH_DIGITS), 1)
        start, end = (self.moment(whole / months) for whole in (month, month + 1))
        return start + timedelta(hours=round(part * (end - start) / timedelta(hours=1)))

    def index(self, t: Array) -> pd.Index:
        """Times as pandas holds them: dates or numbers, or else of the kind that they came from."""
        if getattr(self.dtype, "kind", "") == "m":
            return pd.to_timedelta(np.asarray(t) * SECONDS[self.unit], unit="s").round("us")
        if not self.is_dated:
            return pd.Index(t, dtype=float)
        dates = pd.DatetimeIndex([self.moment(time) for time in t])
        if isinstance(self.dtype, pd.PeriodDtype):
            return pd.PeriodIndex(dates, dtype=self.dtype)
        zone = getattr(self.dtype, "tz", None)
        if self.utc:
            return dates.tz_localize("UTC").tz_convert(zone)
        return dates.tz_localize(zone, ambiguous=np.ones(len(dates), bool), nonexistent="shift_forward")

    def label(self, t: float) -> str:
        """The time t as text."""
        if self.style in ("number", "year"):
            return f"{t:.12g}"
        if self.style == "letter":
            year, part = divmod(round(t * self.parts), self.parts)
            return f"{year}{chr(ord('a') + part)}"
        when = self.moment(t)
        if self.style == "half":
            return f"{when.year}-H{(when.month + 5) // 6}"
        if self.style == "quarter":
            return f"{when.year}-Q{(when.month + 2) // 3}"
        return when.isoformat(" ")[: ISO_LENGTH[self.style]]


def month_numbers(moments: Sequence[datetime]) -> Array:
    """Counted from January of the year 0."""
    return np.array([12 * moment.year + moment.month - 1 for moment in moments])


def _seconds(moments: Sequence[datetime]) -> Array:
    return np.array([(moment - EPOCH).total_seconds() for moment in moments])


def choose_clock(moments: Sequence[datetime], style: Style) -> Clock:
    """The clock with the longest unit that suits these times, so that calendar months are evenly spaced."""
    months = month_numbers(moments)
    seconds = _seconds(moments)
    usual = spacing(np.unique(seconds)) if np.ptp(seconds) else SECONDS["day"]
    if style == "instant" and not (seconds % SECONDS["day"]).any():
        style = "date"
    if style == "half":
        return Clock("year", style)
    days = [moment.day for moment in moments]
    one_a_month = usual >= SHORTEST_MONTH * SECONDS["day"] and len(set(months)) == len(set(seconds))
    if (one_a_month and np.ptp(days) <= WANDERING) or style not in ("date", "instant"):
        unit = next(unit for unit, length in MONTHS.items() if not np.ptp(months % length))
        day = max(days) if max(days) > SHORTEST_MONTH else int(np.median(days))
        return Clock(unit, style, day, offset=int(months[0] % MONTHS[unit]))
    unit = next((unit for unit, length in SECONDS.items() if usual >= length), "second")
    if unit == "week" and usual % SECONDS[unit]:
        unit = "day"
    return Clock(unit, style, offset=int(seconds.min() % SECONDS[unit]))
