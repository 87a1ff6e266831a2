"""The forms of the network, its time derivative and its gradient, with the chain rule written out."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from nnlv_ref.guard.forms.rows import selection
from nnlv_ref.guard.forms.variant import Choice, Constant, Variant, among, switch
from nnlv_ref.support.arrays import Array

Layers = list[Array]
Function = Callable[[Array], Array]


def _logistic(z: Array) -> Array:
    return 1 / (1 + np.exp(-z))


ACTIVATION = Choice[tuple[Function, Function]](  # each with its derivative
    "the activation",
    {
        "tanh": (np.tanh, lambda z: 1 - np.tanh(z) ** 2),
        "the logistic sigmoid": (_logistic, lambda z: _logistic(z) * _logistic(-z)),
        "ReLU": (lambda z: np.maximum(z, 0), lambda z: 1.0 * (z > 0)),
        "the identity": (lambda z: z, np.ones_like),
        "sin": (np.sin, np.cos),
        "arctan": (np.arctan, lambda z: 1 / (1 + z**2)),
        "softsign": (lambda z: z / (1 + np.abs(z)), lambda z: 1 / (1 + np.abs(z)) ** 2),
        "softplus": (lambda z: np.logaddexp(0, z), _logistic),
        "tanh(z / 2)": (lambda z: np.tanh(z / 2), lambda z: (1 - np.tanh(z / 2) ** 2) / 2),
        "z clipped to a size of 1": (lambda z: z.clip(-1, 1), lambda z: 1.0 * (np.abs(z) < 1)),
    },
)
SLOPE = Choice[Callable[[Array, Array], Array] | None](
    "the chain rule's factor, for a = tanh z,",
    {
        "1 - a^2": None,
        "1 - tanh(a)^2": lambda z, a: 1 - np.tanh(a) ** 2,
        "a (1 - a)": lambda z, a: a * (1 - a),
        "1 - a": lambda z, a: 1 - a,
        "1 - |a|": lambda z, a: 1 - np.abs(a),
        "1 + a^2": lambda z, a: 1 + a**2,
        "(1 - a)^2": lambda z, a: (1 - a) ** 2,
        "1 - 2a": lambda z, a: 1 - 2 * a,
        "1 - z^2": lambda z, a: 1 - z**2,
        "a^2": lambda z, a: a**2,
        "a": lambda z, a: a,
    },
)
# Each says whether it holds layer k, from 0, of so many hidden layers.
_HIDDEN: dict[str, Callable[[int, int], bool]] = {
    "no layer": lambda k, hidden: False,
    "every hidden layer": lambda k, hidden: k < hidden,
    "the first hidden layer": lambda k, hidden: k == 0,
    "the second hidden layer": lambda k, hidden: k == 1 and k < hidden,
    "the third hidden layer": lambda k, hidden: k == 2 and k < hidden,
    "the last hidden layer": lambda k, hidden: k == hidden - 1,
    "every hidden layer but the first": lambda k, hidden: 0 < k < hidden,
    "every hidden layer but the last": lambda k, hidden: k < hidden - 1,
}
_OUTPUT: dict[str, Callable[[int, int], bool]] = {"the output layer": lambda k, hidden: k == hidden}
NO_FACTOR = Choice("what lacks its tanh factor in the chain rule", _HIDDEN | _OUTPUT)
NO_ACTIVATION = Choice("what lacks its tanh", _HIDDEN)
SQUASHED = switch("the output layer", "linear", "passed through tanh")
BIAS_PLACE = among(
    "each hidden bias", "added before tanh", "added after tanh", "left out of the chain rule's factor"
)


@dataclass(frozen=True)
class _Pass:
    """What goes into each layer, each layer's factor in the chain rule, and the output (T, n)."""

    inputs: Layers
    sums: Layers
    factors: Layers
    output: Array


