"""A spec's baselines: our own fits to the training rows, and the series that they predict."""

from joblib import Parallel, cpu_count, delayed

from nnlv_ref.arrays import Array, as_series
from nnlv_ref.audit.datasets import Series
from nnlv_ref.audit.scope import Scope
from nnlv_ref.baselines import arima
from nnlv_ref.errors import InputError
from nnlv_ref.model import simulate
from nnlv_ref.shooting import fit_evolution, fit_trajectory


def path(scope: Scope, name: str, series: Series, rows: slice) -> Array:
    """The baseline's series over `rows`."""
    if scope.inputs.baselines[name].method != "arima":
        return scope.once((name, series), lambda: _fitted(scope, name, series))[rows]
    if rows.start < series.cut:
        raise InputError(f"baseline {name} forecasts only the rows after the training ones")
    forecasts = scope.once((name, scope.data), lambda: _forecasts(scope, name))
    return forecasts[series.name][rows.start - series.cut : rows.stop - series.cut]


def _forecasts(scope: Scope, name: str) -> dict[str, Array]:
    """ARIMA on every reading at once, since a claim that wants one wants all."""
    baseline, readings = scope.inputs.baselines[name], scope.dataset().readings
    jobs = (
        delayed(arima)(s.u[: s.cut], len(s.u) - s.cut, tuple(baseline.order), baseline.drift)
        for s in readings
    )
    workers = min(2, cpu_count()) if len(readings) > 4 else 1  # each process costs an import of statsmodels
    return dict(zip((s.name for s in readings), Parallel(workers)(jobs)))


def _fitted(scope: Scope, name: str, series: Series) -> Array:
    t, u = as_series(series.t[: series.cut], series.u[: series.cut], rows=3)
    method = scope.inputs.baselines[name].method
    estimate = fit_trajectory(t, u) if method == "trajectory" else fit_evolution(t, u, scope.seed)
    return simulate(estimate.r, estimate.A, u[0], series.t).y
