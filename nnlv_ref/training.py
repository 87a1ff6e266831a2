"""How the pipelines' networks learn, and which trainer teaches them."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np
from numpy.typing import ArrayLike

from nnlv_ref import network
from nnlv_ref.network import CURVE, Trained
from nnlv_ref.support.arrays import Array
from nnlv_ref.support.messages import InputError, require_one_of

Activation = Literal["tanh", "sigmoid", "relu"]
Optimiser = Literal["adam", "descent"]
Trainer = Literal["compiled", "autograd", "none"]


@dataclass(frozen=True)
class Training:
    """The defaults are both papers' choices.

    activation: of the hidden layers.
    optimiser: "adam" (telecom Eq. 15-17), or plain gradient "descent" (telecom Eq. 14).
    trainer: "autograd" is the definition, and "compiled" takes the same steps faster. "none" leaves every
    network as it was drawn, for a control.
    """

    activation: Activation = "tanh"
    optimiser: Optimiser = "adam"
    trainer: Trainer = "compiled"

    def __post_init__(self) -> None:
        require_one_of("activation", self.activation, *network.ACTIVATIONS)
        require_one_of("optimiser", self.optimiser, *network.OPTIMISERS)
        require_one_of("trainer", self.trainer, "compiled", "autograd", "none")

    def one(
        self,
        start: Array,
        sizes: Sequence[int],
        t: Array,
        target: Array,
        rate: float,
        epochs: int,
        counts: ArrayLike = 1,
    ) -> tuple[Array, Array, Array]:
        """A network's parameters, outputs (T, n) and loss curve, after learning point k counts[k] times."""
        trained = self.many(start[None], sizes, t, target, rate, [epochs], counts)
        return trained.parameters[0, 0], trained.outputs[0, 0], trained.losses[0]

    def many(
        self,
        starts: Array,
        sizes: Sequence[int],
        t: Array,
        target: Array,
        rates: ArrayLike,
        epochs: Sequence[int],
        counts: ArrayLike = 1,
    ) -> Trained:
        """The same for each row of `starts`, and each of several numbers of epochs."""
        if self.trainer == "none":  # one step of no length for each stop
            rates = 0
            epochs = range(1, len(epochs) + 1)
        if self.trainer != "autograd":
            from nnlv_ref.fast.trainer import train  # only now is numba needed

            return train(starts, sizes, t, target, rates, epochs, counts, self.activation, self.optimiser)
        runs = zip(starts, np.full(len(starts), rates), np.full((len(starts), len(t)), counts, int))
        with np.errstate(all="ignore"):  # too high a rate overflows, which the outputs then show
            parts = [self._autograd(start, sizes, t, target, rate, epochs, k) for start, rate, k in runs]
        return Trained(*map(np.array, zip(*parts)))

    def _autograd(
        self,
        start: Array,
        sizes: Sequence[int],
        t: Array,
        target: Array,
        rate: float,
        epochs: Sequence[int],
        counts: Array,
    ) -> tuple[Array, Array, Array, Array]:
        """One network's share of `Trained`."""
        sample = np.repeat(t, counts), np.repeat(target, counts, axis=0)
        stops = []
        losses = np.empty(min(CURVE, epochs[-1]))
        last_gradient = np.empty_like(start)

        def record(layers: network.Layers, epoch: int, gradient: network.Layers) -> None:
            losses[epoch * len(losses) // epochs[-1]] = network.loss(layers, *sample, self.activation)
            last_gradient[:] = network.flatten(gradient)
            if epoch in epochs:
                stops.append(layers)

        layers = network.unflatten(start, sizes)
        final = network.train(layers, *sample, rate, epochs[-1], self.activation, self.optimiser, record)
        stops.append(final)
        parameters = np.array([network.flatten(stop) for stop in stops])
        outputs = np.array([network.output(stop, t, self.activation) for stop in stops])
        return parameters, outputs, losses, last_gradient


def require_finite(result: Array) -> None:
    """Refuse what came from a network whose weights overflowed."""
    if not np.isfinite(result).all():
        raise InputError("the training diverged; try a lower rate")
