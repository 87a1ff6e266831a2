"""The model in logarithms, x = log u, where no state can turn negative.

For abundances dx/dt = g, the growth r + Au + Bv. For shares of 1 the total is held: dx/dt = g - u.g.
"""

from collections.abc import Callable
from dataclasses import dataclass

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

        The variational equations are solved beside the flow: `joined` is x, and then its derivatives.
        """
        count, n = x.shape
        h = lengths[:, None, None] / substeps

        def variation(_: float, joined: Array) -> Array:
            u = self.state(joined[:, :, 0])
            regressors = self.regressors(u, v)
            growth = (regressors @ self.coefficients.T)[:, :, None]
            by_state = self.state_slopes(u)
            by_growth = h * (np.eye(n) - self.shares * u[:, None])
            jacobian = by_growth @ self.A @ by_state - self.shares * h * (by_state @ growth).mT
            change = jacobian @ joined
            change[:, :, :1] = by_growth @ growth
            change[:, :, 1 + n :] += (by_growth[..., None] * regressors[:, None, None]).reshape(count, n, -1)
            return change

        joined = np.tile(np.eye(n, 1 + n + self.coefficients.size, k=1), (count, 1, 1))
        joined[:, :, 0] = x
        for _ in range(substeps):
            joined = rk4_step(variation, 0, joined, 1)
        return joined[:, :, 1 : 1 + n], joined[:, :, 1 + n :]
