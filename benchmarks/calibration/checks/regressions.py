"""Linear regressions of Lotka-Volterra coefficients, pooled over subjects, with inputs and a ridge."""

import numpy as np
from numpy.random import Generator

from benchmarks.calibration.basics import Array, Keys, chance, log_uniform, pick, require
from benchmarks.calibration.checks.equilibria import exchange
from benchmarks.calibration.communities import coefficient_table
from benchmarks.calibration.printing import printed
from benchmarks.calibration.results import Numbers, Statement
from benchmarks.calibration.study import Inputs, Study

METHODS = ["integral", "log-integral", "log-difference", "forward-difference"]
ROWS_PER_COEFFICIENT = 3
WELL_CLEAR = 2.5  # standard errors; the `signs` check asks for 2


def equations(study: Study, cells: Array, method: str, species: int) -> tuple[Array, Array]:
    """One species' design matrix, with columns [1 u v], and its targets. No interval spans two subjects."""
    data = study.data
    first = np.flatnonzero(data.subjects[:-1] == data.subjects[1:])
    gaps = data.times[first + 1] - data.times[first]
    doses = [data.doses[first]] if study.system.has_input else []
    before = np.column_stack([np.ones(len(first)), cells[first], *doses])
    after = np.column_stack([np.ones(len(first)), cells[first + 1], *doses])
    old, new = cells[first, species], cells[first + 1, species]
    if method == "integral":
        return gaps[:, None] * (old[:, None] * before + new[:, None] * after) / 2, new - old
    if method == "log-integral":
        return gaps[:, None] * (before + after) / 2, np.log(new / old)
    if method == "log-difference":
        return before, np.log(new / old) / gaps
    return old[:, None] * before, (new - old) / gaps


def least_squares(design: Array, targets: Array, penalties: Array) -> tuple[Array, Array]:
    """The coefficients that minimise |Xb - y|^2 + sum(penalties b^2), and their ordinary standard errors."""
    scales = np.linalg.norm(design, axis=0)
    inverse = np.linalg.pinv(np.vstack([design, np.diag(np.sqrt(penalties))]) / scales)[:, : len(targets)]
    coefficients = inverse @ targets / scales
    variance = ((design @ coefficients - targets) ** 2).sum() / (len(targets) - len(coefficients))
    return coefficients, np.sqrt(variance * (inverse**2).sum(axis=1)) / scales


def fit(study: Study, cells: Array, method: str, ridge: Keys) -> tuple[Array, Array]:
    """[r A B], with a row for each species, and its standard errors."""
    system = study.system
    columns = ["r"] + ["A"] * system.size + ["B"] * system.has_input
    require(len(cells) >= ROWS_PER_COEFFICIENT * len(columns))
    penalties = np.array([ridge.get(column, 0.0) for column in columns])
    rows = [least_squares(*equations(study, cells, method, i), penalties) for i in system.everyone]
    coefficients, errors = zip(*rows)
    return np.array(coefficients), np.array(errors)


def flattened(matrix: Array) -> Array:
    """[r A B] in the order of a printed model: r, then A by rows, then B."""
    size = len(matrix)
    return np.concatenate([matrix[:, 0], matrix[:, 1 : size + 1].ravel(), matrix[:, size + 1 :].ravel()])


def draw_ridge(rng: Generator, study: Study) -> Keys:
    """Penalties that shrink the coefficients visibly, whatever the units."""
    sizes = {"r": 1.0, "A": float((study.data.cells**2).mean()), "B": 1.0}
    return {name: float(printed(size * log_uniform(rng, 0.01, 3), 2)) for name, size in sizes.items()}


def regression(rng: Generator, study: Study) -> Numbers:
    system = study.system
    size = system.size
    require(system.coefficients)
    method = pick(rng, ["log-difference"] * 3 + METHODS if study.data.is_pooled else METHODS)
    ridge = draw_ridge(rng, study) if study.data.is_pooled and chance(rng, 0.7) else {}
    keys: Keys = {"data": "d", "method": method} | ({"ridge": ridge} if ridge else {})
    coefficients, _ = fit(study, study.data.cells, method, ridge)

    if not ridge and chance(rng, 0.2):
        species = int(rng.integers(size))
        keys["series"] = system.species[species]
        keys["model"] = coefficient_table(study.print_results(flattened(coefficients)), size)
        return Numbers(
            compute=lambda inputs: fit(study, inputs.cells, method, ridge)[1][species],
            keys=lambda texts: keys | {"standard_errors": texts},
            uses=["cells"],
        )

    # Each coefficient's place among the printed numbers, laid out as [r A B].
    places = np.argsort(flattened(np.arange(coefficients.size).reshape(size, -1))).reshape(size, -1)
    matrix = slice(1, size + 1)
    transposed = places.copy()
    transposed[:, matrix] = places[:, matrix].T
    order = exchange(rng, size)
    swapped = places[order]
    swapped[:, matrix] = swapped[:, matrix][:, order]
    return Numbers(
        compute=lambda inputs: flattened(fit(study, inputs.cells, method, ridge)[0]),
        keys=lambda texts: keys | {"model": coefficient_table(texts, size)},
        uses=["cells"],
        signed=range(coefficients.size),
        swapped=list(flattened(swapped)),
        transposed=list(flattened(transposed)),
    )


def signs(rng: Generator, study: Study) -> Statement:
    """True if every sign of a log-integral regression is well clear. The false one reverses the clearest."""
    system = study.system
    require(system.coefficients and system.size <= 3)

    def scores(inputs: Inputs) -> Array:
        coefficients, errors = fit(study, inputs.cells, "log-integral", {})
        return flattened(abs(coefficients) / errors)

    def claim(coefficients: Array) -> Keys:
        return {"data": "d", "model": coefficient_table(study.print_results(coefficients), system.size)}

    coefficients = flattened(fit(study, study.data.cells, "log-integral", {})[0])
    is_clear = scores(study.truth) > WELL_CLEAR
    clearest = scores(study.truth).argmax()
    one_reversed = np.where(np.arange(len(coefficients)) == clearest, -coefficients, coefficients)
    return Statement(
        true=claim(coefficients) if is_clear.all() else None,
        false=claim(one_reversed) if is_clear[clearest] else None,
        margins=lambda inputs: scores(inputs)[[clearest]] - WELL_CLEAR,
        uses=["cells"],
    )
