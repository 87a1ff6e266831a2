"""A study: what a check may know of a paper, and the problems that it may pose."""

from collections.abc import Callable, Hashable, Iterable, Mapping
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path
from threading import Event, RLock
from typing import Any

from nnlv_ref.audit import datasets
from nnlv_ref.audit.assumptions import Assumptions, rounded_inputs
from nnlv_ref.audit.building import build_model
from nnlv_ref.audit.conventions import Conventions
from nnlv_ref.audit.datasets import DataFile, Dataset, Selection, locate
from nnlv_ref.audit.models import Model, printed_values
from nnlv_ref.audit.problem import Dependencies, Experiment, Problem, Quantity, T
from nnlv_ref.audit.spec.printed import Digits, Entry, Printed, remedy
from nnlv_ref.audit.spec.sections import Data, File, Tables
from nnlv_ref.support.arrays import Array
from nnlv_ref.support.messages import InputError, blame, pick


@dataclass(frozen=True)
class Study:
    """`model_name`, `data_name` and `subject` are the claim's own choices, where it makes them.

    `stated` holds the claim's keys, and `inferred` the conventions to take in place of the likeliest.
    `establishes` says whether some claim's digits show a cause to be at work in a model.
    """

    tables: Tables
    folder: Path
    sources: Mapping[str, DataFile]
    seed: int
    model_name: str | None = None
    data_name: str | None = None
    subject: str | None = None
    stated: Mapping[str, Any] = field(default_factory=dict)
    inferred: Mapping[str, Any] = field(default_factory=dict)
    establishes: Callable[[str, Iterable[str]], bool] = lambda cause, models: False
    shared: dict[Hashable, Any] = field(default_factory=dict)
    locks: dict[Hashable, RLock] = field(default_factory=dict)
    stopped: Event = field(default_factory=Event)  # once set, any training that is under way gives up

    @property
    def species(self) -> list[str]:
        return self.tables.paper.species

    def index(self, species: str) -> int:
        """The position of a species."""
        return self.species.index(pick(self.species, species, "species"))

    def indices(self, species: list[str] | None = None) -> list[int]:
        """The positions of some species, or by default of all."""
        return [self.index(name) for name in (self.species if species is None else species)]

    def once(self, key: Hashable, work: Callable[[], T]) -> T:
        """`work`, done once for all the paper's claims."""
        with self.locks.setdefault(key, RLock()):
            if key not in self.shared:
                self.shared[key] = work()
            return self.shared[key]

    def model(self, name: str | None = None) -> Model:
        """The model called `name`, or else the claim's."""
        name = pick(self.tables.models, name or self.model_name, "model")
        return self.once(("model", name), lambda: build_model(name, self.tables, self.folder))

    def with_data(self, name: str | None, subject: str | None) -> "Study":
        """This study, with another choice of data."""
        return replace(self, data_name=name, subject=subject)

    def data_key(self) -> str:
        """The name of the claim's data set."""
        return pick(self.tables.data, self.data_name, "data set")

    @property
    def data_table(self) -> Data:
        return self.tables.data[self.data_key()]

    def dataset(self) -> Dataset:
        """The claim's data set."""
        name = self.data_key()
        load = partial(datasets.load, self.sources[name], self.data_table, self.species, self.folder)
        with blame(f"data.{name}"):
            return self.once(("data", name), load)

    def selections(self) -> list[Selection]:
        """Each way in which the paper may have taken the claim's rows."""
        return [selection.of_subject(self.subject) for selection in self.dataset().selections]

    def series(self) -> list[Experiment]:
        """The one experiment of each selection, for a method that takes a single series."""
        if any(len(selection.experiments) > 1 for selection in self.selections()):
            raise InputError("this needs a single series, and the data have several subjects: set `subject`")
        return [selection.experiments[0] for selection in self.selections()]

    def data_dependencies(self) -> Dependencies:
        """The record of a value that rests on the claim's data."""
        return Dependencies(data=True, rebuilt=self.dataset().rebuilt)

    def side_files(self) -> dict[str, DataFile]:
        """The files that the spec reads besides its data sets: coefficient tables and sample sheets."""
        models = self.tables.models
        files: dict[str, File] = {f"{name} coefficients": m.table for name, m in models.items() if m.table}
        for name, data in self.tables.data.items():
            if data.metadata:
                files[f"{name} sample sheet"] = File(file=data.metadata, obtain=data.obtain)
        return {name: locate(file, self.folder) for name, file in files.items()}

    def entries(self, entries: list[Entry]) -> list[Entry]:
        """`entries`, with each name from [numbers] replaced by what it stands for."""
        return [item for entry in entries for item in self.tables.numbers.get(entry.value, [entry])]

    def printed(self, entries: list[Entry], count: int | None = None) -> list[Printed]:
        """Printed results, given as they are or by name."""
        numbers = []
        for entry in self.entries(entries):
            if not (number := entry.as_result()):
                raise InputError(
                    f"{entry.value!r} is neither a number nor a name in [numbers]{remedy(entry.value)}"
                )
            numbers.append(number)
        if count not in (None, len(numbers)):
            raise InputError(f"wrong shape: expected {count} printed numbers, found {len(numbers)}")
        return _with_zeros_as_fine_as_the_rest(numbers)

    def under(self, conventions: Mapping[str, Any]) -> "Study":
        """This study, with these values for some conventions."""
        return replace(self, inferred={**self.inferred, **conventions})

    def conventions(self, dependencies: Dependencies) -> Conventions:
        """Those that could move a quantity with these dependencies."""
        experiments = self.selections()[0].experiments if dependencies.data else ()
        return Assumptions(self.tables, self.stated, self.inferred, experiments).behind(dependencies)

    @property
    def loosest_digits(self) -> Digits:
        return self.conventions(Dependencies()).loosest_digits

    def value(self, quantity: Quantity) -> Array:
        """The quantity as printed, in the first way to read the data."""
        return quantity.at(self.problems(quantity.dependencies)[0])

    def problems(self, dependencies: Dependencies) -> list[Problem]:
        """The problem under its conventions, for each way to read the data that the spec gives."""
        conventions = self.conventions(dependencies)
        numbers = rounded_inputs(dependencies, conventions)
        values = printed_values(numbers)
        problem = Problem(dependencies.models, numbers, values, (), conventions, self.species)
        if not dependencies.data:
            return [problem]
        selections = self.selections()
        for name in dependencies.responses:
            responses = replace(self, data_name=name).dataset().selections[0]
            selections = [selection.beside(responses) for selection in selections]
        problem = replace(problem, data_error=self.dataset().error)
        return [
            replace(problem, experiments=rows.experiments, name=rows.name if len(selections) > 1 else "")
            for rows in selections
        ]


def _with_zeros_as_fine_as_the_rest(numbers: list[Printed]) -> list[Printed]:
    """In (0, 0.45), the 0 does not stand for anything up to a half."""
    half = max((number.half for number in numbers if number.value), default=0.0)
    if not 0 < half < 0.5:
        return numbers
    return [Printed(n.text, 0.0, min(n.half, half), half) if n.text == "0" else n for n in numbers]
