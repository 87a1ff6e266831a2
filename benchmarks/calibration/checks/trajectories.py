"""Numbers from a run that meets no data: states, forecasts, periods and Lyapunov exponents."""

from dataclasses import replace

import numpy as np
from numpy.random import Generator

from benchmarks.calibration.basics import Array, Keys, chance, require
from benchmarks.calibration.checks.equilibria import exchange, locate
from benchmarks.calibration.data import pulse
from benchmarks.calibration.results import Numbers
from benchmarks.calibration.solvers import Solver, accurate, trajectory
from benchmarks.calibration.study import Inputs, Study
from benchmarks.calibration.system import COMPLEX_STEP, INPUT

MOST_SERIES = 4  # a paper on more species reports on a few
SETTLING = 30  # time constants
CYCLES = 30  # followed before a limit cycle's period is taken
MEASURED_CYCLES = 5
POINTS_PER_CYCLE = 400
TRANSIENT = 500  # iterations of a chaotic map, before its exponent is averaged
ITERATIONS = 5000
LEAST_CHAOS = 0.1  # a smaller exponent needs a longer run than that
CHAOS_LEEWAY = 0.1


def draw_series(rng: Generator, study: Study) -> tuple[list[int], Keys]:
    """The species that are reported on, and the key that names them."""
    system = study.system
    if system.size == 1 or (system.size <= MOST_SERIES and chance(rng, 0.8)):
        return list(system.everyone), {}
    count = rng.integers(1, min(system.size, MOST_SERIES + 1))
    series = sorted(rng.choice(system.size, count, replace=False))
    return series, {"series": [system.species[i] for i in series]}


def settled(study: Study, inputs: Inputs) -> Array:
    """The interior equilibrium, once a trajectory has shown that the start leads there."""
    system = study.system
    root = system.equilibrium(inputs.parameters, system.everyone)
    exponent = system.leading_exponent(system.jacobian(inputs.parameters, root))
    require(exponent * study.interval < -0.01)
    times = np.array([0, np.ceil(SETTLING / -exponent)])
    end = trajectory(system, inputs.parameters, inputs.start, times, Solver())[-1]
    require(np.allclose(end, root, rtol=1e-6, atol=0))
    return root


def scenario(rng: Generator, study: Study) -> Numbers:
    """The state at some time, under a pulse of the input if there is one; or the state at the end."""
    system = study.system
    series, keys = draw_series(rng, study)
    is_total = chance(rng, 0.2)
    keys |= {"scenario": {}, "combine": "total" if is_total else "each"}

    def report(state: Array) -> Array:
        require((state > 0).all())
        return state[series].sum(keepdims=True) if is_total else state[series]

    numbers = Numbers(
        compute=lambda inputs: report(system.equilibrium(inputs.parameters, system.everyone)),
        keys=lambda texts: keys | {"printed": texts},
        swapped=() if is_total else exchange(rng, len(series)),
        from_parameters=lambda parameters: report(
            settled(study, replace(study.truth, parameters=parameters))
        ),
    )
    if study.practice.method is accurate and chance(rng, 0.3):
        settled(study, study.truth)
        keys |= study.author.detailed(measured="limit")
        return numbers

    times = np.round(study.interval * np.arange(rng.integers(6, 25)), 10)
    doses = pulse(rng, len(times)) * system.has_input
    keys["time"] = float(times[-1])
    if system.has_input:
        changes = [0, *np.flatnonzero(np.diff(doses)) + 1]
        keys["scenario"] = {"inputs": {INPUT: [[float(times[k]), float(doses[k])] for k in changes]}}

    def compute(inputs: Inputs) -> Array:
        solver = inputs.practice.solver
        return report(trajectory(system, inputs.parameters, inputs.start, times, solver, doses)[-1])

    return replace(numbers, compute=compute, uses=["parameters", "start", "solver"], from_parameters=None)


def forecasts(rng: Generator, study: Study) -> Numbers:
    """A table of one species' states: from the printed start, or in a market paper from the last row."""
    system = study.system
    species = int(rng.integers(system.size))
    spacing = study.interval * int(rng.integers(1, 4))
    times = np.round(spacing * np.arange(rng.integers(3, 7)), 10)
    is_market = bool(study.estimates)
    keys: Keys = {"check": "scenario", "series": system.species[species], "time": times[1:].tolist()}
    keys["scenario"] = {"data": "d", "row": "last"} if is_market else {}

    def compute(inputs: Inputs) -> Array:
        start = inputs.cells[-1] if is_market else inputs.start
        states = trajectory(system, inputs.parameters, start, times, inputs.practice.solver)[1:, species]
        require((states > 0).all())
        return states

    uses = ["parameters", "cells" if is_market else "start", "solver"]
    return Numbers(compute, keys=lambda texts: keys | {"printed": texts}, uses=uses)


