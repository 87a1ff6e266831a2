"""Controls of the architecture search: what it scores with no learning, and with nothing to learn."""

from dataclasses import replace
from typing import Any, Literal

import numpy as np

from nnlv_ref.audit.charts import Chart
from nnlv_ref.audit.errors import NotCheckableError
from nnlv_ref.audit.evidence.kinds import Assessment
from nnlv_ref.audit.experiments import Experiment
from nnlv_ref.audit.reruns.exhibits import span, strip_chart, strips, table
from nnlv_ref.audit.reruns.runs import (
    ALL_ARCHITECTURES,
    Architectures,
    RivalCheck,
    Run,
    Runs,
    by_choice,
    each,
    has_shares,
    search,
    seeded,
    winner_errors,
)
from nnlv_ref.audit.reruns.uncertainty import above, below, excused, mean_ratio, median, proportion
from nnlv_ref.audit.study import Study
from nnlv_ref.support.arrays import Array

ByPart = dict[str, dict[str, Array]]  # by the rows that choose the winner, and then by the kind of search

PARTS = {"train": "training rows", "test": "test rows"}
REAL_SEARCHES = 10  # on the real order, to set beside the shuffled ones
SHUFFLES_TRIED = 20_000  # for one in which no value is negative


class Untrained(RivalCheck):
    """Chosen on the training rows, trained winners beat the baseline, and untrained ones do not.

    Each untrained search has the samples and initial weights of a trained one.
    """

    def assess(self, study: Study) -> Assessment:
        without_training = self.by_states(study, trainer="none")
        judged, *_ = without_training
        runs = {"trained": self.by_states(study)[judged], "untrained": without_training[judged]}
        errors = {part: {name: winner_errors(runs[name], part) for name in runs} for part in PARTS}
        trained = errors["train"]["trained"]
        untrained = errors["train"]["untrained"]
        rival = self.rival_errors(study)
        rival_name = self.rival_baseline(study).label

        wins = {
            states: f"{(winner_errors(found, 'train') < rival).sum()} of {self.searches} searches"
            for states, found in without_training.items()
        }
        shown = f"Untrained networks beat {rival_name} in {by_choice(wins)}."
        with_training = mean_ratio(trained, rival)
        without = mean_ratio(untrained, rival)
        reason = (
            f"{shown} With {judged}, untrained winners chosen on the training rows have {without:.2f} of the"
            f" rival's error, where a yes needs over 1. Trained winners have {with_training:.2f}."
        )
        tables = [_winners_table(errors, rival, rival_name)]
        evidence = above(without, 1, reason, tables=tables)
        if with_training.high >= 1:
            evidence = excused(evidence, "So they have no clear win to explain.")

        losses = np.array([run.search.losses for run in runs["trained"]])
        notes = [
            self.reading_note(study),
            f"Trained winners have {mean_ratio(trained, untrained):.2f} of the untrained ones' error. These"
            " ratios are geometric means.",
            f"Training lowers the median network's loss by {median(1 - losses[:, -1] / losses[:, 0]):.0%}.",
        ]
        axes = _by_part("mean RMSE on the test rows", errors, {f"{rival_name}, median": np.median(rival)})
        caption = f"The winner of each of {self.searches} searches, with and without training."
        figure = strip_chart("winners", caption, axes)
        return Assessment(evidence, seeded(study), None, without.value, shown, notes, [figure])


def _winners_table(errors: ByPart, rival: Array, rival_name: str) -> dict[str, Any]:
    rows = [
        [
            PARTS[part],
            name,
            f"{median(values):.2g}",
            span(values),
            f"{(values < rival).sum()} of {len(rival)}",
        ]
        for part, found in errors.items()
        for name, values in found.items()
    ]
    columns = "chosen on", "networks", "median", "range", f"beat {rival_name}"
    return table("The winners' mean RMSE on the test rows.", columns, rows)


def _ratios_table(ratios: ByPart, rival_name: str) -> dict[str, Any]:
    rows = [
        [PARTS[part], name, len(values), f"{median(values):.2f}", (values < 1).sum(), (values < 0.5).sum()]
        for part, found in ratios.items()
        for name, values in found.items()
    ]
    columns = "chosen on", "series", "searches", "median", "beat it", "halve its error"
    return table(f"The winner's test error over that of {rival_name} on the same series.", columns, rows)


def _by_part(label: str, values: ByPart, rules: dict[str, float]) -> Chart:
    groups = {name: [values[part][name] for part in PARTS] for name in values["train"]}
    return strips(label, [f"chosen on {rows}" for rows in PARTS.values()], groups, rules)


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
    searches: Runs = 40
    architectures: Architectures = ALL_ARCHITECTURES // 8

    def assess(self, study: Study) -> Assessment:
        def on_shuffled(job: tuple[int, Experiment]) -> tuple[Run, float]:
            seed, series = job
            u = shuffled(series.u[: series.end], has_shares(study), np.random.default_rng(seed))
            no_dynamics = replace(series, t=series.t[: series.end], u=u)
            [run] = search(no_dynamics, [self.method_reading(study)], seed, self.architectures)
            return run, self.rival_error(study, no_dynamics)

        shuffled_runs, shuffled_rivals = zip(*each(study, on_shuffled, self.plan(study)))
        real = self.model_copy(update={"searches": REAL_SEARCHES})
        runs = {"shuffled": list(shuffled_runs), "real order": real.runs(study)}
        rivals = {"shuffled": np.array(shuffled_rivals), "real order": real.rival_errors(study)}
        ratios = {
            part: {name: winner_errors(runs[name], part) / rivals[name] for name in runs} for part in PARTS
        }
        wins = {part: ratios[part]["shuffled"] < 1 for part in PARTS}
        rival_name = self.rival_baseline(study).label

        shown = (
            f"Of {self.searches} shuffled series, the winner beats {rival_name} on {wins['test'].sum()}"
            f" if chosen on the test rows, and on {wins['train'].sum()} if chosen on the training rows."
        )
        share = proportion(wins[self.chosen_on])
        reason = f"{shown} On the {PARTS[self.chosen_on]} that is {share:.0%}, where a yes needs under half."
        notes = [
            self.reading_note(study),
            f"Each search has {len(runs['shuffled'][0].errors)} candidates. A shuffled series keeps its first"
            " and last rows, and so its overall drift.",
            *(
                f"Chosen on the {PARTS[part]}, the real order's median is matched by"
                f" {(found['shuffled'] <= np.median(found['real order'])).sum()} of the shuffled series."
                for part, found in ratios.items()
            ),
        ]
        axes = _by_part(f"test error over that of {rival_name}", ratios, {"as good as it": 1})
        caption = (
            "The winner of a search on each shuffled series, and on the real one. Left of the line, it wins."
        )
        evidence = below(share, 0.5, reason, tables=[_ratios_table(ratios, rival_name)])
        if np.median(ratios[self.chosen_on]["real order"]) >= 1:
            evidence = excused(evidence, "It mostly loses on the real order, so there is no win to explain.")
        figure = strip_chart("winners", caption, axes)
        return Assessment(evidence, seeded(study), None, share.value, shown, notes, [figure])
