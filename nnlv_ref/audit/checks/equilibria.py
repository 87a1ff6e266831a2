"""Checks of an equilibrium: where it is, its eigenvalues and its kind."""

import re
from typing import Literal

import numpy as np
from pydantic import Field
from scipy.optimize import linear_sum_assignment

from nnlv_ref.arrays import Array
from nnlv_ref.audit.checks.base import Check
from nnlv_ref.audit.judging import Explanation, Question, compare, limits, outside_bounds
from nnlv_ref.audit.printed import DIGITS, Entry, Numbers, Printed, Words
from nnlv_ref.audit.proofs import Spectrum, attempt, root_bounds, spectrum
from nnlv_ref.audit.rounding import Box
from nnlv_ref.audit.scope import Scope
from nnlv_ref.audit.verdicts import PROVED, SEARCHED, Outcome, Verdict, show, show_ranges
from nnlv_ref.audit.vocabulary import root
from nnlv_ref.audit.world import World
from nnlv_ref.errors import InputError
from nnlv_ref.model import split
from nnlv_ref.stability import NEGLIGIBLE, kind, modes

Rescaled = list[Literal["rescaled-root"]]
_COMPLEX = re.compile(rf"(?:([+-]?{DIGITS}) ?(?=[+±-]))?(\+/-|[+±-]?) ?({DIGITS}) ?[ij]", re.ASCII)
_AT_RESCALED = "The Jacobian at the root divided by its sum"


class AtEquilibrium(Check):
    """`present` names the species that are not zero at the equilibrium; by default, all."""

    present: Words | None = None
    explanations: Rescaled = Field(default_factory=list)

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
        others = [
            Explanation(
                name,
                f"That divided by its sum, {show(self.point(World(scope)).sum())},",
                lambda world: self.point(world, True),
            )
            for name in self.explanations
        ]
        refute = lambda: outside_bounds(printed, root_bounds(scope, self.face(scope)))  # noqa: E731
        return compare(Question(self.point, printed, (), others, refute), scope)


def complex_parts(scope: Scope, entries: list[Entry]) -> list[Printed]:
    """The real parts of printed eigenvalues, then the imaginary ones. A part left out is zero to the same digit."""
    pairs = []
    for entry in scope.entries(entries):
        match = _COMPLEX.fullmatch(entry.value)
        for sign in [""] if not match else "-+" if match[2] in ("±", "+/-") else [match[2]]:
            texts = (match[1], sign + match[3]) if match else (entry.value, None)
            parts = [
                text and scope.printed([entry.model_copy(update={"value": text})], 1)[0] for text in texts
            ]
            half = max(part.half for part in parts if part)
            pairs.append([part or Printed("0", 0.0, half) for part in parts])
    return [pair[part] for part in (0, 1) for pair in pairs]


