"""The six verdicts, and what a check hands back."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from typing import Any, Literal

import numpy as np
from numpy.typing import ArrayLike

Verdict = Literal["reproduced", "explained", "contradicted", "consistent", "not_reproduced", "not_checkable"]
# When the paper leaves a choice open, the reading most favourable to it decides.
FAVOUR: tuple[Verdict, ...] = (
    "reproduced",
    "explained",
    "consistent",
    "not_checkable",
    "not_reproduced",
    "contradicted",
)
Evidence = dict[str, Any]
PROVED, SEARCHED = "proved", "numerical search"


@dataclass(frozen=True)
class Outcome:
    """A verdict and its evidence.

    `computed` is a number or a list of them, and `shown` the same in words. `notes` are sentences, and
    `evidence` holds what programs read: range, basis, bound, inputs, explanation, runs.
    """

    verdict: Verdict
    reason: str
    published: str | list[str] | None = None
    computed: Any = None
    shown: str = ""
    notes: Sequence[str] = ()
    evidence: Evidence = field(default_factory=dict)
    charts: Sequence[dict[str, Any]] = ()


class NotCheckableError(Exception):
    """Raised with what is missing, from wherever a check finds out."""


def show(values: ArrayLike, digits: int = 5) -> str:
    """Numbers for a sentence."""

    def one(value: complex) -> str:
        if not np.isfinite(value):
            return "undefined" if np.isnan(value) else "diverged"
        real = f"{value.real + 0.0:.{digits}g}" if value.real or not value.imag else ""
        return real + (f"{value.imag:+.{digits}g}i" if value.imag else "")

    return ", ".join(one(value) for value in np.ravel(values))


def show_ranges(ranges: Iterable[Sequence[float]], digits: int = 5) -> str:
    """Pairs (lowest, highest) for a sentence."""
    return "; ".join(" to ".join(dict.fromkeys(show(end, digits) for end in pair)) for pair in ranges)
