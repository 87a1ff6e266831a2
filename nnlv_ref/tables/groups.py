"""Which rows belong together: subjects, the series of a long table, or repeats of one measurement."""

import re
from dataclasses import dataclass, replace
from functools import cached_property, reduce
from typing import NoReturn

import numpy as np
import pandas as pd

from nnlv_ref.support.arrays import Array
from nnlv_ref.support.errors import InputError
from nnlv_ref.tables.cells import Cells, as_numbers
from nnlv_ref.tables.clock import MONTHS, Clock
from nnlv_ref.tables.options import Decimal, ReadOptions, is_none
from nnlv_ref.tables.text import find_name, find_names, match_names, quoted
from nnlv_ref.tables.time_columns import evenness
from nnlv_ref.tables.time_forms import names_time
from nnlv_ref.tables.times import Times

JUDGED_SERIES = 30  # enough to show how rows belong together
PARALLEL = 1.5  # groups run side by side if they hold this many rows for each distinct time
ZIGZAG = 2.0  # groups differ if merging them makes the steps between rows this many times larger
ALIKE = 0.1  # repeated measurements may be biased by this part of their size
SHORTEST_RUN = 4  # rows on average: times that start again more often are merely out of order
SEASONS = 4  # the fewest names in a cycle of the calendar
# Such a heading raises a question where a table would pass for a long one. It decides nothing.
_EXPERIMENT = re.compile(r"(subject|id|mouse|replicate|patient|tank|treatment)[ _.-]?(id)?", re.I)


@dataclass(frozen=True)
class Groups:
    """The columns that name each row's subject, and in a long table its series and its value."""

    subject: tuple[str, ...] = ()
    names: str | None = None
    values: str | None = None

    @property
    def labels(self) -> tuple[str, ...]:
        """The columns that label rows."""
        return (*self.subject, *([self.names] if self.names else []))


@dataclass(frozen=True)
class Trajectories:
    """Each row's time and rough values, and a code for the series or subject that it is known to be of."""

    t: Array
    u: Array
    known: Array

    def within(self, labels: Array) -> "Trajectories":
        """The rows, known to be divided by these labels too."""
        return replace(self, known=_pairs(self.known, labels))

    @cached_property
    def distinct(self) -> int:
        """How many rows would remain if repeats were averaged."""
        return int(_pairs(self.known, self.t).max()) + 1

    @property
    def repeat(self) -> bool:
        """Whether any time comes twice."""
        return self.distinct < len(self.t)

    @property
    def roughness(self) -> Array:
        """Each series' mean step from one row to the next."""
        order = np.lexsort([self.t, self.known])
        steps = abs(np.diff(self.u[order], axis=0))[np.diff(self.known[order]) == 0]
        return np.nansum(steps, axis=0) / np.maximum((~np.isnan(steps)).sum(axis=0), 1)

    def overlap(self, labels: Array) -> bool:
        """Whether groups overlap in time, and so are more than stages of one series."""
        spans = pd.Series(self.t).groupby([self.known, labels]).agg(["min", "max", "size"]).sort_values("min")
        reached = spans["max"].groupby(level=0).cummax().groupby(level=0).shift()
        return bool((spans["min"] < reached).any() and spans["size"].median() > 1)

    def parallel(self, labels: Array) -> bool:
        """Whether groups share most of their times."""
        return self.repeat and self.within(labels).distinct >= PARALLEL * self.distinct

    def zigzag(self, labels: Array, least: float = 0) -> bool:
        """Whether a series jumps between groups far more than within them, and by `least` of its size."""
        apart = self.within(labels).roughness
        size = np.nan_to_num(abs(self.u)).mean(axis=0)
        return bool((self.roughness > np.maximum(ZIGZAG * apart, least * size))[apart > 0].any())


@dataclass(frozen=True, eq=False)
class Label:
    """A column whose values recur: its distinct `names`, and each row's position among them."""

    title: str
    codes: Array
    names: list[str]
    numeric: bool

    @property
    def is_serial(self) -> bool:
        """Whether the names only count off, as 1, 2, 3 do, or M1, M2, or tank A, tank B."""
        if self.numeric:
            return set(self.names) == {str(k + 1) for k in range(len(self.names))}
        return len({re.sub(r"(\d+|\w)$", "", name) for name in self.names}) == 1


