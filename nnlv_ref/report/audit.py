"""The audit's result as a page, as Markdown and as a few lines for the terminal."""

import textwrap
from dataclasses import dataclass
from itertools import groupby

from nnlv_ref.report import audit_words as words
from nnlv_ref.report.audit_words import Result, Value
from nnlv_ref.report.drawing import draw
from nnlv_ref.report.pages import render, render_markdown
from nnlv_ref.report.questions import letter
from nnlv_ref.support.files import to_json

LONGEST_ROW = 4  # numbers
FEW = 12  # claims: up to this many, the terminal gives those that hold too
TERMINAL_WIDTH = 100
TERMINAL_LINES = 23  # which leaves one to say what is left out, and one to name the files
LONGEST_PARAGRAPH = 7  # lines


@dataclass(frozen=True)
class Row:
    """A line of a paper's headline table: one claim, or several that share a headline."""

    label: str
    claims: list[Result]

    @property
    def values(self) -> list[Value]:
        """Its numbers, or the first of a long list."""
        return words.first_of([value for claim in self.claims for value in words.sides(claim)], LONGEST_ROW)

    @property
    def outcomes(self) -> list[tuple[str, str, str]]:
        """Each verdict in it, whose it is if there are several, and the reason of the first to have it."""
        outcomes = []
        for verdict, claims in words.grouped(self.claims, "verdict", words.VERDICTS).items():
            names = [name for claim in claims for name in claim["names"]]
            whose = ", ".join(names) if len(names) == len(claims) else f"{len(claims)} of {len(self.claims)}"
            reasons = [words.why(claim) for claim in claims]
            is_shared = len(set(reasons)) == 1 or claims[0]["gist"]
            reason = reasons[0] if is_shared else words.VERDICTS[verdict].text
            said = words.answer(claims[0]) if words.is_control(claims[0]) else verdict
            outcomes.append((said, whose if len(claims) < len(self.claims) else "", reason))
        return outcomes


class Paper:
    """One paper's part of the result, grouped as every rendering shows it.

    `roles` holds its claims by role, without the controls. `findings` holds the auditor's words on the
    paper's own claims, by conclusion, and `ours` those on what we checked beside them.
    """

    def __init__(self, about: Result, result: Result) -> None:
        everything = [claim for claim in result["claims"] if claim["paper"] == about["id"]]
        self.about = about
        self.figures = [chart for chart in result["figures"] if chart["paper"] == about["id"]]
        self.controls = [claim for claim in everything if words.is_control(claim)]
        others = [claim for claim in everything if not words.is_control(claim)]
        self.roles = words.grouped(others, "role", words.ROLES)
        self.claims = [claim for claims in self.roles.values() for claim in claims]

        on_the_paper = {claim["finding"] for claim in self.claims if claim["role"] != "ours"}
        beside_it = {claim["finding"] for claim in everything} - on_the_paper
        theirs = [finding for finding in about["findings"] if finding["id"] in on_the_paper]
        self.findings = words.grouped(theirs, "conclusion", words.CONCLUSIONS)
        self.ours = [finding for finding in about["findings"] if finding["id"] in beside_it]

    @property
    def answer(self) -> str:
        """The auditor's summary if it stands, and otherwise one that is computed."""
        own = [claim for claim in self.claims if claim["role"] != "ours"]
        return self.about["summary"] or words.computed_answer(own, self.findings.get("weakened", []))

    @property
    def rows(self) -> list[Row]:
        """The headlines, and any fault that no finding speaks of. With no headlines, every claim."""
        everything = self.claims + self.controls
        labels = dict.fromkeys(claim["headline"] for claim in everything if claim["headline"])
        rows = [Row(label, claims) for label, claims in words.grouped(everything, "headline", labels).items()]
        others = [claim for claim in self.unremarked if not claim["headline"]] if labels else self.claims
        faults_first = sorted(others, key=lambda claim: claim["verdict"] not in words.FAULTS)
        return rows + [Row(words.placed_title(claim), [claim]) for claim in faults_first]

    @property
    def unremarked(self) -> list[Result]:
        return [claim for claim in self.claims if claim["verdict"] in words.FAULTS and not claim["finding"]]

    @property
    def uncovered(self) -> list[tuple[str, int | str, str]]:
        """The numbers that no claim covers, sentence by sentence, with their page."""
        sentences = groupby(self.about["uncovered"], lambda each: (each["page"] or "", each["sentence"]))
        return [(", ".join(each["number"] for each in group), *place) for place, group in sentences]

    def pages_of(self, printed: str) -> str:
        """The pages of the paper on which a number stands."""
        return ", ".join(map(str, self.about["pages"].get(printed.lstrip("+"), [])))

    def figures_of(self, claim: Result | None) -> list[Result]:
        """The figures that a claim's check drew, or for None those that the spec asks for."""
        return [chart for chart in self.figures if chart.get("claim") == (claim and claim["id"])]

    def finding_of(self, claim: Result) -> Result | None:
        """The auditor's words on a claim, if they still stand."""
        return next((found for found in self.about["findings"] if found["id"] == claim["finding"]), None)


