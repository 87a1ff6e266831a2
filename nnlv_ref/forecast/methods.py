"""The methods that `fit` offers: the default, and each estimator of the reference, left as it is.

The networks and the compiled solver are slow to import, so each method imports its own when it runs.
"""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from nnlv_ref.estimators import Estimate, equations
from nnlv_ref.forecast.estimation.default import fit_default
from nnlv_ref.forecast.model import Model
from nnlv_ref.forecast.observations import Observations
from nnlv_ref.identifiability import undetermined
from nnlv_ref.model import join
from nnlv_ref.regression import regress
from nnlv_ref.support.messages import InputError

MAX_SERIES = 100
FEWEST_ROWS = 6


@dataclass(frozen=True)
class Method:
    """A way to fit data from a seed.

    It needs `fewest` rows, and takes at most `most` rows x coefficients. One that `pools` takes several
    subjects, and inputs.
    """

    description: str
    estimate: Callable[[Observations, int], Model]
    most: float = np.inf
    fewest: int = FEWEST_ROWS
    pools: bool = False


def check(name: str, data: Observations) -> None:
    """Refuse data that are too few, too many or of the wrong kind for a method."""
    method = METHODS[name]
    rows, n = data.u.shape
    subjects = len(data.subject_rows)
    if rows < method.fewest:
        raise InputError(f"too few rows: method {name} needs {method.fewest}, and there are {rows}")
    if rows - subjects < FEWEST_ROWS - 1:
        raise InputError(f"too few rows: there are only {rows - subjects} changes within subjects")
    if n > MAX_SERIES:
        raise InputError(f"{n} series are more than the limit of {MAX_SERIES}")
    coefficients = n * (n + 1)
    if rows * coefficients > method.most:
        raise InputError(
            f"{rows:,} rows are more than the limit of {method.most // coefficients:,.0f} that method "
            f"{name} has for {n} series; take fewer rows or series, or the default method"
        )
    if not method.pools and (subjects > 1 or data.v.size):
        able = ", ".join(other for other in METHODS if METHODS[other].pools)
        raise InputError(f"method {name} takes one subject and no inputs; these take more: {able}")


def fit_model(name: str, data: Observations, seed: int) -> Model:
    """The model that a method gives."""
    check(name, data)
    return METHODS[name].estimate(data, seed)


def _published(data: Observations, found: Estimate, free_total: bool = False) -> Model:
    return Model(data, join(found.r, found.A), undetermined=found.undetermined, free_total=free_total)


def _trajectory(data: Observations, _: int) -> Model:
    from nnlv_ref.shooting import fit_trajectory

    return _published(data, fit_trajectory(data.t, data.filled), free_total=True)


def _evolution(data: Observations, seed: int) -> Model:
    from nnlv_ref.shooting import fit_evolution

    return _published(data, fit_evolution(data.t, data.filled, seed), free_total=True)


def _ffnn2hl(data: Observations, seed: int) -> Model:
    from nnlv_ref.ffnn2hl import fit_ffnn2hl

    return _published(data, fit_ffnn2hl(data.t, data.filled, seed))


def _algorithm1(data: Observations, seed: int) -> Model:
    """The paper's network is sized for fractions, so percentages are given to it as fractions."""
    from nnlv_ref.algorithm1 import fit_algorithm1

    whole = data.whole or 1
    found = fit_algorithm1(data.t, data.filled / whole, seed)
    units = np.append(1, [whole] * len(found.r))
    return _published(data, Estimate(found.r, found.A / whole, found.undetermined / units))


def _linear(description: str, kind: str) -> Method:
    def estimate(data: Observations, _: int) -> Model:
        coefficients, errors = regress(*equations(kind, data.t, data.u, data.v, data.subject))
        unknown = undetermined(data.u, free=True, v=data.v)
        return Model(data, coefficients, standard_errors=errors, undetermined=unknown)

    return Method(description, estimate, most=2e7, pools=True)


METHODS = {
    "default": Method(
        "maximum likelihood with a ridge, and noise in both measurements and dynamics",
        lambda data, _: fit_default(data),
        pools=True,
    ),
    "gradient": _linear("least squares on forward differences of the data", "forward-difference"),
    "integral": _linear("least squares on the integrated equations", "integral"),
    "log-integral": _linear("least squares on the integrated equations for log u", "log-integral"),
    "log-difference": _linear("regression of changes in log u on the state before them", "log-difference"),
    "trajectory": Method("least squares on one trajectory from the first row", _trajectory, most=1e4),
    "evolution": Method(
        "differential evolution, a stand-in for the genetic algorithm that the telecom paper cites",
        _evolution,
        most=1e4,
    ),
    "ffnn2hl": Method("the telecom paper's network and gradient matching, as we read it", _ffnn2hl, most=2e5),
    "algorithm1": Method(
        "the crypto paper's Algorithm 1, as we read it: it fits the first 70% of the rows only",
        _algorithm1,
        most=2e7,
        fewest=16,
    ),
}
