"""The check of an equilibrium's kind."""

from typing import Literal

import numpy as np

from nnlv_ref.arrays import Array
from nnlv_ref.audit.checks.equilibria import AT_RESCALED, AtEquilibrium, as_complex, as_parts
from nnlv_ref.audit.proofs import Spectrum, attempt, spectrum
from nnlv_ref.audit.rounding import Box
from nnlv_ref.audit.scope import Scope
from nnlv_ref.audit.verdicts import PROVED, SEARCHED, Evidence, Outcome, Verdict, show, show_ranges
from nnlv_ref.audit.world import World
from nnlv_ref.stability import NEGLIGIBLE, kind


def _proved(discs: Spectrum, word: str) -> bool | None:
    """Whether the discs prove a word true, or false, of every rounding; None if they prove neither."""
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
        if self.kind == "unstable":
            return bool((eigenvalues.real > NEGLIGIBLE * np.abs(eigenvalues).max()).any())
        return set(self.kind.split()) <= set(kind(eigenvalues).split())

    def judge(self, scope: Scope) -> Outcome:
        box = Box(lambda world: as_parts(self.eigenvalues(world)), scope)
        found = as_complex(box.centre)
        if kind(found) == "non-hyperbolic" and not self.fits(found):
            reason = f"The eigenvalues {show(found)} include one with no real part, so they cannot decide."
            return Outcome("not_checkable", reason, self.kind)
        fitting = np.array([self.fits(as_complex(parts)) for parts in box(box.samples)])
        verdict: Verdict = "reproduced" if fitting.any() else "contradicted"
        reason = f"The eigenvalues are {show(found)}: {kind(found)}"
        evidence: Evidence = {}
        if fitting.all() or not fitting.any():
            evidence = self.bound(box, bool(fitting[0]))
            reason += f". Rounding does not change the answer ({evidence['basis']})."
        elif fitting[0]:
            reason += ", though not for every rounding of the inputs."
        else:
            reason += ". With inputs moved within their rounding, it is as stated."
            evidence = {"thanks_to_rounding": True, "inputs": box.settings(box.samples[fitting.argmax()])}
        other = self.eigenvalues(World(scope), rescaled=True)
        if self.explanations and verdict == "contradicted" and self.fits(other):
            verdict, reason = "explained", f"{reason} {AT_RESCALED} gives {show(other)}: {kind(other)}."
            evidence |= {"explanation": {"name": self.explanations[0], "value": as_parts(other)}}
        computed = np.column_stack([found.real, found.imag])
        return Outcome(verdict, reason, self.kind, computed, kind(found), self.remarks(box, found), evidence)

    def bound(self, box: Box, holds: bool) -> Evidence:
        if discs := attempt(lambda: spectrum(box.scope, self.face(box.scope))):
            proofs = [_proved(discs, word) for word in self.kind.split()]
            if all(proofs) if holds else False in proofs:
                return {"basis": PROVED, "bound": str(discs)}
        return {"basis": SEARCHED if box.inputs else PROVED}

    def remarks(self, box: Box, found: Array) -> list[str]:
        u = self.point(World(box.scope))
        notes = [f"The equilibrium is ({show(u)}){', which has a negative entry' * bool((u < 0).any())}."]
        if kind(found).endswith("focus"):
            k = found.imag.argmax()
            period = 2 * np.pi / found[k].imag
            notes.append(
                f"The imaginary part is {show_ranges([box.extent[len(found) + k]], 3)} under rounding."
                f" One turn takes {show(period, 3)} units of time, and multiplies a deviation by"
                f" {show(np.exp(found[k].real * period), 2)}."
            )
        return notes
