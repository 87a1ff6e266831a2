"""The evidence of a refit: on printed estimates, and on their standard errors, intervals and p-values.

Optimisers stop at different digits, so estimates are judged by their loss.
"""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import combinations, product

import numpy as np
from scipy.special import chdtri, stdtr, stdtrit

from nnlv_ref.audit.evidence import kinds
from nnlv_ref.audit.evidence.box import span
from nnlv_ref.audit.evidence.causes import slips
from nnlv_ref.audit.evidence.question import ANOTHER_SIZE, Question
from nnlv_ref.audit.quantities.regressions import degrees_of_freedom
from nnlv_ref.audit.quantities.trajectory_fits import TrajectoryFit
from nnlv_ref.audit.reasons import NotCheckableError, show, show_ranges
from nnlv_ref.audit.spec.printed import Digits, Printed
from nnlv_ref.support.arrays import Array
from nnlv_ref.support.least_squares import Minimum

USUAL_TOLERANCE = 0.01  # of the loss
STOPPED_EARLY = 0.05  # of the loss: where an optimiser may well stop
NO_DIFFERENCE = 1e-3  # the level at which a likelihood-ratio test tells the printed numbers from the optimum
PERFECT = 1e-12  # of the loss of constants: a perfect fit has no ratio
DIVERGES = 1e4  # times the loss of constants
PROBES = 24
MOST_CONFIRMED = 3  # corrections, those that come nearest to the refit
MOST_ESTIMATES = 200
STANDS_OUT = 0.2  # the share of its distance from the refit that a correction may leave
LEAST_NOISE = 1e-6  # of ours, where the data's rounding could be all of it
UNDETERMINED = 1e-6  # a singular value of the unit slopes that is lost in their own error
# How far another computation may move a standard error (by a factor) and an estimate (by so many errors):
OTHER_SOFTWARE = 1.02, 0.05
A_PRIOR = 2.0, 2.0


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
                return Minimum(guess, loss)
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
        least = show(self.best.loss, 7)
        opening = f"A refit has loss {least}{unit}. Within their rounding, the printed numbers"
        if self.printed.loss > DIVERGES * self.fit.loss_of_constants:
            return f"{opening} give a trajectory that diverges."
        more = max(0, self.printed.loss / self.best.loss - 1)
        return (
            f"{opening} reach {show(self.printed.loss, 7)}: {100 * more:,.2f}% more,"
            f" against a tolerance of {show(100 * self.tolerance)}%."
        )


def optimality(contest: Contest, tolerance_is_stated: bool) -> kinds.Evidence:
    """The evidence that the printed numbers are the optimum."""
    if contest.best.loss > DIVERGES * contest.fit.loss_of_constants:
        return kinds.Undecided("The printed model diverges in our solver, and we found no better fit.")

    def is_near(contest: Contest) -> bool:
        stopped_early = contest.excess <= STOPPED_EARLY and contest.is_within_noise
        return contest.is_met or (stopped_early and not tolerance_is_stated)

    if not is_near(contest):
        if is_near(replace(contest, digits=contest.fit.problem.conventions.loosest_digits)):
            return kinds.Undecided(f"{contest} Cut digits could account for that.")
        return kinds.CounterExample(str(contest))
    if contest.is_too_weak:
        weak = "But the test is too weak: numbers of another sign or size fit as well."
        return kinds.WeakWitness(f"{contest} {weak}")
    if not contest.is_met:
        return kinds.Sample(f"{contest} An optimiser that stopped a little early would leave that.", True)
    needs_rounding = contest.printed.loss > contest.best.loss * (1 + contest.tolerance)
    rest = " The rounding of the data and of the start covers the rest." if needs_rounding else ""
    return kinds.Witness(f"{contest}{rest}")


def _corrections(fit: TrajectoryFit) -> Iterator[tuple[str, str, dict[str, Printed]]]:
    """Each as its cause, its words, and the numbers that it changes."""
    model = fit.model
    printed = {name: fit.numbers[name] for name in fit.unknowns if name in model.numbers}
    for name, number in printed.items():
        for cause, right in slips(number):
            text = f"With {right.text} for {model.short(name)}, which is printed as {number.text}"
            yield cause, text, {name: right}
    mirrored: dict[str, Printed] = {}
    for i, j in combinations(fit.problem.species, 2):
        pair = f"{model.name}.A[{i},{j}]", f"{model.name}.A[{j},{i}]"
        if set(pair) <= printed.keys():
            mirrored |= {pair[0]: printed[pair[1]], pair[1]: printed[pair[0]]}
    if mirrored:
        yield "matrix-transposed", "With the printed A transposed", mirrored


