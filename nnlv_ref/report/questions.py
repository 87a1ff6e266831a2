"""questions.md: what to ask a paper's authors, in their terms and free of the audit's."""

import re
from collections import defaultdict
from dataclasses import dataclass

from nnlv_ref.report import audit_words as words
from nnlv_ref.report.audit_words import Result
from nnlv_ref.report.pages import render_markdown

_FOR_THE_AUDITOR = re.compile(r"`|\bspec\b|\bclaim")
_FORMULA_AS_LABEL = re.compile(r"^[^:]*[<>][^:]*: ")
_IN_A_LETTER = {
    "the authors' own": "your own",
    " readings": " versions",
    "It fails, whatever the rounding": "Rounding does not account for this",
}
_MISPRINTS = {"decimal-point", "sign-flipped", "digits-swapped", "species-swapped", "one-coefficient"}


@dataclass(frozen=True)
class Question:
    """Claims that fail in one way: for one likely cause or, where there is none, in one place."""

    claims: list[Result]

    @property
    def places(self) -> str:
        return "; ".join(dict.fromkeys(claim["where"] for claim in self.claims if claim["where"]))

    @property
    def assumed(self) -> list[str]:
        return list(dict.fromkeys(text for claim in self.claims for text in _open_conventions(claim)))

    @property
    def is_on_rebuilt_data(self) -> bool:
        return any("data_readings" in claim["evidence"] for claim in self.claims)

    @property
    def may_be_a_misprint(self) -> bool:
        first = self.claims[0]
        likeliest = first["causes"][0]["id"] if first["causes"] else None
        return first["evidence"].get("explanation", {}).get("name", likeliest) in _MISPRINTS

    @property
    def parts(self) -> dict[str, list[Result]]:
        """Its claims, by the sentences that say how they were computed."""
        parts = defaultdict(list)
        for claim in self.claims:
            parts[_how(claim)].append(claim)
        return parts


def _open_conventions(claim: Result) -> list[str]:
    return [each["text"] for each in claim.get("conventions", []) if each["open"]]


def _how(claim: Result) -> str:
    how = f"We computed {claim['subject']}."
    if stated := words.conventions(claim, "stated"):
        how += f" As we read the paper, {stated}."
    if assumed := _open_conventions(claim):
        how += f" We assumed that {'; '.join(assumed)}."
    return how


def found(claim: Result) -> str:
    """What came of a claim that has no numbers to set side by side."""
    sentences = re.split(r"(?<=\.) (?=[A-Z])", _FORMULA_AS_LABEL.sub("", claim["reason"]))
    text = " ".join(sentence for sentence in sentences if not _FOR_THE_AUDITOR.search(sentence))
    for ours, theirs in _IN_A_LETTER.items():
        text = text.replace(ours, theirs)
    return text or claim["shown"]


def cause(claim: Result) -> str:
    """What gives the printed result, if anything that we tried does."""
    if how := words.explanation(claim):
        return f"{how}, we obtain what is printed."
    if claim["verdict"] == "explained":
        return found(claim)
    return claim["causes"][0]["text"] if claim["causes"] else ""


def _questions(claims: list[Result]) -> list[Question]:
    """The gravest first."""
    faulted = [claim for verdict in words.FAULTS for claim in claims if claim["verdict"] == verdict]
    groups = defaultdict(list)
    for claim in faulted:
        groups[cause(claim) or (claim["where"] or claim["id"], claim["verdict"])].append(claim)
    return list(map(Question, groups.values()))


def letter(result: Result) -> str:
    """A letter for each paper. What the auditor checked beside the paper's claims is no part of it."""
    theirs = [claim for claim in result["claims"] if claim["role"] != "ours" and not words.is_control(claim)]
    letters = []
    for paper in result["papers"]:
        claims = [claim for claim in theirs if claim["paper"] == paper["id"]]
        questions = _questions(claims)
        used = {name for question in questions for claim in question.claims for name in claim["models"]}
        letters.append(
            render_markdown(
                "questions.md",
                paper=paper,
                agreeing=sum(claim["verdict"] in ("reproduced", "consistent") for claim in claims),
                questions=questions,
                models=[model for model in paper["models"] if model["name"] in used and model["equations"]],
                words=words,
                found=found,
                cause=cause,
            )
        )
    return "\n".join(letters)
