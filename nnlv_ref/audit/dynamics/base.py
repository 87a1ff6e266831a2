"""What every kind of dynamics gives."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from nnlv_ref.runge_kutta import Field
from nnlv_ref.stability import NEGLIGIBLE
from nnlv_ref.support.arrays import Array

LEAST_SIZE = 1e-6  # of the smallest start: below it, a solver controls the absolute error
Face = tuple[int, ...]  # the species that are not zero
LARGEST_LOG = 300.0  # keeps a solver's trial steps finite


@dataclass(frozen=True)
class Flow:
    """A run in the coordinates that suit a solver.

    In logarithms, a population stays positive and accurate however small it gets.
    """

    origin: Array
    rates: Callable[[float, Array], tuple[Array, Array]]  # time, coordinates -> their rates, and the state
    state: Callable[[Array], Array]  # of coordinates (..., m, n)
    least_size: Array  # of each coordinate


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

    def under(self, v: Array) -> Field:
        """The field under constant inputs."""
        return lambda t, u: self.field(t, u, v)

    def drift(self, u: Any, v: Array) -> Any:
        """What is zero at an equilibrium."""
        moved = self.field(0.0, u, v)
        return moved - u if self.discrete else moved

    def growth(self, eigenvalues: Array) -> Array:
        """The rate at which each mode grows: negative if it dies away."""
        return np.abs(eigenvalues) - 1 if self.discrete else eigenvalues.real

    def all_decay(self, eigenvalues: Array) -> Array:
        """Whether (m) every mode of eigenvalues (m, n) dies away, by more than round-off."""
        growth = self.growth(eigenvalues)
        return growth.max(axis=1) < -NEGLIGIBLE * np.abs(growth).max(axis=1)

    def flow(self, start: Array, v: Array) -> Flow:
        """The runs from these starts."""
        smallest = np.abs(start[start != 0]).min(initial=1.0)
        least_size = np.full(start.shape, LEAST_SIZE * smallest)
        return Flow(start, lambda t, u: (self.field(t, u, v), u), lambda u: u, least_size)
