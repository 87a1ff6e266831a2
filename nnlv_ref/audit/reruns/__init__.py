"""The reruns and controls, by the name that a claim gives. docs/reruns.md describes them."""

from nnlv_ref.audit.checks.base import Check
from nnlv_ref.audit.reruns import searches
from nnlv_ref.audit.reruns.controls import Shuffled, Simple, Untrained
from nnlv_ref.audit.reruns.ffnn2hl import Rerun, TrainingCheck
from nnlv_ref.audit.reruns.recovery import Recovery, Repair

RERUNS: dict[str, type[Check]] = {
    "training": TrainingCheck,
    "rerun": Rerun,
    "search-error": searches.SearchError,
    "search-selection": searches.SearchSelection,
    "search-coefficients": searches.SearchCoefficients,
    "search-winner": searches.SearchWinner,
    "search-activation": searches.SearchActivation,
    "search-replicates": searches.SearchReplicates,
    "search-derivatives": searches.SearchDerivatives,
    "control-simple": Simple,
    "control-untrained": Untrained,
    "control-shuffled": Shuffled,
    "control-recovery": Recovery,
    "control-repair": Repair,
}
