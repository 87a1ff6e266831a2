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
from nnlv_ref.report.audit_words import like
from nnlv_ref.support.messages import CONTROL

ROOT = Path(__file__).parents[2]
EQUILIBRIUM = 'check = "equilibrium"\nmodel = "competition"\nprinted = ["145.2", "91.2"]\n'
HOSTILE = r"""format = "nnlv-spec/1"
paper.id = "p"
paper.title = "<i>\u001b\u009b\u202e"
paper.citation = "<i>"
paper.species = ["<i>\u0001$a$", "b|\u001b[2J"]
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


def first_screens(result):
    return [text.partition("What the verdicts mean")[0] for text in texts(result)]


@pytest.fixture(scope="module")
def pond():
    return audit([str(ROOT / "examples" / "audit" / "pond.toml")]) | {"figures": []}


def with_summary(spec):
    return spec.example.replace("[paper]", '[paper]\nsummary = "All is well."')


def test_the_report_opens_with_the_summary_and_then_named_numbers_to_the_printed_digits(spec):
    result = audit([str(spec(f'{EQUILIBRIUM}expect = "reproduced"', with_summary(spec)))])
    page, markdown, terminal = first_screens(result)
    assert re.search(r"All is well\..* green 145\.2 145\.2 .* blue 91\.2 91\.2", page)
    assert re.search(r"All is well\..*green: 145\.2; blue: 91\.2 \| green: 145\.2; blue: 91\.2", markdown)
    assert terminal.startswith("pond: All is well.")


def test_a_summary_gives_way_to_computed_sentences_when_a_verdict_changes(spec):
    wrong = EQUILIBRIUM.replace("145.2", "415.2")
    for text in first_screens(audit([str(spec(f'{wrong}expect = "reproduced"', with_summary(spec)))])):
        assert "All is well" not in text
        assert "1 is ruled out by the paper's own numbers (here)" in text


def test_the_reason_stands_in_the_row(pond):
    row = next(line for line in renderings(pond)["audit.md"].splitlines() if "**explained**" in line)
    assert "its carrying capacity when alone" in row


def test_only_a_papers_results_are_counted_as_results(pond):
    claims = [claim | {"role": role} for claim in pond["claims"] for role in ("result", "read-back", "ours")]
    for text in texts(pond | {"claims": claims})[:2]:
        counts = re.findall(r"\d+", " ".join(re.findall(r"Results: ([^.]*)\.", text)))
        assert sum(map(int, counts)) == len(pond["claims"])


@pytest.mark.parametrize(
    ("printed", "value", "shown"),
    [
        ("0.4150", 0.39321, "0.3932"),
        ("-4.5320", -4.532039, "-4.5320"),
        ("41%", 0.39321, "39%"),
        ("41.0%", 39.321, "39.3%"),
        ("5.0e-3", 0.00512, "5.1e-3"),
        ("1200", 1234.56, "1235"),
        ("0.5", 0.0031, "0.0031"),
        ("0.00", -1e-9, "0.00"),
        ("-0.2072", [-0.057887, -0.03637], "-0.0579-0.0364i"),
        ("-0.05+0.04i", [-0.057887, 0.03637], "-0.06+0.04i"),
        ("0-1.22474i", [0, -1.2247449], "0-1.22474i"),
        ("1/3", 0.333333333, "0.33333"),
        ("0.25", None, "diverged"),
    ],
)
def test_our_numbers_take_the_form_of_the_printed_ones(printed, value, shown):
    assert like(printed, value) == shown


def test_no_float_noise_reaches_a_reader(pond):
    [moved, *others] = pond["claims"]
    noisy = moved | {"evidence": {"inputs": {"a": 1.5375500000000002}, "range": [[0.1 + 0.2, 1 / 3]]}}
    files = renderings(pond | {"claims": [noisy, *others]})
    assert "a = 1.53755." in files["audit.md"]
    for text in (files["audit.html"], files["audit.md"], files["questions.md"], summary(pond)):
        assert not re.search(r"\d\.0*[1-9]\d{9}", text)


@pytest.mark.parametrize(("papers", "copies"), [(1, 1), (1, 2), (1, 100), (40, 1)])
def test_the_terminal_gets_25_lines_at_most(pond, papers, copies):
    wordy = [claim | {"reason": "Why.\n" * 200, "changed": True, "finding": None} for claim in pond["claims"]]
    lines = summary(pond | {"papers": pond["papers"] * papers, "claims": wordy * copies}).splitlines()
    assert lines[0].startswith("pond: We examined")
    assert "did not fit" in lines[-1]
    assert len(lines) < 25  # the command adds one


def test_the_equations_are_shown_as_transcribed(pond):
    for text in texts(pond)[:2]:
        assert "d green / dt = green (0.785 - 0.00376 green - 0.00263 blue)" in text
        assert "d blue / dt = blue (r2 - (r2 · a21 / K2) green - (r2 / K2) blue)" in text.replace("*", "·")
        assert "K1 = 204.5" in text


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
    assert not any("<i>" in files[name] for name in ("audit.html", "audit.md", "questions.md"))
    assert not any(CONTROL.search(text) for text in files.values())
    assert json.loads(files["audit.json"])["papers"][0]["title"] == "<i>\x1b\x9b\u202e"
