"""Checks that rerun the whole architecture search, under every reading in the spec's [search] table."""

from dataclasses import dataclass
from itertools import product
from typing import Annotated, ClassVar

import numpy as np
from pydantic import Field

from nnlv_ref.arrays import Array
from nnlv_ref.audit.charts import Chart, chart, layer, panel
from nnlv_ref.audit.checks.base import Check
from nnlv_ref.audit.judging import within
from nnlv_ref.audit.printed import Numbers, Printed
from nnlv_ref.audit.scope import Scope
from nnlv_ref.audit.verdicts import NotCheckableError, Outcome, Verdict, show, show_ranges


@dataclass(frozen=True)
class Run:
    """One search: mean test errors (architectures, rates, epochs), and that of the winner on the training rows."""

    name: str
    architectures: list[tuple[int, ...]]
    errors: Array
    held_out: float
    losses: Array


def _search_all(scope: Scope) -> list[Run]:
    from nnlv_ref.algorithm1 import Reading
    from nnlv_ref.algorithm2 import ARCHITECTURES, EPOCHS, RATES, search_architectures

    table, readings, runs = scope.inputs.search, scope.dataset().readings, []
    settings = list(product(table.outputs, table.states, table.scale, table.normalise, range(table.seeds)))
    seeds = np.random.default_rng(scope.seed).integers(2**31, size=len(settings)).tolist()
    for k, (outputs, states, scale, normalise, _) in enumerate(
        scope.watch(settings, "Searching architectures", len(settings))
    ):
        series = readings[k // 2 % len(readings)]  # the readings of the data take turns
        reading = Reading(outputs, states, None if scale == "glorot" else scale, normalise)
        found = search_architectures(series.t[: series.end], series.u[: series.end], seeds[k], reading)
        ordered = sorted(found.candidates, key=lambda c: (c.hidden, c.rate, c.epochs))
        errors = np.reshape([c.test_rmse.mean() for c in ordered], (-1, len(RATES), len(EPOCHS)))
        name = f"{outputs}, {states}, {scale}{', z' * normalise}"
        runs.append(
            Run(name, list(ARCHITECTURES), errors, found.candidates[0].test_rmse.mean(), found.losses)
        )
    return runs


def searches(scope: Scope) -> list[Run]:
    """The searches, run once for all the paper's claims."""
    scope.dataset()
    runs = scope.once(("searches", scope.data), lambda: _search_all(scope))
    if all(np.isinf(run.errors).all() for run in runs):
        raise NotCheckableError("Every candidate of every search diverges on these data.")
    return runs


def _mean(scope: Scope, entries: Numbers) -> Printed:
    value, half = np.mean([[number.value, number.half] for number in scope.printed(entries)], axis=0)
    return Printed(show(value, 4), value, half)


def _span(values: Array) -> Array:
    finite = values[np.isfinite(values)]
    return np.array([[finite.min(), finite.max()]]) if len(finite) else np.full((1, 2), np.inf)


class SearchError(Check):
    """The mean of the `printed` errors lies among those of the searches' winners on the test rows."""

    trains: ClassVar[bool] = True
    printed: Numbers

    def judge(self, scope: Scope) -> Outcome:
        printed, runs = _mean(scope, self.printed), searches(scope)
        best, diverged = np.array([[run.errors.min(), np.isinf(run.errors).mean()] for run in runs]).T
        reach = best <= printed.value + printed.half
        verdict: Verdict = "consistent" if within([printed], _span(best))[0] else "not_reproduced"
        reason = (
            f"In {len(runs)} searches, the best of {runs[0].errors.size} candidates on the test rows scores"
            f" {show_ranges(_span(best), 3)}. {reach.sum()} searches reach the printed mean."
        )
        notes = []
        for outputs in scope.inputs.search.outputs:
            these = np.array([run.name.startswith(outputs) for run in runs])
            notes.append(
                f"Where the network outputs {outputs}, {reach[these].sum()} of {these.sum()} searches reach it, and"
                f" {diverged[these].mean():.0%} of candidates diverge."
            )
        table = [
            {"reading": run.name, "best": low, "diverged": lost}
            for run, low, lost in zip(runs, best, diverged)
        ]
        evidence = {"range": _span(best), "runs": len(runs), "searches": table}
        return Outcome(
            verdict,
            reason,
            printed.text,
            best.min(),
            show_ranges(_span(best), 3),
            notes,
            evidence,
            [_loss_curves(runs)],
        )


class SearchSelection(Check):
    """The winner still beats the mean of the `rival` errors when the test rows take no part in choosing it."""

    trains: ClassVar[bool] = True
    printed: Numbers
    rival: Numbers

    def judge(self, scope: Scope) -> Outcome:
        printed, rival, runs = _mean(scope, self.printed), _mean(scope, self.rival), searches(scope)
        best, honest, median = np.array(
            [[run.errors.min(), run.held_out, np.median(run.errors)] for run in runs]
        ).T
        wins, finite = honest < rival.value, np.isfinite(best)
        verdict: Verdict = "consistent" if wins.all() else "not_checkable" if wins.any() else "not_reproduced"
        reason = (
            f"Chosen on the training rows, the winner scores {show_ranges(_span(honest), 3)} on the test rows, and beats"
            f" {rival.text} in {wins.sum()} of {len(runs)} searches."
        )
        reason += " The answer depends on choices that the paper does not state." * (
            verdict == "not_checkable"
        )
        gain = np.median(1 - best[finite] / honest[finite])
        notes = [
            f"Choosing on the test rows instead lowers the winner's error by {gain:.0%} in the median search.",
            f"The median candidate beats {rival.text} in {(median < rival.value).sum()} of {len(runs)} searches.",
        ]
        rows = np.arange(len(runs))
        layers = [
            layer("points", "chosen on test rows", best, rows, colour=0),
            layer("points", "chosen on training rows", honest, rows, colour=2, marker="x"),
            layer("points", "median candidate", median, rows, colour=8, marker="|"),
            layer("rule", "printed", printed.value, colour=1),
            layer("rule", "printed rival", rival.value, colour="black", dashed=True),
        ]
        names = [f"{run.name} ({np.isinf(run.errors).mean():.0%})" for run in runs]
        caption = (
            "Each row is a whole search: what the network outputs, which states enter the regression, the initial scale,"
            " z if z-scored, and the share of candidates that diverge. A missing mark diverged."
        )
        limits = [0.7 * min(best.min(), printed.value), 10 * rival.value]
        figure = chart(
            "selection",
            caption,
            [panel("mean RMSE on the test rows", "", layers, log="x", y_names=names, x_limits=limits)],
            1.4 + 0.19 * len(runs),
        )
        evidence = {"range": _span(honest), "runs": len(runs), "gain_from_choosing_on_test": gain}
        return Outcome(
            verdict,
            reason,
            printed.text,
            np.mean(wins),
            show_ranges(_span(honest), 3),
            notes,
            evidence,
            [figure],
        )


class SearchWinner(Check):
    """`hidden` is among the best architectures, if the architecture explains at least `matters` of the ranking."""

    trains: ClassVar[bool] = True
    hidden: list[Annotated[int, Field(ge=5, le=10)]] = Field(min_length=3, max_length=3)
    matters: float = Field(0.2, ge=-1, le=1)

    def judge(self, scope: Scope) -> Outcome:
        from scipy.stats import rankdata

        runs = [run for run in searches(scope) if np.isfinite(run.errors).any()]
        architectures, k = runs[0].architectures, runs[0].architectures.index(tuple(self.hidden))
        # The two rates draw their own weights and samples, so their agreement is what the architecture explains.
        ranks = np.array([rankdata(run.errors.min(axis=2), axis=0) for run in runs])
        agreement = np.corrcoef(ranks[..., 0].ravel(), ranks[..., 1].ravel())[0, 1]
        places = rankdata([run.errors.min(axis=(1, 2)) for run in runs], axis=1)
        behind = places[:, k] - places[:, places.mean(axis=0).argmin()]
        near_best = behind.mean() <= 2 * behind.std() / np.sqrt(len(runs))
        winners = len({int(place.argmin()) for place in places})
        verdict: Verdict = "consistent" if near_best else "not_reproduced"
        reason = (
            f"Its mean rank over {len(runs)} searches is {places[:, k].mean():.0f} of {len(architectures)}."
        )
        reason += f" An architecture's ranks under two seeds correlate at {agreement:.2f}"
        if not agreement >= self.matters:
            verdict, reason = (
                "not_checkable",
                f"{reason}: the seed decides, so any of them could win a search",
            )
        notes = [f"The searches have {winners} different winners. Its ranks: {show(places[:, k], 4)}."]
        evidence = {"runs": len(runs), "agreement": agreement, "ranks": places[:, k]}
        shown = f"mean rank {places[:, k].mean():.0f} of {len(architectures)}"
        return Outcome(
            verdict, f"{reason}.", "-".join(map(str, self.hidden)), agreement, shown, notes, evidence
        )


def _loss_curves(runs: list[Run]) -> Chart:
    from nnlv_ref.algorithm2 import EPOCHS

    epochs = np.linspace(0, EPOCHS[-1], len(runs[0].losses) + 1)[1:]
    kinds = [run.name.split(",")[0] for run in runs]
    layers = [
        layer("line", f"outputs {kind}", epochs, run.losses / run.losses[0], colour=kinds.index(kind) > 0)
        for kind, run in zip(kinds, runs)
    ]
    caption = "Training loss of the median network in each search, relative to its start, at the paper's learning rates."
    return chart("loss", caption, [panel("epoch", "relative loss", layers)], 2.8)
