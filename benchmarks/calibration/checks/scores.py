"""Series set against data: a model's errors, fitted values and peaks, and the errors of baselines."""

from dataclasses import replace
from decimal import Decimal

import numpy as np
from numpy.random import Generator

from benchmarks.calibration.basics import Array, Keys, chance, pick, require
from benchmarks.calibration.checks.equilibria import exchange
from benchmarks.calibration.checks.trajectories import draw_series
from benchmarks.calibration.data import subject_name
from benchmarks.calibration.fitters import Arima
from benchmarks.calibration.results import Numbers, Statement
from benchmarks.calibration.series import first_row, model_series
from benchmarks.calibration.solvers import accurate, loose, trajectory
from benchmarks.calibration.study import Inputs, Study

METRICS = ["rmse"] * 5 + ["mape", "r2"] * 2 + ["mse", "sse", "mae"]
MARKET_METRICS = ["mape", "r2"] * 3 + ["rmse", "mse", "mae"]
ORDERS = [(1, 1, 0), (1, 1, 0), (0, 1, 1), (2, 1, 0), (1, 1, 1)]
ARIMA_LEEWAY = 0.02
POINTS_PER_ROW = 200  # where a peak is sought between rows


def used_by_model(study: Study) -> list[str]:
    return ["parameters", "cells", "solver", *(["start"] if study.practice.start == "printed" else [])]