def period(rng: Generator, study: Study) -> Numbers:
    """Of small oscillations about a pair's equilibrium, or of the cycle that its start reaches."""
    system = study.system
    require(system.size == 2 and not system.is_map)

    def linear(inputs: Inputs) -> Array:
        frequency = np.linalg.eigvals(system.jacobian_at_rest(inputs.parameters, system.everyone)).imag.max()
        require(frequency > 0)
        return np.array([2 * np.pi / frequency])

    def of_cycle(inputs: Inputs) -> Array:
        cycles = MEASURED_CYCLES if study.kind == "neutral" else CYCLES
        times = np.linspace(0, cycles * linear(inputs)[0], POINTS_PER_CYCLE * cycles)
        prey = trajectory(system, inputs.parameters, inputs.start, times, Solver())[:, 0]
        late = slice(-POINTS_PER_CYCLE * MEASURED_CYCLES, None)
        return np.array([inputs.practice.cycle_length(times[late], prey[late])])

    exponent = system.leading_exponent(system.jacobian_at_rest(system.parameters, system.everyone))
    has_limit_cycle = exponent > 1e-9
    can_cycle = study.practice.method is accurate and (has_limit_cycle or study.kind == "neutral")
    if study.practice.period_from_start:
        require(can_cycle)
        return Numbers(
            compute=lambda inputs: of_cycle(inputs) if inputs.practice.period_from_start else linear(inputs),
            keys=lambda texts: {"printed": texts[0]} | study.author.detailed(measured="limit"),
            uses=["parameters", "start"],
        )
    if can_cycle and (has_limit_cycle or chance(rng, 0.5)):
        keys: Keys = {"scenario": {}} | study.author.detailed(measured="limit")
        return Numbers(of_cycle, lambda texts: keys | {"printed": texts[0]}, uses=["parameters", "start"])
    keys = locate(system, system.everyone) | study.author.detailed(cycle="small", measured="limit")
    return Numbers(linear, keys=lambda texts: keys | {"printed": texts[0]})


def lyapunov(rng: Generator, study: Study) -> Numbers:
    """Of a trajectory that settles, where the exponent is known exactly: it is the equilibrium's."""
    system = study.system
    require(study.practice.method is accurate)
    settled(study, study.truth)

    def exponent(inputs: Inputs) -> Array:
        natural = system.leading_exponent(system.jacobian_at_rest(inputs.parameters, system.everyone))
        return np.array([natural / np.log(inputs.practice.exponent_base)])

    def from_parameters(parameters: Array) -> Array:
        inputs = replace(study.truth, parameters=parameters)
        settled(study, inputs)
        return exponent(inputs)

    keys: Keys = {"scenario": {}} | study.author.detailed(base="e", measured="limit")
    return Numbers(
        compute=exponent,
        keys=lambda texts: keys | {"printed": texts[0]},
        signed=[0],
        from_parameters=from_parameters,
    )


def mean_stretching(study: Study, inputs: Inputs) -> float:
    """A map's largest Lyapunov exponent: the mean logarithm of the growth of a tangent vector."""
    advance = study.system.field(inputs.parameters)
    state = inputs.start
    tangent = np.ones(len(state))
    growths = []
    for _ in range(TRANSIENT + ITERATIONS):
        moved = advance(state + 1j * COMPLEX_STEP * tangent, 0.0)
        state = moved.real
        tangent = moved.imag / COMPLEX_STEP
        growths.append(np.hypot(*tangent))
        tangent = tangent / growths[-1]
    return float(np.log(growths[TRANSIENT:]).mean())


def chaos(rng: Generator, study: Study) -> Numbers:
    """The exponent of a chaotic pair, as its author estimates it: from one long run."""
    require(study.kind == "chaotic")
    natural = mean_stretching(study, study.truth)
    require(natural > LEAST_CHAOS)
    keys = {"check": "lyapunov", "scenario": {}} | study.author.detailed(base="e")
    return Numbers(
        compute=lambda inputs: np.array([natural / np.log(inputs.practice.exponent_base)]),
        keys=lambda texts: keys | {"printed": texts[0]},
        signed=[0],
        leeway=CHAOS_LEEWAY,
    )
