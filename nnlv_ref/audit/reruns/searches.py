"""Checks of the architecture search: the errors and coefficients that it arrives at, and its settings."""

from dataclasses import replace
from typing import Any, Literal, get_args

import numpy as np
from pydantic import Field

from nnlv_ref.algorithm1 import errors
from nnlv_ref.algorithm2 import ARCHITECTURES, TOP
from nnlv_ref.audit.charts import table
from nnlv_ref.audit.evidence.kinds import Assessment, Evidence, Sample, Undecided, accuses
from nnlv_ref.audit.reasons import show, span
from nnlv_ref.audit.reruns import harness, summaries
from nnlv_ref.audit.reruns.harness import ALL_ARCHITECTURES, Crossing, Run, SearchCheck, winner_errors
from nnlv_ref.audit.reruns.summaries import below, compared, excused, median, proportion, resampled
from nnlv_ref.audit.spec.printed import Numbers
from nnlv_ref.audit.study import Study
from nnlv_ref.support.arrays import Array
from nnlv_ref.support.messages import InputError, counted
from nnlv_ref.training import Activation

CROSSED_ARCHITECTURES = ALL_ARCHITECTURES // 6
TYPICAL_AND_POOR = 0.5, 0.75  # the quantiles of the candidates' errors that stand for accuracy and stability
NEAR_TIE = 1.05  # a ratio of errors so close to 1 accuses nobody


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


class SearchError(harness.RivalCheck):
    """The mean of the `printed` errors lies among those of the winners, on whichever rows they are chosen.

    Only the claim's own reading can pass it. The others run on `crossed_architectures`, and can only excuse.
    """

    printed: Numbers
    crossed_architectures: harness.Architectures = CROSSED_ARCHITECTURES

    def assess(self, study: Study) -> Assessment:
        printed, half = _mean(study, self.printed)
        by_states = self.by_states(study)
        runs, *_ = by_states.values()
        rival = self.rival_errors(study)
        crossing = harness.crossed(study, self.crossed_architectures)
        held_out = winner_errors(runs, "train")
        best = winner_errors(runs, "test")
        reason = (
            f"In {len(runs)} searches of {len(runs[0].errors)} candidates, the winner's mean test error is"
            f" {span(held_out)} if it is chosen on the training rows, and {span(best)} if on the test rows."
            f" The printed mean is reached by {(held_out <= printed + half).sum()} of the first and"
            f" {(best <= printed + half).sum()} of the second."
        )

        def median_winner(part: str) -> str:
            return harness.by_choice(by_states, lambda found: show(np.median(winner_errors(found, part)), 2))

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


class SearchSelection(harness.RivalCheck):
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
        shown = "wins " + harness.by_choice(by_states, lambda found: harness.beating(found, rival))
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
            crossing = harness.crossed(study, min(self.architectures, CROSSED_ARCHITECTURES))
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
        sizes = harness.by_choice(by_states, size)
        notes = [self.reading_note(study), f"Against the printed size, they are {sizes}."]
        assessment = summaries.compare_coefficients(
            study, np.array([[run.coefficients for run in runs]]), sums, notes
        )
        assessment = replace(assessment, dependencies=self.dependencies(study))
        if accuses(assessment.evidence) and len(harness.all_readings(study)) > 1:
            excuse = "But coefficients depend on the reading, and the spec's [search] table leaves that open."
            return replace(assessment, evidence=excused(assessment.evidence, excuse))
        return assessment


