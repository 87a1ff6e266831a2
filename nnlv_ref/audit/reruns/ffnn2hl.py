"""Checks of the telecom method: its training equations, and reruns of it over many seeds."""

from dataclasses import replace
from typing import Annotated, Any, ClassVar, Literal

import numpy as np
from autograd.misc import flatten
from autograd.misc.optimizers import adam
from pydantic import Field

from nnlv_ref import network
from nnlv_ref.audit.charts import Chart, chart, layer, panel, strip_chart, table
from nnlv_ref.audit.checks.base import Check
from nnlv_ref.audit.evidence.kinds import Assessment, CounterExample, Undecided, Witness
from nnlv_ref.audit.problem import Dependencies, choosing
from nnlv_ref.audit.reasons import show
from nnlv_ref.audit.reruns.harness import each, seeded, training_data
from nnlv_ref.audit.reruns.summaries import TAIL, among_runs, compare_coefficients, compared
from nnlv_ref.audit.spec.printed import Numbers, values_of
from nnlv_ref.audit.study import Study
from nnlv_ref.estimators import equations
from nnlv_ref.ffnn2hl import EPOCHS, REGRESSIONS, smooth
from nnlv_ref.identifiability import undetermined
from nnlv_ref.metrics import rmse
from nnlv_ref.model import simulate, split
from nnlv_ref.regression import regress, regress_bfgs
from nnlv_ref.runge_kutta import ONE_STEP_A_ROW
from nnlv_ref.support.arrays import Array
from nnlv_ref.support.messages import InputError

Width = Annotated[int, Field(ge=1, le=50)]
RATE = 1e-3
STEPS = 30
ROUND_OFF = 1e-12  # of the largest value
Differences = Literal["forward", "central", "midpoint"]
DRAWN = 3  # the factor by which the figure's axis reaches past the printed and the median errors


class TrainingCheck(Check):
    """The closed-form equations, which the compiled trainer runs, agree with autograd.

    It compares the gradient, or with an `optimiser` the weights after some steps. `constants` are Adam's
    printed beta 1, beta 2 and epsilon, which are handed to autograd's Adam.
    """

    trains: ClassVar[bool] = True
    hidden: list[Width] = Field(min_length=1, max_length=5)
    optimiser: Literal["adam", "descent"] | None = None
    constants: Numbers | None = None

    def assess(self, study: Study) -> Assessment:
        from nnlv_ref.fast.trainer import train

        if self.constants and self.optimiser == "descent":
            raise InputError("`constants` are Adam's, and plain descent has none")
        constants = study.printed(self.constants, 3) if self.constants else []
        optimiser = "adam" if constants else self.optimiser
        t, u = training_data(study)
        t = (t - t[0]) / np.ptp(t)
        u = u / np.abs(u).max()
        sizes = [1, *self.hidden, u.shape[1]]
        start = network.initial(sizes, None, np.random.default_rng(study.seed))
        layers = network.unflatten(start[0], sizes)

        if optimiser is None:
            what = "The closed-form gradient differs from autograd's"
            ours = train(start, sizes, t, u, RATE, [1]).gradient[0]
            theirs = network.gradient(layers, t, u)
        else:
            what = f"After {STEPS} steps, the closed form's weights differ from autograd's"
            ours = train(start, sizes, t, u, RATE, [STEPS], optimiser=optimiser).parameters[0, 0]
            if constants:
                b1, b2, eps = values_of(constants)
                settings = {"num_iters": STEPS, "step_size": RATE, "b1": b1, "b2": b2, "eps": eps}
                theirs = adam(lambda now, _: network.gradient(now, t, u), layers, **settings)
            else:
                theirs = network.train(layers, t, u, RATE, STEPS, optimiser=optimiser)

        expected, _ = flatten(theirs)
        found, _ = flatten(network.unflatten(ours, sizes))
        gap = np.abs(found - expected).max() / np.abs(expected).max()
        reason = f"{what} by {show(gap, 1)} of the largest; round-off allows {ROUND_OFF}."
        evidence = Witness(reason) if gap < ROUND_OFF else CounterExample(reason)
        published = [number.text for number in constants] or None
        return Assessment(evidence, Dependencies(), published, gap, f"a difference of {show(gap, 1)}")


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

        states, losses = zip(*each(study, networks, self.widths))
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
        groups = {"reruns": pooled.T, "printed": values, "no network": plain}
        marks = np.append(values, middle[np.isfinite(middle)])
        limits = [marks[marks > 0].min(initial=np.inf) / DRAWN, DRAWN * marks.max()]
        caption = f"The errors of {len(pooled)} reruns. A missing mark diverged, or lies beyond the axis."
        charts = [strip_chart("errors", caption, "RMSE", study.species, groups, x_limits=limits)]
        if self.solver == "direct":  # BFGS comes after the training, and would only repeat these curves
            charts.append(_loss_curves(np.concatenate(losses)))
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


def _short_of_the_minimum(stopped: Array, exact: Array) -> str:
    def furthest(sums: bool) -> str:
        gaps = np.abs(compared(stopped - exact, sums))
        return show(np.nanmedian(gaps.max(axis=-1)), 2)

    return (
        "We run BFGS from zero, at SciPy's default tolerance. In the median run it stops"
        f" {furthest(sums=False)} from the least-squares solution in the furthest coefficient, and"
        f" {furthest(sums=True)} in the furthest sum r_i + A_ij."
    )


def _loss_curves(losses: Array) -> Chart:
    """The median of the curves (runs, points), within their central 95%."""
    x = np.linspace(0, EPOCHS, losses.shape[1] + 1)[1:]
    layers = [
        layer("band", "central 95%", x, np.quantile(losses, [TAIL, 1 - TAIL], axis=0), colour=0),
        layer("line", "median", x, np.median(losses, axis=0), colour=0),
    ]
    caption = f"Training loss of {len(losses)} networks: half the summed squared error, z-scored."
    return chart("loss", caption, [panel("epoch", "loss", layers, log="y")], 2.6)
