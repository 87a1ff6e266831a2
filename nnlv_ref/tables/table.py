"""Series against time, for one subject or several."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import compress

import numpy as np
import pandas as pd

from nnlv_ref.support.arrays import Array
from nnlv_ref.tables.clock import Clock
from nnlv_ref.tables.shares import fill
from nnlv_ref.tables.text import listed, quoted

SHOWN_ROWS = 10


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
    notes: tuple[str, ...]
    inputs: tuple[str, ...]
    v: Array
    subjects: tuple[str, ...]
    subject: Array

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

    def noting(self, note: str) -> "Table":
        """The table with one more note, unless that is empty."""
        return replace(self, notes=(*self.notes, note)) if note else self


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
