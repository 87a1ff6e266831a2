"""A mistake that is common enough to have an id and a sentence of its own."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

from nnlv_ref.guard.cases.case import Case
from nnlv_ref.guard.compare import Seen

Sign = Callable[[Case, Seen], bool | None]  # whether an answer shows a fault; None if it cannot tell


@dataclass(frozen=True)
class Fault:
    """Known by the mutations that carry its id or, where the answers depend on the code, by its `sign`.

    An `intermittent` fault need not show in every case that it could. The sign of an `independent` one is
    no rival to another's: where both show, both faults are there. A `vague` one is named only when no
    mutation says more.
    """

    id: str
    ops: Sequence[str]
    summary: str
    sign: Sign | None = None
    intermittent: bool = False
    independent: bool = False
    vague: bool = False
