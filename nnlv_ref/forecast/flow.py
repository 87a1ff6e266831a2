"""The model in logarithms, x = log u, where no state can turn negative.

For abundances dx/dt = g, the growth r + Au + Bv. For shares of 1 the total is held: dx/dt = g - u.g.
"""

from collections.abc import Callable
from dataclasses import dataclass
from itertools import accumulate

import numpy as np

from nnlv_ref.runge_kutta import BLOW_UP, rk4_step, step_count
from nnlv_ref.support.arrays import Array

CEILING = np.log(BLOW_UP)  # of x, in series of size 1: no trial overflows, and a run past it has diverged
STRIDE = 0.25  # the most that the flow may turn in one RK4 step
MOST_SUBSTEPS = 12  # in one interval


@dataclass(frozen=True)
class Flow:
    """Growth g = `coefficients` (n, 1 + n + k) times [1, u - `centre`, v].

    Methods take log states x (K, n), inputs v (K, k) and lengths of time (K).
    """

    coefficients: Array
    centre: Array
    shares: bool

    @property
    def A(self) -> Array:
        """The interactions."""
        return self.coefficients[:, 1 : 1 + len(self.centre)]

    def state(self, x: Array) -> Array:
        """u, from x."""
        if not self.shares:
            return np.exp(np.minimum(x, CEILING))
        u = np.exp(x - x.max(axis=-1, keepdims=True))
        return u / u.sum(axis=-1, keepdims=True)

    def regressors(self, u: Array, v: Array) -> Array:
        """[1, u - centre, v]."""
        return np.concatenate([np.ones((len(u), 1)), u - self.centre, v], axis=1)

    def velocity(self, v: Array) -> Callable[[Array], Array]:
        """dx/dt as a function of x, under constant inputs."""
        when_rare = self.regressors(np.zeros((len(v), len(self.centre))), v) @ self.coefficients.T
        effects = self.A.T

        def at(x: Array) -> Array:
            u = self.state(x)
            growth = when_rare + u @ effects
            return growth - np.vecdot(u, growth)[:, None] if self.shares else growth

        return at

    def state_slopes(self, u: Array) -> Array:
        """du/dx (K, n, n)."""
        diagonal = u[:, :, None] * np.eye(u.shape[1])
        return diagonal - u[:, :, None] * u[:, None] if self.shares else diagonal

    def substeps(self, x: Array, v: Array, lengths: Array) -> int:
        """How many RK4 steps these intervals need, from the feedback and the speed at their starts."""
        u = self.state(x)
        jacobian = self.A @ self.state_slopes(u)
        feedback = np.sqrt(np.abs(jacobian * jacobian.mT).sum(axis=(1, 2)))  # about its largest eigenvalue
        speed = np.abs(self.velocity(v)(x) * np.sqrt(np.minimum(u, 1))).max(axis=1)
        turn = np.nan_to_num(np.maximum(feedback, speed) * lengths).max()
        return step_count(min(turn, STRIDE * MOST_SUBSTEPS), STRIDE)

    def advance(self, x: Array, v: Array, lengths: Array, substeps: int) -> Array:
        """x after each length of time."""
        h = lengths[:, None] / substeps
        velocity = self.velocity(v)
        for _ in range(substeps):
            x = rk4_step(lambda _, x: h * velocity(x), 0, x, 1)
        return x

    def run(self, starts: Array, v: Array, lengths: Array) -> Array:
        """States u (K, H, n) after each of H intervals, from u (K, n), v (K, H, k) and lengths (K, H).

        What is absent stays absent. From a blow-up onwards the states are inf.
        """
        states = np.empty((*lengths.shape, starts.shape[1]))
        with np.errstate(all="ignore"):
            x = np.log(starts)
            for k, length in enumerate(lengths.T):
                x = self.advance(x, v[:, k], length, self.substeps(x, v[:, k], length))
                if not self.shares:
                    x[(x > CEILING).any(axis=1)] = np.nan
                states[:, k] = self.state(x)
        return np.where(np.isnan(states), np.inf, states)

    def sensitivities(self, x: Array, v: Array, lengths: Array, substeps: int) -> tuple[Array, Array]:
        """The derivatives of `advance` by x (K, n, n) and by the flattened coefficients (K, n, p).

        A coefficient pushes the state at every moment, and the flow carries each push to the end.
        Simpson's rule adds them up, which is far cheaper than solving for every coefficient.
        """
        count, n = x.shape
        h = lengths / (2 * substeps)
        states = [self.state(x)]
        transitions = []
        for _ in range(2 * substeps):
            x, transition = self._step_and_slope(x, v, h)
            states.append(self.state(x))
            transitions.append(transition)
        identity = np.broadcast_to(np.eye(n), (count, n, n))
        to_the_end = list(accumulate(reversed(transitions), np.matmul, initial=identity))[::-1]

        pushes = np.stack([carry @ self._by_growth(u) for carry, u in zip(to_the_end, states)], axis=-1)
        regressors = np.stack([self.regressors(u, v) for u in states], axis=1)
        simpson = np.outer(h / 3, [1, *[4, 2] * (substeps - 1), 4, 1])
        by_coefficient = pushes.reshape(count, n * n, -1) @ (simpson[:, :, None] * regressors)
        return to_the_end[0], by_coefficient.reshape(count, n, -1)

    def _by_growth(self, u: Array) -> Array:
        """The derivative of dx/dt by g."""
        identity = np.eye(u.shape[1])
        return identity - u[:, None] if self.shares else identity

    def _step_and_slope(self, x: Array, v: Array, lengths: Array) -> tuple[Array, Array]:
        """x after one RK4 step, and its derivative (K, n, n) by the start, from the variational equation."""

        def variation(_: float, joined: Array) -> Array:
            u = self.state(joined[:, :, 0])
            growth = (self.regressors(u, v) @ self.coefficients.T)[:, :, None]
            by_state = self.state_slopes(u)
            by_growth = self._by_growth(u)
            jacobian = by_growth @ self.A @ by_state
            if self.shares:
                jacobian -= (by_state @ growth).mT
            change = jacobian @ joined
            change[:, :, :1] = by_growth @ growth
            return lengths[:, None, None] * change

        count, n = x.shape
        joined = np.concatenate([x[:, :, None], np.broadcast_to(np.eye(n), (count, n, n))], axis=-1)
        joined = rk4_step(variation, 0, joined, 1)
        return joined[:, :, 0], joined[:, :, 1:]