def by_layer(v: Variant, subject: str, layers: Layers) -> Layers:
    """Quantities that each layer has, which may be altered in all, in the hidden ones, or in one."""
    layers = [v.array(f"every layer's {subject}", layer) for layer in layers]
    layers[:-1] = [v.array(f"every hidden layer's {subject}", layer) for layer in layers[:-1]]
    layers[0] = v.array(f"the first layer's {subject}", layers[0])
    layers[-1] = v.array(f"the output layer's {subject}", layers[-1])
    return layers


def _forward(v: Variant, weights: Layers, biases: Layers, t: Array) -> _Pass:
    activation, derivative = v.pick(ACTIVATION)
    slope = v.pick(SLOPE)
    bias_place = v.pick(BIAS_PLACE)
    hidden = len(weights) - 1
    values = [t[:, None]]
    sums = []
    factors = []
    for k, (W, b) in enumerate(zip(weights, biases)):
        z = values[-1] @ W.T + b
        sums.append(z)
        active = not v.pick(NO_ACTIVATION)(k, hidden) if k < hidden else v.pick(SQUASHED)
        if not active:
            values.append(z)
            factors.append(np.ones_like(z))
            continue
        z = v.array("the argument of tanh", z)
        values.append(activation(z - b) + b if bias_place == "added after tanh" else activation(z))
        if bias_place != BIAS_PLACE.right:
            z = z - b
        factor = v.array("the chain rule's factor", slope(z, values[-1]) if slope else derivative(z))
        factors.append(np.ones_like(z) if v.pick(NO_FACTOR)(k, hidden) else factor)
    return _Pass(values[:-1], [values[0], *sums[:-1]], factors, v.array("the output", values[-1]))


def _central_difference(du: Array, u: Array, t: Array) -> Array:
    return np.gradient(u, t, axis=0)


def _forward_difference(du: Array, u: Array, t: Array) -> Array:
    slopes = np.diff(u, axis=0) / np.diff(t)[:, None]
    return np.vstack([slopes, slopes[-1]])


def _summed_over_outputs(du: Array, u: Array, t: Array) -> Array:
    return du.sum(axis=1, keepdims=True) + np.zeros_like(du)


@dataclass(frozen=True)
class _Derivative:
    """Where the chain rule starts and which biases it adds, or what is returned `instead`."""

    starts_from_t: bool = False
    adds_hidden_biases: bool = False
    adds_output_bias: bool = False
    instead: Callable[[Array, Array, Array], Array] | None = None


DERIVATIVE = Choice(
    "du",
    {
        "the chain rule's": _Derivative(),
        "the chain rule's with each layer's bias added": _Derivative(
            adds_hidden_biases=True, adds_output_bias=True
        ),
        "the chain rule's with the output layer's bias added": _Derivative(adds_output_bias=True),
        "the chain rule's with the hidden layers' biases added": _Derivative(adds_hidden_biases=True),
        "the chain rule's started from t, not from 1,": _Derivative(starts_from_t=True),
        "a central difference over the given times": _Derivative(instead=_central_difference),
        "a forward difference over the given times": _Derivative(instead=_forward_difference),
        "the sum of all the outputs' derivatives": _Derivative(instead=_summed_over_outputs),
    },
)
FORWARD_STEP = Constant("the step of a forward difference that stands in for du", 0, unit=100)
CENTRAL_STEP = Constant("the squared step of a central difference that stands in for du", 0, unit=1)


def network(v: Variant, weights: Layers, biases: Layers, t: Array) -> dict[str, Array]:
    def output(times: Array) -> Array:
        return _forward(v, weights, biases, times).output

    forward = _forward(v, weights, biases, t)
    how = v.pick(DERIVATIVE)
    du = t[:, None] if how.starts_from_t else np.ones((len(t), 1))
    for k, W in enumerate(by_layer(v, "weight matrix in du", weights)):
        adds_bias = how.adds_output_bias if k == len(weights) - 1 else how.adds_hidden_biases
        bias = biases[k] if adds_bias else np.zeros_like(biases[k])
        du = (du @ W.T + bias) * forward.factors[k]
    if how.instead:
        du = how.instead(du, forward.output, t)
    if h := v.number(FORWARD_STEP):
        du = (output(t + h) - forward.output) / h
    if h := abs(v.number(CENTRAL_STEP)) ** 0.5:
        du = (output(t + h) - output(t - h)) / (2 * h)
    return {"u": v.array("the result's u", forward.output), "du": v.array("the result's du", du)}