def misprinted_estimates(contest: Contest) -> kinds.Suggestions:
    """The corrections under which the printed numbers are the optimum, where chance would not make them."""
    fit = contest.fit
    if len(fit.own) > MOST_ESTIMATES:
        return kinds.Suggestions()
    best = dict(zip(fit.unknowns, contest.best.parameters))

    def distance(numbers: Mapping[str, Printed]) -> float:
        """Beyond rounding, each number's in proportion to its size."""
        gaps = [
            max(0, abs(number.value - best[name]) - number.half) / (abs(number.value) + abs(best[name]))
            for name, number in numbers.items()
        ]
        return float(np.linalg.norm(gaps))

    as_printed = fit.in_print
    corrections = sorted(_corrections(fit), key=lambda correction: distance(as_printed | correction[-1]))
    causes: dict[str, str] = {}
    for cause, text, numbers in corrections[:MOST_CONFIRMED]:
        if distance(as_printed | numbers) > STANDS_OUT * distance(as_printed):
            break
        model = replace(fit.model, numbers={**fit.model.numbers, **numbers})
        if replace(contest, fit=TrajectoryFit(fit.problem, model, fit.fixed, fit.noise)).is_met:
            causes.setdefault(cause, f"{text}, the printed numbers are the optimum.")
    return kinds.Suggestions(list(causes.items()), len(corrections))


@dataclass(frozen=True)
class Estimates:
    """A fit's estimates and then each species' noise, their standard errors, and their degrees of freedom."""

    values: Array
    errors: Array
    spare: Array

    def intervals(self, level: float) -> Array:
        reach = stdtrit(self.spare, (1 + level) / 2) * self.errors
        return np.column_stack([self.values - reach, self.values + reach])

    @property
    def p_values(self) -> Array:
        return 2 * stdtr(self.spare, -np.abs(self.values / self.errors))


def estimates(fit: TrajectoryFit, best: Array) -> Estimates:
    """From the fit linearised at its optimum, with the residual variance that the conventions give."""
    conventions = fit.problem.conventions
    slopes = fit.slopes(best)
    sizes = np.linalg.norm(slopes, axis=0)
    if not sizes.all() or np.linalg.matrix_rank(slopes / sizes, UNDETERMINED) < len(sizes):
        raise NotCheckableError("The data do not determine every estimate, so there are no standard errors.")
    influence = np.linalg.pinv(slopes / sizes) / sizes[:, None]
    of_species = fit.of_species
    squares = fit.residuals(best[None])[0] ** 2 @ of_species
    counts = of_species.sum(axis=0) + len(fit.runs) * (conventions.get("start_row") == "scored")
    if conventions["variance"] == "by-series":
        spare = counts - (slopes * influence.T).sum(axis=1) @ of_species  # each series' share of the unknowns
        variances = squares / spare
        freedom = spare[(influence**2 @ of_species).argmax(axis=1)]
    else:
        spare = counts * (1 - len(best) / counts.sum()) if conventions["variance"] == "pooled" else counts
        variances = np.full(len(spare), squares.sum() / spare.sum())
        freedom = np.full(len(best), spare.sum())
    errors = np.sqrt(influence**2 @ variances[fit.species_of_residuals])
    noise = fit.scales * np.sqrt(squares / spare)
    return Estimates(
        np.append(best, noise),
        np.append(errors, noise / np.sqrt(2 * spare)),
        degrees_of_freedom(fit.problem, np.append(freedom, spare)),
    )


def uncertainty(
    question: Question, read: Callable[[Estimates], Array], contest: Contest, posterior: bool
) -> kinds.Evidence:
    """Whether what `read` takes from the refit's estimates gives the printed numbers."""
    fit = contest.fit
    ours = estimates(fit, contest.best.parameters)
    rounded = question.target(contest.digits)
    if not posterior and rounded.met(read(ours)):
        return kinds.Witness("A refit gives the printed digits.")

    def ranges(factor: float, shift: float) -> Array:
        """Over the extremes of what another computation may report."""
        towards_zero = (-ours.values / ours.errors).clip(-shift, shift)
        extremes = product((1 / factor, factor), (-shift, shift, towards_zero))
        others = [Estimates(ours.values + k * ours.errors, f * ours.errors, ours.spare) for f, k in extremes]
        return span(np.array([read(other) for other in others]))

    factor, shift = A_PRIOR if posterior else OTHER_SOFTWARE
    usual = ranges(factor, shift)
    allowing = "a prior" if posterior else "other software"
    reason = f"A likelihood fit, allowing for {allowing}, gives {show_ranges(usual, 3)}."
    details = {"range": usual}
    if rounded.overlaps(usual).all():
        return kinds.Sample(f"{reason} The printed numbers lie inside.", True, details=details)
    moved, absorbed = fit.disturbances(contest.best.parameters, contest.digits) / np.sqrt(contest.best.loss)
    least_noise = max(1 - moved, LEAST_NOISE)
    widest = ranges(factor / least_noise, shift + absorbed * fit.observations**0.5)
    if question.target(fit.problem.conventions.loosest_digits).overlaps(widest).all():
        weak = "The test is too weak: the rounding of the inputs could account for the rest."
        return kinds.Undecided(f"{reason} {weak}", details=details)
    return kinds.Sample(f"{reason} A printed number lies outside.", False, details=details)
