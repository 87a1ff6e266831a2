"""A fit's standard errors, intervals and p-values, against printed ones. Software differs in all three."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from itertools import product

import numpy as np
from scipy.special import stdtr, stdtrit

from nnlv_ref.audit.errors import NotCheckableError
from nnlv_ref.audit.evidence.kinds import Evidence, Sample, Undecided, Witness
from nnlv_ref.audit.evidence.optimality import Contest
from nnlv_ref.audit.evidence.question import Question
from nnlv_ref.audit.evidence.targets import span
from nnlv_ref.audit.quantities.regressions import degrees_of_freedom
from nnlv_ref.audit.quantities.trajectory_fits import TrajectoryFit
from nnlv_ref.audit.words import show_ranges
from nnlv_ref.support.arrays import Array

LEAST_NOISE = 1e-6  # of ours, where the data's rounding could be all of it
UNDETERMINED = 1e-6  # a singular value of the unit slopes that is lost in their own error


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


@dataclass(frozen=True)
class Leeway:
    """How far another computation may move a standard error (a factor) and an estimate (in errors)."""

    factor: float
    shift: float

    def around(self, ours: Estimates) -> Iterator[Estimates]:
        """The extremes of what that computation may report."""
        towards_zero = (-ours.values / ours.errors).clip(-self.shift, self.shift)
        for factor, shift in product((1 / self.factor, self.factor), (-self.shift, self.shift, towards_zero)):
            yield replace(ours, values=ours.values + shift * ours.errors, errors=factor * ours.errors)


OTHER_SOFTWARE = Leeway(1.02, 0.05)
A_PRIOR = Leeway(2.0, 2.0)


def estimates(fit: TrajectoryFit, best: Array) -> Estimates:
    """From the fit linearised at its optimum, with the residual variance that the conventions give."""
    conventions = fit.problem.conventions
    slopes = fit.slopes(best)
    sizes = np.linalg.norm(slopes, axis=0)
    if not sizes.all() or np.linalg.matrix_rank(slopes / sizes, UNDETERMINED) < len(sizes):
        raise NotCheckableError("The data do not determine every estimate, so there are no standard errors.")
    influence = np.linalg.pinv(slopes / sizes) / sizes[:, None]
    of_species = fit.species_of_residuals[:, None] == np.arange(len(fit.scales))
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
) -> Evidence:
    """Whether what `read` takes from the refit's estimates gives the printed numbers."""
    fit = contest.fit
    ours = estimates(fit, contest.best.parameters)
    rounded = question.target(contest.digits)
    if not posterior and rounded.met(read(ours)):
        return Witness("A refit gives the printed digits.")

    def ranges(leeway: Leeway) -> Array:
        return span(np.array([read(other) for other in leeway.around(ours)]))

    usual = A_PRIOR if posterior else OTHER_SOFTWARE
    allowing = "a prior" if posterior else "other software"
    reason = f"A likelihood fit, allowing for {allowing}, gives {show_ranges(ranges(usual), 3)}."
    details = {"range": ranges(usual)}
    if rounded.overlaps(ranges(usual)).all():
        return Sample(f"{reason} The printed numbers lie inside.", True, details=details)
    moved, absorbed = fit.disturbances(contest.best.parameters, contest.digits) / np.sqrt(contest.best.loss)
    widest = Leeway(
        usual.factor / max(1 - moved, LEAST_NOISE), usual.shift + absorbed * fit.observations**0.5
    )
    if question.target(fit.problem.conventions.loosest_digits).overlaps(ranges(widest)).all():
        weak = "The test is too weak: the rounding of the inputs could account for the rest."
        return Undecided(f"{reason} {weak}", details=details)
    return Sample(f"{reason} A printed number lies outside.", False, details=details)
