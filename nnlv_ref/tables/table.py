"""Series against time, for one subject or several."""

from dataclasses import dataclass, replace
from itertools import compress

import numpy as np

from nnlv_ref.support.arrays import Array
from nnlv_ref.tables.clock import Clock
from nnlv_ref.tables.shares import fill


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
        """The unit of `t`."""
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
