"""`nnlv check` and `conformance` as users call them."""

import re
import shlex
import subprocess
import sys
from pathlib import Path
from types import SimpleNamespace
from xml.etree import ElementTree

import pytest

from nnlv_ref.guard import testing
from nnlv_ref.guard.diagnosis import KINDS
from nnlv_ref.guard.faults import FAULTS
from nnlv_ref.guard.mutations import conventions
from nnlv_ref.guard.protocol import OPERATIONS

DOCS = "".join(
    (Path(__file__).parents[2] / "docs" / page).read_text("utf-8")
    for page in ("guard.md", "diagnosis.md", "operations.md")
)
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


def test_the_docs_example_of_a_whole_method_prints_what_they_show(nnlv, edited):
    Path("lv_numpy.py").write_text(edited().source)
    long_case_declined = "    if epochs > 200:\n        raise NotImplementedError\n    rows = np"
    Path("nnlv_adapter.py").write_text(
        block("python", "def ffnn2hl").replace("    rows = np", long_case_declined)
    )
    status, printed = nnlv("check", "--module", "nnlv_adapter", "--only", "ffnn2hl")
    assert status == 1
    assert block("text", "First stage") in printed


def test_pytest_from_the_wrong_folder_fails_once(tmp_path, monkeypatch):
    monkeypatch.setenv("PYTEST_DISABLE_PLUGIN_AUTOLOAD", "1")
    (tmp_path / "test_conformance.py").write_text(block("python", "conformance"))
    command = [sys.executable, "-m", "pytest", "-q", "-p", "no:cacheprovider"]
    printed = subprocess.run(command, capture_output=True, encoding="utf-8", cwd=tmp_path).stdout
    assert "1 failed, 24 skipped" in printed
    assert "nnlv-record.jsonl: cannot be read" in printed


def test_a_windows_command_keeps_its_backslashes(monkeypatch):
    monkeypatch.setattr(testing, "os", SimpleNamespace(name="nt"))
    assert testing._split_command(r'"C:\Program Files\R\Rscript" code\port.R') == [
        r"C:\Program Files\R\Rscript",
        r"code\port.R",
    ]


def test_the_docs_list_every_operation_and_fault():
    assert [name for name in (*OPERATIONS, *FAULTS, *KINDS, *conventions()) if f"`{name}`" not in DOCS] == []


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
    assert "cannot notice when a listed wrong answer changes" in printed
    assert check(*shlex.split(re.search("`nnlv check (.*)`", printed)[1]))[2]["recorded"]

    Path("known.txt").write_text("\n".join(listed[:-1]))
    status, _, result = check(*options, *program(each=SQUARED))
    assert (status, result["operations"]["rmse"]["example"]["id"]) == (1, listed[-1])


def test_a_list_of_known_failures_in_the_results_folder_is_left_as_it_is(check, program):
    check(*TWO, *program(each=SQUARED))
    listed = Path("nnlv-out/failures.txt").read_text()
    worse = program(each="answer['result'] = 7")
    assert check(*TWO, "--known-failures", "nnlv-out/failures.txt", *worse)[0] == 1
    assert Path("nnlv-out/failures.txt").read_text() == listed


def test_a_listed_fault_covers_an_operation_only_if_it_explains_every_answer(check, program):
    options = ("--only", "rmse,evaluate,algorithm1", "--known-failures", "known.txt", "--seed", 3)
    Path("known.txt").write_text("rmse-no-root\n")
    assert check(*options, *program(each=SQUARED))[0] == 0
    status, _, result = check(
        *options, *program(each=SQUARED + "\n    if id == 'rmse/square': answer['result'][0] = 9")
    )
    assert (status, result["operations"]["rmse"]["diagnosis"]) == (1, None)
    assert list(check(*options, *program())[2]["stale"]) == ["rmse-no-root"]


def test_declined_cases_are_counted_and_fail_only_when_required_or_when_nothing_is_left(check, program):
    command = program(each="if id == 'rhs/logistic': answer = {'id': id, 'unsupported': True}")
    status, printed, result = check("--require", "rmse", *command)
    assert (status, list(result["operations"])) == (0, list(OPERATIONS))
    assert re.search(r"rhs +passed +\d+ passed, 1 declined", printed)
    assert len([line for line in printed.splitlines() if "jacobian" in line or "adam" in line]) == 1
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
    assert suites.attrib.keys() <= {
        "name",
        "time",
        "tests",
        "failures",
        "disabled",
        "errors",
    }  # Jenkins's schema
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
        ("--module a --precision half", "not a precision"),
        ("--module a --accepts competiton", "try competition"),
        ("--module a --convention keras-eps", "try keras-epsilon"),
        ("--module a --convention keras-epsilon,epsilon-before-correction", "rivals"),
        ("--module a --python .", "holds no Python"),
        ("--module a --python no-such-python", "cannot run it"),
        ("--python python -- a", "goes with --module"),
        ("--module a --against none.jsonl", "none.jsonl: cannot be read"),
        ("--module a --record b --known-failures c", "one or the other"),
        ("--module a --record b --case rhs/logistic", "whole operations"),
        ("--export a --record b", "needs answers"),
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


def test_the_docs_ci_and_pytest_examples_keep_a_wrong_answer_and_fail_a_new_one(nnlv, monkeypatch):
    monkeypatch.setenv("PYTEST_DISABLE_PLUGIN_AUTOLOAD", "1")
    adapter = Path("nnlv_adapter.py")
    sound = "def rhs(r, A, u):\n    return u * (r + A @ u)\n" + block("python", "def rk4")
    adapter.write_text(sound + "def rmse(observed, predicted):\n    return observed[0]\n")
    for line in block("sh", "--against").splitlines():
        assert nnlv(*shlex.split(line)[1:])[0] == 0
    adapter.write_text(sound)
    Path("test_conformance.py").write_text(block("python", "conformance"))
    command = [sys.executable, "-m", "pytest", "-q", "-p", "no:cacheprovider"]
    printed = subprocess.run(command, capture_output=True, encoding="utf-8").stdout
    assert "1 failed, 2 passed, 21 skipped, 1 xfailed" in printed
    assert "lost: declined now" in printed


def test_a_listed_single_precision_does_not_cover_a_larger_error(check, program):
    Path("known.txt").write_text("single-precision")
    options = ("--only", "rhs", "--known-failures", "known.txt")
    single = "answer['result'] = list(array.array('f', [x * {} for x in answer['result']]))"
    assert check(*options, *program("import array", single.format(1)))[0] == 0
    assert check(*options, *program("import array", single.format("(1 + 4000 * 2**-23)")))[0] == 1


def test_a_required_fit_may_decline_the_shares(check):
    Path("fits.py").write_text("""
import numpy as np
from nnlv_ref.guard import reference
def fit_log_integral(t, u):
    if np.all(u.sum(axis=1) == 1):
        raise NotImplementedError
    return reference.fit_log_integral(t, u)
""")
    status, printed, _ = check(
        "--module", "fits", "--only", "fit_log_integral", "--require", "fit_log_integral"
    )
    assert status == 0
    assert "2 declined" in printed


def test_a_package_that_the_module_lacks_is_named_with_the_option_that_finds_it(nnlv):
    Path("port.py").write_text("import not_installed_here\n")
    status, printed = nnlv("check", "--module", "port", *TWO)
    assert status == 1
    assert "not_installed_here" in printed
    assert "--python" in printed
