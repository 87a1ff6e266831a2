"""Systems that a spec writes out as `equations` or as a `map`."""

from collections.abc import Callable, Sequence

import numpy as np
from numpy.random import Generator

from benchmarks.calibration.basics import Array, Keys, chance, log_uniform, pick
from benchmarks.calibration.communities import around_equilibrium, competition_matrix
from benchmarks.calibration.system import (
    INPUT,
    Field,
    Present,
    System,
    all_but_one,
    linear_root,
    species_names,
)

LARGEST = 6  # papers do not write out larger systems


def written_out(key: str, names: Sequence[str], formulas: Sequence[str]) -> Callable[[Sequence[str]], Keys]:
    def model(texts: Sequence[str]) -> Keys:
        table: Keys = {"parameters": {name: text for name, text in zip(names, texts) if float(text)}}
        table[key] = dict(zip(species_names(len(formulas)), formulas))
        return table

    return model


def saturating_predator(rng: Generator) -> System:
    """Rosenzweig and MacArthur's model, on either side of its Hopf bifurcation. A drug may kill the prey."""
    has_input = chance(rng, 0.4)
    r = log_uniform(rng, 0.3, 2)
    K = log_uniform(rng, 2, 200)
    h = rng.uniform(0.5, 5) / K
    a = r * rng.uniform(1, 5) / K
    e = rng.uniform(0.3, 0.9)
    prey = K * rng.uniform(0.15, 0.6)
    m = e * a * prey / (1 + h * prey)
    c = r * rng.uniform(0.2, 0.8) if has_input else 0.0

    def field(parameters: Array) -> Field:
        r, K, a, h, e, m, c = parameters

        def change(u: Array, dose: float) -> Array:
            x, y = u
            eaten = a * x * y / (1 + h * x)
            return np.array([r * x * (1 - x / K) - eaten - c * dose * x, e * eaten - m * y])

        return change

    def equilibrium(parameters: Array, present: Present) -> Array:
        r, K, a, h, e, m, _ = parameters
        if present == (0,):
            return np.array([K, 0])
        x = m / (e * a - m * h)
        return np.array([x, r * (1 - x / K) * (1 + h * x) / a])

    names = ["r", "K", "a", "h", "e", "m", "c"]
    killed = f" - c*{INPUT}*x1" if has_input else ""
    formulas = [f"r*x1*(1 - x1/K) - a*x1*x2/(1 + h*x1){killed}", "e*a*x1*x2/(1 + h*x1) - m*x2"]
    model = written_out("equations", names, formulas)
    parameters = np.array([r, K, a, h, e, m, c])
    return System(
        parameters=parameters,
        start=equilibrium(parameters, (0, 1)) * rng.uniform(0.4, 1.5, 2),
        field=field,
        equilibrium=equilibrium,
        model=lambda texts: model(texts) | ({"inputs": [INPUT]} if has_input else {}),
        boundaries=[(0,)],
        names=names,
        has_input=has_input,
        cycles_if_unstable=True,
    )


def chemostat(rng: Generator) -> System:
    """Monod's nutrient and consumer. The inflow makes it no model of per-capita rates."""
    D = log_uniform(rng, 0.1, 1)
    S = log_uniform(rng, 1, 100)
    parameters = np.array([D, S, D * rng.uniform(1.8, 4), S * rng.uniform(0.1, 0.5), rng.uniform(0.2, 0.8)])

    def field(parameters: Array) -> Field:
        D, S, m, k, Y = parameters

        def change(u: Array, dose: float) -> Array:
            nutrient, cells = u
            growth = m * nutrient / (k + nutrient) * cells
            return np.array([D * (S - nutrient) - growth / Y, growth - D * cells])

        return change

    def equilibrium(parameters: Array, present: Present) -> Array:
        D, S, m, k, Y = parameters
        nutrient = S if present == (0,) else k * D / (m - D)
        return np.array([nutrient, Y * (S - nutrient)])

    names = ["D", "S", "m", "k", "Y"]
    formulas = ["D*(S - x1) - m*x1*x2/(k + x1)/Y", "m*x1*x2/(k + x1) - D*x2"]
    return System(
        parameters=parameters,
        start=np.array([S, S]) * rng.uniform([0.4, 0.02], [0.9, 0.1]),
        field=field,
        equilibrium=equilibrium,
        model=written_out("equations", names, formulas),
        boundaries=[(0,)],
        names=names,
    )


# Competition under the pressure sum_j b_ij x_j: the spec's key and formula, and the same in NumPy.
LAWS: dict[str, tuple[str, str, Callable[[Array, Array, Array], Array]]] = {
    "logistic": ("equations", "{x}*({g} - ({pressure}))", lambda u, g, pressure: u * (g - pressure)),
    "ricker": ("map", "{x}*exp({g} - ({pressure}))", lambda u, g, pressure: u * np.exp(g - pressure)),
    "leslie": ("map", "{g}*{x}/(1 + {pressure})", lambda u, g, pressure: g * u / (1 + pressure)),
}


def competitors(rng: Generator, size: int, law: str, fastest: tuple[float, float] = (0.3, 2.3)) -> System:
    """`fastest` is the range of the largest growth rate. Ricker's equilibrium is lost near 2."""
    key, template, change = LAWS[law]
    r, A, start = around_equilibrium(rng, competition_matrix(rng, size))
    pace = rng.uniform(*fastest) / r.max()
    replacement = 1 if law == "leslie" else 0  # Leslie's g is a factor, and the others' a rate
    b = -pace * A

    def split(parameters: Array) -> tuple[Array, Array]:
        return parameters[:size], parameters[size:].reshape(size, size)

    def field(parameters: Array) -> Field:
        g, b = split(parameters)
        return lambda u, dose: change(u, g, b @ u)

    def equilibrium(parameters: Array, present: Present) -> Array:
        g, b = split(parameters)
        return linear_root(g - replacement, -b, present)

    def formula(i: int) -> str:
        pressure = " + ".join(f"b{i}_{j}*x{j}" for j in numbers if b[i - 1, j - 1])
        return template.format(x=f"x{i}", g=f"g{i}", pressure=pressure)

    numbers = range(1, size + 1)
    names = [f"g{i}" for i in numbers] + [f"b{i}_{j}" for i in numbers for j in numbers]
    return System(
        parameters=np.concatenate([pace * r + replacement, b.ravel()]),
        start=start,
        field=field,
        equilibrium=equilibrium,
        model=written_out(key, names, [formula(i) for i in numbers]),
        boundaries=all_but_one(size),
        names=names,
        is_map=key == "map",
    )


def equations(rng: Generator, size: int) -> System:
    if size == 2:
        return pick(rng, [saturating_predator, saturating_predator, chemostat])(rng)
    return competitors(rng, min(size, LARGEST), "logistic")


def difference_equations(rng: Generator, size: int) -> System:
    return competitors(rng, min(size, LARGEST), pick(rng, ["leslie", "ricker"]))


def chaotic(rng: Generator, size: int) -> System:
    """Ricker's pair, at rates where it is mostly chaotic."""
    return competitors(rng, 2, "ricker", fastest=(2.8, 3.4))


FORMULAS: dict[str, Callable[[Generator, int], System]] = {
    "equations": equations,
    "map": difference_equations,
    "chaotic": chaotic,
}
