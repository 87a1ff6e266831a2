"""Both papers' pipelines in PyTorch, at its default precision: float32.

nnlv check --module lv_torch --precision single --python PATH/TO/YOUR/python
"""

import torch
from torch import nn

torch.set_num_threads(1)  # tensors this small are slower on more


def _tensors(*arrays):
    return [torch.tensor(array, dtype=torch.get_default_dtype()) for array in arrays]


def _field(r, A):
    return lambda u: u * (r + A @ u)


def rhs(r, A, u):
    r, A, u = _tensors(r, A, u)
    return _field(r, A)(u)


def jacobian(r, A, u):
    r, A, u = _tensors(r, A, u)
    return torch.autograd.functional.jacobian(_field(r, A), u)


def equilibrium(r, A):
    r, A = _tensors(r, A)
    return torch.linalg.solve(A, -r)


def eigenvalues(r, A):
    return torch.view_as_real(torch.linalg.eigvals(equilibrium(r, A)[:, None] * _tensors(A)[0]))


def _run(f, u, steps):
    rows = [u]
    for h in steps:
        k1 = f(u)
        k2 = f(u + h / 2 * k1)
        k3 = f(u + h / 2 * k2)
        k4 = f(u + h * k3)
        u = u + h / 6 * (k1 + 2 * k2 + 2 * k3 + k4)
        rows.append(u)
    return torch.stack(rows)


def rk4(r, A, u0, h, steps):
    r, A, u0 = _tensors(r, A, u0)
    return _run(_field(r, A), u0, [h] * steps)


def _terms(u):
    """[1 u] for each species: (n, T, n + 1)."""
    return nn.functional.pad(u, (1, 0), value=1).expand(u.shape[1], -1, -1)


def _regress(design, target, driver="gels"):
    rows = torch.linalg.lstsq(design, target.T[..., None], driver=driver).solution[..., 0]
    return {"r": rows[:, 0], "A": rows[:, 1:]}


def _areas(t, f):
    return t.diff()[:, None] * (f[:, 1:] + f[:, :-1]) / 2


def fit_gradient(u, du):
    u, du = _tensors(u, du)
    return _regress(u.T[..., None] * _terms(u), du)


def fit_integral(t, u):
    t, u = _tensors(t, u)
    return _regress(_areas(t, u.T[..., None] * _terms(u)), u.diff(dim=0))


def fit_log_integral(t, u):
    t, u = _tensors(t, u)
    return _regress(_areas(t, _terms(u)), u.log().diff(dim=0))


def differences(t, u, scheme):
    t, u = _tensors(t, u)
    return (
        u.diff(dim=0) / t.diff()[:, None]
        if scheme == "forward"
        else torch.gradient(u, spacing=(t,), dim=0)[0]
    )


def rmse(observed, predicted):
    observed, predicted = _tensors(observed, predicted)
    return (observed - predicted).square().mean(dim=0).sqrt()


def evaluate(t, u, method, train_rows):
    fit = (fit_integral if method == "integral" else fit_log_integral)(t[:train_rows], u[:train_rows])
    times, start = _tensors(t, u[0])
    predicted = _run(_field(fit["r"], fit["A"]), start, times.diff()).numpy()
    first = train_rows % len(t)
    return {**fit, "rmse": rmse(u[first:], predicted[first:])}


def _model(weights, biases):
    layers = []
    for W, b in zip(_tensors(*weights), _tensors(*biases)):
        linear = nn.Linear(W.shape[1], W.shape[0])
        linear.load_state_dict({"weight": W, "bias": b})
        layers += [linear, nn.Tanh()]
    return nn.Sequential(*layers[:-1])


def _output_and_slope(model, t):
    return torch.autograd.functional.jvp(model, t[:, None], torch.ones(len(t), 1))


def _loss(model, t, target):
    return nn.functional.mse_loss(model(t[:, None]), target, reduction="sum") / 2


