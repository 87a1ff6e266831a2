"""What every kind of dynamics gives, and the general kind: equations and maps as a spec writes them."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Hashable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, NoReturn

import numpy as np
from numpy.lib.mixins import NDArrayOperatorsMixin

from nnlv_ref.audit.intervals import Interval, stack
from nnlv_ref.audit.reasons import NotCheckableError
from nnlv_ref.audit.spec.expressions import Formula
from nnlv_ref.runge_kutta import Field
from nnlv_ref.stability import NEGLIGIBLE
from nnlv_ref.support.arrays import Array

Face = tuple[int, ...]  # the species that are not zero
PROJECTIONS = 12  # Gauss-Newton steps
HALVINGS = 8  # of each species' range
MOST_PARTS = 2000
COMPLEX_STEP = 1e-150
STEEPEST = 1e30  # a slope beyond this is that of a cusp, as of a square root at 0
NEWTON_STEPS = 60
CONVERGED = 1e-11  # the relative size of a last Newton step
LONGEST_STEP = 1.5  # in the logarithm of a population
SAME_POINT = 1e-6
NEAR_ZERO = 1e-9  # of a point's largest entry
RARE = 1e-40
SEARCH_STARTS = 96
NARROWEST = 0.1  # of the decades searched: the first start's spread
COMMON_SIZE = 0.7  # the part of a start's spread that its species share
SEARCHED_DECADES = 4  # on either side of the parameters' sizes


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


class Tape:
    """Formulas recorded once as NumPy operations on m systems, which a solver replays at every step.

    Arithmetic on parameters alone is done while recording, and a term that equations share is done once.
    """

    def __init__(self, count: int) -> None:
        self.count = count
        self.steps: list[Callable[[], object]] = []
        self.results: dict[Hashable, Slot] = {}

    def record(self, operation: np.ufunc, *operands: Any, into: Array | None = None) -> "Slot":
        arrays = [x.values if isinstance(x, Slot) else np.full(self.count, x, float) for x in operands]
        names = [id(array) if isinstance(x, Slot) else array.tobytes() for x, array in zip(operands, arrays)]
        if (key := (operation, *names)) not in self.results or into is not None:
            self.results[key] = Slot(self, np.empty(self.count) if into is None else into)
            out = self.results[key].values
            by_name = operation in (np.minimum, np.maximum)  # NumPy insists, though it takes twice as long
            self.steps.append(
                partial(operation, *arrays, out=out) if by_name else partial(operation, *arrays, out)
            )
        return self.results[key]


@dataclass(frozen=True, eq=False)
class Slot(NDArrayOperatorsMixin):
    """Values (m) that change from one replay to the next. Arithmetic on them is recorded."""

    tape: Tape
    values: Array

    def __array_ufunc__(self, ufunc: np.ufunc, method: str, *operands: Any) -> "Slot":
        return self.tape.record(ufunc, *operands)


@dataclass(frozen=True)
class Instant:
    """What a formula of the equations may refer to. `u` and `v` have an entry for each species and input."""

    parameters: Mapping[str, Any]
    t: Any = None
    u: Any = None
    v: Any = None


@dataclass(frozen=True, eq=False)
class Equations(Dynamics):
    """One formula a species, each a function of an `Instant`."""

    formulas: Sequence[Formula]
    parameters: Mapping[str, Any]
    discrete: bool = False
    uses_time: bool = False

    @property
    def count(self) -> int:
        return max(map(len, self.parameters.values()), default=1)

    @property
    def scale(self) -> float:
        sizes = np.abs([values[0] for values in self.parameters.values() if values[0]])
        return max(sizes.max(initial=1.0), 1 / sizes.min(initial=1.0))

    def member(self, k: int) -> "Equations":
        return replace(self, parameters={name: x[[k % len(x)]] for name, x in self.parameters.items()})

    def field(self, t: float, u: Any, v: Array) -> Any:
        states = [u[:, i] for i in range(len(self.formulas))]
        instant = Instant(self.parameters, np.float64(t), states, v)
        return stack([states[0], *(formula(instant) for formula in self.formulas)])[:, 1:]

    def under(self, v: Array, count: int) -> Field:
        tape = Tape(count)
        time = np.empty(count)
        states, rates = np.empty((2, len(self.formulas), count))
        instant = Instant(self.parameters, Slot(tape, time), [Slot(tape, row) for row in states], v)
        for formula, row in zip(self.formulas, rates):
            tape.record(np.positive, formula(instant), into=row)

        def replay(t: float, u: Array) -> Array:
            time.fill(t)
            states.T[...] = u
            for step in tape.steps:
                step()
            return rates.T.copy()

        return replay

    def drift(self, u: Any, v: Array) -> Any:
        if self.uses_time:
            raise NotCheckableError("The model depends on time, so it has no equilibrium.")
        return super().drift(u, v)

    def jacobian(self, u: Array, v: Array) -> Array:
        """By the complex step (Squire and Trapp 1998), which is exact to round-off. NaN marks a cusp."""
        m, n = max(len(u), self.count), u.shape[1]
        stepped = u.T[:, None] + 1j * COMPLEX_STEP * np.eye(n)[..., None] + np.zeros(m)
        instant = Instant(self.parameters, np.float64(0), stepped, v)
        slopes = stack([stepped[0], *(formula(instant) for formula in self.formulas)])[..., 1:]
        slopes = slopes.imag.transpose(1, 2, 0) / COMPLEX_STEP
        return np.where(np.abs(slopes) < STEEPEST, slopes, np.nan)

    def keeps_its_sign(self, size: Array, v: Array) -> Array:
        n = len(self.formulas)
        first = self.member(0)
        others = np.where(size != 0, np.abs(size), 1.0) * np.random.default_rng(0).uniform(0.5, 2, (n, n))
        rare, rarer = (np.where(np.eye(n), level, others) for level in (RARE, RARE**2))
        per_head, rarer_per_head = (np.diagonal(first.field(1.0, u, v) / u) for u in (rare, rarer))
        return np.isclose(per_head, rarer_per_head, rtol=SAME_POINT, atol=RARE**0.5)

    def equilibrium(self, face: Face, guess: Array, v: Array) -> Array:
        signed = guess <= NEAR_ZERO * np.abs(guess).max()
        signed[[i for i in range(len(guess)) if i not in face]] = False
        if signed.any():
            signed &= ~self.keeps_its_sign(guess, v)
        return self._newton(face, np.tile(guess, (self.count, 1)), v, signed)

    def equilibria(self, face: Face, v: Array, near: Array | None = None) -> Array:
        """Those that Newton's method reaches from `near`, and from positive starts of many sizes."""
        n = len(self.formulas)
        rng = np.random.default_rng(0)
        decades = np.log10(self.scale) + SEARCHED_DECADES
        widths = np.linspace(NARROWEST, 1, SEARCH_STARTS)[:, None] * decades
        together = rng.uniform(-1, 1, (SEARCH_STARTS, 1))
        apart = rng.uniform(-1, 1, (SEARCH_STARTS, n))
        starts = 10 ** (widths * (COMMON_SIZE * together + (1 - COMMON_SIZE) * apart))
        first = self.member(0)
        roots = first._newton(face, starts, v, signed=np.zeros(n, bool))
        if near is not None:
            roots = np.vstack([first.equilibrium(face, near, v), roots])
        distinct: list[Array] = []
        for root in roots:
            if np.isfinite(root).all() and not any(np.allclose(root, u, SAME_POINT, 0) for u in distinct):
                distinct.append(root)
        return np.reshape(distinct, (-1, n))

    def _newton(self, face: Face, starts: Array, v: Array, signed: Array) -> Array:
        """Newton's method on the growth per head, in logarithms, so that no species leaves the face.

        The `signed` species (n) are no populations: they move plainly, and may pass through zero.
        """
        present = list(face)
        in_logs = ~signed[present]
        unit = np.abs(starts).max(axis=1, keepdims=True) + ~starts.any(axis=1, keepdims=True)
        u = np.zeros(starts.shape)
        u[:, present] = starts[:, present]
        identity = np.eye(len(present))
        step = np.zeros((len(u), len(present)))
        for _ in range(NEWTON_STEPS):
            own = u[:, present]
            sizes = np.where(in_logs, own, unit)
            per_head = self.drift(u, v)[:, present] / sizes
            block = self.drift_slopes(u, v)[:, present][:, :, present]
            rescaled = block * sizes[:, None, :] / sizes[:, :, None]
            slopes = rescaled - (per_head * in_logs)[:, :, None] * identity
            solvable = np.abs(np.linalg.det(slopes)) > 0
            slopes[~solvable] = identity
            step = np.linalg.solve(slopes, -per_head[..., None])[..., 0]
            step[~solvable] = np.nan
            longest = np.abs(step).max(axis=1, initial=0, keepdims=True)
            taken = step * np.minimum(1, LONGEST_STEP / (longest + CONVERGED))
            u[:, present] = np.where(in_logs, own * np.exp(taken), own + unit * taken)
            if not (longest > CONVERGED).any():
                break
        u[signed & (np.abs(u) < CONVERGED * unit)] = 0
        converged = (np.abs(step) <= CONVERGED).all(axis=1)
        stays_on_face = (np.delete(self.drift(u, v), present, axis=1) == 0).all(axis=1)
        return np.where((converged & stays_on_face)[:, None], u, np.nan)


class ClosedForm(Equations):
    """Series in closed form. Each formula gives a series' value at time t, whatever the start."""

    def states(self, times: Array, inputs: Array) -> Array:
        """States (m, T, n) at these times (T), under their inputs (T, k)."""
        instant = Instant(self.parameters, times[:, None], None, inputs.T[..., None])
        shape = len(times), self.count
        return stack(np.broadcast_to(formula(instant), shape).T for formula in self.formulas)

    def field(self, *_: Any, **__: Any) -> NoReturn:
        raise NotCheckableError("The model is a curve in time, with no equations of change.")

    under = jacobian = drift = field
