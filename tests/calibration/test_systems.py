"""What a spec says of a system is the system that its author computed with."""

import numpy as np
import pytest

from benchmarks.calibration.formulas import FORMULAS
from benchmarks.calibration.study import KINDS
from benchmarks.calibration.system import INPUT

DOSE = 0.7


def as_the_spec_says(model, species, state):
    names = {name: float(text) for name, text in model.get("parameters", {}).items()}
    names |= dict(zip(species, state)) | {INPUT: DOSE, "exp": np.exp}
    evaluate = np.vectorize(lambda entry: float(eval(str(entry), names)))
    if formulas := model.get("equations") or model.get("map"):
        return evaluate([formulas[name] for name in species])
    sign = -1 if model.get("sign") == "r - Au" else 1
    dosed = evaluate(model["B"])[:, 0] * DOSE if "B" in model else 0
    return state * (evaluate(model["r"]) + sign * evaluate(model["A"]) @ state + dosed)


def systems(kind):
    rng = np.random.default_rng(0)
    return [KINDS[kind](rng, size) for size in [2] * (10 if kind in FORMULAS else 1) + [3, 7]]


@pytest.mark.parametrize("kind", KINDS)
def test_the_printed_model_is_the_one_that_is_solved(kind):
    for system in systems(kind):
        model = system.model([str(value) for value in system.parameters])
        expected = as_the_spec_says(model, system.species, system.start)
        assert system.field(system.parameters)(system.start, DOSE) == pytest.approx(expected, rel=1e-9)


@pytest.mark.parametrize("kind", KINDS)
def test_equilibria_are_at_rest(kind):
    for system in systems(kind):
        faces = [system.everyone] if kind == "predator-prey" else [system.everyone, *system.boundaries]
        for present in faces:
            state = system.equilibrium(system.parameters, present)
            change = system.field(system.parameters)(state, 0.0) - system.is_map * state
            assert (abs(change) <= 1e-8 * abs(state)).all()
