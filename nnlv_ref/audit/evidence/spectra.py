"""Targets for eigenvalues: printed ones in any order, or those of some kind of equilibrium.

Complex numbers are held as their real parts followed by their imaginary ones.
"""

import re
from itertools import combinations, filterfalse
from typing import Any

import numpy as np
from scipy.optimize import linear_sum_assignment

from nnlv_ref.audit.dynamics.lotka_volterra import Discs
from nnlv_ref.audit.evidence.conditions import Conditions
from nnlv_ref.audit.evidence.question import Coordinates, Target
from nnlv_ref.audit.problem import Problem, Quantity
from nnlv_ref.audit.quantities.equilibria import RestPoint
from nnlv_ref.stability import NEGLIGIBLE
from nnlv_ref.support.arrays import Array

LARGEST_CLUSTER = 4
CONFUSABLE = 6  # times their errors: eigenvalues that are closer than this could cross or pair up
_TRAITS = {
    "stable": ["stable", "sink", "attractor", "attracting"],
    "unstable": ["unstable", "repelling"],
    "source": ["source", "repeller", "repellor"],
    "saddle": ["saddle"],
    "node": ["node", "nodal"],
    "focus": ["focus", "spiral"],
    "centre": ["centre", "center", "neutral", "neutrally", "marginally"],
    "global": ["globally", "global"],
    "cycle": ["limit", "cycle"],
}
_MEANINGS = {word: trait for trait, words in _TRAITS.items() for word in words}
_IDLE_WORDS = re.compile(r"an?|asymptotic(ally)?|local(ly)?|linearly|fixed|point|equilibrium")


def as_parts(values: Array) -> Array:
    """Complex numbers (..., k) as real ones (..., 2k)."""
    return np.concatenate([values.real, values.imag], axis=-1)


def as_complex(parts: Array) -> Array:
    """The inverse of `as_parts`."""
    real, imaginary = np.split(parts, 2, axis=-1)
    return real + 1j * imaginary


