"""A spec's baselines: our own fits to the training rows, and the series that they predict."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial

from nnlv_ref.arrays import Array, as_series
from nnlv_ref.audit.datasets import Series
from nnlv_ref.audit.scope import Scope
from nnlv_ref.baselines import arima
from nnlv_ref.errors import InputError
from nnlv_ref.fast import head_start
from nnlv_ref.model import simulate
from nnlv_ref.shooting import fit_evolution, fit_trajectory

WORTH_A_PROCESS = 12  # forecasts; fewer take less time than a new process needs to import statsmodels


def path(scope: Scope, name: str, series: Series, rows: slice) -> Array:
    """The baseline's series over `rows`."""
    if scope.inputs.baselines[name].method != "arima":
        return scope.once((name, series), lambda: _fitted(scope, name, series))[rows]
    if rows.start < series.cut:
        raise InputError(f"baseline {name} forecasts only the rows after the training ones")
    work = scope.shared.get(("started", name, series)) or _forecast(scope, name, series)
    return scope.once((name, series), work)[rows.start - series.cut : rows.stop - series.cut]


@contextmanager
def forecasting(wanted: list[tuple[Scope, str, Series]]) -> Iterator[None]:
    """Have a second process fit these ARIMA forecasts while other claims are judged."""
    unique = {(name, series): scope for scope, name, series in wanted}
    jobs = [_forecast(scope, *key) for key, scope in unique.items()]
    with head_start(jobs, len(jobs) >= WORTH_A_PROCESS) as started:
        for (key, scope), job in zip(unique.items(), started):
            scope.shared["started", *key] = job
        yield


def _forecast(scope: Scope, name: str, series: Series) -> Callable[[], Array]:
    baseline = scope.inputs.baselines[name]
    p, d, q = baseline.order
    return partial(arima, series.u[: series.cut], len(series.u) - series.cut, (p, d, q), baseline.drift)


def _fitted(scope: Scope, name: str, series: Series) -> Array:
    t, u = as_series(series.t[: series.cut], series.u[: series.cut], rows=3)
    evolve = scope.inputs.baselines[name].method == "evolution"
    estimate = fit_evolution(t, u, scope.seed) if evolve else fit_trajectory(t, u)
    return simulate(estimate.r, estimate.A, u[0], series.t).y
