"""Cases for the parts of training: the network, its gradient, Adam and the bootstrap."""

from collections.abc import Iterator
from functools import partial
from itertools import pairwise
from math import ceil

import numpy as np

from nnlv_ref.guard.cases.case import Case, CaseRelation
from nnlv_ref.guard.cases.draws import Draws, generated, prefix, rounded
from nnlv_ref.guard.protocol import Args


def network(draws: Draws, widths: list[int], rows: int, size: float = 1.0, target: bool = False) -> Args:
    """Layers with weights up to `size`, their times, and perhaps a target."""
    layers = list(pairwise([1, *widths]))
    args = {
        "weights": [draws.uniform(-size, size, outputs, inputs) for inputs, outputs in layers],
        "biases": [draws.uniform(-size / 2, size / 2, outputs) for _, outputs in layers],
        "t": draws.times(rows, 0.3, even=rows % 2 == 1),
    }
    return args | {"target": draws.uniform(0, 1, rows, widths[-1])} if target else args


def layered(op: str, seed: int) -> Iterator[Case]:
    """network and network_gradient."""
    drawn = partial(network, target=op == "network_gradient")
    for k, (name, n, draws) in enumerate(generated(op, seed, [1, 1, 1, 2, 2, 2, 3, 3, 3, 4, 5, 8, 20])):
        hidden = [draws.whole(2, 6) for _ in range(1 + k % 3)]
        yield Case(op, name, drawn(draws, [*hidden, n], draws.whole(3, 8)))
    if seed:
        return
    shapes = [[1, 1], [1, 1, 1], [2, 2], [3, 3, 3], [4, 1, 2], [7, 7, 3], [10, 6, 9, 3], [3, 4, 3, 2, 2]]
    for widths in shapes:
        name = "layers-" + "-".join(map(str, [1, *widths]))
        yield Case(op, name, drawn(Draws(f"{op}/{name}"), widths, rows=3 + len(widths) % 2))
    for name, size in [("small-weights", 1e-3), ("saturated", 4.0)]:
        yield Case(op, name, drawn(Draws(f"{op}/{name}"), [7, 7, 3], 5, size))
    far = drawn(Draws(f"{op}/far-times"), [7, 7, 3], 4)
    yield Case(op, "far-times", far | {"t": np.array([0.0, 1.0, 18.0, 93.0])})


def gradients(draws: Draws, p: int, steps: int, size: float = 1.0) -> Args:
    """The arguments of `adam`, for p weights and gradients up to `size`."""
    given = rounded(size * draws.uniform(-1, 1, steps, p))
    return {"w0": draws.uniform(-1, 1, p), "gradients": given, "lr": draws.uniform(0.005, 0.1).item()}


def optimised(op: str, seed: int) -> Iterator[Case]:
    """adam. Epsilon matters only where the gradients are about its size, or its root's."""
    for name, p, draws in generated(op, seed, [1, 1, 2, 2, 3, 3, 4, 5, 8, 12, 20]):
        yield Case(op, name, gradients(draws, p, draws.whole(2, 10)))
    if seed:
        return
    draws = Draws(f"{op}/named")
    runs = {
        f"gradients-{size}": gradients(draws, 2, 4, float(size)) for size in ("1e-9", "1e-7", "1e-4", "1e6")
    }
    runs |= {"one-step": gradients(draws, 3, 1), "long": gradients(draws, 2, 200)}
    runs["constant-gradient"] = {"w0": np.array([0.5]), "gradients": np.full((3, 1), 2.0), "lr": 0.1}
    runs["zero-gradient"] = gradients(draws, 2, 3) | {
        "gradients": np.array([[0.0, 0.3], [0.0, 0.0], [0.0, -0.2]])
    }
    runs["small-rate"] = gradients(draws, 3, 5) | {"w0": np.zeros(3), "lr": 5e-5}
    yield from (Case(op, name, args) for name, args in runs.items())


def bootstrap(picks: Draws, n: int, block: int) -> Args:
    """The arguments of `block_bootstrap`, with enough replicates to draw each legal start about 50 times."""
    starts = max(1200 if n < 6 else 600, 50 * (n - block + 1))
    replicates = ceil(starts / ceil(n / block))
    return {"n": n, "block": block, "replicates": replicates, "seed": picks.whole(1, 2**31 - 1)}


def resampled(op: str, seed: int) -> Iterator[Case]:
    """block_bootstrap."""
    picks = Draws(f"{op}/{seed}")
    sample = partial(bootstrap, picks)
    sizes = [(3, 2), (4, 1), (5, 2), (5, 3), (6, 2), (7, 3), (8, 5), (11, 4), (19, 5), (20, 10), (65, 10)]
    if seed:
        sizes = [(picks.whole(7, 15), picks.whole(2, 5)), (picks.whole(16, 40), picks.whole(3, 10))]
    for n, block in sizes:
        yield Case(op, f"{prefix(seed)}n{n:02}-block{block}", sample(n, block))
    if seed:
        return
    yield Case(op, "one-block", sample(4, 4) | {"replicates": 3})
    yield Case(op, "one-replicate", sample(7, 3) | {"replicates": 1})
    few = sample(30, 10) | {"replicates": 5}
    yield Case(op, "five-replicates", few)
    for kind, number in [("same-seed", few["seed"]), ("other-seed", 7)]:
        yield Case(
            op, f"five-replicates-{kind}", few | {"seed": number}, CaseRelation(kind, ("five-replicates",))
        )
