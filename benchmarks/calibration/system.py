"""A dynamical system as its author knows it: with every digit of its parameters."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from benchmarks.calibration.basics import Array, Keys

Field = Callable[[Array, float], Array]  # (state, dose) -> du/dt, or a map's next state
Present = tuple[int, ...]
INPUT = "drug"
COMPLEX_STEP = 1e-30


@dataclass(frozen=True)
class System:
    """Each function takes the parameters first, so that it can be tried on others than the true ones."""

    parameters: Array  # flat; a zero is structural, and exact
    start: Array
    field: Callable[[Array], Field]
    equilibrium: Callable[[Array, Present], Array]
    model: Callable[[Sequence[str]], Keys]  # printed parameters -> the spec's [models.NAME]
    boundaries: Sequence[Present]  # equilibria that lack one species
    names: Sequence[str] = ()  # of the parameters, where the spec names them
    coefficients: Callable[[Array], tuple[Array, Array]] | None = None  # r and A, where the spec has them
    transposition: Array | None = None  # the order of the parameters that transposes the printed matrix
    is_map: bool = False
    has_input: bool = False
    cycles_if_unstable: bool = False  # and has no cycle otherwise
    curve: Callable[[Array, Array], Array] | None = None  # (parameters, t) -> states, in place of a field

    @property
    def size(self) -> int:
        return len(self.start)

    @property
    def species(self) -> list[str]:
        return species_names(self.size)

    @property
    def everyone(self) -> Present:
        return tuple(range(self.size))

    @property
    def labels(self) -> list[str]:
        """What a claim calls each parameter."""
        if self.names:
            return list(self.names)
        rates = [f"r[{x}]" for x in self.species]
        interactions = [f"A[{x},{y}]" for x in self.species for y in self.species]
        return rates + interactions + [f"B[{x},{INPUT}]" for x in self.species if self.has_input]

    def jacobian(self, parameters: Array, state: Array) -> Array:
        """By complex steps, which are exact to round-off."""
        field = self.field(parameters)
        nudged = state + 1j * COMPLEX_STEP * np.eye(self.size)
        return np.array([field(row, 0.0).imag for row in nudged]).T / COMPLEX_STEP

    def jacobian_at_rest(self, parameters: Array, present: Present) -> Array:
        return self.jacobian(parameters, self.equilibrium(parameters, present))

    def leading_exponent(self, jacobian: Array) -> float:
        """The rate at which the worst small disturbance grows: negative where the point is stable."""
        eigenvalues = np.linalg.eigvals(jacobian)
        return float(np.log(abs(eigenvalues).max()) if self.is_map else eigenvalues.real.max())


def species_names(size: int) -> list[str]:
    return [f"x{i + 1}" for i in range(size)]


def linear_root(r: Array, A: Array, present: Present) -> Array:
    """The state at which r + Au vanishes for the species present, and the others are zero."""
    rows = list(present)
    state = np.zeros(len(r))
    state[rows] = np.linalg.solve(A[np.ix_(rows, rows)], -r[rows])
    return state


def all_but_one(size: int) -> list[Present]:
    return [tuple(i for i in range(size) if i != absent) for absent in range(size)]
