"""A spec against its paper's text: a slip of the auditor's is never taken for one of the authors'."""

import ctypes
import re
from pathlib import Path

import pytest

from nnlv_ref.audit import paper_text
from nnlv_ref.audit.run import audit
from nnlv_ref.report.questions import letter
from nnlv_ref.support.messages import InputError

SPEC = """
[paper]
id = "p"
title = "Two firms"
citation = "Not a real paper"
species = ["x", "y"]
text = "{file}"
vouched = {vouched}
[models.m]
r = ["0.785", "0.538"]
A = [["-0.00376", "-0.00263"], ["-0.00134", "-0.00374"]]
[numbers]
ours = "0.125"
theirs = "0.250"
[[claims]]
id = "rest"
check = "equilibrium"
printed = ["144.3", "92.1"]
[[claims]]
id = "ratio"
check = "value"
expression = "theirs / ours"
printed = "2.00"
"""
MODEL = "dx/dt = x(0.785 - 0.00376x - 0.00263y) and dy/dt = y(0.538 - 0.00134x - 0.00374y)."
RESULTS = "It rests at (144.3, 92.1). The errors are 0.125 and 0.250, a ratio of 2.00."


def pdf(path, pages):
    """A PDF with a line of text on each page."""
    from pypdfium2 import PdfDocument, raw

    document = PdfDocument.new()
    for text in pages:
        page = document.new_page(900, 100)
        line = raw.FPDFPageObj_NewTextObj(document, b"Helvetica", 9)
        raw.FPDFText_SetText(line, ctypes.cast(f"{text}\0".encode("utf-16-le"), raw.FPDF_WIDESTRING))
        raw.FPDFPageObj_Transform(line, 1, 0, 0, 1, 10, 50)
        raw.FPDFPage_InsertObject(page, line)
        page.gen_content()
    document.save(path)
    document.close()


@pytest.fixture
def checked(tmp_path):
    """The paper's entry and the claims by id, after one replacement in the spec."""

    def run(text=f"{MODEL}\n{RESULTS}", slip=("", ""), file="paper.txt", vouched=()):
        if text is not None:
            (tmp_path / file).write_text(text, "utf-8")
        spec = SPEC.format(file=file, vouched=list(vouched)).replace(*slip)
        (tmp_path / "spec.toml").write_text(spec, "utf-8")
        result = audit([str(tmp_path / "spec.toml")])
        return result["papers"][0], {claim["id"]: claim for claim in result["claims"]}

    return run


def verdicts(claims):
    return [claim["verdict"] for claim in claims.values()]


def test_a_faithful_copy_of_a_pdf_gets_the_page_of_each_number(checked, tmp_path):
    pdf(tmp_path / "paper.pdf", ["Two firms, 2020", MODEL, RESULTS])
    paper, claims = checked(None, file="paper.pdf")
    assert verdicts(claims) == ["reproduced", "reproduced"]
    assert paper["not_found"] == paper["uncovered"] == []
    assert (paper["pages"]["-0.00376"], paper["pages"]["144.3"]) == ([2], [3])


@pytest.mark.parametrize(
    ("right", "wrong", "expected"),
    [
        ("144.3", "414.3", ["not_checkable", "reproduced"]),
        ("144.3", "144.30", ["not_checkable", "reproduced"]),
        ("144.3", "144", ["not_checkable", "reproduced"]),  # it would pass, and the paper's might not
        ("-0.00263", "0.00263", ["not_checkable", "reproduced"]),
        ("-0.00263", "-0.0263", ["not_checkable", "reproduced"]),
        ("0.785", "-0.785", ["not_checkable", "reproduced"]),
        ("0.250", "0.520", ["reproduced", "not_checkable"]),
    ],
)
def test_a_slip_leaves_undecided_only_the_claims_that_rest_on_it(checked, right, wrong, expected):
    paper, claims = checked(slip=(f'"{right}"', f'"{wrong}"'))
    assert verdicts(claims) == expected
    assert [(lost["number"], lost["nearest"]) for lost in paper["not_found"]] == [(wrong, right)]
    [undecided] = [claim for claim in claims.values() if claim["verdict"] == "not_checkable"]
    assert right in undecided["reason"]
    assert not undecided["causes"]


def test_a_slip_in_an_equation_is_caught(checked):
    coefficients = SPEC[SPEC.index("r = [") : SPEC.index("[numbers]")]
    equations = (
        'equations.x = "x*(0.785 - 0.00376*x - 0.00263*y)"\nequations.y = "y*(0.538 {}*x - 0.00374*y)"\n'
    )
    for term, verdict in {
        "- 0.00134": "reproduced",
        "+ 0.00134": "not_checkable",
        "- 0.00314": "not_checkable",
    }.items():
        assert checked(slip=(coefficients, equations.format(term)))[1]["rest"]["verdict"] == verdict


