"""Numbers that describe an equilibrium: its place, eigenvalues and modes, and an invader's rate there."""

from collections.abc import Callable
from decimal import Decimal

import numpy as np
from numpy.random import Generator
from scipy.optimize import linear_sum_assignment

from benchmarks.calibration.basics import Array, Keys, chance, pick, require
from benchmarks.calibration.printing import printed
from benchmarks.calibration.results import Numbers
from benchmarks.calibration.study import Inputs, Study
from benchmarks.calibration.system import Present, System

NEGLIGIBLE = 1e-9  # a part of an eigenvalue below this share of its modulus is zero


def draw_boundary(rng: Generator, system: System) -> Present:
    require(system.boundaries)
    present = pick(rng, system.boundaries)
    require((system.equilibrium(system.parameters, present)[list(present)] > 0).all())
    require(np.isfinite(system.equilibrium(system.parameters, present)).all())
    return present


def locate(system: System, present: Present) -> Keys:
    """The keys that pick this equilibrium."""
    if system.coefficients is None:
        return {"near": [float(printed(x, 2)) for x in system.equilibrium(system.parameters, present)]}
    return {} if present == system.everyone else {"present": [system.species[i] for i in present]}


def exchange(rng: Generator, count: int) -> list[int]:
    """An order in which two of so many items have changed places."""
    if count < 2:
        return []
    order = list(range(count))
    i, j = rng.choice(count, 2, replace=False)
    order[i], order[j] = order[j], order[i]
    return order


def with_rescaled_root(system: System, function: Callable[[Array], Array]) -> dict[str, Callable[[], Array]]:
    """The mistake of applying a function to the root divided by its sum."""
    root = system.equilibrium(system.parameters, system.everyone)
    return {"rescaled-root": lambda: function(root / root.sum())} if system.coefficients else {}


def equilibrium(rng: Generator, study: Study) -> Numbers:
    system = study.system
    present = draw_boundary(rng, system) if chance(rng, 0.15) else system.everyone

    def keys(texts: list[str]) -> Keys:
        entries = dict(zip(present, texts))
        point = {"printed": [entries.get(i, 0) for i in system.everyone]}
        return point | (locate(system, present) if system.coefficients else {})

    return Numbers(
        compute=lambda inputs: system.equilibrium(inputs.parameters, present)[list(present)],
        keys=keys,
        swapped=exchange(rng, len(present)),
        miscomputed=with_rescaled_root(system, lambda state: state) if present == system.everyone else {},
    )


def eigenvalues(rng: Generator, study: Study) -> Numbers:
    """The numbers are the real parts that are not zero, then the imaginary parts, a pair counting once."""
    system = study.system
    true = np.linalg.eigvals(system.jacobian_at_rest(system.parameters, system.everyone))
    true = true[np.argsort(true.real)]
    listed = np.flatnonzero(true.imag >= 0)
    real = [k for k in listed if abs(true[k].real) > NEGLIGIBLE * abs(true[k])]
    imaginary = [k for k in listed if true[k].imag > 0]

    def matched(jacobian: Array) -> Array:
        spectrum = np.linalg.eigvals(jacobian)
        _, order = linear_sum_assignment(abs(true[:, None] - spectrum) ** 2)
        return spectrum[order]

    def parts(spectrum: Array) -> Array:
        return np.concatenate([spectrum[real].real, abs(spectrum[imaginary].imag)])

    def compute(inputs: Inputs) -> Array:
        return parts(matched(system.jacobian_at_rest(inputs.parameters, system.everyone)))

    def mistaken(jacobian: Array) -> Array:
        """Another matrix's eigenvalues, if they can be written in the same form as the true ones."""
        spectrum = matched(jacobian)
        require((np.sign(spectrum.imag) == np.sign(true.imag)).all() and len(real) == len(listed))
        return parts(spectrum)

    def keys(texts: list[str]) -> Keys:
        entries = dict(zip(real, texts))
        for k, text in zip(imaginary, texts[len(real) :]):
            zero = format(Decimal(0).quantize(Decimal(text)), "f")
            entries[k] = f"{entries.get(k, zero)}±{text}i"
        return {"printed": [entries[k] for k in listed]} | locate(system, system.everyone)

    return Numbers(
        compute=compute,
        keys=keys,
        signed=range(len(real)),
        unordered=[range(len(real)), range(len(real), len(real) + len(imaginary))],
        miscomputed=with_rescaled_root(system, lambda u: mistaken(system.jacobian(system.parameters, u))),
        from_parameters=lambda parameters: mistaken(system.jacobian_at_rest(parameters, system.everyone)),
    )


def jacobian(rng: Generator, study: Study) -> Numbers:
    """An entry of the Jacobian at the interior equilibrium, its trace and its determinant."""
    system = study.system
    i, j = rng.integers(system.size, size=2)
    entry = f"jacobian({system.species[i]!r}, {system.species[j]!r})"
    keys = {"check": "value", "expression": [entry, "trace()", "determinant()"]}
    require(study.kind != "neutral")  # its trace is zero

    def compute(inputs: Inputs) -> Array:
        J = system.jacobian_at_rest(inputs.parameters, system.everyone)
        require(abs(J[i, j]) > NEGLIGIBLE * abs(J[i]).max())
        return np.array([J[i, j], np.trace(J), np.linalg.det(J)])

    place = locate(system, system.everyone)
    return Numbers(compute, keys=lambda texts: keys | place | {"printed": texts}, signed=range(3))


def invasion(rng: Generator, study: Study) -> Numbers:
    """A rare species' growth rate, or factor, is its own entry of the Jacobian."""
    system = study.system
    present = draw_boundary(rng, system)
    [invader] = set(system.everyone) - set(present)
    place = locate(system, present) | {"invader": system.species[invader]}
    if system.is_map:
        place |= study.author.detailed(growth="factor")

    def compute(inputs: Inputs) -> Array:
        growth = system.jacobian_at_rest(inputs.parameters, present)[invader, [invader]]
        return np.log(growth) if system.is_map and inputs.practice.invasion_as_logarithm else growth

    return Numbers(
        compute=compute,
        keys=lambda texts: place | {"printed": texts[0]},
        signed=[] if system.is_map else [0],
    )


def amplitudes(rng: Generator, study: Study) -> Numbers:
    system = study.system
    require(system.coefficients and system.size <= 4)

    def compute(inputs: Inputs) -> Array:
        root = system.equilibrium(inputs.parameters, system.everyone)
        rates, modes = np.linalg.eig(system.jacobian(inputs.parameters, root))
        require(np.isreal(rates).all())
        return abs(np.linalg.solve(modes[:, np.argsort(rates)], inputs.start - root))

    keys = study.author.detailed(eigenvectors="unit")
    return Numbers(compute, keys=lambda texts: keys | {"printed": texts}, uses=["parameters", "start"])
