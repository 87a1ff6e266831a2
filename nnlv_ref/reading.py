"""What the crypto paper leaves open, or says in two ways."""

from dataclasses import dataclass
from math import inf
from numbers import Real
from typing import Literal

from nnlv_ref.support.messages import InputError, require_one_of

Start = Literal["first-row", "test-row"]


@dataclass(frozen=True)
class Reading:
    """One way to read the paper. Under the defaults its printed error is attainable and few runs diverge.

    outputs: the network gives "shares" (Section 4.1), or "derivatives" that are integrated (steps 9-10).
    states: whether Eq. 13 takes the "network"'s states or the "observed" ones.
    scale: the standard deviation of the initial weights; None is Glorot's.
    normalise: whether time and the network's targets are z-scored.
    derivative: of the network's shares, "analytic" (step 16), or "forward" or "central" differences (3.1).
    start: the test rows are predicted from the "first-row" (4.2), or from the first "test-row" (step 20).

    >>> lv.Reading(outputs="shares", derivative="central").states
    'observed'
    """

    outputs: Literal["shares", "derivatives"] = "derivatives"
    states: Literal["network", "observed"] = "observed"
    scale: float | None = 0.1
    normalise: bool = False
    derivative: Literal["analytic", "forward", "central"] = "analytic"
    start: Start = "first-row"

    def __post_init__(self) -> None:
        require_one_of("outputs", self.outputs, "shares", "derivatives")
        require_one_of("states", self.states, "network", "observed")
        require_one_of("normalise", self.normalise, False, True)
        require_one_of("derivative", self.derivative, "analytic", "forward", "central")
        require_one_of("start", self.start, "first-row", "test-row")
        if self.scale is not None and not (isinstance(self.scale, Real) and 0 < self.scale < inf):
            raise InputError(f"scale must be a positive number, or None for Glorot's, not {self.scale!r}")
