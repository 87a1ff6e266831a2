"""Cases for the steps from data to an error table: training, differences, fits and evaluation."""

from collections.abc import Iterator
from functools import partial
from itertools import pairwise
from math import ceil

import numpy as np

from nnlv_ref.guard.cases.case import Case, CaseRelation, rounded, scaled
from nnlv_ref.guard.cases.draws import CRYPTO, SHARES, WIDE_CYCLE, Draws, generated, prefix
from nnlv_ref.guard.cases.dynamics import LOGISTIC, noisy
from nnlv_ref.guard.oracle.operations import evaluate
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


SCHEMES = ("forward", "central")
METHODS = ("integral", "log-integral")
_TELECOM = {"t": np.arange(len(SHARES), dtype=float), "u": SHARES}
_CRYPTO = {"t": np.arange(len(CRYPTO), dtype=float), "u": CRYPTO}
# The three crypto shares sum to exactly 1 and so determine no coefficients. Each method gets two of them,
# on which its fitted model does not diverge.
_COINS = {"integral": [0, 1], "log-integral": [0, 2]}
_CRYPTO_TRAINING_ROWS = 66


def training(draws: Draws, widths: list[int], rows: int, epochs: int) -> Args:
    """The arguments of `train`."""
    args = network(draws, widths, rows, target=True)
    return args | {"lr": draws.uniform(0.01, 0.1).item(), "epochs": epochs}


def trained(op: str, seed: int) -> Iterator[Case]:
    """train. Adam ignores the gradient's scale, except where it is near epsilon."""
    for k, (name, n, draws) in enumerate(generated(op, seed, [1, 1, 2, 2, 2, 3, 3, 4, 8])):
        hidden = [draws.whole(2, 5) for _ in range(1 + k % 3)]
        yield Case(op, name, training(draws, [*hidden, n], draws.whole(3, 8), draws.whole(3, 6)))
    if seed:
        return
    draws = Draws(f"{op}/named")
    runs = {"one-epoch": training(draws, [3, 2], 5, 1), "square-layers": training(draws, [3, 3, 3], 6, 4)}
    for size in ("1e-5", "1e-6", "1e-7"):
        run = training(draws, [3, 2], 4, 3)
        small = {"target": rounded(float(size) * run["target"]), "lr": 1e-8}
        for name in ("weights", "biases"):
            small[name] = [run[name][0], rounded(float(size) * run[name][1])]
        runs[f"gradients-{size}"] = run | small
    crypto = {name: value[:_CRYPTO_TRAINING_ROWS] for name, value in _CRYPTO.items()}
    papers = {"telecom": ([7, 7, 3], _TELECOM, 0.01, 60), "crypto": ([10, 6, 9, 3], crypto, 1e-4, 100)}
    for name, (widths, data, lr, epochs) in papers.items():
        layers = network(draws, widths, 1, size=0.2)
        runs[name] = layers | {"t": data["t"], "target": data["u"], "lr": lr, "epochs": epochs}
    yield from (Case(op, name, args) for name, args in runs.items())


def differenced(op: str, seed: int) -> Iterator[Case]:
    """differences."""
    sizes = [1, 1, 2, 2, 2, 2, 3, 3, 3, 3, 4, 4, 5, 5, 8, 20]
    for k, (name, n, draws) in enumerate(generated(op, seed, sizes)):
        t = draws.times(draws.whole(4, 9), 0.4, even=k % 3 == 0)
        yield Case(op, name, {"t": t, "u": draws.uniform(0.5, 3, len(t), n), "scheme": SCHEMES[k % 2]})
    if seed:
        return
    draws = Draws(f"{op}/named")
    base = {"t": draws.times(5, 0.3, even=False), "u": draws.uniform(-2, 2, 5, 2)}
    series = {
        "telecom": _TELECOM,
        "crypto": _CRYPTO,
        "tiny": scaled(base, 1e-9),
        "fast": scaled(base, time=1e-4),
        "three-rows": {name: value[:3] for name, value in base.items()},
        "square": {"t": 0.25 * np.arange(4), "u": draws.uniform(0.5, 3, 4, 4)},
        "integer": {"t": 3 * np.arange(4), "u": np.array([[1, 9], [5, 7], [6, 2], [13, 3]])},
    }
    for name, args in series.items():
        yield from (Case(op, f"{name}-{scheme}", args | {"scheme": scheme}) for scheme in SCHEMES)


