"""The check that reruns FFNN2HL over many seeds, and compares its errors or its coefficients."""

from dataclasses import replace
from typing import Any, ClassVar, Literal

import numpy as np
from pydantic import Field

from nnlv_ref.audit.charts import Chart, chart, layer, panel
from nnlv_ref.audit.checks.base import Check
from nnlv_ref.audit.evidence.kinds import Assessment, Undecided
from nnlv_ref.audit.quantity import choosing
from nnlv_ref.audit.reruns.exhibits import loss_curves, table
from nnlv_ref.audit.reruns.runs import seeded, training_data
from nnlv_ref.audit.reruns.samples import among_runs, compare_coefficients, compared
from nnlv_ref.audit.reruns.training import Width
from nnlv_ref.audit.spec.printed import Numbers, values_of
from nnlv_ref.audit.study import Study
from nnlv_ref.audit.words import show
from nnlv_ref.estimators import equations
from nnlv_ref.ffnn2hl import EPOCHS, REGRESSIONS, smooth
from nnlv_ref.identifiability import undetermined
from nnlv_ref.metrics import rmse
from nnlv_ref.model import simulate, split
from nnlv_ref.regression import regress, regress_bfgs
from nnlv_ref.runge_kutta import ONE_STEP_A_ROW
from nnlv_ref.support.arrays import Array
from nnlv_ref.support.errors import InputError

Differences = Literal["forward", "central", "midpoint"]
BINS = 50
DRAWN = 0.9  # the quantile of the finite errors at which a histogram ends


def _errors(t: Array, u: Array, coefficients: Array) -> Array:
    return rmse(u, simulate(*split(coefficients), u[0], t, ONE_STEP_A_ROW).y)