class SearchWinner(SearchCheck):
    """`hidden` is among the best architectures. That is testable if ranks correlate by `matters` or more."""

    hidden: harness.Layers
    matters: float = Field(default=0.2, ge=-1, le=1)
    architectures: int = Field(default=ALL_ARCHITECTURES, ge=ALL_ARCHITECTURES, le=ALL_ARCHITECTURES)

    def assess(self, study: Study) -> Assessment:
        searches, *_ = self.by_states(study).values()
        runs = [run for run in searches if np.isfinite(run.errors).any()]
        places = np.array([_places(run) for run in runs])
        ranks = places[:, ARCHITECTURES.index(tuple(self.hidden))]
        agreement = np.corrcoef(places)[np.triu_indices(len(runs), 1)].mean() if len(runs) > 1 else 0.0
        mean_rank = resampled(lambda drawn: drawn.mean(axis=-1), ranks)
        shown = f"mean rank {ranks.mean():.0f} of {len(ARCHITECTURES)}"
        reason = (
            f"By test error its mean rank over {len(runs)} searches is {mean_rank:.0f}, where chance gives"
            f" {places.mean():.0f}. The ranks in two searches correlate at {agreement:z.2f}."
        )
        details = {"agreement": agreement, "ranks": ranks, "tables": [_top_ten(runs[0], study.species)]}
        evidence: Evidence
        if agreement >= self.matters:
            best_tenth = np.quantile(places.mean(axis=0), 0.1)  # the very lowest mean rank is partly luck
            reason += f" The best tenth of the architectures have mean ranks up to {best_tenth:.0f}."
            evidence = below(mean_rank, best_tenth, reason, **details)
        else:
            weak = f"{reason} So the seed mostly decides, and any of them could win."
            evidence = Undecided(weak, details={"runs": len(runs), **details})
        notes = [
            self.reading_note(study),
            f"The searches have {len(set(places.argmin(axis=1)))} different winners, and this one is among"
            f" the {TOP} best architectures in {(ranks <= TOP).sum()}.",
        ]
        layers = "-".join(map(str, self.hidden))
        return Assessment(evidence, self.dependencies(study), layers, agreement, shown, notes)


def _places(run: Run) -> Array:
    """Each architecture's rank, by the test error of its best candidate."""
    from scipy.stats import rankdata

    best = dict.fromkeys(ARCHITECTURES, np.inf)
    for candidate, error in zip(run.search.candidates, run.errors):
        best[candidate.hidden] = min(best[candidate.hidden], error)
    return rankdata(list(best.values()))


def _top_ten(run: Run, species: list[str]) -> dict[str, Any]:
    rows = []
    for rank, found in enumerate(run.search.top, 1):
        layers = "-".join(map(str, found.hidden))
        errors = [found.train_rmse.mean(), *found.test_rmse, found.test_rmse.mean()]
        rows.append([rank, layers, f"{found.rate:g}", found.epochs, *(show(error, 3) for error in errors)])
    columns = ["rank", "layers", "rate", "epochs", "training RMSE", *(f"test {name}" for name in species)]
    caption = "The top ten of our first search (Algorithm 2, step 11), ranked on the training rows."
    return table(caption, [*columns, "test mean"], rows)


class SearchActivation(SearchCheck):
    """With `best`, the median candidate and the upper quartile both err less than with any other."""

    best: Activation = "tanh"
    architectures: harness.Architectures = 16

    def assess(self, study: Study) -> Assessment:
        names = [self.best, *(name for name in get_args(Activation) if name != self.best)]
        runs = [self.runs(study) if name == "tanh" else self.runs(study, activation=name) for name in names]
        errors = np.array([[run.errors for run in searches] for searches in runs])

        def quantiles(searches: Array) -> Array:
            """(quantile, activation) over the candidates of these searches."""
            pooled = errors[:, searches].reshape(len(names), -1)
            return np.quantile(pooled, TYPICAL_AND_POOR, axis=-1, method="lower")

        def worse_ratio(searches: Array) -> Array:
            levels = quantiles(searches)
            return (levels[:, 0] / levels[:, 1:].min(axis=1)).max()

        everything = np.arange(self.searches)
        ratio = resampled(lambda drawn: np.apply_along_axis(worse_ratio, -1, drawn), everything)
        reason = (
            f"Over {errors[0].size} candidates seeded alike, we take the median test error for accuracy"
            f" and the upper quartile for stability. On the closer of the two, {self.best} has {ratio:.2f} of"
            " the next best's error, where the claim needs under 1."
        )
        rows = []
        for name, (typical, poor), own, searches in zip(names, quantiles(everything).T, errors, runs):
            winner = median(winner_errors(searches, "train"))
            rows.append(
                [name, show(typical, 3), show(poor, 3), f"{np.isinf(own).mean():.1%}", f"{winner:.3g}"]
            )
        columns = "activation", "median", "upper quartile", "diverge", f"winner of {errors.shape[-1]}"
        evidence = below(ratio, 1, reason, tables=[table("Mean RMSE on the test rows.", columns, rows)])
        if accuses(evidence) and ratio.low < NEAR_TIE:
            evidence = excused(evidence, "That is too near a tie to count against it.")
        shown = f"{ratio.value:.2f} of the next best's error"
        notes = [self.reading_note(study)]
        return Assessment(evidence, self.dependencies(study), self.best, ratio.value, shown, notes)


