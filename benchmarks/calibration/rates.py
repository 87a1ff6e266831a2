"""The audit's verdicts beside the truth, and the rates that follow."""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass

from benchmarks.calibration.errors import ERRORS, NO_CAUSE

FAILED = "exception"  # in place of a verdict
ACCUSED = ("contradicted", "not_reproduced")
PASSED = ("reproduced", "explained", "consistent")
VERDICTS = (*PASSED, "not_checkable", *ACCUSED, FAILED)


@dataclass(frozen=True)
class Judgement:
    id: str
    author: str
    flaw: str | None
    check: str
    kind: str
    species: int
    digits: int
    verdict: str
    reason: str
    first_cause: str | None
    seconds: float  # its share of the CPU time of its paper's audit

    @property
    def has_cause(self) -> bool:
        return self.flaw in ERRORS and self.flaw != NO_CAUSE

    @property
    def shortfall(self) -> str | None:
        """How the verdict falls short of the truth, if it does."""
        if self.verdict == FAILED:
            return FAILED
        if self.author != "mistaken":
            if self.verdict in ACCUSED:
                return "falsely-accused"
            settled = PASSED if self.author == "imprecise" else ("reproduced",)
            return None if self.verdict in settled else "undecided"
        if self.verdict not in ACCUSED:
            return "falsely-passed" if self.verdict in PASSED else "undecided"
        if self.has_cause:
            return None if self.first_cause == self.flaw else "cause-missed"
        return "coincidence" if self.first_cause else None


@dataclass(frozen=True)
class Rate:
    name: str
    among: Callable[[Judgement], bool]
    counts: Callable[[Judgement], bool]
    requirement: str = ""
    is_met: Callable[[float], bool] = lambda _: True

    def tally(self, judgements: Sequence[Judgement]) -> tuple[int, int]:
        relevant = [judgement for judgement in judgements if self.among(judgement)]
        return sum(map(self.counts, relevant)), len(relevant)

    def holds(self, judgements: Sequence[Judgement]) -> bool:
        count, total = self.tally(judgements)
        return total == 0 or self.is_met(count / total)


def by(author: str) -> Callable[[Judgement], bool]:
    return lambda judgement: judgement.author == author


def got(*verdicts: str) -> Callable[[Judgement], bool]:
    return lambda judgement: judgement.verdict in verdicts


def names_the_cause(judgement: Judgement) -> bool:
    return judgement.first_cause == judgement.flaw


RATES = [
    Rate("Honest claims accused", by("honest"), got(*ACCUSED), "none", lambda share: share == 0),
    Rate("Imprecise claims accused", by("imprecise"), got(*ACCUSED), "under 2%", lambda share: share < 0.02),
    Rate("Planted errors passed", by("mistaken"), got(*PASSED), "under 0.5%", lambda share: share < 0.005),
    Rate("Honest claims reproduced", by("honest"), got("reproduced"), "90%", lambda share: share >= 0.9),
    Rate("Planted errors accused", by("mistaken"), got(*ACCUSED), "90%", lambda share: share >= 0.9),
    Rate(
        "Planted errors with a cause, whose first cause is that one",
        lambda judgement: judgement.has_cause,
        names_the_cause,
        "80%",
        lambda share: share >= 0.8,
    ),
    Rate(
        "The same, of those contradicted",
        lambda judgement: judgement.has_cause and judgement.verdict == "contradicted",
        names_the_cause,
    ),
    Rate(
        "Wrong numbers with no cause, for which one is offered",
        lambda judgement: judgement.flaw == NO_CAUSE,
        lambda judgement: judgement.first_cause is not None,
    ),
    Rate("Claims that end in an exception", lambda _: True, got(FAILED), "none", lambda share: share == 0),
]


def table(rows: Sequence[Sequence[object]]) -> str:
    """Markdown, aligned for a terminal. The first row is the heading."""
    widths = [max(3, *(len(str(cell)) for cell in column)) for column in zip(*rows)]
    ruled = [rows[0], ["-" * width for width in widths], *rows[1:]]
    lines = (" | ".join(str(cell).ljust(width) for cell, width in zip(row, widths)) for row in ruled)
    return "".join(f"| {line} |\n" for line in lines)


def headline(judgements: Sequence[Judgement]) -> str:
    rows = [["rate", "count", "share", "required", "met"]]
    for rate in RATES:
        count, total = rate.tally(judgements)
        if total:
            met = ("yes" if rate.holds(judgements) else "NO") if rate.requirement else ""
            rows.append([rate.name, f"{count:,} of {total:,}", f"{count / total:.1%}", rate.requirement, met])
    return table(rows)


def breakdown(judgements: Sequence[Judgement], author: str, feature: str) -> str:
    """One author's verdicts, with a row for each value of the feature."""
    shows_causes = author == "mistaken"
    rows: list[list[object]] = [[f"{author}, by {feature}", *VERDICTS, *["true cause"] * shows_causes]]
    for value in sorted({getattr(judgement, feature) for judgement in judgements}):
        group = [judgement for judgement in judgements if getattr(judgement, feature) == value]
        verdicts = Counter(judgement.verdict for judgement in group)
        caused = [judgement for judgement in group if judgement.has_cause]
        named = f"{sum(map(names_the_cause, caused))} of {len(caused)}" if caused else ""
        rows.append([value, *(verdicts[verdict] or "" for verdict in VERDICTS), *[named] * shows_causes])
    return table(rows)


def breakdowns(judgements: Sequence[Judgement], features: Sequence[str]) -> Iterator[str]:
    for author in ("honest", "imprecise", "mistaken"):
        own = [judgement for judgement in judgements if judgement.author == author]
        for feature in features:
            if own and (author, feature) != ("honest", "flaw"):
                yield breakdown(own, author, feature)
