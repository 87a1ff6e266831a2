"""Functions whose names were meant to be an operation's. Left alone, they would pass as declining it."""

from difflib import SequenceMatcher
from functools import cache

from nnlv_ref.guard.protocol import OPERATIONS
from nnlv_ref.support.text import closest

_OTHER_THINGS = {
    "mse",
    "nrmse",
    "rmsle",
    "rk45",
    "rkf4",
    "adamw",
    "nadam",
    "radam",
    "algorithm2",
    "algorithm",
}
_SHORT = 4  # letters; most changes to so short a name give another word
_LONG = 8


def _letters(name: str) -> str:
    return name.lower().replace("_", "").replace(".", "")


def _slips(name: str, op: str) -> int:
    """How many letters are wrong, missing or out of place."""
    matched = sum(block.size for block in SequenceMatcher(None, name, op).get_matching_blocks())
    return max(len(name), len(op)) - matched


@cache
def _meant(name: str) -> str | None:
    """The operation that a name is a misspelling of."""
    written = _letters(name)
    operations = {_letters(op): op for op in OPERATIONS}
    right = closest(written, operations)
    if not right or name in OPERATIONS or written in _OTHER_THINGS:
        return None
    if len(right) <= _SHORT and len(written) == len(right) and sorted(written) != sorted(right):
        return None
    return operations[right] if _slips(written, right) <= (2 if len(right) >= _LONG else 1) else None


def near_miss(op: str, offered: object) -> str | None:
    """The first of an implementation's function names that nearly matches an operation which it lacks."""
    names = [name for name in offered if isinstance(name, str)] if isinstance(offered, list) else []
    return next((name for name in names if len(name) < 3 * _LONG and _meant(name) == op), None)
