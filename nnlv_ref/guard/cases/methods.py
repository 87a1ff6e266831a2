"""Cases for the two papers' whole methods: small invented ones, and each paper's data at its own settings."""

from collections.abc import Iterator
from itertools import pairwise
from math import ceil

import numpy as np

from nnlv_ref.guard.cases.case import Case, rounded
from nnlv_ref.guard.cases.draws import CRYPTO, PAPER_RUNS, SHARES, Draws, prefix
from nnlv_ref.guard.oracle.methods import difference_pairs, integrate
from nnlv_ref.guard.oracle.operations import fit_gradient, network
from nnlv_ref.guard.protocol import Args
from nnlv_ref.support.arrays import Array

PAPER = "paper"  # the name of the case with a paper's own data and settings
UNTRAINED = 1e-15  # a learning rate that leaves a network as it was, so that the other stages show alone
_SMALL = 0.17  # the largest starting weight in the papers' cases: a standard deviation of 0.1


def _series(draws: Draws, rows: int, n: int) -> Array:
    """Noisy arcs of different sizes."""
    x = np.linspace(-1, 1, rows)[:, None]
    arcs = 1 + draws.uniform(-0.3, 0.3, n) * x + draws.uniform(-0.4, 0.4, n) * x**2
    return rounded(draws.uniform(0.2, 0.9, n) * arcs * draws.uniform(0.9, 1.1, rows, n), 4)


def _network(draws: Draws, widths: list[int], rows: int, output: float) -> tuple[list[Array], list[Array]]:
    """Weights and biases whose first layer bends within the rows, so that the outputs differ in shape."""
    weights = [draws.uniform(-1, 1, outputs, inputs) for inputs, outputs in pairwise([1, *widths])]
    biases = [draws.uniform(-0.3, 0.3, outputs) for outputs in widths]
    weights[0] = draws.uniform(0.25, 0.7, widths[0], 1)
    biases[0] = rounded(-weights[0][:, 0] * np.linspace(-1, 0.8 * rows, widths[0]), 4)
    weights[-1] = rounded(output * weights[-1], 4)
    biases[-1] = rounded(output * draws.uniform(0.5, 1, widths[-1]), 4)
    return weights, biases


def _small_network(draws: Draws, widths: list[int]) -> tuple[list[Array], list[Array]]:
    weights = [draws.uniform(-_SMALL, _SMALL, outputs, inputs) for inputs, outputs in pairwise([1, *widths])]
    return weights, [np.zeros(outputs) for outputs in widths]


def _sample(draws: Draws, rows: int, block: int) -> list[int]:
    """A moving-block sample that repeats a row, and so leaves one out."""
    while True:
        starts = [draws.whole(0, rows - block) for _ in range(ceil(rows / block))]
        sample = [start + k for start in starts for k in range(block)][:rows]
        if len(set(sample)) < rows:
            return sample


def _training(draws: Draws, epochs: int, fastest: float) -> Args:
    if not epochs:
        return {"lr": UNTRAINED, "epochs": 1}
    return {"lr": draws.uniform(fastest / 4, fastest).item(), "epochs": epochs}


def smoothing(draws: Draws, n: int, epochs: int) -> Args:
    """The arguments of `ffnn2hl`."""
    rows = draws.whole(9, 14)
    t = rounded(draws.whole(1, 9) + [0.25, 0.5, 2.0][draws.whole(0, 2)] * np.arange(rows))
    weights, biases = _network(draws, [draws.whole(4, 5), draws.whole(4, 6), n], rows, output=1)
    data = {"t": t, "u": _series(draws, rows, n)}
    return data | {"weights": weights, "biases": biases} | _training(draws, epochs, 0.04)


