"""Cases made from systems and their trajectories: for the model, the solvers, the fits and rmse."""

from collections.abc import Iterable, Iterator

import numpy as np

from nnlv_ref.guard.cases.case import Case, CaseRelation, in_units, rounded, scaled, twin
from nnlv_ref.guard.cases.draws import PAPERS, SHARES, WIDE_CYCLE, Draws, generated, prefix, system
from nnlv_ref.guard.protocol import Args
from nnlv_ref.model import simulate
from nnlv_ref.support.arrays import Array

EXPONENTIAL = system([1.0], [[0.0]], [1.0])
LOGISTIC = system([0.9], [[-0.3]], [1.2])
PREDATOR_PREY = system([1.1, -0.7], [[0.0, -0.4], [0.15, 0.0]], [7.3, 1.9])
COMPETITION = system([1.3, 0.9], [[-0.5, -0.2], [-0.1, -0.4]], [1.1, 3.2])
FOOD_CHAIN = system(
    [1.2, -0.4, -0.6], [[-0.1, -0.5, 0.0], [0.3, 0.0, -0.45], [0.0, 0.35, 0.0]], [4.1, 1.2, 2.3]
)
NAMED = PAPERS | {
    "logistic": LOGISTIC,
    "predator-prey": PREDATOR_PREY,
    "competition": COMPETITION,
    "food-chain": FOOD_CHAIN,
    "logistic-integer": LOGISTIC | {"u0": np.array([2])},
    "predator-prey-integer": PREDATOR_PREY | {"u0": np.array([10, 5])},
    "competition-integer": system([3, 2], [[-2, -1], [-1, -3]], [1, 2]),
    "food-chain-integer": FOOD_CHAIN | {"u0": np.array([4, 1, 2])},
}

_EVERY_SIZE = [*range(1, 21), 1, 2, 2, 3, 3, 3, 4, 5]
_SOME_SIZES = [1, 2, 2, 3, 3, 3, 4, 5, 6, 8, 12, 20]
INSTANT = "-instant"  # ends the names of runs so short that they show the equations, whatever the solver


def _communities(op: str, seed: int, sizes: Iterable[int]) -> Iterator[tuple[str, Args, Draws]]:
    """Generated systems of those sizes, then predator-prey ones for implementations that know no other."""
    for name, n, draws in generated(op, seed, sizes):
        yield name, draws.system(n), draws
    for letter in "a" if seed else "abc":
        name = f"{prefix(seed)}predator-prey-{letter}"
        draws = Draws(f"{op}/{name}")
        yield name, draws.predator_prey(), draws


def _rescaled(large: float, **bases: Args) -> dict[str, Args]:
    units = {"tiny": (1e-9, 1.0), "large": (large, 1.0), "slow": (1.0, 1e4), "fast": (1.0, 1e-4)}
    return {
        f"{name.replace('_', '-')}-{label}": scaled(base, *factors)
        for name, base in bases.items()
        for label, factors in units.items()
    }


_EXTINCT = {
    "predator-prey-extinct": PREDATOR_PREY | {"u0": np.array([0.0, 1.9])},
    "food-chain-extinct": FOOD_CHAIN | {"u0": np.array([4.1, 0.0, 2.3])},
}


def at_a_state(op: str, seed: int) -> Iterator[Case]:
    """rhs and jacobian."""
    systems = {name: args for name, args, _ in _communities(op, seed, _EVERY_SIZE)}
    if not seed:
        systems |= NAMED | _EXTINCT | _rescaled(1e9, predator_prey=PREDATOR_PREY, food_chain=FOOD_CHAIN)
        systems["exponential"] = EXPONENTIAL
        systems["competition-at-rest"] = system([3.0, 2.0], [[-1.0, -0.5], [-0.25, -0.75]], [2.0, 2.0])
        systems["predator-prey-vanishing"] = PREDATOR_PREY | {"u0": np.array([7.3e-20, 1.9e-20])}
        systems["food-chain-vanishing"] = FOOD_CHAIN | {"u0": np.array([4.1e-20, 1.2e-20, 2.3e-20])}
        if op == "jacobian":
            systems["food-chain-negative"] = FOOD_CHAIN | {"u0": np.array([4.1, -1.2, 2.3])}
    for name, args in systems.items():
        yield Case(op, name, {"r": args["r"], "A": args["A"], "u": args["u0"]})


def at_the_root(op: str, seed: int) -> Iterator[Case]:
    """equilibrium and eigenvalues. Growth rates are drawn afresh, so many roots have negative entries."""
    systems = {
        name: args if "predator" in name else args | {"r": draws.uniform(-0.3, 1.2, len(args["r"]))}
        for name, args, draws in _communities(op, seed, _EVERY_SIZE)
    }
    if not seed:
        systems |= {name: args for name, args in NAMED.items() if "integer" not in name}
        systems |= _rescaled(1e4, predator_prey=PREDATOR_PREY, food_chain=FOOD_CHAIN)
        systems["competition-integer"] = NAMED["competition-integer"]
        systems["predator-prey-integer"] = system([3, -2], [[0, -2], [5, 0]], [])
        systems["competition-negative"] = COMPETITION | {"r": np.array([0.3, 0.9])}
    for name, args in systems.items():
        yield Case(op, name, {"r": args["r"], "A": args["A"]})


