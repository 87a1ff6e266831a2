"""questions.md: what to ask a paper's authors, in their terms and free of the audit's."""

import re
from collections import defaultdict
from dataclasses import dataclass

from nnlv_ref.report import audit_words as words
from nnlv_ref.report.audit_words import Result
from nnlv_ref.report.pages import render_markdown

Method = tuple[str, tuple[str, ...]]  # what the paper says of it, and what we assumed

_FOR_THE_AUDITOR = re.compile(r"`|\bspec\b|\bclaim")
_FORMULA_AS_LABEL = re.compile(r"^[^:]*[<>][^:]*: ")
_IN_A_LETTER = {
    "the authors' own": "your own",
    " readings": " reconstructions",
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
