"""Which rows belong together: subjects, the series of a long table, or repeats of one measurement."""

import re
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from nnlv_ref.support.arrays import Array
from nnlv_ref.support.errors import InputError
from nnlv_ref.tables.cells import Cells, as_numbers, each
from nnlv_ref.tables.courses import Courses, combined, refuse_unnamed_groups
from nnlv_ref.tables.labels import JUDGED_SERIES, NEVER_SPECIES, Label, find_labels, finest
from nnlv_ref.tables.numbers import rough_number
from nnlv_ref.tables.options import Decimal, ReadOptions, Way, is_none
from nnlv_ref.tables.time_forms import names_time
from nnlv_ref.tables.words import find_name, find_names, match_names, quoted

_CONDITION = re.compile(
    r"(treatment|condition|group|site|scenario|diet|dose|trial|batch|cage|well)(?![a-z])", re.I
)
_MEASURE = re.compile(r"(?<![a-z])(value|count|share|abundance|percent|total|sales|units|reads)", re.I)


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


def find_groups(
    cells: Cells, t: Array | None, blocks: Array, titles: list[str], mark: Decimal, options: ReadOptions
) -> Groups:
    """The groups that the options name or the table shows. Rows that read two ways are refused.

    `titles` are the columns that are neither time, inputs nor excluded. Rows of different `blocks` are known
    to hold different series.
    """
    groups = _named(cells, options)
    free = [title for title in titles if title not in (*groups.labels, groups.values)]
    numeric = [title for title in free if title not in cells.described and cells.holds_numbers(title)]
    values = [groups.values] if groups.values else numeric
    labels = find_labels(cells, [title for title in free if [title] != values], numeric)
    if t is None:
        named = [label.title for label in labels if NEVER_SPECIES.fullmatch(label.title)]
        groups = groups if options.subject else replace(groups, subject=tuple(named[:1]))
        return _with_values(cells, groups, values, options)

    u = np.array([as_numbers(cells[title], mark) for title in values[:JUDGED_SERIES]])
    u[np.isinf(u)] = np.nan
    rows = Courses(t, u.reshape(-1, len(t)).T, blocks)
    for title in groups.labels:
        rows = rows.within(cells.labels(title))
    if options.subject is None and (subjects := [label for label in labels if label.names_subjects(rows)]):
        subject = finest(rows, subjects)
        groups = replace(groups, subject=(subject.title,))
        rows = rows.within(subject.names)
    if dividing := [label for label in labels if label.divides(rows) and label.title not in options.columns]:
        settled = _settle(cells, rows, groups, dividing, values, options)
        if settled == groups:  # they are to be averaged
            return _with_values(cells, groups, values, options)
        groups = settled
        rows = rows.within(cells.labels(groups.names or ""))
    if not options.subject:
        _refuse_finer_times(cells, rows, groups, free, options)
        refuse_unnamed_groups(cells, rows, options)
    return _with_values(cells, groups, values, options)


@dataclass(frozen=True)
class _Division:
    """A label that divides the rows. `further` labels divide its groups, and `varying` may be values."""

    label: Label
    rows: Courses
    further: list[Label]
    varying: list[str]

    @property
    def is_alike(self) -> bool:
        """Whether the groups may be repeated measurements of one thing."""
        return not (self.further or self.label.names_series) and self.rows.alike(self.label.names)

    @property
    def is_condition(self) -> bool:
        return bool(_CONDITION.match(self.label.title))

    @property
    def is_long(self) -> bool:
        """Whether the groups can only be the series of a long table."""
        label = self.label
        is_side_by_side = self.rows.parallel(label.names) and not self.further
        is_plain = len(self.varying) == 1 and not (label.numeric or self.is_condition)
        return is_plain and (label.names_series or is_side_by_side)


def _settle(
    cells: Cells,
    rows: Courses,
    groups: Groups,
    dividing: list[Label],
    values: list[str],
    options: ReadOptions,
) -> Groups:
    """Rows that are still divided are a long table's series, or repeats to average, or else ambiguous."""
    named = [label for label in dividing if label.names_series and not label.numeric]
    label = named[0] if named and not groups.names else finest(rows, dividing)
    within = rows.within(label.names)
    further = [other for other in dividing if within.parallel(other.names)]
    varying = _varying(cells, values, groups, label.names)
    division = _Division(label, rows, further, varying)

    is_asked_for = not groups.values and match_names(varying, options.columns)[0]
    if division.is_long and not (groups.names or is_asked_for):
        long = replace(groups, names=label.title, values=varying[0])
        return _settle(cells, within, long, further, values, options) if further else long
    if is_none(options.subject) or (division.is_alike and options.periodic):
        return groups
    again = f", as does {further[0].title!r}" if further else ""
    advice = options.advice(*_ways_out(cells, division, groups, options))
    raise InputError(
        f"{cells.column(label.title)} divides the {cells.row_word}s into {len(label.distinct):,} groups "
        f"that overlap in time ({quoted(label.distinct)}){again}{advice}"
    )


