"""Checks that train the two-layer network: its equations, and its results over many seeds."""

from typing import Annotated, ClassVar, Literal

import numpy as np
from pydantic import Field

from nnlv_ref.arrays import Array, as_series
from nnlv_ref.audit.charts import Chart, chart, layer, panel
from nnlv_ref.audit.checks.base import Check
from nnlv_ref.audit.judging import limits, within
from nnlv_ref.audit.printed import Numbers, Printed
from nnlv_ref.audit.rounding import Box
from nnlv_ref.audit.scope import Scope
from nnlv_ref.audit.verdicts import Outcome, Verdict, show
from nnlv_ref.audit.world import flatten
from nnlv_ref.errors import InputError
from nnlv_ref.estimators import Differences, match_differences, undetermined
from nnlv_ref.metrics import rmse
from nnlv_ref.model import simulate, split

Width = Annotated[int, Field(ge=1, le=50)]


def training_data(scope: Scope) -> tuple[Array, Array]:
    """The training rows of the first reading."""
    series = scope.dataset().readings[0]
    return as_series(series.t[: series.cut], series.u[: series.cut], rows=3)


class Training(Check):
    """The closed-form back-propagation or Adam, which the compiled trainer runs, agrees with autograd.

    `constants` are Adam's printed beta 1, beta 2 and epsilon, which are handed to autograd's Adam.
    """

    trains: ClassVar[bool] = True
    hidden: list[Width] = Field(min_length=1, max_length=5)
    constants: Numbers | None = None

    def judge(self, scope: Scope) -> Outcome:
        from autograd.misc import flatten as to_vector
        from autograd.misc.optimizers import adam

        from nnlv_ref import network
        from nnlv_ref.fast.kernel import train

        t, u = training_data(scope)
        t, u, sizes = (t - t[0]) / np.ptp(t), u / np.abs(u).max(), [1, *self.hidden, u.shape[1]]
        start, steps = (
            network.initial(sizes, None, np.random.default_rng(scope.seed)),
            30 if self.constants else 1,
        )
        layers, trained = network.unflatten(start[0], sizes), train(start, sizes, t, u, 1e-3, [steps])
        if self.constants:
            constants = limits(scope.printed(self.constants, 3))[0]
            ours, what = (
                trained.parameters[0, 0],
                f"After {steps} steps, the weights differ from those of autograd's Adam",
            )
            theirs = adam(lambda now, _: network.gradient(now, t, u), layers, None, steps, 1e-3, *constants)
        else:
            ours, what = trained.gradient[0], "The closed-form gradient differs from autograd's"
            theirs = network.gradient(layers, t, u)
        expected = to_vector(theirs)[0]
        gap = np.abs(to_vector(network.unflatten(ours, sizes))[0] - expected).max() / np.abs(expected).max()
        verdict: Verdict = "reproduced" if gap < 1e-12 else "contradicted"
        published = [number.text for number in scope.printed(self.constants or [])]
        reason = f"{what} by {show(gap, 1)} of the largest; round-off allows 1e-12."
        return Outcome(verdict, reason, published or None, gap, f"a difference of {show(gap, 1)}")


