"""Searches crossed over readings of the method, readings of the data and seeds, so that each shows apart."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import product
from typing import Any

import numpy as np

from nnlv_ref.audit.experiments import Experiment
from nnlv_ref.audit.reruns.exhibits import span, table
from nnlv_ref.audit.reruns.runs import all_readings, described, draw_seeds, each, search, split_series
from nnlv_ref.audit.study import Study
from nnlv_ref.audit.words import show
from nnlv_ref.reading import Reading
from nnlv_ref.support.arrays import Array
from nnlv_ref.support.text import counted

SERIES = 2  # the most readings of the data that are crossed
CANDIDATES_EACH = 4  # of an architecture: two rates by two numbers of epochs
FACTORS = "the reading of the method", "the data", "the seed"


@dataclass(frozen=True)
class Crossing:
    """Along the axes (readings, series, seeds): the winners' test errors, and the share that diverge."""

    readings: Sequence[Reading]
    candidates: int
    chosen_on_train: Array
    chosen_on_test: Array
    diverged: Array

    def shares_of_variation(self) -> Array:
        """How much of the variance of the winners' ranks each factor explains alone.

        Ranks let a search in which everything diverged count as the worst.
        """
        from scipy.stats import rankdata

        ranks = rankdata(self.chosen_on_train).reshape(self.chosen_on_train.shape)
        means = ranks.mean(axis=(1, 2)), ranks.mean(axis=(0, 2)), ranks.mean(axis=(0, 1))
        return np.array([mean.var() for mean in means]) / (ranks.var() or 1)

    def notes(self) -> list[str]:
        """The design, and what it shows, in sentences."""
        readings, series, seeds = self.diverged.shape
        shares = zip(FACTORS, self.shares_of_variation(), self.diverged.shape)
        parts = [f"{factor} {share:.0%}" for factor, share, levels in shares if levels > 1]
        notes = [
            f"We cross {counted(readings, 'reading')} of the method with {series} of the data and"
            f" {counted(seeds, 'seed')}, in searches of {self.candidates} candidates. In"
            f" {np.isinf(self.chosen_on_test).sum()} of those {self.diverged.size}, every candidate diverges."
        ]
        if len(parts) > 1:
            notes.append(f"Of the variation between their winners, each explains: {', '.join(parts)}.")
        return notes

    def table(self, printed: float) -> dict[str, Any]:
        """A row for each reading, best first."""
        rows = [
            [
                described(self.readings[k]),
                span(self.chosen_on_train[k]),
                span(self.chosen_on_test[k]),
                f"{(self.chosen_on_test[k] <= printed).sum()} of {self.diverged[k].size}",
                f"{self.diverged[k].mean():.0%}",
            ]
            for k in self.order()
        ]
        columns = "outputs, states, initial scale", "chosen on training rows", "on test rows"
        caption = (
            f"The winners' mean test RMSE under each reading, in searches of {self.candidates} candidates."
        )
        return table(caption, [*columns, f"reach {show(printed, 3)}", "candidates that diverge"], rows)

    def order(self) -> Array:
        """The readings by their winners' median error, when chosen on the training rows."""
        return np.argsort(np.median(self.chosen_on_train, axis=(1, 2)), kind="stable")


def crossed_searches(study: Study, size: int) -> Crossing:
    """The spec's [search] table, crossed with its seeds and with some readings of the claim's data."""
    readings = all_readings(study)
    seeds = draw_seeds(study, study.tables.search.seeds)
    series = split_series(study)
    spread = series[:: max(1, len(series) // SERIES)][:SERIES]
    jobs = list(product(spread, seeds))

    def measured(job: tuple[Experiment, int]) -> list[tuple[float, ...]]:
        runs = search(job[0], readings, job[1], size)
        return [
            (run.winner_error("train"), run.winner_error("test"), np.isinf(run.errors).mean()) for run in runs
        ]

    found = study.once(("crossing", *jobs, size), lambda: each(study, measured, jobs))
    by_measure = np.transpose(found).reshape(-1, len(readings), len(spread), len(seeds))
    return Crossing(readings, size * CANDIDATES_EACH, *by_measure)
