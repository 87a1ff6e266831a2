"""Checks of an equilibrium: where it is, and its eigenvalues."""

import re
from functools import partial
from typing import Literal

import numpy as np
from scipy.optimize import linear_sum_assignment

from nnlv_ref.arrays import Array
from nnlv_ref.audit.checks.base import Check
from nnlv_ref.audit.judging import Explanation, Question, compare, digits, outside_bounds, values_of
from nnlv_ref.audit.printed import DIGITS, Entry, Numbers, Printed, Words
from nnlv_ref.audit.proofs import root_bounds, spectrum
from nnlv_ref.audit.scope import Scope
from nnlv_ref.audit.verdicts import Outcome, show
from nnlv_ref.audit.vocabulary import root
from nnlv_ref.audit.world import World
from nnlv_ref.errors import InputError
from nnlv_ref.model import split
from nnlv_ref.stability import modes

_COMPLEX = re.compile(rf"(?:([+-]?{DIGITS}) ?(?=[+±-]))?(\+/-|[+±-]?) ?({DIGITS}) ?[ij]", re.ASCII)
AT_RESCALED = "The Jacobian at the root divided by its sum"


class AtEquilibrium(Check):
    """`present` names the species that are not zero at the equilibrium; by default, all."""

    present: Words | None = None
    explanations: list[Literal["rescaled-root"]] = []

    def face(self, scope: Scope) -> list[int]:
        return sorted({scope.index(name) for name in self.present or scope.species})

    def point(self, world: World, rescaled: bool = False) -> Array:
        u = root(world, present=self.face(world.scope))
        return u / u.sum(axis=-1, keepdims=True) if rescaled and u.sum(axis=-1).all() else u

    def eigenvalues(self, world: World, rescaled: bool = False) -> Array:
        return modes(*split(world.coefficients()), self.point(world, rescaled))[0].astype(complex)


class Equilibrium(AtEquilibrium):
    """The printed point is the equilibrium."""

    printed: Numbers

    def judge(self, scope: Scope) -> Outcome:
        printed = scope.printed(self.printed, len(scope.species))

        def refute() -> str | None:
            return outside_bounds(printed, root_bounds(scope, self.face(scope)))

        description = f"That point divided by its sum, {show(self.point(World(scope)).sum())},"
        rescaled = partial(self.point, rescaled=True)
        others = [Explanation(name, description, rescaled) for name in self.explanations]
        return compare(Question(self.point, printed, (), others, refute), scope)


def complex_parts(scope: Scope, entries: list[Entry]) -> list[Printed]:
    """Printed eigenvalues' real parts, then their imaginary ones. A part left out is 0 to the same digit."""
    pairs = []
    for entry in scope.entries(entries):
        texts: list[tuple[str | None, str | None]] = [(entry.value, None)]
        if match := _COMPLEX.fullmatch(entry.value):
            texts = [
                (match[1], sign + match[3]) for sign in ("-+" if match[2] in ("±", "+/-") else [match[2]])
            ]
        for pair in texts:
            parts = [
                scope.printed([entry.model_copy(update={"value": x})], 1)[0] if x else None for x in pair
            ]
            zero = Printed("0", 0.0, max(part.half for part in parts if part))
            pairs.append([part or zero for part in parts])
    return [pair[part] for part in (0, 1) for pair in pairs]


def as_parts(values: Array) -> Array:
    """Complex numbers as their real parts followed by their imaginary ones."""
    return np.concatenate([values.real, values.imag], axis=-1)


def as_complex(parts: Array) -> Array:
    """The inverse of `as_parts`."""
    return parts[: len(parts) // 2] + 1j * parts[len(parts) // 2 :]


class Eigenvalues(AtEquilibrium):
    """The printed numbers are eigenvalues there, in any order. An explanation must also give `at`."""

    printed: Numbers
    at: Numbers | None = None

    def judge(self, scope: Scope) -> Outcome:
        printed, n = complex_parts(scope, self.printed), len(scope.species)
        wanted, half = as_complex(values_of(printed)), np.abs(as_complex(digits(printed).scale))
        at = scope.printed(self.at, n) if self.at else []
        if len(wanted) > n:
            raise InputError(f"wrong shape: {n} species have {n} eigenvalues, not {len(wanted)}")

        def nearest(world: World, rescaled: bool = False) -> Array:
            found = self.eigenvalues(world, rescaled)
            rows = found.reshape(-1, n)
            order = [linear_sum_assignment(np.abs(wanted[:, None] - row) ** 2)[1] for row in rows]
            return as_parts(np.take_along_axis(rows, np.array(order), 1).reshape(*found.shape[:-1], -1))

        def rescaled(world: World) -> Array:
            return np.concatenate([nearest(world, True), self.point(world, True)[..., : len(at)]], axis=-1)

        def refute() -> str | None:
            discs = spectrum(scope, self.face(scope))
            apart = np.abs(wanted[:, None] - discs.centres) > discs.radii + half[:, None]
            return str(discs) if apart.all(axis=1).any() else None

        description = AT_RESCALED + (", which is then the printed point," if at else "")
        others = [Explanation(name, description, rescaled, at) for name in self.explanations]
        published = [entry.value for entry in scope.entries(self.printed)]
        return compare(Question(nearest, printed, published, others, refute, display=as_complex), scope)
