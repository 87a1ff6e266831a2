"""The audit's report, as its reader sees it."""

import json
import re
import shutil
from html import unescape
from pathlib import Path
from xml.etree import ElementTree

import pytest

from nnlv_ref.audit.run import audit
from nnlv_ref.report.audit import renderings, summary
from nnlv_ref.support.text import CONTROL

ROOT = Path(__file__).parents[2]
EQUILIBRIUM = 'check = "equilibrium"\nmodel = "competition"\nprinted = ["145.2", "91.2"]\n'
HOSTILE = r"""format = "nnlv-spec/1"
paper = { id = "p", title = "<i>\u001b\u009b\u202e", citation = "<i>", species = ["<i>\u0001$a$", "b|\u001b[2J"] }
data.counts = { file = "pond.csv", columns = { "<i>\u0001$a$" = "Green", "b|\u001b[2J" = "Blue" } }
models.competition = { r = ["0.785", "0.538"], A = [["-0.00376", "-0.00263"], ["-0.00134", "-0.00374"]] }
models.other = { outside = "it has a delay" }
figures = [{ kind = "series" }, { kind = "convergence" }, { kind = "phase", model = "competition" }]
"""


def texts(result):
    """What the page, the Markdown and the terminal say, each on one line."""
    files = renderings(result)
    page = unescape(re.sub("<[^>]*>", " ", files["audit.html"]))
    return [" ".join(text.split()) for text in (page, files["audit.md"].replace("\\", ""), summary(result))]


@pytest.fixture(scope="module")
def committed():
    return json.loads((ROOT / "reports" / "audit.json").read_text("utf-8")) | {"figures": []}


def test_the_first_screen_has_each_headline_and_each_control(committed):
    for text in texts(committed)[:2]:
        first_screen = text.partition("What the verdicts mean")[0]
        for claim in committed["claims"]:
            assert (claim["headline"] or "") in first_screen
            assert claim["shown"] in first_screen or not claim["check"].startswith("control-")


def test_only_a_papers_results_are_counted_as_results(committed):
    results = [claim for claim in committed["claims"] if claim["role"] == "result"]
    for text in texts(committed):
        counts = re.findall(r"\d+", " ".join(re.findall(r"Results: ([^.]*)\.", text)))
        assert sum(map(int, counts)) == len(results)


def test_a_contradicted_claim_is_nowhere_called_reproduced(spec):
    result = audit([str(spec(EQUILIBRIUM.replace('"145.2"', '"415.2"')))])
    assert result["claims"][0]["verdict"] == "contradicted"
    for text in texts(result):
        beside_the_legend = re.sub("What the verdicts mean.*too weak to tell", "", text)
        assert "reproduced" not in beside_the_legend.lower()


def test_causes_are_shown(spec):
    result = audit([str(spec(EQUILIBRIUM.replace('"145.2", "91.2"', '"91.2", "145.2"')))])
    cause = result["claims"][0]["causes"][0]
    assert cause["id"] == "species-swapped"
    assert all(cause["text"] in text for text in texts(result))


def test_a_file_outside_the_specs_folder_is_listed(spec, tmp_path):
    inside = spec(EQUILIBRIUM)
    assert not any("outside its own folder" in text for text in texts(audit([str(inside)])))
    (tmp_path / "specs").mkdir()
    moved = shutil.move(
        spec(EQUILIBRIUM, spec.example.replace("pond.csv", "../pond.csv")), tmp_path / "specs"
    )
    for text in texts(audit([str(moved)])):
        assert text.count("outside its own folder") == 1
        assert str(tmp_path / "pond.csv") in text.replace(" ", "")


def test_hostile_names_stay_text_in_every_file(spec):
    files = renderings(audit([str(spec(EQUILIBRIUM, HOSTILE))]))
    series, _, phase = (ElementTree.XML(text.encode()) for name, text in files.items() if ".svg" in name)
    assert all(r"<i>\x01$a$" in figure.itertext() for figure in (series, phase))
    assert "<i>" not in files["audit.html"]
    assert "<i>" not in files["audit.md"]
    assert not any(CONTROL.search(text) for text in files.values())
    assert json.loads(files["audit.json"])["papers"][0]["title"] == "<i>\x1b\x9b\u202e"
