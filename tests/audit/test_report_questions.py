"""questions.md, as a paper's authors read it."""

import re
from pathlib import Path

import pytest

from nnlv_ref.audit.run import Options, audit
from nnlv_ref.report.questions import letter

EXAMPLES = Path(__file__).parents[2] / "examples"
JARGON = r"(?i)`|\b(specs?|claims?|verdicts?|reproduced|contradicted|checkable|conventions?|nnlv|rebuilt)\b"
EQUILIBRIUM = 'check = "equilibrium"\nmodel = "competition"\nprinted = ["154.2", "91.2"]\n'


def letter_on(path):
    return letter(audit([str(path)])).replace("\\", "")


@pytest.mark.parametrize("name", ["telecom", str(EXAMPLES / "audit" / "pond.toml")], ids=["telecom", "pond"])
def test_it_is_free_of_the_audits_own_words(name):
    result = audit([name], Options(quick=True))
    text = letter(result)
    assert "Our question" in text
    assert not re.search(JARGON, text)
    assert not any(claim["id"] in text for claim in result["claims"])


def test_our_own_checks_are_not_raised(spec):
    assert "no questions" in letter_on(spec(f'{EQUILIBRIUM}role = "ours"'))


def test_a_number_that_the_auditor_miscopied_is_not_raised(spec, tmp_path):
    (tmp_path / "paper.txt").write_text("0.818, 204.5, 0.650, 0.599, 149.4, 0.401. It rests at 145.2, 91.2.")
    text = letter_on(spec(EQUILIBRIUM, spec.example.replace("[paper]", '[paper]\ntext = "paper.txt"')))
    assert "154.2" not in text
    assert "Our question" not in text
