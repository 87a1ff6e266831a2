"""Runs of the architecture search on a claim's data, and the keys that every check of it shares."""

from collections.abc import Callable, Sequence
from concurrent.futures import CancelledError
from dataclasses import dataclass, replace
from itertools import cycle, product
from typing import Annotated, Any, ClassVar, Literal

import numpy as np
from pydantic import Field

from nnlv_ref.algorithm1 import training_rows
from nnlv_ref.algorithm2 import ARCHITECTURES, Search, search_readings
from nnlv_ref.audit.checks.base import Check
from nnlv_ref.audit.problem import Dependencies, Experiment, choosing
from nnlv_ref.audit.quantities.baselines import predict
from nnlv_ref.audit.reasons import NotCheckableError
from nnlv_ref.audit.spec.sections import Baseline, Outputs, States
from nnlv_ref.audit.study import Study
from nnlv_ref.metrics import rmse
from nnlv_ref.model import join
from nnlv_ref.reading import Reading
from nnlv_ref.support.arrays import Array, require_rows
from nnlv_ref.support.cores import Item, Result, in_threads
from nnlv_ref.support.messages import pick

ALL_ARCHITECTURES = len(ARCHITECTURES)
USUAL_SEARCHES = 15
Architectures = Annotated[int, Field(ge=1, le=ALL_ARCHITECTURES)]
Runs = Annotated[int, Field(ge=5, le=500)]
Layers = Annotated[list[Annotated[int, Field(ge=5, le=10)]], Field(min_length=3, max_length=3)]
NO_CHANGE = Baseline(method="no-change", label="the no-change forecast")
WHOSE = {"observed": "the observed", "network": "the network's own"}
SERIES = 2  # the most readings of the data that are crossed
Crossing = dict[str, list["Run"]]  # by the reading of the method, in words


@dataclass(frozen=True)
class Run:
    """One search on one series, with its candidates ranked on the training rows."""

    series: Experiment
    search: Search

    @property
    def errors(self) -> Array:
        """Each candidate's mean RMSE on the test rows."""
        return np.mean([candidate.test_rmse for candidate in self.search.candidates], axis=1)

    @property
    def coefficients(self) -> Array:
        """[r A] of the candidate that does best on the training rows."""
        winner = self.search.top[0]
        return join(winner.r, winner.A)

    def among(self, architectures: Sequence[tuple[int, ...]]) -> "Run":
        """This search, had it tried only these."""
        kept = [candidate for candidate in self.search.candidates if candidate.hidden in architectures]
        return Run(self.series, replace(self.search, candidates=kept))


def winner_errors(runs: Sequence[Run], chosen_on: str) -> Array:
    """The test error of each run's candidate that does best on the "train" or the "test" rows."""
    return np.array([run.errors[0] if chosen_on == "train" else run.errors.min() for run in runs])


def beating(runs: Sequence[Run], rival: Array) -> str:
    """How many of the winners on the training rows beat the rival on the test rows."""
    return f"{(winner_errors(runs, 'train') < rival).sum()} of {len(runs)}"


def each(study: Study, work: Callable[[Item], Result], jobs: Sequence[Item]) -> list[Result]:
    """`work` on every job, on all cores. A diverged run is a result, so it raises no warning."""

    @np.errstate(all="ignore")
    def unless_stopped(job: Item) -> Result:
        if study.stopped.is_set():
            raise CancelledError
        return work(job)

    return list(in_threads(unless_stopped, jobs))


def picked(seed: int, size: int) -> list[tuple[int, ...]]:
    """So many architectures, at random."""
    chosen = np.random.default_rng(seed).choice(len(ARCHITECTURES), size, replace=False)
    return [ARCHITECTURES[k] for k in sorted(chosen)]


def search(series: Experiment, readings: list[Reading], seed: int, size: int, **options: Any) -> list[Run]:
    """Algorithm 2 under each reading, over `size` architectures that the seed picks."""
    options.setdefault("architectures", picked(seed, size))
    rows = slice(series.end)
    found = search_readings(series.t[rows], series.u[rows], readings, seed, cut=series.cut, **options)
    return [Run(series, one) for one in found]


def one_network(hidden: Sequence[int] = (10, 6, 9), rate: float = 1e-4, epochs: int = 200) -> dict[str, Any]:
    """The options that narrow a search to Algorithm 1, by default with Algorithm 2's longest training."""
    return {"architectures": (tuple(hidden),), "rates": (rate,), "epochs": (epochs,)}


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

    def split(series: Experiment) -> Experiment:
        return series if series.cut < series.end else replace(series, cut=training_rows(series.end))

    key = "split series", study.data_key(), study.subject
    return study.once(key, lambda: [split(series) for series in complete_series(study)])


def seeded(study: Study) -> Dependencies:
    """The record of a value that rests on seeds and on the claim's data."""
    return study.data_dependencies() | Dependencies(seed=True)


