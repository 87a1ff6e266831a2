"""Controls of a forecast: against simple rivals, with no learning, and with nothing to learn."""

from dataclasses import replace
from typing import Any, Literal

import numpy as np
from pydantic import Field

from nnlv_ref.audit.charts import Chart, strip_chart, table
from nnlv_ref.audit.checks.base import Check
from nnlv_ref.audit.evidence.kinds import Assessment, Sample
from nnlv_ref.audit.problem import Experiment
from nnlv_ref.audit.quantities.baselines import predict
from nnlv_ref.audit.quantities.series import series
from nnlv_ref.audit.reasons import NotCheckableError, show, span
from nnlv_ref.audit.reruns import harness
from nnlv_ref.audit.reruns.harness import RivalCheck, Run, beating, by_choice, seeded, winner_errors
from nnlv_ref.audit.reruns.summaries import above, below, excused, mean_ratio, median, proportion
from nnlv_ref.audit.spec.sections import Baseline
from nnlv_ref.audit.study import Study
from nnlv_ref.baselines import STANDARD
from nnlv_ref.metrics import rmse
from nnlv_ref.support.arrays import Array

NAMES = {"no-change": "no change", "mean": "the mean", "drift": "drift", "line": "a straight line"}
PARTS = {"train": "training rows", "test": "test rows"}
SHUFFLES_TRIED = 20_000  # for one in which no value is negative


class Simple(Check):
    """Run from the first row, the model has a test error that is `margin` below every standard baseline's."""

    margin: float = Field(default=0.1, ge=0, lt=1)

    def assess(self, study: Study) -> Assessment:
        if any(one.cut == one.end for one in study.series()):
            raise NotCheckableError("The data have no test rows: `splits` says which they are.")
        forecast = series(study, study.model().name, "test", "first")
        by_reading = []
        for problem in study.problems(forecast.dependencies):
            [run] = problem.experiments
            test = run.rows("test")
            baselines = [Baseline.model_validate({"method": name}) for name in STANDARD]
            rivals = [predict(study, baseline, run)[test] for baseline in baselines]
            by_reading.append(rmse(run.u[test], np.array([forecast.at(problem), *rivals])))
        by_species = np.swapaxes(by_reading, 0, 1)  # (forecast, reading, species)
        errors = dict(zip(["the model", *(NAMES[name] for name in STANDARD)], by_species.mean(axis=-1)))

        model, *rival_names = errors
        best = min(rival_names, key=lambda name: np.median(errors[name]))
        ratio = np.median(errors[model] / errors[best])
        shown = (
            f"The model's mean test error is {show(np.median(errors[model]), 2)}. The best of"
            f" {len(STANDARD)} standard baselines, {best}, has {show(np.median(errors[best]), 2)}."
        )
        needed = 1 - self.margin
        reason = f"{shown} The model has {ratio:.2f} of its error, where a yes needs under {needed:g}."
        notes = ["The model runs from the first row, and the baselines are fitted to the training rows."]
        if len(by_reading) > 1:
            wins = (errors[model] < errors[best]).sum()
            notes.append(
                f"These are medians over {len(by_reading)} readings of the data; the model wins {wins}."
            )
        rows = [
            [name, *(show(error, 2) for error in np.median(found, axis=0)), span(errors[name])]
            for name, found in zip(errors, by_species)
        ]
        tables = [table("RMSE on the test rows.", ["forecast", *study.species, "mean"], rows)]
        evidence = Sample(reason, inside=bool(ratio < needed), details={"tables": tables})
        groups = {"": errors.values()}
        caption = "Each forecast's error, under each reading of the data."
        figure = strip_chart("errors", caption, "mean RMSE on the test rows", list(errors), groups)
        return Assessment(evidence, forecast.dependencies, None, ratio, shown, notes, [figure])


def _ratios(runs: list[Run], rival: Array) -> dict[str, Array]:
    """The winners' test errors over the rival's, by the rows that choose them."""
    return {part: winner_errors(runs, part) / rival for part in PARTS}


def _exhibits(ratios: dict[str, dict[str, Array]], rival_name: str) -> tuple[dict[str, Any], Chart]:
    """A table and a figure of those ratios, for each kind of search."""
    caption = f"Each winner's test error, over that of {rival_name} on the same series."
    rows = [
        [PARTS[part], kind, len(values), f"{median(values):.2f}", (values < 1).sum(), (values < 0.5).sum()]
        for kind, by_part in ratios.items()
        for part, values in by_part.items()
    ]
    columns = "chosen on", "kind", "searches", "median", "beat it", "halve its error"
    groups = {kind: by_part.values() for kind, by_part in ratios.items()}
    names = [f"chosen on {chosen_on}" for chosen_on in PARTS.values()]
    label = f"test error over that of {rival_name}"
    figure = strip_chart("winners", caption, label, names, groups, "as good as it")
    return table(caption, columns, rows), figure


