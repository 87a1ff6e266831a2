"""Generalized Lotka-Volterra models, du_i/dt = u_i (r_i + sum_j A_ij u_j), and ways to fit them.

A_ij is the effect of species j on species i, and time runs down the rows of a series.
Names load on first use, so that importing the package costs nothing. The functions here check their
arguments (see `nnlv_ref.support.contracts`); the modules that define them hold the bare equations.
Examples assume `import numpy as np`, `import pandas as pd` and `import nnlv_ref as lv`.
"""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:  # editors and type checkers see the real signatures
    # isort: off
    from nnlv_ref.algorithm1 import fit_algorithm1 as fit_algorithm1
    from nnlv_ref.algorithm2 import search_architectures as search_architectures
    from nnlv_ref.baselines import arima as arima, no_change as no_change
    from nnlv_ref.bootstrap import block_bootstrap as block_bootstrap
    from nnlv_ref.estimators import (
        Estimate as Estimate,
        fit_gradient as fit_gradient,
        fit_integral as fit_integral,
        fit_log_difference as fit_log_difference,
        fit_log_integral as fit_log_integral,
    )
    from nnlv_ref.ffnn2hl import fit_ffnn2hl as fit_ffnn2hl
    from nnlv_ref.forecast import fit as fit
    from nnlv_ref.metrics import rmse as rmse
    from nnlv_ref.model import jacobian as jacobian, rhs as rhs, simulate as simulate
    from nnlv_ref.reading import Reading as Reading
    from nnlv_ref.runge_kutta import Trajectory as Trajectory, rk4 as rk4
    from nnlv_ref.shooting import fit_evolution as fit_evolution, fit_trajectory as fit_trajectory
    from nnlv_ref.stability import (
        amplitudes as amplitudes,
        basins as basins,
        equilibria as equilibria,
        equilibrium as equilibrium,
        kind as kind,
        modes as modes,
    )
    from nnlv_ref.support.messages import InputError as InputError

_EXPORTS = {
    "algorithm1": ["fit_algorithm1"],
    "algorithm2": ["search_architectures"],
    "baselines": ["arima", "no_change"],
    "bootstrap": ["block_bootstrap"],
    "support.messages": ["InputError"],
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

if not TYPE_CHECKING:  # hidden from them, so that a misspelt name is an error there too
    __all__ = sorted(_HOME)

    def __getattr__(name: str) -> object:
        if name not in _HOME:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        from nnlv_ref.support.contracts import with_contract

        globals()[name] = with_contract(name, getattr(import_module(f"{__name__}.{_HOME[name]}"), name))
        return globals()[name]

    def __dir__() -> list[str]:
        return __all__
