"""All 24 operations in NumPy and SciPy.

nnlv check --module lv_numpy
"""

import numpy as np
from scipy import linalg
from scipy.integrate import cumulative_trapezoid, odeint
from scipy.optimize import least_squares, minimize


def rhs(r, A, u):
    return r * u + (A * np.outer(u, u)).sum(axis=1)


def jacobian(r, A, u):
    return np.diag(r + A @ u) + np.diag(u) @ A


def equilibrium(r, A):
    return -linalg.inv(A) @ r


def eigenvalues(r, A):
    return [[z.real, z.imag] for z in linalg.eigvals(np.diag(equilibrium(r, A)) @ A)]


def rk4_forced(r, g, A, u0, t0, h, steps):
    rows = [u0]
    for t in t0 + h * np.arange(steps):
        u = rows[-1]
        a = h * rhs(r + g * t, A, u)
        b = h * rhs(r + g * (t + h / 2), A, u + a / 2)
        c = h * rhs(r + g * (t + h / 2), A, u + b / 2)
        d = h * rhs(r + g * (t + h), A, u + c)
        rows.append(u + a / 6 + b / 3 + c / 3 + d / 6)
    return np.array(rows)


def rk4(r, A, u0, h, steps):
    return rk4_forced(r, 0, A, u0, 0, h, steps)


def simulate(r, A, u0, t):
    return odeint(lambda u, _: rhs(r, A, u), u0, t)


def _regress(terms, targets):
    """`terms(i)` is the design matrix of species i."""
    rows = np.array([linalg.lstsq(terms(i), y)[0] for i, y in enumerate(targets.T)])
    return {"r": rows[:, 0], "A": rows[:, 1:]}


def _with_ones(u):
    return np.column_stack([np.ones(len(u)), u])


def _areas(t, f):
    return (f[:-1] + f[1:]) * np.diff(t)[:, None] / 2


def fit_gradient(u, du):
    return _regress(lambda i: u[:, [i]] * _with_ones(u), du)


def fit_integral(t, u):
    return _regress(lambda i: _areas(t, u[:, [i]] * _with_ones(u)), np.diff(u, axis=0))


def fit_log_integral(t, u):
    return _regress(lambda i: _areas(t, _with_ones(u)), np.log(u[1:] / u[:-1]))


def fit_log_difference(t, u):
    return _regress(lambda i: _with_ones(u[:-1]), np.log(u[1:] / u[:-1]) / np.diff(t)[:, None])


def rmse(observed, predicted):
    return np.linalg.norm(observed - predicted, axis=0) / np.sqrt(len(observed))


def _activations(weights, biases, t):
    """The input and each hidden layer, with a column for each time."""
    layers = [t[None, :]]
    for W, b in zip(weights[:-1], biases[:-1]):
        layers.append(np.tanh(W @ layers[-1] + b[:, None]))
    return layers, (weights[-1] @ layers[-1]).T + biases[-1]


def network(weights, biases, t):
    layers, u = _activations(weights, biases, t)
    slope = np.ones((1, len(t)))
    for W, a in zip(weights, layers[1:]):
        slope = (1 - a * a) * (W @ slope)
    return {"u": u, "du": (weights[-1] @ slope).T}


def network_gradient(weights, biases, t, target):
    layers, u = _activations(weights, biases, t)
    deltas = [(u - target).T]
    for W, a in zip(weights[:0:-1], layers[:0:-1]):
        deltas.insert(0, (1 - a * a) * (W.T @ deltas[0]))
    return {"weights": [d @ a.T for d, a in zip(deltas, layers)], "biases": [d.sum(axis=1) for d in deltas]}


def adam(w0, gradients, lr):
    rows = [w0]
    mean = square = 0
    for k, g in enumerate(gradients, start=1):
        mean = mean + 0.1 * (g - mean)
        square = square + 0.001 * (g * g - square)
        rows.append(rows[-1] - lr * mean / (1 - 0.9**k) / (np.sqrt(square / (1 - 0.999**k)) + 1e-8))
    return np.array(rows[1:])


def train(weights, biases, t, target, lr, epochs):
    now = {"weights": list(weights), "biases": list(biases)}
    moments = {(kind, i): (0, 0) for kind in now for i in range(len(weights))}
    for epoch in range(1, epochs + 1):
        gradient = network_gradient(now["weights"], now["biases"], t, target)
        for (kind, i), (m, v) in moments.items():
            m = 0.9 * m + 0.1 * gradient[kind][i]
            v = 0.999 * v + 0.001 * gradient[kind][i] ** 2
            moments[kind, i] = m, v
            size = np.sqrt(v / (1 - 0.999**epoch)) + 1e-8
            now[kind][i] = now[kind][i] - lr * m / (1 - 0.9**epoch) / size
    return now


