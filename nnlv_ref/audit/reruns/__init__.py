"""The reruns and controls, by the name that a claim gives. docs/reruns.md describes them."""

from nnlv_ref.audit.checks.base import Check
from nnlv_ref.audit.reruns.controls import Shuffled, Simple, Untrained
from nnlv_ref.audit.reruns.ffnn2hl import Rerun, TrainingCheck
from nnlv_ref.audit.reruns.recovery import Recovery, Repair
from nnlv_ref.audit.reruns.results import SearchCoefficients, SearchError, SearchSelection
from nnlv_ref.audit.reruns.settings import SearchActivation, SearchDerivatives, SearchReplicates, SearchWinner

RERUNS: dict[str, type[Check]] = {
    "training": TrainingCheck,
    "rerun": Rerun,
    "search-error": SearchError,
    "search-selection": SearchSelection,
    "search-coefficients": SearchCoefficients,
    "search-winner": SearchWinner,
    "search-activation": SearchActivation,
    "search-replicates": SearchReplicates,
    "search-derivatives": SearchDerivatives,
    "control-simple": Simple,
    "control-untrained": Untrained,
    "control-shuffled": Shuffled,
    "control-recovery": Recovery,
    "control-repair": Repair,
}