def test_the_papers_own_misprint_is_still_accused(checked):
    _, claims = checked(f"{MODEL} {RESULTS}".replace("144.3", "414.3"), slip=("144.3", "414.3"))
    assert claims["rest"]["verdict"] == "contradicted"


def test_a_number_that_is_vouched_for_is_judged(checked):
    paper, claims = checked(slip=("144.3", "414.3"), vouched=["414.3"])
    assert claims["rest"]["verdict"] == "contradicted"
    assert paper["not_found"] == []


@pytest.mark.parametrize(("bound", "verdict"), [("0.31", "reproduced"), ("0.11", "not_checkable")])
def test_a_threshold_that_the_paper_lacks_may_pass_but_not_accuse(checked, bound, verdict):
    value = SPEC[SPEC.index('check = "value"') :]
    paper, claims = checked(slip=(value, f'check = "relation"\nholds = "ours < {bound}"'))
    assert claims["ratio"]["verdict"] == verdict
    assert bool(paper["not_found"]) == (verdict == "not_checkable")


@pytest.mark.parametrize(
    ("copy", "printed", "file", "is_found"),
    [
        ("-0.48", "λ = \u22120.48", "a.txt", True),
        ("-0.48", "λ = \u20130.48,", "a.txt", True),
        ("0.48", "λ = \u22120.48", "a.txt", False),
        ("-0.48", "0.31 0.48", "a.txt", False),
        ("0.48", "from 0.31\u20130.48.", "a.txt", True),
        ("0.48", "0.481 and 10.48", "a.txt", False),
        ("0.048", "p = .048", "a.txt", True),
        ("0.48", "gleich 0,48 ist", "a.txt", True),
        ("0.48", "0.48² (a footnote)", "a.txt", True),
        ("4.8e-3", "4.8 \u00d7 10⁻³", "a.txt", True),
        ("0.0048", "4.8\u00d710\u22123", "a.txt", True),
        ("4.8e-3", "4.8E-03", "a.txt", True),
        ("4.8e-3", "4.8 \u00d7 10⁻⁴", "a.txt", False),
        ("4.8", "4.8 \u00d7 10⁻⁴", "a.txt", False),
        ("4.8", "4.8 \u00d7 100", "a.txt", True),
        ("1e-8", "ε = 10^{- 8}", "a.txt", True),
        ("48%", "48 per cent", "a.txt", True),
        ("0.48", "48 %", "a.txt", True),
        ("4.8%", "MAPE (%) 4.8", "a.txt", True),
        ("48%", "as others found [47, 48]", "a.txt", False),
        ("4.8", "see Section 4.8", "a.txt", False),
        ("0.48%", "48%", "a.txt", False),
        ("12345.6", "12,345.6", "a.txt", True),
        ("12345.6", "12\u2009345,6", "a.txt", True),
        ("12345.6", "12.345,6", "a.txt", True),
        ("12,345.6", "12345.6", "a.txt", True),
        ("4.8\u00d710^-3", "0.0048", "a.txt", True),
        ("91", "(145,91)", "a.txt", True),
        ("-4.8e-3", r"& $-$4.8$\,\times\,10^{-3}$ \\", "a.tex", True),
        ("12345", r"\textbf{12{,}345}", "a.tex", True),
        ("48%", r"$48\%$", "a.tex", True),
        ("0.48", "0.84 % once 0.48", "a.tex", False),
        ("-4.8e-3", "<td>1</td><td>&#x2212;4.8 &times; 10<sup>&minus;3</sup></td>", "a.xml", True),
        (
            "4.8e-3",
            "4.8&#xD7;<msup><mn>10</mn><mn>-3</mn></msup>",
            "a.xml",
            True,
        ),
        ("0.48", '<td width="0.48">0.4</td><td>8</td>', "a.xml", False),
    ],
)
def test_typography(checked, copy, printed, file, is_found):
    paper, _ = checked(f"{MODEL}\n{RESULTS}\n{printed}", ('"2.00"', f'"{copy}"'), file)
    assert [lost["number"] for lost in paper["not_found"]] == ([] if is_found else [copy])


def test_only_results_are_listed_as_uncovered(checked):
    more = """
4.2 Forecasts
As Section 3.1, Eqs. (2.4) and (2.5) and others [12,13] showed in 2019, 3 firms (doi:10.1000/182.5) differ.
x' = rx (4.1)

The MAPE is 3.7%. We expect 12,400 users.
References
Someone, A journal 7.2, 4410-4420.
Table 3. Errors
Bass 0.0713
"""
    paper, _ = checked(f"{MODEL} {RESULTS}{more}")
    assert [(each["number"], each["sentence"]) for each in paper["uncovered"]] == [
        ("3.7%", "The MAPE is 3.7%."),
        ("12,400", "We expect 12,400 users."),
        ("0.0713", "Bass 0.0713"),
    ]


