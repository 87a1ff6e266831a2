"""A form's dials, and a variant: the form with some of them turned.

A form asks its variant for each formula that could be another (`pick`), for each constant (`number`), and
shows it each quantity that it works out (`array`). With nothing turned, the form is the protocol's operation.
"""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, Generic, TypeVar

import numpy as np

from nnlv_ref.guard.forms.alterations import ALTERATIONS, Altered
from nnlv_ref.guard.forms.terms import Terms
from nnlv_ref.support.arrays import Array

T = TypeVar("T")

# By subject: the words of a choice's option, a constant's value, an alteration, or further terms.
Changes = Mapping[str, str | float | Altered | Terms]


@dataclass(frozen=True)
class Choice(Generic[T]):
    """Formulas by their words, the right one first. The protocol allows the `harmless` ones too."""

    subject: str
    options: Mapping[str, T]
    harmless: Collection[str] = ()

    @cached_property
    def right(self) -> str:
        return next(iter(self.options))


@dataclass(frozen=True)
class Constant:
    """A number in a form. Those of one `group` are also measured together. `unit` is a large change in it."""

    subject: str
    right: float
    group: str = ""
    unit: float = 1.0

    @property
    def start(self) -> float:
        """Where a measurement of it begins."""
        return float(self.right)


@dataclass(frozen=True)
class Variant:
    """What a form computes with these changes."""

    changes: Changes = field(default_factory=dict)

    def pick(self, choice: Choice[T]) -> T:
        words: Any = self.changes.get(choice.subject, choice.right)
        return choice.options[words]

    def number(self, constant: Constant) -> float:
        value: Any = self.changes.get(constant.subject, constant.right)
        return value

    def array(self, subject: str, value: Any) -> Array:
        change: Any = self.changes.get(subject)
        if change is None:
            return value
        return ALTERATIONS[change.how].apply(np.asarray(value, float), change.amount)

    def terms(self, subject: str) -> Terms:
        terms: Any = self.changes.get(subject, ())
        return terms


@dataclass(frozen=True)
class Survey(Variant):
    """A variant that notes the dials that it is asked for, and the first value of each quantity."""

    choices: dict[str, Choice[Any]] = field(default_factory=dict)
    constants: dict[str, Constant] = field(default_factory=dict)
    arrays: dict[str, Array] = field(default_factory=dict)
    polynomials: set[str] = field(default_factory=set)

    def pick(self, choice: Choice[T]) -> T:
        self.choices[choice.subject] = choice
        return super().pick(choice)

    def number(self, constant: Constant) -> float:
        self.constants[constant.subject] = constant
        return super().number(constant)

    def array(self, subject: str, value: Any) -> Array:
        self.arrays.setdefault(subject, np.array(value, float))
        return super().array(subject, value)

    def terms(self, subject: str) -> Terms:
        self.polynomials.add(subject)
        return super().terms(subject)

    @property
    def subjects(self) -> set[str]:
        return {*self.choices, *self.constants, *self.arrays, *self.polynomials}


def switch(subject: str, right: str, wrong: str) -> Choice[bool]:
    """A choice of two, which is true when it is wrong."""
    return Choice(subject, {right: False, wrong: True})


def among(subject: str, *words: str) -> Choice[str]:
    """A choice whose options are their own words."""
    return Choice(subject, dict(zip(words, words)))
