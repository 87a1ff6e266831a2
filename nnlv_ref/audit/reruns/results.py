"""Checks of what the architecture search arrives at: its error and its coefficients."""

from dataclasses import replace
from typing import Any

import numpy as np

from nnlv_ref.audit.charts import Chart
from nnlv_ref.audit.evidence.kinds import Assessment, Evidence, Sample, Undecided
from nnlv_ref.audit.reruns.crossing import Crossing, crossed_searches
from nnlv_ref.audit.reruns.exhibits import AXIS_MARGIN, span, strip_chart, strips
from nnlv_ref.audit.reruns.runs import (
    ALL_ARCHITECTURES,
    Architectures,
    RivalCheck,
    Run,
    SearchCheck,
    all_readings,
    by_choice,
    described,
    has_shares,
    seeded,
    winner_errors,
)
from nnlv_ref.audit.reruns.samples import compare_coefficients, compared, printed_coefficients
from nnlv_ref.audit.reruns.uncertainty import above, accuses, excused, far_outside, median, proportion
from nnlv_ref.audit.spec.printed import Numbers
from nnlv_ref.audit.study import Study
from nnlv_ref.audit.words import show
from nnlv_ref.support.arrays import Array

CROSSED_ARCHITECTURES = ALL_ARCHITECTURES // 6
WORST_DRAWN = 5  # times the printed error or the rival's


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
            *crossing.notes(),
        ]
        evidence = _attained(printed, half, np.append(held_out, best), crossing, reason)
        figure = _readings_chart(crossing, printed, np.median(rival), rival_name)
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
        return Assessment(
            evidence, seeded(study), show(printed, 3), np.median(held_out), shown, notes, [figure]
        )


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


def _readings_chart(crossing: Crossing, printed: float, rival: float, rival_name: str) -> Chart:
    order = crossing.order()
    groups = {
        "chosen on training rows": crossing.chosen_on_train[order],
        "chosen on test rows": crossing.chosen_on_test[order],
    }
    names = [described(crossing.readings[k]) for k in order]
    axes = strips("mean RMSE on the test rows", names, groups, {"printed": printed, rival_name: rival})
    least = min(printed, crossing.chosen_on_test.min())
    axes["x_limits"] = [least / AXIS_MARGIN, WORST_DRAWN * max(printed, rival)]
    caption = (
        "The winner of each crossed search, by what the network outputs, the states in Eq. 13 and the initial"
        " scale. A missing mark diverged, or lies beyond the axis."
    )
    return strip_chart("readings", caption, axes)


class SearchSelection(RivalCheck):
    """Chosen on the training rows, most winners beat the baseline on the test rows.

    Without a `baseline`, the mean of the printed `rival` errors stands for it.
    """

    printed: Numbers | None = None
    rival: Numbers | None = None

    def assess(self, study: Study) -> Assessment:
        from nnlv_ref.algorithm1 import errors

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
