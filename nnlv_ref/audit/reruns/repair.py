"""The control that gives a method a small repair, and measures what that mends and what it does not."""

from functools import partial
from typing import Any

import numpy as np

from nnlv_ref import algorithm1
from nnlv_ref.audit.evidence.kinds import Assessment
from nnlv_ref.audit.experiments import Experiment
from nnlv_ref.audit.reruns.exhibits import span, table
from nnlv_ref.audit.reruns.known_truth import fit_to_logs
from nnlv_ref.audit.reruns.recovery import (
    LIKELIHOOD,
    LOG_INTEGRAL,
    NOISY,
    Fits,
    OnKnownSystems,
    errors_chart,
    errors_table,
    ffnn2hl,
    pooled,
    regression,
    winners,
)
from nnlv_ref.audit.reruns.runs import complete_series, each, one_network, seeded
from nnlv_ref.audit.reruns.uncertainty import below, mean_ratio
from nnlv_ref.audit.study import Study
from nnlv_ref.audit.words import show
from nnlv_ref.ffnn2hl import RATE
from nnlv_ref.metrics import rmse
from nnlv_ref.model import split
from nnlv_ref.reading import Reading
from nnlv_ref.support.arrays import Array

LONG_TRAINING = 2000  # epochs
PUBLISHED = "as published"
REPAIRED = "repaired"
THEN_TRAJECTORY = "repaired, then least squares on the trajectory"
NO_NETWORK = "regression, then least squares on the trajectory"
REPAIRS = {
    "ffnn2hl": "Taking Eq. 19 at each interval's mean state, with the same forward differences,",
    "algorithm1": f"Z-scoring, a rate of {RATE} and {LONG_TRAINING} epochs, at our default reading,",
}


class Repair(OnKnownSystems):
    """In the trials that count, the `method`'s repair lowers its error."""

    def steps(self, study: Study, t: Array, u: Array, seed: int) -> Fits:
        """The method, and its repair."""
        if self.method == "ffnn2hl":
            found = ffnn2hl(study, t, u, seed)
            return {PUBLISHED: found["forward"], REPAIRED: found["midpoint"]}
        z_scored = [Reading(normalise=True)]
        return {
            PUBLISHED: winners(t, u, seed, [Reading()], **one_network())[0],
            "only z-scoring and the rate": winners(t, u, seed, z_scored, **one_network(rate=RATE))[0],
            REPAIRED: winners(t, u, seed, z_scored, **one_network(rate=RATE, epochs=LONG_TRAINING))[0],
        }

    def and_on_the_trajectory(self, study: Study, t: Array, u: Array, seed: int) -> Fits:
        """Those, and least squares on the trajectory, starting from the network's fit and without it."""
        fits = self.steps(study, t, u, seed)
        guesses = {THEN_TRAJECTORY: fits[REPAIRED], NO_NETWORK: regression("log-integral", t, u)}
        return fits | {name: fit_to_logs(t, u, guess, u[0]) for name, guess in guesses.items()}

    def on_the_data(self, study: Study) -> tuple[dict[str, Any], str]:
        """How each step does on the claim's own data, as a table and as a sentence."""
        all_series = complete_series(study)
        rows = "test" if all_series[0].cut < all_series[0].end else "train"

        def scored(series: Experiment) -> dict[str, float]:
            fits = self.steps(study, series.t[: series.cut], series.u[: series.cut], study.seed)
            paths = {name: algorithm1.predict(*split(one), series.t, series.u) for name, one in fits.items()}
            window = series.rows(rows)
            return {name: rmse(series.u[window], path[window]).mean() for name, path in paths.items()}

        scores = each(study, scored, all_series)
        errors = {name: [one[name] for one in scores] for name in scores[0]}
        medians = {name: show(np.median(found), 2) for name, found in errors.items()}
        measure = f"mean RMSE on the paper's {'test' if rows == 'test' else 'training'} rows"
        body = [[name, medians[name], span(found)] for name, found in errors.items()]
        sentence = f"The repair takes the {measure} from {medians[PUBLISHED]} to {medians[REPAIRED]}."
        return table(
            f"The {measure}, from one fit to each series.", ["method", "median", "range"], body
        ), sentence

    def assess(self, study: Study) -> Assessment:
        errors = self.errors(study, partial(self.and_on_the_trajectory, study))
        determined = self.determined(errors)
        before, after, plain = (
            pooled(errors, name)[determined] for name in (PUBLISHED, REPAIRED, LOG_INTEGRAL)
        )
        ratio = mean_ratio(after / before)
        real_table, on_real_data = self.on_the_data(study)
        shown = (
            f"{REPAIRS[self.method]} takes the median error from {np.median(before):.0%} to"
            f" {np.median(after):.0%}, where the data determine the coefficients."
        )
        reason = (
            f"{shown} Over those {len(before)} trials it leaves {ratio:.2f} of the error, as a geometric"
            f" mean, where a yes needs under 1. A {LOG_INTEGRAL} is {np.median(plain):.0%} off."
        )
        unmended, best = (np.median(errors[NOISY][name]) for name in (REPAIRED, LIKELIHOOD))
        notes = [
            f"On the paper's own system with its own noise, the repaired method is {unmended:.0%} off, and"
            f" maximum likelihood {best:.0%}.",
            on_real_data,
            *self.design(study),
        ]
        evidence = below(ratio, 1, reason, tables=[errors_table(errors), real_table])
        figure = errors_chart(errors, [PUBLISHED, REPAIRED, LOG_INTEGRAL, THEN_TRAJECTORY])
        return Assessment(evidence, seeded(study), None, ratio.value, shown, notes, [figure])
