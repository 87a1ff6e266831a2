"""What a check can reach: one paper's inputs, its data, and work that its claims share."""

from collections.abc import Callable, Hashable, Iterable
from dataclasses import dataclass, field
from typing import Any, TypeVar

from nnlv_ref.audit import datasets
from nnlv_ref.audit.naming import pick
from nnlv_ref.audit.printed import Entry, Printed
from nnlv_ref.audit.sections import Inputs
from nnlv_ref.errors import InputError, blame

T = TypeVar("T")
Watch = Callable[[Iterable[Any], str, int], Iterable[Any]]  # items, description, total


@dataclass(frozen=True)
class Scope:
    """`model` and `data` are the claim's own choice. `touched` collects the data sets that it has used."""

    inputs: Inputs
    files: dict[str, datasets.DataFile]
    seed: int
    watch: Watch
    model: str | None = None
    data: str | None = None
    shared: dict[Hashable, Any] = field(default_factory=dict)
    touched: set[str] = field(default_factory=set)

    @property
    def species(self) -> list[str]:
        return self.inputs.paper.species

    def index(self, species: str) -> int:
        """The position of a species."""
        return self.species.index(pick(self.species, species, "species"))

    def once(self, key: Hashable, work: Callable[[], T]) -> T:
        """`work`, done once for all the paper's claims."""
        if key not in self.shared:
            self.shared[key] = work()
        return self.shared[key]

    def model_name(self, name: str | None = None) -> str:
        """The model called `name`, or else the claim's."""
        return pick(self.inputs.models, name or self.model, "model")

    def dataset(self) -> datasets.Dataset:
        """The claim's data set."""
        name = pick(self.inputs.data, self.data, "data set")
        self.touched.add(name)
        with blame(f"data.{name}"):
            return self.once(
                ("data", name), lambda: datasets.load(self.files[name], self.inputs.data[name], self.species)
            )

    @property
    def uses_replaced_data(self) -> bool:
        return any(self.files[name].replaced for name in self.touched)

    def entries(self, entries: list[Entry]) -> list[Entry]:
        """`entries`, with each name from [numbers] replaced by what it stands for."""
        return [item for entry in entries for item in self.inputs.numbers.get(entry.value, [entry])]

    def printed(self, entries: list[Entry], count: int | None = None) -> list[Printed]:
        """Printed numbers, given as they are or by name."""
        numbers = []
        for entry in self.entries(entries):
            if not (number := entry.literal()):
                raise InputError(f"{entry.value!r} is neither a number nor a name in [numbers]")
            numbers.append(number)
        if count not in (None, len(numbers)):
            raise InputError(f"wrong shape: expected {count} printed numbers, found {len(numbers)}")
        return numbers
