"""Cases for code that accepts only some models or times, or that works in single precision."""

import re
from collections.abc import Collection
from functools import cache

import numpy as np

from nnlv_ref.guard import RESTRICTIONS
from nnlv_ref.guard.cases import methods, pipeline
from nnlv_ref.guard.cases.case import UNEVEN, Case, rounded
from nnlv_ref.guard.cases.draws import WIDE_CYCLE, Draws, prefix, system
from nnlv_ref.guard.cases.dynamics import forced, noisy, observed, pair, sampled
from nnlv_ref.guard.protocol import ESTIMATES, FITS, MODEL, NETWORKS, REGRESSIONS, SOLVERS, Args

TWO_SPECIES, PREDATOR_PREY, COMPETITION, EVEN_TIMES = RESTRICTIONS
# Competitors, of which the first overshoots before the second holds it back.
_OVERSHOOT = system([2.4, 1.1], [[-0.8, -1.0], [-0.1, -0.5]], [0.5, 0.2])
_NAME = re.compile(r"(?:seed([1-9][0-9]{0,9})-)?for-([a-z-]+)-([0-9]{2,3})")


def suits(case: Case, accepts: Collection[str]) -> bool:
    """Whether restricted code can answer a case. Code that names both kinds of model takes either."""
    if EVEN_TIMES in accepts and UNEVEN in case.traits:
        return False
    if TWO_SPECIES in accepts and case.species not in (None, 2):
        return False
    kinds = [kind for kind in (PREDATOR_PREY, COMPETITION) if kind in accepts]
    if "A" in case.args:
        return not kinds or _kind(case.args) in kinds
    if case.op in (*REGRESSIONS, *ESTIMATES):
        return not kinds or any(case.name.startswith(kind) for kind in kinds)
    return kinds != [PREDATOR_PREY] or case.species in (None, 2)


def _kind(args: Args) -> str | None:
    if (args["r"] > 0).all() and (args["A"] < 0).all():
        return COMPETITION
    signs = np.sign(args["r"]).tolist(), np.sign(args["A"]).tolist()
    return PREDATOR_PREY if signs == ([1, -1], [[0, -1], [1, 0]]) else None


def find(op: str, name: str) -> Case | None:
    """The generated case with this name."""
    found = _NAME.fullmatch(name)
    accepts = frozenset(restriction for restriction in RESTRICTIONS if found and restriction in found[2])
    if not found or not accepts:
        return None
    case = generated(op, accepts, int(found[1] or 0), int(found[3]))
    return case if case.name == name else None


@cache
def generated(op: str, accepts: frozenset[str], seed: int, number: int) -> Case:
    """One of an endless list of cases that suit restricted code."""
    name = f"{prefix(seed)}for-{'-'.join(sorted(accepts, key=RESTRICTIONS.index))}-{number:02}"
    draws = Draws(f"{op}/{name}")
    kinds = [kind for kind in (PREDATOR_PREY, COMPETITION) if kind in accepts]
    kind = kinds[number % len(kinds)] if kinds else None
    n = 2 if TWO_SPECIES in accepts or kind == PREDATOR_PREY else draws.whole(2, 4)
    even = EVEN_TIMES in accepts or draws.whole(1, 3) == 1
    if op in ESTIMATES:
        return _estimated(op, name, draws, kind, even)
    if op == "ffnn2hl":
        return Case(op, name, methods.smoothing(draws, n, epochs=number % 5))
    if op == "algorithm1":
        return Case(op, name, methods.bootstrapping(draws, n, epochs=number % 3, replicates=1 + number % 4))
    # All three are drawn, whichever is used: the cases' numbers are permanent, and follow from the stream.
    systems = {PREDATOR_PREY: draws.predator_prey(), COMPETITION: draws.competition(n), None: draws.system(n)}
    of = systems[kind]
    if op in (*MODEL, *SOLVERS):
        return Case(op, name, _of_model(op, draws, of, even))
    return Case(op, name, _of_data(op, draws, of, even))


