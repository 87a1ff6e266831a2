"""`nnlv check` and `conformance` as users call them."""

import re
import shlex
import subprocess
import sys
from pathlib import Path
from xml.etree import ElementTree

import pytest

from nnlv_ref.guard.faults import FAULTS
from nnlv_ref.guard.protocol import OPERATIONS

DOCS = (Path(__file__).parents[2] / "docs/guard.md").read_text()
TWO = ("--only", "rhs,rmse")
SQUARED = "if op == 'rmse': answer['result'] = [x * x for x in answer['result']]"


def block(language, containing):
    return next(text for text in re.findall(rf"```{language}\n(.*?)```", DOCS, re.S) if containing in text)


def test_the_five_minute_start_prints_what_the_docs_show(nnlv):
    first, second = (shlex.split(line)[1:] for line in block("sh", "--init python").splitlines())
    assert nnlv(*first)[0] == 0
    assert nnlv(*second)[0] == 0
    with Path("nnlv_adapter.py").open("a") as adapter:
        adapter.write(block("python", "def rk4"))
    status, printed = nnlv(*second)
    assert status == 1
    assert block("text", "Diagnosis") in printed


def test_the_docs_list_every_operation_and_fault():
    assert [name for name in (*OPERATIONS, *FAULTS) if f"`{name}`" not in DOCS] == []


def test_a_failure_shows_its_smallest_input_and_replays(check, program):
    status, printed, result = check(*TWO, "--seed", 5, *program(each=SQUARED))
    outcome = result["operations"]["rmse"]
    example = outcome["example"]
    assert (status, outcome["status"], outcome["diagnosis"]) == (1, "failed", "rmse-no-root")
    assert example["id"] == outcome["cases"][0]["id"]
    assert example["actual"] == pytest.approx([value**2 for value in example["expected"]])
    assert example["replay"] in printed
    for case in outcome["cases"]:
        if case["id"] in (example["id"], "rmse/seed5-n02a"):
            status, _, again = check(*shlex.split(case["replay"])[2:])
            assert status == 1
            assert [one["message"] for one in again["operations"]["rmse"]["cases"]] == [case["message"]]


def test_known_failures_pass_new_ones_fail_and_stale_ones_are_reported(check, program):
    options = (*TWO, "--known-failures", "known.txt")
    check(*TWO, *program(each=SQUARED))
    listed = Path("nnlv-out/failures.txt").read_text().splitlines()
    extras = [
        "# a comment",
        "",
        "rhs/logistic  # mended",
        "rhs/gone",
        "rk4/logistic",
        "rhs/seed9-n01a",
        "euler",
    ]
    Path("known.txt").write_text("\r\n".join(listed + extras), encoding="utf-8-sig")
    status, printed, result = check(*options, *program(each=SQUARED))
    assert (status, list(result["stale"])) == (0, ["rhs/logistic", "rhs/gone"])
    assert "Stale known failure, rhs/logistic" in printed

    Path("known.txt").write_text("\n".join(listed[:-1]))
    status, _, result = check(*options, *program(each=SQUARED))
    assert (status, result["operations"]["rmse"]["example"]["id"]) == (1, listed[-1])


def test_a_listed_fault_covers_only_what_it_explains(check, program):
    options = (*TWO, "--known-failures", "known.txt", "--seed", 3)
    Path("known.txt").write_text("rmse-no-root\n")
    assert check(*options, *program(each=SQUARED))[0] == 0
    status, _, result = check(
        *options, *program(each=SQUARED + "\n    if id == 'rmse/square': answer['result'][0] = 9")
    )
    assert (status, result["operations"]["rmse"]["new_failures"]) == (1, 1)
    assert list(check(*options, *program())[2]["stale"]) == ["rmse-no-root"]


def test_declined_cases_are_counted_and_fail_only_when_required_or_when_nothing_is_left(check, program):
    command = program(each="if id == 'rhs/logistic': answer = {'id': id, 'unsupported': True}")
    status, printed, result = check("--require", "rmse", *command)
    assert (status, list(result["operations"])) == (0, list(OPERATIONS))
    assert re.search(r"rhs +passed +\d+ passed, 1 declined", printed)
    for options, words in [
        (("--require", "rmse, rhs", *TWO), "rhs is required"),
        (("--only", "rk4"), "Nothing was"),
    ]:
        status, printed, _ = check(*options, *command)
        assert status == 1
        assert words in printed


def test_reports_agree_and_keep_the_programs_words_as_text(check, program):
    words = "<script>\\x1b[2J\\uffff\\ud800&"
    each = f"{SQUARED}\n    if id == 'rhs/logistic': answer = {{'id': id, 'error': '{words}'}}"
    _, printed, result = check(*TWO, *program(each=each))
    suites = ElementTree.parse("nnlv-out/junit.xml").getroot()
    assert int(suites.get("failures")) == result["operations"]["rmse"]["counts"]["failed"]
    assert suites.get("errors") == "1"
    assert suites.find(".//error").get("message").startswith("<script>\\x1b")
    page = Path("nnlv-out/check.html").read_text()
    assert "&lt;script&gt;" in page
    assert "<script>" not in page
    assert "\x1b" not in printed + page


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        ("", "give one of"),
        ("--module a --answers b", "give one of"),
        ("--module missing --only rhs", "missing: no such module"),
        ("--module missing.py", "missing.py: no such file"),
        ("--module .a", "neither"),
        ("-- no-such-program", "no-such-program: cannot run it"),
        ("--module a --require rk44", "try rk4"),
        ("--module a --only rhs --require rk4", "leave out"),
        ("--module a --only rhs --skip rhs", "no operation"),
        ("--module a --case rhs/none", "no case has this id"),
        ("--module a --rtol nan", "--rtol"),
        ("--module a --timeout 0", "--timeout"),
        ("--module a --known-failures none.txt", "none.txt: cannot be read"),
        ("--export .", "ordinary file"),
        ("--init cobol", "the languages are"),
    ],
)
def test_bad_usage_is_refused_with_its_cause(nnlv, arguments, words):
    status, printed = nnlv("check", *arguments.split())
    assert status == 2
    assert words in printed


@pytest.mark.parametrize("language", ["python", "octave", "MATLAB", "R", "javascript", "node"])
def test_a_starter_is_one_whole_file_and_overwrites_nothing(nnlv, language):
    assert nnlv("check", "--init", language)[0] == 0
    (path,) = Path().iterdir()
    assert all(f"  {op}(" in path.read_text() for op in OPERATIONS)
    assert " include " not in path.read_text()
    path.write_text("my work")
    assert nnlv("check", "--init", language)[0] == 2
    assert path.read_text() == "my work"


def test_the_docs_pytest_example_gives_a_test_for_each_operation(edited, tmp_path, monkeypatch):
    monkeypatch.setenv("PYTEST_DISABLE_PLUGIN_AUTOLOAD", "1")
    source = edited("u + b / 2", "u + a / 2", "def simulate", "def unused", "def fit_", "def unused_").source
    (tmp_path / "nnlv_adapter.py").write_text(source)
    (tmp_path / "test_conformance.py").write_text(block("python", "conformance"))
    command = [sys.executable, "-m", "pytest", "-q", "-p", "no:cacheprovider"]
    printed = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True).stdout
    assert "2 failed, 10 passed, 5 skipped" in printed
    assert "[third-slope-repeated]" in printed