def forced(args: Args) -> Args:
    """A system with drifts g in its growth rates."""
    g = Draws(f"forcing/{len(args['r'])}").uniform(-0.15, -0.03, len(args["r"]))
    g[1::2] /= -2
    return {"r": args["r"], "g": g} | args


def stepped(op: str, seed: int) -> Iterator[Case]:
    """rk4 and rk4_forced."""

    def run(args: Args, h: float, steps: int, t0: float = 0.7) -> Args:
        if op == "rk4":
            return args | {"h": h, "steps": steps}
        return forced(args) | {"t0": t0, "h": h, "steps": steps}

    for name, args, draws in _communities(op, seed, _EVERY_SIZE if op == "rk4" else _SOME_SIZES):
        h = draws.uniform(0.1, 0.35).item()
        t0 = draws.uniform(-1, 2).item()
        yield Case(op, name, run(args, h, draws.whole(2, 12), t0))
    if seed:
        return
    runs = {name: run(args, 0.2, 6) for name, args in (NAMED | _EXTINCT).items()}
    runs |= {name: run(args, 1.0, 18) if op == "rk4" else runs[name] for name, args in PAPERS.items()}
    runs |= _rescaled(1e9, predator_prey=runs["predator-prey"], food_chain=runs["food-chain"])
    runs["exponential"] = run(EXPONENTIAL, 0.5, 1)
    runs["predator-prey-one-step"] = run(PREDATOR_PREY, 0.4, 1, t0=0.0)
    runs["predator-prey-long"] = run(PREDATOR_PREY, 0.05, 150)
    for name in ("logistic", "predator-prey", "food-chain"):
        runs[f"{name}-tenths"] = run(NAMED[name], 0.1, 10, t0=0.0)  # ten times 0.1 sums to less than 1
    yield from (Case(op, name, args) for name, args in runs.items())
    for name in ("predator-prey", "food-chain"):
        coarser = (f"{name}-8-steps", f"{name}-16-steps")
        for steps, relation in [(8, None), (16, None), (32, CaseRelation("order", coarser))]:
            yield Case(op, f"{name}-{steps}-steps", run(NAMED[name], 1 / steps, steps), relation)


def simulated(op: str, seed: int) -> Iterator[Case]:
    """simulate. No species starts extinct, since a solver may work with logarithms."""
    for k, (name, args, draws) in enumerate(_communities(op, seed, _SOME_SIZES)):
        yield Case(op, name, args | {"t": draws.times(9, 0.5, even="predator" in name or k % 3 == 0)})
    if seed:
        return
    even = 0.5 * np.arange(9)
    uneven = np.array([0.0, 0.2, 1.0, 1.3, 2.5, 2.6, 3.4])
    # Moderate cycles, on which a solver's error stays near its tolerance.
    systems = NAMED | {"predator-prey": PREDATOR_PREY | {"u0": np.array([5.3, 4.1])}}
    systems["predator-prey-integer"] = PREDATOR_PREY | {"u0": np.array([5, 4])}
    runs = {name: args | {"t": even} for name, args in systems.items()}
    runs["exponential"] = EXPONENTIAL | {"t": even[:3]}
    runs["logistic-integer-times"] = LOGISTIC | {"t": np.arange(4)}
    runs["predator-prey-cycle"] = systems["predator-prey"] | {"t": 0.5 * np.arange(17)}
    runs["predator-prey-large"] = scaled(runs["predator-prey"], 1e6)
    # The prey collapses and has no time to recover: a loose solver overshoots zero, and a sound one need not
    # follow the prey closely once it is gone.
    runs["predator-prey-collapse"] = system([0.6, -0.1], [[0.0, -0.9], [0.7, 0.0]], [6.5, 3.5]) | {
        "t": 0.25 * np.arange(25)
    }
    for name in ("predator-prey", "competition", "food-chain"):
        runs[f"{name}-late"] = systems[name] | {"t": 3 + even[:5]}
        runs[f"{name}-uneven"] = systems[name] | {"t": uneven}
    for name in ("logistic", "predator-prey", "competition", "food-chain"):
        runs[name + INSTANT] = systems[name] | {"t": rounded([0, 1e-5, 2e-5])}
    runs["late" + INSTANT] = Draws("simulate/instant").system(6) | {"t": np.array([3, 3.00001, 3.00002])}
    yield from (Case(op, name, args) for name, args in runs.items())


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


def learnt(op: str, seed: int) -> Iterator[Case]:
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
