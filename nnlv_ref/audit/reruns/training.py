"""The check of a paper's training equations: back-propagation, gradient descent and Adam."""

from typing import Annotated, ClassVar, Literal

import numpy as np
from pydantic import Field

from nnlv_ref.audit.checks.base import Check
from nnlv_ref.audit.evidence.kinds import Assessment, CounterExample, Witness
from nnlv_ref.audit.quantity import Dependencies
from nnlv_ref.audit.reruns.runs import training_data
from nnlv_ref.audit.spec.printed import Numbers, values_of
from nnlv_ref.audit.study import Study
from nnlv_ref.audit.words import show
from nnlv_ref.support.errors import InputError

Width = Annotated[int, Field(ge=1, le=50)]
RATE = 1e-3
STEPS = 30
ROUND_OFF = 1e-12  # of the largest value


class Training(Check):
    """The closed-form equations, which the compiled trainer runs, agree with autograd.

    It compares the gradient, or with an `optimiser` the weights after some steps. `constants` are Adam's
    printed beta 1, beta 2 and epsilon, which are handed to autograd's Adam.
    """

    trains: ClassVar[bool] = True
    hidden: list[Width] = Field(min_length=1, max_length=5)
    optimiser: Literal["adam", "descent"] | None = None
    constants: Numbers | None = None

    def assess(self, study: Study) -> Assessment:
        from autograd.misc import flatten
        from autograd.misc.optimizers import adam

        from nnlv_ref import network
        from nnlv_ref.fast.trainer import train

        if self.constants and self.optimiser == "descent":
            raise InputError("`constants` are Adam's, and plain descent has none")
        constants = study.printed(self.constants, 3) if self.constants else []
        optimiser = "adam" if constants else self.optimiser
        t, u = training_data(study)
        t = (t - t[0]) / np.ptp(t)
        u = u / np.abs(u).max()
        sizes = [1, *self.hidden, u.shape[1]]
        start = network.initial(sizes, None, np.random.default_rng(study.seed))
        layers = network.unflatten(start[0], sizes)

        if optimiser is None:
            what = "The closed-form gradient differs from autograd's"
            ours = train(start, sizes, t, u, RATE, [1]).gradient[0]
            theirs = network.gradient(layers, t, u)
        else:
            what = f"After {STEPS} steps, the closed form's weights differ from autograd's"
            ours = train(start, sizes, t, u, RATE, [STEPS], optimiser=optimiser).parameters[0, 0]
            if constants:
                b1, b2, eps = values_of(constants)
                settings = {"num_iters": STEPS, "step_size": RATE, "b1": b1, "b2": b2, "eps": eps}
                theirs = adam(lambda now, _: network.gradient(now, t, u), layers, **settings)
            else:
                theirs = network.train(layers, t, u, RATE, STEPS, optimiser=optimiser)

        expected, _ = flatten(theirs)
        found, _ = flatten(network.unflatten(ours, sizes))
        gap = np.abs(found - expected).max() / np.abs(expected).max()
        reason = f"{what} by {show(gap, 1)} of the largest; round-off allows {ROUND_OFF}."
        evidence = Witness(reason) if gap < ROUND_OFF else CounterExample(reason)
        published = [number.text for number in constants] or None
        return Assessment(evidence, Dependencies(), published, gap, f"a difference of {show(gap, 1)}")
