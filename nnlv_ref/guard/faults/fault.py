"""A known fault, and whether it accounts for an answer."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from nnlv_ref.guard.cases.case import Case
from nnlv_ref.guard.compare import Seen, difference, distance, finite, gaps, mismatch, relative_error, usable
from nnlv_ref.guard.expected import TRAINED, Bar, expected, tolerance
from nnlv_ref.guard.protocol import Parts, parts

Variant = Callable[[Case], Any]  # the result that faulty code gives
Sign = Callable[[Case, Seen], bool | None]  # whether a wrong answer shows a fault; None if it cannot tell


@dataclass(frozen=True)
class Fault:
    """A mistake, known by the results of its `variants` or, where those depend on the code, by its `sign`.

    An `intermittent` one need not show in every case that it could. The sign of an `independent` one
    is no rival to another's: where both show, both faults are there.
    """

    id: str
    ops: Sequence[str]
    summary: str
    variants: Sequence[Variant] = ()
    sign: Sign | None = None
    intermittent: bool = False
    independent: bool = False


def of_args(function: Callable[..., Any], **options: Any) -> Variant:
    """The variant that calls `function` with a case's arguments."""
    return lambda case: function(**case.args, **options)


def of_result(change: Callable[[Any], Any]) -> Variant:
    """The variant that spoils the one array of the right result."""
    return lambda case: change(expected(case)["result"])


def predicted(variant: Variant, case: Case) -> Parts | None:
    """A variant's answer, unless it breaks down."""
    try:
        answer = parts(case.op, variant(case))
    except np.linalg.LinAlgError:
        return None
    return answer if finite(answer) else None


def accounts_for(variant: Variant, case: Case, found: Parts, bar: Bar) -> bool | None:
    """Whether a variant gives this wrong answer. None where it blows up, which no two codes do alike."""
    theirs = predicted(variant, case)
    if theirs is None:
        return None
    if not mismatch(case, theirs, bar):
        return False
    if case.op == "fit_network":
        return usable(case, found) and distance(found, theirs) <= TRAINED
    allowed = tolerance(case, bar)
    if not usable(case, theirs):
        slack = {name: allowed[name].max() + 1e-6 * np.abs(part) for name, part in theirs.items()}
        return not difference(case, found, theirs, slack)
    # The variant must leave under a thousandth of the error unexplained; more where any solver will do.
    share, off = 0.05 if case.op == "simulate" else 1e-3, gaps(case, theirs)
    slack = {name: part + share * off[name].max() for name, part in allowed.items()}
    if not difference(case, found, theirs, slack):
        return True
    return None if "u0" in case.args and relative_error(case, theirs) > 100 else False
