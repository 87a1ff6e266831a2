"""The check that one architecture wins the search, and the search's top ten."""

from typing import Any

import numpy as np
from pydantic import Field

from nnlv_ref.audit.evidence.kinds import Assessment, Evidence, Undecided
from nnlv_ref.audit.reruns.exhibits import table
from nnlv_ref.audit.reruns.runs import ALL_ARCHITECTURES, Layers, Run, SearchCheck, seeded
from nnlv_ref.audit.reruns.uncertainty import Interval, below, mean
from nnlv_ref.audit.study import Study
from nnlv_ref.audit.words import show
from nnlv_ref.support.arrays import Array


class SearchWinner(SearchCheck):
    """`hidden` is among the best architectures. That is testable if ranks correlate by `matters` or more."""

    hidden: Layers
    matters: float = Field(default=0.2, ge=-1, le=1)
    architectures: int = Field(default=ALL_ARCHITECTURES, ge=ALL_ARCHITECTURES, le=ALL_ARCHITECTURES)

    def assess(self, study: Study) -> Assessment:
        from nnlv_ref.algorithm2 import ARCHITECTURES, TOP

        searches, *_ = self.by_states(study).values()
        runs = [run for run in searches if np.isfinite(run.errors).any()]
        places = np.array([_places(run) for run in runs])
        ranks = places[:, ARCHITECTURES.index(tuple(self.hidden))]
        agreement = np.corrcoef(places)[np.triu_indices(len(runs), 1)].mean() if len(runs) > 1 else 0.0
        mean_rank = mean(ranks)
        shown = f"mean rank {ranks.mean():.0f} of {len(ARCHITECTURES)}"
        reason = (
            f"By test error its mean rank over {len(runs)} searches is {mean_rank:.0f}, where chance gives"
            f" {places.mean():.0f}. The ranks in two searches correlate at {agreement:z.2f}."
        )
        details = {"agreement": agreement, "ranks": ranks, "tables": [_top_ten(runs[0], study.species)]}
        evidence: Evidence
        if agreement >= self.matters:
            evidence = _near_the_best(mean_rank, places, reason, details)
        else:
            weak = f"{reason} So the seed mostly decides, and any of them could win."
            evidence = Undecided(weak, details={"runs": len(runs), **details})
        notes = [
            self.reading_note(study),
            f"The searches have {len(set(places.argmin(axis=1)))} different winners, and this one is among"
            f" the {TOP} best architectures in {(ranks <= TOP).sum()}.",
        ]
        return Assessment(evidence, seeded(study), "-".join(map(str, self.hidden)), agreement, shown, notes)


def _places(run: Run) -> Array:
    """Each architecture's rank, by the test error of its best candidate."""
    from scipy.stats import rankdata

    from nnlv_ref.algorithm2 import ARCHITECTURES

    best = dict.fromkeys(ARCHITECTURES, np.inf)
    for candidate, error in zip(run.search.candidates, run.errors):
        best[candidate.hidden] = min(best[candidate.hidden], error)
    return rankdata(list(best.values()))


def _near_the_best(mean_rank: Interval, places: Array, reason: str, details: dict[str, Any]) -> Evidence:
    """The lowest mean rank is partly luck, so we compare with the best tenth of the architectures."""
    best_tenth = np.quantile(places.mean(axis=0), 0.1)
    reason += f" The best tenth of the architectures have mean ranks up to {best_tenth:.0f}."
    return below(mean_rank, best_tenth, reason, **details)


def _top_ten(run: Run, species: list[str]) -> dict[str, Any]:
    rows = []
    for rank, found in enumerate(run.search.top, 1):
        layers = "-".join(map(str, found.hidden))
        errors = [found.train_rmse.mean(), *found.test_rmse, found.test_rmse.mean()]
        rows.append([rank, layers, f"{found.rate:g}", found.epochs, *(show(error, 3) for error in errors)])
    columns = ["rank", "layers", "rate", "epochs", "training RMSE", *(f"test {name}" for name in species)]
    caption = "The top ten of our first search (Algorithm 2, step 11), ranked on the training rows."
    return table(caption, [*columns, "test mean"], rows)
