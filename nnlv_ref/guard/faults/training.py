"""Faults in the network, its gradient, Adam and the error measure."""

from collections.abc import Callable, Container
from functools import partial
from typing import Any

import numpy as np

from nnlv_ref.arrays import Array
from nnlv_ref.guard.cases.case import Case
from nnlv_ref.guard.faults.conventions import sound
from nnlv_ref.guard.faults.fault import Fault, Variant, of_args, of_result
from nnlv_ref.guard.protocol import NETWORKS


def _by_hand(
    missing: Container[int] = (),
    slope: Callable[[Array], Array] = lambda a: 1 - a**2,
    squashed: bool = False,
) -> Variant:
    """The chain rule written out, with no tanh factor at the `missing` layers (-1 is the output layer)."""

    def run(case: Case) -> dict[str, Any]:
        weights, t = case.args["weights"], case.args["t"][:, None]
        inputs, factors, du = [t], [], np.ones_like(t)
        for k, (W, b) in enumerate(zip(weights, case.args["biases"])):
            z, active = inputs[-1] @ W.T + b, squashed or k < len(weights) - 1
            inputs.append(np.tanh(z) if active else z)
            kept = active and k not in missing and k - len(weights) not in missing
            factors.append(slope(inputs[-1]) if kept else 1)
            du = du @ W.T * factors[-1]
        if case.op == "network":
            return {"u": inputs[-1], "du": du}
        error = inputs[-1] - case.args["target"]
        gradient: list[tuple[Array, Array]] = []
        for W, a, factor in reversed(list(zip(weights, inputs, factors))):
            error = error * factor
            gradient.insert(0, (error.T @ a, error.sum(axis=0)))
            error = error @ W
        return {"weights": [W for W, _ in gradient], "biases": [b for _, b in gradient]}

    return run


def _loss_times(factor: Callable[[Array], float]) -> Variant:
    return lambda case: {
        key: [factor(case.args["target"]) * layer for layer in layers] for key, layers in sound(case).items()
    }


Correction = Callable[[float, int], float]  # (beta, step) -> what a moment is divided by


def _corrected(beta: float, step: int) -> float:
    return 1 - beta**step


def _adam(
    w0: Array,
    gradients: Array,
    lr: float,
    first: Correction = _corrected,
    second: Correction = _corrected,
    root: Callable[[Array, float], Array] = lambda v, c: np.sqrt(v / c) + 1e-8,
) -> Array:
    m, v, moves = np.zeros(len(w0)), np.zeros(len(w0)), []
    for step, g in enumerate(gradients, 1):
        m, v = 0.9 * m + 0.1 * g, 0.999 * v + 0.001 * g**2
        moves.append(lr * m / first(0.9, step) / root(v, second(0.999, step)))
    return w0 - np.cumsum(moves, axis=0)


def _correction(name: str, summary: str, wrong: Correction) -> Fault:
    """In both moments, or in either."""
    choices = [{"first": wrong, "second": wrong}, {"first": wrong}, {"second": wrong}]
    return Fault(name, ["adam"], summary, [of_args(_adam, **choice) for choice in choices])


def _epsilon(name: str, summary: str, *roots: Callable[[Array, float], Array]) -> Fault:
    return Fault(name, ["adam"], summary, [of_args(_adam, root=root) for root in roots])


def _score(name: str, summary: str, *scores: Callable[[Array], Any]) -> Fault:
    """Other functions of the errors (T, n)."""
    variants = [
        of_args(lambda observed, predicted, of: of(observed - predicted), of=score) for score in scores
    ]
    return Fault(name, ["rmse"], summary, variants)


def _pooled(errors: Array, first: bool, repeated: bool) -> Array:
    value = np.sqrt(np.mean(errors**2)) if first else np.sqrt(np.mean(errors**2, axis=0)).mean()
    return np.full(errors.shape[1:] if repeated else (), value)


def _rounded_first(errors: Array, places: int) -> Array:
    return np.sqrt(np.mean(errors**2, axis=0).round(places))


FAULTS = [
    Fault(
        "tanh-factor-missing",
        NETWORKS,
        "A tanh factor, 1 - a^2, is missing from the chain rule.",
        [_by_hand(layers) for layers in (range(9), [0], [1], [2], [-2], range(1, 9), range(-9, -2))],
    ),
    Fault(
        "tanh-factor-wrong",
        NETWORKS,
        "The derivative of tanh is wrong. For a = tanh z it is 1 - a^2.",
        [
            _by_hand(slope=slope)
            for slope in (lambda a: 1 - np.tanh(a) ** 2, lambda a: a * (1 - a), lambda a: 1 - a)
        ],
    ),
    Fault(
        "tanh-on-output",
        NETWORKS,
        "tanh is applied to the output layer, which is linear.",
        [_by_hand(squashed=True), _by_hand([-1], squashed=True)],
    ),
    Fault(
        "loss-scaled",
        ["network_gradient"],
        "This is the gradient of a mean, or of the whole sum, instead of half the summed squared error.",
        [
            _loss_times(factor)
            for factor in (
                lambda y: 2,
                lambda y: 1 / len(y),
                lambda y: 2 / len(y),
                lambda y: 1 / y.size,
                lambda y: 2 / y.size,
            )
        ],
    ),
    _correction(
        "betas-not-raised",
        "The betas are not raised to the step count: the bias correction is 1 - beta at every step.",
        lambda beta, _: 1 - beta,
    ),
    _correction(
        "correction-multiplied",
        "The moments are multiplied by the bias correction, 1 - beta^step, instead of divided by it.",
        lambda beta, step: 1 / _corrected(beta, step),
    ),
    _correction("correction-missing", "The bias correction is left out.", lambda *_: 1),
    _correction(
        "step-count-shifted",
        "The bias correction counts steps from 2 instead of 1.",
        lambda beta, step: _corrected(beta, step + 1),
    ),
    _epsilon(
        "epsilon-inside-root",
        "Epsilon is inside the square root: sqrt(v + eps) instead of sqrt(v) + eps.",
        lambda v, c: np.sqrt(v / c + 1e-8),
        lambda v, c: np.sqrt((v + 1e-8) / c),
    ),
    _epsilon(
        "epsilon-before-correction",
        "Epsilon is added before the bias correction. A valid convention, but in effect another epsilon.",
        lambda v, c: (np.sqrt(v) + 1e-8) / np.sqrt(c),
    ),
    _score(
        "rmse-pooled",
        "The errors are pooled over the columns. The result is one value a column.",
        *(
            partial(_pooled, first=first, repeated=repeated)
            for first in (True, False)
            for repeated in (True, False)
        ),
    ),
    _score(
        "rmse-n-minus-1",
        "The sum of squares is divided by n - 1 instead of n, the number of rows.",
        lambda errors: np.sqrt((errors**2).sum(axis=0) / (len(errors) - 1)),
    ),
    Fault(
        "rmse-no-root", ["rmse"], "This is the mean square: the root is not taken.", [of_result(np.square)]
    ),
    _score(
        "rmse-rounded-first",
        "The mean square is rounded before the root is taken.",
        *(partial(_rounded_first, places=places) for places in range(1, 11)),
    ),
    _score(
        "rmse-by-row",
        "The mean runs along the rows, not down the columns.",
        lambda e: np.sqrt(np.mean(e**2, 1)),
    ),
]
