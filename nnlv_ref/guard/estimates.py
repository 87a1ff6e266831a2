"""Whether the coefficients from an optimiser or a search are good enough, by the loss or du/dt they give."""

from collections.abc import Mapping
from functools import cache
from typing import NamedTuple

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
TOO_LARGE = 0.02
TOO_SMALL = 0.032  # a network that is not fully trained flattens its slopes
ROWS_EARLY = 0.85  # forward differences are half a row early
ONE_SPECIES = 0.045  # too large or too small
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


class SlopeError(NamedTuple):
    """A fit's error in du/dt: derivatives that are `rows` early and too large by `gain`, and the rest."""

    rows: float
    gain: float
    scatter: float


@cache
def _biases(case: Case) -> Array:
    """As columns, what a lag of one row and a gain of 1 add to `slopes`."""
    right = slopes(case, expected(case))
    u = case.args["u"]
    tangents = np.gradient(u, case.args["t"], axis=0, edge_order=2)
    half_early = case.oracle["fit_gradient"](u, tangents + np.gradient(tangents, axis=0) / 2)
    return np.column_stack([2 * (slopes(case, half_early) - right), right])


def slope_error(case: Case, found: Parts) -> SlopeError:
    """Split by least squares."""
    error = slopes(case, found) - slopes(case, expected(case))
    rows, gain = np.linalg.lstsq(_biases(case), error)[0]
    return SlopeError(rows, gain, float(np.linalg.norm(error - _biases(case) @ [rows, gain])))


def species_gains(case: Case, found: Parts) -> Array:
    """The share by which each species' du/dt is too large."""
    given, right = (slopes(case, fit).reshape(case.args["u"].shape) for fit in (found, expected(case)))
    return (given * right).sum(axis=0) / (right**2).sum(axis=0) - 1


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
    errors = {other: slope_error(other, fit) for other, fit in fits.items() if not flaw(other, fit)}
    own = errors[case]
    mean = SlopeError(*np.mean(list(errors.values()), axis=0))
    if min(own.scatter, mean.scatter) > SCATTER:
        return f"[r A] gives a du/dt that is {own.scatter:.1%} off at the data, and {SCATTER:.0%} is allowed"
    if min(own.gain, mean.gain) > TOO_LARGE:
        return f"[r A] fits derivatives that are {own.gain:.1%} too large, and {TOO_LARGE:.0%} is allowed"
    if max(own.gain, mean.gain) < -TOO_SMALL:
        return f"[r A] fits derivatives that are {-own.gain:.1%} too small, and {TOO_SMALL:.1%} is allowed"
    if min(abs(own.rows), abs(mean.rows)) > ROWS_EARLY:
        side = "early" if own.rows > 0 else "late"
        return f"[r A] fits derivatives that are {abs(own.rows):.2f} rows {side}, and {ROWS_EARLY} is allowed"
    gains = {other: species_gains(other, fits[other]) for other in errors}
    for k, gain in enumerate(gains[case]):
        usual = np.mean([each[k] for each in gains.values() if k < len(each)])
        if min(gain, usual) > ONE_SPECIES or max(gain, usual) < -ONE_SPECIES:
            return f"the du/dt of species {k + 1} is {gain:+.1%} off, and {ONE_SPECIES:.1%} is allowed"
    return None
