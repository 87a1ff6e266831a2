"""The checks, by the name that a claim gives."""

from nnlv_ref.audit.checks.arithmetic import Missing, Relation, Tableau, ValueCheck
from nnlv_ref.audit.checks.base import Check
from nnlv_ref.audit.checks.equilibria import Amplitudes, Eigenvalues, EquilibriumPoint, Invasion
from nnlv_ref.audit.checks.fits import Error, Refit
from nnlv_ref.audit.checks.regression import RegressionCheck, Signs
from nnlv_ref.audit.checks.scenarios import Lyapunov, Period, ScenarioState
from nnlv_ref.audit.checks.stability import Attractor, Stability, StableStates

CHECKS: dict[str, type[Check]] = {
    "value": ValueCheck,
    "relation": Relation,
    "missing": Missing,
    "equilibrium": EquilibriumPoint,
    "eigenvalues": Eigenvalues,
    "stability": Stability,
    "invasion": Invasion,
    "stable-states": StableStates,
    "attractor": Attractor,
    "amplitudes": Amplitudes,
    "scenario": ScenarioState,
    "period": Period,
    "lyapunov": Lyapunov,
    "error": Error,
    "regression": RegressionCheck,
    "signs": Signs,
    "refit": Refit,
    "tableau": Tableau,
}
