"""The operations from which the methods are built.

A series has a row for each time and a column for each species.
"""

from collections.abc import Callable
from typing import Any

import numpy as np

from nnlv_ref.support.arrays import Array

Field = Callable[[float, Array], Array]  # (t, u) -> du/dt
Layers = list[Array]
Result = dict[str, Any]

BETA1 = 0.9
BETA2 = 0.999
EPSILON = 1e-8


# The model


def rhs(r: Array, A: Array, u: Array) -> Array:
    interactions = A @ u
    growth = r + interactions
    return u * growth


def jacobian(r: Array, A: Array, u: Array) -> Array:
    diagonal = np.diag(r + A @ u)
    coupling = u[:, None] * A
    return diagonal + coupling


def equilibrium(r: Array, A: Array) -> Array:
    return np.linalg.solve(A, -r)


def eigenvalues(r: Array, A: Array) -> Array:
    point = equilibrium(r, A)
    matrix = jacobian(r, A, point)
    values = np.linalg.eigvals(matrix)
    return np.column_stack([values.real, values.imag])


# Solving it


def rk4_step(f: Field, t: float, u: Array, h: float) -> Array:
    k1 = f(t, u)
    k2 = f(t + h / 2, u + h / 2 * k1)
    k3 = f(t + h / 2, u + h / 2 * k2)
    k4 = f(t + h, u + h * k3)
    return u + h / 6 * (k1 + 2 * k2 + 2 * k3 + k4)


def march(f: Field, u0: Array, t0: float, h: float, steps: int) -> Array:
    rows = [u0]
    for k in range(steps):
        rows.append(rk4_step(f, t0 + k * h, rows[-1], h))
    return np.array(rows)


def rk4(r: Array, A: Array, u0: Array, h: float, steps: int) -> Array:
    return march(lambda t, u: rhs(r, A, u), u0, 0, h, steps)


def rk4_forced(r: Array, g: Array, A: Array, u0: Array, t0: float, h: float, steps: int) -> Array:
    return march(lambda t, u: rhs(r + g * t, A, u), u0, t0, h, steps)


def predict(r: Array, A: Array, u0: Array, t: Array) -> Array:
    """One step of RK4 for each interval."""
    run = [u0]
    for interval in np.diff(t):
        run.append(rk4_step(lambda _, u: rhs(r, A, u), 0, run[-1], interval))
    return np.array(run)


def simulate(r: Array, A: Array, u0: Array, t: Array, rtol: float = 1e-13) -> Array:
    """The solution itself, or NaN if it cannot be followed."""
    from scipy.integrate import odeint

    solution, report = odeint(lambda u, _: rhs(r, A, u), u0, t, rtol=rtol, atol=1e-30, full_output=True)
    return solution if "successful" in report["message"] else np.full_like(solution, np.nan)


# Fitting it


def with_ones(u: Array) -> Array:
    """The rows [1 u], which a species' coefficients [r_i A_i] turn into its growth rate."""
    return np.column_stack([np.ones(len(u)), u])


def least_squares(X: Array, y: Array, penalty: float = 0.0) -> Array:
    """The c with the least |Xc - y|^2 + penalty |c|^2. Columns are scaled, so that units do not matter."""
    ridge = np.sqrt(penalty) * np.eye(X.shape[1])
    stacked = np.vstack([X, ridge])
    padded = np.append(y, np.zeros(len(ridge)))
    norms = np.linalg.norm(stacked, axis=0)
    return np.linalg.lstsq(np.asarray_chkfinite(stacked / norms), padded, rcond=1e-14)[0] / norms


def coefficients(rows: Any) -> Result:
    table = np.array(rows)
    r = table[:, 0]
    A = table[:, 1:]
    return {"r": r, "A": A}


def fit_gradient(u: Array, du: Array) -> Result:
    rows = []
    for i in range(u.shape[1]):
        terms = u[:, [i]] * with_ones(u)
        rows.append(least_squares(terms, du[:, i]))
    return coefficients(rows)


def fit_areas(t: Array, integrand: Array, integral: Array) -> Array:
    """Over each interval, the change in `integral` against the trapezoids under the integrand's columns."""
    lengths = np.diff(t)[:, None]
    areas = lengths * (integrand[:-1] + integrand[1:]) / 2
    changes = np.diff(integral)
    return least_squares(areas, changes)


def fit_integral(t: Array, u: Array) -> Result:
    return coefficients([fit_areas(t, own[:, None] * with_ones(u), own) for own in u.T])


def fit_log_integral(t: Array, u: Array) -> Result:
    return coefficients([fit_areas(t, with_ones(u), np.log(own)) for own in u.T])


def log_differences(t: Array, u: Array) -> tuple[Array, Array]:
    intervals = np.diff(t)[:, None]
    regressors = with_ones(u[:-1])
    rates = np.diff(np.log(u), axis=0) / intervals
    return regressors, rates


def fit_log_difference(t: Array, u: Array) -> Result:
    X, Y = log_differences(t, u)
    return coefficients([least_squares(X, y) for y in Y.T])


def fit_ridge(t: Array, u: Array, subject: Array, penalty: float) -> Result:
    groups = [subject == label for label in dict.fromkeys(subject)]
    blocks = [log_differences(t[group], u[group]) for group in groups]
    X, Y = map(np.vstack, zip(*blocks))
    return coefficients([least_squares(X, y, penalty) for y in Y.T])


