"""The form of training a network with Adam."""

from collections.abc import Callable
from typing import Any

import numpy as np

from nnlv_ref.guard.forms.network import Layers, network_gradient
from nnlv_ref.guard.forms.optimiser import GRADIENT_USED, ORDINARY_COUNT, WEIGHT_COUNT, Adam
from nnlv_ref.guard.forms.variant import Choice, Constant, Variant, switch
from nnlv_ref.support.arrays import Array

# Each takes the epoch, from 1, and for every parameter its layer and whether it is a bias.
LAYER_COUNT = Choice(
    WEIGHT_COUNT.subject,
    ORDINARY_COUNT
    | {
        "advanced for each layer": lambda k, layer, bias: (k - 1) * (layer.max() + 1) + layer + 1,
        "advanced for each layer, from the last,": lambda k, layer, bias: k * (layer.max() + 1) - layer,
        "advanced for each array, weights first,": lambda k, layer, bias: (
            (2 * k - 2 + bias) * (layer.max() + 1) + layer + 1
        ),
        "advanced for each array, layer by layer,": lambda k, layer, bias: (
            2 * (k - 1) * (layer.max() + 1) + 2 * layer + bias + 1
        ),
    },
)
TRAINED = Choice[Callable[[Array, Array], Any]](
    "what is updated",
    {
        "every parameter": lambda layer, bias: True,
        "the weights alone, not the biases,": lambda layer, bias: ~bias,
        "the biases alone": lambda layer, bias: bias,
        "every layer but the first": lambda layer, bias: layer > 0,
        "every layer but the last": lambda layer, bias: layer < layer.max(),
        "the last layer alone": lambda layer, bias: layer == layer.max(),
        "the first layer alone": lambda layer, bias: layer == 0,
        "all but the output layer's bias": lambda layer, bias: ~bias | (layer < layer.max()),
        "nothing": lambda layer, bias: False,
    },
)
EPOCHS = Choice[Callable[[int], int]](
    "the number of epochs",
    {
        "as asked": lambda epochs: epochs,
        "one more": lambda epochs: epochs + 1,
        "one fewer": lambda epochs: epochs - 1,
        "one": lambda epochs: 1,
        "doubled": lambda epochs: 2 * epochs,
        "halved": lambda epochs: epochs // 2,
    },
)
BATCHES = Choice[Callable[[Array], list[Array]]](
    "the batch of a step",
    {
        "every row": lambda rows: [rows],
        "one row, each in turn,": lambda rows: np.split(rows, len(rows)),
        "half the rows, each half in turn,": lambda rows: np.array_split(rows, 2),
        "half the rows, the smaller half first,": lambda rows: np.split(rows, [len(rows) // 2]),
        "2 rows, each pair in turn,": lambda rows: np.split(rows, range(2, len(rows), 2)),
        "4 rows, each four in turn,": lambda rows: np.split(rows, range(4, len(rows), 4)),
    },
)
BIAS_RULE = switch("the biases' optimiser", "Adam", "plain gradient descent")
DECAY_OF_WEIGHTS = Constant("the decoupled decay of the weights, not the biases,", 0)
DECAY_OF_BIASES = Constant("the decoupled decay of the biases alone", 0)


def train(
    v: Variant, weights: Layers, biases: Layers, t: Array, target: Array, lr: float, epochs: int
) -> dict[str, Layers]:
    arrays = [*weights, *biases]
    sizes = [array.size for array in arrays]
    owner = np.repeat(np.arange(len(arrays)), sizes)
    layer = owner % len(weights)
    bias = owner >= len(weights)
    ends = np.cumsum(sizes).tolist()

    def shaped(flat: Array) -> dict[str, Layers]:
        pieces = [flat[end - like.size : end].reshape(like.shape) for end, like in zip(ends, arrays)]
        return {"weights": pieces[: len(weights)], "biases": pieces[len(weights) :]}

    def flattened(layers: dict[str, Layers]) -> Array:
        return np.concatenate([array.ravel() for array in layers["weights"] + layers["biases"]])

    optimiser = Adam(v, lr)
    w = flattened({"weights": weights, "biases": biases})
    decay = lr * np.where(bias, v.number(DECAY_OF_BIASES), v.number(DECAY_OF_WEIGHTS))
    gradients: list[Array] = []
    one_epoch = v.pick(BATCHES)(np.arange(len(t)))
    batches = one_epoch * v.pick(EPOCHS)(epochs)
    for k, rows in enumerate(batches, 1):
        gradients.append(flattened(network_gradient(v, **shaped(w), t=t[rows], target=target[rows])))
        g = v.pick(GRADIENT_USED)(gradients)
        new = optimiser.step(w, g, k, v.pick(LAYER_COUNT)(k, layer, bias)) - decay * w
        if v.pick(BIAS_RULE):
            new = np.where(bias, w - lr * g, new)
        w = np.where(v.pick(TRAINED)(layer, bias), new, w)
    return shaped(w)
