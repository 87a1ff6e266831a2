"""Linear regressions of Lotka-Volterra coefficients, pooled over subjects, with inputs and a ridge."""

from dataclasses import replace

import numpy as np
from numpy.random import Generator

from benchmarks.calibration.basics import Array, Keys, chance, log_uniform, pick, require
from benchmarks.calibration.checks.equilibria import exchange
from benchmarks.calibration.checks.uncertainties import uncertainties
from benchmarks.calibration.communities import coefficient_table
from benchmarks.calibration.fitters import Fit, scipy_linear
from benchmarks.calibration.printing import printed
from benchmarks.calibration.results import Numbers, Statement
from benchmarks.calibration.study import Inputs, Study

METHODS = ["integral", "log-integral", "log-difference", "forward-difference"]
ROWS_PER_COEFFICIENT = 3
SPARSE_RIDGE = 0.03  # a sparse regression's ridge is weak, or it would drop every term
WELL_CLEAR = 2.5  # standard errors; the `signs` check asks for 2


def equations(study: Study, cells: Array, method: str, species: int) -> tuple[Array, Array]:
    """One species' design matrix, with columns [1 u v], and its targets. No interval spans two subjects."""
    data = study.data
    first = np.flatnonzero(data.subjects[:-1] == data.subjects[1:])
    first = first[: len(first) - data.test_rows]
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


def columns_of(study: Study) -> list[str]:
    """The matrix that each column of a design belongs to."""
    system = study.system
    columns = ["r"] + ["A"] * system.size + ["B"] * system.has_input
    require(system.coefficients and study.data.training_rows >= ROWS_PER_COEFFICIENT * len(columns))
    return columns


def penalised(design: Array, targets: Array, penalties: Array) -> Array:
    """The coefficients that minimise |Xb - y|^2 + sum(penalties b^2)."""
    scales = np.linalg.norm(design, axis=0)
    stacked = np.vstack([design, np.diag(np.sqrt(penalties))])
    return np.linalg.lstsq(stacked / scales, np.append(targets, np.zeros(len(penalties))))[0] / scales


def fit_equation(study: Study, inputs: Inputs, keys: Keys, species: int) -> Array:
    """One row of [r A B]. Coefficients below any threshold are dropped and the rest refitted, repeatedly."""
    design, targets = equations(study, inputs.cells, keys["method"], species)
    stated = np.array([keys.get("ridge", {}).get(column, 0.0) for column in columns_of(study)])
    penalties = inputs.practice.penalties(design, stated)

    def on(kept: Array, penalties: Array) -> Array:
        require(kept.any())
        row = np.zeros(len(kept))
        row[kept] = penalised(design[:, kept], targets, penalties[kept])
        return row

    kept = np.full(len(stated), True)
    row = on(kept, penalties)
    if "threshold" not in keys:
        return row
    while (abs(row[kept]) < keys["threshold"]).any():
        kept = abs(row) >= keys["threshold"]
        row = on(kept, penalties)
    return row if inputs.practice.last_fit_has_ridge else on(kept, 0 * penalties)


def fit(study: Study, inputs: Inputs, keys: Keys) -> Array:
    """[r A B], with a row for each species."""
    return np.array([fit_equation(study, inputs, keys, i) for i in study.system.everyone])


def ordinary_fit(study: Study, inputs: Inputs, method: str, species: int) -> Fit:
    return scipy_linear(*equations(study, inputs.cells, method, species))


def flattened(matrix: Array) -> Array:
    """[r A B] in the order of a printed model: r, then A by rows, then B."""
    size = len(matrix)
    return np.concatenate([matrix[:, 0], matrix[:, 1 : size + 1].ravel(), matrix[:, size + 1 :].ravel()])


def draw_ridge(rng: Generator, study: Study, strength: float = 1) -> Keys:
    """Penalties that shrink the coefficients visibly, whatever the units."""
    sizes = {"r": 1.0, "A": float((study.data.cells**2).mean()), "B": 1.0}
    names = dict.fromkeys(columns_of(study))
    return {name: float(printed(strength * sizes[name] * log_uniform(rng, 0.01, 3), 2)) for name in names}


def draw_method(rng: Generator, study: Study) -> Keys:
    methods = ["log-difference"] * 3 + METHODS if study.data.is_pooled else METHODS
    return {"data": "d", "method": pick(rng, methods)} | study.author.detailed(rows="train", ridge={})


