"""Which rows belong together: subjects, the series of a long table, or repeats of one measurement."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property, reduce
from typing import NoReturn

import numpy as np
import pandas as pd

from nnlv_ref.support.arrays import Array
from nnlv_ref.support.messages import InputError
from nnlv_ref.tables.cells import Cells
from nnlv_ref.tables.clock import MONTHS, Clock
from nnlv_ref.tables.options import ReadOptions
from nnlv_ref.tables.text import are_serial, find_names, match_names, quoted
from nnlv_ref.tables.time_forms import names_time
from nnlv_ref.tables.times import Times
from nnlv_ref.tables.values import are_even, distinct_numbers, rough_numbers

JUDGED_SERIES = 30  # enough to show how rows belong together
PARALLEL = 1.5  # groups run side by side if they hold this many rows for each distinct time
ZIGZAG = 2.0  # groups differ if merging them makes the steps between rows this many times larger
ALIKE = 0.1  # repeated measurements may be biased by this part of their size
SHORTEST_RUN = 4  # rows on average: times that start again more often are merely out of order
SEASONS = 4  # the fewest names in a cycle of the calendar
# Such a heading raises a question where a table would pass for a long one. It names subjects only for a
# caller who has listed the series, as a spec does.
_EXPERIMENT = re.compile(
    r"(?i)(id|subject|replicate|rep|patient|participant|individual|experiment|mouse|rat|host|animal"
    r"|donor|tank|flask|jar|bottle|vial|pond|plot|run|(bio)?reactor|chemostat|microcosm|mesocosm)"
    r"[ _.-]?(id|no\.?|number|name)?"
)


@dataclass
class Groups:
    """The columns that name each row's subject, and in a long table its series and its value."""

    subject: list[str]
    names: str | None
    values: str | None

    @property
    def labels(self) -> list[str]:
        return [*self.subject, self.names] if self.names else self.subject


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
        return self.distinct < len(self.t)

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
        apart = self.within(labels).roughness()
        size = np.nan_to_num(abs(self.u)).mean(axis=0)
        return bool((self.roughness() > np.maximum(ZIGZAG * apart, least * size))[apart > 0].any())


@dataclass(frozen=True, eq=False)
class Factor:
    """A column whose values recur: its distinct `names`, and each row's position among them.

    Serial names only count off: 1, 2, 3, or M1, M2, or tank A, tank B. If they also stand before times that
    are no dates, the label `leads`, as one of experiments does.
    """

    title: str
    codes: Array
    names: list[str]
    numeric: bool
    serial: bool
    leads: bool
    declared: bool  # to name subjects