def differences(t, u, scheme):
    if scheme == "forward":
        return (u[1:] - u[:-1]) / (t[1:] - t[:-1])[:, None]
    return np.gradient(u, t, axis=0)


def fit_ridge(t, u, subject, penalty):
    k = np.flatnonzero(subject[1:] == subject[:-1])
    X = _with_ones(u[k])
    rates = np.log(u[k + 1] / u[k]) / (t[k + 1] - t[k])[:, None]
    solution = linalg.solve(X.T @ X + penalty * np.eye(X.shape[1]), X.T @ rates)
    return {"r": solution[0], "A": solution[1:].T}


def fit_trajectory(t, u):
    n = u.shape[1]

    def misfit(p):
        return (odeint(lambda y, _: y * (p[:n] + p[n:].reshape(n, n) @ y), u[0], t) - u).ravel()

    guess = fit_log_integral(t, u)
    best = least_squares(misfit, np.append(guess["r"], guess["A"]), diff_step=1e-5, ftol=1e-5).x
    return {"r": best[:n], "A": best[n:].reshape(n, n)}


def evaluate(t, u, method, train_rows):
    estimator = {"integral": fit_integral, "log-integral": fit_log_integral}[method]
    fit = estimator(t[:train_rows], u[:train_rows])
    run = [u[0]]
    for length in t[1:] - t[:-1]:
        run.append(rk4(fit["r"], fit["A"], run[-1], length, 1)[-1])
    first = train_rows if train_rows < len(t) else 0
    return {**fit, "rmse": rmse(u[first:], np.array(run)[first:])}


def block_bootstrap(n, block, replicates, seed):
    windows = np.lib.stride_tricks.sliding_window_view(np.arange(n), block)
    picks = np.random.RandomState(seed).randint(len(windows), size=(replicates, n // block + 1))
    return [np.concatenate(windows[row])[:n] for row in picks]


def fit_network(t, u, seed, width=10):
    clock = (t - t.mean()) / t.std()
    target = (u - u.mean(axis=0)) / u.std(axis=0)

    def layers(p):
        W1, W2, b1, b2 = np.split(p, np.cumsum([width, width * u.shape[1], width]))
        return [W1[:, None], W2.reshape(-1, width)], [b1, b2]

    def loss(p):
        gradient = network_gradient(*layers(p), clock, target)
        flat = np.concatenate([part.ravel() for part in gradient["weights"] + gradient["biases"]])
        return ((_activations(*layers(p), clock)[1] - target) ** 2).sum() / 2, flat

    start = np.random.RandomState(seed).randn(width * (2 + u.shape[1]) + u.shape[1])
    best = minimize(loss, start, jac=True, method="BFGS", options={"maxiter": 600}).x
    return fit_gradient(u, network(*layers(best), clock)["du"] * u.std(axis=0) / t.std())


def ffnn2hl(t, u, weights, biases, lr, epochs):
    """The telecom paper's method, with forward differences."""
    rows = np.arange(len(t), dtype=t.dtype)
    mean, deviation = u.mean(axis=0), u.std(axis=0, ddof=1)
    trained = train(weights, biases, rows, (u - mean) / deviation, lr, epochs)
    states = network(trained["weights"], trained["biases"], rows)["u"] * deviation + mean
    return {"states": states, **fit_gradient(states[:-1], differences(t, states, "forward"))}


def algorithm1(t, u, train_rows, samples, weights, biases, lr, epochs):
    """The crypto paper's steps 5-20. The network learns derivatives, and the fit takes the data."""
    times, seen = t[:train_rows], u[:train_rows]
    derivatives = differences(times, seen, "central")
    costs, outputs = [], []
    for sample, W, b in zip(samples, weights, biases):
        trained = train(W, b, times[sample], derivatives[sample], lr, epochs)
        output = network(trained["weights"], trained["biases"], times)["u"]
        shares = seen[0] + cumulative_trapezoid(output, times, axis=0, initial=0)
        left_out = ~np.isin(np.arange(train_rows), sample)
        costs.append(np.mean((shares[left_out] - seen[left_out]) ** 2))
        outputs.append(output)
    best = np.argmin(costs)
    fit = fit_gradient(seen, outputs[best])
    forecast = rk4(fit["r"], fit["A"], u[0], 1.0, len(t) - 1)
    return {"best": best, **fit, "rmse": rmse(u[train_rows:], forecast[train_rows:])}
