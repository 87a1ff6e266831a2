"""A fit's standard errors, intervals and p-values, against printed ones. Software differs in all three."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from itertools import product

import numpy as np
from scipy.special import ndtr, ndtri, stdtr, stdtrit

from nnlv_ref.audit.errors import NotCheckableError
from nnlv_ref.audit.evidence.kinds import Evidence, Sample, Undecided, Witness
from nnlv_ref.audit.evidence.optimality import Contest
from nnlv_ref.audit.evidence.targets import Target, span
from nnlv_ref.audit.quantities.trajectory_fits import TrajectoryFit
from nnlv_ref.audit.words import show_ranges
from nnlv_ref.support.arrays import Array
from nnlv_ref.support.least_squares import Minimum

LEAST_NOISE = 1e-6  # of ours, where the data's rounding could be all of it
UNDETERMINED = 1e-6  # a singular value of the unit slopes that is lost in their own error


@dataclass(frozen=True)
class Inference:
    """Estimates and their standard errors, with t on `spare` degrees of freedom or else the normal."""

    estimates: Array
    errors: Array
    spare: int | None

    def interval(self, k: int, level: float) -> list[float]:
        tail = (1 + level) / 2
        quantile = stdtrit(self.spare, tail) if self.spare else ndtri(tail)
        return list(self.estimates[k] + quantile * self.errors[k] * np.array([-1, 1]))

    def p_value(self, k: int) -> float:
        score = -abs(self.estimates[k] / self.errors[k])
        return float(2 * (stdtr(self.spare, score) if self.spare else ndtr(score)))


@dataclass(frozen=True)
class Leeway:
    """How far another computation may move a standard error (a factor) and an estimate (in errors)."""

    factor: float
    shift: float

    def beyond(self, other: "Leeway") -> "Leeway":
        return Leeway(self.factor * other.factor, self.shift + other.shift)

    def around(self, way: Inference) -> Iterator[Inference]:
        """The extremes of what that computation may report."""
        towards_zero = (-way.estimates / way.errors).clip(-self.shift, self.shift)
        shifts = (-self.shift, 0.0, self.shift, towards_zero)
        for factor, shift in product((1 / self.factor, self.factor), shifts):
            yield Inference(way.estimates + shift * way.errors, factor * way.errors, way.spare)


# For a likelihood fit and for a posterior: where another's numbers are likely to lie, and where they can.
LIKELIHOOD = Leeway(1.03, 0.05), Leeway(1.3, 0.5)
POSTERIOR = Leeway(1.5, 1.0), Leeway(2.5, 3.0)


def inferences(fit: TrajectoryFit, best: Minimum) -> list[Inference]:
    """As least squares reports them, and as maximum likelihood does."""
    slopes = fit.slopes(best.parameters)
    sizes = np.linalg.norm(slopes, axis=0)
    spare = fit.observations - len(sizes)
    if spare < 1 or not sizes.all() or np.linalg.matrix_rank(slopes / sizes, UNDETERMINED) < len(sizes):
        raise NotCheckableError("The data do not determine every estimate, so there are no standard errors.")
    unit_errors = np.linalg.norm(np.linalg.pinv(slopes / sizes), axis=1) / sizes
    unbiased = unit_errors * np.sqrt(best.loss / spare)
    return [
        Inference(best.parameters, unbiased, spare),
        Inference(best.parameters, unbiased, None),
        Inference(best.parameters, unit_errors * np.sqrt(best.loss / fit.observations), None),
    ]


def data_leeway(contest: Contest) -> Leeway:
    """What follows from the authors' having had other digits in their data, start and fixed numbers."""
    fit = contest.fit
    best = contest.best
    spread = np.sqrt(best.loss)
    share = fit.disturbance(best.parameters, contest.digits, contest.error) / spread
    absorbed = np.sqrt(fit.slack(best.parameters, contest.digits, contest.error) * fit.observations) / spread
    return Leeway(1 / max(1 - share, LEAST_NOISE), absorbed)


def with_noise(way: Inference, fit: TrajectoryFit) -> Inference:
    """The inference with each species' residual standard deviation after its estimates."""
    species = fit.species_of_residuals
    squares = np.bincount(species, fit.residuals(way.estimates[None])[0] ** 2, len(fit.scales))
    spare = np.bincount(species, minlength=len(fit.scales)) * (way.spare or len(species)) / len(species)
    noise = fit.scales * np.sqrt(squares / spare)
    errors = noise / np.sqrt(2 * spare)
    return Inference(np.append(way.estimates, noise), np.append(way.errors, errors), way.spare)


def uncertainty(
    read: Callable[[Inference], Array],
    ways: Sequence[Inference],
    targets: Sequence[Target],
    posterior: bool,
    of_data: Leeway,
) -> Evidence:
    """Whether what `read` takes from an inference meets the targets: rounded, and at its loosest."""
    rounded, loosest = targets
    if not posterior and any(rounded.met(read(way)) for way in ways):
        return Witness("A refit gives the printed digits.")

    def ranges(leeway: Leeway) -> Array:
        return span(np.array([read(other) for way in ways for other in leeway.around(way)]))

    usual, furthest = POSTERIOR if posterior else LIKELIHOOD
    likely = ranges(usual)
    possible = ranges(furthest.beyond(of_data))
    allowing = "a prior" if posterior else "other software"
    reason = f"A likelihood fit, allowing for {allowing}, gives {show_ranges(likely, 3)}."
    details = {"range": likely, "runs": len(ways)}
    if rounded.overlaps(likely).all():
        return Sample(f"{reason} The printed numbers lie inside.", True, details=details)
    if loosest.overlaps(possible).all():
        return Undecided(
            f"{reason} A printed number lies outside, but too near to rule out.", details=details
        )
    return Sample(f"{reason} A printed number lies far outside.", False, details=details)