def all_readings(study: Study) -> list[Reading]:
    """Every combination in the spec's [search] table."""
    table = study.tables.search
    scales = [None if scale == "glorot" else scale for scale in table.scale]
    return [Reading(*choices) for choices in product(table.outputs, table.states, scales, table.normalise)]


def _described(reading: Reading) -> str:
    scale = "Glorot" if reading.scale is None else reading.scale
    words = f"{reading.outputs}, {reading.states} states, {scale}"
    return f"{words}, z-scored" if reading.normalise else words


def crossed(study: Study, size: int) -> Crossing:
    """Searches under each reading in [search], with its seeds and some readings of the data: best first."""
    readings = all_readings(study)
    series = split_series(study)
    spread = series[:: max(1, len(series) // SERIES)][:SERIES]
    jobs = list(product(spread, draw_seeds(study, study.tables.search.seeds)))
    found = each(study, lambda job: search(job[0], readings, job[1], size), jobs)
    by_reading = zip(map(_described, readings), map(list, zip(*found)))
    return dict(sorted(by_reading, key=lambda pair: np.median(winner_errors(pair[1], "train"))))


def by_choice(by_states: dict[str, list[Run]], result: Callable[[list[Run]], str]) -> str:
    """A result of the searches with each choice of states in Eq. 13, as a clause."""
    return ", and ".join(f"{result(runs)} with {states}" for states, runs in by_states.items()) + " in Eq. 13"


class SearchCheck(Check):
    """`searches` runs of Algorithm 2 over so many `architectures`, each with its own seed.

    They take the ways to read the data in turn. A choice that the claim leaves out is the reference's default
    if the spec's [search] table lists that, and otherwise the table's first.
    """

    trains: ClassVar[bool] = True
    searches: Runs = USUAL_SEARCHES
    architectures: Architectures = ALL_ARCHITECTURES
    outputs: Outputs | None = None
    states: States | None = None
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

    def dependencies(self, study: Study) -> Dependencies:
        """The seeds, the data, and the reading that is judged."""
        reading = self.method_reading(study)
        return seeded(study) | choosing("outputs", reading.outputs) | choosing("states", reading.states)

    def plan(self, study: Study) -> list[tuple[int, Experiment]]:
        """The seed and the series of each search."""
        return list(zip(draw_seeds(study, self.searches), cycle(split_series(study))))

    def searched(self, study: Study, readings: list[Reading], **options: Any) -> list[list[Run]]:
        """For each reading, its searches. Claims that ask for the same ones share them."""

        def run(job: tuple[int, Experiment]) -> list[Run]:
            seed, series = job
            key = "search", series, seed, self.architectures, *readings, *options.items()
            return study.once(key, lambda: search(series, readings, seed, self.architectures, **options))

        return [list(runs) for runs in zip(*each(study, run, self.plan(study)))]

    def runs(self, study: Study, **options: Any) -> list[Run]:
        """The searches under the reading that is judged.

        An architecture trains alike in any search, so whole searches that are at hand hold the smaller ones.
        """
        reading = self.method_reading(study)
        whole = None if options else study.shared.get(("whole searches", reading, *self.plan(study)))
        if whole is None:
            return self.searched(study, [reading], **options)[0]
        seeds = draw_seeds(study, self.searches)
        return [run.among(picked(seed, self.architectures)) for run, seed in zip(whole, seeds)]

    def by_states(self, study: Study, **options: Any) -> dict[str, list[Run]]:
        """Those, and then the same networks with any other states in Eq. 13 that [search] lists.

        This choice moves the results more than any other, and costs no further training.
        """
        judged = self.method_reading(study)
        choices = dict.fromkeys([judged.states, *study.tables.search.states])
        found = self.searched(study, [replace(judged, states=states) for states in choices], **options)
        if np.isinf(winner_errors(found[0], "test")).all():
            raise NotCheckableError("Every candidate of every search diverges on these data.")
        if self.architectures == ALL_ARCHITECTURES and not options:
            study.shared["whole searches", judged, *self.plan(study)] = found[0]
        noun = "shares" if study.data_table.shares else "states"
        return {f"{WHOSE[states]} {noun}": runs for states, runs in zip(choices, found)}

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

    def rival_baseline(self, study: Study) -> Baseline:
        """The rival, with its name in a sentence as its label."""
        baselines = {"no-change": NO_CHANGE, **study.tables.baselines}
        first_arima = next((name for name, one in baselines.items() if one.method == "arima"), "no-change")
        name = pick(baselines, self.baseline or first_arima, "baseline")
        return baselines[name].model_copy(update={"label": baselines[name].label or name})

    def rival_error(self, study: Study, series: Experiment) -> float:
        """The rival's mean RMSE on the test rows."""
        test = series.rows("test")
        return rmse(series.u[test], predict(study, self.rival_baseline(study), series)[test]).mean()

    def rival_errors(self, study: Study) -> Array:
        """That for the series of each search."""
        return np.array([self.rival_error(study, series) for _, series in self.plan(study)])
