"""The form of Adam (Kingma and Ba, 2015, Algorithm 1)."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np

from nnlv_ref.guard.forms.variant import Choice, Constant, Variant, among, switch
from nnlv_ref.support.arrays import Array

BETA1 = Constant("beta1", 0.9, "adam main")
BETA2 = Constant("beta2", 0.999, "adam main", unit=0.1)
EPSILON = Constant("epsilon", 1e-8, "adam main", unit=1e-2)
COUPLED_DECAY = Constant("the weight decay that is added to the gradient", 0, "adam decay")
DECOUPLED_DECAY = Constant("the decoupled weight decay (AdamW's)", 0, "adam decay")
LATE_DECAY = Constant("the decoupled weight decay, applied after each step,", 0)
SHRINKAGE = Constant("the fraction taken off the weights before each step", 0)
LATE_SHRINKAGE = Constant("the fraction taken off the weights after each step", 0)
RATE_FACTOR = Constant("the factor by which the rate shrinks after each step", 1)
EARLY_RATE_FACTOR = Constant("the factor by which the rate shrinks before each step", 1)
RATE_DECAY = Constant("d in the rate lr / (1 + d k), with k from 0,", 0)
EARLY_RATE_DECAY = Constant("d in the rate lr / (1 + d k), with k from 1,", 0)
ROOT_POWER = Constant("the power of the second moment in the divisor", 0.5)


@dataclass(frozen=True)
class _Moment:
    """The dials of one running mean."""

    beta: Constant
    start: Constant
    gain: Constant
    correction_beta: Constant
    shift: Constant
    correction: Choice[Callable[[float, Any], Any]]
    started_at_gradient: Choice[bool]
    written_back: Choice[bool]
    forgotten: Choice[bool]
    stale: Choice[bool]


_CORRECTIONS: dict[str, Callable[[float, Any], Any]] = {
    "divided by 1 - beta^step": lambda beta, step: 1 - beta**step,
    "divided by 1 - beta": lambda beta, step: 1 - beta,
    "multiplied by 1 - beta^step": lambda beta, step: 1 / (1 - beta**step),
    "not corrected": lambda beta, step: 1,
    "divided by (1 - beta)^step": lambda beta, step: (1 - beta) ** step,
    "divided by 1 - beta times the step": lambda beta, step: 1 - beta * step,
    "divided by 1 - beta / step": lambda beta, step: 1 - beta / step,
    "divided by 1 + beta^step": lambda beta, step: 1 + beta**step,
    "divided by beta^step": lambda beta, step: beta**step,
    "divided by the root of 1 - beta^step": lambda beta, step: (1 - beta**step) ** 0.5,
    "divided by (1 - beta^step)^2, as when it is corrected outside the root,": lambda beta, step: (
        (1 - beta**step) ** 2
    ),
}


def _moment(name: str, beta: Constant) -> _Moment:
    return _Moment(
        beta=beta,
        start=Constant(f"the {name} moment's starting value", 0, "start"),
        gain=Constant(f"the extra weight of the new term in the {name} moment", 0, "gain"),
        correction_beta=Constant(
            f"what is added to {beta.subject} in the bias correction alone", 0, "correction", beta.unit
        ),
        shift=Constant(f"the number added to the step count in the {name} moment's correction", 0, "shift"),
        correction=Choice(f"the {name} moment", _CORRECTIONS),
        started_at_gradient=switch(f"the start of the {name} moment", "0", "the first gradient's own term"),
        written_back=switch(
            f"the stored {name} moment", "the uncorrected one", "the corrected one, written back,"
        ),
        forgotten=switch(f"the {name} moment's memory", "kept", "lost at every step"),
        stale=switch(f"the {name} moment in the step", "the new one", "the previous step's"),
    )


FIRST = _moment("first", BETA1)
SECOND = _moment("second", BETA2)
SQUARE = Choice[Callable[[Array, Array], Any]](
    "what the second moment averages",
    {
        "g^2": lambda g, mean: g**2,
        "|g|": lambda g, mean: np.abs(g),
        "g": lambda g, mean: g,
        "the first moment squared": lambda g, mean: mean**2,
        "(g - the first moment)^2, as in AdaBelief,": lambda g, mean: (g - mean) ** 2,
        "the sum of g^2 over all weights": lambda g, mean: g @ g + 0 * g,
        "the mean of g^2 over all weights": lambda g, mean: g @ g / len(g) + 0 * g,
    },
)
# Each takes the second moment, its correction and epsilon.
DIVISOR = Choice[Callable[[Array, Any, float], Any]](
    "the step's divisor",
    {
        "sqrt(v) + eps": lambda v, c, eps: np.sqrt(v / c) + eps,
        "sqrt(v + eps)": lambda v, c, eps: np.sqrt(v / c + eps),
        "sqrt(v + eps), before the correction,": lambda v, c, eps: np.sqrt((v + eps) / c),
        "sqrt(v) + eps, before the correction,": lambda v, c, eps: (np.sqrt(v) + eps) / np.sqrt(c),
        "the larger of sqrt(v) and eps": lambda v, c, eps: np.maximum(np.sqrt(v / c), eps),
        "v + eps, with no root,": lambda v, c, eps: v / c + eps,
        "1, as in plain momentum,": lambda v, c, eps: 1,
    },
)
DESCENT = "plain gradient descent"
RMSPROP = "RMSProp, with the gradient for the first moment,"
NESTEROV = "Nesterov's Adam"
NESTEROV_AHEAD = "Nesterov's Adam, with the moment corrected a step ahead,"
AMSGRAD = "AMSGrad, which keeps the largest second moment,"
AMSGRAD_CORRECTED = "AMSGrad on the corrected second moment"
ADAMAX = "Adamax"
AFRESH = "Adam, started afresh at every step,"
RULE = among(
    "the optimiser",
    "Adam",
    DESCENT,
    RMSPROP,
    NESTEROV,
    NESTEROV_AHEAD,
    AMSGRAD,
    AMSGRAD_CORRECTED,
    ADAMAX,
    AFRESH,
)


def _warm_up(length: int, k: int) -> float:
    return min(1, k / length)


SCHEDULE = Choice[Callable[[int], float]](
    "the rate at step k",
    {
        "lr": lambda k: 1,
        "lr / sqrt(k)": lambda k: k**-0.5,
        "lr / k": lambda k: 1 / k,
        **{f"warmed up, as lr min(1, k / {n}),": partial(_warm_up, n) for n in (2, 3, 4, 5, 10, 20, 50, 100)},
    },
)


class Adam:
    """One run of the variant's optimiser."""

    def __init__(self, v: Variant, lr: float) -> None:
        self.v = v
        self.lr = lr
        self.moments: dict[str, Any] = {}
        self.largest: Any = 0.0

    def _updated(self, moment: _Moment, term: Array, count: Any) -> tuple[Array, Any]:
        """The moment that this step uses, and what its bias correction divides it by."""
        v = self.v
        beta = v.number(moment.beta)
        start = term if v.pick(moment.started_at_gradient) else v.number(moment.start) + 0 * term
        old = start if v.pick(moment.forgotten) else self.moments.get(moment.beta.subject, start)
        new = beta * old + (1 - beta + v.number(moment.gain)) * term
        correction = v.pick(moment.correction)(
            beta + v.number(moment.correction_beta), count + v.number(moment.shift)
        )
        self.moments[moment.beta.subject] = new / correction if v.pick(moment.written_back) else new
        return old if v.pick(moment.stale) else new, correction

    def _direction(self, g: Array, count: Any) -> Array:
        v = self.v
        rule = v.pick(RULE)
        if rule == DESCENT:
            return g
        if rule == AFRESH:
            self.moments.clear()
            count = 1
        mean, of_mean = self._updated(FIRST, g, count)
        square, of_square = self._updated(SECOND, v.pick(SQUARE)(g, mean), count)
        beta1 = v.number(BETA1)
        numerator = g if rule == RMSPROP else mean / of_mean
        if rule in (NESTEROV, NESTEROV_AHEAD):
            ahead = 1 - beta1 ** (count + 1) if rule == NESTEROV_AHEAD else of_mean
            numerator = beta1 * mean / ahead + (1 - beta1) * g / of_mean
        if rule in (AMSGRAD, AMSGRAD_CORRECTED):
            scale = of_square if rule == AMSGRAD_CORRECTED else 1
            self.largest = np.maximum(self.largest, square / scale)
            square = self.largest * scale
        if rule == ADAMAX:
            self.largest = np.maximum(v.number(BETA2) * self.largest, np.abs(g))
            square = self.largest**2 * of_square
        square = of_square * (square / of_square) ** (2 * v.number(ROOT_POWER))
        return numerator / v.pick(DIVISOR)(square, of_square, v.number(EPSILON))

    def step(self, w: Array, g: Array, k: int, count: Any) -> Array:
        """The weights after step k, from 1. `count` is the step count that the bias correction takes."""
        v = self.v
        g = v.array("the gradient", g) + v.number(COUPLED_DECAY) * w
        rate = self.lr * v.pick(SCHEDULE)(k)
        rate *= v.number(RATE_FACTOR) ** (k - 1) * v.number(EARLY_RATE_FACTOR) ** k
        rate /= 1 + v.number(RATE_DECAY) * (k - 1) + v.number(EARLY_RATE_DECAY) * k
        move = v.array("the step", rate * self._direction(g, count))
        w = w * (1 - rate * v.number(DECOUPLED_DECAY) - v.number(SHRINKAGE)) - move
        w = w * (1 - rate * v.number(LATE_DECAY) - v.number(LATE_SHRINKAGE))
        return v.array("the vector of weights after each step", w)


