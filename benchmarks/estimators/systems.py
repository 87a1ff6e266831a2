"""Random systems with known coefficients, and noisy samples of them."""

from dataclasses import dataclass

import numpy as np
from scipy.integrate import odeint

DURATIONS = {"competition": 15, "predator-prey": 25, "food web": 25}  # long enough to show the dynamics
KINDS = tuple(DURATIONS)
SUBJECTS = 4
DOSES = np.isin(np.arange(12), [5, 6]).astype(float)  # each subject's input, a row a unit of time


@dataclass(frozen=True)
class Sample:
    """Times, noisy states, the true [r A B] and first state, and any whole, inputs and subjects."""

    t: np.ndarray
    u: np.ndarray
    truth: np.ndarray
    start: np.ndarray
    whole: float | None = None
    v: np.ndarray | None = None
    subject: np.ndarray | None = None


def solve(coefficients, start, t):
    r = coefficients[:, 0]
    A = coefficients[:, 1:]
    return np.exp(odeint(lambda x, _: r + A @ np.exp(np.minimum(x, 20)), np.log(start), t, rtol=1e-9))


def community(kind, rng):
    """[r A] with a feasible equilibrium, and a start away from it."""
    if kind == "competition":
        n = rng.integers(2, 5)
        A = -rng.uniform(0, 0.5, (n, n)) - np.diag(rng.uniform(0.4, 0.8, n))
        rest = rng.uniform(0.4, 1.2, n)
        start = rest * 10 ** rng.uniform(-2, 0, n)
    elif kind == "predator-prey":
        A = np.array([[-rng.uniform(0, 0.1), -rng.uniform(0.5, 1.2)], [rng.uniform(0.4, 1), 0]])
        rest = rng.uniform(0.6, 1.4, 2)
        start = rest * [rng.uniform(1.5, 3), rng.uniform(0.3, 0.8)]
    else:
        n = rng.integers(3, 6)
        eats = rng.normal(0, 0.4, (n, n))
        A = eats - eats.T - np.diag(rng.uniform(0.03, 0.3, n))
        rest = rng.uniform(0.5, 1.5, n)
        start = rest * rng.uniform(0.2, 2.2, n)
    return np.column_stack([-A @ rest, A]), start


def abundances(kind, rows, noise, rng, jolt=0.0):
    """`noise` is the deviation of a measurement's logarithm, and `jolt` that which the dynamics add a row."""
    truth, start = community(kind, rng)
    t = np.linspace(0, DURATIONS[kind], rows)
    states = [start]
    for _ in t[1:] if jolt else []:
        for _ in range(4):
            states.append(solve(truth, states[-1], t[:2] / 4)[-1] * rng.lognormal(0, jolt / 2, len(start)))
    u = np.array(states[::4]) if jolt else solve(truth, start, t)
    return Sample(t, u * rng.lognormal(0, noise, u.shape), truth, start)


def treated(noise, rng):
    """Competitors in several subjects, each from its own start, with a drug that is given midway."""
    untreated, start = community("competition", rng)
    n = len(start)
    effect = rng.normal(0, 0.5, (n, 1))
    states = []
    for _ in range(SUBJECTS):
        states.append(10 ** rng.uniform(-2, 0, n))
        for dose in DOSES[:-1]:
            states.append(solve(untreated + dose * effect * np.eye(1, 1 + n), states[-1], [0, 1])[-1])
    subject, t = np.divmod(np.arange(len(states)), len(DOSES))
    u = states * rng.lognormal(0, noise, (len(states), n))
    return Sample(t * 1.0, u, np.hstack([untreated, effect]), states[0], v=DOSES[t, None], subject=subject)


def market(rows, noise, rng):
    """Shares that head for a stable mix of all, and have made most of the way. Also that resting point."""
    while True:
        n = rng.integers(2, 6)
        rest = rng.dirichlet(np.full(n, 4))
        M = rng.normal(0, 0.25, (n, n)) - np.diag(rng.uniform(0.3, 1, n))
        M = (M - (M @ rest)[:, None]) * 15 / rows
        start = rng.dirichlet(np.full(n, 1.5))
        t = np.arange(float(rows))
        logs = odeint(lambda x, _, M=M: M @ _shares(x), np.log(start), np.append(t, 30 * rows), rtol=1e-9)
        path = _shares(logs)
        left = np.abs(path - rest).max(axis=1)
        if left[-1] < 1e-3 and left[0] > 0.1 and left[-2] < left[0] / 3:
            u = _shares(logs[:-1] + rng.normal(0, noise, (rows, n)))
            return Sample(t, u, np.column_stack([np.zeros(n), M]), start, whole=1), rest


def _shares(logs):
    u = np.exp(logs - logs.max(axis=-1, keepdims=True))
    return u / u.sum(axis=-1, keepdims=True)
