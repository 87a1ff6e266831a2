"""Columns whose values recur, and so may name subjects or a long table's series."""

import re
from dataclasses import dataclass

import pandas as pd

from nnlv_ref.support.arrays import Array
from nnlv_ref.tables.cells import Cells
from nnlv_ref.tables.courses import Courses
from nnlv_ref.tables.time_forms import names_time

JUDGED_SERIES = 30  # enough to show how rows belong together

_ID = r"[ _.-]?(id|no\.?|number|name)"
NEVER_SPECIES = re.compile(
    rf"id|(subject|replicate|rep|patient|participant|individual|experiment)({_ID})?|(mouse|host|animal){_ID}",
    re.I,
)
_VESSEL = "tank|flask|jar|bottle|vial|pond|plot|run|(bio)?reactor|chemostat|microcosm|mesocosm"
SUBJECT_NAME = re.compile(rf"{NEVER_SPECIES.pattern}|(mouse|rat|donor|{_VESSEL})({_ID})?", re.I)
_CALENDAR = re.compile(
    r"(is.?)?(week.?(day|end)|day.?(name|type|of.?week)|dow|season|holiday|month.?name)", re.I
)
_SERIES_NAME = re.compile(
    rf"(species|taxon|genus|strain|otu|brand|company|firm|vendor|operator|party|technology)({_ID})?", re.I
)


@dataclass(frozen=True)
class Label:
    """A column whose values recur, and so may name groups. If it is `numeric`, it may also be a series."""

    title: str
    names: Array
    numeric: bool
    described: bool

    @property
    def distinct(self) -> list[str]:
        return [name for name in pd.unique(self.names) if name]

    @property
    def names_series(self) -> bool:
        """Whether it is headed as species and competitors are."""
        return bool(_SERIES_NAME.fullmatch(self.title))

    def divides(self, rows: Courses) -> bool:
        """Whether rows of different names cannot pass for one series."""
        if self.numeric:
            return self._is_code(rows) and rows.interleaved(self.names)
        if not rows.interleaved(self.names):
            return False
        if self.names_series:
            return True
        is_calendar = names_time(self.title) or _CALENDAR.fullmatch(self.title)
        return rows.parallel(self.names) or (not (self.described or is_calendar) and rows.zigzag(self.names))

    def _is_code(self, rows: Courses) -> bool:
        """Whether numbers name groups, and do not count a rare species."""
        count = len(self.distinct)
        is_headed = bool(SUBJECT_NAME.fullmatch(self.title))
        counts_off = set(self.distinct) == {str(k + 1) for k in range(count)}
        if 3 * count > len(rows.t) or not (is_headed or counts_off or rows.repeat):
            return False
        if rows.within(self.names).repeat:
            return False
        if rows.parallel(self.names) or (is_headed and rows.repeat):
            return True
        return (is_headed or counts_off) and rows.zigzag(self.names)

    def names_subjects(self, rows: Courses) -> bool:
        """Whether it is headed as subjects are. A column of numbers headed Mouse may count mice."""
        if self.numeric and not NEVER_SPECIES.fullmatch(self.title):
            return bool(SUBJECT_NAME.fullmatch(self.title)) and self.divides(rows)
        return bool(SUBJECT_NAME.fullmatch(self.title)) and rows.several(self.names)


def find_labels(cells: Cells, titles: list[str], numeric: list[str]) -> list[Label]:
    """The columns that may be labels."""
    codes = numeric[:JUDGED_SERIES]
    return [
        Label(title, cells.labels(title), title in codes, title in cells.described)
        for title in titles
        if (title in codes or title not in numeric) and _recurs(cells[title], title in codes)
    ]


def _recurs(column: Array, numeric: bool) -> bool:
    """Whether a column can label groups. One of measurements has too many distinct values."""
    distinct = len(pd.unique(column))
    return distinct > 1 and not (numeric and 2 * distinct > len(column))


def finest(rows: Courses, labels: list[Label]) -> Label:
    """The label that leaves the fewest repeated times, and words before codes."""
    return max(labels, key=lambda label: (rows.within(label.names).distinct, not label.numeric))
