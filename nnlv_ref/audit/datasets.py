"""A spec's files, and the experiments in one under each selection of rows that the paper may have made."""

import hashlib
from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import groupby
from pathlib import Path

import numpy as np

from nnlv_ref.audit.problem import MONTH, Experiment, rows_between
from nnlv_ref.audit.reasons import AwaitedFileError, MissingRowsError
from nnlv_ref.audit.spec.sections import Data, File
from nnlv_ref.identifiability import precision
from nnlv_ref.support.arrays import Array
from nnlv_ref.support.files import read_file
from nnlv_ref.support.messages import InputError, blame, pick
from nnlv_ref.tables import Table, read_table, spell_key

MOST_BYTES = 200_000_000
_PACKAGE = Path(__file__).parents[1]
HOME = _PACKAGE if (_PACKAGE / "specs").is_dir() else _PACKAGE.parent  # a wheel, or a checkout
MOST_ROWS = 5000
USUAL_ERROR = 0.005  # of each value, for rebuilt data whose spec states none
DEVIATIONS = 3.0  # times that error: as far as a value is likely to be off
UNEVEN = 1.6  # the ratio of two intervals that shows a row to be missing
MOST_DIGITS = 15
MANY_MONTHS = 24
READER_KEYS = {"sheet", "times", "subject", "keep", "names", "values", "inputs", "absent", "encoding"}


@dataclass(frozen=True)
class DataFile:
    """A file on disk. It is `replaced` if it was given in place of the spec's own."""

    path: Path
    outside: bool = False  # of the spec's folder and the bundled data
    obtain: str | None = None
    sha256: str | None = None
    replaced: bool = False

    @property
    def is_awaited(self) -> bool:
        """Whether the user has still to obtain it."""
        return self.obtain is not None and not self.path.exists()

    def content(self) -> bytes:
        with blame(self.path):
            return read_file(self.path, MOST_BYTES)

    def verified(self) -> Path:
        """Its path, if it is there and has the stated hash."""
        if self.is_awaited:
            raise AwaitedFileError(
                f"This needs {self.path.name} beside the spec. To obtain it: {self.obtain}"
            )
        if self.sha256 and (found := hashlib.sha256(self.content()).hexdigest()) != self.sha256.lower():
            raise InputError(
                f"{self.path}: its sha256 hash is {found}, not {self.sha256}:"
                " this is not the file that the spec was written for"
            )
        return self.path


def locate(table: File, folder: Path) -> DataFile:
    """The file that a table names: beside the spec, or else among the bundled data."""
    beside = folder / table.file
    bundled = HOME / "data" / table.file
    path = bundled if bundled.is_file() and not beside.exists() else beside
    inside = any(path.resolve().is_relative_to(home.resolve()) for home in (folder, HOME / "data"))
    return DataFile(path, not inside, table.obtain, table.sha256)


@dataclass(frozen=True, eq=False)
class Selection:
    """One choice of rows and of their split, in each subject's experiment."""

    name: str
    experiments: tuple[Experiment, ...]

    def of_subject(self, subject: str | None) -> "Selection":
        """That subject's experiment alone, or else all."""
        if subject is None:
            return self
        by_name = {experiment.name: experiment for experiment in self.experiments if experiment.name}
        return replace(self, experiments=(by_name[pick(by_name, subject, "subject")],))

    def beside(self, other: "Selection") -> "Selection":
        """Each subject's rows, with the other selection's columns after their own."""
        paired = [run.beside(other.of_subject(run.name or None).experiments[0]) for run in self.experiments]
        return replace(self, experiments=tuple(paired))


@dataclass(frozen=True)
class Dataset:
    """`error` is a rebuilt value's relative standard deviation, and `notes` say how the file was read."""

    selections: list[Selection]
    rebuilt: bool
    error: float
    notes: tuple[str, ...]


def load(source: DataFile, data: Data, species: list[str], folder: Path) -> Dataset:
    """Read a file as the spec's table describes. `folder` is the spec's."""
    table = _read(source.verified(), data, species, folder)
    with blame(source.path):
        if len(table.t) > MOST_ROWS:
            raise InputError(f"an audit takes at most {MOST_ROWS} rows")
        scale = data.scale if isinstance(data.scale, dict) else dict.fromkeys(species, data.scale)
        factors = np.array([scale.get(name, 1.0) for name in species])
        if data.shares and _whole(table.u * factors) == 100:
            factors = factors / 100
            table = table.noting("Percentages were divided by 100.")
        try:
            rows_between(table.labels, data.rows if source.replaced else "..", len(table.t))
        except MissingRowsError:
            table = table.noting(f"It has no rows {data.rows}, so it is read from its first.")
            data = data.model_copy(update={"rows": ".."})
        if data.row_of_month and not _is_dated(table.labels):
            table = table.noting("Its times are not dates, so row_of_month has no rows to choose among.")
        half = _half_units(np.abs(table.u), data) * factors
        table = replace(table, u=table.u * factors)
        by_subject = [dict(_experiments(table, k, half, data)) for k in range(len(table.experiments))]
        names = [name for name in by_subject[0] if all(name in choices for choices in by_subject)]
        if not names:
            needed = min(map(sum, data.splits), default=2)
            raise InputError(f"too few rows: the spec needs {needed}{' months' if data.row_of_month else ''}")
    splits = {(run.cut, run.end - run.cut) for name, run in by_subject[0].items() if name in names}
    for cut, held_out in data.splits:
        if (cut, held_out) not in splits:
            split = f"{cut} + {held_out}"
            table = table.noting(f"There are too few rows for the split {split}, so it is left out.")
    selections = [Selection(name, tuple(choices[name] for choices in by_subject)) for name in names]
    rebuilt = data.status == "rebuilt"
    error = USUAL_ERROR if data.error is None else data.error
    return Dataset(selections, rebuilt, error if rebuilt else 0.0, table.notes)


