"""An experiment's measurements, and the CSV file that is published of them."""

from dataclasses import dataclass, replace

import numpy as np
from numpy.random import Generator

from benchmarks.calibration.basics import Array, Keys, chance, log_uniform, require
from benchmarks.calibration.solvers import Solver, trajectory
from benchmarks.calibration.system import INPUT, System

FILE = "data.csv"
MOST_ROUNDED_CELLS = 600  # the audit's documented limit
READING_ERROR = 0.005  # of values read off a figure
SPLIT_SHARE = 0.4  # of the papers that hold rows back for a test
RAREST = 1e-3  # no count falls below this share of its species' peak


@dataclass(frozen=True)
class Data:
    """One row a sample. The rows of a subject are together, in order of time."""

    subjects: Array
    times: Array
    doses: Array
    cells: Array  # what the author computed from, (rows, species)
    published: Array
    decimals: Array  # of each published column
    status: str | None  # as the spec gives it
    test_rows: int = 0  # the last rows, which no fit sees
    time_column: str = "day"
    is_accumulated: bool = False  # the model's states are the running totals

    @property
    def training_rows(self) -> int:
        return len(self.times) - self.test_rows

    def states(self, cells: Array) -> Array:
        return cells.cumsum(axis=0) if self.is_accumulated else cells

    @property
    def is_pooled(self) -> bool:
        return bool(self.subjects.any())

    def rows_by_subject(self) -> list[Array]:
        return [np.flatnonzero(self.subjects == subject) for subject in np.unique(self.subjects)]

    def limits(self) -> tuple[Array, Array]:
        """What a reader must allow each cell to have been: rounded or cut, unless it is called original."""
        unit = 0 if self.status == "original" else 10.0**-self.decimals
        return self.published - unit / 2, self.published + unit

    def table(self, system: System) -> Keys:
        table: Keys = {"file": FILE, "source": "Simulated.", "time_column": self.time_column}
        if self.test_rows:
            table["splits"] = [[self.training_rows, self.test_rows]]
        if self.is_accumulated:
            table["accumulate"] = True
        if self.status:
            table["status"] = self.status
        if self.status == "rebuilt":
            table["error"] = READING_ERROR
        if self.is_pooled:
            table["subject"] = "mouse"
        if system.has_input:
            table["inputs"] = [INPUT]
        return table

    def csv(self, system: System) -> str:
        columns = {"mouse": [subject_name(subject) for subject in self.subjects]} if self.is_pooled else {}
        columns[self.time_column] = [f"{time:g}" for time in self.times]
        for name, values, decimals in zip(system.species, self.published.T, self.decimals):
            columns[name] = [f"{value:.{decimals}f}" for value in values]
        if system.has_input:
            columns[INPUT] = [f"{dose:g}" for dose in self.doses]
        return "".join(",".join(row) + "\n" for row in [list(columns), *zip(*columns.values())])


def subject_name(subject: int) -> str:
    return f"M{subject + 1}"


def sample_times(rng: Generator, interval: float, uneven: bool) -> Array:
    gaps = rng.integers(1, 3 if uneven else 2, rng.integers(11, 24))
    return np.round(interval * np.concatenate([[0], gaps.cumsum()]), 10)


def pulse(rng: Generator, rows: int) -> Array:
    """A dose that is given for a few rows."""
    doses = np.zeros(rows)
    first = rng.integers(rows // 2)
    doses[first : first + rng.integers(2, 5)] = 1
    return doses


def measure(
    rng: Generator, system: System, interval: float, subjects: int, digits: int, status: str | None
) -> Data:
    """Noisy samples of the true system."""
    uneven = not system.is_map and chance(rng, 0.25)
    times = [sample_times(rng, interval, uneven) for _ in range(subjects)]
    doses = [pulse(rng, len(own)) * system.has_input for own in times]
    starts = [system.start] + [system.start * rng.uniform(0.3, 3, system.size) for _ in times[1:]]
    states = np.vstack(
        [
            trajectory(system, system.parameters, start, own_times, Solver(), own_doses)
            for start, own_times, own_doses in zip(starts, times, doses)
        ]
    )
    require((states > RAREST * states.max(axis=0)).all())
    data = publish(rng, np.concatenate(times), states * noise(rng, states.shape), digits, status)
    return replace(
        data,
        subjects=np.repeat(np.arange(subjects), [len(own) for own in times]),
        doses=np.concatenate(doses),
        test_rows=data.test_rows if subjects == 1 else 0,
    )


def noise(rng: Generator, shape: tuple[int, ...]) -> Array:
    return rng.lognormal(0, log_uniform(rng, 0.01, 0.1), shape)


def publish(rng: Generator, times: Array, cells: Array, digits: int, status: str | None) -> Data:
    """One subject's table. Unless it is "original", the file has fewer digits than the author had."""
    if status != "rebuilt" and cells.size > MOST_ROUNDED_CELLS:
        status = "original"
    seen = cells
    if status == "rebuilt":
        seen = cells * (1 + 0.9 * READING_ERROR * rng.uniform(-1, 1, cells.shape))
        digits = 5  # so that rounding adds less than the remaining tenth of the error
    # A column has one number of decimals, which shows its largest value in full and its smallest nearly so.
    for_largest = digits - 1 - np.floor(np.log10(seen.max(axis=0)))
    for_smallest = max(digits - 2, 1) - np.floor(np.log10(seen.min(axis=0)))
    decimals = np.maximum(for_largest, for_smallest).clip(min=0).astype(int)
    published = np.column_stack([column.round(places) for column, places in zip(seen.T, decimals)])
    return Data(
        subjects=np.zeros(len(times), dtype=int),
        times=times,
        doses=np.zeros(len(times)),
        cells=published if status == "original" else cells,
        published=published,
        decimals=decimals,
        status=status,
        test_rows=int(rng.integers(3, 6)) if chance(rng, SPLIT_SHARE) else 0,
    )
