"""Runs of the architecture search on a claim's data, and the keys that every check of it shares."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import cycle, product
from typing import TYPE_CHECKING, Annotated, Any, ClassVar, Literal

import numpy as np
from pydantic import Field

from nnlv_ref.audit.checks.base import Check
from nnlv_ref.audit.errors import NotCheckableError
from nnlv_ref.audit.experiments import Experiment
from nnlv_ref.audit.quantities.baselines import predict
from nnlv_ref.audit.quantity import Dependencies
from nnlv_ref.audit.spec.naming import pick
from nnlv_ref.audit.study import Study
from nnlv_ref.metrics import rmse
from nnlv_ref.model import join
from nnlv_ref.reading import Reading
from nnlv_ref.support.arrays import Array, require_rows

if TYPE_CHECKING:
    from nnlv_ref.algorithm2 import Search

ALL_ARCHITECTURES = 216
Architectures = Annotated[int, Field(ge=1, le=ALL_ARCHITECTURES)]
Runs = Annotated[int, Field(ge=5, le=500)]
Layers = Annotated[list[Annotated[int, Field(ge=5, le=10)]], Field(min_length=3, max_length=3)]
NO_CHANGE = "no-change"


@dataclass(frozen=True)
class Run:
    """One search on one series, with its candidates ranked on the training rows."""

    series: Experiment
    search: "Search"

    @property
    def errors(self) -> Array:
        """Each candidate's mean RMSE on the test rows."""
        return np.mean([candidate.test_rmse for candidate in self.search.candidates], axis=1)

    @property
    def coefficients(self) -> Array:
        """[r A] of the candidate that does best on the training rows."""
        winner = self.search.top[0]
        return join(winner.r, winner.A)

    def winner_error(self, chosen_on: str) -> float:
        """That of the candidate which does best on the "train" or the "test" rows."""
        return float(self.errors[0] if chosen_on == "train" else self.errors.min())


def winner_errors(runs: Sequence[Run], chosen_on: str) -> Array:
    """The test error of each run's winner."""
    return np.array([run.winner_error(chosen_on) for run in runs])


def search(
    series: Experiment, readings: Sequence[Reading], seed: int, size: int, **options: Any
) -> list[Run]:
    """Algorithm 2 under each reading, over `size` architectures that the seed picks."""
    from nnlv_ref.algorithm2 import ARCHITECTURES, search_readings

    picked = np.random.default_rng(seed).choice(len(ARCHITECTURES), size, replace=False)
    options.setdefault("architectures", [ARCHITECTURES[k] for k in sorted(picked)])
    rows = slice(series.end)
    found = search_readings(series.t[rows], series.u[rows], readings, seed, cut=series.cut, **options)
    return [Run(series, one) for one in found]


def draw_seeds(study: Study, count: int) -> list[int]:
    """The audit's first so many seeds."""
    return np.random.default_rng(study.seed).integers(2**31, size=count).tolist()


def complete_series(study: Study) -> list[Experiment]:
    """Each way to take the claim's data, if the networks can use them."""
    for series in study.series():
        if series.inputs or np.isnan(series.u[: series.end]).any():
            raise NotCheckableError("The network methods take neither inputs nor missing values.")
    return study.series()


def training_data(study: Study) -> tuple[Array, Array]:
    """The times and states of the training rows, in the first way to take the data."""
    series = complete_series(study)[0]
    require_rows(series.cut, 3)
    return series.t[: series.cut], series.u[: series.cut]


def split_series(study: Study) -> list[Experiment]:
    """Each way to take the data, with the spec's split or else with Algorithm 1's."""
    from nnlv_ref.algorithm1 import training_rows

    def split(series: Experiment) -> Experiment:
        return series if series.cut < series.end else replace(series, cut=training_rows(series.end))

    key = "split series", study.data_key(), study.subject
    return study.once(key, lambda: [split(series) for series in complete_series(study)])


def has_shares(study: Study) -> bool:
    """Whether the claim's data are shares of a whole."""
    return study.tables.data[study.data_key()].shares


def seeded(study: Study) -> Dependencies:
    """The record of a value that rests on seeds and on the claim's data."""
    return study.data_dependencies() | Dependencies(seed=True)