class SearchReplicates(SearchCheck):
    """Going from `replicates` to `more` lowers the least out-of-bag cost by less than `within`."""

    hidden: harness.Layers = [10, 6, 9]
    replicates: int = Field(default=5, ge=1, le=100)
    more: int = Field(default=20, ge=2, le=400)
    within: float = Field(default=0.1, gt=0, lt=1)
    searches: harness.Runs = 100

    def assess(self, study: Study) -> Assessment:
        if self.more <= self.replicates:
            raise InputError("`more` must be greater than `replicates`")
        few = self.runs(study, replicates=self.replicates, **harness.one_network(self.hidden))
        many = self.runs(study, replicates=self.more, **harness.one_network(self.hidden))
        costs = np.array([run.search.top[0].out_of_bag for run in many])
        least = np.minimum.accumulate(costs, axis=1)
        remaining = np.nan_to_num(least[:, -1] / least[:, self.replicates - 1], nan=1)  # 0 cannot fall
        fall = median(1 - remaining)
        reason = (
            f"Over {self.searches} seeds, {self.more} replicates lower the least out-of-bag cost of the first"
            f" {self.replicates} by {fall:.0%} at the median. We take stable to mean under {self.within:.0%}."
        )
        notes = [
            self.reading_note(study),
            f"The fitted system's median test error is {median(winner_errors(few, 'train')):.3g} with"
            f" {counted(self.replicates, 'replicate')}, and {median(winner_errors(many, 'train')):.3g} with"
            f" {self.more}.",
        ]
        counts = sorted({1, self.replicates, min(2 * self.replicates, self.more), self.more})
        rows = [[count, f"{median(least[:, count - 1]):.3g}"] for count in counts]
        tables = [table("The least out-of-bag cost so far.", ["replicates", "median over seeds"], rows)]
        evidence = below(fall, self.within, reason, tables=tables)
        shown = f"{self.more} lower it by {fall.value:.0%}"
        return Assessment(evidence, self.dependencies(study), str(self.replicates), fall.value, shown, notes)


class SearchDerivatives(SearchCheck):
    """Finite `differences` and the analytic derivative give the same coefficients, `within` this."""

    hidden: harness.Layers = [10, 6, 9]
    differences: Literal["forward", "central"] = "central"
    within: float = Field(default=0.1, gt=0)
    searches: harness.Runs = 40

    def assess(self, study: Study) -> Assessment:
        analytic = self.method_reading(study)
        readings = [analytic, replace(analytic, derivative=self.differences)]
        searches = self.searched(study, readings, **harness.one_network(self.hidden))
        exact, numerical = np.array([[run.coefficients.ravel() for run in runs] for runs in searches])
        gap = median(np.linalg.norm(numerical - exact, axis=1) / np.linalg.norm(exact, axis=1))
        reason = (
            f"Over {self.searches} seeds, {self.differences} differences move the coefficients by {gap:.1%}"
            f" of their size at the median. We take the same to mean within {self.within:.0%}."
        )
        evidence = below(gap, self.within, reason)
        shown = f"they differ by {gap.value:.1%}"
        notes = [self.reading_note(study)]
        return Assessment(evidence, self.dependencies(study), None, gap.value, shown, notes)