def as_complex(parts: Array) -> Array:
    """Real parts followed by imaginary ones, as complex numbers."""
    return parts[: len(parts) // 2] + 1j * parts[len(parts) // 2 :]


class Eigenvalues(AtEquilibrium):
    """The printed numbers are eigenvalues there, in any order. An explanation must also give the point `at`."""

    printed: Numbers
    at: Numbers | None = None

    def judge(self, scope: Scope) -> Outcome:
        printed, n = complex_parts(scope, self.printed), len(scope.species)
        wanted, half = (as_complex(part) for part in limits(printed))
        at = scope.printed(self.at, n) if self.at else []
        if len(wanted) > n:
            raise InputError(f"wrong shape: {n} species have {n} eigenvalues, not {len(wanted)}")

        def nearest(world: World, rescaled: bool = False) -> Array:
            found = self.eigenvalues(world, rescaled)
            rows = [
                row[linear_sum_assignment(np.abs(wanted[:, None] - row) ** 2)[1]]
                for row in found.reshape(-1, n)
            ]
            paired = np.reshape(rows, (*found.shape[:-1], -1))
            return np.concatenate(
                [paired.real, paired.imag, *[self.point(world, True)] * bool(rescaled and at)], axis=-1
            )

        def refute() -> str | None:
            discs = spectrum(scope, self.face(scope))
            apart = np.abs(wanted[:, None] - discs.centres) > discs.radii + np.abs(half)[:, None]
            return _discs(discs) if apart.all(axis=1).any() else None

        description = _AT_RESCALED + (", which is the printed point," if at else "")
        others = [
            Explanation(name, description, lambda world: nearest(world, True), at)
            for name in self.explanations
        ]
        published = [entry.value for entry in scope.entries(self.printed)]
        return compare(Question(nearest, printed, published, others, refute, display=as_complex), scope)


def _discs(discs: Spectrum) -> str:
    return f"whatever the rounding, the eigenvalues lie within {show(discs.radii, 2)} of {show(discs.centres, 4)}"


def _proved(discs: Spectrum | None, word: str) -> bool | None:
    """Whether the discs prove a word true or false of every rounding, or None."""
    if discs is None:
        return None
    if word in ("stable", "unstable"):
        return None if discs.stable is None else discs.stable == (word == "stable")
    if word == "centre":
        return None if discs.stable is None else False
    if word == "saddle":
        return False if discs.stable else None
    if discs.turning is None:
        return None
    return (discs.stable or None) if discs.turning == (word == "focus") else False


class Stability(AtEquilibrium):
    """The equilibrium is of this kind. "stable" is asymptotic, and a saddle is "unstable"."""

    kind: Literal[
        "stable", "unstable", "node", "focus", "saddle", "centre",
        "stable node", "stable focus", "unstable node", "unstable focus",
    ]  # fmt: skip

    def fits(self, eigenvalues: Array) -> bool:
        found = kind(eigenvalues)
        if self.kind == "unstable":
            return bool((eigenvalues.real > NEGLIGIBLE * np.abs(eigenvalues).max()).any())
        return set(self.kind.split()) <= set(found.split())

    def judge(self, scope: Scope) -> Outcome:
        box = Box(self.eigenvalues_by_part, scope)
        found, discs = as_complex(box.centre), attempt(lambda: spectrum(scope, self.face(scope)))
        fitting = np.array([self.fits(as_complex(parts)) for parts in box(box.samples)])
        proofs = [_proved(discs, word) for word in self.kind.split()]
        proved = all(proofs) if fitting[0] else False in proofs
        basis = PROVED if proved or not box.inputs else SEARCHED
        evidence = {"basis": basis} | ({"bound": f"proved: {_discs(discs)}"} if discs and proved else {})
        reason = f"The eigenvalues {show(found)} make it a {kind(found)}"
        verdict: Verdict = "reproduced" if fitting.any() else "contradicted"
        if fitting.all() or not fitting.any():
            reason += f", whatever the rounding ({basis})."
        elif fitting[0]:
            reason, evidence = f"{reason}, though not for every rounding of the inputs.", {}
        else:
            reason += "; with inputs moved within their rounding it is as stated."
            evidence = {"thanks_to_rounding": True, "inputs": box.settings(box.samples[fitting.argmax()])}
        if (
            self.explanations
            and not fitting.any()
            and self.fits(other := self.eigenvalues(World(scope), True))
        ):
            verdict, reason = "explained", f"{reason} {_AT_RESCALED} gives {show(other)}: a {kind(other)}."
            evidence |= {"explanation": {"name": self.explanations[0], "value": other.real}}
        computed = np.column_stack([found.real, found.imag])
        return Outcome(verdict, reason, self.kind, computed, kind(found), self.remarks(box, found), evidence)

    def eigenvalues_by_part(self, world: World) -> Array:
        found = self.eigenvalues(world)
        return np.concatenate([found.real, found.imag], axis=-1)

    def remarks(self, box: Box, found: Array) -> list[str]:
        u = self.point(World(box.scope))
        notes = [f"The equilibrium is ({show(u)}){', which has a negative entry' * bool((u < 0).any())}."]
        if kind(found).endswith("focus"):
            k = found.imag.argmax()
            period = 2 * np.pi / found[k].imag
            notes.append(
                f"The imaginary part is {show_ranges([box.extent[len(found) + k]], 3)} under rounding. One turn takes"
                f" {show(period, 3)} units of time and multiplies a deviation by {show(np.exp(found[k].real * period), 2)}."
            )
        return notes
