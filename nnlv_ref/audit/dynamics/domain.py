"""The states that a model allows."""

from dataclasses import dataclass, replace

import numpy as np

from nnlv_ref.audit.dynamics.base import Dynamics
from nnlv_ref.stability import NEGLIGIBLE
from nnlv_ref.support.arrays import Array


@dataclass(frozen=True, eq=False)
class Domain:
    """Each species lies between its entries of `low` and `high` (n).

    Shares also sum to at most 1, or to exactly 1 if they are the `whole` market.
    """

    low: Array
    high: Array
    shares: bool = False
    whole: bool = False

    @staticmethod
    def of_shares(dynamics: Dynamics, n: int, v: Array) -> "Domain":
        """Several shares are the whole if the dynamics keep their total at 1, as a replicator's do."""
        domain = Domain(np.zeros(n), np.ones(n), shares=True)
        u = np.random.default_rng(0).dirichlet(np.ones(n), n + 1)
        changes = dynamics.field(1.0, u, v) - dynamics.discrete * u
        keeps_total = (np.abs(changes.sum(axis=1)) <= NEGLIGIBLE * np.abs(changes).max()).all()
        return replace(domain, whole=n > 1 and bool(keeps_total))

    def holds(self, u: Array) -> Array:
        """Which (...) of the states (..., n) are allowed. Round-off may take a root just over the edge."""
        slack = NEGLIGIBLE * np.abs(u)
        inside = ((u + slack >= self.low) & (u - slack <= self.high)).all(axis=-1)
        if self.shares:
            excess = u.sum(axis=-1) - 1
            inside &= (np.abs(excess) if self.whole else excess) <= NEGLIGIBLE
        return np.asarray(inside)

    def starts(self, rng: np.random.Generator, unbounded: Array) -> Array:
        """States drawn evenly over it. A species whose range is endless keeps its `unbounded` (m, n)."""
        m, n = unbounded.shape
        if self.shares:
            return rng.dirichlet(np.ones(n if self.whole else n + 1), m)[:, :n]
        widths = self.high - self.low
        starts = np.where(np.isfinite(widths), self.low + widths * rng.random((m, n)), unbounded)
        return starts.clip(self.low, self.high)

    def within(self, jacobians: Array) -> Array:
        """The Jacobians for the moves that it allows: in a whole market, the last share takes up the rest."""
        if not self.whole or jacobians.shape[-1] < 2:
            return jacobians
        return jacobians[:, :-1, :-1] - jacobians[:, :-1, -1:]