class Rerun(Check):
    """FFNN2HL gives results whose central 95% over `seeds` seeds, at some of `widths`, holds the paper's.

    `compare` takes the `printed` RMSEs, the model's "coefficients", or their "sums" r_i + A_ij.
    """

    trains: ClassVar[bool] = True
    compare: Literal["errors", "coefficients", "sums"] = "errors"
    printed: Numbers | None = None
    differences: Differences = "forward"
    optimiser: Literal["adam", "descent"] = "adam"
    solver: Literal["direct", "bfgs"] = "direct"
    widths: list[Width] = Field(default=[7], min_length=1, max_length=10)
    seeds: int = Field(default=100, ge=40, le=1000)

    def smoothed(self, study: Study) -> tuple[Array, Array]:
        """Each network's states and loss curve, along the axes (widths, seeds)."""
        t, u = training_data(study)

        def networks(width: int) -> tuple[Array, Array]:
            seeds = np.random.default_rng([study.seed, width]).integers(2**31, size=self.seeds).tolist()
            key = "networks", study.data_key(), study.subject, width, self.seeds, self.optimiser
            return study.once(key, lambda: smooth(t, u, seeds, width, optimiser=self.optimiser))

        states, losses = zip(*map(networks, study.watch(self.widths, "Training networks", len(self.widths))))
        return np.array(states), np.array(losses)

    def matched(self, t: Array, states: Array, solver: str) -> Array:
        """[r A] by Eq. 19, for series (..., T, n). NaN for a network whose training diverged."""
        design, target = equations(REGRESSIONS[self.differences], t, states)
        coefficients, _ = regress(design, target)
        trained = np.all(np.isfinite(states), axis=(-2, -1))
        if solver == "bfgs":
            for k in map(tuple, np.argwhere(trained)):
                coefficients[k] = regress_bfgs(design[k], target[k])
        return np.where(trained[..., None, None], coefficients, np.nan)

    def assess(self, study: Study) -> Assessment:
        choice = choosing("differences", "forward", "central")
        scheme = study.conventions(choice)["differences"]
        found = self.model_copy(update={"differences": scheme}).by_its_differences(study)
        return replace(found, dependencies=found.dependencies | choice)

    def by_its_differences(self, study: Study) -> Assessment:
        if (self.compare == "errors") != bool(self.printed):
            raise InputError('`printed` goes with compare = "errors", and with nothing else')
        t, u = training_data(study)
        states, losses = self.smoothed(study)
        fitted = self.matched(t, states, self.solver)
        plain = self.matched(t, u, "direct")
        notes = [
            f"Each of {self.seeds} seeds trains a network of each width ({show(self.widths)}), and we take"
            f" {self.differences} differences."
        ]
        if self.solver == "bfgs":
            notes.append(_short_of_the_minimum(fitted, self.matched(t, states, "direct")))
        if self.printed:
            return self.of_errors(study, _errors(t, u, fitted), _errors(t, u, plain), losses, notes)

        sums = self.compare == "sums"
        notes.append(f"With no network, differences of the data give {show(compared(plain, sums), 3)}.")
        assessment = compare_coefficients(study, fitted, sums, notes)
        loose = len(undetermined(u))
        if loose > (len(study.species) if sums else 0):  # the sums leave out one combination a species
            reason = f"The data leave {loose} of {plain.size} combinations undetermined."
            return replace(assessment, evidence=Undecided(reason, details=assessment.evidence.details))
        return assessment

    def of_errors(
        self, study: Study, errors: Array, plain: Array, losses: Array, notes: list[str]
    ) -> Assessment:
        """The printed errors against the reruns' (widths, seeds, n). `plain` are those with no network."""
        printed = study.printed(self.printed or [], len(study.species))
        values = values_of(printed)
        evidence = among_runs(values, np.array([number.half for number in printed]), errors, log=True)
        pooled = np.concatenate(errors)
        middle = np.median(pooled, axis=0)
        evidence = replace(
            evidence,
            reason=f"{evidence.reason} The median errors are {show(middle, 3)}.",
            details={**evidence.details, "without_network": plain, "tables": [self.by_width(study, errors)]},
        )
        notes = [*notes, f"With no network, differences of the data give {show(plain, 3)}."]
        charts = [self.histograms(study.species, pooled, values, plain)]
        if self.solver == "direct":  # BFGS comes after the training, and would only repeat these curves
            caption = f"Training loss of {len(pooled)} networks: half the summed squared error, z-scored."
            charts.append(loss_curves(np.concatenate(losses), EPOCHS, caption))
        texts = [number.text for number in printed]
        shown = f"median {show(middle, 3)}"
        return Assessment(evidence, seeded(study), texts, middle, shown, notes, charts)

    def by_width(self, study: Study, errors: Array) -> dict[str, Any]:
        """The errors (widths, seeds, n) as a table."""
        rows = [
            [width, f"{np.isinf(own).any(axis=1).mean():.0%}", *(show(x, 3) for x in np.median(own, axis=0))]
            for width, own in zip(self.widths, errors)
        ]
        return table("The median RMSE of the reruns.", ["width", "runs that diverge", *study.species], rows)

    def histograms(self, species: list[str], errors: Array, printed: Array, plain: Array) -> Chart:
        """For each species, the reruns' errors, with the printed one and the one with no network."""
        panels = []
        for name, own, marked, bare in zip(species, errors.T, printed, plain):
            finite = np.append(own[np.isfinite(own)], marked)
            ends = np.append(np.quantile(finite, [0, DRAWN]), [marked, bare])
            counts, edges = np.histogram(own, np.histogram_bin_edges(ends[np.isfinite(ends)], BINS))
            layers = [
                layer("bars", "reruns", edges, counts, colour=5),
                layer("rule", "printed", marked, colour=1),
                layer("rule", "no network", bare, colour="black", dashed=True),
            ]
            beyond = len(own) - counts.sum()
            panels.append(
                panel(f"RMSE of {name} ({beyond} runs lie further right or diverge)", "runs", layers)
            )
        caption = (
            f"The errors of {len(errors)} reruns with {self.differences} differences, and the printed ones."
        )
        return chart("errors", caption, panels, 1.6)


def _short_of_the_minimum(stopped: Array, exact: Array) -> str:
    def furthest(sums: bool) -> str:
        gaps = np.abs(compared(stopped - exact, sums))
        return show(np.nanmedian(gaps.max(axis=-1)), 2)

    return (
        "We run BFGS from zero, at SciPy's default tolerance. In the median run it stops"
        f" {furthest(sums=False)} from the least-squares solution in the furthest coefficient, and"
        f" {furthest(sums=True)} in the furthest sum r_i + A_ij."
    )
