"""Whether series act on each other, or could each have moved so on its own.

The model integrates to log u_i = c + r_i t + sum_j A_ij (integral of u_j), so the test is a regression of
each series on the others' integrals. Their gain must beat two accounts in which no series feels another,
and the p-value is the larger of the two (an intersection-union test):

- `wandering`: each series limits itself, has a trend, a season and inputs, and noise with a memory;
- `growth_curves`: each series grows or falls towards a limit of its own.
"""

from dataclasses import dataclass

import numpy as np

from nnlv_ref.forecast.interactions.growth_curves import error_ratios
from nnlv_ref.forecast.interactions.regressions import regressions
from nnlv_ref.forecast.interactions.wandering import gains
from nnlv_ref.forecast.observations import Observations
from nnlv_ref.support.arrays import Array

SIGNIFICANCE = 0.05
UNDERSTATEMENT = 2  # how much too small the first null's ranks are for smooth series, as benchmarked
SURROGATES = 199
MOST_SERIES = 15
TWO_SHARES = "of two shares, either's gain is the other's loss, whether they interact or not"


@dataclass(frozen=True)
class InteractionTest:
    """`gain` is twice the log likelihood that the others add. The p-values are those under each null.

    Where the test cannot tell, they are None, and `obstacle` says why. `driven` is whether the nulls had a
    season or inputs.
    """

    gain: float | None = None
    p_wandering: float | None = None
    p_growth_curves: float | None = None
    obstacle: str | None = None
    driven: bool = False

    @property
    def p_value(self) -> float | None:
        """The larger of the two."""
        if self.p_wandering is None or self.p_growth_curves is None:
            return None
        return max(self.p_wandering, self.p_growth_curves)

    @property
    def supported(self) -> bool | None:
        """Whether both nulls are rejected."""
        return None if self.p_value is None else self.p_value <= SIGNIFICANCE


def judge_interactions(data: Observations, unit: str | None, seed: int) -> InteractionTest:
    """Test whether any series acts on another. `unit` is the calendar's unit of time, if it has one."""
    n = data.u.shape[1]
    if n > MOST_SERIES:
        return InteractionTest(obstacle=f"the test takes at most {MOST_SERIES} series")
    varying = regressions(data, unit)
    if len(varying) < 2:
        two_shares = data.whole and varying
        return InteractionTest(obstacle=TWO_SHARES if two_shares else "fewer than two series vary")
    testable = [one for one in varying if one.is_testable]
    if not testable:
        return InteractionTest(obstacle="there are too few rows for the test")

    rng = np.random.default_rng(seed)
    each, whitenings = zip(*(gains(one, not data.whole, SURROGATES, rng) for one in testable))
    total = np.sum(each, axis=0)
    ratios = error_ratios(testable, list(whitenings), SURROGATES, rng)
    driven = any(one.drivers.size for one in testable)
    p_wandering = min(UNDERSTATEMENT * _rank(total), 1)
    return InteractionTest(2 * float(total[0]), p_wandering, _rank(ratios), driven=driven)


def _rank(statistics: Array) -> float:
    """The share of them that are not below the first, which is the data's."""
    return float(np.mean(~(statistics < statistics[0])))
