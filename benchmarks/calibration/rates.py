"""The audit's verdicts beside the truth, and the rates that follow."""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from itertools import product

from benchmarks.calibration.authors import TRUTHS
from benchmarks.calibration.errors import ERRORS, INFLATED_RMSE, NO_CAUSE
from benchmarks.calibration.fitters import FITTERS
from benchmarks.calibration.markets import MARKETS

FAILED = "exception"  # in place of a verdict
ACCUSED = ("contradicted", "not_reproduced")
PASSED = ("reproduced", "explained", "consistent")
VERDICTS = (*PASSED, "not_checkable", *ACCUSED, FAILED)


@dataclass(frozen=True)
class Judgement:
    id: str
    truth: str
    flaw: str | None
    topic: str
    kind: str
    fitter: str
    species: int
    digits: int
    verdict: str
    reason: str
    first_cause: str | None
    seconds: float  # its share of the processor time of its paper's audit

    @property
    def has_cause(self) -> bool:
        return self.flaw in ERRORS and self.flaw != NO_CAUSE

    @property
    def shortfall(self) -> str | None:
        """How the verdict falls short of the truth, if it does."""
        if self.verdict == FAILED:
            return FAILED
        if self.truth in ("mistaken", "wrong"):
            return self.shortfall_of_error
        if self.truth == "unknown":
            return "falsely-accused" if self.verdict == "contradicted" else None
        if self.verdict == "not_reproduced" and self.truth in ("common", "unmoved"):
            return "convention-missed"
        if self.verdict in ACCUSED:
            return "falsely-accused"
        return None if self.verdict in PASSED else "undecided"

    @property
    def shortfall_of_error(self) -> str | None:
        if self.verdict not in ACCUSED:
            return "falsely-passed" if self.verdict in PASSED else "error-undecided"
        if self.has_cause:
            return None if self.first_cause == self.flaw else "cause-missed"
        return "coincidence" if self.flaw == NO_CAUSE and self.first_cause else None


Test = Callable[[Judgement], bool]


@dataclass(frozen=True)
class Limit:
    words: str
    is_met: Callable[[float], bool]


NONE = Limit("none", lambda share: share == 0)
NO_LIMIT = Limit("", lambda _: True)


def under(limit: float) -> Limit:
    return Limit(f"under {100 * limit:g}%", lambda share: share < limit)


def at_least(limit: float) -> Limit:
    return Limit(f"{limit:.0%} or more", lambda share: share >= limit)


@dataclass(frozen=True)
class Rate:
    claims: str
    outcome: str
    among: Test
    counts: Test
    limit: Limit = NO_LIMIT

    def tally(self, judgements: Sequence[Judgement]) -> tuple[int, int]:
        relevant = [judgement for judgement in judgements if self.among(judgement)]
        return sum(map(self.counts, relevant)), len(relevant)

    def holds(self, judgements: Sequence[Judgement]) -> bool:
        count, total = self.tally(judgements)
        return total == 0 or self.limit.is_met(count / total)

    def shown(self, judgements: Sequence[Judgement]) -> str:
        count, total = self.tally(judgements)
        if not total:
            return ""
        return f"{count:,} of {total:,} ({count / total:.1%})" + ("" if self.holds(judgements) else " MISSED")


def that_are(truth: str) -> Test:
    return lambda judgement: judgement.truth == truth


def with_flaw(flaw: str) -> Test:
    return lambda judgement: judgement.flaw == flaw


def got(*verdicts: str) -> Test:
    return lambda judgement: judgement.verdict in verdicts


def names_the_cause(judgement: Judgement) -> bool:
    return judgement.first_cause == judgement.flaw


def rates_of(claims: str, among: Test, *outcomes: tuple[str, Limit]) -> list[Rate]:
    """An outcome is a verdict, "accused" or "passed"."""
    verdicts = {"accused": ACCUSED, "passed": PASSED}
    return [
        Rate(
            claims, word if word in verdicts else f"`{word}`", among, got(*verdicts.get(word, [word])), limit
        )
        for word, limit in outcomes
    ]


