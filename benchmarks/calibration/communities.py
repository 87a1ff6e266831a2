"""The seven kinds of Lotka-Volterra system, du_i/dt = u_i (r_i + sum_j A_ij u_j + B_i v)."""

from collections.abc import Callable, Sequence
from dataclasses import replace

import numpy as np
from numpy.random import Generator

from benchmarks.calibration.basics import Array, Keys, chance, log_uniform, pick
from benchmarks.calibration.system import INPUT, Field, System, all_but_one, linear_root

DENSE_UP_TO = 5  # larger communities have exact zeros
LINKS = 4  # how many others a species in a larger community meets, on average


def competition_matrix(rng: Generator, size: int) -> Array:
    """Mostly weak competition, which is stable. Some small communities compete enough to be unstable."""
    rivals = min(size - 1, LINKS)
    fierce = size <= 3 and chance(rng, 0.25)
    weakest, strongest = (1.2, 2.2) if fierce else (0.05, 0.8 / np.sqrt(rivals))
    A = -rng.uniform(weakest, strongest, (size, size))
    if size > DENSE_UP_TO:
        A[rng.random((size, size)) > LINKS / size] = 0
    np.fill_diagonal(A, -rng.uniform(0.7, 1.3, size))
    return A


def food_web_matrix(rng: Generator, size: int) -> Array:
    """Prey first, then predators, each with a favourite prey. Nothing limits itself."""
    predators = size // 2
    prey = size - predators
    attack = rng.uniform(0.1 / predators, 0.5 / predators, (prey, predators))
    np.fill_diagonal(attack, rng.uniform(0.6, 1.6, predators))
    A = np.zeros((size, size))
    A[:prey, prey:] = -attack
    A[prey:, :prey] = rng.uniform(0.3, 0.9, (predators, 1)) * attack.T
    return A


def around_equilibrium(rng: Generator, A: Array, units: Array | None = None) -> tuple[Array, Array, Array]:
    """r, A and a start, with a positive equilibrium, in some units of time and of abundance."""
    size = len(A)
    if units is None:
        units = np.full(size, pick(rng, [0.3, 1.0, 1.0, 10.0, 200.0]))
    equilibrium = units * rng.uniform(0.5, 2, size)
    A = log_uniform(rng, 0.1, 1.5) * A / units
    start = equilibrium * np.exp(rng.uniform(-1.5, 0.4, size))
    return -A @ equilibrium, A, start


def transposition(size: int, before: int, after: int = 0) -> Array:
    """The order that transposes a square matrix, stored between so many other parameters."""
    order = np.arange(before + size * size + after)
    matrix = slice(before, before + size * size)
    order[matrix] = order[matrix].reshape(size, size).T.ravel()
    return order


def coefficient_table(texts: Sequence[str], size: int) -> Keys:
    """A spec's model from printed r, then A by rows, then B if there is an input."""
    rows = [list(texts[first : first + size]) for first in range(0, len(texts), size)]
    table: Keys = {"r": rows[0], "A": rows[1 : size + 1]}
    if len(rows) > size + 1:
        table["B"] = [[text] for text in rows[-1]]
        table["inputs"] = [INPUT]
    return table


def community(r: Array, A: Array, start: Array, B: Sequence[float] = ()) -> System:
    size = len(r)
    matrix_end = size + size * size

    def coefficients(parameters: Array) -> tuple[Array, Array]:
        return parameters[:size], parameters[size:matrix_end].reshape(size, size)

    def field(parameters: Array) -> Field:
        r, A = coefficients(parameters)
        if not B:
            return lambda u, dose: u * (r + A @ u)
        return lambda u, dose: u * (r + A @ u + parameters[matrix_end:] * dose)

    return System(
        parameters=np.concatenate([r, A.ravel(), B]),
        start=start,
        field=field,
        equilibrium=lambda parameters, present: linear_root(*coefficients(parameters), present),
        model=lambda texts: coefficient_table(texts, size),
        boundaries=all_but_one(size),
        coefficients=coefficients,
        transposition=transposition(size, before=size, after=len(B)),
        has_input=bool(B),
    )