def find_groups(
    cells: Cells, times: Times, blocks: Array, titles: list[str], mark: Decimal, options: ReadOptions
) -> Groups:
    """The groups that the options name or the layout shows. Rows that read two ways are refused.

    `titles` are the columns that are neither time, inputs nor excluded. Rows of different `blocks` are known
    to hold different series.
    """
    groups = _named(cells, options)
    free = [title for title in titles if title not in (*groups.labels, groups.values)]
    numeric = [title for title in free if title not in cells.described and cells.holds_numbers(title)]
    values = [groups.values] if groups.values else numeric
    asked = match_names(free, options.columns)[0]
    judged = cells.fuller([title for title in values if title in asked] or values)[:JUDGED_SERIES]
    u = np.array([as_numbers(cells[title], mark) for title in judged]).reshape(-1, len(blocks)).T
    rows = Trajectories(times.t, np.where(np.isinf(u), np.nan, u), blocks)
    for title in groups.labels:
        rows = rows.within(cells.labels(title))

    unlikely = {*asked, *numeric[JUDGED_SERIES:], *(values if len(values) == 1 else [])}
    labels = _find_labels(cells, [title for title in free if title not in unlikely], numeric)
    while dividing := _dividing(rows, labels, times.clock):
        values = [title for title in values if title not in (label.title for label in dividing)]
        label = _finest(rows, dividing)
        varying = [title for title in values if _varies_within(label.codes, cells[title])]
        may_be_long = len(varying) == 1 and not groups.names and (groups.values or varying[0] not in asked)
        crossing = [other for other in dividing if rows.within(label.codes).parallel(other.codes)]
        if subject := _subject(cells, rows, dividing, bool(may_be_long), times.clock, groups, options):
            label = subject
            groups = replace(groups, subject=(label.title,))
        elif may_be_long and crossing:
            ways = [("names", other.title, "") for other in (label, *crossing)]
            raise InputError(f"several {cells.column_word}s may name the series{options.advice(*ways)}")
        elif may_be_long and _names_series(cells, rows, label, times.clock, groups, options):
            groups = replace(groups, names=label.title, values=varying[0])
        elif is_none(options.subject) or (
            options.periodic and not (crossing or rows.zigzag(label.codes, ALIKE))
        ):
            return _with_values(cells, groups, values, options)  # the groups are averaged
        else:
            _ask(cells, label, groups, varying, options)
        labels.remove(label)
        rows = rows.within(label.codes)
    if not options.subject:
        _refuse_unnamed_groups(cells, rows, free, options)
    return _with_values(cells, groups, values, options)


def _named(cells: Cells, options: ReadOptions) -> Groups:
    subject = [] if not options.subject or is_none(options.subject) else options.subject.split(",")
    is_long = options.names and not cells.turned  # otherwise it has named the rows before they turned
    return Groups(
        tuple(find_names(cells.titles, subject)),
        find_name(cells.titles, options.names or "") if is_long else None,
        find_name(cells.titles, options.values) if options.values else None,
    )


def _find_labels(cells: Cells, titles: list[str], numeric: list[str]) -> list[Label]:
    """The columns whose values recur. One of measurements has too many distinct values."""
    labels = []
    for title in titles:
        most = len(cells.frame) / (3 if title in numeric else 1)
        if 1 < len(pd.unique(cells[title])) <= most and not names_time(title):
            codes, names = pd.factorize(cells.labels(title))
            labels.append(Label(title, codes, [name for name in names if name], title in numeric))
    return labels


def _dividing(rows: Trajectories, labels: list[Label], clock: Clock) -> list[Label]:
    """The labels whose groups cannot pass for one series."""
    is_regular = not rows.repeat and evenness(np.unique(rows.t))[1]

    def divides(label: Label, rows: Trajectories) -> bool:
        if label.title.casefold() == "subject":
            return rows.within(label.codes).known.max() > rows.known.max()
        if rows.parallel(label.codes):
            is_key = not (label.numeric and rows.within(label.codes).repeat)  # or else a rare species' counts
            return is_key and rows.overlap(label.codes)
        # With one row for each period, a label describes the year or month, or names a weekday or season.
        is_calendar = is_regular and (clock.style in MONTHS or len(label.names) >= SEASONS)
        if is_calendar or (label.numeric and not label.is_serial) or not rows.overlap(label.codes):
            return False
        changes = np.diff(label.codes) != 0
        is_stacked = changes.sum() < len(label.names)
        return is_stacked or (changes.all() and not label.numeric) or rows.zigzag(label.codes)

    words = [label for label in labels if not label.numeric and divides(label, rows)]
    rest = reduce(Trajectories.within, (label.codes for label in words), rows)
    return words + [label for label in labels if label.numeric and divides(label, rest)]


def _finest(rows: Trajectories, labels: list[Label]) -> Label:
    """The label that leaves the fewest repeated times."""
    return max(labels, key=lambda label: rows.within(label.codes).distinct)


def _leads(cells: Cells, label: Label, clock: Clock) -> bool:
    """Whether groups are laid out as experiments are: counted off, before times that are no dates."""
    is_first = cells.turned or label.title in (cells.described or cells.before_time)
    return bool(is_first) and label.is_serial and clock.style == "number"


