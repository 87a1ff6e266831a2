"""How often the default's coefficient intervals hold the truth, on simulated systems.

python benchmarks/forecast_coefficients.py
"""

import numpy as np

from nnlv_ref import fit, simulate
from nnlv_ref.forecast.conserving import advantages
from nnlv_ref.forecast.intervals import central
from nnlv_ref.model import join

RUNS, ROWS = 40, 80


def covered(shares: bool, noise: float, rng: np.random.Generator) -> float:
    """The share of intervals that hold the truth, for one random system of three series."""
    t, A = np.arange(ROWS), rng.normal(0, 0.2, (3, 3))
    A = A - A.T if shares else A - A.T - np.diag(rng.uniform(0.02, 0.2, 3))
    r = np.zeros(3) if shares else -A @ rng.uniform(0.5, 1.5, 3)
    start = rng.dirichlet([3, 3, 3]) if shares else rng.uniform(0.1, 2, 3)
    u = simulate(r, A, start, t, 0.1).y * rng.lognormal(0, noise, (ROWS, 3))
    found = fit(t, u / u.sum(axis=1, keepdims=True) if shares else u).details
    if not shares:
        return np.mean((found.bounds[0] <= join(r, A)) & (join(r, A) <= found.bounds[1]))
    lower, upper = central(advantages(found.draws, 1), advantages(found.coefficients, 1))
    return np.mean(((lower <= A) & (upper >= A))[np.triu_indices(3, 1)])


if __name__ == "__main__":
    for shares in (False, True):
        for noise in (0.02, 0.1):
            rng = np.random.default_rng(0)
            share = np.mean([covered(shares, noise, rng) for _ in range(RUNS)])
            print(f"{'shares' if shares else 'abundances'}, {noise:.0%} noise: {share:.0%}")
