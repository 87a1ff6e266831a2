"""The audit's result as a page, Markdown, a letter to the authors and a few lines for the terminal."""

import re
import textwrap
from collections import defaultdict
from dataclasses import dataclass
from itertools import groupby

from nnlv_ref.report import audit_words as words
from nnlv_ref.report.audit_words import Result, Value
from nnlv_ref.report.drawing import draw
from nnlv_ref.report.pages import render, render_markdown
from nnlv_ref.support.files import to_json

Method = tuple[str, tuple[str, ...]]  # what the paper says of it, and what we assumed

LONGEST_ROW = 4  # numbers
FEW = 12  # claims: up to this many, the terminal gives those that hold too
TERMINAL_WIDTH = 100
TERMINAL_LINES = 23  # which leaves one to say what is left out, and one to name the files
LONGEST_PARAGRAPH = 7  # lines
_FOR_THE_AUDITOR = re.compile(r"`|\bspec\b|\bclaim")
_FORMULA_AS_LABEL = re.compile(r"^[^:]*[<>][^:]*: ")
_IN_A_LETTER = {
    "the authors' own": "your own",
    " readings": " reconstructions",
    "It fails, whatever the rounding": "Rounding does not account for this",
}
_MISPRINTS = {"decimal-point", "sign-flipped", "digits-swapped", "species-swapped", "one-coefficient"}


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


@dataclass(frozen=True)
class Question:
    """Claims that fail in one way: for one likely cause or, where there is none, in one place."""

    claims: list[Result]

    @property
    def places(self) -> str:
        return "; ".join(dict.fromkeys(claim["where"] for claim in self.claims if claim["where"]))

    @property
    def rests_on_assumptions(self) -> bool:
        return any(map(words.assumptions, self.claims))

    @property
    def is_on_rebuilt_data(self) -> bool:
        return any("data_readings" in claim["evidence"] for claim in self.claims)

    @property
    def may_be_a_misprint(self) -> bool:
        first = self.claims[0]
        likeliest = first["causes"][0]["id"] if first["causes"] else None
        return first["evidence"].get("explanation", {}).get("name", likeliest) in _MISPRINTS

    @property
    def parts(self) -> dict[Method, dict[str, list[Result]]]:
        """Its claims, by their method and then by what we computed."""
        parts: dict[Method, dict[str, list[Result]]] = defaultdict(lambda: defaultdict(list))
        for claim in self.claims:
            stated = [each for each in claim["conventions"] if each["source"] == "stated"]
            said = "; ".join(each["text"] for each in stated if each["key"] != "metric")  # the subject has it
            parts[said, words.assumptions(claim)][claim["subject"]].append(claim)
        return parts


def found(claim: Result) -> str:
    """What came of a claim that has no numbers to set side by side."""
    said = [sentence for sentence in words.sentences(claim) if not _FOR_THE_AUDITOR.search(sentence)]
    text = _FORMULA_AS_LABEL.sub("", " ".join(said))
    for ours, theirs in _IN_A_LETTER.items():
        text = text.replace(ours, theirs)
    return text or claim["shown"]


def cause(claim: Result) -> str:
    """What gives the printed result, if anything that we tried does."""
    if how := words.explanation(claim):
        return f"{how}, it agrees with the paper."
    if claim["verdict"] == "explained":
        return found(claim)
    text = claim["causes"][0]["text"] if claim["causes"] else ""
    for model in claim["models"]:  # the authors do not know our names for their models
        text = text.replace(f" {model}.", " ")
    return text


def _topic(claim: Result) -> object:
    """What the claims of one question share: a misprinted input, or another cause, or else a place."""
    misprinted = re.search(r"for \S+, which is printed as \S+", cause(claim))
    return misprinted[0] if misprinted else cause(claim) or (claim["where"] or claim["id"], claim["verdict"])


def _questions(claims: list[Result]) -> list[Question]:
    """The gravest first."""
    faulted = [claim for verdict in words.FAULTS for claim in claims if claim["verdict"] == verdict]
    groups = defaultdict(list)
    for claim in faulted:
        groups[_topic(claim)].append(claim)
    return list(map(Question, groups.values()))


def letter(result: Result) -> str:
    """What to ask each paper's authors, in their terms. The auditor's own checks are no part of it."""
    theirs = [claim for claim in result["claims"] if claim["role"] != "ours" and not words.is_control(claim)]
    letters = []
    for paper in result["papers"]:
        claims = [claim for claim in theirs if claim["paper"] == paper["id"]]
        questions = _questions(claims)
        results = [claim for claim in claims if claim["role"] == "result"]
        verdicts = [claim["verdict"] for claim in results]
        used = {name for question in questions for claim in question.claims for name in claim["models"]}
        letters.append(
            render_markdown(
                "questions.md",
                paper=paper,
                checked=sum(verdict != "not_checkable" for verdict in verdicts),
                agreeing=sum(verdict in ("reproduced", "consistent") for verdict in verdicts),
                unchecked=Question([claim for claim in results if claim["verdict"] == "not_checkable"]),
                questions=questions,
                models=[model for model in paper["models"] if model["name"] in used and model["equations"]],
                data=[each for each in paper["data"] if each["status"] != "text"],
                words=words,
                found=found,
                cause=cause,
            )
        )
    return "\n".join(letters)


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
