"""The manual's examples give their verdicts, which an altered number changes, and it leaves out no key."""

import re
from pathlib import Path

import pytest

from nnlv_ref.audit.checks import CHECKS
from nnlv_ref.audit.run import audit
from nnlv_ref.audit.spec import sections

DOCS = Path(__file__).parents[2] / "docs"
SPECS_PAGE, CHECKS_PAGE, AUDIT_PAGE, CONVENTIONS_PAGE, RESULT_PAGE = (
    (DOCS / f"{name}.md").read_text("utf-8")
    for name in ("specs", "checks", "audit", "conventions", "audit-reference")
)
EXAMPLES = dict(re.findall(r"^### (\S+)\n.*?```toml\n(.*?)```", CHECKS_PAGE, re.DOTALL | re.MULTILINE))
ALTERED = {  # the printed number, another, and the verdict then
    "value": ('"0.847"', '"0.851"', "contradicted"),
    "relation": ('a21 = "0.401"', 'a21 = "1.601"', "contradicted"),
    "equilibrium": ('"91.2"', '"91.9"', "contradicted"),
    "eigenvalues": ('"-0.214"', '"-0.219"', "contradicted"),
    "stability": ('a21 = "0.401"', 'a21 = "0.901"', "contradicted"),
    "invasion": ('"0.430"', '"0.436"', "contradicted"),
    "amplitudes": ('"6.3"', '"6.9"', "not_reproduced"),
    "stable-states": ("printed = 4", "printed = 5", "contradicted"),
    "attractor": ('a21 = "0.401"', 'a21 = "0.901"', "contradicted"),
    "scenario": ('"178"', '"158"', "contradicted"),
    "period": ('"13.0"', '"13.6"', "not_reproduced"),
    "lyapunov": ('"-0.21"', '"-0.73"', "not_reproduced"),
    "error": ('"0.89"', '"0.59"', "not_reproduced"),
    "regression": ('"0.000065"', '"0.000067"', "not_reproduced"),
    "refit": ('K2 = "149.4"', 'K2 = "159.4"', "not_reproduced"),
    "signs": ('"-0.00134"', '"0.00134"', "not_reproduced"),
    "tableau": ('["1/2", "1/2"]', '["1/3", "2/3"]', "contradicted"),
}
# A block that opens with [paper] begins a spec, and those after it add to that one.
WHOLE_SPECS = re.split(
    r"(?m)^(?=\[paper\])", "\n".join(re.findall(r"```toml\n(.*?)```", SPECS_PAGE, re.DOTALL))
)[1:]
FILES = dict(re.findall(r"`(\w+\.csv)`:\n\n```csv\n(.*?)```", SPECS_PAGE, re.DOTALL))


def undocumented(keys, page):
    return [key for key in keys if not re.search(rf"`\[*{key}\b", page)]


def test_the_manual_covers_every_check():
    assert set(EXAMPLES) == set(CHECKS) == {*ALTERED, "missing"}


@pytest.mark.parametrize("check", CHECKS)
def test_the_manual_covers_every_key_of_a_check(check):
    own = CHECKS[check].model_fields.keys() - {"model", "data", "subject"}
    assert undocumented(own, CHECKS_PAGE + CONVENTIONS_PAGE) == []


TABLES = ["Tables", "PaperTable", "Data", "CoefficientTable", "ModelTable", "ScenarioTable", "Baseline"]


@pytest.mark.parametrize("table", [*TABLES, "Figure", "Claim"])
def test_the_manual_covers_every_key_of_a_table(table):
    assert undocumented(getattr(sections, table).model_fields, SPECS_PAGE) == []


def test_the_manual_covers_every_function(nnlv, spec):
    _, printed = nnlv("audit", spec('check = "value"\nexpression = "unknown(1)"\nprinted = "1"'))
    functions = re.findall(r"\w+", printed.partition("allowed:")[2])
    assert "root" in functions
    assert undocumented(functions, SPECS_PAGE) == []


def test_the_manual_covers_every_key_of_the_result(spec):
    result = audit([str(spec(EXAMPLES["value"]))])
    assert undocumented([*result, *result["claims"][0]], RESULT_PAGE) == []


@pytest.mark.parametrize("text", WHOLE_SPECS, ids=lambda text: text.split('"')[1])
def test_a_documented_spec_gives_its_verdicts(text, tmp_path):
    for name, content in (FILES | {"spec.toml": text}).items():
        (tmp_path / name).write_text(content, "utf-8")
    for claim in audit([str(tmp_path / "spec.toml")])["claims"]:
        assert claim["verdict"] == claim["expect"], claim["reason"]


@pytest.mark.parametrize("check", CHECKS)
def test_the_documented_example(check, judged):
    claim = judged(EXAMPLES[check])
    assert claim["verdict"] == claim["expect"], claim["reason"]


@pytest.mark.parametrize("check", ALTERED)
def test_altering_a_printed_number_changes_the_verdict(check, judged, spec):
    old, new, verdict = ALTERED[check]
    claim = judged(EXAMPLES[check].replace(old, new), spec.example.replace(old, new))
    assert (claim["verdict"], claim["changed"]) == (verdict, True), claim["reason"]


@pytest.mark.parametrize("text", re.findall(r"```toml\n(.*?)```", AUDIT_PAGE + CONVENTIONS_PAGE, re.DOTALL))
def test_a_worked_example_gives_its_verdict(text, judged):
    claim = judged(text)
    assert claim["verdict"] == claim["expect"], claim["reason"]
