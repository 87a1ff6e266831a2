"""The audit's result as a page, as Markdown and as a few lines for the terminal."""

import textwrap
from dataclasses import dataclass

from nnlv_ref.report import audit_words as words
from nnlv_ref.report.audit_words import Result
from nnlv_ref.report.drawing import draw
from nnlv_ref.report.pages import render, render_markdown
from nnlv_ref.support.files import to_json

FEW = 12  # claims: up to this many, the terminal gives each one's reason
TERMINAL_WIDTH = 100


@dataclass(frozen=True)
class Row:
    """A line of a paper's first table: one claim, or several that share a headline."""

    label: str
    printed: str
    computed: str
    claims: list[Result]


@dataclass(frozen=True)
class Paper:
    """One paper's part of the result, grouped as every rendering shows it.

    `roles` holds its claims by role, without the controls. `findings` holds the auditor's words on the
    paper's own claims, by conclusion, and `ours` those on what we checked beside them.
    """

    about: Result
    rows: list[Row]
    roles: dict[str, list[Result]]
    controls: list[Result]
    findings: dict[str, list[Result]]
    ours: list[Result]
    figures: list[Result]

    @property
    def claims(self) -> list[Result]:
        return [claim for claims in self.roles.values() for claim in claims]

    @property
    def unremarked(self) -> list[Result]:
        """The paper's claims that fail, and that neither the first table nor a finding speaks of."""
        tabled = {claim["id"] for row in self.rows for claim in row.claims}
        failed = [claim for claim in self.claims if words.VERDICTS[claim["verdict"]].tone in ("mixed", "bad")]
        return [claim for claim in failed if claim["finding"] is None and claim["id"] not in tabled]

    def figures_of(self, claim: Result | None) -> list[Result]:
        """The figures that a claim's check drew, or for None those that the spec asks for."""
        return [chart for chart in self.figures if chart.get("claim") == (claim and claim["id"])]

    def finding_of(self, claim: Result) -> Result | None:
        """The auditor's words on a claim, if they still stand."""
        return next((found for found in self.about["findings"] if found["id"] == claim["finding"]), None)


def _row(label: str, claims: list[Result]) -> Row:
    printed, computed = zip(*map(words.in_brief, claims))
    between = "; " if "runs" in claims[0]["evidence"] else ", "  # as between the ranges of one claim
    return Row(label, ", ".join(filter(None, printed)), between.join(filter(None, computed)), claims)


def _first_table(claims: list[Result]) -> list[Row]:
    """The headline claims. Where a spec marks none, its claims speak for themselves."""
    labels = dict.fromkeys(claim["headline"] for claim in claims if claim["headline"])
    if not labels:
        return [_row(claim["statement"], [claim]) for claim in claims]
    return [_row(label, [claim for claim in claims if claim["headline"] == label]) for label in labels]


def _paper(about: Result, result: Result) -> Paper:
    everything = [claim for claim in result["claims"] if claim["paper"] == about["id"]]
    controls = [claim for claim in everything if words.is_control(claim)]
    claims = [claim for claim in everything if not words.is_control(claim)]
    roles = {role: [claim for claim in claims if claim["role"] == role] for role in words.ROLES}

    on_the_paper = {claim["finding"] for claim in claims if claim not in roles["ours"]}
    beside_it = {claim["finding"] for claim in roles["ours"]} - on_the_paper
    theirs = [finding for finding in about["findings"] if finding["id"] in on_the_paper]
    findings = {key: [found for found in theirs if found["conclusion"] == key] for key in words.CONCLUSIONS}
    return Paper(
        about,
        _first_table(claims),
        {role: members for role, members in roles.items() if members},
        controls,
        {key: members for key, members in findings.items() if members},
        [finding for finding in about["findings"] if finding["id"] in beside_it],
        [chart for chart in result["figures"] if chart["paper"] == about["id"]],
    )


def renderings(result: Result) -> dict[str, str]:
    """Every file of the report, by name."""
    images = {chart["name"]: draw(chart) for chart in result["figures"]}
    view = {"result": result, "papers": [_paper(about, result) for about in result["papers"]], "words": words}
    return {
        **{f"figure-{name}.svg": svg for name, svg in images.items()},
        "audit.html": render("audit.html", images=images, **view),
        "audit.md": render_markdown("audit.md", **view),
        "audit.json": to_json(result),
    }


def _claim_lines(claim: Result, reason: str = "") -> list[str]:
    verdict = f"{claim['verdict']} {words.basis(claim)}".strip()
    question = f" {claim['statement']} {words.answer(claim).capitalize()}." if words.is_control(claim) else ""
    causes = [f"    Possible cause: {cause['text']}" for cause in claim["causes"]]
    return [f"  {claim['id']}: {verdict}.{question} {reason}", *causes]


def _each_claim(paper: Paper) -> list[str]:
    return [line for claim in paper.claims + paper.controls for line in _claim_lines(claim, claim["reason"])]


def _findings(paper: Paper) -> list[str]:
    titles = {words.CONCLUSIONS[key].text: findings for key, findings in paper.findings.items()}
    titles[words.BESIDE] = paper.ours
    titles["What our controls show"] = list(filter(None, map(paper.finding_of, paper.controls)))
    lines = []
    for heading, findings in titles.items():
        if findings:
            lines += [f"  {heading}:", *dict.fromkeys(f"  - {finding['title']}" for finding in findings)]
    for claim in paper.claims + paper.controls:
        if claim["conclusion"] == "not assessed":
            lines += _claim_lines(claim)
    return lines


def summary(result: Result) -> str:
    """The verdicts in brief; a few claims are shown with their reasons."""
    lines = []
    for about in result["papers"]:
        paper = _paper(about, result)
        tallies = [f"{words.ROLES[role]}: {words.tally(claims)}." for role, claims in paper.roles.items()]
        lines.append(f"{about['id']}: {' '.join(tallies)}")
        lines += _each_claim(paper) if len(result["claims"]) <= FEW else _findings(paper)
    return "\n".join(
        textwrap.fill(line, TERMINAL_WIDTH, subsequent_indent="    ", break_on_hyphens=False)
        for line in lines + words.notices(result)
    )
