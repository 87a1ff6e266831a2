"""A case, its inputs in other units, and the twins of a case whose answers follow from its own."""

import json
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np

from nnlv_ref.guard.oracle import ORACLE, Implementation
from nnlv_ref.guard.protocol import Args, Parts
from nnlv_ref.support.arrays import Array

# What may be unusual about an input.
INTEGER = "whole-number input"
UNEVEN = "uneven times"
EXTINCT = "an extinct species"
TINY = "tiny states"
LARGE = "large states"

LABELS = ("subject", "samples")  # arrays that always hold whole numbers
_STATES = ("u", "u0", "observed", "target")  # the arguments that hold states

# The powers of the unit of state and of the unit of time in each argument, and in each plain result.
_DIMENSIONS = (
    {"r": (0, -1), "g": (0, -2), "A": (-1, -1), "jacobian": (0, -1), "eigenvalues": (0, -1)}
    | dict.fromkeys(["u", "u0", "observed", "predicted", "equilibrium", "rmse"], (1, 0))
    | dict.fromkeys(["rk4", "rk4_forced", "simulate"], (1, 0))
    | dict.fromkeys(["du", "rhs", "differences"], (1, -1))
    | dict.fromkeys(["t", "t0", "h"], (0, 1))
)


@dataclass(frozen=True)
class CaseRelation:
    """What ties a case to the cases named in `to`. `carry` turns the answer to the first into its own."""

    kind: str
    to: tuple[str, ...]
    carry: Callable[[Parts], Parts] | None = None


@dataclass(frozen=True, eq=False)
class Case:
    """One request. `truth` holds the coefficients behind the data, where no formula gives the answer.

    `conventions` names those that the implementation declares, and `oracle` is the code that keeps to them.
    """

    op: str
    name: str
    args: Args
    relation: CaseRelation | None = None
    truth: Parts | None = None
    undetermined: bool = False
    conventions: tuple[str, ...] = ()
    oracle: Implementation = field(default_factory=lambda: ORACLE, repr=False)

    @property
    def id(self) -> str:
        return f"{self.op}/{self.name}"

    @cached_property
    def request(self) -> str:
        """The line that an implementation reads."""
        request = {"id": self.id, "op": self.op, "args": self.args}
        return json.dumps(request, default=np.ndarray.tolist, separators=(",", ":")) + "\n"

    @cached_property
    def size(self) -> int:
        """How many numbers go in, plus how many steps or indices come out."""
        indices = self.args.get("n", 0) * self.args.get("replicates", 0)
        asked = self.args.get("steps", 0) + self.args.get("epochs", 0) + indices
        return _count(list(self.args.values())) + asked

    @property
    def species(self) -> int | None:
        """How many there are, or how many outputs a network has."""
        if "biases" in self.args and "u" not in self.args:
            return len(self.args["biases"][-1])
        return next((self.args[key].shape[-1] for key in ("r", "u", "observed") if key in self.args), None)

    @cached_property
    def traits(self) -> set[str]:
        """What is unusual about the input."""
        times = self.args.get("t", np.zeros(1))
        state = np.abs(next((self.args[key] for key in _STATES if key in self.args), 1))
        numbers = [value for name, value in self.args.items() if name not in LABELS]
        arrays = [value for value in numbers if isinstance(value, np.ndarray)]
        steps = np.diff(times)[np.diff(self.args.get("subject", 0 * times)) == 0]
        found = {
            INTEGER: any(array.dtype.kind == "i" for array in arrays),
            UNEVEN: not np.allclose(steps, steps[:1], atol=0),
            EXTINCT: (state == 0).any(),
            TINY: 0 < state.max() < 1e-2,
            LARGE: state.max() > 1e3,
        }
        return {trait for trait, present in found.items() if present}


def _count(value: Any) -> int:
    return sum(map(_count, value)) if isinstance(value, list) else np.size(value)


def in_units(values: Args, state: float = 1, time: float = 1) -> Args:
    """Arguments or parts after every state is multiplied by `state` and every time by `time`."""

    def convert(name: str, value: Any) -> Any:
        of_state, of_time = _DIMENSIONS[name]
        return value * (state**of_state * time**of_time)

    return {name: convert(name, value) if name in _DIMENSIONS else value for name, value in values.items()}


def _rotated(values: Args) -> Args:
    """Arguments or parts after the last species becomes the first."""
    by_species = _DIMENSIONS.keys() - {"t", "t0", "h", "eigenvalues"}
    axes = {name: (0, 1) if name in ("A", "jacobian") else (-1,) for name in by_species}
    return {name: np.roll(value, 1, axes[name]) if name in axes else value for name, value in values.items()}


def twin(case: Case, name: str, kind: str, change: Callable[[Args], Args]) -> Case:
    """The case after a change that acts on arguments and on results alike."""

    def carry(found: Parts) -> Parts:
        return {"result": change({case.op: found["result"]})[case.op]} if "result" in found else change(found)

    if case.truth:  # two trainings differ too much to be held to each other
        return Case(case.op, f"{case.name}-{name}", change(case.args), truth=change(case.truth))
    return Case(case.op, f"{case.name}-{name}", change(case.args), CaseRelation(kind, (case.name,), carry))


def twins(case: Case) -> list[Case]:
    """The case, relabelled and rescaled. Powers of two leave every digit as it is."""
    return [
        twin(case, "relabelled", "relabelling the species", _rotated),
        twin(case, "rescaled", "changing the units", lambda values: in_units(values, 8, 2)),
    ]


def rounded(values: Any, digits: int = 6) -> Array:
    """To significant digits, with no negative zero."""
    flat = [float(f"{value:.{digits}g}") + 0.0 for value in np.ravel(values).tolist()]
    return np.reshape(flat, np.shape(values))


def scaled(args: Args, state: float = 1, time: float = 1) -> Args:
    """`args` in other units, with the digits that they had."""
    return {
        name: rounded(value, 12)[()] if np.asarray(value).dtype.kind == "f" else value
        for name, value in in_units(args, state, time).items()
    }
