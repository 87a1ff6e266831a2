"""The checks, by the name that a claim gives."""

from nnlv_ref.audit.checks.arithmetic import Missing, Value
from nnlv_ref.audit.checks.attraction import Amplitudes, Attractor
from nnlv_ref.audit.checks.base import Check
from nnlv_ref.audit.checks.equilibria import Eigenvalues, Equilibrium
from nnlv_ref.audit.checks.errors import Error
from nnlv_ref.audit.checks.refit import Refit
from nnlv_ref.audit.checks.regression import Regression, Signs
from nnlv_ref.audit.checks.relation import Relation
from nnlv_ref.audit.checks.reruns import Rerun, Training
from nnlv_ref.audit.checks.searches import SearchError, SearchSelection, SearchWinner
from nnlv_ref.audit.checks.stability import Stability
from nnlv_ref.audit.checks.tableau import Tableau

CHECKS: dict[str, type[Check]] = {
    "value": Value,
    "relation": Relation,
    "missing": Missing,
    "equilibrium": Equilibrium,
    "eigenvalues": Eigenvalues,
    "stability": Stability,
    "attractor": Attractor,
    "amplitudes": Amplitudes,
    "error": Error,
    "regression": Regression,
    "signs": Signs,
    "refit": Refit,
    "tableau": Tableau,
    "training": Training,
    "rerun": Rerun,
    "search-error": SearchError,
    "search-selection": SearchSelection,
    "search-winner": SearchWinner,
}
