"""The check of an iterative fit, judged by its loss: optimisers stop at different digits."""

from dataclasses import replace
from typing import Literal

import numpy as np
from pydantic import Field
from scipy.optimize import least_squares

from nnlv_ref.arrays import Array
from nnlv_ref.audit.checks.base import Check
from nnlv_ref.audit.rounding import Box
from nnlv_ref.audit.scope import Scope
from nnlv_ref.audit.verdicts import SEARCHED, NotCheckableError, Outcome, Verdict, show
from nnlv_ref.audit.vocabulary import equations, free
from nnlv_ref.audit.world import World, complete, flatten
from nnlv_ref.estimators import regress
from nnlv_ref.model import simulate, split
from nnlv_ref.shooting import minimise, misfit


class Refit(Check):
    """The model's printed numbers minimise the squared misfit of its trajectory, to within `tolerance` of the loss.

    The trajectory starts from the "first" row, from the "printed" start, or from one that is "fitted" too.
    """

    start: Literal["first", "fitted", "printed"] = "first"
    loss: Literal["plain", "log"] = "plain"
    rows: str = "train"
    tolerance: float = Field(1e-3, ge=0, le=0.5)

    def judge(self, scope: Scope) -> Outcome:
        readings = scope.dataset().readings
        outcomes = [(self.refit(World(scope, k)), series.name) for k, series in enumerate(readings)]
        outcome, name = min(outcomes, key=lambda pair: pair[0].evidence["excess"])
        return (
            replace(outcome, notes=[*outcome.notes, f"The closest reading of the data: {name}."])
            if readings[1:]
            else outcome
        )

    def refit(self, world: World) -> Outcome:
        scope, rows, n = world.scope, world.series.rows(self.rows), len(world.scope.species)
        t, u, step = world.series.t[rows], world.series.u[rows], world.step(scope.model_name())
        model = Box(lambda moved: flatten(moved.coefficients()), scope)
        if not model.inputs:
            raise NotCheckableError("The model has no printed number to refit.")
        values, half = np.array([[number.value, number.half] for number in model.inputs.values()]).T
        p, (u0, slack) = len(values), self.starting_state(world, u)
        loose = slack > 0

        def coefficients(z: Array) -> Array:
            return model(((z[..., :p] - values) / half).reshape(-1, p)).reshape(*z.shape[:-1], n, n + 1)

        def residuals(z: Array) -> Array:
            """z holds the printed parameters, and then any starting values that may move."""
            start = np.broadcast_to(u0, (*z.shape[:-1], n)).copy()
            start[..., loose] = z[..., p:] if z.shape[-1] > p else u0[loose]
            return misfit(u, simulate(*split(coefficients(z)), start, t, step).y, self.loss == "log")

        printed, room = np.append(values, u0[loose]), np.append(half, slack[loose])
        allowed = least_squares(
            residuals, printed, bounds=(printed - room, printed + room), x_scale="jac", max_nfev=100
        )
        linear = regress(*equations(World(scope, world.reading), "log-integral", self.rows), free(world))[0]
        second = minimise(lambda z: flatten(coefficients(z) - linear), values).parameters
        moving = len(printed) if self.start == "fitted" else p
        guesses = allowed.x[:moving], np.append(second, u0[loose])[:moving]
        best = min((minimise(residuals, guess) for guess in guesses), key=lambda found: found.loss)
        floor = 1e-12 * np.sum(
            misfit(u, np.ones_like(u), self.loss == "log") ** 2
        )  # a perfect fit has no ratio
        excess = max(0.0, (2 * allowed.cost - best.loss) / (best.loss + floor))
        if simulate(*split(coefficients(allowed.x)), u0, t, step).diverged:
            excess = np.inf

        fits, rebuilt = excess <= self.tolerance, scope.dataset().status == "rebuilt"
        verdicts: tuple[Verdict, Verdict] = (
            ("not_reproduced", "consistent") if rebuilt else ("contradicted", "reproduced")
        )
        reason = f"A refit gives {show(best.parameters[:p])}, with loss {show(best.loss, 7)}. Within their rounding the printed numbers"
        reason += (
            " give a trajectory that diverges."
            if np.isinf(excess)
            else (
                f" reach {show(2 * allowed.cost, 7)}: {show(100 * excess, 2)}% more, against a declared tolerance of {show(100 * self.tolerance)}%."
            )
        )
        notes = [f"The fitted start is ({show(best.parameters[p:])})."] if self.start == "fitted" else []
        inputs = model.settings((allowed.x[:p] - values) / half)
        evidence = {"basis": SEARCHED, "loss": best.loss, "excess": excess, "inputs": inputs}
        published = [number.text for number in model.inputs.values()]
        return Outcome(
            verdicts[bool(fits)],
            reason,
            published,
            best.parameters[:p],
            show(best.parameters[:p]),
            notes,
            evidence,
        )

    def starting_state(self, world: World, u: Array) -> tuple[Array, Array]:
        """The start, and how far each entry may move while the printed numbers are given their best chance."""
        if self.start == "printed":
            box = Box(World.printed_start, world.scope)
            return box.centre, np.abs(box.extent - box.centre[:, None]).min(axis=1)
        if self.start == "fitted":
            usable = np.where(u > 0, u, np.nan)
            first = usable[np.isfinite(usable).argmax(axis=0), range(u.shape[1])]
            return np.nan_to_num(first), np.where(np.isnan(first), 0, np.inf)
        half = world.series.half
        return complete(u[0]), np.zeros(u.shape[1]) if half is None else half * (u[0] > 0)
