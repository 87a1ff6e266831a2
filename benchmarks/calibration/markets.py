"""Market papers: yearly sales, and a model that the author fits to them in one of the field's usual forms."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import NoReturn

import numpy as np
from numpy.random import Generator

from benchmarks.calibration.basics import Array, Unsuitable, chance, log_uniform, pick, require
from benchmarks.calibration.communities import community, competition_matrix
from benchmarks.calibration.data import Data, noise, publish
from benchmarks.calibration.fitters import Equation, Fitter
from benchmarks.calibration.formulas import competitors, written_out
from benchmarks.calibration.practice import Practice
from benchmarks.calibration.solvers import Solver, trajectory
from benchmarks.calibration.study import Author, Estimate, Study, draw_practice, draw_result_digits
from benchmarks.calibration.system import System

GUESS_ERROR = 0.2  # of the values from which an optimiser starts, relatively
LARGEST_MISS = 0.6  # of a grey model's restored series, on average; one that does worse is not published

Market = tuple[System, Data, list[Estimate]]


def draw_years(rng: Generator) -> Array:
    return float(rng.integers(1985, 2005)) + np.arange(rng.integers(13, 25))


def sales_table(rng: Generator, years: Array, sales: Array) -> Data:
    status = pick(rng, ["original"] * 4 + ["rounded", None])
    return replace(publish(rng, years, sales, pick(rng, [4, 5]), status), time_column="year")


def fit_formula(
    rng: Generator,
    fitter: Fitter,
    system: System,
    places: Array,
    formula: str,
    function: Callable[[Array], Array],
    columns: dict[str, Array],
    targets: Array,
) -> Estimate:
    """Fit the parameters at these places, from a rough guess."""
    guess = system.parameters[places] * (1 + GUESS_ERROR * rng.uniform(-1, 1, len(places)))
    names = [system.names[place] for place in places]
    fit = fitter.nonlinear(Equation(formula, function, columns, targets, dict(zip(names, guess.tolist()))))
    return Estimate(fit, places, misfit=lambda parameters: targets - function(parameters))


def with_estimates(system: System, estimates: Sequence[Estimate]) -> System:
    parameters = system.parameters.copy()
    for estimate in estimates:
        require(np.isfinite(estimate.fit.errors).all())
        parameters[estimate.places] = estimate.fit.estimates
    return replace(system, parameters=parameters)


def row_places(size: int, species: int) -> Array:
    """Where one equation's parameters lie, if all the rates come first and then a matrix by rows."""
    return np.array([species, *(size + species * size + np.arange(size))])


def leslie(rng: Generator, fitter: Fitter, practice: Practice) -> Market:
    """Leslie's discrete competition, fitted one step ahead, an equation at a time."""
    system = competitors(rng, pick(rng, [2, 2, 2, 3]), "leslie", fastest=(0.4, 1.2))
    years = draw_years(rng)
    advance = system.field(system.parameters)
    sales = [system.equilibrium(system.parameters, system.everyone) * rng.uniform(0.02, 0.2, system.size)]
    for shock in np.sqrt(noise(rng, (len(years) - 1, system.size))):
        sales.append(advance(sales[-1], 0.0) * shock)
    data = sales_table(rng, years, np.array(sales))
    before = data.cells[: data.training_rows - 1]
    after = data.cells[1 : data.training_rows]
    formulas = system.model(["1"] * len(system.parameters))["map"]

    def fit_equation(i: int) -> Estimate:
        return fit_formula(
            rng,
            fitter,
            system,
            row_places(system.size, i),
            formula=formulas[system.species[i]],
            function=lambda p: p[0] * before[:, i] / (1 + before @ p[1:]),
            columns=dict(zip(system.species, before.T)),
            targets=after[:, i],
        )

    estimates = [fit_equation(i) for i in system.everyone]
    fitted = with_estimates(system, estimates)
    require((fitted.equilibrium(fitted.parameters, fitted.everyone) > 0).all())
    return fitted, data, estimates


