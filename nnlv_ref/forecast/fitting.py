"""`nnlv_ref.fit`: a DataFrame, or times and states, in; a model and a forecast out."""

from collections.abc import Sequence
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from nnlv_ref.forecast.analysis import analyse
from nnlv_ref.forecast.fit_object import Fit
from nnlv_ref.forecast.plans import read_plan
from nnlv_ref.support.arguments import Axes, array
from nnlv_ref.support.errors import InputError
from nnlv_ref.tables import Table, read_frame
from nnlv_ref.tables.clock import Clock


def fit(
    t: Any,
    u: Any = None,
    method: str = "default",
    horizon: int = 12,
    seed: int = 0,
    *,
    subject: str | None = None,
    inputs: Sequence[str] = (),
    names: str | None = None,
    values: str | None = None,
    absent: str | None = None,
    future: pd.DataFrame | None = None,
    compare: bool = False,
) -> Fit:
    """Fit du_i/dt = u_i (r_i + sum_j A_ij u_j + sum_k B_ik v_k), and forecast.

    Call it as `fit(frame)`, where the index is time (dates, periods, durations or numbers), or as `fit(t, u)`
    with times (T) and states (T, n). Values may be missing. Rows that add up to one whole are shares, and
    anything else is abundances. `subject` names a frame's column of subjects, which share one model, and
    `inputs` its columns v; in a long frame, `names` and `values` pick those two columns, and `absent` says
    whether a name without a row is "zero" or "missing". The forecast goes `horizon` steps on from the last
    row, each as long as the recent median spacing. `future` is a frame of the inputs at those times.
    `compare` adds a paper's method and ARIMA to the backtest.

    >>> years = np.arange(2000, 2020)
    >>> found = lv.fit(pd.DataFrame({"yeast": 50 / (1 + 49 * np.exp(-0.5 * (years - 2000)))}, years))
    >>> round(float(found.r["yeast"]), 2), round(float(found.forecast["yeast"].iloc[-1]))
    (0.5, 50)
    """
    frame = _as_frame(t, u)
    if frame is not None:
        inputs = [inputs] if isinstance(inputs, str) else inputs
        table = read_frame(frame, subject=subject, inputs=inputs, names=names, values=values, absent=absent)
    elif len(inputs) or any(column is not None for column in (subject, names, values, absent, future)):
        raise InputError("subject, inputs, names, values, absent and future need a DataFrame")
    else:
        table = _from_arrays(t, u)
    plan = None if future is None else read_plan(partial(read_frame, future), table, subject)
    return Fit(analyse(table, method, horizon, seed, compare, plan), seed, labelled=frame is not None)


def _as_frame(t: Any, u: Any) -> pd.DataFrame | None:
    """The data as a frame whose index is time, unless they are plain numbers."""
    if u is None:
        if not isinstance(t, pd.DataFrame | pd.Series):
            raise InputError("give a DataFrame whose index is time, or times t and states u")
        return pd.DataFrame(t)
    if isinstance(t, pd.DataFrame) or isinstance(u, str):
        raise InputError("after a DataFrame, give the other arguments by name, as in fit(frame, method=...)")
    try:
        if np.asarray(t).dtype.kind in "iuf" and not isinstance(u, pd.DataFrame | pd.Series):
            return None
        index = pd.Index(t)
        return pd.DataFrame(u).set_axis(index.rename(index.name or "time"))
    except (TypeError, ValueError) as error:
        raise InputError(f"t must have shape (T,) and u shape (T, n): {error}") from error


def _from_arrays(t: Any, u: Any) -> Table:
    axes = Axes()
    t = array("T")("t", t, axes)
    u = array("T n", gaps=True)("u", u, axes)
    if not (np.diff(t) > 0).all():
        raise InputError("times must be increasing, with none repeated")
    clock = Clock("unit of t")
    return Table(
        names=tuple(f"u{k + 1}" for k in range(u.shape[1])),
        t=t,
        u=u,
        labels=tuple(map(clock.label, t)),
        clock=clock,
        notes=(),
        inputs=(),
        v=np.zeros((len(t), 0)),
        subjects=(),
        subject=np.zeros(len(t), int),
    )
