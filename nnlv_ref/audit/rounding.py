"""Numerical search over everything that the printed inputs could have been before they were rounded."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from scipy.optimize import least_squares, minimize

from nnlv_ref.arrays import Array
from nnlv_ref.audit.scope import Scope
from nnlv_ref.audit.world import World

Quantity = Callable[[World], Array]  # k numbers, (..., k)
INSIDE = 1 - 1e-6  # of half a unit: neighbouring printed numbers have no value in common
MOST_DESCENT = 300  # outputs times inputs; beyond that, ranges come from the samples alone
HUGE = 1e30  # stands in for a diverged value, so that optimisers can step away from it


@dataclass(frozen=True)
class Target:
    """Each of k values must lie between `low` and `high`; `scale` is the size of a miss that counts."""

    low: Array
    high: Array
    scale: Array

    def holds(self, values: Array) -> Array:
        """For each value (..., k), whether it will do."""
        return (self.low <= values) & (values <= self.high)

    def met(self, values: Array) -> Any:
        """Whether all k do."""
        return self.holds(values).all(axis=-1)

    def overlaps(self, ranges: Array) -> Array:
        """For each range (k, 2), whether something in it will do."""
        return (ranges[:, 0] <= self.high) & (self.low <= ranges[:, 1])

    def shortfall(self, values: Array) -> Array:
        """Zero safely inside, so that an optimiser does not stop on the edge."""
        return (values - values.clip(self.low + self.scale / 5, self.high - self.scale / 5)) / self.scale


def _finite(values: Array) -> Array:
    return np.nan_to_num(values, nan=HUGE).clip(-HUGE, HUGE)


class Box:
    """A quantity as a function of x in [-1, 1]^p, which moves each input by x times its rounding."""

    def __init__(self, quantity: Quantity, scope: Scope, reading: int = 0) -> None:
        self.quantity, self.scope, self.reading = quantity, scope, reading
        world = World(scope, reading)
        self.centre, self.inputs = quantity(world), world.inputs
        self.series = world.series if world.uses_data else None
        self.printed = np.array([number.value for number in self.inputs.values()])
        self.room = np.array([number.half for number in self.inputs.values()]) * INSIDE

    def at(self, inputs: Array) -> Array:
        """Values (..., k) for any inputs (..., p), within their rounding or not."""
        columns = dict(zip(self.inputs, np.moveaxis(inputs, -1, 0)))
        values = self.quantity(World(self.scope, self.reading, lambda name, _: columns[name]))
        return np.broadcast_to(values, (*inputs.shape[:-1], len(self.centre)))

    def __call__(self, x: Array) -> Array:
        return self.at(self.printed + self.room * x)

    def settings(self, x: Array) -> dict[str, float]:
        """The inputs at a point, by name."""
        return {
            name: float(f"{value:.12g}") for name, value in zip(self.inputs, self.printed + self.room * x)
        }

    def _linearise(self, x: Array, then: Callable[[Array], Array] = np.asarray) -> tuple[Array, Array]:
        h = 1e-3 * np.eye(len(x))
        values = then(_finite(self(np.vstack([x, x + h, x - h]))))
        return values[0], (values[1 : len(x) + 1] - values[len(x) + 1 :]).T / 2e-3

    @cached_property
    def samples(self) -> Array:
        """Points (m, p): the centre, the corners that the slopes point to, then random corners and others."""
        p, rng = len(self.inputs), np.random.default_rng(self.scope.seed)
        if not p:
            return np.zeros((1, 0))
        uphill = np.sign(self._linearise(np.zeros(p))[1])
        corners, inside = rng.choice([-1.0, 1.0], (128, p)), rng.uniform(-1, 1, (64, p))
        return np.vstack([np.zeros(p), uphill, -uphill, corners, inside])

    @cached_property
    def _extremes(self) -> Array:
        """Where (k, 2, p) each output is lowest and highest: the best sample, and then descent from it."""
        values = _finite(self(self.samples))
        affordable = len(self.centre) * len(self.inputs) <= MOST_DESCENT

        def descend(k: int, sign: int) -> Array:
            start, spread = self.samples[(sign * values[:, k]).argmin()], np.ptp(values[:, k])
            if not (affordable and 1e-12 * np.abs(values[:, k]).max() < spread < HUGE / 2):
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
        return self(self._extremes).diagonal(axis1=0, axis2=2).T

    def witness(self, target: Target) -> Array | None:
        """A point whose values meet the target, the centre if that does; None if the search finds none."""
        if target.met(self.centre):
            return np.zeros(len(self.inputs))
        generous = self.extent + np.nan_to_num(np.ptp(self.extent, axis=1, keepdims=True)) * [-0.5, 0.5]
        if not (self.inputs and target.overlaps(generous).all()):
            return None
        along = np.linspace(0, 1, 21)[:, None, None, None]
        points = np.vstack([(along * self._extremes).reshape(-1, len(self.inputs)), self.samples])
        values = self(points)
        if (met := target.met(values)).any():
            return self._shortened(points[met.argmax()], target)
        nearest = np.abs(target.shortfall(_finite(values))).max(axis=-1).argmin()
        for start in points[0], 0.999 * points[nearest]:
            found = least_squares(
                lambda x: target.shortfall(_finite(self(x))),
                start,
                lambda x: self._linearise(x, target.shortfall)[1],
                bounds=(-1, 1),
                max_nfev=60,
            ).x
            if target.met(self(found)):
                return self._shortened(found, target)
        return None

    def _shortened(self, x: Array, target: Target) -> Array:
        """The same witness in as few decimals as will do, so that a reader can type it in."""
        for steps in 50, 5_000, 500_000:  # to half a unit of the last printed digit
            short = np.round(x * steps).clip(1 - steps, steps - 1) / steps / INSIDE
            if target.met(self(short)):
                return short
        return x


def boxes(quantity: Quantity, scope: Scope) -> list[Box]:
    """A box for each reading of the data, or just one if the quantity uses none."""
    first = Box(quantity, scope)
    readings = len(scope.dataset().readings) if first.series else 1
    return [first, *(Box(quantity, scope, reading) for reading in range(1, readings))]
