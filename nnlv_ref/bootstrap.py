"""The moving-block bootstrap (crypto Section 4.3)."""

from math import ceil

import numpy as np

from nnlv_ref.support.arrays import Array


def block_bootstrap(n: int, block: int, replicates: int, seed: int | np.random.Generator) -> Array:
    """Indices (replicates, n): blocks start uniformly on 0..n - block, and the last is cut to fit.

    >>> lv.block_bootstrap(n=5, block=2, replicates=3, seed=0).shape
    (3, 5)
    """
    blocks = ceil(n / block)
    starts = np.random.default_rng(seed).integers(n - block + 1, size=(replicates, blocks, 1))
    return (starts + np.arange(block)).reshape(replicates, -1)[:, :n]