class SpectrumTarget(Target):
    """Each printed eigenvalue is set against a different one of those computed."""

    @property
    def _printed(self) -> Array:
        return as_complex((self.low + self.high) / 2)

    def aligned(self, values: Array) -> Array:
        printed = self._printed
        rows = as_complex(values).reshape(-1, values.shape[-1] // 2)
        matched = np.full((len(rows), len(printed)), complex(np.nan, np.nan))
        for k in np.flatnonzero(np.isfinite(rows).all(axis=1)):
            matched[k] = rows[k, linear_sum_assignment(np.abs(printed[:, None] - rows[k]) ** 2)[1]]
        return as_parts(matched).reshape(*values.shape[:-1], -1)

    def for_reader(self, aligned: Array) -> Array:
        return as_complex(aligned)

    def sizes(self) -> Array:
        return np.append(np.abs(self._printed.real), np.abs(self._printed))

    def smooth(self, centre: Array) -> tuple[Coordinates, Target]:
        """Eigenvalues have kinks where they meet, but the sums of a cluster's powers have none."""
        printed = self._printed
        half = as_complex(self.half)
        errors = np.abs(as_complex(self.aligned(centre)) - printed) + np.abs(half)
        terms = [(group, power) for group in _clusters(printed, errors) for power in range(1, len(group) + 1)]

        def power_sums(values: Array) -> Array:
            powers = [(values[..., group] - printed[group].mean()) ** power for group, power in terms]
            return as_parts(np.stack([each.sum(axis=-1) for each in powers], axis=-1))

        def leeway(group: list[int], power: int) -> complex:
            if power == 1:
                return half[group].sum()
            distances = np.abs(printed[group] - printed[group].mean())
            return ((distances + np.abs(half[group])) ** power - distances**power).sum() * (1 + 1j)

        middle = power_sums(printed)
        radii = as_parts(np.array([leeway(*term) for term in terms]))
        goal = Target(middle - radii, middle + radii)
        return lambda values: power_sums(as_complex(self.aligned(values))), goal


def _clusters(values: Array, errors: Array) -> list[list[int]]:
    """Groups of confusable eigenvalues, joined from the closest pair on."""
    groups = {k: [k] for k in range(len(values))}
    pairs = sorted((abs(values[i] - values[j]), i, j) for i, j in combinations(groups, 2))
    for distance, i, j in pairs:
        joined = sorted({*groups[i], *groups[j]})
        if distance < CONFUSABLE * min(errors[i], errors[j]) and len(joined) <= LARGEST_CLUSTER:
            groups |= dict.fromkeys(joined, joined)
    return [group for k, group in groups.items() if k == group[0]]


def traits_of(kind: str) -> set[str]:
    """What a paper's words for an equilibrium assert."""
    words = set(filterfalse(_IDLE_WORDS.fullmatch, re.split(r"[\s\-\N{EN DASH}]+", kind.lower().strip())))
    if not words or words - set(_MEANINGS):
        raise ValueError(f"{kind!r} is not a kind of equilibrium; its words may be: {', '.join(_MEANINGS)}")
    traits = {_MEANINGS[word] for word in words}
    if {"saddle", "node"} <= traits:
        raise ValueError("a saddle-node is a bifurcation, which rounded numbers cannot show")
    if "cycle" in traits and not ({"limit", "cycle"} <= words and traits <= {"cycle", "stable"}):
        raise ValueError(
            'of cycles, we can test "limit cycle" or "stable limit cycle"; closed orbits are a "centre"'
        )
    if "global" in traits and not ("stable" in traits and traits <= {"global", "stable", "node", "focus"}):
        raise ValueError('"globally" goes with "stable"')
    return traits - {"stable"} if "centre" in traits else traits


def rates(point: RestPoint, eigenvalues: Array) -> Array:
    """Eigenvalues whose real part says whether a mode grows, for a map too."""
    return np.abs(eigenvalues) - 1 + 1j * eigenvalues.imag if point.model.discrete else eigenvalues


def _discriminant(values: Array) -> Array:
    """Positive if two of the values (m, n) are a complex pair, and smooth as they turn real."""
    if values.shape[1] < 2:
        return -(np.abs(values[:, 0]) ** 2) - 1
    gaps = np.diff(np.sort(values.real), axis=1).min(axis=1)
    turning = np.abs(values.imag).max(axis=1)
    return np.where(turning > 0, turning**2, -((gaps / 2) ** 2))


def _measures(point: RestPoint, values: Array) -> dict[str, Array]:
    """The functions (m) of eigenvalues (m, n) whose signs give the kind of an equilibrium."""
    growth = rates(point, values).real
    return {
        "fastest growth": growth.max(axis=1),
        "fastest decay": -growth.min(axis=1),
        "one sign": np.maximum(growth.min(axis=1), -growth.max(axis=1)),
        "not neutral": np.abs(growth).max(axis=1),
        "turning": _discriminant(values),
    }


def _bounds(discs: Discs) -> dict[str, Any]:
    """The lowest and highest of each of those, for eigenvalues in these discs."""
    growth, decay = ((bounds.low, bounds.high) for bounds in map(discs.largest_real_part, (1, -1)))
    least_speed = (np.abs(discs.centres.imag) - discs.radii).max()
    turning = {True: (least_speed**2, np.inf), False: (-np.inf, 0.0), None: (-np.inf, np.inf)}
    return {
        "fastest growth": growth,
        "fastest decay": decay,
        "one sign": -np.minimum(growth, decay)[::-1],
        "not neutral": (max(growth[0], decay[0]), np.inf),
        "turning": turning[discs.turning],
    }


# The ends of each condition, in units of what is negligible.
_POSITIVE = (1, np.inf)
_NEGATIVE = (-np.inf, -1)
_ZERO = (-1, 1)
_NOT_POSITIVE = (-np.inf, 1)
_CONDITIONS: dict[str, list[tuple[str, tuple[float, float]]]] = {
    "stable": [("fastest growth", _NEGATIVE)],
    "unstable": [("fastest growth", _POSITIVE)],
    "source": [("fastest decay", _NEGATIVE)],
    "saddle": [("fastest growth", _POSITIVE), ("fastest decay", _POSITIVE)],
    "node": [("turning", _NOT_POSITIVE), ("one sign", _POSITIVE)],
    "focus": [("turning", _POSITIVE), ("not neutral", _POSITIVE)],
    "centre": [("fastest growth", _ZERO), ("fastest decay", _ZERO), ("turning", _POSITIVE)],
}


def conditions_of(point: RestPoint, traits: set[str], among_present: bool, printed: Problem) -> Conditions:
    """The conditions under which the equilibrium has all those traits."""
    names, ends = zip(*(needed for trait in sorted(traits - {"global"}) for needed in _CONDITIONS[trait]))
    negligible = NEGLIGIBLE * np.abs(point.modes(point.jacobian(printed), among_present)).max()
    low, high = np.transpose(ends) * negligible ** np.where(np.equal(names, "turning"), 2, 1)

    def margins(problem: Problem) -> Array:
        measures = _measures(point, point.modes(point.jacobian(problem), among_present))
        return np.stack([measures[name] for name in names], axis=1)

    def by_discs(problem: Problem, target: Target) -> str | None:
        discs = point.discs(problem, among_present)
        ranges = np.array([_bounds(discs)[name] for name in names])
        return None if target.overlaps(ranges).all() else str(discs)

    return Conditions(Quantity(margins, point.dependencies), Target(low, high), by_discs)
