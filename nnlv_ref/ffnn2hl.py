"""The telecom paper's method: smooth with a network, take finite differences, match gradients."""

from collections.abc import Sequence
from typing import Any, Literal

import numpy as np
from numpy.typing import ArrayLike

from nnlv_ref import network
from nnlv_ref.estimators import Estimate, equations
from nnlv_ref.identifiability import undetermined
from nnlv_ref.model import split
from nnlv_ref.regression import regress, regress_bfgs
from nnlv_ref.support.arrays import Array, floats, require_rows, spacing, standardise
from nnlv_ref.support.cores import in_threads
from nnlv_ref.support.messages import require_one_of
from nnlv_ref.training import Activation, Optimiser, Trainer, Training, require_finite

# Section 3.3
RATE = 0.01
EPOCHS = 20_000

SCALE = 0.1  # our reading of "small initial weights"
MINIMUM_ROWS = 3
REGRESSIONS = {"forward": "forward-difference", "central": "central-difference", "midpoint": "midpoint"}


def smooth(
    t: Array,
    u: Array,
    seeds: Sequence[int],
    width: int = 7,
    *,
    rate: float = RATE,
    epochs: int = EPOCHS,
    **options: Any,
) -> tuple[Array, Array]:
    """Sections 3.1-3.4: the states (seeds, T, n) that each seed's network gives, and its loss curve.

    The input is time in rows from the first, so the result does not depend on the unit of time.
    The options are those of `Training`.
    """
    mean, deviation = standardise(u)  # Section 3.1
    sizes = [1, width, width, u.shape[1]]  # Section 3.2
    clock = (t - t[0]) / spacing(t)
    training = Training(**options)

    def run(seed: int) -> tuple[Array, Array]:
        [start] = network.initial(sizes, SCALE, np.random.default_rng(seed))
        _, outputs, losses = training.one(start, sizes, clock, (u - mean) / deviation, rate, epochs)  # 3.3
        return outputs, losses

    outputs, losses = map(np.array, zip(*in_threads(run, seeds)))
    return mean + deviation * outputs, losses  # Section 3.4


def fit_ffnn2hl(
    t: ArrayLike,
    u: ArrayLike,
    seed: int = 0,
    width: int = 7,
    differences: Literal["forward", "central", "midpoint"] = "forward",
    *,
    solver: Literal["direct", "bfgs"] = "direct",
    rate: float = RATE,
    epochs: int = EPOCHS,
    activation: Activation = "tanh",
    optimiser: Optimiser = "adam",
    trainer: Trainer = "compiled",
) -> Estimate:
    """FFNN2HL (telecom Section 3) on times t (T) and states u (T, n), with two hidden layers of `width`.

    r and A minimise the sum of (du_i/dt - u_i (r + Au)_i)^2 over the network's states and their finite
    differences (Eq. 19). That is linear, and solved directly; "bfgs" stops where the paper's optimiser would,
    from zero and at SciPy's tolerance. "midpoint" is not the paper's: it takes forward differences, and
    Eq. 19 at each interval's mean state.
    The last three options are those of `nnlv_ref.training.Training`.

    >>> t = np.arange(30)
    >>> lv.fit_ffnn2hl(t, lv.simulate([0.3], [[-0.3]], [0.1], t).y, differences="central").r.round(1)
    array([0.3])
    """
    t, u = floats(t, u)
    require_rows(len(t), MINIMUM_ROWS)
    require_one_of("differences", differences, *REGRESSIONS)
    require_one_of("solver", solver, "direct", "bfgs")
    options = {"activation": activation, "optimiser": optimiser, "trainer": trainer}
    [states], _ = smooth(t, u, [seed], width, rate=rate, epochs=epochs, **options)  # Sections 3.1-3.4
    require_finite(states)
    design, target = equations(REGRESSIONS[differences], t, states)  # Section 3.5
    coefficients = regress(design, target)[0] if solver == "direct" else regress_bfgs(design, target)
    return Estimate(*split(coefficients), undetermined(u))
