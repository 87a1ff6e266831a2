"""The paper that docs/auditing.md takes from its text to a letter."""

import json
import re
import shutil
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]
EXAMPLE = ROOT / "examples" / "audit" / "streaming"
PAGE = (ROOT / "docs" / "auditing.md").read_text("utf-8")
SPEC = (EXAMPLE / "streaming.toml").read_text("utf-8")
SLIP, CAUSE = re.findall(r"(?m)^> (.*)", PAGE)


@pytest.fixture
def audited(nnlv, tmp_path):
    """The result and the letter for a spec beside the example's files."""

    def run(spec):
        folder = shutil.copytree(EXAMPLE, tmp_path / "paper")
        (folder / "streaming.toml").write_text(spec, "utf-8")
        assert nnlv("audit", folder / "streaming.toml")[0] == 0
        result, letter = (
            Path("nnlv-out", name).read_text("utf-8") for name in ("audit.json", "questions.md")
        )
        return json.loads(result), letter

    return run


def blocks(language):
    return re.findall(rf"```{language}\n(.*?)```", PAGE, re.DOTALL)


def test_the_page_shows_the_files():
    assert "\n".join(blocks("toml")) == SPEC
    assert blocks("text") == [(EXAMPLE / "paper.txt").read_text("utf-8")]
    assert (EXAMPLE / "subscribers.csv").read_text("utf-8").startswith(blocks("csv")[0])


def test_the_verdicts_and_the_letter_are_as_the_page_says(audited):
    result, letter = audited(SPEC)
    assert [claim["verdict"] for claim in result["claims"]] == re.findall(r"(?m)^\|[^|]*\| `(\w+)` \|", PAGE)
    assert [found["number"] for found in result["papers"][0]["uncovered"]] == ["99.5%"]
    assert CAUSE in letter
    assert len(re.findall(r"(?m)^## \d", letter)) == 1


def test_the_auditors_slip_is_not_put_to_the_authors(audited):
    uncovered = (
        '[[claims]]\ncheck = "error"\nmodel = "leslie"\nmetric = "r2"\nseries = "x"\nprinted = "99.5%"'
    )
    result, letter = audited(SPEC.replace('"0.559"', '"0.595"') + uncovered)
    assert SLIP in result["claims"][3]["reason"]
    assert "0.595" not in letter
    assert result["claims"][-1]["verdict"] in ("reproduced", "consistent")
