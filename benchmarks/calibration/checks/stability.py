"""Statements about stability: of one equilibrium, from every start, and of them all."""

from itertools import combinations

import numpy as np
from numpy.random import Generator

from benchmarks.calibration.basics import Array, Unsuitable, chance, pick, require
from benchmarks.calibration.checks.equilibria import draw_boundary, locate
from benchmarks.calibration.results import Statement
from benchmarks.calibration.study import Inputs, Study

MOST_ENUMERATED = 5  # species
MOST_ATTRACTED = 10  # the audit's documented limit


def stability(rng: Generator, study: Study) -> Statement:
    system = study.system
    present = draw_boundary(rng, system) if chance(rng, 0.3) else system.everyone
    place = locate(system, present)
    judged = list(system.everyone)
    if present != system.everyone:
        place["among"] = pick(rng, ["all", "present"])
        judged = list(present) if place["among"] == "present" else judged

    def jacobian(inputs: Inputs) -> Array:
        return system.jacobian_at_rest(inputs.parameters, present)[np.ix_(judged, judged)]

    def exponent(inputs: Inputs) -> Array:
        return np.array([system.leading_exponent(jacobian(inputs))])

    def discriminant(inputs: Inputs) -> Array:
        J = jacobian(inputs)
        return np.array([np.trace(J) ** 2 - 4 * np.linalg.det(J)])

    if study.kind == "neutral":
        # Rounding breaks the symmetry that keeps a larger web neutral, so only a pair is surely no sink.
        false = {"kind": "saddle"} if system.size == 2 else None
        return Statement({"kind": pick(rng, ["centre", "neutrally stable"])}, false, discriminant)
    require(abs(exponent(study.truth)) > 1e-9)
    word, opposite = ("stable", "unstable") if exponent(study.truth) < 0 else ("unstable", "stable")
    if system.cycles_if_unstable and present == system.everyone and chance(rng, 0.4):
        cycle, rest = (place | {"kind": kind} for kind in ("limit cycle", "stable"))
        return Statement(rest, cycle, exponent) if word == "stable" else Statement(cycle, rest, exponent)
    if len(judged) != 2 or system.is_map or chance(rng, 0.4):
        return Statement(place | {"kind": word}, place | {"kind": opposite}, exponent)
    if np.linalg.det(jacobian(study.truth)) < 0:
        return Statement(place | {"kind": "saddle"}, place | {"kind": "stable node"}, exponent)
    shape, other = ("node", "focus") if discriminant(study.truth) > 0 else ("focus", "node")
    return Statement(place | {"kind": f"{word} {shape}"}, place | {"kind": f"{word} {other}"}, discriminant)


def is_diagonally_stable(A: Array) -> bool:
    """Sufficient conditions for Volterra's Lyapunov function, under which every positive start converges."""
    if not (np.diag(A) < 0).all():
        return False
    if len(A) == 2:
        return bool(np.linalg.det(A) > 0)
    dominance = abs(A / np.diag(A)[:, None]) - np.eye(len(A))
    return bool(abs(np.linalg.eigvals(dominance)).max() < 1)


def attractor(rng: Generator, study: Study) -> Statement:
    """It is true where a Lyapunov function shows it, and false where the equilibrium is unstable."""
    system = study.system
    if system.coefficients is None or system.size > MOST_ATTRACTED or study.kind == "neutral":
        raise Unsuitable

    def exponent(inputs: Inputs) -> Array:
        return np.array(
            [system.leading_exponent(system.jacobian_at_rest(inputs.parameters, system.everyone))]
        )

    _, A = system.coefficients(system.parameters)
    return Statement(
        true={} if is_diagonally_stable(A) else None,
        false={} if exponent(study.truth) > 0 else None,
        margins=exponent,
    )


def stable_states(rng: Generator, study: Study) -> Statement:
    """How many of the non-negative equilibria are stable against all species."""
    system = study.system
    if system.coefficients is None or system.size > MOST_ENUMERATED:
        raise Unsuitable
    require(np.diag(system.coefficients(system.parameters)[1]).all())
    faces = [face for count in range(system.size + 1) for face in combinations(system.everyone, count)]

    def rarest(parameters: Array, face: tuple[int, ...]) -> float:
        return float(min(system.equilibrium(parameters, face)[list(face)], default=1))

    feasible = [face for face in faces if rarest(system.parameters, face) > 0]

    def exponents(parameters: Array) -> list[float]:
        return [system.leading_exponent(system.jacobian_at_rest(parameters, face)) for face in feasible]

    def margins(inputs: Inputs) -> Array:
        return np.array([rarest(inputs.parameters, face) for face in faces] + exponents(inputs.parameters))

    require(abs(margins(study.truth)).min() > 1e-12)
    count = sum(exponent < 0 for exponent in exponents(system.parameters))
    wrong_count = count - 1 if count > 1 else count + 1
    return Statement({"printed": count}, {"printed": wrong_count}, margins)
