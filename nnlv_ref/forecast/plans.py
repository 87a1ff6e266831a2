"""Planned inputs: a second table, whose series are the inputs of the first at later times."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace

import numpy as np

from nnlv_ref.forecast.observations import SAME_TIME, Observations
from nnlv_ref.support.arrays import Array
from nnlv_ref.support.errors import InputError
from nnlv_ref.tables import Table


def read_plan(read: Callable[..., Table], data: Table, subject: str | None) -> Table:
    """The plan, by a reader that takes `ReadOptions`. It may lack the data's column of subjects."""
    if not data.inputs:
        raise InputError("future inputs need inputs in the data, but no column was named as one")
    if subject:
        with suppress(InputError):
            return read(columns=data.inputs, subject=subject)
    return read(columns=data.inputs)


def with_plans(table: Table, subjects: list[Observations], future: Table) -> list[Observations]:
    """Each subject's rows, and then rows of planned inputs alone. A plan without subjects is everyone's."""
    if (blank := np.isnan(future.u).any(axis=1)).any():
        raise InputError(f"the future inputs have an empty cell at {future.place(blank.argmax())}")
    if strangers := [name for name in future.subjects if name not in table.subjects]:
        raise InputError(f"the future inputs name a subject that the data do not have: {strangers[0]!r}")
    if future.clock.is_dated != table.clock.is_dated:
        raise InputError(f"the future inputs' times, such as {future.labels[0]}, are not of the data's kind")
    t = table.clock.count(list(map(future.clock.moment, future.t))) if table.clock.is_dated else future.t

    planned = []
    for k, subject in enumerate(subjects):
        own = np.take(future.subjects, future.subject) == table.subjects[k] if future.subjects else True
        later = own & (t >= subject.t[subject.measured][-1] - SAME_TIME)
        planned.append(_followed_by(subject, t[later], future.u[later]) if later.any() else subject)
    if all(plan is subject for plan, subject in zip(planned, subjects)):
        raise InputError(f"the future inputs end at {future.labels[t.argmax()]}, before the data do")
    return planned


def extrapolation(table: Table, future: Table) -> str:
    """A note, if the plan takes an input outside the range in which the data show its effect."""
    outside = (future.u < table.v.min(axis=0)) | (future.u > table.v.max(axis=0))
    names = ", ".join(repr(name) for name, rows in zip(table.inputs, outside.T) if rows.any())
    return names and f"The plan takes {names} beyond the data's range, where the model only extrapolates."


def _followed_by(subject: Observations, t: Array, v: Array) -> Observations:
    """The plan replaces any inputs that the data give for its times."""
    kept = subject.rows(subject.measured | (subject.t < t[0]))
    return replace(
        kept,
        t=np.append(kept.t, t),
        u=np.vstack([kept.u, np.full((len(t), kept.u.shape[1]), np.nan)]),
        v=np.vstack([kept.v, v]),
        subject=np.full(len(kept.t) + len(t), kept.subject[0]),
    )
