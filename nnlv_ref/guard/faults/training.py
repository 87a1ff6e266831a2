"""Faults in the network, its gradient, Adam and the error measure."""

from nnlv_ref.guard.faults.fault import Fault
from nnlv_ref.guard.protocol import METHODS, NETWORKS

_TRAINING = ("train", *METHODS)
_LAYERED = (*NETWORKS, *_TRAINING)
_ADAM = ("adam", *_TRAINING)
_SCORING = ("rmse", "evaluate", "algorithm1")

FAULTS = [
    Fault("tanh-factor-missing", _LAYERED, "A tanh factor, 1 - a^2, is missing from the chain rule."),
    Fault("tanh-factor-wrong", _LAYERED, "The derivative of tanh is wrong. For a = tanh z it is 1 - a^2."),
    Fault("tanh-on-output", _LAYERED, "tanh is applied to the output layer, which is linear."),
    Fault(
        "loss-scaled",
        ["network_gradient", *_TRAINING],
        "This is the gradient of a mean, or of the whole sum, instead of half the summed squared error.",
    ),
    Fault(
        "betas-not-raised",
        _ADAM,
        "The betas are not raised to the step count: the bias correction is 1 - beta at every step.",
    ),
    Fault(
        "correction-multiplied",
        _ADAM,
        "The moments are multiplied by the bias correction, 1 - beta^step, instead of divided by it.",
    ),
    Fault("correction-missing", _ADAM, "The bias correction is left out."),
    Fault("step-count-shifted", _ADAM, "The bias correction counts steps from 2 instead of 1."),
    Fault(
        "epsilon-inside-root",
        _ADAM,
        "Epsilon is inside the square root: sqrt(v + eps) instead of sqrt(v) + eps.",
    ),
    Fault(
        "epsilon-before-correction",
        _ADAM,
        "Epsilon is added before the bias correction. A valid convention, but in effect another epsilon.",
    ),
    Fault(
        "keras-epsilon",
        _ADAM,
        "Epsilon is 1e-7 and is added before the bias correction, as in Keras. A valid convention.",
    ),
    Fault(
        "gradient-not-reset",
        _ADAM,
        "Each step takes the sum of all gradients so far, as when zero_grad is not called.",
    ),
    Fault(
        "rmse-pooled", _SCORING, "The errors are pooled over the columns. The result is one value a column."
    ),
    Fault(
        "rmse-n-minus-1", _SCORING, "The sum of squares is divided by n - 1 instead of n, the number of rows."
    ),
    Fault("rmse-no-root", _SCORING, "This is the mean square: the root is not taken."),
    Fault("rmse-rounded-first", _SCORING, "The mean square is rounded before the root is taken."),
    Fault("rmse-by-row", _SCORING, "The mean runs along the rows, not down the columns."),
]
