"""The figures that a spec asks for. One that its model or data cannot give is left out."""

from dataclasses import replace

import numpy as np

from nnlv_ref.audit.charts import FAINT, GREY, Chart, chart, layer, panel
from nnlv_ref.audit.checks.equilibria import complex_parts
from nnlv_ref.audit.checks.stability import usual_total
from nnlv_ref.audit.dynamics.equations import Dynamics
from nnlv_ref.audit.dynamics.solvers import ROUGH, Inputs, Solver, solve
from nnlv_ref.audit.evidence.question import as_complex
from nnlv_ref.audit.models import Model
from nnlv_ref.audit.problem import Experiment
from nnlv_ref.audit.quantities.baselines import is_forecast
from nnlv_ref.audit.quantities.equilibria import RestPoint, eigenvalues, interior
from nnlv_ref.audit.quantities.long_run import attractors, destinations, horizon
from nnlv_ref.audit.quantities.series import complete, series
from nnlv_ref.audit.reasons import NotCheckableError, show
from nnlv_ref.audit.spec.printed import values_of
from nnlv_ref.audit.spec.sections import Figure
from nnlv_ref.audit.study import Study
from nnlv_ref.runge_kutta import rk4
from nnlv_ref.support.arrays import Array
from nnlv_ref.support.messages import InputError

MOST_PANELS = 12
MARGIN = 0.15  # of the data's range, above and below it
BASIN_CELLS = 40  # along a side
PATH_STARTS = {2: 4, 3: 8}  # along a side, by the number of species
PLANES = {2: [0, 1], 3: [2, 0]}  # the species along x and y
PATH_POINTS = 150
SETTLING = 5  # the slowest decay times for which a path is drawn
TURNS = 2  # round an equilibrium that attracts nothing
STEP_COUNTS = np.array([80, 160, 320, 640])
CONVERGENCE_ROWS = 11


def draw(figure: Figure, study: Study) -> Chart:
    """The chart of one [[figures]] table."""
    kinds = {"series": _series, "phase": _phase, "eigenvalues": _eigenvalues, "convergence": _convergence}
    idle = "printed" if figure.kind in ("series", "convergence") else "sources"
    if getattr(figure, idle):
        raise InputError(f"a figure of kind {figure.kind!r} draws no `{idle}`: remove that key")
    return kinds[figure.kind](figure, study)


def _first_experiment(study: Study) -> tuple[Experiment, str]:
    """The first subject in the first way to take the data, and a sentence on that if there are others."""
    selections = study.selections()
    experiments = selections[0].experiments
    which = [selections[0].name] * (len(selections) > 1)
    which += [f"subject {experiments[0].name}"] * (len(experiments) > 1)
    return experiments[0], f" Data: {', '.join(which)}." * bool(which)


def _sources(figure: Figure, study: Study) -> list[str]:
    """Those that the figure names, or else every model that can be run."""
    return figure.sources or [name for name, model in study.tables.models.items() if not model.outside]


def _line(study: Study, source: str, run: Experiment) -> tuple[str, Array, Array]:
    """A source's label, times and states, to the last row. A forecast begins at the first test row."""
    model = study.tables.models.get(source)
    baseline = study.tables.baselines.get(source)
    first = run.cut if (is_forecast(baseline) if baseline else source == "no-change") else 0
    study = replace(study, stated={"scored": "accumulated"})  # as the data are drawn
    quantity = series(study, source, f"#{first + 1}..last", "printed" if model and model.start else "first")
    states = study.value(quantity)
    table = model or baseline
    return (table and table.label) or source, run.clock[first:], states[: len(run.t) - first]


def _series(figure: Figure, study: Study) -> Chart:
    run, which = _first_experiment(study)
    lines = [_line(study, source, run) for source in _sources(figure, study)]
    t = run.clock
    own = slice(run.end)
    later = slice(run.end, None)

    def of_species(i: int) -> Chart:
        data = run.u[:, i]
        layers = [layer("points", "data", t[own], data[own], colour="black", marker=".")]
        if run.end < len(data):
            layers.append(layer("points", "later data", t[later], data[later], colour=GREY, marker="+"))
        layers += [layer("line", label, x, u[:, i], colour=k) for k, (label, x, u) in enumerate(lines)]
        if run.cut < run.end:
            layers.append(layer("rule", "test rows", t[[run.cut, run.end - 1]], colour=GREY, dashed=True))
        ends = np.array([np.fmin.reduce(data), np.fmax.reduce(data)])
        return panel("", study.species[i], layers, y_limits=ends + MARGIN * np.ptp(ends) * np.array([-1, 1]))

    drawn = range(min(len(study.species), MOST_PANELS))
    left_out = f" Only the first {MOST_PANELS} series are drawn." * (len(study.species) > MOST_PANELS)
    return chart("series", figure.caption + which + left_out, [of_species(i) for i in drawn], 1.8)


def _starts(n: int, side: int, total: float) -> tuple[Array, Array, Array]:
    """A grid over the plane that is drawn: its axis, its states, and which are positive.

    Of three species, the middle one takes the rest of the total.
    """
    axis = (np.arange(side) + 0.4) / side * total
    x, y = np.meshgrid(axis, axis)
    states = np.stack([y, total - x - y, x] if n == 3 else [x, y], axis=-1)
    return axis, states, states.min(axis=-1) > 0