def find_groups(cells: Cells, times: Times, blocks: Array, titles: list[str], options: ReadOptions) -> Groups:
    """The groups that the options name or the layout shows. Rows that read two ways are refused.

    `titles` are the columns that have no role yet. Rows of different `blocks` hold different series.
    """
    groups = _named(cells, options)
    free = [title for title in titles if title not in (*groups.labels, groups.values)]
    numeric = [title for title in free if title in cells.numeric and title not in cells.from_sample_sheet]
    values = [groups.values] if groups.values else numeric
    asked = match_names(free, options.columns)[0]
    judged = cells.well_filled([title for title in values if title in asked] or values)[:JUDGED_SERIES]
    u = np.array([rough_numbers(cells[title]) for title in judged]).reshape(-1, len(blocks)).T
    rows = reduce(Trajectories.within, map(cells.labels, groups.labels), Trajectories(times.t, u, blocks))

    measured = {*asked, *numeric[JUDGED_SERIES:], *(values if len(values) == 1 else [])}
    unmeasured = [title for title in free if title not in measured]
    listing = bool(options.columns) and not options.others
    elapsed = times.clock.style == "number"
    labels = list(_find_labels(cells, unmeasured, times.clock, listing))
    while dividing := labels and _dividing(rows, labels, times.clock):
        values = [title for title in values if title not in (label.title for label in dividing)]
        label = _finest(rows, dividing)
        varying = _varying(cells, values, label.codes)
        may_be_long = len(varying) == 1 and not groups.names and varying[0] not in asked
        crossing = _crossing(rows, label, dividing)
        if not (options.subject or groups.subject) and (
            subject := _subject(rows, dividing, may_be_long, elapsed)
        ):
            label = subject
            groups.subject = [label.title]
        elif may_be_long and crossing:
            ways = [("names", other.title, "") for other in (label, *crossing)]
            raise InputError(f"several {cells.column_word}s may name the series{options.advice(*ways)}")
        elif may_be_long and _names_series(rows, label, groups, options):
            groups.names = label.title
        elif options.subject == "none" or (options.periodic and not rows.zigzag(label.codes, ALIKE)):
            break  # the groups are averaged
        else:
            _ask(cells, label, groups, varying, options)
        labels.remove(label)
        rows = rows.within(label.codes)
    if not (options.subject or dividing):
        _refuse_unnamed_groups(cells, rows, free, options)
    if groups.names and not groups.values:
        varying = _varying(cells, values, pd.factorize(cells.labels(groups.names))[0]) or values
        if len(varying) != 1:
            advice = options.advice(*(("values", title, "") for title in varying[:5]))
            raise InputError(f"a long table has one column of values, and this has {len(varying)}{advice}")
        groups.values = varying[0]
    return groups


def _named(cells: Cells, options: ReadOptions) -> Groups:
    subject = options.subject.split(",") if options.subject and options.subject != "none" else []
    names = options.names if cells.column_word == "column" else None  # or else it has named the file's rows
    values = options.values and find_names(cells.titles, [options.values])[0]
    return Groups(find_names(cells.titles, subject), names and find_names(cells.titles, [names])[0], values)


def _find_labels(cells: Cells, titles: list[str], clock: Clock, listing: bool) -> Iterator[Factor]:
    """The columns whose values recur. One of measurements has too many distinct values."""
    leading = cells.from_sample_sheet or cells.titles[: cells.titles.index(cells.time or cells.titles[0])]
    for title in titles:
        numeric = title in cells.numeric and title not in cells.from_sample_sheet
        most = len(cells.frame) / (3 if numeric else 1)
        if 1 < len(pd.unique(cells[title])) <= most and not names_time(title):
            codes, distinct = pd.factorize(cells.labels(title))
            names = [name for name in distinct if name]
            serial = set(names) == {str(k + 1) for k in range(len(names))} if numeric else are_serial(names)
            leads = serial and clock.style == "number" and (title in leading or cells.row_word == "column")
            declared = title.casefold() == "subject" or (listing and bool(_EXPERIMENT.fullmatch(title)))
            yield Factor(title, codes, names, numeric, serial, leads, declared)


def _dividing(rows: Trajectories, labels: list[Factor], clock: Clock) -> list[Factor]:
    """The labels whose groups cannot pass for one series."""
    is_regular = not rows.repeat and are_even(np.unique(rows.t))

    def divides(label: Factor, rows: Trajectories) -> bool:
        if label.declared and rows.known.max() < rows.within(label.codes).known.max() < len(rows.t) // 2:
            return True
        if rows.parallel(label.codes):
            is_key = not (label.numeric and rows.within(label.codes).repeat)  # or else a rare species' counts
            return is_key and rows.overlap(label.codes)
        # With one row for each period, a label describes the year or month, or names a weekday or season.
        is_calendar = is_regular and (clock.style in MONTHS or len(label.names) >= SEASONS)
        if is_calendar or (label.numeric and not label.serial) or not rows.overlap(label.codes):
            return False
        changes = np.diff(label.codes) != 0
        is_stacked = changes.sum() < len(label.names)
        return is_stacked or (changes.all() and not label.numeric) or rows.zigzag(label.codes)

    words = [label for label in labels if not label.numeric and divides(label, rows)]
    rest = reduce(Trajectories.within, (label.codes for label in words), rows)
    return words + [label for label in labels if label.numeric and divides(label, rest)]


