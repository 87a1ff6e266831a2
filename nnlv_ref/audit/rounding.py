"""Numerical search over everything that the printed inputs could have been before they were rounded."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.optimize import least_squares, minimize

from nnlv_ref.arrays import Array
from nnlv_ref.audit.printed import Printed
from nnlv_ref.audit.scope import Scope
from nnlv_ref.audit.world import World

Quantity = Callable[[World], Array]  # k numbers, (..., k)
HUGE = 1e30  # stands in for a diverged value, so that optimisers can step away from it


@dataclass(frozen=True)
class Target:
    """`met` says which values (..., k) will do; `shortfall` is zero safely inside that set."""

    met: Callable[[Array], Array]
    shortfall: Callable[[Array], Array]


class Box:
    """A quantity as a function of x in [-1, 1]^p, which moves each input that it uses by x times its rounding."""

    def __init__(self, quantity: Quantity, scope: Scope, reading: int = 0) -> None:
        self.quantity, self.scope, self.reading = quantity, scope, reading
        self.inputs: dict[str, Printed] = {}
        world = World(scope, reading)
        self.centre = quantity(world)
        self.series = world.series if world.uses_data else None
        quantity(
            World(
                scope, reading, lambda name, printed: np.float64(self.inputs.setdefault(name, printed).value)
            )
        )

    def __call__(self, x: Array) -> Array:
        """Values (m, k) at points (m, p)."""
        columns = dict(zip(self.inputs, x.T))
        world = World(
            self.scope, self.reading, lambda name, printed: printed.value + printed.half * columns[name]
        )
        return np.broadcast_to(self.quantity(world), (len(x), len(self.centre)))

    def settings(self, x: Array) -> dict[str, float]:
        """The inputs at a point, by name."""
        return {
            name: float(f"{p.value + p.half * shift:.15g}")
            for (name, p), shift in zip(self.inputs.items(), x)
        }

    def _linearise(self, x: Array, then: Callable[[Array], Array] = np.asarray) -> tuple[Array, Array]:
        h = 1e-3 * np.eye(len(x))
        values = then(np.nan_to_num(self(np.vstack([x, x + h, x - h])), nan=HUGE).clip(-HUGE, HUGE))
        return values[0], (values[1 : len(x) + 1] - values[len(x) + 1 :]).T / 2e-3

    @cached_property
    def samples(self) -> Array:
        """Points (m, p): the centre, the corners that the slopes point to, then random corners and others."""
        p, rng = len(self.inputs), np.random.default_rng(self.scope.seed)
        if not p:
            return np.zeros((1, 0))
        uphill = np.sign(self._linearise(np.zeros(p))[1])
        corners, inside = rng.choice([-1.0, 1.0], (128, p)), rng.uniform(-1, 1, (64, p)).round(6)
        return np.vstack([np.zeros(p), uphill, -uphill, corners, inside])

    @cached_property
    def _extremes(self) -> Array:
        """For each output, the points (k, 2, p) at which it is lowest and highest: best sample, then descent."""
        values = np.nan_to_num(self(self.samples), nan=HUGE).clip(-HUGE, HUGE)

        def descend(k: int, sign: int) -> Array:
            start, spread = self.samples[(sign * values[:, k]).argmin()], np.ptp(values[:, k])
            if not 1e-9 * np.abs(values).max() < spread < HUGE / 2:
                return start

            def objective(x: Array) -> tuple[float, Array]:
                value, slopes = self._linearise(x)
                return sign * (value[k] - values[0, k]) / spread, sign * slopes[k] / spread

            bounds = [(-1, 1)] * len(start)
            return minimize(objective, start, jac=True, bounds=bounds, options={"maxfun": 60, "ftol": 1e-6}).x

        return np.array([[descend(k, 1), descend(k, -1)] for k in range(len(self.centre))])

    @cached_property
    def extent(self) -> Array:
        """The lowest and highest value (k, 2) found for each output."""
        return np.array([self(points)[:, k] for k, points in enumerate(self._extremes)])

    def witness(self, target: Target) -> Array | None:
        """A point whose values meet the target, the centre if that does; None if the search finds none."""
        if target.met(self.centre):
            return np.zeros(len(self.inputs))
        if not self.inputs:
            return None
        along = np.linspace(0, 1, 21)[:, None, None, None]
        points = np.vstack([(along * self._extremes).reshape(-1, len(self.inputs)), self.samples]).round(6)
        values = self(points)
        if (met := target.met(values)).any():
            return points[met.argmax()]
        nearest = np.nan_to_num(np.abs(target.shortfall(values)).max(axis=-1), nan=np.inf).argmin()
        for start in points[0], 0.999 * points[nearest]:
            found = least_squares(
                lambda x: target.shortfall(np.nan_to_num(self(x[None])[0], nan=HUGE).clip(-HUGE, HUGE)),
                start,
                lambda x: self._linearise(x, target.shortfall)[1],
                bounds=(-1, 1),
                max_nfev=60,
            ).x.round(6)
            if target.met(self(found[None]))[0]:
                return found
        return None


def boxes(quantity: Quantity, scope: Scope) -> list[Box]:
    """A box for each reading of the data, or just one if the quantity uses none."""
    first = Box(quantity, scope)
    readings = len(scope.dataset().readings) if first.series else 1
    return [first, *(Box(quantity, scope, reading) for reading in range(1, readings))]