def _paths(model: Model, starts: Array, points: list[RestPoint], settles: bool) -> Array:
    """Trajectories until they near the attractors, or else for a few turns round an equilibrium."""
    dynamics = model.as_printed
    inputs = Inputs.constant(points[0].v)
    if model.discrete:
        times = model.iteration_time * np.arange(PATH_POINTS)
        return solve(dynamics, starts, times, inputs, Solver("euler", model.table.step))
    progress = np.linspace(0, 1, PATH_POINTS)
    if settles:  # most of the way is covered early
        return solve(dynamics, starts, horizon(points, SETTLING) * progress**2, inputs, ROUGH)
    fastest = np.abs(eigenvalues(dynamics.jacobian(points[0].printed[None], points[0].v))).max()
    return solve(dynamics, starts, TURNS * 2 * np.pi / (fastest or 1) * progress, inputs, ROUGH)


def _phase(figure: Figure, study: Study) -> Chart:
    """Trajectories and equilibria in a plane, which is tinted by where each start ends if that differs."""
    n = len(study.species)
    if n not in PATH_STARTS:
        raise InputError("a phase portrait needs two or three species")
    model = study.model()
    printed = values_of(study.printed(figure.printed, n)) if figure.printed else None
    stable = attractors(model, n)
    points = stable or [interior(model, n, printed)]
    total = usual_total(study, np.max([point.printed for point in points], axis=0)) or 1.0
    _, states, positive = _starts(n, PATH_STARTS[n], total)
    paths = _paths(model, states[positive], points, settles=bool(stable))
    bounded = paths[np.isfinite(paths).all(axis=(1, 2))]
    plane = PLANES[n]
    gaps = np.full((len(bounded), 1, n), np.nan)  # lift the pen, so that all paths are one line
    joined = np.concatenate([bounded, gaps], axis=1).reshape(-1, n)
    layers = [layer("line", "", *joined[:, plane].T, colour=FAINT, width=0.7)]

    labels = [f"{'stable' if stable else 'equilibrium'} ({show(point.printed, 3)})" for point in points]
    if len(stable) > 1:
        axis, states, positive = _starts(n, BASIN_CELLS, total)
        reached = np.full(positive.shape, -1)
        reached[positive] = destinations(model.as_printed, states[positive], stable).clip(-1)
        layers.append(layer("regions", "", axis, axis, z=reached))
        labels = [f"{text}: {np.mean(reached[positive] == k):.0%} of starts" for k, text in enumerate(labels)]
    for k, (point, label) in enumerate(zip(points, labels)):
        layers.append(layer("points", label, *point.printed[plane], colour=k, hollow=not stable))
    if printed is not None:
        layers.append(layer("points", "printed equilibrium", *printed[plane], colour="black", marker="x"))
    x_name, y_name = (study.species[i] for i in plane)
    return chart("phase", figure.caption, [panel(x_name, y_name, layers)], 4.2)


def _eigenvalues(figure: Figure, study: Study) -> Chart:
    root = interior(study.model(), len(study.species))
    [found] = root.eigenvalues(study.problems(root.dependencies)[0])
    circle = np.exp(2j * np.pi * np.linspace(0, 1, PATH_POINTS))
    edge = layer("line", "", circle.real, circle.imag) if root.model.discrete else layer("rule", "", 0)
    edge_of_stability = edge | {"colour": GREY, "dashed": True}
    layers = [layer("points", "at the root", found.real, found.imag, colour=0), edge_of_stability]
    if figure.printed:
        printed = as_complex(values_of(complex_parts(study, figure.printed)))
        layers.append(layer("points", "printed", printed.real, printed.imag, colour=1, marker="x"))
    return chart("eigenvalues", figure.caption, [panel("real part", "imaginary part", layers)], 2.4)


def _rk4_errors(dynamics: Dynamics, start: Array, v: Array, span: tuple[float, float]) -> Array:
    """The largest error of RK4 against SciPy's DOP853 along a trajectory, for each of STEP_COUNTS."""
    from scipy.integrate import solve_ivp

    def field(time: float, u: Array) -> Array:
        return dynamics.field(time, u[None], v)[0]

    t = np.linspace(*span, STEP_COUNTS[0] + 1)
    runs = [rk4(field, start, t, np.ptp(t) / count) for count in STEP_COUNTS]
    if any(run.diverged for run in runs):
        return np.full(len(runs), np.inf)
    exact = solve_ivp(field, span, start, "DOP853", t, rtol=1e-13, atol=1e-15).y.T
    return np.array([np.abs(run.y - exact).max() for run in runs])


def _convergence(figure: Figure, study: Study) -> Chart:
    run, _ = _first_experiment(study)
    span = run.t[0], run.t[min(run.end, CONVERGENCE_ROWS) - 1]
    layers: list[Chart] = []
    for name in _sources(figure, study):
        model = study.model(name)
        if model.discrete:
            continue
        errors = _rk4_errors(model.as_printed, complete(run.u[0]), model.no_inputs, span)
        if np.isfinite(np.log(errors)).all():
            order = -np.polyfit(np.log(STEP_COUNTS), np.log(errors), 1)[0]
            label = f"{study.tables.models[name].label or name}: order {order:.2f}"
            layers.append(layer("line", label, STEP_COUNTS, errors, colour=len(layers), marker="o"))
    if not layers:
        raise NotCheckableError("No model has a trajectory on which RK4 errs by a finite amount.")
    axes = panel("number of steps", "largest error", layers, log="xy")
    return chart("convergence", figure.caption, [axes], 3)
