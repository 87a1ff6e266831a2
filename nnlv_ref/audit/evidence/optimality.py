"""Whether printed numbers minimise a loss. Optimisers stop at different digits, so the loss is judged."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from scipy.special import chdtri

from nnlv_ref.audit.dynamics.solvers import ACCURATE
from nnlv_ref.audit.errors import NotCheckableError
from nnlv_ref.audit.evidence.kinds import CounterExample, Evidence, Sample, Undecided, Witness
from nnlv_ref.audit.evidence.other_solvers import other_solvers
from nnlv_ref.audit.evidence.question import ANOTHER_SIZE
from nnlv_ref.audit.quantities.trajectory_fits import TrajectoryFit
from nnlv_ref.audit.spec.printed import Digits
from nnlv_ref.audit.study import Study
from nnlv_ref.audit.words import show
from nnlv_ref.support.arrays import Array
from nnlv_ref.support.least_squares import Minimum

USUAL_TOLERANCE = 0.01  # of the loss
STOPPED_EARLY = 0.05  # of the loss: where an optimiser may well stop
NO_DIFFERENCE = 1e-3  # the level at which a likelihood-ratio test tells the printed numbers from the optimum
PERFECT = 1e-12  # of the loss of constants: a perfect fit has no ratio
POOR = 0.3  # of the loss of constants: an optimum that another start may beat
DIVERGES = 1e4  # times the loss of constants
PROBES = 24
SOLVERS_TRIED = 2


def refit(fit: TrajectoryFit, other_start: Callable[[], Array] | None = None) -> Minimum:
    """The minimum nearest to the printed numbers; and if that fits poorly, the better of it and another."""
    found = fit.minimum(fit.printed)
    if other_start is None or found.loss <= POOR * fit.loss_of_constants:
        return found
    return min(found, fit.minimum(other_start()), key=lambda minimum: minimum.loss)


@dataclass(frozen=True, eq=False)
class Contest:
    """The printed numbers at their best within rounding, against the `best` that a refit finds."""

    fit: TrajectoryFit
    digits: Digits
    error: float  # of rebuilt data
    tolerance: float
    best: Minimum

    @cached_property
    def printed(self) -> Minimum:
        fit = self.fit
        limits = fit.limits(self.digits)
        known = np.isfinite(limits[0])
        limits = np.where(known, limits, [[0.0], [np.inf]])
        nearest = self.best.parameters.clip(*limits)
        guesses = [np.where(known, fit.printed, nearest), nearest]
        for guess in guesses:
            if (loss := fit.loss(guess)) <= self.best.loss * (1 + self.tolerance):
                return Minimum(guess, loss, True)
        shares = np.random.default_rng(0).random((PROBES, len(nearest)))
        points = np.vstack([*guesses, np.where(known, limits[0] + shares * np.ptp(limits, axis=0), nearest)])
        return fit.minimum(points[(fit.residuals(points) ** 2).sum(axis=1).argmin()], limits)

    def improved(self) -> "Contest":
        """A refit that the printed numbers beat stopped in a poorer basin, so it restarts from them."""
        if self.printed.loss >= self.best.loss * (1 - self.tolerance):
            return self
        return replace(self, best=self.fit.minimum(self.printed.parameters))

    @cached_property
    def excess(self) -> float:
        """The printed numbers' further loss, relative to the refit's, beyond what rounded data explain."""
        least = self.best.loss + PERFECT * self.fit.loss_of_constants
        further = max(0.0, self.printed.loss - self.best.loss)
        if further > self.tolerance * least:
            slack = self.fit.slack(self.best.parameters, self.digits, self.error)
            further = max(0.0, np.sqrt(further) - np.sqrt(slack)) ** 2
        return further / least

    @property
    def is_met(self) -> bool:
        return self.excess <= self.tolerance

    @property
    def is_within_noise(self) -> bool:
        """Whether the data cannot tell the printed numbers from the optimum."""
        statistic = self.fit.observations * np.log1p(self.excess)
        return bool(statistic < chdtri(len(self.fit.printed), NO_DIFFERENCE))

    @property
    def is_too_weak(self) -> bool:
        """Whether numbers of another sign or size fit as well."""
        ratios = self.best.parameters / self.printed.parameters
        return not ((ratios > 1 / ANOTHER_SIZE) & (ratios < ANOTHER_SIZE)).all()

    def under_other_solvers(self) -> list["Contest"]:
        """Under the solvers for which the printed numbers are nearest to an optimum, if that is open."""
        coarse, fine = other_solvers(self.fit.dependencies)
        improvable = {}
        for solver in coarse + fine:
            other = self.fit.under(replace(self.fit.problem, solver=solver))
            if solver.has_fixed_steps or solver == ACCURATE:
                with suppress(NotCheckableError):
                    estimate = other.with_its_best_start(self.printed.parameters)
                    if other.loss(estimate) < self.fit.loss_of_constants:
                        improvable[other] = other.improvable(estimate)
        nearest = sorted(improvable, key=improvable.__getitem__)[:SOLVERS_TRIED]
        return [replace(self, fit=other, best=refit(other)).improved() for other in nearest]

    def __str__(self) -> str:
        opening = f"A refit has loss {show(self.best.loss, 7)}. Within their rounding, the printed numbers"
        if self.printed.loss > DIVERGES * self.fit.loss_of_constants:
            return f"{opening} give a trajectory that diverges."
        more = max(0, self.printed.loss / self.best.loss - 1)
        return (
            f"{opening} reach {show(self.printed.loss, 7)}: {100 * more:,.2f}% more,"
            f" against a tolerance of {show(100 * self.tolerance)}%."
        )


def optimality(contest: Contest, study: Study, tolerance_is_stated: bool) -> Evidence:
    """The evidence that the printed numbers are the optimum."""
    if contest.best.loss > DIVERGES * contest.fit.loss_of_constants:
        return Undecided("The printed model diverges in our solver, and we found no better fit.")
    if contest.is_met:
        return _met(contest)
    loosest = replace(contest, digits=study.loosest_digits)
    if loosest.is_met and not loosest.is_too_weak:
        return Witness(f"{contest} With digits cut instead of rounded, they come within it.", "truncated")
    others = loosest.under_other_solvers()
    for other in others:
        if other.is_met and not other.is_too_weak:
            solver = other.fit.problem.solver
            reason = f"{contest} The spec leaves the solver open, and with {solver} they come within it."
            return Sample(reason, True)
    # A solver that fits worse has more noise for an excess to hide in.
    plausible = [other for other in others if other.is_met or other.printed.loss < loosest.printed.loss]
    closest = min([loosest, *plausible], key=lambda other: other.excess)
    may_have_stopped_there = closest.is_within_noise and not tolerance_is_stated
    if not (closest.is_met or may_have_stopped_there):
        return CounterExample(str(contest))
    if closest.printed.loss <= (1 + STOPPED_EARLY) * closest.best.loss and not closest.is_too_weak:
        return Sample(f"{contest} An optimiser that stopped a little early would leave that.", True)
    return Undecided(f"{contest} The data cannot tell the two apart, so an optimiser may have stopped there.")


def _met(contest: Contest) -> Evidence:
    reason = str(contest)
    if contest.printed.loss > contest.best.loss * (1 + contest.tolerance):
        reason += " The rounding of the data and of the start covers the rest."
    if contest.is_too_weak:
        return Undecided(f"{reason} But the test is too weak: numbers of another sign or size fit as well.")
    return Witness(reason)