def _train(model, t, target, optimiser, epochs):
    for _ in range(epochs):
        optimiser.zero_grad()
        _loss(model, t, target).backward()
        optimiser.step()


def network(weights, biases, t):
    u, du = _output_and_slope(_model(weights, biases), *_tensors(t))
    return {"u": u, "du": du}


def network_gradient(weights, biases, t, target):
    model = _model(weights, biases)
    _loss(model, *_tensors(t, target)).backward()
    return {
        "weights": [layer.weight.grad for layer in model[::2]],
        "biases": [layer.bias.grad for layer in model[::2]],
    }


def adam(w0, gradients, lr):
    w, gradients = _tensors(w0, gradients)
    optimiser = torch.optim.Adam([w], lr)
    rows = []
    for w.grad in gradients:
        optimiser.step()
        rows.append(w.clone())
    return rows


def train(weights, biases, t, target, lr, epochs):
    model = _model(weights, biases)
    _train(model, *_tensors(t, target), torch.optim.Adam(model.parameters(), lr), epochs)
    return {"weights": [layer.weight for layer in model[::2]], "biases": [layer.bias for layer in model[::2]]}


def _learn(weights, biases, inputs, target, lr, epochs, times):
    """Train a network, and give its output at `times`."""
    model = _model(weights, biases)
    _train(model, inputs, target, torch.optim.Adam(model.parameters(), lr), epochs)
    return model(times[:, None]).detach()


def _match(u, du):
    """Shares make the design singular, so this solver reveals its rank."""
    return _regress(u.T[..., None] * _terms(u), du, driver="gelsd")


def ffnn2hl(t, u, weights, biases, lr, epochs):
    t, u = _tensors(t, u)
    rows = torch.arange(len(t), dtype=u.dtype)
    scale, centre = torch.std_mean(u, dim=0)
    states = centre + scale * _learn(weights, biases, rows, (u - centre) / scale, lr, epochs, rows)
    return {"states": states, **_match(states[:-1], states.diff(dim=0) / t.diff()[:, None])}


def algorithm1(t, u, train_rows, samples, weights, biases, lr, epochs):
    times, observed = _tensors(t[:train_rows], u[:train_rows])
    target = torch.gradient(observed, dim=0)[0]
    slopes, costs = [], []
    for rows, W, b in zip(torch.tensor(samples), weights, biases):
        slopes.append(_learn(W, b, times[rows], target[rows], lr, epochs, times))
        changes = torch.cumulative_trapezoid(slopes[-1], dim=0)
        shares = observed[0] + nn.functional.pad(changes, (0, 0, 1, 0))
        out_of_bag = torch.bincount(rows, minlength=train_rows) == 0
        costs.append((shares - observed)[out_of_bag].square().mean())
    best = torch.stack(costs).argmin()
    fit = _match(observed, slopes[best])
    predicted = _run(_field(fit["r"], fit["A"]), observed[0], [1.0] * (len(t) - 1)).numpy()
    return {"best": best, **fit, "rmse": rmse(u[train_rows:], predicted[train_rows:])}


def fit_network(t, u, seed):
    torch.manual_seed(seed)
    clock, target = _tensors((t - t.mean()) / t.std(), (u - u.mean(axis=0)) / u.std(axis=0))
    model = nn.Sequential(
        nn.Linear(1, 12), nn.Tanh(), nn.Linear(12, 12), nn.Tanh(), nn.Linear(12, u.shape[1])
    )
    _train(model, clock, target, torch.optim.Adam(model.parameters(), 0.02), 200)
    polisher = torch.optim.LBFGS(
        model.parameters(), max_iter=400, history_size=30, line_search_fn="strong_wolfe"
    )

    def loss():
        polisher.zero_grad()
        value = _loss(model, clock, target)
        value.backward()
        return value

    polisher.step(loss)
    return fit_gradient(u, _output_and_slope(model, clock)[1].numpy() * u.std(axis=0) / t.std())
