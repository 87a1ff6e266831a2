"""Which known fault gives an implementation's wrong answers. Where the answers do not tell, none is named."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace

from nnlv_ref.guard.cases.case import INTEGER, Case
from nnlv_ref.guard.compare import Seen, mismatch, verdict
from nnlv_ref.guard.expected import Bar
from nnlv_ref.guard.faults import FAULTS, numbers
from nnlv_ref.guard.faults.conventions import MISREADINGS, misread
from nnlv_ref.guard.faults.fault import Fault, Variant, accounts_for, predicted

MOST = 0.75  # of the wrong answers; a second flaw, in edge cases, may spoil the rest
FEW = 5  # cases that could match by coincidence; also the misses, with no hit, that clear a suspect
NO_MATCH = "No known fault matches."


@dataclass(frozen=True)
class Diagnosis:
    """The main fault, if it is a known one; the cases that each fault found explains; and remarks."""

    fault: str | None = None
    explains: dict[str, set[Case]] = field(default_factory=dict)
    remarks: list[str] = field(default_factory=list)


@dataclass(frozen=True)
class _Match:
    faults: tuple[str, ...]
    unexplained: list[Case]
    contradictions: int  # right answers that these faults would have spoilt
    exact: bool  # whether the answers themselves were reproduced, not only a sign in them

    @property
    def strength(self) -> tuple[int, int, bool, int]:
        return -len(self.unexplained), -self.contradictions, self.exact, -len(self.faults)


@dataclass(frozen=True)
class _Evidence:
    wrong: list[Case]
    right: list[Case]
    seen: Seen
    bar: Bar

    def weigh(self, faults: tuple[str, ...], variant: Variant | None = None) -> _Match | None:
        """How well a variant, or else the first fault's sign, accounts for the wrong answers."""
        fault = FAULTS[faults[0]]

        def accounts(case: Case) -> bool | None:
            if variant:
                return accounts_for(variant, case, self.seen[case.name], self.bar)
            return fault.sign(case, self.seen) if fault.sign else False

        # Whole numbers meet flaws of their own in many codes, so they decide only where nothing else fails.
        deciding = [case for case in self.wrong if INTEGER not in case.traits] or self.wrong
        hits, missed = 0, []
        for case in deciding:
            outcome = accounts(case)
            hits += outcome is True
            missed += [case] * (outcome is False)
            if len(missed) > (1 - MOST) * len(deciding) or (len(missed) >= FEW and not hits):
                return None
        if not hits or hits < MOST * (hits + len(missed)):
            return None
        contradictions = sum(self._spoils(variant, case) for case in self.right) if variant else 0
        # Code may take a faulty path in some cases only, but then every wrong answer has to match.
        if contradictions and (missed or hits < FEW) and not fault.intermittent:
            return None
        missed += [case for case in self.wrong if case not in deciding and accounts(case) is False]
        return _Match(faults, missed, contradictions, exact=variant is not None)

    def _spoils(self, variant: Variant, case: Case) -> bool:
        theirs = INTEGER not in case.traits and predicted(variant, case)
        return bool(theirs and mismatch(case, theirs, self.bar))

    def _alone(self, suspects: Sequence[Fault]) -> Iterator[_Match | None]:
        for fault in suspects:
            yield from (self.weigh((fault.id,), variant) for variant in fault.variants)
            if fault.sign:
                yield self.weigh((fault.id,))

    def _with_misreading(self, suspects: Sequence[Fault]) -> Iterator[_Match | None]:
        others = [fault for fault in suspects if fault not in numbers.FAULTS]
        for misreading in [fault for fault in suspects if fault.id in MISREADINGS]:
            others.remove(misreading)
            for fault in others:
                pair = fault.id, misreading.id
                yield from (self.weigh(pair, misread(misreading.id, one)) for one in fault.variants)

    def best(self, suspects: Sequence[Fault]) -> list[_Match]:
        """The strongest match; or several, of different faults, where the answers cannot tell them apart."""
        matches = list(filter(None, self._alone(suspects)))
        if all(match.unexplained for match in matches):
            matches += filter(None, self._with_misreading(suspects))
        strongest = max((match.strength for match in matches), default=None)
        best = list({match.faults: match for match in matches if match.strength == strongest}.values())
        names = tuple(name for match in best for name in match.faults)
        return (
            [replace(best[0], faults=names)]
            if best and all(FAULTS[name].independent for name in names)
            else best
        )


def diagnose(cases: Sequence[Case], seen: Seen, bar: Bar, in_python: bool) -> Diagnosis:
    """The faults behind one operation's answers. Octave's writer is no suspect `in_python`."""
    answered = [case for case in cases if case.name in seen]
    failed = [case for case in answered if verdict(case, seen, bar)]
    if not failed:
        return Diagnosis()
    wrong = [case for case in answered if mismatch(case, seen[case.name], bar)] or failed
    # Undetermined data magnify every difference between two codes, so they cannot tell faults apart.
    telling = [case for case in answered if not case.undetermined]
    evidence = _Evidence(
        [case for case in telling if case in wrong],
        [case for case in telling if case not in wrong],
        seen,
        bar,
    )
    suspects = [
        fault
        for fault in FAULTS.values()
        if cases[0].op in fault.ops and not (in_python and fault is numbers.JSONENCODE)
    ]
    matches = evidence.best(suspects)
    if len(matches) != 1:
        rivals = " and ".join(match.faults[0] for match in matches)
        return Diagnosis(remarks=[f"The answers fit {rivals} equally well." if rivals else NO_MATCH])

    (main,) = matches
    explains, left = {name: set(failed) - set(main.unexplained) for name in main.faults}, main.unexplained
    minor = [fault for fault in suspects if fault in numbers.FAULTS and fault.id not in main.faults]
    others = replace(evidence, wrong=left, right=[]).best(minor) if left else []
    if len(others) == 1:
        explains[others[0].faults[0]] = set(left) - set(others[0].unexplained)
        left = others[0].unexplained
    remarks = (
        [f"That leaves {len(left)} of {len(wrong)} wrong answers unexplained, such as {left[0].id}."]
        if left
        else []
    )
    return Diagnosis(main.faults[0], explains, remarks)
