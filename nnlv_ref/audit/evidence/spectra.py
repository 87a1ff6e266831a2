"""The target of printed eigenvalues, which come in any order.

Complex numbers are held as their real parts followed by their imaginary ones.
"""

from dataclasses import dataclass
from itertools import combinations

import numpy as np
from scipy.optimize import linear_sum_assignment

from nnlv_ref.audit.evidence.targets import Coordinates, Target
from nnlv_ref.support.arrays import Array

LARGEST_CLUSTER = 4
CONFUSABLE = 6  # times their errors: eigenvalues that are closer than this could cross or pair up


def as_parts(values: Array) -> Array:
    """Complex numbers (..., k) as real ones (..., 2k)."""
    return np.concatenate([values.real, values.imag], axis=-1)


def as_complex(parts: Array) -> Array:
    """The inverse of `as_parts`."""
    real, imaginary = np.split(parts, 2, axis=-1)
    return real + 1j * imaginary


@dataclass(frozen=True, eq=False)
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
            sums = [
                ((values[..., group] - printed[group].mean()) ** power).sum(axis=-1) for group, power in terms
            ]
            return as_parts(np.stack(sums, axis=-1))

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
