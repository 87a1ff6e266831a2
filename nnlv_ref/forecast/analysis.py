"""A table's two answers: one model for all its subjects, and a forecast for each."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cache, cached_property
from numbers import Integral

import numpy as np
from threadpoolctl import threadpool_limits

from nnlv_ref.forecast.behaviour import Curves, fitted_curves
from nnlv_ref.forecast.estimation.default import fit_default
from nnlv_ref.forecast.interactions import InteractionTest, judge_interactions
from nnlv_ref.forecast.methods import FEWEST_ROWS, METHODS, check, fit_model
from nnlv_ref.forecast.model import Model, competition
from nnlv_ref.forecast.observations import Observations, extrapolation, with_plans
from nnlv_ref.forecast.prediction import Prediction, Refit, Run, arima_rival, predict
from nnlv_ref.support.arrays import Array
from nnlv_ref.support.contracts import EXTREME
from nnlv_ref.support.messages import InputError
from nnlv_ref.tables import Table
from nnlv_ref.tables.table import find_whole

MAX_HORIZON = 1000
FEWEST_TO_FORECAST = 3  # rows of a subject
STAGES = 4  # a backtest refits the model to a whole number of these parts of the rows
COMPARED_ROWS = 1000  # the latest that a paper's method sees when it is only compared


@dataclass(frozen=True)
class Analysis:
    """The rows that were used, their model, and the forecast of each subject that has enough of them.

    `planned` says that inputs were given for later times.
    """

    table: Table
    method: str
    model: Model
    test: InteractionTest
    predictions: dict[int, Prediction]
    planned: bool

    @property
    def main_subject(self) -> int:
        """The one with the most rows."""
        return int(np.bincount(self.table.subject, self.model.data.measured).argmax())

    @property
    def competition(self) -> dict[str, Array] | None:
        """K and alpha, for one series or where interactions are supported."""
        return competition(self.model) if self.test.supported or len(self.table.names) == 1 else None

    @cached_property
    def curves(self) -> Curves:
        """The model beside the data. The papers' methods are run from the first row, as the papers do."""
        return fitted_curves(self.model, restart=self.method == "default")


def analyse(
    table: Table, method: str, horizon: int, seed: int, compare: bool = False, future: Table | None = None
) -> Analysis:
    """Fit, test and forecast.

    `compare` adds a paper's method and ARIMA to the backtest. The series of `future` are the planned inputs.
    """
    if not isinstance(method, str) or method not in METHODS:
        raise InputError(f"there is no method {method!r}; the methods are {', '.join(METHODS)}")
    table, data = observations(table)
    check(method, data)
    check_horizon(table, data, horizon)
    has_enough_rows = np.bincount(data.subject, data.measured) >= FEWEST_TO_FORECAST
    if not has_enough_rows.any():
        raise InputError(f"too few rows: no subject has {FEWEST_TO_FORECAST}")
    subjects = [data.rows(rows) for rows in data.subject_rows]
    if future:
        subjects = with_plans(table, subjects, future)
        table = table.noting(extrapolation(table, future))
    planned = bool(future) or not all(subject.measured[-1] for subject in subjects)

    with threadpool_limits(1):  # on matrices this small, threads only wait for each other
        model = fit_model(method, data, seed)
        test = judge_interactions(data, table.unit, seed)
        earlier = _earlier_models(model, method, seed)

        @cache
        def trusted(now: bool) -> bool:
            """A model that wins a few backtests by luck can run wild, so it needs the test's support too.

            Backtests start halfway, so theirs is the test of the first half.
            """
            then = test if now else judge_interactions(_first_part(data, 1, 2), table.unit, seed)
            return bool(then.supported) or len(table.names) == 1

        def forecast(subject: Observations) -> Prediction:
            own = subject.rows(subject.measured)
            return predict(
                own.t,
                own.u,
                horizon,
                whole=data.whole,
                unit=table.unit,
                refit=lambda rows: runner(earlier(rows, len(own.t)), subject, planned),
                combined=method == "default",
                planned=planned,
                trusted=lambda rows: trusted(rows == len(own.t)),
                name=method,
                rivals=_comparisons(own, seed) if compare else None,
            )

        predictions = {k: forecast(subjects[k]) for k in np.flatnonzero(has_enough_rows).tolist()}
    return Analysis(table, method, model, test, predictions, planned)


