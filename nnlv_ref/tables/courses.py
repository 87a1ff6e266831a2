"""Whether rows follow one course through time, or several."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from nnlv_ref.support.arrays import Array
from nnlv_ref.support.errors import InputError
from nnlv_ref.tables.cells import Cells
from nnlv_ref.tables.options import ReadOptions

PARALLEL = 1.5  # groups run side by side if they hold this many rows for each distinct time
ZIGZAG = 2.0  # groups differ if merging them makes the steps between rows this many times larger
ALIKE = 0.1  # repeated measurements may be biased by this part of their size
SHORTEST_RUN = 4  # rows on average: times that start again more often are merely out of order


@dataclass(frozen=True)
class Courses:
    """Each row's time and rough values, and the series or subject to which it is known to belong."""

    t: Array
    u: Array
    known: Array

    def within(self, labels: Array) -> "Courses":
        """The rows, known to be divided by these labels too."""
        return replace(self, known=combined(self.known, labels))

    @property
    def distinct(self) -> int:
        """How many rows would remain if repeats were averaged."""
        return int(combined(self.known, self.t).max()) + 1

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

    def several(self, labels: Array) -> bool:
        """Whether labels divide the rows into groups, of two rows or more on average."""
        groups = self.within(labels).known.max() + 1
        return bool(self.known.max() + 1 < groups <= len(self.t) / 2)

    def interleaved(self, labels: Array) -> bool:
        """Whether groups overlap in time, and so are more than stages of one series."""
        split = self.within(labels).known
        spans = pd.DataFrame({"t": self.t, "known": self.known}).groupby(split)
        spans = spans.agg(known=("known", "first"), start=("t", "min"), end=("t", "max"))
        spans = spans.sort_values(["known", "start"])
        reached = spans.groupby("known")["end"].cummax().groupby(spans["known"]).shift()
        return bool((spans["start"] < reached).any()) and self.several(labels)

    def parallel(self, labels: Array) -> bool:
        """Whether groups share most of their times."""
        return self.within(labels).distinct >= PARALLEL * self.distinct

    def zigzag(self, labels: Array, least: float = 0) -> bool:
        """Whether a series jumps between groups far more than within them, and by `least` of its size."""
        apart = self.within(labels).roughness
        size = np.nan_to_num(abs(self.u)).mean(axis=0)
        return bool((self.roughness > np.maximum(ZIGZAG * apart, least * size))[apart > 0].any())

    def alike(self, labels: Array) -> bool:
        """Whether groups may be repeated measurements of one thing."""
        return not self.zigzag(labels, ALIKE)


def combined(first: Array, second: Array) -> Array:
    """A code for each distinct pair."""
    codes, distinct = pd.factorize(second)
    return pd.factorize(first * len(distinct) + codes)[0]


def refuse_unnamed_groups(cells: Cells, rows: Courses, options: ReadOptions) -> None:
    """Refuse rows that belong to several series or subjects, where no column says which."""
    _refuse_restarts(cells, rows, options)
    _refuse_unlike_repeats(cells, rows)


def _refuse_restarts(cells: Cells, rows: Courses, options: ReadOptions) -> None:
    """Refuse series that stand one below another with nothing to name them."""
    order = np.argsort(rows.known, kind="stable")
    steps = np.diff(rows.t[order])
    same = np.diff(rows.known[order]) == 0
    usual_direction = np.sign(np.sign(steps[same]).sum())
    restarts = same & (steps * usual_direction < 0)
    if not restarts.any() or SHORTEST_RUN * (restarts.sum() + 1) > len(order):
        return
    runs = np.empty(len(order), int)
    runs[order] = np.append(0, restarts.cumsum())
    copies = len(pd.DataFrame(rows.u).assign(t=rows.t, known=rows.known).drop_duplicates()) == rows.distinct
    if (rows.parallel(runs) and not copies) or (rows.interleaved(runs) and rows.zigzag(runs)):
        average = [("subject", "none", "to average them")] if options.average and rows.alike(runs) else []
        advice = options.advice(*average, opening=", or")
        raise InputError(
            f"{cells.row(order[restarts.argmax() + 1])}: the times start again, as for another subject or "
            f"day, and no {cells.column_word} says which; add one{advice}"
        )


def _refuse_unlike_repeats(cells: Cells, rows: Courses) -> None:
    """Refuse to average where the first row at each time follows one course and the second another."""
    turns = pd.Series(rows.t).groupby([rows.known, rows.t]).cumcount().to_numpy()
    if rows.distinct > 3 and rows.parallel(turns) and not rows.alike(turns):
        raise InputError(
            f"{cells.row(int(turns.argmax()))}: each time is repeated, with values that follow different "
            f"courses, and no {cells.column_word} says whose they are; add one"
        )