class Rerun(Check):
    """FFNN2HL, over `seeds` seeds for each of `widths`, gives results whose central 95% holds the paper's.

    `compare` takes the `printed` RMSEs, the model's "coefficients", or their "sums" r_i + A_ij.
    """

    trains: ClassVar[bool] = True
    compare: Literal["errors", "coefficients", "sums"] = "errors"
    printed: Numbers | None = None
    differences: Differences = "forward"
    widths: list[Width] = Field([7], min_length=1, max_length=10)
    seeds: int = Field(100, ge=40, le=1000)

    def smoothed(self, scope: Scope) -> tuple[Array, Array]:
        """Each network's states and loss curve."""
        from nnlv_ref.ffnn2hl import smooth

        t, u = training_data(scope)
        seeds = np.random.default_rng(scope.seed).integers(2**31, size=(len(self.widths), self.seeds))
        jobs = scope.watch(zip(seeds, self.widths), "Training networks", len(seeds))
        states, losses = zip(*(smooth(t, u, row, width) for row, width in jobs))
        return np.concatenate(states), np.concatenate(losses)

    def judge(self, scope: Scope) -> Outcome:
        t, u = training_data(scope)
        if (self.compare == "errors") != bool(self.printed):
            raise InputError('`printed` goes with compare = "errors", and with nothing else')

        def measure(coefficients: Array) -> Array:
            r, A = split(coefficients)
            if self.compare == "errors":
                return rmse(u, simulate(r, A, u[0], t).y)
            return flatten(r[..., None] + A if self.compare == "sums" else coefficients)

        if self.printed:
            printed = scope.printed(self.printed, u.shape[1])
        else:
            box = Box(lambda world: measure(world.coefficients()), scope)
            printed = [
                Printed(show(value), value, np.ptp(ends) / 2) for value, ends in zip(box.centre, box.extent)
            ]
        states, losses = scope.once(
            ("networks", scope.data, self.seeds, *self.widths), lambda: self.smoothed(scope)
        )
        coefficients = match_differences(t, states, self.differences)
        found, plain = measure(coefficients), measure(match_differences(t, u, self.differences))
        low, median, high = np.quantile(found, [0.025, 0.5, 0.975], axis=0, method="inverted_cdf")
        ranges, wanted = np.column_stack([low, high]), limits(printed)[0]
        inside, diverged = within(printed, ranges), simulate(*split(coefficients), u[0], t).diverged.mean()

        verdict: Verdict = "consistent" if inside.all() else "not_reproduced"
        reason = f"{inside.sum()} of {len(inside)} values lie in the central 95% of {len(found)} runs, of which {diverged:.1%} diverge."
        if self.compare == "coefficients" and len(loose := undetermined(u)):
            verdict = "not_checkable"
            reason = f"The data leave {len(loose)} of {len(wanted)} combinations undetermined, so seeds scatter them too widely to tell."
        elif inside.all() and np.isinf(high).any():
            verdict, reason = (
                "not_checkable",
                f"{diverged:.1%} of {len(found)} runs diverge, which leaves the range without an upper end.",
            )
        notes = [
            f"In the median run, the value furthest from the paper's is {show(np.median(np.abs(found - wanted).max(axis=1)), 2)} away.",
            f"With no network, the same differences of the data give {show(plain, 3)}: at most {show(np.abs(plain - wanted).max(), 2)} away.",
        ]
        evidence = {"range": ranges, "runs": len(found), "diverged": diverged, "without_network": plain}
        charts = [self.histograms(scope, found, wanted, plain), _loss_curves(losses)] if self.printed else []
        return Outcome(
            verdict,
            reason,
            [p.text for p in printed],
            median,
            f"median {show(median, 3)}",
            notes,
            evidence,
            charts,
        )

    def histograms(self, scope: Scope, found: Array, wanted: Array, plain: Array) -> Chart:
        panels = []
        for name, errors, printed, bare in zip(scope.species, found.T, wanted, plain):
            marks = np.append(np.quantile(errors, [0, 0.975], method="inverted_cdf"), [printed, bare])
            counts, edges = np.histogram(errors, np.histogram_bin_edges(marks[np.isfinite(marks)], 50))
            layers = [
                layer("bars", "reruns", edges, counts, colour=5),
                layer("rule", "printed", printed, colour=1),
                layer("rule", "no network", bare, colour="black", dashed=True),
            ]
            panels.append(
                panel(f"RMSE of {name} ({len(errors) - counts.sum()} runs lie further right)", "runs", layers)
            )
        caption = (
            f"The errors of {len(found)} reruns with {self.differences} differences, and the printed ones."
        )
        return chart("errors", caption, panels, 1.6)


def _loss_curves(losses: Array) -> Chart:
    from nnlv_ref.ffnn2hl import EPOCHS

    epochs = np.linspace(0, EPOCHS, losses.shape[1] + 1)[1:]
    layers = [
        layer("band", "central 95%", epochs, np.quantile(losses, [0.025, 0.975], axis=0), colour=0),
        layer("line", "median", epochs, np.median(losses, axis=0), colour=0),
    ]
    caption = f"Training loss of the {len(losses)} networks: half the summed squared error on z-scored data."
    return chart("loss", caption, [panel("epoch", "loss", layers, log="y")], 2.8)
