"""The examples of the README and the manual run, and their links lead somewhere."""

import re
import shlex
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
TESTED_ELSEWHERE = {"fit.md", "guard.md", "running.md"}  # beside the code that they describe


def blocks(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```", page.read_text("utf-8"), re.DOTALL | re.MULTILINE)


def commands(page):
    lines = [line for block in blocks(page, "sh") for line in block.splitlines() if line.startswith("nnlv ")]
    return [shlex.split(line, comments=True)[1:] for line in lines]


def from_the_root(word):
    return ROOT / word if word.startswith(("data/", "examples/")) else word


OWN = [page for page in PAGES if page.name not in TESTED_ELSEWHERE]


@pytest.mark.parametrize("page", [page for page in OWN if commands(page)], ids=lambda page: page.name)
def test_commands_succeed(page, nnlv):
    for arguments in commands(page):
        status, printed = nnlv(*map(from_the_root, arguments))
        assert status == 0, printed


@pytest.mark.parametrize("page", [page for page in OWN if blocks(page, "python")], ids=lambda page: page.name)
def test_python_examples_hold(page):
    for block in blocks(page, "python"):
        assert "assert" in block, "an example shows its result by asserting it"
        exec(block, {})


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_to_files_and_headings(page):
    for path, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", page.read_text("utf-8")):
        target = page.parent / path if path else page
        assert target.exists(), path
        if anchor:
            headings = re.findall(r"(?m)^#+ (.*)", target.read_text("utf-8"))
            assert anchor in [
                re.sub(r"[^\w-]", "", heading.lower().replace(" ", "-")) for heading in headings
            ]
