"""Cases for the model's own operations and for the solvers."""

from collections.abc import Iterator

import numpy as np

from nnlv_ref.guard.cases.case import Case, CaseRelation
from nnlv_ref.guard.cases.draws import (
    COMPETITION,
    EXPONENTIAL,
    FOOD_CHAIN,
    LOGISTIC,
    NAMED,
    PAPERS,
    PREDATOR_PREY,
    Draws,
    communities,
    rounded,
    scaled,
    system,
)
from nnlv_ref.guard.protocol import Args

_EVERY_SIZE = [*range(1, 21), 1, 2, 2, 3, 3, 3, 4, 5]
_SOME_SIZES = [1, 2, 2, 3, 3, 3, 4, 5, 6, 8, 12, 20]
INSTANT = "-instant"  # ends the names of runs so short that they show the equations, whatever the solver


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
    systems = {name: args for name, args, _ in communities(op, seed, _EVERY_SIZE)}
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
        for name, args, draws in communities(op, seed, _EVERY_SIZE)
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

    for name, args, draws in communities(op, seed, _EVERY_SIZE if op == "rk4" else _SOME_SIZES):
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
    for k, (name, args, draws) in enumerate(communities(op, seed, _SOME_SIZES)):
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
