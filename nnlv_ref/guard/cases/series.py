"""Cases for the fits and for rmse."""

from collections.abc import Iterator

import numpy as np

from nnlv_ref.guard.cases.case import Case, in_units, twin
from nnlv_ref.guard.cases.draws import (
    NAMED,
    PAPERS,
    SHARES,
    WIDE_CYCLE,
    Draws,
    generated,
    prefix,
    rounded,
    scaled,
    system,
)
from nnlv_ref.guard.protocol import Args
from nnlv_ref.model import simulate
from nnlv_ref.support.arrays import Array

_SIZES = [1, 1, 2, 2, 3, 3, 3, 4, 5, 6, 8, 12, 20]
# The twins of fit_network's cases.
SLOWER = "doubled-times"
LARGER = "doubled-states"


def _trajectory(of: Args, t: Array) -> Array:
    return simulate(of["r"], of["A"], of["u0"], t, step=0.1).y


def noisy(of: Args, t: Array, draws: Draws, noise: float) -> Array:
    """A system's trajectory, with each value off by up to this fraction."""
    return rounded(_trajectory(of, t) * draws.uniform(1 - noise, 1 + noise, len(t), len(of["r"])), 4)


def observed(op: str, t: Array, u: Array, draws: Draws) -> Args:
    """A fit's arguments. No model matches these slopes, so the answer shows how residuals are weighted."""
    return {"u": u, "du": draws.uniform(-1, 1, *u.shape)} if op == "fit_gradient" else {"t": t, "u": u}


def _shares(op: str, n: int) -> Args:
    """Rows that sum to exactly 1 and so determine only r_i + A_ij.

    They cycle through n states, which some coefficients match exactly. With a residual, a sound solver
    that keeps a singular value of round-off size would answer with noise.
    """
    draws = Draws(f"{op}/shares/{n}")
    states = np.array([[draws.whole(4, 64 // n) for _ in range(n)] for _ in range(n)]) / 128
    states += np.diag(1 - states.sum(axis=1))
    rows = np.arange(3 * n + 1) % n
    args = observed(op, 0.5 * np.arange(len(rows)), states, draws)
    return {name: value if name == "t" else value[rows] for name, value in args.items()}


def fitted(op: str, seed: int) -> Iterator[Case]:
    """The four regressions."""
    for k, (name, n, draws) in enumerate(generated(op, seed, _SIZES)):
        t = draws.times(2 * n + 6, 0.5, even=k % 3 == 0)
        yield Case(op, name, observed(op, t, draws.uniform(0.5, 3, len(t), n), draws))
    if seed:
        return
    draws = Draws(f"{op}/named")
    fits = {}
    for name in ("logistic", "predator-prey", "competition", "food-chain", *PAPERS):
        for label in [""] if name in PAPERS else ["", "-uneven"]:
            t = draws.times(12, 0.5, even=not label)
            fits[name + label] = observed(op, t, noisy(NAMED[name], t, draws, 0.15), draws)
    fits["telecom-table1"] = observed(op, np.arange(len(SHARES), dtype=float), SHARES, draws)
    for name in ("predator-prey", "food-chain"):
        counts = np.ceil(20 * fits[name]["u"]).astype(np.int64)
        fits[f"{name}-integer"] = observed(op, 2 * np.arange(len(counts)), counts, draws)
        fits[f"{name}-tiny"] = scaled(fits[name], 1e-4)
        fits[f"{name}-large"] = scaled(fits[name], 1e3)
    if op == "fit_gradient":
        exact = {"u": np.array([[1.0], [2.0], [4.0]]), "du": np.array([[1.5], [2.0], [0.0]])}
        fits["logistic-exact"] = exact  # r = 2, A = -1/2
    else:
        fits["exponential"] = {"t": np.arange(5.0), "u": np.array([[1.0], [2.0], [4.0], [8.0], [16.0]])}
        fits["competition-years"] = fits["competition"] | {"t": 1998 + fits["competition"]["t"]}
    if "log" not in op:
        dying = {name: value.copy() for name, value in fits["food-chain"].items()}
        for name in dying.keys() - {"t"}:
            dying[name][-2:, 1] = 0
        fits["food-chain-extinct"] = dying
    yield from (Case(op, name, args) for name, args in fits.items())
    yield from (Case(op, f"shares-n{n:02}", _shares(op, n), undetermined=True) for n in (3, 5))


def pair(draws: Draws, rows: int, n: int) -> Args:
    """The arguments of `rmse`."""
    return {"observed": draws.uniform(0, 1, rows, n), "predicted": draws.uniform(0, 1, rows, n)}


def scored(op: str, seed: int) -> Iterator[Case]:
    """rmse."""
    for name, n, draws in generated(op, seed, _SIZES):
        yield Case(op, name, pair(draws, draws.whole(2, 12), n))
    if seed:
        return
    base = pair(Draws("rmse/square"), 3, 3)
    pairs = {
        name: {"observed": SHARES, "predicted": rounded(_trajectory(args, np.arange(len(SHARES))))}
        for name, args in PAPERS.items()
    }
    pairs |= {"square": base, "tiny": scaled(base, 1e-9), "large": scaled(base, 1e9)}
    pairs["vanishing"] = scaled(base, 1e-20)
    pairs["offset"] = {name: rounded(1e5 + value, 12) for name, value in base.items()}
    pairs["perfect"] = {"observed": base["observed"], "predicted": base["observed"]}
    pairs["extinct"] = base | {"observed": base["observed"] * [1, 0, 1]}
    pairs["integer"] = {"observed": np.array([[3, 1], [4, 7]]), "predicted": np.array([[0, 2], [8, 5]])}
    yield from (Case(op, name, args) for name, args in pairs.items())


def sampled(op: str, name: str, of: Args, seed: int) -> Case:
    """A case of fit_network: a trajectory without noise, densely sampled."""
    t = np.arange(201) / 32
    args = {"t": t, "u": rounded(_trajectory(of, t)), "seed": seed}
    return Case(op, name, args, truth={"r": of["r"], "A": of["A"]})


def trained(op: str, seed: int) -> Iterator[Case]:
    """fit_network. Each case costs a training, so they are few; oscillations fix the coefficients best."""
    triple = system(
        [1.7, 0.4, -1.2], [[-0.1, -0.4, -0.9], [0.3, -0.3, -0.4], [0.6, 0.5, -0.1]], [1.3, 2.2, 1.3]
    )
    systems = {"predator-prey": WIDE_CYCLE, "three-species": triple}
    if seed:
        start = WIDE_CYCLE["u0"] * Draws(f"{op}/{seed}").uniform(0.9, 1.1, 2)
        systems = {f"{prefix(seed)}predator-prey": WIDE_CYCLE | {"u0": start}}
    for name, of in systems.items():
        case = sampled(op, name, of, seed or 1)
        yield case
        if not seed:
            yield twin(case, SLOWER, "", lambda values: in_units(values, time=2))
            yield twin(case, LARGER, "", lambda values: in_units(values, state=2))