def _ways_out(cells: Cells, division: _Division, groups: Groups, options: ReadOptions) -> list[Way]:
    """The options that would say what the groups are, and give a table that makes sense."""
    label = division.label
    if groups.names and _is_within(label.names, cells.labels(groups.names)):
        return [("names", label.title, f"to fit them, or add them up by {groups.names!r} in the file")]
    as_series = [] if groups.names or division.is_condition or division.is_alike else _as_series(division)
    if label.names_series and len(as_series) == 1:
        return as_series
    ways = [
        ("keep", f"{label.title}={label.distinct[0]}", "for one of them"),
        ("subject", ",".join([*groups.subject, label.title]), "to fit one model to them all"),
        *as_series[:1],
    ]
    if not (division.rows.repeat or label.names_series):
        ways.append(("exclude", label.title, "if the rows are one series"))
    elif division.is_alike and options.average and not groups.subject:
        ways.append(("subject", "none", "to average them"))
    return ways


def _as_series(division: _Division) -> list[Way]:
    """Each option that makes the groups a long table's series."""
    purpose = "if they are the species or competitors"
    if len(division.varying) == 1:
        return [("names", division.label.title, purpose)]
    measures = [title for title in division.varying if _MEASURE.search(title)]
    likely = measures or (division.varying if division.label.names_series else [])
    return [("values", title, purpose) for title in likely]


def _is_within(inner: Array, outer: Array) -> bool:
    """Whether each inner name belongs to one outer name, as a model does to its brand."""
    return bool(combined(pd.factorize(inner)[0], outer).max() + 1 == len(set(inner)))


def _refuse_finer_times(
    cells: Cells, rows: Courses, groups: Groups, titles: list[str], options: ReadOptions
) -> None:
    """Refuse to average rows at one time that another column of times tells apart."""
    if options.time or options.periodic:
        return
    for title in filter(names_time, titles):
        if rows.parallel(cells.labels(title)):
            order = np.argsort(each(rough_number, cells[title], float))
            runs_on = _is_within(cells.labels(title), rows.t) and (np.diff(rows.t[order]) >= 0).all()
            ways = [("time", title, "if that is it")] if runs_on else []
            if options.average and not groups.subject:
                ways.append(("subject", "none", "to average them"))
            advice = options.advice(*ways, opening=", or")
            raise InputError(
                f"{cells.column(title)} tells apart {cells.row_word}s with one {cells.time!r}; write each "
                f"time whole in one {cells.column_word}{advice}"
            )


def _named(cells: Cells, options: ReadOptions) -> Groups:
    subject = [] if not options.subject or is_none(options.subject) else options.subject.split(",")
    is_long = options.names and not cells.turned  # otherwise it has named the rows before they turned
    return Groups(
        tuple(find_names(cells.titles, subject)),
        find_name(cells.titles, options.names or "") if is_long else None,
        find_name(cells.titles, options.values) if options.values else None,
    )


def _varying(cells: Cells, values: list[str], groups: Groups, labels: Array) -> list[str]:
    """Those of `values` that change among the rows of one label, unlike its code or its unit."""
    codes, distinct = pd.factorize(labels)
    titles = [title for title in values if title not in groups.labels]
    return [title for title in titles if combined(codes, cells[title]).max() >= len(distinct)]


def _with_values(cells: Cells, groups: Groups, values: list[str], options: ReadOptions) -> Groups:
    """The groups, with the column of values that a long table needs."""
    if groups.values or not groups.names:
        return groups
    varying = _varying(cells, values, groups, cells.labels(groups.names))
    if not varying:
        raise InputError(f"there is no column of values beside {cells.column(groups.names)}")
    if len(varying) > 1:
        advice = options.advice(("values", varying[0], "or another of them"))
        raise InputError(f"the values may be in any of {quoted(varying)}{advice}")
    return replace(groups, values=varying[0])
