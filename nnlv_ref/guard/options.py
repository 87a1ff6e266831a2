"""The options of a check, and the cases that they choose."""

import os
import shlex
import subprocess
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from itertools import combinations, islice
from math import isfinite
from pathlib import Path

import numpy as np

from nnlv_ref.guard import PRECISIONS, RESTRICTIONS, RTOL, TIMEOUT
from nnlv_ref.guard.cases import cases, find, restricted
from nnlv_ref.guard.cases.case import Case
from nnlv_ref.guard.cases.dynamics import INSTANT
from nnlv_ref.guard.expected import SINGLE, Bar, expected, tolerance
from nnlv_ref.guard.mutations import conventions, declared, under
from nnlv_ref.guard.protocol import EXACT, OPERATIONS, flat, operation_of
from nnlv_ref.guard.resampling import SCHEMES
from nnlv_ref.support.messages import InputError, closest


@dataclass(frozen=True)
class CheckOptions:
    """The options of `nnlv check`. The implementation is a `module`, a `command` or a file of `answers`."""

    module: str | None = None
    command: Sequence[str] = ()
    answers: Path | None = None
    only: Sequence[str] = ()
    skip: Sequence[str] = ()
    case: str | None = None
    require: Sequence[str] = ()
    known_failures: Path | None = None
    seed: int = 0
    rtol: float = RTOL
    atol: float | None = None  # as rtol, since states are of order 1
    timeout: float = TIMEOUT
    record: Path | None = None
    against: Path | None = None
    precision: str = "double"
    accepts: Sequence[str] = ()
    python: str | None = None
    convention: Sequence[str] = ()

    def __post_init__(self) -> None:
        _require_among("an operation", OPERATIONS, [*self.only, *self.skip, *self.require])
        _require_among("a precision", PRECISIONS, [self.precision])
        _require_among("something that --accepts takes", RESTRICTIONS, self.accepts)
        _require_among("a convention", [*conventions(), *SCHEMES], self.convention)
        _require_compatible(self.convention)
        limits = (self.bar.rtol, self.bar.atol, self.timeout)
        if not all(map(isfinite, limits)) or min(limits) < 0 or not self.timeout:
            raise InputError(
                "--rtol and --atol must be finite and at least 0, and --timeout finite and above 0"
            )
        if self.python and not self.module:
            raise InputError("--python goes with --module")
        if self.known_failures and (self.record or self.against):
            raise InputError("a record takes the place of --known-failures: give one or the other")
        if self.record and self.case:
            raise InputError("--record stores whole operations: leave --case out")

    @property
    def bar(self) -> Bar:
        return Bar(self.rtol, self.rtol if self.atol is None else self.atol, self.precision == "single")

    @property
    def operations(self) -> list[str]:
        """The operations that the options leave in."""
        only = [operation_of(self.case)] if self.case else self.only or OPERATIONS
        return [op for op in OPERATIONS if op in only and op not in self.skip]

    def select(self) -> list[Case]:
        """The cases to run. A single case brings those that it is compared with."""
        if self.case:
            chosen = _with_related(self.case)
        else:
            chosen = [
                case
                for op in self.operations
                for case in select(op, self.seed, self.bar.single, self.accepts)
            ]
        if not chosen:
            raise InputError("--only and --skip leave no operation to check")
        if left_out := [op for op in self.require if op not in self.operations]:
            raise InputError(f"--require names {left_out[0]}, which the other options leave out")
        return [under(case, self.convention) for case in chosen]

    @property
    def route(self) -> list[str]:
        """The options that name the implementation."""
        if self.command:
            return ["--", *self.command]
        return ["--module", self.module] if self.module else ["--answers", str(self.answers)]

    def command_line(self, first: Sequence[str], kept: Sequence[str] = ()) -> str:
        """A command for this implementation, with the options that bear on one case and those `kept`."""
        words = ["nnlv", "check", *first]
        for name in (*kept, "convention", "precision", "rtol", "atol", "timeout", "python"):
            value = getattr(self, name)
            if name == "atol" and value == self.rtol:
                continue
            listed = isinstance(value, list | tuple)
            if value != getattr(CheckOptions, name) and (value or not listed):
                words += [f"--{name}", ",".join(value) if listed else str(value)]
        quoted = subprocess.list2cmdline if os.name == "nt" else shlex.join
        return quoted([*words, *self.route])


def _with_related(case_id: str) -> list[Case]:
    case = find(case_id)
    if case is None:
        raise InputError(f"--case {case_id}: no case has this id; check.json lists them")
    names = case.relation.to if case.relation else ()
    related = [find(f"{case.op}/{name}") for name in names]
    return [*filter(None, related), case]


def _require_compatible(names: Sequence[str]) -> None:
    for first, second in combinations(declared(names), 2):
        same_text = dict(first.replacements).keys() & dict(second.replacements)
        if same_text or (first.fault and first.fault == second.fault):
            raise InputError(
                f"--convention: {first.convention} and {second.convention} are rivals, so give one"
            )


def _require_among(what: str, known: Sequence[str], names: Sequence[str]) -> None:
    for name in names:
        if name not in known:
            suggested = closest(str(name), known) or ", ".join(known)
            raise InputError(f"{name!r} is not {what}; try {suggested}")


GENERATED = 30  # cases an operation, for restricted code
SEEDED = 6  # and further ones under a seed
_TRIES = 400
_LOOSEST = 0.01  # of the answer: a case that needs a wider tolerance in single precision checks too little


def suits_single(case: Case) -> bool:
    """Whether float32 can hold a case's numbers, and answer it closely enough to show a mistake."""
    if case.undetermined or case.name.endswith(INSTANT) or (case.relation and case.relation.kind == "order"):
        return False
    if case.op not in EXACT:
        return True
    size = np.abs(flat(expected(case))).max()
    if 0 < size < np.sqrt(SINGLE.smallest):
        return False
    return bool(flat(tolerance(case, Bar(single=True))).max() <= _LOOSEST * (size or 1))


def select(op: str, seed: int = 0, in_single: bool = False, accepts: Collection[str] = ()) -> list[Case]:
    """An operation's cases, smallest first."""

    def suits(case: Case) -> bool:
        return not in_single or suits_single(case)

    usual = [*cases(op, seed), *(restricted.for_single(op) if in_single else ())]
    chosen = [case for case in usual if restricted.suits(case, accepts) and suits(case)]

    def generated(stream: int, count: int) -> list[Case]:
        drawn = (restricted.generated(op, frozenset(accepts), stream, number) for number in range(1, _TRIES))
        return list(islice(filter(suits, drawn), count))

    if accepts and seed:
        chosen += generated(seed, SEEDED)
    if accepts:
        chosen += generated(0, GENERATED)
    return sorted(chosen, key=lambda case: case.size)
