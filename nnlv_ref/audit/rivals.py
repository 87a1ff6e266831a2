"""A spec's baselines: our own fits to the training rows, and the series that they predict."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial

from joblib import cpu_count
from joblib.externals.loky import ProcessPoolExecutor

from nnlv_ref.arrays import Array, as_series
from nnlv_ref.audit.datasets import Series
from nnlv_ref.audit.scope import Scope
from nnlv_ref.baselines import arima
from nnlv_ref.errors import InputError
from nnlv_ref.model import simulate
from nnlv_ref.shooting import fit_evolution, fit_trajectory

WORTH_A_PROCESS = 12  # forecasts; fewer take less time than a new process needs to import statsmodels


def path(scope: Scope, name: str, series: Series, rows: slice) -> Array:
    """The baseline's series over `rows`."""
    if scope.inputs.baselines[name].method != "arima":
        return scope.once((name, series), lambda: _fitted(scope, name, series))[rows]
    if rows.start < series.cut:
        raise InputError(f"baseline {name} forecasts only the rows after the training ones")
    early = scope.shared.get(("started", name, series))
    work = early.result if early and not early.cancel() else _forecast(scope, name, series)
    return scope.once((name, series), work)[rows.start - series.cut : rows.stop - series.cut]


@contextmanager
def head_start(wanted: list[tuple[Scope, str, Series]]) -> Iterator[None]:
    """A second process fits ARIMA forecasts meanwhile, last first. `path` takes any that it has not begun."""
    if len(wanted) < WORTH_A_PROCESS or cpu_count() < 2:
        yield
        return
    worker = ProcessPoolExecutor(1, env={"OPENBLAS_NUM_THREADS": "1"})
    try:
        for scope, name, series in reversed(wanted):
            scope.once(("started", name, series), partial(worker.submit, _forecast(scope, name, series)))
        yield
    finally:
        worker.shutdown(kill_workers=True)


def _forecast(scope: Scope, name: str, series: Series) -> Callable[[], Array]:
    baseline = scope.inputs.baselines[name]
    p, d, q = baseline.order
    return partial(arima, series.u[: series.cut], len(series.u) - series.cut, (p, d, q), baseline.drift)


def _fitted(scope: Scope, name: str, series: Series) -> Array:
    t, u = as_series(series.t[: series.cut], series.u[: series.cut], rows=3)
    evolve = scope.inputs.baselines[name].method == "evolution"
    estimate = fit_evolution(t, u, scope.seed) if evolve else fit_trajectory(t, u)
    return simulate(estimate.r, estimate.A, u[0], series.t).y