def subjects(draws: Draws, series: list[Args], restart: bool) -> Args:
    """One table of several series, whose clocks `restart` or run on. Labels are in no order."""
    labels = [7, 2, 11, 5][: len(series)]
    times = [series[0]["t"]]
    for one in series[1:]:
        step = one["t"][1] - one["t"][0]
        times.append(one["t"] if restart else rounded(one["t"] - one["t"][0] + times[-1][-1] + step))
    return {
        "t": np.concatenate(times),
        "u": np.concatenate([one["u"] for one in series]),
        "subject": np.repeat(labels, [len(one["t"]) for one in series]),
        "penalty": draws.uniform(0.05, 2).item(),
    }


def pooled(op: str, seed: int) -> Iterator[Case]:
    """fit_ridge. Each subject's rows come together."""

    def table(draws: Draws, n: int, people: int, even: bool, restart: bool) -> Args:
        times = [draws.times(n + draws.whole(4, 8), 0.5, even) for _ in range(people)]
        return subjects(draws, [{"t": t, "u": draws.uniform(0.5, 3, len(t), n)} for t in times], restart)

    for k, (name, n, draws) in enumerate(generated(op, seed, [1, 1, 2, 2, 2, 2, 3, 3, 3, 3, 4, 5, 8, 12])):
        yield Case(op, name, table(draws, n, 2 + k % 3, even=k % 4 == 0, restart=k % 2 == 0))
    if seed:
        return
    draws = Draws(f"{op}/named")
    fits = {
        "one-subject": table(draws, 2, 1, even=False, restart=True),
        "no-penalty": table(draws, 2, 2, even=False, restart=True) | {"penalty": 0.0},
        "large-penalty": table(draws, 3, 2, even=True, restart=True) | {"penalty": 50.0},
        "telecom": subjects(draws, [_TELECOM], restart=True) | {"penalty": 0.01},
        "crypto": subjects(draws, [_CRYPTO], restart=True) | {"penalty": 0.05},
        "telecom-and-crypto": subjects(draws, [_TELECOM, _CRYPTO], restart=True),
    }
    yield from (Case(op, name, args) for name, args in fits.items())


def trajectories(op: str, seed: int) -> Iterator[Case]:
    """fit_trajectory. Each case costs a search, so they are few, and short enough to have one basin."""
    draws = Draws(f"{op}/{seed}")
    runs = {"predator-prey": (WIDE_CYCLE, True)}
    if not seed:
        runs["predator-prey-uneven"] = (WIDE_CYCLE | {"u0": np.array([0.6, 0.8])}, False)
        runs["logistic"] = (LOGISTIC | {"u0": np.array([0.6])}, True)
        runs["logistic-uneven"] = (LOGISTIC | {"u0": np.array([5.0])}, False)
    for name, (of, even) in runs.items():
        t = draws.times(12, 0.3, even)
        yield Case(op, prefix(seed) + name, {"t": t, "u": noisy(of, t, draws, 0.06)})
    if not seed:
        # The whole tables have several local minima, and a sound search may stop at any of them.
        yield Case(op, "telecom", _TELECOM | {"u": SHARES[:, 1:]})
        yield Case(op, "crypto", {"t": np.arange(15.0), "u": CRYPTO[65:80, :2]})


def evaluation(draws: Draws, of: Args, even: bool, method: str, held_out: int) -> Args:
    """The arguments of `evaluate`, with noise drawn again until the fitted model stays near the data."""
    while True:
        t = draws.times(3 * len(of["r"]) + 6 + held_out, 0.3, even)
        u = noisy(of, t, draws, 0.15)
        args: Args = {"t": t, "u": u, "method": method, "train_rows": len(t) - held_out}
        with np.errstate(all="ignore"):
            if (evaluate(**args)["rmse"] < u.mean(axis=0)).all():
                return args


def evaluated(op: str, seed: int) -> Iterator[Case]:
    """evaluate."""
    sizes = [1, 1, 2, 2, 2, 2, 2, 2, 3, 3, 3, 3, 4, 5]
    for k, (name, n, draws) in enumerate(generated(op, seed, sizes)):
        if n <= max(sizes):
            of = draws.predator_prey() if n == 2 and k % 4 < 2 else draws.system(n)
            held_out = 0 if k % 5 == 4 else draws.whole(3, 6)
            yield Case(op, name, evaluation(draws, of, k % 3 == 0, METHODS[k % 2], held_out))
    if seed:
        return
    for method in METHODS:
        coins = _CRYPTO | {"u": CRYPTO[:, _COINS[method]]}
        for name, data, rows in [("telecom", _TELECOM, 13), ("crypto", coins, _CRYPTO_TRAINING_ROWS)]:
            yield Case(op, f"{name}-{method}", data | {"method": method, "train_rows": len(data["t"])})
            yield Case(op, f"{name}-{method}-held-out", data | {"method": method, "train_rows": rows})