UNSAID_OUTCOMES = [("contradicted", NONE), ("not_reproduced", under(0.05)), ("passed", NO_LIMIT)]
RATES = [
    *rates_of("Honest, conventions stated", that_are("honest"), ("accused", NONE), ("passed", at_least(0.9))),
    *rates_of("Honest, moved by a common convention left unsaid", that_are("common"), *UNSAID_OUTCOMES),
    *rates_of(
        "Honest, moved by a convention unknown to the audit",
        that_are("unknown"),
        ("contradicted", NONE),
        ("not_reproduced", NO_LIMIT),
    ),
    *rates_of("Honest, conventions unsaid but as by default", that_are("unmoved"), *UNSAID_OUTCOMES),
    *rates_of("Imprecise", that_are("imprecise"), ("accused", under(0.02))),
    *rates_of(
        "15% wrong or more, conventions unsaid",
        that_are("wrong"),
        ("passed", under(0.01)),
        ("accused", at_least(0.9)),
    ),
    *rates_of("Of those, an RMSE 1.5 to 5 times too large", with_flaw(INFLATED_RMSE), ("passed", NO_LIMIT)),
    *rates_of("Planted errors", that_are("mistaken"), ("passed", under(0.005)), ("accused", at_least(0.9))),
    Rate(
        "Planted errors with a cause",
        "it is offered first",
        lambda one: one.has_cause,
        names_the_cause,
        at_least(0.8),
    ),
    Rate(
        "Planted errors with no cause",
        "one is offered",
        with_flaw(NO_CAUSE),
        lambda one: bool(one.first_cause),
    ),
    Rate("All", "exception or refusal", lambda _: True, got(FAILED), NONE),
]


def market_groups(judgements: Sequence[Judgement]) -> dict[str, list[Judgement]]:
    """Each form of market paper, by each fitter, must meet the limits on its own too."""
    groups = {
        f"{kind}, {fitter}": [one for one in judgements if (one.kind, one.fitter) == (kind, fitter)]
        for kind, fitter in product(MARKETS, FITTERS)
    }
    return {name: group for name, group in groups.items() if group}


def all_limits_are_met(judgements: Sequence[Judgement]) -> bool:
    groups = [judgements, *market_groups(judgements).values()]
    return all(rate.holds(group) for rate in RATES for group in groups)


def table(rows: Sequence[Sequence[object]]) -> str:
    """Markdown, aligned for a terminal. The first row is the heading."""
    widths = [max(3, *(len(str(cell)) for cell in column)) for column in zip(*rows)]
    ruled = [rows[0], ["-" * width for width in widths], *rows[1:]]
    lines = (" | ".join(str(cell).ljust(width) for cell, width in zip(row, widths)) for row in ruled)
    return "".join(f"| {line} |\n" for line in lines)


def rate_table(groups: dict[str, list[Judgement]]) -> str:
    rows = [["claims", "outcome", "required", *groups]]
    for rate in RATES:
        cells = [rate.shown(group) for group in groups.values()]
        if any(cells):
            rows.append([rate.claims, rate.outcome, rate.limit.words, *cells])
    return table(rows)


def rate_tables(judgements: list[Judgement]) -> Iterator[str]:
    yield rate_table({"all papers": judgements})
    if groups := market_groups(judgements):
        yield rate_table(groups)


def breakdown(judgements: Sequence[Judgement], truth: str, feature: str) -> str:
    """The verdicts on claims of one truth, with a row for each value of the feature."""
    shows_causes = truth == "mistaken"
    rows: list[list[object]] = [[f"{truth}, by {feature}", *VERDICTS, *["true cause"] * shows_causes]]
    for value in sorted({getattr(judgement, feature) for judgement in judgements}):
        group = [judgement for judgement in judgements if getattr(judgement, feature) == value]
        verdicts = Counter(judgement.verdict for judgement in group)
        caused = [judgement for judgement in group if judgement.has_cause]
        named = f"{sum(map(names_the_cause, caused))} of {len(caused)}" if caused else ""
        rows.append([value, *(verdicts[verdict] or "" for verdict in VERDICTS), *[named] * shows_causes])
    return table(rows)


def breakdowns(judgements: Sequence[Judgement], features: Sequence[str]) -> Iterator[str]:
    for truth, feature in product(TRUTHS, features):
        own = [judgement for judgement in judgements if judgement.truth == truth]
        if own and getattr(own[0], feature) is not None:
            yield breakdown(own, truth, feature)
