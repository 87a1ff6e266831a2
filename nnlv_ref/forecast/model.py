"""The model: how it is run, in the units of its data, and the forms in which its coefficients are read."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import accumulate
from statistics import NormalDist

import numpy as np

from nnlv_ref.forecast.observations import Observations
from nnlv_ref.forecast.prediction import LEVEL
from nnlv_ref.model import input_effects, join, split
from nnlv_ref.regression import regress
from nnlv_ref.runge_kutta import BLOW_UP, rk4_step, step_count
from nnlv_ref.stability import face_root
from nnlv_ref.support.arrays import Array

CEILING = np.log(BLOW_UP)  # of x, in series of size 1: no trial overflows, and a run past it has diverged
STRIDE = 0.25  # the most that the flow may turn in one RK4 step
MOST_SUBSTEPS = 12  # in one interval

# The standard errors to each side that hold LEVEL of a normal estimate.
NORMAL_MARGIN = NormalDist().inv_cdf((1 + LEVEL) / 2)
DRIFT = 0.01  # of the whole: the most by which the plain model's total may stray, along the data
CORNER_WEIGHT = 1e-3  # beside the data's 1: it settles only what they leave open
REST_WEIGHT = 1e5  # makes the point at which all series rest a root of r + Au
NO_TOTAL = 1e-9  # of a root's largest entry: a smaller total cannot be scaled to the whole
TINY = 1e-100


@dataclass(frozen=True)
class Flow:
    """The model in logarithms, x = log u, where no state can turn negative.

    Growth g is `coefficients` (n, 1 + n + k) times [1, u - `centre`, v]. For abundances dx/dt = g. For shares
    of 1 the total is held: dx/dt = g - u.g.
    Methods take log states x (K, n), inputs v (K, k) and lengths of time (K).
    """

    coefficients: Array
    centre: Array
    shares: bool

    @cached_property
    def A(self) -> Array:
        """The interactions."""
        return self.coefficients[:, 1 : 1 + len(self.centre)]

    def state(self, x: Array) -> Array:
        """u, from x."""
        u = np.exp(np.minimum(x, CEILING))
        return u / (u @ np.ones((u.shape[-1], 1))) if self.shares else u  # several times as fast as `sum`

    def regressors(self, u: Array, v: Array) -> Array:
        """[1, u - centre, v]."""
        return np.concatenate([np.ones((len(u), 1)), u - self.centre, v], axis=1)

    def velocity(self, v: Array) -> Callable[[Array], Array]:
        """dx/dt as a function of x, under constant inputs."""
        when_rare = self.coefficients[:, 0] - self.A @ self.centre + v @ input_effects(self.coefficients).T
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
        turn = np.fmax.reduce(np.maximum(feedback, speed) * lengths, initial=0)  # a run that blew up is NaN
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
                if self.shares:
                    x -= x.max(axis=1, keepdims=True)  # which changes no share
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


@dataclass(frozen=True)
class Model:
    """`coefficients` [r A B] (n, 1 + n + k), and what is known of their error.

    standard_errors: of each coefficient. Its interval reaches `margin` of them to each side.
    factors: (p, n, 1 + n + k), whose sum, each times a standard normal number, is a draw of the error.
    undetermined: changes to the coefficients that the data cannot tell from no change.
    states: (T, n), the rows with their noise removed, and NaN for rows that were not used.
    disagreement: the factor by which differences between the subjects raised the coefficients' variance.
    ridge: how the interactions were shrunk, as fit.json gives it.
    free_total: whether it was fitted as one plain run, in which shares may stray from their total.
    """

    data: Observations
    coefficients: Array
    standard_errors: Array | None = None
    margin: float = NORMAL_MARGIN
    factors: Array | None = None
    undetermined: Array = field(default_factory=lambda: np.zeros(0))
    states: Array | None = None
    disagreement: float = 1.0
    ridge: dict[str, float | str] | None = None
    free_total: bool = False
    notes: tuple[str, ...] = ()

    @property
    def bounds(self) -> Array | None:
        """The lower and the upper ends (2, n, 1 + n + k) of the coefficients' intervals."""
        if self.standard_errors is None or not np.isfinite(self.standard_errors).all():
            return None
        return self._around(self.coefficients, self.standard_errors)

    @property
    def advantage_bounds(self) -> Array | None:
        """The same (2, n, n) for the advantages of shares."""
        if self.factors is None or not (whole := self.data.whole):
            return None
        standard_errors = np.linalg.norm(advantages(self.factors, whole), axis=0)
        return self._around(advantages(self.coefficients, whole), standard_errors)

    def _around(self, estimate: Array, standard_errors: Array) -> Array:
        return estimate + np.multiply.outer([-self.margin, self.margin], standard_errors)

    def draws(self, count: int, seed: int) -> Array | None:
        """Coefficients (count, n, 1 + n + k) that the data allow."""
        if self.factors is None:
            return None
        normal = np.random.default_rng(seed).standard_normal((count, len(self.factors)))
        return self.coefficients + np.tensordot(normal, self.factors, 1)

    def run(self, starts: Array, times: Array, v: Array) -> Array:
        """States (K, H, n) at times[:, 1:], from `starts` (K, n) at times[:, 0], under inputs v (K, H, k).

        Shares keep their total. From a blow-up onwards the states are inf.
        """
        sizes = self.data.sizes
        scaled = self.coefficients * np.concatenate([[1], sizes, np.ones(v.shape[-1])])
        flow = Flow(scaled, np.zeros(len(sizes)), self.data.whole is not None)
        return sizes * flow.run(starts / sizes, v, np.diff(times))

    def retrace(self, starts: Array, times: Array, v: Array) -> Array:
        """`run`, in the way that the model was fitted."""
        fitted = replace(self, data=replace(self.data, whole=None)) if self.free_total else self
        return fitted.run(starts, times, v)