def _of_model(op: str, draws: Draws, of: Args, even: bool) -> Args:
    model = {"r": of["r"], "A": of["A"]}
    if op in MODEL:
        return model | ({"u": of["u0"]} if op in ("rhs", "jacobian") else {})
    if op == "simulate":
        return of | {"t": draws.times(7, 0.4, even)}
    steps = {"h": draws.uniform(0.1, 0.4).item(), "steps": draws.whole(2, 12)}
    return of | steps if op == "rk4" else forced(of) | {"t0": draws.uniform(-1, 2).item()} | steps


def _of_data(op: str, draws: Draws, of: Args, even: bool) -> Args:
    n = len(of["r"])

    def series() -> Args:
        t = draws.times(draws.whole(4 * n + 4, 4 * n + 10), 0.4, even)
        return {"t": t, "u": noisy(of, t, draws, 0.5)}

    if op in FITS:
        return observed(op, **series(), draws=draws)
    if op == "fit_ridge":
        return pipeline.subjects(draws, [series(), series()], restart=draws.whole(0, 1) == 0)
    if op == "differences":
        return series() | {"scheme": pipeline.SCHEMES[draws.whole(0, 1)]}
    if op == "evaluate":
        return pipeline.evaluation(draws, of, even, pipeline.METHODS[draws.whole(0, 1)], draws.whole(0, 5))
    rows = draws.whole(3, 8)
    if op == "rmse":
        return pair(draws, rows, n)
    if op == "adam":
        return pipeline.gradients(draws, n, rows)
    if op == "block_bootstrap":
        return pipeline.bootstrap(draws, draws.whole(7, 15), draws.whole(2, 5))
    widths = [*(draws.whole(2, 5) for _ in range(draws.whole(1, 3))), n]
    if op in NETWORKS:
        args = pipeline.network(draws, widths, rows, target=op == "network_gradient")
    else:
        args = pipeline.training(draws, widths, rows, draws.whole(2, 6))
    return args | {"t": draws.times(rows, 0.3, even)}


def _estimated(op: str, name: str, draws: Draws, kind: str | None, even: bool) -> Case:
    """Two species that move far and not in step, so that the data fix the coefficients."""
    of = _OVERSHOOT if kind == COMPETITION else WIDE_CYCLE
    of = {name: rounded(value * draws.uniform(0.9, 1.1, *value.shape), 4) for name, value in of.items()}
    if op == "fit_network":
        return sampled(op, name, of, draws.whole(1, 1000))
    t = draws.times(14, 0.25, even)
    return Case(op, name, {"t": t, "u": noisy(of, t, draws, 0.06)})


BRIEF = "-brief"  # ends the names of runs that show the equations, as the instants do in double precision


@cache
def for_single(op: str) -> tuple[Case, ...]:
    """Cases for single precision, in which small mistakes stand well clear of its round-off."""
    draws = Draws(f"{op}/single")
    runs = {}
    if op in SOLVERS:
        systems = {"predator-prey-a": draws.predator_prey(), "predator-prey-b": draws.predator_prey()}
        systems |= {"n02": draws.system(2), "n03": draws.system(3), "n04": draws.system(4)}
        for name, args in systems.items():
            if op == "simulate":
                runs[name + BRIEF] = args | {"t": rounded([0, 0.01, 0.02])}
            else:  # methods of one order differ most in long steps
                runs[name] = (args if op == "rk4" else forced(args) | {"t0": 0.7}) | {"h": 0.8, "steps": 3}
    if op in FITS:  # many rows, widely spread, make a regression well conditioned
        for k, n in enumerate([1, 2, 2, 2, 3, 3, 3, 4, 5]):
            t = draws.times(6 * n + 8, 0.5, even=k % 3 == 0)
            u = rounded(np.square(draws.uniform(0.3, 1.6, len(t), n)), 4)
            runs[f"n{n:02}-{k}"] = observed(op, t, u, draws)
    return tuple(Case(op, f"single-{name}", args) for name, args in runs.items())