def observations(table: Table) -> tuple[Table, Observations]:
    """The table without rows that hold neither values nor a change of input, and its numbers."""
    if (table.u < 0).any():
        raise InputError("the series has negative values; shares and abundances have none")
    if not (table.u > 0).any():
        raise InputError("every value is zero or missing, so there is nothing to fit")
    sizes = [np.nanmax(table.u), np.abs(table.t).max() or 1]
    if min(sizes) < 1 / EXTREME or max(sizes) > EXTREME:
        raise InputError(f"times and values need a size of {1 / EXTREME:g} to {EXTREME:g}; change their unit")
    positive = (table.u > 0).any(axis=1)
    whole = find_whole(table.u[positive])
    data = Observations(table.t, table.u, table.v, table.subject, whole)
    has_values = positive if whole else data.measured
    kept = has_values | (~data.measured & data.input_changes)
    return table.rows(kept), data.rows(kept)


def check_horizon(table: Table, data: Observations, horizon: int) -> None:
    """Refuse a horizon that is out of range, or past the end of the calendar."""
    if not isinstance(horizon, Integral) or not 1 <= horizon <= MAX_HORIZON:
        raise InputError(f"the horizon must be a whole number from 1 to {MAX_HORIZON}, not {horizon!r}")
    step = max(data.step, data.t[-1] - data.t[-2])
    try:
        table.clock.label(data.t.max() + horizon * step)
    except (ValueError, OverflowError) as error:
        raise InputError("the horizon reaches past the year 9999") from error


def runner(model: Model, subject: Observations, planned: bool = False) -> Run:
    """Runs of a model under one subject's inputs. Unless `planned`, they stay as at the run's start."""
    return lambda starts, times: model.run(starts, times, subject.inputs_between(times, planned))


def _earlier_models(model: Model, method: str, seed: int) -> Callable[[int, int], Model]:
    """The model as it would have been when a subject had only the first of its rows.

    The default's fits are costly, so it is fitted at a few stages, and the latest by then is taken.
    """
    data = model.data

    @cache
    def fitted_to(part: int, of: int) -> Model:
        seen = _first_part(data, part, of)
        check(method, seen)
        return fit_default(seen, rough=True) if method == "default" else fit_model(method, seen, seed)

    def earlier(rows: int, total: int) -> Model:
        if rows == total:
            return model
        stage = max(stage for stage in range(STAGES) if total * stage // STAGES <= rows)
        too_few = total * stage // STAGES < FEWEST_ROWS
        if not data.several_subjects and (method != "default" or too_few):
            return fitted_to(rows, total)
        return fitted_to(stage, STAGES)

    return earlier


def _first_part(data: Observations, part: int, of: int) -> Observations:
    """Each subject's rows, up to that part of those which have values."""
    measured = (data.measured[rows] for rows in data.subject_rows)
    return data.rows(np.concatenate([np.cumsum(own) - own < own.sum() * part // of for own in measured]))


def _comparisons(own: Observations, seed: int) -> dict[str, Refit]:
    """A paper's method and ARIMA, which take no inputs."""
    without_inputs = replace(own, v=own.v[:, :0])
    paper = "algorithm1" if len(own.t) // 2 >= METHODS["algorithm1"].fewest else "ffnn2hl"

    def refit_paper(rows: int) -> Run:
        seen = without_inputs.rows(np.arange(rows)[-COMPARED_ROWS:])
        return runner(fit_model(paper, seen, seed), without_inputs)

    return {paper: refit_paper, "ARIMA": arima_rival(own.t, own.u)}