def draw_window(rng: Generator, study: Study, count: int) -> tuple[Array, str]:
    """Positions among a subject's rows, and what a spec calls them."""
    positions = np.arange(count)
    if study.data.test_rows:
        training, test = np.split(positions, [study.data.training_rows])
        return pick(rng, [(training, "train"), (test, "test"), (test, "test"), (positions, "all")])
    if not study.data.is_pooled and chance(rng, 0.1):
        first = int(rng.integers(2, count // 2))
        return positions[first:], f"#{first + 1}..last"
    return positions, "all"


def said_of_run(study: Study) -> Keys:
    """The keys that say how the model's series was made."""
    if study.system.curve:
        return {}
    practice = study.practice
    keys = study.author.said_of_prediction(practice.one_step)
    if study.data.is_accumulated:
        keys |= study.author.detailed(scored="restored")
    return keys if practice.one_step else keys | study.author.said(start=practice.start)


def said_of_scoring(study: Study) -> Keys:
    practice = study.practice
    keys = said_of_run(study) | study.author.detailed(form="usual")
    if study.system.curve or not (practice.one_step or practice.starts_from_data):
        return keys
    say = study.author.detailed if practice.one_step else study.author.said
    return keys | say(start_row="left-out" if practice.leaves_start_out else "scored")


def error(rng: Generator, study: Study) -> Numbers:
    data = study.data
    has_own_start = study.practice.start != "printed"
    subject = int(rng.integers(data.subjects.max() + 1)) if has_own_start else 0
    rows = data.rows_by_subject()[subject]
    window, window_name = draw_window(rng, study, len(rows))
    series, keys = draw_series(rng, study)
    metric = pick(rng, MARKET_METRICS if study.estimates else METRICS)
    # A start that was fitted on one scale and scored on another would need a key that specs lack.
    is_log = metric == "rmse" and study.practice.start != "fitted" and chance(rng, 0.2)
    combine = pick(rng, ["each"] * 5 + ["mean", "pooled"]) if metric == "rmse" else "each"
    keys |= {"data": "d", "metric": metric, "rows": window_name, "combine": combine}
    keys |= {"scale": "log" if is_log else "plain"} | said_of_scoring(study)
    if data.is_pooled:
        keys["subject"] = subject_name(subject)
    predict = model_series(study, rows)

    def compute(inputs: Inputs) -> Array:
        practice = inputs.practice
        leaves_start_out = practice.leaves_start_out and not study.system.curve
        scored = window[window != first_row(inputs, window[0])] if leaves_start_out else window
        model = practice.as_scored(predict(inputs, window[0]), data.decimals)[scored][:, series]
        observed = inputs.cells[rows][scored][:, series]
        require((model > 0).all())
        if is_log:
            observed = np.log(observed)
            model = np.log(model)
        measure = getattr(practice, metric)
        if combine == "pooled":
            return measure(observed.reshape(-1, 1), model.reshape(-1, 1))
        errors = measure(observed, model)
        return errors.mean(keepdims=True) if combine == "mean" else errors

    def rounded_square() -> Array:
        errors = compute(study.truth)

        def decimals(values: Array) -> list[int]:
            return [-int(Decimal(text).as_tuple().exponent) for text in study.print_results(values)]

        roots = np.sqrt([round(error**2, places) for error, places in zip(errors, decimals(errors))])
        require(decimals(roots) == decimals(errors))
        return roots

    if metric == "r2":  # no paper prints one that is negative, or above 1
        require((abs(compute(study.truth) - 0.5) < 0.5).all())
    return Numbers(
        compute=compute,
        keys=lambda texts: keys | {"printed": texts},
        uses=used_by_model(study),
        swapped=exchange(rng, len(series)) if combine == "each" else (),
        miscomputed={"rounded-square": rounded_square} if metric == "rmse" and combine != "mean" else {},
        largest=1 if metric == "r2" else np.inf,
    )


def draw_one_series(rng: Generator, study: Study) -> tuple[int, str]:
    """A species, and its name in an expression."""
    require(not study.data.is_pooled and study.practice.start != "window")
    species = int(rng.integers(study.system.size))
    return species, repr(study.system.species[species])


def fitted_value(rng: Generator, study: Study) -> Numbers:
    """One to three entries of a table of fitted values."""
    species, name = draw_one_series(rng, study)
    rows = np.arange(len(study.data.times))
    shown = np.sort(rng.choice(rows[1:], rng.integers(1, 4), replace=False))
    expressions = [f"value('m', {name}, '#{row + 1}')" for row in shown]
    predict = model_series(study, rows)
    keys = {"check": "value", "data": "d", "expression": expressions} | said_of_run(study)
    return Numbers(
        compute=lambda inputs: predict(inputs, 0)[shown, species],
        keys=lambda texts: keys | {"printed": texts},
        uses=used_by_model(study),
    )


def peak(rng: Generator, study: Study) -> Numbers:
    """The highest value of a series that rises and falls."""
    species, name = draw_one_series(rng, study)
    require(not study.practice.one_step)
    times = study.data.times
    predict = model_series(study, np.arange(len(times)))

    def compute(inputs: Inputs) -> Array:
        practice = inputs.practice
        model = predict(inputs, 0)
        if practice.peak_between_rows and not study.system.is_map:
            require(not study.system.has_input)
            step = study.interval / POINTS_PER_ROW if practice.method in (accurate, loose) else practice.step
            fine = np.linspace(times[0], times[-1], round((times[-1] - times[0]) / step) + 1)
            model = trajectory(study.system, inputs.parameters, model[0], fine, practice.solver)
        return model[:, [species]].max(axis=0)

    ends = predict(study.truth, 0)[[0, -1], species]
    require((compute(study.truth) > 1.02 * ends).all())
    keys = {"check": "value", "data": "d", "expression": f"highest('m', {name})"} | said_of_run(study)
    if not study.system.is_map:
        keys |= study.author.detailed(extremes="at-rows")
    return Numbers(compute, keys=lambda texts: keys | {"printed": texts}, uses=used_by_model(study))


def no_change(study: Study, inputs: Inputs) -> Array:
    """The forecasts of the test rows: the last training row, or one step ahead the row before."""
    before = inputs.cells[study.data.training_rows - 1 : -1]
    return before if inputs.practice.one_step else before[[0] * len(before)]


def baseline(rng: Generator, study: Study) -> Numbers:
    """The error of ARIMA, or of no change, on the test rows of one series."""
    data = study.data
    require(data.test_rows)
    species = int(rng.integers(study.system.size))
    metric = pick(rng, ["rmse", "rmse", "mape", "mae", "mse"])
    order = pick(rng, ORDERS) if chance(rng, 0.7) else None
    keys: Keys = {"check": "error", "model": None, "data": "d", "series": study.system.species[species]}
    keys |= {"metric": metric, "rows": "test"} | study.author.said_of_prediction(study.practice.one_step)
    keys |= study.author.detailed(form="usual", scale="plain")
    if order:
        keys["source"] = {"method": "arima", "order": order} | study.author.said(
            drift=study.practice.has_drift
        )
    else:
        keys["source"] = "no-change"

    def compute(inputs: Inputs) -> Array:
        practice = inputs.practice
        series = inputs.cells[:, species]
        if order:
            problem = Arima(series, data.training_rows, order, practice.has_drift, practice.one_step)
            forecasts = (practice.arima or study.author.fitter.arima)(problem)
        else:
            forecasts = no_change(study, inputs)[:, species]
        return getattr(practice, metric)(series[data.training_rows :, None], forecasts[:, None])

    numbers = Numbers(compute, keys=lambda texts: keys | {"printed": texts}, uses=["cells"])
    return replace(numbers, leeway=ARIMA_LEEWAY) if order else numbers


def comparison(rng: Generator, study: Study) -> Statement:
    """On the test rows, the model does better than no change, or worse."""
    species, name = draw_one_series(rng, study)
    require(study.data.test_rows)
    test = slice(study.data.training_rows, None)
    predict = model_series(study, np.arange(len(study.data.times)))

    def lead(inputs: Inputs) -> Array:
        observed = inputs.cells[test]
        rmse = inputs.practice.rmse
        return (rmse(observed, no_change(study, inputs)) - rmse(observed, predict(inputs, 0)[test]))[
            [species]
        ]

    better, worse = (
        {
            "check": "relation",
            "data": "d",
            "holds": f"rmse('m', {name}, 'test') {sign} rmse('no-change', {name}, 'test')",
        }
        for sign in "<>"
    )
    true, false = (better, worse) if lead(study.truth) > 0 else (worse, better)
    said = said_of_run(study) | study.author.detailed(form="usual")
    return Statement(true | said, false | said, lead, uses=used_by_model(study))