def _finest(rows: Trajectories, labels: list[Factor]) -> Factor:
    """The label that leaves the fewest repeated times."""
    return max(labels, key=lambda label: rows.within(label.codes).distinct)


def _crossing(rows: Trajectories, label: Factor, others: list[Factor]) -> list[Factor]:
    """The labels that divide this one's groups further."""
    return [other for other in others if rows.within(label.codes).parallel(other.codes)]


def _subject(rows: Trajectories, dividing: list[Factor], may_be_long: bool, elapsed: bool) -> Factor | None:
    """The label that can only name subjects, if there is one. Experiments count `elapsed` time, not dates."""
    if named := [label for label in dividing if label.declared]:
        return _finest(rows, named)
    counting_off = [
        label for label in dividing if label.leads or (label.serial and elapsed and not may_be_long)
    ]
    if not counting_off:
        return None
    label = _finest(rows, counting_off)
    # Beside one column of values, these groups or those that cross them may as well be the series.
    if crossing := _crossing(rows, label, dividing):
        return None if may_be_long and any(other.leads for other in crossing) else label
    return None if may_be_long and (rows.parallel(label.codes) or not rows.repeat) else label


def _names_series(rows: Trajectories, label: Factor, groups: Groups, options: ReadOptions) -> bool:
    """Whether the groups beside one column of values can only be a long table's series."""
    is_asked_for = groups.values or match_names(label.names, options.columns)[0]
    is_experiment = _EXPERIMENT.fullmatch(label.title) or label.title.casefold() == "treatment"
    may_be_subjects = is_experiment or (label.leads and not groups.subject)
    return bool(is_asked_for) or (rows.parallel(label.codes) and not (label.numeric or may_be_subjects))


def _ask(cells: Cells, label: Factor, groups: Groups, varying: list[str], options: ReadOptions) -> NoReturn:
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
    if not rows.repeat and (np.diff(rows.t) >= 0).all():
        return
    steps = pd.Series(rows.t).groupby(rows.known).diff()
    restarts = steps * np.sign(np.sign(steps).sum()) < 0
    runs = restarts.groupby(rows.known).cumsum().to_numpy()
    turns = steps.groupby([rows.known, rows.t]).cumcount().to_numpy()
    ticking = (title for title in titles[:2] if are_even(distinct_numbers(cells.head(title))))
    finer = [title for title in (*filter(names_time, titles), *ticking) if rows.parallel(cells.labels(title))]
    is_stacked = restarts.any() and SHORTEST_RUN * (restarts.sum() + 1) <= len(rows.t)
    if finer and not (options.time or options.periodic or is_stacked):
        cause = f"{cells.column(finer[0])} tells apart {cells.row_word}s at one time; write each time whole"
    elif is_stacked and (rows.parallel(runs) or (rows.overlap(runs) and rows.zigzag(runs))):
        cause = f"{cells.row(restarts.argmax())}: the times start again; say whose rows they are"
    elif rows.distinct >= SHORTEST_RUN and rows.parallel(turns) and rows.zigzag(turns, ALIKE):
        cause = f"{cells.row(turns.argmax())}: each time is repeated, with unlike values; say whose they are"
    else:
        return
    is_finer = finer and not is_stacked
    ways = [("time", finer[0], "if it is the time") if is_finer else ("subject", "COLUMN", "")]
    ways += [("subject", "none", "to average them")] if options.average else []
    raise InputError(cause + options.advice(*ways, opening=", or"))


def _varying(cells: Cells, titles: list[str], codes: Array) -> list[str]:
    """The columns that change among the rows of one group, unlike the group's code or its unit."""
    return [title for title in titles if _pairs(codes, cells[title]).max() > codes.max()]


def _pairs(first: Array, second: Array) -> Array:
    """A code for each distinct pair."""
    codes, distinct = pd.factorize(second)
    return pd.factorize(first * len(distinct) + codes)[0]
