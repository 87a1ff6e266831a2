"""Checks of what the architecture search arrives at: its error and its coefficients."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import product
from typing import Any

import numpy as np

from nnlv_ref.algorithm1 import errors
from nnlv_ref.audit.evidence.kinds import Assessment, Evidence, Sample, Undecided
from nnlv_ref.audit.experiments import Experiment
from nnlv_ref.audit.reruns.exhibits import span, table
from nnlv_ref.audit.reruns.runs import (
    ALL_ARCHITECTURES,
    Architectures,
    RivalCheck,
    Run,
    SearchCheck,
    all_readings,
    by_choice,
    described,
    draw_seeds,
    each,
    has_shares,
    search,
    seeded,
    split_series,
    winner_errors,
)
from nnlv_ref.audit.reruns.samples import compare_coefficients, compared, printed_coefficients
from nnlv_ref.audit.reruns.uncertainty import above, accuses, excused, far_outside, median, proportion
from nnlv_ref.audit.spec.printed import Numbers
from nnlv_ref.audit.study import Study
from nnlv_ref.audit.words import show
from nnlv_ref.reading import Reading
from nnlv_ref.support.arrays import Array
from nnlv_ref.support.text import counted

SERIES = 2  # the most readings of the data that are crossed
CANDIDATES_EACH = 4  # of an architecture: two rates by two numbers of epochs
CROSSED_ARCHITECTURES = ALL_ARCHITECTURES // 6


@dataclass(frozen=True)
class Crossing:
    """Along the axes (readings, series, seeds): the winners' test errors, and the share that diverge."""

    readings: Sequence[Reading]
    candidates: int
    chosen_on_train: Array
    chosen_on_test: Array
    diverged: Array

    def note(self) -> str:
        """The design, as a sentence."""
        readings, series, seeds = self.diverged.shape
        return (
            f"We cross {counted(readings, 'reading')} of the method with {series} of the data and"
            f" {counted(seeds, 'seed')}. In {np.isinf(self.chosen_on_test).sum()} of those"
            f" {self.diverged.size} searches, every candidate diverges."
        )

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


def _mean(study: Study, entries: Numbers) -> tuple[float, float]:
    """The mean of printed errors, and how far their rounding lets it move."""
    value, half = np.mean([[number.value, number.half] for number in study.printed(entries)], axis=0)
    return value, half


class SearchError(RivalCheck):
    """The mean of the `printed` errors lies among those of the winners, on whichever rows they are chosen.

    Only the claim's own reading can pass it. The others run on `crossed_architectures`, and can only excuse.
    """

    printed: Numbers
    crossed_architectures: Architectures = CROSSED_ARCHITECTURES

    def assess(self, study: Study) -> Assessment:
        printed, half = _mean(study, self.printed)
        by_states = self.by_states(study)
        runs, *_ = by_states.values()
        rival = self.rival_errors(study)
        rival_name = self.rival_baseline(study).label
        crossing = crossed_searches(study, self.crossed_architectures)
        held_out = winner_errors(runs, "train")
        best = winner_errors(runs, "test")
        reason = (
            f"In {len(runs)} searches of {len(runs[0].errors)} candidates, the winner's mean test error is"
            f" {span(held_out)} if it is chosen on the training rows, and {span(best)} if on the test rows."
            f" The printed mean is reached by {(held_out <= printed + half).sum()} of the first and"
            f" {(best <= printed + half).sum()} of the second."
        )
        notes = [
            self.reading_note(study),
            f"On the same data, {rival_name} scores {span(rival)}.",
            f"Of the candidates, {np.mean([np.isinf(run.errors) for run in runs]):.1%} diverge.",
            crossing.note(),
        ]
        evidence = _attained(printed, half, np.append(held_out, best), crossing, reason)
        on_training, on_test = (
            by_choice(
                {
                    states: show(np.median(winner_errors(found, part)), 2)
                    for states, found in by_states.items()
                }
            )
            for part in ("train", "test")
        )
        notes.append(f"Chosen on the test rows, the median winner scores {on_test}.")
        shown = f"chosen on the training rows, the median winner scores {on_training}"
        return Assessment(evidence, seeded(study), show(printed, 3), np.median(held_out), shown, notes)


