"""Numbers that need a trajectory: errors against data, scenarios, periods and Lyapunov exponents."""

from collections.abc import Callable
from dataclasses import replace
from decimal import Decimal
from functools import cache

import numpy as np
from numpy.random import Generator
from scipy.interpolate import CubicSpline

from benchmarks.calibration.basics import Array, Keys, chance, pick, require
from benchmarks.calibration.checks.equilibria import exchange, locate
from benchmarks.calibration.data import pulse, subject_name
from benchmarks.calibration.results import Numbers
from benchmarks.calibration.solvers import Solver, trajectory
from benchmarks.calibration.study import Inputs, Study
from benchmarks.calibration.system import INPUT

MOST_SERIES = 4  # a paper on more species reports on a few
SETTLING = 30  # time constants
CYCLES = 30  # followed before a limit cycle's period is taken

METRICS: dict[str, Callable[[Array, Array], Array]] = {
    "rmse": lambda data, model: np.sqrt(((data - model) ** 2).mean(axis=0)),
    "mse": lambda data, model: ((data - model) ** 2).mean(axis=0),
    "sse": lambda data, model: ((data - model) ** 2).sum(axis=0),
    "mae": lambda data, model: abs(data - model).mean(axis=0),
    "mape": lambda data, model: 100 * abs(1 - model / data).mean(axis=0),
    "r2": lambda data, model: 1 - ((data - model) ** 2).mean(axis=0) / data.var(axis=0),
}


def draw_series(rng: Generator, study: Study) -> tuple[list[int], Keys]:
    """The species that are reported on, and the key that names them."""
    system = study.system
    if system.size <= MOST_SERIES and chance(rng, 0.8):
        return list(system.everyone), {}
    count = rng.integers(1, min(system.size, MOST_SERIES + 1))
    series = sorted(rng.choice(system.size, count, replace=False))
    return series, {"series": [system.species[i] for i in series]}


def error(rng: Generator, study: Study) -> Numbers:
    data = study.data
    subject = int(rng.integers(data.subjects.max() + 1))
    rows = data.rows_by_subject()[subject]
    series, keys = draw_series(rng, study)
    metric = pick(rng, ["rmse"] * 6 + list(METRICS))
    start = pick(rng, ["first", "printed"]) if subject == 0 else "first"
    scale = "log" if metric == "rmse" and chance(rng, 0.2) else "plain"
    combine = pick(rng, ["each"] * 5 + ["mean", "pooled"]) if metric == "rmse" else "each"
    keys |= {"data": "d", "metric": metric, "start": start, "scale": scale, "combine": combine}
    if data.is_pooled:
        keys["subject"] = subject_name(subject)

    @cache  # most cells, when moved, leave the trajectory as it was
    def predict(parameters: tuple[float, ...], first: tuple[float, ...], solver: Solver) -> Array:
        times = data.times[rows]
        return trajectory(
            study.system, np.array(parameters), np.array(first), times, solver, data.doses[rows]
        )

    def compute(inputs: Inputs) -> Array:
        first = inputs.start if start == "printed" else inputs.cells[rows[0]]
        model = predict(tuple(inputs.parameters), tuple(first), inputs.solver)[:, series]
        observed = inputs.cells[rows][:, series]
        require((model > 0).all())
        if scale == "log":
            observed = np.log(observed)
            model = np.log(model)
        if combine == "pooled":
            return METRICS[metric](observed.reshape(-1, 1), model.reshape(-1, 1))
        errors = METRICS[metric](observed, model)
        return errors.mean(keepdims=True) if combine == "mean" else errors

    def rounded_square() -> Array:
        errors = compute(study.truth)

        def decimals(values: Array) -> list[int]:
            return [-int(Decimal(text).as_tuple().exponent) for text in study.print_results(values)]

        roots = np.sqrt([round(error**2, places) for error, places in zip(errors, decimals(errors))])
        require(decimals(roots) == decimals(errors))
        return roots

    return Numbers(
        compute=compute,
        keys=lambda texts: keys | {"printed": texts},
        uses=["parameters", "cells", "solver", *(["start"] if start == "printed" else [])],
        swapped=exchange(rng, len(series)) if combine == "each" else (),
        miscomputed={"rounded-square": rounded_square} if metric == "rmse" and combine != "mean" else {},
    )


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
    if study.solver == Solver() and chance(rng, 0.3):
        settled(study, study.truth)
        return numbers

    times = np.round(study.interval * np.arange(rng.integers(6, 25)), 10)
    doses = pulse(rng, len(times)) * system.has_input
    keys["time"] = float(times[-1])
    if system.has_input:
        changes = [0, *np.flatnonzero(np.diff(doses)) + 1]
        keys["scenario"] = {"inputs": {INPUT: [[float(times[k]), float(doses[k])] for k in changes]}}

    def compute(inputs: Inputs) -> Array:
        return report(trajectory(system, inputs.parameters, inputs.start, times, inputs.solver, doses)[-1])

    return replace(numbers, compute=compute, uses=["parameters", "start", "solver"], from_parameters=None)


def period(rng: Generator, study: Study) -> Numbers:
    """Of small oscillations about a pair's equilibrium, or of the cycle that its start reaches."""
    system = study.system
    require(system.size == 2 and not system.is_map)

    def linear(inputs: Inputs) -> Array:
        frequency = np.linalg.eigvals(system.jacobian_at_rest(inputs.parameters, system.everyone)).imag.max()
        require(frequency > 0)
        return np.array([2 * np.pi / frequency])

    def of_cycle(inputs: Inputs) -> Array:
        cycles = 5 if study.kind == "neutral" else CYCLES
        times = np.linspace(0, cycles * linear(inputs)[0], 400 * cycles)
        prey = trajectory(system, inputs.parameters, inputs.start, times, Solver())[:, 0]
        late = slice(-400 * 5, None)
        crossings = CubicSpline(times[late], prey[late]).solve(prey[late].mean(), extrapolate=False)
        periods = np.diff(crossings[::2])
        require(len(periods) >= 2 and np.ptp(periods) < 1e-7 * periods[-1])
        return periods[-1:]

    exponent = system.leading_exponent(system.jacobian_at_rest(system.parameters, system.everyone))
    if study.solver == Solver() and (exponent > 1e-9 or (study.kind == "neutral" and chance(rng, 0.5))):
        return Numbers(
            compute=of_cycle,
            keys=lambda texts: {"scenario": {}, "printed": texts[0]},
            uses=["parameters", "start"],
        )
    return Numbers(linear, keys=lambda texts: locate(system, system.everyone) | {"printed": texts[0]})


def lyapunov(rng: Generator, study: Study) -> Numbers:
    """Of a trajectory that settles, where the exponent is known exactly: it is the equilibrium's."""
    system = study.system
    require(study.solver == Solver())
    settled(study, study.truth)

    def exponent(parameters: Array, state: Array) -> Array:
        return np.array([system.leading_exponent(system.jacobian(parameters, state))])

    return Numbers(
        compute=lambda inputs: exponent(
            inputs.parameters, system.equilibrium(inputs.parameters, system.everyone)
        ),
        keys=lambda texts: {"scenario": {}, "printed": texts[0]},
        signed=[0],
        from_parameters=lambda p: exponent(p, settled(study, replace(study.truth, parameters=p))),
    )
