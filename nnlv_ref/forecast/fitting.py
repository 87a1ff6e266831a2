"""`nnlv_ref.fit`: a DataFrame, or times and states, in; a model and a forecast out."""

import math
from collections.abc import Sequence
from functools import cached_property, partial
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from nnlv_ref.forecast.analysis import Analysis, analyse
from nnlv_ref.forecast.behaviour import drawn_stretches
from nnlv_ref.forecast.model import advantages
from nnlv_ref.forecast.observations import read_plan
from nnlv_ref.forecast.results import long_run_part
from nnlv_ref.model import input_effects, split
from nnlv_ref.support.arrays import Array, as_series
from nnlv_ref.support.messages import InputError
from nnlv_ref.tables import Table, read_frame
from nnlv_ref.tables.clock import Clock

if TYPE_CHECKING:
    from matplotlib.figure import Figure

PANELS_ACROSS = 3


class Fit:
    """A model and a forecast. Values are pandas objects if the data were, and arrays otherwise.

    With subjects, rows are indexed by subject and time.

    names, subjects: of the series, and of the subjects, if there are any.
    notes: how the data were read, and what was left out.
    whole: what shares add up to, and None for abundances.
    rate_unit: of r, A and B, such as "per month".
    r: growth rates (n).
    A, B: the effect of one unit of the column's series (n, n), or input (n, k), on the growth of the row's.
    bounds: the lower and the upper ends of the 90% intervals of [r A B], if the method has any.
    advantages: for shares, the growth (n, n) of the row's series, while small, in a market of the column's.
    interactions_help, p_value: whether the data show that any series acts on another, and the p-value of
        that test. Both are None if it cannot tell.
    K: carrying capacities (n), with NaN for a series that has none. None where none is supported.
    alpha: competition coefficients (n, n): how many of the row's series one of the column's counts for.
    times, forecast: the forecast (horizon, n) and its times. A model's own run is inf from where it blows up.
    lower, upper: the ends of the forecast's 90% interval.
    diverged: whether the forecast blew up.
    """

    def __init__(self, details: Analysis, seed: int, labelled: bool) -> None:
        table = details.table
        model = details.model
        self.details = details
        self.seed = seed
        self.labelled = labelled
        self.names = list(table.names)
        self.subjects = list(table.subjects)
        self.notes = [*table.notes, *model.notes]
        self.whole = whole = model.data.whole
        self.rate_unit = f"per {table.unit}"

        r, A = split(model.coefficients)
        self.r = self._vector(r, "r")
        self.A = self._matrix(A, self.names)
        self.B = self._matrix(input_effects(model.coefficients), table.inputs)
        self.bounds: Any = model.bounds
        if labelled and self.bounds is not None:
            self.bounds = tuple(self._matrix(end, ["r", *self.names, *table.inputs]) for end in self.bounds)
        self.advantages: Any = whole and self._matrix(advantages(model.coefficients, whole), self.names)
        self.interactions_help = details.test.supported
        self.p_value = details.test.p_value
        competition = details.competition
        self.K: Any = competition and self._vector(competition["K"], "K")
        self.alpha: Any = competition and self._matrix(competition["alpha"], self.names)

        predictions = details.predictions.values()
        times = np.concatenate([one.times for one in predictions])
        subject = np.repeat(list(details.predictions), [len(one.times) for one in predictions])
        ends = np.hstack([one.ends for one in predictions])
        self.times: Any = self._index(subject, times) if labelled else times
        self.forecast, self.lower, self.upper = (self._rows(end, subject, times) for end in ends)
        self.diverged = not np.isfinite(ends[0]).all()

    @property
    def fitted(self) -> Any:
        """The model's value (T, n) at each row."""
        return self._rows(self.details.curves.fitted, self.details.table.subject, self.details.table.t)

    @cached_property
    def equilibria(self) -> pd.DataFrame:
        """The feasible ones, stable first: each series' value, then `kind`, `support` and `eigenvalues`."""
        points = [one for one in long_run_part(self.details, self.seed)["equilibria"] if one["feasible"]]
        about = [[one["kind"], one["support"], one["eigenvalues"] @ [1, 1j]] for one in points]
        states = pd.DataFrame([one["u"] for one in points], columns=self.names)
        return pd.concat([states, pd.DataFrame(about, columns=["kind", "support", "eigenvalues"])], axis=1)

    @property
    def backtest(self) -> pd.DataFrame:
        """Each method's mean `rmse`, that `relative` to no change, and in how many backtests it `wins`."""
        columns = ["method", "rmse", "relative", "wins", "diverged"]
        tables = {
            k: pd.DataFrame(found.backtest["results"], columns=columns).set_index("method")
            for k, found in self.details.predictions.items()
        }
        if not self.subjects:
            return tables[0]
        return pd.concat({self.subjects[k]: table for k, table in tables.items()}, names=["subject"])

    def plot(self) -> "Figure":
        """A panel a series: the data as dots, the model as a line, and the forecast as dashes in its band."""
        from matplotlib import pyplot

        table = self.details.table
        stretches = drawn_stretches(self.details.model, self.details.curves)
        across = min(len(self.names), PANELS_ACROSS)
        down = math.ceil(len(self.names) / across)
        drawn = pyplot.figure(figsize=(4.2 * across, 3 * down), layout="constrained")
        for k, name in enumerate(self.names):
            axes = drawn.add_subplot(down, across, k + 1)
            axes.set_title(name, parse_math=False)
            axes.tick_params("x", labelrotation=30)
            for subject, rows in enumerate(self.details.model.data.subject_rows):
                axes.plot(table.clock.axis(table.t[rows]), table.u[rows, k], ".", color=f"C{subject}")
            for subject, times, states in stretches:
                axes.plot(table.clock.axis(times), states[:, k], color=f"C{subject}")
            for subject, found in self.details.predictions.items():
                ahead = table.clock.axis(found.times)
                forecast, lower, upper = found.ends[:, :, k]
                axes.plot(ahead, forecast, "--", color=f"C{subject}")
                axes.fill_between(ahead, lower, upper, color=f"C{subject}", alpha=0.15)
        return drawn

    def __repr__(self) -> str:
        kind = f"shares of {self.whole:g}" if self.whole else "abundances"
        subjects = f" of {len(self.subjects)} subjects" if len(self.subjects) > 1 else ""
        data = f"{len(self.names)} series ({kind}), {len(self.details.table.t)} rows{subjects}"
        return f"Fit({self.details.method}: {data}, rates {self.rate_unit})"

    def _vector(self, values: Array, name: str) -> Any:
        return pd.Series(values, self.names, name=name) if self.labelled else values

    def _matrix(self, values: Array, columns: Sequence[str]) -> Any:
        return pd.DataFrame(values, self.names, list(columns)) if self.labelled else values

    def _rows(self, values: Array, subject: Array, t: Array) -> Any:
        return pd.DataFrame(values, self._index(subject, t), self.names) if self.labelled else values

    def _index(self, subject: Array, t: Array) -> pd.Index:
        times = self.details.table.clock.index(t)
        if not self.subjects:
            return times
        return pd.MultiIndex.from_arrays([np.take(self.subjects, subject), times], names=["subject", "time"])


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
    t, u = as_series(t, u, gaps=True)
    clock = Clock("unit of t")
    return Table(
        names=tuple(f"u{k + 1}" for k in range(u.shape[1])),
        t=t,
        u=u,
        labels=tuple(map(clock.label, t)),
        clock=clock,
        v=np.zeros((len(t), 0)),
        subject=np.zeros(len(t), int),
    )