def renderings(result: Result) -> dict[str, str]:
    """Every file of the report, by name."""
    images = {chart["name"]: draw(chart) for chart in result["figures"]}
    view = {"result": result, "papers": [Paper(about, result) for about in result["papers"]], "words": words}
    return {
        **{f"figure-{name}.svg": svg for name, svg in images.items()},
        "audit.html": render("audit.html", images=images, **view),
        "audit.md": render_markdown("audit.md", **view),
        "questions.md": letter(result),
        "audit.json": to_json(result),
    }


def _claim_line(claim: Result) -> str:
    verdict = f"{claim['verdict']} {words.basis(claim)}".strip()
    question = f" {claim['statement']} {words.answer(claim).capitalize()}." if words.is_control(claim) else ""
    causes = [f"Possible cause: {cause['text']}" for cause in claim["causes"][:1]]
    reason = claim["reason"]
    values = words.values(claim)
    if claim["verdict"] in words.FAULTS and len(values) > LONGEST_ROW:  # too many to compare by eye
        worst = max(values, key=lambda value: value.gap)
        reason = f"Furthest off: {worst.name}, printed as {worst.printed}, for our {worst.computed}. {reason}"
    return " ".join([f"- {claim['id']}: {verdict}.{question}", reason, *causes])


def summary(result: Result) -> str:
    """Each paper's answer, the notices, and as much else as fits in TERMINAL_LINES."""
    paragraphs: list[tuple[int, str]] = []  # the lower the number, the sooner it gets room
    for about in result["papers"]:
        paper = Paper(about, result)
        paragraphs.append((0, f"{about['id']}: {paper.answer}"))
        for claim in paper.claims + paper.controls if len(result["claims"]) <= FEW else paper.unremarked:
            paragraphs.append((2 if claim["verdict"] in words.FAULTS else 3, _claim_line(claim)))
    paragraphs += [(1, notice) for notice in words.notices(result)]

    wrapper = textwrap.TextWrapper(
        TERMINAL_WIDTH, subsequent_indent="    ", break_on_hyphens=False, max_lines=LONGEST_PARAGRAPH
    )
    kept: dict[int, list[str]] = {}
    for k in sorted(range(len(paragraphs)), key=lambda k: paragraphs[k][0]):
        lines = wrapper.wrap(" ".join(paragraphs[k][1].split()))
        if sum(map(len, kept.values())) + len(lines) > TERMINAL_LINES:
            break
        kept[k] = lines
    left_out = len(paragraphs) - len(kept)
    rest = [f"The report has {left_out} more that did not fit here."] if left_out else []
    return "\n".join([line for k in sorted(kept) for line in kept[k]] + rest)
