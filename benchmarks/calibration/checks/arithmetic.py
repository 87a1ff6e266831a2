"""Values of expressions, comparisons, and Runge-Kutta tableaux."""

from collections.abc import Callable
from fractions import Fraction

import numpy as np
from numpy.random import Generator

from benchmarks.calibration.basics import Array, Keys, pick, require
from benchmarks.calibration.results import Numbers, Statement
from benchmarks.calibration.study import Study
from benchmarks.calibration.system import System

Expression = tuple[str, Callable[[Array], float]]  # as a spec writes it, and as a function of the parameters


def of_coefficients(rng: Generator, system: System) -> list[Expression]:
    coefficients = system.coefficients
    if coefficients is None:
        return []
    i, j = rng.choice(system.size, 2, replace=False)
    x, y = (repr(system.species[k]) for k in (i, j))

    def r(parameters: Array) -> Array:
        return coefficients(parameters)[0]

    def A(parameters: Array) -> Array:
        return coefficients(parameters)[1]

    return [
        (f"root({x})", lambda p: system.equilibrium(p, system.everyone)[i]),
        (f"log(2) / abs(r({x}))", lambda p: np.log(2) / abs(r(p)[i])),
        (f"-r({x}) / A({x}, {x})", lambda p: -r(p)[i] / A(p)[i, i]),
        (f"A({x}, {y}) / A({x}, {x})", lambda p: A(p)[i, j] / A(p)[i, i]),
        (
            f"A({x}, {x}) * A({y}, {y}) - A({x}, {y}) * A({y}, {x})",
            lambda p: A(p)[i, i] * A(p)[j, j] - A(p)[i, j] * A(p)[j, i],
        ),
    ]


def of_parameters(rng: Generator, system: System) -> list[Expression]:
    if not system.names:
        return []
    i, j, k = rng.choice(np.flatnonzero(system.parameters), 3, replace=False)
    a, b, c = (system.names[index] for index in (i, j, k))
    return [
        (f"{a} * {b} / {c}", lambda p: p[i] * p[j] / p[k]),
        (f"{a} / ({a} + {b})", lambda p: p[i] / (p[i] + p[j])),
        (f"sqrt(abs({a} * {b}))", lambda p: np.sqrt(abs(p[i] * p[j]))),
    ]


def draw_expression(rng: Generator, system: System) -> Expression:
    text, function = pick(rng, of_coefficients(rng, system) + of_parameters(rng, system))
    require(np.isfinite(function(system.parameters)) and function(system.parameters))
    return text, function


def value(rng: Generator, study: Study) -> Numbers:
    text, function = draw_expression(rng, study.system)
    return Numbers(
        compute=lambda inputs: np.array([function(inputs.parameters)]),
        keys=lambda texts: {"expression": text, "printed": texts[0]},
        signed=[0],
    )


def relation(rng: Generator, study: Study) -> Statement:
    """An expression is above or below a round number, which is 3% to 100% away."""
    text, function = draw_expression(rng, study.system)
    actual = function(study.system.parameters)
    threshold = float(f"{actual * rng.uniform(1.03, 2) ** pick(rng, [-1, 1]):.2g}")
    require(not np.isclose(actual, threshold, atol=0))
    above, below = ({"holds": f"{text} {sign} {threshold}"} for sign in "><")
    return Statement(
        true=above if actual > threshold else below,
        false=below if actual > threshold else above,
        margins=lambda inputs: np.array([function(inputs.parameters) - threshold]),
    )


def tableau(rng: Generator, study: Study) -> Statement:
    """A method of order 2, 3 or 4. The false one has weight moved to its second stage, and so has order 1."""
    node = Fraction(int(rng.integers(1, 7)), 6)
    a, b = pick(
        rng,
        [
            ([[str(node)]], [str(1 - 1 / (2 * node)), str(1 / (2 * node))]),
            ([["1/2"], ["-1", "2"]], ["1/6", "2/3", "1/6"]),
            ([["1/3"], ["0", "2/3"]], ["1/4", "0", "3/4"]),
            ([["1/2"], ["0", "1/2"], ["0", "0", "1"]], ["1/6", "1/3", "1/3", "1/6"]),
            ([["1/3"], ["-1/3", "1"], ["1", "-1", "1"]], ["1/8", "3/8", "3/8", "1/8"]),
        ],
    )
    nodes = ["0", *(str(sum(map(Fraction, row))) for row in a)]
    true: Keys = {"c": nodes, "a": a, "b": b, "order": len(b), "model": None}
    moved = Fraction(1, int(rng.integers(6, 60)))
    wrong_weights = [str(Fraction(b[0]) - moved), str(Fraction(b[1]) + moved), *b[2:]]
    return Statement(true, true | {"b": wrong_weights}, margins=lambda _: np.ones(1))