def fit_trajectory(t: Array, u: Array) -> Result:
    from scipy.optimize import leastsq

    def misfit(p: Array) -> Array:
        trial = coefficients(p.reshape(u.shape[1], -1))
        path = simulate(**trial, u0=u[0], t=t, rtol=1e-9)
        return np.nan_to_num(path - u, nan=1e3).ravel()  # a run that diverges is far off

    guess = np.ravel([fit_areas(t, with_ones(u), np.log(column)) for column in u.T])
    optimum = leastsq(misfit, guess, ftol=1e-6, epsfcn=1e-11, full_output=True)[0]
    return coefficients(optimum.reshape(u.shape[1], -1))


def fit_network(t: Array, u: Array, seed: int) -> Result:
    """A network that is trained to convergence passes through dense data, and so has their slopes."""
    tangents = np.gradient(u, t, axis=0, edge_order=2)
    return fit_gradient(u, tangents)


def differences(t: Array, u: Array, scheme: str) -> Array:
    forward = np.diff(u, axis=0) / np.diff(t)[:, None]
    if scheme == "forward":
        return forward
    inner = (u[2:] - u[:-2]) / (t[2:] - t[:-2])[:, None]
    return np.vstack([forward[0], inner, forward[-1]])


# Scoring a fit


def rmse(observed: Array, predicted: Array) -> Array:
    errors = observed - predicted
    mean_square = (errors**2).sum(axis=0) / len(errors)
    return np.sqrt(mean_square)


def score(t: Array, u: Array, r: Array, A: Array, train_rows: int, start: str = "first-row") -> Array:
    """The error of a run on the rows held out, or on all if there are none."""
    first = train_rows if start == "test-row" else 0
    prediction = predict(r, A, u[first], t[first:])
    scored = np.arange(train_rows % len(t), len(t))
    return rmse(u[scored], prediction[scored - first])


def evaluate(t: Array, u: Array, method: str, train_rows: int) -> Result:
    estimator = fit_integral if method == "integral" else fit_log_integral
    fit = estimator(t[:train_rows], u[:train_rows])
    return fit | {"rmse": score(t, u, fit["r"], fit["A"], train_rows)}


# The network


def layer_values(weights: Layers, biases: Layers, t: Array) -> Layers:
    """The input, each hidden layer and the output."""
    values = [t[:, None]]
    for k, (W, b) in enumerate(zip(weights, biases), 1):
        z = values[-1] @ W.T + b
        values.append(np.tanh(z) if k < len(weights) else z)
    return values


def network(weights: Layers, biases: Layers, t: Array) -> Result:
    values = layer_values(weights, biases, t)
    slope = np.ones((len(t), 1))
    for W, a in zip(weights, values[1:-1]):
        slope = (slope @ W.T) * (1 - a**2)
    du = slope @ weights[-1].T
    return {"u": values[-1], "du": du}


def backpropagate(weights: Layers, values: Layers, target: Array) -> Layers:
    """The gradient of half the summed squared error: for each layer's weights, then for its biases."""
    delta = values[-1] - target
    of_weights: Layers = []
    of_biases: Layers = []
    for W, a in zip(weights[::-1], values[-2::-1]):
        of_weights.insert(0, delta.T @ a)
        of_biases.insert(0, delta.sum(axis=0))
        delta = (delta @ W) * (1 - a**2)
    return of_weights + of_biases


def network_gradient(weights: Layers, biases: Layers, t: Array, target: Array) -> Result:
    gradient = backpropagate(weights, layer_values(weights, biases, t), target)
    return {"weights": gradient[: len(weights)], "biases": gradient[len(weights) :]}


def adam_step(w: Array, g: Array, m: Any, v: Any, step: int, lr: float) -> tuple[Array, Array, Array]:
    """Kingma and Ba (2015), Algorithm 1."""
    m = BETA1 * m + (1 - BETA1) * g
    v = BETA2 * v + (1 - BETA2) * g**2
    m_hat = m / (1 - BETA1**step)
    v_hat = v / (1 - BETA2**step)
    update = lr * m_hat / (np.sqrt(v_hat) + EPSILON)
    return w - update, m, v


def adam(w0: Array, gradients: Array, lr: float) -> Array:
    history = [w0]
    m = v = np.zeros_like(w0)
    for step, g in enumerate(gradients, 1):
        w, m, v = adam_step(history[-1], g, m, v, step, lr)
        history.append(w)
    return np.array(history[1:])


def train(weights: Layers, biases: Layers, t: Array, target: Array, lr: float, epochs: int) -> Result:
    depth = len(weights)
    p = [*weights, *biases]
    m = [np.zeros_like(w) for w in p]
    v = [np.zeros_like(w) for w in p]
    for epoch in range(1, epochs + 1):
        values = layer_values(p[:depth], p[depth:], t)
        gradients = backpropagate(p[:depth], values, target)
        for k in range(len(p)):
            p[k], m[k], v[k] = adam_step(p[k], gradients[k], m[k], v[k], epoch, lr)
    return {"weights": p[:depth], "biases": p[depth:]}
