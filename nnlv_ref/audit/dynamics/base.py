"""What every kind of dynamics gives, and the states that it allows."""

from abc import ABC, abstractmethod
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from nnlv_ref.audit.intervals import Interval
from nnlv_ref.runge_kutta import Field
from nnlv_ref.stability import NEGLIGIBLE
from nnlv_ref.support.arrays import Array

Face = tuple[int, ...]  # the species that are not zero
PROJECTIONS = 12  # Gauss-Newton steps
HALVINGS = 8  # of each species' range
MOST_PARTS = 2000


class Dynamics(ABC):
    """A family of systems that differ only in their parameters."""

    discrete: bool = False

    @property
    @abstractmethod
    def count(self) -> int:
        """How many systems there are."""

    @property
    @abstractmethod
    def scale(self) -> float:
        """A size that populations could reach without anything having blown up."""

    @abstractmethod
    def member(self, k: int) -> "Dynamics":
        """One of the systems."""

    @abstractmethod
    def field(self, t: float, u: Any, v: Array) -> Any:
        """du/dt, or a map's next state."""

    @abstractmethod
    def jacobian(self, u: Array, v: Array) -> Array:
        """The derivative (m, n, n) of the field with respect to the state."""

    @abstractmethod
    def equilibrium(self, face: Face, guess: Array, v: Array) -> Array:
        """Each system's equilibrium on that face, or NaN. Of several, it is the one near `guess` (n)."""

    @abstractmethod
    def equilibria(self, face: Face, v: Array, near: Array | None = None) -> Array:
        """The first system's isolated equilibria (any number, n) on that face."""

    @abstractmethod
    def under(self, v: Array, count: int) -> Field:
        """The field under constant inputs, made ready for many calls on so many states."""

    def drift(self, u: Any, v: Array) -> Any:
        """What is zero at an equilibrium."""
        moved = self.field(0.0, u, v)
        return moved - u if self.discrete else moved

    def drift_slopes(self, u: Array, v: Array) -> Array:
        return self.jacobian(u, v) - self.discrete * np.eye(u.shape[1])

    def nearest_rest(self, face: Face, guess: Array, v: Array) -> Array:
        """Each system's rest point nearest to `guess` (n), or NaN. It may be one of a line of them."""
        u = np.tile(guess, (self.count, 1))
        for _ in range(PROJECTIONS):
            slopes = np.nan_to_num(self.drift_slopes(u, v))[..., list(face)]
            u[:, list(face)] -= (np.linalg.pinv(slopes, NEGLIGIBLE) @ self.drift(u, v)[..., None])[..., 0]
        at_rest = np.abs(self.drift(u, v)) <= NEGLIGIBLE * np.abs(slopes).max() * np.abs(guess).max()
        return np.where(at_rest.all(axis=1, keepdims=True), u, np.nan)

    def never_rests(self, low: Array, high: Array, v: Array) -> bool:
        """Whether intervals prove that no state between `low` and `high` (n) is an equilibrium.

        The region is halved along each species in turn. A part goes once some rate keeps one sign in it.
        """
        lows, highs = low[None], high[None]
        for i in list(range(len(low))) * HALVINGS:
            drift = self.drift(Interval(lows, highs), v)
            open_ = ((drift.low <= 0) & (drift.high >= 0)).all(axis=1)
            if not 0 < open_.sum() <= MOST_PARTS:
                break
            lows, highs = np.tile(lows[open_], (2, 1)), np.tile(highs[open_], (2, 1))
            half = open_.sum()
            lows[half:, i] = highs[:half, i] = (lows[:half, i] + highs[:half, i]) / 2
        return not open_.any()

    def growth(self, eigenvalues: Array) -> Array:
        """The rate at which each mode grows: negative if it dies away."""
        return np.abs(eigenvalues) - 1 if self.discrete else eigenvalues.real

    def all_decay(self, eigenvalues: Array) -> Array:
        """Whether (m) every mode of eigenvalues (m, n) dies away, by more than round-off."""
        growth = self.growth(eigenvalues)
        return growth.max(axis=1) < -NEGLIGIBLE * np.abs(growth).max(axis=1)

    def keeps_its_sign(self, size: Array, v: Array) -> Array:
        """Which species (n) grow in proportion to themselves when rare, at states of about this size (n)."""
        return np.ones(len(size), bool)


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