def _spelt_as_key(option: str, value: str) -> str | None:
    """How a spec says one of the reader's options, if it can."""
    if option == "time":
        return spell_key("time_column", value)
    return spell_key(option, value) if option in Data.model_fields else None


def _read(path: Path, data: Data, species: list[str], folder: Path) -> Table:
    columns = [data.columns.get(name, name) for name in species]
    metadata = folder / data.metadata if data.metadata else None
    options = data.model_dump(include=READER_KEYS) | {"time": data.time_column, "metadata": metadata}
    return read_table(path, columns=columns, spell=_spelt_as_key, **options)


def _whole(u: Array) -> int:
    """What rows of shares sum to: 1, or 100."""
    total = np.median(np.nansum(u, axis=1))
    for whole in (1, 100):
        if whole / 3 < total < whole * 3:
            return whole
    raise InputError(f"the spec expects shares, but a typical row sums to {total:.4g}")


def _half_units(u: Array, data: Data) -> Array:
    """Each cell's rounding. A column may keep so many decimals, or so many digits. A zero is exact."""
    if data.decimals is not None:
        return np.where(u > 0, 0.5 * 10.0**-data.decimals, 0.0)
    power = 10 ** np.floor(np.log10(np.where(u > 0, u, 1.0)))
    by_digits = precision(np.nan_to_num(u / power).round(MOST_DIGITS - 1)) * power
    return np.where(u > 0, np.maximum(precision(np.nan_to_num(u)), by_digits), 0.0)


def _is_dated(labels: tuple[str, ...]) -> bool:
    return all(MONTH.match(label) for label in labels)


def _monthly(labels: tuple[str, ...], rows: list[int], choices: list[int]) -> dict[str, list[int]]:
    """For each choice, that row of every month. A file with a row a month leaves nothing to choose."""
    months = [list(group) for _, group in groupby(rows, lambda k: labels[k][:7])]
    if not (choices and _is_dated(labels) and len(months) < len(rows)):
        return {"": rows}
    taken = {}
    for choice in choices:
        first_too_short = next((k for k, month in enumerate(months) if len(month) < abs(choice)), None)
        name = "last row" if choice == -1 else f"row {choice}"
        index = choice - 1 if choice > 0 else choice
        taken[f"{name} of each month"] = [month[index] for month in months[:first_too_short]]
    return taken


def _clock(table: Table) -> Array:
    """Years, for data that span many months; otherwise the file's own times."""
    months = [MONTH.match(label) for label in table.labels]
    years = [int(month[1]) + (int(month[2]) - 1) / 12 for month in months if month]
    return np.array(years) if len(set(years)) > MANY_MONTHS and len(years) == len(months) else table.t


def _running_totals(u: Array, labels: tuple[str, ...]) -> Array:
    """A series may end early, but no total can be had past a gap in it."""
    totals = u.cumsum(axis=0)
    if (np.isnan(totals) & ~np.isnan(u)).any():
        gap = labels[np.isnan(u).any(axis=1).argmax()]
        raise InputError(
            f"`accumulate` needs every value, and row {gap} lacks one: fill it in, or set `rows`"
        )
    return totals


def _experiments(whole: Table, subject: int, half: Array, data: Data) -> Iterator[tuple[str, Experiment]]:
    """A subject's experiment under each choice of rows and each split that it is long enough for."""
    table = whole.experiments[subject]
    half = half[whole.subject == subject]
    clock = _clock(table)
    is_rounded = data.status == "rounded" or data.decimals is not None
    window = rows_between(table.labels, data.rows, len(table.t))
    for choice, rows in _monthly(table.labels, list(range(len(table.t))[window]), data.row_of_month).items():
        labels = tuple(table.labels[k] for k in rows)
        t = np.arange(len(rows), dtype=float) if data.time == "rows" else table.t[rows]
        for cut, held_out in data.splits or [[len(rows), 0]]:
            end = cut + held_out
            if not 2 <= end <= len(rows):
                continue
            gaps = np.diff(table.t[rows[:end]])
            if data.time == "rows" and gaps.max() > UNEVEN * gaps.min():
                raise InputError(f"the spec takes one step a row, but a gap follows {labels[gaps.argmax()]}")
            name = ", ".join(filter(None, [choice, f"{cut} + {held_out} rows" if held_out else ""]))
            u = _running_totals(table.u[rows], labels) if data.accumulate else table.u[rows]
            experiment = Experiment(
                name=table.name,
                t=t * data.time_scale,
                u=u,
                observed=u[None],
                inputs=dict(zip(data.inputs, table.v[rows].T)),
                labels=labels,
                clock=clock[rows],
                cut=cut,
                end=end,
                half=half[rows] * is_rounded,
                coarse_half=half[rows] * (is_rounded or data.status is None),
                accumulated=data.accumulate,
            )
            yield name or "all rows", experiment
