"""questions.md, as a paper's authors read it."""

import re
import shutil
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


def test_a_misprint_gets_both_numbers_how_ours_was_computed_and_the_likely_cause(spec):
    text = letter_on(spec(EQUILIBRIUM))
    assert "## 1. here" in text
    assert "We computed the equilibrium of the printed model." in text
    assert re.search(r"green\W+154\.2 \| 145\.2 ", text)
    assert "With 145.2 for the printed 154.2" in text
    assert "Could this be a misprint?" in text
    assert "K1 = 204.5" in text


def test_what_we_assumed_is_put_as_ours(spec):
    result = audit(
        [str(spec('check = "error"\nmodel = "competition"\ndata = "counts"\nprinted = ["7.77", "8.88"]'))]
    )
    [claim] = result["claims"]
    assert claim["verdict"] == "not_reproduced"
    assumed = [each["text"] for each in claim["conventions"] if each["open"]]
    stated, _, ours = letter(result).replace("\\", "").partition("We assumed that")
    assert assumed
    assert all(text in ours and text not in stated for text in assumed)


def test_our_own_checks_are_not_raised(spec):
    assert "no discrepancy" in letter_on(spec(f'{EQUILIBRIUM}role = "ours"'))


def test_a_number_that_the_auditor_miscopied_is_not_raised(spec, tmp_path):
    (tmp_path / "paper.txt").write_text("0.818, 204.5, 0.650, 0.599, 149.4, 0.401. It rests at 145.2, 91.2.")
    text = letter_on(spec(EQUILIBRIUM, spec.example.replace("[paper]", '[paper]\ntext = "paper.txt"')))
    assert "154.2" not in text
    assert "Our question" not in text


def test_one_cause_is_one_question_and_a_method_is_described_once():
    text = letter(audit(["telecom"], Options(quick=True)))
    assert text.count("mean square rounded") == 1
    methods = re.findall(r"(?s)As we understand.*?(?=\*\*)", text)
    assert methods
    assert len(methods) == len(set(methods))


def test_numbers_that_agree_are_not_put_in_question(spec):
    text = letter_on(spec(EQUILIBRIUM))
    assert "| 91.2 |" not in text
    assert "The other number there agrees with ours" in text


def test_the_auditors_own_questions_are_asked(spec):
    tables = spec.example.replace("[paper]", '[paper]\nquestions = ["Which solver did you use?"]')
    assert "- Which solver did you use?" in letter_on(spec(EQUILIBRIUM, tables))


@pytest.fixture
def streaming(tmp_path):
    """The letter on the manual's market paper, with a change to its spec and no text to check it against."""
    folder = shutil.copytree(EXAMPLES / "audit" / "streaming", tmp_path / "streaming")
    path = folder / "streaming.toml"

    def changed(old, new):
        text = path.read_text("utf-8").replace('text = "paper.txt"', "")
        assert old in text
        path.write_text(text.replace(old, new), "utf-8")
        return letter_on(path)

    return changed


def test_a_wrong_number_is_shown_under_the_method_that_the_paper_uses_elsewhere(streaming):
    text = streaming('"2.49%"', '"2.94%"')
    assert "With 2.49% for the printed 2.94%" in text
    assert "each row is predicted from the one observed before it" in text
    assert "1.85%" not in text


def test_it_names_the_columns_and_what_could_not_be_checked(streaming):
    text = streaming(
        "[[claims]]", '[[claims]]\nwhere = "Table 9"\ncheck = "missing"\nmissing = "-"\n[[claims]]'
    )
    assert re.search(r"We could not check \d+ of the results \(Table 9\)", text)
    assert 'We took "Cable" as x, "Streaming" as y.' in text