def bootstrapping(draws: Draws, n: int, epochs: int, replicates: int) -> Args:
    """The arguments of `algorithm1`.

    The data follow one network's output, read as shares or as derivatives, and each replicate starts near
    that network. So the costs are small and close, and the choice turns on just how they are worked out.
    """
    rows = draws.whole(11, 14)
    t = np.arange(rows + draws.whole(3, 4), dtype=float)
    weights, biases = _network(draws, [4, draws.whole(3, 5), 5, n], rows, output=0.03)
    if draws.whole(0, 1):
        path = integrate(t, np.zeros(n), network(weights, biases, t)["u"])
        path += draws.uniform(0.2, 0.6, n) - path.min(axis=0)
    else:
        biases[-1] = draws.uniform(0.2, 0.6, n)
        path = network(weights, biases, t)["u"]
    noise = draws.uniform(-0.04, 0.04, len(t), n) * draws.uniform(0.2, 1.5, len(t), n)
    noise[0] = 0  # from a start off the path, a model that is fitted to the path tends to diverge
    u = rounded(path + noise, 4)

    def varied(layers: list[Array]) -> list[Array]:
        return [rounded(layer * draws.uniform(0.9, 1.1, *layer.shape), 4) for layer in layers]

    return {
        "t": t,
        "u": u,
        "train_rows": rows,
        "samples": np.array([_sample(draws, rows, draws.whole(2, 4)) for _ in range(replicates)]),
        "weights": [varied(weights) for _ in range(replicates)],
        "biases": [varied(biases) for _ in range(replicates)],
    } | _training(draws, epochs, 0.004)


def _name(seed: int, number: int, epochs: int) -> str:
    return f"{prefix(seed)}{'trained' if epochs else 'untrained'}-{number:02}"


def smoothed(op: str, seed: int) -> Iterator[Case]:
    """ffnn2hl."""
    for number, epochs in enumerate([2, 5] if seed else [0, 0, 0, 1, 2, 2, 3, 4, 6, 12, 30], 1):
        name = _name(seed, number, epochs)
        yield Case(op, name, smoothing(Draws(f"{op}/{name}"), 2 + number % 2, epochs))
    if seed:
        return
    run = PAPER_RUNS[op]
    weights, biases = _small_network(Draws(f"{op}/{PAPER}"), [*run["hidden"], SHARES.shape[1]])
    t = np.arange(len(SHARES), dtype=float)
    args = {"t": t, "u": SHARES, "weights": weights, "biases": biases}
    yield Case(op, f"{PAPER}-40-epochs", args | {"lr": run["lr"], "epochs": 40})
    through_data = {"states": SHARES, **fit_gradient(*difference_pairs(t, SHARES, "forward"))}
    yield Case(op, PAPER, args | {"lr": run["lr"], "epochs": run["epochs"]}, truth=through_data)


def bootstrapped(op: str, seed: int) -> Iterator[Case]:
    """algorithm1. Some cases have a single replicate, so that there is no choice to get wrong."""
    alone = [(0, 1), (0, 1), (2, 1), (3, 1), (12, 1)]
    several = [(0, 3), (2, 2), *[(1, 5), (2, 5), (1, 5)] * 11]
    for number, (epochs, replicates) in enumerate([(3, 4), (2, 5)] if seed else alone + several, 1):
        name = _name(seed, number, epochs)
        yield Case(op, name, bootstrapping(Draws(f"{op}/{name}"), 2 + number % 2, epochs, replicates))
    if seed:
        return
    run = PAPER_RUNS[op]
    draws = Draws(f"{op}/{PAPER}/{run['draw']}")
    networks = [_small_network(draws, [*run["hidden"], CRYPTO.shape[1]]) for _ in range(run["replicates"])]
    samples = [_sample(draws, run["train_rows"], run["block"]) for _ in networks]
    args: Args = {
        "t": np.arange(len(CRYPTO), dtype=float),
        "u": CRYPTO,
        "train_rows": run["train_rows"],
        "samples": np.array(samples),
        "weights": [weights for weights, _ in networks],
        "biases": [biases for _, biases in networks],
    }
    args |= {"lr": run["lr"], "epochs": run["epochs"]}
    yield Case(op, PAPER, args, undetermined=True)
    # Two of the shares do fix the coefficients, so a slip in a long training shows here too.
    weights, biases = _small_network(draws, [*run["hidden"], 2])
    narrowed = {"u": CRYPTO[:, :2], "samples": args["samples"][:1], "weights": [weights], "biases": [biases]}
    yield Case(op, f"{PAPER}-two-shares", args | narrowed)