def regression(rng: Generator, study: Study) -> Numbers:
    size = study.system.size
    keys = draw_method(rng, study)
    if study.data.is_pooled and chance(rng, 0.7):
        keys["ridge"] = draw_ridge(rng, study)
        keys |= study.author.detailed(scaling="none")
    coefficients = fit(study, study.truth, keys)

    # Each coefficient's place among the printed numbers, laid out as [r A B].
    places = np.argsort(flattened(np.arange(coefficients.size).reshape(size, -1))).reshape(size, -1)
    matrix = slice(1, size + 1)
    transposed = places.copy()
    transposed[:, matrix] = places[:, matrix].T
    order = exchange(rng, size)
    swapped = places[order]
    swapped[:, matrix] = swapped[:, matrix][:, order]
    return Numbers(
        compute=lambda inputs: flattened(fit(study, inputs, keys)),
        keys=lambda texts: keys | {"model": coefficient_table(texts, size)},
        uses=["cells"],
        signed=range(coefficients.size),
        swapped=list(flattened(swapped)),
        transposed=list(flattened(transposed)),
    )


def threshold(rng: Generator, study: Study) -> Numbers:
    """A sparse regression. Its numbers are the coefficients that are not dropped."""
    keys = draw_method(rng, study) | {"check": "regression"} | study.author.detailed(scaling="none")
    if chance(rng, 0.7):
        keys["ridge"] = draw_ridge(rng, study, SPARSE_RIDGE)
        keys |= study.author.detailed(last_fit="penalised")
    sizes = np.sort(abs(flattened(fit(study, study.truth, keys))))
    dropped = int(rng.integers(1, len(sizes) // 2))
    keys["threshold"] = float(printed(np.sqrt(sizes[dropped - 1] * sizes[dropped]), 2))
    is_kept = flattened(fit(study, study.truth, keys)) != 0

    def compute(inputs: Inputs) -> Array:
        coefficients = flattened(fit(study, inputs, keys))
        require(np.array_equal(coefficients != 0, is_kept))
        return coefficients[is_kept]

    def claim(texts: list[str]) -> Keys:
        remaining = iter(texts)
        entries = [next(remaining) if kept else "0" for kept in is_kept]
        return keys | {"model": coefficient_table(entries, study.system.size)}

    return Numbers(compute, claim, uses=["cells"], signed=range(is_kept.sum()))


def regression_uncertainty(rng: Generator, study: Study) -> Numbers:
    """The standard errors or the p-values of one species' equation."""
    system = study.system
    species = int(rng.integers(system.size))
    name = system.species[species]
    keys = draw_method(rng, study) | {"check": "regression", "series": name}
    keys |= study.author.detailed(variance="by-series")
    keys["model"] = coefficient_table(
        study.print_results(flattened(fit(study, study.truth, keys))), system.size
    )
    labels = [f"r[{name}]", *(f"A[{name},{other}]" for other in system.species)]
    numbers = uncertainties(
        rng, study, lambda inputs: ordinary_fit(study, inputs, keys["method"], species), labels, keys
    )
    return replace(numbers, uses=["cells"])


def signs(rng: Generator, study: Study) -> Statement:
    """True if every sign of a log-integral regression is well clear. The false one reverses the clearest."""
    system = study.system
    require(system.size <= 3 and not study.data.test_rows)
    coefficients = flattened(fit(study, study.truth, {"method": "log-integral"}))

    def scores(inputs: Inputs) -> Array:
        fits = [ordinary_fit(study, inputs, "log-integral", i) for i in system.everyone]
        return flattened(np.array([abs(one.estimates) / one.errors for one in fits]))

    def claim(coefficients: Array) -> Keys:
        return {"data": "d", "model": coefficient_table(study.print_results(coefficients), system.size)}

    is_clear = scores(study.truth) > WELL_CLEAR
    clearest = scores(study.truth).argmax()
    one_reversed = np.where(np.arange(len(coefficients)) == clearest, -coefficients, coefficients)
    return Statement(
        true=claim(coefficients) if is_clear.all() else None,
        false=claim(one_reversed) if is_clear[clearest] else None,
        margins=lambda inputs: scores(inputs)[[clearest]] - WELL_CLEAR,
        uses=["cells"],
    )
