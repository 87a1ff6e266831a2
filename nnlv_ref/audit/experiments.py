"""An experiment: one subject's times, states and inputs, and the windows of its rows."""

import re
from dataclasses import dataclass, replace

import numpy as np

from nnlv_ref.audit.dynamics.solvers import Inputs
from nnlv_ref.audit.errors import MissingRowsError, NotCheckableError
from nnlv_ref.support.arrays import Array

MONTH = re.compile(r"(\d{4})-(\d\d)")


@dataclass(frozen=True, eq=False)
class Experiment:
    """Rows before `cut` are for training, and those from `end` on came after the paper's.

    `u` (T, n) is the table as it stands, and `observed` (m or 1, T, n) its values in a problem. Each cell is
    rounded by `half`, or by `coarse_half` if the spec does not say that it is exact. `clock` is for plots.
    If it is `accumulated`, `u` holds the running totals of the file's values, and `half` their own rounding.
    """

    name: str
    t: Array
    u: Array
    observed: Array
    inputs: dict[str, Array]
    labels: tuple[str, ...]
    clock: Array
    cut: int
    end: int
    half: Array
    coarse_half: Array
    accumulated: bool = False

    def restored(self, states: Array) -> Array:
        """States (..., T, n) from the first row on, in the file's terms: differences of running totals."""
        return np.diff(states, axis=-2, prepend=0) if self.accumulated else states

    def shifted(self, shifts: Array) -> "Experiment":
        """This experiment with the file's cells moved by `shifts` (m, T, n)."""
        return replace(self, observed=self.u + (shifts.cumsum(axis=-2) if self.accumulated else shifts))

    def rows(self, window: str) -> slice:
        """The rows that a window names: all, train, test, after, or FIRST..LAST."""
        named = {
            "all": slice(0, self.end),
            "train": slice(0, self.cut),
            "test": slice(self.cut, self.end),
            "after": slice(self.end, len(self.t)),
        }
        rows = named.get(window) or rows_between(self.labels, window, self.end)
        if rows.start >= rows.stop:
            raise MissingRowsError(f"the data have no rows in {window!r}")
        return rows

    def beside(self, other: "Experiment") -> "Experiment":
        """This experiment with the other's columns after its own, row by row."""
        return replace(
            self,
            u=np.hstack([self.u, other.u]),
            observed=np.concatenate([self.observed, other.observed], axis=-1),
            half=np.hstack([self.half, other.half]),
            coarse_half=np.hstack([self.coarse_half, other.coarse_half]),
        )

    def input_values(self, names: tuple[str, ...]) -> Array:
        """The inputs (T, k) that a model takes."""
        if lacking := [name for name in names if name not in self.inputs]:
            raise NotCheckableError(f"The model takes the input {lacking[0]}, which these data do not give.")
        return np.reshape([self.inputs[name] for name in names], (len(names), len(self.t))).T

    def forcing(self, names: tuple[str, ...]) -> Inputs:
        """Those inputs, each held from its row until the next."""
        return Inputs(self.t, self.input_values(names))


def windows(experiments: tuple[Experiment, ...], window: str) -> list[tuple[Experiment, slice]]:
    """Each experiment that has rows in the window, with those rows."""
    found = []
    complaints = []
    for experiment in experiments:
        try:
            found.append((experiment, experiment.rows(window)))
        except MissingRowsError as complaint:
            complaints.append(complaint)
    if not found:
        raise complaints[0]
    return found


def _are_one_number(word: str, label: str) -> bool:
    """As "6" and "6.0" are."""
    try:
        return float(word) == float(label)
    except ValueError:
        return False


def rows_between(labels: tuple[str, ...], window: str, end: int) -> slice:
    """FIRST..LAST by label, start of a date or #position. Either may be left out; one alone is its row."""

    def spellings(k: int) -> tuple[str, ...]:
        label = labels[k]
        return (f"#{k + 1}", label, *((label[:7], label[:4]) if MONTH.match(label) else ()))

    def matches(word: str) -> list[int]:
        if word == "last":
            return [len(labels) - 1]
        if found := [k for k in range(len(labels)) if word in spellings(k)]:
            return found
        if found := [k for k, label in enumerate(labels) if _are_one_number(word, label)]:
            return found
        raise MissingRowsError(f'no row is called {word!r}: all the rows are "{labels[0]}..{labels[-1]}"')

    words = [word.strip() for word in window.split("..", 1)]
    first = matches(words[0])[0] if words[0] else 0
    stop = matches(words[-1])[-1] + 1 if words[-1] else end
    return slice(first, stop)