# Each gives the loss's derivative, from the residuals.
SCALED_LOSSES: dict[str, Function] = {
    "the summed squared error": lambda e: 2 * e,
    "half the squared error averaged over rows": lambda e: e / len(e),
    "the squared error averaged over rows": lambda e: 2 * e / len(e),
    "half the mean squared error": lambda e: e / e.size,
    "the mean squared error": lambda e: 2 * e / e.size,
    "half the squared error averaged over columns": lambda e: e / len(e.T),
    "the squared error averaged over columns": lambda e: 2 * e / len(e.T),
}
LOSS = Choice[Function](
    "the loss",
    {
        "half the summed squared error": lambda e: e,
        **SCALED_LOSSES,
        "the summed absolute error": np.sign,
        "the mean absolute error": lambda e: np.sign(e) / e.size,
        "the root mean squared error": lambda e: e / np.sqrt(e.size * (e**2).sum()),
        "the norm of the errors": lambda e: e / np.linalg.norm(e),
    },
)
LOSS_ROWS = selection("the choice of rows in the loss")
WEIGHT_DECAY = Constant("the multiple of each weight that is added to its gradient", 0, "decay")
BIAS_DECAY = Constant("the multiple of each bias that is added to its gradient", 0, "decay")
_OVER_ROWS: dict[str, Callable[[Array], Array]] = {
    "summed over the rows": lambda terms: terms.sum(axis=0),
    "averaged over the rows": lambda terms: terms.mean(axis=0),
    "summed over all rows but the first": lambda terms: terms[1:].sum(axis=0),
    "summed over all rows but the last": lambda terms: terms[:-1].sum(axis=0),
    "taken from the first row alone": lambda terms: terms[0],
    "taken from the last row alone": lambda terms: terms[-1],
}
WEIGHT_SUM = Choice("each weight's gradient", _OVER_ROWS)
BIAS_SUM = Choice("each bias's gradient", _OVER_ROWS)
LAYER_INPUT = switch("the layer's input in a weight's gradient", "tanh z", "z, before tanh,")
EARLY = among(
    "what is taken before its layer's tanh factor is applied",
    "nothing",
    "each bias's gradient",
    "each weight's gradient",
    "the error that is passed back",
)


def network_gradient(
    v: Variant, weights: Layers, biases: Layers, t: Array, target: Array
) -> dict[str, Layers]:
    forward = _forward(v, weights, biases, t)
    counts = np.bincount(v.pick(LOSS_ROWS)(len(t)), minlength=len(t))[:, None]
    error = counts * v.pick(LOSS)(v.array("the residual", forward.output - target))
    inputs = forward.sums if v.pick(LAYER_INPUT) else forward.inputs
    backward = by_layer(v, "weight matrix in the backward pass", weights)
    early = v.pick(EARLY)
    of_weights: Layers = []
    of_biases: Layers = []
    for k in reversed(range(len(weights))):
        delta = error * forward.factors[k]
        products = (error if early == "each weight's gradient" else delta)[..., None] * inputs[k][:, None]
        of_weights.insert(0, v.pick(WEIGHT_SUM)(products) + v.number(WEIGHT_DECAY) * weights[k])
        summed = v.pick(BIAS_SUM)(error if early == "each bias's gradient" else delta)
        of_biases.insert(0, summed + v.number(BIAS_DECAY) * biases[k])
        error = (error if early == "the error that is passed back" else delta) @ backward[k]
    return {
        "weights": by_layer(v, "weight gradient", of_weights),
        "biases": by_layer(v, "bias gradient", of_biases),
    }