def competition(rng: Generator, size: int) -> System:
    return community(*around_equilibrium(rng, competition_matrix(rng, size)))


def predator_prey(rng: Generator, size: int) -> System:
    A = food_web_matrix(rng, size)
    crowding = rng.uniform(0.05, 0.6, size)
    if chance(rng, 0.5):
        crowding[size - size // 2 :] = 0  # only the prey limit themselves
    return community(*around_equilibrium(rng, A - np.diag(crowding)))


def neutral(rng: Generator, size: int) -> System:
    """Volterra's conservative webs, in which every eigenvalue is imaginary. They need an even size."""
    system = community(*around_equilibrium(rng, food_web_matrix(rng, size + size % 2)))
    return replace(system, boundaries=[])


def near_singular(rng: Generator, size: int) -> System:
    """Two species feel the community alike, to within 1% to 20%."""
    A = competition_matrix(rng, size)
    A[0, 1] = A[0, 0] * rng.uniform(0.7, 1.3)
    A[1] = A[0] * rng.uniform(0.7, 1.3)
    A[1, 1] *= 1 + log_uniform(rng, 0.01, 0.2)
    return community(*around_equilibrium(rng, A))


def stiff(rng: Generator, size: int) -> System:
    """One species is 100 to 10,000 times as fast as the others."""
    A = competition_matrix(rng, size)
    A[rng.integers(size)] *= log_uniform(rng, 1e2, 1e4)
    return community(*around_equilibrium(rng, A))


def mixed_units(rng: Generator, size: int) -> System:
    units = 10 ** rng.uniform(-2, 7, size)
    return community(*around_equilibrium(rng, competition_matrix(rng, size), units))


def treated(rng: Generator, size: int) -> System:
    """Competitors under a drug, which harms most of them."""
    r, A, start = around_equilibrium(rng, competition_matrix(rng, size))
    return community(r, A, start, B=list(r * rng.uniform(-1.2, 0.3, size)))


def carrying_capacities(rng: Generator, size: int) -> System:
    """du_i/dt = r_i u_i (1 - sum_j a_ij u_j / K_i), where a_ii is 1. It prints r, K and the other a_ij."""
    r, A, start = around_equilibrium(rng, competition_matrix(rng, size))
    K = -r / np.diag(A)
    alpha = A / np.diag(A)[:, None] - np.eye(size)
    numbers = range(1, size + 1)
    names = [f"{letter}{i}" for letter in "rK" for i in numbers]
    names += [f"a{i}_{j}" for i in numbers for j in numbers]

    def coefficients(parameters: Array) -> tuple[Array, Array]:
        r, K = parameters[: 2 * size].reshape(2, size)
        alpha = parameters[2 * size :].reshape(size, size) + np.eye(size)
        return r, -(r / K)[:, None] * alpha

    def field(parameters: Array) -> Field:
        r, A = coefficients(parameters)
        return lambda u, dose: u * (r + A @ u)

    def entry(i: int, j: int) -> str | int:
        if i == j:
            return f"r{i} / K{i}"
        return f"r{i} * a{i}_{j} / K{i}" if alpha[i - 1, j - 1] else 0

    def model(texts: Sequence[str]) -> Keys:
        return {
            "parameters": {name: text for name, text in zip(names, texts) if float(text)},
            "sign": "r - Au",
            "r": names[:size],
            "A": [[entry(i, j) for j in numbers] for i in numbers],
        }

    return System(
        parameters=np.concatenate([r, K, alpha.ravel()]),
        start=start,
        field=field,
        equilibrium=lambda parameters, present: linear_root(*coefficients(parameters), present),
        model=model,
        boundaries=all_but_one(size),
        names=names,
        coefficients=coefficients,
        transposition=transposition(size, before=2 * size),
    )


COMMUNITIES: dict[str, Callable[[Generator, int], System]] = {
    "competition": competition,
    "predator-prey": predator_prey,
    "neutral": neutral,
    "near-singular": near_singular,
    "stiff": stiff,
    "mixed-units": mixed_units,
    "r-K-alpha": carrying_capacities,
    "pooled": treated,
}