def grey(rng: Generator, fitter: Fitter, practice: Practice) -> Market:
    """Lotka-Volterra on running totals: each year's sales are regressed on the totals' midpoints."""
    size = pick(rng, [2, 2, 2, 3])
    years = draw_years(rng)
    capacities = log_uniform(rng, 50, 5e4) * rng.uniform(0.5, 2, size)
    A = competition_matrix(rng, size) * rng.uniform(3, 6, (size, 1)) / len(years) / capacities
    system = community(-A @ capacities, A, capacities * rng.uniform(0.01, 0.06, size))
    true_totals = trajectory(system, system.parameters, system.start, years, Solver())
    sales = np.diff(true_totals, axis=0, prepend=0) * noise(rng, true_totals.shape)
    require((sales > 0).all())
    data = replace(sales_table(rng, years, sales), is_accumulated=True)

    totals = data.states(data.cells)[: data.training_rows]
    midpoints = (totals[:-1] + totals[1:]) / 2
    terms = np.column_stack([np.ones(len(midpoints)), midpoints])
    estimates = [
        Estimate(fitter.linear(midpoints[:, [i]] * terms, np.diff(totals[:, i])), row_places(size, i))
        for i in system.everyone
    ]
    fitted = with_estimates(system, estimates)
    restored = np.diff(trajectory(fitted, fitted.parameters, totals[0], years, Solver()), axis=0, prepend=0)
    require(abs(restored / data.cells - 1).mean() < LARGEST_MISS)
    return fitted, data, estimates


def logistic(parameters: Array, t: Array) -> Array:
    K, a, b = parameters
    return (K / (1 + a * np.exp(-b * t)))[:, None]


def bass(parameters: Array, t: Array) -> Array:
    m, p, q = parameters
    decay = np.exp(-(p + q) * t)
    return (m * (1 - decay) / (1 + q / p * decay))[:, None]


def no_dynamics(*_: object) -> NoReturn:
    raise Unsuitable


def draw_curve(rng: Generator, rows: int) -> System:
    ceiling = log_uniform(rng, 5, 5000)
    rate = rng.uniform(5, 9) / rows
    if chance(rng, 0.5):
        curve, names, formula = logistic, ["K", "a", "b"], "K / (1 + a*exp(-b*t))"
        parameters = [ceiling, log_uniform(rng, 10, 60), rate]
    else:
        curve, names, formula = bass, ["m", "p", "q"], "m * (1 - exp(-(p + q)*t)) / (1 + q/p*exp(-(p + q)*t))"
        parameters = [ceiling, log_uniform(rng, 0.005, 0.03), rate]
    return System(
        parameters=np.array(parameters),
        start=np.ones(1),
        field=no_dynamics,
        equilibrium=no_dynamics,
        model=written_out("curves", names, [formula]),
        boundaries=[],
        names=names,
        curve=curve,
    )


def growth_curve(rng: Generator, fitter: Fitter, practice: Practice) -> Market:
    """A logistic or Bass curve. The file has calendar years only if the author counts t in another way."""
    years = draw_years(rng)
    t = years - years[0] + (1 if practice.first_time is None else practice.first_time)
    system = draw_curve(rng, len(t))
    curve = system.curve
    assert curve
    sales = curve(system.parameters, t) * np.sqrt(noise(rng, (len(t), 1)))
    require((sales > 0).all())
    data = sales_table(rng, t if practice.first_time is None else years, sales)
    training = t[: data.training_rows]
    estimate = fit_formula(
        rng,
        fitter,
        system,
        np.arange(len(system.parameters)),
        formula=system.model(["1"] * len(system.parameters))["curves"]["x1"],
        function=lambda parameters: curve(parameters, training)[:, 0],
        columns={"t": training},
        targets=data.cells[: data.training_rows, 0],
    )
    return with_estimates(system, [estimate]), data, [estimate]


MARKETS = {"leslie": leslie, "grey": grey, "curve": growth_curve}


def draw_market(rng: Generator, author: Author, kind: str) -> Study:
    practice, stated_settings = draw_practice(rng, author, interval=1.0, kind=kind)
    if not author.is_silent:
        practice = replace(practice, start="first", one_step=kind == "leslie" and chance(rng, 0.8))
    if kind == "curve":
        stated_settings = author.detailed(time_origin=0)
    system, data, estimates = MARKETS[kind](rng, author.fitter, practice)
    digits = pick(rng, [3, 4, 4, 5])
    return Study(
        kind=kind,
        system=system,
        data=data,
        interval=1.0,
        author=author,
        practice=practice,
        stated_settings=stated_settings,
        digits=digits,
        result_digits=draw_result_digits(rng, digits),
        stated_digits=pick(rng, [None, None, None, "rounded"]),
        estimates=estimates,
    )
