"""The round steps that an author may have given a fixed-step solver."""

import numpy as np

from nnlv_ref.support.arrays import Array

ROUND = np.array([1, 2, 2.5, 5])  # times a power of ten
WHOLE = 1e-6  # how far from a whole number of steps still counts as one


def are_whole(counts: Array) -> bool:
    return bool(np.allclose(counts, counts.round(), rtol=0, atol=WHOLE))


def round_steps(spans: Array, shortest: float) -> frozenset[float]:
    """Those above the shortest that divide every span of time."""
    powers = np.arange(np.floor(np.log10(shortest)), np.log10(spans.min()) + 1)
    steps = [float(f"{step:g}") for step in np.outer(10**powers, ROUND).ravel()]
    return frozenset(step for step in steps if shortest < step <= spans.min() and are_whole(spans / step))