def payoffs(coefficients: Array, whole: float) -> Array:
    """M_ij = r_i + whole A_ij (..., n, n): the growth of shares is M u / whole, less its mean."""
    r, A = split(coefficients)
    return r[..., None] + whole * A


def advantages(coefficients: Array, whole: float) -> Array:
    """M_ij - M_jj (..., n, n): how fast series i would grow, while small, in a market that j holds.

    Shares determine these, whereas a constant added to r, or to a column of M, changes no share.
    """
    M = payoffs(coefficients, whole)
    return M - np.diagonal(M, axis1=-2, axis2=-1)[..., None, :]


def resting_shares(M: Array, present: Sequence[int]) -> Array:
    """The shares of 1 (..., n) at which those `present` all grow alike, or NaN unless that is one point."""
    all_negative = M - 2 * np.abs(M).max(axis=(-2, -1), keepdims=True) - TINY  # the same shares rest under it
    root = face_root(np.ones(M.shape[:-1]), all_negative, present)
    total = root.sum(axis=-1, keepdims=True)
    has_total = np.abs(total) > NO_TOTAL * np.abs(root).max(axis=-1, keepdims=True)
    return root / np.where(has_total, total, np.nan)


def competition(model: Model) -> dict[str, Array] | None:
    """The carrying capacities K_i = -r_i / A_ii (n) and the coefficients alpha_ij = A_ij / A_ii (n, n).

    They exist for abundances that grow alone and limit themselves, beyond the doubt of their intervals. The
    rows of any others are NaN.
    """
    if model.data.whole or model.bounds is None or len(model.undetermined):
        return None
    lower, upper = model.bounds
    limited = (split(lower)[0] > 0) & (split(upper)[1].diagonal() < 0)
    r, A = split(model.coefficients)
    own = np.where(limited, A.diagonal(), np.nan)
    return {"K": -r / own, "alpha": A / own[:, None]} if limited.any() else None


def hold_total(coefficients: Array, factors: Array, data: Observations) -> tuple[Array, Array]:
    """One [r A B] for shares, of the many that move them alike, and the factors of its error likewise.

    Constants can be added to each column of M and of B, and r can be traded against A. They are set so that
    the plain model keeps the total by itself: the mean growth is near zero along the data, and every r_i is
    the rate at which the total returns to the whole.
    """
    assert data.whole
    both = np.concatenate([coefficients[None], factors])
    shares = data.filled / data.filled.sum(axis=1, keepdims=True)
    M = _without_mean_growth(payoffs(both, data.whole), shares)
    B = input_effects(both)
    B = B - (shares.mean(axis=0) @ B)[:, None]

    r = np.zeros(both.shape[:2])
    r[0] = _restoring_rate(M[0], B[0], shares, data)
    held = join(r, (M - r[..., None]) / data.whole, B)
    return held[0], held[1:]


def _without_mean_growth(M: Array, shares: Array) -> Array:
    """Each M (D, n, n), less the constants in its columns that best explain the mean growth u.Mu."""
    n = shares.shape[1]
    rest = resting_shares(M[0], range(n))
    resting = [rest] if (rest > 0).all() else []
    states = np.vstack([shares, np.eye(n), *resting])
    weights = np.repeat([len(shares) ** -0.5, CORNER_WEIGHT, REST_WEIGHT], [len(shares), n, len(resting)])
    mean_growth = ((states @ M) * states).sum(axis=-1)
    design = weights[:, None] * states
    constants, _ = regress(design[:, None], (weights * mean_growth).T)
    return M - constants[:, None]


def _restoring_rate(M: Array, B: Array, shares: Array, data: Observations) -> float:
    """The least whole number a step that keeps the total within DRIFT, against the mean growth left."""
    growth = shares @ M.T + data.v @ B.T
    most_mean_growth = np.abs((shares * growth).sum(axis=1)).max()
    per_step = max(1, np.ceil(most_mean_growth * data.step / DRIFT))
    return float(per_step / data.step)