# Each takes w0 and the weights after every step.
RECORDED = Choice[Callable[[Array], Array]](
    "each row",
    {
        "the weights after the step": lambda path: path[1:],
        "the weights before the step": lambda path: path[:-1],
        "w0 less that step alone": lambda path: path[0] + np.diff(path, axis=0),
        "the step itself": lambda path: np.diff(path, axis=0),
        "the weights after the step, below a first row of w0,": lambda path: path,
    },
)
# Each takes the gradients up to the step's own.
GRADIENT_USED = Choice[Callable[[list[Array]], Array]](
    "the gradient that a step takes",
    {
        "its own": lambda so_far: so_far[-1],
        "the sum of all so far, as when it is never reset to zero,": lambda so_far: np.sum(so_far, axis=0),
        "the first step's": lambda so_far: so_far[0],
        "the previous step's": lambda so_far: so_far[-2] if len(so_far) > 1 else so_far[0],
    },
)
ORDINARY_COUNT: dict[str, Callable[[int, Array, Array], Any]] = {
    "the number of steps": lambda k, layer, bias: k,
    "twice the number of steps": lambda k, layer, bias: 2 * k,
    "0 at first, taken as 1,": lambda k, layer, bias: max(k - 1, 1),
}
WEIGHT_COUNT = Choice(
    "the step count",
    ORDINARY_COUNT | {"advanced for each weight": lambda k, index, _: (k - 1) * len(index) + index + 1},
)


def adam(v: Variant, w0: Array, gradients: Array, lr: float) -> Array:
    optimiser = Adam(v, lr)
    index = np.arange(len(w0))
    rows = [w0]
    for k in range(1, len(gradients) + 1):
        count = v.pick(WEIGHT_COUNT)(k, index, index)
        g = v.pick(GRADIENT_USED)(list(gradients[:k]))
        rows.append(optimiser.step(rows[-1], g, k, count))
    return v.pick(RECORDED)(np.array(rows))
