"""Checks of what the architecture search arrives at: its error and its coefficients."""

from dataclasses import replace
from itertools import product
from typing import Any

import numpy as np

from nnlv_ref.algorithm1 import errors
from nnlv_ref.audit.charts import table
from nnlv_ref.audit.evidence.kinds import Assessment, Evidence, Sample, Undecided, accuses
from nnlv_ref.audit.reasons import show, span
from nnlv_ref.audit.reruns import summaries
from nnlv_ref.audit.reruns.runs import (
    ALL_ARCHITECTURES,
    Architectures,
    RivalCheck,
    Run,
    SearchCheck,
    all_readings,
    beating,
    by_choice,
    draw_seeds,
    each,
    search,
    split_series,
    winner_errors,
)
from nnlv_ref.audit.reruns.summaries import compared, excused, median, proportion
from nnlv_ref.audit.spec.printed import Numbers
from nnlv_ref.audit.study import Study
from nnlv_ref.reading import Reading
from nnlv_ref.support.arrays import Array

SERIES = 2  # the most readings of the data that are crossed
Crossing = dict[str, list[Run]]  # by the reading of the method, in words
CROSSED_ARCHITECTURES = ALL_ARCHITECTURES // 6


def _described(reading: Reading) -> str:
    scale = "Glorot" if reading.scale is None else reading.scale
    words = f"{reading.outputs}, {reading.states} states, {scale}"
    return f"{words}, z-scored" if reading.normalise else words


def _crossing(study: Study, size: int) -> Crossing:
    """Searches under each reading in [search], with its seeds and some readings of the data: best first."""
    readings = all_readings(study)
    series = split_series(study)
    spread = series[:: max(1, len(series) // SERIES)][:SERIES]
    jobs = list(product(spread, draw_seeds(study, study.tables.search.seeds)))
    found = each(study, lambda job: search(job[0], readings, job[1], size), jobs)
    by_reading = zip(map(_described, readings), map(list, zip(*found)))
    return dict(sorted(by_reading, key=lambda pair: np.median(winner_errors(pair[1], "train"))))


def _crossing_table(crossing: Crossing, printed: float) -> dict[str, Any]:
    rows = []
    for reading, runs in crossing.items():
        best = winner_errors(runs, "test")
        reached = f"{(best <= printed).sum()} of {len(runs)}"
        diverged = np.isinf([run.errors for run in runs]).mean()
        rows.append([reading, span(winner_errors(runs, "train")), span(best), reached, f"{diverged:.0%}"])
    [run, *_], *_ = crossing.values()
    caption = f"The winners' mean test RMSE under each reading, in searches of {len(run.errors)} candidates."
    columns = "outputs, states, initial scale", "chosen on training rows", "on test rows"
    return table(caption, [*columns, f"reach {show(printed, 3)}", "candidates that diverge"], rows)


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
        crossing = _crossing(study, self.crossed_architectures)
        held_out = winner_errors(runs, "train")
        best = winner_errors(runs, "test")
        reason = (
            f"In {len(runs)} searches of {len(runs[0].errors)} candidates, the winner's mean test error is"
            f" {span(held_out)} if it is chosen on the training rows, and {span(best)} if on the test rows."
            f" The printed mean is reached by {(held_out <= printed + half).sum()} of the first and"
            f" {(best <= printed + half).sum()} of the second."
        )

        def median_winner(part: str) -> str:
            return by_choice(by_states, lambda found: show(np.median(winner_errors(found, part)), 2))

        notes = [
            self.reading_note(study),
            f"On the same data, {self.rival_baseline(study).label} scores {span(rival)}.",
            f"Of the candidates, {np.mean([np.isinf(run.errors) for run in runs]):.1%} diverge.",
            f"Chosen on the test rows, the median winner scores {median_winner('test')}.",
        ]
        evidence = _attained(printed, half, np.append(held_out, best), crossing, reason)
        shown = f"chosen on the training rows, the median winner scores {median_winner('train')}"
        typical = np.median(held_out)
        return Assessment(evidence, self.dependencies(study), show(printed, 3), typical, shown, notes)


def _attained(printed: float, half: float, winners: Array, crossing: Crossing, reason: str) -> Evidence:
    finite = winners[np.isfinite(winners)]
    details: dict[str, Any] = {"runs": len(winners) // 2, "tables": [_crossing_table(crossing, printed)]}
    if len(finite) <= len(winners) / 2:
        return Undecided(f"{reason} Too many diverge to give a range.", details=details)
    details["range"] = [[finite.min(), finite.max()]]
    if finite.min() - half <= printed <= finite.max() + half:
        return Sample(reason, inside=True, details=details)

    def is_far(errors: Array) -> bool:
        errors = errors[np.isfinite(errors)]
        return not len(errors) or bool(summaries.far_outside(np.log(printed), np.log(errors)))

    if not is_far(finite):
        return Undecided(f"{reason} It lies just outside, as one more search might.", details=details)
    for reading, runs in crossing.items():
        if not is_far(np.append(winner_errors(runs, "train"), winner_errors(runs, "test"))):
            excuse = f"Another reading ({reading}) comes near it, and is not judged here."
            return Undecided(f"{reason} {excuse}", details=details)
    return Sample(f"{reason} No other reading comes near it.", inside=False, details=details)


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
        shown = "wins " + by_choice(by_states, lambda found: beating(found, rival))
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
        evidence = summaries.above(proportion(wins), 0.5, reason)
        if accuses(evidence):
            crossing = _crossing(study, min(self.architectures, CROSSED_ARCHITECTURES))
            (reading, best), *_ = crossing.items()
            if np.median(winner_errors(best, "train")) < np.median(rival):
                evidence = excused(evidence, f"Another reading ({reading}) wins, and is not judged here.")
        published = show(_mean(study, self.printed)[0], 3) if self.printed else None
        return Assessment(evidence, self.dependencies(study), published, wins.mean(), shown, notes)


class SearchCoefficients(SearchCheck):
    """The model's coefficients, or for shares their sums r_i + A_ij, lie among those of the winners."""

    def assess(self, study: Study) -> Assessment:
        sums = study.data_table.shares
        printed = np.linalg.norm(compared(summaries.printed_coefficients(study)[0], sums))

        def size(runs: list[Run]) -> str:
            sizes = [np.linalg.norm(compared(run.coefficients, sums)) for run in runs]
            return f"{np.nanmedian(sizes) / printed:.0%}"

        by_states = self.by_states(study)
        runs, *_ = by_states.values()
        sizes = by_choice(by_states, size)
        notes = [self.reading_note(study), f"Against the printed size, they are {sizes}."]
        assessment = summaries.compare_coefficients(
            study, np.array([[run.coefficients for run in runs]]), sums, notes
        )
        assessment = replace(assessment, dependencies=self.dependencies(study))
        if accuses(assessment.evidence) and len(all_readings(study)) > 1:
            excuse = "But coefficients depend on the reading, and the spec's [search] table leaves that open."
            return replace(assessment, evidence=excused(assessment.evidence, excuse))
        return assessment
