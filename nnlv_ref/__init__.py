"""Generalized Lotka-Volterra models, du_i/dt = u_i (r_i + sum_j A_ij u_j), and ways to fit them.

A_ij is the effect of species j on species i, and time runs down the rows of a series.
Names load on first use, so that importing the package costs nothing. The functions here check their
arguments (see `nnlv_ref.support.contracts`); the modules that define them hold the bare equations.
Examples assume `import numpy as np`, `import pandas as pd` and `import nnlv_ref as lv`.
"""

from importlib import import_module
from typing import Any

_EXPORTS = {
    "algorithm1": ["fit_algorithm1"],
    "algorithm2": ["search_architectures"],
    "baselines": ["arima", "no_change"],
    "bootstrap": ["block_bootstrap"],
    "support.errors": ["InputError"],
    "estimators": ["Estimate", "fit_gradient", "fit_integral", "fit_log_difference", "fit_log_integral"],
    "ffnn2hl": ["fit_ffnn2hl"],
    "forecast": ["fit"],
    "metrics": ["rmse"],
    "model": ["jacobian", "rhs", "simulate"],
    "reading": ["Reading"],
    "runge_kutta": ["Trajectory", "rk4"],
    "shooting": ["fit_evolution", "fit_trajectory"],
    "stability": ["amplitudes", "basins", "equilibria", "equilibrium", "kind", "modes"],
}
_HOME = {name: module for module, names in _EXPORTS.items() for name in names}
__all__ = sorted(_HOME)


def __getattr__(name: str) -> Any:
    if name not in _HOME:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    from nnlv_ref.support.contracts import guard

    globals()[name] = guard(name, getattr(import_module(f"{__name__}.{_HOME[name]}"), name))
    return globals()[name]


def __dir__() -> list[str]:
    return __all__
