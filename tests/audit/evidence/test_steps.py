"""The round steps that an unnamed solver may have taken."""

import numpy as np
import pytest

from nnlv_ref.audit.dynamics.solvers import round_steps


@pytest.mark.parametrize(
    ("spans", "shortest", "steps"),
    [([4.5], 0.11, {0.25, 0.5}), ([2, 3, 5], 0.7, {1}), ([0.3, 0.6], 0.07, {0.1}), ([np.pi], 0.07, set())],
)
def test_a_round_step_divides_every_span(spans, shortest, steps):
    assert round_steps(np.array(spans, float), shortest) == steps
