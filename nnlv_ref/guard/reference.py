"""The reference under the protocol's names: `nnlv check --module nnlv_ref.guard.reference`."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
from autograd.misc import optimizers

from nnlv_ref import estimators, model, runge_kutta, stability
from nnlv_ref import network as tanh_network
from nnlv_ref.bootstrap import block_bootstrap
from nnlv_ref.estimators import differences
from nnlv_ref.metrics import rmse
from nnlv_ref.model import jacobian, rhs
from nnlv_ref.network import Layers
from nnlv_ref.reading import Reading
from nnlv_ref.regression import regress
from nnlv_ref.stability import equilibrium
from nnlv_ref.support.arrays import Array, spacing, standardise

Result = dict[str, Any]

# These need no wrapping.
__all__ = ["block_bootstrap", "differences", "equilibrium", "jacobian", "rhs", "rmse"]


def eigenvalues(r: Array, A: Array) -> Array:
    values, _ = stability.modes(r, A, equilibrium(r, A))
    return np.column_stack([values.real, values.imag])


def rk4(r: Array, A: Array, u0: Array, h: float, steps: int) -> Array:
    return model.simulate(r, A, u0, h * np.arange(steps + 1), step=np.inf).y


def rk4_forced(r: Array, g: Array, A: Array, u0: Array, t0: float, h: float, steps: int) -> Array:
    return runge_kutta.rk4(lambda t, u: rhs(r + g * (t0 + t), A, u), u0, h * np.arange(steps + 1)).y


def simulate(r: Array, A: Array, u0: Array, t: Array) -> Array:
    fastest = np.abs(jacobian(r, A, u0)).max()
    return model.simulate(r, A, u0, t, step=min(0.1, 0.1 / fastest)).y


def _coefficients(fit: Callable[..., estimators.Estimate], *args: Any, **named: Any) -> Result:
    estimate = fit(*args, **named)
    return {"r": estimate.r, "A": estimate.A}


fit_gradient = partial(_coefficients, estimators.fit_gradient)
fit_integral = partial(_coefficients, estimators.fit_integral)
fit_log_integral = partial(_coefficients, estimators.fit_log_integral)
fit_log_difference = partial(_coefficients, estimators.fit_log_difference)
fit_ridge = fit_log_difference  # which takes the subjects and the penalty


def network(weights: list[Array], biases: list[Array], t: Array) -> Result:
    u, du = tanh_network.output_and_derivative(list(zip(weights, biases)), t)
    return {"u": u, "du": du}


def _by_kind(layers: Layers) -> Result:
    return {"weights": [W for W, _ in layers], "biases": [b for _, b in layers]}


def network_gradient(weights: list[Array], biases: list[Array], t: Array, target: Array) -> Result:
    return _by_kind(tanh_network.gradient(list(zip(weights, biases)), t, target))


def adam(w0: Array, gradients: Array, lr: float) -> Array:
    before: list[Array] = []
    last = optimizers.adam(
        lambda _, step: gradients[step], w0, lambda w, *_: before.append(w), len(gradients), lr
    )
    return np.array([*before[1:], last])


def train(
    weights: list[Array], biases: list[Array], t: Array, target: Array, lr: float, epochs: int
) -> Result:
    return _by_kind(tanh_network.train(list(zip(weights, biases)), t, target, lr, epochs))


def fit_trajectory(t: Array, u: Array) -> Result:
    from nnlv_ref import shooting  # this and fit_network load the compiler, which nothing else here needs

    return _coefficients(shooting.fit_trajectory, t, u)


def evaluate(t: Array, u: Array, method: str, train_rows: int) -> Result:
    estimator = fit_integral if method == "integral" else fit_log_integral
    fit = estimator(t[:train_rows], u[:train_rows])
    predicted = model.simulate(fit["r"], fit["A"], u[0], t, step=np.inf).y
    scored = slice(train_rows if train_rows < len(t) else 0, None)
    return fit | {"rmse": rmse(u[scored], predicted[scored])}


def fit_network(t: Array, u: Array, seed: int) -> Result:
    from nnlv_ref.ffnn2hl import fit_ffnn2hl

    return _coefficients(fit_ffnn2hl, t, u, seed)


def ffnn2hl(t: Array, u: Array, weights: list[Array], biases: list[Array], lr: float, epochs: int) -> Result:
    mean, deviation = standardise(u)
    rows = (t - t[0]) / spacing(t)
    _, outputs = _trained(list(zip(weights, biases)), rows, (u - mean) / deviation, lr, epochs)
    states = mean + deviation * outputs
    r, A = model.split(regress(*estimators.equations("forward-difference", t, states))[0])
    return {"states": states, "r": r, "A": A}


def _trained(
    layers: Layers, t: Array, target: Array, lr: float, epochs: int, counts: Any = 1
) -> tuple[Layers, Array]:
    from nnlv_ref.training import Training

    sizes = [1, *(len(b) for _, b in layers)]
    start = tanh_network.flatten(layers)
    parameters, outputs, _ = Training().one(start, sizes, t, target, lr, epochs, counts)
    return tanh_network.unflatten(parameters, sizes), outputs


def algorithm1(
    t: Array,
    u: Array,
    train_rows: int,
    samples: Array,
    weights: list[list[Array]],
    biases: list[list[Array]],
    lr: float,
    epochs: int,
    reading: Reading | None = None,
) -> Result:
    from nnlv_ref import algorithm1 as steps

    data = steps.training_set(t[:train_rows], u[:train_rows], reading or Reading())
    counts = [np.bincount(sample, minlength=train_rows) for sample in samples]
    starts = [list(zip(W, b)) for W, b in zip(weights, biases)]
    trained = [_trained(start, data.clock, data.target, lr, epochs, k) for start, k in zip(starts, counts)]
    shares = np.array([steps.predicted_shares(data, outputs) for _, outputs in trained])
    best = steps.out_of_bag_cost(data, shares, np.array(counts)).argmin()
    layers, outputs = trained[best]
    r, A = model.split(steps.match(data, shares[best], steps.predicted_slopes(data, outputs, layers, "tanh")))
    return {"best": best, "r": r, "A": A, "rmse": steps.errors(r, A, t, u, data.reading.start, train_rows)[1]}
