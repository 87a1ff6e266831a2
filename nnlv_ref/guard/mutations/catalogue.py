"""The mutations in this folder's text files. docs/diagnosis.md describes their format."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cache
from importlib.resources import files

_TOPICS = ("model", "solvers", "fits", "scoring", "networks", "methods")
_TITLE = re.compile(r"(?P<says>.*?)(?: \[(?P<fault>[a-z0-9-]+)\])?")
_BRACES = re.compile(r"\{(.+)\}")
AMOUNT = re.compile(r"\bAMOUNT\b")


@dataclass(frozen=True)
class Mutation:
    """What a mistake `says` to the user, the `stage` of the methods that it is in, and its edits.

    Each of `replacements` is old text and new. Each of `insertions` is a function's name, and an assignment
    that changes one of its variables. `amount` is a number in them that is still to be measured, or has
    been. The protocol accepts an `allowed` mutation, and a user may declare a `convention` by that name.
    """

    says: str
    stage: str
    replacements: tuple[tuple[str, str], ...] = ()
    insertions: tuple[tuple[str, str], ...] = ()
    amount: float | None = None
    fault: str | None = None
    convention: str | None = None
    allowed: bool = False


def _paragraphs(name: str) -> Iterator[tuple[str, list[str]]]:
    """A file's paragraphs without their comments, each with the heading that it stands under."""
    heading = ""
    for paragraph in files(__package__).joinpath(f"{name}.txt").read_text(encoding="utf-8").split("\n\n"):
        lines = [line for line in paragraph.splitlines() if not line.startswith("# ")]
        if paragraph.startswith("## "):
            heading = lines[0].removeprefix("## ")
        elif lines:
            yield heading, lines


def _parsed(stage: str, title: str, lines: list[str]) -> Mutation:
    parts = _TITLE.fullmatch(title)
    assert parts
    old = [line[2:] for line in lines if line.startswith("-")]
    new = [line[2:] for line in lines if line.startswith("+")]
    insertions = [line[2:].partition(": ")[::2] for line in lines if line.startswith("@")]
    conventions = [line.removeprefix("convention ") for line in lines if line.startswith("convention ")]
    return Mutation(
        says=parts["says"],
        stage=stage,
        replacements=tuple(zip(old, new, strict=True)),
        insertions=tuple(insertions),
        fault=parts["fault"],
        convention=conventions[0] if conventions else None,
        allowed="allowed" in lines,
    )


def _with_amounts(stage: str, title: str, lines: list[str]) -> Iterator[Mutation]:
    """A title with {1|2} gives a mutation for each number. With {~1}, the number is measured, from 1."""
    braces = _BRACES.search(title)
    if not braces:
        yield _parsed(stage, title, lines)
        return
    for choice in braces[1].split("|"):
        if choice.startswith("~"):
            yield replace(_parsed(stage, title.replace(braces[0], "{}"), lines), amount=float(choice[1:]))
        else:
            in_words = choice.replace("np.", "").replace("**", "^").replace(" * ", " ").strip('"')
            yield _parsed(stage, title.replace(braces[0], in_words), [AMOUNT.sub(choice, x) for x in lines])


@cache
def mistakes() -> list[Mutation]:
    """Those that were written one by one."""
    paragraphs = [paragraph for topic in _TOPICS for paragraph in _paragraphs(topic)]
    return [one for stage, (title, *lines) in paragraphs for one in _with_amounts(stage, title, lines)]


@cache
def alterations() -> list[Mutation]:
    """A wrong sign, factor or index in a quantity: each such alteration of each quantity that it suits."""
    found: list[Mutation] = []
    ways = list(_paragraphs("alterations"))
    for stage, quantities in _paragraphs("quantities"):
        for place, kinds, words in (map(str.strip, line.split("|")) for line in quantities):
            function, variable = place.split(".")
            for _, (title, formula) in (way for way in ways if way[0] in ("any", *kinds.split())):
                assignment = f"@ {function}: {variable} = {formula.replace('VALUE', variable)}"
                found += _with_amounts(stage, title.replace("VALUE", words), [assignment])
    return found


def conventions() -> dict[str, Mutation]:
    """Those that a user may declare, by name."""
    return {mutation.convention: mutation for mutation in mistakes() if mutation.convention}