def _subject(
    cells: Cells,
    rows: Trajectories,
    dividing: list[Label],
    may_be_long: bool,
    clock: Clock,
    groups: Groups,
    options: ReadOptions,
) -> Label | None:
    """The label that can only name subjects, if there is one."""
    if options.subject or groups.subject:
        return None
    if named := [label for label in dividing if label.title.casefold() == "subject"]:
        return named[0]
    leading = [label for label in dividing if _leads(cells, label, clock)]
    if not leading:
        return None
    label = _finest(rows, leading)
    crossing = [other for other in dividing if rows.within(label.codes).parallel(other.codes)]
    # Beside one column of values, these groups or those that cross them may as well be the series.
    rivals = (
        [other for other in crossing if other in leading]
        if crossing
        else rows.parallel(label.codes) or not rows.repeat
    )
    return None if may_be_long and rivals else label


def _names_series(
    cells: Cells, rows: Trajectories, label: Label, clock: Clock, groups: Groups, options: ReadOptions
) -> bool:
    """Whether the groups beside one column of values can only be a long table's series."""
    if groups.values or match_names(label.names, options.columns)[0]:
        return True
    may_be_subjects = _EXPERIMENT.fullmatch(label.title) or (
        not groups.subject and _leads(cells, label, clock)
    )
    return rows.parallel(label.codes) and not (label.numeric or may_be_subjects)


def _ask(cells: Cells, label: Label, groups: Groups, varying: list[str], options: ReadOptions) -> NoReturn:
    """Stop, with each option that would say what the groups are."""
    ways = [
        ("keep", f"{label.title}={label.names[0]}", "for one of them"),
        ("subject", ",".join([*groups.subject, label.title]), "to fit one model to them all"),
    ]
    if varying and not groups.names:
        option = ("names", label.title) if len(varying) == 1 else ("values", varying[-1])
        ways.append((*option, "if they are the species or competitors"))
    if options.average and not groups.subject:
        ways.append(("subject", "none", "to average them as one"))
    raise InputError(
        f"{cells.column(label.title)} divides the {cells.row_word}s into {len(label.names):,} groups "
        f"that overlap in time ({quoted(label.names)}){options.advice(*ways)}"
    )


def _refuse_unnamed_groups(cells: Cells, rows: Trajectories, titles: list[str], options: ReadOptions) -> None:
    """Refuse to merge rows that belong to several trajectories, where no label says which."""
    steps = pd.Series(rows.t).groupby(rows.known).diff()
    restarts = steps * np.sign(np.sign(steps).sum()) < 0
    runs = restarts.groupby(rows.known).cumsum().to_numpy()
    turns = pd.Series(rows.t).groupby([rows.known, rows.t]).cumcount().to_numpy()
    finer = [title for title in filter(names_time, titles) if rows.parallel(cells.labels(title))]
    is_stacked = restarts.any() and SHORTEST_RUN * (restarts.sum() + 1) <= len(rows.t)
    if finer and not (options.time or options.periodic):
        cause = f"{cells.column(finer[0])} tells apart {cells.row_word}s at one time; write each time whole"
    elif is_stacked and (rows.parallel(runs) or (rows.overlap(runs) and rows.zigzag(runs))):
        cause = (
            f"{cells.row(restarts.argmax())}: the times start again; add a {cells.column_word} of subjects"
        )
    elif rows.distinct >= SHORTEST_RUN and rows.parallel(turns) and rows.zigzag(turns, ALIKE):
        cause = f"{cells.row(turns.argmax())}: each time is repeated, with unlike values; say whose they are"
    else:
        return
    ways = [("time", title, "if it alone is the time") for title in finer[:1]]
    ways += [("subject", "none", "to average them")] if options.average else []
    raise InputError(cause + options.advice(*ways, opening=", or"))


def _with_values(cells: Cells, groups: Groups, values: list[str], options: ReadOptions) -> Groups:
    """The groups, with the column of values that a long table needs."""
    if groups.values or not groups.names:
        return groups
    codes = pd.factorize(cells.labels(groups.names))[0]
    varying = [title for title in values if _varies_within(codes, cells[title])]
    if not varying:
        raise InputError(f"there is no column of values beside {cells.column(groups.names)}")
    if len(varying) > 1:
        advice = options.advice(("values", varying[0], "or another of them"))
        raise InputError(f"the values may be in any of {quoted(varying)}{advice}")
    return replace(groups, values=varying[0])


def _varies_within(codes: Array, column: Array) -> bool:
    """Whether a column changes among the rows of one group, unlike the group's code or its unit."""
    return bool(_pairs(codes, column).max() > codes.max())


def _pairs(first: Array, second: Array) -> Array:
    """A code for each distinct pair."""
    codes, distinct = pd.factorize(second)
    return pd.factorize(first * len(distinct) + codes)[0]
