"""The check of an iterative fit, judged by its loss: optimisers stop at different digits."""

from typing import Literal

import numpy as np
from pydantic import Field

from nnlv_ref.arrays import Array, as_series
from nnlv_ref.audit.checks.base import Check
from nnlv_ref.audit.checks.regression import solve
from nnlv_ref.audit.judging import on_data
from nnlv_ref.audit.rounding import Box
from nnlv_ref.audit.scope import Scope
from nnlv_ref.audit.verdicts import SEARCHED, NotCheckableError, Outcome, show
from nnlv_ref.audit.vocabulary import equations, free
from nnlv_ref.audit.world import World, complete, flatten
from nnlv_ref.estimators import regress
from nnlv_ref.model import simulate, split
from nnlv_ref.runge_kutta import Trajectory
from nnlv_ref.shooting import Minimum, minimise, misfit


class Refit(Check):
    """The model's printed numbers minimise its trajectory's squared misfit, within `tolerance` of the loss.

    The trajectory starts from the "first" row, from the "printed" start, or from one that is "fitted" too.
    """

    start: Literal["first", "fitted", "printed"] = "first"
    loss: Literal["plain", "log"] = "plain"
    rows: str = "train"
    tolerance: float = Field(default=0.01, ge=0, le=0.5)

    def judge(self, scope: Scope) -> Outcome:
        model = Box(lambda world: flatten(world.coefficients()), scope)
        if not model.inputs:
            raise NotCheckableError("The model has no printed number to refit.")
        readings, p = scope.dataset().readings, len(model.inputs)
        fits = [self.refit(model, World(scope, k)) for k in range(len(readings))]
        (excess, printed, best), series = min(zip(fits, readings), key=lambda pair: pair[0][0])
        found = best.parameters[:p]
        reason = f"A refit gives {show(found)}, with loss {show(best.loss, 7)}."
        reason += " Within their rounding, the printed numbers "
        if np.isinf(excess):
            reason += "give a trajectory that diverges."
        else:
            reason += f"reach {show(printed.loss, 7)}: {show(100 * excess, 2)}% more, against a declared"
            reason += f" tolerance of {show(100 * self.tolerance)}% ({SEARCHED})."
        notes = [f"The fitted start is ({show(best.parameters[p:])})."] * (self.start == "fitted")
        notes += [f"The closest reading of the data: {series.name}."] * (len(readings) > 1)
        inputs = model.settings((printed.parameters[:p] - model.printed) / model.room)
        evidence = {"basis": SEARCHED, "loss": best.loss, "excess": excess, "inputs": inputs}
        published = [number.text for number in model.inputs.values()]
        verdict = on_data(scope, excess <= self.tolerance)
        return Outcome(verdict, reason, published, found, show(found), notes, evidence)

    def refit(self, model: Box, world: World) -> tuple[float, Minimum, Minimum]:
        """The best that the printed numbers can do, the best fit, and first the one's relative excess."""
        scope, rows, log = world.scope, world.series.rows(self.rows), self.loss == "log"
        t, u = as_series(world.series.t[rows], world.series.u[rows], rows=3, gaps=True)
        (u0, slack), p, n = self.starting_state(world, u), len(model.inputs), u.shape[1]
        loose, step = slack > 0, world.step(scope.model_name())
        if not (u > 0).any():
            raise NotCheckableError("These rows hold no positive value.")

        def run(z: Array) -> Trajectory:
            """z holds the printed parameters, and then any starting values that may move."""
            start = np.tile(u0, (*z.shape[:-1], 1))
            start[..., loose] = z[..., p:] if z.shape[-1] > p else u0[loose]
            return simulate(*split(model.at(z[..., :p]).reshape(*z.shape[:-1], n, n + 1)), start, t, step)

        def residuals(z: Array) -> Array:
            return misfit(u, run(z).y, log)

        centre, room = np.append(model.printed, u0[loose]), np.append(model.room, slack[loose])
        printed = minimise(residuals, centre, 100, (centre - room, centre + room))
        # A second start, in case the printed numbers sit in a poor local minimum.
        linear = regress(*equations(world, "log-integral", self.rows), free(world))[0]
        second = np.append(solve(model.at, flatten(linear), model.printed), u0[loose])
        moving = len(centre) if self.start == "fitted" else p
        fits = [minimise(residuals, guess[:moving], 100) for guess in (printed.parameters, second)]
        best = min(fits, key=lambda found: found.loss)
        floor = 1e-12 * (u.size if log else np.nansum(u**2))  # a perfect fit has no ratio
        excess = max(0.0, (printed.loss - best.loss) / (best.loss + floor))
        return np.inf if run(printed.parameters).diverged else excess, printed, best

    def starting_state(self, world: World, u: Array) -> tuple[Array, Array]:
        """The start, and how far each entry may move when the printed numbers get their best chance."""
        if self.start == "printed":
            box = Box(World.printed_start, world.scope)
            return box.centre, np.abs(box.extent - box.centre[:, None]).min(axis=1)
        if self.start == "fitted":
            first = np.nan_to_num(u[(u > 0).argmax(axis=0), range(u.shape[1])])
            return first, np.where(first > 0, np.inf, 0)
        half = world.series.half
        return complete(u[0]), np.zeros(u.shape[1]) if half is None else half * (u[0] > 0)