def test_rows_of_the_data_are_not_uncovered(checked, tmp_path):
    (tmp_path / "rows.csv").write_text("year,x,y\n2001,1.5,2.5\n2002,1.7,2.9\n2003,1.9,3.3\n")
    text = f"{MODEL} {RESULTS}\n\n2001 1.5 2.5\n2002 1.7 2.9\nA forecast 1.9 7.7"
    paper, _ = checked(text, ("[numbers]", '[data.d]\nfile = "rows.csv"\n[numbers]'))
    assert [each["number"] for each in paper["uncovered"]] == ["1.9", "7.7"]


def test_a_file_that_cannot_be_used_is_refused(checked, tmp_path, monkeypatch):
    pdf(tmp_path / "scan.pdf", [" "])
    pdf(tmp_path / "long.pdf", [MODEL] * 3)
    (tmp_path / "damaged.pdf").write_bytes((tmp_path / "long.pdf").read_bytes()[:200])
    (tmp_path / "paper.docx").write_bytes(b"PK\x03\x04\xff\xfe")
    (tmp_path / "long.txt").write_text(MODEL * 9)
    locked = b"/Encrypt<</Filter/Standard/V 1/R 2/P -4/O<%s>/U<%s>>>/Root" % (b"ab" * 32, b"cd" * 32)
    (tmp_path / "locked.pdf").write_bytes((tmp_path / "scan.pdf").read_bytes().replace(b"/Root", locked))
    monkeypatch.setattr(paper_text, "MOST_PAGES", 2)
    monkeypatch.setattr(paper_text, "MOST_CHARACTERS", 500)
    causes = {
        "scan.pdf": "OCR",
        "damaged.pdf": "damaged",
        "locked.pdf": "encrypted",
        "long.pdf": "3 pages, and the limit is 2",
        "long.txt": "limit of 500",
        "paper.docx": "neither a .pdf nor UTF-8",
        "absent.pdf": "cannot be read",
    }
    for file, cause in causes.items():
        with pytest.raises(InputError, match=f"{file}: .*{cause}"):
            checked(None, file=file)


def test_the_manuals_example(tmp_path):
    page = (Path(__file__).parents[2] / "docs" / "paper-text.md").read_text("utf-8")
    text, spec = re.findall(r"(?s)```\w+\n(.*?)```", page)
    (tmp_path / "paper.txt").write_text(text, "utf-8")
    (tmp_path / "mine.toml").write_text(spec, "utf-8")
    result = audit([str(tmp_path / "mine.toml")])
    assert [claim["verdict"] for claim in result["claims"]] == ["contradicted", "not_checkable"]
    assert result["claims"][1]["reason"].partition(". ")[0] in page
    assert [each["number"] for each in result["papers"][0]["uncovered"]] == ["-0.206", "3.7%"]
    assert letter(result).count("Our question") == 1
    (tmp_path / "mine.toml").write_text(spec.replace("0.260", "0.206"), "utf-8")
    assert audit([str(tmp_path / "mine.toml")])["claims"][1]["verdict"] == "reproduced"


def test_a_paper_has_one_decimal_mark(checked):
    _, claims = checked(f"{MODEL} {RESULTS} It has 6,546 customers.", slip=("144.3", "6.546"))
    assert claims["rest"]["verdict"] == "not_checkable"
    _, claims = checked(re.sub(r"(?<=\d)\.(?=\d)", ",", f"{MODEL} {RESULTS} Or 6,546."), ("144.3", "6.546"))
    assert claims["rest"]["verdict"] == "contradicted"


@pytest.mark.parametrize(("cell", "verdict"), [("117.5", "contradicted"), ("171.5", "not_checkable")])
def test_a_cell_miscopied_from_the_papers_table_accuses_nobody(checked, tmp_path, cell, verdict):
    table = "t,x,y\n" + "".join(f"{k},{110.5 + k},{50.5 + k}\n" for k in range(8))
    (tmp_path / "d.csv").write_text(table.replace("117.5", cell))
    claim = """[data.d]\nfile = "d.csv"\nstatus = "original"\n[[claims]]\nid = "last"\ncheck = "value"
expression = "value('data', 'x', '7')"\nprinted = "144.3"\n[numbers]"""
    _, claims = checked(f"{MODEL} {RESULTS}\n{table.replace(',', ' ')}", slip=("[numbers]", claim))
    assert claims["last"]["verdict"] == verdict


def test_neighbouring_cells_with_thousands_stay_apart():
    assert {5200, 300, 110200} <= {number.size for number in paper_text.numbers_in("5,200 300 110,200")}
