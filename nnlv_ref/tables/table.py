"""Series against time: whether they are shares of one whole, and what stands in for their missing cells."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import compress

import numpy as np
import pandas as pd

from nnlv_ref.support.arrays import Array
from nnlv_ref.support.messages import listed
from nnlv_ref.tables.clock import Clock
from nnlv_ref.tables.text import quoted

SHOWN_ROWS = 10  # in a preview
ROUNDING = 0.03  # how far a row of rounded shares may miss its whole
ROUNDED_SUM = 5e-3  # relative: how far a total may miss the sum of its rounded parts
ENOUGH_ROWS = 5  # a few rows can reach one total by chance
NOT_YET = 3  # a series that is missing from this many first rows has not entered yet
EXACTLY = 1e-5  # how far a row may miss a whole that is neither 1 nor 100
MOST_ROWS = 0.9  # the part of them that must fit the whole
TRACE = 1e-12  # of the whole: added to every guess, so that guesses of zero can divide what a row lacks
NO_GUESS = 1e-9  # of the whole: guesses that add up to less are only such traces


@dataclass(frozen=True)
class Table:
    """Series `u` (T, n) and inputs `v` (T, k) at times `t` (T), with NaN for missing cells of `u`.

    Subjects' rows are stacked, each subject's in order of time. `subject` (T) gives each row's position in
    `subjects`, which is empty for a single series. `labels` gives each row's time as text, and `notes` says
    how the file was read and what was left out.
    """

    names: tuple[str, ...]
    t: Array
    u: Array
    labels: tuple[str, ...]
    clock: Clock
    v: Array
    subject: Array
    inputs: tuple[str, ...] = ()
    subjects: tuple[str, ...] = ()
    notes: tuple[str, ...] = ()

    @property
    def unit(self) -> str:
        return self.clock.unit

    @property
    def name(self) -> str:
        """The subject's name, if the table holds exactly one."""
        return self.subjects[0] if len(self.subjects) == 1 else ""

    @property
    def experiments(self) -> tuple["Table", ...]:
        """One table a subject."""
        return tuple(self.rows(self.subject == k) for k in range(len(self.subjects))) or (self,)

    def filled(self, whole: float | None = None) -> Array:
        """`u` with each subject's gaps filled from its own rows."""
        return np.vstack([fill(one.t, one.u, whole) for one in self.experiments])

    def rows(self, keep: Array) -> "Table":
        """The rows at which `keep` (T) is true, and the subjects that still have one."""
        remaining, subject = np.unique(self.subject[keep], return_inverse=True)
        return replace(
            self,
            t=self.t[keep],
            u=self.u[keep],
            v=self.v[keep],
            labels=tuple(compress(self.labels, keep)),
            subjects=tuple(self.subjects[k] for k in remaining) if self.subjects else (),
            subject=subject,
        )

    def series(self, names: Sequence[str]) -> "Table":
        """These series, in this order."""
        position = {name: k for k, name in enumerate(self.names)}
        return replace(self, names=tuple(names), u=self.u[:, [position[name] for name in names]])

    def without(self, marked: Array, reason: str) -> "Table":
        """The series at which `marked` (n) is false, if there are any, with a note of the others."""
        if marked.all() or not marked.any():
            return self
        note = f"Series left out, {reason}: {quoted(compress(self.names, marked))}."
        return self.series(list(compress(self.names, ~marked))).noting(note)

    def place(self, row: int | np.integer) -> str:
        """A row's time, and its subject if there are several."""
        whose = f" of {self.subjects[self.subject[row]]!r}" if len(self.subjects) > 1 else ""
        return self.labels[row] + whose

    def noting(self, *notes: str) -> "Table":
        """The table with these notes added, other than empty ones."""
        return replace(self, notes=(*self.notes, *filter(None, notes)))


def find_whole(u: Array) -> float | None:
    """What the rows of shares add up to: 1 or 100 within rounding, or any other total exactly.

    A row with missing cells may fall short, and one row in ten may be mistyped.
    """
    if u.shape[1] < 2 or not len(u):
        return None
    totals = np.nansum(u, axis=1)
    complete = ~np.isnan(u).any(axis=1)
    usual = float(np.median(totals[complete] if complete.any() else totals))
    for whole, rounding in ((1.0, ROUNDING), (100.0, ROUNDING), (float(f"{usual:.6g}"), EXACTLY)):
        adds_up = abs(totals - whole) <= rounding * whole
        falls_short = ~complete & (totals < whole)
        is_shown = adds_up.sum() >= min(ENOUGH_ROWS, len(u) // 2 + 1)
        is_usual = abs(usual - whole) < rounding / 2 * whole
        if is_shown and is_usual and (adds_up | falls_short).mean() >= MOST_ROWS:
            return whole
    return None


def fill(t: Array, u: Array, whole: float | None = None) -> Array:
    """`u` with its gaps interpolated. Missing shares divide what their row lacks of the whole."""
    missing = np.isnan(u)
    filled = u.copy()
    for k in np.flatnonzero(missing.any(axis=0)):
        seen = ~missing[:, k]
        before = 0 if seen.argmax() >= NOT_YET else None
        filled[:, k] = np.interp(t, t[seen], u[seen, k], left=before) if seen.any() else 0
    if whole is None:
        return filled
    guesses = np.where(missing, filled + TRACE * whole, 0)
    guessed = guesses.sum(axis=1, keepdims=True)
    lacking = np.maximum(whole - np.nansum(u, axis=1, keepdims=True), 0)
    # A series that has not entered stays at zero, rather than take up its row's rounding.
    lacking[(guessed < NO_GUESS * whole) & (lacking < ROUNDING * whole)] = 0
    return np.where(missing, lacking * guesses / np.maximum(guessed, TRACE * whole), u)


def input_changes(v: Array, subject: Array) -> Array:
    """Whether each row (T) has other inputs (T, k) than its subject's row before."""
    same_subject = np.diff(subject) == 0
    changed = np.diff(v, axis=0).any(axis=1)
    return np.append(False, same_subject & changed)


def preview(table: Table) -> str:
    """What the table holds, its first and last rows, and the notes on how it was read."""
    span = "" if table.subjects else f", {table.labels[0]} to {table.labels[-1]}"
    lines = [
        f"{len(table.names)} series: {listed(table.names, 100)}",
        f"{len(table.t):,} rows{span}; rates will be per {table.unit}",
    ]
    index = pd.Index(table.labels)
    if table.subjects:
        index = pd.MultiIndex.from_arrays([np.array(table.subjects)[table.subject], index])
        lines.append(f"{len(table.subjects)} subjects:")
        for one in table.experiments[:SHOWN_ROWS]:
            lines.append(f"  {one.name}: {len(one.t):,} rows, {one.labels[0]} to {one.labels[-1]}")
    frame = pd.DataFrame(np.hstack([table.u, table.v]), index, [*table.names, *table.inputs])
    rows = frame.to_string(max_rows=SHOWN_ROWS, line_width=110, na_rep="-", float_format="{:.6g}".format)
    return "\n".join([*lines, "", rows, "", *(f"- {note}" for note in table.notes)])