def all_readings(study: Study) -> list[Reading]:
    """Every combination in the spec's [search] table."""
    table = study.tables.search
    scales = [None if scale == "glorot" else scale for scale in table.scale]
    return [Reading(*choices) for choices in product(table.outputs, table.states, scales, table.normalise)]


def described(reading: Reading) -> str:
    """A reading in a few words."""
    scale = "Glorot" if reading.scale is None else reading.scale
    words = f"{reading.outputs}, {reading.states} states, {scale}"
    return f"{words}, z-scored" if reading.normalise else words


class SearchCheck(Check):
    """`searches` runs of Algorithm 2 over so many `architectures`, each with its own seed.

    They take the ways to read the data in turn. A choice that the claim leaves out is the reference's default
    if the spec's [search] table lists that, and otherwise the table's first.
    """

    trains: ClassVar[bool] = True
    searches: Runs = 15
    architectures: Architectures = ALL_ARCHITECTURES
    outputs: Literal["shares", "derivatives"] | None = None
    states: Literal["network", "observed"] | None = None
    scale: Annotated[float, Field(gt=0, le=100)] | Literal["glorot"] | None = None
    normalise: bool | None = None

    def method_reading(self, study: Study) -> Reading:
        """The reading of the method that is judged."""

        def choice(name: str) -> Any:
            listed = getattr(study.tables.search, name)
            chosen = getattr(self, name)
            if chosen is None:
                usual = getattr(Reading(), name)
                chosen = usual if usual in listed else listed[0]
            return None if chosen == "glorot" else chosen

        return Reading(**{name: choice(name) for name in ("outputs", "states", "scale", "normalise")})

    def plan(self, study: Study) -> list[tuple[int, Experiment]]:
        """The seed and the series of each search."""
        return list(zip(draw_seeds(study, self.searches), cycle(split_series(study))))

    def runs(self, study: Study, **options: Any) -> list[Run]:
        """The searches, shared by all the claims that ask for the same."""
        reading = self.method_reading(study)

        def run(seed: int, series: Experiment) -> Run:
            key = "search", series, reading, seed, self.architectures, *options.items()
            return study.once(key, lambda: search(series, [reading], seed, self.architectures, **options)[0])

        return [run(*job) for job in study.watch(self.plan(study), "Searching", self.searches)]

    def finite_runs(self, study: Study) -> list[Run]:
        """The same, unless they give nothing to judge."""
        runs = self.runs(study)
        if np.isinf(winner_errors(runs, "test")).all():
            raise NotCheckableError("Every candidate of every search diverges on these data.")
        return runs

    def reading_note(self, study: Study) -> str:
        """What was run, as a sentence."""
        reading = self.method_reading(study)
        weights = "Glorot's scale" if reading.scale is None else f"a scale of {reading.scale}"
        return (
            f"The network outputs {reading.outputs}, Eq. 13 takes the {reading.states} states, the weights"
            f" start at {weights}, and the data are {'' if reading.normalise else 'not '}z-scored."
        )


class RivalCheck(SearchCheck):
    """`baseline` is the rival, fitted to the same rows: by default the spec's first ARIMA, or no change."""

    baseline: str | None = None

    def baseline_name(self, study: Study) -> str:
        """The rival's key in the spec."""
        baselines = study.tables.baselines
        if self.baseline is not None:
            return pick([*baselines, NO_CHANGE], self.baseline, "baseline")
        return next((name for name, table in baselines.items() if table.method == "arima"), NO_CHANGE)

    def plan(self, study: Study) -> list[tuple[int, Experiment]]:
        self.baseline_name(study)  # a misspelt one is refused before the searches, not after
        return super().plan(study)

    def baseline_label(self, study: Study) -> str:
        """The rival's name in a sentence."""
        name = self.baseline_name(study)
        return "the no-change forecast" if name == NO_CHANGE else study.tables.baselines[name].label or name

    def baseline_errors(self, study: Study, runs: Sequence[Run]) -> Array:
        """The rival's mean RMSE on the test rows of each run's own series."""
        name = self.baseline_name(study)

        def error(series: Experiment) -> float:
            test = slice(series.cut, series.end)
            if name == NO_CHANGE:
                return rmse(series.u[test], series.u[series.cut - 1]).mean()
            predicted = predict(study, study.tables.baselines[name], series)
            return rmse(series.u[test], predicted[test]).mean()

        return np.array([error(run.series) for run in runs])
