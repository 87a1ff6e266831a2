"""The series that an author sets beside the data: a model's run, under the author's practice."""

from collections.abc import Callable
from functools import cache

import numpy as np
from scipy.optimize import least_squares

from benchmarks.calibration.basics import Array, require
from benchmarks.calibration.solvers import Solver, trajectory
from benchmarks.calibration.study import Inputs, Study

Run = Callable[[Inputs, Array, int, int], Array]  # (inputs, start, first row, last row) -> the states


def runner(study: Study, rows: Array) -> Run:
    """Runs between two of these rows. They are remembered, since most cells, when moved, change no run."""
    times = study.data.times[rows]
    doses = study.data.doses[rows]

    @cache
    def run(parameters: bytes, start: bytes, solver: Solver, first: int, last: int) -> Array:
        span = slice(first, last + 1)
        return trajectory(
            study.system, np.frombuffer(parameters), np.frombuffer(start), times[span], solver, doses[span]
        )

    return lambda inputs, start, first, last: run(
        inputs.parameters.tobytes(), start.tobytes(), inputs.practice.solver, first, last
    )


def first_row(inputs: Inputs, window_start: int) -> int:
    """The row from which the model runs."""
    practice = inputs.practice
    if practice.start != "window" or practice.one_step:
        return 0
    return max(window_start - practice.rows_before_window, 0)


def starting_state(study: Study, inputs: Inputs, run: Run, states: Array) -> Array:
    """`states` are the observed ones, from the row at which the run starts."""
    practice = inputs.practice
    if practice.start == "printed":
        return inputs.start
    if practice.start != "fitted":
        return practice.starting_state(states)
    training = states[: len(states) - study.data.test_rows]
    solution = least_squares(
        lambda factors: (
            (run(inputs, states[0] * factors, 0, len(training) - 1) - training) / states.max()
        ).ravel(),
        np.ones(study.system.size),
        diff_step=1e-6,
        gtol=None,
        ftol=1e-12,
        xtol=1e-10,
        max_nfev=20,
    )
    require(solution.success and (solution.x > 0).all())
    return states[0] * solution.x


def model_series(study: Study, rows: Array) -> Callable[[Inputs, int], Array]:
    """A function from the inputs and a window's first row to the model's value at each row, or NaN."""
    run = runner(study, rows)
    last = len(rows) - 1

    def series(inputs: Inputs, window_start: int) -> Array:
        practice = inputs.practice
        if study.system.curve:
            times = study.data.times[rows]
            t = times if practice.first_time is None else times - times[0] + practice.first_time
            return study.system.curve(inputs.parameters, t)
        states = study.data.states(inputs.cells)[rows]
        model = np.full(states.shape, np.nan)
        if practice.one_step:
            model[1:] = [run(inputs, states[row], row, row + 1)[-1] for row in range(last)]
            return model
        first = first_row(inputs, window_start)
        model[first:] = run(inputs, starting_state(study, inputs, run, states[first:]), first, last)
        return np.diff(model, axis=0, prepend=0) if study.data.is_accumulated else model

    return series