def _attained(printed: float, half: float, winners: Array, crossing: Crossing, reason: str) -> Evidence:
    finite = winners[np.isfinite(winners)]
    details: dict[str, Any] = {"runs": len(winners) // 2, "tables": [crossing.table(printed)]}
    if len(finite) <= len(winners) / 2:
        return Undecided(f"{reason} Too many diverge to give a range.", details=details)
    details["range"] = [[finite.min(), finite.max()]]
    if finite.min() - half <= printed <= finite.max() + half:
        return Sample(reason, inside=True, details=details)

    def is_far(errors: Array) -> bool:
        errors = errors[np.isfinite(errors)]
        return not len(errors) or bool(far_outside(np.log(printed), np.log(errors)))

    if not is_far(finite):
        return Undecided(f"{reason} It lies just outside, as one more search might.", details=details)
    for k in crossing.order():
        if not is_far(np.append(crossing.chosen_on_train[k], crossing.chosen_on_test[k])):
            return Undecided(f"{reason} {_another_reading(crossing, k, 'comes near it')}", details=details)
    return Sample(f"{reason} No other reading comes near it.", inside=False, details=details)


def _another_reading(crossing: Crossing, index: int, does: str) -> str:
    return f"Another reading ({described(crossing.readings[index])}) {does}, and is not judged here."


class SearchSelection(RivalCheck):
    """Chosen on the training rows, most winners beat the baseline on the test rows.

    Without a `baseline`, the mean of the printed `rival` errors stands for it.
    """

    printed: Numbers | None = None
    rival: Numbers | None = None

    def assess(self, study: Study) -> Assessment:
        by_states = self.by_states(study)
        runs, *_ = by_states.values()
        if self.rival and self.baseline is None:
            rival = np.full(len(runs), _mean(study, self.rival)[0])
            name = "the printed rival"
        else:
            rival = self.rival_errors(study)
            name = f"{self.rival_baseline(study).label} on the same data"

        def restarted(run: Run) -> float:
            winner = run.search.top[0]
            rows = slice(run.series.end)
            t = run.series.t[rows]
            u = run.series.u[rows]
            return errors(winner.r, winner.A, t, u, "test-row", cut=run.series.cut)[1].mean()

        held_out = winner_errors(runs, "train")
        wins = held_out < rival
        counts = {
            states: (winner_errors(found, "train") < rival).sum() for states, found in by_states.items()
        }
        shown = "wins " + by_choice({states: f"{count} of {len(runs)}" for states, count in counts.items()})
        reason = (
            f"Chosen on the training rows, the winner scores {span(held_out)} on the test rows, and {name}"
            f" scores {span(rival)}. It {shown}. The first is {proportion(wins):.0%}, where the"
            " claim needs over half."
        )
        late = np.array([restarted(run) for run in runs])
        typical = np.array([np.median(run.errors) for run in runs])
        notes = [
            self.reading_note(study),
            f"Its error is {median(held_out / rival):.2f} of the rival's at the median.",
            f"Started at the first test row, it scores {span(late)} and wins in {(late < rival).sum()}.",
            f"With no choosing, the median candidate wins in {(typical < rival).sum()}.",
        ]
        evidence = above(proportion(wins), 0.5, reason)
        if accuses(evidence):
            crossing = crossed_searches(study, min(self.architectures, CROSSED_ARCHITECTURES))
            best = crossing.order()[0]
            if np.median(crossing.chosen_on_train[best]) < np.median(rival):
                evidence = excused(evidence, _another_reading(crossing, best, "wins"))
        published = show(_mean(study, self.printed)[0], 3) if self.printed else None
        return Assessment(evidence, seeded(study), published, wins.mean(), shown, notes)


class SearchCoefficients(SearchCheck):
    """The model's coefficients, or for shares their sums r_i + A_ij, lie among those of the winners."""

    def assess(self, study: Study) -> Assessment:
        sums = has_shares(study)
        winners = {
            states: np.array([run.coefficients for run in runs])
            for states, runs in self.by_states(study).items()
        }
        judged, *_ = winners.values()
        printed = np.linalg.norm(compared(printed_coefficients(study)[0], sums))
        sizes = {
            states: f"{np.nanmedian(np.linalg.norm(compared(found, sums), axis=1)) / printed:.0%}"
            for states, found in winners.items()
        }
        notes = [
            self.reading_note(study),
            f"Their median size, against the printed one, is {by_choice(sizes)}.",
        ]
        assessment = compare_coefficients(study, judged[None], sums, notes)
        if accuses(assessment.evidence) and len(all_readings(study)) > 1:
            excuse = "But coefficients depend on the reading, and the spec's [search] table leaves that open."
            return replace(assessment, evidence=excused(assessment.evidence, excuse))
        return assessment
