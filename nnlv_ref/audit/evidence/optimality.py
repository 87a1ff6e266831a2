"""Whether printed numbers minimise a loss. Optimisers stop at different digits, so the loss is judged."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import combinations

import numpy as np
from scipy.special import chdtri

from nnlv_ref.audit.evidence.causes import slips
from nnlv_ref.audit.evidence.kinds import CounterExample, Evidence, Sample, Suggestions, Undecided, Witness
from nnlv_ref.audit.evidence.question import ANOTHER_SIZE
from nnlv_ref.audit.quantities.trajectory_fits import TrajectoryFit
from nnlv_ref.audit.spec.printed import Digits, Printed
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
MOST_CONFIRMED = 3  # corrections, those that come nearest to the refit
MOST_ESTIMATES = 200
STANDS_OUT = 0.2  # the share of its distance from the refit that a correction may leave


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
            _, absorbed = self.fit.disturbances(self.best.parameters, self.digits)
            further = max(0.0, np.sqrt(further) - absorbed) ** 2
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

    def __str__(self) -> str:
        unit = "" if self.fit.noise is None else ", counting 1 for each series, as they share no parameter"
        opening = (
            f"A refit has loss {show(self.best.loss, 7)}{unit}. Within their rounding, the printed numbers"
        )
        if self.printed.loss > DIVERGES * self.fit.loss_of_constants:
            return f"{opening} give a trajectory that diverges."
        more = max(0, self.printed.loss / self.best.loss - 1)
        return (
            f"{opening} reach {show(self.printed.loss, 7)}: {100 * more:,.2f}% more,"
            f" against a tolerance of {show(100 * self.tolerance)}%."
        )


def optimality(contest: Contest, tolerance_is_stated: bool) -> Evidence:
    """The evidence that the printed numbers are the optimum."""
    if contest.best.loss > DIVERGES * contest.fit.loss_of_constants:
        return Undecided("The printed model diverges in our solver, and we found no better fit.")

    def is_near(contest: Contest) -> bool:
        stopped_early = contest.excess <= STOPPED_EARLY and contest.is_within_noise
        return contest.is_met or (stopped_early and not tolerance_is_stated)

    if not is_near(contest):
        if is_near(replace(contest, digits=contest.fit.problem.conventions.loosest_digits)):
            return Undecided(f"{contest} Cut digits could account for that.")
        return CounterExample(str(contest))
    if contest.is_too_weak:
        return Undecided(f"{contest} But the test is too weak: numbers of another sign or size fit as well.")
    if not contest.is_met:
        return Sample(f"{contest} An optimiser that stopped a little early would leave that.", True)
    needs_rounding = contest.printed.loss > contest.best.loss * (1 + contest.tolerance)
    return Witness(
        str(contest) + " The rounding of the data and of the start covers the rest." * needs_rounding
    )


@dataclass(frozen=True)
class _Correction:
    cause: str
    text: str
    numbers: Mapping[str, Printed]


def _corrections(contest: Contest) -> Iterator[_Correction]:
    fit = contest.fit
    model = fit.model
    printed = {name: fit.numbers[name] for name in fit.unknowns if name in model.numbers}
    for name, number in printed.items():
        for cause, right in slips(number):
            text = f"With {right.text} for {model.short(name)}, which is printed as {number.text}"
            yield _Correction(cause, text, {name: right})
    mirrored: dict[str, Printed] = {}
    for i, j in combinations(fit.problem.species, 2):
        pair = f"{model.name}.A[{i},{j}]", f"{model.name}.A[{j},{i}]"
        if set(pair) <= printed.keys():
            mirrored |= {pair[0]: printed[pair[1]], pair[1]: printed[pair[0]]}
    if mirrored:
        yield _Correction("matrix-transposed", "With the printed A transposed", mirrored)


def misprinted_estimates(contest: Contest) -> Suggestions:
    """The corrections under which the printed numbers are the optimum, where chance would not make them."""
    fit = contest.fit
    if len(fit.own) > MOST_ESTIMATES:
        return Suggestions()
    best = dict(zip(fit.unknowns, contest.best.parameters))

    def distance(numbers: Mapping[str, Printed]) -> float:
        """Beyond rounding, each number's in proportion to its size."""
        gaps = [
            max(0, abs(number.value - best[name]) - number.half) / (abs(number.value) + abs(best[name]))
            for name, number in numbers.items()
        ]
        return float(np.linalg.norm(gaps))

    as_printed = {fit.unknowns[k]: fit.numbers[fit.unknowns[k]] for k in fit.own}
    corrections = list(_corrections(contest))
    corrections.sort(key=lambda correction: distance(as_printed | dict(correction.numbers)))
    causes: dict[str, str] = {}
    for correction in corrections[:MOST_CONFIRMED]:
        if distance(as_printed | dict(correction.numbers)) > STANDS_OUT * distance(as_printed):
            break
        model = replace(fit.model, numbers={**fit.model.numbers, **correction.numbers})
        if replace(contest, fit=replace(fit, model=model)).is_met:
            causes.setdefault(correction.cause, f"{correction.text}, the printed numbers are the optimum.")
    return Suggestions(list(causes.items()), len(corrections))
