"""What every kind of dynamics gives."""

from abc import ABC, abstractmethod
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

    def nearest_rest(self, face: Face, guess: Array, v: Array) -> Array:
        """Each system's rest point nearest to `guess` (n), or NaN. It may be one of a line of them."""
        u = np.tile(guess, (self.count, 1))
        for _ in range(PROJECTIONS):
            slopes = np.nan_to_num(self.jacobian(u, v) - self.discrete * np.eye(len(guess)))[..., list(face)]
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