class Untrained(RivalCheck):
    """Chosen on the training rows, trained winners beat the baseline, and untrained ones do not.

    Each untrained search has the samples and initial weights of a trained one.
    """

    def assess(self, study: Study) -> Assessment:
        rival = self.rival_errors(study)
        rival_name = self.rival_baseline(study).label
        runs, *_ = self.by_states(study).values()
        untrained = self.by_states(study, trainer="none")
        judged, *_ = untrained
        ratios = {"trained": _ratios(runs, rival), "untrained": _ratios(untrained[judged], rival)}
        with_training, without = (mean_ratio(by_part["train"]) for by_part in ratios.values())

        wins = by_choice(untrained, lambda found: beating(found, rival))
        shown = f"Searches of untrained networks beat {rival_name} in {wins}."
        reason = (
            f"{shown} With {judged}, untrained winners chosen on the training rows have {without:.2f} of the"
            f" rival's error, where a yes needs over 1. Trained winners have {with_training:.2f}."
        )
        winners_table, figure = _exhibits(ratios, rival_name)
        evidence = above(without, 1, reason, tables=[winners_table])
        if with_training.high >= 1:
            evidence = excused(evidence, "So they have no clear win to explain.")

        gain = mean_ratio(ratios["trained"]["train"] / ratios["untrained"]["train"])
        losses = np.array([run.search.losses for run in runs])
        notes = [
            self.reading_note(study),
            f"Trained winners have {gain:.2f} of the untrained ones' error. The ratios are geometric means.",
            f"Training lowers the median network's loss by {median(1 - losses[:, -1] / losses[:, 0]):.0%}.",
        ]
        return Assessment(evidence, seeded(study), None, without.value, shown, notes, [figure])


def shuffled(u: Array, shares: bool, rng: np.random.Generator) -> Array:
    """A series (T, n) with the same ends and the same changes from row to row, in random order.

    The changes of abundances are ratios. Those of shares, or of a series with zeros, are differences, which
    keep the total; orders that would make a value negative are passed over.
    """
    if not shares and (u > 0).all():
        ratios = rng.permutation(u[1:] / u[:-1])
        return u[0] * np.vstack([np.ones_like(u[0]), ratios]).cumprod(axis=0)
    changes = np.diff(u, axis=0)
    round_off = np.finfo(float).eps * len(u) * u.max()
    for _ in range(SHUFFLES_TRIED):
        series = np.vstack([u[0], rng.permutation(changes)]).cumsum(axis=0)
        if series.min() >= -round_off:
            return series.clip(0)
    raise NotCheckableError("Nearly every order of these changes makes a value negative.")


class Shuffled(RivalCheck):
    """With the changes in random order, winners `chosen_on` these rows beat the baseline in under half."""

    chosen_on: Literal["train", "test"] = "test"
    searches: harness.Runs = 40
    architectures: harness.Architectures = harness.ALL_ARCHITECTURES // 8

    def assess(self, study: Study) -> Assessment:
        def on_shuffled(job: tuple[int, Experiment]) -> tuple[Run, float]:
            seed, series = job
            u = shuffled(series.u[: series.end], study.data_table.shares, np.random.default_rng(seed))
            no_dynamics = replace(series, t=series.t[: series.end], u=u)
            [run] = harness.search(no_dynamics, [self.method_reading(study)], seed, self.architectures)
            return run, self.rival_error(study, no_dynamics)

        rival_name = self.rival_baseline(study).label
        runs, rivals = zip(*harness.each(study, on_shuffled, self.plan(study)))
        mixed = _ratios(list(runs), np.array(rivals))
        on_the_data = self.model_copy(update={"searches": harness.USUAL_SEARCHES})
        real = _ratios(on_the_data.runs(study), on_the_data.rival_errors(study))

        wins = {part: mixed[part] < 1 for part in PARTS}
        shown = (
            f"Of {self.searches} shuffled series, the winner beats {rival_name} on {wins['test'].sum()}"
            f" if chosen on the test rows, and on {wins['train'].sum()} if chosen on the training rows."
        )
        share = proportion(wins[self.chosen_on])
        reason = f"{shown} On the {PARTS[self.chosen_on]} that is {share:.0%}, where a yes needs under half."
        notes = [
            self.reading_note(study),
            f"Each search has {len(runs[0].errors)} candidates. A shuffled series keeps its first and last"
            " rows, and so its overall drift.",
        ]
        winners_table, figure = _exhibits({"shuffled": mixed, "real order": real}, rival_name)
        evidence = below(share, 0.5, reason, tables=[winners_table])
        if np.median(real[self.chosen_on]) >= 1:
            evidence = excused(evidence, "It mostly loses on the real order, so there is no win to explain.")
        return Assessment(evidence, seeded(study), None, share.value, shown, notes, [figure])
