"""Whether the coefficients from an optimiser or a search are good enough, by the loss or du/dt they give."""

from collections.abc import Mapping

import numpy as np

from nnlv_ref.guard.cases.case import LARGE, TINY, Case
from nnlv_ref.guard.expected import expected
from nnlv_ref.guard.oracle import Implementation
from nnlv_ref.guard.oracle.operations import with_ones
from nnlv_ref.guard.protocol import Parts
from nnlv_ref.model import join
from nnlv_ref.support.arrays import Array

NEAR = 1e-3  # of du/dt: the loss is then within a millionth of its range of the least
_FLAT = 1e-4  # a gradient of the loss at which optimisers stop: ten times SciPy's default
_ROUND_OFF = 100 * float(np.finfo(float).eps)


def fitted(code: Implementation, fit: Parts, states: Array) -> Array:
    """The du/dt that coefficients give at each row."""
    return code["rhs"](fit["r"][:, None], fit["A"], states.T).T


def gap(code: Implementation, found: Parts, best: Parts, states: Array, du: Array) -> float:
    """How far a fit's du/dt is from the best fit's, beyond its own round-off, as a share of `du`.

    The loss is quadratic, so its excess over the least is the square of that distance.
    """
    distance = np.linalg.norm(fitted(code, found, states) - fitted(code, best, states))
    terms = np.abs(states) * (np.abs(best["r"]) + np.abs(states) @ np.abs(best["A"]).T)
    return float(max(distance - _ROUND_OFF * np.linalg.norm(terms), 0) / np.linalg.norm(du))


def improves_on_zero(code: Implementation, fit: Parts, u: Array, du: Array) -> bool:
    """Whether a fit's loss is no more than that of r = A = 0, where an optimiser starts."""
    return bool(np.linalg.norm(fitted(code, fit, u) - du) <= np.linalg.norm(du))


def stopped_early(case: Case, code: Implementation, found: Parts, states: Array, du: Array) -> bool:
    """Whether a sound optimiser could stop here: on its way down from 0, on a flat or badly scaled loss."""
    residuals = fitted(code, found, states) - du
    gradient = 2 * (residuals * states).T @ with_ones(states)
    flat = np.abs(gradient).max() <= _FLAT or bool(case.traits & {TINY, LARGE})
    return flat and improves_on_zero(code, found, states, du)


# One training is noisy: the telecom paper's method ends up to 8% off in du/dt. So only the first limit holds
# for a single answer, and the others for the mean of all the answers.
COEFFICIENT_ERROR = 0.1
SCATTER = 0.07
_GAIN = (-0.032, 0.02)  # a network that is not fully trained flattens its slopes
_SPECIES_GAIN = (-0.045, 0.045)
_ROWS_EARLY = (-0.85, 0.85)  # forward differences are half a row early
EXCESS_LOSS = 0.01


def distance(found: Parts, target: Parts) -> float:
    """The relative Frobenius distance between two sets of coefficients."""
    ours = join(target["r"], target["A"])
    return float(np.linalg.norm(join(found["r"], found["A"]) - ours) / np.linalg.norm(ours))


def slopes(case: Case, fit: Parts) -> Array:
    """The du/dt that coefficients give at the data, in one vector. The right one has length 1."""
    u = case.args["u"]
    sizes = np.linalg.norm(fitted(case.oracle, expected(case), u), axis=0)
    return (fitted(case.oracle, fit, u) / sizes / np.sqrt(u.shape[1])).ravel()


def _slope_errors(case: Case, fit: Parts) -> list[tuple[float, tuple[float, float], str]]:
    """Each measure of a fit's error in du/dt, with its limits and its words.

    Least squares splits the error into a shift in time, a gain, and the scatter that is left.
    """
    u = case.args["u"]
    given, right = slopes(case, fit), slopes(case, expected(case))
    tangents = np.gradient(u, case.args["t"], axis=0, edge_order=2)
    half_early = case.oracle["fit_gradient"](u, tangents + np.gradient(tangents, axis=0) / 2)
    biases = np.column_stack([2 * (slopes(case, half_early) - right), right])
    rows, gain = np.linalg.lstsq(biases, given - right)[0]
    scatter = np.linalg.norm(given - right - biases @ [rows, gain])
    gains = (given * right).reshape(u.shape).sum(axis=0) / (right**2).reshape(u.shape).sum(axis=0) - 1
    return [
        (float(scatter), (0, SCATTER), "the scatter of du/dt about the truth is {:.3f} of its size"),
        (gain, _GAIN, "the relative error in the size of du/dt is {:+.3f}"),
        (rows, _ROWS_EARLY, "du/dt comes early by {:+.2f} rows"),
        *((g, _SPECIES_GAIN, f"species {k}'s du/dt is off by {{:+.3f}}") for k, g in enumerate(gains, 1)),
    ]


def loss(case: Case, fit: Parts) -> float:
    """The summed squared distance between the data and the solution from their first row."""
    u = case.args["u"]
    run = case.oracle["simulate"](fit["r"], fit["A"], u[0], case.args["t"])
    return float(np.nan_to_num(((run - u) ** 2).sum(), nan=np.inf, posinf=np.inf))


def flaw(case: Case, found: Parts) -> str | None:
    """What is wrong with coefficients of the right shape, if anything."""
    if case.op == "fit_trajectory":
        reached = loss(case, found)
        least = loss(case, expected(case))
        if reached <= (1 + EXCESS_LOSS) * least:
            return None
        return f"the loss is {reached:.6g}, where {least:.6g} can be had; {EXCESS_LOSS:.0%} more is allowed"
    if (error := distance(found, expected(case))) > COEFFICIENT_ERROR:
        return f"[r A] is {error:.1%} off, and {COEFFICIENT_ERROR:.0%} is allowed"
    return None


def bias(case: Case, fits: Mapping[Case, Parts]) -> str | None:
    """A bias that shows in a network's fit, and in the mean of its fits that have no `flaw`."""
    measured = [_slope_errors(other, fit) for other, fit in fits.items() if not flaw(other, fit)]
    for k, (own, (low, high), words) in enumerate(_slope_errors(case, fits[case])):
        mean = float(np.mean([errors[k][0] for errors in measured if k < len(errors)]))
        if min(own, mean) > high or max(own, mean) < low:
            return f"{words.format(own)}, outside the allowed {low:g} to {high:g}"
    return None
